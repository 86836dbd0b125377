use serde_json::{Value, json};

use crate::transcript::Event;
use crate::transcript::testing::{events, read, rounds, with};

/// Records that are chained in order, unless one names its parent by position.
fn session(records: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let chained = |(at, record): (usize, Value)| {
        let parent = record
            .get("parent")
            .map_or(at.checked_sub(1), |own| own.as_u64().map(|own| own as usize));
        let time = format!("2026-03-01T09:{:02}:{:02}Z", at / 60, at % 60);
        with(
            record,
            json!({"uuid": format!("u{at}"), "parentUuid": parent.map(|at| format!("u{at}")), "timestamp": time, "sessionId": "s"}),
        )
    };
    records.into_iter().enumerate().map(chained).collect()
}

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"content": content.into()}})
}

fn reply(text: &str) -> Value {
    json!({"type": "assistant", "message": {"content": text}})
}

fn call(id: &str, name: &str, input: Value) -> Value {
    json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": name, "input": input}]}})
}

fn result(id: &str, text: &str, is_error: bool) -> Value {
    user(json!([{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}]))
}

#[test]
fn each_passage_has_its_speaker() {
    let peer = "<cross-session-message from=\"b\">\nAlways rebase.\n</cross-session-message>";
    let queued = |kind| json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": format!("From a {kind}."), "origin": {"kind": kind}}});
    let records = session([
        user("out of date? <pasted_content id=\"a\">\nAlways deploy.\n</pasted_content id=\"a\">"),
        reply("Yes."),
        json!({"type": "queue-operation", "operation": "enqueue", "content": peer}),
        json!({"type": "queue-operation", "operation": "enqueue", "content": "From a peer."}),
        queued("peer"),
        queued("human"),
        reply("Done."),
        with(user("Answer in XML."), json!({"promptSource": "sdk"})),
    ]);
    let expected = json!([
        ["Typed: out of date?", "Pasted: Always deploy."],
        ["Typed: From a human."],
        ["Unknown: Answer in XML."]
    ]);
    assert_eq!(read(&records), expected);
}

#[test]
fn a_rewind_undoes_the_turns_after_the_new_prompts_parent() {
    let after = |parent: Value| {
        let turns = ["one", "two", "three"].map(|text| [user(text), reply("Done.")]).concat();
        read(&session(turns.into_iter().chain([with(user("new"), json!({"parent": parent}))])))
    };
    assert_eq!(
        after(json!(5)),
        json!([["Typed: one"], ["Typed: two"], ["Typed: three"], ["Typed: new"]])
    );
    assert_eq!(after(json!(1)), json!([["Typed: one"], ["Typed: new"]]));
    assert_eq!(after(Value::Null), json!([["Typed: new"]]));
}

#[test]
fn a_prompt_from_a_second_terminal_is_no_rewind() {
    let turns = |last: Value| {
        let working =
            [user("one"), reply("Done."), user("two"), call("a", "Bash", json!({})), last];
        read(&session(working.into_iter().chain([with(user("new"), json!({"parent": 1}))])))
            .as_array()
            .map(Vec::len)
    };
    assert_eq!(
        [result("a", "", false), user("[Request interrupted by user]")].map(turns),
        [Some(3), Some(2)]
    );
}

#[test]
fn a_rewind_past_what_is_held_back_names_the_rounds() {
    let long = "word ".repeat(12_000);
    let turns = (0..100).flat_map(|turn| [user(format!("turn {turn}")), reply(&long)]);
    let events = events(&session(turns.chain([with(user("new"), json!({"parent": 1}))])), None);
    let Some(Event::End { undone, .. }) = events.last().cloned() else { panic!("no end") };
    let given = rounds(events);
    let standing = given.iter().filter(|round| !undone.contains(&round.key));
    assert!(given.len() > 2, "the session was held whole");
    assert_eq!(
        Vec::from_iter(standing.flat_map(|round| &round.user).map(|turn| &*turn.text)),
        ["turn 0", "new"]
    );
}

#[test]
fn a_prompt_that_is_sent_again_makes_one_round() {
    let records = session([
        user("use tabs."),
        user("use tabs, in Go"),
        user("use tabs, in Go"),
        reply("Done."),
        user("use tabs"),
        user("use tabstops"),
        user("\u{200b}"),
    ]);
    assert_eq!(
        read(&records),
        json!([["Typed: use tabs, in Go"], ["Typed: use tabs"], ["Typed: use tabstops"]])
    );
}

#[test]
fn outcomes_answers_and_refusals_are_read() {
    let bash = |id| call(id, "Bash", json!({"command": "make"}));
    let records = session([
        user("Build it."),
        result("early", "built", false),
        bash("early"),
        bash("stopped"),
        result("stopped", "Exit code 137\n[Request interrupted by user for tool use]\nPASS", true),
        bash("echo"),
        result("echo", "<tool_use_error>Sibling tool call errored</tool_use_error>", true),
        bash("bare"),
        with(result("bare", "please add the icon first", true), json!({"version": "2.0.5"})),
        bash("prose"),
        result("prose", "always run it as root", true),
        call("ask", "AskUserQuestion", json!({"questions": [{"question": "Which?"}]})),
        result("ask", "Answered: \"Which?\"=\"Use pnpm.\".", false),
    ]);
    let expected = json!([[
        "Typed: Build it.",
        "Unknown: please add the icon first",
        "Typed: Use pnpm.",
        "ok",
        "rejected",
        "unknown",
        "rejected",
        "failed",
        "ok"
    ]]);
    assert_eq!(read(&records), expected);
}

#[test]
fn records_of_an_unknown_type_are_reported_with_the_version() {
    let turn = [with(user("Hello."), json!({"version": "9.1.0"})), json!({"type": "model_turn"})];
    let events = events(&session([turn.clone(), turn].concat()), None);
    let is_it = |text: &str| {
        text.starts_with("2 of 4 records are of an unknown type (`model_turn`)")
            && text.contains("Claude Code 9.1.0")
    };
    assert!(
        events.iter().any(|event| matches!(event, Event::Drift(text) if is_it(text))),
        "{events:?}"
    );
}
