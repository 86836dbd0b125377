//! Which skills get loaded.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::skill::Skill;
use hermes_core::text::{clean, estimate_tokens};
use hermes_staging::{Activity, Installation, Mark, Record, Store, read_text};
use jiff::Timestamp;
use serde::Serialize;

use super::timestamp;
use crate::Engine;
use crate::project::{project_root, real_path};

/// A skill is called unused once this many rounds have passed without it.
const MIN_ROUNDS_UNUSED: u32 = 5;

/// How a skill is used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SkillUse {
    /// Its name.
    pub name: String,
    /// Its `SKILL.md`.
    pub path: PathBuf,
    /// The proposal that installed it; `None` for the person's own.
    pub id: Option<String>,
    /// Rounds in which it was loaded.
    pub loads: u32,
    /// When it was last loaded.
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
        records: &[Record],
    ) -> Result<Vec<SkillUse>, hermes_staging::Error> {
        let folders = &self.settings.folders;
        let here = project_root(&self.settings.directory.to_string_lossy(), &folders.user);
        let projects: BTreeSet<String> =
            records.iter().filter_map(|record| record.project.clone()).chain(here).collect();
        let roots = projects.iter().map(|root| Some(Path::new(root))).chain([None]);
        let ours = |record: &Record| {
            record
                .installed
                .iter()
                .filter(|_| record.is_skill())
                .flat_map(Installation::paths)
                .collect::<Vec<_>>()
        };
        let paths =
            records.iter().flat_map(ours).chain(roots.flat_map(|root| folders.skill_files(root)));
        let rounds = store.chances(Activity {
            hosts: Host::ALL,
            project: None,
            command: None,
            mark: Mark::Observed,
        })?;
        let mut skills: Vec<SkillUse> = Vec::new();
        for path in paths {
            let Ok(text) = read_text(&path) else { continue };
            let folder = path
                .parent()
                .and_then(Path::file_name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let skill = Skill::read(&text, &folder);
            let name = clean(&skill.name);
            if skills.iter().any(|known| known.name == name) {
                continue;
            }
            let record = records
                .iter()
                .find(|record| ours(record).iter().any(|own| real_path(own) == real_path(&path)));
            let since =
                record.and_then(|record| record.installed.as_ref()).map(|installed| installed.time);
            // Some hosts go by the folder's name.
            let (loads, last) = store.skill_loads(&skill.name)?.max(store.skill_loads(&folder)?);
            let passed = rounds.iter().filter(|(time, _)| Some(*time) > since).count() as u32;
            skills.push(SkillUse {
                tokens: estimate_tokens(&format!("{}: {}", skill.name, skill.description)),
                name,
                path,
                id: record.map(|record| record.id.clone()),
                loads,
                last_loaded: last.and_then(timestamp),
                unused: loads == 0 && passed >= MIN_ROUNDS_UNUSED,
            });
        }
        Ok(skills)
    }
}
