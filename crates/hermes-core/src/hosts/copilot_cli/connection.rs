//! Copilot CLI's hooks, which get a file of their own. Its events do not carry their names.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::hosts::*;

pub(super) const HOOKS: Hooks = Hooks {
    events: &[
        ("sessionStart", Moment::Start),
        ("userPromptSubmitted", Moment::Prompt),
        ("preToolUse", Moment::BeforeTool),
        ("postToolUse", Moment::AfterTool),
        ("agentStop", Moment::Finish),
        ("sessionEnd", Moment::End),
    ],
    print,
    reminds_before: false,
    records_failure: None,
    shows_messages: false,
    commands: None,
    is_unattended: |_, _, _| false,
    has_sent: Some(|event, variables| {
        variables.contains_key("COPILOT_CLI") && !event.fields["timestamp"].is_null()
    }),
};

pub(super) const CONNECTION: Connection = Connection {
    edits,
    find: |folders, disk| connected_by(&file(folders), Host::CopilotCli, disk),
    afterwards: "It applies from the next session.",
    own_model: None,
    trust: None,
};

fn file(folders: &Folders) -> PathBuf {
    folders.config.join("hooks").join(format!("{}.json", plugin::NAME))
}

fn edits(connecting: &Connecting) -> Result<Vec<Edit>, String> {
    let mut hooks = json!({});
    for (name, _) in HOOKS.events {
        let key = if cfg!(windows) { "powershell" } else { "bash" };
        hooks[name] = json!([{"type": "command", key: connecting.hook_line(Shell::OR_POWERSHELL, Some(name))?}]);
    }
    let text = format!("{:#}\n", json!({"version": 1, "hooks": hooks}));
    Ok(vec![Edit::new(&file(connecting.folders), &[], Change::File(text))])
}

fn print(event: &Event, answer: &Answer) -> Value {
    match (&answer.refusal, event.moment) {
        (Some(reason), Moment::BeforeTool) => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
        }
        (Some(reason), _) => json!({"decision": "block", "reason": reason}),
        (None, _) => json!({"additionalContext": answer.for_model}),
    }
}
