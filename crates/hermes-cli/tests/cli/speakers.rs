//! Only the person's own, standing words become a pending rule, also when a session is read again.

use serde_json::{Value, json};

use crate::history::lines;
use crate::sandbox::{Sandbox, field};
use crate::scripted::Model;

const PNPM: &str = "From now on, always use pnpm.";
const SESSION: &str = ".claude/projects/shop/s.jsonl";

/// A prompt with its reply. It follows the reply of the turn `after`.
fn turn(sandbox: &Sandbox, number: u32, after: u32, text: &str, source: &str) -> [Value; 2] {
    let record = |role: &str, uuid: String, parent: String, text: &str| {
        json!({"type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "cwd": sandbox.project, "promptSource": source,
            "timestamp": format!("2026-03-01T09:{number:02}:00Z"), "message": {"content": text}})
    };
    [
        record("user", format!("u{number}"), format!("a{after}"), text),
        record("assistant", format!("a{number}"), format!("u{number}"), "Done."),
    ]
}

/// Saves a session with a rule in its second turn, and gives what saves it again, rewound.
fn before_a_rewind(sandbox: &Sandbox) -> impl Fn() {
    let turns = [(1, 0, "Add a readme."), (2, 1, PNPM), (3, 1, "Add a licence.")];
    let records =
        turns.map(|(number, after, text)| turn(sandbox, number, after, text, "typed")).concat();
    sandbox.write(SESSION, lines(records[..4].to_vec()));
    move || drop(sandbox.write(SESSION, lines(records.clone())))
}

#[test]
fn what_was_staged_before_a_rewind_is_withdrawn() {
    let sandbox = Sandbox::new();
    let rewind = before_a_rewind(&sandbox);
    assert_eq!(sandbox.json(&["batch"])["staged"].as_array().unwrap().len(), 1);
    rewind();
    assert!(field(&sandbox.json(&["batch"])["dropped"], "reason")[0].contains("undone"));
    assert_eq!(field(&sandbox.json(&["list", "--all"]), "status"), ["superseded"]);
}

#[test]
fn a_models_lesson_from_a_rewound_turn_is_withdrawn_or_reported() {
    for is_installed in [false, true] {
        let sandbox = Sandbox::new();
        let rewind = before_a_rewind(&sandbox);
        let model =
            Model::extracting(|asked| vec![asked.lesson("principle", "Use pnpm.", &[PNPM])]);
        let id = model.batch(&sandbox, &[]).ok().json()["staged"][0].take();
        if is_installed {
            sandbox.json(&["approve", id.as_str().unwrap()]);
        }
        rewind();
        let reason = field(&model.batch(&sandbox, &[]).ok().json()["dropped"], "reason").remove(0);
        assert_eq!(reason.contains("retire"), is_installed, "{reason}");
        assert!(sandbox.pending().is_empty());
    }
}

#[test]
fn a_revert_withdraws_what_an_unchanged_rollout_gave() {
    let sandbox = Sandbox::new();
    let id = "01a2adef-e82f-7fe2-a554-b2d1a6f04772";
    let header = |base: Value| json!({"type": "session_meta", "timestamp": "2026-03-01T09:00:00Z", "payload": {"id": id, "history_base": base}});
    let message = |ordinal: u32, role: &str, text: &str| json!({"type": "response_item", "ordinal": ordinal, "timestamp": "2026-03-01T09:00:01Z", "payload": {"type": "message", "role": role, "content": text}});
    sandbox.write(
        format!(".codex/sessions/01/rollout-a-{id}.jsonl"),
        lines([header(Value::Null), message(1, "user", PNPM), message(2, "assistant", "Done.")]),
    );
    sandbox.json(&["batch"]);
    assert_eq!(sandbox.texts(), [PNPM]);
    let base = json!({"thread_id": id, "end_ordinal_exclusive": 1});
    sandbox.write(
        format!(".codex/sessions/02/rollout-b-{id}_2.jsonl"),
        lines([header(base), message(2, "user", "Add a licence.")]),
    );
    sandbox.json(&["batch"]);
    assert!(sandbox.pending().is_empty());
}

#[test]
fn a_turn_that_a_database_has_lost_is_withdrawn() {
    let sandbox = Sandbox::new();
    let path = sandbox.home.join("opencode.db");
    let database = sandbox.chat(1).turn("Add a readme.").turn(PNPM).add_to_opencode(&path);
    let reflect = || sandbox.json(&["reflect", path.to_str().unwrap()]);
    assert_eq!(reflect()["staged"].as_array().unwrap().len(), 1);
    database.execute_batch("DELETE FROM message WHERE id IN (SELECT id FROM message ORDER BY time_created DESC LIMIT 2)").unwrap();
    reflect();
    assert!(sandbox.pending().is_empty());
}

#[test]
fn words_that_came_through_an_sdk_are_held_until_the_person_types_them() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(SESSION, lines(turn(&sandbox, 1, 0, PNPM, "sdk")));
    assert_eq!(
        sandbox.json(&["rounds", &path])["passages"],
        json!([{"speaker": "unknown", "text": PNPM}])
    );
    assert_eq!(sandbox.json(&["batch"])["held"], 1);
    let held = sandbox.json(&["list", "--held"])[0].take();
    assert_eq!(
        (field(&held["evidence"], "speaker"), sandbox.pending().len()),
        (vec!["unknown".into()], 0)
    );
    assert_eq!(sandbox.say(2, PNPM)["staged"], json!([held["id"]]));
}

#[test]
fn a_models_principle_from_such_words_is_held_too() {
    let sandbox = Sandbox::new();
    sandbox.write(SESSION, lines(turn(&sandbox, 1, 0, PNPM, "sdk")));
    let model = Model::extracting(|asked| vec![asked.lesson("principle", "Use pnpm.", &[PNPM])]);
    let report = model.batch(&sandbox, &[]).ok().json();
    assert_eq!((&report["staged"], &report["held"]), (&json!([]), &json!(1)));
}

#[test]
fn a_marked_block_makes_no_proposal_at_all() {
    let sandbox = Sandbox::new();
    for (day, message) in [
        (1, format!("ok? <pasted_content id=\"a\">\n{PNPM}\n</pasted_content id=\"a\">")),
        (2, format!("[plan-mode]\n{PNPM}\n\n---\n\ngo")),
    ] {
        sandbox.say(day, &message);
    }
    assert_eq!(sandbox.json(&["list", "--all"]), json!([]));
}

#[test]
fn a_routine_and_a_rule_that_needs_its_context_are_held_and_can_be_approved() {
    let sandbox = Sandbox::new();
    let routine = sandbox.hold_skill();
    sandbox.say(3, "Always put those in the cache folder.");
    assert_eq!((sandbox.pending().len(), &sandbox.json(&["status"])["held"]), (0, &json!(2)));
    assert!(sandbox.run(&["list", "--held"]).ok().stdout.contains("held because it points at"));
    sandbox.json(&["approve", routine["id"].as_str().unwrap()]);
    assert_eq!(sandbox.files_with("make migrate").len(), 1);
}

#[test]
fn plain_requests_for_a_rule_are_found() {
    for (message, rule) in [
        ("Please add a rule: migrations go in db/changes.", "migrations go in db/changes."),
        (
            "Remember this for next time: run the linter before pushing.",
            "Run the linter before pushing.",
        ),
        (
            "I told you already: don't edit the lockfile by hand.",
            "Don't edit the lockfile by hand.",
        ),
        ("New rule:\n- keep functions short", "Keep functions short."),
    ] {
        let sandbox = Sandbox::new();
        sandbox.say(1, message);
        assert_eq!(sandbox.texts(), [rule]);
    }
    let sandbox = Sandbox::new();
    sandbox.say(1, "As I said, the button is blue.");
    sandbox.say(2, "Add a rule to the firewall: allow port 22.");
    assert_eq!(sandbox.json(&["list", "--all"]), json!([]));
}

#[test]
fn a_fix_names_the_flag_that_it_drops_and_japanese_gets_no_chinese() {
    let sandbox = Sandbox::new();
    let failing = |day| {
        sandbox
            .chat(day)
            .turn("カートを確認して")
            .ran("npm test -- --serial", 1, "CACError: Unknown option")
            .ok("npm test")
    };
    sandbox.stage(&[1, 2].map(failing));
    assert_eq!(
        sandbox.texts(),
        [
            "Run `npm test`, without `--serial`, which makes it fail with `CACError: Unknown option`."
        ]
    );
}

#[test]
fn drift_is_reported_by_a_run_and_by_doctor() {
    let sandbox = Sandbox::new();
    let [mut prompt, mut reply] = turn(&sandbox, 1, 0, "Hello.", "typed");
    (prompt["version"], reply["type"]) = ("9.1.0".into(), "model_turn".into());
    sandbox.write(SESSION, lines([prompt, reply.clone(), reply]));
    for said in [sandbox.run(&["batch"]).ok().stderr, sandbox.run(&["doctor"]).ok().stdout] {
        assert!(said.contains("`model_turn`") && said.contains("Claude Code 9.1.0"), "{said}");
    }
}
