//! The plugin for Claude Code and Codex. `setup` writes these files with the full path of the
//! command, and the repository has them with its name. They hold no lesson, since Codex withdraws
//! its trust when any of them changes.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::connection::{hook_line_in, json_in};
use super::{Change, Connected, Connecting, Edit, Folders, Host, Moment, Shell, agent};
use crate::disk::Disk;

/// The name of the plugin, and of its marketplace.
pub const NAME: &str = "hermes-reflect";
pub(super) const ID: &str = "hermes-reflect@hermes-reflect";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const DESCRIPTION: &str = "Learns rules and skills from your corrections, for you to approve";

/// The name, the description and the arguments of a command in a chat.
pub const COMMANDS: [[&str; 3]; 2] = [
    ["reflect", "Look for lessons in this session, or stage the one that you type", "[lesson]"],
    [
        "skill-refresh",
        "Review the proposed skills and rules",
        "[show|keep|delete|edit|rate|merge|held|add|lessons|retire|undo]",
    ],
];

fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

fn file(folder: &Path, relative: &str, text: String) -> Edit {
    let path = relative.split('/').fold(folder.to_owned(), |path, part| path.join(part));
    Edit::new(&path, &[], Change::File(text))
}

fn hooks(connecting: &Connecting) -> Result<Value, String> {
    let (command, mut events) = (connecting.hook_line(Shell::USUAL, None)?, Map::new());
    for (name, moment) in agent(connecting.host).hooks.events {
        let seconds = match moment {
            Moment::Prompt | Moment::Expansion => 60,
            // Codex allows no more.
            Moment::End => 3,
            _ => 10,
        };
        let mut group =
            json!({"hooks": [{"type": "command", "command": command, "timeout": seconds}]});
        if moment.is_at_tool() {
            group["matcher"] = json!("Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit");
        }
        events.insert((*name).to_owned(), json!([group]));
    }
    Ok(json!({"hooks": events}))
}

/// The plugin's files in `folder`, for an agent that looks for its manifest in `manifest_folder`.
pub(super) fn files(
    connecting: &Connecting,
    folder: &Path,
    manifest_folder: &str,
) -> Result<Vec<Edit>, String> {
    let hooks_file = format!("hooks/{}.json", connecting.host);
    let manifest = json!({
        "name": NAME, "version": VERSION, "description": DESCRIPTION, "author": {"name": NAME},
        "license": "MIT", "skills": "./skills/", "hooks": format!("./{hooks_file}"),
    });
    let mut files = vec![
        file(folder, &format!("{manifest_folder}/plugin.json"), pretty(&manifest)),
        file(folder, &hooks_file, pretty(&hooks(connecting)?)),
    ];
    for [name, description, arguments] in COMMANDS {
        let skill = format!(
            "---\nname: {name}\ndescription: {description}\nargument-hint: \"{arguments}\"\n\
            disable-model-invocation: true\n---\n\n\
            A hook of hermes-reflect handles this command, so you see this text only if that hook did not \
            run. Tell the user so,\nand that `hermes-reflect doctor` in a terminal names the cause. \
            Do not carry out the command yourself.\n"
        );
        let policy = "policy:\n  allow_implicit_invocation: false\n".to_owned();
        files.push(file(folder, &format!("skills/{name}/SKILL.md"), skill));
        files.push(file(folder, &format!("skills/{name}/agents/openai.yaml"), policy));
    }
    Ok(files)
}

/// A marketplace with the plugin in it, in the folder that is ours.
pub(super) fn marketplace(
    connecting: &Connecting,
    manifest_folder: &str,
) -> Result<Vec<Edit>, String> {
    let plugin =
        json!({"name": NAME, "source": format!("./plugins/{NAME}"), "description": DESCRIPTION});
    let listing = json!({"name": NAME, "description": DESCRIPTION, "owner": {"name": NAME}, "plugins": [plugin]});
    let root = connecting.own_folder;
    let mut edits = files(connecting, &in_marketplace(root), manifest_folder)?;
    edits.push(file(root, ".claude-plugin/marketplace.json", pretty(&listing)));
    Ok(edits)
}

pub(super) fn in_marketplace(root: &Path) -> PathBuf {
    root.join("plugins").join(NAME)
}

fn cache(folders: &Folders) -> PathBuf {
    folders.config.join("plugins").join("cache").join(NAME).join(NAME)
}

/// Where an agent keeps its copy of this version.
pub(super) fn cached(folders: &Folders) -> PathBuf {
    cache(folders).join(VERSION)
}

/// The copy of the highest version.
pub(super) fn latest_cached(folders: &Folders, disk: &dyn Disk) -> PathBuf {
    let version = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Vec::from_iter(name.split('.').map(|number| number.parse::<u32>().ok()))
    };
    disk.list(&cache(folders)).into_iter().max_by_key(version).unwrap_or_else(|| cached(folders))
}

/// What a plugin's folder holds.
pub(super) fn read(host: Host, folder: &Path, manifest_folder: &str, disk: &dyn Disk) -> Connected {
    let manifest = json_in(&folder.join(manifest_folder).join("plugin.json"), disk);
    let hooks = json_in(&folder.join("hooks").join(format!("{host}.json")), disk);
    let (version, hook_line) =
        (manifest["version"].as_str().map(str::to_owned), hook_line_in(&hooks, host));
    let fault = (version.is_none() || hook_line.is_none())
        .then(|| format!("the plugin in {} is missing or damaged", folder.display()));
    Connected { version, hook_line, fault }
}
