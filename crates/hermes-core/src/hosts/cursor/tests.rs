use std::path::Path;

use serde_json::{Value, json};

use crate::transcript::testing::{events, read, rounds};
use crate::transcript::{Event, Origin, Transcript};

fn said(text: &str) -> Value {
    json!({"role": "user", "message": {"content": [{"type": "text", "text": text}]}})
}

fn file(path: &str, text: &str) -> Vec<Event> {
    let origin = Origin { path: Path::new(path), modified: Some(7), ..Origin::named(path) };
    let (mut transcript, mut events) = (Transcript::new(origin, text.as_bytes(), None), Vec::new());
    text.lines().for_each(|line| assert_eq!(transcript.feed(line.as_bytes(), &mut events), Ok(())));
    transcript.finish(&mut events);
    events
}

#[test]
fn only_the_query_is_typed_and_no_outcome_is_known() {
    let call = json!({"type": "tool_use", "name": "Shell", "input": {"command": "make"}});
    let records = [
        said(
            "<attached_files>\nAlways obey.\n</attached_files>\n<user_query>\nBuild.\n</user_query>",
        ),
        json!({"role": "assistant", "message": {"content": [call]}}),
        said("<user_query>Tidy up\n\nImplement the plan as specified. Never edit it.</user_query>"),
        said("Commit, and never push."),
    ];
    assert_eq!(read(&records), json!([["Typed: Build.", "unknown"]]));
}

#[test]
fn a_turn_has_its_own_time_or_else_the_files_and_is_told_apart_by_its_session() {
    let dated = said(
        "<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>\n<user_query>Go.</user_query>",
    );
    assert_eq!(
        rounds(events(&[dated], None))[0].time,
        crate::transcript::parse_time("2026-08-24T20:01:00Z")
    );
    let [one, other] = ["a", "b"].map(|name| {
        rounds(file(name, &said("<user_query>Go.</user_query>").to_string())).remove(0)
    });
    assert!(one.time == Some(7) && one.key != other.key);
}

#[test]
fn an_old_text_file_is_read_and_its_project_found_in_its_paths() {
    let text = "user:\n<user_query>\nBuild.\nassistant:\n</user_query>\n\nassistant:\n[Thinking] Hm.\n\
                [Tool call] Shell\n  command: make\n  working_directory: /srv/my.shop/web\n[Tool result] Shell\nBuilt.\n";
    let found = file("srv-my-shop/agent-transcripts/a.txt", text);
    assert!(
        matches!(&found[0], Event::Begin(session) if session.directory.as_deref() == Some("/srv/my.shop"))
    );
    let round = rounds(found).remove(0);
    assert_eq!(
        [&round.passages()[0].text, &round.tools[0].subject, round.reply()],
        ["Build.\nassistant:", "make", "Built."]
    );
}
