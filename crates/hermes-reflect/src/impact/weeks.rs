//! Corrections that were repeated and mistakes that were caught, week by week.

use std::collections::{BTreeMap, BTreeSet};

use hermes_core::Host;
use hermes_core::artifact::lesson::{Quote, Speaker};
use hermes_core::conversation::round::Millis;
use hermes_staging::{Activity, Chances, Error, Evidence, OsDisk, Record, Stage, same_project};
use schemars::JsonSchema;
use serde::Serialize;

use super::{LessonImpact, timestamp};
use crate::guard::Firing;
use crate::schedule::DAY;

const SHOWN_WEEKS: usize = 12;

/// One week.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Week {
    /// Its Monday in UTC, as `2026-03-02`.
    pub start: String,
    /// The turns of conversation in it.
    pub turns: u32,
    /// Those that a model has read. In the others, a repeat shows only if it has the same words.
    pub turns_read_by_model: u32,
    /// The turns in which the person said again what they had said in an earlier session.
    pub repeated: u32,
    /// How often a trigger reminded, stopped or sent back an agent.
    pub caught: u32,
}

/// The times at which the person said something in a later session than the first.
fn repeats(evidence: &[Evidence]) -> Vec<Millis> {
    let said = || evidence.iter().filter(|quote| quote.speaker == Speaker::User);
    let first = said().min_by_key(|quote| quote.time).map(|quote| &quote.session);
    said()
        .filter(|quote| Some(&quote.session) != first)
        .filter_map(|quote| Some(quote.time?.as_millisecond()))
        .collect()
}

pub(super) fn weeks<'a>(
    chances: &Chances,
    project: Option<&str>,
    lessons: &[LessonImpact],
    undecided: impl Iterator<Item = &'a Record>,
    firings: &[Firing],
) -> Result<Vec<Week>, Error> {
    let mut weeks: BTreeMap<Millis, Week> = BTreeMap::new();
    let mut count = |times: Vec<Millis>, counter: fn(&mut Week) -> &mut u32| {
        // The epoch began on a Thursday.
        let monday = |time: Millis| time - (time + 3 * DAY).rem_euclid(7 * DAY);
        times.into_iter().for_each(|time| *counter(weeks.entry(monday(time)).or_default()) += 1);
    };
    let turns = |stage| {
        let of = |&host| {
            chances.of(Activity { host, project: project.map(str::to_owned), command: None, stage })
        };
        Host::ALL.iter().map(of).collect::<Result<Vec<_>, Error>>().map(|all| all.concat())
    };
    count(turns(Stage::Observed)?, |week| &mut week.turns);
    count(turns(Stage::Scanned)?, |week| &mut week.turns_read_by_model);
    let installed = lessons
        .iter()
        .filter_map(|lesson| lesson.recurrence.as_ref())
        .flat_map(|own| repeats(&own.evidence));
    let is_here = |quote: &&Quote| {
        project.is_none_or(|own| {
            quote.place.project.as_ref().is_some_and(|its| same_project(own, its, &OsDisk))
        })
    };
    let proposed = undecided.flat_map(|record| {
        repeats(&Vec::from_iter(record.evidence.iter().filter(is_here).map(Evidence::of)))
    });
    count(Vec::from_iter(BTreeSet::from_iter(installed.chain(proposed))), |week| {
        &mut week.repeated
    });
    count(firings.iter().map(|firing| firing.time.as_millisecond()).collect(), |week| {
        &mut week.caught
    });
    let dated = |(monday, week)| Week {
        start: timestamp(monday).unwrap_or_default().strftime("%Y-%m-%d").to_string(),
        ..week
    };
    let older = weeks.len().saturating_sub(SHOWN_WEEKS);
    Ok(weeks.into_iter().skip(older).map(dated).collect())
}
