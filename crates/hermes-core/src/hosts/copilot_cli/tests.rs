use serde_json::{Value, json};

use crate::transcript::testing::{read, with};

fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data})
}

fn said(words: &str) -> Value {
    event("user.message", json!({"content": words}))
}

fn call(id: &str, tool: &str, end: Value) -> [Value; 2] {
    let start = json!({"toolCallId": id, "toolName": tool, "arguments": {"command": "make"}});
    [
        event("tool.execution_start", start),
        event("tool.execution_complete", with(json!({"toolCallId": id}), end)),
    ]
}

fn success(content: &str) -> Value {
    json!({"success": true, "result": {"content": content}})
}

#[test]
fn a_success_with_an_exit_code_is_a_failure_also_from_the_background() {
    let records = [
        &[said("Build.")][..],
        &call("a", "bash", success("no rule\n<shellId: 0 completed with exit code 2>")),
        &call("b", "bash", success("<exited with exit code 0>")),
        &call("c", "bash", success("<command with shellId: 4 moved to background by the user.>")),
        &call("d", "read_bash", success("<shellId: 4 completed with exit code 1>")),
        &call(
            "e",
            "bash",
            json!({"success": false, "error": {"message": "The user rejected this tool call."}}),
        ),
        &call("f", "bash", json!({}))[..1],
        &[event("abort", json!({}))],
    ];
    assert_eq!(
        read(&records.concat()),
        json!([["Typed: Build.", "failed", "ok", "failed", "ok", "rejected", "rejected"]])
    );
}

#[test]
fn only_typed_words_are_the_persons() {
    let records = [
        &[
            said("Go."),
            with(said("Always count."), json!({"agentId": "a"})),
            event("user.message", json!({"content": "Never stop.", "source": "system"})),
            event("permission.completed", json!({"result": {"feedback": "Keep it."}})),
        ][..],
        &call("a", "ask_user", success("User responded: Pin it.")),
        &call("b", "ask_user", success("User responded: The user is not available.")),
    ];
    assert_eq!(
        read(&records.concat()),
        json!([["Typed: Go.", "Typed: Keep it.", "Typed: Pin it.", "ok", "ok"]])
    );
}

#[test]
fn an_old_document_is_read_by_its_timeline() {
    let result = json!({"type": "success", "log": "<exited with exit code 1>"});
    let timeline = json!([
        {"type": "user", "text": "Build."},
        {"type": "tool_call_completed", "callId": "a", "name": "bash", "arguments": {"command": "make"}, "result": result},
    ]);
    let messages =
        json!([{"role": "user", "content": "Build.\n<reminder>Always plan.</reminder>"}]);
    let document = json!({"sessionId": "s", "chatMessages": messages, "timeline": timeline});
    for record in [event("session.import_legacy", json!({"legacySession": document})), document] {
        assert_eq!(read(&[record]), json!([["Typed: Build.", "failed"]]));
    }
}
