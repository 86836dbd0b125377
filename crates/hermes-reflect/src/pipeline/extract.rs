//! The second pass: nominated rounds in detail, from which the model writes lessons that code checks.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::sync::Arc;

use hermes_core::artifact::lesson::Place;
use hermes_core::evidence::check::{Draft, ShownRound, check};
use hermes_core::evidence::excerpt::{Excerpt, Role};
use hermes_core::evidence::group::{Nomination, SAME_SUBJECT, group, is_worth_extracting};
use hermes_core::redact::redact;
use hermes_core::text::{clean, head, one_line};
use hermes_llm::{Prompt, Provider, reply_schema};
use hermes_staging::{Candidate, Error, Existing, Origin, Status, Topic, Turn};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Analysis;
use super::dispatch::{Job, MAX_OUTPUT_TOKENS};
use super::scan::{index_of, session_heading};

const INSTRUCTIONS: &str = include_str!("../../prompts/extract.md");

/// The detail in one request. The rest of a larger group follows once its lesson is known.
const GROUP_BYTES: usize = 16_000;

/// Groups from one session share a request up to this size, since they share its later turns.
const SHARED_BYTES: usize = 9_000;

/// The later turns in one request: those of a session of ordinary length all fit.
const TURN_BYTES: usize = 7_000;

/// A correction is usually confirmed or taken back within this many turns.
const FOLLOWING_TURNS: usize = 3;

const KNOWN_A_GROUP: usize = 4;
const MAX_LESSONS: usize = 12;

/// How this run's extractions went.
#[derive(Default)]
pub(super) struct Extractions {
    /// The nominations that were sent or passed over.
    tried: HashSet<i64>,
    /// Those that failed and are not counted yet, with their gists.
    failed: Vec<(i64, String)>,
    any_answered: bool,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Lessons {
    lessons: Vec<Draft>,
}

type Group = Vec<(i64, Nomination)>;

#[derive(Default)]
pub(super) struct ExtractJob {
    groups: Vec<Group>,
    /// With less of the later turns and the known items, for a small window.
    lean: bool,
    shown: Vec<ShownRound>,
    known: Vec<Arc<Existing>>,
}

fn bytes(group: &[(i64, Nomination)]) -> usize {
    group
        .iter()
        .flat_map(|(_, nomination)| &nomination.excerpt.spans)
        .map(|span| span.text.len() + 8)
        .sum()
}

fn session_of(place: &Place) -> (hermes_core::Host, &str) {
    (place.host, &place.session)
}

/// The turns that fit, preferring those that follow a nominated round closely or read like a correction.
fn fitting(mut turns: Vec<Turn>, nominated: &[usize], mut room: usize) -> Vec<Turn> {
    let follows = |turn: &Turn| {
        nominated.iter().any(|index| (index + 1..=index + FOLLOWING_TURNS).contains(&turn.index))
    };
    turns.sort_by(|a, b| follows(b).cmp(&follows(a)).then(b.score.total_cmp(&a.score)));
    turns.retain(|turn| room.checked_sub(turn.text.len() + 12).map(|left| room = left).is_some());
    turns
}

impl ExtractJob {
    fn of(group: Group) -> Self {
        Self { groups: vec![group], ..Self::default() }
    }

    fn nominations(&self) -> impl Iterator<Item = &(i64, Nomination)> {
        self.groups.iter().flatten()
    }

    /// The session that all its rounds are from, if there is one.
    fn only_session(&self) -> Option<(hermes_core::Host, &str)> {
        let sessions: BTreeSet<_> =
            self.nominations().map(|(_, nomination)| session_of(&nomination.place)).collect();
        sessions.first().copied().filter(|_| sessions.len() == 1)
    }

    /// Each session's nominated rounds and later turns, in order.
    fn rounds(&self, analysis: &Analysis) -> Result<Vec<(Place, Excerpt)>, Error> {
        let mut nominations: Vec<&Nomination> =
            self.nominations().map(|(_, nomination)| nomination).collect();
        nominations.sort_by_key(|nomination| (nomination.place.time, nomination.index));
        let mut seen = HashSet::new();
        let firsts: Vec<&Nomination> =
            nominations.iter().copied().filter(|n| seen.insert(session_of(&n.place))).collect();
        let room = if self.lean { TURN_BYTES / 8 } else { TURN_BYTES } / firsts.len().max(1);
        let mut rounds = Vec::new();
        for first in firsts {
            let own = nominations
                .iter()
                .filter(|nomination| session_of(&nomination.place) == session_of(&first.place));
            let mut session: Vec<_> =
                own.map(|n| (n.index, n.place.clone(), n.excerpt.clone())).collect();
            let mut later = analysis.store.turns(&first.place)?;
            later.retain(|turn| {
                turn.index > first.index
                    && !session.iter().any(|(_, place, _)| place.round == turn.round)
            });
            let nominated: Vec<usize> = session.iter().map(|(index, ..)| *index).collect();
            session.extend(fitting(later, &nominated, room).into_iter().map(|turn| {
                (
                    turn.index,
                    Place { round: turn.round, time: turn.time, ..first.place.clone() },
                    Excerpt::of_turn(&turn.text),
                )
            }));
            session.sort_by_key(|(index, ..)| *index);
            session.dedup_by(|a, b| a.1.round == b.1.round);
            rounds.extend(session.into_iter().map(|(_, place, excerpt)| (place, excerpt)));
        }
        Ok(rounds)
    }

    fn nearest(&self, analysis: &Analysis) -> Result<Vec<Arc<Existing>>, Error> {
        let topics = Vec::from_iter(self.groups.iter().map(topic_of));
        let mut known: Vec<Arc<Existing>> = Vec::new();
        for item in analysis.engine.queue(analysis.store)?.nearest(&topics, KNOWN_A_GROUP).concat()
        {
            if !known.iter().any(|other| Arc::ptr_eq(other, &item)) {
                known.push(item);
            }
        }
        known.truncate(if self.lean { 2 } else { 3 * KNOWN_A_GROUP });
        Ok(known)
    }
}

fn topic_of(group: &Group) -> Topic {
    let projects = group.iter().filter_map(|(_, nomination)| nomination.place.project.clone());
    let first = &group[0].1;
    // Gists are in English and lessons in the person's language, so their words are tried too.
    let said = first.excerpt.spans.iter().find(|span| span.role == Role::User);
    Topic {
        texts: vec![
            format!("{} {}", first.topic, first.gist),
            said.map(|span| head(&span.text, 300)).unwrap_or_default(),
        ],
        projects: Vec::from_iter(BTreeSet::from_iter(projects)),
    }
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

impl Job for ExtractJob {
    type Answer = Lessons;
    const STAGE: &'static str = "extracting";

    fn prompt(&mut self, analysis: &mut Analysis) -> Result<Prompt, Error> {
        self.known = self.nearest(analysis)?;
        let labelled = self.rounds(analysis)?.into_iter().enumerate();
        self.shown = labelled
            .map(|(index, (place, excerpt))| ShownRound {
                label: format!("R{}", index + 1),
                place,
                excerpt,
            })
            .collect();

        let mut user = String::new();
        for group in &self.groups {
            let nominated = |shown: &&ShownRound| {
                group.iter().any(|(_, nomination)| nomination.place.round == shown.place.round)
            };
            let labels: Vec<&str> =
                self.shown.iter().filter(nominated).map(|shown| shown.label.as_str()).collect();
            let _ = writeln!(user, "Subject: {} ({})", group[0].1.topic, labels.join(", "));
        }
        if !self.known.is_empty() {
            let items = self
                .known
                .iter()
                .enumerate()
                .map(|(index, item)| format!("K{} {}\n", index + 1, describe(item, self.lean)));
            let _ = writeln!(user, "<known>\n{}</known>", items.collect::<String>());
        }
        user.push_str("<transcript>\n");
        for (index, shown) in self.shown.iter().enumerate() {
            if index == 0 || session_of(&self.shown[index - 1].place) != session_of(&shown.place) {
                let date =
                    shown.place.time.and_then(|time| jiff::Timestamp::from_millisecond(time).ok());
                let date =
                    date.map(|time| time.strftime(", %Y-%m-%d").to_string()).unwrap_or_default();
                let _ = writeln!(user, "{}{date}", session_heading(&shown.place).trim_end());
            }
            let _ = write!(user, "[{}]\n{}", shown.label, shown.excerpt.render());
        }
        user.push_str("</transcript>");
        Ok(Prompt::new(INSTRUCTIONS.trim_end(), user, reply_schema::<Lessons>(), MAX_OUTPUT_TOKENS))
    }

    fn expected_output(&self) -> u64 {
        100 + 400 * self.groups.len() as u64
    }

    fn split(mut self) -> Result<Vec<Self>, Self> {
        match self.groups.as_mut_slice() {
            [_] if !self.lean => Ok(vec![Self { lean: true, ..self }]),
            [only] if only.len() > 1 => {
                let later = only.split_off(only.len() / 2);
                Ok(vec![self, Self { lean: true, ..Self::of(later) }])
            }
            [] | [_] => Err(self),
            _ => Ok(self.groups.into_iter().map(Self::of).collect()),
        }
    }

    fn finish(self, answer: Lessons, analysis: &mut Analysis) -> Result<(), Error> {
        analysis.extractions.any_answered = true;
        let mut candidates = Vec::new();
        for mut draft in answer.lessons.into_iter().take(MAX_LESSONS) {
            for text in [&mut draft.title, &mut draft.description, &mut draft.body] {
                *text = redact(text).into_owned();
            }
            match check(&draft, &self.shown) {
                Ok((finding, faults)) => {
                    faults.iter().for_each(|fault| {
                        analysis
                            .drop_finding(&draft.title, &format!("one quote was left out: {fault}"))
                    });
                    let claim = draft.relation.and_then(|claim| {
                        Some((
                            self.known.get(index_of(&claim.item)?)?.clone(),
                            claim.how,
                            claim.replaces,
                        ))
                    });
                    candidates.push(Candidate { finding, claim });
                }
                Err(fault) => analysis.drop_finding(&draft.title, &fault.to_string()),
            }
        }
        let (store, mut queue) = (analysis.store, analysis.engine.queue(analysis.store)?);
        store.atomically(|| {
            analysis.admit(&mut queue, candidates, Vec::new())?;
            self.nominations().try_for_each(|(id, _)| store.close_nomination(*id))
        })
    }

    fn fail(self, analysis: &mut Analysis) -> Result<(), Error> {
        let failed = self.nominations().map(|(id, nomination)| (*id, nomination.gist.clone()));
        analysis.extractions.failed.extend(failed);
        Ok(())
    }
}

impl Analysis<'_> {
    /// The groups that are worth a request, the best attested first.
    fn groups_to_extract(&mut self) -> Result<Vec<Group>, Error> {
        let waiting = self.waiting()?;
        let queue = self.engine.queue(self.store)?;
        let undecided = [Status::Pending, Status::Held].map(|status| queue.ranked(status)).concat();
        let mut groups: Vec<Group> = Vec::new();
        for members in group(&waiting.iter().map(|(_, nomination)| nomination).collect::<Vec<_>>())
        {
            let nominations: Vec<&Nomination> =
                members.iter().map(|&index| &waiting[index].1).collect();
            // An undecided proposal is the first sighting of a remark on its subject.
            let terms = hermes_core::text::terms::Terms::of(&nominations[0].gist);
            let seconds = || {
                undecided.iter().any(|record| {
                    terms.likeness(&hermes_core::text::terms::Terms::of(&record.title))
                        >= SAME_SUBJECT
                })
            };
            if is_worth_extracting(&nominations) || seconds() {
                groups.push(members.into_iter().map(|index| waiting[index].clone()).collect());
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        Ok(groups)
    }

    /// Gives up on nominations that keep failing. If nothing was answered, the model is at fault.
    fn count_failures(&mut self) -> Result<(), Error> {
        if self.extractions.any_answered {
            for (id, gist) in std::mem::take(&mut self.extractions.failed) {
                if self.store.fail_nomination(id)? {
                    self.drop_finding(&gist, "the model failed to extract it in three runs");
                }
            }
        }
        Ok(())
    }

    pub(super) async fn extract(&mut self, provider: &dyn Provider) -> Result<(), Error> {
        let mut jobs: Vec<ExtractJob> = Vec::new();
        for mut group in self.groups_to_extract()? {
            group.retain(|(id, _)| !self.extractions.tried.contains(id));
            group.sort_by_key(|(_, nomination)| nomination.place.time);
            let start = (0..group.len())
                .find(|&start| bytes(&group[start..]) <= GROUP_BYTES || start + 1 == group.len());
            let Some(start) = start else { continue };
            let job = ExtractJob::of(group.split_off(start));
            self.extractions.tried.extend(job.nominations().map(|(id, _)| *id));
            let size =
                |job: &ExtractJob| job.groups.iter().map(|group| bytes(group)).sum::<usize>();
            let shares = |other: &&mut ExtractJob| {
                job.only_session().is_some()
                    && other.only_session() == job.only_session()
                    && size(other) + size(&job) <= SHARED_BYTES
            };
            match jobs.iter_mut().find(shares) {
                Some(other) => other.groups.extend(job.groups),
                None => jobs.push(job),
            }
        }
        self.dispatch(provider, jobs, self.left()).await?;
        self.count_failures()?;
        self.report.unextracted = self.groups_to_extract()?.iter().map(Vec::len).sum();
        Ok(())
    }
}
