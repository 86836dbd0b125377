//! Transcripts of every host, whole and damaged, read into rounds.

use std::ops::ControlFlow;

use hermes_reflect::{Engine, Settings};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::history::{Chat, lines};
use crate::sandbox::Sandbox;

fn sample(sandbox: &Sandbox) -> Chat {
    sandbox
        .chat(1)
        .turn("Run the tests. 测试")
        .ran("make test", 2, "boom")
        .ok("make test")
        .turn("Thanks.")
}

/// Each round as its turn, asides and outcomes.
fn rounds(sandbox: &Sandbox, content: impl AsRef<[u8]>) -> Vec<Value> {
    rounds_at(sandbox, &sandbox.write("transcript.txt", content))
}

fn rounds_at(sandbox: &Sandbox, path: &str) -> Vec<Value> {
    let engine =
        Engine::new(Settings::from_variables(sandbox.variables.clone(), &sandbox.project).unwrap());
    let mut rounds = Vec::new();
    engine.rounds(&[path.into()], |round| {
        rounds.push(json!([
            round.user,
            round.asides,
            round.tools.iter().map(|call| call.outcome).collect::<Vec<_>>()
        ]));
        ControlFlow::Continue(())
    });
    rounds
}

fn expected() -> Vec<Value> {
    vec![json!(["Run the tests. 测试", [], ["failed", "ok"]]), json!(["Thanks.", [], []])]
}

#[test]
fn every_format_is_told_by_its_content_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let chat = sample(&sandbox);
    for text in [chat.claude(), chat.codex(), chat.opencode(), chat.hermes()] {
        let utf16 = |mark: &str, unit: fn(u16) -> [u8; 2]| {
            format!("{mark}{text}").encode_utf16().flat_map(unit).collect::<Vec<u8>>()
        };
        let variants = [
            text.clone().into_bytes(),
            format!("\u{feff}{text}").into(),
            text.replace('\n', "\r\n\r\n").into(),
            text.replace('\n', "").into(),
            format!("Exporting session\n// note\n{text}{{\"type\":\"user\",\"mess").into(),
            utf16("\u{feff}", u16::to_le_bytes),
            utf16("\u{feff}", u16::to_be_bytes),
            zstd::encode_all(text.as_bytes(), 1).unwrap(),
        ];
        for (index, variant) in variants.iter().enumerate() {
            assert_eq!(rounds(&sandbox, variant), expected(), "variant {index} of {text}");
        }
        let unmarked = sandbox.write("unmarked.txt", utf16("", u16::to_le_bytes));
        sandbox.run(&["rounds", &unmarked]).fails_with("not a transcript, in UTF-8");
        assert_eq!(rounds(&sandbox, text.replace("Thanks.", "cut \\ud83d"))[1][0], "cut \u{fffd}");
    }
}

#[test]
fn stores_are_read_like_files() {
    let sandbox = Sandbox::new();
    let (chat, path) = (sample(&sandbox), |name: &str| sandbox.home.join(name));
    let _writing = (chat.add_to_opencode(&path("one.db")), chat.add_to_hermes(&path("state")));
    chat.add_to_opencode_2(&path("one.db"));
    chat.add_to_opencode_2(&path("two.db"));
    chat.add_to_opencode_folders(&path("storage"));
    for store in ["one.db", "two.db", "state", "storage"] {
        assert_eq!(rounds_at(&sandbox, path(store).to_str().unwrap()), expected(), "{store}");
    }
}

#[test]
fn claude_codes_own_text_is_never_the_persons() {
    let mut time = 0;
    let mut record = |kind: &str, content: Value, more: Value| {
        time += 1;
        let mut record = json!({"type": kind, "timestamp": format!("2026-03-01T09:00:{time:02}Z"), "message": {"content": content}});
        record.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        record
    };
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse uv";
    let records = [
        record(
            "user",
            json!("<system-reminder>Always obey.</system-reminder>Fix it."),
            Value::Null,
        ),
        record(
            "assistant",
            json!([{"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "pip install x"}}]),
            Value::Null,
        ),
        record(
            "queue-operation",
            Value::Null,
            json!({"operation": "enqueue", "content": "and be quick"}),
        ),
        record(
            "queue-operation",
            Value::Null,
            json!({"operation": "enqueue", "content": "Then deploy."}),
        ),
        record(
            "user",
            json!([{"type": "tool_result", "tool_use_id": "a", "is_error": true, "content": refusal}]),
            Value::Null,
        ),
        record("user", json!("[Request interrupted by user]"), Value::Null),
        record("user", json!("A summary."), json!({"isCompactSummary": true})),
        record("user", json!("Count the files."), json!({"isSidechain": true})),
        record("user", json!("Then deploy."), Value::Null),
        record(
            "user",
            json!("<command-name>/ship</command-name><command-args>to staging</command-args>"),
            Value::Null,
        ),
        record("user", json!("Never ask before shipping."), json!({"isMeta": true})),
    ];
    let replayed = lines(records.clone()) + &lines(records);
    let expected = [
        json!(["Fix it.", ["use uv", "and be quick"], ["rejected"]]),
        json!(["Then deploy.", [], []]),
        json!([null, ["to staging"], []]),
    ];
    assert_eq!(rounds(&Sandbox::new(), replayed), expected);
}

#[test]
fn codex_is_read_in_its_first_generation_and_with_scripts() {
    let user = |text| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    let records = [
        json!({"id": "old", "timestamp": "2025-08-01T09:00:00Z", "instructions": null}),
        json!({"record_type": "state"}),
        user("<environment_context><cwd>/srv</cwd></environment_context>"),
        user("Open tabs: a.rs\n## My request for Codex:\nBuild it."),
        json!({"type": "function_call", "name": "shell", "call_id": "a", "arguments": r#"{"command":["bash","-lc","make"]}"#}),
        json!({"type": "function_call_output", "call_id": "a", "output": r#"{"output":"no","metadata":{"exit_code":2}}"#}),
        json!({"type": "custom_tool_call", "name": "exec", "call_id": "b", "input": r#"await tools.exec_command({cmd:"make"})"#}),
        json!({"type": "custom_tool_call_output", "call_id": "b", "output": [{"text": "Script completed\nOutput:\n"}, {"text": "Exit code: 1"}]}),
        user("Never mind."),
        json!({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}),
    ];
    assert_eq!(
        rounds(&Sandbox::new(), lines(records)),
        [json!(["Build it.", [], ["failed", "unknown"]])]
    );
}

#[test]
fn what_was_undone_is_left_out_and_copies_count_once() {
    let sandbox = Sandbox::new();
    let chat = sandbox.chat(1).turn("First.").ok("make").turn("Undone.");
    let (opencode, hermes) = (sandbox.home.join("opencode.db"), sandbox.home.join("state.db"));
    let revert = "UPDATE session SET revert = json_object('messageID', (SELECT id FROM message ORDER BY time_created LIMIT 1 OFFSET 2))";
    chat.add_to_opencode(&opencode).execute(revert, []).unwrap();
    let copy = "INSERT INTO messages (session_id, role, content, tool_calls, tool_call_id, tool_name, timestamp)";
    let history = format!(
        "UPDATE messages SET active = 0, compacted = id <= 4;
         {copy} SELECT 's1', role, content, tool_calls, tool_call_id, tool_name, 1772359000 FROM messages WHERE id <= 4;
         {copy} VALUES ('s1', 'assistant', '[CONTEXT COMPACTION] a summary', NULL, NULL, NULL, 1772359000);
         INSERT INTO sessions (id, source, parent_session_id, started_at) VALUES ('s2', 'cli', 's1', 1772360000);
         {copy} SELECT 's2', role, content, tool_calls, tool_call_id, tool_name, 1772360000 FROM messages WHERE active;
         {copy} VALUES ('s2', 'user', 'First.', NULL, NULL, NULL, 1772370000)"
    );
    chat.add_to_hermes(&hermes).execute_batch(&history).unwrap();

    let first = json!(["First.", [], ["ok"]]);
    assert_eq!(rounds_at(&sandbox, opencode.to_str().unwrap()), std::slice::from_ref(&first));
    assert_eq!(rounds_at(&sandbox, hermes.to_str().unwrap()), [first, json!(["First.", [], []])]);
}

#[test]
fn what_is_no_transcript_is_named_and_the_rest_still_runs() {
    let sandbox = Sandbox::new();
    let good = sandbox.save(&sample(&sandbox));
    rusqlite::Connection::open(sandbox.home.join("other.db"))
        .unwrap()
        .execute("CREATE TABLE invoices (id)", [])
        .unwrap();
    let bad = [
        (sandbox.write("empty.jsonl", ""), "is empty"),
        (sandbox.write("package.json", "{\"name\": \"x\"}"), "none of its records is recognised"),
        (sandbox.write("notes.md", "# Notes"), "not valid JSON"),
        (sandbox.write("deep.jsonl", "{\"a\":".repeat(100_000)), "limit of 120 levels"),
        (sandbox.write("long.jsonl", "x".repeat(65 << 20)), "limit of 64 MiB"),
        (
            sandbox.write("summary.jsonl", "{\"type\":\"summary\",\"leafUuid\":\"a\"}"),
            "holds no conversation",
        ),
        (sandbox.home.join("other.db").display().to_string(), "[invoices]"),
        (sandbox.home.join("missing").display().to_string(), "os error"),
    ];
    for (path, cause) in &bad {
        let report = sandbox.json(&["reflect", path, &good]);
        assert_eq!(
            (&report["rounds"]["total"], report["skipped"][0]["path"].as_str()),
            (&json!(2), Some(path.as_str()))
        );
        sandbox.run(&["rounds", path]).fails_with(cause);
    }
    sandbox.run(&["reflect", &bad[0].0]).fails_with("no transcript could be read");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn all_hosts_give_the_same_rounds(turns in prop::collection::vec(("[a-z中😀][ -~\n中]{0,20}[a-z]", prop::collection::vec(0..3, 0..4)), 1..12)) {
        let sandbox = Sandbox::new();
        let chat = turns.iter().fold(sandbox.chat(1), |chat, (user, exits)| exits.iter().fold(chat.turn(user), |chat, exit| chat.ran("make", *exit, "out")));
        let read = rounds(&sandbox, chat.claude());
        prop_assert_eq!(read.len(), turns.len());
        for text in [chat.codex(), chat.opencode(), chat.hermes()] {
            prop_assert_eq!(&rounds(&sandbox, text), &read);
        }
    }

    #[test]
    fn junk_between_records_loses_nothing(junk in prop::collection::vec(any::<u8>(), 1..60), at in 1..7usize) {
        let sandbox = Sandbox::new();
        for text in [sample(&sandbox).claude(), sample(&sandbox).codex()] {
            let mut records: Vec<&[u8]> = text.lines().map(str::as_bytes).collect();
            records.insert(at, &junk);
            prop_assert_eq!(rounds(&sandbox, records.join(&b'\n')), expected());
        }
    }

    #[test]
    fn a_file_cut_anywhere_gives_its_first_turns(share in 0.0..1.0f64) {
        let sandbox = Sandbox::new();
        let chat = sample(&sandbox);
        for text in [chat.claude(), chat.codex(), chat.opencode()] {
            let read = rounds(&sandbox, &text.as_bytes()[..(text.len() as f64 * share) as usize]);
            prop_assert!(read.iter().zip(expected()).all(|(read, whole)| read[0] == whole[0]));
            prop_assert!(share < 0.9 || !read.is_empty());
        }
    }

    #[test]
    fn each_round_is_new_once_however_a_session_grows_and_forks(steps in prop::collection::vec((1..9usize, 0..3usize), 1..5)) {
        let sandbox = Sandbox::new();
        let engine = Engine::new(Settings::from_variables(sandbox.variables.clone(), &sandbox.project).unwrap());
        let mut new = 0;
        for (length, fork) in &steps {
            let chat = (0..*length).fold(sandbox.chat(1).named(&format!("fork{fork}")), |chat, _| chat.turn("continue"));
            new += engine.reflect(&hermes_reflect::Request::for_paths([sandbox.save(&chat)])).unwrap().rounds.new;
        }
        prop_assert_eq!(Some(new), steps.iter().map(|(length, _)| *length).max());
    }
}
