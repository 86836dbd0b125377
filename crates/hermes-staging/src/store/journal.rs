//! The one way in which proposals and agents' files change.
//!
//! A command's decisions are recorded as intended, their files are written, and only then do its
//! proposals change. Whoever opens the queue next finishes a command that was killed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hermes_core::text::clean;
use rusqlite::params;

use super::copies::Unwritten;
use crate::install::change::FileChange;
use crate::queue::Changes;
use crate::queue::log::{Entry, Logged};
use crate::{Error, Record, Store, files};

/// Proposals to save, each with whether its text changed.
type Saves = Vec<(Record, bool)>;

fn files_of(entries: &[Entry]) -> Vec<FileChange> {
    entries.iter().flat_map(|entry| entry.files.clone()).collect()
}

/// The missing folders above a path, and the path itself if it is missing.
fn missing(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().take_while(|path| path.symlink_metadata().is_err())
}

impl Store {
    /// Carries out all of the changes or, on failure, none.
    pub(crate) fn commit(&self, changes: &Changes) -> Result<(), Error> {
        if changes.entries.iter().all(|entry| entry.files.is_empty()) {
            return self.atomically(|| self.conclude(&self.intend(changes)?, &changes.entries));
        }
        let saves = self.atomically(|| self.intend(changes))?;
        self.carry_out(&saves, &changes.entries)
    }

    pub(crate) fn intend(&self, changes: &Changes) -> Result<Saves, Error> {
        // A secret that was typed into a proposal's file must not reach the database.
        let redacted = |(record, new_text): &(Record, bool)| {
            (Record { text: clean(&record.text), ..record.clone() }, *new_text)
        };
        let saves: Saves = changes.records.iter().map(redacted).collect();
        let step: Option<i64> =
            self.value("SELECT coalesce(max(step), 0) + 1 FROM decisions", [])?;
        for (index, entry) in changes.entries.iter().enumerate() {
            let saves = (index == 0).then(|| serde_json::to_string(&saves)).transpose()?;
            let sql =
                "INSERT INTO decisions (step, state, entry, saves) VALUES (?, 'intended', ?, ?)";
            self.execute(sql, params![step, serde_json::to_string(entry)?, saves])?;
            for folder in entry.files.iter().flat_map(|change| missing(&change.path).skip(1)) {
                self.execute(
                    "INSERT OR IGNORE INTO created VALUES (?)",
                    [folder.to_string_lossy()],
                )?;
            }
        }
        changes.repeats.iter().try_for_each(|(id, quote)| self.add_repeat(id, quote))?;
        Ok(saves)
    }

    fn carry_out(&self, saves: &Saves, entries: &[Entry]) -> Result<(), Error> {
        match self.write_files(&files_of(entries)) {
            Ok(()) => self.atomically(|| self.conclude(saves, entries)),
            Err(error) => {
                // If this fails too, the next command settles it. The first failure is the news.
                let _ = self.take_back(entries);
                Err(error)
            }
        }
    }

    fn take_back(&self, entries: &[Entry]) -> Result<(), Error> {
        let flipped = Vec::from_iter(files_of(entries).iter().rev().map(FileChange::flipped));
        for changes in by_file(&flipped) {
            // A file that someone else has changed since is theirs.
            if let Err(error @ Error::Io { .. }) = self.write_file(&changes) {
                return Err(error);
            }
        }
        self.atomically(|| {
            self.execute("DELETE FROM decisions WHERE state = 'intended'", [])?;
            self.forget_removed_folders(entries)
        })
    }

    fn conclude(&self, saves: &Saves, entries: &[Entry]) -> Result<(), Error> {
        for (record, new_text) in saves {
            self.save(record, if *new_text { Unwritten::Text } else { Unwritten::Copy })?;
        }
        for entry in entries {
            self.execute("UPDATE decisions SET state = 'undone' WHERE id = ?", [entry.undoes])?;
        }
        self.execute(
            "UPDATE decisions SET state = 'done', saves = NULL WHERE state = 'intended'",
            [],
        )?;
        self.forget_removed_folders(entries)
    }

    /// A later folder in the place of one that we made and removed is not ours.
    fn forget_removed_folders(&self, entries: &[Entry]) -> Result<(), Error> {
        for change in entries.iter().flat_map(|entry| &entry.files) {
            for gone in missing(&change.path) {
                self.execute("DELETE FROM created WHERE path = ?", [gone.to_string_lossy()])?;
            }
        }
        Ok(())
    }

    pub(crate) fn write_files(&self, changes: &[FileChange]) -> Result<(), Error> {
        by_file(changes).iter().try_for_each(|changes| self.write_file(changes))
    }

    /// Makes all the changes to one file in one write.
    fn write_file(&self, changes: &[&FileChange]) -> Result<(), Error> {
        let Some(last) = changes.last() else { return Ok(()) };
        let (path, before) = (&last.path, files::read(&last.path)?);
        let after = match last.is_done(before.as_deref()) {
            true => before.clone(),
            false => changes
                .iter()
                .try_fold(before.clone(), |file, change| change.apply(file.as_deref()))?,
        };
        if let Some(bytes) = &after {
            return if after == before { Ok(()) } else { files::write(path, bytes) };
        }
        files::remove(path)?;
        // A skill's own folder goes with it, whoever made it.
        let is_skill = path.ends_with("SKILL.md") || path.ends_with(".gitignore");
        for (level, folder) in path.ancestors().skip(1).enumerate() {
            let sql = "SELECT 1 FROM created WHERE path = ?";
            let is_ours = (is_skill && level == 0)
                || self.value::<u8>(sql, [folder.to_string_lossy()])?.is_some();
            if !is_ours || (folder.exists() && std::fs::remove_dir(folder).is_err()) {
                break;
            }
        }
        Ok(())
    }

    /// Finishes a command that was killed, or takes it back. Gives a notice of which.
    pub(crate) fn finish_interrupted(&self) -> Result<Vec<String>, Error> {
        let entries: Vec<Entry> =
            self.documents("SELECT entry FROM decisions WHERE state = 'intended' ORDER BY id", [])?;
        let Some(first) = entries.first() else { return Ok(Vec::new()) };
        let saves =
            self.documents("SELECT saves FROM decisions WHERE saves IS NOT NULL", [])?.pop();
        let outcome = match saves.map(|saves: Saves| self.carry_out(&saves, &entries)) {
            Some(Ok(())) => "has now been finished".to_owned(),
            Some(Err(error))
                if self
                    .value::<u8>("SELECT 1 FROM decisions WHERE state = 'intended'", [])?
                    .is_some() =>
            {
                return Err(error);
            }
            Some(Err(error)) => format!("was taken back: {error}"),
            // Format 1 did not keep what finishing needs.
            None => self.take_back(&entries).map(|()| "was taken back".to_owned())?,
        };
        Ok(vec![format!("an interrupted `{}` {outcome}", first.action)])
    }

    /// The decisions that have not been undone and are no undoing themselves, newest first.
    pub(crate) fn standing_decisions(&self) -> Result<Vec<Logged>, Error> {
        let sql = "SELECT id, step, entry FROM decisions
                   WHERE state = 'done' AND entry ->> 'undoes' IS NULL ORDER BY id DESC";
        let rows: Vec<(i64, i64, String)> = self.rows(sql, [])?;
        rows.into_iter()
            .map(|(number, step, json)| {
                Ok(Logged { number, step, entry: serde_json::from_str(&json)? })
            })
            .collect()
    }
}

/// The changes by file, each file's in order.
fn by_file(changes: &[FileChange]) -> Vec<Vec<&FileChange>> {
    let mut files: BTreeMap<PathBuf, Vec<&FileChange>> = BTreeMap::new();
    for change in changes {
        files.entry(files::resolve(&change.path)).or_default().push(change);
    }
    files.into_values().collect()
}
