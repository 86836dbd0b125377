//! What exists already: our proposals, and the skills and rules on disk, ours or not.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hermes_core::artifact::outline::Outline;
use hermes_core::artifact::skill::{Skill, is_upstream};
use hermes_core::disk::Disk;
use hermes_core::text::index::Index;
use hermes_core::text::one_line;
use hermes_core::text::stance::{REWORDED, Stance};
use hermes_core::text::terms::Terms;

use super::installed::Form;
use super::record::Source;
use super::transaction::Transaction;
use crate::{InForce, Record, Status, same_project};

/// A long text has most common words in it somewhere, so it must also be about the same thing.
const MIN_LIKENESS: f32 = 0.2;

/// Below this, an item shares only a stray word with a topic, and is not worth a model's tokens.
const MIN_CLOSENESS: f32 = 0.15;

/// Holding all of a topic's words counts for a little, since a long item is never much like it.
const COVERAGE_WEIGHT: f32 = 0.25;

/// Where an item is.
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
    /// The id, if it is a proposal.
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Proposal { id, .. } => Some(id),
            Self::Rule(_) | Self::Skill { .. } => None,
        }
    }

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
    /// For an installed lesson that was approved here.
    pub(crate) in_force: Option<InForce>,
    /// The lines of a rule of ours that has several, as after a merge.
    lines: Vec<Stance>,
}

impl Existing {
    fn new(origin: Origin, text: String, project: Option<String>) -> Self {
        let is_skill = matches!(origin, Origin::Skill { .. });
        let entries = if is_skill { Outline::of(text.as_bytes()).entries } else { Vec::new() };
        Self {
            origin,
            stance: Stance::of(&text),
            parts: entries.iter().map(|entry| Stance::of(&entry.text)).collect(),
            lines: Vec::new(),
            text,
            opinion: None,
            project,
            signatures: Vec::new(),
            in_force: None,
        }
    }

    pub(super) fn of(record: &Record) -> Self {
        let project =
            record.installation().map_or(record.proposed_project(), |own| own.project.clone());
        let lines = record.text.lines().filter(|_| record.has_several_rules());
        let rating = record.rating.map(|rating| format!("rated {rating}/5"));
        let reason = record.reason().filter(|_| record.status() == Status::Rejected);
        let opinion = rating.into_iter().chain(reason).collect::<Vec<_>>().join("; ");
        Self {
            opinion: Some(opinion).filter(|opinion| !opinion.is_empty()),
            lines: lines.map(Stance::of).collect(),
            signatures: record.signatures.clone(),
            ..Self::new(
                Origin::Proposal { id: record.id.clone(), status: record.status() },
                record.lesson(),
                project,
            )
        }
    }

    /// What it says, without a skill's name and description.
    pub(super) fn body(&self) -> &str {
        let after_heading =
            self.text.split_once("\n\n").filter(|_| matches!(self.origin, Origin::Skill { .. }));
        after_heading.map_or(&self.text, |(_, body)| body)
    }

    /// Whether it holds in any of the projects.
    pub(crate) fn applies_to(&self, projects: &[&str], disk: &dyn Disk) -> bool {
        self.project.as_ref().is_none_or(|own| {
            projects.is_empty() || projects.iter().any(|other| same_project(other, own, disk))
        })
    }

    /// Whether it asks for what a lesson forbids, or the reverse. Code cannot tell of a skill file.
    pub(crate) fn opposes(&self, stance: &Stance) -> bool {
        self.parts.is_empty() && self.lines.iter().chain([&self.stance]).any(|s| stance.opposes(s))
    }

    /// Whether it says what a lesson says.
    pub(crate) fn says(&self, body: &str, stance: &Stance) -> bool {
        // Two routines differ in their commands, however alike the prose around them.
        let commands = commands_in(body);
        let text = if commands.is_empty() { String::new() } else { one_line(&self.text) };
        let present = commands.iter().filter(|command| text.contains(command.as_str())).count();
        let likeness = stance.terms.likeness(&self.stance.terms);
        if present * 2 <= commands.len() && !commands.is_empty() {
            return false;
        }
        let same_routine = present >= 2 && present == commands.len();
        same_routine
            || match self.origin {
                Origin::Skill { .. } => {
                    likeness >= REWORDED || self.parts.iter().any(|part| stance.is_said_by(part))
                }
                _ => likeness >= MIN_LIKENESS && stance.is_said_by(&self.stance),
            }
    }
}

/// The lines of a text's code blocks.
fn commands_in(text: &str) -> Vec<String> {
    let fenced = text.split("```").skip(1).step_by(2).flat_map(|block| block.lines().skip(1));
    fenced.map(one_line).filter(|line| !line.is_empty()).collect()
}

/// Something that a model is about to write a lesson on.
#[derive(Debug, Clone)]
pub struct Topic {
    /// The proposal that it is said to show again.
    pub repeats: Option<String>,
    /// Ways of putting it.
    pub texts: Vec<String>,
    /// The projects that it came up in.
    pub projects: Vec<String>,
}

/// Items, filed by their terms, their signatures and their names.
#[derive(Default)]
struct Shelf {
    /// `None` for one that has been taken out.
    items: Vec<Option<Arc<Existing>>>,
    index: Index,
}

impl Shelf {
    fn add(&mut self, item: Existing) {
        let at = self.items.len();
        item.parts
            .iter()
            .chain(&item.lines)
            .chain([&item.stance])
            .for_each(|part| self.index.add(at, &part.terms));
        let folder = item.origin.path().and_then(|path| path.parent()?.file_name()?.to_str());
        let names =
            item.signatures.iter().map(String::as_str).chain(item.origin.id()).chain(folder);
        names.for_each(|name| self.index.add_key(at, name));
        self.items.push(Some(Arc::new(item)));
    }

    fn of(items: impl IntoIterator<Item = Existing>) -> Self {
        let mut shelf = Self::default();
        items.into_iter().for_each(|item| shelf.add(item));
        shelf
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.index
            .with_key(id)
            .find(|at| self.items[*at].as_ref().is_some_and(|item| item.origin.id() == Some(id)))
    }

    fn get(&self, id: &str) -> Option<&Arc<Existing>> {
        self.items[self.position(id)?].as_ref()
    }
}

/// The items to compare findings with. A project's files are read when it first needs them.
pub(crate) struct Catalog {
    proposals: Shelf,
    /// By project; `None` is the person's own.
    in_files: HashMap<Option<String>, Shelf>,
    /// The positions of a model's proposals, by the rounds that they quote.
    pub(super) quoting: Index,
}

impl Catalog {
    pub fn new(now: &Transaction) -> Self {
        let stands_for_itself = |record: &&Record| {
            record.source != Source::Audit
                && !matches!(
                    record.status(),
                    Status::Approved | Status::Merged | Status::Superseded
                )
        };
        let others =
            now.records().map(|(_, record)| record).filter(stands_for_itself).map(Existing::of);
        let installed = now.in_force().into_iter().map(|lesson| Existing {
            in_force: Some(lesson.clone()),
            ..Existing::of(&lesson.record)
        });
        let mut quoting = Index::default();
        for (at, record) in now.records().filter(|(_, record)| record.source == Source::Model) {
            record.evidence.iter().for_each(|quote| quoting.add_key(at, &quote.place.round.0));
        }
        Self { proposals: Shelf::of(installed.chain(others)), in_files: HashMap::new(), quoting }
    }

    pub(super) fn proposal(&self, id: &str) -> Option<Arc<Existing>> {
        self.proposals.get(id).cloned()
    }

    pub(super) fn add(&mut self, record: &Record) {
        self.proposals.add(Existing::of(record));
    }

    pub(super) fn forget(&mut self, id: &str) {
        if let Some(at) = self.proposals.position(id) {
            self.proposals.items[at] = None;
        }
    }

    /// What `look` finds among the proposals and in the files of these projects, in their order.
    fn find(
        &mut self,
        now: &Transaction,
        projects: &[&str],
        look: impl Fn(&Index) -> Vec<usize>,
    ) -> Vec<Arc<Existing>> {
        let on = |shelf: &Shelf| {
            let found = BTreeSet::from_iter(look(&shelf.index));
            Vec::from_iter(found.into_iter().filter_map(|at| shelf.items[at].clone()))
        };
        let mut all = on(&self.proposals);
        for project in projects.iter().copied().map(Some).chain([None]) {
            let shelf = self.in_files.entry(project.map(str::to_owned));
            all.extend(on(shelf.or_insert_with(|| read_files(now, project, &self.proposals))));
        }
        all
    }

    /// The items among which are all that a record repeats, contradicts or shares a name with.
    pub(super) fn related(
        &mut self,
        now: &Transaction,
        record: &Record,
        stance: &Stance,
    ) -> Vec<Arc<Existing>> {
        let commands = Terms::of(&commands_in(&record.lesson()).join(" "));
        self.find(now, &Vec::from_iter(record.projects()), |index| {
            let named = record
                .signatures
                .iter()
                .chain([&record.name])
                .flat_map(|name| index.with_key(name));
            named.chain(stance.candidates(index)).chain(index.sharing(&commands, 0.5)).collect()
        })
    }

    /// The items that are closest to a topic, closest first.
    pub fn nearest(
        &mut self,
        now: &Transaction,
        topic: &Topic,
        count: usize,
    ) -> Vec<Arc<Existing>> {
        let projects = Vec::from_iter(topic.projects.iter().map(String::as_str));
        let wanted: Vec<Terms> = topic.texts.iter().map(|text| Terms::of(text)).collect();
        let closeness = |item: &Existing| {
            let to = |terms: &Terms| {
                let whole = terms.likeness(&item.stance.terms)
                    + terms.covered_by(&item.stance.terms) * COVERAGE_WEIGHT;
                item.parts.iter().map(|part| terms.likeness(&part.terms)).fold(whole, f32::max)
            };
            let is_named = topic.repeats.is_some() && item.origin.id() == topic.repeats.as_deref();
            wanted.iter().map(to).fold(if is_named { f32::MAX } else { 0.0 }, f32::max)
        };
        let mut items = self.find(now, &projects, |index| {
            let named = topic.repeats.iter().flat_map(|id| index.with_key(id));
            wanted
                .iter()
                .flat_map(|terms| index.alike(terms, MIN_CLOSENESS / 2.0))
                .chain(named)
                .collect()
        });
        items.retain(|item| item.in_force.is_none() || item.applies_to(&projects, &now.files));
        let mut scored = Vec::from_iter(items.into_iter().map(|item| (closeness(&item), item)));
        scored.retain(|(closeness, _)| *closeness >= MIN_CLOSENESS);
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = HashSet::new();
        scored.retain(|(_, item)| seen.insert(one_line(&item.text)));
        scored.into_iter().take(count).map(|(_, item)| item).collect()
    }
}

/// The rules and skills in a project's files. A rule that is among `proposals` is left out.
fn read_files(now: &Transaction, project: Option<&str>, proposals: &Shelf) -> Shelf {
    let root = project.map(Path::new);
    if root.is_some_and(|root| !root.is_absolute()) {
        return Shelf::default();
    }
    let (mut items, copies, project) = (Vec::new(), now.copies(root), project.map(str::to_owned));
    let is_ours = |copy: &&super::installed::Copy| {
        copy.form == Form::Rule
            && proposals.get(&copy.id).is_some_and(|item| item.in_force.is_some())
            && now.by_id(&copy.id).is_some_and(|own| now.is_installed_at(own, root))
    };
    let ours: HashSet<&str> = copies.iter().filter(is_ours).map(|copy| &*copy.text).collect();
    for path in
        now.files.distinct([now.files.rule_files(root), now.files.loaded_by_any(root)].concat())
    {
        let Some(file) = now.files.file(&path) else { continue };
        for entry in file.outline().entries.iter().filter(|entry| !ours.contains(&*entry.text)) {
            items.push(Existing::new(
                Origin::Rule(path.clone()),
                entry.text.clone(),
                project.clone(),
            ));
        }
    }
    for path in now.files.skill_files(root) {
        let Ok(file) = now.files.lossy_text(&path) else { continue };
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let skill = Skill::read(&file, &folder);
        let text = format!("{}: {}\n\n{}", skill.name, skill.description, skill.body);
        let own = copies.iter().find(|copy| copy.path == path && copy.form == Form::Skill);
        let lesson = own.and_then(|copy| proposals.get(&copy.id));
        let item = Existing::new(
            Origin::Skill { editable: !is_upstream(&file), path },
            text,
            project.clone(),
        );
        items
            .push(Existing { in_force: lesson.and_then(|lesson| lesson.in_force.clone()), ..item });
    }
    Shelf::of(items)
}
