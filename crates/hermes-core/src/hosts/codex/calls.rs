//! Codex's tool calls, and the several places in which their exit codes are found.

use std::collections::{HashMap, VecDeque};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::parser::{Item, capture};
use crate::Host;
use crate::conversation::round::{Action, Outcome, ToolCall};
use crate::text::pattern;
use crate::transcript::assembler::{Assembler, MAX_EARLY_RESULTS};
use crate::transcript::content::text_of;
use crate::transcript::json::leading_value;
use crate::transcript::tool::{patched_files, tool_call};

#[derive(Default)]
pub(super) struct Calls {
    /// Commands that outlived their call, by the id that a later call polls.
    running: HashMap<String, ToolCall>,
    /// The last call of the script tool, and how many of its commands have been reported.
    script: Option<(String, usize)>,
    /// Outputs whose calls are still to come.
    early: VecDeque<(String, String)>,
}

/// The event at a command's end.
#[derive(Deserialize)]
struct Execution {
    #[serde(alias = "call_id")]
    id: Option<String>,
    command: Value,
    exit_code: Option<i64>,
    status: Option<String>,
    aggregated_output: Option<String>,
}

impl Calls {
    pub fn call(&mut self, rounds: &mut Assembler, item: &Item) {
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
                rounds.skill(&found[1]);
            }
        }
        if item.call_id.is_none() && item.status.as_deref() == Some("completed") {
            call.outcome = Outcome::Ok;
        }
        let id = item.call_id.as_deref().unwrap_or_default();
        self.script = (name == "exec").then(|| (id.to_owned(), 0));
        rounds.add_call(id, call);
        let early = self.early.iter().position(|(own, _)| own == id);
        if let Some((_, text)) = early.and_then(|at| self.early.remove(at)) {
            self.conclude(rounds, id, text);
        }
    }

    /// A script prints what it likes, but each command that it runs ends with an event. Each
    /// becomes a call, the first in the script's own place.
    pub fn executed(&mut self, rounds: &mut Assembler, event: &str) {
        let Ok(execution) = serde_json::from_str::<Execution>(event) else { return };
        let outcome = match (execution.status.as_deref(), execution.exit_code) {
            (Some("declined"), _) => Outcome::Rejected,
            (_, Some(0)) => Outcome::Ok,
            (_, Some(_)) => Outcome::Failed,
            (_, None) => Outcome::Unknown,
        };
        let output = || execution.aggregated_output.unwrap_or_default();
        let own_id = execution.id.unwrap_or_default();
        if let Some(call) = rounds.find_call(&own_id).filter(|_| !own_id.is_empty()) {
            if call.outcome == Outcome::Unknown {
                rounds.result(&own_id, outcome, output);
            }
            return;
        }
        let Some((id, reported)) = &mut self.script else { return };
        let Some(script) = rounds.find_call(id) else { return };
        let input = json!({"command": execution.command}).to_string();
        let (name, options) = (script.name.clone(), script.options.clone());
        let call = ToolCall { name, options, ..tool_call(Host::Codex, "shell", input.as_bytes()) };
        if *reported == 0 && script.action != Action::Edit {
            *script = call;
            *reported += 1;
            rounds.result(id, outcome, output);
        } else {
            rounds.add_call(&own_id, call);
            rounds.result(&own_id, outcome, output);
        }
    }

    pub fn output(&mut self, rounds: &mut Assembler, item: &Item) {
        let Some(id) = &item.call_id else { return };
        let text = match item.output.map_or("", RawValue::get) {
            raw if raw.starts_with('{') => raw.to_owned(),
            raw => text_of(raw.as_bytes()),
        };
        let is_reported =
            self.script.as_ref().is_some_and(|(own, reported)| own == id && *reported > 0);
        if !is_reported {
            self.conclude(rounds, id, text);
        }
    }

    fn conclude(&mut self, rounds: &mut Assembler, id: &str, text: String) {
        let (header, body) = text.split_once("\nOutput:").unwrap_or(("", &text));
        let running = capture(pattern!(r"running with (?:session|cell) ID (\d+)"), header);
        let Some(call) = rounds.find_call(id) else {
            self.early.truncate(MAX_EARLY_RESULTS);
            return self.early.push_front((id.to_owned(), text));
        };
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
        rounds.result(id, outcome, || output);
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
        let input = json!({"cmd": commands.join("\n"), "sandbox_permissions": permissions});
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
