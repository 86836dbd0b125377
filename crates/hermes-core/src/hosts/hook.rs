//! What an agent tells a hook, and what it takes for an answer.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Host, agent};

/// The environment of a hook.
pub type Variables = BTreeMap<String, String>;

/// How an agent speaks to hooks.
pub struct Hooks {
    /// Its names for the moments that we use.
    pub events: &'static [(&'static str, Moment)],
    /// What a hook prints to give an answer.
    pub print: fn(&Event, &Answer) -> Value,
    /// Whether a text for the model is taken before a call. Otherwise it is given after it.
    pub reminds_before: bool,
    /// For an agent whose events have no exit codes: whether the end of its transcript says that
    /// the call with this id failed.
    pub records_failure: Option<fn(&str, &str) -> bool>,
    /// Whether it shows the person a hook's text.
    pub shows_messages: bool,
    /// Its commands in a chat, if it has ours.
    pub commands: Option<Commands>,
    /// Whether nobody is watching the session. The function gives the start of its transcript.
    pub is_unattended: fn(&Event, &Variables, &dyn Fn() -> Vec<u8>) -> bool,
    /// For an agent that also runs another's hooks: whether an event that came to one is its own.
    pub has_sent: Option<fn(&Event, &Variables) -> bool>,
}

impl Hooks {
    /// Whether the agent has an event for a moment.
    pub fn has(&self, moment: Moment) -> bool {
        self.events.iter().any(|(_, own)| *own == moment)
    }
}

/// How a person types our commands.
pub struct Commands {
    /// What comes before a command's name.
    pub prefix: &'static str,
    /// The command in an event, if it is in a form that the model cannot bring about.
    pub typed: fn(&Event, &Variables) -> Option<TypedCommand>,
}

/// A command that a person typed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TypedCommand {
    /// `/reflect`, with what follows it.
    Reflect(String),
    /// `/skill-refresh`, with what follows it.
    Review(String),
}

impl TypedCommand {
    /// Reads `NAME ARGUMENTS`.
    pub fn parse(line: &str) -> Option<Self> {
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match name {
            "reflect" => Some(Self::Reflect(rest.trim().to_owned())),
            "skill-refresh" => Some(Self::Review(rest.trim().to_owned())),
            _ => None,
        }
    }
}

/// A moment in a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// It starts, or is resumed.
    Start,
    /// A prompt is about to be sent.
    Prompt,
    /// A typed command is about to become a prompt.
    Expansion,
    /// A tool is about to run.
    BeforeTool,
    /// A tool has run.
    AfterTool,
    /// A tool has failed, for an agent that has an event of its own for that.
    ToolFailed,
    /// The agent is about to hand back, and can be sent on with its work.
    Finish,
    /// The agent has handed back.
    Idle,
    /// It ends.
    End,
}

impl Moment {
    /// Whether it is before or after a call.
    pub fn is_at_tool(self) -> bool {
        matches!(self, Self::BeforeTool | Self::AfterTool | Self::ToolFailed)
    }
}

/// One event.
#[derive(Debug, Clone)]
pub struct Event {
    /// The agent.
    pub host: Host,
    /// The agent's name for it.
    pub name: &'static str,
    /// What it means.
    pub moment: Moment,
    /// What the agent sent.
    pub fields: Value,
}

impl Event {
    /// `None` for an event that we do not use. `name` is for an agent that does not send one.
    pub fn new(host: Host, name: Option<&str>, fields: Value) -> Option<Self> {
        let name = fields["hook_event_name"].as_str().or(name)?;
        let &(name, moment) = agent(host).hooks.events.iter().find(|(own, _)| *own == name)?;
        Some(Self { host, name, moment, fields })
    }

    /// The first of these fields that has a text.
    pub fn text(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.fields[*name].as_str().filter(|text| !text.is_empty()))
    }

    /// The session's id.
    pub fn session(&self) -> Option<&str> {
        self.text(&["session_id", "sessionId", "conversation_id"])
    }

    /// The session's file.
    pub fn transcript(&self) -> Option<PathBuf> {
        self.text(&["transcript_path", "transcriptPath"]).map(PathBuf::from)
    }

    /// Whether it came through the hooks of another agent than the one that sent it.
    pub fn is_misdirected(&self, variables: &Variables) -> bool {
        let others = Host::ALL.iter().filter(|host| **host != self.host);
        others
            .filter_map(|host| agent(*host).hooks.has_sent)
            .any(|has_sent| has_sent(self, variables))
    }

    /// At a finish: whether the agent has been sent back already, or the person has stopped it.
    pub fn must_finish(&self) -> bool {
        self.fields["stop_hook_active"] == true
            || self.fields["loop_count"].as_u64().is_some_and(|count| count > 0)
            || matches!(self.text(&["status"]), Some("aborted" | "error"))
    }

    /// The working directory.
    pub fn directory(&self) -> Option<PathBuf> {
        self.text(&["cwd"]).or(self.fields["workspace_roots"][0].as_str()).map(PathBuf::from)
    }
}

/// What we have to say to an event. It never allows or rewrites anything, since that would skip
/// the agent's own question to the person.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Answer {
    /// Why what was about to happen must not.
    pub refusal: Option<String>,
    /// A text for the model alone.
    pub for_model: Option<String>,
    /// A text for the person alone.
    pub for_person: Option<String>,
}

/// Claude Code's form, which others have taken over. Codex discards an answer with any other key.
pub(super) fn print_like_claude(event: &Event, answer: &Answer) -> Value {
    let mut printed = json!({});
    if let Some(reason) = &answer.refusal {
        (printed["decision"], printed["reason"]) = (json!("block"), json!(reason));
    }
    if let Some(text) = &answer.for_model {
        printed["hookSpecificOutput"] =
            json!({"hookEventName": event.name, "additionalContext": text});
    }
    if let Some(text) = &answer.for_person {
        printed["systemMessage"] = json!(text);
    }
    printed
}

/// For a plugin of ours, which also says when nobody is watching.
pub(super) const fn of_our_plugin(events: &'static [(&'static str, Moment)]) -> Hooks {
    Hooks {
        events,
        print: |_, answer| json!(answer),
        reminds_before: false,
        shows_messages: true,
        records_failure: None,
        commands: Some(Commands { prefix: "/", typed: |_, _| None }),
        is_unattended: |event, _, _| event.fields["unattended"] == true,
        has_sent: None,
    }
}
