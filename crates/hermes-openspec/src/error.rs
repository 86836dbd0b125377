//! What can go wrong, split by what the caller can do about it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure whose message says what to do next.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is missing, malformed or not usable.
    #[error("{0}")]
    Invalid(String),
    /// A tool, project, change, spec, task or idea does not exist.
    #[error("{0}")]
    NotFound(String),
    /// The present state of the files does not allow the request.
    #[error("{0}")]
    Conflict(String),
    /// The passthrough does not run this command.
    #[error("{0}")]
    Refused(String),
    /// A path, or a link on the way to it, leaves the project.
    #[error("{} leads outside the project. Use a path inside it, or replace the link.", .0.display())]
    OutsideProject(PathBuf),
    /// No OpenSpec CLI was found.
    #[error(
        "The OpenSpec CLI is not installed. Run `npm install -g @fission-ai/openspec`, or set OPENSPEC_BIN."
    )]
    CliMissing,
    /// `OPENSPEC_BIN` names no program.
    #[error("OPENSPEC_BIN is {}, which is not a program. Correct or unset it.", .0.display())]
    CliMisconfigured(PathBuf),
    /// A program ran and failed, or gave an answer that cannot be used.
    #[error("{0}")]
    CommandFailed(String),
    /// A program was killed at the time limit.
    #[error(
        "{program} was stopped after {limit:?}. Check what it changed, then try a narrower command."
    )]
    TimedOut {
        /// The program's path.
        program: String,
        /// How long it was given.
        limit: Duration,
    },
    /// The operating system refused an operation.
    #[error("Cannot {action} {}: {source}. Check that it exists and that you have access.", path.display())]
    Io {
        /// A verb, such as "read".
        action: &'static str,
        /// The file, folder or program.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// A defect in this crate.
    #[error("The OpenSpec tool failed unexpectedly. Report this with the arguments you used.")]
    Internal,
}

impl Error {
    /// A stable name for the kind of failure.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Invalid(_) => "invalid_arguments",
            Self::NotFound(_) => "not_found",
            Self::Conflict(_) => "conflict",
            Self::Refused(_) => "refused",
            Self::OutsideProject(_) => "outside_project",
            Self::CliMissing | Self::CliMisconfigured(_) => "cli_missing",
            Self::CommandFailed(_) => "command_failed",
            Self::TimedOut { .. } => "timed_out",
            Self::Io { .. } => "io",
            Self::Internal => "internal",
        }
    }

    /// An adapter for `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}
