//! The second pass: which subjects go to the editor together, and what is stored of the answers.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use hermes_core::artifact::lesson::Place;
use hermes_core::evidence::excerpt::{Excerpt, Role};
use hermes_core::evidence::group::{Nomination, Signal, group};
use hermes_core::text::head;
use hermes_llm::{Prompt, Provider};
use hermes_staging::{Error, Existing, Topic, Turn};

use super::Analysis;
use super::dispatch::Job;
use super::stages::Loss;
use super::stages::edit::{Edit, Lessons, session_of};

/// The detail of one subject. The rest of a larger one follows once its lesson is known.
const GROUP_BYTES: usize = 16_000;

/// What the reply needs for one lesson, with room to think.
const REPLY_TOKENS_A_LESSON: u64 = 500;

/// The later turns in one request: those of a session of ordinary length all fit.
const TURN_BYTES: usize = 7_000;

/// A correction is usually confirmed or taken back within this many turns.
const FOLLOWING_TURNS: usize = 3;

const KNOWN_A_GROUP: usize = 4;
const MAX_KNOWN: usize = 60;

/// How this run's extractions went.
#[derive(Default)]
pub(super) struct Extractions {
    /// The nominations that were sent or passed over.
    tried: HashSet<i64>,
    /// Those that failed and are not counted yet, with their gists.
    failed: Vec<(i64, String)>,
    any_answered: bool,
}

type Group = Vec<(i64, Nomination)>;

#[derive(Default)]
pub(super) struct ExtractJob {
    groups: Vec<Group>,
    /// With less of the later turns and the known items, for a small window.
    lean: bool,
    /// What was last sent.
    edit: Edit,
}

fn bytes(group: &[(i64, Nomination)]) -> usize {
    group
        .iter()
        .flat_map(|(_, nomination)| &nomination.excerpt.spans)
        .map(|span| span.text.len() + 8)
        .sum()
}

/// What the person said needs no more than their words. What was seen to work is shown in detail
/// once: in a round with its error if there is one, and the latest among equals.
fn shorten(group: &mut Group) {
    let has_error =
        |at: &usize| group[*at].1.excerpt.spans.iter().any(|span| span.role == Role::Error);
    let detailed =
        (0..group.len()).filter(|at| group[*at].1.signal == Signal::Verified).max_by_key(has_error);
    for (at, (_, nomination)) in group.iter_mut().enumerate() {
        if Some(at) != detailed {
            nomination.excerpt.keep_gist(nomination.signal);
        }
    }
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

    fn project(&self) -> Option<&str> {
        self.nominations().next()?.1.place.project_name()
    }

    fn bytes(&self) -> usize {
        self.groups.iter().map(|group| bytes(group)).sum()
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
            // A round that serves several subjects is shown once, at its fullest.
            session.sort_by_key(|(index, _, excerpt)| {
                (*index, std::cmp::Reverse(excerpt.spans.len()))
            });
            session.dedup_by(|a, b| a.1.round == b.1.round);
            rounds.extend(session.into_iter().map(|(_, place, excerpt)| (place, excerpt)));
        }
        Ok(rounds)
    }

    fn nearest(&self, analysis: &Analysis) -> Result<Vec<Arc<Existing>>, Error> {
        let topics = Vec::from_iter(self.groups.iter().map(topic_of));
        let nearest = analysis.engine.queue(analysis.store)?.nearest(&topics, KNOWN_A_GROUP);
        let mut known: Vec<Arc<Existing>> = Vec::new();
        // Every subject's closest comes before any second closest.
        for item in
            (0..KNOWN_A_GROUP).flat_map(|rank| nearest.iter().filter_map(move |all| all.get(rank)))
        {
            if !known.iter().any(|other| Arc::ptr_eq(other, item)) {
                known.push(item.clone());
            }
        }
        known.truncate(if self.lean { 2 } else { MAX_KNOWN });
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
        repeats: group.iter().find_map(|(_, nomination)| nomination.repeats.clone()),
        projects: Vec::from_iter(BTreeSet::from_iter(projects)),
    }
}

impl Job for ExtractJob {
    type Answer = Lessons;
    const STAGE: &'static str = "extracting";

    fn prompt(&mut self, analysis: &mut Analysis) -> Result<Prompt, Error> {
        let (rounds, known) = (self.rounds(analysis)?, self.nearest(analysis)?);
        let subjects = self.groups.iter().map(|group| group.iter().map(|(_, own)| own).collect());
        self.edit = Edit::new(subjects, rounds, known);
        Ok(self.edit.prompt(self.lean, analysis.engine.settings.model.reply_limit()))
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
            _ => {
                let groups = self.groups.split_off(self.groups.len() / 2);
                Ok(vec![self, Self { groups, ..Self::default() }])
            }
        }
    }

    fn finish(self, answer: Lessons, analysis: &mut Analysis) -> Result<(), Error> {
        analysis.extractions.any_answered = true;
        let (candidates, losses) = self.edit.read(answer);
        losses.iter().for_each(|(title, loss)| analysis.drop_finding(title, loss));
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
    /// The subjects, the best attested first.
    fn groups_to_extract(&self) -> Result<Vec<Group>, Error> {
        let waiting = self.waiting()?;
        let members = group(&Vec::from_iter(waiting.iter().map(|(_, nomination)| nomination)));
        let mut waiting = Vec::from_iter(waiting.into_iter().map(Some));
        let of = |members: Vec<usize>| {
            Group::from_iter(members.into_iter().filter_map(|at| waiting[at].take()))
        };
        let mut groups = Vec::from_iter(members.into_iter().map(of));
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        Ok(groups)
    }

    /// Gives up on nominations that keep failing. If nothing was answered, the model is at fault.
    fn count_failures(&mut self) -> Result<(), Error> {
        if self.extractions.any_answered {
            for (id, gist) in std::mem::take(&mut self.extractions.failed) {
                if self.store.fail_nomination(id)? {
                    self.drop_finding(&gist, &Loss::Hopeless);
                }
            }
        }
        Ok(())
    }

    pub(super) async fn extract(&mut self, provider: &dyn Provider) -> Result<(), Error> {
        let (mut jobs, model) = (Vec::<ExtractJob>::new(), &self.engine.settings.model);
        let (room, most_groups) = (
            model.material_tokens() as usize * 3,
            (model.reply_limit() / REPLY_TOKENS_A_LESSON) as usize,
        );
        for mut group in self.groups_to_extract()? {
            group.retain(|(id, _)| !self.extractions.tried.contains(id));
            group.sort_by_key(|(_, nomination)| nomination.place.time);
            shorten(&mut group);
            let start = (0..group.len()).find(|&start| {
                bytes(&group[start..]) <= GROUP_BYTES.min(room) || start + 1 == group.len()
            });
            let Some(start) = start else { continue };
            let job = ExtractJob::of(group.split_off(start));
            self.extractions.tried.extend(job.nominations().map(|(id, _)| *id));
            let shares = |other: &&mut ExtractJob| {
                other.project() == job.project()
                    && other.groups.len() < most_groups
                    && other.bytes() + job.bytes() <= room
            };
            match jobs.iter_mut().find(shares) {
                Some(other) => other.groups.extend(job.groups),
                None => jobs.push(job),
            }
        }
        self.dispatch(provider, jobs, self.left()).await?;
        self.count_failures()?;
        self.report.unextracted = self.waiting()?.len();
        Ok(())
    }
}
