//! Codex rollouts of all three generations.
//!
//! Prompts and replies are stored twice; only the response items are read, not their events.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::calls::Calls;
use crate::Host;
use crate::conversation::round::{Author, Millis};
use crate::conversation::speech::Voice;
use crate::text::pattern;
use crate::transcript::assembler::{Assembler, Mark};
use crate::transcript::content::{Block, Content};
use crate::transcript::{Event, Origin, Parser, Probe, parse_time};

/// Host text that sets the agent to work.
const OPENERS: &[&str] =
    &["## Code review guidelines:", "<codex_delegation>", "PLEASE IMPLEMENT THIS PLAN:"];

/// Host text that older rollouts store as the user's with no provenance. Rounds are keyed by the
/// blocks that do not start so, which is why this list must neither grow nor shrink.
const NOTICES: &[&str] = &[
    "# AGENTS.md instructions",
    "</image>",
    "<codex_internal_context",
    "<environment_context>",
    "<goal_context>",
    "<hook_prompt",
    "<image",
    "<recommended_plugins>",
    "<skill>",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_action>",
    "<user_instructions>",
    "<user_shell_command>",
    "Another language model started to solve this problem",
    "Warning: The maximum number of unified exec",
    "Warning: apply_patch was requested",
];

/// The types of line, and of response item, that hold no conversation.
const BOOKKEEPING: &[&str] = &[
    "",
    "agent_message",
    "compacted",
    "compaction",
    "ghost_snapshot",
    "inter_agent_communication_metadata",
    "message",
    "reasoning",
    "world_state",
];

const INIT_TEMPLATE: &str = "Generate a file named AGENTS.md that serves as a contributor guide";

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    timestamp: Option<String>,
    ordinal: Option<u64>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Item<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    role: Option<String>,
    phase: Option<String>,
    pub name: Option<String>,
    pub call_id: Option<String>,
    pub status: Option<String>,
    content: Content,
    #[serde(borrow, alias = "input", alias = "action")]
    pub arguments: Option<&'a RawValue>,
    #[serde(borrow)]
    pub output: Option<&'a RawValue>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    provenance: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    id: Option<String>,
    timestamp: Option<String>,
    cwd: Option<String>,
    source: Value,
    originator: String,
    cli_version: Option<String>,
    forked_from_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lifecycle<'a> {
    #[serde(rename = "type")]
    kind: String,
    turn_id: Option<String>,
    num_turns: usize,
    #[serde(borrow)]
    item: Option<&'a RawValue>,
}

struct CodexParser {
    rounds: Assembler,
    has_meta: bool,
    forked_at: Option<Millis>,
    turn_started: Option<Millis>,
    calls: Calls,
    /// The ordinal from which a later rollout has reverted this one, and where that is once reached.
    reverted: Option<(u64, Option<Mark>)>,
}

pub(super) fn recognise(
    record: &Probe,
    &Origin { name: id, .. }: &Origin,
) -> Option<Box<dyn Parser>> {
    let is_ours = match &*record.kind() {
        "session_meta" | "response_item" | "event_msg" | "turn_context" => record.has("payload"),
        "message" => record.has("role"),
        "" => {
            record.has("record_type")
                || (record.names("instructions") && record.has("id") && record.has("timestamp"))
        }
        _ => false,
    };
    is_ours.then(|| Box::new(CodexParser::new(id)) as _)
}

impl Parser for CodexParser {
    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        let line: Line = serde_json::from_str(record)?;
        let time = line.timestamp.as_deref().and_then(parse_time);
        if let Some((from, reached @ None)) = &mut self.reverted
            && line.ordinal >= Some(*from)
        {
            *reached = Some(self.rounds.mark());
        }
        match (&*line.kind, line.payload.map(RawValue::get)) {
            ("session_meta", Some(meta)) => self.meta(serde_json::from_str(meta)?),
            ("response_item", Some(item)) => self.item(&serde_json::from_str(item)?, time),
            ("event_msg" | "turn_context", Some(event)) => {
                self.lifecycle(&serde_json::from_str(event).unwrap_or_default(), event);
            }
            // The first generation has a bare header, which alone is dated, and bare items.
            ("", None) if time.is_some() => {
                self.rounds.at(time);
                self.meta(serde_json::from_str(record)?);
            }
            (_, None) => self.item(&serde_json::from_str(record)?, time),
            (kind, _) => self.rounds.drift.count_record(kind, BOOKKEEPING.contains(&kind)),
        }
        self.rounds.drain(out);
        Ok(())
    }

    fn undo_from(&mut self, ordinal: u64) {
        self.reverted = Some((ordinal, None));
    }

    fn finish(mut self: Box<Self>, out: &mut Vec<Event>) {
        if let Some((_, Some(mark))) = self.reverted {
            self.rounds.rewind(mark);
        }
        self.rounds.finish(out);
    }

    fn is_message(&self, record: &Probe) -> bool {
        record.kind() == "response_item"
    }
}

impl CodexParser {
    fn new(id: &str) -> Self {
        Self {
            rounds: Assembler::new(Host::Codex, id),
            has_meta: false,
            forked_at: None,
            turn_started: None,
            calls: Calls::default(),
            reverted: None,
        }
    }

    fn meta(&mut self, meta: Meta) {
        // A fork repeats its parent's header further down.
        if std::mem::replace(&mut self.has_meta, true) {
            return;
        }
        let session = &mut self.rounds.session;
        session.id = meta.id.unwrap_or_else(|| session.id.clone());
        session.directory = meta.cwd;
        if meta.source.get("subagent").is_some() {
            session.author = Author::Agent;
        }
        if meta.source == "exec"
            || meta.source == "mcp"
            || pattern!("exec|sdk").is_match(&meta.originator)
        {
            self.rounds.voice = Voice::Unknown;
        }
        self.rounds.drift.version = meta.cli_version;
        self.forked_at = meta.forked_from_id.and(meta.timestamp.as_deref().and_then(parse_time));
    }

    fn lifecycle(&mut self, event: &Lifecycle, json: &str) {
        match event.kind.as_str() {
            "" | "task_started" => self.turn_started = event.turn_id.as_deref().and_then(uuid_time),
            "task_complete" | "turn_aborted" => self.rounds.set_finished(true),
            "thread_rolled_back" => self.rounds.undo(event.num_turns),
            "item_completed" => {
                self.calls.executed(&mut self.rounds, event.item.map_or("", RawValue::get))
            }
            "exec_command_end" => self.calls.executed(&mut self.rounds, json),
            _ => {}
        }
    }

    fn item(&mut self, item: &Item, time: Option<Millis>) {
        self.rounds.at(time);
        let is_known = item.kind.ends_with("_call")
            || item.kind.ends_with("_output")
            || BOOKKEEPING.contains(&&*item.kind);
        self.rounds.drift.count_record(&item.kind, is_known);
        match (item.kind.as_str(), item.role.as_deref()) {
            ("message", Some("user")) => self.user(item, time),
            ("message", Some("assistant")) => {
                self.rounds.say(&item.content.text());
                self.rounds.set_finished(item.phase.as_deref() != Some("commentary"));
            }
            (kind, _) if kind.ends_with("_call") => self.calls.call(&mut self.rounds, item),
            (kind, _) if kind.ends_with("_output") => self.calls.output(&mut self.rounds, item),
            _ => {}
        }
    }

    fn user(&mut self, item: &Item, time: Option<Millis>) {
        let (mut keyed, mut own) = (Vec::new(), Vec::new());
        for (index, block) in item.content.0.iter().enumerate() {
            let Some(text) = block.text().map(str::trim) else { continue };
            if let Some(name) = capture(pattern!(r"^<skill>\s*<name>([^<]+)"), text) {
                self.rounds.skill(name);
            } else if let Some(cwd) =
                capture(pattern!(r"^<environment_context>\s*<cwd>([^<]+)"), text)
            {
                self.rounds.session.directory.get_or_insert_with(|| cwd.to_owned());
            } else if !NOTICES.iter().any(|notice| text.starts_with(notice)) {
                let provenance = &item.provenance["content_item_metadata"][index]["provenance"];
                keyed.push(text);
                own.extend(
                    provenance["type"].as_str().is_none_or(|kind| kind == "user").then_some(text),
                );
            }
        }
        let (keyed, text) = (keyed.join("\n"), own.join("\n"));
        let opener = OPENERS.iter().any(|opener| keyed.starts_with(opener));
        let keyed = keyed.rsplit("## My request for Codex:").next().unwrap_or_default().trim();
        if keyed.is_empty() {
            return;
        }
        // A fork may write its parent's turns again at its own time; their ids still tell.
        let copied = self.forked_at.is_some_and(|fork| {
            time >= Some(fork) && self.turn_started.is_some_and(|started| started < fork)
        });
        let round = if opener {
            Some(self.rounds.open(keyed))
        } else {
            self.rounds.prompt_keyed(&text, keyed)
        };
        let Some(round) = round else { return };
        if let Some(turn) = round.user.as_mut().filter(|turn| turn.text.starts_with(INIT_TEMPLATE))
        {
            turn.voice = Voice::Host;
        }
        round.copied = copied;
    }
}

pub(super) fn capture<'a>(pattern: &regex::Regex, text: &'a str) -> Option<&'a str> {
    Some(pattern.captures(text)?.get(1)?.as_str())
}

/// The time inside a version 7 UUID.
fn uuid_time(id: &str) -> Option<Millis> {
    let digits = format!("{}{}", id.get(..8)?, id.get(9..13)?);
    id.get(13..15).filter(|version| *version == "-7")?;
    Millis::from_str_radix(&digits, 16).ok()
}
