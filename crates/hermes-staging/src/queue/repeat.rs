//! What becomes of a finding that says what something else says already.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hermes_core::artifact::lesson::{Quote, Speaker};
use hermes_core::disk::Disk;

use super::new_record::id_of;
use super::record::{Record, Source, Standing};
use super::transaction::Transaction;
use crate::{Admission, DropReason, Existing, InForce, Origin};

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
    Ours(&'a InForce),
    Theirs(&'a Existing, &'a Path),
}

impl Holder<'_> {
    fn holds_in(&self, quote: &Quote, disk: &dyn Disk) -> bool {
        let project = quote.place.project.as_deref();
        match self {
            Self::Ours(lesson) => lesson.installation.holds_in(project, disk),
            Self::Theirs(item, _) => item.applies_to(project.as_slice(), disk),
        }
    }

    fn answers(&self, quote: &Quote, disk: &dyn Disk) -> bool {
        let Self::Ours(InForce { record, installation, .. }) = self else {
            return self.holds_in(quote, disk);
        };
        // The person chose where it goes with this evidence before them.
        let weighed = record.evidence.iter().any(|seen| seen.place.round == quote.place.round);
        let reaches = record.host_bound || installation.hosts.contains(&quote.place.host);
        weighed || (self.holds_in(quote, disk) && reaches)
    }
}

impl Transaction<'_> {
    /// Weighs a new record against the items that say the same, and fits it to what they leave open.
    pub(super) fn weigh_repeat(&mut self, same: &[&Arc<Existing>], new: &mut Record) -> Repeat {
        let (mut holders, mut proposals) = (Vec::new(), Vec::new());
        for item in same {
            match (&item.in_force, &item.origin) {
                (Some(lesson), _) => holders.push(Holder::Ours(lesson)),
                (None, Origin::Proposal { id, .. }) => proposals.extend(self.position(id)),
                (None, origin) => {
                    holders.extend(origin.path().map(|path| Holder::Theirs(item, path)))
                }
            }
        }
        if let Some(first) = holders.first() {
            let open = self.record_repeats(&holders, &new.evidence);
            if open.is_empty() {
                return Repeat::Settled(Admission::Dropped(
                    self.already_known(first, &holders, new),
                ));
            }
            self.fit_to_gap(new, &holders, open);
        }
        for at in proposals {
            let mut old = self.get(at).clone();
            let admission = match &old.standing {
                Standing::Pending | Standing::Waiting | Standing::Held { .. } => {
                    old.add_signatures(&new.signatures);
                    old.trigger = old
                        .trigger
                        .or(new.trigger.clone())
                        .filter(|_| old.source != Source::Person || self.get(at).trigger.is_some());
                    // The same rounds, read again, may have turned out less sure.
                    let is_reread = old.source == Source::Offline
                        && new.source == Source::Offline
                        && old.signatures == new.signatures;
                    if is_reread && !new.standing.is_queued() && old.rating.is_none() {
                        old.standing = new.standing.clone();
                    }
                    let recurs = old.source == Source::Model && new.says_again(&old);
                    let added = old.add_evidence(&new.evidence);
                    if (recurs || new.standing.is_queued()) && !old.standing.is_queued() {
                        old.standing = Standing::Waiting;
                    }
                    self.fit_to_evidence(&mut old);
                    let admission = if added.is_empty() {
                        Admission::Nothing
                    } else {
                        Admission::MoreEvidence(old.id.clone())
                    };
                    *self.update_unlogged(at) = old;
                    admission
                }
                Standing::Approved(_)
                | Standing::Applied
                | Standing::Merged { .. }
                | Standing::Superseded { .. } => {
                    continue;
                }
                // Retiring a copy that had become needless says nothing against the lesson.
                Standing::Retired(was)
                    if !holders.is_empty()
                        && (new.scope != was.scope
                            || !new.hosts.iter().all(|host| was.hosts.contains(host))) =>
                {
                    continue;
                }
                _ => Admission::Dropped(DropReason::Decided(old.status(), old.id.clone())),
            };
            return Repeat::Settled(admission);
        }
        if holders.is_empty() { Repeat::News } else { Repeat::NeededElsewhere }
    }

    /// Records the quotes that repeat our lessons, and gives those that no holder answers.
    fn record_repeats(&mut self, holders: &[Holder], quotes: &[Quote]) -> Vec<Quote> {
        let by_person = quotes.iter().any(|quote| quote.speaker == Speaker::User);
        let mut open = Vec::new();
        for quote in quotes {
            let answering =
                Vec::from_iter(holders.iter().filter(|holder| holder.answers(quote, &self.files)));
            open.extend(answering.is_empty().then(|| quote.clone()));
            for holder in
                answering.into_iter().filter(|_| !by_person || quote.speaker == Speaker::User)
            {
                let id = match holder {
                    Holder::Ours(lesson) => lesson.record.id.clone(),
                    Holder::Theirs(item, _) => id_of(&item.text),
                };
                self.repeats.push((id, quote.clone()));
            }
        }
        open
    }

    fn already_known(&self, first: &Holder, holders: &[Holder], new: &Record) -> DropReason {
        let path = match first {
            Holder::Ours(lesson) => {
                return DropReason::Installed(lesson.record.id.clone());
            }
            Holder::Theirs(_, path) => path.display().to_string(),
        };
        let is_told = |host| {
            holders.iter().any(|holder| match holder {
                Holder::Ours(lesson) => lesson.installation.hosts.contains(&host),
                Holder::Theirs(item, path) => {
                    self.files.loads(host, path, item.project.as_deref().map(Path::new))
                }
            })
        };
        match new.hosts.iter().find(|host| !is_told(**host)) {
            Some(host) => DropReason::WrittenButNotLoaded(path, *host),
            None => DropReason::Written(path),
        }
    }

    /// Aims a record at the projects or agents that its lesson does not reach yet.
    fn fit_to_gap(&self, new: &mut Record, holders: &[Holder], open: Vec<Quote>) {
        let holds = |quote| holders.iter().any(|holder| holder.holds_in(quote, &self.files));
        let only_agents_lack_it = open.iter().all(holds);
        let ours = holders.iter().find_map(|holder| match holder {
            Holder::Ours(lesson) => Some(*lesson),
            Holder::Theirs(..) => None,
        });
        let Some(InForce { record: old, installation, .. }) = ours else { return };
        new.notes.clear();
        // The person may have improved the text, before approving it or since.
        if !old.is_edit() && !old.has_several_rules() {
            (new.text, new.kind, new.title) = (old.text.clone(), old.kind, old.title.clone());
        }
        if only_agents_lack_it {
            let hosts: BTreeSet<_> = open.iter().map(|quote| quote.place.host.name()).collect();
            let hosts = hosts.into_iter().collect::<Vec<_>>().join(" and ");
            new.notes.push(format!("This is installed as {}, but not for {hosts}.", old.id));
            (new.evidence, new.hosts, new.scope) = (open, Vec::new(), installation.scope);
        } else {
            // Installed for one project and needed in another, it is the person's own.
            new.notes.push(format!("This is installed as {}, but for one project only.", old.id));
            new.add_evidence(&old.evidence);
        }
        self.fit_to_evidence(new);
    }
}
