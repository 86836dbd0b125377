//! Results as text, for the command, the review screen and the plugins' chats alike.

mod audit;
mod impact;
mod lesson;
mod proposal;
mod report;
mod status;

use std::fmt;
use std::path::Path;

use hermes_core::text::printable;
use hermes_reflect::{Scope, Timestamp};

pub use self::audit::audit;
pub use self::impact::impact;
pub use self::impact::{
    describe_blind_spot, describe_no_verdict, describe_period, describe_trigger, describe_use,
    describe_verdict,
};
pub use self::lesson::lessons;
pub use self::proposal::{batch_order, decision, heading, list, proposal, trigger};
pub use self::report::{problems, report, summary};
pub use self::status::status;

/// How a line is set off where there is colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Warning,
}

/// Lines that are free of control sequences, whatever was put in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text(Vec<(Tone, String)>);

impl Text {
    /// Adds one or more lines.
    pub fn push(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.0.extend(
            printable(text.as_ref()).split('\n').map(|line| (tone, line.replace('\t', "    "))),
        );
    }

    /// Adds an empty line, unless it would be the first.
    pub fn gap(&mut self) {
        if !self.0.is_empty() {
            self.push(Tone::Plain, "");
        }
    }

    /// Adds text wrapped to a width, every line indented.
    pub fn wrap(&mut self, tone: Tone, indent: &str, text: &str, width: usize) {
        let options =
            textwrap::Options::new(width).initial_indent(indent).subsequent_indent(indent);
        self.push(
            tone,
            textwrap::fill(
                &printable(text),
                options.word_splitter(textwrap::WordSplitter::NoHyphenation),
            ),
        );
    }

    /// Its lines.
    pub fn lines(&self) -> &[(Tone, String)] {
        &self.0
    }

    /// One or more lines in a tone.
    pub fn of(tone: Tone, text: impl AsRef<str>) -> Self {
        let mut lines = Self::default();
        lines.push(tone, text);
        lines
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|(_, line)| line.as_str()).collect::<Vec<_>>().join("\n"))
    }
}

/// The day of a time.
pub fn date(time: Option<Timestamp>) -> String {
    time.map_or_else(|| "undated".to_owned(), |time| time.strftime("%Y-%m-%d").to_string())
}

/// The items with commas between them.
pub fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The last part of a project's folder, which may have been recorded on another system.
pub fn project_name(project: &Path) -> String {
    let folder = project.to_string_lossy();
    hermes_core::text::one_line(
        folder.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default(),
    )
}

/// A scope, with the project that a lesson is for or came from.
fn reach(scope: Scope, project: Option<&Path>) -> String {
    match (scope, project.map(project_name)) {
        (_, None) => format!("{scope} scope"),
        (Scope::User, Some(name)) => format!("{scope} scope, from {name}"),
        (_, Some(name)) => format!("{scope} scope in {name}"),
    }
}
