//! Approval: checks the text again, and settles which agents and which checkout it is for.

use std::path::PathBuf;

use hermes_core::Host;
use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::rules::{item, same_words};
use hermes_core::artifact::safety::{check_installable, machine_path};
use hermes_core::artifact::skill::Skill;
use hermes_core::disk::Disk;
use hermes_core::text::estimate_tokens;

use super::installed::{Form, Located};
use super::record::{Source, Standing};
use super::transaction::Transaction;
use crate::install::Site;
use crate::install::loading::Reader;
use crate::{Conflict, DefaultHosts, Error, Record};

/// A person's choices when approving. The default installs as proposed.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Approval {
    /// The agents to install for; none means the configured ones, or else those that the evidence
    /// came from. An installed lesson gains them.
    pub hosts: Vec<Host>,
    /// Install for every agent on this machine too, leaving out those that cannot load it.
    pub all_hosts: bool,
    /// In place of the proposed scope.
    pub scope: Option<Scope>,
    /// The project's folder, in place of the session's.
    pub directory: Option<PathBuf>,
    /// Apply a stale proposal to its target as that is now, and write to a file that is generated,
    /// lies outside the project, or is too long for an agent.
    pub force: bool,
    /// Keep the lessons of ours that a proposal contradicts, or bring back one that it superseded.
    pub keep_both: bool,
    /// Also remove the person's own lines that it contradicts.
    pub replace: bool,
}

/// What approving one proposal does, besides its changes.
pub(super) struct Approved {
    pub hosts: Vec<Host>,
    pub files: Vec<PathBuf>,
    pub conflicts: Vec<Conflict>,
    /// The notes on where it goes.
    pub notes: Vec<String>,
}

/// Why a lesson's text must not be installed at a scope.
pub(super) fn check_text(record: &Record, scope: Scope) -> Result<(), String> {
    let new_text = if record.is_edit() { record.lesson() } else { record.text.clone() };
    check_installable(&new_text).map_err(|hazard| hazard.to_string())?;
    if new_text.trim().is_empty() {
        return Err("it adds no text".to_owned());
    }
    if let Some(path) = machine_path(&new_text).filter(|_| scope == Scope::Project) {
        return Err(format!(
            "it names {path}, which is not for the team's files; use --scope local or user"
        ));
    }
    let fault = match &record.edits {
        Some(skill) => super::skill_edit::fault_of_edit(&skill.base, &record.text),
        None => record.is_skill().then(|| Skill::parse(&record.text).err()).flatten(),
    };
    fault.map_or(Ok(()), |fault| Err(fault.to_string()))
}

/// Whether two texts differ at most in their first letter's case and their full stop.
fn is_retyped(a: &str, b: &str) -> bool {
    let plain = |text: &str| {
        let mut letters = text.trim().trim_end_matches(['.', '。']).chars();
        String::from_iter(letters.next().into_iter().flat_map(char::to_lowercase).chain(letters))
    };
    same_words(&plain(a), &plain(b))
}

impl Transaction<'_> {
    pub(super) fn approve(&mut self, ids: &[String], approval: &Approval) -> Result<(), Error> {
        if approval.keep_both && approval.replace {
            return Err(Error::Usage("choose between keeping both and replacing"));
        }
        for at in self.named(ids)? {
            self.approve_and_advise(at, approval)?;
            self.log("approve", None);
        }
        Ok(())
    }

    pub(super) fn approve_and_advise(
        &mut self,
        at: usize,
        approval: &Approval,
    ) -> Result<(), Error> {
        let Approved { files, hosts, notes, .. } = self.approve_one(at, approval)?;
        self.report(at);
        notes.into_iter().for_each(|note| self.note(note));
        let record = self.get(at).clone();
        let site = record.installation().map(|installation| installation.checkout.clone());
        let Some(site) = site.filter(|_| !record.is_edit() && !record.is_own_line) else {
            return Ok(());
        };
        let is_default = approval.hosts.is_empty() && !approval.all_hosts && !record.host_bound;
        if is_default && *self.state.context.default_hosts == DefaultHosts::Evidence {
            let loaders = self.loaders(&files, site.as_deref());
            let others = self
                .files
                .folders
                .found(&self.files)
                .into_iter()
                .filter(|host| !loaders.contains(host))
                .filter(|host| {
                    let wish = Approval { hosts: vec![*host], ..Approval::default() };
                    self.clone().approve_one(at, &wish).is_ok()
                });
            let others = Vec::from_iter(others.map(Host::name)).join(",");
            if !others.is_empty() {
                self.note(format!("Other agents on this machine do not load it; `approve {} --to {others}` adds them.", record.id));
            }
        }
        if !record.is_skill() {
            self.warn_of_cost(&hosts, site.as_deref());
        }
        Ok(())
    }

    pub(super) fn approve_one(
        &mut self,
        at: usize,
        approval: &Approval,
    ) -> Result<Approved, Error> {
        let record = self.get(at).clone();
        if let Some(remedy) = record.remedy.as_ref().filter(|_| record.standing.is_undecided()) {
            return self.apply_remedy(at, remedy, approval.force);
        }
        if !record.standing.is_undecided() {
            return self.approve_again(at, approval);
        }
        let scope = approval.scope.unwrap_or(record.scope);
        self.readable(&record)?;
        let unfit = |cause| Error::Unfit { path: record.text_path(&self.state.staging), cause };
        check_text(&record, scope).map_err(unfit)?;
        if approval.keep_both {
            self.revive(&record.id);
        }
        if record.is_edit() {
            return self.approve_edit(at, approval);
        }
        let site = self.site_for(&record, approval)?;
        let is_twin = |copy: &&super::installed::Copy| {
            copy.form != Form::Passage
                && is_retyped(&copy.text, &record.text)
                && (copy.scope == scope || copy.scope == Scope::Project)
        };
        let twin = self
            .copies(site.as_deref())
            .iter()
            .find(is_twin)
            .and_then(|copy| self.located_at(&copy.id, site.as_deref()));
        let Some(twin) = twin else {
            let mut approved = match self.own_line_like(&record, site.as_deref()) {
                Some((path, site)) => self.attach_to_own_line(at, path, site.as_deref(), scope),
                None => self.install(at, &record, scope, site.as_deref(), &[], approval)?,
            };
            self.arm_new(at, &mut approved)?;
            return Ok(approved);
        };
        // A second copy would reach some agent twice, so the lesson that is there gains the agents.
        let original = self.adopt(&twin);
        let mut approved = self.extend(original, &twin, &record, approval)?;
        if record.trigger.is_some() {
            self.arm(original, &twin, record.trigger.clone())?;
        }
        if original != at {
            let id = self.get(original).id.clone();
            approved
                .notes
                .push(format!("This is installed already as {id}, and goes on under that id."));
            self.update(original).add_evidence(&record.evidence);
            self.update(at).standing = Standing::Merged { into: Some(id) };
        }
        Ok(approved)
    }

    /// Gives an installed lesson to more agents, or puts it back into the files.
    fn approve_again(&mut self, at: usize, approval: &Approval) -> Result<Approved, Error> {
        let record = self.get(at).clone();
        let refused = Error::WrongStatus {
            id: record.id.clone(),
            status: record.status(),
            action: "approved",
        };
        let asks_for_more = !approval.hosts.is_empty() || approval.all_hosts || approval.replace;
        let located = self.locate(&record);
        let trusted = located.as_ref().and_then(|located| self.trust(at, located));
        if let Some(trusted) = trusted.filter(|_| !asks_for_more) {
            return Ok(trusted);
        }
        match (located, &record.standing) {
            _ if record.is_edit() || (record.is_own_line && !asks_for_more) => Err(refused),
            (Some(located), _)
                if approval.scope.is_some_and(|scope| scope != located.copies[0].scope) =>
            {
                self.change_scope(at, &located, approval)
            }
            (Some(_), _) if approval.directory.is_some() => Err(match asks_for_more {
                true => Error::Usage(
                    "an installed lesson keeps its project; leave out `--dir`, or `add` it there",
                ),
                false => refused,
            }),
            (Some(located), _) if asks_for_more => self.extend(at, &located, &record, approval),
            // It was retired on another branch, and this one has it.
            (Some(located), Standing::Retired(before)) => {
                self.update(at).standing = Standing::Approved(before.clone());
                self.extend(at, &located, &record, approval)
            }
            (None, Standing::Approved(before)) => {
                let record = Record {
                    scope: before.scope,
                    hosts: before.hosts.clone(),
                    project: before.project.clone(),
                    ..record.clone()
                };
                let site = self.site_for(&record, approval)?;
                let scope = approval.scope.unwrap_or(record.scope);
                let mut approved =
                    self.install(at, &record, scope, site.as_deref(), &[], approval)?;
                self.arm_new(at, &mut approved)?;
                Ok(approved)
            }
            _ => Err(refused),
        }
    }

    /// Moves a lesson as the files have it, with its trigger and its history.
    fn change_scope(
        &mut self,
        at: usize,
        located: &Located,
        approval: &Approval,
    ) -> Result<Approved, Error> {
        let (mut record, copy) = (self.get(at).clone(), &located.copies[0]);
        let is_movable = copy.form != Form::OwnLine && record.source != Source::File;
        let Some(before) = record.installation().filter(|_| is_movable).cloned() else {
            return Err(Error::Usage(
                "only a lesson that you approved can move; `add` its text with the other scope",
            ));
        };
        record.take_edit(format!("{}\n", copy.text.trim_end()));
        record.trigger =
            self.trigger_of(located).filter(|(_, is_approved)| *is_approved).map(|(own, _)| own);
        *self.update(at) = record.clone();
        let scope = approval.scope.unwrap_or(copy.scope);
        check_text(&record, scope).map_err(Error::UnfitText)?;
        let mut approval = approval.clone();
        approval.directory = approval.directory.or(located.site.clone()).or_else(|| self.here());
        if !approval.hosts.is_empty() {
            approval.hosts.extend(&before.hosts);
        }
        let site = self.site_for(&record, &approval)?;
        self.remove(at, located)?;
        record.hosts.clone_from(&before.hosts);
        self.update(at).standing = Standing::Approved(before);
        let mut approved = self.install(at, &record, scope, site.as_deref(), &[], &approval)?;
        self.arm_new(at, &mut approved)?;
        Ok(approved)
    }

    /// Installs what the files have, for the agents that `wanted` is meant for.
    fn extend(
        &mut self,
        at: usize,
        located: &Located,
        wanted: &Record,
        approval: &Approval,
    ) -> Result<Approved, Error> {
        let copy = &located.copies[0];
        if copy.form == Form::OwnLine {
            return Ok(self.attach_to_own_line(
                at,
                copy.path.clone(),
                located.site.as_deref(),
                copy.scope,
            ));
        }
        let hosts =
            wanted.installation().map_or(&wanted.hosts, |installation| &installation.hosts).clone();
        let record =
            Record { id: copy.id.clone(), text: copy.text.clone(), hosts, ..wanted.clone() };
        check_text(&record, copy.scope).map_err(Error::UnfitText)?;
        self.install(at, &record, copy.scope, located.site.as_deref(), &located.files(), approval)
    }

    /// The checkout that a proposal goes to; `None` at user scope.
    pub(super) fn site_for(
        &self,
        record: &Record,
        approval: &Approval,
    ) -> Result<Option<PathBuf>, Error> {
        let proposed = || record.project.as_deref().map(|project| self.checkout_for(project));
        match approval.directory.clone().or_else(proposed) {
            _ if approval.scope.unwrap_or(record.scope) == Scope::User => Ok(None),
            Some(project) if project.is_absolute() && self.files.is_dir(&project) => {
                Ok(Some(project))
            }
            project => Err(Error::NoProject(project)),
        }
    }

    /// The agents that a proposal is for, unless what it replaces calls for more.
    pub(super) fn hosts_for(&self, record: &Record, approval: &Approval) -> Vec<Host> {
        let all = || [self.files.folders.found(&self.files), record.hosts.clone()].concat();
        let is_fixed = record.host_bound || record.is_edit() || record.source == Source::Person;
        let mut hosts = match self.state.context.default_hosts {
            _ if approval.all_hosts => [all(), approval.hosts.clone()].concat(),
            _ if !approval.hosts.is_empty() => approval.hosts.clone(),
            DefaultHosts::All if !is_fixed => all(),
            DefaultHosts::Connected(hosts) if !is_fixed => [&hosts[..], &record.hosts].concat(),
            DefaultHosts::Named(hosts) if !is_fixed => hosts.clone(),
            _ => record.hosts.clone(),
        };
        hosts.sort();
        hosts.dedup();
        hosts
    }

    /// Warns when our rules in one agent's prompt, the person's own and one project's, pass the budget.
    fn warn_of_cost(&mut self, hosts: &[Host], site: Site) {
        const OPENING: &str = "Approved rules now add about";
        let cost = |reader: Reader| {
            let loaded = site
                .map(Some)
                .into_iter()
                .chain([None])
                .flat_map(|site| self.files.loaded(reader, site));
            let files = Vec::from_iter(loaded.filter_map(|path| self.files.file(&path)));
            let lessons = files.iter().flat_map(|file| file.outline().lessons());
            lessons
                .map(|entry| {
                    estimate_tokens(&item(
                        entry.id.as_deref().unwrap_or_default(),
                        &entry.text,
                        "\n",
                    ))
                })
                .sum::<u64>()
        };
        let (tokens, budget) = (
            Reader::of(hosts).map(cost).max().unwrap_or_default(),
            self.state.context.limits.rule_tokens,
        );
        if tokens > budget {
            self.decision.notes.retain(|note| !note.starts_with(OPENING));
            self.note(format!("{OPENING} {tokens} tokens to every request, over the budget of {budget}. `impact` shows which to retire."));
        }
    }
}
