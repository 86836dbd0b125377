//! Cursor's transcripts, which have no ids and no results, and a time only in newer versions.

use serde_json::Value;

use super::project::Project;
use crate::Host;
use crate::conversation::round::{Author, Millis};
use crate::text::pattern;
use crate::transcript::assembler::Assembler;
use crate::transcript::content::{arguments, field, items, text_in};
use crate::transcript::{Event, Origin, Parser, Probe};

/// How the requests start that Cursor itself puts where the person's words go.
const OWN_REQUESTS: &[&str] = &[
    "Briefly inform the user about the task result",
    "Execute the selected diff-tab",
    "Perform any necessary follow-up actions",
    "The above subagent result",
    "The beginning of the above subagent result",
    "Your previous response was interrupted",
];

/// The same, after a plan's title.
const PLAN_REQUEST: &str = "Implement the plan as specified";

pub(super) struct CursorParser {
    rounds: Assembler,
    project: Project,
    modified: Option<Millis>,
}

pub(super) fn recognise(record: &Probe, origin: &Origin) -> Option<Box<dyn Parser>> {
    let is_ours = !record.has("type")
        && record.has("role")
        && record.value("message").get("content").is_some();
    is_ours.then(|| Box::new(CursorParser::new(origin)) as _)
}

impl Parser for CursorParser {
    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        let record: Value = serde_json::from_str(record)?;
        let (content, kind) = (&record["message"]["content"], field(&record, "type"));
        self.rounds.drift.count_record(kind, matches!(kind, "" | "turn_ended" | "metadata"));
        match field(&record, "role") {
            "user" => self.user(&text_in(content)),
            "assistant" => {
                self.say(&text_in(content));
                let calls = items(content).filter(|block| block["type"] == "tool_use");
                calls.for_each(|call| self.call(field(call, "name"), &call["input"]));
            }
            _ if kind == "turn_ended" => self.rounds.set_finished(true),
            _ => {}
        }
        self.drain(out);
        Ok(())
    }

    fn is_message(&self, record: &Probe) -> bool {
        record.has("role")
    }

    fn finish(mut self: Box<Self>, out: &mut Vec<Event>) {
        self.drain(out);
        self.rounds.at(self.modified);
        self.rounds.finish(out);
    }
}

impl CursorParser {
    pub fn new(origin: &Origin) -> Self {
        let mut rounds = Assembler::new(Host::Cursor, origin.name);
        rounds.drift.lacks_results = true;
        if origin.path.parent().is_some_and(|folder| folder.ends_with("subagents")) {
            rounds.session.author = Author::Agent;
        }
        Self { rounds, project: Project::of(origin), modified: origin.modified }
    }

    pub fn drain(&mut self, out: &mut Vec<Event>) {
        self.rounds.session.directory = self.project.directory();
        self.rounds.drain(out);
    }

    pub fn user(&mut self, message: &str) {
        // What was attached comes first, and may speak of the tag too.
        let parts = message.rsplit_once("</user_query>").and_then(|(rest, _)| {
            rest.rsplit_once("\n<user_query>").or_else(|| rest.split_once("<user_query>"))
        });
        let (before, typed) =
            parts.map_or((message, None), |(before, typed)| (before, Some(typed.trim())));
        let time = time_in(before);
        self.rounds.at(time);
        // Without a time, only its session tells a turn from the same words on another day.
        let session = if time.is_some() { "" } else { &self.rounds.session.id };
        let key = format!("{session} {}", typed.unwrap_or(message));
        let is_cursors = |text: &str| {
            OWN_REQUESTS.iter().any(|start| text.starts_with(start))
                || text.lines().take(4).any(|line| line.starts_with(PLAN_REQUEST))
        };
        let round = match typed.filter(|text| !is_cursors(text)) {
            Some(typed) => self.rounds.prompt_keyed(typed, &key),
            None => Some(self.rounds.open(&key)),
        };
        round.into_iter().for_each(|round| round.time = round.time.or(self.modified));
    }

    pub fn say(&mut self, text: &str) {
        self.rounds.say(&text.replace("[REDACTED]", ""));
        self.rounds.set_finished(true);
    }

    pub fn call(&mut self, name: &str, input: &Value) {
        ["path", "working_directory", "target_directory"]
            .iter()
            .for_each(|name| self.project.try_path(field(input, name)));
        self.rounds.call("", name, &arguments(input));
        if name.starts_with("Read") {
            self.rounds.skill_file(field(input, "path"));
        }
    }
}

/// Reads `Monday, Aug 24, 2026, 3:01 PM (UTC-5)`.
fn time_in(text: &str) -> Option<Millis> {
    let stamp =
        pattern!(r"<timestamp>\w+, (\w{3})\w* ([^<(]+?)\s*\(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")
            .captures_iter(text)
            .last()?;
    let part = |at: usize, or| stamp.get(at).map_or(or, |found| found.as_str());
    let (day, zone) = (
        part(2, "").replace('\u{202f}', " "),
        format!("{}{:0>2}{}", part(3, "+"), part(4, "0"), part(5, "00")),
    );
    let time = jiff::Timestamp::strptime(
        "%b %d, %Y, %I:%M %p %z",
        format!("{} {day} {zone}", part(1, "")),
    );
    time.ok().map(|time| time.as_millisecond())
}
