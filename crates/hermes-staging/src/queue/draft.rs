//! Writes a finding up as a proposal: its name, its text, its scope and its hosts.

use std::path::Path;

use hermes_core::artifact::lesson::{Finding, Scope};
use hermes_core::artifact::safety::machine_path;
use hermes_core::artifact::skill::{Skill, slug};
use hermes_core::text::{fingerprint, one_line};

use crate::install::project::same_project;
use crate::queue::record::{Basis, Record};
use crate::{Batch, Error, Queue, Status};

impl Queue<'_> {
    pub(crate) fn new_record(&self, finding: &Finding, batch: &Batch) -> Result<Record, Error> {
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
            relation: Basis::New,
            rating: None,
            reason: None,
            installed: None,
        };
        record.add_evidence(&finding.evidence);
        record.fit_to_evidence();
        Ok(record)
    }
}

impl Record {
    /// Sets the hosts and the scope that the evidence calls for and that those hosts have.
    pub(crate) fn fit_to_evidence(&mut self) {
        if !self.host_bound || self.hosts.is_empty() {
            self.hosts.extend(self.evidence.iter().map(|quote| quote.place.host));
        }
        self.hosts.sort();
        self.hosts.dedup();
        if self.is_edit() {
            return;
        }
        let projects = self.projects();
        if projects
            .first()
            .is_none_or(|first| !projects.iter().all(|other| same_project(first, other)))
        {
            self.scope = Scope::User;
        } else if self.scope == Scope::Project && machine_path(&self.text).is_some() {
            self.scope = Scope::Local;
        }
        if let Some(host) = self
            .hosts
            .iter()
            .find(|host| !crate::install::hosts::has_scope(**host, self.scope, self.is_skill()))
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
