//! Runs that nobody starts: over the sessions that have ended or gone quiet, with the model that the
//! person has allowed, and within the daily limit.

use std::path::PathBuf;

use hermes_core::Host;
use hermes_core::conversation::round::Millis;
use hermes_staging::{Run, Store, read_note, update_note};
use serde::{Deserialize, Serialize};

use crate::pipeline::{self, Purpose};
use crate::schedule::{DAY, HOUR};
use crate::{Engine, Error, ModelSettings, Report, Request, Settings};

/// Terminals get killed or left open, so a session counts as over after this long.
pub const QUIET: Millis = HOUR / 4;

/// A session that cannot be finished in this time is left to a batch.
const PATIENCE: Millis = 7 * DAY;

/// A session that is to be learned from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Due {
    /// The agent.
    pub host: Host,
    /// Its id there.
    pub session: String,
    /// Its file, if it has one of its own.
    pub transcript: Option<PathBuf>,
    /// Its working directory.
    pub directory: Option<PathBuf>,
    /// The folder of the agent's history, which tells its profiles apart.
    pub profile: PathBuf,
    /// When it was last heard of.
    pub active: Millis,
    /// When it is due.
    pub at: Millis,
    /// Why.
    pub reason: Reason,
}

/// Why a session is due.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It will have been quiet.
    Quiet,
    /// It has ended.
    Ended,
    /// The person typed `/reflect`.
    Asked,
    /// It has been read offline, and the allowed model is there only while its agent runs.
    AwaitsAgent,
}

fn list_path(settings: &Settings) -> PathBuf {
    settings.home.join("due.json")
}

impl Due {
    /// A session as of now.
    pub fn new(settings: &Settings, host: Host, session: &str, reason: Reason) -> Self {
        let active = settings.now().as_millisecond();
        Self {
            host,
            session: session.to_owned(),
            transcript: None,
            directory: None,
            profile: settings.folders.of(host).data.clone(),
            active,
            at: if reason == Reason::Quiet { active + QUIET } else { active },
            reason,
        }
    }

    /// The sessions of these settings' profiles, the earliest first.
    pub fn list(settings: &Settings) -> Vec<Self> {
        let mut all: Vec<Self> = read_note(&list_path(settings));
        all.retain(|due| due.profile == settings.folders.of(due.host).data);
        all.sort_by_key(|due| due.at);
        all
    }

    /// Enters it in the place of its session's earlier entry. What the person asked for stays.
    pub fn enter(self, settings: &Settings) -> Result<(), Error> {
        Ok(update_note(&list_path(settings), |all: &mut Vec<Self>| {
            let is_replaced = |other: &Self| {
                (other.host, &other.session) == (self.host, &self.session)
                    && other.reason != Reason::Asked
            };
            all.retain(|other| !is_replaced(other) && self.active - other.active < PATIENCE);
            all.push(self);
        })?)
    }

    /// Replaces it, unless its session has been heard of meanwhile.
    fn replace(&self, next: Option<Self>, settings: &Settings) -> Result<(), Error> {
        Ok(update_note(&list_path(settings), |all: &mut Vec<Self>| {
            if let Some(at) = all.iter().position(|other| other == self) {
                all.splice(at..=at, next.filter(|next| next.at - next.active < PATIENCE));
            }
        })?)
    }

    /// Forgets the sessions of these agents.
    pub fn forget(settings: &Settings, hosts: &[Host]) -> Result<(), Error> {
        let path = list_path(settings);
        let forget = |all: &mut Vec<Self>| all.retain(|due| !hosts.contains(&due.host));
        if path.exists() {
            update_note(&path, forget)?;
        }
        Ok(())
    }

    /// When its transcript was last written.
    fn written(&self) -> Option<Millis> {
        let modified = self.transcript.as_ref()?.metadata().ok()?.modified().ok()?;
        Some(jiff::Timestamp::try_from(modified).ok()?.as_millisecond())
    }
}

/// Learns from a session that is due. Gives no report if there was nothing to do yet.
pub fn learn(engine: &Engine, due: &Due, request: &Request) -> Result<Option<Report>, Error> {
    let (settings, now) = (&engine.settings, engine.settings.now().as_millisecond());
    let busy_until = due.written().filter(|written| due.reason == Reason::Quiet && *written <= now);
    if let Some(at) = busy_until.map(|written| written + QUIET).filter(|at| *at > now) {
        return due.replace(Some(Due { at, ..due.clone() }), settings).map(|()| None);
    }
    if due.transcript.as_ref().is_some_and(|path| !path.exists()) {
        return due.replace(None, settings).map(|()| None);
    }
    let request = Request {
        session: due.transcript.is_none().then(|| due.session.clone()),
        session_directory: due.directory.clone(),
        paths: due.transcript.iter().cloned().collect(),
        is_over: matches!(due.reason, Reason::Ended | Reason::AwaitsAgent),
        ..request.clone()
    };
    // Whoever types a command gets the model that the command would use.
    let outcome = match due.reason == Reason::Asked && settings.model.names_model() {
        true => engine.reflect(&Request { hosts: vec![due.host], ..request }),
        false => run(engine, due.host, &request),
    };
    let is_left =
        |report: &Report| report.interrupted || report.rounds.deferred + report.unextracted > 0;
    let awaits_agent = !engine.has_lent_model() && needs_agent(settings, due.host);
    let reason = if due.reason == Reason::Asked { Reason::Quiet } else { due.reason };
    let next = match &outcome {
        _ if awaits_agent => Some(Due { reason: Reason::AwaitsAgent, ..due.clone() }),
        Ok(report) if !is_left(report) => None,
        _ => Some(Due { at: now + HOUR, reason, ..due.clone() }),
    };
    due.replace(next, settings)?;
    outcome.map(Some)
}

/// Whether the model that is allowed for an agent's history is one that the agent lends.
pub fn needs_agent(settings: &Settings, host: Host) -> bool {
    settings.allowed(host).is_some_and(|allowed| allowed.model.is_none())
}

/// Whether a model may be sent an agent's history unasked.
pub fn has_allowed_model(settings: &Settings, host: Host) -> bool {
    settings.allowed(host).is_some()
}

/// Analyses what a request names of one agent's history, with the allowed model or else offline.
pub fn run(engine: &Engine, host: Host, request: &Request) -> Result<Report, Error> {
    let allowed = engine.settings.allowed(host);
    let configured = &engine.settings.model;
    let model = allowed.and_then(|allowed| allowed.model.clone()).unwrap_or_default();
    let model = ModelSettings {
        timeout_seconds: configured.timeout_seconds,
        concurrency: configured.concurrency,
        ..model
    };
    let daily_tokens = engine.settings.setup.consent.as_ref().map(|consent| consent.daily_tokens);
    let request = Request {
        hosts: vec![host],
        own_profile: true,
        offline: allowed.is_none(),
        daily_tokens,
        ..request.clone()
    };
    pipeline::run(&engine.with_model(model), &request, Purpose::Learn).inspect_err(|error| {
        // Nobody is watching, so it is kept for the next start to tell.
        let mut run = Run::default();
        (run.time, run.command) = (engine.settings.now(), Purpose::Learn.command().to_owned());
        run.failure = Some(format!("{error}. {}", error.hint()));
        let _ = Store::open(&engine.settings.home)
            .and_then(|store| store.save_run(store.next_run()?, &run));
    })
}
