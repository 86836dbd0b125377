//! What can go wrong with stored state and installed files.

use std::io;
use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::lesson::Scope;

use crate::Status;

/// A failure, with a stable [`code`](Error::code) and a [`hint`](Error::hint) at what to do next.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("cannot use state.db: {0}")]
    Database(#[from] rusqlite::Error),
    #[error("state.db holds a value that cannot be read: {0}")]
    Value(#[from] serde_json::Error),
    #[error("{} is damaged ({cause}){}", path.display(), fate(kept.as_deref()))]
    Damaged { path: PathBuf, cause: String, kept: Option<PathBuf> },
    #[error(
        "a newer hermes-reflect wrote {} in format {found}, and this one, {}, reads up to format {supported}",
        path.display(), env!("CARGO_PKG_VERSION")
    )]
    Newer { path: PathBuf, found: u32, supported: u32 },
    #[error("no proposal has the id `{0}`")]
    NotFound(String),
    #[error("more than one proposal matches `{0}`")]
    Ambiguous(String),
    #[error("{id} is {status}{}", consequence(*status, action))]
    WrongStatus { id: String, status: Status, action: &'static str },
    #[error("{} cannot be installed: {cause}", path.display())]
    Unfit { path: PathBuf, cause: String },
    #[error("{id} is stale: {} has changed since it was proposed", path.display())]
    Stale { id: String, path: PathBuf },
    #[error("{} is taken by another skill", .0.display())]
    Occupied(PathBuf),
    #[error("{} has changed since it was written", .0.display())]
    Changed(PathBuf),
    #[error("{} cannot be edited: {cause}", path.display())]
    RulesFile { path: PathBuf, cause: hermes_core::artifact::outline::Fault },
    #[error("{} is a link to {}, which does not exist", path.display(), target.display())]
    BrokenLink { path: PathBuf, target: PathBuf },
    #[error("{} was not written: {cause}", path.display())]
    Unsuitable { path: PathBuf, cause: String },
    #[error("{0}")]
    NotLoaded(String),
    #[error("the text cannot be installed: {0}")]
    UnfitText(String),
    #[error("the trigger cannot be used: {0}")]
    Trigger(#[from] hermes_core::trigger::Fault),
    #[error("{} cannot be read: {cause}", path.display())]
    Triggers { path: PathBuf, cause: String },
    #[error("hermes-reflect hit a bug and changed nothing: {0}")]
    Invariant(&'static str),
    #[error("{host} has no {scope} scope for {what}: {how}")]
    NoSuchScope { host: Host, scope: Scope, what: &'static str, how: String },
    #[error("{}", missing_project(.0.as_deref()))]
    NoProject(Option<PathBuf>),
    #[error("there is no decision to undo{}", .0.as_ref().map(|id| format!(" for {id}")).unwrap_or_default())]
    NothingToUndo(Option<String>),
    #[error("{0}")]
    Usage(&'static str),
}

fn consequence(status: Status, action: &str) -> String {
    match status.to_string() == action {
        true => " already".to_owned(),
        false => format!(", so it cannot be {action}"),
    }
}

fn fate(kept: Option<&Path>) -> String {
    kept.map(|kept| format!(" and was set aside as {}", kept.display())).unwrap_or_default()
}

fn missing_project(project: Option<&Path>) -> String {
    match project {
        Some(path) => format!("the project {} is not on this machine", path.display()),
        None => "the session names no project".to_owned(),
    }
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        move |source| Self::Io { action, path, source }
    }

    /// A name for the kind of failure, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Io { .. } | Self::Database(_) => "io",
            Self::Value(_) | Self::Damaged { .. } => "damaged",
            Self::Newer { .. } => "newer_format",
            Self::NotFound(_) | Self::Ambiguous(_) | Self::NothingToUndo(_) => "not_found",
            Self::WrongStatus { .. } => "wrong_status",
            Self::Unfit { .. } | Self::UnfitText(_) => "unfit_text",
            Self::Stale { .. } => "stale",
            Self::Occupied(_)
            | Self::Changed(_)
            | Self::RulesFile { .. }
            | Self::Triggers { .. }
            | Self::BrokenLink { .. }
            | Self::Unsuitable { .. } => "file_conflict",
            Self::NoSuchScope { .. } | Self::NoProject(_) | Self::NotLoaded(_) => "no_target",
            Self::Usage(_) | Self::Trigger(_) => "usage",
            Self::Invariant(_) => "internal",
        }
    }

    /// What to do next.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::Io { .. } => {
                "Check the free space and your permissions there, then run the command again."
            }
            Self::Database(_) => {
                "Check the free space and your permissions in the home that `hermes-reflect doctor` names."
            }
            Self::Value(_) => {
                "Move state.db away; the proposals are then read back from their files."
            }
            Self::Damaged { kept: None, .. } => "Run `hermes-reflect list`, which sets it aside.",
            Self::Damaged { .. } => {
                "Restore a backup, or run the command again to start a new one. Proposals are read back \
                 from their own files and installed files stay; history is analysed anew."
            }
            Self::Newer { .. } => "Upgrade hermes-reflect. The file was not changed.",
            Self::WrongStatus { status: Status::Approved, .. } => {
                "`approve ID --to AGENT` gives it to more agents, `edit ID` changes it, and `retire ID` removes it."
            }
            Self::WrongStatus {
                status: Status::Rejected | Status::Dismissed | Status::Retired,
                ..
            } => "`hermes-reflect undo ID` takes that back.",
            Self::WrongStatus { status: Status::Superseded, .. } => {
                "`hermes-reflect show ID` says why. If you want it all the same, `add` its text."
            }
            Self::NotFound(_) | Self::WrongStatus { .. } | Self::NothingToUndo(_) => {
                "`hermes-reflect list --all` shows every proposal, and `lessons` what is installed."
            }
            Self::Ambiguous(_) => "Give the whole id.",
            Self::Unfit { .. } => "Edit that file and approve again, or reject the proposal.",
            Self::Stale { .. } => {
                "Read it with `show`; `approve --force` then applies it to the file as it is now."
            }
            Self::Occupied(_) => {
                "Give this one another `name:`, or move that skill away. `edit NAME` changes an installed lesson."
            }
            Self::Changed(_) => {
                "Nothing was overwritten. Remove or restore the changed text by hand, then try again."
            }
            Self::Trigger(_) => "`hermes-reflect add --help` shows what a trigger can have.",
            Self::RulesFile { .. } | Self::Triggers { .. } | Self::BrokenLink { .. } => {
                "Mend the file and try again."
            }
            Self::Unsuitable { .. } => {
                "Put the lesson into the file's source yourself, use another `--scope`, or write there all the same with `approve --force`."
            }
            Self::NotLoaded(_) => {
                "Shorten or mend that file, use another `--scope`, or leave that agent out with `--to`."
            }
            Self::UnfitText(_) => "Word it differently and try again.",
            Self::Invariant(_) => "Please report it, with what you ran.",
            Self::NoSuchScope { .. } => {
                "Choose another `--scope`, or leave that agent out with `--to`."
            }
            Self::NoProject(_) => "Use `--scope user`, or name the project's folder with `--dir`.",
            Self::Usage(_) => "See `hermes-reflect --help`.",
        }
    }
}
