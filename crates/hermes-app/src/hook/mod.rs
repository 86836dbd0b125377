//! Answers an agent's hook events, whether a command or a plugin of ours brings them.

mod learning;
pub(crate) mod session;
mod typed;

use std::io::Read;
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
    if surroundings.is_analysis() {
        return Ok(Answer::default());
    }
    let directory = event.directory().filter(|folder| folder.is_absolute());
    let surroundings = &Surroundings {
        directory: directory.unwrap_or_else(|| surroundings.directory.clone()),
        ..surroundings.clone()
    };
    let (app, hooks) = (App::new(surroundings), &agent(event.host).hooks);
    let commands = hooks.commands.as_ref();
    let mut answer =
        match commands.and_then(|commands| (commands.typed)(event, &surroundings.variables)) {
            Some(command) => typed::answer(&app, event, command),
            None => {
                let settings = app.engine()?.settings();
                Heartbeat::note(settings, event.host)?;
                let is_attended =
                    !(hooks.is_unattended)(event, &surroundings.variables, &|| header(event));
                let is_on = !needs_setup || setup(settings).agents.contains_key(&event.host);
                let mut answer = session::deliver(settings, event)?;
                if is_attended && is_on {
                    learning::note(&app, event)?;
                }
                if is_attended && event.moment == Moment::Start {
                    answer.for_person = crate::chat::news(&app)?.map(|notice| notice.text);
                }
                answer
            }
        };
    for text in [&mut answer.refusal, &mut answer.for_person].into_iter().flatten() {
        *text = printable(&typed::in_words_of(event.host, text)).into_owned();
    }
    Ok(answer)
}

fn header(event: &Event) -> Vec<u8> {
    let (file, mut bytes) =
        (event.transcript().and_then(|path| std::fs::File::open(path).ok()), Vec::new());
    file.into_iter().for_each(|file| drop(file.take(HEADER_BYTES).read_to_end(&mut bytes)));
    bytes
}
