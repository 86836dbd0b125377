//! The approved triggers, copied into a small file for hooks, which run before every tool call and
//! so open no database. Only once one matches is it checked against the agents' files.

use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::lesson::Scope;
use hermes_core::text::clean;
use hermes_core::trigger::Trigger;
use serde::{Deserialize, Serialize};

use crate::queue::State;
use crate::queue::transaction::Transaction;
use crate::{Context, Error, Record, Status, files};

const FILE_NAME: &str = "armed.json";

/// A trigger that the person has approved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Armed {
    /// Its lesson's id.
    pub id: String,
    /// Its lesson's words, or a skill's title.
    pub lesson: String,
    /// The main checkout of the project that it is for; `None` for all.
    pub project: Option<String>,
    /// Whether the project's triggers file has to have it too.
    pub is_shared: bool,
    /// The only agents that it is about; none means all.
    pub hosts: Vec<Host>,
    /// The trigger.
    pub trigger: Trigger,
}

impl Armed {
    /// All of a home's; none if they cannot be read.
    pub fn load(home: &Path) -> Vec<Self> {
        std::fs::read(home.join(FILE_NAME))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    /// A retired lesson's stay, since another branch may still have it.
    fn of(record: &Record) -> Vec<Self> {
        let private = record
            .installation()
            .filter(|own| own.scope != Scope::Project && record.status() == Status::Approved);
        let private = private
            .zip(record.trigger.as_ref())
            .map(|(own, trigger)| (own.project.clone(), false, trigger));
        let shared =
            record.trusted.iter().map(|(project, trigger)| (Some(project.clone()), true, trigger));
        let armed = |(project, is_shared, trigger): (_, _, &Trigger)| Self {
            id: record.id.clone(),
            lesson: clean(&if record.is_skill() { record.title.clone() } else { record.lesson() }),
            project,
            is_shared,
            hosts: record
                .installation()
                .filter(|_| record.host_bound)
                .map(|own| own.hosts.clone())
                .unwrap_or_default(),
            trigger: trigger.clone(),
        };
        shared.chain(private).map(armed).collect()
    }

    pub(crate) fn save(home: &Path, records: &[Record]) -> Result<(), Error> {
        let (path, all) = (home.join(FILE_NAME), Vec::from_iter(records.iter().flat_map(Self::of)));
        let bytes = (!all.is_empty()).then(|| serde_json::to_vec(&all)).transpose()?;
        match bytes {
            _ if files::read(&path)? == bytes => Ok(()),
            Some(bytes) => files::write_copy(&path, &bytes),
            None => files::remove(&path),
        }
    }

    /// What is broken in the working directory's rules files and triggers file, a sentence each.
    pub fn damage(context: Context) -> Vec<String> {
        let state = State::new(context, PathBuf::new(), Vec::new());
        let files = Transaction::new(&state);
        files.damaged(files.here().as_deref()).into_iter().map(|flaw| flaw.text).collect()
    }

    /// For each trigger and the checkout that it would act in, its lesson's words as the files have
    /// them; `None` if they no longer have the lesson, or have another trigger for it.
    pub fn confirm(context: Context, candidates: &[(&Self, Option<&Path>)]) -> Vec<Option<String>> {
        let state = State::new(context, PathBuf::new(), Vec::new());
        let files = Transaction::new(&state);
        let confirm = |&(armed, site): &(&Self, Option<&Path>)| {
            let entry =
                files.trigger_entry(&armed.id, site).filter(|entry| entry.trigger == armed.trigger);
            let words = if armed.is_shared { entry?.lesson } else { armed.lesson.clone() };
            files.words_in_files(&armed.id, &words, site).map(|words| clean(&words))
        };
        candidates.iter().map(confirm).collect()
    }
}
