//! Answers an agent's hook events, whether a command or a plugin of ours brings them.

mod guard;
mod learning;
pub(crate) mod session;
mod typed;

use std::io::{Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

pub(crate) use hermes_core::hosts::Answer;
use hermes_core::hosts::{Event, Moment, agent};
use hermes_core::text::printable;
use hermes_reflect::internal::{read_note, setup, update_note};
use hermes_reflect::{Host, Settings, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::calls::App;
use crate::{Failure, Surroundings};

/// An agent says how a session was started within this much of its transcript.
const HEADER_BYTES: u64 = 4096;

/// When an agent's hook last ran, and in which version.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Heartbeat {
    /// When.
    pub time: Timestamp,
    /// Our version.
    pub version: String,
}

impl Heartbeat {
    fn path(settings: &Settings, host: Host) -> PathBuf {
        settings.home.join("hooks").join(format!("{host}.json"))
    }

    /// `None` if it has never run.
    pub fn last(settings: &Settings, host: Host) -> Option<Self> {
        read_note(&Self::path(settings, host))
    }

    fn note(settings: &Settings, host: Host) -> Result<(), Failure> {
        let now = Self { time: settings.now(), version: env!("CARGO_PKG_VERSION").to_owned() };
        Ok(update_note(&Self::path(settings, host), |last| *last = Some(now))?)
    }
}

/// What `hook HOST` prints for an event. Whatever goes wrong, that is nothing, and the agent goes on.
pub fn respond(
    surroundings: &Surroundings,
    host: Host,
    name: Option<&str>,
    input: &str,
) -> Option<Value> {
    let event = Event::new(host, name, serde_json::from_str(input).ok()?)?;
    let answer =
        catch_unwind(AssertUnwindSafe(|| answer(surroundings, &event, false))).ok()?.ok()?;
    (answer != Answer::default()).then(|| (agent(host).hooks.print)(&event, &answer))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PluginEvent {
    host: Host,
    /// The host's name for it.
    name: String,
    /// In the form that Claude Code has.
    fields: Value,
}

pub(crate) fn in_plugin(app: &App, given: PluginEvent) -> Result<Answer, Failure> {
    let event = Event::new(given.host, Some(&given.name), given.fields);
    Ok(event.and_then(|event| answer(app.surroundings, &event, true).ok()).unwrap_or_default())
}

/// A plugin may be there for its commands alone, so it learns by itself only once `setup` says so.
fn answer(
    surroundings: &Surroundings,
    event: &Event,
    needs_setup: bool,
) -> Result<Answer, Failure> {
    if surroundings.is_analysis() || event.is_misdirected(&surroundings.variables) {
        return Ok(Answer::default());
    }
    let folder = event
        .directory()
        .filter(|folder| folder.is_absolute())
        .unwrap_or_else(|| surroundings.directory.clone());
    if event.moment.is_at_tool() {
        return Ok(guard::answer(&surroundings.settings()?, event, &folder));
    }
    let surroundings = &Surroundings { directory: folder, ..surroundings.clone() };
    let (app, commands) = (App::new(surroundings), agent(event.host).hooks.commands.as_ref());
    let mut answer =
        match commands.and_then(|commands| (commands.typed)(event, &surroundings.variables)) {
            Some(command) => typed::answer(&app, event, command),
            None => {
                let refusal =
                    guard::answer(app.engine()?.settings(), event, &surroundings.directory).refusal;
                Answer { refusal, ..keep_up(&app, event, needs_setup).unwrap_or_default() }
            }
        };
    for text in [&mut answer.refusal, &mut answer.for_person].into_iter().flatten() {
        *text = printable(&typed::in_words_of(event.host, text)).into_owned();
    }
    Ok(answer)
}

/// Notes a session for learning, and gives what waits to be told in it.
fn keep_up(app: &App, event: &Event, needs_setup: bool) -> Result<Answer, Failure> {
    let settings = app.engine()?.settings();
    Heartbeat::note(settings, event.host)?;
    let header = || transcript_part(event, HEADER_BYTES, false);
    let is_attended =
        !(agent(event.host).hooks.is_unattended)(event, &app.surroundings.variables, &header);
    let mut answer = session::deliver(settings, event)?;
    if is_attended && (!needs_setup || setup(settings).agents.contains_key(&event.host)) {
        learning::note(app, event)?;
    }
    // News is told once, so it waits for an agent that can show it.
    if is_attended && event.moment == Moment::Start && agent(event.host).hooks.shows_messages {
        answer.for_person = crate::chat::news(app)?.map(|notice| notice.text);
    }
    Ok(answer)
}

/// Up to `length` bytes from the start or the end of a session's transcript.
fn transcript_part(event: &Event, length: u64, is_the_end: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = event.transcript().filter(|path| path.is_file()).map(|path| {
        let mut file = std::fs::File::open(path)?;
        let start = if is_the_end { file.metadata()?.len().saturating_sub(length) } else { 0 };
        file.seek(SeekFrom::Start(start))?;
        file.take(length).read_to_end(&mut bytes)
    });
    bytes
}
