//! Compares a finding with what is known, and enters it in the queue if it is news.

use std::collections::BTreeSet;
use std::sync::Arc;

use hermes_core::check::Bearing;
use hermes_core::lesson::{Finding, Speaker};
use hermes_core::redact::redact;
use hermes_core::screen::{Hazard, screen};
use hermes_core::terms::Stance;
use hermes_core::text::clean;

use crate::record::{Owed, Record, Relation};
use crate::{Error, Known, Library, Origin, Queue, Status};

/// A finding, with what a model said about how it bears on a known item.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// The finding.
    pub finding: Finding,
    /// The item, the bearing, and the passage of a skill that the finding replaces.
    pub claim: Option<(Arc<Known>, Bearing, Option<String>)>,
}

/// The run that findings come from.
#[derive(Debug, Clone)]
pub struct Batch {
    /// `<date>/<batch>`.
    pub name: String,
    /// Whether a model wrote the findings.
    pub by_model: bool,
}

/// What became of a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Admission {
    /// It is a new proposal, which waits until the queue is filled.
    New(String),
    /// It added evidence to an undecided proposal.
    MoreEvidence(String),
    /// It added nothing to an undecided proposal.
    Nothing,
    /// It was dropped, for this reason.
    Dropped(String),
}

fn projects_of(finding: &Finding) -> Vec<&str> {
    let projects: BTreeSet<&str> =
        finding.evidence.iter().filter_map(|quote| quote.place.project.as_deref()).collect();
    projects.into_iter().collect()
}

fn make_safe(finding: &mut Finding) -> Result<(), Hazard> {
    finding.body = redact(&finding.body).replace("\r\n", "\n");
    finding.description = redact(&finding.description).into_owned();
    (finding.title, finding.name) = (clean(&finding.title), clean(&finding.name));
    screen(&format!("{}\n{}", finding.description, finding.body))
}

impl Queue<'_> {
    /// Enters a finding. Call it inside the transaction that marks the finding's rounds.
    pub fn admit(
        &self,
        library: &mut Library,
        batch: &Batch,
        candidate: Candidate,
    ) -> Result<Admission, Error> {
        let Candidate { mut finding, claim } = candidate;
        if let Err(hazard) = make_safe(&mut finding) {
            return Ok(Admission::Dropped(hazard.to_string()));
        }
        let mut record = self.new_record(&finding, batch)?;
        let (projects, body) = (projects_of(&finding), record.lesson());
        let (known, stance) = (library.all(&projects), Stance::of(&body));
        let claimed =
            |how| claim.as_ref().filter(|(_, bearing, _)| *bearing == how).map(|(item, ..)| item);

        let contradicted = claimed(Bearing::Conflicts).or_else(|| {
            known.iter().find(|item| {
                is_live(item)
                    && item.parts.is_empty()
                    && item.applies_to(&projects)
                    && stance.opposes(&item.stance)
            })
        });
        let is_same = |item: &&Arc<Known>| {
            let undecided =
                matches!(item.origin, Origin::Proposal { status, .. } if status.is_undecided());
            let same_signature =
                finding.signatures.iter().any(|signature| item.signatures.contains(signature));
            // What only lengthens an undecided proposal a little is that proposal again.
            let fuller = undecided
                && !record.is_skill()
                && item.stance.terms.likeness(&stance.terms) >= 0.6
                && item.stance.is_said_by(&stance);
            claimed(Bearing::Same)
                .is_some_and(|claimed| claimed.origin == item.origin && claimed.text == item.text)
                || (claim.is_none() && (same_signature || fuller || item.says(&body, &stance)))
        };
        // The model's item may have been decided on since it was shown.
        let mut same: Vec<&Arc<Known>> =
            known.iter().filter(is_same).chain(claimed(Bearing::Same)).collect();
        // A lesson that its opposite once replaced comes back as a conflict with that.
        same.retain(|item| {
            contradicted.is_none()
                || !matches!(item.origin, Origin::Proposal { status: Status::Retired, .. })
        });
        same.sort_by_key(|item| !is_live(item));
        for item in same {
            if let Some(admission) = self.absorb(item, &finding, &projects, &mut record)? {
                return Ok(admission);
            }
        }

        if let Some(item) = contradicted {
            if let Some(admission) = self.contradict(item, &mut record)? {
                return Ok(admission);
            }
        } else {
            let file = std::path::Path::new(&record.name).join("SKILL.md");
            let namesake = known.iter().filter(|_| record.is_skill()).find(
                |item| matches!(&item.origin, Origin::Skill { path, .. } if path.ends_with(&file)),
            );
            if let Some(item) = claimed(Bearing::Extends).or(namesake) {
                self.make_edit(
                    item,
                    claim.as_ref().and_then(|(_, _, replaces)| replaces.as_deref()),
                    &mut record,
                )?;
            }
        }
        // A claim can be wrong, or one of many like it: the text must be new all the same.
        if let Some(item) = known.iter().find(|item| {
            claim.is_some()
                && item.says(&body, &stance)
                && item.stance.terms.likeness(&stance.terms) >= 0.9
        }) && let Some(admission) = self.absorb(item, &finding, &projects, &mut record)?
        {
            return Ok(admission);
        }
        self.store.save(&record, Owed::Folder)?;
        if let Relation::Conflict { proposal: Some(old), path: None, .. } = &record.relation {
            library
                .proposals
                .retain(|item| !matches!(&item.origin, Origin::Proposal { id, .. } if id == old));
        }
        library.proposals.push(Arc::new(Known::of(&record)));
        Ok(Admission::New(record.id))
    }

    /// Takes out the undecided proposal that rests on this signature alone, since the person has
    /// taken it back or written it down. Gives its title.
    pub fn withdraw(&self, signature: &str) -> Result<Option<String>, Error> {
        let sql = "SELECT data FROM proposals
                   WHERE status IN ('pending', 'waiting') AND data -> 'signatures' = json_array(?)";
        let Some(record) = self.store.documents::<Record>(sql, [signature])?.pop() else {
            return Ok(None);
        };
        let title = record.title.clone();
        self.supersede(record, "taken back, or written into a rules file".to_owned())?;
        Ok(Some(title))
    }

    fn supersede(&self, mut record: Record, reason: String) -> Result<(), Error> {
        // The folder goes, so the person's edits are kept here.
        let _ = self.read_text(&mut record);
        (record.status, record.reason) = (Status::Superseded, Some(reason));
        record.text = clean(&record.text);
        self.store.save(&record, Owed::Folder)
    }

    /// Gives a finding's evidence to the item that says the same. `None` if it is news after all.
    fn absorb(
        &self,
        item: &Known,
        finding: &Finding,
        projects: &[&str],
        new: &mut Record,
    ) -> Result<Option<Admission>, Error> {
        let id = match &item.origin {
            Origin::Proposal { id, .. } => id,
            Origin::Rule(path) | Origin::Skill { path, .. } => {
                return Ok(Some(Admission::Dropped(format!(
                    "already known: {} says it",
                    path.display()
                ))));
            }
        };
        let mut old = self.store.record(id)?;
        Ok(Some(match old.status {
            Status::Pending | Status::Waiting => {
                old.add_signatures(&finding.signatures);
                let added = old.add_evidence(&finding.evidence);
                old.fit_to_evidence();
                self.store.save(&old, Owed::Folder)?;
                if added.is_empty() { Admission::Nothing } else { Admission::MoreEvidence(old.id) }
            }
            Status::Approved if !old.is_in_force() => return Ok(None),
            Status::Approved if projects.iter().all(|project| item.applies_to(&[project])) => {
                let by_person = finding.evidence.iter().any(|quote| quote.speaker == Speaker::User);
                for quote in finding
                    .evidence
                    .iter()
                    .filter(|quote| !by_person || quote.speaker == Speaker::User)
                {
                    self.store.add_repeat(id, quote)?;
                }
                Admission::Dropped(format!("already known: it is installed as {id}"))
            }
            // Installed for one project and needed in another, it is the person's own.
            Status::Approved => {
                new.add_evidence(&old.evidence);
                new.fit_to_evidence();
                return Ok(None);
            }
            Status::Merged | Status::Superseded => return Ok(None),
            status => Admission::Dropped(format!("{status} before, as {id}")),
        }))
    }

    /// Of two undecided proposals the later word stands; anything installed is the person's call.
    fn contradict(&self, item: &Known, record: &mut Record) -> Result<Option<Admission>, Error> {
        let text = clean(&item.text);
        record.relation = match &item.origin {
            Origin::Rule(path) => {
                Relation::Conflict { text, path: Some(path.clone()), proposal: None }
            }
            Origin::Skill { path, .. } => {
                let text =
                    text.split_once("\n\n").map_or(text.clone(), |(_, body)| body.to_owned());
                Relation::Conflict { text, path: Some(path.clone()), proposal: None }
            }
            Origin::Proposal { id, .. } => {
                let old = self.store.record(id)?;
                if old.status != Status::Approved && !old.status.is_undecided() {
                    return Ok(None);
                }
                if old.last_seen() > record.last_seen() {
                    return Ok(Some(Admission::Dropped(format!(
                        "the person later said otherwise, in {id}"
                    ))));
                }
                let path = old
                    .installed
                    .as_ref()
                    .and_then(|installed| installed.paths().into_iter().next());
                if old.status.is_undecided() {
                    self.supersede(old, format!("contradicted by {}", record.id))?;
                }
                Relation::Conflict { text, path, proposal: Some(id.clone()) }
            }
        };
        Ok(None)
    }
}

/// Whether an item is in force or may come into force.
fn is_live(item: &Known) -> bool {
    !matches!(
        item.origin,
        Origin::Proposal { status: Status::Rejected | Status::Dismissed | Status::Retired, .. }
    )
}
