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

/// Room for a reasoning model to think before it answers.
pub(super) const MAX_OUTPUT_TOKENS: u64 = 8192;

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

impl Analysis<'_> {
    /// Runs jobs within `allowance` tokens, and gives back those that were not answered.
    pub(super) async fn dispatch<J: Job>(
        &mut self,
        provider: &dyn Provider,
        jobs: Vec<J>,
        allowance: u64,
    ) -> Result<Vec<J>, Error> {
        let floor = self.left().saturating_sub(allowance);
        let concurrency =
            self.engine.settings.model.concurrency.unwrap_or(DEFAULT_CONCURRENCY).max(1);
        let (mut waiting, mut unanswered) = (VecDeque::from(jobs), Vec::new());
        let (mut running, mut reserved) = (FuturesUnordered::new(), 0);
        let (mut done, mut failures, mut overflowed_at) = (0, 0, u64::MAX);
        let cancel = &self.request.cancel;
        loop {
            // The first request goes alone, so that a wrong key or address fails once.
            let lanes =
                if self.report.model.calls == running.len() as u64 { 1 } else { concurrency };
            while running.len() < lanes && !self.halted && !cancel.is_cancelled() {
                let Some(mut job) = waiting.pop_front() else { break };
                let mut prompt = job.prompt(self)?;
                let (input, room) = (
                    input_tokens(&prompt),
                    self.left().saturating_sub(floor.saturating_add(reserved)),
                );
                let fits = input + job.expected_output() <= room;
                if !fits && !running.is_empty() {
                    waiting.push_front(job);
                    break;
                }
                if !fits || input >= overflowed_at {
                    job = match job.split() {
                        Ok(parts) => {
                            parts.into_iter().rev().for_each(|part| waiting.push_front(part));
                            continue;
                        }
                        Err(job) if fits => job,
                        Err(job) => {
                            unanswered.push(job);
                            continue;
                        }
                    };
                }
                prompt.max_output_tokens = prompt.max_output_tokens.min(room - input);
                reserved += input + prompt.max_output_tokens;
                self.report.model.calls += 1;
                running.push(async move {
                    (
                        job,
                        input,
                        cancel.run_until_cancelled(provider.complete(&prompt)).await,
                        prompt,
                    )
                });
            }
            self.request.report(J::STAGE, done, done + running.len() + waiting.len());
            let Some((job, input, outcome, prompt)) = running.next().await else { break };
            reserved -= input + prompt.max_output_tokens;
            done += 1;
            self.charge(input, outcome.as_ref());
            self.save_run()?;
            let (reason, smaller_may_work) = match outcome
                .map(|outcome| outcome.map(|reply| answer::<J>(&reply)))
            {
                Some(Ok(Ok(answer))) => {
                    failures = 0;
                    job.finish(answer, self)?;
                    continue;
                }
                None => {
                    unanswered.push(job);
                    continue;
                }
                Some(Err(error @ (ProviderError::Setup(_) | ProviderError::Unavailable(_)))) => {
                    self.halted = true;
                    self.note_failure(&error.to_string());
                    unanswered.push(job);
                    continue;
                }
                Some(Err(error @ ProviderError::ContextOverflow(_))) => {
                    overflowed_at = overflowed_at.min(input);
                    (error.to_string(), true)
                }
                Some(Err(error)) => {
                    failures += 1;
                    (error.to_string(), false)
                }
                Some(Ok(Err(error))) => {
                    failures += 1;
                    (error.to_string(), !matches!(error, ReplyError::Invalid(_)))
                }
            };
            match if smaller_may_work && failures < MAX_FAILURES_IN_A_ROW {
                job.split()
            } else {
                Err(job)
            } {
                Ok(parts) => parts.into_iter().rev().for_each(|part| waiting.push_front(part)),
                Err(job) => {
                    failures += usize::from(input >= overflowed_at);
                    self.note_failure(&reason);
                    job.fail(self)?;
                }
            }
            self.halted |= failures >= MAX_FAILURES_IN_A_ROW;
        }
        self.report.interrupted |= cancel.is_cancelled();
        unanswered.extend(waiting);
        Ok(unanswered)
    }

    fn charge(&mut self, estimate: u64, outcome: Option<&Result<Reply, ProviderError>>) {
        let spent = &mut self.report.model;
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

fn answer<J: Job>(reply: &Reply) -> Result<J::Answer, ReplyError> {
    if reply.text.len() > MAX_REPLY_BYTES {
        return Err(ReplyError::Invalid(format!("it is {} bytes long", reply.text.len())));
    }
    parse_reply(reply)
}
