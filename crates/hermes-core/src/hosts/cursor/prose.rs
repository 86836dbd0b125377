//! The `.txt` transcripts of older versions.

use serde_json::{Map, Value};

use super::parser::CursorParser;
use crate::text::pattern;
use crate::transcript::json::decode;
use crate::transcript::{Event, Origin, Parser, Probe};

/// The lines of a part beyond this size are left out.
const MAX_PART_BYTES: usize = 4 << 20;

enum Part {
    User,
    Reply,
    Call(String),
    /// Reasoning, or the mark of a result.
    Unread,
}

struct Prose {
    parser: CursorParser,
    part: Part,
    text: String,
    is_in_query: bool,
}

pub(super) fn recognise(first_line: &str, origin: &Origin) -> Option<Box<dyn Parser>> {
    let prose = || Prose {
        parser: CursorParser::new(origin),
        part: Part::Unread,
        text: String::new(),
        is_in_query: false,
    };
    (first_line == "user:").then(|| Box::new(prose()) as _)
}

impl Prose {
    fn add(&mut self, line: &str) {
        let opens = matches!(self.part, Part::User) && line.starts_with("<user_query>");
        self.is_in_query = (self.is_in_query || opens) && !line.ends_with("</user_query>");
        if self.text.len() < MAX_PART_BYTES {
            self.text.extend([line, "\n"]);
        }
    }

    fn begin(&mut self, next: Part) {
        let text = std::mem::take(&mut self.text);
        match std::mem::replace(&mut self.part, next) {
            Part::User => self.parser.user(&text),
            Part::Reply if !text.trim().is_empty() => {
                self.parser.say(&pattern!("(?s)<think>.*?</think>").replace_all(&text, ""))
            }
            Part::Call(name) => self.parser.call(&name, &arguments_in(&text)),
            Part::Reply | Part::Unread => {}
        }
    }
}

/// Each argument starts an indented line, and its value may go on over the next ones.
fn arguments_in(text: &str) -> Value {
    let names = pattern!(r"(?m)^  (\w+): ");
    let values = names.split(text).skip(1).map(|value| Value::from(value.trim_end()));
    Map::from_iter(names.captures_iter(text).map(|found| found[1].to_owned()).zip(values)).into()
}

impl Parser for Prose {
    fn record(&mut self, line: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        let line = line.trim_end();
        // A conversation that was pasted into a turn is a part of that turn.
        match (line, line.strip_prefix("[Tool call] ")) {
            _ if self.is_in_query => self.add(line),
            ("user:", _) => self.begin(Part::User),
            ("assistant:" | "A:", _) => self.begin(Part::Reply),
            _ if matches!(self.part, Part::User) => self.add(line),
            (_, Some(name)) => self.begin(Part::Call(name.to_owned())),
            _ if line.starts_with("[Thinking]") => self.begin(Part::Unread),
            _ if line.starts_with("[Tool result]") => self.begin(Part::Reply),
            _ => self.add(line),
        }
        self.parser.drain(out);
        Ok(())
    }

    fn skim(&mut self, line: &[u8], out: &mut Vec<Event>) -> bool {
        self.record(&decode(line), out).is_ok()
    }

    fn is_message(&self, _: &Probe) -> bool {
        false
    }

    fn finish(mut self: Box<Self>, out: &mut Vec<Event>) {
        self.begin(Part::Unread);
        Box::new(self.parser).finish(out);
    }
}
