//! OpenCode sessions: 1.x messages with their parts, and the flat messages of 2.x.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Host;
use crate::conversation::round::{Author, Millis, Outcome};
use crate::conversation::speech::{Voice, is_form};
use crate::text::pattern;
use crate::transcript::assembler::{Assembler, Mark};
use crate::transcript::content::text_of;
use crate::transcript::{Event, Origin, Parser, Probe};

/// How the templates of OpenCode's own commands, and of ours, begin.
const TEMPLATES: &[&str] = &[
    "Call hermes_nudge_now",
    "Create or update `AGENTS.md`",
    "Please analyze this codebase and create an AGENTS.md",
    "You are a code reviewer.",
    "逐 group 处理 hermes-staging/",
];

const PARTS: &[&str] = &[
    "agent",
    "compaction",
    "file",
    "patch",
    "reasoning",
    "retry",
    "snapshot",
    "step-finish",
    "step-start",
    "subtask",
    "text",
    "tool",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Export<'a> {
    #[serde(borrow)]
    info: Option<&'a RawValue>,
    #[serde(borrow)]
    messages: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    parts: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    id: Option<String>,
    #[serde(alias = "type")]
    role: String,
    time: Time,
    finish: Option<String>,
    error: Option<IgnoredAny>,
    #[serde(borrow)]
    summary: Option<&'a RawValue>,
    text: Option<String>,
    #[serde(borrow)]
    content: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Time {
    created: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    synthetic: Option<bool>,
    ignored: Option<bool>,
    tool: Option<String>,
    name: Option<String>,
    prompt: Option<String>,
    #[serde(borrow)]
    state: Option<State<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    status: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow, alias = "content")]
    output: Option<&'a RawValue>,
    error: Value,
    metadata: Option<Metadata>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    #[serde(deserialize_with = "exit_code")]
    exit: Exit,
}

#[derive(Default, PartialEq)]
enum Exit {
    #[default]
    Absent,
    Aborted,
    Code(i64),
}

fn exit_code<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Exit, D::Error> {
    Ok(Value::deserialize(value)?.as_i64().map_or(Exit::Aborted, Exit::Code))
}

/// The message whose parts are being read.
enum Reading {
    Nothing,
    User(Vec<String>),
    Assistant { last_step: bool },
}

/// Reads one session: its info, then each message followed by its parts.
pub(super) struct OpenCodeParser {
    rounds: Assembler,
    has_info: bool,
    reading: Reading,
    /// A revert leaves the undone messages in place, from this one on.
    undone_from: Option<String>,
    /// Where the session stood before that message.
    undone_at: Option<Mark>,
}

pub(super) fn recognise(
    record: &Probe,
    &Origin { name: id, .. }: &Origin,
) -> Option<Box<dyn Parser>> {
    record.value("info")["id"].is_string().then(|| Box::new(OpenCodeParser::new(id)) as _)
}

impl Parser for OpenCodeParser {
    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        self.export_record(record, out)
    }

    fn is_message(&self, record: &Probe) -> bool {
        record.has("info") || matches!(&*record.kind(), "user" | "assistant")
    }

    fn finish(self: Box<Self>, out: &mut Vec<Event>) {
        self.end(out);
    }
}

impl OpenCodeParser {
    /// `id` names the session until its info does.
    pub fn new(id: &str) -> Self {
        Self {
            rounds: Assembler::new(Host::OpenCode, id),
            has_info: false,
            reading: Reading::Nothing,
            undone_from: None,
            undone_at: None,
        }
    }

    /// Whether a session's info marks it as one that we made to call the model.
    pub fn is_reflection(info: &Value) -> bool {
        info["title"].as_str().is_some_and(|title| title.ends_with("#reflect"))
            || info["metadata"].get("hermesReflect").is_some()
    }

    /// Reads a session's info, as exports and the older JSON folders hold it.
    pub fn info(&mut self, info: &Value) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let session = &mut self.rounds.session;
        session.id = text(&info["id"]).unwrap_or_else(|| session.id.clone());
        session.directory =
            text(&info["directory"]).or_else(|| text(&info["location"]["directory"]));
        if Self::is_reflection(info) {
            session.author = Author::Reflection;
        } else if info["parentID"].is_string() {
            session.author = Author::Agent;
        }
        self.undone_from = text(&info["revert"]["messageID"]);
        self.rounds.drift.version = text(&info["version"]);
        self.has_info = true;
    }

    /// Reads a message. A database keeps its `id` and, in 2.x, its `role` outside the JSON.
    pub fn message(
        &mut self,
        json: &str,
        id: Option<&str>,
        role: Option<&str>,
        out: &mut Vec<Event>,
    ) -> serde_json::Result<()> {
        let message: Message = serde_json::from_str(json)?;
        self.end_message();
        self.rounds.drain(out);
        if self.undone_from.is_some() && id.or(message.id.as_deref()) == self.undone_from.as_deref()
        {
            self.undone_at = Some(self.rounds.mark());
            self.rounds.open("[reverted]");
        }
        self.rounds.at(message.time.created.map(|time| time as Millis));
        self.reading = match role.unwrap_or(&message.role) {
            "user" => Reading::User(message.text.into_iter().collect()),
            "assistant" if message.summary.is_none_or(|summary| summary.get() != "true") => {
                let stopped = message.finish.is_some_and(|finish| finish != "tool-calls");
                Reading::Assistant { last_step: stopped || message.error.is_some() }
            }
            "idle" => Reading::Assistant { last_step: true },
            _ => Reading::Nothing,
        };
        message.content.iter().flatten().try_for_each(|part| self.part(part.get()))
    }

    /// Reads a part of the last message.
    pub fn part(&mut self, json: &str) -> serde_json::Result<()> {
        let part: Part = serde_json::from_str(json)?;
        self.rounds.drift.count_record(&part.kind, PARTS.contains(&&*part.kind));
        let shown = part.synthetic != Some(true) && part.ignored != Some(true);
        let text = part.text.filter(|_| shown);
        match (&mut self.reading, part.kind.as_str()) {
            (Reading::User(texts), "text") => texts.extend(text),
            (Reading::User(_), "subtask") => {
                self.rounds.open(&part.prompt.unwrap_or_default());
            }
            (Reading::Assistant { .. }, "text") => self.rounds.say(&text.unwrap_or_default()),
            (Reading::Assistant { .. }, "tool") => {
                self.tool(
                    &part.tool.or(part.name).unwrap_or_default(),
                    part.state.unwrap_or_default(),
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives the rounds that are still held.
    pub fn end(mut self, out: &mut Vec<Event>) {
        self.end_message();
        self.undone_at.into_iter().for_each(|mark| self.rounds.rewind(mark));
        self.rounds.finish(out);
    }

    /// Reads a whole export, or its `{"info": …}` alone, or one of its messages.
    fn export_record(&mut self, json: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        let export: Export = serde_json::from_str(json)?;
        match (export.info, export.parts) {
            (Some(info), Some(parts)) => {
                self.message(info.get(), None, None, out)?;
                parts.iter().map(|part| self.part(part.get())).fold(Ok(()), Result::and)
            }
            (Some(info), None) => {
                if self.has_info {
                    let next = Self::new(&self.rounds.session.id);
                    std::mem::replace(self, next).end(out);
                }
                self.info(&serde_json::from_str(info.get())?);
                let messages = export.messages.iter().flatten();
                messages
                    .map(|message| self.export_record(message.get(), out))
                    .fold(Ok(()), Result::and)
            }
            (None, _) => self.message(json, None, None, out),
        }
    }

    fn end_message(&mut self) {
        match std::mem::replace(&mut self.reading, Reading::Nothing) {
            Reading::User(texts) => self.prompt(texts.join("\n").trim()),
            Reading::Assistant { last_step } => self.rounds.set_finished(last_step),
            Reading::Nothing => {}
        }
    }

    fn prompt(&mut self, text: &str) {
        // `opencode run "two words"` stores the quotes.
        let unquoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let text = unquoted.filter(|inner| !inner.contains('"')).unwrap_or(text);
        if text.is_empty() {
            return;
        }
        let skill = pattern!(r"Base directory for this skill: *(.*)").captures(text);
        if text.starts_with("[hermes-reflect]") {
            // The model's answer to our output must not count as its reply to the turn before.
            self.rounds.open(text);
        } else if let Some(turn) = self.rounds.prompt(text).and_then(|round| round.user.as_mut())
            && (skill.is_some()
                || is_form(&turn.text)
                || TEMPLATES.iter().any(|start| text.starts_with(start)))
        {
            turn.voice = Voice::Host;
        }
        if let Some(found) = skill {
            let mut folders = found[1].trim().rsplit(['/', '\\']);
            self.rounds.skill(folders.find(|name| !name.is_empty()).unwrap_or_default());
        }
    }

    fn tool(&mut self, name: &str, state: State) {
        let error = state.error.as_str().or(state.error["message"].as_str()).unwrap_or_default();
        let refused =
            pattern!("The user (?:rejected|dismissed)|Tool execution (?:aborted|interrupted)");
        let outcome = match (state.status.as_str(), state.metadata.unwrap_or_default().exit) {
            ("error", _) if refused.is_match(error) => Outcome::Rejected,
            ("error", _) => Outcome::Failed,
            ("completed", Exit::Absent | Exit::Code(0)) => Outcome::Ok,
            ("completed", Exit::Code(_)) => Outcome::Failed,
            _ => Outcome::Unknown,
        };
        // A call and its result are one part, so they need no id to be paired.
        self.rounds.call("", name, state.input.map_or("", RawValue::get).as_bytes());
        self.rounds.result("", outcome, || {
            if error.is_empty() {
                text_of(state.output.map_or("", RawValue::get).as_bytes())
            } else {
                error.to_owned()
            }
        });
        if let Some((_, words)) = error.split_once("with the following feedback:")
            && error.starts_with("The user rejected")
        {
            self.rounds.aside(words);
        }
    }
}
