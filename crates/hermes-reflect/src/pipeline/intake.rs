//! Reads the sources that a run needs, side by side, and enters them in the ledger.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use hermes_core::Host;
use hermes_core::conversation::round::{Author, RoundKey, Session};
use hermes_core::text::{counted, estimate_tokens};
use hermes_staging::{Error, SessionState, SourceState, Stage, Store};

use super::backlog::{Backlog, Unscanned, Unsettled};
use super::choice::{Choice, Selection};
use super::parallel::in_order;
use super::reading::{Read, ReadSession, Reader};
use crate::history::{Source, link_parts};
use crate::{Engine, HostDb, Report, Request};

/// The fewest and the most sources that are committed together.
const CHUNK: (usize, usize) = (16, 256);

struct Intake<'a> {
    choice: &'a Choice<'a>,
    stage: Stage,
    dry_run: bool,
    report: &'a mut Report,
    backlog: Backlog,
    /// New rounds that the ledger does not mark yet, so that their copies count once.
    unmarked: HashSet<RoundKey>,
    excluded: usize,
    strangers: usize,
}

/// A source that must be read.
struct ToRead<'a> {
    source: &'a Source,
    stamp: Option<String>,
    /// Its stored state, if it has not changed since.
    known: Option<SourceState>,
}

pub(super) fn read(
    engine: &Engine,
    request: &Request,
    choice: &mut Choice,
    store: &Store,
    (stage, budget): (Stage, u64),
    report: &mut Report,
) -> Result<Backlog, Error> {
    let driver = engine.driver();
    let sources = find_sources(engine, request, choice, &*driver, report);
    let (backlog, unmarked) = (Backlog::default(), HashSet::new());
    let mut intake = Intake {
        choice,
        stage,
        dry_run: request.dry_run,
        report,
        backlog,
        unmarked,
        excluded: 0,
        strangers: 0,
    };
    // Looking a round up only saves preparing it for the model; the ledger decides on entry.
    let ledger =
        (stage == Stage::Scanned).then(|| Store::peek(&engine.settings.home).map(Mutex::new));
    let ledger = ledger.transpose()?;
    let is_seen = |key: &RoundKey| {
        let ledger = ledger.as_ref().and_then(|ledger| ledger.lock().ok());
        ledger.is_some_and(|ledger| ledger.has_passed(key, stage).unwrap_or(false))
    };
    let reader = Reader {
        choice,
        folders: &engine.settings.folders,
        driver: &*driver,
        is_seen: &is_seen,
        for_model: stage == Stage::Scanned,
        cancel: &request.cancel,
    };
    let to_read = intake.select(&sources, store)?;
    let (total, left) = (sources.len(), to_read.len());
    let done = AtomicUsize::new(total - left);
    let read_one = |to_read| {
        let ToRead { source, .. } = to_read;
        let read = reader.read(source);
        request.report("reading", done.fetch_add(1, Ordering::Relaxed) + 1, total);
        (to_read, read)
    };
    in_order(to_read, read_one, |results| intake.enter_all(results, left, request, budget, store))?;
    intake.report.interrupted = request.cancel.is_cancelled();
    intake.warn_of_left_out(!request.paths.is_empty());
    Ok(intake.backlog)
}

pub(super) fn find_sources(
    engine: &Engine,
    request: &Request,
    choice: &mut Choice,
    driver: &dyn HostDb,
    report: &mut Report,
) -> Vec<Source> {
    let mut finder = engine.finder(driver);
    request.paths.iter().for_each(|path| finder.path(&engine.settings.absolute(path)));
    for &host in Host::ALL.iter().filter(|host| request.paths.is_empty() && choice.has_host(**host))
    {
        finder.host(host, &engine.settings.folders);
    }
    report.skipped = finder.skipped;
    link_parts(&mut finder.sources);
    choice.narrow(&mut finder.sources);
    finder.sources.retain(|source| {
        let is_old = || {
            source.session_id().is_none()
                && source.modified().is_some_and(|time| Some(time) < choice.since)
        };
        !(choice.trusts_file_times && is_old())
    });
    finder.sources
}

impl Intake<'_> {
    /// Enters the `left` results as they come, several to a transaction.
    fn enter_all(
        &mut self,
        results: &mut dyn Iterator<Item = (ToRead, Read)>,
        mut left: usize,
        request: &Request,
        budget: u64,
        store: &Store,
    ) -> Result<(), Error> {
        while left > 0 {
            // Few commits are cheaper, but nothing is read during the last, so they get smaller.
            let size = (left / 2).clamp(CHUNK.0, CHUNK.1).min(left);
            left -= size;
            // What was being read at an interruption is incomplete.
            let whole = results.take(size).take_while(|_| !request.cancel.is_cancelled());
            let chunk: Vec<_> = whole.collect();
            let enter = || {
                chunk.into_iter().try_for_each(|(to_read, read)| self.enter(to_read, read, store))
            };
            if request.dry_run { enter() } else { store.atomically(enter) }?;
            self.report.rounds.deferred += self.backlog.trim(budget);
            if request.cancel.is_cancelled() {
                break;
            }
        }
        Ok(())
    }

    fn warn_of_left_out(&mut self, paths_are_named: bool) {
        if self.excluded > 0 && paths_are_named {
            self.report.warnings.push(format!(
                "left out {} in projects that config.toml excludes",
                counted(self.excluded, "session")
            ));
        }
        if self.strangers > 0 {
            let sessions = counted(self.strangers, "gateway session");
            self.report.warnings.push(format!(
                "left out {sessions}: only direct chats with `owners` \
            under [hermes] in config.toml are read"
            ));
        }
    }

    fn select<'s>(
        &mut self,
        sources: &'s [Source],
        store: &Store,
    ) -> Result<Vec<ToRead<'s>>, Error> {
        let mut to_read = Vec::new();
        for (source, known) in sources.iter().zip(store.sources(sources.iter().map(Source::name))?)
        {
            // The stamp is taken before reading, so that a write meanwhile is not missed.
            let stamp = source.stamp();
            let known = known.filter(|state| Some(&state.stamp) == stamp.as_ref());
            let is_needed = |state: &SessionState| {
                !state.settled.contains(&self.stage)
                    && self.choice.at_end(&state.session, state.last_active) == Selection::Chosen
            };
            // A named file without rounds is read again, so that the person hears why.
            let silent = |known: &SourceState| {
                source.named
                    && source.session_id().is_none()
                    && known.sessions.iter().all(|s| s.rounds == 0)
            };
            match known {
                Some(known) if !known.sessions.iter().any(is_needed) && !silent(&known) => {
                    self.report.unchanged +=
                        known.sessions.iter().filter(|state| self.count(state)).count();
                }
                known => to_read.push(ToRead { source, stamp, known }),
            }
        }
        Ok(to_read)
    }

    /// Counts a session in the report. True if it is chosen.
    fn count(&mut self, state: &SessionState) -> bool {
        let selection = self.choice.at_end(&state.session, state.last_active);
        match selection {
            Selection::Chosen => {
                self.report.sessions += 1;
                self.report.rounds.total += state.rounds;
                let Session { host, id, author, .. } = &state.session;
                if state.rounds > 0 && *author != Author::Agent {
                    let own = Some((state.last_active, *host, id.clone()));
                    self.report.latest = self.report.latest.take().max(own);
                }
            }
            Selection::TooRecent if state.rounds > 0 => self.report.too_recent += 1,
            Selection::Excluded => self.excluded += 1,
            Selection::Stranger => self.strangers += 1,
            Selection::TooRecent | Selection::Unwanted => {}
        }
        selection == Selection::Chosen
    }

    fn enter(&mut self, to_read: ToRead, read: Read, store: &Store) -> Result<(), Error> {
        let (sessions, damage) = match read {
            Ok(read) => read,
            Err(reason) => {
                to_read.source.report_skipped(reason, self.report);
                return Ok(());
            }
        };
        let rounds = sessions.iter().map(|session| session.state.rounds).sum();
        let author = sessions.first().map(|session| &session.state.session.author);
        if !to_read.source.report_troubles(rounds, author, damage, self.report) {
            return Ok(());
        }
        let (mut states, mut unscanned_keys) = (Vec::new(), Vec::new());
        for (index, session) in sessions.into_iter().enumerate() {
            let mut state = session.state.clone();
            let known = to_read.known.as_ref().and_then(|known| known.sessions.get(index));
            state.settled = known.map(|known| known.settled.clone()).unwrap_or_default();
            if self.count(&state)
                && let Some(unscanned) = self.enter_session(session, store)?
            {
                let now_settled =
                    [Some(Stage::Observed), unscanned.is_empty().then_some(self.stage)];
                for stage in now_settled.into_iter().flatten() {
                    if !state.settled.contains(&stage) {
                        state.settled.push(stage);
                    }
                }
                unscanned_keys.extend((!unscanned.is_empty()).then_some((index, unscanned)));
            }
            states.push(state);
        }
        if let Some(stamp) = to_read.stamp.filter(|_| !self.dry_run) {
            let state = SourceState { stamp, sessions: states };
            store.save_source(&to_read.source.name(), &state)?;
            self.backlog.sources.extend((!unscanned_keys.is_empty()).then(|| Unsettled {
                name: to_read.source.name(),
                state,
                unscanned_keys,
            }));
        }
        Ok(())
    }

    /// Gives the rounds that await the scan, or `None` if the session's last round is unfinished.
    fn enter_session(
        &mut self,
        session: ReadSession,
        store: &Store,
    ) -> Result<Option<Vec<RoundKey>>, Error> {
        let (abandoned, turns) =
            (self.choice.is_abandoned(session.state.last_active), Rc::new(session.turns));
        let (mut unscanned, mut unfinished) = (Vec::new(), None);
        if !self.dry_run {
            store.retract(&session.state.session, &session.standing, &session.sightings)?;
        }
        if let Some(first) =
            session.unseen.first().filter(|_| self.stage == Stage::Scanned && !self.dry_run)
        {
            store.save_turns(&first.observed.place, &turns)?;
        }
        for round in session.unseen {
            let key = round.observed.place.round.clone();
            if store.has_passed(&key, self.stage)? {
                continue;
            }
            if !round.finished && !abandoned {
                self.report.rounds.new += 1;
                self.report.rounds.deferred += 1;
                unfinished = Some(key);
                continue;
            }
            if !self.dry_run {
                store.observe(&round.observed)?;
            }
            let is_new = match self.dry_run || self.stage == Stage::Scanned {
                true => self.unmarked.insert(key.clone()),
                false => store.pass(&key, self.stage)?,
            };
            self.report.rounds.new += usize::from(is_new);
            let Some(prepared) = round.prepared else { continue };
            unscanned.push(key);
            if is_new {
                let (text, order) = (prepared.digest.render(), self.unmarked.len());
                let (place, tokens) = (round.observed.place, estimate_tokens(&text) + 2);
                self.backlog.rounds.push(Unscanned {
                    place,
                    prepared,
                    text,
                    tokens,
                    turns: turns.clone(),
                    order,
                });
            }
        }
        for sighting in session
            .sightings
            .iter()
            .filter(|sighting| !self.dry_run && Some(&sighting.place.round) != unfinished.as_ref())
        {
            store.save_sighting(sighting)?;
        }
        Ok(unfinished.is_none().then_some(unscanned))
    }
}
