//! Ideas: notes in `openspec/ideas/` that may become changes. The CLI ignores them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::changes::{self, Proposal};
use super::{Call, merged};
use crate::error::{Error, Result};
use crate::names::{Line, Name, Prose};
use crate::project::Project;
use crate::text;

const IDEAS: &str = "openspec/ideas";
const MAX_SLUG_CHARS: usize = 48;
const PROMPT_HEADING: &str = "\n## Prompt\n";
const ANALYSIS_START: &str = "<!-- analysis:start -->";
const ANALYSIS_END: &str = "<!-- analysis:end -->";

pub(super) fn path(slug: &str) -> String {
    format!("{IDEAS}/{slug}.md")
}

pub(super) fn slugs(project: &Project) -> Result<Vec<String>> {
    let files = project.files_under(IDEAS)?;
    Ok(files.iter().filter_map(|file| file.strip_suffix(".md")).map(str::to_owned).collect())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CreateArguments {
    title: Line,
    /// The idea itself
    prompt: Prose,
    #[serde(alias = "source")]
    origin: Option<Line>,
    #[serde(default)]
    tags: Vec<Line>,
    notes: Option<Prose>,
    slug: Option<Name>,
}

pub(super) fn create(call: &Call, arguments: CreateArguments) -> Result<Value> {
    let CreateArguments { title, prompt, origin, tags, notes, slug } = arguments;
    let slug = slug.map_or_else(|| slug_for(&title), |slug| Ok(slug.to_string()))?;
    let mut markdown = format!("# {title}\n\n- Created: {}\n", call.today());
    markdown.extend(origin.map(|origin| format!("- Origin: {origin}\n")));
    if !tags.is_empty() {
        let tags: Vec<&str> = tags.iter().map(|tag| &**tag).collect();
        markdown += &format!("- Tags: {}\n", tags.join(", "));
    }
    markdown += &format!("{PROMPT_HEADING}\n{prompt}\n");
    markdown.extend(notes.map(|notes| format!("\n## Notes\n\n{notes}\n")));
    require_no_markers(&markdown)?;

    let project = Project::find_or_start(&call.workdir)?;
    let _turn = project.lock()?;
    let path = path(&slug);
    if project.resolve(&path)?.exists() {
        return Err(Error::Conflict(format!(
            "The idea {slug:?} exists. Enrich it, or give another `slug`."
        )));
    }
    project.write(&path, &markdown)?;
    Ok(json!({"slug": slug, "title": title, "path": path}))
}

/// Keeps the letters of every script, so that titles do not collapse into one slug.
fn slug_for(title: &str) -> Result<String> {
    let words = text::one_line(&title.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
    let slug: String = words.chars().take(MAX_SLUG_CHARS).collect();
    if slug.is_empty() {
        return Err(Error::Invalid("The title has no letters or digits. Give a `slug`.".into()));
    }
    Ok(slug.trim_end().replace(' ', "-"))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EnrichArguments {
    /// Slug or title
    #[serde(alias = "slug")]
    idea: Line,
    problem: Option<Prose>,
    proposed_direction: Option<Prose>,
    #[serde(default)]
    key_questions: Vec<Line>,
    feasibility: Option<Feasibility>,
    tshirt_size: Option<Size>,
    size_justification: Option<Prose>,
    #[serde(default)]
    risks: Vec<Line>,
    suggested_next_step: Option<Prose>,
}

#[derive(Debug, Deserialize, JsonSchema)]
enum Feasibility {
    Low,
    Medium,
    High,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Size {
    Xs,
    S,
    M,
    L,
    Xl,
}

impl EnrichArguments {
    fn sections(&self) -> String {
        let prose = |prose: &Option<Prose>| prose.as_deref().map(str::to_owned);
        let bullets = |lines: &[Line]| {
            let bullets: Vec<_> = lines.iter().map(|line| format!("- {line}")).collect();
            (!bullets.is_empty()).then(|| bullets.join("\n"))
        };
        let sections = [
            ("Problem", prose(&self.problem)),
            ("Proposed direction", prose(&self.proposed_direction)),
            ("Key questions", bullets(&self.key_questions)),
            ("Feasibility", self.feasibility.as_ref().map(|level| format!("{level:?}"))),
            ("Size", self.tshirt_size.as_ref().map(|size| format!("{size:?}").to_uppercase())),
            ("Why this size", prose(&self.size_justification)),
            ("Risks", bullets(&self.risks)),
            ("Next step", prose(&self.suggested_next_step)),
        ];
        let render = |(title, body): (_, Option<_>)| Some(format!("### {title}\n\n{}\n\n", body?));
        sections.into_iter().filter_map(render).collect()
    }
}

pub(super) fn enrich(call: &Call, arguments: EnrichArguments) -> Result<Value> {
    let sections = arguments.sections();
    if sections.is_empty() {
        return Err(Error::Invalid("There is nothing to write. Give `problem` at least.".into()));
    }
    require_no_markers(&sections)?;
    let analysis = format!("{ANALYSIS_START}\n## Analysis\n\n{sections}{ANALYSIS_END}");

    let project = call.project()?;
    let _turn = project.lock()?;
    let slug = find(&project, &arguments.idea)?;
    let path = path(&slug);
    let mut markdown = project.read_exact(&path)?.unwrap_or_default();
    match (markdown.find(ANALYSIS_START), markdown.find(ANALYSIS_END)) {
        (None, None) => markdown = text::appended(&markdown, &format!("\n{analysis}\n")),
        (Some(start), Some(end)) if start < end => {
            let analysis = text::with_line_ends_of(&markdown, &analysis);
            markdown.replace_range(start..end + ANALYSIS_END.len(), &analysis);
        }
        _ => {
            return Err(Error::Conflict(format!(
                "{path} needs {ANALYSIS_START} followed by {ANALYSIS_END}, or neither. Repair it."
            )));
        }
    }
    project.write(&path, &markdown)?;
    Ok(json!({"idea": slug, "path": path}))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PromoteArguments {
    #[serde(alias = "slug")]
    idea: Line,
    /// New kebab-case name
    #[serde(alias = "change_id")]
    change: Name,
    summary: Option<Prose>,
    /// Replace its proposal
    #[serde(default)]
    force: bool,
}

pub(super) fn promote(call: &Call, arguments: PromoteArguments) -> Result<Value> {
    let project = call.project()?;
    let _turn = project.lock()?;
    let slug = find(&project, &arguments.idea)?;
    let path = path(&slug);
    let markdown = project.read(&path)?.unwrap_or_default();
    let title = text::title(&markdown).unwrap_or(&slug);
    let reason = arguments.summary.as_deref().or_else(|| prompt(&markdown)).unwrap_or(title);
    let proposal = Proposal { title, why: &format!("{reason}\n\nThe idea is in `{path}`.") };
    let change = changes::propose(call, &project, &arguments.change, &proposal, arguments.force)?;
    Ok(merged(json!({"idea": slug}), changes::describe(&change)?))
}

fn prompt(markdown: &str) -> Option<&str> {
    let (_, rest) = markdown.split_once(PROMPT_HEADING)?;
    let prompt = rest.split(ANALYSIS_START).next()?.split("\n## Notes\n").next()?.trim();
    Some(prompt).filter(|prompt| !prompt.is_empty())
}

/// The slug of the one idea with this slug or this whole title.
fn find(project: &Project, name: &str) -> Result<String> {
    let slugs = slugs(project)?;
    if slugs.iter().any(|slug| slug == name) {
        return Ok(name.to_owned());
    }
    let mut titled = Vec::new();
    for slug in slugs {
        if project.read(&path(&slug))?.is_some_and(|idea| text::title(&idea) == Some(name)) {
            titled.push(slug);
        }
    }
    match titled.as_slice() {
        [slug] => Ok(slug.clone()),
        [] => {
            Err(Error::NotFound(format!("There is no idea {name:?}. openspec_context lists them.")))
        }
        _ => Err(Error::Invalid(format!("Several ideas have that title. Use one of {titled:?}."))),
    }
}

fn require_no_markers(text: &str) -> Result<()> {
    match [ANALYSIS_START, ANALYSIS_END].into_iter().find(|marker| text.contains(marker)) {
        Some(marker) => Err(Error::Invalid(format!("{marker} is reserved. Leave it out."))),
        None => Ok(()),
    }
}
