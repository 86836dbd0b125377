//! What the agents' parsers share. A parser is fed records and gives back rounds, so that no
//! transcript is held whole.

mod answers;
pub(crate) mod assembler;
pub(crate) mod content;
mod database;
mod drift;
mod extent;
mod file;
pub(crate) mod json;
pub(crate) mod skim;
mod stored;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod tool;
pub(crate) mod tree;

pub use self::database::{Database, DriverError, HostDb};
use self::extent::MAX_NESTING;
pub use self::file::{Origin, Parser, Part, Probe, Transcript};
pub use self::stored::{Sink, StoredSession, StoredSessions};
use crate::conversation::round::{Millis, Round, RoundKey, Session};

/// Raised whenever a parser would read an unchanged source differently, so that it is read again.
pub const PARSER_VERSION: u32 = 2;

/// What a parser found: for each session a `Begin`, its rounds in order, and an `End`.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// A session starts.
    Begin(Session),
    /// Its next round.
    Round(Round),
    /// Much of it was not understood, as this sentence says.
    Drift(String),
    /// It ends.
    End {
        /// The time of its last message.
        last_active: Option<Millis>,
        /// The rounds that were undone. In a long session, some may have been given out already.
        undone: Vec<RoundKey>,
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

pub(crate) fn parse_time(text: &str) -> Option<Millis> {
    text.parse::<jiff::Timestamp>().ok().map(|time| time.as_millisecond())
}
