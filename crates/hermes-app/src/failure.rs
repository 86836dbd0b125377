//! A failure as the command and the bindings report it.

use std::io;

use serde::Serialize;

use crate::Package;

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
    #[serde(skip)]
    may_need_update: bool,
}

impl Failure {
    /// A failure from its parts.
    pub fn new(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code: code.to_owned(),
            message: message.into(),
            hint: hint.into(),
            may_need_update: false,
        }
    }

    /// What failed and what to do, for a chat.
    pub fn in_a_line(&self) -> String {
        format!("{}. {}", self.message, self.hint)
    }

    /// Work was cancelled before its end.
    pub fn interrupted() -> Self {
        hermes_reflect::internal::cancelled().into()
    }

    /// The failure with the way to update `package`, if that may be what it needs. The command and
    /// the plugins share one home and are installed separately, so one of them is often behind.
    #[must_use]
    pub fn advising(mut self, package: Package) -> Self {
        if std::mem::take(&mut self.may_need_update) {
            self.hint = format!("{} {}", self.hint, package.how_to_update());
        }
        self
    }
}

impl From<hermes_reflect::Error> for Failure {
    fn from(error: hermes_reflect::Error) -> Self {
        let may_need_update = hermes_reflect::internal::may_need_update(&error);
        Self { may_need_update, ..Self::new(error.code(), error.to_string(), error.hint()) }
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
