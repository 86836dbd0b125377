//! Tools that ask the CLI and keep the part of its answer that a model needs.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, merged};
use crate::change::Change;
use crate::checklist::Counts;
use crate::cli::{Reply, unexpected_answer};
use crate::error::{Error, Result};
use crate::names::{Name, NestedName};
use crate::project::Project;
use crate::{files, spec};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListArguments {
    kind: Option<ListKind>,
    sort: Option<Order>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ListKind {
    Changes,
    Specs,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Order {
    Recent,
    Name,
}

pub(super) fn list(call: &Call, arguments: ListArguments) -> Result<Value> {
    let project = call.project()?;
    if let Some(ListKind::Specs) = arguments.kind {
        let answer = Query::new(&["list", "--specs"]).run(call, &project)?.into_json()?;
        return Ok(json!({"specs": list_in(&answer, "specs")?}));
    }
    let query =
        Query::new(&["list"]).flag("--sort=name", matches!(arguments.sort, Some(Order::Name)));
    let answer = query.run(call, &project)?.into_json()?;
    let summary = |change: &Value| {
        let count = |key| change[key].as_u64().unwrap_or_default();
        let counts = Counts::new(count("totalTasks"), count("completedTasks"));
        json!({"change": change["name"], "status": counts.status(), "counts": counts})
    };
    Ok(json!({"changes": list_in(&answer, "changes")?.iter().map(summary).collect::<Value>()}))
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ItemType {
    Change,
    Spec,
}

impl ItemType {
    fn as_str(self) -> &'static str {
        match self {
            Self::Change => "change",
            Self::Spec => "spec",
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ShowArguments {
    name: NestedName,
    r#type: Option<ItemType>,
    #[serde(default)]
    deltas_only: bool,
    #[serde(default)]
    requirements_only: bool,
    #[serde(default)]
    no_scenarios: bool,
    /// From 1
    requirement: Option<u32>,
}

pub(super) fn show(call: &Call, arguments: ShowArguments) -> Result<Value> {
    let project = call.project()?;
    require_inside(&project, &arguments.name)?;
    let query = Query::new(&["show", &arguments.name])
        .option("--type", arguments.r#type.map(ItemType::as_str))
        .flag("--deltas-only", arguments.deltas_only)
        // Changes are shown as deltas anyway; this is the flag that specs take.
        .flag("--requirements", arguments.requirements_only)
        .flag("--no-scenarios", arguments.no_scenarios)
        .option("--requirement", arguments.requirement);
    Ok(without(query.run(call, &project)?.into_json()?, &["root", "metadata"]))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ValidateArguments {
    target: Option<NestedName>,
    scope: Option<Scope>,
    r#type: Option<ItemType>,
    /// Default true
    strict: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Target,
    All,
    Changes,
    Specs,
}

pub(super) fn validate(call: &Call, arguments: ValidateArguments) -> Result<Value> {
    let project = call.project()?;
    let subject = match (arguments.scope, &arguments.target) {
        (None | Some(Scope::Target), Some(target)) => {
            require_inside(&project, target)?;
            target
        }
        (Some(Scope::Target), None) => {
            return Err(Error::Invalid("Give `target`, or choose another `scope`.".into()));
        }
        (None | Some(Scope::All), _) => "--all",
        (Some(Scope::Changes), _) => "--changes",
        (Some(Scope::Specs), _) => "--specs",
    };
    let reply = Query::new(&["validate", subject])
        .option("--type", arguments.r#type.map(ItemType::as_str))
        .flag("--strict", arguments.strict.unwrap_or(true))
        .run(call, &project)?;
    let Some(items) = reply.json.as_ref().and_then(|answer| answer["items"].as_array()) else {
        return Err(unexpected_answer(&reply.into_success()?.stdout));
    };
    let items: Value = items.iter().map(|item| without(item.clone(), &["durationMs"])).collect();
    let verdict = match reply.failure() {
        Some(failure) => json!({"error": failure, "valid": false}),
        None => json!({"valid": true}),
    };
    Ok(merged(verdict, json!({"items": items})))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct InstructionsArguments {
    /// proposal (default), specs, design, tasks or apply
    artifact: Option<Name>,
    #[serde(alias = "change_id")]
    change: Option<Name>,
    schema: Option<Name>,
}

pub(super) fn instructions(call: &Call, arguments: InstructionsArguments) -> Result<Value> {
    let project = call.project()?;
    let artifact = arguments.artifact.as_deref().unwrap_or("proposal");
    let Some(change) = arguments.change else {
        return template(call, &project, artifact, arguments.schema);
    };
    Change::find_active(&project, &change)?;
    let query = Query::new(&["instructions", artifact])
        .option("--change", Some(&change))
        .option("--schema", arguments.schema);
    let answer = query.run(call, &project)?.into_json()?;
    let repeated = ["root", "planningHome", "changeName", "artifactId", "changeDir", "outputPath"];
    Ok(merged(json!({"change": change, "artifact": artifact}), without(answer, &repeated)))
}

/// The bare template, which is all there is to say before a change exists.
fn template(call: &Call, project: &Project, artifact: &str, schema: Option<Name>) -> Result<Value> {
    let schema = schema.map_or_else(|| project.default_schema(), |name| Ok(name.to_string()))?;
    let query = Query::new(&["templates"]).option("--schema", Some(schema));
    let templates = query.run(call, project)?.into_json()?;
    let template = match templates[artifact]["path"].as_str() {
        Some(path) if templates[artifact]["source"] == "project" => {
            files::read(&files::confine(project.root(), Path::new(path))?)?
        }
        Some(path) => files::read(Path::new(path))?,
        None => None,
    };
    let template = template.ok_or_else(|| {
        let known: Vec<_> = templates.as_object().into_iter().flat_map(|map| map.keys()).collect();
        Error::NotFound(format!(
            "{artifact:?} has no template. Give `change`, or one of {known:?}."
        ))
    })?;
    Ok(json!({"artifact": artifact, "template": String::from_utf8_lossy(&template)}))
}

/// A command line that asks for JSON.
pub(super) struct Query(Vec<String>);

impl Query {
    pub fn new(words: &[&str]) -> Self {
        Self(words.iter().chain(&["--json"]).map(|word| (*word).to_owned()).collect())
    }

    pub fn flag(mut self, flag: &str, is_set: bool) -> Self {
        self.0.extend(is_set.then(|| flag.to_owned()));
        self
    }

    fn option(mut self, option: &str, value: Option<impl std::fmt::Display>) -> Self {
        self.0.extend(value.map(|value| format!("{option}={value}")));
        self
    }

    pub fn run(self, call: &Call, project: &Project) -> Result<Reply> {
        call.cli()?.run(&self.0, project.root())
    }
}

/// Keeps the CLI from following a link to a change or spec elsewhere.
fn require_inside(project: &Project, name: &str) -> Result<()> {
    project.resolve(&spec::path(None, name))?;
    if let Ok(change) = Change::active(project, name) {
        for file in project.files_under(&change.folder())? {
            project.resolve(&change.path(&file))?;
        }
    }
    Ok(())
}

fn list_in<'a>(answer: &'a Value, key: &str) -> Result<&'a Vec<Value>> {
    answer[key].as_array().ok_or_else(|| unexpected_answer(&answer.to_string()))
}

fn without(mut object: Value, keys: &[&str]) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
    object
}
