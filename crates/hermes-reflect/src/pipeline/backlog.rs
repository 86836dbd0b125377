//! The rounds that have been read and await the scan.

use std::collections::HashSet;
use std::rc::Rc;

use hermes_core::artifact::lesson::Place;
use hermes_core::conversation::round::RoundKey;
use hermes_core::evidence::excerpt::Role;
use hermes_staging::{Error, SourceState, Stage, Store, Turn};

use super::reading::Prepared;

/// A round that awaits the scan.
pub(super) struct Unscanned {
    pub place: Place,
    pub prepared: Prepared,
    /// Its digest as it is sent.
    pub text: String,
    pub tokens: u64,
    pub turns: Rc<Vec<Turn>>,
    /// Its position in reading order.
    pub order: usize,
}

/// What the scan has yet to read.
#[derive(Default)]
pub(super) struct Backlog {
    pub rounds: Vec<Unscanned>,
    pub sources: Vec<Unsettled>,
}

/// A source that is settled once some of its rounds have been scanned.
pub(super) struct Unsettled {
    pub name: String,
    pub state: SourceState,
    /// Those rounds, by the index of their session.
    pub unscanned_keys: Vec<(usize, Vec<RoundKey>)>,
}

impl Backlog {
    pub fn tokens(&self) -> u64 {
        self.rounds.iter().map(|round| round.tokens).sum()
    }

    /// Puts the rounds with the best scores first.
    pub fn rank(&mut self) {
        self.rounds.sort_by(|a, b| {
            b.prepared.score.total_cmp(&a.prepared.score).then(b.place.time.cmp(&a.place.time))
        });
    }

    /// Lets go of the rounds that the budget cannot reach, which bounds memory; gives their number.
    pub fn trim(&mut self, budget: u64) -> usize {
        let (before, mut tokens) = (self.rounds.len(), 0);
        if self.tokens() > budget {
            self.rank();
            self.rounds.retain(|round| {
                tokens += round.tokens;
                tokens <= budget
            });
        }
        before - self.rounds.len()
    }

    /// Lets go of the sessions in which the person has typed nothing new; gives their rounds' number.
    pub fn drop_silent_sessions(&mut self) -> usize {
        let has_words = |round: &&Unscanned| {
            round.prepared.digest.spans.iter().any(|span| span.role == Role::User)
        };
        let worded = HashSet::<String>::from_iter(
            self.rounds.iter().filter(has_words).map(|round| round.place.session.clone()),
        );
        self.rounds.extract_if(.., |round| !worded.contains(&round.place.session)).count()
    }

    /// Notes the sessions that have now been scanned whole, so that they are not read again.
    pub fn settle(&mut self, store: &Store) -> Result<(), Error> {
        store.atomically(|| {
            for Unsettled { name, mut state, unscanned_keys } in self.sources.drain(..) {
                for (session, keys) in unscanned_keys {
                    if keys.iter().all(|key| store.has_passed(key, Stage::Scanned).unwrap_or(false))
                    {
                        state.sessions[session].settled.push(Stage::Scanned);
                    }
                }
                store.save_source(&name, &state)?;
            }
            Ok(())
        })
    }
}
