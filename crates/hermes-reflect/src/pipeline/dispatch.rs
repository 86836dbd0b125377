//! Sends the requests of one pass, a few at once and never beyond the budget.

use std::collections::VecDeque;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hermes_core::text::{clean, estimate_tokens, headline};
use hermes_llm::{Prompt, Provider, ProviderError, Reply, ReplyError, parse_reply};
use hermes_staging::Error;
use serde::de::DeserializeOwned;

use super::Analysis;

const DEFAULT_CONCURRENCY: usize = 4;

/// No reply within the output limit is this long, but a lent model may ignore the limit.
const MAX_REPLY_BYTES: usize = 1 << 20;

/// A model that fails this many requests in a row is not asked again in this run.
const MAX_FAILURES_IN_A_ROW: usize = 5;

/// One request's worth of work.
pub(super) trait Job: Sized {
    type Answer: DeserializeOwned;
    const STAGE: &'static str;

    /// Writes the request. This happens just before it is sent, so it sees earlier results.
    fn prompt(&mut self, analysis: &mut Analysis) -> Result<Prompt, Error>;

    /// The tokens that a reply is likely to need.
    fn expected_output(&self) -> u64;

    /// Smaller jobs that do the same work, or itself if it cannot shrink.
    fn split(self) -> Result<Vec<Self>, Self>;

    /// Stores the answer together with the marks that say that the work is done.
    fn finish(self, answer: Self::Answer, analysis: &mut Analysis) -> Result<(), Error>;

    /// Notes that the model could not do it.
    fn fail(self, analysis: &mut Analysis) -> Result<(), Error>;
}

pub(super) fn input_tokens(prompt: &Prompt) -> u64 {
    estimate_tokens(&prompt.system)
        + estimate_tokens(&prompt.user)
        + estimate_tokens(&prompt.schema.to_string())
}

/// The jobs of one pass, and what has been learned about the model's limits.
struct Pass<J> {
    waiting: VecDeque<J>,
    unanswered: Vec<J>,
    /// The part of the budget that is not this pass's.
    floor: u64,
    /// What the requests under way may still cost.
    reserved: u64,
    failures_in_a_row: usize,
    /// The smallest input that did not fit the context window.
    overflowed_at: u64,
}

/// A job that is under way.
struct InFlight<J> {
    job: J,
    prompt: Prompt,
    input: u64,
}

impl<J: Job> Pass<J> {
    /// Puts a job's parts first in line, or gives it back if it has none.
    fn split(&mut self, job: J) -> Option<J> {
        match job.split() {
            Ok(parts) => parts.into_iter().rev().for_each(|part| self.waiting.push_front(part)),
            Err(job) => return Some(job),
        }
        None
    }
}

impl Analysis<'_> {
    /// Runs jobs within `allowance` tokens, and gives back those that were not answered.
    pub(super) async fn dispatch<J: Job>(
        &mut self,
        provider: &dyn Provider,
        jobs: Vec<J>,
        allowance: u64,
    ) -> Result<Vec<J>, Error> {
        let concurrency =
            self.engine.settings.model.concurrency.unwrap_or(DEFAULT_CONCURRENCY).max(1);
        let mut pass = Pass {
            waiting: jobs.into(),
            unanswered: Vec::new(),
            floor: self.left().saturating_sub(allowance),
            reserved: 0,
            failures_in_a_row: 0,
            overflowed_at: u64::MAX,
        };
        let (mut running, cancel) = (FuturesUnordered::new(), &self.request.cancel);
        for done in 0.. {
            // The first request goes alone, so that a wrong key or address fails once.
            let lanes =
                if self.report.model.calls == running.len() as u64 { 1 } else { concurrency };
            while running.len() < lanes && !self.halted && !cancel.is_cancelled() {
                let Some(sent) = self.next_request(&mut pass)? else { break };
                running.push(async move {
                    (cancel.run_until_cancelled(provider.complete(&sent.prompt)).await, sent)
                });
            }
            self.request.report(J::STAGE, done, done + running.len() + pass.waiting.len());
            let Some((outcome, sent)) = running.next().await else { break };
            pass.reserved -= sent.input + sent.prompt.max_output_tokens;
            self.charge(sent.input, outcome.as_ref());
            self.save_run()?;
            match outcome {
                Some(outcome) => self.settle(&mut pass, sent, outcome)?,
                None => pass.unanswered.push(sent.job),
            }
        }
        self.report.interrupted |= cancel.is_cancelled();
        pass.unanswered.extend(pass.waiting);
        Ok(pass.unanswered)
    }

    /// The next request that the budget allows now, with its cost reserved.
    fn next_request<J: Job>(&mut self, pass: &mut Pass<J>) -> Result<Option<InFlight<J>>, Error> {
        while let Some(mut job) = pass.waiting.pop_front() {
            let mut prompt = job.prompt(self)?;
            let input = input_tokens(&prompt);
            let room = self.left().saturating_sub(pass.floor.saturating_add(pass.reserved));
            let fits = input + job.expected_output() <= room;
            if !fits && pass.reserved > 0 {
                pass.waiting.push_front(job);
                break;
            }
            match if fits && input < pass.overflowed_at { Some(job) } else { pass.split(job) } {
                Some(job) if fits => {
                    prompt.max_output_tokens = prompt.max_output_tokens.min(room - input);
                    pass.reserved += input + prompt.max_output_tokens;
                    self.report.model.calls += 1;
                    return Ok(Some(InFlight { job, prompt, input }));
                }
                too_large => pass.unanswered.extend(too_large),
            }
        }
        Ok(None)
    }

    /// Stores an answer, or decides what becomes of a job that got none.
    fn settle<J: Job>(
        &mut self,
        pass: &mut Pass<J>,
        InFlight { job, prompt, input }: InFlight<J>,
        outcome: Result<Reply, ProviderError>,
    ) -> Result<(), Error> {
        let (reason, smaller_may_work) = match outcome.map(|reply| answer::<J>(reply, &prompt)) {
            Ok(Ok(answer)) => {
                pass.failures_in_a_row = 0;
                return job.finish(answer, self);
            }
            Ok(Err(unusable)) => {
                pass.failures_in_a_row += 1;
                (unusable.to_string(), !matches!(unusable, ReplyError::Invalid(_)))
            }
            Err(error @ (ProviderError::Setup(_) | ProviderError::Unavailable(_))) => {
                self.halted = true;
                self.note_failure(&error.to_string());
                pass.unanswered.push(job);
                return Ok(());
            }
            Err(error @ ProviderError::ContextOverflow(_)) => {
                if pass.overflowed_at == u64::MAX {
                    let advice =
                        "Requests were split; `context_tokens` under [model] sets their size.";
                    self.report
                        .warnings
                        .push(format!("{}. {advice}", headline(&clean(&error.to_string()), 300)));
                }
                pass.overflowed_at = pass.overflowed_at.min(input);
                (error.to_string(), true)
            }
            Err(error) => {
                pass.failures_in_a_row += 1;
                (error.to_string(), false)
            }
        };
        let retries = smaller_may_work && pass.failures_in_a_row < MAX_FAILURES_IN_A_ROW;
        if let Some(job) = if retries { pass.split(job) } else { Some(job) } {
            pass.failures_in_a_row += usize::from(input >= pass.overflowed_at);
            self.note_failure(&reason);
            job.fail(self)?;
        }
        self.halted |= pass.failures_in_a_row >= MAX_FAILURES_IN_A_ROW;
        Ok(())
    }

    fn charge(&mut self, estimate: u64, outcome: Option<&Result<Reply, ProviderError>>) {
        let spent = &mut self.report.model;
        if let Some(Ok(Reply { microdollars: Some(cost), .. })) = outcome {
            spent.microdollars = Some(spent.microdollars.unwrap_or(0).saturating_add(*cost));
        }
        let (input, output, text) = match outcome {
            Some(Ok(reply)) => (
                reply.input_tokens.filter(|tokens| *tokens > 0),
                reply.output_tokens,
                reply.text.as_str(),
            ),
            // An abandoned or garbled request may have been billed; a refused one was not.
            None | Some(Err(ProviderError::Failed(_))) => (None, Some(0), ""),
            Some(Err(_)) => return,
        };
        spent.estimated |= input.is_none() || output.is_none();
        spent.input_tokens = spent.input_tokens.saturating_add(input.unwrap_or(estimate));
        spent.output_tokens =
            spent.output_tokens.saturating_add(output.unwrap_or_else(|| estimate_tokens(text)));
    }

    fn note_failure(&mut self, reason: &str) {
        let reason = headline(&clean(reason), 500);
        if !self.report.failures.contains(&reason) {
            self.report.failures.push(reason);
        }
    }
}

fn answer<J: Job>(mut reply: Reply, prompt: &Prompt) -> Result<J::Answer, ReplyError> {
    if reply.text.len() > MAX_REPLY_BYTES {
        return Err(ReplyError::Invalid(format!("it is {} bytes long", reply.text.len())));
    }
    // Some programs print their input first, and the example that ends the instructions would pass.
    let example = prompt.system.trim_end().lines().last().unwrap_or_default();
    for echo in [&prompt.system, &prompt.user, example] {
        reply.text = reply.text.replace(echo.trim(), "");
    }
    parse_reply(&reply)
}
