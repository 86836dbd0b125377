//! Undo is a decision like the others: it is planned whole, checked, and logged.

use hermes_core::artifact::lesson::Kind;
use hermes_core::disk::Disk;
use hermes_core::text::clean;

use super::conflicts::OWN_LINE;
use super::log::{Entry, FieldChange, Logged};
use super::record::Source;
use super::transaction::Transaction;
use crate::install::change::{FileChange, Intent};
use crate::{Error, Record};

impl Transaction<'_> {
    pub(super) fn undo(&mut self, id: Option<&str>) -> Result<(), Error> {
        let id = id.map(|id| self.find(id).map(|at| self.get(at).id.clone())).transpose()?;
        let log = &self.state.log;
        let concerns = |logged: &&Logged| {
            id.as_ref().is_none_or(|id| logged.entry.fields.iter().any(|(own, _)| own == id))
        };
        let last = log.iter().find(concerns).ok_or_else(|| Error::NothingToUndo(id.clone()))?;
        let is_chosen = |logged: &&Logged| {
            if id.is_some() { logged.number == last.number } else { logged.step == last.step }
        };
        for Logged { number, entry, .. } in log.iter().filter(is_chosen) {
            let before = self.files.clone();
            for (id, change) in &entry.fields {
                let at = self.find(id)?;
                self.refuse_if_overtaken(self.get(at), change)?;
                self.report(at);
            }
            for (id, change) in &entry.fields {
                change.revert(self.update(self.find(id)?));
            }
            for change in entry.files.iter().rev() {
                let was_there = self.take_back(change, entry)?;
                if let (false, Intent::Rule { id, before: None, .. }) = (was_there, &change.intent)
                {
                    self.note(format!(
                        "{id} was not in {} any more. If another branch has it, retire it there.",
                        change.path.display()
                    ));
                }
            }
            // What came back may hide a file that has been made since.
            for site in self.sites() {
                for amends in self.files.keep_loaded(&before, site.as_deref(), &entry.neighbours)? {
                    self.note(amends.note);
                }
            }
            self.log("undo", Some(*number));
        }
        self.announce_what_came_back();
        self.decision.action.clone_from(&last.entry.action);
        Ok(())
    }

    /// False if the file does not have the change. What was done in a worktree that has since been
    /// removed is taken back in the project's checkout, if it was merged there.
    fn take_back(&mut self, change: &FileChange, entry: &Entry) -> Result<bool, Error> {
        let moved = entry.worktrees.iter().find_map(|(root, project)| {
            let inside =
                change.path.strip_prefix(root).ok().filter(|_| !self.files.is_dir(root))?;
            Some(self.checkout_for(project).join(inside))
        });
        let Some(path) = moved else { return self.files.redo(change.flipped()) };
        match self.files.redo(FileChange { path: path.clone(), ..change.flipped() }) {
            Err(Error::Changed(_)) => {
                self.note(format!(
                    "{} is gone, and {} does not have that change.",
                    change.path.display(),
                    path.display()
                ));
                Ok(true)
            }
            outcome => outcome,
        }
    }

    /// A change can be taken back only while its result still stands.
    fn refuse_if_overtaken(&self, record: &Record, change: &FieldChange) -> Result<(), Error> {
        let stands = match change {
            FieldChange::Standing(_, after) => {
                record.standing == **after || (after.is_queued() && record.standing.is_queued())
            }
            FieldChange::Text(_, after) if clean(&record.text) != *after => {
                return Err(Error::Changed(record.text_path(&self.state.staging)));
            }
            // A proposal's old text must not take the place of one that has since been installed.
            FieldChange::Text(..) => {
                record.standing.is_undecided() || record.installation().is_some()
            }
            _ => true,
        };
        stands.then_some(()).ok_or_else(|| Error::WrongStatus {
            id: record.id.clone(),
            status: record.status(),
            action: "restored",
        })
    }

    fn announce_what_came_back(&mut self) {
        for change in self.files.changes.clone() {
            let is_it = |path: &std::path::PathBuf| self.files.is_same_file(path, &change.path);
            let mut sites = self.sites().into_iter();
            let Some(site) =
                sites.find(|site| self.files.loaded_by_any(site.as_deref()).iter().any(is_it))
            else {
                continue;
            };
            let (id, text) = match change.intent {
                Intent::Rule { id, after: Some(text), .. } => (id, text),
                Intent::OwnLines { lines, remove: false, .. } => (OWN_LINE.to_owned(), lines),
                _ => continue,
            };
            let known = self.by_id(&id).cloned();
            let record = known.unwrap_or_else(|| {
                Record::blank(id, Kind::Principle, Source::File, String::new(), 0)
            });
            self.announce_clashes(&Record { text, ..record }, site.as_deref());
        }
    }
}
