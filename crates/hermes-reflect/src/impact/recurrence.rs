//! How often each lesson's mistake was made, before its approval and after.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use hermes_core::Host;
use hermes_core::artifact::lesson::{Kind, Quote, Speaker};
use hermes_core::conversation::round::RoundKey;
use hermes_core::offline::Sighting;
use hermes_core::text::index::Index;
use hermes_core::text::stance::Stance;
use hermes_core::trigger::Trigger;
use hermes_core::trigger::replay::Hit;
use hermes_staging::{
    Activity, Chances, Evidence, InForce, Installation, OsDisk, Record, Source, Stage, Store,
    same_project,
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::timestamp;
use crate::audit::SAME_WORDING;

/// Fewer chances than this since approval support no verdict.
const MIN_CHANCES: u32 = 5;

/// One missing repeat can be luck; two that the old rate would have given are a sign.
const TELLING_REPEATS: f64 = 2.0;

/// After this many chances, one missing repeat is a sign too.
const MANY_CHANCES: u32 = 20;

/// One installed lesson.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LessonImpact {
    /// The proposal's id.
    pub id: String,
    /// What it says.
    pub kind: Kind,
    /// One line.
    pub title: String,
    /// The project that it is installed in; `None` if it holds in all.
    pub project: Option<PathBuf>,
    /// When it was approved.
    #[schemars(with = "String")]
    pub approved: Timestamp,
    /// An estimate of the tokens that it adds to every request.
    pub tokens: u64,
    /// `None` if no correction or failure is behind it, as with a routine.
    pub recurrence: Option<Recurrence>,
    /// Its trigger, if it has one that is approved.
    pub trigger: Option<Trigger>,
    /// How often that has reminded, stopped or sent back an agent, as far as the log goes back.
    pub caught: u32,
}

/// How often a lesson's mistake was made.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Recurrence {
    /// The command whose runs are the chances; `None` when they are rounds.
    pub command: Option<String>,
    /// Up to the approval.
    pub before: Period,
    /// Since the approval.
    pub after: Period,
    /// `None` when it cannot be told.
    pub verdict: Option<Verdict>,
    /// Why not, and what would make it possible.
    pub cannot_tell: Option<String>,
    /// A quote of each occurrence, oldest first.
    pub evidence: Vec<Evidence>,
}

/// Occurrences against chances.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Period {
    /// Rounds with the correction or failure.
    pub occurrences: u32,
    /// Runs of the command, or rounds.
    pub chances: u32,
    /// The first chance.
    #[schemars(with = "Option<String>")]
    pub first: Option<Timestamp>,
    /// The last chance.
    #[schemars(with = "Option<String>")]
    pub last: Option<Timestamp>,
}

/// Whether a lesson worked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The mistake has not come back.
    Held,
    /// It came back at less than half the rate.
    Reduced,
    /// It keeps being made.
    Violated,
}

fn verdict(before: Period, after: Period) -> Option<Verdict> {
    let rate = f64::from(before.occurrences) / f64::from(before.chances.max(1));
    let expected = rate * f64::from(after.chances);
    // Silence means something only where the old rate would have broken it.
    let telling = after.chances >= MIN_CHANCES
        && (expected >= TELLING_REPEATS || (expected >= 1.0 && after.chances >= MANY_CHANCES));
    match after.occurrences {
        0 => telling.then_some(Verdict::Held),
        repeats if f64::from(repeats) < expected / 2.0 => telling.then_some(Verdict::Reduced),
        repeats => (repeats >= 2 || after.chances >= MIN_CHANCES).then_some(Verdict::Violated),
    }
}

/// An installed lesson with the occurrences found so far.
struct Tally<'a> {
    record: &'a Record,
    installed: &'a Installation,
    /// The lesson's text, and each thing that the person said.
    wordings: Vec<Stance>,
    occurrences: BTreeMap<RoundKey, Quote>,
    /// The only project that is asked about.
    only: Option<&'a str>,
    /// Whether its trigger has matched since its approval, which need not have been a mistake.
    has_matched: bool,
}

impl<'a> Tally<'a> {
    fn new(
        record: &'a Record,
        installed: &'a Installation,
        only: Option<&'a str>,
        repeats: Vec<Quote>,
    ) -> Self {
        let said: Vec<&Quote> =
            record.evidence.iter().filter(|quote| quote.speaker == Speaker::User).collect();
        let complaints = match record.kind {
            Kind::Context if said.is_empty() => record.evidence.iter().collect(),
            // The person's words about how something works are no complaint.
            Kind::Domain => Vec::new(),
            _ => said.clone(),
        };
        let texts: BTreeSet<String> =
            said.iter().map(|quote| quote.text.clone()).chain([record.lesson()]).collect();
        let mut tally = Self {
            record,
            installed,
            wordings: texts.iter().map(|text| Stance::of(text)).collect(),
            occurrences: BTreeMap::new(),
            only,
            has_matched: false,
        };
        let routine = record.is_skill() && complaints.is_empty();
        let repeats =
            repeats.into_iter().filter(|quote| !routine || quote.speaker == Speaker::User);
        complaints.into_iter().cloned().chain(repeats).for_each(|quote| tally.count(quote));
        tally
    }

    /// The project that counts: where the lesson was learned, and then where it was installed.
    fn project(&self, after: bool) -> Option<&str> {
        let Some(installed) = self.installed.project.as_deref() else { return self.only };
        self.record.project.as_deref().filter(|_| !after).or(Some(installed))
    }

    fn count(&mut self, quote: Quote) {
        let place = &quote.place;
        let after = place.time > Some(self.installed.time);
        let is_there =
            |own| place.project.as_deref().is_some_and(|its| same_project(own, its, &OsDisk));
        // An agent that was never given the lesson cannot violate it.
        let had_it = self.installed.hosts.contains(&place.host)
            && place.time > Some(self.installed.since(place.host));
        let concerned = !after || had_it;
        if concerned && self.project(after).is_none_or(is_there) {
            self.occurrences.entry(place.round.clone()).or_insert(quote);
        }
    }

    /// Where the trigger of a lesson with no other evidence matched is all that shows the old rate.
    /// Since then, a match is a mistake only if the trigger forbids the call or the turn ended in debt.
    fn take_hits(&mut self, hits: &[Hit]) {
        let (blocks, is_bare) = (
            self.record.trigger.as_ref().is_some_and(|own| own.block),
            self.occurrences.is_empty(),
        );
        let is_exact = self.record.trigger.as_ref().is_some_and(Trigger::is_replayable);
        for hit in hits {
            let is_after = hit.place.time > Some(self.installed.time);
            let is_mistake =
                blocks || hit.is_at_finish || hit.error.is_some() || hit.objection.is_some();
            self.has_matched |= is_after;
            if is_exact && if is_after { is_mistake } else { is_bare } {
                self.count(Quote {
                    place: hit.place.clone(),
                    speaker: Speaker::Tool,
                    text: hit.subject.clone(),
                });
            }
        }
    }

    /// Whether every repeat would show without a model: as the same error, or to its trigger.
    fn is_watched(&self) -> bool {
        let record = self.record;
        let is_exact_failure = record.source == Source::Offline
            && record.kind == Kind::Context
            && record.evidence.iter().all(|quote| quote.speaker == Speaker::Tool);
        is_exact_failure || (record.trigger.is_some() && !self.has_matched)
    }

    fn consider(&mut self, sighting: &Sighting, stance: Option<&Stance>) {
        let Some(complaint) = sighting.complaint() else { return };
        let same =
            self.record.signatures.contains(&sighting.signature)
                || match stance {
                    Some(said) => {
                        said.terms.len() > 1
                            && self.wordings.iter().any(|w| {
                                said.terms.likeness(&w.terms) >= SAME_WORDING && said.is_said_by(w)
                            })
                    }
                    None => self.record.evidence.iter().any(|quote| {
                        quote.speaker == Speaker::Tool && quote.text == complaint.text
                    }),
                };
        if same {
            self.count(complaint);
        }
    }

    fn recurrence(self, chances: &Chances) -> Result<Option<Recurrence>, hermes_staging::Error> {
        if self.occurrences.is_empty() {
            return Ok(None);
        }
        let approved = self.installed.time;
        let mut quotes: Vec<Quote> = self.occurrences.values().cloned().collect();
        quotes.sort_by_key(|quote| quote.place.time);
        let period = |hosts: &[Host], after: bool, stage: Stage| {
            let (mut count, mut ends) = (0, Vec::new());
            for &host in BTreeSet::from_iter(hosts) {
                let (project, command) =
                    (self.project(after).map(str::to_owned), self.record.command.clone());
                let all = chances.of(Activity { host, project, command, stage })?;
                let line = if after { self.installed.since(host) } else { approved };
                let (earlier, later) = all.split_at(all.partition_point(|time| *time <= line));
                let own = if after { later } else { earlier };
                count += own.len() as u32;
                ends.extend(own.first().into_iter().chain(own.last()).copied());
            }
            let occurrences =
                quotes.iter().filter(|quote| (quote.place.time > Some(approved)) == after).count()
                    as u32;
            Ok::<_, hermes_staging::Error>(Period {
                occurrences,
                chances: count.max(occurrences),
                first: ends.iter().min().and_then(|time| timestamp(*time)),
                last: ends.iter().max().and_then(|time| timestamp(*time)),
            })
        };
        // What a model found shows only in rounds that a model has read.
        let stage =
            if self.record.source == Source::Model { Stage::Scanned } else { Stage::Observed };
        let before =
            period(&[&self.record.hosts[..], &self.installed.hosts].concat(), false, stage)?;
        let all_since = period(&self.installed.hosts, true, Stage::Observed)?;
        let seen_since = if self.is_watched() {
            all_since
        } else {
            period(&self.installed.hosts, true, Stage::Scanned)?
        };
        // Repeats that were seen prove a violation, but silence proves nothing where none could be.
        let (verdict, after) =
            match (stage, verdict(before, all_since), verdict(before, seen_since)) {
                (Stage::Observed, Some(Verdict::Violated), _) => {
                    (Some(Verdict::Violated), all_since)
                }
                (Stage::Observed, _, None | Some(Verdict::Violated)) => (None, all_since),
                (_, _, seen) => (seen, seen_since),
            };
        let cannot_tell = verdict.is_none().then(|| match (all_since.chances > seen_since.chances, self.record.trigger.is_some()) {
            (false, _) => "there is too little history since its approval",
            (true, false) => "a repeat in other words would not be seen; give it a trigger, or let a model read your sessions",
            (true, true) => "its trigger matches, and only a model that reads your sessions could say whether those were mistakes",
        });
        let evidence = quotes.iter().map(Evidence::of).collect();
        Ok(Some(Recurrence {
            command: self.record.command.clone(),
            before,
            after,
            verdict,
            cannot_tell: cannot_tell.map(str::to_owned),
            evidence,
        }))
    }
}

pub(super) fn lessons(
    store: &Store,
    chances: &Chances,
    in_force: &[InForce],
    only: Option<&str>,
    hits: &BTreeMap<String, Vec<Hit>>,
) -> Result<Vec<LessonImpact>, hermes_staging::Error> {
    let mut tallies = Vec::new();
    for InForce { record, installation, .. } in in_force {
        tallies.push(Tally::new(record, installation, only, store.repeats(&record.id)?));
    }
    let (mut by_words, mut by_sign) = (Index::default(), Index::default());
    for (at, Tally { record, wordings, .. }) in tallies.iter().enumerate() {
        wordings.iter().for_each(|wording| by_words.add(at, &wording.terms));
        let errors = record
            .evidence
            .iter()
            .filter(|quote| quote.speaker == Speaker::Tool)
            .map(|quote| &quote.text);
        record.signatures.iter().chain(errors).for_each(|sign| by_sign.add_key(at, sign));
    }
    store.each_sighting(|sighting| {
        let Some(complaint) = sighting.complaint().filter(|_| !in_force.is_empty()) else { return };
        let stance = sighting.words().map(Stance::of);
        let alike = stance.iter().flat_map(|said| by_words.alike(&said.terms, SAME_WORDING));
        for at in alike
            .chain(by_sign.with_key(&sighting.signature))
            .chain(by_sign.with_key(&complaint.text))
        {
            tallies[at].consider(&sighting, stance.as_ref());
        }
    })?;
    let impact = |mut tally: Tally| {
        hits.get(&tally.record.id).into_iter().for_each(|hits| tally.take_hits(hits));
        Ok(LessonImpact {
            id: tally.record.id.clone(),
            kind: tally.record.kind,
            title: tally.record.title.clone(),
            project: tally.installed.project.as_ref().map(PathBuf::from),
            approved: timestamp(tally.installed.time).unwrap_or_default(),
            tokens: tally.record.prompt_tokens(),
            trigger: tally.record.trigger.clone(),
            caught: 0,
            recurrence: tally.recurrence(chances)?,
        })
    };
    tallies.into_iter().map(impact).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verdicts_need_enough_history() {
        let period = |occurrences, chances| Period { occurrences, chances, ..Period::default() };
        assert_eq!(verdict(period(3, 10), period(0, 10)), Some(Verdict::Held));
        assert_eq!(verdict(period(3, 10), period(0, 4)), None);
        assert_eq!(verdict(period(1, 500), period(0, 50)), None);
        assert_eq!(verdict(period(3, 10), period(1, 40)), Some(Verdict::Reduced));
        assert_eq!(verdict(period(3, 10), period(2, 4)), Some(Verdict::Violated));
        assert_eq!(verdict(period(3, 10), period(1, 1)), None);
    }
}
