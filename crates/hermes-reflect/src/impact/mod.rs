//! Whether installed lessons stopped the corrections, whether skills get loaded, and their cost.

mod advice;
mod recurrence;
mod skills;
mod weeks;

use std::path::{Path, PathBuf};

use hermes_core::conversation::round::Millis;
use hermes_staging::{Chances, InForce, OsDisk, Record, same_project};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use self::recurrence::lessons;
pub use self::recurrence::{LessonImpact, Period, Recurrence, Verdict};
pub use self::skills::SkillUse;
pub use self::weeks::Week;
use crate::guard::Firing;
use crate::pipeline::replay::{Trial, replay};
use crate::pipeline::{self, Purpose};
use crate::project::{project_root, real_path};
use crate::{Engine, Error, Proposal, Request, Scope};

/// What the installed lessons and skills do and cost.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Impact {
    /// The latest weeks in which you worked, oldest first.
    pub weeks: Vec<Week>,
    /// Every installed lesson.
    pub lessons: Vec<LessonImpact>,
    /// Every skill on disk, ours or not.
    pub skills: Vec<SkillUse>,
    /// An estimate of the tokens of all our rules together.
    pub rule_tokens: u64,
    /// The configured budget for our rules in one prompt.
    pub rule_budget: u64,
    /// What to do, in sentences.
    pub advice: Vec<String>,
    /// History that could not be read.
    pub warnings: Vec<String>,
}

fn timestamp(time: Millis) -> Option<Timestamp> {
    Timestamp::from_millisecond(time).ok()
}

/// Whose lessons are reported on.
#[derive(Clone, Copy)]
enum Audience<'a> {
    /// The person's, in all projects or in one.
    Person(Option<&'a str>),
    /// Those that a project's team shares.
    Team(&'a str),
}

impl<'a> Audience<'a> {
    fn project(self) -> Option<&'a str> {
        match self {
            Self::Person(project) => project,
            Self::Team(project) => Some(project),
        }
    }

    /// `project` is `None` for what holds in all.
    fn sees(self, scope: Scope, project: Option<&str>) -> bool {
        (matches!(self, Self::Person(_)) || scope == Scope::Project)
            && self
                .project()
                .zip(project.filter(|_| scope != Scope::User))
                .is_none_or(|(own, its)| same_project(own, its, &OsDisk))
    }
}

impl Engine {
    /// Brings the counts up to date from the request's paths or, with none, from all history on
    /// this machine, and reports on every installed lesson and skill, or on those that hold in the
    /// request's project. No model is asked.
    pub fn impact(&self, request: &Request) -> Result<Impact, Error> {
        let project = request.project.as_ref().map(|folder| self.project_at(folder));
        let read =
            pipeline::run(self, &Request { project: None, ..request.clone() }, Purpose::Observe)?;
        if read.interrupted {
            return Err(Error::cancelled());
        }
        let skipped = read
            .skipped
            .iter()
            .map(|skipped| format!("{}: {}", skipped.path.display(), skipped.reason));
        let warnings =
            skipped.chain(read.warnings).chain(request.missing_project(&self.settings)).collect();
        Ok(Impact { warnings, ..self.impact_for(Audience::Person(project.as_deref()), request)? })
    }

    fn project_at(&self, folder: &Path) -> String {
        let folder = real_path(&self.settings.absolute(folder)).to_string_lossy().into_owned();
        project_root(&folder, &self.settings.folders.user).unwrap_or(folder)
    }

    fn impact_for(&self, audience: Audience, request: &Request) -> Result<Impact, Error> {
        let mut in_force = self.with_queue(|_, queue| Ok(queue.in_force()))?;
        in_force.retain(|InForce { installation, .. }| {
            audience.sees(installation.scope, installation.project.as_deref())
        });
        let trial = |InForce { record, installation, .. }: &InForce| {
            let project = installation.project.clone().or(audience.project().map(str::to_owned));
            Some((record.id.clone(), Trial::of(record, record.trigger.as_ref()?, project)))
        };
        let (ids, trials): (Vec<_>, Vec<_>) = in_force.iter().filter_map(trial).unzip();
        let replayed = replay(self, &Request { project: None, ..request.clone() }, &trials)?;
        let hits = ids.into_iter().zip(replayed.into_iter().map(|own| own.hits)).collect();
        let mut firings = Firing::all(&self.settings);
        firings.retain(|firing| {
            audience.sees(Scope::Project, Some(&firing.project))
                && (matches!(audience, Audience::Person(_))
                    || in_force.iter().any(|own| own.record.id == firing.lesson))
        });
        self.with_queue(|store, queue| {
            let chances = Chances::new(store);
            let mut lessons = lessons(store, &chances, &in_force, audience.project(), &hits)?;
            for lesson in &mut lessons {
                lesson.caught =
                    firings.iter().filter(|firing| firing.lesson == lesson.id).count() as u32;
            }
            let skills = self.skills(store, &chances, queue, &in_force, audience)?;
            let undecided = queue.records().iter().filter(|own| {
                own.status().is_undecided() && audience.sees(own.scope, own.project.as_deref())
            });
            let rules =
                in_force.iter().map(|lesson| &lesson.record).filter(|record| !record.is_skill());
            Ok(Impact {
                weeks: weeks::weeks(&chances, audience.project(), &lessons, undecided, &firings)?,
                advice: advice::advice(&in_force, &lessons, &skills, &firings, self.settings.now()),
                rule_tokens: rules.map(Record::prompt_tokens).sum(),
                rule_budget: self.settings.config.queue.rule_tokens,
                lessons,
                skills,
                warnings: Vec::new(),
            })
        })
    }
}

/// What may be shown to the team of one project, with that project and its pending proposals. It is
/// the request's or the working directory's or, outside any, the only one that shares lessons.
pub fn team_impact(
    engine: &Engine,
    request: &Request,
) -> Result<(PathBuf, Impact, Vec<Proposal>), Error> {
    let here = engine.project_at(request.project.as_ref().unwrap_or(&engine.settings.directory));
    let in_force = engine.with_queue(|_, queue| Ok(queue.in_force()))?;
    let shared = in_force.into_iter().filter(|own| own.installation.scope == Scope::Project);
    let projects = Vec::from_iter(shared.filter_map(|own| own.installation.project));
    let is_only =
        |first: &&String| request.project.is_none() && projects.iter().all(|other| other == *first);
    let is_project = Path::new(&here).join(".git").exists();
    let project = projects.first().filter(is_only).filter(|_| !is_project).unwrap_or(&here);
    let (audience, mut pending) = (Audience::Team(project), engine.list()?);
    pending.retain(|own| audience.sees(own.scope, own.project.as_deref().and_then(Path::to_str)));
    Ok((project.into(), engine.impact_for(audience, request)?, pending))
}
