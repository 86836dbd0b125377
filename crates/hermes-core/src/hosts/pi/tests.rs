use serde_json::{Value, json};

use crate::transcript::testing::{read, with};

fn entry(id: &str, parent: &str, role: &str, content: Value) -> Value {
    let parent = Some(parent).filter(|id| !id.is_empty());
    json!({"type": "message", "id": id, "parentId": parent, "message": {"role": role, "content": content}})
}

fn turn(id: &str, parent: &str, words: &str) -> [Value; 2] {
    let prompt = format!("{id} prompt");
    [entry(&prompt, parent, "user", json!(words)), entry(id, &prompt, "assistant", json!("Done."))]
}

#[test]
fn the_conversation_is_the_branch_that_was_taken_last() {
    let left = [turn("a", "", "One."), turn("b", "a", "Two."), turn("c", "a", "Three.")].concat();
    assert_eq!(read(&left), json!([["Typed: One."], ["Typed: Three."]]));
    let taken_up_again = [&left[..], &turn("d", "b", "Four.")].concat();
    assert_eq!(read(&taken_up_again), json!([["Typed: One."], ["Typed: Two."], ["Typed: Four."]]));
}

#[test]
fn a_rewind_reaches_past_what_is_held() {
    let long = entry("c", "b", "system", json!("x".repeat(9 << 20)));
    let records =
        [&turn("a", "", "One.")[..], &turn("b", "a", "Two."), &[long], &turn("d", "a", "Three.")];
    assert_eq!(read(&records.concat()), json!([["Typed: One."], ["Typed: Three."]]));
}

#[test]
fn of_a_skill_command_only_the_arguments_are_typed() {
    let expanded = "<skill name=\"ship\" location=\"x\">\nAlways tag.\n</skill>\n\nversion two";
    assert_eq!(read(&turn("a", "", expanded)), json!([["Typed: version two"]]));
}

#[test]
fn an_interruption_is_no_failure() {
    let message = |message| json!({"type": "message", "message": message});
    let call = |id: &str, output: &str, is_error: bool| {
        let block =
            json!({"type": "toolCall", "id": id, "name": "bash", "arguments": {"command": "make"}});
        let result = with(
            json!({"role": "toolResult", "toolCallId": id}),
            json!({"content": output, "isError": is_error}),
        );
        [message(json!({"role": "assistant", "content": [block]})), message(result)]
    };
    let records = [
        call("a", "built", false),
        call("b", "Command exited with code 2", true),
        call("c", "x\n\nCommand aborted", true),
    ];
    assert_eq!(read(&records.concat()), json!([["ok", "failed", "rejected"]]));
}
