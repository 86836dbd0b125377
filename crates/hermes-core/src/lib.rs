//! Transcript parsers, redaction and evidence checks for hermes-reflect, free of I/O.
//!
//! An internal layer: programs depend on `hermes-reflect`, which alone is a stable interface.

pub mod attempt;
pub mod check;
pub mod cues;
pub mod excerpt;
pub mod group;
mod host;
pub mod lesson;
pub mod offline;
pub mod parse;
pub mod redact;
pub mod round;
pub mod rules;
pub mod screen;
pub mod shell;
pub mod skill;
pub mod speech;
pub mod stance;
pub mod template;
pub mod terms;
pub mod text;

pub use host::{Host, UnknownName};
