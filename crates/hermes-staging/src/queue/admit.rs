//! Enters a finding in the queue, if it is news.

use std::path::Path;
use std::sync::Arc;

use hermes_core::artifact::lesson::{Finding, Scope};
use hermes_core::artifact::safety::{Hazard, check_installable};
use hermes_core::evidence::check::Relation;
use hermes_core::redact::redact;
use hermes_core::text::{clean, headline};

use crate::Places;
use crate::queue::compare::{Claim, Comparison, claimed, compare};
use crate::queue::record::{Basis, Record, Unwritten};
use crate::queue::repeat::Repeat;
use crate::{Catalog, Error, Existing, Origin, Queue, Status};

/// A finding, with what a model said about how it bears on a known item.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// The finding.
    pub finding: Finding,
    /// What the model said.
    pub claim: Option<Claim>,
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

fn make_safe(finding: &mut Finding) -> Result<(), Hazard> {
    finding.body = redact(&finding.body).replace("\r\n", "\n");
    finding.description = redact(&finding.description).into_owned();
    (finding.title, finding.name) = (clean(&finding.title), clean(&finding.name));
    check_installable(&format!("{}\n{}", finding.description, finding.body))
}

impl Queue<'_> {
    /// Enters a finding. Call it inside the transaction that marks the finding's rounds.
    pub fn admit(
        &self,
        catalog: &mut Catalog,
        batch: &Batch,
        candidate: Candidate,
    ) -> Result<Admission, Error> {
        let Candidate { mut finding, claim } = candidate;
        if let Err(hazard) = make_safe(&mut finding) {
            return Ok(Admission::Dropped(hazard.to_string()));
        }
        let mut record = self.new_record(&finding, batch)?;
        let known = catalog.all(&Vec::from_iter(record.projects()));
        let Comparison { same, contradicted } = compare(&record, claim.as_ref(), &known);

        let may_edit = match self.weigh_repeat(&same, &mut record)? {
            Repeat::Settled(admission) => {
                return match contradicted {
                    Some(item) => self.note_conflict_of_repeat(item, admission),
                    None => Ok(admission),
                };
            }
            Repeat::NeededElsewhere => false,
            Repeat::News => true,
        };
        let namesake = known.iter().find(|item| self.is_in_the_way(item, &record));
        // A second skill of one name could not be installed, even to contradict the first.
        if let Some(item) =
            claimed(claim.as_ref(), Relation::Extends).or(namesake).filter(|_| may_edit)
        {
            let replaces = claim.as_ref().and_then(|(_, _, replaces)| replaces.as_deref());
            self.make_edit(item, replaces, &mut record)?;
        }
        match contradicted {
            Some(item) if record.is_edit() => record.notes.push(format!(
                "It contradicts “{}”; take out what no longer holds before you approve.",
                headline(&clean(&item.text), 80)
            )),
            Some(item) => {
                if let Some(admission) = self.contradict(item, &mut record)? {
                    return Ok(admission);
                }
            }
            None => {}
        }
        self.store.save(&record, Unwritten::Folder)?;
        if let Basis::Conflict { proposal: Some(old), .. } = &record.relation
            && self.store.record(old)?.status == Status::Superseded
        {
            catalog
                .proposals
                .retain(|item| !matches!(&item.origin, Origin::Proposal { id, .. } if id == old));
        }
        catalog.proposals.push(Arc::new(Existing::of(&record)));
        Ok(Admission::New(record.id))
    }

    /// Whether an item is a skill of the same name, where the record's agents would find both.
    fn is_in_the_way(&self, item: &Existing, record: &Record) -> bool {
        let Origin::Skill { path, .. } = &item.origin else { return false };
        let project = item.project.as_deref().map(Path::new);
        record.is_skill()
            && path.ends_with(Path::new(&record.name).join("SKILL.md"))
            && project.is_none() == (record.scope == Scope::User)
            && record.hosts.iter().any(|host| self.folders.loads(*host, path, project))
    }

    /// Takes out the undecided proposal that rests on this signature alone, since the person has
    /// taken it back or written it down. Gives its title.
    pub fn withdraw(&self, signature: &str) -> Result<Option<String>, Error> {
        let sql = "SELECT data FROM proposals
                   WHERE status IN ('pending', 'waiting') AND data -> 'signatures' = json_array(?)";
        let Some(record) = self.store.documents::<Record>(sql, [signature])?.pop() else {
            return Ok(None);
        };
        let reason = "taken back, or written into a rules file".to_owned();
        Ok(Some(self.supersede(record, reason)?.title))
    }
}
