//! A run: history, rounds, ledger, then the offline analysis or the two passes of a model.

mod backlog;
mod choice;
mod contradictions;
mod dispatch;
mod extract;
mod intake;
mod parallel;
mod reading;
pub(crate) mod replay;
mod scan;
mod stages;

use std::time::Duration;

use hermes_core::evidence::group::Nomination;
use hermes_core::offline;
use hermes_llm::Provider;
use hermes_staging::{
    Admission, Batch, Candidate, Findings, Lock, Queue, Run, Stage, Status, Store,
};

use self::backlog::Backlog;
use self::choice::Choice;
pub(crate) use self::contradictions::contradictions;
use self::stages::Loss;
use crate::{Dropped, Engine, Error, Report, Request};

/// Held for a whole run, so that no two processes pay for the same round.
pub(crate) const RUN_LOCK: &str = "run.lock";

/// The scan's part of the budget, in percent. Extraction gets the rest and what the scan leaves.
const SCAN_SHARE: u64 = 60;

/// The sightings of one signature that are weighed, and so the evidence that a finding starts with.
const SIGHTINGS_PER_FINDING: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Reflect,
    Batch,
    /// A run that nobody started.
    Learn,
    Audit,
    /// Only bring the ledger's counts up to date.
    Observe,
}

impl Purpose {
    pub fn command(self) -> &'static str {
        match self {
            Self::Reflect | Self::Observe => "reflect",
            Self::Batch => "batch",
            Self::Learn => "learn",
            Self::Audit => "audit",
        }
    }
}

/// The state of a run after the history has been read.
struct Analysis<'a> {
    engine: &'a Engine,
    request: &'a Request,
    choice: &'a Choice<'a>,
    store: &'a Store,
    batch: Batch,
    number: i64,
    run: Run,
    report: Report,
    budget: u64,
    extractions: extract::Extractions,
    flaws: Vec<hermes_staging::Flaw>,
    /// Set when no further request is worth making.
    halted: bool,
}

pub(crate) fn run(engine: &Engine, request: &Request, purpose: Purpose) -> Result<Report, Error> {
    on_own_thread(|| run_here(engine, request, purpose))
}

/// A thread of its own can start a runtime, also when the caller is inside one.
fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let outcome = std::thread::scope(|scope| scope.spawn(work).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn runtime() -> Result<tokio::runtime::Runtime, Error> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| {
        Error::new(
            "io",
            format!("cannot start the requests: {error}"),
            "Check the limits on threads and open files.",
        )
    })
}

fn run_here(engine: &Engine, request: &Request, purpose: Purpose) -> Result<Report, Error> {
    let settings = &engine.settings;
    let offline = request.offline || purpose == Purpose::Observe;
    // A dry run needs no key, and shows what a model would be sent even before one is named.
    let provider = if offline || request.dry_run { None } else { engine.provider()? };
    let stage = match purpose {
        Purpose::Observe => Stage::Observed,
        _ if provider.is_some() || (request.dry_run && !offline) => Stage::Scanned,
        _ => Stage::Offline,
    };
    let (store, _lock) = if request.dry_run {
        (Store::peek(&settings.home)?, None)
    } else {
        (Store::open(&settings.home)?, Some(wait_for_turn(engine, request)?))
    };
    let mut budget = request.budget.unwrap_or(settings.config.budget);
    if let Some(limit) = request.daily_tokens.filter(|_| provider.is_some()) {
        budget = budget.min(limit.saturating_sub(spent_today(&store, settings.now())?));
    }
    let mut report = Report::default();
    report.model.name = provider.as_ref().map(|provider| provider.name());
    report.warnings.extend(request.missing_project(settings));
    let mut choice = Choice::new(settings, request, purpose);
    let mut backlog =
        intake::read(engine, request, &mut choice, &store, (stage, budget), &mut report)?;
    if purpose == Purpose::Observe {
        return Ok(report);
    }

    if purpose == Purpose::Learn {
        report.rounds.new -= backlog.drop_silent_sessions();
    }
    let mut analysis = Analysis::new(engine, request, &choice, &store, (purpose, budget), report)?;
    if request.dry_run {
        analysis.rehearse(&mut backlog)?;
        return Ok(analysis.report);
    }
    let mut queue = engine.queue(&store)?;
    let pending_before = pending(&queue);
    analysis.withdraw_what_was_undone(&mut queue)?;
    let forgotten = store.prune(settings.now().as_millisecond() / crate::schedule::DAY)?;
    analysis.report.warnings.extend((forgotten > 0).then(|| {
        format!(
            "forgot the oldest {forgotten} of the turns that wait for a model, since too many do"
        )
    }));
    drop(queue);
    match &provider {
        _ if analysis.report.interrupted => analysis.report.rounds.deferred += backlog.rounds.len(),
        Some(provider) => analysis.with_model(&**provider, &mut backlog)?,
        None => analysis.offline()?,
    }
    let queue = engine.queue(&store)?;
    analysis.report.staged = pending(&queue);
    analysis.report.staged.retain(|id| !pending_before.contains(id));
    analysis.report.updated.retain(|id| pending_before.contains(id));
    analysis.report.waiting = queue.count(Status::Waiting);
    analysis.report.held = queue.count(Status::Held);
    drop(queue);
    analysis.run.rounds =
        analysis.report.rounds.new.saturating_sub(analysis.report.rounds.deferred);
    if purpose != Purpose::Learn || analysis.run.rounds > 0 || analysis.report.model.calls > 0 {
        analysis.save_run()?;
    }
    if purpose == Purpose::Batch {
        engine.note_batch(&store, request, &analysis.report)?;
    }
    analysis.report.warnings.extend(engine.take_notices());
    Ok(analysis.report)
}

/// The tokens that count towards the daily limit.
pub(crate) fn spent_today(
    store: &Store,
    now: jiff::Timestamp,
) -> Result<u64, hermes_staging::Error> {
    let day = |time: jiff::Timestamp| time.as_millisecond().div_euclid(crate::schedule::DAY);
    let counts = |run: &Run| run.command == Purpose::Learn.command() && day(run.time) == day(now);
    let tokens = store
        .paid_runs()?
        .into_iter()
        .filter(counts)
        .flat_map(|run| [run.input_tokens, run.output_tokens]);
    Ok(tokens.fold(0, u64::saturating_add))
}

fn pending(queue: &Queue) -> Vec<String> {
    queue.ranked(Status::Pending).iter().map(|record| record.id.clone()).collect()
}

fn wait_for_turn(engine: &Engine, request: &Request) -> Result<Lock, Error> {
    for attempt in 0u64.. {
        if let Some(lock) = Lock::try_take(&engine.settings.home.join(RUN_LOCK))? {
            return Ok(lock);
        }
        if request.cancel.is_cancelled() {
            break;
        }
        if attempt == 20 {
            request.report("waiting for another run", 0, 0);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Err(Error::cancelled())
}

impl<'a> Analysis<'a> {
    fn new(
        engine: &'a Engine,
        request: &'a Request,
        choice: &'a Choice<'a>,
        store: &'a Store,
        (purpose, budget): (Purpose, u64),
        report: Report,
    ) -> Result<Self, Error> {
        let (number, now, command) = (store.next_run()?, engine.settings.now(), purpose.command());
        let mut run = Run::default();
        (run.time, run.command, run.model) = (now, command.to_owned(), report.model.name.clone());
        let name = format!("{}/{command}-{number}", now.strftime("%Y-%m-%d"));
        Ok(Self {
            batch: Batch { name, by_model: run.model.is_some() },
            engine,
            request,
            choice,
            store,
            number,
            run,
            report,
            budget,
            extractions: extract::Extractions::default(),
            flaws: Vec::new(),
            halted: false,
        })
    }

    fn withdraw_what_was_undone(&mut self, queue: &mut Queue) -> Result<(), hermes_staging::Error> {
        let store = self.store;
        for (title, reason) in store.atomically(|| queue.withdraw(store.take_retractions()?))? {
            self.drop_finding(&title, &Loss::Queue(reason));
        }
        Ok(())
    }

    fn offline(&mut self) -> Result<(), Error> {
        if !self.store.has_fresh_sightings()? {
            return Ok(());
        }
        let (store, mut queue) = (self.store, self.engine.queue(self.store)?);
        Ok(store.atomically(|| {
            let groups = store.take_sightings(SIGHTINGS_PER_FINDING)?;
            let void = groups.iter().filter_map(|group| group.last()).filter(|last| last.void);
            let void_signatures = void.map(|sighting| sighting.signature.clone()).collect();
            let mut findings = offline::findings(&groups);
            // In order of time, so that a later word overrules an earlier one.
            findings
                .sort_by_key(|finding| finding.evidence.iter().map(|quote| quote.place.time).max());
            let candidates = findings.into_iter().map(|finding| Candidate { finding, claim: None });
            self.admit(&mut queue, candidates.collect(), void_signatures)
        })?)
    }

    fn with_model(&mut self, provider: &dyn Provider, backlog: &mut Backlog) -> Result<(), Error> {
        let runtime = runtime()?;
        let outcome = runtime.block_on(async {
            // With a short budget, what an earlier run nominated goes first, or it might never come up.
            if backlog.tokens() > self.scan_allowance() {
                self.extract(provider).await?;
            }
            loop {
                let calls = self.report.model.calls;
                self.scan(provider, backlog).await?;
                self.extract(provider).await?;
                if self.report.model.calls == calls {
                    return Ok::<_, Error>(());
                }
            }
        });
        // A lent provider may still be blocked in its host.
        runtime.shutdown_background();
        outcome?;
        self.report.rounds.deferred += backlog.rounds.len();
        Ok(backlog.settle(self.store)?)
    }

    /// The nominations that await extraction and that this run may send.
    fn waiting(&self) -> Result<Vec<(i64, Nomination)>, hermes_staging::Error> {
        let mut waiting = self.store.nominations()?;
        waiting.retain(|(_, nomination)| self.choice.may_send(&nomination.place));
        Ok(waiting)
    }

    fn left(&self) -> u64 {
        self.budget.saturating_sub(
            self.report.model.input_tokens.saturating_add(self.report.model.output_tokens),
        )
    }

    fn scan_allowance(&self) -> u64 {
        self.left() / 100 * SCAN_SHARE
    }

    fn admit(
        &mut self,
        queue: &mut Queue,
        candidates: Vec<Candidate>,
        void_signatures: Vec<String>,
    ) -> Result<(), hermes_staging::Error> {
        let findings = Findings { batch: self.batch.clone(), candidates, void_signatures };
        for (title, admission) in queue.admit(findings)? {
            match admission {
                Admission::New(_) => self.run.proposals += 1,
                Admission::MoreEvidence(id) if !self.report.updated.contains(&id) => {
                    self.report.updated.push(id)
                }
                Admission::Dropped(reason) => self.drop_finding(&title, &Loss::Queue(reason)),
                Admission::MoreEvidence(_) | Admission::Nothing => {}
            }
        }
        Ok(())
    }

    fn drop_finding(&mut self, title: &str, loss: &Loss) {
        let safe =
            |text: &str, chars| hermes_core::text::headline(&hermes_core::text::clean(text), chars);
        self.report
            .dropped
            .push(Dropped { title: safe(title, 100), reason: safe(&loss.to_string(), 400) });
    }

    /// Records the spending so far, so that a killed run's is not forgotten.
    fn save_run(&mut self) -> Result<(), hermes_staging::Error> {
        let (run, spent) = (&mut self.run, &self.report.model);
        (run.calls, run.input_tokens, run.output_tokens) =
            (spent.calls, spent.input_tokens, spent.output_tokens);
        (run.estimated, run.failure) = (spent.estimated, self.report.failures.first().cloned());
        run.microdollars = spent.microdollars;
        self.store.save_run(self.number, run)
    }
}
