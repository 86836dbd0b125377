//! The table of tools and the one entry point that runs them.

mod archive;
mod bounded;
mod changes;
mod ideas;
mod overview;
mod queries;
mod schema;
mod spec_create;
mod spec_diff;
mod specs;
mod tasks;

use std::panic::{AssertUnwindSafe, catch_unwind};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::context::{Call, Context};
use crate::error::{Error, Result};
use crate::passthrough;

/// What a host needs to offer a tool to a model.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Tool {
    /// The name to give [`call`].
    pub name: &'static str,
    /// For the model. The first 60 characters stand alone, since some hosts show no more.
    pub description: &'static str,
    /// A JSON Schema without references or unions.
    pub parameters: Value,
    /// Whether to hide the tool while [`Cli::find`](crate::Cli::find) fails.
    pub needs_cli: bool,
}

/// Every tool: `openspec_cli`, then the compact ones.
pub fn tools() -> Vec<Tool> {
    let describe = |entry: Entry| Tool {
        name: entry.name,
        description: entry.description,
        parameters: (entry.parameters)(),
        needs_cli: entry.needs_cli,
    };
    table().into_iter().map(describe).collect()
}

/// Runs a tool on the JSON text of its arguments, which nobody need have checked.
///
/// The result is an object with `ok`, and with `error` exactly when `ok` is false. It is at most
/// 80,000 bytes long; `truncated` says that it was shortened. This blocks and never panics.
pub fn call(name: &str, arguments: &str, context: &Context) -> Value {
    let outcome = catch_unwind(AssertUnwindSafe(|| dispatch(name, arguments, context)));
    let fields = outcome
        .unwrap_or(Err(Error::Internal))
        .unwrap_or_else(|error| json!({"error": error.to_string(), "code": error.code()}));
    bounded::fit(merged(json!({"ok": fields["error"].is_null()}), fields))
}

fn dispatch(name: &str, arguments: &str, context: &Context) -> Result<Value> {
    let Some(entry) = table().into_iter().find(|entry| entry.name == name) else {
        let names: Vec<_> = table().iter().map(|entry| entry.name).collect();
        return Err(Error::NotFound(format!(
            "There is no tool {name:?}. Use {}.",
            names.join(", ")
        )));
    };
    let arguments = if arguments.trim().is_empty() { "null" } else { arguments };
    let mut arguments = serde_json::from_str::<Option<Map<String, Value>>>(arguments)
        .map_err(|error| Error::Invalid(format!("Send the arguments as a JSON object: {error}.")))?
        .unwrap_or_default();
    // Models fill in the parameters that they do not mean to use.
    arguments.retain(|_, value| !value.is_null() && *value != "");

    let workdir = match arguments.remove("workdir") {
        Some(Value::String(workdir)) => Some(workdir),
        Some(_) => return Err(Error::Invalid("`workdir` must be a folder's path.".into())),
        None => None,
    };
    (entry.run)(&Call::new(context, workdir.as_deref())?, Value::Object(arguments))
}

/// The fields of two objects together.
fn merged(mut first: Value, second: Value) -> Value {
    if let (Some(first), Value::Object(second)) = (first.as_object_mut(), second) {
        first.extend(second);
    }
    first
}

type Handler = Box<dyn Fn(&Call, Value) -> Result<Value>>;

struct Entry {
    name: &'static str,
    description: &'static str,
    parameters: fn() -> Value,
    needs_cli: bool,
    run: Handler,
}

impl Entry {
    /// The schema and the check of the arguments both come from the handler's argument type.
    fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        handler: fn(&Call, A) -> Result<Value>,
        description: &'static str,
    ) -> Self {
        let run = Box::new(move |call: &Call, arguments: Value| {
            let arguments = serde_path_to_error::deserialize(arguments).map_err(|error| {
                Error::Invalid(format!("Correct the arguments of {name} and try again: {error}."))
            })?;
            handler(call, arguments)
        });
        Self { name, description, parameters: schema::parameters::<A>, needs_cli: false, run }
    }

    fn needing_cli(self) -> Self {
        Self { needs_cli: true, ..self }
    }
}

#[rustfmt::skip]
fn table() -> [Entry; 20] {
    [
        Entry::new("openspec_cli", passthrough::run,
            "Run an openspec command; its JSON comes back in stdout. No shell. Start a project with: init --tools none").needing_cli(),
        Entry::new("openspec_context", overview::context,
            "List a project's changes, specs and ideas, or read one."),
        Entry::new("openspec_list", queries::list,
            "List active changes with task counts, or specs.").needing_cli(),
        Entry::new("openspec_show", queries::show,
            "Show a change's deltas or a spec's requirements.").needing_cli(),
        Entry::new("openspec_validate", queries::validate,
            "Validate one change or spec, or all of them.").needing_cli(),
        Entry::new("openspec_status", overview::status,
            "Get a change's status and task counts."),
        Entry::new("openspec_instructions", queries::instructions,
            "Get guidance and the template for a change's artifact.").needing_cli(),
        Entry::new("openspec_idea_create", ideas::create,
            "Record an idea that is not yet a change."),
        Entry::new("openspec_idea_enrich", ideas::enrich,
            "Write an idea's analysis, replacing any earlier one."),
        Entry::new("openspec_idea_promote", ideas::promote,
            "Turn an idea into a draft change."),
        Entry::new("openspec_change_create", changes::create,
            "Start a change with a proposal and optional tasks."),
        Entry::new("openspec_change_promote", changes::promote,
            "Add tasks to a change, making a draft ready to work on."),
        Entry::new("openspec_change_archive", archive::archive,
            "Archive a done change and merge its deltas into the specs.").needing_cli(),
        Entry::new("openspec_change_unarchive", archive::unarchive,
            "Reopen an archived change. Its specs stay merged."),
        Entry::new("openspec_task_list", tasks::list,
            "List a change's tasks with their ids."),
        Entry::new("openspec_task_set_status", tasks::set_status,
            "Tick or untick tasks of a change."),
        Entry::new("openspec_spec_create", spec_create::create,
            "Write a spec, or with change a delta to it."),
        Entry::new("openspec_spec_show", specs::show,
            "Read a spec, or with change its delta."),
        Entry::new("openspec_spec_list", specs::list,
            "List the project's specs, or with change its deltas."),
        Entry::new("openspec_spec_diff", spec_diff::diff,
            "Show what a change does to a spec. Without change: the edits since git HEAD."),
    ]
}
