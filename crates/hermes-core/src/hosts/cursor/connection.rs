//! Cursor's hooks, as its source has them.

use serde_json::{Value, json};

use crate::hosts::*;

pub(super) const HOOKS: Hooks = Hooks {
    events: &[
        ("sessionStart", Moment::Start),
        ("beforeSubmitPrompt", Moment::Prompt),
        ("preToolUse", Moment::BeforeTool),
        ("postToolUse", Moment::AfterTool),
        ("postToolUseFailure", Moment::ToolFailed),
        ("stop", Moment::Finish),
        ("sessionEnd", Moment::End),
    ],
    print,
    reminds_before: false,
    records_failure: None,
    shows_messages: false,
    commands: None,
    is_unattended: |event, _, _| event.fields["is_background_agent"] == true,
    has_sent: Some(|event, _| event.fields["cursor_version"].is_string()),
};

pub(super) const CONNECTION: Connection = Connection {
    edits,
    find: |folders, disk| connected_by(&folders.config.join("hooks.json"), Host::Cursor, disk),
    afterwards: "It applies from the next session.",
    own_model: None,
    trust: None,
};

fn edits(connecting: &Connecting) -> Result<Vec<Edit>, String> {
    let (file, hook) = (
        connecting.folders.config.join("hooks.json"),
        json!({"command": connecting.hook_line(Shell::OR_POWERSHELL, None)?}),
    );
    let hooks = HOOKS
        .events
        .iter()
        .map(|(name, _)| Edit::new(&file, &["hooks", name], Change::Item(hook.clone())));
    Ok([Edit::new(&file, &["version"], Change::Value(json!(1)))].into_iter().chain(hooks).collect())
}

fn print(event: &Event, answer: &Answer) -> Value {
    match (&answer.refusal, event.moment) {
        (Some(reason), Moment::Finish) => json!({"followup_message": reason}),
        (Some(reason), _) => {
            json!({"permission": "deny", "user_message": reason, "agent_message": reason})
        }
        (None, _) => json!({"additional_context": answer.for_model.as_deref().unwrap_or_default()}),
    }
}
