//! Takes out the proposals whose ground is gone.

use std::collections::{HashMap, HashSet};

use hermes_core::artifact::lesson::Quote;

use super::record::{Record, Source, Standing};
use super::transaction::Transaction;
use crate::store::ledger::session_key;
use crate::{Admission, DropReason, Retraction, Status};

impl Transaction<'_> {
    pub(super) fn retract(&mut self, retractions: &[Retraction]) {
        let mut by_round: HashMap<_, Vec<&Retraction>> = HashMap::new();
        retractions.iter().for_each(|own| by_round.entry(&own.round).or_default().push(own));
        let is_retracted = |record: &Record, quote: &Quote| {
            by_round.get(&quote.place.round).into_iter().flatten().any(|retraction| {
                let was_seen_so = |signature| {
                    record.source == Source::Offline && record.signatures.contains(signature)
                };
                retraction.session == session_key(&quote.place)
                    && retraction.signature.as_ref().is_none_or(was_seen_so)
            })
        };
        for (at, record) in self.state.records.iter().enumerate() {
            let left =
                Vec::from_iter(record.evidence.iter().filter(|quote| !is_retracted(record, quote)));
            if left.len() == record.evidence.len() || record.source == Source::Person {
                continue;
            }
            if record.status() == Status::Approved && left.is_empty() {
                let advice = DropReason::UndoneButInstalled { id: record.id.clone() };
                self.admissions.push((record.title.clone(), Admission::Dropped(advice)));
            } else if record.standing.is_undecided() && left.is_empty() {
                self.supersede(at, DropReason::Undone);
            } else if record.standing.is_undecided() {
                let sessions: HashSet<_> = left.iter().map(|quote| &quote.place.session).collect();
                let own = self.update_unlogged(at);
                // If one session is enough for it, the offline analysis finds it again.
                if sessions.len() == 1 && own.source == Source::Offline {
                    own.standing =
                        Standing::Held { reason: "a part of its evidence was undone".into() };
                }
                own.evidence = left.into_iter().cloned().collect();
            }
        }
    }

    /// Takes out the undecided proposal that rests on this signature alone.
    pub(super) fn withdraw(&mut self, signature: &str) {
        let rests_on_it = |(_, record): &(usize, &Record)| {
            record.standing.is_undecided() && record.signatures == [signature]
        };
        let found = self.records().find(rests_on_it).map(|(at, _)| at);
        found.into_iter().for_each(|at| self.supersede(at, DropReason::TakenBack));
    }

    /// Gives up the held proposals that have not come up again in time.
    pub(super) fn expire_held(&mut self) {
        let days = self.state.context.limits.held_days;
        let deadline = self.state.context.now.saturating_sub(i64::from(days) * 86_400_000);
        let is_due = |(_, record): &(usize, &Record)| {
            record.status() == Status::Held && record.created < deadline
        };
        for at in Vec::from_iter(self.records().filter(is_due).map(|(at, _)| at)) {
            let reason = DropReason::Expired(days).to_string();
            self.update_unlogged(at).standing = Standing::Superseded { by: None, reason };
        }
    }

    /// What this proposal had overruled is the last word again.
    fn supersede(&mut self, at: usize, reason: DropReason) {
        let record = self.update_unlogged(at);
        record.standing = Standing::Superseded { by: None, reason: reason.to_string() };
        let (id, title) = (record.id.clone(), record.title.clone());
        self.admissions.push((title, Admission::Dropped(reason)));
        self.revive(&id);
    }
}
