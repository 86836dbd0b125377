//! What connects an agent to us, as data for `setup` to apply and `doctor` to check.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::plugin::NAME;
use super::{Folders, Host, Moment, agent};
use crate::disk::Disk;
use crate::text::parse_jsonc;

/// How an agent is connected.
pub struct Connection {
    /// The changes that connect it, or else the steps that the person has to take.
    pub edits: fn(&Connecting) -> Result<Vec<Edit>, String>,
    /// What its files say, whoever connected it; `None` if it is not connected.
    pub find: fn(&Folders, &dyn Disk) -> Option<Connected>,
    /// What is left to the person once the changes are made.
    pub afterwards: &'static str,
    /// The model that it can lend.
    pub own_model: Option<OwnModel>,
    /// For an agent that runs no hook until the person trusts it.
    pub trust: Option<Trust>,
}

/// How an agent's own model is reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnModel {
    /// Through its program's login, by the provider of this name.
    Login(&'static str),
    /// Through our plugin, and so only while the agent runs.
    Lent,
}

/// How to learn whether the person trusts our hooks.
pub struct Trust {
    /// Whether its settings record trust, which may be for an earlier form of the hooks.
    pub is_recorded: fn(&Folders, &dyn Disk) -> bool,
    /// A command that knows for sure.
    pub command: &'static [&'static str],
    /// The lines to give it, for a working directory.
    pub question: fn(&Path) -> String,
    /// The verdict, if a line of its output has that.
    pub verdict: fn(&str) -> Option<bool>,
}

/// What there is to connect an agent to.
#[derive(Clone, Copy)]
pub struct Connecting<'a> {
    /// The agent.
    pub host: Host,
    /// Its folders.
    pub folders: &'a Folders,
    /// The files.
    pub disk: &'a dyn Disk,
    /// A folder of ours, for this agent alone.
    pub own_folder: &'a Path,
    /// The words that start our command.
    pub program: &'a [String],
    /// The folder of our npm package, if that is what runs.
    pub node_package: Option<&'a Path>,
    /// Whether our Python package runs, with a Python that has Hermes Agent.
    pub is_beside_hermes: bool,
}

impl Connecting<'_> {
    /// The words that start our command, or else what the person has to do.
    pub(super) fn words(&self) -> Result<&[String], String> {
        Some(self.program).filter(|words| !words.is_empty()).ok_or_else(|| {
            "Install the `hermes-reflect` command, and run `setup` with that.".into()
        })
    }

    /// The line that runs our hook. An older program takes `hook` for bad usage and exits with 2,
    /// which an agent takes for a refusal, so the status is always 0.
    pub fn hook_line(&self, shell: Shell, event: Option<&str>) -> Result<String, String> {
        let program = Vec::from_iter(self.words()?.iter().map(|word| shell.quote(word))).join(" ");
        let event = event.map(|name| format!(" {name}")).unwrap_or_default();
        Ok(match shell {
            Shell::PowerShell => format!("& {program} hook {}{event} ; exit 0", self.host),
            Shell::Posix | Shell::Windows => {
                format!("{program} hook {}{event} || exit 0", self.host)
            }
        })
    }

    /// An entry for each event under `hooks` in `settings.json`, in Claude Code's form.
    pub(super) fn hooks_in_settings(&self, shell: Shell) -> Result<Vec<Edit>, String> {
        let (agent, command) = (agent(self.host), self.hook_line(shell, None)?);
        let edit = |(name, moment): &(&str, Moment)| {
            let mut group =
                json!({"hooks": [{"type": "command", "name": NAME, "command": command}]});
            if moment.is_at_tool() {
                group["matcher"] = json!([agent.tools.shell, agent.tools.edit].concat().join("|"));
            }
            Edit::new(
                &self.folders.config.join("settings.json"),
                &["hooks", name],
                Change::Item(group),
            )
        };
        Ok(agent.hooks.events.iter().map(edit).collect())
    }
}

/// What runs a hook's line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    /// `sh` or `bash`.
    Posix,
    /// `cmd` or Git's `bash`, which both understand the line.
    Windows,
    /// PowerShell, from version 5.
    PowerShell,
}

impl Shell {
    /// What most agents use on this system.
    pub const USUAL: Self = if cfg!(windows) { Self::Windows } else { Self::Posix };
    /// For an agent that prefers PowerShell on Windows.
    pub(super) const OR_POWERSHELL: Self =
        if cfg!(windows) { Self::PowerShell } else { Self::Posix };

    fn quote(self, word: &str) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "\\/:._-".contains(c);
        match self {
            Self::Posix => shlex::try_quote(word).unwrap_or_default().into_owned(),
            Self::Windows if word.chars().all(is_plain) => word.replace('\\', "/"),
            Self::Windows => format!("\"{}\"", word.replace('\\', "/")),
            Self::PowerShell => format!("'{}'", word.replace('\'', "''")),
        }
    }
}

/// One change to a file. Its name says whether it is JSON, TOML or YAML.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    /// The file.
    pub path: PathBuf,
    /// The keys that lead to a setting in it.
    pub keys: Vec<String>,
    /// What is done there.
    pub change: Change,
}

/// What an [`Edit`] does.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The whole file is ours, and has this text.
    File(String),
    /// The setting has this value.
    Value(Value),
    /// The setting is a list with this among its items.
    Item(Value),
    /// The agent notes something about our files there, which is void once they change.
    Trace,
}

impl Edit {
    pub(super) fn new(path: &Path, keys: &[&str], change: Change) -> Self {
        let keys = keys.iter().map(|key| (*key).to_owned()).collect();
        Self { path: path.to_owned(), keys, change }
    }
}

/// A connection as an agent's files have it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Connected {
    /// The version of the plugin, if its files say.
    pub version: Option<String>,
    /// The line that the hooks run.
    pub hook_line: Option<String>,
    /// Why it does not work.
    pub fault: Option<String>,
}

/// A JSON file's content; null if it cannot be read.
pub(super) fn json_in(path: &Path, disk: &dyn Disk) -> Value {
    disk.text(path).ok().and_then(|text| parse_jsonc(&text).ok()).unwrap_or_default()
}

/// The connection in a JSON file of hooks.
pub(super) fn connected_by(path: &Path, host: Host, disk: &dyn Disk) -> Option<Connected> {
    let settings = json_in(path, disk);
    let is_off = settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false;
    Some(Connected {
        version: None,
        hook_line: Some(hook_line_in(&settings, host)?),
        fault: is_off.then(|| format!("{} turns every hook off", path.display())),
    })
}

/// The first text, at any depth, that runs our hook for an agent.
pub(super) fn hook_line_in(settings: &Value, host: Host) -> Option<String> {
    match settings {
        Value::String(line) => line.contains(&format!(" hook {host} ")).then(|| line.clone()),
        Value::Array(items) => items.iter().find_map(|item| hook_line_in(item, host)),
        Value::Object(fields) => fields.values().find_map(|field| hook_line_in(field, host)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_one_word_in_every_shell() {
        let program = r"C:\Users\R&D's\hermes-reflect.exe";
        assert_eq!(Shell::Windows.quote(program), r#""C:/Users/R&D's/hermes-reflect.exe""#);
        assert_eq!(Shell::PowerShell.quote(program), r"'C:\Users\R&D''s\hermes-reflect.exe'");
        assert_eq!(shlex::split(&Shell::Posix.quote(program)), Some(vec![program.to_owned()]));
    }
}
