//! The impact report as one page that needs no network and runs no script.

use hermes_core::text::printable;
use hermes_reflect::{Evidence, Impact, LessonImpact, Proposal, Recurrence, Timestamp, Week};

use hermes_app::render::{
    Tone, date, describe_blind_spot, describe_no_verdict, describe_period, describe_trigger,
    describe_use, describe_verdict, heading, project_name,
};

fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

/// An element around text. All text reaches the page through here.
fn element(tag: &str, class: &str, text: &str) -> String {
    let class = if class.is_empty() { String::new() } else { format!(" class=\"{class}\"") };
    let mut html = escape(text);
    while html.matches('`').nth(1).is_some() {
        html = html.replacen('`', "<code>", 1).replacen('`', "</code>", 1);
    }
    format!("<{tag}{class}>{html}</{tag}>")
}

/// A titled section, or nothing if it would be empty.
fn section(title: &str, open: &str, items: impl Iterator<Item = String>, close: &str) -> String {
    let items: String = items.map(|item| item + "\n").collect();
    if items.is_empty() {
        items
    } else {
        format!("{}\n{open}{items}{close}", element("h2", "", title))
    }
}

pub(crate) fn page(
    project: &std::path::Path,
    impact: &Impact,
    pending: &[Proposal],
    now: Timestamp,
    excerpts: bool,
) -> String {
    let quotes =
        |evidence: &[Evidence]| evidence.iter().filter(|_| excerpts).map(quote).collect::<String>();
    let lessons = impact.lessons.iter().map(|lesson| {
        let quotes = lesson
            .recurrence
            .as_ref()
            .map(|recurrence| quotes(&recurrence.evidence))
            .unwrap_or_default();
        format!("<article>{}{quotes}</article>", lesson_card(lesson))
    });
    let skills = impact.skills.iter().map(|skill| {
        let used = element("td", if skill.unused { "warning" } else { "" }, &describe_use(skill));
        format!("<tr>{}{used}<td>{}</td></tr>", element("td", "", &skill.name), skill.tokens)
    });
    let queue = pending.iter().map(|proposal| {
        let about = element("p", "faint", &format!("{} · {}", proposal.id, heading(proposal)));
        format!(
            "<article>{}{about}{}</article>",
            element("h3", "", &proposal.title),
            quotes(&proposal.evidence)
        )
    });
    let (tokens, budget) = (impact.rule_tokens, impact.rule_budget);
    let most = impact.weeks.iter().flat_map(|week| [week.repeated, week.caught]).fold(1, u32::max);
    let body = [
        element("h1", "", &format!("Do the lessons of {} work?", project_name(project))),
        element(
            "p",
            "faint",
            &format!(
                "{} · approved rules add about {tokens} tokens, of a budget of {budget}",
                date(Some(now))
            ),
        ),
        if impact.lessons.is_empty() {
            element("p", "", "The project shares no lesson yet.")
        } else {
            String::new()
        },
        section(
            "Week by week",
            "<table><tr><th>Week of</th><th>Turns</th><th>Corrections repeated</th><th>Mistakes caught</th></tr>",
            impact.weeks.iter().map(|Week { start, turns, repeated, caught, .. }| {
                let bar = |count: u32, class| {
                    format!(
                        "<td>{count}<i class=\"{class}\" style=\"width:{:.0}%\"></i></td>",
                        f64::from(count) * 70.0 / f64::from(most)
                    )
                };
                format!(
                    "<tr>{}<td>{turns}</td>{}{}</tr>",
                    element("td", "day", start),
                    bar(*repeated, "bad"),
                    bar(*caught, "good")
                )
            }),
            "</table>",
        ),
        describe_blind_spot(&impact.weeks)
            .map(|caveat| element("p", "faint", &caveat))
            .unwrap_or_default(),
        section(
            "What to do",
            "<ul>",
            impact.advice.iter().map(|advice| element("li", "", advice)),
            "</ul>",
        ),
        section("Installed lessons", "", lessons, ""),
        section(
            "Skills",
            "<table><tr><th>Skill</th><th>Use</th><th>Tokens a request</th></tr>",
            skills,
            "</table>",
        ),
        section("Waiting for review", "", queue, ""),
    ];
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>hermes-reflect impact</title>\n<style>\n{}</style>\n{}\n</html>\n",
        include_str!("page.css"),
        body.join("\n")
    )
}

fn quote(evidence: &Evidence) -> String {
    let source = format!("{} · {} · {}", evidence.speaker, date(evidence.time), evidence.host);
    format!(
        "<blockquote>{}{}</blockquote>",
        element("p", "", &evidence.quote),
        element("p", "faint", &source)
    )
}

fn lesson_card(lesson: &LessonImpact) -> String {
    let about = format!(
        "{} · approved {} · about {} tokens a request",
        lesson.id,
        date(Some(lesson.approved)),
        lesson.tokens
    );
    let outcome = lesson.recurrence.as_ref().map(|recurrence| {
        let (tone, verdict) = describe_verdict(recurrence.verdict);
        let class = match tone {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Warning => "warning",
            _ => "faint",
        };
        let [before, after] =
            [recurrence.before, recurrence.after].map(|period| describe_period(recurrence, period));
        let counts = element("span", "", &format!(": before, {before}; since, {after}"));
        format!(
            "<p>{}{counts}</p>{}{}",
            element("strong", class, verdict),
            recurrence
                .cannot_tell
                .as_ref()
                .map(|why| element("p", "faint", why))
                .unwrap_or_default(),
            timeline(recurrence, lesson.approved)
        )
    });
    [
        element("h3", "", &lesson.title),
        element("p", "faint", &about),
        describe_trigger(lesson).map(|line| element("p", "", &line)).unwrap_or_default(),
        outcome
            .or(describe_no_verdict(lesson).map(|why| element("p", "faint", why)))
            .unwrap_or_default(),
    ]
    .concat()
}

/// A dot for each occurrence, on a band that changes colour at the approval.
fn timeline(recurrence: &Recurrence, approved: Timestamp) -> String {
    let times: Vec<Timestamp> =
        recurrence.evidence.iter().filter_map(|evidence| evidence.time).collect();
    let all = || times.iter().copied().chain(recurrence.before.first).chain(recurrence.after.last);
    let (start, end) = (all().fold(approved, Timestamp::min), all().fold(approved, Timestamp::max));
    let span = (end.as_second() - start.as_second()).max(1) as f64;
    let percent =
        |time: Timestamp| 2.0 + 96.0 * (time.as_second() - start.as_second()) as f64 / span;
    let dot = |time: &Timestamp| {
        format!(
            "<circle cx=\"{:.1}%\" cy=\"16\" r=\"5\"><title>{}</title></circle>",
            percent(*time),
            date(Some(*time))
        )
    };
    let (split, dots) = (percent(approved), times.iter().map(dot).collect::<String>());
    let label = if (25.0..75.0).contains(&split) {
        format!("<text x=\"{split:.1}%\" y=\"48\" text-anchor=\"middle\">approved</text>")
    } else {
        String::new()
    };
    format!(
        "<svg role=\"img\" aria-label=\"Occurrences before and after approval\">\
         <rect class=\"before\" y=\"4\" width=\"{split:.1}%\" height=\"24\"/>\
         <rect class=\"after\" x=\"{split:.1}%\" y=\"4\" width=\"{:.1}%\" height=\"24\"/>\
         <line class=\"approval\" x1=\"{split:.1}%\" x2=\"{split:.1}%\" y2=\"32\"/>{dots}{label}\
         <text y=\"48\">{}</text><text x=\"100%\" y=\"48\" text-anchor=\"end\">{}</text></svg>",
        100.0 - split,
        date(Some(start)),
        date(Some(end))
    )
}
