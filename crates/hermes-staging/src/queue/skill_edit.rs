//! Small edits to an installed skill: drafting one, and making it in every agent's copy.

use std::path::{Path, PathBuf};

use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::skill::{Skill, SkillError, without_id};
use hermes_core::disk::Disk;
use hermes_core::redact::holds_secret;
use hermes_core::text::one_line;

use super::approve::Approved;
use super::record::EditedSkill;
use super::transaction::Transaction;
use crate::install::change::Intent;
use crate::{Approval, Error, Existing, Origin, Record};

/// An edit may replace half of a skill, within these bounds; more is a rewrite.
const REPLACED_BYTES: (usize, usize) = (120, 600);

/// What an edit breaks. Someone else's skill may have been invalid before, and still be loaded.
pub(super) fn fault_of_edit(base: &str, text: &str) -> Option<SkillError> {
    let fault = |text| Skill::parse(text).err();
    fault(text).filter(|new| fault(base).is_none_or(|old| old.to_string() != new.to_string()))
}

impl Transaction<'_> {
    fn skill_text(&self, path: &Path) -> Option<String> {
        self.state.files.text(path).ok().map(|text| without_id(&text).0)
    }

    /// Turns a new lesson into a small edit of an installed skill, if that may be edited.
    pub(super) fn make_edit(&self, item: &Existing, replaces: Option<&str>, record: &mut Record) {
        let path = match &item.origin {
            Origin::Skill { path, editable: true } => Some(path.clone()),
            Origin::Proposal { id, .. } => {
                let skill =
                    self.by_id(id).filter(|old| old.is_skill()).and_then(|old| self.locate(old));
                skill.map(|located| located.copies[0].path.clone())
            }
            _ => None,
        };
        let base = path.as_deref().and_then(|path| self.skill_text(path));
        // The staged copy would put the skill's secret into our files.
        let Some((path, base)) = path.zip(base).filter(|(_, base)| !holds_secret(base)) else {
            return;
        };
        let (body, lesson) = (Skill::read(&base, "").body, record.lesson());
        let is_small = |old: &&str| {
            (1..=(body.len() / 2).clamp(REPLACED_BYTES.0, REPLACED_BYTES.1)).contains(&old.len())
                && body.contains(*old)
                && base.matches(*old).count() == 1
        };
        record.text = match replaces.map(str::trim).filter(is_small) {
            Some(old) => base.replace(old, &lesson),
            None => format!("{}\n\n{lesson}\n", base.trim_end()),
        };
        record.scope = if item.project.is_some() { Scope::Project } else { Scope::User };
        record.project = item.project.clone().or(record.project.take());
        record.notes.clear();
        record.edits = Some(EditedSkill { path, base });
    }

    /// The checkout and the file that an edit goes to.
    fn edit_target(&self, record: &Record) -> Option<(Option<PathBuf>, PathBuf)> {
        let path = &record.edits.as_ref()?.path;
        let Some(project) = record.proposed_project() else { return Some((None, path.clone())) };
        let checkout = self.checkout_for(&project);
        let here = path.strip_prefix(&project).map(|relative| checkout.join(relative));
        Some(match here.ok().filter(|here| self.files.is_file(here)) {
            Some(here) => (Some(checkout), here),
            None => (
                Some(
                    self.checkout(path.parent()?)
                        .filter(|own| self.is_checkout_of(own, &project))
                        .unwrap_or(project.into()),
                ),
                path.clone(),
            ),
        })
    }

    /// The skill that a proposal edits, if that no longer says what it did.
    pub fn stale_target(&self, record: &Record) -> Option<PathBuf> {
        let (base, (_, path)) = (&record.edits.as_ref()?.base, self.edit_target(record)?);
        (one_line(&self.skill_text(&path).unwrap_or_default()) != one_line(base)).then_some(path)
    }

    pub(super) fn approve_edit(
        &mut self,
        at: usize,
        approval: &Approval,
    ) -> Result<Approved, Error> {
        let record = self.get(at).clone();
        if let Some(path) = self.stale_target(&record).filter(|_| !approval.force) {
            return Err(Error::Stale { id: record.id, path });
        }
        let goes_elsewhere = approval.scope.is_some_and(|scope| scope != record.scope)
            || approval.hosts.iter().any(|host| !record.hosts.contains(host));
        let target = self.edit_target(&record).zip(record.passages()).filter(|_| !goes_elsewhere);
        let Some(((site, path), (before, after))) = target else {
            return Err(Error::Usage(
                "an edit goes to the skill that it edits; approve it without --to and --scope",
            ));
        };
        let folder = |path: &Path| path.parent().and_then(Path::file_name).map(ToOwned::to_owned);
        let is_copy = |other: &PathBuf| {
            folder(other) == folder(&path) && self.skill_text(other) == self.skill_text(&path)
        };
        let copies = self.files.skill_files(site.as_deref()).into_iter().filter(is_copy);
        let files = self.files.distinct([path.clone()].into_iter().chain(copies).collect());
        for file in &files {
            self.files.check_target(file, site.as_deref(), approval.force)?;
            self.files
                .write(file, Intent::Passage { before: before.clone(), after: after.clone() })?;
        }
        self.record_installation(at, record.scope, site.as_deref(), &record.hosts, files.clone());
        Ok(Approved { hosts: record.hosts, files, conflicts: Vec::new(), notes: Vec::new() })
    }
}
