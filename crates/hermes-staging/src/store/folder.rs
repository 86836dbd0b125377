//! `staging/<date>/<batch>/<name>/`: the Markdown file that owns a staged proposal's text, and
//! `proposal.json`, a derived copy of the rest.

use std::fs;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::queue::record::{Record, Unwritten};
use crate::{Error, Queue, Status, files};

/// The format of `proposal.json`.
const FORMAT: u32 = 1;
const MANIFEST: &str = "proposal.json";
const WRITERS: usize = 20;

#[derive(Serialize, Deserialize)]
struct Manifest<R> {
    version: u32,
    #[serde(flatten)]
    record: R,
}

/// The record in a manifest; `None` for a newer format, which is left alone.
fn read_manifest(path: &Path) -> Result<Option<Record>, String> {
    let text = files::read_text(path).map_err(|error| error.to_string())?;
    let value: serde_json::Value =
        serde_json::from_str(&text).map_err(|error| error.to_string())?;
    if value["version"].as_u64().is_some_and(|version| version > u64::from(FORMAT)) {
        return Ok(None);
    }
    serde_json::from_value::<Manifest<Record>>(value)
        .map(|manifest| Some(manifest.record))
        .map_err(|error| error.to_string())
}

/// Writes the folder whose Markdown file is `text`.
fn write_folder(text: &Path, record: &Record, replace_text: bool) -> Result<(), Error> {
    files::create_private_dir(text.parent().unwrap_or(text))?;
    if replace_text || !text.exists() {
        files::write(text, record.text.as_bytes())?;
    }
    let manifest = serde_json::to_string_pretty(&Manifest { version: FORMAT, record })?;
    files::write(&text.with_file_name(MANIFEST), format!("{manifest}\n").as_bytes())
}

impl Queue<'_> {
    fn folder(&self, record: &Record) -> PathBuf {
        let staging = self.store.home.join("staging");
        record.batch.split('/').fold(staging, |path, part| path.join(part)).join(&record.name)
    }

    pub(crate) fn text_path(&self, record: &Record) -> PathBuf {
        self.folder(record).join(if record.is_skill() { "SKILL.md" } else { "RULE.md" })
    }

    /// Takes a staged proposal's text from its file, which a person may have edited.
    pub(crate) fn read_text(&self, record: &mut Record) -> Result<(), Error> {
        let path = self.text_path(record);
        if record.status == Status::Pending {
            let text = files::read_text(&path);
            record
                .take_edit(text.map_err(|error| Error::Unfit { path, cause: error.to_string() })?);
        }
        Ok(())
    }

    pub(crate) fn write_folders(&self) -> Result<(), Error> {
        let owed: Vec<(u8, String)> =
            self.store.rows("SELECT owed, data FROM proposals WHERE owed", [])?;
        let mut staged = Vec::new();
        for (owed, json) in &owed {
            let record: Record = serde_json::from_str(json)?;
            if record.status == Status::Pending {
                staged.push((self.text_path(&record), record, *owed == Unwritten::Text as u8));
            } else {
                self.remove_folder(&record)?;
            }
        }
        // Each file waits for the disk, and files that wait together share one flush.
        for group in staged.chunks(WRITERS) {
            std::thread::scope(|scope| {
                let writers: Vec<_> = group
                    .iter()
                    .map(|(text, record, replace)| {
                        scope.spawn(|| write_folder(text, record, *replace))
                    })
                    .collect();
                writers.into_iter().try_for_each(|writer| {
                    writer.join().unwrap_or_else(|panic| resume_unwind(panic))
                })
            })?;
        }
        if !owed.is_empty() {
            self.store.execute("UPDATE proposals SET owed = 0 WHERE owed", [])?;
        }
        Ok(())
    }

    /// Whatever else a person put in the folder stays.
    fn remove_folder(&self, record: &Record) -> Result<(), Error> {
        let folder = self.folder(record);
        files::remove(&folder.join(MANIFEST))?;
        files::remove(&self.text_path(record))?;
        for folder in folder.ancestors().take(3) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    pub(crate) fn inspect_folders(&mut self) -> Result<(), Error> {
        let (present, deleted): (Vec<_>, Vec<_>) = self
            .store
            .records_with(Status::Pending)?
            .into_iter()
            .partition(|record| self.folder(record).exists());
        for record in present {
            let manifest = self.folder(&record).join(MANIFEST);
            if let (true, Err(cause)) = (manifest.exists(), read_manifest(&manifest)) {
                let kept = files::set_aside(&manifest)?;
                let (manifest, kept) = (manifest.display(), kept.display());
                self.notices.push(format!(
                    "{manifest} was damaged ({cause}); it was set aside as {kept} and written anew"
                ));
            }
            if !manifest.exists() || !self.text_path(&record).exists() {
                write_folder(&self.text_path(&record), &record, false)?;
            }
        }
        if deleted.is_empty() { Ok(()) } else { self.dismiss(deleted) }
    }

    /// Reads staged proposals back into a database that is new, as after damage.
    pub(crate) fn adopt_orphans(&mut self) -> Result<(), Error> {
        if self.store.value::<u8>("SELECT 1 FROM proposals LIMIT 1", [])?.is_some() {
            return Ok(());
        }
        let walk = walkdir::WalkDir::new(self.store.home.join("staging"))
            .min_depth(4)
            .max_depth(4)
            .sort_by_file_name();
        let mut orphans = Vec::new();
        for entry in walk.into_iter().flatten().filter(|entry| entry.file_name() == MANIFEST) {
            match read_manifest(entry.path()) {
                // A manifest that names another folder must not lead a write there.
                Ok(Some(record))
                    if self.folder(&record).join(MANIFEST) == entry.path()
                        && record.status == Status::Pending =>
                {
                    orphans.push(record);
                }
                _ => self.notices.push(format!(
                    "{} cannot be read back, and was left as it is",
                    entry.path().display()
                )),
            }
        }
        if !orphans.is_empty() {
            self.store.atomically(|| {
                orphans.iter().try_for_each(|record| self.store.save(record, Unwritten::Folder))
            })?;
            let count = hermes_core::text::counted(orphans.len(), "proposal");
            self.notices
                .push(format!("state.db is new; read {count} back from the staging folder"));
        }
        Ok(())
    }
}
