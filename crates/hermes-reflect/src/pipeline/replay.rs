//! Plays the person's history to triggers, in one pass however many there are. Nothing is stored.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use hermes_core::artifact::lesson::Place;
use hermes_core::conversation::round::{RoundKey, Session};
use hermes_core::text::terms::Terms;
use hermes_core::transcript::Event;
use hermes_core::trigger::Trigger;
use hermes_core::trigger::replay::{Hit, Played, Player};
use hermes_staging::{OsDisk, Record, Store, checkout_of, same_project};

use super::Purpose;
use super::choice::{Choice, Selection};
use super::intake::find_sources;
use super::parallel::in_order;
use crate::history::Source;
use crate::{Engine, Error, Report, Request};

/// A trigger to try.
pub(crate) struct Trial {
    pub trigger: Trigger,
    /// The project that it is confined to.
    pub project: Option<String>,
    /// The words of its lesson.
    pub subject: Terms,
    /// The rounds that its lesson quotes.
    pub evidence: HashSet<RoundKey>,
}

/// What came of a trial.
#[derive(Default)]
pub(crate) struct Replayed {
    pub hits: Vec<Hit>,
    pub sessions: usize,
}

impl Trial {
    pub fn of(record: &Record, trigger: &Trigger, project: Option<String>) -> Self {
        let said = record.evidence.iter().filter(|quote| quote.speaker == crate::Speaker::User);
        let words = if record.is_skill() { record.title.clone() } else { record.lesson() };
        let evidence = said.map(|quote| quote.place.round.clone()).collect();
        Self { trigger: trigger.clone(), project, subject: Terms::of(&words), evidence }
    }
}

/// The trials that a session is of interest to.
fn concerned(trials: &[Trial], choice: &Choice, session: &Session) -> Vec<usize> {
    let project = choice.project_of(session);
    let holds = |at: &usize| {
        trials[*at]
            .project
            .as_ref()
            .is_none_or(|own| project.as_ref().is_some_and(|its| same_project(own, its, &OsDisk)))
    };
    (0..trials.len())
        .filter(|_| choice.at_start(session) == Selection::Chosen)
        .filter(holds)
        .collect()
}

fn from_root(path: &str, directory: &Path, root: &Path) -> String {
    let full = if path.get(1..2) == Some(":") { path.into() } else { directory.join(path) };
    let (full, root) =
        (full.to_string_lossy().replace('\\', "/"), root.to_string_lossy().replace('\\', "/"));
    full.strip_prefix(&format!("{root}/")).unwrap_or(&full).trim_start_matches("./").to_owned()
}

pub(crate) fn replay(
    engine: &Engine,
    request: &Request,
    trials: &[Trial],
) -> Result<Vec<Replayed>, Error> {
    let mut results = Vec::from_iter(trials.iter().map(|_| Replayed::default()));
    if trials.is_empty() {
        return Ok(results);
    }
    let (driver, mut choice) =
        (engine.driver(), Choice::new(&engine.settings, request, Purpose::Observe));
    let sources = find_sources(engine, request, &mut choice, &*driver, &mut Report::default());
    let known = Store::peek(&engine.settings.home)?.sources(sources.iter().map(Source::name))?;
    let may_matter = sources.iter().zip(known).filter(|(_, known)| {
        known.as_ref().is_none_or(|known| {
            known
                .sessions
                .iter()
                .any(|state| !concerned(trials, &choice, &state.session).is_empty())
        })
    });
    let play = |source: &Source| {
        let (mut done, mut open) = (Vec::new(), None);
        // What cannot be read is reported by every other run.
        let _ = source.read(&*driver, &mut |event| {
            match (event, &mut open) {
                (Event::Begin(session), _) => {
                    let player =
                        |at: usize| (at, Player::new(&trials[at].trigger, &trials[at].subject));
                    let players = Vec::from_iter(
                        concerned(trials, &choice, &session).into_iter().map(player),
                    );
                    open = Some((choice.project_of(&session), session, players));
                }
                (Event::Round(round), Some((project, session, players)))
                    if !round.copied && !players.is_empty() =>
                {
                    let directory = Path::new(session.directory.as_deref().unwrap_or_default());
                    let root = checkout_of(directory, &engine.settings.folders.user, &OsDisk)
                        .unwrap_or(directory);
                    let played = Played::of(&round, |path| from_root(path, directory, root));
                    let (host, session, project) =
                        (session.host, session.id.clone(), project.clone());
                    let place = Place {
                        host,
                        session,
                        project,
                        round: round.key.clone(),
                        time: round.time,
                    };
                    for (at, player) in players {
                        player.play(&played, &place, trials[*at].evidence.contains(&round.key));
                    }
                }
                (Event::End { undone, .. }, _) => {
                    for (at, mut player) in
                        open.take().into_iter().flat_map(|(.., players)| players)
                    {
                        player.hits.retain(|hit| !undone.contains(&hit.place.round));
                        done.push((at, player.hits));
                    }
                }
                _ => {}
            }
            if request.cancel.is_cancelled() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        done
    };
    in_order(may_matter.map(|(source, _)| source).collect(), play, |sessions| {
        // A fork or a resumed session holds its parent's rounds again.
        let mut seen = HashSet::new();
        for (at, mut hits) in sessions.take_while(|_| !request.cancel.is_cancelled()).flatten() {
            hits.retain(|hit| !seen.contains(&(at, hit.place.round.clone())));
            seen.extend(hits.iter().map(|hit| (at, hit.place.round.clone())));
            results[at].hits.append(&mut hits);
            results[at].sessions += 1;
        }
    });
    if request.cancel.is_cancelled() { Err(Error::cancelled()) } else { Ok(results) }
}
