//! What a run did.

use hermes_core::text::counted;
use hermes_reflect::{Proposal, Report};

use super::{Text, Tone};

/// A long run can drop and skip a great deal; `--json` has all of it.
const SHOWN: usize = 10;

/// What a run found and spent, in one line.
pub fn summary(report: &Report) -> String {
    let (rounds, model) = (&report.rounds, &report.model);
    let mut line = match report.staged.len() {
        0 if !report.failures.is_empty() => "The model failed, and nothing was staged".to_owned(),
        0 if report.held > 0 && rounds.new > 0 => "Nothing sure enough to stage".to_owned(),
        0 => "Nothing new to propose".to_owned(),
        count => format!("Staged {}", counted(count, "proposal")),
    };
    let analysed = counted(rounds.new.saturating_sub(rounds.deferred), "new turn");
    line.push_str(&format!(" from {analysed} in {}", counted(report.sessions, "session")));
    if let Some(name) = model.name.as_ref().filter(|_| model.calls > 0) {
        let (calls, about) = (
            counted(model.calls as usize, "request"),
            if model.estimated { "an estimated " } else { "" },
        );
        line.push_str(&format!(
            "; {calls} to {name} took {about}{} tokens in and {} out",
            model.input_tokens, model.output_tokens
        ));
    }
    line + "."
}

/// A run's results. `staged` are the proposals that it staged.
pub fn report(report: &Report, staged: &[Proposal]) -> Text {
    let mut text = super::list(staged);
    text.gap();
    text.push(Tone::Plain, summary(report));
    let notes = [
        (report.updated.len(), "earlier proposal", "gained evidence"),
        (report.waiting, "proposal", "will be staged when the queue has room"),
        (report.held, "proposal", "held back as not sure enough; `list --held` shows why"),
        (
            report.rounds.deferred,
            "turn",
            "left for the next run (unfinished, over budget or failed)",
        ),
        (report.unextracted, "turn", "may hold a lesson, which the next run will write"),
    ];
    for (count, noun, rest) in notes.into_iter().filter(|(count, ..)| *count > 0) {
        text.push(Tone::Plain, format!("{} {rest}.", counted(count, noun)));
    }
    if !report.dropped.is_empty() {
        text.push(Tone::Plain, format!("Dropped {}:", report.dropped.len()));
        let dropped = report
            .dropped
            .iter()
            .map(|dropped| format!("  \"{}\": {}", dropped.title, dropped.reason));
        some_of(dropped.collect()).iter().for_each(|line| text.push(Tone::Faint, line));
    }
    text
}

/// What could not be read, and damage that was worked around.
pub fn problems(report: &Report) -> Vec<String> {
    let skipped = report
        .skipped
        .iter()
        .map(|skipped| format!("skipped {}: {}", skipped.path.display(), skipped.reason));
    [some_of(skipped.collect()), some_of(report.warnings.clone())].concat()
}

fn some_of(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > 2 * SHOWN {
        let more = lines.len() - SHOWN;
        lines.truncate(SHOWN);
        lines.push(format!("and {more} more, which --json lists"));
    }
    lines
}
