//! The decision log. A decision is recorded as intended, its files are written, and only then do
//! its proposals change; undoing is a decision like any other.

use hermes_core::Host;
use hermes_core::artifact::lesson::{Quote, Scope};
use hermes_core::conversation::round::Millis;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::install::change::Change;
use crate::queue::record::{Basis, Installation, Record, Unwritten};
use crate::{Error, Queue, Status};

/// One field of a proposal, before and after.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FieldChange {
    Status(Status, Status),
    Reason(Option<String>, Option<String>),
    Rating(Option<u8>, Option<u8>),
    Installed(Option<Installation>, Option<Installation>),
    Text(String, String),
    Reach((Scope, Vec<Host>), (Scope, Vec<Host>)),
    #[serde(rename = "relation")]
    Basis(Basis, Basis),
    /// Quotes to remove, and quotes to add.
    Evidence(Vec<Quote>, Vec<Quote>),
    /// Signatures to remove, and signatures to add.
    Signatures(Vec<String>, Vec<String>),
}

impl FieldChange {
    pub fn flipped(self) -> Self {
        match self {
            Self::Status(a, b) => Self::Status(b, a),
            Self::Reason(a, b) => Self::Reason(b, a),
            Self::Rating(a, b) => Self::Rating(b, a),
            Self::Installed(a, b) => Self::Installed(b, a),
            Self::Reach(a, b) => Self::Reach(b, a),
            Self::Basis(a, b) => Self::Basis(b, a),
            Self::Text(a, b) => Self::Text(b, a),
            Self::Evidence(a, b) => Self::Evidence(b, a),
            Self::Signatures(a, b) => Self::Signatures(b, a),
        }
    }

    fn apply(&self, record: &mut Record) {
        match self.clone() {
            Self::Status(_, status) => record.status = status,
            Self::Reason(_, reason) => record.reason = reason,
            Self::Rating(_, rating) => record.rating = rating,
            Self::Installed(_, installed) => record.installed = installed,
            Self::Reach(_, reach) => (record.scope, record.hosts) = reach,
            Self::Basis(_, relation) => record.relation = relation,
            Self::Text(_, text) => record.text = text,
            Self::Evidence(removed, added) => {
                record.evidence.retain(|quote| !removed.contains(quote));
                record.add_evidence(&added);
            }
            Self::Signatures(removed, added) => {
                record.signatures.retain(|signature| !removed.contains(signature));
                record.add_signatures(&added);
            }
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// `approve`, `reject` and so on.
    pub action: String,
    pub time: Millis,
    /// By proposal id.
    pub edits: Vec<(String, FieldChange)>,
    pub changes: Vec<Change>,
    /// The decision that this one takes back.
    pub undoes: Option<i64>,
}

impl Queue<'_> {
    pub(crate) fn entry(&self, action: &str) -> Entry {
        Entry {
            action: action.to_owned(),
            time: self.now,
            edits: Vec::new(),
            changes: Vec::new(),
            undoes: None,
        }
    }

    pub(crate) fn next_step(&self) -> Result<i64, Error> {
        Ok(self.store.value("SELECT coalesce(max(step), 0) + 1 FROM decisions", [])?.unwrap_or(1))
    }

    /// The decisions in a state, newest first, with their ids and steps.
    pub(crate) fn decisions(&self, state: &str) -> Result<Vec<(i64, i64, Entry)>, Error> {
        let rows: Vec<(i64, i64, String)> = self.store.rows(
            "SELECT id, step, data FROM decisions WHERE state = ? ORDER BY id DESC",
            [state],
        )?;
        rows.into_iter()
            .map(|(id, step, json)| Ok((id, step, serde_json::from_str(&json)?)))
            .collect()
    }

    /// Carries out a decision: all of it or, on failure, none of it.
    pub(crate) fn commit(&self, step: i64, entry: &Entry) -> Result<(), Error> {
        let id = self.store.atomically(|| {
            entry.changes.iter().try_for_each(|change| change.note_creations(self.store))?;
            let row = params![step, serde_json::to_string(entry)?];
            self.store.execute(
                "INSERT INTO decisions (step, state, data) VALUES (?, 'intended', ?)",
                row,
            )?;
            Ok(self.store.db.last_insert_rowid())
        })?;
        self.carry_out(id, entry)
    }

    pub(crate) fn finish_decisions(&mut self) -> Result<(), Error> {
        for (id, _, entry) in self.decisions("intended")? {
            let outcome = match self.carry_out(id, &entry) {
                Ok(()) => "has now been finished".to_owned(),
                Err(error @ Error::Database(_)) => return Err(error),
                Err(error) => format!("was taken back: {error}"),
            };
            self.notices.push(format!("an interrupted `{}` {outcome}", entry.action));
        }
        Ok(())
    }

    fn carry_out(&self, id: i64, entry: &Entry) -> Result<(), Error> {
        let forget_creations =
            || entry.changes.iter().try_for_each(|change| change.forget_creations(self.store));
        for (index, change) in entry.changes.iter().enumerate() {
            if let Err(error) = change.apply(self.store) {
                for done in entry.changes[..=index].iter().rev() {
                    // The first failure is the one to report.
                    let _ = done.flipped().apply(self.store);
                }
                self.store.execute("DELETE FROM decisions WHERE id = ?", [id])?;
                forget_creations()?;
                return Err(error);
            }
        }
        self.store.atomically(|| {
            for (proposal, edit) in &entry.edits {
                let mut record = self.store.record(proposal)?;
                edit.apply(&mut record);
                self.store.save(
                    &record,
                    if matches!(edit, FieldChange::Text(..)) {
                        Unwritten::Text
                    } else {
                        Unwritten::Folder
                    },
                )?;
            }
            forget_creations()?;
            self.store.execute("UPDATE decisions SET state = 'done' WHERE id = ?", [id])?;
            self.store.execute("UPDATE decisions SET state = 'undone' WHERE id = ?", [entry.undoes])
        })?;
        Ok(())
    }
}
