//! Codex rollouts of all three generations.
//!
//! Prompts and replies are stored twice; only the response items are read, not their events.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Host;
use crate::conversation::round::{Action, Author, Millis, Outcome, ToolCall};
use crate::text::pattern;
use crate::transcript::assembler::Assembler;
use crate::transcript::content::{Content, text_of};
use crate::transcript::json::leading_value;
use crate::transcript::tool::{patched_files, tool_call};
use crate::transcript::{Event, Parser, Probe, parse_time};

/// Host text that sets the agent to work.
const OPENERS: &[&str] =
    &["## Code review guidelines:", "<codex_delegation>", "PLEASE IMPLEMENT THIS PLAN:"];

/// Other host text that is stored as the user's.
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

const INIT_TEMPLATE: &str = "Generate a file named AGENTS.md that serves as a contributor guide";

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    timestamp: Option<String>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item<'a> {
    #[serde(rename = "type")]
    kind: String,
    role: Option<String>,
    phase: Option<String>,
    name: Option<String>,
    call_id: Option<String>,
    status: Option<String>,
    content: Content,
    #[serde(borrow, alias = "input", alias = "action")]
    arguments: Option<&'a RawValue>,
    #[serde(borrow)]
    output: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    id: Option<String>,
    timestamp: Option<String>,
    cwd: Option<String>,
    source: Value,
    forked_from_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lifecycle {
    #[serde(rename = "type")]
    kind: String,
    turn_id: Option<String>,
    num_turns: usize,
}

struct CodexParser {
    rounds: Assembler,
    has_meta: bool,
    forked_at: Option<Millis>,
    turn_started: Option<Millis>,
    /// Commands that outlived their call, by the id that a later call polls.
    running: HashMap<String, ToolCall>,
}

pub(super) fn recognise(record: &Probe, id: &str) -> Option<Box<dyn Parser>> {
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
        match (&*line.kind, line.payload.map(RawValue::get)) {
            ("session_meta", Some(meta)) => self.meta(serde_json::from_str(meta)?),
            ("response_item", Some(item)) => self.item(&serde_json::from_str(item)?, time),
            ("event_msg" | "turn_context", Some(event)) => {
                self.lifecycle(&serde_json::from_str(event).unwrap_or_default());
            }
            // The first generation has a bare header, which alone is dated, and bare items.
            ("", None) if time.is_some() => {
                self.rounds.at(time);
                self.meta(serde_json::from_str(record)?);
            }
            (_, None) => self.item(&serde_json::from_str(record)?, time),
            _ => {}
        }
        self.rounds.drain(out);
        Ok(())
    }

    fn finish(self: Box<Self>, out: &mut Vec<Event>) {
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
            running: HashMap::new(),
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
        self.forked_at = meta.forked_from_id.and(meta.timestamp.as_deref().and_then(parse_time));
    }

    fn lifecycle(&mut self, event: &Lifecycle) {
        match event.kind.as_str() {
            "" | "task_started" => self.turn_started = event.turn_id.as_deref().and_then(uuid_time),
            "task_complete" | "turn_aborted" => self.rounds.set_finished(true),
            "thread_rolled_back" => self.rounds.undo(event.num_turns),
            _ => {}
        }
    }

    fn item(&mut self, item: &Item, time: Option<Millis>) {
        self.rounds.at(time);
        match (item.kind.as_str(), item.role.as_deref()) {
            ("message", Some("user")) => self.user(&item.content, time),
            ("message", Some("assistant")) => {
                self.rounds.say(&item.content.text());
                self.rounds.set_finished(item.phase.as_deref() != Some("commentary"));
            }
            (kind, _) if kind.ends_with("_call") => self.call(item),
            (kind, _) if kind.ends_with("_output") => self.output(item),
            _ => {}
        }
    }

    fn user(&mut self, content: &Content, time: Option<Millis>) {
        let mut typed = Vec::new();
        for text in content.texts().map(str::trim) {
            if let Some(name) = capture(pattern!(r"^<skill>\s*<name>([^<]+)"), text) {
                self.rounds.skill(name);
            } else if let Some(cwd) =
                capture(pattern!(r"^<environment_context>\s*<cwd>([^<]+)"), text)
            {
                self.rounds.session.directory.get_or_insert_with(|| cwd.to_owned());
            } else if !NOTICES.iter().any(|notice| text.starts_with(notice)) {
                typed.push(text);
            }
        }
        let text = typed.join("\n");
        let opener = OPENERS.iter().any(|opener| text.starts_with(opener));
        let text = text.rsplit("## My request for Codex:").next().unwrap_or_default().trim();
        if text.is_empty() {
            return;
        }
        // A fork may write its parent's turns again at its own time; their ids still tell.
        let copied = self.forked_at.is_some_and(|fork| {
            time >= Some(fork) && self.turn_started.is_some_and(|started| started < fork)
        });
        let round = if opener { self.rounds.open(text) } else { self.rounds.prompt(text) };
        round.template |= text.starts_with(INIT_TEMPLATE);
        round.copied = copied;
    }

    fn call(&mut self, item: &Item) {
        let name = item.name.as_deref().unwrap_or(item.kind.trim_end_matches("_call"));
        let raw = item.arguments.map_or("", RawValue::get);
        let input = serde_json::from_str::<String>(raw).unwrap_or_else(|_| raw.to_owned());
        let mut call = tool_call(Host::Codex, name, input.as_bytes());
        if name == "exec" {
            read_script(&mut call, &input);
        }
        let polled = capture(pattern!(r#""(?:session|cell)_id": ?"?(\d+)"#), &input);
        if let Some(started) = polled.and_then(|id| self.running.get(id)) {
            call = ToolCall { name: call.name, ..started.clone() };
        }
        if call.action == Action::Shell {
            for found in pattern!(r"([\w.-]+)[/\\]SKILL\.md").captures_iter(&call.subject) {
                self.rounds.skill(&found[1]);
            }
        }
        if item.call_id.is_none() && item.status.as_deref() == Some("completed") {
            call.outcome = Outcome::Ok;
        }
        self.rounds.add_call(item.call_id.as_deref().unwrap_or_default(), call);
    }

    fn output(&mut self, item: &Item) {
        let Some(id) = &item.call_id else { return };
        let text = match item.output.map_or("", RawValue::get) {
            raw if raw.starts_with('{') => raw.to_owned(),
            raw => text_of(raw.as_bytes()),
        };
        let (header, body) = text.split_once("\nOutput:").unwrap_or(("", &text));
        let running = capture(pattern!(r"running with (?:session|cell) ID (\d+)"), header);
        let Some(call) = self.rounds.find_call(id) else { return };
        if let Some(running) = running {
            self.running.insert(running.to_owned(), call.clone());
        }
        let is_shell = call.action == Action::Shell;
        let (exit_codes, output) = exit_codes_and_output(header, body);
        let refused = pattern!(concat!(
            r"^(?:(?:exec command |patch |exec_command failed.*)?rejected by user",
            r"|(?:Wall time.*\n)?aborted)"
        ));
        let failed = pattern!(concat!(
            r"^(?:apply_patch verification failed|(?:exec_command|write_stdin|collab \w+|Script) failed",
            r"|execution error|failed to parse function arguments|failed in sandbox|unsupported call)"
        ));
        let outcome = if refused.is_match(&text) {
            Outcome::Rejected
        } else if failed.is_match(&text) || exit_codes.iter().any(|code| *code != 0) {
            Outcome::Failed
        } else if running.is_some() || (is_shell && exit_codes.is_empty()) {
            Outcome::Unknown
        } else {
            Outcome::Ok
        };
        self.rounds.result(id, outcome, || output);
    }
}

/// Finds the commands or the patch inside a call of the script tool.
fn read_script(call: &mut ToolCall, script: &str) {
    let literal = pattern!(r#"\bcmd"?: ?("(?:[^"\\]|\\.)*")"#);
    let commands: Vec<String> = literal
        .captures_iter(script)
        .filter_map(|found| serde_json::from_str(&found[1]).ok())
        .collect();
    if !commands.is_empty() {
        let permissions = capture(pattern!(r#"sandbox_permissions"?: ?"(\w+)"#), script);
        let input =
            serde_json::json!({"cmd": commands.join("\n"), "sandbox_permissions": permissions});
        *call = ToolCall {
            name: call.name.clone(),
            ..tool_call(Host::Codex, "shell", input.to_string().as_bytes())
        };
    } else if script.contains("*** Begin Patch") {
        (call.action, call.subject) = (Action::Edit, patched_files(script));
    }
}

/// Exit codes come in a header line, in JSON metadata, or in the JSON lines that a script printed.
fn exit_codes_and_output(header: &str, body: &str) -> (Vec<i64>, String) {
    let code = capture(pattern!(r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$"), header);
    let mut codes: Vec<i64> = code.and_then(|code| code.parse().ok()).into_iter().collect();
    if header.starts_with("Script ") {
        let lines = body.lines().map(|line| {
            let chunk = line.starts_with("{\"chunk_id\"").then(|| leading_value(line)).flatten();
            let Some(chunk) = chunk else { return line.to_owned() };
            codes.extend(chunk["exit_code"].as_i64());
            chunk["output"].as_str().unwrap_or_default().to_owned()
        });
        let output = lines.collect::<Vec<_>>().join("\n");
        return (codes, output.trim().to_owned());
    }
    if header.is_empty()
        && let Some(result) = leading_value(body)
        && let Some(code) = result["metadata"]["exit_code"].as_i64()
    {
        return (vec![code], result["output"].as_str().unwrap_or_default().to_owned());
    }
    (codes, body.trim().to_owned())
}

fn capture<'a>(pattern: &regex::Regex, text: &'a str) -> Option<&'a str> {
    Some(pattern.captures(text)?.get(1)?.as_str())
}

/// The time inside a version 7 UUID.
fn uuid_time(id: &str) -> Option<Millis> {
    let digits = format!("{}{}", id.get(..8)?, id.get(9..13)?);
    id.get(13..15).filter(|version| *version == "-7")?;
    Millis::from_str_radix(&digits, 16).ok()
}
