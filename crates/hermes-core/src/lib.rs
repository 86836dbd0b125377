//! Transcript parsers, redaction and evidence checks for hermes-reflect, free of I/O.
//!
//! An internal layer: programs depend on `hermes-reflect`, which alone is a stable interface.

pub mod artifact;
pub mod conversation;
pub mod disk;
pub mod evidence;
pub mod hosts;
pub mod offline;
pub mod redact;
pub mod shell;
pub mod text;
pub mod transcript;
pub mod trigger;

pub use hosts::Host;
pub use text::names::UnknownName;
