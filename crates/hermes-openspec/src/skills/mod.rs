//! OpenSpec's own workflow skills: finding them, telling a model about them and generating them.

mod sync;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::sync::sync;
use crate::{files, text};

const SKILL_FILE: &str = "SKILL.md";
const SYNC_COMMAND: &str = "hermes-reflect openspec sync";
/// Hermes Agent drops a prompt section of over 4,000 characters, and all plugins share 8,000.
const MAX_PROMPT_CHARS: usize = 2_500;
const MAX_SUMMARY_CHARS: usize = 160;

/// A folder with a `SKILL.md`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Skill {
    /// The folder's name.
    pub name: String,
    /// From the front matter; empty when that cannot be read.
    pub description: String,
    /// The path of its `SKILL.md`.
    pub path: PathBuf,
    /// The version of the CLI that wrote it.
    pub generated_by: Option<String>,
}

/// The skills in one folder, sorted by name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SkillSet {
    /// Where they were looked for.
    pub folder: PathBuf,
    /// Empty when the folder is missing or cannot be read.
    pub skills: Vec<Skill>,
}

impl SkillSet {
    /// Reads every subfolder that has a `SKILL.md`. This cannot fail, so that a plugin always
    /// loads; [`notice`](Self::notice) reports an empty set.
    pub fn load(folder: &Path) -> Self {
        let folder = sync::last_complete(folder);
        let names = files::visible_names(&folder).unwrap_or_default();
        let skills = names.into_iter().filter_map(|name| read_skill(&folder, name)).collect();
        Self { folder, skills }
    }

    /// The synced skills, unless there are none or only the bundled ones match the CLI.
    pub fn choose(synced: &Path, bundled: &Path, cli_version: Option<&str>) -> Self {
        let (synced, bundled) = (Self::load(synced), Self::load(bundled));
        let fits = |set: &Self| set.notice(cli_version).is_none();
        if synced.skills.is_empty() || (!fits(&synced) && fits(&bundled)) {
            bundled
        } else {
            synced
        }
    }

    /// What to tell the person when the skills are missing or come from another CLI version.
    pub fn notice(&self, cli_version: Option<&str>) -> Option<String> {
        if self.skills.is_empty() {
            return Some(format!(
                "The OpenSpec skills are missing. With the OpenSpec CLI installed, run `{SYNC_COMMAND}` to generate them."
            ));
        }
        let installed = cli_version?;
        let stale = self.skills.iter().find(|s| s.generated_by.as_deref() != Some(installed))?;
        Some(format!(
            "The OpenSpec skills come from {}, but the installed CLI is {installed}. Run `{SYNC_COMMAND}` to regenerate them.",
            stale.generated_by.as_deref().unwrap_or("an unknown version")
        ))
    }

    /// System-prompt text that names the skills and says how to load one, because Hermes Agent
    /// does not list a plugin's skills. `plugin` is the name that they are registered under.
    /// It is at most 2,500 characters long, and `None` when there are no skills.
    pub fn prompt(&self, plugin: &str) -> Option<String> {
        let example = &self.skills.first()?.name;
        let introduction = format!(
            "## OpenSpec skills\n\
             For work with OpenSpec, first load the matching skill with skill_view, putting \
             \"{plugin}:\" before its name, as in skill_view(name=\"{plugin}:{example}\"). \
             Where a skill mentions /NAME, load the skill NAME. Run its `openspec` commands with \
             the openspec_cli tool, setting workdir; if there is no such tool, the person needs to \
             install the OpenSpec CLI.\n"
        );
        let listing = |entry: fn(&Skill) -> String| {
            self.skills.iter().fold(introduction.clone(), |prompt, skill| prompt + &entry(skill))
        };
        let described = listing(|skill| format!("- {}: {}\n", skill.name, skill.summary()));
        if described.chars().count() <= MAX_PROMPT_CHARS {
            return Some(described);
        }
        Some(text::clipped(&listing(|skill| format!("- {}\n", skill.name)), MAX_PROMPT_CHARS - 1))
    }
}

impl Skill {
    /// The description's first sentence; the rest lists phrases that should trigger the skill.
    fn summary(&self) -> String {
        let description = text::one_line(&self.description);
        let sentence = description.split_inclusive(". ").next().unwrap_or_default();
        text::clipped(sentence.trim_end(), MAX_SUMMARY_CHARS)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FrontMatter {
    description: String,
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    generated_by: Option<String>,
}

impl FrontMatter {
    fn parse(skill_text: &str) -> Self {
        let skill_text = text::normalized(skill_text);
        let yaml = skill_text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---"));
        yaml.and_then(|(yaml, _)| serde_saphyr::from_str(yaml).ok()).unwrap_or_default()
    }
}

fn read_skill(folder: &Path, name: String) -> Option<Skill> {
    let path = folder.join(&name).join(SKILL_FILE);
    let bytes = files::read(&path).ok()??;
    let FrontMatter { description, metadata } = FrontMatter::parse(&text::decode(&bytes));
    Some(Skill { name, description, path, generated_by: metadata.generated_by })
}
