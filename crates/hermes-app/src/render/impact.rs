//! Whether lessons worked.

use hermes_core::text::counted;
use hermes_reflect::{Impact, LessonImpact, Period, Recurrence, SkillUse, Verdict, Week};

use super::proposal::quote;
use super::{Text, Tone, date, project_name};

/// A verdict in words.
pub fn describe_verdict(verdict: Option<Verdict>) -> (Tone, &'static str) {
    match verdict {
        Some(Verdict::Held) => (Tone::Good, "held"),
        Some(Verdict::Reduced) => (Tone::Warning, "reduced"),
        Some(_) => (Tone::Bad, "violated"),
        None => (Tone::Faint, "cannot tell"),
    }
}

/// The occurrences against the chances.
pub fn describe_period(recurrence: &Recurrence, period: Period) -> String {
    let chances = match &recurrence.command {
        Some(command) => format!("{} of `{command}`", counted(period.chances as usize, "run")),
        None => counted(period.chances as usize, "turn"),
    };
    format!("{} in {chances}", period.occurrences)
}

/// Why the counts of repeated corrections may be too low, if they may.
pub fn describe_blind_spot(weeks: &[Week]) -> Option<String> {
    let unread: u32 =
        weeks.iter().map(|week| week.turns.saturating_sub(week.turns_read_by_model)).sum();
    (unread > 0).then(|| format!("No model has read {unread} of these turns. In those, a correction counts only if it came again in the same words."))
}

/// What a lesson's trigger does, and has done.
pub fn describe_trigger(lesson: &LessonImpact) -> Option<String> {
    let caught = counted(lesson.caught as usize, "mistake");
    lesson.trigger.as_ref().map(|trigger| format!("caught {caught}: its trigger {trigger}"))
}

/// Why a rule has no counts, if it has none. A skill is judged by its use.
pub fn describe_no_verdict(lesson: &LessonImpact) -> Option<&'static str> {
    (lesson.recurrence.is_none() && !lesson.kind.is_skill())
        .then_some("cannot tell: no such mistake was recognised in your history, before or since")
}

/// How often a skill was loaded.
pub fn describe_use(skill: &SkillUse) -> String {
    match (skill.loads, skill.unused) {
        (0, true) => "never loaded".to_owned(),
        (0, false) => "not loaded yet".to_owned(),
        (loads, _) => format!(
            "loaded {}, last on {}",
            counted(loads as usize, "time"),
            date(skill.last_loaded)
        ),
    }
}

/// Each lesson's recurrence, each skill's use, their cost, and what to do.
pub fn impact(impact: &Impact, width: usize) -> Text {
    let mut text = Text::default();
    if !impact.weeks.is_empty() {
        text.push(Tone::Strong, "Week of      Turns   Corrections repeated   Mistakes caught");
    }
    for Week { start, turns, repeated, caught, .. } in &impact.weeks {
        text.push(Tone::Plain, format!("{start}  {turns:6}   {repeated:20}   {caught:15}"));
    }
    describe_blind_spot(&impact.weeks)
        .iter()
        .for_each(|caveat| text.wrap(Tone::Faint, "", caveat, width));
    if impact.lessons.is_empty() {
        text.gap();
        text.push(Tone::Plain, "No lesson is installed yet.");
    }
    for lesson in &impact.lessons {
        text.gap();
        text.push(Tone::Strong, format!("{}  {}", lesson.id, lesson.title));
        text.push(
            Tone::Faint,
            format!(
                "  approved {} for {}, about {} tokens a request",
                date(Some(lesson.approved)),
                lesson.project.as_deref().map_or("all projects".to_owned(), project_name),
                lesson.tokens
            ),
        );
        describe_trigger(lesson).iter().for_each(|line| text.wrap(Tone::Plain, "  ", line, width));
        describe_no_verdict(lesson).iter().for_each(|why| text.wrap(Tone::Faint, "  ", why, width));
        let Some(recurrence) = &lesson.recurrence else { continue };
        let (tone, verdict) = describe_verdict(recurrence.verdict);
        let [before, after] =
            [recurrence.before, recurrence.after].map(|period| describe_period(recurrence, period));
        text.push(tone, format!("  {verdict}: before, {before}; since, {after}"));
        recurrence.cannot_tell.iter().for_each(|why| text.wrap(Tone::Faint, "  ", why, width));
        let new: Vec<_> = recurrence
            .evidence
            .iter()
            .filter(|evidence| evidence.time > Some(lesson.approved))
            .collect();
        new[new.len().saturating_sub(3)..]
            .iter()
            .for_each(|evidence| quote(&mut text, evidence, width));
    }
    if !impact.skills.is_empty() {
        text.gap();
        text.push(Tone::Strong, "Skills");
    }
    for skill in &impact.skills {
        let (tone, id) = (
            if skill.unused { Tone::Warning } else { Tone::Plain },
            skill.id.as_ref().map(|id| format!(" ({id})")).unwrap_or_default(),
        );
        text.push(
            tone,
            format!(
                "  {}{id}: {}; about {} tokens a request",
                skill.name,
                describe_use(skill),
                skill.tokens
            ),
        );
    }
    text.gap();
    text.push(
        Tone::Plain,
        format!(
            "Approved rules add about {} tokens; the budget for one prompt is {}.",
            impact.rule_tokens, impact.rule_budget
        ),
    );
    if !impact.advice.is_empty() {
        text.gap();
        text.push(Tone::Strong, "What to do");
    }
    impact.advice.iter().for_each(|advice| text.wrap(Tone::Plain, "  ", advice, width));
    text
}
