//! The state of a home.

use hermes_core::text::{counted, one_line};
use hermes_reflect::{Overview, Usage};

use super::{Text, Tone, date, project_name};

const SHOWN_SESSIONS: usize = 10;

/// The queue, the recent runs, the lessons by session and the next batch.
pub fn status(overview: &Overview) -> Text {
    let Overview { pending, stale, waiting, held, approved, rejected, .. } = overview;
    let mut text = Text::of(Tone::Strong, "Queue");
    text.push(
        Tone::Plain,
        format!(
            "  {pending} pending ({stale} stale), {waiting} waiting for room, {held} held, \
            {approved} installed, {rejected} rejected"
        ),
    );
    if overview.nominations > 0 {
        text.push(
            Tone::Plain,
            format!(
                "  {} may hold a lesson that a model has yet to write",
                counted(overview.nominations, "turn")
            ),
        );
    }
    text.gap();
    text.push(Tone::Strong, if overview.runs.is_empty() { "No runs yet" } else { "Recent runs" });
    for run in &overview.runs {
        let about = if run.estimated { "an estimated " } else { "" };
        let cost = run.model.as_ref().map_or("offline".to_owned(), |model| {
            format!(
                "{model}, {}, {about}{} tokens in and {} out",
                counted(run.calls as usize, "request"),
                run.input_tokens,
                run.output_tokens
            )
        });
        let (rounds, found) = (counted(run.rounds, "turn"), counted(run.proposals, "proposal"));
        text.push(
            Tone::Plain,
            format!(
                "  {}  {:7}  {rounds}, {found}; {cost}",
                run.time.strftime("%Y-%m-%d %H:%M UTC"),
                run.command
            ),
        );
        run.failure
            .iter()
            .for_each(|cause| text.push(Tone::Bad, format!("    It failed: {cause}")));
    }
    usage(overview, &mut text);
    if !overview.sessions.is_empty() {
        text.gap();
        text.push(Tone::Strong, "Learned, by session");
    }
    for session in overview.sessions.iter().take(SHOWN_SESSIONS) {
        let project =
            session.project.as_deref().map(|folder| format!(" in {}", project_name(folder)));
        text.push(
            Tone::Faint,
            format!(
                "  {} {}{}",
                session.host,
                one_line(&session.session),
                project.unwrap_or_default()
            ),
        );
        for lesson in &session.lessons {
            text.push(
                Tone::Plain,
                format!("    {}  {:8}  {}", lesson.id, lesson.status, lesson.title),
            );
        }
    }
    if overview.sessions.len() > SHOWN_SESSIONS {
        text.push(
            Tone::Faint,
            format!("  and {} more, which --json lists", overview.sessions.len() - SHOWN_SESSIONS),
        );
    }
    text.gap();
    text.push(
        Tone::Plain,
        match overview.next_batch {
            Some(due) => format!("The next batch is due on {}.", date(Some(due))),
            None => {
                "No weekly batch is scheduled; only the OpenCode and Hermes Agent plugins run one."
                    .to_owned()
            }
        },
    );
    text
}

fn usage(overview: &Overview, text: &mut Text) {
    let line = |usage: &Usage| {
        let about = if usage.estimated { "about " } else { "" };
        let cost =
            usage.microdollars.map(|cost| format!(", ${:.4} as reported", cost as f64 / 1e6));
        let day = usage.day.as_deref().unwrap_or("in all");
        format!(
            "  {day:10}  {about}{} in, {} out{}",
            usage.input_tokens,
            usage.output_tokens,
            cost.unwrap_or_default()
        )
    };
    if !overview.usage_by_day.is_empty() {
        text.gap();
        text.push(Tone::Strong, "Tokens");
        overview
            .usage_by_day
            .iter()
            .chain([&overview.usage])
            .for_each(|usage| text.push(Tone::Plain, line(usage)));
    }
    if let Some(limit) = overview.daily_tokens {
        text.gap();
        let spent = overview.daily_tokens_spent;
        text.push(
            Tone::Plain,
            format!("Learning after sessions has used {spent} of today's {limit} tokens."),
        );
    }
}
