//! The coding agents. Each has a folder with its [`Agent`] description and its parser, and a line
//! in the list below. No code outside these folders asks which agent it is dealing with.

mod agent;
mod calls;
mod claude_code;
mod codex;
mod connection;
mod copilot_cli;
mod cursor;
mod folders;
mod gemini_cli;
mod hermes;
mod hook;
mod opencode;
mod pi;
pub mod plugin;
mod qwen_code;

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::agent::*;
pub use self::calls::Call;
pub use self::connection::*;
use self::folders::first_of;
pub use self::folders::{At, Environment, Folders, HostFolders};
pub use self::hermes::LOCAL_SOURCES as HERMES_LOCAL_SOURCES;
pub use self::hook::*;
use crate::text::names::{UnknownName, by_name};

macro_rules! hosts {
    ($($variant:ident = $name:literal in $module:ident,)*) => {
        /// A coding agent.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum Host {
            $(#[doc = concat!("`", $name, "`.")] #[serde(rename = $name)] $variant,)*
        }

        impl Host {
            /// Every host.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name used in flags, JSON and the config file.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        /// A host's description.
        pub fn agent(host: Host) -> &'static Agent {
            match host {
                $(Host::$variant => &$module::AGENT,)*
            }
        }
    };
}

hosts! {
    OpenCode = "opencode" in opencode,
    Hermes = "hermes" in hermes,
    ClaudeCode = "claude-code" in claude_code,
    Codex = "codex" in codex,
    CopilotCli = "copilot-cli" in copilot_cli,
    Pi = "pi" in pi,
    GeminiCli = "gemini-cli" in gemini_cli,
    QwenCode = "qwen-code" in qwen_code,
    Cursor = "cursor" in cursor,
}

/// Every host's description.
pub fn agents() -> impl DoubleEndedIterator<Item = &'static Agent> {
    Host::ALL.iter().copied().map(agent)
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Host {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        by_name(Self::ALL, name)
    }
}
