//! What `setup` has connected, and which model the person has allowed for runs that nobody starts.
//! It is kept apart from `config.toml`, which is the person's to write.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::disk::Disk;
use hermes_core::hosts::{Edit, OwnModel, agent};
use hermes_staging::OsDisk;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, ModelSettings, ProviderKind, Settings};

/// The daily limit that `setup` proposes.
pub const DAILY_TOKENS: u64 = 200_000;

/// The content of `setup.json`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// The words that start the command with which it was made.
    pub program: Vec<String>,
    /// The connected agents, each with what was changed for it.
    pub agents: BTreeMap<Host, Vec<Applied>>,
    /// The files and folders that were not there before.
    pub created: Vec<PathBuf>,
    /// `None` while no spending is agreed.
    pub consent: Option<Consent>,
}

/// A change that `setup` made, with what it takes to undo it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Applied {
    /// The change.
    pub edit: Edit,
    /// How many of its keys were there before.
    pub depth: usize,
    /// The value that it replaced.
    pub before: Option<Value>,
}

/// The person's word on spending.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Consent {
    /// When they gave it.
    pub time: Timestamp,
    /// The most tokens to spend in a day, sent and received.
    pub daily_tokens: u64,
    /// Which model may be sent whose history.
    pub models: Vec<Allowed>,
}

/// A model, and the agents whose history it may be sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Allowed {
    /// `None` for the one that the agent lends to our plugin.
    pub model: Option<ModelSettings>,
    /// The agents.
    pub hosts: Vec<Host>,
}

impl Allowed {
    /// An agent's own model, for its own history.
    pub fn own(host: Host) -> Option<Self> {
        let model = match agent(host).connection.own_model? {
            OwnModel::Lent => None,
            OwnModel::Login(name) => {
                let provider: ProviderKind = serde_json::from_value(name.into()).ok()?;
                Some(ModelSettings { provider: Some(provider), ..ModelSettings::default() })
            }
        };
        Some(Self { model, hosts: vec![host] })
    }

    /// A model for those of `hosts` whose history it may be sent.
    pub fn of(model: ModelSettings, hosts: &[Host], settings: &Settings) -> Self {
        let hosts = hosts.iter().copied().filter(|host| may_see(&model, *host, settings)).collect();
        Self { model: Some(model), hosts }
    }

    /// The model in a few words.
    pub fn name(&self) -> String {
        let Some(model) = &self.model else { return "its own model".to_owned() };
        let program = model.command.as_deref().and_then(|line| line.split(' ').next());
        let name = program.or(model.name.as_deref()).map(|name| format!(" ({name})"));
        let server =
            model.base_url.as_deref().map(|url| format!(" at {}", hermes_core::text::clean(url)));
        format!("{}{}{}", model.kind().name(), name.unwrap_or_default(), server.unwrap_or_default())
    }
}

/// One agent's model gets another's history only if `other_hosts` is on.
fn may_see(model: &ModelSettings, host: Host, settings: &Settings) -> bool {
    let is_of = |host: &Host| {
        agent(*host).connection.own_model == Some(OwnModel::Login(model.kind().name()))
    };
    settings.config.batch.other_hosts || is_of(&host) || !Host::ALL.iter().any(is_of)
}

impl Setup {
    /// Its file in a home.
    pub fn path(home: &Path) -> PathBuf {
        home.join("setup.json")
    }

    /// Empty if `setup` has not been run.
    pub fn load(home: &Path) -> Result<Self, Error> {
        let path = Self::path(home);
        let read = match OsDisk.text(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Self::default());
            }
            text => text.and_then(|text| Ok(serde_json::from_str(&text)?)),
        };
        read.map_err(|error| {
            let hint = "If a newer hermes-reflect wrote it, update this one. Otherwise delete it, and run `setup` again.";
            Error::new("damaged", format!("cannot read {}: {error}", path.display()), hint)
        })
    }
}

impl Settings {
    /// The model that may be sent an agent's history unasked.
    pub(crate) fn allowed(&self, host: Host) -> Option<&Allowed> {
        let allowed =
            self.setup.consent.as_ref()?.models.iter().find(|own| own.hosts.contains(&host))?;
        allowed.model.as_ref().is_none_or(|model| may_see(model, host, self)).then_some(allowed)
    }
}
