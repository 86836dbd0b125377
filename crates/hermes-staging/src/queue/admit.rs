//! Enters a finding in the queue, if it is news.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hermes_core::artifact::lesson::{Finding, Quote, Scope};
use hermes_core::artifact::safety::{Hazard, check_installable};
use hermes_core::evidence::check::Relation;
use hermes_core::redact::redact;
use hermes_core::text::stance::Stance;
use hermes_core::text::{clean, headline};

use super::catalog::Catalog;
use super::compare::{Claim, Comparison, claimed, compare};
use super::new_record::id_of;
use super::record::{Opposition, Record, Source, Standing};
use super::repeat::Repeat;
use super::transaction::Transaction;
use crate::{DropReason, Existing, Origin, Status, same_project};

/// What a run has found, and what it has learned no longer holds.
#[derive(Debug, Clone)]
pub struct Findings {
    /// The run.
    pub batch: Batch,
    /// The lessons.
    pub candidates: Vec<Candidate>,
    /// The signatures of instructions that the person has taken back or written down.
    pub void_signatures: Vec<String>,
}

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
    /// It is a new proposal.
    New(String),
    /// It added evidence to an undecided proposal.
    MoreEvidence(String),
    /// It added nothing to an undecided proposal.
    Nothing,
    /// It was dropped, for this reason.
    Dropped(DropReason),
}

fn make_safe(finding: &mut Finding) -> Result<(), Hazard> {
    finding.body = redact(&finding.body).replace("\r\n", "\n");
    finding.description = redact(&finding.description).into_owned();
    (finding.title, finding.name) = (clean(&finding.title), clean(&finding.name));
    check_installable(&format!("{}\n{}", finding.description, finding.body))
}

/// Whether a quote is, or is a part of, one of these from the same round.
fn is_among(quote: &Quote, others: &[Quote]) -> bool {
    let overlaps =
        |other: &Quote| other.text.contains(&quote.text) || quote.text.contains(&other.text);
    others.iter().any(|other| other.place.round == quote.place.round && overlaps(other))
}

impl Transaction<'_> {
    pub(super) fn admit_all(&mut self, findings: Findings) {
        findings.void_signatures.iter().for_each(|signature| self.withdraw(signature));
        if findings.candidates.is_empty() {
            return;
        }
        let mut catalog = Catalog::new(self);
        for candidate in findings.candidates {
            let title = candidate.finding.title.clone();
            let admission = self.admit(&mut catalog, &findings.batch, candidate);
            self.admissions.push((title, admission));
        }
    }

    fn admit(&mut self, catalog: &mut Catalog, batch: &Batch, candidate: Candidate) -> Admission {
        let Candidate { mut finding, mut claim } = candidate;
        if let Err(hazard) = make_safe(&mut finding) {
            return Admission::Dropped(DropReason::Unsafe(hazard));
        }
        let mut record = self.new_record(&finding, batch);
        if let Some(old) = self.found_by_a_model(&record, catalog) {
            let is_cited =
                |quote: &Quote| old.evidence.iter().any(|own| own.place.round == quote.place.round);
            if record.evidence.iter().all(is_cited) {
                return Admission::Dropped(DropReason::FoundByModel(old.id.clone()));
            }
            claim = catalog.proposal(&old.id).map(|item| (item, Relation::Same, None));
        }
        let stance = Stance::of(&record.lesson());
        // A model may file the reverse of a lesson as one more sighting of it.
        if let Some((item, how @ Relation::Same, _)) = &mut claim
            && item.opposes(&stance)
        {
            *how = Relation::Conflicts;
        }
        let mut known = catalog.related(self, &record, &stance);
        let narrower = claimed(claim.as_ref(), Relation::Extends)
            .filter(|item| !item.opposes(&stance))
            .and_then(|item| self.rule_to_widen(item, &record));
        if let Some(old) = narrower.map(|at| self.get(at)) {
            record.inherit(old);
            self.fit_to_evidence(&mut record);
            known.retain(|item| item.origin.id() != Some(&old.id));
        }
        let Comparison { same, contradicted } =
            compare(&record, &stance, claim.as_ref(), &known, &self.files);

        let may_edit = match self.weigh_repeat(&same, &mut record) {
            Repeat::Settled(admission) => return with_hint(admission, contradicted),
            Repeat::NeededElsewhere => false,
            Repeat::News => true,
        };
        let namesake = known.iter().find(|item| self.is_in_the_way(item, &record));
        // A second skill of one name could not be installed, even to contradict the first.
        if let Some(item) =
            claimed(claim.as_ref(), Relation::Extends).or(namesake).filter(|_| may_edit)
        {
            self.make_edit(
                item,
                claim.as_ref().and_then(|(_, _, replaces)| replaces.as_deref()),
                &mut record,
            );
        }
        match contradicted {
            Some(item) if record.is_edit() => record.notes.push(format!(
                "It contradicts “{}”; take out what no longer holds before you approve.",
                headline(&clean(&item.text), 80)
            )),
            Some(item) => {
                if claimed(claim.as_ref(), Relation::Conflicts).is_some() {
                    record
                        .oppositions
                        .push(Opposition { own: record.lesson(), other: clean(item.body()) });
                }
                if let Some(dropped) = self.weigh_against(item, &record, catalog) {
                    return dropped;
                }
            }
            None => {}
        }
        catalog.add(&record);
        let id = record.id.clone();
        if let Some(at) = narrower {
            self.replace_by(catalog, at, &id, "reworded as");
        }
        self.insert(record);
        Admission::New(id)
    }

    /// A model's proposal that rests on the same words as an offline finding. A round can hold
    /// several lessons, so sharing the round is not enough.
    fn found_by_a_model(&self, record: &Record, catalog: &Catalog) -> Option<&Record> {
        let rests_on_it = |old: &&Record| {
            let in_its_rounds = record.evidence.iter().filter(|quote| {
                old.evidence.iter().any(|own| own.place.round == quote.place.round)
            });
            let (shared, others): (Vec<_>, Vec<_>) =
                in_its_rounds.partition(|quote| is_among(quote, &old.evidence));
            !shared.is_empty() && shared.len() >= others.len()
        };
        let quoting =
            record.evidence.iter().flat_map(|quote| catalog.quoting.with_key(&quote.place.round.0));
        let by_model = BTreeSet::from_iter(quoting).into_iter().map(|at| self.get(at));
        by_model.filter(|_| record.source == Source::Offline).find(rests_on_it)
    }

    /// The undecided rule whose place a wider wording takes, unless the person has touched it. The
    /// new text gets an id of its own, so nobody approves words that they have not seen.
    fn rule_to_widen(&self, item: &Existing, record: &Record) -> Option<usize> {
        self.position(item.origin.id()?).filter(|at| {
            let old = self.get(*at);
            old.standing.is_undecided()
                && old.source == Source::Model
                && old.rating.is_none()
                && old.id == id_of(&old.lesson())
                && !(old.is_skill() || record.is_skill() || old.lesson() == record.lesson())
        })
    }

    /// Of two opposite proposals the later word stands; anything installed is the person's call.
    fn weigh_against(
        &mut self,
        item: &Existing,
        record: &Record,
        catalog: &mut Catalog,
    ) -> Option<Admission> {
        let Origin::Proposal { id, .. } = &item.origin else { return None };
        let at = self.position(id)?;
        let old = self.get(at);
        // One project's exception does not speak for other projects.
        let overrules = |a: &Record, b: &Record| {
            let was_seen_in = |project: &&str| {
                a.projects().iter().any(|own| same_project(own, project, &self.files))
            };
            (a.scope == Scope::User && b.scope == Scope::User)
                || b.projects().iter().all(was_seen_in)
        };
        let last_word = |record: &Record| {
            record.last_seen().or((record.source == Source::Person).then_some(record.created))
        };
        let is_later = last_word(record) >= last_word(old);
        if !is_later
            && overrules(old, record)
            && (old.standing.is_queued() || old.status() == Status::Approved)
        {
            return Some(Admission::Dropped(DropReason::Overruled(id.clone())));
        }
        let is_as_sure = record.standing.is_queued() || !old.standing.is_queued();
        // Superseding a merged rule would lose its other lines.
        if is_later
            && is_as_sure
            && old.standing.is_undecided()
            && overrules(record, old)
            && !old.has_several_rules()
        {
            self.replace_by(catalog, at, &record.id, "contradicted by");
        }
        None
    }

    fn replace_by(&mut self, catalog: &mut Catalog, at: usize, by: &str, how: &str) {
        catalog.forget(&self.get(at).id);
        self.update_unlogged(at).standing =
            Standing::Superseded { by: Some(by.to_owned()), reason: format!("{how} {by}") };
    }

    /// Whether an item is a skill of the same name, where the record's agents would find both.
    fn is_in_the_way(&self, item: &Existing, record: &Record) -> bool {
        let Origin::Skill { path, .. } = &item.origin else { return false };
        let project = item.project.as_deref().map(Path::new);
        record.is_skill()
            && path.ends_with(Path::new(&record.name).join("SKILL.md"))
            && project.is_none() == (record.scope == Scope::User)
            && record.hosts.iter().any(|host| self.files.loads(*host, path, project))
    }
}

/// A repeat of an installed rule shows that another installed one is in its way.
fn with_hint(admission: Admission, contradicted: Option<&Arc<Existing>>) -> Admission {
    match (admission, contradicted.map(|item| &item.origin)) {
        (Admission::Dropped(reason), Some(Origin::Proposal { id, status: Status::Approved })) => {
            Admission::Dropped(DropReason::AlsoContradicted(Box::new(reason), id.clone()))
        }
        (admission, _) => admission,
    }
}
