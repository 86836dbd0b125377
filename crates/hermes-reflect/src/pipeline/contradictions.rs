//! Asks a model which of the written rules contradict each other.

use hermes_llm::Prompt;
use hermes_staging::{Error, Flaw, Statement, Store};

use super::choice::Choice;
use super::dispatch::Job;
use super::stages::audit::{self, Contradictions};
use super::{Analysis, Purpose, on_own_thread, runtime, wait_for_turn};
use crate::{Engine, Report, Request};

struct RulesJob(Vec<Statement>);

impl Job for RulesJob {
    type Answer = Contradictions;
    const STAGE: &'static str = "comparing rules";

    fn prompt(&mut self, analysis: &mut Analysis) -> Result<Prompt, Error> {
        Ok(audit::prompt(&self.0, analysis.engine.settings.model.reply_limit()))
    }

    fn expected_output(&self) -> u64 {
        500
    }

    fn split(mut self) -> Result<Vec<Self>, Self> {
        if self.0.len() < 4 {
            return Err(self);
        }
        let second = Self(self.0.split_off(self.0.len() / 2));
        Ok(vec![self, second])
    }

    fn finish(self, answer: Contradictions, analysis: &mut Analysis) -> Result<(), Error> {
        analysis.flaws.extend(audit::read(&self.0, answer));
        Ok(())
    }

    fn fail(self, _: &mut Analysis) -> Result<(), Error> {
        Ok(())
    }
}

/// Nothing is found, and the report names no model, if there is none to ask.
pub(crate) fn contradictions(
    engine: &Engine,
    request: &Request,
    rules: Vec<Statement>,
) -> Result<(Vec<Flaw>, Report), crate::Error> {
    let provider = if request.offline || request.dry_run || rules.len() < 2 {
        None
    } else {
        engine.provider()?
    };
    let Some(provider) = provider else { return Ok(Default::default()) };
    on_own_thread(|| {
        let (store, _lock) = (Store::open(&engine.settings.home)?, wait_for_turn(engine, request)?);
        let (choice, mut report) =
            (Choice::new(&engine.settings, request, Purpose::Audit), Report::default());
        report.model.name = Some(provider.name());
        let budget = request.budget.unwrap_or(engine.settings.config.budget);
        let mut analysis =
            Analysis::new(engine, request, &choice, &store, (Purpose::Audit, budget), report)?;
        let runtime = runtime()?;
        let left = runtime.block_on(analysis.dispatch(&*provider, vec![RulesJob(rules)], budget));
        runtime.shutdown_background();
        if !left?.is_empty() && analysis.report.failures.is_empty() {
            analysis
                .report
                .warnings
                .push("the model has not compared all rules, for want of budget".into());
        }
        analysis.save_run()?;
        Ok((analysis.flaws, analysis.report))
    })
}
