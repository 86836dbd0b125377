//! Folders, the clock and the configuration, worked out from variables that the caller supplies.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use hermes_core::hosts::{Environment, HostFolders};
use hermes_staging::{Context, DefaultHosts, Limits, OsDisk};
use jiff::Timestamp;

use crate::config::{Config, invalid};
use crate::consent::Setup;
use crate::exclusion::Exclusion;
use crate::{Error, ModelSettings};

/// Everything that the engine knows about its surroundings.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The folder of `state.db` and `staging/`.
    pub home: PathBuf,
    /// The model, as `config.toml` names it.
    pub model: ModelSettings,
    /// A fixed time to use in place of the system's clock.
    pub fixed_time: Option<Timestamp>,
    pub(crate) config_file: PathBuf,
    pub(crate) config: Config,
    pub(crate) setup: Setup,
    pub(crate) exclusions: Vec<Exclusion>,
    pub(crate) folders: HostFolders,
    pub(crate) directory: PathBuf,
    pub(crate) variables: BTreeMap<String, String>,
}

impl Settings {
    /// Finds our folders and the hosts' from environment variables, and reads `config.toml`.
    ///
    /// `directory` is the absolute working directory. `HOME` alone is enough: with a temporary folder
    /// as its value, nothing outside that folder is looked at unless a request or a session names it.
    pub fn from_variables<K: AsRef<OsStr>, V: AsRef<OsStr>>(
        variables: impl IntoIterator<Item = (K, V)>,
        directory: impl Into<PathBuf>,
    ) -> Result<Self, Error> {
        let directory = directory.into();
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        let pairs =
            variables.into_iter().map(|(name, value)| (text(name.as_ref()), text(value.as_ref())));
        let variables: BTreeMap<String, String> =
            pairs.filter(|(_, value)| !value.is_empty()).collect();
        let homes = if cfg!(windows) { ["USERPROFILE", "HOME"] } else { ["HOME", "USERPROFILE"] };
        let Some(user) =
            homes.iter().chain(&["HERMES_REFLECT_HOME"]).find_map(|name| variables.get(*name))
        else {
            return Err(Error::new(
                "config",
                "HOME is not set".to_owned(),
                "Set HOME to your home folder.",
            ));
        };
        let user = directory.join(user);
        let environment = Environment { user: &user, directory: &directory, variables: &variables };
        let (data, config) = (environment.data_home(), environment.config_home());
        let own_home = environment.folder("HERMES_REFLECT_HOME");
        let shared_config = config.join("hermes-reflect").join("config.toml");
        // A home of its own may bring its own file; the person's exclusions hold otherwise.
        let config_file = match own_home.as_ref().map(|home| home.join("config.toml")) {
            Some(own) if own.exists() || !shared_config.exists() => own,
            _ => shared_config,
        };
        let folders = HostFolders::new(&environment);
        let now = variables.get("HERMES_REFLECT_NOW").map(|text| {
            crate::request::parse_time(text).ok_or_else(|| {
                Error::new(
                    "config",
                    format!("HERMES_REFLECT_NOW is `{text}`"),
                    "Give a date such as 2026-03-01, or unset it.",
                )
            })
        });
        let mut config = Config::load(&config_file)?;
        let home = own_home.unwrap_or_else(|| data.join("hermes-reflect"));
        // What cannot be read agrees to nothing, and `doctor` says why.
        let setup = Setup::load(&home).unwrap_or_default();
        if config.install.agents == DefaultHosts::Evidence && !setup.agents.is_empty() {
            config.install.agents = DefaultHosts::Connected(setup.agents.keys().copied().collect());
        }
        let exclusion = |written: &String| {
            Exclusion::new(written, &folders.user, &variables)
                .map_err(|cause| invalid(&config_file, &cause))
        };
        Ok(Self {
            exclusions: config.batch.exclude.iter().map(exclusion).collect::<Result<_, _>>()?,
            home,
            setup,
            model: config.model.clone(),
            fixed_time: now.transpose()?,
            config_file,
            config,
            folders,
            directory,
            variables,
        })
    }

    /// Where `config.toml` is, or would be.
    pub fn config_file(&self) -> &Path {
        &self.config_file
    }

    /// The time.
    pub fn now(&self) -> Timestamp {
        self.fixed_time.unwrap_or_else(Timestamp::now)
    }

    pub(crate) fn queue_context(&self) -> Context<'_> {
        let Config { queue, install, .. } = &self.config;
        Context {
            disk: &OsDisk,
            folders: &self.folders,
            directory: &self.directory,
            limits: Limits {
                pending: queue.max_pending,
                rule_tokens: queue.rule_tokens,
                held_days: queue.held_days,
            },
            default_hosts: &install.agents,
            now: self.now().as_millisecond(),
        }
    }

    /// A path with the home folder in the place of a leading `~`.
    pub(crate) fn expanded(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or(path.to_owned(), |rest| self.folders.user.join(rest))
    }

    /// A path that a person wrote, as an absolute one.
    pub(crate) fn absolute(&self, path: &Path) -> PathBuf {
        let (user, directory, variables) = (&self.folders.user, &self.directory, &self.variables);
        Environment { user, directory, variables }.absolute(path).components().collect()
    }
}

/// The variables hold keys, so they are left out.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("home", &self.home)
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}
