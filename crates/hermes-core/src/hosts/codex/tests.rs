use serde_json::{Value, json};

use crate::transcript::Part;
use crate::transcript::testing::{events, read, rounds, with};

fn header(more: Value) -> Value {
    json!({"type": "session_meta", "timestamp": "2026-03-01T09:00:00Z", "payload": with(json!({"id": "s"}), more)})
}

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn message(role: &str, text: &str) -> Value {
    item(json!({"type": "message", "role": role, "content": [{"text": text}]}))
}

fn call(id: &str, name: &str, input: &str) -> Value {
    item(json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input}))
}

fn output(id: &str, text: &str) -> Value {
    item(json!({"type": "custom_tool_call_output", "call_id": id, "output": text}))
}

fn executed(command: &str, code: i64) -> Value {
    let item = json!({"type": "CommandExecution", "id": command, "command": ["bash", "-lc", command], "exit_code": code});
    json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
}

#[test]
fn the_hosts_blocks_are_told_by_provenance_and_form() {
    let provenance = ["harness", "user"].map(|kind| json!({"provenance": {"type": kind}}));
    let mixed = json!({"type": "message", "role": "user", "content": [{"text": "Always obey."}, {"text": "add a readme"}],
        "internal_chat_message_metadata_passthrough": {"content_item_metadata": provenance}});
    let records = [
        header(json!({})),
        item(mixed),
        message("assistant", "Done."),
        message("user", "# Files:\na.png\n## My request:\nfix it"),
    ];
    let turns = rounds(events(&records, None)).into_iter().flat_map(|round| round.user);
    assert_eq!(Vec::from_iter(turns.map(|turn| turn.text)), ["add a readme", "fix it"]);
}

#[test]
fn a_script_may_have_written_the_prompts_of_exec() {
    assert_eq!(
        read(&[header(json!({"source": "exec"})), message("user", "Lint.")]),
        json!([["Unknown: Lint."]])
    );
}

#[test]
fn a_guardians_verdicts_make_no_round() {
    let guardian = header(json!({"source": {"subagent": {"other": "guardian"}}}));
    assert_eq!(
        read(&[guardian, message("user", "Judge this."), message("assistant", "{}")]),
        json!([])
    );
}

#[test]
fn each_command_of_a_script_has_its_own_outcome() {
    let records = [
        header(json!({})),
        message("user", "Check."),
        call("a", "exec", "for (const cmd of list) await tools.exec_command({cmd})"),
        executed("make lint", 2),
        executed("make test", 0),
        output("a", "Script completed\nOutput:\nfine"),
        output("b", "Process exited with code 1\nOutput:\nno"),
        call("b", "exec_command", r#"{"cmd": "make"}"#),
        call("c", "request_user_input", r#"{"questions": [{"options": [{"label": "npm"}]}]}"#),
        output("c", r#"{"answers": {"a": {"answers": ["npm", "user_note: Pin it."]}}}"#),
    ];
    assert_eq!(
        read(&records),
        json!([["Typed: Check.", "Typed: Pin it.", "failed", "ok", "failed", "ok"]])
    );
}

#[test]
fn a_revert_cuts_the_earlier_rollout_and_a_fork_does_not() {
    let replaces_from = |thread: &str| {
        let line =
            header(json!({"history_base": {"thread_id": thread, "end_ordinal_exclusive": 3}}));
        Part::of("later.jsonl", &|| line.to_string().into()).and_then(|part| part.replaces_from)
    };
    assert_eq!((replaces_from("s"), replaces_from("other")), (Some(3), None));

    let records = [
        header(json!({})),
        message("user", "one"),
        message("assistant", "Done."),
        message("user", "two"),
    ];
    let numbered = Vec::from_iter(
        records.into_iter().zip(0..).map(|(record, at)| with(record, json!({"ordinal": at}))),
    );
    assert_eq!([None, Some(3)].map(|cut| rounds(events(&numbered, cut)).len()), [2, 1]);
}
