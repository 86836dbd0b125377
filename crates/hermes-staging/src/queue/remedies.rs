//! What an audit proposes: to remove a line of the person's, or to give one a trigger.

use std::path::PathBuf;

use hermes_core::artifact::lesson::{Kind, Scope};
use hermes_core::text::{clean, headline};
use serde::{Deserialize, Serialize};

use super::approve::Approved;
use super::conflicts::removal;
use super::new_record::id_of;
use super::record::{Source, Standing, TITLE_CHARS};
use super::transaction::Transaction;
use crate::install::Site;
use crate::{Error, Flaw, FlawKind, Record};

/// Lines to take out of an instruction file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Remedy {
    kind: FlawKind,
    site: Option<PathBuf>,
    path: PathBuf,
    lines: String,
    index: usize,
}

impl Remedy {
    pub fn diff(&self) -> String {
        removal(&self.path, &self.lines, self.index)
    }

    /// Whether the files alone show that it is called for.
    fn is_plain(&self) -> bool {
        matches!(self.kind, FlawKind::Duplicate | FlawKind::MissingPath)
    }
}

impl Flaw {
    /// The id that the proposal of its remedy has.
    pub fn remedy_id(&self) -> Option<String> {
        let (statement, _) = self.remedy.as_ref()?;
        Some(id_of(&format!("{:?} {} {}", self.kind, statement.path.display(), statement.text)))
    }
}

impl Transaction<'_> {
    /// Stages what is new, and withdraws the removals of lines that are no longer there to remove.
    pub(super) fn stage_remedies(&mut self, site: Site, flaws: &[Flaw]) {
        let is_outdated = |(_, record): &(usize, &Record)| {
            let remedy = record
                .remedy
                .as_ref()
                .filter(|own| own.site.is_none() || own.site.as_deref() == site);
            record.standing.is_undecided()
                && remedy.is_some_and(|own| self.lines_now(&record.id, own).is_none())
        };
        for at in Vec::from_iter(self.records().filter(is_outdated).map(|(at, _)| at)) {
            self.update_unlogged(at).standing =
                Standing::Superseded { by: None, reason: "the file has been mended".into() };
        }
        for record in Vec::from_iter(flaws.iter().filter_map(|flaw| self.remedy_record(flaw))) {
            match self.position(&record.id).map(|at| (at, self.get(at).clone())) {
                None => drop(self.insert(record)),
                Some((at, old))
                    if matches!(old.standing, Standing::Applied | Standing::Superseded { .. }) =>
                {
                    *self.update_unlogged(at) = Record {
                        sequence: old.sequence,
                        name: old.name,
                        batch: old.batch,
                        ..record
                    };
                }
                Some(_) => {}
            }
        }
    }

    fn remedy_record(&self, flaw: &Flaw) -> Option<Record> {
        let ((statement, trigger), now) = (flaw.remedy.as_ref()?, self.state.context.now);
        let day = jiff::Timestamp::from_millisecond(now)
            .unwrap_or_default()
            .strftime("%Y-%m-%d")
            .to_string();
        let mut record = Record::blank(
            flaw.remedy_id()?,
            Kind::Principle,
            Source::Audit,
            format!("{day}/audit"),
            now,
        );
        let site = statement.site.as_deref();
        record.project = site.map(|checkout| self.project_of(checkout));
        record.scope = if site.is_some() { Scope::Project } else { Scope::User };
        record.hosts = self.loaders(std::slice::from_ref(&statement.path), site);
        let found = self.files.folders.found(&self.files);
        if record.hosts.iter().any(|host| found.contains(host)) {
            record.hosts.retain(|host| found.contains(host));
        }
        let (title, text) = match trigger {
            Some(_) => ("A trigger for", &statement.text),
            None => ("Remove", &flaw.text),
        };
        record.title = headline(&clean(&format!("{title} “{}”", statement.text)), TITLE_CHARS);
        (record.text, record.trigger) = (format!("{}\n", clean(text)), trigger.clone());
        record.notes.extend(trigger.as_ref().map(|_| flaw.text.clone()));
        if trigger.is_none() {
            let ((lines, index), path) = (statement.lines.clone()?, statement.path.clone());
            record.remedy =
                Some(Remedy { kind: flaw.kind, site: statement.site.clone(), path, lines, index });
        }
        Some(record)
    }

    /// The lines as the file has them now. The last copy of a duplicate must not go, for one.
    fn lines_now(&self, id: &str, remedy: &Remedy) -> Option<(String, usize)> {
        let now = self.inspect(remedy.site.as_deref().unwrap_or(&self.files.folders.user));
        if remedy.is_plain() {
            return now
                .flaws
                .into_iter()
                .find(|flaw| flaw.remedy_id().as_deref() == Some(id))?
                .remedy?
                .0
                .lines;
        }
        let in_its_file = now.statements.into_iter().filter(|own| own.path == remedy.path);
        in_its_file
            .filter_map(|own| own.lines)
            .find(|(lines, _)| lines.trim() == remedy.lines.trim())
    }

    pub(super) fn apply_remedy(
        &mut self,
        at: usize,
        remedy: &Remedy,
        force: bool,
    ) -> Result<Approved, Error> {
        let (record, path) = (self.get(at).clone(), remedy.path.clone());
        let (lines, index) =
            self.lines_now(&record.id, remedy).ok_or_else(|| Error::Changed(path.clone()))?;
        self.files.check_target(&path, remedy.site.as_deref(), force)?;
        self.files.remove_lines(&path, lines, index)?;
        self.update(at).standing = Standing::Applied;
        Ok(Approved {
            hosts: record.hosts,
            files: vec![path],
            conflicts: Vec::new(),
            notes: Vec::new(),
        })
    }
}
