//! Compares a finding with what is known, and enters it in the queue if it is news.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hermes_core::check::Bearing;
use hermes_core::lesson::{Finding, Scope, Speaker};
use hermes_core::redact::{holds_secret, redact};
use hermes_core::screen::{machine_path, screen};
use hermes_core::skill::{Skill, slug};
use hermes_core::terms::Stance;
use hermes_core::text::{clean, fingerprint, one_line};

use crate::record::{Owed, Record, Relation};
use crate::{Error, HostFolders, Known, Library, Origin, Queue, Status};

/// An edit may replace this much of a skill; more is a rewrite.
const MAX_REPLACED_BYTES: usize = 600;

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

impl Queue<'_> {
    /// Enters a finding. Call it inside the transaction that marks the finding's rounds.
    pub fn admit(
        &self,
        library: &mut Library,
        batch: &Batch,
        candidate: Candidate,
    ) -> Result<Admission, Error> {
        let Candidate { mut finding, claim } = candidate;
        finding.body = redact(&finding.body).replace("\r\n", "\n");
        finding.description = redact(&finding.description).into_owned();
        (finding.title, finding.name) = (clean(&finding.title), clean(&finding.name));
        if let Err(hazard) = screen(&format!("{}\n{}", finding.description, finding.body)) {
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
            let namesake = known.iter().find(|item| {
                record.is_skill() && matches!(&item.origin, Origin::Skill { path, .. } if path.parent().is_some_and(|p| p.ends_with(&record.name)))
            });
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
                    let reason = Some(format!("contradicted by {}", record.id));
                    let mut old = old;
                    // The folder goes, so the person's edits are kept here.
                    let _ = self.read_text(&mut old);
                    self.store.save(
                        &Record {
                            status: Status::Superseded,
                            reason,
                            text: clean(&old.text),
                            ..old
                        },
                        Owed::Folder,
                    )?;
                }
                Relation::Conflict { text, path, proposal: Some(id.clone()) }
            }
        };
        Ok(None)
    }

    /// Turns a new lesson into a small edit of an installed skill, if that may be edited.
    fn make_edit(
        &self,
        item: &Known,
        replaces: Option<&str>,
        record: &mut Record,
    ) -> Result<(), Error> {
        let path = match &item.origin {
            Origin::Skill { path, editable: true } => Some(path.clone()),
            Origin::Proposal { id, .. } => {
                let old = self.store.record(id)?;
                let installed = old
                    .installed
                    .as_ref()
                    .filter(|_| old.is_skill() && old.status == Status::Approved);
                installed.and_then(|installed| installed.paths().into_iter().next())
            }
            _ => None,
        };
        let base = path.as_ref().and_then(|path| std::fs::read_to_string(path).ok());
        // The staged copy would put the skill's secret into our files.
        let Some((path, base)) = path.zip(base).filter(|(_, base)| !holds_secret(base)) else {
            return Ok(());
        };
        let (plain, lesson) =
            (base.trim_start_matches('\u{feff}').replace("\r\n", "\n"), record.lesson());
        let body = Skill::read(&plain, "").body;
        let is_small = |old: &&str| {
            (1..=MAX_REPLACED_BYTES.min(body.len() / 2).max(120)).contains(&old.len())
                && body.contains(*old)
                && plain.matches(*old).count() == 1
        };
        record.text = match replaces.map(str::trim).filter(is_small) {
            Some(old) => plain.replace(old, &lesson),
            None => format!("{}\n\n{lesson}\n", plain.trim_end()),
        };
        record.scope = if item.project.is_some() { Scope::Project } else { Scope::User };
        record.notes.clear();
        record.relation = Relation::Edit { path, base };
        Ok(())
    }

    fn new_record(&self, finding: &Finding, batch: &Batch) -> Result<Record, Error> {
        let latest = finding
            .evidence
            .iter()
            .filter(|quote| quote.place.project.is_some())
            .max_by_key(|quote| quote.place.time);
        let project = latest.and_then(|quote| quote.place.project.clone());
        let relative = |text: &str| match project
            .as_deref()
            .filter(|root| Path::new(root).components().count() > 2)
        {
            Some(root) => text.replace(&format!("{root}/"), "./"),
            None => text.to_owned(),
        };
        let body = relative(&finding.body);
        let taken = |id: &str| {
            self.store
                .value::<u8>("SELECT 1 FROM proposals WHERE id = ?", [id])
                .map(|row| row.is_some())
        };
        let mut id = fingerprint(&[&one_line(&body)])[..8].to_owned();
        while taken(&id)? {
            id = fingerprint(&[&id])[..8].to_owned();
        }
        let mut name = [&finding.name, &finding.title]
            .into_iter()
            .map(|text| slug(text))
            .find(|slug| slug.len() > 2);
        let sql = "SELECT 1 FROM proposals WHERE data ->> 'batch' = ? AND data ->> 'name' = ?";
        if let Some(name) = &mut name
            && self.store.value::<u8>(sql, [&batch.name, &*name])?.is_some()
        {
            name.push_str(&format!("-{}", &id[..4]));
        }
        let name = name.unwrap_or_else(|| format!("{}-{id}", finding.kind));
        let text = if finding.kind.is_skill() {
            Skill { name: name.clone(), description: relative(&finding.description), body }.render()
        } else {
            format!("{}\n", body.trim())
        };
        let mut record = Record {
            id,
            kind: finding.kind,
            title: relative(&finding.title),
            name,
            status: Status::Waiting,
            scope: finding.scope,
            hosts: Vec::new(),
            host_bound: finding.host_bound,
            project,
            batch: batch.name.clone(),
            created: self.now,
            by_model: batch.by_model,
            text,
            evidence: Vec::new(),
            signatures: finding.signatures.clone(),
            command: finding.command.clone(),
            notes: Vec::new(),
            relation: Relation::New,
            rating: None,
            reason: None,
            installed: None,
        };
        record.add_evidence(&finding.evidence);
        record.fit_to_evidence();
        Ok(record)
    }
}

/// Whether an item is in force or may come into force.
fn is_live(item: &Known) -> bool {
    !matches!(
        item.origin,
        Origin::Proposal { status: Status::Rejected | Status::Dismissed | Status::Retired, .. }
    )
}

impl Record {
    /// Sets the hosts and the scope that the evidence calls for and that those hosts have.
    pub(crate) fn fit_to_evidence(&mut self) {
        if !self.host_bound || self.hosts.is_empty() {
            self.hosts = self
                .evidence
                .iter()
                .map(|quote| quote.place.host)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect();
        }
        if matches!(self.relation, Relation::Edit { .. }) {
            return;
        }
        let projects: BTreeSet<&str> =
            self.evidence.iter().filter_map(|quote| quote.place.project_name()).collect();
        if projects.len() != 1 {
            self.scope = Scope::User;
        } else if self.scope == Scope::Project && machine_path(&self.text).is_some() {
            self.scope = Scope::Local;
        }
        if let Some(host) = self
            .hosts
            .iter()
            .find(|host| !HostFolders::has_scope(**host, self.scope, self.is_skill()))
        {
            let what = if self.is_skill() { "skills" } else { "rules" };
            self.notes.push(format!(
                "{host} has no {} scope for {what}, so this is proposed for all your projects.",
                self.scope
            ));
            self.scope = Scope::User;
        }
    }
}
