//! Parsers are fed a host's records and give back rounds, so that no transcript is held whole.

mod assembler;
mod claude;
mod codex;
mod content;
mod extent;
mod hermes;
mod hermes_lineage;
mod json;
mod opencode;
mod skim;
mod tool;

use serde::Deserialize;
use serde::de::IgnoredAny;

use self::extent::MAX_NESTING;
pub use self::hermes::{HermesExport, HermesRow, HermesSession};
pub use self::hermes_lineage::HermesLineage;
pub use self::json::decode;
pub use self::opencode::OpenCodeParser;
use crate::round::{Millis, Round, Session};

/// Raised whenever a parser would read an unchanged source differently, so that it is read again.
pub const PARSER_VERSION: u32 = 1;

/// What a parser found: for each session a `Begin`, its rounds in order, and an `End`.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// A session starts.
    Begin(Session),
    /// Its next round.
    Round(Round),
    /// It ends.
    End {
        /// The time of its last message.
        last_active: Option<Millis>,
    },
}

/// Why a record could not be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Damage {
    /// Junk, or a record that was cut off.
    #[error("not valid JSON, or cut off")]
    NotJson,
    /// A message whose fields are not what its host writes.
    #[error("a message with fields of an unexpected type")]
    Shape,
    /// Nested past the limit.
    #[error("nested deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
}

enum Format {
    Claude(claude::ClaudeParser),
    Codex(codex::CodexParser),
    OpenCode(OpenCodeParser),
    Hermes(HermesExport),
}

/// Reads the records of one file, telling the format from their content.
pub struct Transcript {
    fallback_id: String,
    format: Option<Format>,
}

impl Transcript {
    /// `fallback_id` names a session whose records carry no id.
    pub fn new(fallback_id: &str) -> Self {
        Self { fallback_id: fallback_id.to_owned(), format: None }
    }

    /// Reads one line or record. On damage, whatever else the line held has still been read.
    pub fn feed(&mut self, line: &[u8], out: &mut Vec<Event>) -> Result<(), Damage> {
        // This parser checks the nesting and decodes as it goes, which saves two passes.
        if let Some(Format::Claude(parser)) = &mut self.format
            && line.starts_with(b"{")
            && parser.record(line, out).is_ok()
        {
            return Ok(());
        }
        if extent::is_too_deep(line) {
            return Err(Damage::TooDeep);
        }
        let line = decode(line);
        if line.starts_with('{') && self.record(&line, out).is_ok() {
            return Ok(());
        }
        let line = line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\0'));
        if line.is_empty() {
            return Ok(());
        }
        let (records, whole) = json::salvage(line);
        let mut result = if whole { Ok(()) } else { Err(Damage::NotJson) };
        for record in records {
            if self.record(record, out).is_err() && Probe::of(record).is_ok_and(|p| p.is_message())
            {
                result = Err(Damage::Shape);
            }
        }
        result
    }

    /// Whether a record of any host has been seen.
    pub fn is_recognised(&self) -> bool {
        self.format.is_some()
    }

    /// Gives the rounds that are still held.
    pub fn finish(self, out: &mut Vec<Event>) {
        match self.format {
            Some(Format::Claude(parser)) => parser.finish(out),
            Some(Format::Codex(parser)) => parser.finish(out),
            Some(Format::OpenCode(parser)) => parser.finish(out),
            Some(Format::Hermes(parser)) => parser.finish(out),
            None => {}
        }
    }

    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        if self.format.is_none() {
            self.format = Probe::of(record)?.format(&self.fallback_id);
        }
        match &mut self.format {
            Some(Format::Claude(parser)) => parser.record(record.as_bytes(), out),
            Some(Format::Codex(parser)) => parser.record(record, out),
            Some(Format::OpenCode(parser)) => parser.export_record(record, out),
            Some(Format::Hermes(parser)) => parser.record(record, out),
            None => Ok(()),
        }
    }
}

/// The keys that tell formats apart.
#[derive(Deserialize)]
struct Probe {
    #[serde(rename = "type")]
    kind: Option<serde_json::Value>,
    info: Option<serde_json::Value>,
    #[serde(rename = "sessionId")]
    session_id: Option<IgnoredAny>,
    #[serde(rename = "leafUuid")]
    leaf_uuid: Option<IgnoredAny>,
    id: Option<IgnoredAny>,
    timestamp: Option<IgnoredAny>,
    message: Option<IgnoredAny>,
    messages: Option<IgnoredAny>,
    payload: Option<IgnoredAny>,
    record_type: Option<IgnoredAny>,
    role: Option<IgnoredAny>,
    source: Option<IgnoredAny>,
    started_at: Option<IgnoredAny>,
    #[serde(default, deserialize_with = "present")]
    instructions: bool,
}

fn present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(value).map(|_| true)
}

impl Probe {
    fn of(record: &str) -> serde_json::Result<Self> {
        serde_json::from_str(record)
    }

    fn kind(&self) -> &str {
        self.kind.as_ref().and_then(serde_json::Value::as_str).unwrap_or_default()
    }

    fn is_message(&self) -> bool {
        matches!(self.kind(), "user" | "assistant" | "response_item")
            || self.messages.is_some()
            || self.info.is_some()
    }

    fn format(&self, id: &str) -> Option<Format> {
        let codex = match self.kind() {
            "session_meta" | "response_item" | "event_msg" | "turn_context" => {
                self.payload.is_some()
            }
            "message" => self.role.is_some(),
            "" => {
                self.record_type.is_some()
                    || (self.instructions && self.id.is_some() && self.timestamp.is_some())
            }
            _ => false,
        };
        let claude = match self.kind() {
            "user" | "assistant" => self.message.is_some(),
            "summary" => self.leaf_uuid.is_some(),
            "system" | "attachment" | "queue-operation" | "progress" => self.session_id.is_some(),
            "file-history-snapshot" | "last-prompt" | "permission-mode" => true,
            _ => false,
        };
        let opencode = self.info.as_ref().is_some_and(|info| info["id"].is_string());
        let hermes =
            self.messages.is_some() && (self.started_at.is_some() || self.source.is_some());
        if codex {
            Some(Format::Codex(codex::CodexParser::new(id)))
        } else if claude {
            Some(Format::Claude(claude::ClaudeParser::new(id)))
        } else if opencode {
            Some(Format::OpenCode(OpenCodeParser::new(id)))
        } else {
            hermes.then(|| Format::Hermes(HermesExport::default()))
        }
    }
}

fn parse_time(text: &str) -> Option<Millis> {
    text.parse::<jiff::Timestamp>().ok().map(|time| time.as_millisecond())
}
