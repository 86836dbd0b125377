//! Tools that read specs and deltas.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, merged};
use crate::change::Change;
use crate::error::{Error, Result};
use crate::names::{Name, NestedName};
use crate::spec::{self, Spec};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SpecArguments {
    pub spec: NestedName,
    #[serde(alias = "change_id")]
    pub change: Option<Name>,
}

pub(super) fn show(call: &Call, arguments: SpecArguments) -> Result<Value> {
    let project = call.project()?;
    let change = arguments.change.map(|name| Change::find(&project, &name)).transpose()?;
    let path = spec::path(change.as_ref(), &arguments.spec);
    let spec = Spec::read(&project, &path)?.ok_or_else(|| missing(&path))?;
    Ok(merged(json!({"spec": arguments.spec, "path": path}), json!(spec)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListArguments {
    #[serde(alias = "change_id")]
    change: Option<Name>,
}

pub(super) fn list(call: &Call, arguments: ListArguments) -> Result<Value> {
    let project = call.project()?;
    let change = arguments.change.map(|name| Change::find(&project, &name)).transpose()?;
    let specs = spec::ids(&project, change.as_ref())?;
    Ok(json!({"specs": specs, "count": specs.len()}))
}

pub(super) fn missing(path: &str) -> Error {
    Error::NotFound(format!("There is no {path}. openspec_spec_list shows the specs."))
}
