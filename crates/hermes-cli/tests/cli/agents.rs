//! Copilot CLI, Pi, Gemini CLI, Qwen Code and Cursor: finding their history, installing, connecting.

use serde_json::{Value, json};

use crate::history::lines;
use crate::sandbox::{Sandbox, field};

const RULE: &str = "Always pin versions.";
const FIVE: &str = "copilot-cli,pi,gemini-cli,qwen-code,cursor";

#[test]
fn each_history_is_found_with_its_project_and_nothing_beside_it() {
    let sandbox = Sandbox::new();
    let (cwd, time) = (&sandbox.project, "2026-03-01T09:00:00Z");
    let rule = |host: &str| format!("{RULE} This is {host}.");
    let slug = Vec::from_iter(
        cwd.to_str()
            .unwrap()
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty()),
    )
    .join("-");
    let cursor = format!(".cursor/projects/{slug}/agent-transcripts/e/e.jsonl");
    let query = format!(
        "<timestamp>Sunday, Mar 1, 2026, 9:00 AM (UTC)</timestamp><user_query>{}</user_query>",
        rule("Cursor")
    );
    for (path, records) in [
        (
            ".copilot/session-state/a/events.jsonl",
            vec![
                json!({"type": "session.start", "data": {"sessionId": "a", "context": {"cwd": cwd}}}),
                json!({"type": "user.message", "timestamp": time, "data": {"content": rule("Copilot")}}),
            ],
        ),
        (
            ".pi/agent/sessions/shop/b.jsonl",
            vec![
                json!({"type": "session", "id": "b", "cwd": cwd}),
                json!({"type": "message", "timestamp": time, "message": {"role": "user", "content": rule("Pi")}}),
                json!({"type": "message", "timestamp": time, "message": {"role": "user", "content": "Never approve without tests: a.rs"}}),
            ],
        ),
        (
            ".gemini/tmp/shop/chats/session-c.jsonl",
            vec![
                json!({"sessionId": "c", "projectHash": "0"}),
                json!({"id": "1", "type": "user", "timestamp": time, "content": rule("Gemini")}),
            ],
        ),
        (
            ".qwen/projects/shop/chats/archive/d.jsonl",
            vec![
                json!({"uuid": "1", "sessionId": "d", "type": "user", "cwd": cwd, "timestamp": time, "message": {"parts": [{"text": rule("Qwen")}]}}),
            ],
        ),
        (
            &cursor,
            vec![
                json!({"role": "user", "message": {"content": query}}),
                json!({"type": "turn_ended"}),
            ],
        ),
    ] {
        sandbox.write(path, lines(records));
    }
    sandbox.write(".gemini/tmp/shop/.project_root", cwd.to_str().unwrap());
    sandbox.write(".pi/agent/prompts/look.md", "Never approve without tests: $@");
    for beside in [
        ".gemini/tmp/shop/logs.json",
        ".gemini/tmp/shop/chats/session-c.json",
        ".qwen/projects/shop/chats/d.runtime.json",
        ".copilot/session-state/a/files/data.jsonl",
    ] {
        sandbox.write(beside, "[]");
    }

    let report = sandbox.json(&["batch", "--offline", "--idle-hours", "0"]);
    assert_eq!(
        json!([report["sessions"], report["skipped"], report["warnings"]]),
        json!([5, [], []])
    );
    let [proposal] = &sandbox.pending()[..] else { panic!("{:?}", sandbox.texts()) };
    assert_eq!(
        (field(&proposal["evidence"], "host").len(), &proposal["project"]),
        (5, &json!(cwd))
    );
}

#[test]
fn a_lesson_goes_into_the_fewest_files_that_reach_them() {
    let skill = "---\nname: ship\ndescription: Cut a release\n---\nTag it.\n";
    for (own, text, choices, files) in [
        (None, RULE, ["--to", "copilot-cli,pi,qwen-code,cursor,codex"], &["shop/AGENTS.md"][..]),
        (Some("shop/CLAUDE.md"), RULE, ["--to", "claude-code,copilot-cli,pi"], &["shop/CLAUDE.md"]),
        (None, RULE, ["--to", "gemini-cli,copilot-cli"], &["shop/GEMINI.md"]),
        (None, RULE, ["--to=qwen-code", "--scope=local"], &["shop/.qwen/QWEN.local.md"]),
        (None, skill, ["--to", FIVE], &["shop/.agents/skills/ship/SKILL.md"]),
        (None, skill, ["--to", "claude-code,copilot-cli"], &["shop/.claude/skills/ship/SKILL.md"]),
    ] {
        let sandbox = Sandbox::new();
        own.map(|path| sandbox.write(path, "# Shop\n"));
        sandbox.run(&[&["add", "--approve"], &choices[..], &["--", text]].concat()).ok();
        assert_eq!(sandbox.files_with(text.lines().last().unwrap()), files);
    }
}

#[test]
fn cursor_has_no_file_for_a_personal_rule_and_the_others_still_get_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".cursor/argv.json", "{}");
    sandbox.write(".pi/agent/settings.json", "{}");
    let add = ["add", RULE, "--approve", "--scope", "user"];
    sandbox.run(&[&add[..], &["--to", "cursor"]].concat()).fails_with("its own settings");
    assert!(sandbox.run(&add).ok().stdout.contains("not installed for cursor"));
    assert_eq!(sandbox.files_with(RULE), [".pi/agent/AGENTS.md"]);
}

#[test]
fn setup_connects_them_and_takes_it_back() {
    let sandbox = Sandbox::new();
    sandbox.write(".gemini/settings.json", "{\n  // Mine.\n  \"hooks\": {\n    \"BeforeTool\": [\n      { \"hooks\": [] }\n    ]\n  }\n}\n");
    let before = sandbox.tree();
    sandbox.json(&["setup", "--yes", "--to", FIVE]);
    let (connected, doctor) = (sandbox.tree(), sandbox.json(&["doctor"]));
    let hosts = doctor["hosts"].as_array().unwrap().iter().filter(|own| own["connected"] == true);
    assert_eq!(field(&Value::from_iter(hosts.cloned()), "host").join(","), FIVE);
    sandbox.json(&["setup", "--yes", "--to", FIVE]);
    assert_eq!(sandbox.tree(), connected);
    sandbox.json(&["setup", "--remove", "--yes"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn each_is_refused_in_its_own_dialect_and_none_through_anothers_hook() {
    let sandbox = Sandbox::new();
    sandbox.json(&[
        "add",
        RULE,
        "--approve",
        "--to",
        &format!("{FIVE},claude-code"),
        "--on-command",
        "npm update",
        "--block",
    ]);
    let call = |tool| json!({"tool_name": tool, "tool_input": {"command": "npm update"}});
    for (host, event, tool, place, word) in [
        ("copilot-cli", "preToolUse", "bash", "/permissionDecision", "deny"),
        ("pi", "tool_call", "bash", "/refusal", RULE),
        ("gemini-cli", "BeforeTool", "run_shell_command", "/decision", "block"),
        (
            "qwen-code",
            "PreToolUse",
            "run_shell_command",
            "/hookSpecificOutput/permissionDecision",
            "deny",
        ),
        ("cursor", "preToolUse", "Shell", "/permission", "deny"),
    ] {
        let answer = sandbox.hook(host, event, call(tool));
        assert!(answer.pointer(place).unwrap().as_str().unwrap().contains(word), "{answer}");
    }
    let mut from_cursor = call("Bash");
    from_cursor["cursor_version"] = json!("3.0");
    assert_eq!(sandbox.hook("claude-code", "PreToolUse", from_cursor), Value::Null);
}
