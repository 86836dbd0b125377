//! The tool call in a hook event, in whichever shape an agent sends it.

use serde_json::Value;

use super::{Event, Moment};
use crate::conversation::outcome::judge;
use crate::conversation::round::{Action, Outcome, ToolCall};
use crate::shell;
use crate::text::pattern;
use crate::transcript::tool::action_of;
use crate::trigger::Act;

/// A call that runs commands or changes files.
#[derive(Debug, Clone)]
pub struct Call {
    /// What it does, with paths as the model wrote them.
    pub acts: Vec<Act>,
    /// The folder that it runs in, if it names one.
    pub directory: Option<String>,
    /// The agent's id for it.
    pub id: Option<String>,
}

fn text<'a>(input: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| input[*name].as_str())
}

/// Each file of a patch, with the lines that it gains.
fn patched(patch: &str) -> Vec<Act> {
    let mut edits: Vec<(&str, String)> = Vec::new();
    for line in patch.lines() {
        let headers = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
        if let Some(path) = headers.iter().find_map(|header| line.trim_start().strip_prefix(header))
        {
            edits.push((path.trim(), String::new()));
        } else if let Some(((_, text), added)) = edits.last_mut().zip(line.strip_prefix('+')) {
            text.extend([added, "\n"]);
        }
    }
    edits
        .into_iter()
        .map(|(path, text)| Act::Edit { path: path.to_owned(), text: Some(text) })
        .collect()
}

/// The lines of a replacement that were not there before.
fn added(edit: &Value) -> String {
    let old = text(edit, &["old_string", "oldString", "old_str", "oldText"]).unwrap_or_default();
    let old = std::collections::HashSet::<&str>::from_iter(old.lines());
    let new = [
        "new_string",
        "newString",
        "new_str",
        "newText",
        "new_source",
        "content",
        "contents",
        "file_text",
    ];
    let lines = text(edit, &new).unwrap_or_default().lines().filter(|line| !old.contains(line));
    let nested = edit["edits"].as_array().into_iter().flatten().map(added);
    lines.map(|line| format!("{line}\n")).chain(nested).collect()
}

fn texts_in(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(texts_in)).join("\n"),
        Value::Object(fields) => Vec::from_iter(fields.values().map(texts_in)).join("\n"),
        _ => String::new(),
    }
}

impl Event {
    /// `None` for a tool that neither runs commands nor changes files.
    pub fn call(&self) -> Option<Call> {
        let input = [&self.fields["tool_input"], &self.fields["toolArgs"]]
            .into_iter()
            .find(|input| !input.is_null())?;
        let parsed = input.as_str().and_then(|json| serde_json::from_str(json).ok());
        let input = parsed.as_ref().unwrap_or(input);
        let acts = match action_of(self.host, self.text(&["tool_name", "toolName"])?) {
            Action::Shell => {
                let script = text(input, &["command", "cmd"])?;
                let commands = shell::split(script);
                let patches = commands
                    .iter()
                    .any(|command| matches!(command.program(), "apply_patch" | "applypatch"));
                [Act::Run(commands)]
                    .into_iter()
                    .chain(if patches { patched(script) } else { Vec::new() })
                    .collect()
            }
            Action::Edit => match text(input, &["patchText", "patch", "command", "input"])
                .or(input.as_str())
                .map(patched)
            {
                Some(edits) if !edits.is_empty() => edits,
                _ => {
                    let path = text(input, &["file_path", "filePath", "path", "notebook_path"])?;
                    vec![Act::Edit { path: path.to_owned(), text: Some(added(input)) }]
                }
            },
            _ => return None,
        };
        let directory = text(input, &["workdir", "working_directory", "dir_path", "directory"])
            .map(str::to_owned);
        Some(Call { acts, directory, id: self.text(&["tool_use_id"]).map(str::to_owned) })
    }

    /// Whether an event after a call shows that it failed.
    pub fn shows_failure(&self, call: &Call) -> bool {
        let fields =
            ["tool_response", "toolResult", "tool_output", "error"].map(|name| &self.fields[name]);
        let result = fields.into_iter().find(|field| !field.is_null()).unwrap_or(&Value::Null);
        let parsed = result
            .as_str()
            .and_then(|json| serde_json::from_str::<Value>(json).ok())
            .filter(Value::is_object);
        let result = parsed.as_ref().unwrap_or(result);
        let is_error = self.moment == Moment::ToolFailed && self.fields["is_interrupt"] != true;
        let Some(Act::Run(commands)) = call.acts.first() else {
            return is_error || result.get("error").is_some_and(|error| !error.is_null());
        };
        let output = texts_in(result);
        let stated = pattern!(r"(?m)^Exit Code: (\d+)$|completed with exit code (\d+)>");
        let stated = || stated.captures(&output)?.iter().flatten().last()?.as_str().parse().ok();
        let outcome =
            match result["exit_code"].as_i64().or(result["exitCode"].as_i64()).or_else(stated) {
                Some(0) => Outcome::Ok,
                Some(_) => Outcome::Failed,
                None if is_error => Outcome::Failed,
                // An agent that has an event for failures has said by this one that it worked.
                None if super::agent(self.host).hooks.has(Moment::ToolFailed) => Outcome::Ok,
                None => Outcome::Unknown,
            };
        let (name, subject, options) = Default::default();
        let call = ToolCall {
            name,
            action: Action::Shell,
            subject,
            options,
            written_rules: None,
            output,
            outcome,
        };
        judge(&call, commands) == Outcome::Failed
    }
}
