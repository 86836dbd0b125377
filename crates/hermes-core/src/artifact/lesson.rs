//! What is learned, and the evidence for it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Host;
use crate::conversation::round::{Millis, RoundKey};
use crate::text::names::{UnknownName, by_name};
use crate::trigger::Trigger;

/// What a lesson says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// How to do something. Becomes a skill.
    Workflow,
    /// How something works. Becomes a skill.
    Domain,
    /// What is true here. Becomes a rule.
    Context,
    /// What to do always or never. Becomes a rule.
    Principle,
}

impl Kind {
    /// Whether it becomes a `SKILL.md` rather than a rule.
    pub fn is_skill(self) -> bool {
        matches!(self, Self::Workflow | Self::Domain)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Workflow => "workflow",
            Self::Domain => "domain",
            Self::Context => "context",
            Self::Principle => "principle",
        })
    }
}

/// Whom a lesson is installed for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// Everyone on the project, through files in its repository.
    Project,
    /// Only me, in this project.
    Local,
    /// Me, in every project.
    User,
}

impl Scope {
    /// Every scope.
    pub const ALL: &[Self] = &[Self::Project, Self::Local, Self::User];
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Project => "project",
            Self::Local => "local",
            Self::User => "user",
        })
    }
}

impl FromStr for Scope {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        by_name(Self::ALL, name)
    }
}

/// Who said a quote. Code records this, never the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Speaker {
    /// The person, in their own words.
    User,
    /// A log, code or an article that the person pasted.
    Pasted,
    /// The assistant or one of its subagents.
    Assistant,
    /// A command that ran, or a tool's result.
    Tool,
    /// The person or a program; the transcript does not tell which.
    Unknown,
}

impl fmt::Display for Speaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::User => "user",
            Self::Pasted => "pasted",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
            Self::Unknown => "unknown",
        })
    }
}

/// Why a finding is held that rests on words of [`Speaker::Unknown`] alone.
pub(crate) const UNKNOWN_SPEAKER: &str =
    "a program may have written these words, as in a session started by a script";

/// Where a round took place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The agent.
    pub host: Host,
    /// The session's id.
    pub session: String,
    /// The project's root folder.
    pub project: Option<String>,
    /// The round.
    pub round: RoundKey,
    /// When the round was opened.
    pub time: Option<Millis>,
}

impl Place {
    /// The project's folder name, which checkouts of one repository tend to share.
    pub fn project_name(&self) -> Option<&str> {
        self.project.as_deref()?.rsplit(['/', '\\']).find(|name| !name.is_empty())
    }
}

/// A checked, redacted quote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quote {
    /// Where it was said.
    #[serde(flatten)]
    pub place: Place,
    /// Who said it.
    pub speaker: Speaker,
    /// What was said.
    #[serde(rename = "quote")]
    pub text: String,
}

/// A lesson that passed the checks and has not yet been compared with the queue.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// What it says.
    pub kind: Kind,
    /// Whom it is for.
    pub scope: Scope,
    /// Whether it is about the agent that it came from, and so of no use to others.
    pub host_bound: bool,
    /// Words for a folder name.
    pub name: String,
    /// One line for the queue.
    pub title: String,
    /// When a skill is to be loaded.
    pub description: String,
    /// The rule, or the skill's Markdown.
    pub body: String,
    /// What it rests on.
    pub evidence: Vec<Quote>,
    /// The offline signatures or scan topics under which it recurs.
    pub signatures: Vec<String>,
    /// The head of the command whose runs are its chances to recur.
    pub command: Option<String>,
    /// Why it is held back until it recurs, if it is not sure enough to be put before the person.
    pub held: Option<String>,
    /// What the checks could not confirm of its text.
    pub cautions: Vec<String>,
    /// When an agent could be reminded of it.
    pub trigger: Option<Trigger>,
}
