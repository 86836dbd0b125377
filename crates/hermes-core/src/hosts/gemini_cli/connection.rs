//! Gemini CLI's hooks, in its settings.

use crate::hosts::*;

pub(super) const HOOKS: Hooks = Hooks {
    events: &[
        ("SessionStart", Moment::Start),
        ("BeforeAgent", Moment::Prompt),
        ("BeforeTool", Moment::BeforeTool),
        ("AfterTool", Moment::AfterTool),
        ("AfterAgent", Moment::Finish),
        ("SessionEnd", Moment::End),
    ],
    print: print_like_claude,
    reminds_before: false,
    records_failure: None,
    shows_messages: true,
    commands: None,
    is_unattended: |_, _, _| false,
    has_sent: None,
};

pub(super) const CONNECTION: Connection = Connection {
    edits: |connecting| connecting.hooks_in_settings(Shell::OR_POWERSHELL),
    find: |folders, disk| {
        connected_by(&folders.config.join("settings.json"), Host::GeminiCli, disk)
    },
    afterwards: "It applies from the next session, in the folders that you trust.",
    own_model: None,
    trust: None,
};
