//! Gemini CLI's sessions: one document up to 0.38, and since then a log of changes to one.
//!
//! Replaying that log would lose turns, since a compaction replaces them with a summary and copies of
//! the latest. So the originals stay, the copies are skipped, and only what was taken back goes.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::parts::{end_call, is_built_in_request, words};
use crate::Host;
use crate::conversation::round::{Author, Millis};
use crate::text::{fingerprint, pattern};
use crate::transcript::assembler::{Assembler, Mark};
use crate::transcript::content::{arguments, field, folders_down_to, items, text_in};
use crate::transcript::{Event, Origin, Parser, Probe, parse_time};

/// The copies that follow a summary are all written within this time.
const COPYING_MILLIS: Millis = 2000;

/// How the messages start that the program stores as the user's without a tag around them.
const NOTICES: &[&str] = &[
    "Here is a summary of changes in the user's editor",
    "Here is the user's editor context",
    "I ran the following shell command:",
    "System: ",
    "This is the Gemini CLI.",
    "[Function Response: ",
];

/// The tool with which a subagent hands in its work. Before `kind`, little else tells its session.
const SUBAGENTS_TOOL: &str = "complete_task";

/// A prompt that stands.
struct Prompt {
    /// Its own id and those of its copies.
    ids: Vec<String>,
    print: String,
    /// Where the session stood before it.
    before: Mark,
}

struct GeminiParser {
    rounds: Assembler,
    /// The SHA-256 of the project's path.
    project_hash: String,
    prompts: Vec<Prompt>,
    /// The messages whose text has been read. A message is written again each time that it changes.
    seen: HashSet<String>,
    /// Whether each call has ended.
    calls: HashMap<String, bool>,
    /// The time of a summary whose copies are being written.
    summarised: Option<Millis>,
}

pub(super) fn recognise(record: &Probe, origin: &Origin) -> Option<Box<dyn Parser>> {
    recognise_as(Host::GeminiCli, record, origin)
}

pub fn recognise_as(host: Host, record: &Probe, origin: &Origin) -> Option<Box<dyn Parser>> {
    let project_hash =
        record.value("projectHash").as_str().filter(|_| record.has("sessionId"))?.to_owned();
    let mut rounds = Assembler::new(host, origin.name);
    rounds.session.directory =
        origin.text_above(".project_root").map(|path| path.trim().to_owned());
    let (prompts, seen, calls) = Default::default();
    let mut parser = GeminiParser { rounds, project_hash, prompts, seen, calls, summarised: None };
    if parser.rounds.session.directory.is_none() {
        known_projects(origin).iter().for_each(|path| parser.try_project(path));
    }
    Some(Box::new(parser))
}

/// The paths in the `projects.json` of the home that a session is in.
fn known_projects(origin: &Origin) -> Vec<String> {
    let home = origin.path.ancestors().nth(4).zip(origin.disk);
    let text = home.and_then(|(home, disk)| disk.text(&home.join("projects.json")).ok());
    let registry: Value = serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
    registry["projects"].as_object().into_iter().flat_map(|all| all.keys().cloned()).collect()
}

impl Parser for GeminiParser {
    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        let record: Value = serde_json::from_str(record)?;
        if let Some(id) = record["sessionId"].as_str() {
            id.clone_into(&mut self.rounds.session.id);
            if record["kind"] == "subagent" {
                self.rounds.session.author = Author::Agent;
            }
            self.replace_all(&record["messages"]);
        } else if let Some(id) = record["$rewindTo"].as_str() {
            self.take_back(
                self.prompts.iter().position(|prompt| prompt.ids.iter().any(|own| own == id)),
            );
        } else if let Some(patch) = record.get("$patch") {
            let is_cancelled =
                |prompt: &Prompt| items(&patch["removeIds"]).any(|id| *id == prompt.ids[0]);
            let is_unanswered =
                self.summarised.take().is_none() && self.rounds.unanswered().is_some();
            if is_unanswered && self.prompts.last().is_some_and(is_cancelled) {
                self.take_back(Some(self.prompts.len() - 1));
            }
        } else if let Some(changes) = record.get("$set") {
            self.replace_all(&changes["messages"]);
        } else {
            self.rounds.drift.count_record(field(&record, "type"), record["id"].is_string());
            self.message(&record);
        }
        self.rounds.drain(out);
        Ok(())
    }

    fn is_message(&self, record: &Probe) -> bool {
        record.has("content")
    }

    fn finish(self: Box<Self>, out: &mut Vec<Event>) {
        self.rounds.finish(out);
    }
}

fn is_summary(text: &str) -> bool {
    text.starts_with(['<', '`']) && text.contains("<state_snapshot>")
}

impl GeminiParser {
    /// Takes a path or a folder above it for the project, if that has the hash.
    fn try_project(&mut self, path: &str) {
        let is_it = |folder: &&str| {
            String::from_iter(Sha256::digest(folder).iter().map(|byte| format!("{byte:02x}")))
                == self.project_hash
        };
        if self.rounds.session.directory.is_none() {
            self.rounds.session.directory = folders_down_to(path).find(is_it).map(str::to_owned);
        }
    }

    fn take_back(&mut self, from: Option<usize>) {
        if let Some(first) = from.and_then(|at| self.prompts.drain(at..).next()) {
            self.rounds.rewind(first.before);
        }
    }

    /// Notes a message as the copy of a prompt, and says of which.
    fn note_copy(&mut self, message: &Value) -> Option<usize> {
        let (id, print) = (field(message, "id"), fingerprint(&[&words(&message["content"])]));
        let by_id = self.prompts.iter().rposition(|prompt| prompt.ids.iter().any(|own| own == id));
        let at = by_id.or_else(|| self.prompts.iter().rposition(|prompt| prompt.print == print))?;
        self.prompts[at].ids.push(id.to_owned());
        Some(at)
    }

    /// The whole history, as it is written at a start, a rewind and a compaction.
    fn replace_all(&mut self, messages: &Value) {
        if self.prompts.is_empty() {
            items(messages).for_each(|message| self.message(message));
            return self.summarised = self.summarised.filter(|_| messages.is_null());
        }
        let prompts = || items(messages).filter(|message| message["type"] == "user");
        let last_kept = prompts().filter_map(|message| self.note_copy(message)).max();
        if !prompts().any(|message| is_summary(&words(&message["content"]))) {
            self.take_back(last_kept.map(|at| at + 1));
        }
    }

    fn message(&mut self, message: &Value) {
        let time = parse_time(field(message, "timestamp"));
        let is_copy = |summary: &Millis| {
            message["type"] != "info" && time.is_none_or(|time| time - summary < COPYING_MILLIS)
        };
        self.summarised = self.summarised.filter(is_copy);
        match field(message, "type") {
            "user" if self.summarised.is_some() => drop(self.note_copy(message)),
            _ if self.summarised.is_some() => {}
            "user" if self.seen.insert(field(message, "id").to_owned()) => {
                self.rounds.at(time);
                self.user(message, time);
            }
            "gemini" | "qwen" => {
                self.rounds.at(time);
                self.assistant(message);
            }
            "info" if message["content"] == "Request cancelled." => self.rounds.set_finished(true),
            _ => {}
        }
    }

    fn user(&mut self, message: &Value, time: Option<Millis>) {
        let (sent, shown) = (words(&message["content"]), text_in(&message["displayContent"]));
        if is_summary(&sent) {
            return self.summarised = time;
        }
        if sent.starts_with("User steering update:") || sent.starts_with("User hint") {
            let hint = sent
                .split_once("<user_input>")
                .and_then(|(_, rest)| rest.rsplit_once("</user_input>"));
            let plain =
                || sent.lines().next().unwrap_or_default().split_once(':').unwrap_or_default().1;
            return self.rounds.aside(hint.map_or_else(plain, |(words, _)| words).trim());
        }
        let is_result =
            items(&message["content"]).any(|part| part.get("functionResponse").is_some());
        if is_result || NOTICES.iter().any(|start| sent.starts_with(start)) {
            return;
        }
        if self.prompts.is_empty()
            && (sent == "Get Started!"
                || sent.starts_with("Your task is to do a deep investigation"))
        {
            self.rounds.session.author = Author::Agent;
        }
        if is_built_in_request(&sent) && shown.is_empty() {
            self.rounds.open(&sent);
            return;
        }
        let (before, typed) = (self.rounds.mark(), if shown.is_empty() { &sent } else { &shown });
        match pattern!(r"^/[\w:.-]+(?:\s|$)").is_match(typed)
            && (shown != sent || !typed.contains(' '))
        {
            true => self.rounds.command(typed),
            false => drop(self.rounds.prompt(typed)),
        }
        if self.rounds.mark() != before {
            self.prompts.push(Prompt {
                ids: vec![field(message, "id").to_owned()],
                print: fingerprint(&[&sent]),
                before,
            });
        }
    }

    fn assistant(&mut self, message: &Value) {
        let text = text_in(&message["content"]);
        let is_reply =
            !text.is_empty() && !text.starts_with("[The previous response was interrupted");
        if is_reply && self.seen.insert(field(message, "id").to_owned()) {
            self.rounds.say(&text);
            self.rounds.set_finished(true);
        }
        for call in items(&message["toolCalls"]) {
            let (id, status) = (field(call, "id"), field(call, "status"));
            let has_ended = matches!(status, "success" | "error" | "cancelled");
            if call["name"] == SUBAGENTS_TOOL {
                self.rounds.session.author = Author::Agent;
            }
            let earlier = self.calls.insert(id.to_owned(), has_ended);
            if earlier.is_none() {
                call["args"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(name, _)| name.ends_with("path"))
                    .filter_map(|(_, path)| path.as_str())
                    .for_each(|path| self.try_project(path));
                self.rounds.call(id, field(call, "name"), &arguments(&call["args"]));
            }
            if has_ended && earlier != Some(true) {
                let part = items(&call["result"])
                    .find_map(|part| part.get("functionResponse"))
                    .unwrap_or(&call["result"]["functionResponse"]);
                end_call(&mut self.rounds, id, status, &part["response"]);
            }
        }
    }
}
