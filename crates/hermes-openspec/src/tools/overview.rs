//! Tools that say where a project or a change stands.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Call, ideas, merged};
use crate::change::Change;
use crate::error::{Error, Result};
use crate::names::{Name, NestedName};
use crate::project::Project;
use crate::spec;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ContextArguments {
    /// A change, spec or idea
    identifier: Option<NestedName>,
}

pub(super) fn context(call: &Call, arguments: ContextArguments) -> Result<Value> {
    let project = call.project()?;
    let name = project.root().file_name().unwrap_or_default().to_string_lossy();
    let content = match arguments.identifier {
        None => outline(&project)?,
        Some(identifier) => match item(&project, &identifier)? {
            Some(item) => item,
            None if *identifier == *name => outline(&project)?,
            None => {
                return Err(Error::NotFound(format!(
                    "There is no change, spec or idea \"{identifier}\". Leave out `identifier` to list them."
                )));
            }
        },
    };
    Ok(merged(json!({"name": name, "path": project.root().to_string_lossy()}), content))
}

fn outline(project: &Project) -> Result<Value> {
    let changes: Result<Vec<_>> =
        Change::all_active(project)?.iter().map(Change::summary).collect();
    let specs = spec::ids(project, None)?;
    Ok(json!({"changes": changes?, "specs": specs, "ideas": ideas::slugs(project)?}))
}

/// Everything of this name, since a change, its spec and its idea often share one.
fn item(project: &Project, name: &str) -> Result<Option<Value>> {
    let mut found = Map::new();
    match Change::find(project, name) {
        Ok(change) if !name.contains('/') => found.extend([("change".into(), read(&change)?)]),
        Ok(_) | Err(Error::NotFound(_) | Error::Invalid(_)) => {}
        Err(error) => return Err(error),
    }
    for (kind, path) in [("spec", spec::path(None, name)), ("idea", ideas::path(name))] {
        if let Some(text) = project.read(&path)? {
            found.insert(kind.into(), json!({"path": path, "text": text}));
        }
    }
    Ok((!found.is_empty()).then(|| found.into()))
}

fn read(change: &Change) -> Result<Value> {
    let mut files = Map::new();
    for file in change.project.files_under(&change.folder())? {
        if file.ends_with(".md") {
            let text = change.project.read(&change.path(&file))?;
            files.insert(file, text.into());
        }
    }
    Ok(merged(change.summary()?, json!({"path": change.folder(), "files": files})))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StatusArguments {
    #[serde(alias = "change_id")]
    change: Name,
    schema: Option<Name>,
}

pub(super) fn status(call: &Call, arguments: StatusArguments) -> Result<Value> {
    let project = call.project()?;
    let mut change = Change::find(&project, &arguments.change)?;
    change.schema_override = arguments.schema.map(|schema| schema.to_string());
    change.summary()
}
