//! Every proposal also has files of its own, from which it is read back if the database is lost.
//!
//! A pending one has `staging/<date>/<batch>/<name>/`, with the Markdown file that owns its text and
//! `proposal.json` for the rest. Any other has `proposals/<id>.json`.

use std::collections::HashSet;
use std::fs;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};

use hermes_core::disk::Disk;
use hermes_core::text::counted;
use rusqlite::params;
use serde::Serialize;
use serde_json::Value;

use super::ledger::session_key;
use crate::queue::State;
use crate::queue::record::Standing;
use crate::{Context, Error, OsDisk, Record, Store, files};

/// The format of a copy.
const FORMAT: u64 = 2;
const MANIFEST: &str = "proposal.json";

/// Each file waits for the disk, and files that wait together share one flush.
const WRITERS: usize = 20;

/// What a proposal's files still lack.
#[derive(Debug, Clone, Copy)]
pub(super) enum Unwritten {
    /// The copy, in the place that its status calls for.
    Copy = 1,
    /// Also the record's text in place of the file's.
    Text = 2,
}

#[derive(Serialize)]
struct Manifest<'a> {
    version: u64,
    #[serde(flatten)]
    record: &'a Record,
}

fn manifest(record: &Record) -> Result<Vec<u8>, Error> {
    Ok(format!("{}\n", serde_json::to_string_pretty(&Manifest { version: FORMAT, record })?).into())
}

/// The record in a copy; `None` for a newer format, which is left alone.
fn read_copy(path: &Path) -> Result<Option<Record>, String> {
    let text = OsDisk.text(path).map_err(|error| error.to_string())?;
    let copy: Value = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    let record = match copy["version"].as_u64() {
        Some(1) => super::format_2::record(copy),
        Some(version) if version > FORMAT => return Ok(None),
        _ => copy,
    };
    serde_json::from_value(record).map(Some).map_err(|error| error.to_string())
}

/// Writes the folder whose Markdown file is `text`.
fn write_folder(text: &Path, record: &Record, replace_text: bool) -> Result<(), Error> {
    files::create_private_dir(text.parent().unwrap_or(text))?;
    if replace_text || !text.exists() {
        files::write(text, record.text.as_bytes())?;
    }
    files::write(&text.with_file_name(MANIFEST), &manifest(record)?)
}

impl Store {
    fn staging(&self) -> PathBuf {
        self.home.join("staging")
    }

    pub(super) fn copy_path(&self, id: &str) -> PathBuf {
        self.home.join("proposals").join(format!("{id}.json"))
    }

    pub(super) fn save(&self, record: &Record, unwritten: Unwritten) -> Result<(), Error> {
        let sql = "INSERT INTO proposals VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (id) DO UPDATE SET status = ?3, unwritten = max(unwritten, ?4), data = ?5";
        for place in record.evidence.iter().map(|quote| &quote.place) {
            self.execute(
                "INSERT OR IGNORE INTO quoted VALUES (?, ?)",
                [&session_key(place), &place.round.0],
            )?;
        }
        let (status, data) = (record.status().to_string(), serde_json::to_string(record)?);
        self.execute(sql, params![record.id, record.sequence, status, unwritten as u8, data])
            .map(drop)
    }

    /// The proposals, the pending ones with the text of their files.
    pub(crate) fn state<'a>(&self, context: Context<'a>) -> Result<State<'a>, Error> {
        let (mut records, mut unreadable) = (Vec::new(), Vec::new());
        self.each_row(
            "SELECT unwritten, data FROM proposals",
            [],
            |(unwritten, json): (u8, String)| {
                let mut record: Record = serde_json::from_str(&json)?;
                let path = record.text_path(&self.staging());
                if record.standing == Standing::Pending
                    && unwritten != Unwritten::Text as u8
                    && path.exists()
                {
                    match OsDisk.text(&path) {
                        Ok(text) if text == record.text => {}
                        Ok(text) => record.take_edit(text),
                        Err(error) => unreadable.push((record.id.clone(), error.to_string())),
                    }
                }
                records.push(record);
                Ok(())
            },
        )?;
        records.sort_by_key(|record| record.sequence);
        let mut state = State::new(context, self.staging(), records);
        state.unreadable.extend(unreadable);
        Ok(state)
    }

    /// Brings the files into step with the database.
    pub(crate) fn write_copies(&self) -> Result<(), Error> {
        let rows: Vec<(u8, String)> =
            self.rows("SELECT unwritten, data FROM proposals WHERE unwritten", [])?;
        let mut pending = Vec::new();
        for (unwritten, json) in &rows {
            let record: Record = serde_json::from_str(json)?;
            let text = record.text_path(&self.staging());
            if record.standing == Standing::Pending {
                pending.push((text, record, *unwritten == Unwritten::Text as u8));
                continue;
            }
            files::create_private_dir(&self.home.join("proposals"))?;
            files::write_copy(&self.copy_path(&record.id), &manifest(&record)?)?;
            remove_folder(&text)?;
        }
        for group in pending.chunks(WRITERS) {
            std::thread::scope(|scope| {
                let start = |(text, record, replace)| {
                    scope.spawn(move || write_folder(text, record, replace))
                };
                let writers = Vec::from_iter(
                    group
                        .iter()
                        .map(|(text, record, replace)| (&**text, record, *replace))
                        .map(start),
                );
                writers.into_iter().try_for_each(|writer| {
                    writer.join().unwrap_or_else(|panic| resume_unwind(panic))
                })
            })?;
        }
        pending.iter().try_for_each(|(_, record, _)| files::remove(&self.copy_path(&record.id)))?;
        if !rows.is_empty() {
            self.execute("UPDATE proposals SET unwritten = 0 WHERE unwritten", [])?;
        }
        Ok(())
    }

    /// Takes in the proposals that the database lacks or has in an older state, as after damage or
    /// from a backup, and mends damaged files. Gives the pending ones whose folders were deleted.
    pub(crate) fn read_copies_back(&self, notices: &mut Vec<String>) -> Result<Vec<String>, Error> {
        let known: HashSet<String> = self
            .rows::<(String,)>("SELECT id FROM proposals", [])?
            .into_iter()
            .map(|(id,)| id)
            .collect();
        let pending: Vec<Record> =
            self.documents("SELECT data FROM proposals WHERE status = 'pending'", [])?;
        let mut copies = OsDisk.files_under(&self.staging(), MANIFEST);
        let is_unknown = |path: &PathBuf| {
            path.extension().is_some_and(|extension| extension == "json")
                && path.file_stem().is_some_and(|id| !known.contains(&*id.to_string_lossy()))
        };
        copies.extend(OsDisk.list(&self.home.join("proposals")).into_iter().filter(is_unknown));
        let mut deleted = Vec::new();
        for record in &pending {
            let text = record.text_path(&self.staging());
            copies.retain(|path| *path != text.with_file_name(MANIFEST));
            match (text.parent().is_some_and(Path::exists), self.copy_path(&record.id)) {
                (true, _) => notices.extend(mend_folder(&text, record)?),
                (false, later) if later.exists() => copies.push(later),
                (false, _) => deleted.push(record.id.clone()),
            }
        }
        let mut found = Vec::new();
        for path in copies {
            // A copy that names another place must not lead a write there.
            let is_in_place = |record: &Record| match record.standing {
                Standing::Pending => {
                    record.text_path(&self.staging()).with_file_name(MANIFEST) == path
                }
                _ => {
                    self.copy_path(&record.id) == path
                        && !record.batch.contains("..")
                        && !record.name.contains(['/', '\\', '.'])
                }
            };
            match read_copy(&path).ok().flatten().filter(is_in_place) {
                Some(record) => found.push(record),
                None => notices
                    .push(format!("{} cannot be read back, and was left as it is", path.display())),
            }
        }
        if !found.is_empty() {
            self.atomically(|| {
                found.iter().try_for_each(|record| self.save(record, Unwritten::Copy))
            })?;
            notices.push(format!(
                "state.db is new or from a backup; read {} back from their files",
                counted(found.len(), "proposal")
            ));
        }
        Ok(deleted)
    }
}

/// Whatever else a person put in the folder stays, and so does a text that could not be taken in.
fn remove_folder(text: &Path) -> Result<(), Error> {
    files::remove(&text.with_file_name(MANIFEST))?;
    if !text.exists() || OsDisk.text(text).is_ok() {
        files::remove(text)?;
    }
    for folder in text.ancestors().skip(1).take(3) {
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

/// Writes what is missing of a pending proposal's folder, and gives a notice of damage.
fn mend_folder(text: &Path, record: &Record) -> Result<Option<String>, Error> {
    let (manifest, mut notice) = (text.with_file_name(MANIFEST), None);
    if let (true, Err(cause)) = (manifest.exists(), read_copy(&manifest)) {
        let kept = files::set_aside(&manifest)?;
        let (manifest, kept) = (manifest.display(), kept.display());
        notice = Some(format!(
            "{manifest} was damaged ({cause}); it was set aside as {kept} and written anew"
        ));
    }
    if !manifest.exists() || !text.exists() {
        write_folder(text, record, false)?;
    }
    Ok(notice)
}
