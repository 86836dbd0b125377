//! What becomes of a finding that contradicts something, when it is staged and when it is approved.

use std::collections::BTreeSet;

use hermes_core::artifact::lesson::{Quote, Scope};
use hermes_core::text::clean;
use hermes_core::text::stance::Stance;
use hermes_core::text::terms::Terms;

use crate::install::project::same_project;
use crate::queue::record::{Basis, Installation, Record, Unwritten};
use crate::store::journal::{Entry, FieldChange};
use crate::{Admission, Error, Existing, Origin, Queue, Status};

impl Record {
    fn was_seen_in(&self, project: &str) -> bool {
        self.projects().iter().any(|own| same_project(own, project))
    }

    /// Whether it speaks for every place that `other` does. One project's exception does not.
    fn overrules(&self, other: &Self) -> bool {
        (self.scope == Scope::User && other.scope == Scope::User)
            || other.projects().iter().all(|project| self.was_seen_in(project))
    }

    /// Takes over the lines of a rule that it does not contradict, since that rule goes whole.
    fn keep_the_rest_of(&mut self, old: &Self) {
        let (own, text) = (Stance::of(&self.text), clean(&old.text));
        // A rule that was wrapped by hand has lines too, but they are no sentences.
        let is_sentence = |line: &str| line.trim_end().ends_with(['.', '!', '。', '！']);
        if self.is_skill() || old.is_skill() || !text.lines().all(is_sentence) {
            return;
        }
        let lines: Vec<(&str, Stance)> =
            text.lines().map(|line| (line, Stance::of(line))).collect();
        let closest = |terms: &Terms| {
            let likeness = |index: &usize| lines[*index].1.terms.likeness(terms);
            (0..lines.len()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        };
        let mut gone: BTreeSet<usize> =
            (0..lines.len()).filter(|index| own.opposes(&lines[*index].1)).collect();
        if gone.is_empty() {
            gone.extend(closest(&own.terms));
        }
        if gone.len() < lines.len() {
            self.notes
                .push(format!("It keeps the lines of {} that it does not contradict.", old.id));
        }
        let kept = (0..lines.len()).filter(|index| !gone.contains(index));
        self.text.extend(kept.map(|index| format!("{}\n", lines[index].0)));
        let supports_the_rest =
            |quote: &&Quote| closest(&Terms::of(&quote.text)).is_some_and(|at| !gone.contains(&at));
        self.add_evidence(
            &old.evidence.iter().filter(supports_the_rest).cloned().collect::<Vec<_>>(),
        );
    }

    /// Whether installing it there would make the installed `old` needless.
    fn replaces(&self, new: &Installation, old: &Self) -> bool {
        let Some(installed) = &old.installed else { return false };
        let covers_the_place = match (&new.project, &installed.project) {
            (None, None) => true,
            (None, Some(project)) => self.was_seen_in(project),
            (Some(_), None) => false,
            (Some(own), Some(project)) => {
                same_project(own, project)
                    && (new.scope == Scope::Project || installed.scope == Scope::Local)
            }
        };
        // A rule can contradict only a part of a skill.
        let is_as_large = self.is_skill() || !old.is_skill() || old.is_edit();
        covers_the_place && is_as_large && installed.hosts.iter().all(|h| new.hosts.contains(h))
    }
}

impl Queue<'_> {
    /// Of two undecided proposals the later word stands; anything installed is the person's call.
    pub(crate) fn contradict(
        &self,
        item: &Existing,
        record: &mut Record,
    ) -> Result<Option<Admission>, Error> {
        let mut text = clean(&item.text);
        if let (Origin::Skill { .. }, Some((_, body))) = (&item.origin, text.split_once("\n\n")) {
            text = body.to_owned();
        }
        let path = item.origin.path().map(ToOwned::to_owned);
        let Some(old) = self.record_behind(item)? else {
            record.relation = Basis::Conflict { text, path, proposal: None };
            return Ok(None);
        };
        if old.status != Status::Approved && !old.status.is_undecided() {
            return Ok(None);
        }
        let is_later = record.last_seen() >= old.last_seen();
        if !is_later && old.overrules(record) {
            let reason = format!("the person later said otherwise, in {}", old.id);
            return Ok(Some(Admission::Dropped(reason)));
        }
        let path = path.or_else(|| old.installed.as_ref()?.paths().into_iter().next());
        record.relation = Basis::Conflict { text, path, proposal: Some(old.id.clone()) };
        if old.status.is_undecided() && is_later && record.overrules(&old) {
            let old = self.supersede(old, format!("contradicted by {}", record.id))?;
            record.keep_the_rest_of(&old);
        } else if !record.host_bound {
            let mut is_replaced = false;
            for copy in self.installed_copies(&old, record)? {
                let Some(installed) = &copy.installed else { continue };
                let project = record.proposed_project();
                let there = Installation { project, scope: record.scope, ..installed.clone() };
                if record.replaces(&there, &copy) {
                    // Otherwise agents that share a file would find both rules in it.
                    record.hosts.extend(&installed.hosts);
                    is_replaced = true;
                }
            }
            if is_replaced {
                record.keep_the_rest_of(&old);
                record.fit_to_evidence();
            }
        }
        Ok(None)
    }

    /// A repeat can bring a pending proposal up against something, or show that two rules clash.
    pub(crate) fn note_conflict_of_repeat(
        &self,
        item: &Existing,
        admission: Admission,
    ) -> Result<Admission, Error> {
        match &admission {
            Admission::MoreEvidence(id) => {
                let mut joined = self.store.record(id)?;
                if joined.relation == Basis::New && self.read_text(&mut joined).is_ok() {
                    let text = joined.text.clone();
                    self.contradict(item, &mut joined)?;
                    let owed =
                        if joined.text == text { Unwritten::Folder } else { Unwritten::Text };
                    self.store.save(&Record { text: clean(&joined.text), ..joined }, owed)?;
                }
            }
            Admission::Dropped(reason) => {
                if let Some(other) = self.record_behind(item)?.filter(Record::is_in_force) {
                    let hint =
                        format!("{0} contradicts it, and `retire {0}` removes that", other.id);
                    return Ok(Admission::Dropped(format!("{reason}; {hint}")));
                }
            }
            _ => {}
        }
        Ok(admission)
    }

    /// A lesson wherever we installed it that bears on `new`: it may have been approved for one
    /// agent or project after another.
    fn installed_copies(&self, lesson: &Record, new: &Record) -> Result<Vec<Record>, Error> {
        let stance = Stance::of(&lesson.lesson());
        let is_copy = |other: &Record| {
            let its = Stance::of(&other.lesson());
            let project =
                other.installed.as_ref().and_then(|installed| installed.project.as_deref());
            its.is_said_by(&stance)
                && stance.is_said_by(&its)
                && project.is_none_or(|project| new.was_seen_in(project))
        };
        let mut copies = self.store.records_with(Status::Approved)?;
        copies.retain(|other| other.id == lesson.id || is_copy(other));
        Ok(copies)
    }

    /// Makes the proposal that `record` superseded pending again, and gives a note of that.
    pub(crate) fn revive(
        &self,
        record: &Record,
        entry: &mut Entry,
    ) -> Result<Option<String>, Error> {
        let Basis::Conflict { proposal: Some(id), .. } = &record.relation else {
            return Ok(None);
        };
        let superseded = self.store.records_with(Status::Superseded)?;
        Ok(superseded.into_iter().find(|old| old.id == *id).map(|old| {
            let edits = [
                FieldChange::Status(old.status, Status::Pending),
                FieldChange::Reason(old.reason, None),
            ];
            entry.edits.extend(edits.map(|edit| (id.clone(), edit)));
            format!("{id}, which it contradicted, is pending again.")
        }))
    }

    pub(crate) fn supersede(&self, mut record: Record, reason: String) -> Result<Record, Error> {
        // The folder goes, so the person's edits are kept here.
        let _ = self.read_text(&mut record);
        (record.status, record.reason) = (Status::Superseded, Some(reason));
        record.text = clean(&record.text);
        self.store.save(&record, Unwritten::Folder)?;
        Ok(record)
    }

    /// The lessons of ours that approval retires, with a note on each text that it contradicts.
    pub(crate) fn settle_conflict(
        &self,
        record: &Record,
        new: &Installation,
        keep_both: bool,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Record>, Error> {
        let Basis::Conflict { path, proposal, .. } = &record.relation else {
            return Ok(Vec::new());
        };
        let stays = |files: String| format!("The text that it contradicts stays in {files}");
        let old = match proposal.as_ref().map(|id| self.store.record(id)) {
            // A lesson can be missing from a database that was started anew.
            Some(Err(Error::NotFound(_))) => None,
            found => found.transpose()?,
        };
        let Some(old) = old else {
            notes.extend(path.iter().map(|path| stays(format!("{}.", path.display()))));
            return Ok(Vec::new());
        };
        let mut replaced = Vec::new();
        for copy in self.installed_copies(&old, record)? {
            if !keep_both && record.replaces(new, &copy) {
                notes.push(format!("It replaces {}, which it contradicts.", copy.id));
                replaced.push(copy);
            } else {
                let paths = copy.installed.iter().flat_map(Installation::paths);
                let files: Vec<_> = paths.map(|path| path.display().to_string()).collect();
                notes.push(format!("{}, as part of {}.", stays(files.join(" and ")), copy.id));
            }
        }
        Ok(replaced)
    }
}
