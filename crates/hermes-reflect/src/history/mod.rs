//! Finds conversations and streams them through the parsers.

mod discover;
mod file;
mod hermes_db;
mod host_db;
pub(crate) mod listing;
mod opencode_db;
mod opencode_folder;
mod records;
pub(crate) mod survey;
pub(crate) mod templates;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use hermes_core::parse::{Event, PARSER_VERSION};
use hermes_core::round::Author;

pub(crate) use self::discover::Finder;
pub(crate) use self::host_db::OwnSqlite;
pub use self::host_db::{DriverError, HostDb};
use crate::{Report, Skipped};

/// Something that is read as a unit, and skipped as a unit when it has not changed.
pub(crate) struct Source {
    /// The file or database.
    pub path: PathBuf,
    /// Whether the person named it, or a folder above it.
    pub named: bool,
    kind: SourceKind,
}

enum SourceKind {
    File,
    OpenCodeFolder,
    OpenCodeDb(opencode_db::Stored),
    HermesDb(Box<hermes_db::Stored>),
}

/// Hands parsed events on, and collects what could not be read.
pub(crate) struct Sink<'a> {
    visit: &'a mut dyn FnMut(Event) -> ControlFlow<()>,
    events: Vec<Event>,
    /// By cause: how often, and where first.
    damage: BTreeMap<String, (usize, String)>,
    stopped: bool,
}

impl Sink<'_> {
    fn flush(&mut self) -> ControlFlow<()> {
        for event in self.events.drain(..) {
            self.stopped = self.stopped || (self.visit)(event).is_break();
        }
        if self.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn damaged(&mut self, cause: impl ToString, place: impl FnOnce() -> String) {
        self.damage.entry(cause.to_string()).or_insert_with(|| (0, place())).0 += 1;
    }

    fn damage(&self) -> Vec<String> {
        let describe = |(cause, (count, first)): (&String, &(usize, String))| match count {
            1 => format!("{first} is {cause}"),
            _ => format!("{first} and {} more are {cause}", count - 1),
        };
        self.damage.iter().map(describe).collect()
    }
}

/// A file's size and time, which change when it does.
fn file_stamp(path: &Path) -> Option<String> {
    let metadata =
        path.metadata().ok().filter(|metadata| metadata.is_file() || metadata.is_dir())?;
    Some(format!(
        "{} {}",
        metadata.len(),
        metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos()
    ))
}

impl Source {
    /// For a session in a Hermes Agent database, the one that it branches from or continues.
    pub fn copied_from(&self) -> Option<&str> {
        match &self.kind {
            SourceKind::HermesDb(stored) => stored.copied_from(),
            _ => None,
        }
    }

    /// Whether it is a session of a Hermes Agent home other than this one.
    pub fn is_of_another_profile(&self, home: &Path) -> bool {
        matches!(self.kind, SourceKind::HermesDb(_))
            && !self.named
            && self.path.parent() != Some(home)
    }

    /// The id of its only session, where that is known without reading it.
    pub fn session_id(&self) -> Option<&str> {
        match &self.kind {
            SourceKind::File => None,
            SourceKind::OpenCodeFolder => self.path.file_stem()?.to_str(),
            SourceKind::OpenCodeDb(stored) => Some(stored.id()),
            SourceKind::HermesDb(stored) => Some(stored.id()),
        }
    }

    /// Its name in the ledger.
    pub fn name(&self) -> String {
        format!("{}#{}", self.path.display(), self.session_id().unwrap_or_default())
    }

    /// Changes whenever the source or its parser does; `None` if that cannot be told.
    pub fn stamp(&self) -> Option<String> {
        let stamp = match &self.kind {
            SourceKind::File | SourceKind::OpenCodeFolder => file_stamp(&self.path)?,
            SourceKind::OpenCodeDb(stored) => stored.stamp.clone(),
            SourceKind::HermesDb(stored) => stored.stamp.clone(),
        };
        Some(format!("{PARSER_VERSION} {stamp}"))
    }

    /// Streams its events to `visit`. Gives the damage that was skipped, or why it is unreadable.
    pub fn read(
        &self,
        db: &dyn HostDb,
        visit: &mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Vec<String>, String> {
        let mut sink = Sink { visit, events: Vec::new(), damage: BTreeMap::new(), stopped: false };
        match &self.kind {
            SourceKind::File => file::read(&self.path, self.named, &mut sink)?,
            SourceKind::OpenCodeFolder => opencode_folder::read(&self.path, &mut sink)?,
            SourceKind::OpenCodeDb(stored) => stored.read(db, &self.path, &mut sink)?,
            SourceKind::HermesDb(stored) => stored.read(db, &self.path, &mut sink)?,
        }
        let _ = sink.flush();
        Ok(sink
            .damage()
            .into_iter()
            .map(|damage| format!("{}: {damage}; the rest was read", self.path.display()))
            .collect())
    }

    /// Reports the damage of a read, and why a named file gave no round; a store may well have
    /// empty sessions. False if the source is skipped.
    pub fn report_troubles(
        &self,
        rounds: usize,
        author: Option<&Author>,
        damage: Vec<String>,
        report: &mut Report,
    ) -> bool {
        let is_silent = rounds == 0 && self.named && self.session_id().is_none();
        let is_skipped = is_silent && author != Some(&Author::Agent);
        if is_skipped {
            let readable = if damage.is_empty() { "" } else { " that can be read" };
            let reason = format!("it has a known format, but holds no conversation{readable}");
            self.report_skipped(reason, report);
        } else if is_silent {
            let path = self.path.display();
            report
                .warnings
                .push(format!("{path}: a subagent's transcript, with no turn of a person"));
        }
        report.warnings.extend(damage);
        !is_skipped
    }

    pub fn report_skipped(&self, reason: String, report: &mut Report) {
        report.skipped.push(Skipped { path: self.path.clone(), reason });
    }
}
