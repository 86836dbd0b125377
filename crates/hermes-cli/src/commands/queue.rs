//! The commands that show proposals and lessons, or take the person's own words.

use std::path::PathBuf;

use hermes_app::render::{self, Text, Tone};
use hermes_app::triggers;
use hermes_core::disk::Disk;
use hermes_reflect::internal::{OsDisk, rework};
use hermes_reflect::{Approval, Decision, Engine, LessonQuery, NewLesson, Trigger};

use crate::terminal::Terminal;
use crate::{Failure, Surroundings, editor};

pub(super) fn list(
    engine: &Engine,
    all: bool,
    held: bool,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let none_pending = "No proposals are pending. `hermes-reflect reflect` looks for more.";
    let (proposals, if_empty) = match (all, held) {
        (true, _) => (engine.list_all()?, none_pending),
        (_, true) => (engine.list_held()?, "No proposals are held."),
        _ => (engine.list()?, none_pending),
    };
    Ok(terminal.show(&proposals, || match proposals.is_empty() {
        true => Text::of(Tone::Plain, if_empty),
        false => render::list(&proposals),
    })?)
}

pub(super) fn show(engine: &Engine, id: &str, terminal: &Terminal) -> Result<(), Failure> {
    let proposal = engine.show(id)?;
    Ok(terminal.show(&proposal, || {
        let mut text = render::proposal(&proposal, terminal.width());
        if proposal.status.is_staged() {
            text.push(Tone::Faint, format!("\nEdit its text in {}", proposal.path.display()));
        }
        text
    })?)
}

pub(super) fn lessons(
    engine: &Engine,
    project: Option<PathBuf>,
    search: Option<String>,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let mut query = LessonQuery::default();
    (query.project, query.search) = (project, search);
    let lessons = engine.lessons(&query)?;
    Ok(terminal.show(&lessons, || match (lessons.is_empty(), &query.search) {
        (true, Some(_)) => Text::of(Tone::Plain, "No installed lesson has those words."),
        (true, None) => Text::of(Tone::Plain, "No lessons are installed."),
        (false, _) => render::lessons(&lessons, terminal.width()),
    })?)
}

pub(super) fn add(
    engine: &Engine,
    text: String,
    approve: bool,
    approval: Approval,
    trigger: Option<Trigger>,
    terminal: &Terminal,
) -> Result<(), Failure> {
    if !approve && (approval.force || approval.keep_both || approval.replace) {
        let message = "--force, --keep-both and --replace are choices of approval";
        return Err(Failure::new(
            "usage",
            message,
            "Add --approve, or give them to `approve` later.",
        ));
    }
    let mut lesson = NewLesson::new(given(text)?);
    (lesson.approval, lesson.approve, lesson.trigger) = (approval, approve, trigger);
    let added = engine.add(&lesson)?;
    warn_in_json(&added.decision, terminal);
    Ok(terminal.show(&added, || {
        let mut text = render::decision(&added.decision, false);
        if let Some(mut proposal) =
            lesson.trigger.as_ref().and_then(|_| engine.show(&added.id).ok())
        {
            proposal
                .warnings
                .retain(|_| proposal.backtest.as_ref().is_some_and(|own| own.is_noisy));
            render::trigger(&mut text, &proposal, terminal.width());
            proposal
                .warnings
                .last()
                .into_iter()
                .for_each(|warning| text.wrap(Tone::Warning, "", warning, terminal.width()));
        }
        if !approve {
            text.push(Tone::Plain, format!("`hermes-reflect approve {}` installs it.", added.id));
        }
        text
    })?)
}

pub(super) fn edit(
    engine: &Engine,
    id: &str,
    text: Option<String>,
    options: &triggers::Options,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let preview = |id: &str| engine.preview(id, &Approval::default());
    if *options != triggers::Options::default() {
        let trigger = options.over(preview(id)?.trigger);
        return report(
            &rework(engine, id, text.map(given).transpose()?, trigger)?,
            false,
            terminal,
        );
    }
    if let Some(text) = text {
        return report(&engine.edit(id, &given(text)?)?, false, terminal);
    }
    let before = preview(id)?;
    let draft =
        tempfile::Builder::new().prefix("lesson-").suffix(".md").tempfile()?.into_temp_path();
    std::fs::write(&draft, &before.text)?;
    let save = || {
        editor::edit(&draft, surroundings)
            .map_err(|cause| Failure::new("io", cause, "Nothing was changed."))?;
        let text = OsDisk.text(&draft)?;
        if preview(&before.id)?.text != before.text {
            return Err(Failure::new(
                "stale",
                "the lesson changed while you were editing it",
                "Edit it again.",
            ));
        }
        Ok(engine.edit(&before.id, &text)?)
    };
    match save() {
        Ok(decision) => report(&decision, false, terminal),
        Err(failure) => {
            if std::fs::read(&draft).is_ok_and(|bytes| bytes != before.text.as_bytes()) {
                terminal.note(&format!(
                    "your text is kept in {}",
                    draft.keep().map_err(std::io::Error::from)?.display()
                ));
            }
            Err(failure)
        }
    }
}

pub(super) fn report(
    decision: &Decision,
    undone: bool,
    terminal: &Terminal,
) -> Result<(), Failure> {
    warn_in_json(decision, terminal);
    Ok(terminal.show(decision, || render::decision(decision, undone))?)
}

fn warn_in_json(decision: &Decision, terminal: &Terminal) {
    decision.notes.iter().filter(|_| terminal.json).for_each(|note| terminal.warn(note));
}

/// An argument's text, where `-` stands for standard input.
fn given(text: String) -> Result<String, Failure> {
    Ok(if text == "-" { std::io::read_to_string(std::io::stdin())? } else { text })
}
