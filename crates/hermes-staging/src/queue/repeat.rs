//! What becomes of a finding that says what something known says already.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hermes_core::Host;
use hermes_core::artifact::lesson::{Quote, Speaker};
use hermes_core::text::{clean, one_line};

use crate::Places;
use crate::queue::record::{Installation, Record, Unwritten};
use crate::{Admission, Error, Existing, Origin, Queue, Status, files};

/// Whether a finding that repeats something is still worth proposing.
pub(crate) enum Repeat {
    /// No, and this became of it.
    Settled(Admission),
    /// Yes: it is installed, but not where it was needed.
    NeededElsewhere,
    /// Yes: nothing that says it still stands.
    News,
}

/// A place where the lesson is installed.
enum Holder<'a> {
    /// With the agents that load it.
    Ours(Box<Record>, Installation, Vec<Host>),
    Theirs(&'a Existing, &'a Path),
}

impl Holder<'_> {
    fn holds_in(&self, quote: &Quote) -> bool {
        let project = quote.place.project.as_deref();
        match self {
            Self::Ours(_, installed, _) => installed.holds_in(project),
            Self::Theirs(item, _) => item.applies_to(project.as_slice()),
        }
    }

    fn answers(&self, quote: &Quote) -> bool {
        let Self::Ours(old, _, readers) = self else { return self.holds_in(quote) };
        // The person chose where it goes with this evidence before them.
        let weighed = old.evidence.iter().any(|seen| seen.place.round == quote.place.round);
        weighed || (self.holds_in(quote) && (old.host_bound || readers.contains(&quote.place.host)))
    }
}

impl Queue<'_> {
    /// Weighs a new record against the items that say the same, and fits it to what they leave open.
    pub(crate) fn weigh_repeat(
        &self,
        same: &[&Arc<Existing>],
        new: &mut Record,
    ) -> Result<Repeat, Error> {
        let (mut holders, mut proposals) = (Vec::new(), Vec::new());
        for item in same {
            match (self.record_behind(item)?, item.origin.path()) {
                (Some(old), _) => match old.installed.clone().filter(|_| old.is_in_force()) {
                    Some(installed) => {
                        let readers = self.folders.readers(&installed);
                        holders.push(Holder::Ours(Box::new(old), installed, readers));
                    }
                    None => proposals.push(old),
                },
                (None, Some(path)) => holders.push(Holder::Theirs(item, path)),
                (None, None) => {}
            }
        }
        if let Some(first) = holders.first() {
            let open = self.record_repeats(&holders, &new.evidence)?;
            if open.is_empty() {
                let reason = self.already_known(first, &holders, new);
                return Ok(Repeat::Settled(Admission::Dropped(reason)));
            }
            fit_to_gap(new, &holders, open);
        }
        for mut old in proposals {
            let admission = match old.status {
                Status::Pending | Status::Waiting => {
                    old.add_signatures(&new.signatures);
                    let added = old.add_evidence(&new.evidence);
                    old.fit_to_evidence();
                    self.store.save(&old, Unwritten::Folder)?;
                    match added.is_empty() {
                        true => Admission::Nothing,
                        false => Admission::MoreEvidence(old.id),
                    }
                }
                Status::Approved | Status::Merged | Status::Superseded => continue,
                // Retiring a copy that had become needless says nothing against the lesson.
                Status::Retired if !holders.is_empty() && !was_installed_for(&old, new) => continue,
                status => Admission::Dropped(format!("{status} before, as {}", old.id)),
            };
            return Ok(Repeat::Settled(admission));
        }
        Ok(if holders.is_empty() { Repeat::News } else { Repeat::NeededElsewhere })
    }

    /// The proposal that an item is, or that put it on disk.
    pub(crate) fn record_behind(&self, item: &Existing) -> Result<Option<Record>, Error> {
        let wrote = |record: &Record, path: &Path| {
            let has_path = |installed: &Installation| {
                installed.paths().iter().any(|own| files::resolve(own) == files::resolve(path))
            };
            record.installed.as_ref().is_some_and(has_path)
                && match item.origin {
                    Origin::Rule(_) => one_line(&record.text).contains(&one_line(&item.text)),
                    _ => !record.is_edit(),
                }
        };
        match &item.origin {
            Origin::Proposal { id, .. } => self.store.record(id).map(Some),
            Origin::Rule(path) | Origin::Skill { path, .. } => {
                let approved = self.store.records_with(Status::Approved)?;
                Ok(approved.into_iter().find(|record| wrote(record, path)))
            }
        }
    }

    /// Records the quotes that repeat our lessons, and gives those that no holder answers.
    fn record_repeats(&self, holders: &[Holder], quotes: &[Quote]) -> Result<Vec<Quote>, Error> {
        let by_person = quotes.iter().any(|quote| quote.speaker == Speaker::User);
        let mut open = Vec::new();
        for quote in quotes {
            let mut answering = holders.iter().filter(|holder| holder.answers(quote)).peekable();
            if answering.peek().is_none() {
                open.push(quote.clone());
            }
            for holder in answering.filter(|_| !by_person || quote.speaker == Speaker::User) {
                if let Holder::Ours(old, ..) = holder {
                    self.store.add_repeat(&old.id, quote)?;
                }
            }
        }
        Ok(open)
    }

    fn already_known(&self, first: &Holder, holders: &[Holder], new: &Record) -> String {
        let path = match first {
            Holder::Ours(old, ..) => {
                return format!("already known: it is installed as {}", old.id);
            }
            Holder::Theirs(_, path) => path.display(),
        };
        let is_told = |host| {
            holders.iter().any(|holder| match holder {
                Holder::Ours(_, installed, _) => installed.hosts.contains(&host),
                Holder::Theirs(item, path) => {
                    self.folders.loads(host, path, item.project.as_deref().map(Path::new))
                }
            })
        };
        match new.hosts.iter().find(|host| !is_told(**host)) {
            Some(host) => format!("already known: {path} says it, but {host} does not load that"),
            None => format!("already known: {path} says it"),
        }
    }
}

fn was_installed_for(old: &Record, new: &Record) -> bool {
    old.installed.as_ref().is_some_and(|installed| {
        new.scope == installed.scope && new.hosts.iter().all(|host| installed.hosts.contains(host))
    })
}

/// Aims a record at the projects or agents that its lesson does not reach yet.
fn fit_to_gap(new: &mut Record, holders: &[Holder], open: Vec<Quote>) {
    let holds = |quote| holders.iter().any(|holder| holder.holds_in(quote));
    let only_agents_lack_it = open.iter().all(holds);
    let ours = holders.iter().find_map(|holder| match holder {
        Holder::Ours(old, installed, _) => Some((old, installed)),
        Holder::Theirs(..) => None,
    });
    let Some((old, installed)) = ours else { return };
    new.notes.clear();
    if !old.is_edit() && !old.has_several_rules() {
        // The person may have improved the text, before approving it or since.
        let on_disk = installed.paths().into_iter().next().filter(|_| old.is_skill());
        let text = on_disk.and_then(|path| files::read_text(&path).ok());
        new.text = clean(text.as_ref().unwrap_or(&old.text));
        (new.kind, new.title) = (old.kind, old.title.clone());
    }
    if only_agents_lack_it {
        let hosts: BTreeSet<_> = open.iter().map(|quote| quote.place.host.name()).collect();
        let hosts = hosts.into_iter().collect::<Vec<_>>().join(" and ");
        new.notes.push(format!("This is installed as {}, but not for {hosts}.", old.id));
        (new.evidence, new.hosts, new.scope) = (open, Vec::new(), installed.scope);
    } else {
        // Installed for one project and needed in another, it is the person's own.
        new.notes.push(format!("This is installed as {}, but for one project only.", old.id));
        new.add_evidence(&old.evidence);
    }
    new.fit_to_evidence();
}
