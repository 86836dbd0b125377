//! What the process around a call or the command provides.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use hermes_openspec::{Cli, Search};
use hermes_reflect::{CancellationToken, Engine, Error, HostDb, Provider, Request, Settings};

/// The form in which this code was installed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Package {
    /// The standalone command.
    #[default]
    Command,
    /// The wheel, with the plugins for Hermes Agent.
    Python,
    /// The npm package, with the plugin for OpenCode.
    Node,
}

impl Package {
    pub(crate) fn how_to_update(self) -> &'static str {
        match self {
            Self::Command => {
                "This is the standalone command: run the `cargo install` that installed it again."
            }
            Self::Python => {
                "This is the Python package, which is also the plugin for Hermes Agent: run its \
                `pip install` again with `--force-reinstall`, or copy the plugin folders again."
            }
            Self::Node => {
                "This is the npm package opencode-hermes, which is also the plugin for OpenCode: \
                run the `npm install` that installed it again."
            }
        }
    }
}

/// The environment, and what a host provides when we run inside one.
#[derive(Clone, Default)]
pub struct Surroundings {
    /// What is running.
    pub package: Package,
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
    /// The words that start this package's command; none if it has no command of its own.
    pub program: Vec<String>,
    /// The folder of the npm package, if that is what runs.
    pub node_package: Option<PathBuf>,
    /// Whether the Python that runs this has Hermes Agent.
    pub is_beside_hermes: bool,
}

impl Surroundings {
    /// The settings that the environment and `config.toml` give.
    pub fn settings(&self) -> Result<Settings, Error> {
        Settings::from_variables(&self.variables, &self.directory)
    }

    /// An engine with the host's model and driver.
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

    /// A request that stops when this is cancelled.
    pub fn request(&self) -> Request {
        let mut request = Request::default();
        request.cancel = self.cancel.clone();
        request
    }

    /// Whether the host was started by the `command` provider, to answer one of our own prompts.
    pub fn is_analysis(&self) -> bool {
        self.variables.get(hermes_llm::ANALYSIS_VARIABLE).is_some_and(|value| value == "1")
    }

    /// A program on `PATH`, or the one at a path.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let search = self.variables.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        which::which_in(name, search.map(|(_, folders)| folders), &self.directory).ok()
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
