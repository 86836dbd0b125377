//! Pi's sessions: a list of entries in format 1, and a tree of them since.

use serde_json::Value;

use crate::Host;
use crate::conversation::round::Outcome;
use crate::text::pattern;
use crate::transcript::assembler::Assembler;
use crate::transcript::content::{arguments, field, items, text_in};
use crate::transcript::tree::{Branch, Link, Tree};
use crate::transcript::{Origin, Parser, Probe};

const BOOKKEEPING: &[&str] = &[
    "branch_summary",
    "compaction",
    "context_edit",
    "custom",
    "custom_message",
    "label",
    "model_change",
    "session",
    "session_info",
    "thinking_level_change",
    "usage",
];

struct Entries(Assembler);

pub(super) fn recognise(record: &Probe, origin: &Origin) -> Option<Box<dyn Parser>> {
    let is_ours = match &*record.kind() {
        "session" => record.has("cwd") && record.has("id"),
        "message" => record.value("message")["role"].is_string(),
        _ => false,
    };
    is_ours.then(|| Tree::parser(Entries(Assembler::new(Host::Pi, origin.name))))
}

impl Branch for Entries {
    fn rounds(&mut self) -> &mut Assembler {
        &mut self.0
    }

    fn into_rounds(self) -> Assembler {
        self.0
    }

    fn admit(&mut self, link: &Link, record: &str) -> bool {
        self.0
            .drift
            .count_record(&link.kind, link.kind == "message" || BOOKKEEPING.contains(&&*link.kind));
        if link.kind == "session" {
            let header: Value = serde_json::from_str(record).unwrap_or_default();
            field(&header, "id").clone_into(&mut self.0.session.id);
            self.0.session.directory = header["cwd"].as_str().map(str::to_owned);
        }
        link.kind != "session"
    }

    fn read(&mut self, entry: &Value) {
        let message = &entry["message"];
        match field(message, "role") {
            "user" => self.user(&text_in(&message["content"])),
            "assistant" => self.assistant(message),
            "toolResult" => self.result(message),
            _ => {}
        }
    }

    fn prompt_in(entry: &Value) -> Option<String> {
        (entry["message"]["role"] == "user").then(|| text_in(&entry["message"]["content"]))
    }
}

impl Entries {
    fn user(&mut self, text: &str) {
        let Some(skill) = pattern!(r#"(?s)^<skill name="([^"]+)".*\n</skill>(.*)"#).captures(text)
        else {
            self.0.prompt(text);
            return;
        };
        self.0.open(text);
        self.0.skill(&skill[1]);
        self.0.aside(skill[2].trim());
    }

    fn assistant(&mut self, message: &Value) {
        self.0.say(&text_in(&message["content"]));
        // The calls of a reply that was cut short never ran.
        let is_cut_short = matches!(field(message, "stopReason"), "aborted" | "error");
        let calls =
            items(&message["content"]).filter(|block| block["type"] == "toolCall" && !is_cut_short);
        self.0.set_finished(true);
        calls.for_each(|call| {
            self.0.call(field(call, "id"), field(call, "name"), &arguments(&call["arguments"]))
        });
    }

    fn result(&mut self, message: &Value) {
        let (id, output) = (field(message, "toolCallId"), text_in(&message["content"]));
        let ending =
            pattern!(r"\s*(?:Command|Operation) (aborted|timed out.*|exited with code -?\d+)\s*$");
        let outcome =
            match ending.captures(&output).and_then(|found| found.get(1)).map(|how| how.as_str()) {
                Some("aborted") => Outcome::Rejected,
                Some(how) if how.starts_with("timed out") => Outcome::Unknown,
                Some(_) => Outcome::Failed,
                None if output.starts_with("Skipped due to") => Outcome::Unknown,
                // Format 1 did not mark a command's failure.
                None if message["isError"] == true || output.starts_with("Command failed") => {
                    Outcome::Failed
                }
                None => Outcome::Ok,
            };
        // Pi has no tool for skills: the model reads their files.
        let file = self
            .0
            .find_call(id)
            .filter(|call| call.name == "read")
            .map(|call| call.subject.replace('\\', "/"));
        if let Some(path) = file {
            self.0.skill_file(&path);
        }
        self.0.result(id, outcome, || ending.replace(&output, "").into_owned());
    }
}
