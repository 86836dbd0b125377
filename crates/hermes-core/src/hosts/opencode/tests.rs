use serde_json::{Value, json};

use crate::transcript::testing::read;

fn message(id: &str, role: &str, part: Value) -> Value {
    json!({"info": {"id": id, "role": role}, "parts": [part]})
}

fn text(id: &str, role: &str, text: &str) -> Value {
    message(id, role, json!({"type": "text", "text": text}))
}

#[test]
fn a_plugins_text_is_the_hosts() {
    let messages = [
        text("1", "user", "[search-mode]\nNever stop.\n\n---\n\nfind the tax code"),
        text("2", "assistant", "Done."),
        text("3", "user", "[SYSTEM DIRECTIVE: GO ON]\n\nDo not stop."),
        text("4", "user", "<system-reminder>\nDo not poll.\n</system-reminder>"),
    ];
    let expected = json!([["Typed: find the tax code", "Host: [search-mode]\nNever stop.\n\n---"]]);
    assert_eq!(read(&[json!({"info": {"id": "s"}, "messages": messages})]), expected);
}

#[test]
fn an_answer_is_kept_and_a_reverted_turn_is_not() {
    let state = json!({"status": "completed", "input": {"questions": [{"question": "Which?"}]}, "output": "Answered: \"Which?\"=\"Use pnpm.\"."});
    let messages = [
        text("1", "user", "Add it."),
        message("2", "assistant", json!({"type": "tool", "tool": "question", "state": state})),
        text("3", "user", "Always use yarn."),
        text("4", "assistant", "Done."),
    ];
    let export = json!({"info": {"id": "s", "revert": {"messageID": "3"}}, "messages": messages});
    assert_eq!(read(&[export]), json!([["Typed: Add it.", "Typed: Use pnpm.", "ok"]]));
}
