//! What is kept of an open session, in a small file of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use hermes_core::hosts::{Answer, Event, Moment};
use hermes_core::text::fingerprint;
use hermes_core::trigger::Progress;
use hermes_reflect::internal::{read_note, update_note};
use hermes_reflect::{Host, Settings};
use serde::{Deserialize, Serialize};

use super::typed::looks_like_ours;
use crate::Failure;

/// The file of a session that has been silent this long is removed.
const KEPT: Duration = Duration::from_secs(7 * 86_400);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    /// What the model is told with the next prompt.
    pub for_model: Vec<String>,
    /// What the person is told at the next chance.
    pub for_person: Vec<String>,
    /// What the model is told once the current call has run.
    pub after_call: Vec<String>,
    /// The reminders that it has had.
    pub reminded: BTreeSet<String>,
    /// What it owes each trigger before it may finish.
    pub progress: BTreeMap<String, Progress>,
    /// The turn in which it was sent back, until that turn ends.
    pub sent_back_in: Option<String>,
}

pub(crate) struct Session(PathBuf);

impl Session {
    pub fn of(settings: &Settings, host: Host, id: &str) -> Self {
        Self(settings.home.join("sessions").join(format!("{host}-{}.json", fingerprint(&[id]))))
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    pub fn read(&self) -> Notes {
        read_note(&self.0)
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut Notes) -> R) -> Result<R, Failure> {
        Ok(update_note(&self.0, change)?)
    }
}

/// Takes what waits to be told at this event.
pub(super) fn deliver(settings: &Settings, event: &Event) -> Result<Answer, Failure> {
    if matches!(event.moment, Moment::Start | Moment::End) {
        remove_old(settings);
    }
    let session = event.session().map(|id| Session::of(settings, event.host, id));
    // A command of ours is about to be stopped, and what goes with it would be lost.
    let is_sent = event.moment == Moment::Prompt && !looks_like_ours(event);
    let Some(session) =
        session.filter(|own| own.exists() && (is_sent || event.moment == Moment::Finish))
    else {
        return Ok(Answer::default());
    };
    let take = |lines: &mut Vec<String>| {
        Some(std::mem::take(lines).join("\n")).filter(|text| !text.is_empty())
    };
    session.update(|notes| Answer {
        refusal: None,
        for_model: if is_sent { take(&mut notes.for_model) } else { None },
        for_person: take(&mut notes.for_person),
    })
}

fn remove_old(settings: &Settings) {
    for file in settings.home.join("sessions").read_dir().into_iter().flatten().flatten() {
        let modified = file.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT)) {
            let _ = std::fs::remove_file(file.path());
        }
    }
}
