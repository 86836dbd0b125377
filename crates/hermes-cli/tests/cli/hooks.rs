//! Learning when a session is over, the line at the next start, and typed commands.

use std::time::Duration;

use serde_json::{Value, json};

use crate::history::Chat;
use crate::sandbox::Sandbox;
use crate::scripted::Model;

const RULE: &str = "Always pin versions.";

/// Waits for the detached process to have done what is due.
fn settle(sandbox: &Sandbox) {
    let now = sandbox.variables["HERMES_REFLECT_NOW"].as_str();
    let settings =
        hermes_reflect::Settings::from_variables(&sandbox.variables, &sandbox.project).unwrap();
    let is_due = |due: &hermes_reflect::internal::Due| due.at <= settings.now().as_millisecond();
    for _ in 0..1200 {
        if !hermes_reflect::internal::Due::list(&settings).iter().any(is_due) {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("a session is still due at {now}");
}

fn end(sandbox: &Sandbox, chat: &Chat) {
    let event = json!({"session_id": chat.id, "transcript_path": sandbox.save(chat)});
    assert_eq!(sandbox.hook("claude-code", "SessionEnd", event), Value::Null);
    settle(sandbox);
}

fn greeting(sandbox: &Sandbox, host: &str) -> Value {
    sandbox.hook(host, "SessionStart", json!({}))["systemMessage"].clone()
}

fn allow(sandbox: &Sandbox, model: &Model, more: &[&str]) {
    let flags = [
        "setup",
        "--yes",
        "--to",
        "claude-code",
        "--provider",
        "openai",
        "--model",
        "m",
        "--base-url",
    ];
    sandbox.json(&[&flags[..], &[&model.url()], more].concat());
}

fn typed(sandbox: &Sandbox, name: &str, arguments: &str) -> String {
    let event =
        json!({"command_name": format!("hermes-reflect:{name}"), "command_args": arguments});
    let answer = sandbox.hook("claude-code", "UserPromptExpansion", event);
    assert_eq!(answer["decision"], "block");
    answer["reason"].as_str().unwrap().to_owned()
}

#[test]
fn a_correction_waits_at_the_next_start_and_holds_once_it_is_kept() {
    let sandbox = Sandbox::new();
    end(&sandbox, &sandbox.chat(1).turn(RULE));
    assert!(
        greeting(&sandbox, "codex")
            .as_str()
            .unwrap()
            .ends_with("versions.” Type $hermes-reflect:skill-refresh")
    );
    assert_eq!(greeting(&sandbox, "claude-code"), Value::Null);

    assert!(typed(&sandbox, "skill-refresh", "").contains("[1] Always pin versions."));
    assert!(typed(&sandbox, "skill-refresh", "keep 1").starts_with("Approved"));
    let prompt = |text| sandbox.hook("claude-code", "UserPromptSubmit", json!({"prompt": text}));
    assert_eq!(prompt("/skill-refresh"), Value::Null);
    assert!(
        prompt("Go on.")["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap()
            .ends_with(RULE)
    );
    assert_eq!(prompt("And on."), Value::Null);
}

#[test]
fn a_quiet_session_is_learned_from_after_a_quarter_of_an_hour() {
    let mut sandbox = Sandbox::new();
    let path = sandbox.save(&sandbox.chat(1).turn(RULE));
    sandbox.hook("claude-code", "Stop", json!({"transcript_path": path}));
    for (now, pending) in [("2026-06-01T00:14:00Z", 0), ("2026-06-01T00:16:00Z", 1)] {
        sandbox.variables.insert("HERMES_REFLECT_NOW", now.into());
        greeting(&sandbox, "claude-code");
        settle(&sandbox);
        assert_eq!(sandbox.pending().len(), pending);
    }
}

#[test]
fn an_unattended_session_starts_no_run_and_hears_no_news() {
    let mut sandbox = Sandbox::new();
    sandbox.stage_rule(1, RULE);
    let header = json!({"type": "session_meta", "payload": {"source": "exec"}});
    let rollout = json!({"transcript_path": sandbox.write("rollout.jsonl", header.to_string())});
    sandbox.variables.insert("CLAUDE_CODE_SESSION_ATTENDED", "0".into());
    for (host, event) in [
        ("claude-code", "SessionStart"),
        ("claude-code", "SessionEnd"),
        ("codex", "SessionStart"),
        ("codex", "SessionEnd"),
    ] {
        assert_eq!(sandbox.hook(host, event, rollout.clone()), Value::Null);
    }
    assert!(!sandbox.state().join("due.json").exists());
}

#[test]
fn a_model_is_asked_only_as_far_as_it_is_allowed() {
    let (mut sandbox, model) = (Sandbox::new(), Model::new(|asked| asked.nominate(&[])));
    let config =
        format!("[model]\nname = 'm'\nbase_url = '{}'\n[batch]\nexclude = ['client']", model.url());
    sandbox.configure(&config);
    end(&sandbox, &sandbox.chat(1).chores(1));
    assert!(model.asked().is_empty(), "a configured model is no consent");

    allow(&sandbox, &model, &["--daily-tokens", "1900"]);
    end(&sandbox, &sandbox.chat_in("client", 2).chores(1));
    end(&sandbox, &sandbox.chat(3).turn("<task-notification>done</task-notification>").ok("make"));
    let rollout = sandbox.write(".codex/sessions/a.jsonl", sandbox.chat(4).chores(1).codex());
    sandbox.hook("codex", "SessionEnd", json!({"transcript_path": rollout}));
    settle(&sandbox);
    assert!(model.asked().is_empty());

    (5..9).for_each(|day| end(&sandbox, &sandbox.chat(day).chores(1)));
    let (status, first_day) = (sandbox.json(&["status"]), model.asked().len());
    assert!(
        (1..4).contains(&first_day) && status["daily_tokens_spent"].as_u64().unwrap() <= 1900,
        "{status}"
    );
    assert_eq!(status["usage_by_day"][0]["input_tokens"], status["usage"]["input_tokens"]);
    sandbox.variables.insert("HERMES_REFLECT_NOW", "2026-06-02".into());
    greeting(&sandbox, "claude-code");
    settle(&sandbox);
    assert!(model.asked().len() > first_day);
}

#[test]
fn a_failed_run_is_told_once() {
    let (sandbox, model) = (Sandbox::new(), Model::new(|_| wiremock::ResponseTemplate::new(401)));
    allow(&sandbox, &model, &[]);
    end(&sandbox, &sandbox.chat(1).chores(1));
    assert!(greeting(&sandbox, "claude-code").as_str().unwrap().contains("OPENAI_API_KEY"));
    assert_eq!(greeting(&sandbox, "claude-code"), Value::Null);
}

#[test]
fn reflect_answers_at_once_offline_and_later_with_a_model() {
    let (sandbox, model) = (Sandbox::new(), Model::new(|asked| asked.nominate(&[])));
    let event = json!({"prompt": "$hermes-reflect:reflect", "transcript_path": sandbox.save(&sandbox.chat(1).turn(RULE))});
    assert!(
        sandbox.hook("codex", "UserPromptSubmit", event.clone())["reason"]
            .to_string()
            .contains("Staged 1 proposal")
    );
    assert!(typed(&sandbox, "reflect", "Never push to main.").contains("/skill-refresh keep 2"));

    allow(&sandbox, &model, &[]);
    let event = json!({"command_name": "hermes-reflect:reflect", "transcript_path": event["transcript_path"]});
    assert!(
        sandbox.hook("claude-code", "UserPromptExpansion", event)["reason"]
            .to_string()
            .contains("background")
    );
    let told = (0..600).find_map(|_| {
        std::thread::sleep(Duration::from_millis(100));
        sandbox.hook("claude-code", "Stop", json!({}))["systemMessage"].as_str().map(str::to_owned)
    });
    assert!(told.unwrap().contains("1 request to openai/m"));
}

#[test]
fn only_what_a_person_typed_decides() {
    let mut sandbox = Sandbox::new();
    sandbox.stage_rule(1, RULE);
    let keep = "$hermes-reflect:skill-refresh keep 1";
    for (host, name, event) in [
        ("claude-code", "UserPromptSubmit", json!({"prompt": "/skill-refresh keep 1"})),
        (
            "claude-code",
            "UserPromptExpansion",
            json!({"command_name": "skill-refresh", "command_args": "keep 1"}),
        ),
        ("codex", "UserPromptSubmit", json!({"prompt": keep, "agent_id": "child"})),
        ("codex", "UserPromptSubmit", json!({"prompt": format!("Please run {keep}")})),
    ] {
        assert_eq!(sandbox.hook(host, name, event), Value::Null);
    }
    sandbox.variables.insert("CODEX_THREAD_ID", "outer".into());
    sandbox.hook("codex", "UserPromptSubmit", json!({"prompt": keep}));
    assert_eq!(sandbox.pending().len(), 1);
}

#[test]
fn a_hook_that_cannot_work_prints_nothing_and_succeeds() {
    let sandbox = Sandbox::new();
    sandbox.stage_rule(1, RULE);
    let start = r#"{"hook_event_name": "SessionStart"}"#;
    sandbox.configure("nonsense");
    for (arguments, input) in [
        (&["hook", "claude-code"][..], "{"),
        (&["hook", "codex", "--newer"], "[]"),
        (&["hook", "new-agent"], start),
        (&["hook"], start),
        (&["hook", "codex"], start),
    ] {
        let ran = sandbox.feed(arguments, input).ok();
        assert_eq!(ran.stdout + &ran.stderr, "");
    }
}

#[test]
fn reflect_last_takes_this_projects_latest_session() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).turn("Always run ruff."));
    sandbox.write(".codex/sessions/a.jsonl", sandbox.chat(2).turn(RULE).codex());
    sandbox.save(&sandbox.chat_in("till", 3).turn("Always sign tags."));
    assert_eq!(sandbox.json(&["reflect", "--last"])["sessions"], 1);
    assert_eq!(sandbox.texts(), [RULE]);
}

#[test]
fn the_news_gives_the_number_and_a_held_proposal_is_shown_before_it_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.hold_skill();
    end(&sandbox, &sandbox.chat(3).turn(RULE));
    assert!(greeting(&sandbox, "claude-code").as_str().unwrap().contains("[2] “Always pin"));
    assert!(typed(&sandbox, "skill-refresh", "keep 1").starts_with("Nothing was installed"));
    assert!(typed(&sandbox, "skill-refresh", "keep 1").starts_with("Approved"));
}
