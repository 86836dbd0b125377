//! Qwen Code's hooks, in its settings.

use serde_json::{Value, json};

use crate::hosts::*;

pub(super) const HOOKS: Hooks = Hooks {
    events: &[
        ("SessionStart", Moment::Start),
        ("UserPromptSubmit", Moment::Prompt),
        ("PreToolUse", Moment::BeforeTool),
        ("PostToolUse", Moment::AfterTool),
        ("PostToolUseFailure", Moment::ToolFailed),
        ("Stop", Moment::Finish),
        ("SessionEnd", Moment::End),
    ],
    print,
    reminds_before: false,
    records_failure: None,
    shows_messages: false,
    commands: None,
    is_unattended: |_, _, _| false,
    has_sent: None,
};

pub(super) const CONNECTION: Connection = Connection {
    edits: |connecting| connecting.hooks_in_settings(Shell::USUAL),
    find: |folders, disk| connected_by(&folders.config.join("settings.json"), Host::QwenCode, disk),
    afterwards: "It applies from the next session.",
    own_model: None,
    trust: None,
};

fn print(event: &Event, answer: &Answer) -> Value {
    match answer.refusal.as_ref().filter(|_| event.moment == Moment::BeforeTool) {
        Some(reason) => json!({"hookSpecificOutput": {
            "hookEventName": event.name, "permissionDecision": "deny", "permissionDecisionReason": reason,
        }}),
        None => print_like_claude(event, answer),
    }
}
