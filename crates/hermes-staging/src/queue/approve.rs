//! Approval: checks the text again, and works out which files it goes into.

use std::path::{Path, PathBuf};

use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::safety::{check_installable, machine_path};
use hermes_core::artifact::skill::Skill;
use hermes_core::text::one_line;
use hermes_core::text::terms::Terms;
use hermes_core::{Host, artifact::rules};

use crate::OsDisk;
use crate::Places;
use crate::install::change::Change;
use crate::queue::edit::fault_of_edit;
use crate::queue::record::{Basis, Installation, Record};
use crate::store::journal::FieldChange;
use crate::{Decision, Error, Queue, Status, files};
use hermes_core::disk::Disk;

/// Hermes Agent cuts a rules file at this many characters; Codex allows 32 KiB in all.
const LOADED_BYTES: usize = 20_000;

/// A person's choices when approving. The default installs as proposed.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Approval {
    /// The agents to install for; none means those that the evidence came from.
    pub hosts: Vec<Host>,
    /// In place of the proposed scope.
    pub scope: Option<Scope>,
    /// The project's folder, in place of the session's.
    pub directory: Option<PathBuf>,
    /// Apply a stale proposal to its target as that is now.
    pub force: bool,
    /// Keep the lesson of ours that a proposal contradicts, or bring back one that it superseded.
    pub keep_both: bool,
}

impl Approval {
    pub(crate) fn hosts_for(&self, record: &Record) -> Vec<Host> {
        if self.hosts.is_empty() { record.hosts.clone() } else { self.hosts.clone() }
    }
}

pub(crate) struct Plan {
    pub installation: Installation,
    /// The lessons of ours that it takes the place of.
    replaced: Vec<Record>,
    pub notes: Vec<String>,
}

impl Record {
    /// The file that it edits or contradicts, if that no longer says what it did.
    pub(crate) fn changed_target(&self) -> Option<&Path> {
        let now = |path| one_line(&files::read_text(path).unwrap_or_default());
        match &self.relation {
            Basis::Edit { path, base }
                if now(path) != one_line(base.trim_start_matches('\u{feff}')) =>
            {
                Some(path)
            }
            Basis::Conflict { path: Some(path), text, .. }
                if !now(path).contains(&one_line(text)) =>
            {
                Some(path)
            }
            _ => None,
        }
    }
}

impl Queue<'_> {
    /// Installs proposals. Nothing is written unless all of them pass their checks.
    pub fn approve(&self, ids: &[String], approval: &Approval) -> Result<Decision, Error> {
        let records = self.undecided(ids, "approved")?;
        records.iter().try_for_each(|record| self.plan(record, approval).map(drop))?;
        let (step, mut decision) = (self.next_step()?, Decision::new("approve"));
        // Each was found fresh above; only those before it can have changed its target since.
        let approval = Approval { force: true, ..approval.clone() };
        for record in &records {
            if let Err(error) = self.install(record, &approval, step, &mut decision) {
                if !decision.ids.is_empty() {
                    // The first failure is the one to report.
                    let _ = self.undo(None);
                }
                return Err(error);
            }
        }
        decision.ids = records.into_iter().map(|record| record.id).collect();
        decision.notes.extend(self.budget_warning(&decision.written)?);
        decision.notes.dedup();
        self.fill()?;
        Ok(decision)
    }

    fn install(
        &self,
        record: &Record,
        approval: &Approval,
        step: i64,
        decision: &mut Decision,
    ) -> Result<(), Error> {
        let Plan { installation, replaced, mut notes } = self.plan(record, approval)?;
        let mut entry = self.entry("approve");
        replaced.iter().try_for_each(|old| self.add_retirement(old, &mut entry))?;
        if approval.keep_both {
            notes.extend(self.revive(record, &mut entry)?);
        }
        entry.changes.extend(installation.changes.iter().cloned());
        let edits = [
            FieldChange::Status(record.status, Status::Approved),
            FieldChange::Installed(None, Some(installation)),
        ];
        entry.edits.extend(edits.map(|edit| (record.id.clone(), edit)));
        self.commit(step, &entry)?;
        decision.notes.extend(notes);
        decision.add(&entry);
        Ok(())
    }

    pub(crate) fn plan(&self, record: &Record, approval: &Approval) -> Result<Plan, Error> {
        let unfit = |cause: String| Error::Unfit { path: self.text_path(record), cause };
        if let Some(path) = record.changed_target().filter(|_| !approval.force) {
            return Err(Error::Stale { id: record.id.clone(), path: path.to_owned() });
        }
        let (scope, hosts) = (approval.scope.unwrap_or(record.scope), approval.hosts_for(record));
        let new_text = if record.is_edit() { record.lesson() } else { record.text.clone() };
        check_installable(&new_text).map_err(|hazard| unfit(hazard.to_string()))?;
        if new_text.trim().is_empty() {
            return Err(unfit("it adds no text".to_owned()));
        }
        if let Some(path) = machine_path(&new_text).filter(|_| scope == Scope::Project) {
            return Err(unfit(format!(
                "it names {path}, which is not for the team's files; use --scope local or user"
            )));
        }
        let mut notes = Vec::new();
        let project = match record.is_edit() {
            true => record.proposed_project().map(PathBuf::from),
            false => project_for(record, scope, approval)?,
        };
        let project = project.as_deref();
        let changes = match &record.relation {
            Basis::Edit { .. }
                if scope != record.scope
                    || hosts.iter().any(|host| !record.hosts.contains(host)) =>
            {
                return Err(Error::Usage(
                    "an edit goes to the skill that it edits; approve it without --to and --scope",
                ));
            }
            Basis::Edit { path, base } => match fault_of_edit(base, &record.text) {
                Some(fault) => return Err(unfit(fault.to_string())),
                None => self.edit_changes((path, base), &record.text, project)?,
            },
            _ if record.is_skill() => {
                let skill = Skill::parse(&record.text).map_err(|error| unfit(error.to_string()))?;
                self.skill_changes(&skill.name, &record.text, &hosts, scope, project)?
            }
            _ => self.rule_changes(record.text.trim(), &hosts, scope, project, &mut notes)?,
        };
        if let Some(host) =
            hosts.iter().find(|host| record.host_bound && !record.hosts.contains(host))
        {
            notes.push(format!("This lesson is about another agent, and may mislead {host}."));
        }
        let project = project.map(|root| root.to_string_lossy().into_owned());
        let installation = Installation { time: self.now, scope, project, hosts, changes };
        let replaced =
            self.settle_conflict(record, &installation, approval.keep_both, &mut notes)?;
        Ok(Plan { installation, replaced, notes })
    }

    fn skill_changes(
        &self,
        name: &str,
        text: &str,
        hosts: &[Host],
        scope: Scope,
        project: Option<&Path>,
    ) -> Result<Vec<Change>, Error> {
        let mut changes: Vec<Change> = Vec::new();
        let mut folders = Vec::new();
        for &host in hosts {
            let skills = self.folders.skills_target(host, scope, project)?;
            let folder = skills.join(name);
            // Hosts find skills at any depth, and refuse or shadow two of one name.
            let namesake = OsDisk
                .files_under(&skills, "SKILL.md")
                .into_iter()
                .find(|file| file.parent().is_some_and(|parent| parent.ends_with(name)));
            if let Some(taken) =
                namesake.or_else(|| folder.symlink_metadata().is_ok().then(|| folder.clone()))
            {
                return Err(Error::Occupied(taken));
            }
            if !folders.contains(&files::resolve(&skills)) {
                folders.push(files::resolve(&skills));
                changes.push(Change::File {
                    path: folder.join("SKILL.md"),
                    before: None,
                    after: Some(text.to_owned()),
                });
            }
        }
        Ok(changes)
    }

    fn rule_changes(
        &self,
        text: &str,
        hosts: &[Host],
        scope: Scope,
        project: Option<&Path>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Change>, Error> {
        let mut changes: Vec<Change> = Vec::new();
        for &host in hosts {
            let target = self.folders.rules_target(host, scope, project)?;
            let (file, shown) = (files::read(&target.path)?, target.path.display().to_string());
            if file.as_ref().is_some_and(|file| rules::has_rule(file, text)) {
                notes.push(format!("{shown} has this rule already."));
                continue;
            }
            if changes
                .iter()
                .any(|change| files::resolve(change.path()) == files::resolve(&target.path))
            {
                continue;
            }
            if target.preamble == Some(rules::HERMES_PERSONA) {
                notes.push(format!(
                    "Any text in {shown} replaces Hermes Agent's default persona, so the file starts with a short form of it."
                ));
            } else if target.preamble.is_some() {
                notes.push(format!(
                    "With a new {shown}, OpenCode and Hermes Agent stop loading CLAUDE.md, so the file starts by pointing to it."
                ));
            }
            if scope == Scope::Local && file.is_none() {
                notes.push(format!("{shown} is for you alone: keep it out of git."));
            }
            let preamble = target.preamble.map(str::to_owned);
            let change = Change::Rule {
                path: target.path,
                text: text.to_owned(),
                preamble,
                add: true,
                spot: None,
            };
            let size = change.preview(file.as_deref())?.map_or(0, |after| after.len());
            if size > LOADED_BYTES
                && hermes_core::hosts::agent(host).instructions.limit
                    != hermes_core::hosts::Limit::None
            {
                notes.push(format!("{shown} is {size} bytes long; {host} may not load all of it."));
            }
            changes.push(change);
        }
        Ok(changes)
    }

    /// Warns when our rules in one prompt, the person's own and one project's, pass the budget.
    fn budget_warning(&self, written: &[PathBuf]) -> Result<Option<String>, Error> {
        let approved = self.store.records_with(Status::Approved)?;
        let rules: Vec<_> = approved
            .iter()
            .filter(|r| !r.is_skill())
            .filter_map(|r| Some((r, r.installed.as_ref()?)))
            .collect();
        let touched =
            |installed: &Installation| installed.paths().iter().any(|path| written.contains(path));
        let hosts: Vec<Host> =
            rules.iter().filter(|(_, i)| touched(i)).flat_map(|(_, i)| i.hosts.clone()).collect();
        let loaded = |installed: &Installation| {
            touched(installed)
                || (installed.scope == Scope::User
                    && installed.hosts.iter().any(|host| hosts.contains(host)))
        };
        let tokens: u64 = rules
            .iter()
            .filter(|(_, installed)| loaded(installed))
            .map(|(rule, _)| rule.prompt_tokens())
            .sum();
        let budget = self.limits.rule_tokens;
        Ok((tokens > budget).then(|| {
            format!(
                "Approved rules now add about {tokens} tokens to every request, \
                over the budget of {budget}. `impact` shows which to retire."
            )
        }))
    }

    /// Refuses to go on if a rule that is to be removed was reworded in its file.
    pub(crate) fn refuse_if_reworded(&self, change: &Change) -> Result<(), Error> {
        let Change::Rule { path, text, add: false, .. } = change else { return Ok(()) };
        let file = files::read(path)?.unwrap_or_default();
        if rules::has_rule(&file, text) {
            return Ok(());
        }
        let others: Vec<String> =
            self.store.records_with(Status::Approved)?.iter().map(|r| one_line(&r.text)).collect();
        let reworded = rules::block_entries(&file).iter().any(|entry| {
            !others.contains(&one_line(entry)) && Terms::of(entry).likeness(&Terms::of(text)) >= 0.4
        });
        if reworded { Err(Error::Changed(path.clone())) } else { Ok(()) }
    }
}

fn project_for(
    record: &Record,
    scope: Scope,
    approval: &Approval,
) -> Result<Option<PathBuf>, Error> {
    let project = approval.directory.clone().or_else(|| record.project.as_ref().map(PathBuf::from));
    match project {
        _ if scope == Scope::User => Ok(None),
        Some(project) if project.is_absolute() && project.is_dir() => Ok(Some(project)),
        project => Err(Error::NoProject(project)),
    }
}
