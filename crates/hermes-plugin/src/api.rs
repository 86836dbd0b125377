//! The typed APIs' verbs. Each gives the `result` that the command prints with `--json`, and the
//! `notices` that it prints as warnings.

use std::ops::ControlFlow;
use std::path::PathBuf;

use hermes_reflect::internal::parse_since;
use hermes_reflect::{Approval, Engine, Host, Request, Scope};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Failure, Lent, parse, to_json, unknown_verb};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    paths: Option<Vec<PathBuf>>,
    hosts: Option<Vec<Host>>,
    project: Option<PathBuf>,
    since: Option<String>,
    idle_hours: Option<u32>,
    offline: bool,
    budget: Option<u64>,
    dry_run: bool,
    all: bool,
    id: Option<String>,
    ids: Vec<String>,
    scope: Option<Scope>,
    directory: Option<PathBuf>,
    force: bool,
    keep_both: bool,
    reason: Option<String>,
    rating: u8,
}

impl Arguments {
    fn request(self, engine: &Engine, lent: &Lent) -> Result<Request, Failure> {
        let mut request = Request::for_paths(chosen(self.paths, "paths")?);
        request.since =
            self.since.map(|since| parse_since(&since, engine.settings().now())).transpose()?;
        (request.hosts, request.project, request.idle_hours) =
            (chosen(self.hosts, "hosts")?, self.project, self.idle_hours);
        (request.offline, request.budget, request.dry_run) =
            (self.offline, self.budget, self.dry_run);
        request.cancel = lent.cancel.clone();
        Ok(request)
    }
}

/// A list that came out empty must not turn into the default, which is much more.
fn chosen<T>(list: Option<Vec<T>>, name: &str) -> Result<Vec<T>, Failure> {
    if list.as_ref().is_some_and(Vec::is_empty) {
        let hint = "Leave it out if you mean the default.";
        return Err(Failure::new("usage", format!("`{name}` is empty"), hint));
    }
    Ok(list.unwrap_or_default())
}

pub(crate) fn call(verb: &str, arguments: Value, lent: &Lent) -> Result<Value, Failure> {
    let (arguments, engine): (Arguments, _) = (parse(arguments)?, lent.engine(lent.settings()?));
    let result = run(verb, arguments, &engine, lent)?;
    Ok(json!({"result": result, "notices": engine.take_notices()}))
}

fn run(verb: &str, arguments: Arguments, engine: &Engine, lent: &Lent) -> Result<Value, Failure> {
    let id = arguments.id.clone().unwrap_or_default();
    match verb {
        "reflect" => to_json(engine.reflect(&arguments.request(engine, lent)?)?),
        "batch" => to_json(engine.batch(&arguments.request(engine, lent)?)?),
        "impact" => to_json(engine.impact(&arguments.request(engine, lent)?)?),
        "rounds" => rounds(engine, &arguments.paths.unwrap_or_default(), lent),
        "list" if arguments.all => to_json(engine.list_all()?),
        "list" => to_json(engine.list()?),
        "show" => to_json(engine.show(&id)?),
        "status" => to_json(engine.status()?),
        "approve" => {
            let mut approval = Approval::default();
            (approval.hosts, approval.scope) = (chosen(arguments.hosts, "hosts")?, arguments.scope);
            (approval.directory, approval.force) = (arguments.directory, arguments.force);
            approval.keep_both = arguments.keep_both;
            to_json(engine.approve(&arguments.ids, &approval)?)
        }
        "reject" => to_json(engine.reject(&arguments.ids, arguments.reason.as_deref())?),
        "rate" => to_json(engine.rate(&id, arguments.rating)?),
        "merge" => to_json(engine.merge(&arguments.ids)?),
        "retire" => to_json(engine.retire(&id)?),
        "undo" => to_json(engine.undo(arguments.id.as_deref())?),
        _ => Err(unknown_verb(verb)),
    }
}

/// A list has no place to say what was skipped, so an unreadable source is a failure.
fn rounds(engine: &Engine, paths: &[PathBuf], lent: &Lent) -> Result<Value, Failure> {
    let mut rounds = Vec::new();
    let report = engine.rounds(paths, |round| {
        rounds.push(round);
        if lent.cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    match report.skipped.first() {
        _ if report.interrupted => Err(Failure::interrupted()),
        Some(skipped) => Err(Failure::new(
            "no_input",
            format!("{}: {}", skipped.path.display(), skipped.reason),
            "Leave that path out.",
        )),
        None => to_json(rounds),
    }
}
