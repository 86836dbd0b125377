//! A change's folder, active or archived, and the files that track its tasks.

use globset::GlobBuilder;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::checklist::{self, Counts, Status, Task};
use crate::error::{Error, Result};
use crate::project::{CHANGES, Project};

/// The folder among the changes that holds the archived ones.
pub(crate) const ARCHIVE: &str = "archive";
pub(crate) const METADATA_FILE: &str = ".openspec.yaml";
pub(crate) const PROPOSAL_FILE: &str = "proposal.md";
const DEFAULT_TASK_FILE: &str = "tasks.md";

#[derive(Default, Deserialize)]
pub(crate) struct Metadata {
    schema: Option<String>,
    #[serde(default)]
    pub skip_specs: bool,
}

pub(crate) struct Change<'a> {
    pub project: &'a Project,
    /// The folder's name, which starts with a date in the archive.
    pub folder_name: String,
    pub archived: bool,
    /// Used instead of the change's own workflow schema.
    pub schema_override: Option<String>,
}

impl<'a> Change<'a> {
    /// The active change of this name, or else its latest archive.
    pub fn find(project: &'a Project, name: &str) -> Result<Self> {
        let active = Self::active(project, name)?;
        if active.exists()? {
            return Ok(active);
        }
        Self::latest_archive(project, name)?.ok_or_else(|| {
            Error::NotFound(format!("There is no change {name:?}. openspec_context lists them."))
        })
    }

    /// A change that may be edited.
    pub fn find_active(project: &'a Project, name: &str) -> Result<Self> {
        let change = Self::find(project, name)?;
        if change.archived {
            return Err(Error::Conflict(format!(
                "{name:?} is archived. Restore it with openspec_change_unarchive to work on it."
            )));
        }
        Ok(change)
    }

    /// The place for an active change, which need not exist.
    pub fn active(project: &'a Project, name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case(ARCHIVE) {
            return Err(Error::Invalid(format!(
                "{name:?} is the folder of archived changes, not a change. Use another name."
            )));
        }
        Ok(Self { project, folder_name: name.to_owned(), archived: false, schema_override: None })
    }

    pub fn all_active(project: &'a Project) -> Result<Vec<Self>> {
        let names = project.folders_in(CHANGES)?;
        Ok(names.iter().filter_map(|name| Self::active(project, name).ok()).collect())
    }

    /// `name` may have the archive's date in front or not.
    pub fn latest_archive(project: &'a Project, name: &str) -> Result<Option<Self>> {
        let folders = project.folders_in(&format!("{CHANGES}/{ARCHIVE}"))?;
        let matching = folders.into_iter().filter(|f| f == name || without_date(f) == name);
        // An undated folder is older than any that the CLI made.
        let latest = matching.max_by_key(|folder| (without_date(folder) != folder, folder.clone()));
        Ok(latest.map(|folder_name| Self {
            project,
            folder_name,
            archived: true,
            schema_override: None,
        }))
    }

    pub fn name(&self) -> &str {
        if self.archived { without_date(&self.folder_name) } else { &self.folder_name }
    }

    pub fn folder(&self) -> String {
        match self.archived {
            true => format!("{CHANGES}/{ARCHIVE}/{}", self.folder_name),
            false => format!("{CHANGES}/{}", self.folder_name),
        }
    }

    pub fn path(&self, file: &str) -> String {
        format!("{}/{file}", self.folder())
    }

    pub fn exists(&self) -> Result<bool> {
        Ok(self.project.resolve(&self.folder())?.is_dir())
    }

    pub fn metadata(&self) -> Result<Metadata> {
        Ok(self.project.read_yaml(&self.path(METADATA_FILE))?.unwrap_or_default())
    }

    /// The paths of the files that hold tasks, or else the one path where tasks belong.
    pub fn task_files(&self) -> Result<Vec<String>> {
        let Some(pattern) = self.tracked_pattern()? else {
            return Ok(vec![self.path(DEFAULT_TASK_FILE)]);
        };
        let mut files = Vec::new();
        if let Ok(glob) = GlobBuilder::new(&pattern).literal_separator(true).build() {
            let matcher = glob.compile_matcher();
            files = self.project.files_under(&self.folder())?;
            files.retain(|file| matcher.is_match(file));
        }
        if files.is_empty() {
            // The CLI falls back to the default file while the tracked one is missing.
            let is_glob = pattern.contains(['*', '?', '[', '{']);
            let has_default = self.project.resolve(&self.path(DEFAULT_TASK_FILE))?.is_file();
            files.push(if is_glob || has_default { DEFAULT_TASK_FILE.into() } else { pattern });
        }
        Ok(files.iter().map(|file| self.path(file)).collect())
    }

    /// Where a workflow schema of the project keeps tasks.
    fn tracked_pattern(&self) -> Result<Option<String>> {
        let schema = match self.schema_override.clone().or(self.metadata()?.schema) {
            Some(schema) => schema,
            None => self.project.default_schema()?,
        };
        let path = format!("openspec/schemas/{schema}/schema.yaml");
        Ok(self.project.read_yaml(&path)?.and_then(WorkflowSchema::tracked_pattern))
    }

    /// Every task, in order, with the path of its file.
    pub fn tasks(&self) -> Result<Vec<(String, Task)>> {
        let mut tasks = Vec::new();
        for path in self.task_files()? {
            let markdown = self.project.read(&path)?.unwrap_or_default();
            tasks.extend(checklist::parse(&markdown).into_iter().map(|task| (path.clone(), task)));
        }
        Ok(tasks)
    }

    pub fn counts(&self) -> Result<Counts> {
        let tasks = self.tasks()?;
        let done = tasks.iter().filter(|(_, task)| task.done).count();
        Ok(Counts::new(tasks.len() as u64, done as u64))
    }

    /// `{change, status, counts}`, which most results start with.
    pub fn summary(&self) -> Result<Value> {
        let counts = self.counts()?;
        let status = if self.archived { Status::Archived } else { counts.status() };
        Ok(json!({"change": self.name(), "status": status, "counts": counts}))
    }
}

#[derive(Deserialize)]
struct WorkflowSchema {
    artifacts: Vec<Artifact>,
    apply: Option<ApplyPhase>,
}

#[derive(Deserialize)]
struct Artifact {
    id: String,
    generates: String,
}

#[derive(Deserialize)]
struct ApplyPhase {
    tracks: Option<String>,
}

impl WorkflowSchema {
    fn tracked_pattern(self) -> Option<String> {
        let tracks = self.apply.and_then(|apply| apply.tracks);
        let tracked = self.artifacts.into_iter().find(|artifact| match &tracks {
            Some(tracks) => artifact.generates == *tracks,
            None => artifact.id == "tasks",
        })?;
        Some(tracked.generates.trim_start_matches("./").to_owned())
    }
}

fn without_date(folder: &str) -> &str {
    const SHAPE: &str = "0000-00-00-";
    let fits = |(byte, shape): (u8, u8)| byte == shape || (shape == b'0' && byte.is_ascii_digit());
    match folder.split_at_checked(SHAPE.len()) {
        Some((date, name)) if !name.is_empty() && date.bytes().zip(SHAPE.bytes()).all(fits) => name,
        _ => folder,
    }
}
