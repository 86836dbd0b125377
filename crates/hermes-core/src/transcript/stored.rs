//! Sessions that are kept in a database or spread over a folder, and not in a file of their own.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use super::{Event, HostDb};
use crate::disk::Disk;

/// Each session of a store or why it cannot be read; or why the store cannot be read at all.
pub type StoredSessions = Result<Vec<Result<Box<dyn StoredSession>, String>>, String>;

/// A session that is known without having been read.
pub trait StoredSession: Send + Sync {
    /// The agent's id for it.
    fn id(&self) -> &str;

    /// Its database, or the file that describes it.
    fn path(&self) -> &Path;

    /// Changes whenever the session does; `None` if its file does that.
    fn stamp(&self) -> Option<&str>;

    /// The session that it branches from or continues.
    fn copied_from(&self) -> Option<&str> {
        None
    }

    /// Streams its events, or says why it cannot be read.
    fn read(&self, driver: &dyn HostDb, disk: &dyn Disk, sink: &mut Sink) -> Result<(), String>;
}

/// Hands parsed events on, and collects what could not be read.
pub struct Sink<'a> {
    visit: &'a mut dyn FnMut(Event) -> ControlFlow<()>,
    /// What has been parsed since the last [`flush`](Self::flush).
    pub events: Vec<Event>,
    /// By cause: how often, and where first.
    damage: BTreeMap<String, (usize, String)>,
    /// What was not understood, in the first session of which that is much.
    pub drift: Option<String>,
    stopped: bool,
}

impl<'a> Sink<'a> {
    /// A sink that hands events to `visit`, until that breaks.
    pub fn new(visit: &'a mut dyn FnMut(Event) -> ControlFlow<()>) -> Self {
        Self { visit, events: Vec::new(), damage: BTreeMap::new(), drift: None, stopped: false }
    }

    /// Hands the events on. It breaks once no more are wanted.
    pub fn flush(&mut self) -> ControlFlow<()> {
        for event in self.events.drain(..) {
            match event {
                Event::Drift(sentence) => self.drift = self.drift.take().or(Some(sentence)),
                event => self.stopped = self.stopped || (self.visit)(event).is_break(),
            }
        }
        if self.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Notes something that could not be read.
    pub fn damaged(&mut self, cause: impl ToString, place: impl FnOnce() -> String) {
        self.damage.entry(cause.to_string()).or_insert_with(|| (0, place())).0 += 1;
    }

    /// A line for each cause of damage.
    pub fn damage(&self) -> Vec<String> {
        let describe = |(cause, (count, first)): (&String, &(usize, String))| match count {
            1 => format!("{first} is {cause}"),
            _ => format!("{first} and {} more are {cause}", count - 1),
        };
        self.damage.iter().map(describe).collect()
    }
}
