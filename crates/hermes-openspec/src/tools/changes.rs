//! Tools that start a change and give it tasks. They never invent a task or a requirement.

use std::fs;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, merged};
use crate::change::{Change, METADATA_FILE, PROPOSAL_FILE};
use crate::error::{Error, Result};
use crate::names::{self, Line, Name, Prose};
use crate::project::Project;
use crate::{checklist, spec, text};

const DRAFT_NOTE: &str =
    "> Draft until it has a spec delta and passes `openspec validate --strict`.\n\n";
/// It has no requirement, so the CLI neither passes nor merges it.
const DRAFT_DELTA: &str =
    "# Draft\n\n> Add requirements below, or delete this file.\n\n## ADDED Requirements\n";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CreateArguments {
    /// New kebab-case name
    #[serde(alias = "change_id")]
    change: Name,
    title: Line,
    /// Why it is needed
    summary: Prose,
    #[serde(default)]
    tasks: Vec<Line>,
    /// Add an empty delta
    #[serde(default)]
    with_spec: bool,
    /// Replace its proposal and tasks
    #[serde(default)]
    force: bool,
}

pub(super) fn create(call: &Call, arguments: CreateArguments) -> Result<Value> {
    names::require_kebab_case(&arguments.change)?;
    let project = Project::find_or_start(&call.workdir)?;
    let _turn = project.lock()?;
    let proposal = Proposal { title: &arguments.title, why: &arguments.summary };
    let change = propose(call, &project, &arguments.change, &proposal, arguments.force)?;
    if !arguments.tasks.is_empty() {
        replace_tasks(&change, &arguments.tasks)?;
    }
    if arguments.with_spec && spec::ids(&project, Some(&change))?.is_empty() {
        project.write(&spec::path(Some(&change), change.name()), DRAFT_DELTA)?;
    }
    describe(&change)
}

pub(super) struct Proposal<'a> {
    pub title: &'a str,
    pub why: &'a str,
}

/// Creates a change, or with `force` replaces its proposal and leaves its other files alone.
pub(super) fn propose<'a>(
    call: &Call,
    project: &'a Project,
    name: &str,
    Proposal { title, why }: &Proposal,
    force: bool,
) -> Result<Change<'a>> {
    names::require_kebab_case(name)?;
    let change = Change::active(project, name)?;
    if change.exists()? && !force {
        return Err(Error::Conflict(format!(
            "The change {name:?} exists. Choose another name, or set `force` to replace its proposal, and its tasks if you give any."
        )));
    }
    let metadata = change.path(METADATA_FILE);
    if project.read(&metadata)?.is_none() {
        let schema = project.default_schema()?;
        project.write(&metadata, &format!("schema: {schema}\ncreated: {}\n", call.today()))?;
    }
    let note = if lacks_delta(&change)? { DRAFT_NOTE } else { "" };
    let why = spec::as_subsections(why);
    let proposal = format!("# {title}\n\n{note}## Why\n\n{why}\n\n## What Changes\n\n- {title}\n");
    project.replace(&change.path(PROPOSAL_FILE), &proposal)?;
    Ok(change)
}

/// Removes what marked the change as a draft, unless someone has edited it.
pub(super) fn clear_draft_marks(change: &Change) -> Result<()> {
    let project = change.project;
    let delta = spec::path(Some(change), change.name());
    if is_draft_delta(project, &delta)? {
        let delta = project.resolve(&delta)?;
        fs::remove_file(&delta).map_err(Error::io("remove", &delta))?;
        // The folder stays if it holds anything else.
        let _ = delta.parent().map(fs::remove_dir);
    }
    let path = change.path(PROPOSAL_FILE);
    if project.read(&path)?.is_some_and(|proposal| proposal.contains(DRAFT_NOTE)) {
        let proposal = project.read_exact(&path)?.unwrap_or_default();
        let note = text::with_line_ends_of(&proposal, DRAFT_NOTE);
        project.write(&path, &proposal.replacen(&note, "", 1))?;
    }
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PromoteArguments {
    #[serde(alias = "change_id")]
    change: Name,
    #[serde(default)]
    tasks: Vec<Line>,
    #[serde(default)]
    replace_tasks: bool,
}

pub(super) fn promote(call: &Call, arguments: PromoteArguments) -> Result<Value> {
    let project = call.project()?;
    let _turn = project.lock()?;
    let change = Change::find_active(&project, &arguments.change)?;
    if arguments.tasks.is_empty() && (arguments.replace_tasks || change.counts()?.total == 0) {
        return Err(Error::Invalid("Give `tasks`: the steps that carry out the change.".into()));
    }
    if arguments.replace_tasks {
        replace_tasks(&change, &arguments.tasks)?;
        return describe(&change);
    }
    let already_there = add_tasks(&change, &arguments.tasks)?;
    let mut result = describe(&change)?;
    if !already_there.is_empty() {
        result["already_there"] = json!(already_there);
    }
    Ok(result)
}

fn replace_tasks(change: &Change, tasks: &[Line]) -> Result<()> {
    let files = change.task_files()?;
    let [path] = files.as_slice() else {
        return Err(Error::Conflict(format!(
            "The tasks span {files:?}. Edit those files instead."
        )));
    };
    let lines: String = tasks.iter().map(|task| checkbox_line(task)).collect();
    change.project.replace(path, &format!("# Tasks\n\n{lines}"))
}

/// Skips and returns the tasks that are already there, so that a repeated call is harmless.
fn add_tasks<'a>(change: &Change, tasks: &'a [Line]) -> Result<Vec<&'a Line>> {
    let existing = change.tasks()?;
    let is_there =
        |new: &&Line| existing.iter().any(|(_, old)| old.is_named(&without_checkbox(new)));
    let (there, new): (Vec<_>, Vec<_>) = tasks.iter().partition(is_there);
    let lines: String = new.into_iter().map(|task| checkbox_line(task)).collect();
    if let Some(path) = change.task_files()?.pop().filter(|_| !lines.is_empty()) {
        let markdown = change.project.read_exact(&path)?.unwrap_or_else(|| "# Tasks\n\n".into());
        change.project.write(&path, &text::appended(&markdown, &lines))?;
    }
    Ok(there)
}

fn checkbox_line(task: &str) -> String {
    let mark = if checklist::parse(task).iter().any(|task| task.done) { 'x' } else { ' ' };
    format!("- [{mark}] {}\n", without_checkbox(task))
}

/// Models often send a task with its checkbox.
fn without_checkbox(task: &str) -> String {
    checklist::parse(task).pop().map_or_else(|| task.to_owned(), |task| task.text)
}

/// The change's summary and place, and what it still needs.
pub(super) fn describe(change: &Change) -> Result<Value> {
    let mut result = merged(change.summary()?, json!({"path": change.folder()}));
    if lacks_delta(change)? {
        result["next"] = "It will not validate until it has a spec delta: use openspec_spec_create with `change`.".into();
    }
    Ok(result)
}

fn lacks_delta(change: &Change) -> Result<bool> {
    for id in spec::ids(change.project, Some(change))? {
        if !is_draft_delta(change.project, &spec::path(Some(change), &id))? {
            return Ok(false);
        }
    }
    Ok(!change.metadata()?.skip_specs)
}

pub(super) fn is_draft_delta(project: &Project, path: &str) -> Result<bool> {
    Ok(project.read(path)?.as_deref() == Some(DRAFT_DELTA))
}
