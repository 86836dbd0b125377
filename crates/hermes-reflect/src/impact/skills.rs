//! Which skills get loaded.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use hermes_core::artifact::skill::Skill;
use hermes_core::disk::Disk;
use hermes_core::text::{clean, estimate_tokens};
use hermes_staging::{Activity, Chances, InForce, OsDisk, Queue, Stage, Store};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Audience, timestamp};
use crate::project::{project_root, real_path};
use crate::{Engine, Scope};

/// A skill is called unused once this many rounds have passed without it.
const MIN_ROUNDS_UNUSED: u32 = 5;

/// How a skill is used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SkillUse {
    /// Its name.
    pub name: String,
    /// Its `SKILL.md`.
    pub path: PathBuf,
    /// The proposal that installed it; `None` for one that was not approved here.
    pub id: Option<String>,
    /// Rounds in which it was loaded.
    pub loads: u32,
    /// When it was last loaded.
    #[schemars(with = "Option<String>")]
    pub last_loaded: Option<Timestamp>,
    /// Whether it was never loaded, in enough history to say so.
    pub unused: bool,
    /// An estimate of the tokens that its name and description add to every request.
    pub tokens: u64,
}

impl Engine {
    pub(super) fn skills(
        &self,
        store: &Store,
        chances: &Chances,
        queue: &Queue,
        in_force: &[InForce],
        audience: Audience,
    ) -> Result<Vec<SkillUse>, hermes_staging::Error> {
        let here =
            project_root(&self.settings.directory.to_string_lossy(), &self.settings.folders.user);
        let projects = in_force.iter().flat_map(|lesson| {
            [lesson.record.project.clone(), lesson.installation.project.clone()]
        });
        let projects: BTreeSet<String> = match audience.project() {
            Some(only) => [only.to_owned()].into(),
            None => projects.chain([here]).flatten().collect(),
        };
        let found = |project: Option<String>| {
            let skills = queue.skills(project.as_deref().map(Path::new)).into_iter();
            skills.map(move |(path, hosts)| (path, hosts, project.clone()))
        };
        let ours = in_force.iter().filter(|lesson| lesson.record.is_skill());
        // Ours come first, and are found also in a worktree or a folder that the person named.
        let installed = ours.clone().flat_map(|InForce { installation, files, .. }| {
            files.iter().map(|path| {
                (path.clone(), installation.hosts.clone(), installation.project.clone())
            })
        });
        let files = installed.chain(projects.into_iter().map(Some).chain([None]).flat_map(found));
        let by_file = HashMap::<_, _>::from_iter(
            ours.clone()
                .rev()
                .flat_map(|lesson| lesson.files.iter().map(move |path| (real_path(path), lesson))),
        );
        let all_loads = store.skill_loads()?;
        let mut skills: Vec<SkillUse> = Vec::new();
        for (path, hosts, project) in files {
            let scope = match &project {
                None => Scope::User,
                Some(_) if path.with_file_name(".gitignore").exists() => Scope::Local,
                Some(_) => Scope::Project,
            };
            let Some(text) = OsDisk.text(&path).ok().filter(|_| audience.sees(scope, None)) else {
                continue;
            };
            let folder = path
                .parent()
                .and_then(Path::file_name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let skill = Skill::read(&text, &folder);
            let name = clean(&skill.name);
            let lesson = by_file.get(&real_path(&path));
            let since = lesson.map(|lesson| lesson.installation.time);
            // Some hosts go by the folder's name.
            let (loads, last) =
                all_loads.get(&skill.name).max(all_loads.get(&folder)).copied().unwrap_or_default();
            // Only rounds in which an agent could have loaded it tell that it is unused.
            let mut passed = 0;
            for host in hosts {
                let times = chances.of(Activity {
                    host,
                    project: project.clone(),
                    command: None,
                    stage: Stage::Observed,
                })?;
                passed += (times.len() - times.partition_point(|time| Some(*time) <= since)) as u32;
            }
            let unused = loads == 0 && passed >= MIN_ROUNDS_UNUSED;
            if let Some(copy) = skills.iter_mut().find(|known| known.name == name) {
                copy.unused |= unused;
                continue;
            }
            skills.push(SkillUse {
                tokens: estimate_tokens(&format!("{}: {}", skill.name, skill.description)),
                name,
                path,
                id: lesson.map(|lesson| lesson.record.id.clone()),
                loads,
                last_loaded: last.and_then(timestamp),
                unused,
            });
        }
        Ok(skills)
    }
}
