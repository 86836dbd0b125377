//! Whether installed lessons stopped the corrections, whether skills get loaded, and their cost.

mod recurrence;
mod skills;

use hermes_core::conversation::round::Millis;
use hermes_core::text::counted;
use hermes_staging::Record;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use self::recurrence::lessons;
pub use self::recurrence::{LessonImpact, Period, Recurrence, Verdict};
pub use self::skills::SkillUse;
use crate::pipeline::{self, Purpose};
use crate::{Engine, Error, Request};

/// What the installed lessons and skills do and cost.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Impact {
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

impl Engine {
    /// Brings the counts up to date from the request's paths or, with none, from all history on
    /// this machine, and reports on every installed lesson and skill. No model is asked.
    pub fn impact(&self, request: &Request) -> Result<Impact, Error> {
        let read = pipeline::run(self, request, Purpose::Observe)?;
        if read.interrupted {
            return Err(Error::cancelled());
        }
        let skipped = read
            .skipped
            .iter()
            .map(|skipped| format!("{}: {}", skipped.path.display(), skipped.reason));
        let warnings = skipped.chain(read.warnings).collect();
        self.with_queue(|store, queue| {
            let in_force = queue.in_force();
            let (lessons, skills) =
                (lessons(store, &in_force)?, self.skills(store, queue, &in_force)?);
            Ok(Impact {
                advice: advice(&lessons, &skills),
                rule_tokens: in_force
                    .iter()
                    .map(|lesson| &lesson.record)
                    .filter(|record| !record.is_skill())
                    .map(Record::prompt_tokens)
                    .sum(),
                rule_budget: self.settings.config.queue.rule_tokens,
                lessons,
                skills,
                warnings,
            })
        })
    }
}

fn advice(lessons: &[LessonImpact], skills: &[SkillUse]) -> Vec<String> {
    let violated = lessons.iter().filter_map(|lesson| {
        let recurrence = lesson
            .recurrence
            .as_ref()
            .filter(|recurrence| recurrence.verdict == Some(Verdict::Violated))?;
        let (id, times) = (&lesson.id, counted(recurrence.after.occurrences as usize, "time"));
        Some(format!(
            "{id} keeps being violated ({times} since approval). \
            Enforce it with a hook or a linter, or `hermes-reflect retire {id}`."
        ))
    });
    let unused = skills.iter().filter(|skill| skill.unused);
    let ours = unused.clone().filter_map(|skill| {
        let (name, id) = (&skill.name, skill.id.as_ref()?);
        Some(format!(
            "The skill {name} has never been loaded. \
            Sharpen its description, or `hermes-reflect retire {id}`."
        ))
    });
    let (names, tokens): (Vec<&str>, Vec<u64>) = unused
        .filter(|skill| skill.id.is_none())
        .map(|skill| (skill.name.as_str(), skill.tokens))
        .unzip();
    let tokens: u64 = tokens.iter().sum();
    let theirs = (!names.is_empty()).then(|| {
        format!(
            "Your own skills that were never loaded cost about {tokens} tokens a request: {}.",
            names.join(", ")
        )
    });
    violated.chain(ours).chain(theirs).collect()
}
