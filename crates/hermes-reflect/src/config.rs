//! `config.toml`. An unknown key is an error, so that a typo in `exclude` cannot go unnoticed.
#![allow(missing_docs, reason = "docs/configuration.md documents every key")]

use std::io::ErrorKind;
use std::path::Path;

use hermes_core::disk::Disk;
use hermes_staging::{Approval, DefaultHosts, OsDisk};
use serde::{Deserialize, Deserializer};

use crate::{Error, ModelSettings, UnknownName};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub budget: u64,
    pub model: ModelSettings,
    pub batch: BatchConfig,
    pub queue: QueueConfig,
    pub install: InstallConfig,
    pub think: ThinkConfig,
    pub hermes: HermesConfig,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BatchConfig {
    pub idle_hours: u32,
    pub exclude: Vec<String>,
    pub weekly: bool,
    pub notify: bool,
    pub other_hosts: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QueueConfig {
    pub max_pending: usize,
    pub rule_tokens: u64,
    pub held_days: u32,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InstallConfig {
    #[serde(deserialize_with = "default_hosts")]
    pub agents: DefaultHosts,
}

/// Takes the names of agents, as a person gives them: `all` stands for every one on the machine.
pub fn choose_hosts(
    approval: &mut Approval,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<(), UnknownName> {
    for name in names {
        match name.as_ref() {
            "all" => approval.all_hosts = true,
            name => approval.hosts.push(name.parse()?),
        }
    }
    Ok(())
}

fn default_hosts<'de, D: Deserializer<'de>>(setting: D) -> Result<DefaultHosts, D::Error> {
    let names: Vec<String> = match toml::Value::deserialize(setting)? {
        toml::Value::String(name) => vec![name],
        list => list.try_into().map_err(serde::de::Error::custom)?,
    };
    let mut chosen = Approval::default();
    choose_hosts(&mut chosen, names).map_err(serde::de::Error::custom)?;
    Ok(match (chosen.all_hosts, chosen.hosts.is_empty()) {
        (true, _) => DefaultHosts::All,
        (false, true) => DefaultHosts::Evidence,
        (false, false) => DefaultHosts::Named(chosen.hosts),
    })
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ThinkConfig {
    pub enabled: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HermesConfig {
    pub owners: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            budget: 400_000,
            model: ModelSettings::default(),
            batch: BatchConfig::default(),
            queue: QueueConfig::default(),
            install: InstallConfig::default(),
            think: ThinkConfig::default(),
            hermes: HermesConfig::default(),
        }
    }
}

impl Default for BatchConfig {
    fn default() -> Self {
        Self { idle_hours: 48, exclude: Vec::new(), weekly: true, notify: true, other_hosts: false }
    }
}

impl Default for QueueConfig {
    fn default() -> Self {
        Self { max_pending: 20, rule_tokens: 2000, held_days: 90 }
    }
}

impl Default for ThinkConfig {
    fn default() -> Self {
        Self { enabled: true }
    }
}

pub(crate) const UNKNOWN_SETTING_HINT: &str = "If that is a typo, mend it; the manual's \
    configuration page lists the settings. If it is meant for a newer hermes-reflect, upgrade this one.";

pub(crate) fn invalid(path: &Path, cause: &str) -> Error {
    let hint = match cause.contains("escape") || cause.contains("unicode") {
        true => "Write a path with backslashes in single quotes.",
        false if cause.contains("unknown field") || cause.contains("unknown variant") => {
            UNKNOWN_SETTING_HINT
        }
        false => "Mend the file; the manual's configuration page lists the keys.",
    };
    Error::new("config", format!("{}: {cause}", path.display()), hint)
}

impl Config {
    /// The file's settings, or the defaults if there is no file.
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let text = match OsDisk.text(path) {
            Ok(text) => text,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                String::new()
            }
            Err(error) => return Err(invalid(path, &error.to_string())),
        };
        // The parser's own display quotes the line, which may be a misplaced key.
        toml::from_str(&text).map_err(|error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            invalid(
                path,
                &format!(
                    "line {}: {}",
                    before.matches('\n').count() + 1,
                    hermes_core::text::clean(error.message())
                ),
            )
        })
    }
}
