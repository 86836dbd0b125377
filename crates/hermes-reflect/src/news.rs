//! What the person has not been told yet.

use hermes_staging::{LessonQuery, Run, Status, Store};

use crate::{Engine, Error, Settings};

/// How far back a run that asked a model or failed is looked for.
const RECENT_RUNS: u32 = 50;

/// What is new since the person was last told.
#[derive(Debug, Clone, Default)]
pub struct News {
    /// The strongest new pending proposal: its position among all, from 1, and its title.
    pub first: Option<(usize, String)>,
    /// All pending proposals.
    pub pending: usize,
    /// The lessons of the working directory's project whose triggers newly await approval.
    pub triggers: Vec<String>,
    /// Why the last run failed.
    pub failure: Option<String>,
}

fn last_attempt(store: &Store) -> Result<Option<Run>, hermes_staging::Error> {
    Ok(store.runs(RECENT_RUNS)?.into_iter().find(|run| run.calls > 0 || run.failure.is_some()))
}

/// Why the latest run that tried a model failed, if it did. Nothing is changed.
pub fn last_failure(settings: &Settings) -> Option<String> {
    last_attempt(&Store::peek(&settings.home).ok()?).ok()??.failure
}

/// Gives the news, and counts it as told.
pub fn take_news(engine: &Engine) -> Result<News, Error> {
    engine.with_queue(|store, queue| {
        store.atomically(|| {
            let is_new = |name: &str, value| {
                Ok::<_, hermes_staging::Error>(store.swap(name, value)? != Some(value))
            };
            let pending = queue.ranked(Status::Pending);
            let mut news = News { pending: pending.len(), ..News::default() };
            for record in pending {
                if is_new(&format!("announced {}", record.id), 1)? && news.first.is_none() {
                    let position = queue.records().iter().position(|other| other.id == record.id);
                    news.first = position.map(|at| (at + 1, record.title.clone()));
                }
            }
            let mut here = LessonQuery::default();
            here.project = Some(engine.settings.directory.clone());
            for lesson in
                queue.lessons(&here).into_iter().filter(|lesson| !lesson.trigger_is_approved)
            {
                let name = lesson
                    .trigger
                    .map(|trigger| format!("announced {} {}", lesson.id, trigger.as_options()));
                if name.map_or(Ok(false), |name| is_new(&name, 1))? {
                    news.triggers.push(lesson.id);
                }
            }
            if let Some(Run { time, failure: Some(cause), .. }) = last_attempt(store)? {
                news.failure = is_new("announced failure", time.as_millisecond())?.then_some(cause);
            }
            Ok(news)
        })
    })
}

/// Stores a number for all processes to see, and gives the one that it replaces.
pub fn swap_mark(engine: &Engine, name: &str, value: i64) -> Result<Option<i64>, Error> {
    Ok(Store::open(&engine.settings.home)?.swap(name, value)?)
}
