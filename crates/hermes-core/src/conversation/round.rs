//! A conversation as the rest of the engine sees it, whichever host wrote it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Host;
use crate::conversation::speech::{Passage, passages};
use crate::text::{clean, fingerprint};

/// Opens every request that we send to a model, so that a session holding it is known as ours.
pub const OWN_MARKER: &str = "[hermes-reflect analysis request]";

/// Opens whatever a hook of ours tells a model, so that it is never taken for evidence.
pub const HOOK_TAG: &str = "[hermes-reflect]";

/// Follows the tag where a call was stopped.
pub const STOPPED: &str = "Stopped by lesson";

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

/// One conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    /// The agent that recorded it.
    pub host: Host,
    /// The host's own id for it.
    pub id: String,
    /// The working directory, as it was on the machine that recorded it.
    pub directory: Option<String>,
    /// Who wrote its prompts.
    pub author: Author,
}

/// Who wrote a session's prompts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// The person at the keyboard.
    Person,
    /// A parent agent or a scheduler.
    Agent,
    /// hermes-reflect itself.
    Reflection,
    /// One person reaching a gateway, as `platform:user`; not necessarily the owner.
    Remote(String),
    /// Several people in a gateway chat, who cannot be told apart reliably.
    Group,
}

/// Identifies a round across forks, resumes and compactions, which change ids and positions.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RoundKey(pub String);

impl RoundKey {
    /// The key of the round opened by `text` at `time`.
    ///
    /// `repeat` counts earlier rounds with both the same, which only undated formats produce.
    /// Stored ledgers hold these keys, so a change needs a new version and a migration.
    pub fn new(text: &str, time: Option<Millis>, repeat: u32) -> Self {
        let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let time = time.map(|time| time.to_string()).unwrap_or_default();
        Self(format!("1{}", fingerprint(&[&words, &time, &repeat.to_string()])))
    }
}

/// A person's turn, the tool calls that followed, and the reply. The text is not yet redacted.
#[derive(Debug, Clone, PartialEq)]
pub struct Round {
    /// Its key in the ledger.
    pub key: RoundKey,
    /// When it was opened.
    pub time: Option<Millis>,
    /// The message that opened it, without the blocks that were marked off in it; `None` when a
    /// plan, a command or another agent did. A command's expanded template is the host's.
    pub user: Option<Passage>,
    /// Words that came on the way: in a refusal, an answer, a queue or a command's arguments.
    pub asides: Vec<Passage>,
    /// The blocks that were marked off in those messages.
    pub blocks: Vec<Passage>,
    /// The calls, in order.
    pub tools: Vec<ToolCall>,
    /// Everything that the assistant said, in order; the last is the reply.
    pub said: Vec<String>,
    /// The skills that were loaded.
    pub skills: Vec<String>,
    /// False for a session's last round until its final reply is there.
    pub finished: bool,
    /// True for a fork's copy of its parent's round, when the copy lost the original time.
    pub copied: bool,
}

impl Round {
    /// The last thing that the assistant said.
    pub fn reply(&self) -> &str {
        self.said.last().map_or("", String::as_str)
    }

    /// The messages that the person may have worded: the turn and the asides.
    pub fn worded(&self) -> impl Iterator<Item = &Passage> {
        self.user.iter().chain(&self.asides).filter(|message| message.may_be_typed())
    }

    /// All that is stored as the user's, redacted, each passage with who wrote it.
    pub fn passages(&self) -> Vec<Passage> {
        let split = |message: &Passage| match message.may_be_typed() {
            true => passages(&clean(&message.text), message.voice),
            false => vec![Passage { voice: message.voice, text: clean(&message.text) }],
        };
        self.user.iter().chain(&self.blocks).chain(&self.asides).flat_map(split).collect()
    }
}

/// A call that the model made, with what came of it.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    /// The host's name for the tool.
    pub name: String,
    /// What kind of thing it does.
    pub action: Action,
    /// The command, the path, or else the arguments.
    pub subject: String,
    /// A shell call's other arguments that can change its result, as `name=value`.
    pub options: Vec<String>,
    /// For an edit to a rules file, the lines that it added.
    pub written_rules: Option<String>,
    /// The result; empty for reads and edits that worked.
    pub output: String,
    /// How it ended.
    pub outcome: Outcome,
}

/// What a tool does, across the hosts' different names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Runs a command.
    Shell,
    /// Changes a file.
    Edit,
    /// Reads, searches or keeps notes.
    Read,
    /// Hands work to a subagent, whose report is the assistant's words.
    Delegate,
    /// Asks the person something.
    Ask,
    /// One of ours; its output is never evidence.
    Own,
    /// Anything else.
    Other,
}

/// How a tool call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It worked.
    Ok,
    /// The host marked an error, or the exit code was not 0.
    Failed,
    /// The person refused or interrupted it.
    Rejected,
    /// It cannot be told: no result was recorded, it was cut short, or a pipe hid how it ended.
    Unknown,
}
