//! A failure as the command and the bindings report it.

use std::io;

use serde::Serialize;

/// The exit code after Ctrl-C, as shells have it.
pub const INTERRUPTED: u8 = 130;

/// What failed, and what to do next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// The kind of failure, for programs.
    pub code: String,
    /// What failed.
    pub message: String,
    /// What to do next.
    pub hint: String,
}

impl Failure {
    /// A failure from its parts.
    pub fn new(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), hint: hint.into() }
    }

    /// Work was cancelled before its end.
    pub fn interrupted() -> Self {
        hermes_reflect::internal::cancelled().into()
    }

    pub(crate) fn exit_code(&self) -> u8 {
        match self.code.as_str() {
            "broken_pipe" => 0,
            "usage" => 2,
            "cancelled" => INTERRUPTED,
            _ => 1,
        }
    }
}

impl From<hermes_reflect::Error> for Failure {
    fn from(error: hermes_reflect::Error) -> Self {
        Self::new(error.code(), error.to_string(), error.hint())
    }
}

/// A failure to write to the terminal.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        let code = if error.kind() == io::ErrorKind::BrokenPipe { "broken_pipe" } else { "io" };
        Self::new(
            code,
            format!("cannot write the output: {error}"),
            "Check where it is redirected to.",
        )
    }
}
