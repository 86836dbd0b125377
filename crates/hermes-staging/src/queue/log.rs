//! What is kept of a decision, so that it can be taken back.

use std::path::PathBuf;

use hermes_core::Host;
use hermes_core::artifact::lesson::{Quote, Scope};
use hermes_core::conversation::round::Millis;
use hermes_core::text::clean;
use hermes_core::trigger::Trigger;
use serde::{Deserialize, Serialize};

use super::record::{Record, Source, Standing};
use crate::install::change::FileChange;

/// One decision. A command that names several proposals makes one for each.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// `approve`, `reject` and so on.
    pub action: String,
    pub time: Millis,
    /// By proposal id.
    pub fields: Vec<(String, FieldChange)>,
    pub files: Vec<FileChange>,
    /// The rules files that there were, so that undo can tell which have been made since.
    #[serde(default)]
    pub neighbours: Vec<PathBuf>,
    /// The worktrees that were written to, with their projects, since they are often removed.
    #[serde(default)]
    pub worktrees: Vec<(PathBuf, String)>,
    /// The decision that this one takes back.
    pub undoes: Option<i64>,
}

/// A decision in the log. Those of one command share a step.
pub(crate) struct Logged {
    pub number: i64,
    pub step: i64,
    pub entry: Entry,
}

/// One field of a proposal, before and after. Whole records would not do, since a proposal goes on
/// gaining evidence that undo must leave alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FieldChange {
    Standing(Box<Standing>, Box<Standing>),
    Rating(Option<u8>, Option<u8>),
    Text(String, String),
    Title(String, String),
    Source(Source, Source),
    Reach((Scope, Vec<Host>), (Scope, Vec<Host>)),
    Guard(Box<Guard>, Box<Guard>),
    /// Quotes that were removed, and quotes that were added.
    Evidence(Vec<Quote>, Vec<Quote>),
    /// Signatures that were removed, and signatures that were added.
    Signatures(Vec<String>, Vec<String>),
}

/// A trigger, those that are trusted, and whether it is for the person's own line.
type Guard = (Option<Trigger>, Vec<(String, Trigger)>, bool);

fn missing<T: Clone + PartialEq>(from: &[T], other: &[T]) -> Vec<T> {
    from.iter().filter(|item| !other.contains(item)).cloned().collect()
}

impl FieldChange {
    pub fn between(a: &Record, b: &Record) -> Vec<Self> {
        let reach = |record: &Record| (record.scope, record.hosts.clone());
        let guard = |record: &Record| {
            Box::new((record.trigger.clone(), record.trusted.clone(), record.is_own_line))
        };
        let changes = [
            (guard(a) != guard(b)).then(|| Self::Guard(guard(a), guard(b))),
            (a.standing != b.standing)
                .then(|| Self::Standing(a.standing.clone().into(), b.standing.clone().into())),
            (a.rating != b.rating).then_some(Self::Rating(a.rating, b.rating)),
            // A secret that was typed into a proposal's file must not reach the database.
            (a.text != b.text).then(|| Self::Text(clean(&a.text), clean(&b.text))),
            (a.title != b.title).then(|| Self::Title(a.title.clone(), b.title.clone())),
            (a.source != b.source).then_some(Self::Source(a.source, b.source)),
            (reach(a) != reach(b)).then(|| Self::Reach(reach(a), reach(b))),
            (a.evidence != b.evidence).then(|| {
                Self::Evidence(missing(&a.evidence, &b.evidence), missing(&b.evidence, &a.evidence))
            }),
            (a.signatures != b.signatures).then(|| {
                Self::Signatures(
                    missing(&a.signatures, &b.signatures),
                    missing(&b.signatures, &a.signatures),
                )
            }),
        ];
        changes.into_iter().flatten().collect()
    }

    pub fn revert(&self, record: &mut Record) {
        match self.clone() {
            Self::Standing(standing, _) => record.standing = *standing,
            Self::Rating(rating, _) => record.rating = rating,
            Self::Text(text, _) => record.text = text,
            Self::Title(title, _) => record.title = title,
            Self::Source(source, _) => record.source = source,
            Self::Reach(reach, _) => (record.scope, record.hosts) = reach,
            Self::Guard(guard, _) => (record.trigger, record.trusted, record.is_own_line) = *guard,
            Self::Evidence(removed, added) => {
                record.evidence.retain(|quote| !added.contains(quote));
                record.add_evidence(&removed);
            }
            Self::Signatures(removed, added) => {
                record.signatures.retain(|signature| !added.contains(signature));
                record.add_signatures(&removed);
            }
        }
    }
}
