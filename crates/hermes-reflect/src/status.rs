//! The queue, the recent runs and what was learned, at a glance.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hermes_core::Host;
use hermes_core::artifact::lesson::Kind;
use hermes_staging::{Run, Status};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Engine, Error, schedule};

const RECENT_RUNS: u32 = 10;
const RECENT_DAYS: usize = 14;

/// The state of a home.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Overview {
    /// Staged proposals.
    pub pending: usize,
    /// Those of them that are stale.
    pub stale: usize,
    /// Proposals that wait for room in the queue.
    pub waiting: usize,
    /// Proposals that are held back as not sure enough.
    pub held: usize,
    /// Lessons that were approved here and that an agent loads.
    pub approved: usize,
    /// Rejected and dismissed proposals.
    pub rejected: usize,
    /// Nominated rounds that wait for a second sighting or for extraction.
    pub nominations: usize,
    /// The latest runs, newest first.
    pub runs: Vec<Run>,
    /// What models were asked on each of the latest days that they were, newest first.
    pub usage_by_day: Vec<Usage>,
    /// What they were asked in all.
    pub usage: Usage,
    /// The daily limit of runs that start by themselves; `None` if those use no model.
    pub daily_tokens: Option<u64>,
    /// How much of it is spent today.
    pub daily_tokens_spent: u64,
    /// The sessions that lessons came from, latest first.
    pub sessions: Vec<SessionLessons>,
    /// When the next weekly batch is due; `None` if it is off, or no plugin is there to run it.
    #[schemars(with = "Option<String>")]
    pub next_batch: Option<Timestamp>,
}

/// What models were asked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    /// The day in UTC, as `2026-03-01`; `None` for the sum of all.
    pub day: Option<String>,
    /// Tokens sent.
    pub input_tokens: u64,
    /// Tokens received.
    pub output_tokens: u64,
    /// Whether the counts are partly estimates.
    pub estimated: bool,
    /// The costs that providers reported, in millionths of a US dollar.
    pub microdollars: Option<u64>,
}

impl Usage {
    fn add(&mut self, run: &Run) {
        self.input_tokens = self.input_tokens.saturating_add(run.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(run.output_tokens);
        self.estimated |= run.estimated;
        self.microdollars =
            self.microdollars.into_iter().chain(run.microdollars).reduce(u64::saturating_add);
    }
}

/// What was learned from one session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionLessons {
    /// The agent.
    pub host: Host,
    /// The host's id of the session.
    pub session: String,
    /// The project that it was in.
    pub project: Option<PathBuf>,
    /// The installed and undecided lessons that cite it.
    pub lessons: Vec<Learned>,
}

/// A lesson in short.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Learned {
    /// The proposal's id.
    pub id: String,
    /// What it says.
    pub kind: Kind,
    /// One line.
    pub title: String,
    /// Where it stands.
    pub status: Status,
}

impl Engine {
    /// The queue, the recent runs, the lessons by session, and the next batch.
    pub fn status(&self) -> Result<Overview, Error> {
        self.with_queue(|store, queue| {
            let records = queue.records();
            let mut sessions = BTreeMap::new();
            for record in records.iter().filter(|r| {
                matches!(r.status(), Status::Approved | Status::Pending | Status::Waiting)
            }) {
                let learned = Learned {
                    id: record.id.clone(),
                    kind: record.kind,
                    title: record.title.clone(),
                    status: record.status(),
                };
                for place in record.evidence.iter().map(|quote| &quote.place) {
                    let (time, project, lessons) = sessions
                        .entry((place.host, place.session.clone()))
                        .or_insert((None, None, Vec::new()));
                    *time = place.time.max(*time);
                    *project = project.take().or(place.project.as_ref().map(PathBuf::from));
                    if !lessons.contains(&learned) {
                        lessons.push(learned.clone());
                    }
                }
            }
            let mut sessions: Vec<_> = sessions.into_iter().collect();
            sessions.sort_by_key(|(_, (time, ..))| std::cmp::Reverse(*time));
            let (mut usage, mut days) = (Usage::default(), BTreeMap::new());
            for run in store.paid_runs()? {
                let day = Some(run.time.strftime("%Y-%m-%d").to_string());
                days.entry(day.clone()).or_insert(Usage { day, ..Usage::default() }).add(&run);
                usage.add(&run);
            }
            Ok(Overview {
                usage_by_day: days.into_values().rev().take(RECENT_DAYS).collect(),
                usage,
                daily_tokens: self
                    .settings
                    .setup
                    .consent
                    .as_ref()
                    .map(|consent| consent.daily_tokens),
                daily_tokens_spent: crate::pipeline::spent_today(store, self.settings.now())?,
                pending: queue.count(Status::Pending),
                stale: queue.count_stale(),
                waiting: queue.count(Status::Waiting),
                held: queue.count(Status::Held),
                approved: queue.in_force().len(),
                rejected: queue.count(Status::Rejected) + queue.count(Status::Dismissed),
                nominations: store.nominations()?.len(),
                runs: store.runs(RECENT_RUNS)?,
                sessions: sessions
                    .into_iter()
                    .map(|((host, session), (_, project, lessons))| SessionLessons {
                        host,
                        session,
                        project,
                        lessons,
                    })
                    .collect(),
                next_batch: schedule::next_batch(store, &self.settings)?
                    .filter(|_| self.settings.config.batch.weekly),
            })
        })
    }
}
