//! Proposals, and decisions about them.

use hermes_core::text::{counted, headline, one_line, printable};
use hermes_reflect::{Conflict, Decision, Evidence, Proposal, Status};
use unicode_width::UnicodeWidthStr;

use super::{Text, Tone, date, joined, reach};

/// More quotes than this are summed up; `--json` has them all.
const SHOWN_QUOTES: usize = 12;

fn is_from_audit(proposal: &Proposal) -> bool {
    proposal.batch.ends_with("/audit")
}

/// What kind of proposal it is, for whom, and how well attested.
pub fn heading(proposal: &Proposal) -> String {
    let form = match (&proposal.diff, proposal.kind.is_skill()) {
        (Some(_), _) if is_from_audit(proposal) => "removal",
        (Some(_), _) => "skill edit",
        (None, true) => "skill",
        (None, false) => "rule",
    };
    let mut parts = vec![
        if form == "removal" { form.to_owned() } else { format!("{} {form}", proposal.kind) },
        reach(proposal.scope, proposal.project.as_deref()),
        joined(&proposal.hosts),
    ];
    parts.push(proposal.why.clone());
    parts.extend(proposal.trigger.as_ref().map(|_| "has a trigger".to_owned()));
    parts.extend(proposal.rating.map(|rating| format!("rated {rating}/5")));
    parts.extend(match proposal.conflicts.len() {
        0 => None,
        1 => Some("conflict".to_owned()),
        count => Some(counted(count, "conflict")),
    });
    parts.extend((proposal.status != Status::Pending).then(|| proposal.status.to_string()));
    parts.join(" · ")
}

/// Two lines a proposal, and a third on why it is held.
pub fn list<'a>(proposals: impl IntoIterator<Item = &'a Proposal>) -> Text {
    let mut text = Text::default();
    for proposal in proposals {
        text.push(Tone::Strong, format!("{}  {}", proposal.id, one_line(&proposal.title)));
        text.push(Tone::Faint, format!("          {}", heading(proposal)));
        if let Some(reason) = proposal.reason.as_ref().filter(|_| proposal.status == Status::Held) {
            text.push(Tone::Faint, format!("          held because {}", one_line(reason)));
        }
    }
    text
}

/// A proposal in full.
pub fn proposal(proposal: &Proposal, width: usize) -> Text {
    let mut text = Text::default();
    text.wrap(Tone::Strong, "", &format!("{}  {}", proposal.id, proposal.title), width);
    text.wrap(Tone::Faint, "", &heading(proposal), width);
    text.gap();
    match &proposal.diff {
        Some(changes) if is_from_audit(proposal) => {
            text.wrap(Tone::Plain, "", proposal.text.trim(), width);
            diff(&mut text, changes);
        }
        Some(changes) => diff(&mut text, changes),
        None if proposal.conflicts.is_empty() || proposal.kind.is_skill() => {
            text.push(Tone::Plain, proposal.text.trim())
        }
        None => {}
    }
    for (index, opposite) in proposal.conflicts.iter().enumerate() {
        if index > 0 || proposal.diff.is_some() || proposal.kind.is_skill() {
            text.gap();
        }
        conflict(&mut text, proposal, opposite, width);
    }
    trigger(&mut text, proposal, width);
    text.gap();
    for warning in &proposal.warnings {
        text.push(Tone::Warning, format!("Warning: {warning}"));
    }
    if let Some(reason) = &proposal.reason {
        text.push(Tone::Plain, format!("Reason: {reason}"));
    }
    let label = match proposal.status {
        Status::Approved => "Installed in",
        Status::Retired => "Was in",
        _ => "Goes to",
    };
    for target in &proposal.targets {
        text.push(Tone::Plain, format!("{label}: {}", target.display()));
    }
    text.push(
        Tone::Plain,
        format!("Adds about {} to every prompt", counted(proposal.tokens as usize, "token")),
    );
    text.gap();
    if proposal.evidence.is_empty() {
        text.push(Tone::Faint, format!("No conversation is behind it: {}.", proposal.why));
        return text;
    }
    text.push(Tone::Strong, "Evidence");
    let skipped = proposal.evidence.len().saturating_sub(SHOWN_QUOTES);
    if skipped > 0 {
        text.push(Tone::Faint, format!("  {} before these", counted(skipped, "quote")));
    }
    proposal.evidence[skipped..].iter().for_each(|evidence| quote(&mut text, evidence, width));
    text
}

/// Adds what a proposal's trigger does, and would have done.
pub fn trigger(text: &mut Text, proposal: &Proposal, width: usize) {
    let Some(trigger) = &proposal.trigger else { return };
    text.gap();
    text.wrap(Tone::Strong, "", &format!("Its trigger {trigger}."), width);
    let Some(backtest) = &proposal.backtest else { return };
    let (all, at_most) = (
        counted(backtest.sessions_read, "past session"),
        if backtest.is_upper_bound { "at most " } else { "" },
    );
    let summary = match backtest.fired {
        0 if backtest.sessions_read == 0 => "There is no history here to try it on.".to_owned(),
        0 => format!("It would not have fired in your {all}."),
        fired => format!(
            "It would have fired {at_most}{}, in {} of your {all}. After {} of those, the call failed or you brought the subject up.",
            counted(fired, "time"),
            backtest.sessions,
            backtest.followed
        ),
    };
    text.wrap(Tone::Plain, "", &summary, width);
    for example in &backtest.examples {
        text.wrap(
            Tone::Plain,
            "  ",
            &format!("{}  {}", example.day.as_deref().unwrap_or("undated"), example.subject),
            width,
        );
        text.wrap(
            Tone::Faint,
            "    ",
            &format!("then {}", example.then.as_deref().unwrap_or("nothing that shows a mistake")),
            width,
        );
    }
}

fn diff(text: &mut Text, changes: &str) {
    for line in changes.lines() {
        let tone = match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@', ..] => Tone::Faint,
            [b'+', ..] => Tone::Good,
            [b'-', ..] => Tone::Bad,
            _ => Tone::Plain,
        };
        text.push(tone, line);
    }
}

fn conflict(text: &mut Text, proposal: &Proposal, conflict: &Conflict, width: usize) {
    let standing = match (&conflict.path, &conflict.lesson) {
        (None, _) => "Said earlier",
        (Some(_), Some(_)) => "Installed",
        (Some(_), None) => "Written by hand",
    };
    let proposed = if proposal.kind.is_skill() { &proposal.title } else { proposal.text.trim() };
    side_by_side(text, [standing, "Proposed"], [&conflict.text, proposed], width);
    let Some(path) = &conflict.path else { return };
    text.push(Tone::Faint, format!("in {}", path.display()));
    let fate = match (conflict.is_replaced, &conflict.diff) {
        (true, _) => "Approving removes it.",
        (false, Some(_)) => "Approving leaves it there. With --replace, this is removed:",
        (false, None) => "Approving leaves it there.",
    };
    text.push(Tone::Warning, fate);
    conflict.diff.iter().for_each(|changes| diff(text, changes));
}

pub(super) fn quote(text: &mut Text, evidence: &Evidence, width: usize) {
    let source = [
        evidence.speaker.to_string(),
        date(evidence.time),
        evidence.host.to_string(),
        headline(&evidence.session, 12),
    ];
    text.push(Tone::Faint, format!("  {}", source.join(" · ")));
    text.wrap(Tone::Plain, "    ", &evidence.quote, width);
}

fn side_by_side(text: &mut Text, titles: [&str; 2], bodies: [&str; 2], width: usize) {
    let column = (width.saturating_sub(3) / 2).max(10);
    let row = |left: &str, right: &str| {
        format!("{left}{} │ {right}", " ".repeat(column.saturating_sub(left.width())))
    };
    text.push(Tone::Warning, row(titles[0], titles[1]));
    let [left, right] = bodies.map(|body| textwrap::fill(&printable(body), column));
    let (left, right): (Vec<_>, Vec<_>) = (left.lines().collect(), right.lines().collect());
    for line in 0..left.len().max(right.len()) {
        text.push(
            Tone::Plain,
            row(left.get(line).unwrap_or(&""), right.get(line).unwrap_or(&"")).trim_end(),
        );
    }
}

/// What a decision did, or what undoing one did.
pub fn decision(decision: &Decision, undone: bool) -> Text {
    let ids = decision.ids.join(", ");
    let headline = match (decision.action.as_str(), decision.ids.split_first()) {
        (action, _) if undone => format!("Took back `{action}` of {ids}."),
        ("merge", Some((first, others))) => format!("Merged {} into {first}.", others.join(", ")),
        ("approve", _) => format!("Approved {ids}."),
        ("reject", _) => format!("Rejected {ids}."),
        ("add", _) if decision.written.is_empty() => {
            format!("Added {ids}.")
        }
        ("add", _) => format!("Added and installed {ids}."),
        ("edit", _) => format!("Edited {ids}."),
        ("retire", None) => "No lesson of yours is installed.".to_owned(),
        ("retire", _) => format!("Retired {ids}."),
        _ => format!("Rated {ids}."),
    };
    let mut text = Text::of(Tone::Good, headline);
    for path in &decision.written {
        text.push(
            Tone::Plain,
            format!("  {} {}", if path.exists() { "wrote" } else { "removed" }, path.display()),
        );
    }
    decision.notes.iter().for_each(|note| text.push(Tone::Warning, note));
    text
}

/// Sorts proposals by the run that found them, oldest first.
pub fn batch_order(proposal: &Proposal) -> u64 {
    proposal.batch.rsplit('-').next().and_then(|number| number.parse().ok()).unwrap_or_default()
}
