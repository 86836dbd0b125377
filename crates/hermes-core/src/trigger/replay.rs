//! Plays a past session to triggers, to see where they would have fired and what came of it.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Act, Progress, Trigger};
use crate::artifact::lesson::Place;
use crate::conversation::attempt::{Attempt, attempts, clean_error_line};
use crate::conversation::round::{Action, Outcome, Round};
use crate::conversation::speech::Voice;
use crate::shell;
use crate::text::terms::Terms;
use crate::text::{clean, headline};

const EXAMPLES: usize = 3;

/// Fewer firings than this say nothing about noise.
const TELLING: usize = 3;

/// What a trigger would have done in the person's history.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Backtest {
    /// The calls that it matches, and the turns that it would have sent back.
    pub fired: usize,
    /// The sessions that those are in.
    pub sessions: usize,
    /// All sessions that it would have applied to.
    pub sessions_read: usize,
    /// The firings after which the call failed or was refused, or the person brought the subject up.
    pub followed: usize,
    /// Whether that is fewer than half of them.
    pub is_noisy: bool,
    /// Whether it has a condition that history does not record, and so may fire less often.
    pub is_upper_bound: bool,
    /// A few firings, the latest first, with and without a sequel.
    pub examples: Vec<BacktestExample>,
}

/// One firing in the past.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BacktestExample {
    /// The day, as `2026-03-01`.
    pub day: Option<String>,
    /// The command, the path, or what was owed.
    pub subject: String,
    /// The failure or the person's words that followed.
    pub then: Option<String>,
}

/// A firing, redacted.
#[derive(Debug, Clone)]
pub struct Hit {
    /// The round.
    pub place: Place,
    /// The command, the path, or what was owed.
    pub subject: String,
    /// Whether it was at the end of a turn, and not at a call.
    pub is_at_finish: bool,
    /// The error, if the call failed.
    pub error: Option<String>,
    /// What the person said next, if that was about the lesson or stopped the call.
    pub objection: Option<String>,
}

impl Backtest {
    /// Sums up a trigger's firings.
    #[doc(hidden)]
    pub fn of(trigger: &Trigger, hits: &[Hit], sessions_read: usize) -> Self {
        let then = |hit: &Hit| {
            let said = hit.objection.as_ref().map(|words| format!("you said: {words}"));
            said.or(hit.error.as_ref().map(|error| format!("it failed: {error}")))
        };
        let mut latest = Vec::from_iter(hits);
        latest.sort_by_key(|hit| std::cmp::Reverse(hit.place.time));
        let (followed, alone): (Vec<&Hit>, Vec<&Hit>) =
            latest.iter().partition(|hit| then(hit).is_some());
        let shown =
            followed.iter().take(EXAMPLES - alone.len().min(1)).chain(&alone).take(EXAMPLES);
        let example = |hit: &&Hit| BacktestExample {
            day: hit
                .place
                .time
                .and_then(|time| jiff::Timestamp::from_millisecond(time).ok())
                .map(|time| time.strftime("%Y-%m-%d").to_string()),
            subject: hit.subject.clone(),
            then: then(hit),
        };
        Self {
            fired: hits.len(),
            sessions: std::collections::HashSet::<&str>::from_iter(
                hits.iter().map(|hit| &*hit.place.session),
            )
            .len(),
            sessions_read,
            followed: followed.len(),
            is_noisy: hits.len() >= TELLING && followed.len() * 2 < hits.len(),
            is_upper_bound: !trigger.is_replayable(),
            examples: shown.map(example).collect(),
        }
    }
}

/// A trigger in one session.
pub struct Player<'a> {
    trigger: &'a Trigger,
    /// The words of its lesson.
    subject: &'a Terms,
    progress: Progress,
    /// Its firings so far.
    pub hits: Vec<Hit>,
    /// Where those of the last round start.
    unanswered: usize,
}

/// A round's calls as acts, worked out once for all triggers.
pub struct Played<'a> {
    round: &'a Round,
    acts: Vec<(Act, Attempt<'a>)>,
}

impl<'a> Played<'a> {
    /// `relative` gives a path as it is from the project's root.
    pub fn of(round: &'a Round, relative: impl Fn(&str) -> String) -> Self {
        let acts = attempts(round).into_iter().flat_map(|attempt| {
            let acts = match attempt.call.action {
                Action::Shell => vec![Act::Run(shell::split(&attempt.call.subject))],
                Action::Edit => attempt
                    .call
                    .subject
                    .lines()
                    .map(|path| Act::Edit { path: relative(path), text: None })
                    .collect(),
                _ => Vec::new(),
            };
            acts.into_iter().map(move |act| (act, Attempt { commands: Vec::new(), ..attempt }))
        });
        Self { round, acts: acts.collect() }
    }
}

impl<'a> Player<'a> {
    /// At the start of a session.
    pub fn new(trigger: &'a Trigger, subject: &'a Terms) -> Self {
        Self { trigger, subject, progress: Progress::default(), hits: Vec::new(), unanswered: 0 }
    }

    /// Plays the next round. `is_evidence` says that the lesson quotes it.
    pub fn play(&mut self, Played { round, acts }: &Played, place: &Place, is_evidence: bool) {
        if self.unanswered < self.hits.len() {
            let objection = self.objection(round, is_evidence);
            self.hits[self.unanswered..]
                .iter_mut()
                .for_each(|hit| hit.objection = hit.objection.take().or(objection.clone()));
            self.unanswered = self.hits.len();
        }
        let hit = |subject: &str, is_at_finish| Hit {
            place: place.clone(),
            subject: headline(&clean(subject), 120),
            is_at_finish,
            error: None,
            objection: None,
        };
        for (act, Attempt { call, outcome, .. }) in acts {
            if let Ok(subject) = self.trigger.meets(act) {
                self.hits.push(Hit {
                    error: (*outcome == Outcome::Failed)
                        .then(|| headline(&clean_error_line(&call.output), 160)),
                    objection: (*outcome == Outcome::Rejected)
                        .then(|| "no, to the call itself".to_owned()),
                    ..hit(subject, false)
                });
            }
            if *outcome != Outcome::Rejected && self.trigger.is_about_finishing() {
                self.progress.note(self.trigger, act, None, *outcome == Outcome::Failed);
            }
        }
        // A turn that the person cut short has not come to an end.
        if !round.reply().is_empty()
            && acts.last().is_none_or(|(_, last)| last.outcome != Outcome::Rejected)
        {
            let debts = self.progress.debts(self.trigger, |_| false);
            self.hits.extend((!debts.is_empty()).then(|| hit(&debts.join(" "), true)));
            self.progress.settle();
        }
    }

    /// Without a model, shared words are the only sign that a turn is about a lesson.
    fn objection(&self, round: &Round, is_evidence: bool) -> Option<String> {
        let typed = round.passages().into_iter().filter(|passage| passage.voice == Voice::Typed);
        let is_about_it = |text: &String| {
            let said = Terms::of(text);
            let shared = said.shared(self.subject);
            is_evidence
                || (shared * 8 >= said.len() && (shared > 1 || shared * 3 >= said.len().max(1)))
        };
        typed.map(|passage| passage.text).find(is_about_it).map(|text| headline(&text, 160))
    }
}
