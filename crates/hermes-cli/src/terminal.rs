//! All output goes through here, so no control sequence from a transcript reaches a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use hermes_core::text::{is_hidden, printable};
use hermes_reflect::{CancellationToken, Progress};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::Failure;
use hermes_app::render::{Text, Tone};

/// The exit code after Ctrl-C, as shells have it.
pub const INTERRUPTED: u8 = 130;

/// Without a terminal, a long run says this often how far it is.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct Terminal {
    pub json: bool,
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Strong => Style::new().bold(),
        Tone::Faint => Style::new().dimmed(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
        Tone::Warning => AnsiColor::Yellow.on_default(),
    }
}

fn exit_code(failure: &Failure) -> u8 {
    match failure.code.as_str() {
        "broken_pipe" => 0,
        "usage" => 2,
        "cancelled" => INTERRUPTED,
        _ => 1,
    }
}

/// JSON leaves C1 controls and direction marks as they are; escaped, they mean the same.
fn escape_hidden(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_hidden(c) {
            escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

impl Terminal {
    /// Prints a result: as one line of JSON, or as text.
    pub fn show(&self, value: &impl Serialize, text: impl FnOnce() -> Text) -> io::Result<()> {
        if self.json {
            writeln!(io::stdout().lock(), "{}", escape_hidden(&serde_json::to_string(value)?))
        } else {
            self.print(&text())
        }
    }

    pub fn print(&self, text: &Text) -> io::Result<()> {
        let mut out = anstream::stdout().lock();
        text.lines()
            .iter()
            .try_for_each(|(tone, line)| writeln!(out, "{0}{line}{0:#}", style(*tone)))
    }

    /// The width to lay text out for.
    pub fn width(&self) -> usize {
        let size = io::stdout()
            .is_terminal()
            .then(ratatui::crossterm::terminal::size)
            .and_then(Result::ok);
        size.map_or(100, |(columns, _)| usize::from(columns).clamp(40, 140))
    }

    /// Says something on the way to a question, where JSON does not mix with it.
    pub fn explain(&self, text: &Text) -> io::Result<()> {
        if self.json { writeln!(io::stderr(), "{text}") } else { self.print(text) }
    }

    /// The person's answer in lower case; `None` if there is nobody to give one.
    pub fn ask(
        &self,
        question: &str,
        cancel: &CancellationToken,
    ) -> Result<Option<String>, Failure> {
        write!(io::stderr(), "{question} ")?;
        let (sender, answers) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(io::stdin().lines().next()));
        while !cancel.is_cancelled() {
            if let Ok(answer) = answers.recv_timeout(Duration::from_millis(50)) {
                return Ok(answer.transpose()?.map(|line| line.trim().to_lowercase()));
            }
        }
        Err(Failure::interrupted())
    }

    pub fn warn(&self, message: &str) {
        Self::say(Tone::Warning, "warning", message);
    }

    pub fn note(&self, message: &str) {
        Self::say(Tone::Strong, "note", message);
    }

    /// Reports a failure, and gives the exit code.
    pub fn fail(&self, failure: &Failure) -> u8 {
        if exit_code(failure) != 0 {
            Self::say(Tone::Bad, "error", &failure.message);
            Self::say(Tone::Strong, "hint", &failure.hint);
        }
        exit_code(failure)
    }

    fn say(tone: Tone, label: &str, message: &str) {
        let _ =
            writeln!(anstream::stderr(), "{0}{label}:{0:#} {1}", style(tone), printable(message));
    }

    /// Shows progress on standard error until it is dropped.
    pub fn progress(&self) -> Arc<dyn Fn(Progress) + Send + Sync> {
        let look = ProgressStyle::with_template("{spinner} {msg} {elapsed}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new_spinner().with_style(look);
        let last_line = std::sync::Mutex::new(Instant::now());
        Arc::new(move |progress| {
            let counts = if progress.total > 0 {
                format!(" {}/{}", progress.done, progress.total)
            } else {
                String::new()
            };
            let message = format!("{}{counts}", progress.stage);
            if !bar.is_hidden() {
                if bar.message().is_empty() {
                    bar.enable_steady_tick(Duration::from_millis(120));
                }
                bar.set_message(message);
            } else if let Ok(mut last) = last_line.lock()
                && last.elapsed() >= PROGRESS_INTERVAL
            {
                *last = Instant::now();
                let _ = writeln!(io::stderr(), "{message}");
            }
        })
    }
}
