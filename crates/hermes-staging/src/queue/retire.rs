//! Takes lessons out of the files.

use std::path::PathBuf;

use hermes_core::text::counted;

use super::installed::{Form, Located};
use super::record::Standing;
use super::transaction::Transaction;
use crate::install::change::Intent;
use crate::{Error, LessonQuery, LessonState, Status};

const OTHER_CHECKOUT: &str = "Another checkout still has it";

fn listed(files: &[PathBuf]) -> String {
    Vec::from_iter(files.iter().map(|file| file.display().to_string())).join(" or ")
}

impl Transaction<'_> {
    pub(super) fn retire(&mut self, names: &[String]) -> Result<(), Error> {
        for mut at in self.named(names)? {
            // What was approved as a twin of an installed lesson goes on under that one's id.
            if let Standing::Merged { into: Some(id) } = &self.get(at).standing {
                at = self
                    .position(id)
                    .filter(|into| self.get(*into).status() == Status::Approved)
                    .unwrap_or(at);
            }
            if !self.decision.ids.contains(&self.get(at).id) {
                self.retire_at(at, self.locate(self.get(at)))?;
            }
        }
        Ok(())
    }

    pub(super) fn retire_all(&mut self) -> Result<(), Error> {
        let (own, theirs): (Vec<_>, Vec<_>) = self
            .lessons(&LessonQuery::default())
            .into_iter()
            .partition(|lesson| lesson.approved_here);
        // Later edits of a skill may build on earlier ones, so the last goes first.
        for lesson in own.iter().rev() {
            for site in self.sites() {
                let is_own = self
                    .by_id(&lesson.id)
                    .is_some_and(|record| self.is_installed_at(record, site.as_deref()));
                if let Some(located) = self
                    .located_at(&lesson.id, site.as_deref())
                    .filter(|_| is_own || site == lesson.project)
                {
                    let at = self.adopt(&located);
                    self.retire_at(at, Some(located))?;
                }
            }
            let left =
                self.position(&lesson.id).filter(|at| self.get(*at).status() == Status::Approved);
            if let Some(at) = left.filter(|_| lesson.state == LessonState::Absent) {
                self.retire_at(at, None)?;
            }
        }
        self.decision.notes.retain(|note| !note.contains(OTHER_CHECKOUT));
        if !theirs.is_empty() {
            self.note(format!(
                "Left {} that came with a project; `retire ID` removes one.",
                counted(theirs.len(), "lesson")
            ));
        }
        "retire".clone_into(&mut self.decision.action);
        Ok(())
    }

    fn retire_at(&mut self, at: usize, located: Option<Located>) -> Result<(), Error> {
        let record = self.get(at).clone();
        self.report(at);
        match (located, &record.standing) {
            (Some(located), _) => self.remove(at, &located)?,
            (None, Standing::Approved(installation)) => {
                self.note(format!(
                    "Nothing was removed, since {} is not in {}. If another branch has it, retire it there too.",
                    record.id,
                    listed(&installation.files)
                ));
                self.update(at).standing = Standing::Retired(installation.clone());
            }
            (None, _) => {
                return Err(Error::WrongStatus {
                    id: record.id.clone(),
                    status: record.status(),
                    action: "retired",
                });
            }
        }
        self.log("retire", None);
        Ok(())
    }

    pub(super) fn remove(&mut self, at: usize, located: &Located) -> Result<(), Error> {
        let (record, site) = (self.get(at).clone(), located.site.as_deref());
        let before = self.copies(site);
        if located.copies.iter().any(|copy| self.is_edited(&record, copy, located)) {
            self.note(format!(
                "{} had been changed by hand; `undo` brings it back as it was.",
                record.id
            ));
        }
        for copy in &located.copies {
            let intent = match (copy.form, record.passages()) {
                (Form::Rule, _) => Intent::Rule {
                    id: copy.id.clone(),
                    before: Some(copy.text.clone()),
                    after: None,
                },
                (Form::OwnLine, _) => {
                    self.note(format!(
                        "Its trigger is gone, and your line stays in {}.",
                        copy.path.display()
                    ));
                    continue;
                }
                (Form::Passage, Some((old, new))) => Intent::Passage { before: new, after: old },
                _ => {
                    self.files.remove_skill(&copy.path)?;
                    continue;
                }
            };
            self.files.write(&copy.path, intent)?;
        }
        self.mark_retired(at, located)?;
        // A skill's edits end with it, unless another copy of the skill has them.
        for edit in before
            .iter()
            .filter(|copy| copy.form == Form::Passage && located.files().contains(&copy.path))
        {
            if let Some(at) =
                self.position(&edit.id).filter(|_| self.located_at(&edit.id, site).is_none())
            {
                self.mark_retired(at, located)?;
                self.report(at);
            }
        }
        let sites = record
            .installation()
            .map(|installation| self.sites_of(installation))
            .unwrap_or_default();
        if let Some(other) =
            sites.iter().find_map(|site| self.located_at(&record.id, site.as_deref()))
        {
            self.note(format!(
                "{OTHER_CHECKOUT}: {}. Retire it there too.",
                listed(&other.files())
            ));
        }
        Ok(())
    }

    /// Notes that a lesson has left a site. That says nothing of an approval for another project.
    pub(super) fn mark_retired(&mut self, at: usize, located: &Located) -> Result<(), Error> {
        let record = self.get(at);
        let standing = match record.installation() {
            Some(_) if !self.is_approval_of(record, located) => record.standing.clone(),
            Some(installation) => Standing::Retired(installation.clone()),
            None => Standing::Retired(self.installation_for(located)),
        };
        self.update(at).standing = standing;
        self.put_trigger(&located.copies[0].id, located.site.as_deref(), None)
    }
}
