//! A proposal as people and programs see it.

use std::fmt;
use std::path::PathBuf;

use hermes_core::Host;
use hermes_core::artifact::lesson::{Kind, Quote, Scope, Speaker};
use hermes_core::artifact::safety::warnings;
use hermes_core::trigger::Trigger;
use hermes_core::trigger::replay::Backtest;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::record::{Record, Source, Standing};
use super::remedies::Remedy;
use super::transaction::Transaction;
use crate::Approval;

/// Where a proposal stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Staged for review.
    Pending,
    /// Staged, but the skill that it edits has changed since.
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
    /// Not sure enough to be put before the person, until it recurs.
    Held,
}

impl Status {
    /// Whether it is in the review queue.
    pub fn is_staged(self) -> bool {
        matches!(self, Self::Pending | Self::Stale)
    }

    #[doc(hidden)]
    pub fn is_undecided(self) -> bool {
        matches!(self, Self::Pending | Self::Waiting | Self::Held)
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
    /// For an edit to an installed skill or to a rules file, the change as a unified diff.
    pub diff: Option<String>,
    /// The first of `conflicts`.
    pub conflict: Option<Conflict>,
    /// What it contradicts, in the files as they are now and among earlier proposals.
    pub conflicts: Vec<Conflict>,
    /// The files that approval writes, or wrote.
    pub targets: Vec<PathBuf>,
    /// An estimate of the tokens that it adds to every request.
    pub tokens: u64,
    /// When its agent is reminded of it, or stopped.
    pub trigger: Option<Trigger>,
    /// What the trigger would have done in the person's history. Only `show` works this out.
    pub backtest: Option<Backtest>,
    /// What to know before approving.
    pub warnings: Vec<String>,
    /// What speaks for it, such as "you asked for this in 9 sessions".
    pub why: String,
    /// From 1 to 5.
    pub rating: Option<u8>,
    /// Why it was rejected, superseded or held.
    pub reason: Option<String>,
    /// What it rests on, oldest first. A lesson that the person added has none.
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
    /// The id of the lesson or proposal; `None` for a text of the person's own.
    pub lesson: Option<String>,
    /// For a line of the person's own, what approving with `replace` would remove.
    pub diff: Option<String>,
    /// Whether approval, with the choices given, removes it.
    pub is_replaced: bool,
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

impl Transaction<'_> {
    /// Shows what approval would do by doing it, in this transaction, which is then dropped.
    pub fn view(mut self, record: &Record, approval: &Approval) -> Proposal {
        let mut proposal = self.as_stored(record, approval);
        if let Some(at) = self.position(&record.id).filter(|_| record.standing.is_undecided()) {
            let (before, earlier) = (self.clone(), self.earlier_opposites(record));
            match self.approve_one(at, approval) {
                Ok(approved) => {
                    (proposal.hosts, proposal.targets, proposal.conflicts) =
                        (approved.hosts, approved.files, approved.conflicts);
                    proposal.warnings.extend(approved.notes);
                }
                Err(error) => {
                    let site = before.site_for(record, approval).unwrap_or_default();
                    let clashes =
                        before.clashes(record, &before.neighbours(record, site.as_deref()));
                    proposal.conflicts =
                        clashes.iter().map(|clash| clash.as_conflict(false)).collect();
                    proposal.warnings.push(format!("{error}. {}", error.hint()));
                }
            }
            proposal.conflicts.extend(earlier);
            proposal.conflict = proposal.conflicts.first().cloned();
        } else if let Some(located) = record.installation().and_then(|_| self.locate(record)) {
            proposal.targets = located.files();
            let trigger = self.trigger_of(&located);
            if trigger.as_ref().is_some_and(|(_, is_approved)| !is_approved) {
                proposal.warnings.push(
                    "Its trigger came with the project, and does nothing until you approve it."
                        .into(),
                );
            }
            proposal.trigger = trigger.map(|(own, _)| own);
            if let Some(copy) =
                located.copies.iter().find(|copy| self.is_edited(record, copy, &located))
            {
                let mut edited = record.clone();
                edited.take_edit(format!("{}\n", hermes_core::text::clean(&copy.text).trim_end()));
                (proposal.title, proposal.text) = (edited.title, edited.text);
            }
        }
        proposal
    }

    /// The proposals that it superseded, and earlier pending ones that it would stand against.
    fn earlier_opposites(&self, record: &Record) -> Vec<Conflict> {
        let shares_a_place = |other: &Record| {
            let projects = record.proposed_project().zip(other.proposed_project());
            projects.is_none_or(|(own, theirs)| crate::same_project(&own, &theirs, &self.files))
        };
        let is_opposite = |other: &&Record| match &other.standing {
            Standing::Superseded { by: Some(by), .. } => {
                *by == record.id && self.contradicts(record, other)
            }
            Standing::Pending => {
                other.sequence < record.sequence
                    && shares_a_place(other)
                    && self.contradicts(record, other)
            }
            _ => false,
        };
        let conflict = |other: &Record| Conflict {
            text: other.lesson(),
            path: None,
            lesson: Some(other.id.clone()),
            diff: None,
            is_replaced: false,
        };
        // An audit's remedy quotes a line in order to remove it, so it takes no side.
        let others = self
            .records()
            .map(|(_, other)| other)
            .filter(|other| ![record.source, other.source].contains(&Source::Audit));
        others.filter(is_opposite).map(conflict).collect()
    }

    fn as_stored(&self, record: &Record, approval: &Approval) -> Proposal {
        let is_stale = record.standing == Standing::Pending && self.stale_target(record).is_some();
        let risks = warnings(&record.lesson()).into_iter().map(|risk| format!("This {risk}."));
        let notes = record
            .notes
            .iter()
            .filter(|_| approval.scope.is_none() && record.standing.is_undecided());
        let diff = record.edits.as_ref().map(|skill| {
            let name = skill.path.to_string_lossy();
            similar::TextDiff::from_lines(&skill.base, &record.text)
                .unified_diff()
                .header(&name, &name)
                .to_string()
        });
        let mut evidence: Vec<Evidence> = record.evidence.iter().map(Evidence::of).collect();
        evidence.sort_by_key(|quote| quote.time);
        let installation = record.installation();
        Proposal {
            id: record.id.clone(),
            kind: record.kind,
            title: record.title.clone(),
            status: if is_stale { Status::Stale } else { record.status() },
            path: record.text_path(&self.state.staging),
            batch: record.batch.clone(),
            scope: installation.map_or(approval.scope.unwrap_or(record.scope), |own| own.scope),
            hosts: installation
                .map_or_else(|| self.hosts_for(record, approval), |own| own.hosts.clone()),
            project: record.project.as_ref().map(PathBuf::from),
            text: record.text.clone(),
            diff: diff.or(record.remedy.as_ref().map(Remedy::diff)),
            trigger: record.trigger.clone(),
            backtest: None,
            conflict: None,
            conflicts: Vec::new(),
            targets: installation.map(|own| own.files.clone()).unwrap_or_default(),
            tokens: record.prompt_tokens(),
            warnings: risks.chain(record.cautions.iter().chain(notes).cloned()).collect(),
            why: record.why(),
            rating: record.rating,
            reason: record.reason(),
            evidence,
        }
    }
}
