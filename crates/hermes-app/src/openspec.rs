//! The calls behind the `openspec` plugin of Hermes Agent.

use std::path::PathBuf;

use hermes_openspec::skills::{Skill, SkillSet, sync};
use hermes_openspec::{Context, Tool};
use hermes_reflect::Settings;
use hermes_reflect::internal::swap_mark;
use jiff::ZonedDateTime;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::calls::{App, Nothing};
use crate::hermes::Section;
use crate::{Failure, Surroundings};

/// The plugin's name, which the host puts before the names of its skills.
const PLUGIN: &str = "openspec";

/// The folder that `openspec sync` writes.
pub fn synced_skills(settings: &Settings) -> PathBuf {
    settings.home.join("openspec-skills")
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenSpecCall {
    name: String,
    #[serde(default)]
    arguments: Value,
}

pub(crate) fn call(app: &App, tool: OpenSpecCall) -> Result<Value, Failure> {
    let (surroundings, today) = (app.surroundings, ZonedDateTime::now().date());
    let context = Context::new(&surroundings.directory, today, surroundings.openspec());
    Ok(hermes_openspec::call(&tool.name, &tool.arguments.to_string(), &context))
}

pub(crate) fn has_cli(app: &App, _: Nothing) -> Result<bool, Failure> {
    Ok(app.surroundings.openspec().is_some())
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct OpenSpecPlugin {
    tools: Vec<Tool>,
    skills: Vec<Skill>,
    section: Section,
    /// Why there are no skills, or old ones.
    notice: Option<String>,
}

pub(crate) fn plugin(app: &App, _: Nothing) -> Result<Option<OpenSpecPlugin>, Failure> {
    let surroundings = app.surroundings;
    if surroundings.is_analysis() {
        return Ok(None);
    }
    let version = surroundings.openspec().and_then(|cli| cli.version_on_disk());
    let mut set = skills(surroundings, version.as_deref());
    if set.skills.is_empty() {
        set = generate(app).unwrap_or(set);
    }
    let notice = set.notice(version.as_deref());
    let section = Section {
        id: "openspec.skills".into(),
        // Without skills, the model can at least tell the person how to get them.
        text: set.prompt(PLUGIN).or(notice.clone()).unwrap_or_default(),
        tools: vec!["skill_view".into()],
    };
    Ok(Some(OpenSpecPlugin {
        tools: hermes_openspec::tools(),
        skills: set.skills,
        section,
        notice,
    }))
}

/// A package that was built without Node has no skills. One try a day keeps a broken CLI from
/// slowing every start.
fn generate(app: &App) -> Option<SkillSet> {
    let (cli, engine) = (app.surroundings.openspec()?, app.engine().ok()?);
    let today = engine.settings().now().as_second() / 86_400;
    let is_first_try = swap_mark(engine, "openspec skills tried", today).ok()? != Some(today);
    is_first_try.then(|| sync(&cli, &synced_skills(engine.settings())).ok())?
}

/// A broken `config.toml` hides the synced skills, but does not stop the plugin from loading.
fn skills(surroundings: &Surroundings, cli_version: Option<&str>) -> SkillSet {
    let synced = surroundings.settings().ok().map(|settings| synced_skills(&settings));
    match (&synced, &surroundings.bundled_skills) {
        (Some(synced), Some(bundled)) => SkillSet::choose(synced, bundled, cli_version),
        (Some(only), None) | (None, Some(only)) => SkillSet::load(only),
        (None, None) => SkillSet::default(),
    }
}
