//! Small edits to an installed skill: drafting one, and the file changes that it makes.

use std::path::{Path, PathBuf};

use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::skill::{Skill, SkillError};
use hermes_core::redact::holds_secret;

use crate::Places;
use crate::install::change::Change;
use crate::queue::record::{Basis, Installation, Record, changed_lines};
use crate::{Error, Existing, Origin, Queue, Status, files};

/// An edit may replace this much of a skill; more is a rewrite.
const MAX_REPLACED_BYTES: usize = 600;

/// A skill's text without a byte order mark, with LF line ends.
pub(crate) fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

impl Queue<'_> {
    /// Turns a new lesson into a small edit of an installed skill, if that may be edited.
    pub(crate) fn make_edit(
        &self,
        item: &Existing,
        replaces: Option<&str>,
        record: &mut Record,
    ) -> Result<(), Error> {
        let path = match &item.origin {
            Origin::Skill { path, editable: true } => Some(path.clone()),
            Origin::Proposal { id, .. } => {
                let old = self.store.record(id)?;
                let installed = old
                    .installed
                    .as_ref()
                    .filter(|_| old.is_skill() && old.status == Status::Approved);
                installed.and_then(|installed| installed.paths().into_iter().next())
            }
            _ => None,
        };
        let base = path.as_ref().and_then(|path| std::fs::read_to_string(path).ok());
        // The staged copy would put the skill's secret into our files.
        let Some((path, base)) = path.zip(base).filter(|(_, base)| !holds_secret(base)) else {
            return Ok(());
        };
        let (plain, lesson) = (plain(&base), record.lesson());
        let body = Skill::read(&plain, "").body;
        let is_small = |old: &&str| {
            (1..=MAX_REPLACED_BYTES.min(body.len() / 2).max(120)).contains(&old.len())
                && body.contains(*old)
                && plain.matches(*old).count() == 1
        };
        record.text = match replaces.map(str::trim).filter(is_small) {
            Some(old) => plain.replace(old, &lesson),
            None => format!("{}\n\n{lesson}\n", plain.trim_end()),
        };
        record.scope = if item.project.is_some() { Scope::Project } else { Scope::User };
        record.project = item.project.clone().or(record.project.take());
        record.notes.clear();
        record.relation = Basis::Edit { path, base };
        Ok(())
    }

    /// The changes that an edit makes to its skill, and to other agents' copies of that.
    pub(crate) fn edit_changes(
        &self,
        (path, base): (&Path, &str),
        text: &str,
        project: Option<&Path>,
    ) -> Result<Vec<Change>, Error> {
        let content = files::read_text(path).ok();
        let folder = |path: &Path| path.parent().and_then(Path::file_name).map(ToOwned::to_owned);
        let mut paths: Vec<PathBuf> = vec![path.to_owned()];
        for other in self.folders.skill_files(project) {
            let is_copy =
                folder(&other) == folder(path) && files::read_text(&other).ok() == content;
            if is_copy && !paths.iter().any(|seen| files::resolve(seen) == files::resolve(&other)) {
                paths.push(other);
            }
        }
        paths.iter().map(|path| edit_change(path, base, text)).collect()
    }

    /// A skill's installation with the approved edits since folded in, and the edits that end with it.
    pub(crate) fn with_later_edits(
        &self,
        installed: &[Change],
    ) -> Result<(Vec<Change>, Vec<String>), Error> {
        let mut edits = self.store.records_with(Status::Approved)?;
        edits.retain(Record::is_edit);
        let (mut changes, mut ids) = (installed.to_vec(), Vec::new());
        loop {
            let follows = |edit: &Record| {
                let mut later = edit.installed.iter().flat_map(|installed| &installed.changes);
                later.any(|next| changes.iter().any(|change| followed_by(change, next).is_some()))
            };
            let Some(edit) = edits.iter().position(follows).map(|at| edits.remove(at)) else {
                return Ok((changes, ids));
            };
            for next in edit.installed.iter().flat_map(|installed| &installed.changes) {
                for change in &mut changes {
                    *change = followed_by(change, next).unwrap_or_else(|| change.clone());
                }
            }
            // An edit stands for as long as another copy of the skill has it.
            let goes =
                |path: &PathBuf| !path.exists() || changes.iter().any(|own| own.path() == path);
            if edit.installed.iter().flat_map(Installation::paths).all(|path| goes(&path)) {
                ids.push(edit.id);
            }
        }
    }
}

/// The creation of a file and an edit of it as one change, if the edit starts where that ends.
fn followed_by(created: &Change, edit: &Change) -> Option<Change> {
    let Change::File { path, before: None, after: Some(text) } = created else { return None };
    let Change::File { before: Some(base), after, .. } = edit else { return None };
    (files::resolve(path) == files::resolve(edit.path()) && plain(text) == plain(base))
        .then(|| Change::File { path: path.clone(), before: None, after: after.clone() })
}

/// What an edit breaks. Someone else's skill may have been invalid before, and still be loaded.
pub(crate) fn fault_of_edit(base: &str, text: &str) -> Option<SkillError> {
    let fault = |text| Skill::parse(&plain(text)).err();
    fault(text).filter(|new| fault(base).is_none_or(|old| old.to_string() != new.to_string()))
}

/// The change from `base` to `text`, applied to the skill as it is now, with its line ends.
fn edit_change(path: &Path, base: &str, text: &str) -> Result<Change, Error> {
    let changed = || Error::Changed(path.to_owned());
    let file = String::from_utf8(files::read(path)?.ok_or_else(changed)?).map_err(|_| changed())?;
    let (old, new) = changed_lines(base, text);
    let edited = match plain(&file) {
        current if current == plain(base) => text.to_owned(),
        current if old.is_empty() => format!("{}\n\n{new}\n", current.trim_end()),
        current if current.matches(&old).count() == 1 => current.replace(&old, &new),
        _ => return Err(changed()),
    };
    let bom = if file.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let edited = if file.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited };
    Ok(Change::File {
        path: path.to_owned(),
        after: Some(format!("{bom}{edited}")),
        before: Some(file),
    })
}
