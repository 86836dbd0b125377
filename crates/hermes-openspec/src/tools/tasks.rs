//! Tools that list and tick a change's tasks.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Call, merged};
use crate::change::Change;
use crate::checklist::{self, Task};
use crate::error::{Error, Result};
use crate::names::Name;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TaskStatus {
    Todo,
    Done,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListArguments {
    #[serde(alias = "change_id")]
    change: Name,
}

pub(super) fn list(call: &Call, arguments: ListArguments) -> Result<Value> {
    let project = call.project()?;
    let change = Change::find(&project, &arguments.change)?;
    let spans_files = change.task_files()?.len() > 1;
    let mut tasks = Vec::new();
    for (index, (path, task)) in change.tasks()?.into_iter().enumerate() {
        let status = if task.done { TaskStatus::Done } else { TaskStatus::Todo };
        let mut entry =
            json!({"id": id(index), "text": task.text, "status": status, "line": task.line});
        if spans_files {
            entry["path"] = path.into();
        }
        tasks.push(entry);
    }
    Ok(merged(change.summary()?, json!({"archived": change.archived, "tasks": tasks})))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SetStatusArguments {
    #[serde(alias = "change_id")]
    change: Name,
    /// Ids or whole texts
    #[serde(alias = "task_ids")]
    #[schemars(with = "Vec<String>")]
    tasks: Vec<Selector>,
    status: TaskStatus,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a task's id or text as a string")]
enum Selector {
    Number(u64),
    Text(String),
}

pub(super) fn set_status(call: &Call, arguments: SetStatusArguments) -> Result<Value> {
    if arguments.tasks.is_empty() {
        return Err(Error::Invalid("`tasks` is empty. Give ids from openspec_task_list.".into()));
    }
    let project = call.project()?;
    let _turn = project.lock()?;
    let change = Change::find_active(&project, &arguments.change)?;
    let mut files = Vec::new();
    for path in change.task_files()? {
        let markdown = project.read_exact(&path)?.unwrap_or_default();
        files.push((path, checklist::parse(&markdown), markdown));
    }
    let tasks: Vec<&Task> = files.iter().flat_map(|(_, tasks, _)| tasks).collect();
    let chosen = arguments.tasks.iter().map(|selector| select(&tasks, selector));
    let chosen = chosen.collect::<Result<BTreeSet<_>>>()?;

    let mut first_index = 0;
    for (path, tasks, markdown) in &files {
        let mut edited = markdown.clone();
        // Last first, so that an edit does not move the checkboxes still to be edited.
        for (offset, task) in tasks.iter().enumerate().rev() {
            if chosen.contains(&(first_index + offset)) {
                task.set(&mut edited, arguments.status == TaskStatus::Done);
            }
        }
        if edited != *markdown {
            project.write(path, &edited)?;
        }
        first_index += tasks.len();
    }
    let updated = chosen.iter().map(|&index| json!({"id": id(index), "text": tasks[index].text}));
    Ok(merged(change.summary()?, json!({"updated": updated.collect::<Value>()})))
}

/// The position from 1, as in `openspec instructions apply`.
fn id(index: usize) -> String {
    (index + 1).to_string()
}

/// The index of the one task meant. A part of a text selects nothing.
fn select(tasks: &[&Task], selector: &Selector) -> Result<usize> {
    let name = match selector {
        Selector::Number(number) => number.to_string(),
        Selector::Text(text) => text.trim().to_owned(),
    };
    let named: Vec<_> = (0..tasks.len()).filter(|&index| tasks[index].is_named(&name)).collect();
    if let Some(index) = (0..tasks.len()).find(|&index| id(index) == name) {
        return match named.first().filter(|_| !named.contains(&index)) {
            None => Ok(index),
            Some(&other) => Err(Error::Invalid(format!(
                "{name:?} is the id of {:?} and the number of {:?}, so nothing was changed. Give the whole text.",
                tasks[index].text, tasks[other].text
            ))),
        };
    }
    match named[..] {
        [index] => Ok(index),
        [] => Err(Error::NotFound(format!(
            "No task has the id or whole text {name:?}, so nothing was changed. openspec_task_list shows them."
        ))),
        _ => Err(Error::Invalid(format!(
            "Several tasks are {name:?}, so nothing was changed. Use one of the ids {:?}.",
            named.into_iter().map(id).collect::<Vec<_>>()
        ))),
    }
}
