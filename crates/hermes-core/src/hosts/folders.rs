//! Where the agents keep their files on one machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Host, agent, agents};
use crate::disk::Disk;

/// What folders are worked out from.
#[derive(Debug, Clone, Copy)]
pub struct Environment<'a> {
    /// The person's home folder.
    pub user: &'a Path,
    /// The working directory.
    pub directory: &'a Path,
    /// The environment variables that are not empty.
    pub variables: &'a BTreeMap<String, String>,
}

impl Environment<'_> {
    /// A path that a person wrote, which may be relative or start with `~`.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~")
            .map_or_else(|_| self.directory.join(path), |rest| self.user.join(rest))
    }

    /// The folder that a variable names.
    pub fn folder(&self, variable: &str) -> Option<PathBuf> {
        self.variables.get(variable).map(|value| self.absolute(Path::new(value)))
    }

    /// The XDG folder for configuration.
    pub fn config_home(&self) -> PathBuf {
        self.folder("XDG_CONFIG_HOME").unwrap_or_else(|| self.user.join(".config"))
    }

    /// The XDG folder for data.
    pub fn data_home(&self) -> PathBuf {
        self.folder("XDG_DATA_HOME").unwrap_or_else(|| self.user.join(".local").join("share"))
    }

    /// The folders of an agent that keeps everything in one.
    pub(super) fn single(&self, root: PathBuf) -> Folders {
        Folders { user: self.user.to_owned(), config: root.clone(), data: root, database: None }
    }
}

/// One agent's folders.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folders {
    /// The person's home folder.
    pub user: PathBuf,
    /// Its settings, instructions and skills.
    pub config: PathBuf,
    /// Its history.
    pub data: PathBuf,
    /// Its database or its folder of sessions, if the environment names one.
    pub database: Option<PathBuf>,
}

/// A path that an agent's description names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum At {
    /// In a project's root.
    Project(&'static str),
    /// In the agent's own configuration folder.
    Config(&'static str),
    /// In the person's home folder.
    Home(&'static str),
}

impl At {
    /// The path, if it belongs to `project` or, without one, to the person.
    pub fn locate(self, folders: &Folders, project: Option<&Path>) -> Option<PathBuf> {
        let (root, relative) = match (self, project) {
            (Self::Project(relative), Some(root)) => (root, relative),
            (Self::Config(relative), None) => (&*folders.config, relative),
            (Self::Home(relative), None) => (&*folders.user, relative),
            _ => return None,
        };
        Some(relative.split('/').fold(root.to_owned(), |path, part| path.join(part)))
    }
}

/// The first of these places that belongs to `project` or, without one, to the person.
pub(super) fn first_of(
    places: [At; 2],
    folders: &Folders,
    project: Option<&Path>,
) -> Option<PathBuf> {
    places.iter().find_map(|at| at.locate(folders, project))
}

/// Every agent's folders.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostFolders {
    /// The person's home folder.
    pub user: PathBuf,
    /// In the order of [`Host::ALL`].
    folders: Vec<Folders>,
}

impl HostFolders {
    /// Follows each agent's own rule.
    pub fn new(environment: &Environment) -> Self {
        let folders = agents().map(|agent| (agent.folders)(environment)).collect();
        Self { user: environment.user.to_owned(), folders }
    }

    /// One agent's.
    pub fn of(&self, host: Host) -> &Folders {
        &self.folders[host as usize]
    }

    /// The agents that have been used on this machine.
    pub fn found(&self, disk: &dyn Disk) -> Vec<Host> {
        let is_found =
            |host: &Host| disk.is_dir(&self.of(*host).config) || disk.is_dir(&self.of(*host).data);
        Host::ALL.iter().copied().filter(is_found).collect()
    }

    /// The data folder of an agent's active profile, and those of the profiles in it.
    pub fn profiles(&self, host: Host, disk: &dyn Disk) -> Vec<PathBuf> {
        let data = &self.of(host).data;
        let others = agent(host).history.profiles.map(|folder| disk.list(&data.join(folder)));
        [data.clone()].into_iter().chain(others.into_iter().flatten()).collect()
    }
}
