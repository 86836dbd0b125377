//! Writes a finding up as a proposal: its name, its text, its scope and its hosts.

use std::collections::BTreeSet;
use std::path::Path;

use hermes_core::lesson::{Finding, Scope};
use hermes_core::redact::holds_secret;
use hermes_core::screen::machine_path;
use hermes_core::skill::{Skill, slug};
use hermes_core::text::{fingerprint, one_line};

use crate::project::same_project;
use crate::record::{Record, Relation};
use crate::{Batch, Error, HostFolders, Known, Origin, Queue, Status};

/// An edit may replace this much of a skill; more is a rewrite.
const MAX_REPLACED_BYTES: usize = 600;

impl Queue<'_> {
    /// Turns a new lesson into a small edit of an installed skill, if that may be edited.
    pub(crate) fn make_edit(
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
            self.evidence.iter().filter_map(|quote| quote.place.project.as_deref()).collect();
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
