//! The editor: a project's subjects side by side, from which the model writes and ranks lessons.

use std::fmt::Write;
use std::sync::Arc;

use hermes_core::Host;
use hermes_core::artifact::lesson::Place;
use hermes_core::evidence::check::{Draft, ShownRound, check};
use hermes_core::evidence::excerpt::Excerpt;
use hermes_core::evidence::group::Nomination;
use hermes_core::redact::redact;
use hermes_core::text::{clean, head, one_line};
use hermes_llm::{Prompt, reply_schema};
use hermes_staging::{Candidate, Existing, Origin, Status};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Loss, index_of, session_heading};

const INSTRUCTIONS: &str = include_str!("../../../prompts/extract.md");

#[derive(Deserialize, JsonSchema)]
pub(in crate::pipeline) struct Lessons {
    lessons: Vec<Draft>,
}

struct Subject {
    topic: String,
    gist: String,
    /// The labels of its rounds.
    rounds: Vec<String>,
}

#[derive(Default)]
pub(in crate::pipeline) struct Edit {
    subjects: Vec<Subject>,
    shown: Vec<ShownRound>,
    known: Vec<Arc<Existing>>,
}

pub(in crate::pipeline) fn session_of(place: &Place) -> (Host, &str) {
    (place.host, &place.session)
}

fn describe(known: &Existing, lean: bool) -> String {
    let (what, room) = match &known.origin {
        Origin::Rule(_) => ("installed rule".to_owned(), 400),
        Origin::Skill { editable: true, .. } => ("installed skill".to_owned(), 1200),
        Origin::Skill { .. } => ("installed skill that cannot be extended".to_owned(), 300),
        Origin::Proposal { status: Status::Approved, .. } => ("installed".to_owned(), 600),
        Origin::Proposal { status: Status::Waiting | Status::Held, .. } => {
            (Status::Pending.to_string(), 400)
        }
        Origin::Proposal { status, .. } => (status.to_string(), 400),
    };
    let safe =
        |text: &str| one_line(&clean(text)).replace("<transcript", "").replace("</known", "");
    let opinion =
        known.opinion.as_deref().map(|opinion| format!("; {}", safe(opinion))).unwrap_or_default();
    format!("({what}{opinion}) {}", head(&safe(&known.text), if lean { room / 2 } else { room }))
}

impl Edit {
    /// Each subject is its nominations, and `rounds` has those of a session together and in order.
    pub fn new<'a>(
        subjects: impl Iterator<Item = Vec<&'a Nomination>>,
        rounds: Vec<(Place, Excerpt)>,
        known: Vec<Arc<Existing>>,
    ) -> Self {
        let shown = Vec::from_iter((1..).zip(rounds).map(|(number, (place, excerpt))| {
            ShownRound { label: format!("R{number}"), place, excerpt }
        }));
        let subject = |nominations: Vec<&Nomination>| {
            let is_nominated = |shown: &&ShownRound| {
                nominations.iter().any(|nomination| nomination.place.round == shown.place.round)
            };
            // Subjects of several projects may have been joined, each with a gist of its own.
            let mut gists = Vec::from_iter(nominations.iter().map(|own| own.gist.as_str()));
            gists.dedup();
            let repeats = nominations.iter().find_map(|own| own.repeats.as_deref());
            let item =
                repeats.and_then(|id| known.iter().position(|item| item.origin.id() == Some(id)));
            let again = item.map(|at| format!(" It may be K{} again.", at + 1)).unwrap_or_default();
            Some(Subject {
                topic: nominations.first()?.topic.clone(),
                gist: gists[..gists.len().min(3)].join(" ").replace("<transcript", "") + &again,
                rounds: shown
                    .iter()
                    .filter(is_nominated)
                    .map(|shown| shown.label.clone())
                    .collect(),
            })
        };
        Self { subjects: subjects.filter_map(subject).collect(), shown, known }
    }

    /// A `lean` one says less of the known items, for a small window.
    pub fn prompt(&self, lean: bool, reply_limit: u64) -> Prompt {
        let mut user = String::new();
        for Subject { topic, gist, rounds } in &self.subjects {
            let _ = writeln!(user, "Subject: {topic} ({}): {gist}", rounds.join(", "));
        }
        if !self.known.is_empty() {
            let items = (1..)
                .zip(&self.known)
                .map(|(number, item)| format!("K{number} {}\n", describe(item, lean)));
            let _ = writeln!(user, "<known>\n{}</known>", items.collect::<String>());
        }
        user.push_str("<transcript>\n");
        for (index, shown) in self.shown.iter().enumerate() {
            if index == 0 || session_of(&self.shown[index - 1].place) != session_of(&shown.place) {
                let date =
                    shown.place.time.and_then(|time| jiff::Timestamp::from_millisecond(time).ok());
                let date =
                    date.map(|time| time.strftime(", %Y-%m-%d").to_string()).unwrap_or_default();
                let _ = writeln!(user, "{}{date}", session_heading(&shown.place));
            }
            let _ = write!(user, "[{}]\n{}", shown.label, shown.excerpt.render());
        }
        user.push_str("</transcript>");
        Prompt::new(INSTRUCTIONS.trim_end(), user, reply_schema::<Lessons>(), reply_limit)
    }

    /// The lessons that pass the checks, and the titles of what was lost.
    pub fn read(&self, answer: Lessons) -> (Vec<Candidate>, Vec<(String, Loss)>) {
        let cited = Vec::from_iter(
            answer.lessons.iter().flat_map(|draft| &draft.evidence).map(|own| index_of(&own.round)),
        );
        let is_passed_over =
            |subject: &&Subject| !subject.rounds.iter().any(|own| cited.contains(&index_of(own)));
        let passed_over = self.subjects.iter().filter(is_passed_over);
        let mut losses =
            Vec::from_iter(passed_over.map(|own| (own.gist.clone(), Loss::PassedOver)));
        let mut candidates = Vec::new();
        for mut draft in answer.lessons {
            for text in [&mut draft.title, &mut draft.description, &mut draft.body] {
                *text = redact(text).into_owned();
            }
            match check(&draft, &self.shown) {
                Ok((finding, faults)) => {
                    let lost = |fault| (draft.title.clone(), Loss::Part(fault));
                    losses.extend(faults.into_iter().map(lost));
                    let claim = draft.relation.and_then(|claim| {
                        let item = self.known.get(index_of(&claim.item)?)?;
                        Some((item.clone(), claim.how, claim.replaces))
                    });
                    candidates.push(Candidate { finding, claim });
                }
                Err(fault) => losses.push((draft.title, Loss::Check(fault))),
            }
        }
        (candidates, losses)
    }
}
