//! Connects the agents, and takes that back. A [`Plan`] is worked out whole before anything is
//! written, so it can be shown first.

mod check;
mod document;
mod yaml;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hermes_core::hosts::{Change, Connecting, Edit, agent};
use hermes_reflect::internal::{
    Applied, Consent, Due, OsDisk, Setup, create_home, host_folders, remove_file, write_file,
};
use hermes_reflect::{Host, Settings};
use serde::Serialize;
use serde_json::Value;

pub use self::check::{Checked, check};
use self::document::{Document, at};
use crate::{Failure, Surroundings};

/// What a plan means for one agent.
#[derive(Debug, Clone, Serialize)]
pub struct AgentPlan {
    /// The agent.
    pub host: Host,
    /// What changes, a line each.
    pub changes: Vec<String>,
    /// Whether it is connected afterwards.
    pub connected: bool,
    /// What is left for the person to do.
    pub steps: Option<String>,
}

/// The changes of one `setup`.
pub struct Plan<'a> {
    settings: &'a Settings,
    /// By agent.
    pub agents: Vec<AgentPlan>,
    before: Setup,
    after: Setup,
    /// The new texts; `None` for a file that goes.
    files: BTreeMap<PathBuf, Option<String>>,
}

fn unfit(path: &Path, cause: impl std::fmt::Display) -> Failure {
    let message = format!("cannot change {}: {cause}", path.display());
    Failure::new(
        "config",
        message,
        "Mend that file, or leave its agent out with --to. Nothing was changed.",
    )
}

fn on_disk(path: &Path) -> Result<Option<String>, Failure> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| unfit(path, error)),
    }
}

impl<'a> Plan<'a> {
    fn new(settings: &'a Settings) -> Result<Self, Failure> {
        let before = Setup::load(&settings.home)?;
        Ok(Self {
            settings,
            agents: Vec::new(),
            after: before.clone(),
            before,
            files: BTreeMap::new(),
        })
    }

    /// Connects these agents, and leaves others as they are.
    pub fn connecting(
        surroundings: &Surroundings,
        settings: &'a Settings,
        hosts: &[Host],
    ) -> Result<Self, Failure> {
        let mut plan = Self::new(settings)?;
        if !surroundings.program.is_empty() {
            plan.after.program.clone_from(&surroundings.program);
        }
        for &host in hosts {
            let (connection, program) = (&agent(host).connection, plan.after.program.clone());
            let edits = (connection.edits)(&Connecting {
                host,
                folders: host_folders(settings).of(host),
                disk: &OsDisk,
                own_folder: &settings.home.join("plugins").join(host.name()),
                program: &program,
                node_package: surroundings.node_package.as_deref(),
                is_beside_hermes: surroundings.is_beside_hermes,
            });
            let changes = match &edits {
                Ok(edits) if !edits.is_empty() => plan.replace(host, edits)?,
                _ => Vec::new(),
            };
            plan.after.agents.entry(host).or_default();
            let afterwards = (!changes.is_empty()).then(|| connection.afterwards.to_owned());
            let (connected, steps) = (edits.is_ok(), edits.err().or(afterwards));
            plan.agents.push(AgentPlan { host, changes, connected, steps });
        }
        Ok(plan)
    }

    /// Takes back what was done for these agents or, with none, for all.
    pub fn removing(settings: &'a Settings, hosts: &[Host]) -> Result<Self, Failure> {
        let mut plan = Self::new(settings)?;
        let connected = Vec::from_iter(plan.before.agents.keys().copied());
        for host in connected.into_iter().filter(|host| hosts.is_empty() || hosts.contains(host)) {
            let changes = plan.replace(host, &[])?;
            plan.after.agents.remove(&host);
            plan.agents.push(AgentPlan { host, changes, connected: false, steps: None });
        }
        let agents = &plan.after.agents;
        if let Some(consent) = &mut plan.after.consent {
            consent
                .models
                .iter_mut()
                .for_each(|allowed| allowed.hosts.retain(|host| agents.contains_key(host)));
            consent.models.retain(|allowed| !allowed.hosts.is_empty());
        }
        plan.after.consent.take_if(|consent| consent.models.is_empty());
        Ok(plan)
    }

    /// The agents that learn by themselves afterwards.
    pub fn hosts(&self) -> Vec<Host> {
        self.after.agents.keys().copied().collect()
    }

    /// The consent that holds afterwards.
    pub fn consent(&mut self) -> &mut Option<Consent> {
        &mut self.after.consent
    }

    fn text(&self, path: &Path) -> Result<Option<String>, Failure> {
        self.files.get(path).cloned().map_or_else(|| on_disk(path), Ok)
    }

    fn put(&mut self, path: &Path, text: Option<String>) -> Result<(), Failure> {
        let missing = path.ancestors().take_while(|path| text.is_some() && !path.exists());
        let created = &mut self.after.created;
        created.extend(
            missing.filter(|path| !self.settings.home.starts_with(path)).map(Path::to_owned),
        );
        created.sort();
        created.dedup();
        match text == on_disk(path)? {
            true => self.files.remove(path),
            false => self.files.insert(path.to_owned(), text),
        };
        Ok(())
    }

    /// Puts these edits in the place of an agent's earlier ones, and says what changes.
    fn replace(&mut self, host: Host, edits: &[Edit]) -> Result<Vec<String>, Failure> {
        let (earlier, untouched) =
            (self.after.agents.remove(&host).unwrap_or_default(), self.files.clone());
        let (mut kept, outdated): (Vec<_>, Vec<_>) =
            earlier.into_iter().partition(|old| edits.contains(&old.edit));
        let mut settings = Vec::new();
        for old in outdated.iter().rev() {
            settings.extend(self.undo(old)?.then_some(&old.edit));
        }
        for edit in edits {
            if let Some(applied) = self.apply(edit)? {
                settings.extend(
                    matches!(edit.change, Change::Value(_) | Change::Item(_)).then_some(edit),
                );
                kept.extend(kept.iter().all(|old| old.edit != *edit).then_some(applied));
            }
        }
        let is_file = |edit: &&Edit| matches!(edit.change, Change::File(_));
        let own = edits.iter().chain(outdated.iter().map(|old| &old.edit)).filter(is_file);
        let changed = Vec::from_iter(
            own.map(|edit| &edit.path).filter(|path| self.files.get(*path) != untouched.get(*path)),
        );
        for trace in
            kept.iter().filter(|old| old.edit.change == Change::Trace && !changed.is_empty())
        {
            self.undo(trace)?;
        }
        let mut changes = Vec::from_iter(
            settings
                .iter()
                .filter(|edit| !is_file(edit))
                .map(|edit| format!("`{}` in {}", edit.keys.join("."), edit.path.display())),
        );
        let is_new = |folder: &&Path| {
            // The folders above ours may come to hold other plugins.
            let mut ends = folder.iter().rev().take_while(|part| *part != "plugins");
            self.after.created.iter().any(|own| own == folder)
                && (folder.starts_with(&self.settings.home) && !folder.ends_with("plugins")
                    || ends.any(|part| part.to_string_lossy().contains("hermes-reflect")))
        };
        let roots =
            changed.iter().map(|path| path.ancestors().take_while(is_new).last().unwrap_or(path));
        changes.extend(roots.map(|root| root.display().to_string()));
        changes.sort();
        changes.dedup();
        self.after.agents.insert(host, kept);
        Ok(changes)
    }

    /// `None` if the person's file says so already, which is then not ours to take back.
    fn apply(&mut self, edit: &Edit) -> Result<Option<Applied>, Failure> {
        let Edit { path, keys, change } = edit;
        let mut applied = Applied { edit: edit.clone(), depth: 0, before: None };
        let mut document = match change {
            Change::File(text) => {
                return self.put(path, Some(text.clone())).map(|()| Some(applied));
            }
            Change::Trace => return Ok(Some(applied)),
            _ => Document::new(path, &self.text(path)?.unwrap_or_default()),
        };
        let root = document.read().map_err(|cause| unfit(path, cause))?;
        let present = at(&root, keys);
        applied.depth =
            (1..=keys.len()).take_while(|depth| at(&root, &keys[..*depth]).is_some()).count();
        match change {
            Change::Value(value) if present != Some(value) => {
                applied.before = present.cloned();
                document.set(keys, Some(value))
            }
            Change::Item(item) if !has(present, item) => document.list(keys, item, true),
            _ => return Ok(None),
        }
        .map_err(|cause| unfit(path, cause))?;
        self.put(path, Some(document.text())).map(|()| Some(applied))
    }

    /// True if there was something to take back.
    fn undo(
        &mut self,
        Applied { edit: Edit { path, keys, change }, depth, before }: &Applied,
    ) -> Result<bool, Failure> {
        let Some(text) = self.text(path)? else { return Ok(false) };
        let mut document = Document::new(path, &text);
        let mut take_back = || {
            let root = document.read()?;
            match (change, at(&root, keys)) {
                (Change::Item(item), list) if has(list, item) => {
                    document.list(keys, item, false)?
                }
                (Change::Value(_) | Change::Trace, Some(_)) => {
                    document.set(keys, before.as_ref())?
                }
                _ => return Ok(false),
            }
            // What holds a trace is the agent's own.
            let own_depths = (depth + 1..=keys.len()).filter(|_| *change != Change::Trace);
            for depth in own_depths.rev() {
                let is_empty = |value: &Value| {
                    value.as_array().is_some_and(Vec::is_empty) || *value == serde_json::json!({})
                };
                if at(&document.read()?, &keys[..depth]).is_none_or(is_empty)
                    && at(&root, &keys[..depth]).is_some()
                {
                    document.set(&keys[..depth], None)?;
                }
            }
            Ok::<_, String>(true)
        };
        let is_file = matches!(change, Change::File(_));
        if !is_file && !take_back().map_err(|cause| unfit(path, cause))? {
            return Ok(false);
        }
        let goes = is_file || (document.is_blank() && self.after.created.contains(path));
        self.put(path, (!goes).then(|| document.text())).map(|()| true)
    }

    /// The files that carrying it out writes or removes.
    pub fn written(&self) -> Vec<PathBuf> {
        let record = (self.after != self.before).then(|| Setup::path(&self.settings.home));
        self.files.keys().cloned().chain(record).collect()
    }

    /// Carries it out. The record covers both sides meanwhile, so a killed run can be taken back.
    pub fn carry_out(mut self) -> Result<(), Failure> {
        if self.written().is_empty() {
            return Ok(());
        }
        create_home(self.settings)?;
        let mut both = self.after.clone();
        for (host, applied) in &self.before.agents {
            let all = both.agents.entry(*host).or_default();
            let earlier = Vec::from_iter(applied.iter().filter(|old| !all.contains(old)).cloned());
            all.splice(0..0, earlier);
        }
        self.save(&both)?;
        // The files of a plugin come before the settings that name them.
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_key(|(path, _)| std::cmp::Reverse(path.components().count()));
        for (path, text) in files {
            text.as_ref()
                .map_or_else(|| remove_file(path), |text| write_file(path, text.as_bytes()))?;
        }
        self.after.created.iter().rev().for_each(|folder| drop(std::fs::remove_dir(folder)));
        self.after.created.retain(|path| path.exists());
        let gone = Vec::from_iter(
            self.before.agents.keys().copied().filter(|host| !self.after.agents.contains_key(host)),
        );
        Due::forget(self.settings, &gone)?;
        self.save(&self.after)
    }

    fn save(&self, setup: &Setup) -> Result<(), Failure> {
        let path = Setup::path(&self.settings.home);
        if setup.agents.is_empty() {
            return Ok(remove_file(&path)?);
        }
        let text = serde_json::to_string_pretty(setup).map_err(|error| unfit(&path, error))?;
        Ok(write_file(&path, text.as_bytes())?)
    }
}

fn has(list: Option<&Value>, item: &Value) -> bool {
    list.and_then(Value::as_array).is_some_and(|items| items.contains(item))
}
