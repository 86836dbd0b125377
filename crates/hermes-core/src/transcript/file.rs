//! A file of JSON records, whose agent is told from its content.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;

use super::{Damage, Event, extent, json};
use crate::conversation::round::Millis;
use crate::disk::Disk;
use crate::hosts::agents;

/// A transcript's file, for what its records do not say.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// The name of a session whose records carry no id.
    pub name: &'a str,
    /// Where it is.
    pub path: &'a Path,
    /// When it was last written.
    pub modified: Option<Millis>,
    /// The files around it, if there are any.
    pub disk: Option<&'a dyn Disk>,
}

impl<'a> Origin<'a> {
    /// For records that come from no file.
    pub fn named(name: &'a str) -> Self {
        Self { name, path: Path::new(name), modified: None, disk: None }
    }

    /// The text of the nearest file of this name, in its folder or up to two above that.
    pub(crate) fn text_above(&self, name: &str) -> Option<String> {
        self.path
            .ancestors()
            .skip(1)
            .take(3)
            .find_map(|folder| self.disk?.text(&folder.join(name)).ok())
    }
}

/// Reads one agent's records.
pub trait Parser {
    /// Reads a record.
    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()>;

    /// Reads a line that has been neither checked nor decoded, which saves two passes. False if it
    /// did not.
    fn skim(&mut self, _line: &[u8], _out: &mut Vec<Event>) -> bool {
        false
    }

    /// Learns that another file has undone the records from this position on.
    fn undo_from(&mut self, _position: u64) {}

    /// Whether a record holds a part of the conversation, so that failing to read it is damage.
    fn is_message(&self, record: &Probe) -> bool;

    /// Gives the rounds that are still held.
    fn finish(self: Box<Self>, out: &mut Vec<Event>);
}

/// The outermost fields of a record, which tell formats apart.
pub struct Probe<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Probe<'a> {
    fn of(record: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(record).map(Self)
    }

    /// Whether it has the field, even as null.
    pub(crate) fn names(&self, field: &str) -> bool {
        self.0.contains_key(field)
    }

    /// Whether the field has a value.
    pub(crate) fn has(&self, field: &str) -> bool {
        self.0.get(field).is_some_and(|value| value.get() != "null")
    }

    pub(crate) fn value(&self, field: &str) -> Value {
        self.0
            .get(field)
            .and_then(|value| serde_json::from_str(value.get()).ok())
            .unwrap_or_default()
    }

    /// Its `type`; empty if it has none.
    pub(crate) fn kind(&self) -> String {
        self.value("type").as_str().unwrap_or_default().to_owned()
    }
}

/// One of the files of a session that an agent may keep in several.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    /// The session's id.
    pub session: String,
    /// When the file was begun.
    pub begun: Option<Millis>,
    /// The position from which it takes the place of the earlier files' records.
    pub replaces_from: Option<u64>,
}

impl Part {
    /// What a file is, by its name or else by its first line, which is read only if need be.
    pub fn of(name: &str, first_line: &dyn Fn() -> Vec<u8>) -> Option<Self> {
        agents().find_map(|agent| agent.history.part?(name, first_line))
    }
}

/// Reads the records of one file.
pub struct Transcript<'a> {
    origin: Origin<'a>,
    undone_from: Option<u64>,
    parser: Option<Box<dyn Parser>>,
    is_prose: bool,
}

impl<'a> Transcript<'a> {
    /// `start` is the file's first bytes. `undone_from` is the position from which a later [`Part`]
    /// replaces it.
    pub fn new(origin: Origin<'a>, start: &[u8], undone_from: Option<u64>) -> Self {
        let first_line =
            start.split(|byte| *byte == b'\n').next().filter(|line| !line.starts_with(b"{"));
        let first_line = json::decode(first_line.unwrap_or_default());
        let parser = agents().find_map(|agent| agent.history.prose?(first_line.trim(), &origin));
        Self { origin, undone_from, is_prose: parser.is_some(), parser }
    }

    /// Whether it is lines of text, and not JSON.
    pub fn is_prose(&self) -> bool {
        self.is_prose
    }

    /// Reads one line or record. On damage, whatever else the line held has still been read.
    pub fn feed(&mut self, line: &[u8], out: &mut Vec<Event>) -> Result<(), Damage> {
        if (self.is_prose || line.starts_with(b"{"))
            && self.parser.as_mut().is_some_and(|p| p.skim(line, out))
        {
            return Ok(());
        }
        if extent::is_too_deep(line) {
            return Err(Damage::TooDeep);
        }
        let line = json::decode(line);
        if line.starts_with('{') && self.record(&line, out).is_ok() {
            return Ok(());
        }
        // A crash can leave zeros where a record was about to be written.
        let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        if line.is_empty() {
            return Ok(());
        }
        let (records, whole) = json::salvage(line);
        let mut result = if whole { Ok(()) } else { Err(Damage::NotJson) };
        for record in records {
            if self.record(record, out).is_err() && self.is_message(record) {
                result = Err(Damage::Shape);
            }
        }
        result
    }

    /// Whether a record of any agent has been seen.
    pub fn is_recognised(&self) -> bool {
        self.parser.is_some()
    }

    /// Gives the rounds that are still held.
    pub fn finish(self, out: &mut Vec<Event>) {
        if let Some(parser) = self.parser {
            parser.finish(out);
        }
    }

    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        if self.parser.is_none() {
            let probe = Probe::of(record)?;
            // Later agents have taken over fields of earlier ones, so they are asked first.
            self.parser =
                agents().rev().find_map(|agent| (agent.history.parser)(&probe, &self.origin));
            if let Some((parser, position)) = self.parser.as_mut().zip(self.undone_from) {
                parser.undo_from(position);
            }
        }
        self.parser.as_mut().map_or(Ok(()), |parser| parser.record(record, out))
    }

    fn is_message(&self, record: &str) -> bool {
        let probe = Probe::of(record).ok();
        self.parser.as_ref().zip(probe).is_some_and(|(parser, probe)| parser.is_message(&probe))
    }
}
