//! What a plugin does in a chat, whichever the host. Each result has text that is ready to show.

mod refresh;
pub(crate) mod tools;

use std::collections::BTreeSet;
use std::path::PathBuf;

use hermes_core::conversation::round::HOOK_TAG;
use hermes_core::text::{counted, headline, printable};
use hermes_reflect::internal::{News, config, take_news};
use hermes_reflect::{Host, Lesson, LessonQuery, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::calls::{App, Nothing};
use crate::hook::session::Session;
use crate::{Failure, render};

pub(crate) const STARTED: &str =
    "Reflecting on this session in the background. Anything found will wait in /skill-refresh.";

/// A notice stays short; the command lists everything.
const SHOWN_TROUBLES: usize = 3;

/// Something to tell the person outside a turn.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Notice {
    pub text: String,
    pub failed: bool,
    /// Whether it calls for a desktop notification too.
    pub desktop: bool,
}

impl Notice {
    fn of(report: &Report) -> Self {
        let failed =
            !report.failures.is_empty() || (report.sessions == 0 && !report.skipped.is_empty());
        Self { text: outcome(report), failed, desktop: false }
    }
}

/// `directory` stands in for one that the host did not record.
pub(crate) fn reflect(
    app: &App,
    host: Host,
    session: String,
    directory: Option<PathBuf>,
) -> Result<Notice, Failure> {
    let mut request = app.surroundings.request();
    (request.hosts, request.session, request.session_directory) =
        (vec![host], Some(session), directory);
    Ok(Notice::of(&app.engine()?.reflect(&request)?))
}

pub(crate) fn weekly(app: &App, host: Host) -> Result<Option<Notice>, Failure> {
    let engine = app.engine()?;
    let notice = engine.batch_if_due(host, &app.surroundings.request())?.as_ref().map(Notice::of);
    Ok(notice.map(|notice| Notice {
        text: format!("Weekly batch: {}", notice.text),
        desktop: config(engine.settings()).batch.notify,
        ..notice
    }))
}

/// One line on what is new since the person was last told, if anything is.
pub(crate) fn news(app: &App) -> Result<Option<Notice>, Failure> {
    let News { first, pending, triggers, failure } = take_news(app.engine()?)?;
    let waiting = first.map(|(number, title)| {
        let (count, title) = (counted(pending, "proposal"), headline(&title, 70));
        let which = if pending == 1 { "" } else { ", among them" };
        format!(
            "hermes-reflect has {count} for you to review{which}: [{number}] “{title}” Type /skill-refresh"
        )
    });
    let unapproved = triggers.first().map(|id| {
        format!(
            "This project has {} waiting for your approval: /skill-refresh show {id}",
            counted(triggers.len(), "trigger")
        )
    });
    let failed = failure
        .as_ref()
        .map(|cause| format!("The last run of hermes-reflect failed: {}", headline(cause, 200)));
    let text = Vec::from_iter(waiting.into_iter().chain(unapproved).chain(failed)).join(" · ");
    let notice =
        Notice { text: printable(&text).into_owned(), failed: failure.is_some(), desktop: false };
    Ok((!text.is_empty()).then_some(notice))
}

pub(crate) fn waiting(app: &App, _: Nothing) -> Result<Option<Notice>, Failure> {
    news(app)
}

/// A typed `/skill-refresh`, in an agent that reads its instructions only when a session starts.
/// The model hears of what has changed with the next prompt.
pub(crate) fn review_in(
    app: &App,
    host: Host,
    session: Option<&str>,
    command: &str,
) -> Result<String, Failure> {
    let engine = app.engine()?;
    let mut here = LessonQuery::default();
    here.project = Some(app.surroundings.directory.clone());
    let loaded = || {
        let lessons =
            engine.lessons(&here).into_iter().flatten().filter(|own| own.hosts.contains(&host));
        let describe = |lesson: Lesson| match lesson.files.first().filter(|_| lesson.is_skill) {
            Some(file) => format!("the skill “{}” in {}", lesson.title, file.display()),
            None => lesson.text,
        };
        BTreeSet::from_iter(lessons.map(describe))
    };
    let (before, text) = (loaded(), review(app, command, true)?);
    let after = loaded();
    let told = |change| move |lesson| format!("{HOOK_TAG} The user has just {change}: {lesson}");
    let gone = before.difference(&after).map(told("withdrawn this lesson"));
    let changes = Vec::from_iter(gone.chain(
        after.difference(&before).map(told("approved this lesson, which holds from now on")),
    ));
    if let Some(session) = session.filter(|_| !changes.is_empty()) {
        Session::of(engine.settings(), host, session)
            .update(|notes| notes.for_model.extend(changes))?;
    }
    Ok(text)
}

/// `/skill-refresh`. `may_decide` is true only for a command that a person typed.
pub(crate) fn review(app: &App, command: &str, may_decide: bool) -> Result<String, Failure> {
    let text = refresh::run(app.engine()?, &app.surroundings.directory, command, may_decide)
        .unwrap_or_else(|failure| failure.advising(app.surroundings.package).in_a_line());
    if may_decide {
        // They have been to the queue, and need no telling.
        let _ = take_news(app.engine()?);
    }
    let notices = app.take_notices().into_iter().map(|notice| format!("\nWarning: {notice}"));
    Ok(printable(&(text + &notices.collect::<String>())).into_owned())
}

/// The `hermes_proposals` tool, on arguments that nobody has checked.
pub(crate) fn proposals(app: &App, input: &Value) -> Result<String, Failure> {
    let id = match &input["id"] {
        Value::Number(number) => number.to_string(),
        other => other.as_str().unwrap_or_default().to_owned(),
    };
    review(app, &format!("show {id}"), false)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Notification {
    text: String,
}

/// Shows a desktop notification unless those are off. True if it was shown.
pub(crate) fn notify(app: &App, given: Notification) -> Result<bool, Failure> {
    Ok(config(app.engine()?.settings()).batch.notify && crate::notify::notify(&given.text).is_ok())
}

pub(crate) fn outcome(report: &Report) -> String {
    let mut lines = vec![render::summary(report)];
    if !report.staged.is_empty() {
        lines.push("Review with /skill-refresh.".to_owned());
    }
    if !report.updated.is_empty() {
        lines.push(format!(
            "{} gained evidence.",
            counted(report.updated.len(), "earlier proposal")
        ));
    }
    if report.waiting > 0 {
        lines.push(format!(
            "{} will be staged when the queue has room.",
            counted(report.waiting, "proposal")
        ));
    }
    if report.held > 0 {
        lines.push(format!(
            "{} held back as not sure enough: /skill-refresh held",
            counted(report.held, "proposal")
        ));
    }
    lines.extend(
        report
            .dropped
            .iter()
            .take(SHOWN_TROUBLES)
            .map(|dropped| format!("Dropped \"{}\": {}.", dropped.title, dropped.reason)),
    );
    lines.extend(report.failures.iter().map(|failure| {
        format!("The model failed, so some turns are left for next time: {failure}")
    }));
    lines.extend(
        render::problems(report)
            .into_iter()
            .take(SHOWN_TROUBLES)
            .map(|problem| format!("Warning: {problem}")),
    );
    printable(&lines.join("\n")).into_owned()
}
