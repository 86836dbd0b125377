//! Codex's hooks, the settings that load our plugin, and the person's trust in it.

use std::path::Path;

use serde_json::{Value, json};

use crate::disk::Disk;
use crate::hosts::hook::print_like_claude;
use crate::hosts::plugin::{self, ID, NAME};
use crate::hosts::*;
use crate::text::pattern;

const MANIFEST_FOLDER: &str = ".codex-plugin";

/// The terminal refuses an unknown `/name` before any hook sees it.
const PREFIX: &str = "$hermes-reflect:";

pub(super) const HOOKS: Hooks = Hooks {
    events: &[
        ("SessionStart", Moment::Start),
        ("UserPromptSubmit", Moment::Prompt),
        ("PreToolUse", Moment::BeforeTool),
        ("PostToolUse", Moment::AfterTool),
        ("Stop", Moment::Finish),
        ("SessionEnd", Moment::End),
    ],
    print: print_like_claude,
    reminds_before: true,
    has_sent: None,
    shows_messages: true,
    records_failure: Some(records_failure),
    commands: Some(Commands { prefix: PREFIX, typed }),
    is_unattended: |_, _, transcript| {
        let start = String::from_utf8_lossy(&transcript()).into_owned();
        let header = start.lines().next().unwrap_or_default();
        pattern!(r#""source": ?(?:"exec"|\{ ?"subagent")"#).is_match(header)
    },
};

fn records_failure(rollout: &str, call: &str) -> bool {
    let records =
        rollout.lines().filter(|line| line.contains(call)).flat_map(serde_json::from_str::<Value>);
    records
        .map(|mut record| record["payload"]["item"].take())
        .any(|item| item["id"] == call && item["exit_code"].as_i64() > Some(0))
}

/// The model writes the prompts of a subagent, and of a Codex that its shell has started.
fn typed(event: &Event, variables: &Variables) -> Option<TypedCommand> {
    let is_the_persons = event.moment == Moment::Prompt
        && event.fields["agent_id"].is_null()
        && variables.get("CODEX_THREAD_ID").is_none_or(|id| Some(id.as_str()) == event.session());
    let prompt = event.text(&["prompt"]).filter(|_| is_the_persons)?;
    TypedCommand::parse(prompt.trim().strip_prefix(PREFIX)?)
}

pub(super) const CONNECTION: Connection = Connection {
    edits,
    find,
    afterwards: "Codex runs no hook until you trust it: start Codex, and it asks you.",
    own_model: Some(OwnModel::Login("codex")),
    trust: Some(Trust { is_recorded, command: &["codex", "app-server"], question, verdict }),
};

fn settings(folders: &Folders, disk: &dyn Disk) -> Value {
    let text = disk.text(&folders.config.join("config.toml")).unwrap_or_default();
    toml::from_str(&text).unwrap_or_default()
}

/// The names under which it records trust in our hooks.
fn trust_keys() -> impl Iterator<Item = String> {
    HOOKS.events.iter().map(|(name, _)| {
        let event = pattern!("([a-z])([A-Z])").replace_all(name, "${1}_$2").to_lowercase();
        format!("{ID}:hooks/codex.json:{event}:0:0")
    })
}

fn edits(connecting: &Connecting) -> Result<Vec<Edit>, String> {
    let config = connecting.folders.config.join("config.toml");
    let source = json!({"source_type": "local", "source": connecting.own_folder.to_string_lossy()});
    let mut edits = plugin::marketplace(connecting, MANIFEST_FOLDER)?;
    edits.extend(plugin::files(connecting, &plugin::cached(connecting.folders), MANIFEST_FOLDER)?);
    edits.push(Edit::new(&config, &["marketplaces", NAME], Change::Value(source)));
    edits.push(Edit::new(&config, &["plugins", ID], Change::Value(json!({"enabled": true}))));
    edits.extend(
        trust_keys().map(|key| Edit::new(&config, &["hooks", "state", &key], Change::Trace)),
    );
    Ok(edits)
}

fn find(folders: &Folders, disk: &dyn Disk) -> Option<Connected> {
    let (settings, folder) = (settings(folders, disk), plugin::latest_cached(folders, disk));
    let mut connected = plugin::read(Host::Codex, &folder, MANIFEST_FOLDER, disk);
    let is_off = |key: String| settings["hooks"]["state"][key]["enabled"] == false;
    if ["hooks", "plugins"].iter().any(|name| settings["features"][name] == false)
        || trust_keys().any(is_off)
    {
        connected.fault = Some("its config.toml turns our hooks off".into());
    }
    (settings["plugins"][ID]["enabled"] == true).then_some(connected)
}

fn is_recorded(folders: &Folders, disk: &dyn Disk) -> bool {
    let settings = settings(folders, disk);
    trust_keys().all(|key| settings["hooks"]["state"][key]["trusted_hash"].is_string())
}

fn question(directory: &Path) -> String {
    let client = json!({"clientInfo": {"name": NAME, "version": env!("CARGO_PKG_VERSION")}});
    let hello = json!({"id": 0, "method": "initialize", "params": client});
    let list =
        json!({"id": 1, "method": "hooks/list", "params": {"cwds": [directory.to_string_lossy()]}});
    format!("{hello}\n{list}\n")
}

fn verdict(line: &str) -> Option<bool> {
    let reply: Value = serde_json::from_str(line).ok()?;
    let hooks = reply["result"]["data"][0]["hooks"].as_array()?;
    let ours = Vec::from_iter(hooks.iter().filter(|hook| hook["pluginId"] == ID));
    Some(!ours.is_empty() && ours.iter().all(|hook| hook["trustStatus"] == "trusted"))
}
