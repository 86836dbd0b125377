//! Claude Code's hooks, and the settings that load our plugin.

use std::path::Path;

use serde_json::json;

use crate::disk::Disk;
use crate::hosts::connection::json_in;
use crate::hosts::hook::print_like_claude;
use crate::hosts::plugin::{self, ID, NAME};
use crate::hosts::*;

const MANIFEST_FOLDER: &str = ".claude-plugin";

pub(super) const HOOKS: Hooks = Hooks {
    events: &[
        ("SessionStart", Moment::Start),
        ("UserPromptSubmit", Moment::Prompt),
        ("UserPromptExpansion", Moment::Expansion),
        ("PreToolUse", Moment::BeforeTool),
        ("PostToolUse", Moment::AfterTool),
        ("PostToolUseFailure", Moment::ToolFailed),
        ("Stop", Moment::Finish),
        ("SessionEnd", Moment::End),
    ],
    print: print_like_claude,
    reminds_before: true,
    has_sent: None,
    shows_messages: true,
    records_failure: None,
    commands: Some(Commands { prefix: "/", typed }),
    is_unattended: |_, variables, _| {
        variables.get("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "0")
    },
};

/// The model can schedule any prompt, but that expands no skill which is for the person alone.
fn typed(event: &Event, _: &Variables) -> Option<TypedCommand> {
    let name = event.text(&["command_name"]).filter(|_| event.moment == Moment::Expansion)?;
    let name = name.strip_prefix(NAME)?.strip_prefix(':')?;
    TypedCommand::parse(&format!("{name} {}", event.text(&["command_args"]).unwrap_or_default()))
}

pub(super) const CONNECTION: Connection = Connection {
    edits,
    find,
    afterwards: "It applies from the next session.",
    own_model: Some(OwnModel::Login("claude")),
    trust: None,
};

fn edits(connecting: &Connecting) -> Result<Vec<Edit>, String> {
    let config = &connecting.folders.config;
    let (settings, plugins) = (config.join("settings.json"), config.join("plugins"));
    let source =
        json!({"source": {"source": "directory", "path": connecting.own_folder.to_string_lossy()}});
    let mut edits = plugin::marketplace(connecting, MANIFEST_FOLDER)?;
    edits.extend([
        Edit::new(&settings, &["extraKnownMarketplaces", NAME], Change::Value(source)),
        Edit::new(&settings, &["enabledPlugins", ID], Change::Value(json!(true))),
        Edit::new(&plugins.join("known_marketplaces.json"), &[NAME], Change::Trace),
        Edit::new(&plugins.join("installed_plugins.json"), &["plugins", ID], Change::Trace),
    ]);
    Ok(edits)
}

fn find(folders: &Folders, disk: &dyn Disk) -> Option<Connected> {
    let settings = json_in(&folders.config.join("settings.json"), disk);
    // From a folder the plugin runs in place, and from a git repository as a copy.
    let folder = match settings["extraKnownMarketplaces"][NAME]["source"]["path"].as_str() {
        Some(root) => plugin::in_marketplace(Path::new(root)),
        None => plugin::latest_cached(folders, disk),
    };
    let mut connected = plugin::read(Host::ClaudeCode, &folder, MANIFEST_FOLDER, disk);
    if settings["disableAllHooks"] == true {
        connected.fault = Some("`disableAllHooks` in its settings turns every hook off".into());
    }
    (settings["enabledPlugins"][ID] == true).then_some(connected)
}
