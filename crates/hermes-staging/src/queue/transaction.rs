//! The state with an event's changes laid over it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use hermes_core::artifact::lesson::Quote;

use super::log::{Entry, FieldChange};
use super::record::Standing;
use super::{Changes, Decision, State};
use crate::install::draft::Draft;
use crate::{Admission, Error, Record};

/// A shorter prefix is more likely a list position, typed by mistake, than an id.
pub(super) const MIN_ID_CHARS: usize = 4;

/// Proposals are named by their positions, which never change.
#[derive(Clone)]
pub(crate) struct Transaction<'a> {
    pub state: &'a State<'a>,
    pub files: Draft<'a>,
    pub(super) changed: BTreeMap<usize, Record>,
    new_positions: HashMap<String, usize>,
    /// The batch and the name of each new proposal.
    new_folders: HashSet<(String, String)>,
    /// The proposals that have changed since the last entry, as they were, in the order of change.
    unlogged: Vec<(usize, Record)>,
    entries: Vec<Entry>,
    pub(super) repeats: Vec<(String, Quote)>,
    pub(super) admissions: Vec<(String, Admission)>,
    pub(super) decision: Decision,
}

impl<'a> Transaction<'a> {
    pub fn new(state: &'a State<'a>) -> Self {
        Self {
            state,
            files: state.files.clone(),
            changed: BTreeMap::new(),
            new_positions: HashMap::new(),
            new_folders: HashSet::new(),
            unlogged: Vec::new(),
            entries: Vec::new(),
            repeats: Vec::new(),
            admissions: Vec::new(),
            decision: Decision {
                action: String::new(),
                ids: Vec::new(),
                written: Vec::new(),
                notes: Vec::new(),
            },
        }
    }

    pub fn get(&self, at: usize) -> &Record {
        self.changed.get(&at).unwrap_or_else(|| &self.state.records[at])
    }

    pub(super) fn records(&self) -> impl Iterator<Item = (usize, &Record)> {
        (0..self.state.records.len() + self.new_positions.len()).map(|at| (at, self.get(at)))
    }

    pub(super) fn position(&self, id: &str) -> Option<usize> {
        self.state.positions.get(id).or(self.new_positions.get(id)).copied()
    }

    pub(super) fn by_id(&self, id: &str) -> Option<&Record> {
        self.position(id).map(|at| self.get(at))
    }

    /// The proposal with an id, or with the only id that starts that way.
    pub(super) fn find(&self, id: &str) -> Result<usize, Error> {
        let mut found = self
            .records()
            .filter(|(_, record)| id.len() >= MIN_ID_CHARS && record.id.starts_with(id));
        match self
            .position(id)
            .map_or_else(|| (found.next().map(|(at, _)| at), found.next()), |at| (Some(at), None))
        {
            (Some(at), None) => Ok(at),
            (Some(_), Some(_)) => Err(Error::Ambiguous(id.to_owned())),
            (None, _) => Err(Error::NotFound(id.to_owned())),
        }
    }

    /// Whether a proposal of this batch has this name.
    pub(super) fn has_folder(&self, batch: &str, name: &str) -> bool {
        self.new_folders.contains(&(batch.to_owned(), name.to_owned()))
            || self.state.records.iter().any(|old| old.name == name && old.batch == batch)
    }

    /// Adds a proposal. Undo does not remove it.
    pub(super) fn insert(&mut self, mut record: Record) -> usize {
        let at = self.state.records.len() + self.new_positions.len();
        record.sequence = at.checked_sub(1).map_or(0, |last| self.get(last).sequence + 1);
        self.new_positions.insert(record.id.clone(), at);
        self.new_folders.insert((record.batch.clone(), record.name.clone()));
        self.changed.insert(at, record);
        at
    }

    /// A proposal, to be changed in a way that undo takes back.
    pub(super) fn update(&mut self, at: usize) -> &mut Record {
        if !self.unlogged.iter().any(|(known, _)| *known == at) {
            self.unlogged.push((at, self.get(at).clone()));
        }
        self.update_unlogged(at)
    }

    /// A proposal, to be changed by something that is no decision of the person's.
    pub(super) fn update_unlogged(&mut self, at: usize) -> &mut Record {
        self.changed.entry(at).or_insert_with(|| self.state.records[at].clone())
    }

    pub(super) fn note(&mut self, note: String) {
        if !self.decision.notes.contains(&note) {
            self.decision.notes.push(note);
        }
    }

    /// Names a proposal in the result.
    pub(super) fn report(&mut self, at: usize) {
        let id = self.get(at).id.clone();
        if !self.decision.ids.contains(&id) {
            self.decision.ids.push(id);
        }
    }

    /// Closes a decision: what has changed since the last one is undone as one.
    pub(super) fn log(&mut self, action: &str, undoes: Option<i64>) {
        let unlogged = std::mem::take(&mut self.unlogged);
        let changes = |(at, before): &(usize, Record)| {
            let mut changes = FieldChange::between(before, self.get(*at));
            // Undo finds a decision by its proposals, also one that changed only their files.
            changes.extend(
                changes.is_empty().then_some(FieldChange::Rating(before.rating, before.rating)),
            );
            Vec::from_iter(changes.into_iter().map(|change| (before.id.clone(), change)))
        };
        let logged_files = self.entries.iter().map(|entry| entry.files.len()).sum();
        let start = Self::new(self.state);
        let sites =
            if self.files.changes.len() > logged_files { start.sites() } else { Vec::new() };
        let files = self.files.changes[logged_files..].to_vec();
        let written_to = sites
            .iter()
            .flatten()
            .filter(|root| files.iter().any(|change| change.path.starts_with(root)));
        let entry = Entry {
            worktrees: written_to
                .map(|root| (root.clone(), self.project_of(root)))
                .filter(|(root, project)| root != Path::new(project))
                .collect(),
            neighbours: sites
                .iter()
                .flat_map(|site| start.files.rule_files(site.as_deref()))
                .collect(),
            action: action.to_owned(),
            time: self.state.context.now,
            fields: unlogged.iter().flat_map(changes).collect(),
            files,
            undoes,
        };
        action.clone_into(&mut self.decision.action);
        self.entries.push(entry);
    }

    /// Makes the strongest of the queued proposals pending, and lets the others wait. This depends
    /// on nothing but the proposals, so undoing a decision brings the same queue back.
    pub(super) fn rank(&mut self) {
        let queued = self.records().filter(|(_, record)| record.standing.is_queued());
        let mut order = Vec::from_iter(queued.map(|(at, record)| (Reverse(record.strength()), at)));
        order.sort();
        for (place, (_, at)) in order.into_iter().enumerate() {
            let fits = place < self.state.context.limits.pending;
            let standing = if fits { Standing::Pending } else { Standing::Waiting };
            if self.get(at).standing != standing {
                self.update_unlogged(at).standing = standing;
            }
        }
    }

    pub(super) fn into_changes(self) -> Changes {
        let Self { state, files, changed, entries, repeats, admissions, mut decision, .. } = self;
        for change in &files.changes {
            if !decision.written.contains(&change.path) {
                decision.written.push(change.path.clone());
            }
        }
        let with_text_flag = |(at, record): (usize, Record)| {
            let before = state.records.get(at);
            let has_new_text = before.is_some_and(|before| before.text != record.text);
            (before != Some(&record)).then_some((record, has_new_text))
        };
        let records = changed.into_iter().filter_map(with_text_flag).collect();
        Changes { records, entries, repeats, admissions, decision }
    }
}
