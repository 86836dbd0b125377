//! Copilot CLI's logs of events, and the documents that it wrote before version 0.0.342.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::Host;
use crate::conversation::round::{Action, Outcome};
use crate::text::pattern;
use crate::transcript::assembler::{Assembler, Mark};
use crate::transcript::content::{arguments, field, items, text_in};
use crate::transcript::{Event, Origin, Parser, Probe, parse_time};

/// The families of events. Of each, the ones that are not read hold no conversation.
const FAMILIES: &[&str] = &[
    "abort",
    "assistant",
    "hook",
    "model",
    "permission",
    "session",
    "skill",
    "subagent",
    "system",
    "tool",
    "user",
];

struct CopilotParser {
    rounds: Assembler,
    seen: HashSet<String>,
    /// Where the session stood before each prompt, by its event's id.
    before: HashMap<String, Mark>,
    /// The calls that have not ended.
    running: Vec<String>,
    /// The call that each shell is still running.
    shells: HashMap<String, String>,
    /// The skill whose command comes next.
    skill: Option<String>,
}

pub(super) fn recognise(record: &Probe, origin: &Origin) -> Option<Box<dyn Parser>> {
    let is_event = record.has("data")
        && record.kind().split_once('.').is_some_and(|(family, _)| FAMILIES.contains(&family));
    if !(is_event || record.has("chatMessages") && record.has("sessionId")) {
        return None;
    }
    let mut rounds = Assembler::new(Host::CopilotCli, origin.name);
    rounds.session.directory = origin.text_above("workspace.yaml").and_then(|yaml| {
        Some(
            yaml.lines()
                .find_map(|line| line.strip_prefix("cwd: "))?
                .trim_matches(['"', '\''])
                .to_owned(),
        )
    });
    let (seen, before, running, shells) = Default::default();
    Some(Box::new(CopilotParser { rounds, seen, before, running, shells, skill: None }))
}

impl Parser for CopilotParser {
    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        let record: Value = serde_json::from_str(record)?;
        match record.get("chatMessages") {
            Some(_) => events_of(&record).iter().for_each(|event| self.event(event)),
            None => self.event(&record),
        }
        self.rounds.drain(out);
        Ok(())
    }

    fn is_message(&self, record: &Probe) -> bool {
        record.kind().ends_with(".message")
    }

    fn finish(self: Box<Self>, out: &mut Vec<Event>) {
        self.rounds.finish(out);
    }
}

impl CopilotParser {
    fn event(&mut self, event: &Value) {
        let (kind, data, id) = (field(event, "type"), &event["data"], field(event, "id"));
        self.rounds.drift.count_record(
            kind,
            kind.split('.').next().is_some_and(|family| FAMILIES.contains(&family)),
        );
        let is_subagents = !event["agentId"].is_null() || !data["parentToolCallId"].is_null();
        if is_subagents || !id.is_empty() && !self.seen.insert(id.to_owned()) {
            return;
        }
        if !kind.starts_with("session.") {
            self.rounds.at(parse_time(field(event, "timestamp")));
        }
        let call = field(data, "toolCallId");
        match kind {
            "session.start" => {
                let session = &mut self.rounds.session;
                data["sessionId"]
                    .as_str()
                    .into_iter()
                    .for_each(|id| id.clone_into(&mut session.id));
                session.directory =
                    data["context"]["cwd"].as_str().map(str::to_owned).or(session.directory.take());
                self.rounds.drift.version = data["copilotVersion"].as_str().map(str::to_owned);
            }
            "session.info" if self.rounds.session.directory.is_none() => {
                let trusted = pattern!("^Folder (.+) has been added to trusted")
                    .captures(field(data, "message"));
                self.rounds.session.directory = trusted.map(|found| found[1].to_owned());
            }
            // A resumed document moves into the log, and its file is deleted.
            "session.import_legacy" => {
                events_of(&data["legacySession"]).iter().skip(1).for_each(|event| self.event(event))
            }
            "session.snapshot_rewind" => {
                self.before
                    .get(field(data, "upToEventId"))
                    .into_iter()
                    .for_each(|mark| self.rounds.rewind(*mark));
            }
            "skill.invoked" if data["trigger"] == "user-invoked" => {
                self.skill = Some(field(data, "name").to_owned())
            }
            "user.message" => {
                self.before.insert(id.to_owned(), self.rounds.mark());
                self.user(data);
            }
            "assistant.message" => {
                self.rounds.say(field(data, "content"));
                self.rounds.set_finished(items(&data["toolRequests"]).len() == 0);
            }
            "tool.execution_start" => {
                let directory = &mut self.rounds.session.directory;
                *directory = directory.take().or_else(|| folder_in(&data["arguments"]));
                self.rounds.call(call, field(data, "toolName"), &arguments(&data["arguments"]));
                self.running.push(call.to_owned());
            }
            "tool.execution_complete" => self.result(call, data),
            "permission.completed" => self.rounds.aside(field(&data["result"], "feedback")),
            "abort" => {
                self.running
                    .drain(..)
                    .for_each(|call| self.rounds.result(&call, Outcome::Rejected, String::new));
                self.rounds.set_finished(true);
            }
            _ => {}
        }
    }

    fn user(&mut self, data: &Value) {
        let (text, source) = (field(data, "content"), field(data, "source"));
        if !matches!(source, "" | "user") || data["isAutopilotContinuation"] == true {
            return self.rounds.pass_over(text);
        }
        match self.skill.take().filter(|_| text.starts_with('/')) {
            Some(skill) => {
                self.rounds.command(text);
                self.rounds.skill(&skill);
            }
            None => drop(self.rounds.prompt(text)),
        }
    }

    fn result(&mut self, call: &str, data: &Value) {
        self.running.retain(|own| own != call);
        if data["success"] == false {
            let error = data["error"]["message"]
                .as_str()
                .or(data["result"]["content"].as_str())
                .unwrap_or_default();
            return match error.starts_with("The user rejected")
                || data["error"]["code"] == "rejected"
            {
                true => self.rounds.result(call, Outcome::Rejected, String::new),
                false => self.rounds.result(call, Outcome::Failed, || error.to_owned()),
            };
        }
        let output = field(&data["result"], "content");
        let action = self.rounds.find_call(call).map(|call| call.action);
        if action == Some(Action::Ask) {
            let typed = output
                .strip_prefix("User responded:")
                .filter(|words| !words.contains("user is not available"));
            return self
                .rounds
                .result(call, Outcome::Ok, || json!({"answer": typed.map(str::trim)}).to_string());
        }
        let ending = pattern!(
            r"(?m)^<(?:(?:command with )?(?:shellId|id): (\S+) )?(?:completed|exited) with exit code (-?\d+)>$"
        );
        let ended = ending.captures_iter(output).last();
        let code =
            data["shellExecution"]["exitCode"].as_i64().or_else(|| ended.as_ref()?[2].parse().ok());
        let outcome = code.map(|code| if code == 0 { Outcome::Ok } else { Outcome::Failed });
        let said = || ending.replace_all(output, "").into_owned();
        if action != Some(Action::Shell) {
            // A command that went to the background ends in a later call that reads its shell.
            let earlier = ended.and_then(|found| self.shells.remove(found.get(1)?.as_str()));
            earlier
                .zip(outcome)
                .into_iter()
                .for_each(|(call, outcome)| self.rounds.result(&call, outcome, said));
            return self.rounds.result(call, Outcome::Ok, said);
        }
        match (outcome, pattern!(r"<command [^>]*(?:shellId|sessionId): ([\w-]+)").captures(output))
        {
            (None, Some(found)) => {
                self.shells.insert(found[1].to_owned(), call.to_owned());
                self.rounds
                    .result(call, Outcome::Unknown, || "Command running in background".into());
            }
            _ => self.rounds.result(call, outcome.unwrap_or(Outcome::Unknown), said),
        }
    }
}

/// Old versions record no project, so the first folder that a call names stands for it.
fn folder_in(arguments: &Value) -> Option<String> {
    let moved_to = pattern!(r"^cd (/[^\s;&]+)").captures(field(arguments, "command"));
    let named = || {
        pattern!(r"^((?:/|[A-Za-z]:\\).*?)(?:[/\\](?:[^/\\]*\.\w+|\w+file))?$")
            .captures(field(arguments, "path"))
    };
    moved_to.or_else(named).map(|found| found[1].to_owned())
}

/// An old document as the events that it would be today. Its timeline has the typed words and
/// their times; its messages are what the model was sent.
fn events_of(document: &Value) -> Vec<Value> {
    let event =
        |kind: &str, time: &Value, data| json!({"type": kind, "timestamp": time, "data": data});
    let mut events =
        vec![event("session.start", &Value::Null, json!({"sessionId": document["sessionId"]}))];
    for entry in items(&document["timeline"]) {
        let (time, call, result) = (&entry["timestamp"], &entry["callId"], &entry["result"]);
        match field(entry, "type") {
            "user" => events.push(event("user.message", time, json!({"content": entry["text"]}))),
            "copilot" => {
                events.push(event("assistant.message", time, json!({"content": entry["text"]})))
            }
            "info" => events.push(event("session.info", time, json!({"message": entry["text"]}))),
            "tool_call_completed" => {
                let start = json!({"toolCallId": call, "toolName": entry["name"], "arguments": entry["arguments"]});
                let end = json!({
                    "toolCallId": call, "success": result["type"] == "success",
                    "result": {"content": result["log"]}, "error": {"code": result["type"]},
                });
                events.extend([
                    event("tool.execution_start", time, start),
                    event("tool.execution_complete", time, end),
                ]);
            }
            _ => {}
        }
    }
    if events.iter().all(|event| event["type"] != "user.message") {
        let spoken = items(&document["chatMessages"]).filter(|message| message["role"] != "tool");
        events.extend(spoken.map(|message| {
            let kind = format!("{}.message", field(message, "role"));
            event(&kind, &document["startTime"], json!({"content": text_in(&message["content"])}))
        }));
    }
    events
}
