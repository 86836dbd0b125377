//! What a run is asked to do.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use hermes_core::Host;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use tokio_util::sync::CancellationToken;

use crate::{Error, Settings};

/// The options of [`reflect`](crate::Engine::reflect) and [`batch`](crate::Engine::batch).
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// Transcripts, folders or databases to read in place of the history on this machine.
    pub paths: Vec<PathBuf>,
    /// Only these agents; none means all.
    pub hosts: Vec<Host>,
    /// Only the project that holds this folder.
    pub project: Option<PathBuf>,
    /// Only the session with this id.
    pub session: Option<String>,
    /// For `reflect`, only the session that the person was last active in.
    pub last: bool,
    /// The working directory of a `session` whose host did not record one.
    pub session_directory: Option<PathBuf>,
    /// Only sessions that were active at or after this time.
    pub since: Option<Timestamp>,
    /// How long a session must have been idle for a batch, in place of the configured time.
    pub idle_hours: Option<u32>,
    /// Use no model, even if one is named or lent.
    pub offline: bool,
    /// The most tokens to spend, in place of the configured budget.
    pub budget: Option<u64>,
    /// Send and store nothing; report the scan requests that would be sent.
    pub dry_run: bool,
    /// Stops the run, which keeps what is finished.
    pub cancel: CancellationToken,
    /// Is told how far the run has come, from several threads at once and so not always in order.
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// Leave out Hermes Agent's other profiles, which may be meant for other providers.
    pub(crate) own_profile: bool,
    /// The sessions have ended, so a last round will get no reply.
    pub(crate) is_over: bool,
    /// The most that runs of this kind may spend in a day.
    pub(crate) daily_tokens: Option<u64>,
}

impl Request {
    /// A request to read these transcripts, folders or databases.
    pub fn for_paths(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub(crate) fn report(&self, stage: &'static str, done: usize, total: usize) {
        if let Some(progress) = &self.progress {
            progress(Progress { stage, done, total });
        }
    }

    /// A warning and no error, since history may come from a folder that is gone or elsewhere.
    pub(crate) fn missing_project(&self, settings: &Settings) -> Option<String> {
        let folder = settings.absolute(self.project.as_ref()?);
        (!folder.is_dir())
            .then(|| format!("{} is not a folder; check the name of the project", folder.display()))
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("paths", &self.paths)
            .field("dry_run", &self.dry_run)
            .finish_non_exhaustive()
    }
}

/// How far a run has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing, in a few words for a person.
    pub stage: &'static str,
    /// Steps done in this stage.
    pub done: usize,
    /// Steps in this stage; 0 if that is not known.
    pub total: usize,
}

/// A timestamp, or a date, which is taken in UTC.
pub(crate) fn parse_time(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| {
        Some(
            text.parse::<jiff::civil::DateTime>()
                .ok()?
                .to_zoned_datetime(TimeZone::UTC)
                .ok()?
                .timestamp(),
        )
    })
}

/// A date, a timestamp, or a span before `now` such as `30d`.
pub fn parse_since(text: &str, now: Timestamp) -> Result<Timestamp, Error> {
    let ago = || {
        Some(
            now.to_zoned_datetime(TimeZone::UTC)
                .checked_sub(text.parse::<Span>().ok()?.abs())
                .ok()?
                .timestamp(),
        )
    };
    parse_time(text).or_else(ago).ok_or_else(|| {
        Error::usage(
            format!("`{text}` is not a time"),
            "Give a date such as 2026-03-01, or a span such as 30d or 12h.",
        )
    })
}
