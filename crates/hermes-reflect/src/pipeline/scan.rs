//! The first pass: which rounds go into which survey, and what is stored of the answers.

use std::collections::BTreeMap;
use std::rc::Rc;

use hermes_llm::{Prompt, Provider};
use hermes_staging::{Error, OsDisk, Stage, Subject};

use super::Analysis;
use super::backlog::{Backlog, Unscanned};
use super::dispatch::{Job, input_tokens};
use super::stages::Loss;
use super::stages::survey::{Nominations, Seen, Survey};

/// What a request and a round are likely to cost in reply, at one nomination in five rounds.
const REPLY_TOKENS: u64 = 100;
const REPLY_TOKENS_A_ROUND: u64 = 12;

/// What every request is made from besides its rounds.
struct Context {
    known: Vec<Subject>,
    most_listed: usize,
    reply_limit: u64,
}

pub(super) struct ScanJob {
    rounds: Vec<Unscanned>,
    context: Rc<Context>,
}

impl ScanJob {
    fn survey(&self) -> Survey<'_> {
        Survey::new(&self.rounds, &self.context.known, self.context.most_listed, &OsDisk)
    }

    fn request(&self) -> Prompt {
        self.survey().prompt(self.context.reply_limit)
    }

    fn estimate(&self) -> u64 {
        input_tokens(&self.request()) + self.expected_output()
    }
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
        let store = analysis.store;
        store.atomically(|| {
            for seen in self.survey().read(answer) {
                match seen {
                    Seen::Subject(nomination, round) => {
                        store.nominate(&nomination)?;
                        store.save_turns(&round.place, &round.turns)?;
                    }
                    Seen::Repeat { lesson, quote } => store.add_repeat(lesson, &quote)?,
                    Seen::Nowhere { gist } => analysis.drop_finding(&gist, &Loss::UnsentRound),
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
        let model = &self.engine.settings.model;
        let known = self.store.subjects(self.engine.settings.queue_context())?;
        // At some 15 tokens each, the known subjects add a fifth to a full request at most.
        let most_listed = (model.material_tokens() / 75).min(250) as usize;
        let (context, room) = (
            Rc::new(Context { known, most_listed, reply_limit: model.reply_limit() }),
            model.material_tokens(),
        );
        let overhead = ScanJob { rounds: Vec::new(), context: context.clone() }.estimate();

        backlog.rank();
        let (allowance, mut tokens) = (self.scan_allowance(), 0);
        let fits = |round: &Unscanned| {
            let with_round = tokens + round.tokens + REPLY_TOKENS_A_ROUND + 4;
            let fits = with_round + with_round.div_ceil(room - room / 5) * overhead <= allowance;
            tokens = if fits { with_round } else { tokens };
            fits
        };
        let (mut chosen, rest): (Vec<_>, Vec<_>) = backlog.rounds.drain(..).partition(fits);
        backlog.rounds = rest;
        let mut begun = BTreeMap::new();
        for round in &chosen {
            let first = begun.entry(round.place.session.clone()).or_insert(round.place.time);
            *first = round.place.time.min(*first);
        }
        chosen.sort_by_cached_key(|Unscanned { place, order, .. }| {
            (
                place.project_name().map(str::to_owned),
                begun[&place.session],
                place.session.clone(),
                *order,
            )
        });

        let (mut jobs, mut used) = (Vec::<ScanJob>::new(), 0);
        for round in chosen {
            used += round.tokens;
            let joins = |job: &&mut ScanJob| {
                used <= room && job.rounds[0].place.project_name() == round.place.project_name()
            };
            match jobs.last_mut().filter(joins) {
                Some(job) => job.rounds.push(round),
                None => {
                    used = round.tokens;
                    jobs.push(ScanJob { rounds: vec![round], context: context.clone() });
                }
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
