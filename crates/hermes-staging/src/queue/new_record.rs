//! Writes a finding up as a proposal: its id, its name, its text, its scope and its hosts.

use std::path::Path;

use hermes_core::artifact::lesson::{Finding, Kind, Scope};
use hermes_core::artifact::safety::machine_path;
use hermes_core::artifact::skill::{Skill, slug};
use hermes_core::conversation::round::Millis;
use hermes_core::hosts::agent;
use hermes_core::text::{fingerprint, one_line};

use super::record::{Record, Source, Standing};
use super::transaction::Transaction;
use crate::{Batch, same_project};

/// The id of a text. Teammates who learn the same sentence give it the same id.
pub(super) fn id_of(text: &str) -> String {
    fingerprint(&[&one_line(text)])[..8].to_owned()
}

impl Record {
    /// A proposal that says nothing yet.
    pub(super) fn blank(
        id: String,
        kind: Kind,
        source: Source,
        batch: String,
        created: Millis,
    ) -> Self {
        Self {
            name: format!("{kind}-{id}"),
            id,
            sequence: 0,
            kind,
            title: String::new(),
            standing: Standing::Waiting,
            scope: Scope::User,
            hosts: Vec::new(),
            host_bound: false,
            project: None,
            batch,
            created,
            source,
            text: String::new(),
            evidence: Vec::new(),
            signatures: Vec::new(),
            command: None,
            notes: Vec::new(),
            cautions: Vec::new(),
            edits: None,
            oppositions: Vec::new(),
            rating: None,
            trigger: None,
            trusted: Vec::new(),
            is_own_line: false,
            remedy: None,
        }
    }
}

impl Transaction<'_> {
    pub(super) fn free_id(&self, text: &str) -> String {
        let mut id = id_of(text);
        while self.position(&id).is_some() {
            id = id_of(&id);
        }
        id
    }

    /// A folder name from the first of `texts` that gives one, and that its batch does not have.
    pub(super) fn free_name(&self, record: &Record, texts: &[&str]) -> String {
        let Some(name) = texts.iter().map(|text| slug(text)).find(|slug| slug.len() > 2) else {
            return record.name.clone();
        };
        let is_taken = self.has_folder(&record.batch, &name);
        if is_taken { format!("{name}-{}", &record.id[..4]) } else { name }
    }

    pub(super) fn new_record(&self, finding: &Finding, batch: &Batch) -> Record {
        let in_a_project = finding.evidence.iter().filter(|quote| quote.place.project.is_some());
        let project = in_a_project
            .max_by_key(|quote| quote.place.time)
            .and_then(|quote| quote.place.project.clone());
        // A root such as `/app` is also a part of other paths.
        let root = project.as_deref().filter(|root| Path::new(root).components().count() > 2);
        let relative = |text: &str| {
            root.map_or(text.to_owned(), |root| text.replace(&format!("{root}/"), "./"))
        };
        let (body, source) =
            (relative(&finding.body), if batch.by_model { Source::Model } else { Source::Offline });
        let mut record = Record::blank(
            self.free_id(&body),
            finding.kind,
            source,
            batch.name.clone(),
            self.state.context.now,
        );
        record.name = self.free_name(&record, &[&finding.name, &finding.title]);
        record.text = match finding.kind.is_skill() {
            true => Skill {
                name: record.name.clone(),
                description: relative(&finding.description),
                body,
            }
            .render(),
            false => format!("{}\n", body.trim()),
        };
        record.title = relative(&finding.title);
        record.standing =
            finding.held.clone().map_or(Standing::Waiting, |reason| Standing::Held { reason });
        (record.scope, record.host_bound, record.project) =
            (finding.scope, finding.host_bound, project);
        record.cautions.clone_from(&finding.cautions);
        record.trigger.clone_from(&finding.trigger);
        record.command.clone_from(&finding.command);
        record.add_signatures(&finding.signatures);
        record.add_evidence(&finding.evidence);
        self.fit_to_evidence(&mut record);
        record
    }

    /// Sets the hosts and the scope that the evidence calls for and that those hosts have.
    pub(super) fn fit_to_evidence(&self, record: &mut Record) {
        if !record.host_bound || record.hosts.is_empty() {
            record.hosts.extend(record.evidence.iter().map(|quote| quote.place.host));
        }
        record.hosts.sort();
        record.hosts.dedup();
        if record.is_edit() || record.source == Source::Person {
            return;
        }
        let projects = record.projects();
        let is_in =
            |first: &&str| projects.iter().all(|other| same_project(first, other, &self.files));
        let is_shareable = machine_path(&record.text).is_none();
        if !projects.first().is_some_and(is_in) {
            record.scope = Scope::User;
        } else if record.scope == Scope::Project && !is_shareable {
            record.scope = Scope::Local;
        }
        let has_user_rules = |host: &hermes_core::Host| {
            !self.files.locate(*host, agent(*host).instructions.new_files, None).is_empty()
        };
        if record.scope == Scope::User
            && !record.is_skill()
            && record.project.is_some()
            && is_shareable
            && !record.hosts.iter().any(has_user_rules)
        {
            record.scope = Scope::Project;
        }
        let site = record.project.as_deref().map(Path::new);
        let lacks_place = |host: &&hermes_core::Host| match record.is_skill() {
            true => {
                record.scope == Scope::Project && self.files.skill_folders(**host, site).is_empty()
            }
            false => {
                record.scope == Scope::Local
                    && is_shareable
                    && agent(**host).instructions.local_file.is_none()
            }
        };
        // What is one person's in one project never becomes theirs in all.
        if let Some(host) = record.hosts.iter().find(lacks_place) {
            let (what, scope, whom) = match record.is_skill() {
                true => ("skills", Scope::User, "all your projects"),
                false => ("rules", Scope::Project, "the project's shared files"),
            };
            record.notes.push(format!(
                "{host} has no {} scope for {what}, so this is proposed for {whom}.",
                record.scope
            ));
            record.scope = scope;
        }
    }
}
