//! Qwen Code's sessions. Its earliest versions wrote Gemini CLI's documents.

use serde_json::Value;

use crate::Host;
use crate::conversation::round::Author;
use crate::conversation::speech::Voice;
use crate::hosts::gemini_cli::parser::recognise_as;
use crate::hosts::gemini_cli::parts::{end_call, is_built_in_request, words};
use crate::transcript::assembler::Assembler;
use crate::transcript::content::{arguments, field, items, text_in};
use crate::transcript::tree::{Branch, Link, Tree};
use crate::transcript::{Origin, Parser, Probe};

struct Records {
    rounds: Assembler,
    is_subagents: bool,
    /// The command that the next prompt may be the expansion of, and whether that is certain.
    command: Option<(String, bool)>,
}

pub(super) fn recognise(record: &Probe, origin: &Origin) -> Option<Box<dyn Parser>> {
    if record.has("projectHash") {
        let is_ours = origin.path.iter().any(|folder| folder == ".qwen")
            || items(&record.value("messages")).any(|message| message["type"] == "qwen");
        return recognise_as(Host::QwenCode, record, origin).filter(|_| is_ours);
    }
    let is_own_kind = record.has("systemPayload") || record.value("message")["parts"].is_array();
    if !(record.has("uuid") && record.has("sessionId") && is_own_kind) {
        return None;
    }
    let text = |name| record.value(name).as_str().map(str::to_owned);
    let mut rounds = Assembler::new(Host::QwenCode, &text("sessionId")?);
    (rounds.session.directory, rounds.drift.version) = (text("cwd"), text("version"));
    let is_subagents = record.value("isSidechain") == true;
    if is_subagents {
        rounds.session.author = Author::Agent;
    }
    Some(Tree::parser(Records { rounds, is_subagents, command: None }))
}

impl Branch for Records {
    fn rounds(&mut self) -> &mut Assembler {
        &mut self.rounds
    }

    fn into_rounds(self) -> Assembler {
        self.rounds
    }

    fn admit(&mut self, link: &Link, _: &str) -> bool {
        let is_message = matches!(&*link.kind, "user" | "assistant" | "tool_result");
        self.rounds.drift.count_record(&link.kind, is_message || link.kind == "system");
        let matters =
            is_message || matches!(link.subtype.as_deref(), Some("rewind" | "slash_command"));
        matters && !link.is_sidechain && !self.is_subagents
    }

    fn read(&mut self, record: &Value) {
        let (parts, payload) = (&record["message"]["parts"], &record["systemPayload"]);
        match field(record, "type") {
            "user" => self.user(record),
            "assistant" => {
                self.rounds.say(&text_in(parts));
                self.rounds.set_finished(true);
                for call in items(parts).filter_map(|part| part.get("functionCall")) {
                    self.rounds.call(
                        field(call, "id"),
                        field(call, "name"),
                        &arguments(&call["args"]),
                    );
                }
            }
            "tool_result" => {
                for result in items(parts).filter_map(|part| part.get("functionResponse")) {
                    let status = field(&record["toolCallResult"], "status");
                    end_call(&mut self.rounds, field(result, "id"), status, &result["response"]);
                }
            }
            "system" if payload["phase"] == "invocation" => {
                let line = field(payload, "rawCommand").to_owned();
                self.command = (payload["sentToModel"] != false)
                    .then(|| (line, payload["sentToModel"] == true));
            }
            // Where it is not recorded, a command that printed something was a built-in one.
            "system" if items(&payload["outputHistoryItems"]).len() > 0 => {
                drop(self.command.take_if(|(_, is_certain)| !*is_certain))
            }
            _ => {}
        }
    }

    fn prompt_in(record: &Value) -> Option<String> {
        (record["type"] == "user").then(|| words(&record["message"]["parts"]))
    }
}

impl Records {
    fn user(&mut self, record: &Value) {
        let text = words(&record["message"]["parts"]);
        let is_persons = matches!(field(record, "provenance"), "" | "real_user")
            && matches!(field(record, "subtype"), "" | "mid_turn_user_message");
        if !is_persons {
            return self.rounds.pass_over(&text);
        }
        let is_skill = text.starts_with("Base directory for this skill:");
        match self.command.take() {
            Some((line, is_certain)) if is_certain || is_skill || expands(&line, &text) => {
                self.rounds.command(&line);
                if is_skill {
                    self.rounds
                        .skill(line.split(' ').next().unwrap_or_default().trim_start_matches('/'));
                }
            }
            _ if is_skill || is_built_in_request(&text) => {
                self.rounds.open(&text);
            }
            doubt => {
                self.rounds.voice = if doubt.is_some() { Voice::Unknown } else { Voice::Typed };
                self.rounds.prompt(&text);
                self.rounds.voice = Voice::Typed;
            }
        }
    }
}

/// A template is sent with its command's arguments in it.
fn expands(command: &str, text: &str) -> bool {
    command.split_once(' ').is_some_and(|(_, arguments)| text.contains(arguments.trim()))
}
