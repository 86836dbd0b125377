//! What a plugin does in a chat, whichever the host. Each result has text that is ready to show.

mod refresh;
pub(crate) mod tools;

use std::path::PathBuf;

use hermes_core::text::{counted, printable};
use hermes_reflect::internal::config;
use hermes_reflect::{Host, Report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::calls::{App, Nothing};
use crate::{Failure, render};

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

pub(crate) fn waiting(app: &App, _: Nothing) -> Result<Option<Notice>, Failure> {
    let count = app.engine()?.list()?.len();
    let text = format!(
        "hermes-reflect has {} for you to review: /skill-refresh",
        counted(count, "proposal")
    );
    Ok((count > 0).then_some(Notice { text, failed: false, desktop: false }))
}

/// `/skill-refresh`. `may_decide` is true only for a command that a person typed.
pub(crate) fn review(app: &App, command: &str, may_decide: bool) -> Result<String, Failure> {
    let text = refresh::run(app.engine()?, command, may_decide).unwrap_or_else(|failure| {
        let failure = failure.advising(app.surroundings.package);
        format!("{}. {}", failure.message, failure.hint)
    });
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

fn outcome(report: &Report) -> String {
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
        format!("The model failed, so some rounds are left for next time: {failure}")
    }));
    lines.extend(
        render::problems(report)
            .into_iter()
            .take(SHOWN_TROUBLES)
            .map(|problem| format!("Warning: {problem}")),
    );
    printable(&lines.join("\n")).into_owned()
}
