//! What is installed, as people and programs see it.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use hermes_core::Host;
use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::outline::Entry;
use hermes_core::artifact::rules::same_words;
use hermes_core::hosts::agent;
use hermes_core::text::{clean, headline};
use hermes_core::trigger::Trigger;
use schemars::JsonSchema;
use serde::Serialize;

use super::installed::{Copy, Form, Located};
use super::record::{Installation, Source, Standing};
use super::transaction::Transaction;
use crate::Record;
use crate::install::change::replace_passage;
use crate::install::loading::Reader;

/// An installed rule or skill, as its files have it now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Lesson {
    /// Names it in commands, however it is reworded.
    pub id: String,
    /// One line.
    pub title: String,
    /// The rule, the skill's file, or the passage that an edit put into a skill.
    pub text: String,
    /// Whether it is a skill or a part of one, and not a rule.
    pub is_skill: bool,
    /// How the files compare with what was approved.
    pub state: LessonState,
    /// Whom it is for.
    pub scope: Scope,
    /// The checkout that has it; `None` if it holds in all projects.
    pub project: Option<PathBuf>,
    /// The agents that load it.
    pub hosts: Vec<Host>,
    /// The files that have it or, if none does, that had it.
    pub files: Vec<PathBuf>,
    /// False if it came with the project, from someone else.
    pub approved_here: bool,
    /// When an agent is reminded of it, or stopped.
    pub trigger: Option<Trigger>,
    /// Whether this person has approved that trigger, without which it does nothing.
    pub trigger_is_approved: bool,
    /// What the person should know, such as that an agent has stopped loading it.
    pub notes: Vec<String>,
}

/// How the files compare with what was approved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LessonState {
    /// An agent loads it.
    Installed,
    /// An agent loads it, and it has been changed by hand.
    Edited,
    /// No agent loads it: it was deleted, or is on another branch.
    Absent,
}

impl fmt::Display for LessonState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Which lessons to list. The default lists all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LessonQuery {
    /// Only those that hold in the project with this folder: its own, and the person's.
    pub project: Option<PathBuf>,
    /// Only those whose text has all of these words.
    pub search: Option<String>,
}

/// A lesson that was approved here and that an agent loads.
#[derive(Debug, Clone)]
pub struct InForce {
    /// Its proposal, with the text that the files have now.
    pub record: Record,
    /// Its approval, with the agents that load it now.
    pub installation: Installation,
    /// The files that have it.
    pub files: Vec<PathBuf>,
}

impl Transaction<'_> {
    pub fn lessons(&self, query: &LessonQuery) -> Vec<Lesson> {
        let checkout = query.project.as_ref().map(|folder| self.checkout(folder));
        let sites = checkout
            .map_or_else(|| self.sites(), |own| [None].into_iter().chain(own.map(Some)).collect());
        let (mut lessons, mut listed) = (Vec::new(), BTreeSet::new());
        for site in &sites {
            let project = site.as_deref().map(|checkout| self.project_of(checkout));
            for copy in self.copies(site.as_deref()).iter() {
                // A project's worktrees mostly have the same lessons.
                if listed.insert((copy.id.clone(), project.clone())) {
                    lessons.extend(
                        self.located_at(&copy.id, site.as_deref()).map(|found| self.lesson(&found)),
                    );
                }
            }
        }
        for (_, record) in self.records() {
            let Standing::Approved(installation) = &record.standing else { continue };
            let is_asked_for =
                sites.iter().any(|site| self.is_installed_at(record, site.as_deref()));
            if is_asked_for && !lessons.iter().any(|lesson| lesson.id == record.id) {
                lessons.push(absent(record, installation));
            }
        }
        let words = query.search.as_deref().unwrap_or_default().to_lowercase();
        lessons.retain(|lesson| {
            words.split_whitespace().all(|word| lesson.text.to_lowercase().contains(word))
        });
        lessons
    }

    fn lesson(&self, located: &Located) -> Lesson {
        let known =
            self.by_id(&located.copies[0].id).filter(|record| record.source != Source::File);
        let mut record = known.cloned().unwrap_or_else(|| self.record_for(located));
        let edited = located.copies.iter().find(|copy| self.is_edited(&record, copy, located));
        let copy = edited.unwrap_or(&located.copies[0]);
        edited.into_iter().for_each(|copy| record.take_edit(copy.text.clone()));
        let reached = self.reached(located);
        let meant =
            record.installation().filter(|_| known.is_some()).map_or(&[][..], |own| &own.hosts);
        let found = self.files.folders.found(&self.files);
        let used = Vec::from_iter(
            reached.iter().copied().filter(|host| meant.contains(host) || found.contains(host)),
        );
        let lost = meant.iter().filter(|host| !reached.contains(host));
        let notes = lost.map(|host| {
            format!(
                "{} does not load it; `approve {} --to {host}` mends that.",
                agent(*host).title,
                copy.id
            )
        });
        let (trigger, is_approved) = self
            .trigger_of(located)
            .map_or((None, true), |(own, is_approved)| (Some(own), is_approved));
        let waits = (!is_approved).then(|| {
            format!(
                "Its trigger does nothing until you approve it: `show {0}`, then `approve {0}`.",
                copy.id
            )
        });
        Lesson {
            id: copy.id.clone(),
            text: clean(&copy.text),
            is_skill: copy.is_skill(),
            trigger_is_approved: trigger.is_some() && is_approved,
            trigger,
            state: match (reached.is_empty(), edited) {
                (true, _) => LessonState::Absent,
                (false, Some(_)) => LessonState::Edited,
                (false, None) => LessonState::Installed,
            },
            scope: copy.scope,
            project: located.site.clone(),
            files: located.files(),
            approved_here: located.site.is_none()
                || known.is_some_and(|record| {
                    self.is_approval_of(record, located) || record.standing.is_undecided()
                }),
            notes: notes.chain(waits).chain(self.file_notes(located, &copy.text)).collect(),
            hosts: if used.is_empty() { reached } else { used },
            title: record.title,
        }
    }

    /// Notes on the files that are broken, or that say something else than `text`.
    fn file_notes(&self, located: &Located, text: &str) -> Vec<String> {
        let note = |copy: &Copy| {
            let (path, file) = (copy.path.display(), self.files.file(&copy.path)?);
            match file.outline().fault.filter(|_| copy.form == Form::Rule) {
                Some(fault) => Some(format!("{path} needs mending: {fault}.")),
                None => (!same_words(&copy.text, text))
                    .then(|| format!("{path} differs: “{}”", headline(&clean(&copy.text), 200))),
            }
        };
        located.copies.iter().filter_map(note).collect()
    }

    /// The agents that see a lesson, in every generation of theirs.
    pub(super) fn reached(&self, located: &Located) -> Vec<Host> {
        let site = located.site.as_deref();
        if located.copies[0].form != Form::Rule {
            return self.loaders(&located.files(), site);
        }
        let is_it = |entry: &Entry| located.copies.iter().any(|copy| copy.text == entry.text);
        let sees = |host: &Host| {
            Reader::of(&[*host])
                .all(|reader| !self.files.sightings(reader, site, &is_it).is_empty())
        };
        Host::ALL.iter().copied().filter(sees).collect()
    }

    /// Whether a copy differs from what was approved, the approved edits of a skill aside.
    pub(super) fn is_edited(&self, record: &Record, copy: &Copy, located: &Located) -> bool {
        if copy.form == Form::Passage || same_words(&record.text, &copy.text) {
            return false;
        }
        let all = self.copies(located.site.as_deref());
        let edits =
            all.iter().rev().filter(|other| other.form == Form::Passage && other.path == copy.path);
        let passages = edits.filter_map(|edit| self.by_id(&edit.id)?.passages());
        let original = passages.fold(copy.text.clone(), |text, (old, new)| {
            replace_passage(&text, &new, &old).unwrap_or(text)
        });
        !same_words(&record.text, &original)
    }

    pub fn in_force(&self) -> Vec<InForce> {
        let in_force = |(_, record): (usize, &Record)| {
            // A retired lesson that this branch still has is in force, and so is one whose project has moved.
            let mut installation = record.installation()?.clone();
            let located = self
                .locate(record)
                .filter(|found| self.is_approval_of(record, found))
                .or_else(|| {
                    let sites = self.sites_of(&installation);
                    sites.iter().find_map(|site| self.located_at(&record.id, site.as_deref()))
                })?;
            if !self.is_installed_at(record, located.site.as_deref()) {
                installation.project = located.site.as_deref().map(|root| self.project_of(root));
            }
            let mut reached = self.reached(&located);
            reached.retain(|host| !record.host_bound || installation.hosts.contains(host));
            installation.hosts = Some(reached).filter(|hosts| !hosts.is_empty())?;
            let mut record = record.clone();
            if !record.is_edit() {
                record.take_edit(format!("{}\n", clean(&located.copies[0].text).trim_end()));
            }
            record.trigger = self
                .trigger_of(&located)
                .filter(|(_, is_approved)| *is_approved)
                .map(|(own, _)| own);
            Some(InForce { record, installation, files: located.files() })
        };
        self.records().filter_map(in_force).collect()
    }
}

fn absent(record: &Record, installation: &Installation) -> Lesson {
    let id = &record.id;
    let note = match record.is_own_line {
        true => format!(
            "Your line was changed or deleted, so its trigger does nothing. `add` gives one to the line as it is now, and `retire {id}` forgets this one."
        ),
        false => format!(
            "It was deleted, or is on another branch. `approve {id}` puts it back, and `retire {id}` forgets it."
        ),
    };
    Lesson {
        id: id.clone(),
        title: record.title.clone(),
        text: if record.is_edit() { record.lesson() } else { record.text.trim_end().to_owned() },
        is_skill: record.is_skill(),
        state: LessonState::Absent,
        scope: installation.scope,
        project: installation.checkout.clone(),
        hosts: Vec::new(),
        trigger: None,
        trigger_is_approved: false,
        files: installation.files.clone(),
        approved_here: record.source != Source::File,
        notes: vec![note],
    }
}
