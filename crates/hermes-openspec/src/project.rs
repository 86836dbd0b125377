//! A folder that holds `openspec/`. Every read and write goes through it and stays inside it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::{files, text};

const CONFIG_FILES: [&str; 2] = ["openspec/config.yaml", "openspec/config.yml"];
const DEFAULT_SCHEMA: &str = "spec-driven";
pub(crate) const CHANGES: &str = "openspec/changes";
pub(crate) const SPECS: &str = "openspec/specs";

#[derive(Default, Deserialize)]
struct Config {
    schema: Option<String>,
    store: Option<String>,
}

/// Its methods take paths relative to the root, with `/` between the parts.
pub(crate) struct Project {
    root: PathBuf,
}

impl Project {
    /// The nearest project at or above the canonical `workdir`, as the CLI finds it.
    pub fn find(workdir: &Path) -> Result<Self> {
        Self::nearest(workdir)?.ok_or_else(|| {
            Error::NotFound(format!(
                "There is no OpenSpec project at or above {}. Set workdir to one, or start one with openspec_change_create.",
                workdir.display()
            ))
        })
    }

    /// The nearest project, or else a new one in `workdir`.
    pub fn find_or_start(workdir: &Path) -> Result<Self> {
        if let Some(project) = Self::nearest(workdir)? {
            return Ok(project);
        }
        let project = Self::at(workdir);
        project.write(CONFIG_FILES[0], &format!("schema: {DEFAULT_SCHEMA}\n"))?;
        for folder in [CHANGES, SPECS] {
            let folder = project.resolve(folder)?;
            fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        }
        Ok(project)
    }

    /// The canonical folder `root`, whether or not it holds `openspec/` yet.
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    fn nearest(workdir: &Path) -> Result<Option<Self>> {
        for folder in workdir.ancestors() {
            let is_planned_here = [CHANGES, SPECS].iter().any(|part| folder.join(part).is_dir());
            if !is_planned_here && !CONFIG_FILES.iter().any(|file| folder.join(file).is_file()) {
                continue;
            }
            let project = Self::at(folder);
            project.resolve("openspec")?;
            // Writing a change here would make the CLI ignore the store from then on.
            if !is_planned_here && let Some(store) = project.config()?.store {
                return Err(Error::Refused(format!(
                    "This project keeps its specs in the store {store:?}. Set workdir to that store's folder; `openspec store list` shows it."
                )));
            }
            return Ok(Some(project));
        }
        Ok(None)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The workflow schema that a new change gets.
    pub fn default_schema(&self) -> Result<String> {
        Ok(self.config()?.schema.unwrap_or_else(|| DEFAULT_SCHEMA.to_owned()))
    }

    fn config(&self) -> Result<Config> {
        for file in CONFIG_FILES {
            if let Some(config) = self.read_yaml(file)? {
                return Ok(config);
            }
        }
        Ok(Config::default())
    }

    /// The real location of `path`, which need not exist.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        let joined = path.split('/').fold(self.root.clone(), |folder, part| folder.join(part));
        files::confine(&self.root, &joined)
    }

    /// Normalized text for parsing. Like the CLI, it tolerates bytes that are not UTF-8.
    pub fn read(&self, path: &str) -> Result<Option<String>> {
        let bytes = files::read(&self.resolve(path)?)?;
        Ok(bytes.map(|bytes| text::decode(&bytes)))
    }

    /// The exact text, for editing.
    pub fn read_exact(&self, path: &str) -> Result<Option<String>> {
        files::read(&self.resolve(path)?)?.map(String::from_utf8).transpose().map_err(|_| {
            Error::Conflict(format!("{path} is not UTF-8, so editing would damage it. Convert it."))
        })
    }

    /// Like the CLI, it treats settings that do not parse as absent.
    pub fn read_yaml<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        Ok(self.read(path)?.and_then(|yaml| serde_saphyr::from_str(&yaml).ok()))
    }

    /// Writes exactly `content`, atomically.
    pub fn write(&self, path: &str, content: &str) -> Result<()> {
        files::write(&self.resolve(path)?, content.as_bytes())
    }

    /// Writes a whole file with the line ends and byte order mark of the one that it replaces.
    pub fn replace(&self, path: &str, content: &str) -> Result<()> {
        let existing = self.read_exact(path)?.unwrap_or_default();
        self.write(path, &text::in_style_of(&existing, content))
    }

    /// The sorted names of the folders directly in `folder`.
    pub fn folders_in(&self, folder: &str) -> Result<Vec<String>> {
        let folder = self.resolve(folder)?;
        let mut names = files::visible_names(&folder)?;
        names.retain(|name| folder.join(name).symlink_metadata().is_ok_and(|entry| entry.is_dir()));
        Ok(names)
    }

    /// The sorted paths, relative to `folder`, of the visible files at any depth in it.
    pub fn files_under(&self, folder: &str) -> Result<Vec<String>> {
        let folder = self.resolve(folder)?;
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        let entries = WalkDir::new(&folder).min_depth(1).sort_by_file_name().into_iter();
        let mut paths = Vec::new();
        for entry in entries.filter_entry(|e| !e.file_name().as_encoded_bytes().starts_with(b".")) {
            let entry = entry.map_err(|error| Error::io("list", &folder)(error.into()))?;
            if entry.path().is_file() {
                paths.extend(entry.path().strip_prefix(&folder).map(files::slashed));
            }
        }
        Ok(paths)
    }

    /// Checks all of `openspec/` before the CLI writes there, since its choice of files is its own.
    pub fn require_no_links_out(&self) -> Result<()> {
        let folder = self.resolve("openspec")?;
        // Links that stay inside are followed, because one that leaves may lie behind them.
        for entry in WalkDir::new(&folder).follow_links(true) {
            let link = match &entry {
                Ok(entry) => entry.path_is_symlink().then(|| entry.path()),
                Err(error) => error.path(),
            };
            if let Some(link) = link {
                files::confine(&self.root, link)?;
            }
        }
        Ok(())
    }

    /// Keeps other tool calls from editing until the guard is dropped. Hosts run calls in
    /// parallel, and two edits of one checklist would otherwise lose one.
    #[cfg(unix)]
    pub fn lock(&self) -> Result<impl Sized + use<>> {
        let path = self.resolve("openspec")?;
        let folder = fs::File::open(&path).map_err(Error::io("open", &path))?;
        // Some network file systems cannot lock a folder; each write is still atomic there.
        let _ = folder.lock();
        Ok(folder)
    }

    /// Windows cannot lock a folder, so only the calls of this process take turns.
    #[cfg(not(unix))]
    pub fn lock(&self) -> Result<impl Sized + use<>> {
        static EDITING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        Ok(EDITING.lock().unwrap_or_else(std::sync::PoisonError::into_inner))
    }
}
