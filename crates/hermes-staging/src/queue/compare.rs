//! Finds the known items that a new record repeats or contradicts.

use std::sync::Arc;

use hermes_core::disk::Disk;
use hermes_core::evidence::check::Relation;
use hermes_core::text::stance::Stance;

use crate::{Existing, Origin, Record, Status};

/// Where a model has judged, code overrules it only for the same text again.
const ALL_BUT_IDENTICAL: f32 = 0.9;

/// A text that says all of another, and at most about as much again, is only a fuller wording.
const SLIGHTLY_LONGER: f32 = 0.6;

/// What a model said of a finding: the item, the relation, and the passage of a skill that it replaces.
pub type Claim = (Arc<Existing>, Relation, Option<String>);

pub(crate) struct Comparison<'a> {
    /// Those that are or may come into force are first.
    pub same: Vec<&'a Arc<Existing>>,
    pub contradicted: Option<&'a Arc<Existing>>,
}

/// The item of a claim, if the model gave it this relation.
pub(crate) fn claimed(claim: Option<&Claim>, how: Relation) -> Option<&Arc<Existing>> {
    claim.filter(|(_, relation, _)| *relation == how).map(|(item, ..)| item)
}

pub(crate) fn compare<'a>(
    record: &Record,
    stance: &Stance,
    claim: Option<&'a Claim>,
    known: &'a [Arc<Existing>],
    disk: &dyn Disk,
) -> Comparison<'a> {
    let (projects, body) = (Vec::from_iter(record.projects()), record.lesson());
    let contradicted = claimed(claim, Relation::Conflicts).or_else(|| {
        let is_against = |item: &Existing| item.applies_to(&projects, disk) && item.opposes(stance);
        known.iter().find(|item| is_live(item) && is_against(item))
    });
    let is_same = |item: &&Arc<Existing>| {
        let likeness = item.stance.terms.likeness(&stance.terms);
        if claim.is_some() {
            // A claim can be wrong, or one of many like it: the text must be new all the same.
            let is_opposite = contradicted.is_some_and(|other| other.text == item.text);
            return !is_opposite && likeness >= ALL_BUT_IDENTICAL && item.says(&body, stance);
        }
        let undecided =
            matches!(item.origin, Origin::Proposal { status, .. } if status.is_undecided());
        // What only lengthens an undecided proposal a little is that proposal again.
        let fuller = undecided
            && !record.is_skill()
            && likeness >= SLIGHTLY_LONGER
            && item.stance.is_said_by(stance)
            && !stance.adds_to(&item.stance);
        record.signatures.iter().any(|signature| item.signatures.contains(signature))
            || fuller
            || item.says(&body, stance)
    };
    let mut same: Vec<&Arc<Existing>> =
        claimed(claim, Relation::Same).into_iter().chain(known.iter().filter(is_same)).collect();
    // A lesson that its opposite once replaced comes back as a conflict with that.
    same.retain(|item| {
        contradicted.is_none()
            || !matches!(item.origin, Origin::Proposal { status: Status::Retired, .. })
    });
    same.sort_by_key(|item| !is_live(item));
    Comparison { same, contradicted }
}

/// Whether an item is in force or may come into force.
fn is_live(item: &Existing) -> bool {
    !matches!(
        item.origin,
        Origin::Proposal { status: Status::Rejected | Status::Dismissed | Status::Retired, .. }
    )
}
