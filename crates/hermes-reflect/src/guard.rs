//! The approved triggers at work: which of them hold in a folder, whether they are paused, and what
//! they have done. Nothing here opens the database.

use std::path::{Component, Path, PathBuf};

use hermes_core::Host;
use hermes_core::disk::Disk;
use hermes_core::trigger::{Act, Miss};
use hermes_staging::{
    Armed, OsDisk, checkout_of, main_checkout, read_note, same_project, update_note,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Error, Settings};

/// The log keeps the latest firings, up to this many.
const MAX_FIRINGS: usize = 2000;

/// The triggers that may act in one checkout.
pub struct Scene<'a> {
    settings: &'a Settings,
    root: PathBuf,
    /// They have yet to be confirmed by the files.
    pub armed: Vec<&'a Armed>,
}

/// Why a trigger does not fire.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Silence {
    #[error(transparent)]
    Miss(#[from] Miss),
    #[error("this is another branch, or the command changes the branch")]
    Branch,
}

impl<'a> Scene<'a> {
    /// `host` is `None` for any agent.
    pub fn at(settings: &'a Settings, all: &'a [Armed], host: Option<Host>, folder: &Path) -> Self {
        let folder = OsDisk.resolve(folder);
        let projects = all.iter().filter_map(|armed| armed.project.as_deref().map(Path::new));
        let without_git = || projects.filter(|root| folder.starts_with(root)).max();
        let root = checkout_of(&folder, &settings.folders.user, &OsDisk)
            .or_else(without_git)
            .unwrap_or(&folder)
            .to_owned();
        let project = main_checkout(&root, &OsDisk);
        let applies = |armed: &&Armed| {
            host.is_none_or(|host| armed.hosts.is_empty() || armed.hosts.contains(&host))
                && armed
                    .project
                    .as_ref()
                    .is_none_or(|own| same_project(own, &project.to_string_lossy(), &OsDisk))
        };
        Self { settings, root, armed: all.iter().filter(applies).collect() }
    }

    /// An act in `folder`, with the scene that it belongs to and its path as triggers see it. An
    /// edit belongs to the checkout of its file, where there is one.
    pub fn of(
        settings: &'a Settings,
        all: &'a [Armed],
        host: Option<Host>,
        folder: &Path,
        act: &Act,
    ) -> (Self, Act) {
        let Act::Edit { path, text } = act else {
            return (Self::at(settings, all, host, folder), act.clone());
        };
        let mut plain = PathBuf::new();
        for part in folder.join(settings.expanded(Path::new(path))).components() {
            if part == Component::ParentDir {
                plain.pop();
            } else {
                plain.push(part);
            }
        }
        let path = OsDisk
            .resolve(plain.parent().unwrap_or(&plain))
            .join(plain.file_name().unwrap_or_default());
        let scene = Self::at(
            settings,
            all,
            host,
            checkout_of(&path, &settings.folders.user, &OsDisk).unwrap_or(folder),
        );
        let path =
            path.strip_prefix(&scene.root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        (scene, Act::Edit { path, text: text.clone() })
    }

    /// The main checkout of its project.
    pub fn project(&self) -> String {
        main_checkout(&self.root, &OsDisk).to_string_lossy().into_owned()
    }

    /// Whether a trigger holds on the branch that is checked out.
    pub fn is_on_its_branch(&self, armed: &Armed) -> bool {
        armed.trigger.holds_on(|| {
            let git = self.root.join(".git");
            let linked = OsDisk
                .text(&git)
                .ok()
                .and_then(|link| Some(self.root.join(link.strip_prefix("gitdir:")?.trim())));
            let head = OsDisk.text(&linked.unwrap_or(git).join("HEAD")).ok()?;
            Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned())
        })
    }

    /// The command or the path that a trigger matches.
    pub fn meets<'b>(&self, armed: &Armed, act: &'b Act) -> Result<&'b str, Silence> {
        let subject = armed.trigger.meets(act)?;
        let leaves = || {
            armed.trigger.on_branch.is_some()
                && (act.runs("git switch") || act.runs("git checkout"))
        };
        if self.is_on_its_branch(armed) && !leaves() { Ok(subject) } else { Err(Silence::Branch) }
    }

    /// Those of the candidates that the files have as they were approved, each with its lesson's words.
    pub fn confirmed<T>(&self, candidates: Vec<(&'a Armed, T)>) -> Vec<(&'a Armed, T, String)> {
        if candidates.is_empty() {
            return Vec::new();
        }
        let site = |armed: &Armed| armed.project.as_ref().map(|_| self.root.as_path());
        let placed = Vec::from_iter(candidates.iter().map(|(armed, _)| (*armed, site(armed))));
        let words = Armed::confirm(self.settings.queue_context(), &placed);
        candidates
            .into_iter()
            .zip(words)
            .filter_map(|((armed, more), words)| Some((armed, more, words?)))
            .collect()
    }
}

/// What a trigger did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It told the agent the lesson.
    Reminded,
    /// It stopped a call.
    Blocked,
    /// It did not let the agent finish.
    SentBack,
}

/// One entry of the log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Firing {
    /// When.
    pub time: Timestamp,
    /// The lesson's id.
    pub lesson: String,
    /// The agent.
    pub host: Host,
    /// The project's folder.
    pub project: String,
    /// What was done.
    pub effect: Effect,
    /// The command, the path or what was owed, redacted.
    pub subject: String,
}

impl Firing {
    fn path(settings: &Settings) -> PathBuf {
        settings.home.join("firings.json")
    }

    /// The log, oldest first.
    pub fn all(settings: &Settings) -> Vec<Self> {
        read_note(&Self::path(settings))
    }

    /// Adds to the log.
    pub fn log(settings: &Settings, firings: Vec<Self>) -> Result<(), Error> {
        Ok(update_note(&Self::path(settings), |all: &mut Vec<Self>| {
            all.extend(firings);
            all.drain(..all.len().saturating_sub(MAX_FIRINGS));
        })?)
    }
}

/// What keeps lessons or triggers in the working directory's files from acting, a sentence each.
pub fn damaged_files(settings: &Settings) -> Vec<String> {
    Armed::damage(settings.queue_context())
}

fn pause_path(settings: &Settings) -> PathBuf {
    settings.home.join("paused.json")
}

/// Until when triggers are paused; [`Timestamp::MAX`] if that is until they are resumed.
pub fn paused_until(settings: &Settings) -> Option<Timestamp> {
    let is_off =
        settings.variables.get("HERMES_REFLECT_TRIGGERS").is_some_and(|value| value == "off");
    let until = if is_off { Some(Timestamp::MAX) } else { read_note(&pause_path(settings)) };
    until.filter(|until| *until > settings.now())
}

/// Pauses all triggers or, with `None`, resumes them.
pub fn pause(settings: &Settings, until: Option<Timestamp>) -> Result<(), Error> {
    Ok(update_note(&pause_path(settings), |note| *note = until)?)
}
