//! What a plugin does in a chat, whichever the host. Each result has text that is ready to show.

use std::path::PathBuf;

use hermes_cli::render;
use hermes_core::text::{counted, printable};
use hermes_reflect::internal::config;
use hermes_reflect::{Engine, Host, Report, Request};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Failure, Lent, parse, refresh, unknown_verb};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    host: Option<Host>,
    session: String,
    database: Option<PathBuf>,
    directory: Option<PathBuf>,
    arguments: String,
    may_decide: bool,
    text: String,
}

pub(crate) fn call(verb: &str, arguments: Value, lent: &Lent) -> Result<Value, Failure> {
    let arguments: Arguments = parse(arguments)?;
    let host = || {
        arguments.host.ok_or_else(|| Failure::new("usage", "`host` is missing", "Name the host."))
    };
    let mut lent = lent.clone();
    // A host knows its own database best. Hermes Agent's is found from HERMES_HOME, by profile.
    if let (Some(Host::OpenCode), Some(database)) = (arguments.host, &arguments.database) {
        lent.variables.insert("OPENCODE_DB".to_owned(), database.to_string_lossy().into_owned());
    }
    let engine = lent.engine(lent.settings()?);
    let mut request = Request::default();
    request.cancel = lent.cancel.clone();
    match verb {
        "reflect" => {
            request.paths.extend(arguments.database.clone());
            (request.hosts, request.session) = (vec![host()?], Some(arguments.session));
            request.session_directory = arguments.directory;
            let report = engine.reflect(&request)?;
            Ok(json!({"text": outcome(&report), "staged": report.staged, "failed": has_failed(&report)}))
        }
        "weekly" => Ok(engine.batch_if_due(host()?, &request)?.map_or(Value::Null, |report| {
            let text = format!("Weekly batch: {}", outcome(&report));
            json!({"text": text, "notify": config(engine.settings()).batch.notify, "failed": has_failed(&report)})
        })),
        "review" => {
            let text = refresh::run(&engine, &arguments.arguments, arguments.may_decide)
                .unwrap_or_else(|failure| format!("{}. {}", failure.message, failure.hint));
            let notices = engine.take_notices().into_iter().map(|notice| format!("\nWarning: {notice}"));
            Ok(json!({"text": printable(&(text + &notices.collect::<String>()))}))
        }
        "notice" => Ok(match engine.list()?.len() {
            0 => Value::Null,
            count => {
                let proposals = counted(count, "proposal");
                json!({"text": format!("hermes-reflect has {proposals} for you to review: /skill-refresh")})
            }
        }),
        "notify" => Ok(json!({"shown": hermes_cli::notify::notify(&arguments.text).is_ok()})),
        "settings" => Ok(settings(&engine)),
        _ => Err(unknown_verb(verb)),
    }
}

fn has_failed(report: &Report) -> bool {
    !report.failures.is_empty() || (report.sessions == 0 && !report.skipped.is_empty())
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
    lines.extend(
        report
            .dropped
            .iter()
            .take(3)
            .map(|dropped| format!("Dropped \"{}\": {}.", dropped.title, dropped.reason)),
    );
    lines.extend(report.failures.iter().map(|failure| {
        format!("The model failed, so some rounds are left for next time: {failure}")
    }));
    lines.extend(
        render::problems(report).into_iter().take(3).map(|problem| format!("Warning: {problem}")),
    );
    printable(&lines.join("\n")).into_owned()
}

fn settings(engine: &Engine) -> Value {
    let (settings, config) = (engine.settings(), config(engine.settings()));
    json!({
        "deep_think": config.think.enabled,
        "names_model": settings.model.names_model(),
        "staging": settings.home.join("staging").to_string_lossy(),
        "owners": config.hermes.owners,
        "tools": tools(),
    })
}

/// The tools that a model is offered. Neither installs.
pub(crate) fn tools() -> Value {
    let id = json!({"type": "string", "description": "A proposal's number or id. Leave it out to list them all."});
    json!({
        "reflect": {
            "name": "hermes_nudge_now",
            "description": "Reflect on this session: stage its lessons as proposed skills and rules. \
                Call it only when the user asks to reflect on or learn from the session. It installs nothing.",
            "parameters": {"type": "object", "properties": {}},
        },
        "proposals": {
            "name": "hermes_proposals",
            "description": "List the proposed skills and rules, or show one with its evidence. \
                You cannot install them: the user types /skill-refresh keep NUMBER.",
            "parameters": {"type": "object", "properties": {"id": id}},
        },
    })
}
