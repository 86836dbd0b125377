//! Hermes Agent sessions, from its database or from `hermes sessions export`.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::Event;
use super::assembler::Assembler;
use super::hermes_lineage::{HermesLineage, Mark, Standing, marks, standings};
use super::json::leading_value;
use crate::Host;
use crate::round::{Author, Millis, Outcome, RoundKey};
use crate::text::pattern;

const NOTICES: &[&str] = &[
    "[ASYNC DELEGATION",
    "[CONTEXT SUMMARY",
    "[IMPORTANT:",
    "[SYSTEM:",
    "[System",
    "[Your active task list",
    "[hermes-reflect]",
];

/// Sources whose prompts come from the keyboard even though the session has a user id.
const LOCAL_SOURCES: &[&str] = &["cli", "tui", "desktop", "acp"];

const GATEWAY_SOURCES: &[&str] = &[
    "api_server",
    "discord",
    "email",
    "gateway",
    "matrix",
    "signal",
    "slack",
    "sms",
    "telegram",
    "webhook",
    "whatsapp",
];

/// A row of `sessions`; the fields are its columns.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct HermesSession {
    pub id: String,
    pub source: Option<String>,
    pub user_id: Value,
    pub chat_type: Option<String>,
    pub model_config: Value,
    pub parent_session_id: Option<String>,
    pub started_at: Option<f64>,
    pub ended_at: Option<f64>,
    pub end_reason: Option<String>,
    pub cwd: Option<String>,
}

/// A row of `messages`; the fields are its columns.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct HermesRow {
    pub role: String,
    pub content: Value,
    pub tool_calls: Value,
    pub tool_call_id: Option<String>,
    pub tool_name: Option<String>,
    pub timestamp: Option<f64>,
    pub finish_reason: Option<String>,
    pub active: Value,
    pub compacted: Value,
}

pub(super) fn millis(seconds: Option<f64>) -> Option<Millis> {
    seconds.map(|seconds| (seconds * 1000.0).round() as Millis)
}

/// A JSON column, which an export may have decoded already.
fn json_column(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |text| leading_value(text).unwrap_or_default())
}

impl HermesSession {
    pub(super) fn author(&self) -> Author {
        let source = self.source.as_deref().unwrap_or("cli");
        let user = self.user_id.as_str().map_or_else(|| self.user_id.to_string(), str::to_owned);
        let remote = GATEWAY_SOURCES.contains(&source)
            || !(self.user_id.is_null() || LOCAL_SOURCES.contains(&source));
        if matches!(source, "subagent" | "cron" | "tool")
            || json_column(&self.model_config).get("_delegate_from").is_some()
        {
            Author::Agent
        } else if !remote {
            Author::Person
        } else if self.user_id.is_null()
            || self.chat_type.as_deref().is_some_and(|kind| kind != "dm")
        {
            Author::Group
        } else {
            Author::Remote(format!("{source}:{user}"))
        }
    }

    /// The session whose history this one starts with a copy of.
    pub fn copied_from(&self) -> Option<&str> {
        self.parent_session_id.as_deref().filter(|_| self.author() != Author::Agent)
    }

    /// Turns the session's rows, in id order, into rounds.
    pub fn read(
        &self,
        rows: &[HermesRow],
        parent_rows: &[HermesRow],
        lineage: &HermesLineage,
        out: &mut Vec<Event>,
    ) {
        self.read_with(rows, &marks(parent_rows), lineage, out);
    }

    fn read_with(
        &self,
        rows: &[HermesRow],
        parent: &[Mark],
        lineage: &HermesLineage,
        out: &mut Vec<Event>,
    ) {
        let mut rounds = Assembler::new(Host::Hermes, &self.id);
        rounds.session.author = lineage.author(self);
        rounds.session.directory = lineage.directory(self);
        let copied_from = self.copied_from().and_then(|id| lineage.get(id)).unwrap_or(self);
        let mut prompts = HashSet::new();
        for (row, standing) in rows.iter().zip(standings(self, &marks(rows), parent)) {
            if standing == Standing::Omitted {
                continue;
            }
            rounds.at(millis(row.timestamp));
            let mut text = row.text();
            if row.is_summary() {
                // What follows the summary answered another prompt than the one before it.
                rounds.open("[summary]");
                let after = text
                    .split_once("--- END OF CONTEXT SUMMARY")
                    .and_then(|(_, rest)| rest.split_once("---"));
                text = after.map(|(_, retained)| retained.to_owned()).unwrap_or_default();
            }
            let text = text.trim();
            match row.role.as_str() {
                "user" if !text.is_empty() => {
                    // A copy has a new time, so a prompt's first appearance is dated by its session.
                    let origin = if standing == Standing::Inherited { copied_from } else { self };
                    let dated = origin.started_at.filter(|_| prompts.insert(text.to_owned()));
                    user(
                        &mut rounds,
                        text,
                        dated.map(|time| RoundKey::new(text, millis(Some(time)), 0)),
                    );
                }
                "assistant" => assistant(&mut rounds, row, text),
                "tool" => tool_result(&mut rounds, row, text),
                _ => {}
            }
            rounds.drain(out);
        }
        rounds.finish(out);
    }
}

impl HermesRow {
    pub(super) fn text(&self) -> String {
        let blocks = match &self.content {
            Value::String(text) => match text.strip_prefix("\0json:") {
                Some(json) => leading_value(json).unwrap_or_default(),
                None => return text.clone(),
            },
            other => other.clone(),
        };
        let texts =
            blocks.as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
        texts.collect::<Vec<_>>().join("\n")
    }

    pub(super) fn calls(&self) -> Vec<Value> {
        match json_column(&self.tool_calls) {
            Value::Array(calls) => calls,
            _ => Vec::new(),
        }
    }

    pub(super) fn is_summary(&self) -> bool {
        self.role != "tool" && self.text().contains("[CONTEXT COMPACTION")
    }

    pub(super) fn is_undone(&self) -> bool {
        let off = |flag: &Value| *flag == 0 || *flag == false;
        off(&self.active) && (off(&self.compacted) || self.compacted.is_null())
    }
}

fn user(rounds: &mut Assembler, text: &str, key: Option<RoundKey>) {
    let skill =
        pattern!(r#"^\[IMPORTANT: The user has invoked the "([^"]+)" skill"#).captures(text);
    let round = match &skill {
        Some(_) => rounds.open(text),
        None if NOTICES.iter().any(|notice| text.starts_with(notice)) => return,
        None => rounds.prompt(text),
    };
    round.key = key.unwrap_or_else(|| round.key.clone());
    if let Some(found) = skill {
        rounds.skill(&found[1]);
        rounds.aside(text.rsplit_once("skill invocation: ").map_or("", |(_, words)| words));
    }
}

fn assistant(rounds: &mut Assembler, row: &HermesRow, text: &str) {
    rounds.say(text);
    rounds.set_finished(row.finish_reason.as_deref() != Some("verification_required"));
    for call in row.calls() {
        let mut function = call["function"].clone();
        if function["name"] == "tool_call" {
            // Tool search calls a hidden tool through a bridge.
            let bridged = json_column(&function["arguments"]);
            function = bridged["calls"].get(0).cloned().unwrap_or(bridged);
        }
        let arguments = &function["arguments"];
        let input = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        let name = function["name"].as_str().unwrap_or("tool_call");
        rounds.call(call["id"].as_str().unwrap_or_default(), name, input.as_bytes());
    }
}

fn tool_result(rounds: &mut Assembler, row: &HermesRow, text: &str) {
    let result = leading_value(text).unwrap_or_default();
    let error = result["error"].as_str().unwrap_or_default();
    let exited_badly = result["exit_code"].as_i64().is_some_and(|code| code != 0)
        && result["exit_code_meaning"].is_null();
    let outcome = if pattern!(r"(?i)^BLOCKED\b.*\buser\b|denied by (?:the )?user").is_match(error) {
        Outcome::Rejected
    } else if !error.is_empty()
        || result["error"].is_object()
        || exited_badly
        || result["success"] == false
    {
        Outcome::Failed
    } else if result.is_object() {
        Outcome::Ok
    } else if row.tool_name.is_none() {
        Outcome::Failed
    } else {
        Outcome::Unknown
    };
    rounds.result(row.tool_call_id.as_deref().unwrap_or_default(), outcome, || {
        match result["output"].as_str() {
            Some(output) => format!("{output}\n{error}").trim().to_owned(),
            None if error.is_empty() => text.to_owned(),
            None => error.to_owned(),
        }
    });
}

#[derive(Deserialize)]
struct Exported {
    #[serde(default)]
    messages: Vec<HermesRow>,
}

/// Reads an export, which has a session a line, newest first.
#[derive(Default)]
pub struct HermesExport {
    lineage: HermesLineage,
    marks: HashMap<String, Vec<Mark>>,
    /// Sessions that take their directory or history from one further down.
    waiting: Vec<(HermesSession, Vec<HermesRow>)>,
}

impl HermesExport {
    pub(super) fn record(&mut self, json: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        let session: HermesSession = serde_json::from_str(json)?;
        let Exported { messages } = serde_json::from_str(json)?;
        if session.id.is_empty() && messages.is_empty() {
            return Ok(());
        }
        self.marks.insert(session.id.clone(), marks(&messages));
        self.lineage.add(session.clone());
        if session.cwd.is_some() && session.parent_session_id.is_none() {
            session.read_with(&messages, &[], &self.lineage, out);
        } else {
            self.waiting.push((session, messages));
        }
        Ok(())
    }

    pub(super) fn finish(self, out: &mut Vec<Event>) {
        for (session, rows) in self.waiting.iter().rev() {
            let parent = session.copied_from().and_then(|id| self.marks.get(id));
            session.read_with(rows, parent.map_or(&[], Vec::as_slice), &self.lineage, out);
        }
    }
}
