//! What the process around the command provides.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use hermes_openspec::{Cli, Search};
use hermes_reflect::{CancellationToken, Engine, Error, HostDb, Provider, Settings};

/// The environment, and what a host lends when the command runs inside one.
#[derive(Clone, Default)]
pub struct Lent {
    /// The environment variables.
    pub variables: BTreeMap<String, String>,
    /// The working directory.
    pub directory: PathBuf,
    /// The host's model.
    pub provider: Option<Arc<dyn Provider>>,
    /// The host's SQLite driver.
    pub host_db: Option<Arc<dyn HostDb>>,
    /// Cancelled on Ctrl-C.
    pub cancel: CancellationToken,
    /// The OpenSpec skills that a package ships.
    pub bundled_skills: Option<PathBuf>,
}

impl Lent {
    /// The settings that the environment and `config.toml` give.
    pub fn settings(&self) -> Result<Settings, Error> {
        Settings::from_variables(&self.variables, &self.directory)
    }

    /// An engine with whatever is lent.
    pub fn engine(&self, settings: Settings) -> Engine {
        let mut engine = Engine::new(settings);
        if let Some(provider) = &self.provider {
            engine = engine.with_provider(provider.clone());
        }
        if let Some(driver) = &self.host_db {
            engine = engine.with_host_db(driver.clone());
        }
        engine
    }

    /// The OpenSpec CLI, if it is installed. Nothing is run.
    pub fn openspec(&self) -> Option<Cli> {
        let variable = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| self.variables.get(*name))
                .filter(|value| !value.is_empty())
        };
        Cli::find(&Search {
            openspec_bin: variable(&["OPENSPEC_BIN"]).map(PathBuf::from),
            path: variable(&["PATH", "Path"]).map(Into::into),
            home: variable(&["HOME", "USERPROFILE"]).map(PathBuf::from),
        })
        .ok()
    }
}
