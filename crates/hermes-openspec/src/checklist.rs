//! Tasks in Markdown, recognised exactly as the CLI does: a checkbox after any list marker, at
//! any indent, even in a code fence.

use std::ops::Range;

use serde::Serialize;

/// A task and where its checkbox is.
pub(crate) struct Task {
    pub text: String,
    pub done: bool,
    /// Counted from 1.
    pub line: usize,
    /// The bytes between the brackets.
    mark: Range<usize>,
}

impl Task {
    /// Changes only the checkbox in `markdown`, which may move the tasks after this one.
    pub fn set(&self, markdown: &mut String, done: bool) {
        if self.done == done {
            return;
        }
        let after_box = self.mark.end + 1;
        if markdown[after_box..].starts_with(['(', '[']) {
            // `[x](…)` would be a link and no longer a task.
            markdown.insert(after_box, ' ');
        }
        markdown.replace_range(self.mark.clone(), if done { "x" } else { " " });
    }

    /// The number that opens the text, as in "1.2 Add the route", and the rest.
    pub fn label(&self) -> Option<(&str, &str)> {
        let (label, rest) = self.text.split_once(' ')?;
        let is_number = label.starts_with(|c: char| c.is_ascii_digit())
            && label.chars().all(|c| c.is_ascii_digit() || c == '.');
        is_number.then(|| (label, rest.trim_start()))
    }

    /// Whether `name` is the whole text, its label, or the text after its label.
    pub fn is_named(&self, name: &str) -> bool {
        let is_part = |(label, rest): (&str, &str)| {
            name.trim_end_matches('.') == label.trim_end_matches('.') || name == rest
        };
        self.text == name || self.label().is_some_and(is_part)
    }
}

pub(crate) fn parse(markdown: &str) -> Vec<Task> {
    let mut tasks = Vec::new();
    let mut line_start = 0;
    for (index, line) in markdown.split('\n').enumerate() {
        if let Some((mark, rest)) = checkbox(line) {
            let mark_end = line_start + line.len() - rest.len() - 1;
            tasks.push(Task {
                text: rest.trim_matches(is_space).to_owned(),
                done: mark.trim_matches(is_space).eq_ignore_ascii_case("x"),
                line: index + 1,
                mark: mark_end - mark.len()..mark_end,
            });
        }
        line_start += line.len() + 1;
    }
    tasks
}

/// What is between the brackets, and what follows them.
fn checkbox(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(is_space);
    let item = match line.bytes().take_while(u8::is_ascii_digit).count() {
        0 => line.strip_prefix(['-', '*', '+'])?,
        digits @ 1..=9 => line[digits..].strip_prefix(['.', ')'])?,
        _ => return None,
    };
    let (mark, rest) = item.trim_start_matches(is_space).strip_prefix('[')?.split_once(']')?;
    // The CLI allows one UTF-16 unit, so most emoji are not marks.
    let width = mark.trim_matches(is_space).encode_utf16().count();
    let is_blank_box = width == 0 && !mark.is_empty();
    let is_link = rest.starts_with(['(', '[']);
    (is_blank_box || (width <= 1 && !is_link)).then_some((mark, rest))
}

/// JavaScript's `\s`.
fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Counts {
    pub total: u64,
    pub done: u64,
    pub todo: u64,
}

impl Counts {
    pub fn new(total: u64, done: u64) -> Self {
        Self { total, done, todo: total.saturating_sub(done) }
    }

    pub fn status(self) -> Status {
        match self {
            Self { total: 0, .. } => Status::Draft,
            Self { done: 0, .. } => Status::Todo,
            Self { todo: 0, .. } => Status::Done,
            _ => Status::InProgress,
        }
    }
}

/// Never stored: it follows from a change's place and its checkboxes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Draft,
    Todo,
    InProgress,
    Done,
    Archived,
}
