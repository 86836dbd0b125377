//! Takes out the proposals whose ground is gone.

use std::collections::{HashMap, HashSet};

use hermes_core::artifact::lesson::Quote;

use super::record::{Record, Source, Standing};
use super::transaction::Transaction;
use crate::store::ledger::session_key;
use crate::{Admission, Retraction, Status};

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
            let reason = "its turn was undone, or was not the person's own";
            if record.status() == Status::Approved && left.is_empty() {
                let advice =
                    format!("{reason}; it stays installed until you run `retire {}`", record.id);
                self.admissions.push((record.title.clone(), Admission::Dropped(advice)));
            } else if record.standing.is_undecided() && left.is_empty() {
                self.supersede(at, reason);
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
        found
            .into_iter()
            .for_each(|at| self.supersede(at, "it was taken back, or written into a rules file"));
    }

    /// What this proposal had overruled is the last word again.
    fn supersede(&mut self, at: usize, reason: &str) {
        let record = self.update_unlogged(at);
        record.standing = Standing::Superseded { by: None, reason: reason.into() };
        let (id, title) = (record.id.clone(), record.title.clone());
        self.admissions.push((title, Admission::Dropped(reason.to_owned())));
        self.revive(&id);
    }
}
