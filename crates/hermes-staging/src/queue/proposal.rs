//! A proposal as people and programs see it.

use std::fmt;
use std::path::PathBuf;

use hermes_core::Host;
use hermes_core::artifact::lesson::{Kind, Quote, Scope, Speaker};
use hermes_core::artifact::safety::warnings;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::queue::edit::plain;
use crate::queue::record::{Basis, Record};
use crate::{Approval, Queue};

/// Where a proposal stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Staged for review.
    Pending,
    /// Staged, but the file that it edits or contradicts has changed since.
    Stale,
    /// Kept until the queue has room.
    Waiting,
    /// Installed.
    Approved,
    /// Turned down.
    Rejected,
    /// Its folder was deleted.
    Dismissed,
    /// Joined into another.
    Merged,
    /// Contradicted by something that the person said later.
    Superseded,
    /// Installed, then removed.
    Retired,
}

impl Status {
    /// Whether it is in the review queue.
    pub fn is_staged(self) -> bool {
        matches!(self, Self::Pending | Self::Stale)
    }

    pub(crate) fn is_undecided(self) -> bool {
        matches!(self, Self::Pending | Self::Waiting)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A skill or rule, with the evidence for it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Proposal {
    /// Names it in commands.
    pub id: String,
    /// What it says.
    pub kind: Kind,
    /// One line.
    pub title: String,
    /// Where it stands.
    pub status: Status,
    /// Its Markdown file, which a person may edit while it is staged.
    pub path: PathBuf,
    /// The run that found it, as `<date>/<batch>`.
    pub batch: String,
    /// Whom it is for.
    pub scope: Scope,
    /// The agents that it is for.
    pub hosts: Vec<Host>,
    /// The project that it came from.
    pub project: Option<PathBuf>,
    /// The text of its file.
    pub text: String,
    /// For an edit to an installed skill, the change as a unified diff.
    pub diff: Option<String>,
    /// What it contradicts.
    pub conflict: Option<Conflict>,
    /// The files that approval writes, or wrote.
    pub targets: Vec<PathBuf>,
    /// An estimate of the tokens that it adds to every request.
    pub tokens: u64,
    /// What to know before approving.
    pub warnings: Vec<String>,
    /// From 1 to 5.
    pub rating: Option<u8>,
    /// Why it was rejected or superseded.
    pub reason: Option<String>,
    /// What it rests on, oldest first.
    pub evidence: Vec<Evidence>,
}

/// A text that a proposal contradicts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Conflict {
    /// What it says.
    pub text: String,
    /// The file that has it; `None` for an earlier proposal.
    pub path: Option<PathBuf>,
}

/// A redacted quote that code found in a conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// The host's id of the session.
    pub session: String,
    /// Who said it.
    pub speaker: Speaker,
    /// What was said.
    pub quote: String,
    /// The agent.
    pub host: Host,
    /// When the round began.
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
}

impl Evidence {
    /// For the engine; stored quotes are not part of the stable interface.
    #[doc(hidden)]
    pub fn of(quote: &Quote) -> Self {
        Self {
            session: quote.place.session.clone(),
            speaker: quote.speaker,
            quote: quote.text.clone(),
            host: quote.place.host,
            time: quote.place.time.and_then(|time| Timestamp::from_millisecond(time).ok()),
        }
    }
}

impl Queue<'_> {
    /// A proposal as it would be approved with these choices.
    pub fn view(&self, record: &Record, approval: &Approval) -> Proposal {
        let staged = record.status == Status::Pending;
        let mut record = record.clone();
        let mut notes = if approval.scope.is_none() { record.notes.clone() } else { Vec::new() };
        let mut targets =
            record.installed.as_ref().map(|installed| installed.paths()).unwrap_or_default();
        if record.status.is_undecided() {
            match self.read_text(&mut record).and_then(|()| self.plan(&record, approval)) {
                Ok(plan) => {
                    targets = plan.installation.paths();
                    notes.extend(plan.notes);
                }
                Err(error) => notes.push(format!("{error}. {}", error.hint())),
            }
        }
        let risks = warnings(&record.lesson()).into_iter().map(|risk| format!("This {risk}."));
        let (diff, conflict) = match &record.relation {
            Basis::New => (None, None),
            Basis::Edit { path, base } => {
                let (name, base) = (path.to_string_lossy(), plain(base));
                let diff = similar::TextDiff::from_lines(&base, &record.text);
                (Some(diff.unified_diff().header(&name, &name).to_string()), None)
            }
            Basis::Conflict { text, path, .. } => {
                (None, Some(Conflict { text: text.clone(), path: path.clone() }))
            }
        };
        let mut evidence: Vec<Evidence> = record.evidence.iter().map(Evidence::of).collect();
        evidence.sort_by_key(|quote| quote.time);
        let installed = record.installed.as_ref();
        Proposal {
            status: if staged && record.changed_target().is_some() {
                Status::Stale
            } else {
                record.status
            },
            path: self.text_path(&record),
            scope: installed
                .map_or(approval.scope.unwrap_or(record.scope), |installed| installed.scope),
            hosts: installed
                .map_or_else(|| approval.hosts_for(&record), |installed| installed.hosts.clone()),
            project: record.project.as_ref().map(PathBuf::from),
            tokens: record.prompt_tokens(),
            warnings: risks.chain(notes).collect(),
            diff,
            conflict,
            targets,
            evidence,
            id: record.id,
            kind: record.kind,
            title: record.title,
            batch: record.batch,
            text: record.text,
            rating: record.rating,
            reason: record.reason,
        }
    }
}
