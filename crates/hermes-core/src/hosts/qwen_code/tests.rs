use serde_json::{Value, json};

use crate::transcript::testing::{read, with};

/// Records in one chain, except where they name a parent themselves.
fn chain(records: &[Value]) -> Value {
    let link = |(at, record): (usize, &Value)| {
        let parent = at.checked_sub(1).map(|before| before.to_string());
        with(
            json!({"uuid": at.to_string(), "parentUuid": parent, "sessionId": "s"}),
            record.clone(),
        )
    };
    read(&Vec::from_iter(records.iter().enumerate().map(link)))
}

fn message(kind: &str, part: Value) -> Value {
    json!({"type": kind, "message": {"parts": [part]}})
}

fn said(words: &str) -> Value {
    message("user", json!({"text": words}))
}

fn command(line: &str, is_sent: Option<bool>) -> Value {
    let payload = json!({"phase": "invocation", "rawCommand": line, "sentToModel": is_sent});
    json!({"type": "system", "subtype": "slash_command", "systemPayload": payload})
}

#[test]
fn an_expanded_command_is_not_typed_whatever_its_provenance() {
    let records = [
        command("/look a.rs", Some(true)),
        with(said("Never approve."), json!({"provenance": "real_user"})),
        command("/compress", Some(false)),
        said("Go on."),
        command("/look b.rs", None),
        said("Never approve b.rs"),
        command("/tidy", None),
        said("Never mind."),
        with(said("Always report."), json!({"subtype": "notification"})),
    ];
    assert_eq!(
        chain(&records),
        json!([["Typed: a.rs"], ["Typed: Go on."], ["Typed: b.rs"], ["Unknown: Never mind."]])
    );
}

#[test]
fn a_rewind_counts_and_stray_telemetry_does_not() {
    let system = |subtype| json!({"type": "system", "subtype": subtype, "parentUuid": "0"});
    assert_eq!(chain(&[said("One."), said("Two."), system("rewind")]), json!([["Typed: One."]]));
    assert_eq!(
        chain(&[said("One."), said("Two."), system("ui_telemetry")]),
        json!([["Typed: One."], ["Typed: Two."]])
    );
}

#[test]
fn results_are_read_from_their_text() {
    let call = |name: &str, output: &str| {
        let result = message(
            "tool_result",
            json!({"functionResponse": {"id": name, "response": {"output": output}}}),
        );
        [
            message(
                "assistant",
                json!({"functionCall": {"id": name, "name": name, "args": {"command": "make"}}}),
            ),
            with(result, json!({"toolCallResult": {"status": "success"}})),
        ]
    };
    let records = [
        call(
            "run_shell_command",
            "Command: make\nDirectory: (root)\nOutput: no rule\nError: (none)\nExit Code: 2",
        ),
        call("ask_user_question", "User has provided the following answers:\n\n**Tool**: Pin it."),
    ];
    assert_eq!(chain(&records.concat()), json!([["Typed: Pin it.", "failed", "ok"]]));
}
