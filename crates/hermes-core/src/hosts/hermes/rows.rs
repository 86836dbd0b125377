//! The rows of Hermes Agent's `sessions` and `messages` tables.

use serde::Deserialize;
use serde_json::Value;

use crate::conversation::round::{Author, Millis};
use crate::transcript::json::leading_value;

/// The sources in Hermes Agent whose prompts are the owner's, even though they come with a user id.
pub const LOCAL_SOURCES: &[&str] = &["acp", "cli", "desktop", "gui", "local", "oneshot", "tui"];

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
pub(super) struct SessionRow {
    pub id: String,
    pub source: Option<String>,
    pub created_source: Option<String>,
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
pub(super) struct MessageRow {
    pub role: String,
    pub content: Value,
    pub tool_calls: Value,
    pub tool_call_id: Option<String>,
    pub tool_name: Option<String>,
    pub timestamp: Option<f64>,
    pub finish_reason: Option<String>,
    pub active: Value,
    pub compacted: Value,
    pub display_kind: Option<String>,
}

pub(super) fn millis(seconds: Option<f64>) -> Option<Millis> {
    seconds.map(|seconds| (seconds * 1000.0).round() as Millis)
}

/// A JSON column, which an export may have decoded already.
pub(super) fn json_column(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |text| leading_value(text).unwrap_or_default())
}

impl SessionRow {
    /// Where its prompts come from. Newer versions store all that is not a chat service as `local`.
    pub fn surface(&self) -> &str {
        match (self.source.as_deref(), self.created_source.as_deref()) {
            (Some("local"), Some(created)) if created != "unknown" => created,
            (source, _) => source.unwrap_or("cli"),
        }
    }

    pub fn author(&self) -> Author {
        let source = self.surface();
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
}

impl MessageRow {
    pub fn text(&self) -> String {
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

    pub fn calls(&self) -> Vec<Value> {
        match json_column(&self.tool_calls) {
            Value::Array(calls) => calls,
            _ => Vec::new(),
        }
    }

    /// The tasks that it hands to subagents.
    pub fn delegated_goals(&self) -> Vec<String> {
        let goals = |call: &Value| {
            let arguments = json_column(&call["function"]["arguments"]);
            let tasks = arguments["tasks"].as_array().into_iter().flatten().chain([&arguments]);
            Vec::from_iter(tasks.filter_map(|task| Some(task["goal"].as_str()?.trim().to_owned())))
        };
        self.calls()
            .iter()
            .filter(|call| call["function"]["name"] == "delegate_task")
            .flat_map(goals)
            .collect()
    }

    pub fn is_summary(&self) -> bool {
        self.role != "tool" && self.text().contains("[CONTEXT COMPACTION")
    }

    pub fn is_undone(&self) -> bool {
        let off = |flag: &Value| *flag == 0 || *flag == false;
        off(&self.active) && (off(&self.compacted) || self.compacted.is_null())
    }
}
