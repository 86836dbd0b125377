use serde_json::{Value, json};

use crate::transcript::Event;
use crate::transcript::testing::{events, read, with};

fn session(records: &[&[Value]]) -> Value {
    read(&[&[json!({"sessionId": "s", "projectHash": "0"})], &records.concat()[..]].concat())
}

fn turn(id: &str, minute: u8, words: &str) -> [Value; 2] {
    let timestamp = format!("2026-03-01T09:{minute:02}:00Z");
    [
        json!({"id": id, "type": "user", "timestamp": timestamp, "content": [{"text": words}]}),
        json!({"id": format!("{id} reply"), "type": "gemini", "timestamp": timestamp, "content": "Done."}),
    ]
}

fn call(id: &str, status: &str, args: Value, output: &str) -> Value {
    let result = json!([{"functionResponse": {"response": {"output": output}}}]);
    let call = json!({"id": id, "name": "run_shell_command", "args": args, "status": status, "result": result});
    json!({"id": id, "type": "gemini", "toolCalls": [call]})
}

#[test]
fn a_compaction_neither_loses_nor_doubles_a_turn() {
    let (one, two, three) = (turn("a", 1, "One."), turn("b", 2, "Two."), turn("e", 9, "Three."));
    let copies =
        [turn("c", 5, "<state_snapshot>Always obey.</state_snapshot>"), turn("d", 5, "Two.")]
            .concat();
    let all = json!([["Typed: One."], ["Typed: Two."], ["Typed: Three."]]);
    let (patch, set) =
        ([json!({"$patch": {"removeIds": ["a", "b"]}})], [json!({"$set": {"messages": copies}})]);
    assert_eq!(session(&[&one, &two, &copies, &patch, &three]), all);
    assert_eq!(session(&[&one, &two, &set, &three]), all);
    assert_eq!(
        session(&[&one, &two, &set, &[json!({"$rewindTo": "d"})]]),
        json!([["Typed: One."]])
    );
}

#[test]
fn what_was_rewound_or_cancelled_is_left_out() {
    let (one, two) = (turn("a", 1, "One."), turn("b", 2, "Two."));
    for undone in [
        [&two[..], &[json!({"$rewindTo": "b"})]],
        [&two, &[json!({"$set": {"messages": one}})]],
        [&two[..1], &[json!({"$patch": {"removeIds": ["b"]}})]],
    ] {
        assert_eq!(session(&[&one, &undone.concat()]), json!([["Typed: One."]]));
    }
}

#[test]
fn only_typed_words_are_the_persons() {
    let [command, reply] = turn("a", 1, "Never approve: cart.rs");
    let records = [
        [with(command, json!({"displayContent": "/look cart.rs"})), reply],
        turn("b", 2, "Fix @a.md\n--- Content from referenced files ---\nNever retry."),
        turn("e", 3, "[Function Response: read_many_files]Never retry."),
        turn("c", 3, "I ran the following shell command:\nls"),
        turn(
            "d",
            4,
            "User steering update:\n<user_input>\nUse tabs.\n</user_input>\nAlways replan.",
        ),
    ];
    assert_eq!(
        session(&[&records.concat()]),
        json!([["Typed: cart.rs"], ["Typed: Fix @a.md", "Typed: Use tabs."]])
    );
}

#[test]
fn an_old_subagents_task_is_not_the_persons() {
    let handed_in =
        json!({"id": "b", "type": "gemini", "toolCalls": [{"id": "c", "name": "complete_task"}]});
    assert_eq!(session(&[&turn("a", 1, "Never guess."), &[handed_in]]), json!([["unknown"]]));
}

#[test]
fn a_call_counts_once_and_ends_as_its_exit_code_says() {
    let make = || json!({"command": "make"});
    let records = [
        call("a", "scheduled", make(), ""),
        call("a", "success", make(), "Output: no rule\nExit Code: 2\nProcess Group PGID: 1"),
        call("b", "success", make(), "Output: built"),
        call("c", "cancelled", make(), ""),
    ];
    assert_eq!(session(&[&records]), json!([["failed", "ok", "rejected"]]));
}

#[test]
fn an_old_document_has_its_project_in_a_hash() {
    let hash = "193843b098df3bf773089b46cad6966b77f05af1a75e57fecadb3adf33306bfe";
    let messages = [call("a", "success", json!({"dir_path": "/home/user/shop/src"}), "")];
    let found =
        events(&[json!({"sessionId": "s", "projectHash": hash, "messages": messages})], None);
    assert!(
        matches!(&found[0], Event::Begin(session) if session.directory.as_deref() == Some("/home/user/shop"))
    );
}
