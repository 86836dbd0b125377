//! The decisions that touch no agent's files: reject, dismiss, rate and merge.

use hermes_core::text::stance::Stance;
use hermes_core::text::{clean, headline};

use super::record::Standing;
use super::transaction::Transaction;
use crate::{Error, Record};

/// A reason goes into a model's prompt, so it is kept short.
const MAX_REASON_CHARS: usize = 500;

impl Transaction<'_> {
    /// The named proposals and lessons, once each.
    pub(super) fn named(&mut self, ids: &[String]) -> Result<Vec<usize>, Error> {
        if ids.is_empty() {
            return Err(Error::Usage("name at least one proposal"));
        }
        let mut named = Vec::new();
        for id in ids {
            let at = self.find_or_adopt(id)?;
            named.extend(Some(at).filter(|at| !named.contains(at)));
        }
        Ok(named)
    }

    fn undecided(&mut self, ids: &[String], action: &'static str) -> Result<Vec<usize>, Error> {
        let named = self.named(ids)?;
        match named.iter().map(|at| self.get(*at)).find(|record| !record.standing.is_undecided()) {
            Some(record) => {
                Err(Error::WrongStatus { id: record.id.clone(), status: record.status(), action })
            }
            None => Ok(named),
        }
    }

    /// Fails if a proposal's file cannot be read, so that its text is not known.
    pub(super) fn readable(&self, record: &Record) -> Result<(), Error> {
        let path = record.text_path(&self.state.staging);
        self.state
            .unreadable
            .get(&record.id)
            .map_or(Ok(()), |cause| Err(Error::Unfit { path, cause: cause.clone() }))
    }

    pub(super) fn reject(&mut self, ids: &[String], reason: Option<&str>) -> Result<(), Error> {
        let reason = reason
            .map(|reason| headline(&clean(reason), MAX_REASON_CHARS))
            .filter(|reason| !reason.is_empty());
        for at in self.undecided(ids, "rejected")? {
            self.update(at).standing = Standing::Rejected { reason: reason.clone() };
            self.report(at);
            self.revive(&self.get(at).id.clone());
            self.log("reject", None);
        }
        Ok(())
    }

    /// Puts the proposals that `id` superseded back into the queue.
    pub(super) fn revive(&mut self, id: &str) {
        let was_superseded = |(_, old): &(usize, &Record)| matches!(&old.standing, Standing::Superseded { by: Some(by), .. } if by == id);
        for at in Vec::from_iter(self.records().filter(was_superseded).map(|(at, _)| at)) {
            self.update(at).standing = Standing::Waiting;
            self.note(format!("{}, which it had replaced, is back in the queue.", self.get(at).id));
        }
    }

    pub(super) fn dismiss(&mut self, ids: &[String]) -> Result<(), Error> {
        for id in ids {
            let at = self.find(id)?;
            // Only an older copy of the database can have a lesson pending that is in the files.
            let installed =
                self.locate(self.get(at)).map(|located| self.installation_for(&located));
            match installed {
                Some(installation) => {
                    self.update_unlogged(at).standing = Standing::Approved(installation)
                }
                None => {
                    self.update(at).standing = Standing::Dismissed;
                    self.log("dismiss", None);
                }
            }
        }
        Ok(())
    }

    pub(super) fn rate(&mut self, id: &str, rating: u8) -> Result<(), Error> {
        if !(1..=5).contains(&rating) {
            return Err(Error::Usage("a rating is a number from 1 to 5"));
        }
        let at = self.find_or_adopt(id)?;
        self.update(at).rating = Some(rating);
        self.report(at);
        self.log("rate", None);
        Ok(())
    }

    pub(super) fn merge(&mut self, ids: &[String]) -> Result<(), Error> {
        let named = self.undecided(ids, "merged")?;
        let Some((&first, others)) = named.split_first().filter(|(_, others)| !others.is_empty())
        else {
            return Err(Error::Usage("merging needs two different proposals"));
        };
        named.iter().try_for_each(|at| self.readable(self.get(*at)))?;
        if named.iter().any(|at| self.get(*at).remedy.is_some()) {
            return Err(Error::Usage("a proposal that removes a line cannot be merged"));
        }
        let mut merged = self.update(first).clone();
        self.report(first);
        for &at in others {
            let other = self.get(at).clone();
            if other.is_skill() && !merged.is_skill() {
                return Err(Error::Usage("a skill does not fit into a rule; name the skill first"));
            }
            if self.contradicts(&other, &merged) {
                self.note(format!(
                    "{} contradicts {}; `edit {1}` takes one side out.",
                    other.id, merged.id
                ));
            }
            if !Stance::of(&other.lesson()).is_said_by(&Stance::of(&merged.lesson())) {
                let gap = if merged.is_skill() { "\n\n" } else { "\n" };
                merged.text = format!("{}{gap}{}\n", merged.text.trim_end(), other.lesson());
            }
            merged.add_evidence(&other.evidence);
            merged.add_signatures(&other.signatures);
            merged.trigger = merged.trigger.or(other.trigger);
            merged.oppositions.extend(other.oppositions);
            if other.standing.is_queued() && !merged.standing.is_queued() {
                merged.standing = Standing::Waiting;
            }
            self.update(at).standing = Standing::Merged { into: Some(merged.id.clone()) };
            self.report(at);
        }
        let notes = merged.notes.clone();
        self.fit_to_evidence(&mut merged);
        *self.update(first) = Record { notes, ..merged };
        self.log("merge", None);
        Ok(())
    }
}
