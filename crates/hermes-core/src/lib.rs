//! Transcript parsers, redaction and evidence checks for hermes-reflect, free of I/O.

pub mod redact;
