//! What to do about a rule that is being broken, or a skill that is not loaded.

use hermes_core::text::counted;
use hermes_core::trigger::{Trigger, mentions, suggest};
use hermes_staging::{InForce, Record};
use jiff::{SignedDuration, Timestamp};

use super::{LessonImpact, SkillUse, Verdict};
use crate::guard::Firing;

/// A skill may be for a task that does not come up every week.
const FAIR_TRIAL: SignedDuration = SignedDuration::from_hours(14 * 24);

/// The options of the trigger that a lesson's words or its failure point to, or else their forms.
fn trigger_for(record: &Record) -> String {
    let mut trigger = suggest(&record.lesson()).unwrap_or_default();
    trigger.on_command = trigger.on_command.or(record.command.clone());
    let asked_for = mentions(&record.lesson())
        .into_iter()
        .find(|own| !own.is_forbidden && own.command.contains(' '));
    trigger.before_finish =
        asked_for.map(|own| own.command).filter(|_| trigger.on_command.is_none());
    match trigger == Trigger::default() {
        true => {
            "--on-command WORDS`, or with `--on-edit GLOB` or `--before-finish COMMAND".to_owned()
        }
        false => trigger.as_options(),
    }
}

pub(super) fn advice(
    in_force: &[InForce],
    lessons: &[LessonImpact],
    skills: &[SkillUse],
    firings: &[Firing],
    now: Timestamp,
) -> Vec<String> {
    let violated = lessons.iter().zip(in_force).filter_map(|(lesson, InForce { record, .. })| {
        let recurrence =
            lesson.recurrence.as_ref().filter(|own| own.verdict == Some(Verdict::Violated))?;
        // Repeats from before its trigger began to act are dealt with.
        let last_repeat = recurrence.evidence.last().and_then(|quote| quote.time);
        let first_catch = firings.iter().find(|firing| firing.lesson == lesson.id);
        if first_catch.is_some_and(|firing| Some(firing.time) > last_repeat) {
            return None;
        }
        let (id, times) = (&lesson.id, counted(recurrence.after.occurrences as usize, "time"));
        let remedy = match &lesson.trigger {
            None => {
                format!("Give it a trigger: `hermes-reflect edit {id} {}`.", trigger_for(record))
            }
            Some(_) if lesson.caught == 0 => {
                "Its trigger has never fired; `hermes-reflect doctor` shows whether the hooks run."
                    .to_owned()
            }
            Some(own) if own.is_about_finishing() => {
                "Its trigger sends an agent back only once a turn, and only where `hermes-reflect doctor` shows the hooks running.".to_owned()
            }
            Some(own) if own.block => {
                "See with `hermes-reflect triggers explain` what its trigger misses.".to_owned()
            }
            Some(_) => {
                format!("To stop the call and not just remind: `hermes-reflect edit {id} --block`.")
            }
        };
        Some(format!("{id} keeps being violated ({times} since approval). {remedy}"))
    });
    let unused = skills.iter().filter(|skill| skill.unused);
    let ours = unused.clone().filter_map(|skill| {
        let (name, id) = (&skill.name, skill.id.as_ref()?);
        lessons.iter().find(|lesson| lesson.id == *id && now.duration_since(lesson.approved) >= FAIR_TRIAL)?;
        Some(format!("The skill {name} has never been loaded. Sharpen its description, or `hermes-reflect retire {id}`."))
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
