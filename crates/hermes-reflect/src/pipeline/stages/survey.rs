//! The survey: the digests of a project's new rounds, oldest first, in which the model finds subjects.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use hermes_core::artifact::lesson::Quote;
use hermes_core::disk::Disk;
use hermes_core::evidence::excerpt::Role;
use hermes_core::evidence::group::{Nomination, Signal};
use hermes_core::text::{clean, headline};
use hermes_llm::{Prompt, reply_schema};
use hermes_staging::Subject;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{index_of, session_heading};
use crate::pipeline::backlog::Unscanned;

const INSTRUCTIONS: &str = include_str!("../../../prompts/scan.md");

const MAX_RECURRING: usize = 16;

#[derive(Deserialize, JsonSchema)]
pub(in crate::pipeline) struct Nominations {
    nominations: Vec<Nominated>,
}

#[derive(Deserialize, JsonSchema)]
struct Nominated {
    rounds: Vec<String>,
    signal: Signal,
    topic: String,
    gist: String,
    repeats: Option<String>,
}

/// What the model saw in a round.
pub(in crate::pipeline) enum Seen<'a> {
    /// A subject for the editor.
    Subject(Nomination, &'a Unscanned),
    /// The mistake of an installed lesson, made again.
    Repeat { lesson: &'a str, quote: Quote },
    /// A subject in no round that was sent.
    Nowhere { gist: String },
}

pub(in crate::pipeline) struct Survey<'a> {
    rounds: &'a [Unscanned],
    known: Vec<&'a Subject>,
    disk: &'a dyn Disk,
}

impl<'a> Survey<'a> {
    /// Of the `known` subjects, the latest `most` that concern these rounds are listed.
    pub fn new(
        rounds: &'a [Unscanned],
        known: &'a [Subject],
        most: usize,
        disk: &'a dyn Disk,
    ) -> Self {
        let mut places = Vec::from_iter(rounds.iter().map(|round| &round.place));
        places.dedup_by_key(|place| place.project.clone());
        let applies = |subject: &&Subject| places.iter().any(|place| subject.concerns(place, disk));
        Self { rounds, known: known.iter().rev().filter(applies).take(most).collect(), disk }
    }

    /// The commands and errors of several sessions, since a model is bad at counting.
    fn recurring(&self) -> Vec<String> {
        let mut sessions: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for round in self.rounds {
            for happening in &round.prepared.happenings {
                sessions.entry(happening).or_default().insert(&round.place.session);
            }
        }
        let mut recurring =
            Vec::from_iter(sessions.into_iter().filter(|(_, sessions)| sessions.len() > 1));
        recurring.sort_by_key(|(_, sessions)| std::cmp::Reverse(sessions.len()));
        let line = |(happening, sessions): (&str, BTreeSet<&str>)| {
            format!("In {} sessions: {happening}\n", sessions.len())
        };
        recurring.into_iter().take(MAX_RECURRING).map(line).collect()
    }

    pub fn prompt(&self, reply_limit: u64) -> Prompt {
        let mut user = String::new();
        for (index, subject) in self.known.iter().enumerate() {
            let _ = writeln!(user, "Known subject L{}: {}", index + 1, subject.title);
        }
        user.extend(self.recurring());
        user.push_str("<transcript>\n");
        for (index, round) in self.rounds.iter().enumerate() {
            if index == 0 || self.rounds[index - 1].place.session != round.place.session {
                let _ = writeln!(user, "{}", session_heading(&round.place));
            }
            let _ = write!(user, "[R{}]\n{}", index + 1, round.text);
        }
        user.push_str("</transcript>");
        Prompt::new(INSTRUCTIONS.trim_end(), user, reply_schema::<Nominations>(), reply_limit)
    }

    pub fn read(&self, answer: Nominations) -> Vec<Seen<'a>> {
        let (mut seen, mut taken) = (Vec::new(), BTreeSet::new());
        for Nominated { rounds, signal, topic, gist, repeats } in answer.nominations {
            let rounds =
                Vec::from_iter(rounds.iter().filter_map(|label| self.rounds.get(index_of(label)?)));
            if rounds.is_empty() {
                seen.push(Seen::Nowhere { gist });
                continue;
            }
            let repeated = repeats.and_then(|label| self.known.get(index_of(&label)?).copied());
            let topic = headline(&clean(&topic), 60).to_lowercase().replace(['<', ';'], "");
            for round in rounds {
                let lesson =
                    repeated.and_then(|subject| subject.loaded_in(&round.place, self.disk));
                if let Some((lesson, quote)) = lesson.zip(complaint(round)) {
                    seen.push(Seen::Repeat { lesson, quote });
                } else if taken.insert((round.order, topic.clone())) {
                    let nomination = Nomination {
                        place: round.place.clone(),
                        index: round.prepared.index,
                        signal,
                        topic: topic.clone(),
                        gist: headline(&clean(&gist), 300),
                        repeats: repeated.map(|subject| subject.id.clone()),
                        excerpt: round.prepared.detail.clone(),
                    };
                    seen.push(Seen::Subject(nomination, round));
                }
            }
        }
        seen
    }
}

/// What shows the mistake in a round: the person's words, else the error.
fn complaint(round: &Unscanned) -> Option<Quote> {
    let span = |role| round.prepared.digest.spans.iter().find(|span| span.role == role);
    let span = span(Role::User).or_else(|| span(Role::Error))?;
    Some(Quote {
        place: round.place.clone(),
        speaker: span.role.speaker()?,
        text: span.text.clone(),
    })
}
