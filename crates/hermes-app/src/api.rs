//! The calls behind the packages' `Engine` classes. Each gives what the command prints with `--json`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use hermes_reflect::internal::parse_since;
use hermes_reflect::{
    Added, Approval, Audit, Decision, Host, Impact, Lesson, LessonQuery, NewLesson, Overview,
    Proposal, Report, Round, Scope, Trigger,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Failure;
use crate::calls::{App, Nothing};

/// A list that came out empty must not turn into the default, which is much more.
fn chosen<T>(list: Option<Vec<T>>, name: &str) -> Result<Vec<T>, Failure> {
    if list.as_ref().is_some_and(Vec::is_empty) {
        let hint = "Leave it out if you mean the default.";
        return Err(Failure::new("usage", format!("`{name}` is empty"), hint));
    }
    Ok(list.unwrap_or_default())
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ReflectArguments {
    paths: Option<Vec<PathBuf>>,
    offline: bool,
    budget: Option<u64>,
    dry_run: bool,
}

pub(crate) fn reflect(app: &App, given: ReflectArguments) -> Result<Report, Failure> {
    let mut request = app.surroundings.request();
    request.paths = chosen(given.paths, "paths")?;
    (request.offline, request.budget, request.dry_run) =
        (given.offline, given.budget, given.dry_run);
    Ok(app.engine()?.reflect(&request)?)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BatchArguments {
    hosts: Option<Vec<Host>>,
    project: Option<PathBuf>,
    since: Option<String>,
    idle_hours: Option<u32>,
    offline: bool,
    budget: Option<u64>,
    dry_run: bool,
}

pub(crate) fn batch(app: &App, given: BatchArguments) -> Result<Report, Failure> {
    let (engine, mut request) = (app.engine()?, app.surroundings.request());
    request.since =
        given.since.map(|since| parse_since(&since, engine.settings().now())).transpose()?;
    request.hosts = chosen(given.hosts, "hosts")?;
    (request.project, request.idle_hours) = (given.project, given.idle_hours);
    (request.offline, request.budget, request.dry_run) =
        (given.offline, given.budget, given.dry_run);
    Ok(engine.batch(&request)?)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PathArguments {
    paths: Option<Vec<PathBuf>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AuditArguments {
    project: Option<PathBuf>,
    offline: bool,
    dry_run: bool,
}

pub(crate) fn audit(app: &App, given: AuditArguments) -> Result<Audit, Failure> {
    let mut request = app.surroundings.request();
    (request.project, request.offline, request.dry_run) =
        (given.project, given.offline, given.dry_run);
    Ok(app.engine()?.audit(&request)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TriggerArguments {
    id: String,
    trigger: Option<Trigger>,
}

pub(crate) fn set_trigger(app: &App, given: TriggerArguments) -> Result<Decision, Failure> {
    Ok(app.engine()?.set_trigger(&given.id, given.trigger.as_ref())?)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ImpactArguments {
    paths: Option<Vec<PathBuf>>,
    project: Option<PathBuf>,
}

pub(crate) fn impact(app: &App, given: ImpactArguments) -> Result<Impact, Failure> {
    let mut request = app.surroundings.request();
    request.paths = chosen(given.paths, "paths")?;
    request.project = given.project;
    Ok(app.engine()?.impact(&request)?)
}

/// A list has no place to say what was skipped, so an unreadable source is a failure.
pub(crate) fn rounds(app: &App, given: PathArguments) -> Result<Vec<Round>, Failure> {
    let (mut rounds, cancel) = (Vec::new(), &app.surroundings.cancel);
    let report = app.engine()?.rounds(&given.paths.unwrap_or_default(), |round| {
        rounds.push(round);
        if cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    match report.skipped.first() {
        _ if report.interrupted => Err(Failure::interrupted()),
        Some(skipped) => Err(Failure::new(
            "no_input",
            format!("{}: {}", skipped.path.display(), skipped.reason),
            "Leave that path out.",
        )),
        None => Ok(rounds),
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ListArguments {
    all: bool,
    held: bool,
}

pub(crate) fn list(app: &App, given: ListArguments) -> Result<Vec<Proposal>, Failure> {
    let engine = app.engine()?;
    match (given.all, given.held) {
        (true, true) => Err(Failure::new("usage", "both `all` and `held` are set", "Choose one.")),
        (true, false) => Ok(engine.list_all()?),
        (false, true) => Ok(engine.list_held()?),
        (false, false) => Ok(engine.list()?),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct IdArguments {
    id: String,
}

pub(crate) fn show(app: &App, given: IdArguments) -> Result<Proposal, Failure> {
    Ok(app.engine()?.show(&given.id)?)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LessonArguments {
    project: Option<PathBuf>,
    search: Option<String>,
}

pub(crate) fn lessons(app: &App, given: LessonArguments) -> Result<Vec<Lesson>, Failure> {
    let mut query = LessonQuery::default();
    (query.project, query.search) = (given.project, given.search);
    Ok(app.engine()?.lessons(&query)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AddArguments {
    text: String,
    hosts: Option<Vec<Host>>,
    #[serde(default)]
    all_hosts: bool,
    scope: Option<Scope>,
    directory: Option<PathBuf>,
    #[serde(default)]
    approve: bool,
    trigger: Option<Trigger>,
}

pub(crate) fn add(app: &App, given: AddArguments) -> Result<Added, Failure> {
    let mut lesson = NewLesson::new(given.text);
    let approval = &mut lesson.approval;
    (approval.hosts, approval.all_hosts) = (chosen(given.hosts, "hosts")?, given.all_hosts);
    (approval.scope, approval.directory) = (given.scope, given.directory);
    (lesson.approve, lesson.trigger) = (given.approve, given.trigger);
    Ok(app.engine()?.add(&lesson)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct EditArguments {
    id: String,
    text: String,
}

pub(crate) fn edit(app: &App, given: EditArguments) -> Result<Decision, Failure> {
    Ok(app.engine()?.edit(&given.id, &given.text)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RetireArguments {
    ids: Vec<String>,
}

pub(crate) fn retire(app: &App, given: RetireArguments) -> Result<Decision, Failure> {
    Ok(app.engine()?.retire_many(&given.ids)?)
}

pub(crate) fn retire_all(app: &App, _: Nothing) -> Result<Decision, Failure> {
    Ok(app.engine()?.retire_all()?)
}

pub(crate) fn status(app: &App, _: Nothing) -> Result<Overview, Failure> {
    Ok(app.engine()?.status()?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ApproveArguments {
    ids: Vec<String>,
    hosts: Option<Vec<Host>>,
    scope: Option<Scope>,
    directory: Option<PathBuf>,
    #[serde(default)]
    force: bool,
    #[serde(default)]
    keep_both: bool,
    #[serde(default)]
    all_hosts: bool,
    #[serde(default)]
    replace: bool,
}

pub(crate) fn approve(app: &App, given: ApproveArguments) -> Result<Decision, Failure> {
    let mut approval = Approval::default();
    (approval.hosts, approval.scope) = (chosen(given.hosts, "hosts")?, given.scope);
    (approval.directory, approval.force, approval.keep_both) =
        (given.directory, given.force, given.keep_both);
    (approval.all_hosts, approval.replace) = (given.all_hosts, given.replace);
    Ok(app.engine()?.approve(&given.ids, &approval)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RejectArguments {
    ids: Vec<String>,
    reason: Option<String>,
}

pub(crate) fn reject(app: &App, given: RejectArguments) -> Result<Decision, Failure> {
    Ok(app.engine()?.reject(&given.ids, given.reason.as_deref())?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RateArguments {
    id: String,
    rating: u8,
}

pub(crate) fn rate(app: &App, given: RateArguments) -> Result<Decision, Failure> {
    Ok(app.engine()?.rate(&given.id, given.rating)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MergeArguments {
    ids: Vec<String>,
}

pub(crate) fn merge(app: &App, given: MergeArguments) -> Result<Decision, Failure> {
    Ok(app.engine()?.merge(&given.ids)?)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct UndoArguments {
    id: Option<String>,
}

pub(crate) fn undo(app: &App, given: UndoArguments) -> Result<Decision, Failure> {
    Ok(app.engine()?.undo(given.id.as_deref())?)
}
