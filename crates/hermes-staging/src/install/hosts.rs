//! Where a lesson goes for an agent, by that agent's description.

use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::rules::CLAUDE_POINTER;
use hermes_core::disk::Disk;
use hermes_core::hosts::{At, HostFolders, agent};

use crate::{Error, Installation, OsDisk, files};

/// The file that a rule goes into.
pub struct RulesTarget {
    pub(crate) path: PathBuf,
    /// A line to head a new block with.
    pub(crate) preamble: Option<&'static str>,
}

/// Whether the host can load a lesson at that scope without further set-up.
pub(crate) fn has_scope(host: Host, scope: Scope, skill: bool) -> bool {
    let agent = agent(host);
    match scope {
        Scope::Local => agent.instructions.local_file.is_some() && !skill,
        Scope::Project => !skill || agent.skills.opt_in.is_none(),
        _ => true,
    }
}

fn locate(all: &HostFolders, host: Host, places: &[At], project: Option<&Path>) -> Vec<PathBuf> {
    places.iter().filter_map(|at| at.locate(all.of(host), project)).collect()
}

/// The agents' files. `project` is `None` for the person's own.
pub trait Places {
    /// The file that the host loads already, since creating another can switch that one off.
    fn rules_target(
        &self,
        host: Host,
        scope: Scope,
        project: Option<&Path>,
    ) -> Result<RulesTarget, Error>;
    /// The folder that holds the host's skills.
    fn skills_target(
        &self,
        host: Host,
        scope: Scope,
        project: Option<&Path>,
    ) -> Result<PathBuf, Error>;
    /// Every rules file.
    fn rule_files(&self, project: Option<&Path>) -> Vec<PathBuf>;
    /// Every `SKILL.md`.
    fn skill_files(&self, project: Option<&Path>) -> Vec<PathBuf>;
    /// The agents that a lesson was installed for, and those that load the same files.
    fn readers(&self, installed: &Installation) -> Vec<Host>;
    /// Whether a host loads a skill or rules file.
    fn loads(&self, host: Host, file: &Path, project: Option<&Path>) -> bool;
}

fn skill_folders(all: &HostFolders, host: Host, project: Option<&Path>) -> Vec<PathBuf> {
    let skills = &agent(host).skills;
    let opt_in = skills.opt_in.as_ref().map_or(&[][..], |opt_in| &opt_in.folders[..1]);
    locate(all, host, &[skills.folders, opt_in].concat(), project)
}

fn unique(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

impl Places for HostFolders {
    fn rules_target(
        &self,
        host: Host,
        scope: Scope,
        project: Option<&Path>,
    ) -> Result<RulesTarget, Error> {
        let instructions = &agent(host).instructions;
        let (loaded, new) = match scope {
            Scope::Local => (Vec::new(), instructions.local_file.as_slice()),
            _ => (instructions.editions[0].files.concat(), &instructions.new_files[..]),
        };
        let before_local = loaded.split(|at| Some(*at) == instructions.local_file).next();
        let mut existing = locate(self, host, before_local.unwrap_or_default(), project);
        existing.retain(|path| path.symlink_metadata().is_ok());
        let path = existing.into_iter().chain(locate(self, host, new, project)).next();
        let path = path.ok_or(Error::NoSuchScope { host, scope, what: "rules" })?;
        let hides_claude = project.is_some_and(|root| {
            path == root.join("AGENTS.md") && !path.exists() && root.join("CLAUDE.md").exists()
        });
        let is_blank = || std::fs::read(&path).unwrap_or_default().trim_ascii().is_empty();
        let persona = instructions.persona.filter(|_| project.is_none() && is_blank());
        Ok(RulesTarget { preamble: hides_claude.then_some(CLAUDE_POINTER).or(persona), path })
    }

    fn skills_target(
        &self,
        host: Host,
        scope: Scope,
        project: Option<&Path>,
    ) -> Result<PathBuf, Error> {
        let is_listed = |folder: &PathBuf| {
            let mut opt_in = agent(host).skills.opt_in.iter().filter(|_| scope == Scope::Project);
            opt_in.any(|opt_in| (opt_in.listed)(self.of(host), project, &OsDisk).contains(folder))
        };
        let folder = skill_folders(self, host, project).into_iter().next();
        folder
            .filter(|folder| has_scope(host, scope, true) || is_listed(folder))
            .ok_or(Error::NoSuchScope { host, scope, what: "skills" })
    }

    fn rule_files(&self, project: Option<&Path>) -> Vec<PathBuf> {
        let of = |&host: &Host| {
            let instructions = &agent(host).instructions;
            let named = instructions.editions.iter().flat_map(|edition| edition.files.concat());
            let more = (instructions.more)(self.of(host), project, &OsDisk);
            [locate(self, host, &Vec::from_iter(named), project), more].concat()
        };
        unique(Host::ALL.iter().flat_map(of).filter(|path| path.is_file()))
    }

    fn skill_files(&self, project: Option<&Path>) -> Vec<PathBuf> {
        let folders = unique(Host::ALL.iter().flat_map(|host| skill_folders(self, *host, project)));
        folders.iter().flat_map(|folder| OsDisk.files_under(folder, "SKILL.md")).collect()
    }

    fn readers(&self, installed: &Installation) -> Vec<Host> {
        let (project, paths) = (installed.project.as_deref().map(Path::new), installed.paths());
        let reads = |host: &Host| {
            installed.hosts.contains(host)
                || paths.iter().any(|path| self.loads(*host, path, project))
        };
        Host::ALL.iter().copied().filter(reads).collect()
    }

    fn loads(&self, host: Host, file: &Path, project: Option<&Path>) -> bool {
        if file.ends_with("SKILL.md") {
            return skill_folders(self, host, project)
                .iter()
                .any(|folder| file.starts_with(folder));
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let scope = if project.is_some() { Scope::Project } else { Scope::User };
        // A rules file often only imports another, or points to it.
        let leads_there = |target: RulesTarget| {
            files::resolve(&target.path) == files::resolve(file)
                || files::read_text(&target.path).is_ok_and(|text| text.contains(&*name))
        };
        let more = (agent(host).instructions.more)(self.of(host), project, &OsDisk);
        more.iter().any(|path| path == file)
            || [scope, Scope::Local]
                .into_iter()
                .any(|scope| self.rules_target(host, scope, project).is_ok_and(leads_there))
    }
}
