//! The decisions besides approval: reject, rate, merge, retire and undo.

use std::path::PathBuf;

use hermes_core::artifact::skill::Skill;
use hermes_core::text::stance::Stance;
use hermes_core::text::{clean, headline};
use schemars::JsonSchema;
use serde::Serialize;

use crate::install::change::Change;
use crate::queue::record::{Basis, Record, Unwritten};
use crate::store::journal::{Entry, FieldChange};
use crate::{Error, Queue, Status, files};

/// What a decision did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// `approve`, `reject`, `rate`, `merge` or `retire`; after `undo`, the one that was undone.
    pub action: String,
    /// The proposals that changed.
    pub ids: Vec<String>,
    /// The files that were written or removed.
    pub written: Vec<PathBuf>,
    /// What else the person should know.
    pub notes: Vec<String>,
}

impl Decision {
    pub(crate) fn new(action: &str) -> Self {
        Self { action: action.to_owned(), ids: Vec::new(), written: Vec::new(), notes: Vec::new() }
    }

    pub(crate) fn add(&mut self, entry: &Entry) {
        for (id, _) in &entry.edits {
            if !self.ids.contains(id) {
                self.ids.push(id.clone());
            }
        }
        for path in entry.changes.iter().map(Change::path) {
            if !self.written.iter().any(|known| known == path) {
                self.written.push(path.to_owned());
            }
        }
    }
}

impl Queue<'_> {
    /// The named proposals, once each, with the text of their files, which is kept for `undo`.
    pub(crate) fn undecided(
        &self,
        ids: &[String],
        action: &'static str,
    ) -> Result<Vec<Record>, Error> {
        if ids.is_empty() {
            return Err(Error::Usage("name at least one proposal"));
        }
        let mut records: Vec<Record> = Vec::new();
        for id in ids {
            let mut record = self.store.record(id)?;
            if !record.status.is_undecided() {
                return Err(Error::WrongStatus { id: record.id, status: record.status, action });
            }
            let stored = record.text.clone();
            match self.read_text(&mut record) {
                Err(error) if action != "rejected" => return Err(error),
                _ if record.text == stored => {}
                // A secret that was typed into the file must not reach the database.
                _ => self.store.save(
                    &Record { text: clean(&record.text), ..record.clone() },
                    Unwritten::Folder,
                )?,
            }
            if !records.iter().any(|known| known.id == record.id) {
                records.push(record);
            }
        }
        Ok(records)
    }

    fn decide(&self, action: &str, entries: &[Entry]) -> Result<Decision, Error> {
        let (step, mut decision) = (self.next_step()?, Decision::new(action));
        for entry in entries {
            self.commit(step, entry)?;
            decision.add(entry);
        }
        self.fill()?;
        Ok(decision)
    }

    fn entry_for(
        &self,
        action: &str,
        id: &str,
        edits: impl IntoIterator<Item = FieldChange>,
    ) -> Entry {
        Entry {
            edits: edits.into_iter().map(|edit| (id.to_owned(), edit)).collect(),
            ..self.entry(action)
        }
    }

    /// Turns proposals down. The reason is shown to the model when it finds something similar.
    pub fn reject(&self, ids: &[String], reason: Option<&str>) -> Result<Decision, Error> {
        let reason =
            reason.map(|reason| headline(&clean(reason), 500)).filter(|reason| !reason.is_empty());
        let records = self.undecided(ids, "rejected")?;
        let (mut entries, mut revived) = (Vec::new(), Vec::new());
        for record in &records {
            let edits = [
                FieldChange::Status(record.status, Status::Rejected),
                FieldChange::Reason(record.reason.clone(), reason.clone()),
            ];
            let mut entry = self.entry_for("reject", &record.id, edits);
            revived.extend(self.revive(record, &mut entry)?);
            entries.push(entry);
        }
        let decision = self.decide("reject", &entries)?;
        Ok(Decision {
            ids: records.into_iter().map(|record| record.id).collect(),
            notes: revived,
            ..decision
        })
    }

    pub(crate) fn dismiss(&self, records: Vec<Record>) -> Result<(), Error> {
        let entry = |record: &Record| {
            self.entry_for(
                "dismiss",
                &record.id,
                [FieldChange::Status(record.status, Status::Dismissed)],
            )
        };
        self.decide("dismiss", &records.iter().map(entry).collect::<Vec<_>>()).map(drop)
    }

    /// Rates a proposal from 1 to 5.
    pub fn rate(&self, id: &str, rating: u8) -> Result<Decision, Error> {
        if !(1..=5).contains(&rating) {
            return Err(Error::Usage("a rating is a number from 1 to 5"));
        }
        let record = self.store.record(id)?;
        self.decide(
            "rate",
            &[self.entry_for(
                "rate",
                &record.id,
                [FieldChange::Rating(record.rating, Some(rating))],
            )],
        )
    }

    /// Joins the text and the evidence of the other proposals into the first.
    pub fn merge(&self, ids: &[String]) -> Result<Decision, Error> {
        let records = self.undecided(ids, "merged")?;
        let Some((first, others)) = records.split_first().filter(|(_, others)| !others.is_empty())
        else {
            return Err(Error::Usage("merging needs two different proposals"));
        };
        if !first.is_skill() && others.iter().any(Record::is_skill) {
            return Err(Error::Usage("a skill does not fit into a rule; name the skill first"));
        }
        let (mut merged, mut entry) = (first.clone(), self.entry("merge"));
        let mut added = Vec::new();
        for other in others {
            if matches!(other.relation, Basis::Conflict { .. }) {
                if merged.relation != Basis::New && merged.relation != other.relation {
                    return Err(Error::Usage(
                        "these edit or contradict different texts; decide on each by itself",
                    ));
                }
                merged.relation = other.relation.clone();
                merged.hosts.extend(&other.hosts);
            }
            if !Stance::of(&other.lesson()).is_said_by(&Stance::of(&merged.lesson())) {
                let gap = if first.is_skill() { "\n\n" } else { "\n" };
                merged.text = format!("{}{gap}{}\n", merged.text.trim_end(), other.lesson());
            }
            added.extend(merged.add_evidence(&other.evidence));
        }
        let signatures = others
            .iter()
            .flat_map(|other| other.signatures.clone())
            .filter(|s| !first.signatures.contains(s));
        merged.fit_to_evidence();
        let edits = [
            FieldChange::Reach((first.scope, first.hosts.clone()), (merged.scope, merged.hosts)),
            FieldChange::Basis(first.relation.clone(), merged.relation),
            FieldChange::Text(clean(&first.text), clean(&merged.text)),
            FieldChange::Evidence(Vec::new(), added),
            FieldChange::Signatures(Vec::new(), signatures.collect()),
        ];
        entry.edits.extend(edits.map(|edit| (first.id.clone(), edit)));
        entry.edits.extend(
            others
                .iter()
                .map(|other| (other.id.clone(), FieldChange::Status(other.status, Status::Merged))),
        );
        self.decide("merge", &[entry])
    }

    /// Removes an installed lesson from its files.
    pub fn retire(&self, id: &str) -> Result<Decision, Error> {
        let record = self.store.record(id).or_else(|error| {
            let named = |record: &Record| {
                record.is_skill() && !record.is_edit() && Skill::read(&record.text, "").name == id
            };
            self.store.records_with(Status::Approved)?.into_iter().find(named).ok_or(error)
        })?;
        if record.status != Status::Approved {
            return Err(Error::WrongStatus {
                id: record.id,
                status: record.status,
                action: "retired",
            });
        }
        let mut entry = self.entry("retire");
        self.add_retirement(&record, &mut entry)?;
        self.decide("retire", &[entry])
    }

    pub(crate) fn add_retirement(&self, record: &Record, entry: &mut Entry) -> Result<(), Error> {
        let installed = record.installed.as_ref().map_or(&[][..], |installed| &installed.changes);
        let (changes, edits) = self.with_later_edits(installed)?;
        entry.changes.extend(self.inverses(&changes)?);
        let ids = [record.id.clone()].into_iter().chain(edits);
        entry
            .edits
            .extend(ids.map(|id| (id, FieldChange::Status(Status::Approved, Status::Retired))));
        Ok(())
    }

    /// The changes that take these back, if all of them can be made.
    fn inverses(&self, changes: &[Change]) -> Result<Vec<Change>, Error> {
        let inverse = |change: &Change| {
            let inverse = change.inverse()?;
            self.refuse_if_reworded(&inverse)?;
            inverse.preview(files::read(inverse.path())?.as_deref())?;
            Ok(inverse)
        };
        changes.iter().rev().map(inverse).collect()
    }

    /// Takes back the last command's decisions, or the last decision about one proposal.
    pub fn undo(&self, id: Option<&str>) -> Result<Decision, Error> {
        let id = id.map(|id| self.store.record(id).map(|record| record.id)).transpose()?;
        let mut standing = self.decisions("done")?;
        standing.retain(|(_, _, entry)| entry.undoes.is_none());
        let concerns = |entry: &Entry| {
            id.as_ref().is_none_or(|id| entry.edits.iter().any(|(edited, _)| edited == id))
        };
        let &(last, last_step, ref latest) = standing
            .iter()
            .find(|(_, _, entry)| concerns(entry))
            .ok_or_else(|| Error::NothingToUndo(id.clone()))?;
        let chosen =
            standing.iter().filter(
                |(number, step, _)| if id.is_some() { *number == last } else { *step == last_step },
            );
        let (step, mut decision) = (self.next_step()?, Decision::new(&latest.action));
        for (number, _, entry) in chosen {
            entry.edits.iter().try_for_each(|(id, edit)| self.refuse_if_overtaken(id, edit))?;
            let undo = Entry {
                edits: entry
                    .edits
                    .iter()
                    .map(|(id, edit)| (id.clone(), edit.clone().flipped()))
                    .collect(),
                changes: self.inverses(&entry.changes)?,
                undoes: Some(*number),
                ..self.entry("undo")
            };
            self.commit(step, &undo)?;
            decision.add(&undo);
        }
        self.fill()?;
        Ok(decision)
    }

    /// An edit can be taken back only while its result still stands.
    fn refuse_if_overtaken(&self, id: &str, edit: &FieldChange) -> Result<(), Error> {
        let mut record = self.store.record(id)?;
        let stands = match edit {
            FieldChange::Status(_, after) => record.status == *after,
            FieldChange::Text(_, after) if record.status.is_undecided() => {
                self.read_text(&mut record)?;
                return if record.text == *after {
                    Ok(())
                } else {
                    Err(Error::Changed(self.text_path(&record)))
                };
            }
            FieldChange::Text(..) => false,
            _ => true,
        };
        if stands {
            Ok(())
        } else {
            Err(Error::WrongStatus { id: record.id, status: record.status, action: "restored" })
        }
    }
}
