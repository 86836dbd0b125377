//! Compares a spec with what a change would make of it, or with its last commit.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use similar::TextDiff;

use super::specs::{SpecArguments, missing};
use super::{Call, merged};
use crate::change::Change;
use crate::cli::DEFAULT_TIME_LIMIT;
use crate::error::{Error, Result};
use crate::process::{self, Output};
use crate::project::Project;
use crate::spec::{self, Operation, Rename, Spec};
use crate::text;

/// After this the line diff is still right, but may not be the shortest.
const DIFF_TIME_LIMIT: Duration = Duration::from_secs(2);

pub(super) fn diff(call: &Call, arguments: SpecArguments) -> Result<Value> {
    let project = call.project()?;
    let comparison = match &arguments.change {
        Some(change) => against_delta(&Change::find_active(&project, change)?, &arguments.spec)?,
        None => against_head(&project, &arguments.spec)?,
    };
    Ok(merged(json!({"spec": arguments.spec, "change": arguments.change}), comparison))
}

fn against_delta(change: &Change, id: &str) -> Result<Value> {
    let path = spec::path(Some(change), id);
    let delta = Spec::read(change.project, &path)?.ok_or_else(|| missing(&path))?;
    let current = Spec::read(change.project, &spec::path(None, id))?;
    let existed = current.is_some();
    let before = current.unwrap_or_default();
    let (after, mismatches) = apply(&before, &delta);
    let requirements = classify(&before, &after, &delta.renamed);
    let mut result = report(existed, true, requirements, &render(&before), &render(&after));
    if !mismatches.is_empty() {
        result["mismatches"] = json!(mismatches);
    }
    Ok(result)
}

fn against_head(project: &Project, id: &str) -> Result<Value> {
    let path = spec::path(None, id);
    let (after, before) = (project.read(&path)?, committed(project, &path)?);
    let (existed, exists) = (before.is_some(), after.is_some());
    if !existed && !exists {
        return Err(missing(&path));
    }
    let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
    let requirements = classify(&Spec::parse(&before), &Spec::parse(&after), &[]);
    Ok(report(existed, exists, requirements, &before, &after))
}

/// The requirements after archiving, and where the delta does not fit. What it does not name stays.
fn apply(current: &Spec, delta: &Spec) -> (Spec, Vec<String>) {
    let (mut requirements, mut mismatches) = (current.requirements.clone(), Vec::new());
    let absent =
        |operation, name| format!("{operation} {name:?} is not in the spec by that exact name.");
    for rename in &delta.renamed {
        match requirements.iter_mut().find(|old| old.name == rename.from) {
            Some(renamed) => renamed.name.clone_from(&rename.to),
            None => mismatches.push(absent("RENAMED", &rename.from)),
        }
    }
    for new in &delta.requirements {
        let name = &new.name;
        match (new.operation, requirements.iter().position(|old| old.name == *name)) {
            (Some(Operation::Added), None) => requirements.push(new.clone()),
            (Some(Operation::Modified), Some(index)) => requirements[index] = new.clone(),
            (Some(Operation::Removed), Some(index)) => drop(requirements.remove(index)),
            (Some(Operation::Added), Some(_)) => {
                mismatches.push(format!("ADDED {name:?} is in the spec already."));
            }
            (Some(Operation::Modified), None) => mismatches.push(absent("MODIFIED", name)),
            (Some(Operation::Removed), None) => mismatches.push(absent("REMOVED", name)),
            (None, _) => {
                mismatches.push(format!("{name:?} is not under ADDED, MODIFIED or REMOVED."))
            }
        }
    }
    (Spec { requirements, ..Spec::default() }, mismatches)
}

fn classify(before: &Spec, after: &Spec, renames: &[Rename]) -> Value {
    let (mut added, mut modified, mut unchanged) = (Vec::new(), Vec::new(), Vec::new());
    let mut removed: Vec<_> = before.requirements.iter().map(|old| &old.name).collect();
    for new in &after.requirements {
        let rename = renames.iter().find(|rename| rename.to == new.name);
        let Some(old) = before.requirement(rename.map_or(&new.name, |rename| &rename.from)) else {
            added.push(&new.name);
            continue;
        };
        removed.retain(|name| **name != old.name);
        if text::one_line(&old.body) != text::one_line(&new.body) {
            modified.push(&new.name);
        } else if rename.is_none() {
            unchanged.push(&new.name);
        }
    }
    json!({"added": added, "modified": modified, "removed": removed, "renamed": renames, "unchanged": unchanged})
}

fn render(spec: &Spec) -> String {
    let blocks = spec.requirements.iter();
    blocks.map(|block| format!("### Requirement: {}\n\n{}\n\n", block.name, block.body)).collect()
}

fn report(existed: bool, exists: bool, requirements: Value, before: &str, after: &str) -> Value {
    let status = match (existed, exists) {
        (false, _) => "added",
        (_, false) => "deleted",
        _ if before == after => "unchanged",
        _ => "modified",
    };
    let lines = TextDiff::configure().timeout(DIFF_TIME_LIMIT).diff_lines(before, after);
    json!({
        "status": status,
        "baseline_exists": existed,
        "requirements": requirements,
        "line_diff": lines.unified_diff().to_string(),
    })
}

/// The text at HEAD, or `None` when the file is not committed.
fn committed(project: &Project, path: &str) -> Result<Option<String>> {
    let repository = git(project, &["rev-parse", "--git-dir"])?;
    if !repository.succeeded() {
        return Err(Error::CommandFailed(format!(
            "There is no commit to compare with ({}). Give `change` to compare a delta instead.",
            text::one_line(&repository.stderr)
        )));
    }
    let blob = git(project, &["cat-file", "blob", &format!("HEAD:./{path}")])?;
    Ok(blob.succeeded().then(|| text::normalized(&blob.stdout)))
}

fn git(project: &Project, arguments: &[&str]) -> Result<Output> {
    let mut command = Command::new("git");
    // Inside a git hook these name another repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    command.args(arguments).current_dir(project.root());
    process::run(command, DEFAULT_TIME_LIMIT)
}
