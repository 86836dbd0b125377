//! A proposal as it is stored.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::lesson::{Kind, Quote, Scope, Speaker};
use hermes_core::artifact::rules;
use hermes_core::artifact::skill::Skill;
use hermes_core::conversation::round::Millis;
use hermes_core::disk::Disk;
use hermes_core::text::{clean, counted, estimate_tokens, headline, one_line};
use hermes_core::trigger::Trigger;
use serde::{Deserialize, Serialize};

use super::remedies::Remedy;
use crate::{Status, same_project};

/// More evidence than this convinces nobody further, and only grows the database.
const MAX_QUOTES: usize = 200;

pub(crate) const TITLE_CHARS: usize = 100;

/// A stored proposal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "`Proposal` documents the fields that it shares")]
pub struct Record {
    pub id: String,
    /// Its position among all proposals, which decides between equally strong ones.
    pub(crate) sequence: u32,
    pub kind: Kind,
    pub title: String,
    pub name: String,
    pub(crate) standing: Standing,
    pub scope: Scope,
    pub hosts: Vec<Host>,
    pub host_bound: bool,
    pub project: Option<String>,
    /// `<date>/<batch>`.
    pub batch: String,
    pub created: Millis,
    pub source: Source,
    /// The Markdown file's text when it was last read.
    pub text: String,
    pub evidence: Vec<Quote>,
    pub signatures: Vec<String>,
    pub command: Option<String>,
    pub notes: Vec<String>,
    /// What the checks could not confirm of its text.
    #[serde(default)]
    pub cautions: Vec<String>,
    /// If the text is a new version of an installed skill.
    pub(crate) edits: Option<EditedSkill>,
    /// Contradictions that a model saw, which code might not.
    pub(crate) oppositions: Vec<Opposition>,
    pub rating: Option<u8>,
    /// When its agent is reminded of it. In a project's files, the triggers file has the last word.
    #[serde(default)]
    pub trigger: Option<Trigger>,
    /// The triggers that the person has approved for it in a project, of which each branch has one.
    #[serde(default)]
    pub(crate) trusted: Vec<(String, Trigger)>,
    /// Whether it only gives a trigger to a rule that the person wrote, and so has no line of ours.
    #[serde(default)]
    pub(crate) is_own_line: bool,
    /// If it is no lesson, but the removal of a line from the person's files.
    #[serde(default)]
    pub(crate) remedy: Option<Remedy>,
}

/// Where a proposal's text came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The offline analysis.
    Offline,
    /// A model, so that only a model can tell a repeat for sure.
    Model,
    /// The person, with `add`.
    Person,
    /// An audit.
    Audit,
    /// A file in which someone else installed it.
    File,
}

/// Where a proposal stands, with what belongs to that.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(crate) enum Standing {
    Pending,
    Waiting,
    Held {
        reason: String,
    },
    Approved(Installation),
    Rejected {
        reason: Option<String>,
    },
    Dismissed,
    /// A remedy that was carried out.
    Applied,
    Merged {
        into: Option<String>,
    },
    Superseded {
        by: Option<String>,
        reason: String,
    },
    Retired(Installation),
}

impl Standing {
    /// Whether it competes for a place in the queue.
    pub fn is_queued(&self) -> bool {
        matches!(self, Self::Pending | Self::Waiting)
    }

    pub fn is_undecided(&self) -> bool {
        self.is_queued() || matches!(self, Self::Held { .. })
    }
}

/// The skill at `path`, which was `base` when the edit was proposed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct EditedSkill {
    pub path: PathBuf,
    pub base: String,
}

/// A model's word that `own` and `other` cannot both hold. It counts while both are still said.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Opposition {
    pub own: String,
    pub other: String,
}

/// When and where a lesson was approved. That is where to look for it; the files say if it is there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    /// When it was approved.
    pub time: Millis,
    /// For whom.
    pub scope: Scope,
    /// The project's main checkout; `None` at user scope.
    pub project: Option<String>,
    /// For which agents.
    pub hosts: Vec<Host>,
    /// The checkout or worktree that was written to.
    pub(crate) checkout: Option<PathBuf>,
    pub(crate) files: Vec<PathBuf>,
    /// The agents that got it later, and when.
    pub(crate) added: Vec<(Host, Millis)>,
}

impl Installation {
    /// Whether the lesson is loaded in a project. A round without one may have been anywhere.
    pub fn holds_in(&self, project: Option<&str>, disk: &dyn Disk) -> bool {
        self.project
            .as_deref()
            .zip(project)
            .is_none_or(|(own, other)| same_project(own, other, disk))
    }

    /// Since when an agent has had the lesson.
    pub fn since(&self, host: Host) -> Millis {
        self.added.iter().find(|(added, _)| *added == host).map_or(self.time, |(_, time)| *time)
    }
}

impl Record {
    /// Where it stands.
    pub fn status(&self) -> Status {
        match self.standing {
            Standing::Pending => Status::Pending,
            Standing::Waiting => Status::Waiting,
            Standing::Held { .. } => Status::Held,
            Standing::Approved(_) | Standing::Applied => Status::Approved,
            Standing::Rejected { .. } => Status::Rejected,
            Standing::Dismissed => Status::Dismissed,
            Standing::Merged { .. } => Status::Merged,
            Standing::Superseded { .. } => Status::Superseded,
            Standing::Retired(_) => Status::Retired,
        }
    }

    pub(crate) fn reason(&self) -> Option<String> {
        match &self.standing {
            Standing::Rejected { reason } => reason.clone(),
            Standing::Held { reason } | Standing::Superseded { reason, .. } => Some(reason.clone()),
            _ => None,
        }
    }

    /// Where it is installed, or was until it was retired.
    pub(crate) fn installation(&self) -> Option<&Installation> {
        match &self.standing {
            Standing::Approved(installation) | Standing::Retired(installation) => {
                Some(installation)
            }
            _ => None,
        }
    }

    /// Whether its text is a `SKILL.md`.
    pub fn is_skill(&self) -> bool {
        self.kind.is_skill() || self.is_edit()
    }

    pub(crate) fn is_edit(&self) -> bool {
        self.edits.is_some()
    }

    /// Its Markdown file in the staging folder.
    pub(crate) fn text_path(&self, staging: &Path) -> PathBuf {
        let batch = self.batch.split('/').fold(staging.to_owned(), |path, part| path.join(part));
        batch.join(&self.name).join(if self.is_skill() { "SKILL.md" } else { "RULE.md" })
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

    /// What it adds to every request: a rule with its id, or a new skill's name and description.
    pub fn prompt_tokens(&self) -> u64 {
        let tokens = |text: &str| {
            let skill = Skill::read(text, &self.name);
            estimate_tokens(&format!("{}: {}", skill.name, skill.description))
        };
        match &self.edits {
            _ if self.is_own_line || self.source == Source::Audit => 0,
            Some(skill) => tokens(&self.text).saturating_sub(tokens(&skill.base)),
            None if self.is_skill() => tokens(&self.text),
            None => estimate_tokens(&rules::item(&self.id, &self.text, "\n")),
        }
    }

    /// For an edit, the passage that it replaces, which may be empty, and the new one.
    pub(crate) fn passages(&self) -> Option<(String, String)> {
        Some(changed_lines(&self.edits.as_ref()?.base, &self.text))
    }

    /// What the lesson says, without front matter or the skill that it edits.
    pub fn lesson(&self) -> String {
        match self.passages() {
            Some((_, new)) => new,
            None if self.is_skill() => Skill::read(&self.text, &self.name).body,
            None => self.text.trim().to_owned(),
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
            self.title = headline(&clean(&after), TITLE_CHARS);
        }
    }

    /// Greater for stronger evidence. What the person asked for in so many words comes first.
    pub(crate) fn strength(&self) -> (bool, usize, usize, usize) {
        let sessions: BTreeSet<_> =
            self.evidence.iter().map(|quote| &quote.place.session).collect();
        let rounds = |by_person: bool| {
            let quotes =
                self.evidence.iter().filter(|quote| !by_person || quote.speaker == Speaker::User);
            quotes.map(|quote| &quote.place.round).collect::<BTreeSet<_>>().len()
        };
        (self.source == Source::Person, sessions.len(), rounds(true), rounds(false))
    }

    /// What speaks for it, from what can be counted.
    pub(crate) fn why(&self) -> String {
        let sessions = |by_person: bool| {
            let quotes =
                self.evidence.iter().filter(|quote| !by_person || quote.speaker == Speaker::User);
            quotes.map(|quote| &quote.place.session).collect::<BTreeSet<_>>().len()
        };
        match (sessions(true), sessions(false), self.strength().2) {
            _ if self.source == Source::Audit => "an audit found it".to_owned(),
            (_, 0, _) => "a person wrote it".to_owned(),
            (0, seen, _) => format!("it came up in {}", counted(seen, "session")),
            (1, _, 1) => "you said this once".to_owned(),
            (1, _, times) => format!("you said this {times} times in one session"),
            (asked, ..) => format!("you asked for this in {asked} sessions"),
        }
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

    /// Takes over what spoke for an earlier wording of its lesson.
    pub(crate) fn inherit(&mut self, old: &Self) {
        if old.standing.is_queued() || self.says_again(old) {
            self.standing = Standing::Waiting;
        }
        self.add_evidence(&old.evidence);
        self.add_signatures(&old.signatures);
        self.trigger = old.trigger.clone().or(self.trigger.take());
    }

    /// Whether it has the person's words from a session that `old` does not cite.
    pub(crate) fn says_again(&self, old: &Self) -> bool {
        self.evidence.iter().any(|quote| {
            quote.speaker == Speaker::User
                && old.evidence.iter().all(|own| own.place.session != quote.place.session)
        })
    }

    pub(crate) fn add_signatures(&mut self, signatures: &[String]) {
        self.signatures.extend_from_slice(signatures);
        self.signatures.sort();
        self.signatures.dedup();
    }
}

/// The lines of `before` and of `after` between what they start and end with alike.
fn changed_lines(before: &str, after: &str) -> (String, String) {
    let before: Vec<&str> = before.lines().collect();
    let after: Vec<&str> = after.lines().collect();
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
