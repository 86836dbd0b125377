//! Writes a spec or a delta, and refuses beforehand what strict validation would refuse.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Call, changes};
use crate::change::Change;
use crate::error::{Error, Result};
use crate::names::{self, Line, Name, NestedName, Prose};
use crate::project::Project;
use crate::spec::{self, Spec};
use crate::text;

// The CLI's limit, in the UTF-16 units that it counts.
const MIN_PURPOSE_LENGTH: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Arguments {
    spec: NestedName,
    #[serde(alias = "change_id")]
    change: Option<Name>,
    title: Line,
    /// 50+ characters
    purpose: Line,
    #[serde(default)]
    requirements: Vec<Requirement>,
    /// Name to reason
    remove: Option<BTreeMap<String, Line>>,
    /// Old name to new
    rename: Option<BTreeMap<String, Line>>,
    /// Replace the file
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Requirement {
    name: Line,
    /// Uses SHALL or MUST
    description: Prose,
    scenarios: Vec<Scenario>,
    /// `spec_show` gives it for a delta. The current spec decides it.
    #[serde(default, rename = "operation")]
    #[schemars(skip)]
    _operation: IgnoredAny,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Scenario {
    name: Line,
    steps: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    /// GIVEN, WHEN, THEN or AND
    r#type: String,
    text: Prose,
}

impl Step {
    fn render(&self) -> String {
        let keyword = text::one_line(&self.r#type).to_uppercase();
        let keyword = if keyword.is_empty() { keyword } else { format!("**{keyword}** ") };
        let nested = |line: &str| if line.is_empty() { "\n".into() } else { format!("  {line}\n") };
        let lines: String = self.text.lines().map(nested).collect();
        format!("- {keyword}{}", lines.trim_start())
    }
}

pub(super) fn create(call: &Call, arguments: Arguments) -> Result<Value> {
    let takes_away =
        arguments.remove.iter().chain(&arguments.rename).any(|names| !names.is_empty());
    if takes_away && arguments.change.is_none() {
        return Err(Error::Invalid(
            "`remove` and `rename` are for a delta. Name its `change`.".into(),
        ));
    }
    if arguments.requirements.is_empty() && !takes_away {
        return Err(Error::Invalid("`requirements` is empty. Give at least one.".into()));
    }
    check_requirements(&arguments.requirements)?;
    let project = match arguments.change {
        Some(_) => call.project()?,
        None => {
            check_purpose(&arguments.purpose)?;
            Project::find_or_start(&call.workdir)?
        }
    };
    let _turn = project.lock()?;
    let change = arguments.change.as_ref().map(|c| Change::find_active(&project, c)).transpose()?;
    let current = Spec::read(&project, &spec::path(None, &arguments.spec))?;
    if current.is_none() {
        names::require_kebab_case(&arguments.spec)?;
    }
    let path = spec::path(change.as_ref(), &arguments.spec);
    let is_taken = project.resolve(&path)?.exists() && !changes::is_draft_delta(&project, &path)?;
    if is_taken && !arguments.force {
        return Err(Error::Conflict(format!(
            "{path} exists. Set `force` to replace it, giving every requirement that it should hold."
        )));
    }
    match &change {
        Some(change) => {
            if change.metadata()?.skip_specs {
                return Err(Error::Conflict(format!(
                    "{:?} sets skip_specs, which forbids deltas. Remove that from its .openspec.yaml.",
                    change.name()
                )));
            }
            let would_lose = |old: Spec| {
                (old.removes() && arguments.remove.is_none())
                    || (!old.renamed.is_empty() && arguments.rename.is_none())
            };
            if Spec::read(&project, &path)?.is_some_and(would_lose) {
                return Err(Error::Conflict(format!(
                    "{path} removes or renames requirements, which replacing it would lose. Give `remove` and `rename` again, as {{}} to drop them."
                )));
            }
            project.replace(&path, &delta(&arguments, current.as_ref())?)?;
            changes::clear_draft_marks(change)?;
        }
        None => project.replace(&path, &whole_spec(&arguments))?,
    }
    Ok(json!({"spec": arguments.spec, "change": arguments.change, "path": path}))
}

fn whole_spec(Arguments { title, purpose, requirements, .. }: &Arguments) -> String {
    let requirements: String = requirements.iter().map(|new| new.render(&new.name)).collect();
    format!("# {title}\n\n## Purpose\n\n{purpose}\n\n## Requirements\n{requirements}")
}

/// The requirements of the current spec that a list names, each with the text that it is given.
fn named<'a>(
    names: &'a Option<BTreeMap<String, Line>>,
    current: Option<&'a Spec>,
) -> Result<Vec<(&'a spec::Requirement, &'a Line)>> {
    let find = |(name, text): (&String, &'a Line)| {
        let mut existing = current.iter().flat_map(|spec| &spec.requirements);
        let old = existing.find(|old| is_same(&old.name, name)).ok_or_else(|| {
            Error::Invalid(format!(
                "The spec has no requirement {name:?}. openspec_spec_show lists those that it has."
            ))
        })?;
        Ok((old, text))
    };
    names.iter().flatten().map(find).collect()
}

fn is_same(name: &str, other: &str) -> bool {
    name.trim().to_lowercase() == other.trim().to_lowercase()
}

/// Requirements that the current spec has are modified, under their new names; the others are added.
fn delta(arguments: &Arguments, current: Option<&Spec>) -> Result<String> {
    let mut markdown = format!("# {}\n", arguments.title);
    // Archiving takes a delta's purpose only for a new spec.
    if current.is_none() {
        check_purpose(&arguments.purpose)?;
        markdown += &format!("\n## Purpose\n\n{}\n", arguments.purpose);
    }
    let (removed, renamed) =
        (named(&arguments.remove, current)?, named(&arguments.rename, current)?);
    let existing = current.iter().flat_map(|spec| &spec.requirements);
    let new_name = |old: &spec::Requirement| {
        renamed.iter().find(|(own, _)| own.name == old.name).map(|(_, name)| name.to_string())
    };
    let afterwards =
        Vec::from_iter(existing.map(|old| (new_name(old).unwrap_or(old.name.clone()), old)));
    let is_given = |name: &str| arguments.requirements.iter().any(|new| is_same(&new.name, name));
    let is_doubled =
        |name: &str| afterwards.iter().filter(|(own, _)| is_same(own, name)).count() > 1;
    let clash = removed.iter().find(|(old, _)| is_given(&old.name) || new_name(old).is_some());
    let clash = clash.or(renamed
        .iter()
        .find(|(old, new)| is_doubled(new) || is_given(&old.name) && !is_same(&old.name, new)));
    if let Some((old, _)) = clash {
        return Err(Error::Invalid(format!(
            "{:?} cannot be removed or renamed so: it is named twice, or its new name is taken. To modify a renamed requirement, give it under its new name.",
            old.name
        )));
    }
    let (mut added, mut modified) = (String::new(), String::new());
    for new in &arguments.requirements {
        match afterwards.iter().find(|(name, _)| is_same(name, &new.name)) {
            Some((name, old)) => {
                new.check_keeps_scenarios_of(old)?;
                modified += &new.render(name);
            }
            None => added += &new.render(&new.name),
        }
    }
    let removed = removed
        .iter()
        .map(|(old, reason)| format!("\n### Requirement: {}\n\n**Reason**: {reason}\n", old.name));
    let renamed = renamed.iter().map(|(old, new)| {
        format!("\n- FROM: `### Requirement: {}`\n- TO: `### Requirement: {new}`\n", old.name)
    });
    let sections = [
        ("ADDED", added),
        ("MODIFIED", modified),
        ("REMOVED", removed.collect()),
        ("RENAMED", renamed.collect()),
    ];
    for (operation, requirements) in sections {
        if !requirements.is_empty() {
            markdown += &format!("\n## {operation} Requirements\n{requirements}");
        }
    }
    Ok(markdown)
}

impl Requirement {
    fn render(&self, name: &str) -> String {
        let mut markdown = format!("\n### Requirement: {name}\n\n{}\n", self.description);
        for scenario in &self.scenarios {
            markdown += &format!("\n#### Scenario: {}\n\n", scenario.name);
            markdown.extend(scenario.steps.iter().map(Step::render));
        }
        markdown
    }

    fn fault(&self) -> Option<String> {
        let mut steps = self.scenarios.iter().flat_map(|scenario| &scenario.steps);
        let prose = spec::unfenced(&self.description);
        let Some(prose) = prose.filter(|_| steps.all(|s| spec::unfenced(&s.render()).is_some()))
        else {
            return Some("each code fence to be on lines of its own, and closed".into());
        };
        let is_gap = |c: char| !c.is_ascii_alphanumeric() && c != '_';
        let mut words = prose.iter().flat_map(|line| line.split(is_gap));
        Some(if !words.any(|word| word == "SHALL" || word == "MUST") {
            "a description with SHALL or MUST, in capitals".into()
        } else if opens_block(&self.description) || prose.iter().any(|line| line.starts_with('#')) {
            "a description that has no heading, and does not open with a code fence or comment"
                .into()
        } else if self.scenarios.is_empty() || self.scenarios.iter().any(|s| s.steps.is_empty()) {
            "at least one scenario, and steps in each".into()
        } else {
            return None;
        })
    }

    /// A modified requirement replaces the old one whole, and the CLI refuses to lose a scenario.
    fn check_keeps_scenarios_of(&self, old: &spec::Requirement) -> Result<()> {
        let mut unmatched: Vec<&str> = old.scenarios.iter().map(|old| old.name.as_str()).collect();
        for new in &self.scenarios {
            if let Some(index) = unmatched.iter().position(|name| **name == *new.name) {
                unmatched.remove(index);
            }
        }
        if unmatched.is_empty() {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "The requirement {:?} exists, and modifying it would drop the scenarios {unmatched:?}. Include them; openspec_spec_show has their text.",
            old.name
        )))
    }
}

fn check_requirements(requirements: &[Requirement]) -> Result<()> {
    let mut names = HashSet::new();
    for requirement in requirements {
        let is_repeated = !names.insert(requirement.name.to_lowercase());
        let fault = requirement.fault().or_else(|| is_repeated.then(|| "a name of its own".into()));
        if let Some(fault) = fault {
            let name = &requirement.name;
            return Err(Error::Invalid(format!("The requirement \"{name}\" needs {fault}.")));
        }
    }
    Ok(())
}

fn check_purpose(purpose: &str) -> Result<()> {
    let first_word = purpose.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let is_followed_by_word = purpose[first_word.len()..].trim().starts_with(char::is_alphanumeric);
    // "Todo lists keep…" is a purpose; "TODO write…" and "todo: write…" are not.
    let is_placeholder = ["TBD", "TODO"].iter().any(|marker| {
        first_word == *marker || (first_word.eq_ignore_ascii_case(marker) && !is_followed_by_word)
    });
    let is_brief = purpose.encode_utf16().count() < MIN_PURPOSE_LENGTH;
    if is_placeholder || is_brief || opens_block(purpose) || purpose.contains("<!--") {
        return Err(Error::Invalid(format!(
            "Strict validation would refuse this `purpose`. Say what the capability is for in at least {MIN_PURPOSE_LENGTH} characters of plain prose, with no TBD or TODO."
        )));
    }
    Ok(())
}

fn opens_block(line: &str) -> bool {
    ["#", "```", "~~~", "<!--"].iter().any(|opening| line.starts_with(opening))
}
