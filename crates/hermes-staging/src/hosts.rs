//! Where each host really loads skills and rules from.

use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::lesson::Scope;
use hermes_core::rules::{CLAUDE_POINTER, HERMES_PERSONA};

use crate::{Error, Installation, files};

const PROJECT_RULE_FILES: &[&str] = &[
    "AGENTS.override.md",
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "CLAUDE.local.md",
    ".hermes.md",
    "HERMES.md",
    ".cursorrules",
];

/// The hosts' own folders on this machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostFolders {
    /// The person's home folder.
    pub user: PathBuf,
    /// Claude Code's root.
    pub claude: PathBuf,
    /// Codex's root.
    pub codex: PathBuf,
    /// The active Hermes Agent home.
    pub hermes: PathBuf,
    /// OpenCode's configuration folder.
    pub opencode_config: PathBuf,
    /// OpenCode's data folder.
    pub opencode_data: PathBuf,
    /// OpenCode's database, if the environment names one.
    pub opencode_database: Option<PathBuf>,
}

/// The file that a rule goes into.
pub(crate) struct RulesTarget {
    pub path: PathBuf,
    /// A line to head a new block with.
    pub preamble: Option<&'static str>,
}

/// The first of the files that exists, else the one at `default`.
fn winner(candidates: &[PathBuf], default: usize) -> PathBuf {
    candidates
        .iter()
        .find(|path| path.symlink_metadata().is_ok())
        .unwrap_or(&candidates[default])
        .clone()
}

impl HostFolders {
    /// The active Hermes Agent home, and the profiles in it.
    pub fn hermes_homes(&self) -> Vec<PathBuf> {
        let entries = self.hermes.join("profiles").read_dir().into_iter().flatten().flatten();
        let mut homes: Vec<_> =
            entries.map(|entry| entry.path()).chain([self.hermes.clone()]).collect();
        homes.sort();
        homes
    }

    /// Whether the host can load a lesson at that scope without further set-up.
    pub(crate) fn has_scope(host: Host, scope: Scope, skill: bool) -> bool {
        match scope {
            Scope::Local => host == Host::ClaudeCode && !skill,
            Scope::Project => host != Host::Hermes || !skill,
            _ => true,
        }
    }

    /// The file that the host loads already, since creating another can switch that one off.
    /// `project` is `None` for user scope.
    pub(crate) fn rules_target(
        &self,
        host: Host,
        scope: Scope,
        project: Option<&Path>,
    ) -> Result<RulesTarget, Error> {
        if !Self::has_scope(host, scope, false) {
            return Err(Error::NoSuchScope { host, scope, what: "rules" });
        }
        let within = |root: &Path, names: &[&str], default| {
            winner(&names.iter().map(|n| root.join(n)).collect::<Vec<_>>(), default)
        };
        let path = match (host, project) {
            (Host::ClaudeCode, Some(root)) if scope == Scope::Local => root.join("CLAUDE.local.md"),
            (Host::ClaudeCode, Some(root)) => within(root, &["CLAUDE.md", ".claude/CLAUDE.md"], 0),
            (Host::ClaudeCode, None) => self.claude.join("CLAUDE.md"),
            (Host::Codex, root) => {
                within(root.unwrap_or(&self.codex), &["AGENTS.override.md", "AGENTS.md"], 1)
            }
            (Host::Hermes, Some(root)) => within(
                root,
                &[
                    ".hermes.md",
                    "HERMES.md",
                    "AGENTS.md",
                    "agents.md",
                    "CLAUDE.md",
                    "claude.md",
                    ".cursorrules",
                ],
                2,
            ),
            (Host::Hermes, None) => self.hermes.join("SOUL.md"),
            (_, Some(root)) => within(root, &["AGENTS.md", "CLAUDE.md"], 0),
            (_, None) => winner(
                &[self.opencode_config.join("AGENTS.md"), self.user.join(".claude/CLAUDE.md")],
                0,
            ),
        };
        let hides_claude = project.is_some_and(|root| {
            path == root.join("AGENTS.md") && !path.exists() && root.join("CLAUDE.md").exists()
        });
        let hides_persona = host == Host::Hermes
            && project.is_none()
            && std::fs::read(&path).unwrap_or_default().trim_ascii().is_empty();
        let preamble =
            hides_claude.then_some(CLAUDE_POINTER).or(hides_persona.then_some(HERMES_PERSONA));
        Ok(RulesTarget { path, preamble })
    }

    /// The folder that holds the host's skills. `project` is `None` for user scope.
    pub(crate) fn skills_target(
        &self,
        host: Host,
        scope: Scope,
        project: Option<&Path>,
    ) -> Result<PathBuf, Error> {
        let folder = match (host, project) {
            (Host::ClaudeCode, Some(root)) => root.join(".claude/skills"),
            (Host::ClaudeCode, None) => self.claude.join("skills"),
            (Host::Codex, root) => root.unwrap_or(&self.user).join(".agents/skills"),
            (Host::Hermes, Some(root)) => root.join(".hermes/skills"),
            (Host::Hermes, None) => self.hermes.join("skills"),
            (_, Some(root)) => root.join(".opencode/skills"),
            (_, None) => self.opencode_config.join("skills"),
        };
        let configured = || {
            let config =
                std::fs::read_to_string(self.hermes.join("config.yaml")).unwrap_or_default();
            let from_home = folder.strip_prefix(&self.user).unwrap_or(&folder);
            host == Host::Hermes
                && scope == Scope::Project
                && config.contains(&*from_home.to_string_lossy())
        };
        if Self::has_scope(host, scope, true) || configured() {
            Ok(folder)
        } else {
            Err(Error::NoSuchScope { host, scope, what: "skills" })
        }
    }

    /// Every rules file of a project, or of the person.
    pub(crate) fn rule_files(&self, project: Option<&Path>) -> Vec<PathBuf> {
        let (named, folder) = match project {
            Some(root) => (
                PROJECT_RULE_FILES.iter().map(|name| root.join(name)).collect(),
                root.join(".claude/rules"),
            ),
            None => {
                let files = vec![
                    self.claude.join("CLAUDE.md"),
                    self.codex.join("AGENTS.override.md"),
                    self.codex.join("AGENTS.md"),
                    self.hermes.join("SOUL.md"),
                    self.hermes.join("memories/MEMORY.md"),
                    self.hermes.join("memories/USER.md"),
                    self.opencode_config.join("AGENTS.md"),
                ];
                (files, self.claude.join("rules"))
            }
        };
        let more = files_under(&folder)
            .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
        named.into_iter().filter(|path| path.is_file()).chain(more).collect()
    }

    /// The folders with the skills of a project or of the person, and the agents that load each.
    fn skill_folders(&self, project: Option<&Path>) -> Vec<(PathBuf, &'static [Host])> {
        use Host::{ClaudeCode, Codex, Hermes, OpenCode};
        match project {
            Some(root) => vec![
                (root.join(".agents/skills"), &[Codex, OpenCode]),
                (root.join(".claude/skills"), &[ClaudeCode, OpenCode]),
                (root.join(".opencode/skills"), &[OpenCode]),
                (root.join(".opencode/skill"), &[OpenCode]),
                (root.join(".hermes/skills"), &[Hermes]),
            ],
            None => vec![
                (self.claude.join("skills"), &[ClaudeCode, OpenCode]),
                (self.user.join(".agents/skills"), &[Codex, OpenCode]),
                (self.codex.join("skills"), &[Codex]),
                (self.hermes.join("skills"), &[Hermes]),
                (self.opencode_config.join("skills"), &[OpenCode]),
                (self.opencode_config.join("skill"), &[OpenCode]),
                (self.user.join(".opencode/skills"), &[OpenCode]),
            ],
        }
    }

    /// Every `SKILL.md` of a project, or of the person.
    pub fn skill_files(&self, project: Option<&Path>) -> Vec<PathBuf> {
        self.skill_folders(project).iter().flat_map(|(folder, _)| skills_under(folder)).collect()
    }

    /// The agents that a lesson was installed for, and those that load the same files.
    pub(crate) fn readers(&self, installed: &Installation) -> Vec<Host> {
        let (project, paths) = (installed.project.as_deref().map(Path::new), installed.paths());
        let reads = |host: &Host| {
            installed.hosts.contains(host)
                || paths.iter().any(|path| self.loads(*host, path, project))
        };
        Host::ALL.iter().copied().filter(reads).collect()
    }

    /// Whether a host loads a skill or rules file of a project, or of the person.
    pub fn loads(&self, host: Host, file: &Path, project: Option<&Path>) -> bool {
        if file.ends_with("SKILL.md") {
            let mut folders = self.skill_folders(project).into_iter();
            return folders
                .any(|(folder, hosts)| file.starts_with(folder) && hosts.contains(&host));
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_its_own = match (host, project) {
            (Host::ClaudeCode, Some(root)) => {
                file.starts_with(root.join(".claude")) || name.starts_with("CLAUDE.")
            }
            (Host::ClaudeCode, None) => file.starts_with(&self.claude),
            (Host::Hermes, None) => file.starts_with(&self.hermes),
            _ => false,
        };
        let scope = if project.is_some() { Scope::Project } else { Scope::User };
        // A rules file often only imports another, or points to it.
        let leads_there = |target: RulesTarget| {
            files::resolve(&target.path) == files::resolve(file)
                || files::read_text(&target.path).is_ok_and(|text| text.contains(&*name))
        };
        is_its_own || self.rules_target(host, scope, project).is_ok_and(leads_there)
    }
}

fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = walkdir::WalkDir::new(folder)
        .max_depth(4)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let entries = walk
        .filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != ".git");
    entries.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

pub(crate) fn skills_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files_under(folder).filter(|path| path.ends_with("SKILL.md"))
}
