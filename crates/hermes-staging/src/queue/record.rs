//! A proposal as the database holds it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hermes_core::Host;
use hermes_core::artifact::lesson::{Kind, Quote, Scope, Speaker};
use hermes_core::artifact::rules;
use hermes_core::artifact::skill::Skill;
use hermes_core::conversation::round::Millis;
use hermes_core::text::terms::Terms;
use hermes_core::text::{clean, headline, one_line};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::install::change::Change;
use crate::install::project::same_project;
use crate::{Error, Status, Store};

const MAX_QUOTES: usize = 200;

/// A stored proposal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "`Proposal` documents the fields that it shares")]
pub struct Record {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub name: String,
    pub status: Status,
    pub scope: Scope,
    pub hosts: Vec<Host>,
    pub host_bound: bool,
    pub project: Option<String>,
    /// `<date>/<batch>`.
    pub batch: String,
    pub created: Millis,
    /// Whether a model found it, so that only a model can tell a repeat for sure.
    pub by_model: bool,
    /// The Markdown file's text when it was last read.
    pub text: String,
    pub evidence: Vec<Quote>,
    pub signatures: Vec<String>,
    pub command: Option<String>,
    pub notes: Vec<String>,
    pub(crate) relation: Basis,
    pub rating: Option<u8>,
    pub reason: Option<String>,
    pub installed: Option<Installation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Basis {
    New,
    /// The text is a new version of the skill at `path`, which then was `base`.
    Edit {
        path: PathBuf,
        base: String,
    },
    /// It contradicts a text in a file, or an earlier proposal.
    Conflict {
        text: String,
        path: Option<PathBuf>,
        proposal: Option<String>,
    },
}

/// Where and when a lesson was installed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    /// When it was approved.
    pub time: Millis,
    /// For whom.
    pub scope: Scope,
    /// The project's folder; `None` at user scope.
    pub project: Option<String>,
    /// For which agents.
    pub hosts: Vec<Host>,
    pub(crate) changes: Vec<Change>,
}

impl Installation {
    /// Whether the lesson is loaded in a project. A round without one may have been anywhere.
    pub fn holds_in(&self, project: Option<&str>) -> bool {
        self.project.as_deref().zip(project).is_none_or(|(own, other)| same_project(own, other))
    }

    /// The files that hold the lesson.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.changes.iter().map(|change| change.path().to_owned()).collect()
    }
}

/// What a proposal's folder still lacks.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Unwritten {
    /// To be there, or to be gone, as the status says.
    Folder = 1,
    /// Also the record's text in place of the file's.
    Text = 2,
}

impl Record {
    /// Whether its text is a `SKILL.md`.
    pub fn is_skill(&self) -> bool {
        self.kind.is_skill() || self.is_edit()
    }

    pub(crate) fn is_edit(&self) -> bool {
        matches!(self.relation, Basis::Edit { .. })
    }

    /// Whether it is a rule of several lines, as after a merge.
    pub(crate) fn has_several_rules(&self) -> bool {
        !self.is_skill() && self.text.trim().contains('\n')
    }

    /// The project that it is proposed for; `None` at user scope.
    pub(crate) fn proposed_project(&self) -> Option<String> {
        self.project.clone().filter(|_| self.scope != Scope::User)
    }

    /// The projects that its evidence comes from.
    pub(crate) fn projects(&self) -> BTreeSet<&str> {
        self.evidence.iter().filter_map(|quote| quote.place.project.as_deref()).collect()
    }

    /// What it adds to every request: a rule's text, or a new skill's name and description.
    pub fn prompt_tokens(&self) -> u64 {
        let tokens = |text: &str| {
            let skill = Skill::read(text, &self.name);
            hermes_core::text::estimate_tokens(&format!("{}: {}", skill.name, skill.description))
        };
        match &self.relation {
            Basis::Edit { base, .. } => tokens(&self.text).saturating_sub(tokens(base)),
            _ if self.is_skill() => tokens(&self.text),
            _ => hermes_core::text::estimate_tokens(&self.text),
        }
    }

    /// What the lesson says, without front matter or the skill that it edits.
    pub fn lesson(&self) -> String {
        match &self.relation {
            Basis::Edit { base, .. } => changed_lines(base, &self.text).1,
            _ if self.is_skill() => Skill::read(&self.text, &self.name).body,
            _ => self.text.trim().to_owned(),
        }
    }

    /// Takes the text as a person left it. The title follows, or it might say the opposite.
    pub(crate) fn take_edit(&mut self, text: String) {
        let gist = |record: &Self| match record.is_skill() && !record.is_edit() {
            true => one_line(&Skill::read(&record.text, &record.name).description),
            false => one_line(&record.lesson()),
        };
        let before = gist(self);
        self.text = text;
        let after = gist(self);
        if after != before && !after.is_empty() {
            self.title = headline(&clean(&after), 100);
        }
    }

    /// Whether it is installed, and the person has not since deleted it by hand.
    pub(crate) fn is_in_force(&self) -> bool {
        let is_there = |change: &Change| match change {
            Change::File { path, .. } => path.exists(),
            Change::Rule { path, text, .. } => {
                let entries = rules::block_entries(&std::fs::read(path).unwrap_or_default());
                entries.iter().any(|entry| Terms::of(entry).likeness(&Terms::of(text)) >= 0.6)
            }
        };
        let changes = self.installed.as_ref().map_or(&[][..], |installed| &installed.changes);
        self.status == Status::Approved && (changes.is_empty() || changes.iter().any(is_there))
    }

    /// Greater for stronger evidence.
    pub(crate) fn strength(&self) -> (usize, usize, usize) {
        let sessions: BTreeSet<_> =
            self.evidence.iter().map(|quote| &quote.place.session).collect();
        let rounds = |by_person: bool| {
            let quotes =
                self.evidence.iter().filter(|quote| !by_person || quote.speaker == Speaker::User);
            quotes.map(|quote| &quote.place.round).collect::<BTreeSet<_>>().len()
        };
        (sessions.len(), rounds(true), rounds(false))
    }

    /// The time of the latest evidence.
    pub(crate) fn last_seen(&self) -> Option<Millis> {
        self.evidence.iter().filter_map(|quote| quote.place.time).max()
    }

    /// Adds the quotes that it lacks, and returns them.
    pub(crate) fn add_evidence(&mut self, quotes: &[Quote]) -> Vec<Quote> {
        let start = self.evidence.len();
        for quote in quotes {
            let known = |other: &Quote| {
                other.place.round == quote.place.round && other.text.contains(&quote.text)
            };
            if self.evidence.len() < MAX_QUOTES && !self.evidence.iter().any(known) {
                self.evidence.push(quote.clone());
            }
        }
        self.evidence[start..].to_vec()
    }

    pub(crate) fn add_signatures(&mut self, signatures: &[String]) {
        self.signatures.extend_from_slice(signatures);
        self.signatures.sort();
        self.signatures.dedup();
    }
}

/// The lines of `before` and of `after` between what they start and end with alike.
pub(crate) fn changed_lines(before: &str, after: &str) -> (String, String) {
    let before: Vec<&str> = before.trim_start_matches('\u{feff}').lines().collect();
    let after: Vec<&str> = after.trim_start_matches('\u{feff}').lines().collect();
    let start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let end = before[start..]
        .iter()
        .rev()
        .zip(after[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let middle = |lines: &[&str]| lines[start..lines.len() - end].join("\n").trim().to_owned();
    (middle(&before), middle(&after))
}

impl Store {
    /// Every proposal, oldest first.
    pub fn records(&self) -> Result<Vec<Record>, Error> {
        self.documents("SELECT data FROM proposals ORDER BY rowid", [])
    }

    /// The proposals with a status, oldest first.
    pub fn records_with(&self, status: Status) -> Result<Vec<Record>, Error> {
        self.documents(
            "SELECT data FROM proposals WHERE status = ? ORDER BY rowid",
            [status.to_string()],
        )
    }

    /// The proposal with an id, or with the only id that starts that way.
    pub fn record(&self, id: &str) -> Result<Record, Error> {
        let sql =
            "SELECT data FROM proposals WHERE ?1 != '' AND substr(id, 1, length(?1)) = ?1 LIMIT 2";
        let mut found: Vec<Record> = self.documents(sql, [id])?;
        match (found.pop(), found.is_empty()) {
            // A short prefix is more likely a list position, typed by mistake, than an id.
            (Some(record), true) if id.len() >= 4 => Ok(record),
            (Some(_), false) if id.len() >= 4 => Err(Error::Ambiguous(id.to_owned())),
            _ => Err(Error::NotFound(id.to_owned())),
        }
    }

    pub(crate) fn save(&self, record: &Record, owed: Unwritten) -> Result<(), Error> {
        let sql = "INSERT INTO proposals VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (id) DO UPDATE SET status = ?2, owed = max(owed, ?3), data = ?4";
        self.execute(
            sql,
            params![
                record.id,
                record.status.to_string(),
                owed as u8,
                serde_json::to_string(record)?
            ],
        )?;
        Ok(())
    }
}
