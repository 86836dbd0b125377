//! The verbs behind the `openspec` plugin of Hermes Agent.

use hermes_openspec::Context;
use hermes_openspec::skills::SkillSet;
use jiff::ZonedDateTime;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::hermes::{Section, is_analysis};
use crate::{Failure, Lent, parse, unknown_verb};

/// The plugin's name, which the host puts before the names of its skills.
const PLUGIN: &str = "openspec";

#[derive(Deserialize)]
struct ToolCall {
    name: String,
    #[serde(default)]
    arguments: Value,
}

pub(crate) fn call(verb: &str, arguments: Value, lent: &Lent) -> Result<Value, Failure> {
    match verb {
        "plugin" if is_analysis(lent) => Ok(Value::Null),
        "plugin" => Ok(plugin(lent)),
        "has_cli" => Ok(lent.openspec().is_some().into()),
        "call" => {
            let ToolCall { name, arguments } = parse(arguments)?;
            let today = ZonedDateTime::now().date();
            let context = Context::new(&lent.directory, today, lent.openspec());
            Ok(hermes_openspec::call(&name, &arguments.to_string(), &context))
        }
        _ => Err(unknown_verb(verb)),
    }
}

fn plugin(lent: &Lent) -> Value {
    let version = lent.openspec().and_then(|cli| cli.version_on_disk());
    let set = skills(lent, version.as_deref());
    let notice = set.notice(version.as_deref());
    let section = Section {
        id: "openspec.skills".into(),
        // Without skills, the model can at least tell the person how to get them.
        text: set.prompt(PLUGIN).or(notice.clone()).unwrap_or_default(),
        tools: vec!["skill_view".into()],
    };
    json!({
        "tools": hermes_openspec::tools(),
        "skills": set.skills,
        "section": section,
        "notice": notice,
    })
}

/// A broken `config.toml` hides the synced skills, but does not stop the plugin from loading.
fn skills(lent: &Lent, cli_version: Option<&str>) -> SkillSet {
    let synced = lent.settings().ok().map(|settings| hermes_cli::synced_skills(&settings));
    match (&synced, &lent.bundled_skills) {
        (Some(synced), Some(bundled)) => SkillSet::choose(synced, bundled, cli_version),
        (Some(only), None) | (None, Some(only)) => SkillSet::load(only),
        (None, None) => SkillSet::default(),
    }
}
