//! The coding agents whose conversations we read and for which we install.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A coding agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Host {
    /// OpenCode 1.x and 2.x.
    #[serde(rename = "opencode")]
    OpenCode,
    /// Hermes Agent.
    #[serde(rename = "hermes")]
    Hermes,
    /// Claude Code.
    #[serde(rename = "claude-code")]
    ClaudeCode,
    /// Codex.
    #[serde(rename = "codex")]
    Codex,
}

impl Host {
    /// Every host.
    pub const ALL: &[Self] = &[Self::OpenCode, Self::Hermes, Self::ClaudeCode, Self::Codex];

    /// The name used in flags, JSON and the config file.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenCode => "opencode",
            Self::Hermes => "hermes",
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A word that is not one of the allowed ones.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{given}` is not known here; use one of: {allowed}")]
pub struct UnknownName {
    given: String,
    allowed: String,
}

pub(crate) fn by_name<T: Copy + fmt::Display>(all: &[T], given: &str) -> Result<T, UnknownName> {
    all.iter().copied().find(|value| value.to_string() == given).ok_or_else(|| UnknownName {
        given: given.to_owned(),
        allowed: all.iter().map(T::to_string).collect::<Vec<_>>().join(", "),
    })
}

impl FromStr for Host {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        by_name(Self::ALL, name)
    }
}
