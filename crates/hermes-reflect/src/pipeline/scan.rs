//! The first pass: a digest of every new round, many to a request, from which the model nominates.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::rc::Rc;

use hermes_core::artifact::lesson::{Place, Quote};
use hermes_core::evidence::excerpt::Role;
use hermes_core::evidence::group::{Nomination, Signal};
use hermes_core::text::{clean, headline};
use hermes_llm::{Prompt, Provider, reply_schema};
use hermes_staging::{Error, InForce, OsDisk, Stage};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Analysis;
use super::backlog::{Backlog, Unscanned};
use super::dispatch::{Job, MAX_OUTPUT_TOKENS, input_tokens};

const INSTRUCTIONS: &str = include_str!("../../prompts/scan.md");

/// With the instructions and a reply, a request fits a window of 8,192 tokens.
const REQUEST_TOKENS: u64 = 5000;
const REQUEST_ROUNDS: usize = 50;
const MAX_LISTED: usize = 40;

/// What a request and a round are likely to cost in reply, at one nomination in five rounds.
const REPLY_TOKENS: u64 = 100;
const REPLY_TOKENS_A_ROUND: u64 = 12;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Nominations {
    nominations: Vec<Nominated>,
}

#[derive(Deserialize, JsonSchema)]
struct Nominated {
    round: String,
    signal: Signal,
    topic: String,
    gist: String,
    repeats: Option<String>,
}

/// What every scan request is told besides its rounds.
struct Context {
    topics: Vec<String>,
    installed: Vec<InForce>,
}

pub(super) struct ScanJob {
    rounds: Vec<Unscanned>,
    context: Rc<Context>,
}

/// The line that tells the model whose rounds follow.
pub(super) fn session_heading(place: &Place) -> String {
    let project = place
        .project_name()
        .map(|name| format!(" in {}", headline(&clean(name), 40).replace('<', "")));
    format!("# {} session{}\n", place.host, project.unwrap_or_default())
}

/// The index that a label such as `R3` stands for.
pub(super) fn index_of(label: &str) -> Option<usize> {
    label.trim_matches(|c: char| !c.is_ascii_digit()).parse::<usize>().ok()?.checked_sub(1)
}

/// Whether an installed lesson was loaded in a round. Elsewhere the same correction is news.
fn reaches(InForce { installation, .. }: &InForce, place: &Place) -> bool {
    installation.hosts.contains(&place.host)
        && installation.holds_in(place.project.as_deref(), &OsDisk)
}

impl ScanJob {
    fn lessons(&self) -> Vec<&InForce> {
        let applies =
            |lesson: &&InForce| self.rounds.iter().any(|round| reaches(lesson, &round.place));
        self.context.installed.iter().rev().filter(applies).take(MAX_LISTED).collect()
    }

    fn request(&self) -> Prompt {
        let mut user = String::new();
        if !self.context.topics.is_empty() {
            let _ = writeln!(user, "Topics so far: {}", self.context.topics.join("; "));
        }
        for (index, lesson) in self.lessons().iter().enumerate() {
            let _ = writeln!(user, "Installed lesson L{}: {}", index + 1, lesson.record.title);
        }
        user.push_str("<transcript>\n");
        for (index, round) in self.rounds.iter().enumerate() {
            if index == 0 || self.rounds[index - 1].place.session != round.place.session {
                user.push_str(&session_heading(&round.place));
            }
            let _ = write!(user, "[R{}]\n{}", index + 1, round.text);
        }
        user.push_str("</transcript>");
        Prompt::new(INSTRUCTIONS.trim_end(), user, reply_schema::<Nominations>(), MAX_OUTPUT_TOKENS)
    }

    fn estimate(&self) -> u64 {
        input_tokens(&self.request()) + self.expected_output()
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

impl Job for ScanJob {
    type Answer = Nominations;
    const STAGE: &'static str = "scanning";

    fn prompt(&mut self, _: &mut Analysis) -> Result<Prompt, Error> {
        Ok(self.request())
    }

    fn expected_output(&self) -> u64 {
        REPLY_TOKENS + REPLY_TOKENS_A_ROUND * self.rounds.len() as u64
    }

    fn split(mut self) -> Result<Vec<Self>, Self> {
        if self.rounds.len() < 2 {
            return Err(self);
        }
        let second = Self {
            rounds: self.rounds.split_off(self.rounds.len() / 2),
            context: self.context.clone(),
        };
        Ok(vec![self, second])
    }

    fn finish(self, answer: Nominations, analysis: &mut Analysis) -> Result<(), Error> {
        let (store, lessons, mut taken) = (analysis.store, self.lessons(), BTreeSet::new());
        store.atomically(|| {
            for nominated in answer.nominations.into_iter().take(3 * self.rounds.len() + 10) {
                let Some(round) =
                    index_of(&nominated.round).and_then(|index| self.rounds.get(index))
                else {
                    analysis.drop_finding(&nominated.gist, "it cites a round that was not sent");
                    continue;
                };
                let repeated = nominated
                    .repeats
                    .as_deref()
                    .and_then(index_of)
                    .and_then(|index| lessons.get(index))
                    .filter(|lesson| reaches(lesson, &round.place));
                if let Some((lesson, quote)) = repeated.zip(complaint(round)) {
                    store.add_repeat(&lesson.record.id, &quote)?;
                    continue;
                }
                let topic =
                    headline(&clean(&nominated.topic), 60).to_lowercase().replace(['<', ';'], "");
                if taken.insert((round.order, topic.clone())) {
                    store.nominate(&Nomination {
                        place: round.place.clone(),
                        index: round.prepared.index,
                        signal: nominated.signal,
                        topic,
                        gist: headline(&clean(&nominated.gist), 240),
                        excerpt: round.prepared.detail.clone(),
                    })?;
                    store.save_turns(&round.place, &round.turns)?;
                }
            }
            self.rounds
                .iter()
                .try_for_each(|round| store.pass(&round.place.round, Stage::Scanned).map(drop))
        })
    }

    fn fail(self, analysis: &mut Analysis) -> Result<(), Error> {
        analysis.report.rounds.deferred += self.rounds.len();
        Ok(())
    }
}

impl Analysis<'_> {
    /// Takes from the backlog the best rounds that fit the scan's share, as requests.
    fn plan_scan(&self, backlog: &mut Backlog) -> Result<Vec<ScanJob>, Error> {
        let (waiting, mut listed) = (self.waiting()?, BTreeSet::new());
        let topics = waiting
            .into_iter()
            .rev()
            .map(|(_, nomination)| nomination.topic)
            .filter(|topic| listed.insert(topic.clone()));
        let installed = self.engine.in_force(self.store)?;
        let context = Rc::new(Context { topics: topics.take(MAX_LISTED).collect(), installed });
        let overhead = ScanJob { rounds: Vec::new(), context: context.clone() }.estimate();

        backlog.rank();
        let (allowance, mut tokens) = (self.scan_allowance(), 0);
        let fits = |round: &Unscanned| {
            let with_round = tokens + round.tokens + REPLY_TOKENS_A_ROUND + 4;
            let fits =
                with_round + with_round.div_ceil(REQUEST_TOKENS * 4 / 5) * overhead <= allowance;
            tokens = if fits { with_round } else { tokens };
            fits
        };
        let (mut chosen, rest): (Vec<_>, Vec<_>) = backlog.rounds.drain(..).partition(fits);
        backlog.rounds = rest;
        chosen.sort_by_key(|round| round.order);

        let mut jobs: Vec<ScanJob> = Vec::new();
        for round in chosen {
            let has_room = |job: &&mut ScanJob| {
                job.rounds.len() < REQUEST_ROUNDS
                    && job.rounds.iter().map(|round| round.tokens).sum::<u64>() + round.tokens
                        <= REQUEST_TOKENS
            };
            match jobs.last_mut().filter(has_room) {
                Some(job) => job.rounds.push(round),
                None => jobs.push(ScanJob { rounds: vec![round], context: context.clone() }),
            }
        }
        Ok(jobs)
    }

    pub(super) async fn scan(
        &mut self,
        provider: &dyn Provider,
        backlog: &mut Backlog,
    ) -> Result<(), Error> {
        let jobs = self.plan_scan(backlog)?;
        let unanswered = self.dispatch(provider, jobs, self.scan_allowance()).await?;
        backlog.rounds.extend(unanswered.into_iter().flat_map(|job| job.rounds));
        Ok(())
    }

    /// Reports the scan requests without sending them.
    pub(super) fn rehearse(&mut self, backlog: &mut Backlog) -> Result<(), Error> {
        let jobs = self.plan_scan(backlog)?;
        self.report.rounds.deferred += backlog.rounds.len();
        self.report.estimated_tokens = Some(jobs.iter().map(ScanJob::estimate).sum());
        self.report.prompts = Some(jobs.iter().map(ScanJob::request).collect());
        Ok(())
    }
}
