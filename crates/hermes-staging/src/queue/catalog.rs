//! What is known already: our proposals, and the skills and rules on disk, ours or not.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hermes_core::artifact::skill::{Skill, is_upstream};
use hermes_core::text::one_line;
use hermes_core::text::stance::Stance;
use hermes_core::text::terms::Terms;
use hermes_core::{artifact::rules, text};

use crate::Places;
use crate::install::project::same_project;
use crate::queue::record::Record;
use crate::{Error, HostFolders, Status, Store, files};

/// Where a known item is.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Origin {
    /// One of our proposals.
    Proposal { id: String, status: Status },
    /// An entry of a rules file.
    Rule(PathBuf),
    /// A `SKILL.md`. OpenSpec's are upstream's text, and never `editable`.
    Skill { path: PathBuf, editable: bool },
}

impl Origin {
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Proposal { .. } => None,
            Self::Rule(path) | Self::Skill { path, .. } => Some(path),
        }
    }
}

/// An item to compare a finding with.
#[derive(Debug, Clone)]
pub struct Existing {
    /// Where it is.
    pub origin: Origin,
    /// What it says; for a skill, its name, description and body.
    pub text: String,
    /// What the person made of it: a rating, a reason.
    pub opinion: Option<String>,
    /// The project that it is confined to.
    pub(crate) project: Option<String>,
    pub(crate) signatures: Vec<String>,
    pub(crate) stance: Stance,
    /// A skill's paragraphs, any of which may hold a short lesson.
    pub(crate) parts: Vec<Stance>,
    /// The lines of a rule of ours that has several, as after a merge.
    lines: Vec<Stance>,
}

impl Existing {
    fn new(origin: Origin, text: String, project: Option<String>) -> Self {
        let parts = match origin {
            Origin::Skill { .. } => {
                rules::entries(&text).iter().map(|entry| Stance::of(entry)).collect()
            }
            _ => Vec::new(),
        };
        Self {
            origin,
            stance: Stance::of(&text),
            parts,
            lines: Vec::new(),
            text,
            opinion: None,
            project,
            signatures: Vec::new(),
        }
    }

    pub(crate) fn of(record: &Record) -> Self {
        let project = match &record.installed {
            Some(installed) => installed.project.clone(),
            None => record.proposed_project(),
        };
        let lines = record.text.lines().filter(|_| record.has_several_rules());
        let rating = record.rating.map(|rating| format!("rated {rating}/5"));
        let opinion =
            rating.into_iter().chain(record.reason.clone()).collect::<Vec<_>>().join("; ");
        Self {
            opinion: Some(opinion).filter(|opinion| !opinion.is_empty()),
            lines: lines.map(Stance::of).collect(),
            signatures: record.signatures.clone(),
            ..Self::new(
                Origin::Proposal { id: record.id.clone(), status: record.status },
                record.lesson(),
                project,
            )
        }
    }

    /// Whether it holds in any of the projects.
    pub(crate) fn applies_to(&self, projects: &[&str]) -> bool {
        self.project.as_ref().is_none_or(|own| {
            projects.is_empty() || projects.iter().any(|other| same_project(other, own))
        })
    }

    /// Whether it asks for what a lesson forbids, or the reverse. Code cannot tell of a skill file.
    pub(crate) fn opposes(&self, stance: &Stance) -> bool {
        self.parts.is_empty() && self.lines.iter().chain([&self.stance]).any(|s| stance.opposes(s))
    }

    /// Whether it says what a lesson says.
    pub(crate) fn says(&self, body: &str, stance: &Stance) -> bool {
        // Two routines differ in their commands, however alike the prose around them.
        let fenced = body.split("```").skip(1).step_by(2).flat_map(|block| block.lines().skip(1));
        let commands: Vec<String> = fenced.map(one_line).filter(|line| !line.is_empty()).collect();
        let text = one_line(&self.text);
        let present = commands.iter().filter(|command| text.contains(command.as_str())).count();
        let likeness = stance.terms.likeness(&self.stance.terms);
        if present * 2 <= commands.len() && !commands.is_empty() {
            return false;
        }
        let same_routine = present >= 2 && present == commands.len();
        same_routine
            || match self.origin {
                Origin::Skill { .. } => {
                    likeness >= 0.72 || self.parts.iter().any(|part| stance.is_said_by(part))
                }
                // A long text has most common words in it somewhere.
                _ => likeness >= 0.2 && stance.is_said_by(&self.stance),
            }
    }
}

/// The known items, read once for a run.
#[derive(Debug)]
pub struct Catalog {
    folders: HostFolders,
    pub(crate) proposals: Vec<Arc<Existing>>,
    /// By project; `None` is the person's own.
    installed: HashMap<Option<String>, Vec<Arc<Existing>>>,
}

impl Catalog {
    /// Files are read when a project first needs them.
    pub fn new(folders: &HostFolders) -> Self {
        Self { folders: folders.clone(), proposals: Vec::new(), installed: HashMap::new() }
    }

    /// Reads the proposals again, since a person may have decided on some meanwhile.
    pub fn refresh(&mut self, store: &Store) -> Result<(), Error> {
        let records = store.records()?;
        let live = records
            .iter()
            .filter(|record| !matches!(record.status, Status::Merged | Status::Superseded));
        self.proposals = live.map(|record| Arc::new(Existing::of(record))).collect();
        Ok(())
    }

    pub(crate) fn all(&mut self, projects: &[&str]) -> Vec<Arc<Existing>> {
        let mut all = self.proposals.clone();
        for project in projects.iter().copied().map(Some).chain([None]) {
            let read = || read_installed(&self.folders, project);
            all.extend(
                self.installed
                    .entry(project.map(str::to_owned))
                    .or_insert_with(read)
                    .iter()
                    .cloned(),
            );
        }
        all
    }

    /// The items that are closest to any of the texts, closest first.
    pub fn nearest(
        &mut self,
        texts: &[String],
        projects: &[&str],
        count: usize,
    ) -> Vec<Arc<Existing>> {
        let wanted: Vec<Terms> = texts.iter().map(|text| Terms::of(text)).collect();
        let closeness = |known: &Existing| {
            let to = |terms: &Terms| {
                let whole = terms.likeness(&known.stance.terms)
                    + terms.covered_by(&known.stance.terms) / 4.0;
                known.parts.iter().map(|part| terms.likeness(&part.terms)).fold(whole, f32::max)
            };
            wanted.iter().map(to).fold(0.0, f32::max)
        };
        let foreign = |known: &Existing| {
            matches!(known.origin, Origin::Proposal { status: Status::Approved, .. })
                && !known.applies_to(projects)
        };
        let mut scored: Vec<_> = self
            .all(projects)
            .into_iter()
            .filter(|k| !foreign(k))
            .map(|k| (closeness(&k), k))
            .collect();
        scored.retain(|(closeness, _)| *closeness >= 0.15);
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = std::collections::HashSet::new();
        scored.retain(|(_, known)| seen.insert(text::fingerprint(&[&one_line(&known.text)])));
        scored.into_iter().take(count).map(|(_, known)| known).collect()
    }
}

fn read_installed(folders: &HostFolders, project: Option<&str>) -> Vec<Arc<Existing>> {
    let root = project.map(Path::new);
    if root.is_some_and(|root| !root.is_absolute()) {
        return Vec::new();
    }
    let lossy = |path: &Path| {
        files::read_text(path).or_else(|_| {
            std::fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        })
    };
    let mut known = Vec::new();
    for path in folders.rule_files(root) {
        for entry in rules::entries(&lossy(&path).unwrap_or_default()) {
            known.push(Existing::new(
                Origin::Rule(path.clone()),
                entry,
                project.map(str::to_owned),
            ));
        }
    }
    for path in folders.skill_files(root) {
        let Ok(file) = lossy(&path) else { continue };
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let skill = Skill::read(&file, &folder);
        let text = format!("{}: {}\n\n{}", skill.name, skill.description, skill.body);
        known.push(Existing::new(
            Origin::Skill { editable: !is_upstream(&file), path },
            text,
            project.map(str::to_owned),
        ));
    }
    known.into_iter().map(Arc::new).collect()
}
