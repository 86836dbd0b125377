//! Claude Code's JSONL sessions.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash};

use super::record::{Attachment, Block, Message, Record};
use crate::Host;
use crate::conversation::markup::unwrap;
use crate::conversation::round::{Author, OWN_MARKER, Outcome};
use crate::conversation::speech::Voice;
use crate::text::pattern;
use crate::transcript::assembler::{Assembler, Mark};
use crate::transcript::content::{Content, text_of};
use crate::transcript::skim::skim;
use crate::transcript::{Event, Origin, Parser, Probe, parse_time};

/// Host text that sets the agent to work.
const OPENERS: &[&str] =
    &["<command-name>", "<command-message>", "Implement the following plan:\n"];

/// Sentences that the host stores as the user's with neither a flag nor a tag.
const NOTICES: &[&str] = &[
    "Caveat: The messages below were generated",
    "Operation stopped by hook:",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
    "Unknown skill: ",
    "Unknown slash command: ",
];

/// The types of record that hold no conversation.
const BOOKKEEPING: &[&str] = &[
    "agent-name",
    "ai-title",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "summary",
    "system",
];

/// How the results start that only echo another call's failure.
const ECHOES: &[&str] = &["Sibling tool call errored", "Cancelled: parallel tool call"];

const REFUSALS: &[&str] = &[
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "User chose to stay in plan mode",
    "[Request interrupted by user",
];

struct ClaudeParser {
    rounds: Assembler,
    /// Hashes of uuids, call ids and dated texts: a file can replay its history under new uuids.
    seen: HashSet<u64>,
    /// Where the session stood at each record, by the hash of its uuid.
    marks: HashMap<u64, Mark>,
    /// Whether records name their parents, so that one without a parent starts over.
    is_chained: bool,
    named: bool,
    has_main_thread: bool,
    has_sidechain: bool,
    /// The slash command whose body comes next.
    command: Option<String>,
}

pub(super) fn recognise(
    record: &Probe,
    &Origin { name: id, .. }: &Origin,
) -> Option<Box<dyn Parser>> {
    let is_ours = match &*record.kind() {
        "user" | "assistant" => record.has("message"),
        "summary" => record.has("leafUuid"),
        "system" | "attachment" | "queue-operation" | "progress" => record.has("sessionId"),
        "file-history-snapshot" | "last-prompt" | "permission-mode" => true,
        _ => false,
    };
    is_ours.then(|| Box::new(ClaudeParser::new(id)) as _)
}

impl Parser for ClaudeParser {
    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        self.read(record.as_bytes(), out)
    }

    fn skim(&mut self, line: &[u8], out: &mut Vec<Event>) -> bool {
        self.read(line, out).is_ok()
    }

    fn is_message(&self, record: &Probe) -> bool {
        matches!(&*record.kind(), "user" | "assistant")
    }

    fn finish(mut self: Box<Self>, out: &mut Vec<Event>) {
        if self.has_sidechain && !self.has_main_thread {
            self.rounds.session.author = Author::Agent;
        }
        self.rounds.finish(out);
    }
}

impl ClaudeParser {
    fn new(id: &str) -> Self {
        Self {
            rounds: Assembler::new(Host::ClaudeCode, id),
            seen: HashSet::new(),
            marks: HashMap::new(),
            is_chained: false,
            named: false,
            has_main_thread: false,
            has_sidechain: false,
            command: None,
        }
    }

    fn read(&mut self, record: &[u8], out: &mut Vec<Event>) -> serde_json::Result<()> {
        let record: Record = skim(record)?;
        let is_read =
            matches!(&*record.kind, "user" | "assistant" | "attachment" | "queue-operation");
        self.rounds
            .drift
            .count_record(&record.kind, is_read || BOOKKEEPING.contains(&&*record.kind));
        if !is_read {
            self.note_position(&record, self.rounds.mark());
            return Ok(());
        }
        if self.rounds.drift.version.is_none() {
            self.rounds.drift.version = record.version.text();
        }
        if !self.named
            && let Some(id) = record.session_id.text()
        {
            (self.rounds.session.id, self.named) = (id, true);
        }
        if self.rounds.session.directory.is_none() {
            self.rounds.session.directory = record.cwd.text();
        }
        if record.is_sidechain == Some(true) {
            self.has_sidechain = true;
            return Ok(());
        }
        self.has_main_thread = true;
        if record.uuid.is_text() && !self.first_time(record.uuid.0) {
            return Ok(());
        }
        self.rounds.at(record.timestamp.as_deref().and_then(parse_time));
        let (before, parent) = (self.rounds.mark(), self.parent_position(&record));
        match (&*record.kind, &record.message, &record.attachment) {
            ("user", Some(message), _) => self.user(&record, &message.content),
            ("assistant", Some(message), _) => self.assistant(&record, message),
            ("attachment", _, Some(attachment)) => self.attachment(&record, attachment),
            ("queue-operation", ..) => self.queue_operation(&record),
            _ => {}
        }
        // What the host writes ahead of a prompt belongs to the branch that the prompt will be on.
        let leads_in = self.rounds.mark() == before
            && (record.kind == "attachment" || record.is_meta == Some(true));
        self.note_position(&record, parent.filter(|_| leads_in).unwrap_or(self.rounds.mark()));
        self.is_chained |= parent.is_some();
        self.rounds.drain(out);
        Ok(())
    }

    fn note_position(&mut self, record: &Record, mark: Mark) {
        if record.uuid.is_text() {
            self.marks.entry(self.seen.hasher().hash_one(record.uuid.0)).or_insert(mark);
        }
    }

    fn parent_position(&self, record: &Record) -> Option<Mark> {
        self.marks.get(&self.seen.hasher().hash_one(record.parent_uuid.0)).copied()
    }

    /// A rewind writes nothing. The next prompt just has an earlier parent, or none.
    fn follow_branch(&mut self, record: &Record) {
        // Nobody can rewind while the agent works, so this is a second terminal on the session.
        if self.rounds.is_working() {
            return;
        }
        let starts_over = self.is_chained && record.parent_uuid.0 == b"null";
        if let Some(mark) = self.parent_position(record).or(starts_over.then_some(Mark::START)) {
            self.rounds.rewind(mark);
        }
    }

    fn first_time(&mut self, value: impl Hash) -> bool {
        let hash = self.seen.hasher().hash_one(value);
        self.seen.insert(hash)
    }

    fn is_replay(&mut self, record: &Record, text: &str) -> bool {
        record.timestamp.as_deref().is_some_and(|time| !self.first_time((&record.kind, time, text)))
    }

    fn assistant(&mut self, record: &Record, message: &Message) {
        for block in &message.content.0 {
            match (&*block.kind, &block.text, &block.id) {
                ("text", Some(text), _)
                    if message.model.as_deref() != Some("<synthetic>")
                        && !self.is_replay(record, text) =>
                {
                    self.rounds.say(text);
                    self.rounds.set_finished(message.stop_reason.as_deref() != Some("tool_use"));
                }
                ("tool_use", _, Some(id)) if !self.is_replay(record, id) => {
                    let name = block.name.as_deref().unwrap_or_default();
                    self.rounds.call(id, name, block.input.0);
                }
                _ => {}
            }
        }
    }

    fn user(&mut self, record: &Record, content: &Content<Block>) {
        let mut results = content.0.iter().filter(|block| block.kind == "tool_result").peekable();
        if results.peek().is_some() {
            return results.for_each(|block| self.tool_result(record, block));
        }
        let text = without_context(content.text());
        // Queued text that a program sent is delivered with an origin, as the person's is.
        self.rounds.withdraw(&text);
        if record.is_meta == Some(true) {
            if let Some(name) = self.command.take().filter(|_| record.source_tool_use_id.is_none())
            {
                self.rounds.skill(&name);
            }
            return;
        }
        let by_machine = record.is_compact_summary == Some(true)
            || record.prompt_source.as_deref() == Some("system")
            || is_human(record.origin.as_deref()) == Some(false);
        let has_image = content.0.iter().any(|block| block.kind == "image");
        // A replay may give an image a record of its own, apart from the words that came with it.
        let new_image = has_image && !self.is_replay(record, "an image");
        let text = if text.is_empty() && new_image { "[image]".to_owned() } else { text };
        if text.starts_with("[Request interrupted") {
            self.rounds.set_finished(true);
        }
        if text.starts_with("<local-command-") {
            self.command = None;
        }
        if by_machine || is_notice(&text) {
            return self.rounds.pass_over(&text);
        }
        if text.is_empty() || self.is_replay(record, &text) {
            return;
        }
        self.command = None;
        self.rounds.voice = voice_of(record);
        self.follow_branch(record);
        if record.plan_content.is_none() && !is_opener(&text) {
            self.rounds.prompt(&text);
            return;
        }
        self.rounds.open(&text);
        if text.starts_with("<command-") {
            self.command = tagged(&text, "command-name").map(|name| name.replace('/', ""));
            self.rounds.aside(tagged(&text, "command-args").unwrap_or_default());
        }
    }

    fn tool_result(&mut self, record: &Record, block: &Block) {
        let Some(id) = &block.tool_use_id else { return };
        if self.is_replay(record, id) {
            return;
        }
        if block.is_error != Some(true) {
            return self
                .rounds
                .result(id, Outcome::Ok, || without_context(text_of(block.content.0)));
        }
        let output = without_context(text_of(block.content.0));
        let cause = pattern!(r"^Exit code \d+(?:\n|$)|</?tool_use_error>").replace_all(&output, "");
        let is_among = |starts: &[&str]| starts.iter().any(|start| cause.starts_with(start));
        if is_among(ECHOES) {
            return self.rounds.result(id, Outcome::Unknown, || cause.into_owned());
        }
        if cause.len() == output.len()
            && has_bare_refusals(record)
            && reads_as_prose(&output)
            && !output.contains(crate::conversation::round::HOOK_TAG)
        {
            self.rounds.result(id, Outcome::Rejected, String::new);
            return self.rounds.aside_in(Voice::Unknown, &output);
        }
        if !is_among(REFUSALS) {
            return self.rounds.result(id, Outcome::Failed, || cause.into_owned());
        }
        self.rounds.result(id, Outcome::Rejected, String::new);
        if let Some((_, words)) = output.split_once("the user said:")
            && output.starts_with("The user")
            && !words.contains("The user wants to clarify")
        {
            self.rounds
                .aside(words.split("\n\nNote: The user's next message").next().unwrap_or(words));
        }
    }

    fn attachment(&mut self, record: &Record, attachment: &Attachment) {
        if attachment.kind == "queued_command"
            && attachment.command_mode.as_deref() == Some("prompt")
        {
            let text = without_context(text_of(attachment.prompt.0));
            let origin = attachment.origin.as_deref().or(record.origin.as_deref());
            if is_human(origin) == Some(false) {
                self.rounds.withdraw(&text);
            } else if is_typed(&text) && !self.is_replay(record, &text) {
                self.rounds.prompt(&text);
            }
        }
    }

    fn queue_operation(&mut self, record: &Record) {
        let text = without_context(text_of(record.content.0));
        match record.operation.as_deref() {
            Some("enqueue")
                if is_typed(&text)
                    && !text.starts_with(['/', '{'])
                    && !self.is_replay(record, &text) =>
            {
                self.rounds.queue(&text);
            }
            Some("popAll") => self.rounds.withdraw(&text),
            _ => {}
        }
    }
}

fn is_human(origin: Option<&serde_json::Value>) -> Option<bool> {
    Some(origin?["kind"].as_str()? == "human")
}

/// A program's prompts and those typed into a front end that is built on the SDK look the same.
fn voice_of(record: &Record) -> Voice {
    let through_sdk = match record.prompt_source.as_deref() {
        Some(source) => source == "sdk",
        None => record.entrypoint.0.starts_with(b"\"sdk"),
    };
    if through_sdk { Voice::Unknown } else { Voice::Typed }
}

/// The first releases of 2.0 store the words of a refusal as the call's error, with nothing around them.
fn has_bare_refusals(record: &Record) -> bool {
    record.version.text().is_some_and(|version| pattern!(r"^2\.0\.\d$").is_match(&version))
}

/// Errors name their source before a colon, or run over several lines.
fn reads_as_prose(text: &str) -> bool {
    text.split(' ').count() >= 3
        && !text.contains('\n')
        && !pattern!(r": |(?i)^(?:error|command|file|permission)\b").is_match(text)
}

fn is_opener(text: &str) -> bool {
    OPENERS.iter().any(|opener| text.starts_with(opener))
}

fn is_notice(text: &str) -> bool {
    let is_all_markup = || {
        let parts = unwrap(text);
        parts.words.is_empty() && parts.blocks.iter().all(|block| block.voice == Voice::Host)
    };
    // What the host adds after these tags, it adds in plain words.
    let is_report =
        pattern!(r"^<(?:\w+-notification|bash-|local-command-|teammate-message)").is_match(text);
    text == "Tool loaded."
        || is_report
        || NOTICES.iter().any(|notice| text.starts_with(notice))
        || (text.starts_with(['<', '[', '-', '='])
            && !is_opener(text)
            && !text.contains(OWN_MARKER)
            && is_all_markup())
}

fn is_typed(text: &str) -> bool {
    !text.is_empty() && !is_opener(text) && !is_notice(text)
}

/// The text without the reminders and editor context, which a replay drops. Rounds are keyed by it.
fn without_context(text: String) -> String {
    let context = pattern!(concat!(
        r"(?s)<system-reminder>.*?</system-reminder>|<ide_opened_file>.*?</ide_opened_file>",
        r"|<ide_selection>.*?</ide_selection>|<ide_diagnostics>.*?</ide_diagnostics>"
    ));
    match context.replace_all(&text, "").trim() {
        rest if rest.len() < text.len() => rest.to_owned(),
        _ => text,
    }
}

fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>"))?.0)
}
