//! Reads one source, keeping of each round only what the ledger and the analysis need.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use hermes_core::artifact::lesson::Place;
use hermes_core::conversation::attempt::attempts;
use hermes_core::conversation::cues::score;
use hermes_core::conversation::round::{Millis, Round, RoundKey, Session};
use hermes_core::conversation::template::Template;
use hermes_core::evidence::excerpt::{Excerpt, Views, turn_in_short};
use hermes_core::hosts::HostFolders;
use hermes_core::offline::{Observer, Sighting};
use hermes_core::text::clean;
use hermes_core::transcript::Event;
use hermes_staging::{Observed, Reread, SessionState, Turn};
use tokio_util::sync::CancellationToken;

use super::choice::{Choice, Selection};
use crate::HostDb;
use crate::history::{Source, templates};

/// A round as the scan and extraction need it.
pub(super) struct Prepared {
    pub index: usize,
    pub score: f64,
    pub digest: Excerpt,
    pub detail: Excerpt,
    /// Its commands and errors, worded so that those of other rounds can be counted with them.
    pub happenings: Vec<String>,
}

/// A round that the run's analysis may not have seen.
pub(super) struct Unseen {
    pub observed: Observed,
    pub prepared: Option<Prepared>,
    pub finished: bool,
}

pub(super) struct ReadSession {
    pub state: SessionState,
    pub unseen: Vec<Unseen>,
    pub sightings: Vec<Sighting>,
    pub turns: Vec<Turn>,
    pub standing: Reread,
}

/// A source's sessions and the damage in it, or why it cannot be read.
pub(super) type Read = Result<(Vec<ReadSession>, Vec<String>), String>;

pub(super) struct Reader<'a> {
    pub choice: &'a Choice<'a>,
    pub folders: &'a HostFolders,
    pub driver: &'a dyn HostDb,
    pub is_seen: &'a (dyn Fn(&RoundKey) -> bool + Sync),
    pub for_model: bool,
    pub cancel: &'a CancellationToken,
}

struct OpenSession {
    read: ReadSession,
    chosen: bool,
    project: Option<String>,
    templates: Vec<Template>,
    observer: Observer,
    previous_reply: String,
}

impl Reader<'_> {
    pub fn read(&self, source: &Source) -> Read {
        let (mut sessions, mut open) = (Vec::new(), None);
        let damage = source.read(self.driver, &mut |event| {
            match event {
                Event::Begin(session) => open = Some(self.begin(session)),
                Event::Round(mut round) => {
                    open.iter_mut().for_each(|open| self.round(open, &mut round))
                }
                Event::Drift(_) => {}
                Event::End { last_active, undone } => {
                    sessions.extend(open.take().map(|open| end(open, last_active, undone, source)))
                }
            }
            if self.cancel.is_cancelled() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        Ok((sessions, damage))
    }

    fn begin(&self, session: Session) -> OpenSession {
        let project = self.choice.project_of(&session);
        OpenSession {
            chosen: self.choice.at_start(&session) == Selection::Chosen,
            templates: templates(session.host, project.as_deref(), self.folders),
            project,
            observer: Observer::default(),
            previous_reply: String::new(),
            read: ReadSession {
                state: SessionState { session, last_active: None, rounds: 0, settled: Vec::new() },
                unseen: Vec::new(),
                sightings: Vec::new(),
                turns: Vec::new(),
                standing: Reread::default(),
            },
        }
    }

    fn round(&self, open: &mut OpenSession, round: &mut Round) {
        let (session, index) = (&open.read.state.session, open.read.state.rounds);
        open.read.state.rounds += 1;
        if !open.chosen {
            return;
        }
        open.read.standing.live.insert(round.key.clone());
        if round.copied {
            return;
        }
        open.templates.iter().find(|template| template.unmask(round));
        let round = &*round;
        let place = Place {
            host: session.host,
            session: session.id.clone(),
            project: open.project.clone(),
            round: round.key.clone(),
            time: round.time,
        };
        let attempts = attempts(round);
        // Old rounds are observed again, since a new one may take back what they said.
        open.observer.round(round, &attempts, &place);
        if let Some(text) = self.for_model.then(|| turn_in_short(round)).flatten() {
            open.read.turns.push(Turn {
                round: round.key.clone(),
                time: round.time,
                index,
                text,
                score: score(round),
            });
        }
        if !(self.is_seen)(&round.key) {
            let mut commands: BTreeMap<String, u32> = BTreeMap::new();
            for command in attempts.iter().flat_map(|attempt| &attempt.commands) {
                *commands.entry(command.head()).or_default() += 1;
            }
            let commands = commands.into_iter().map(|(head, runs)| (clean(&head), runs)).collect();
            let prepared = self.for_model.then(|| {
                let views = Views::of(round, &open.previous_reply);
                Prepared {
                    index,
                    score: score(round),
                    digest: views.digest(),
                    detail: views.detail(),
                    happenings: views.happenings(),
                }
            });
            let observed = Observed {
                place,
                commands,
                skills: round.skills.iter().map(|name| clean(name)).collect(),
            };
            open.read.unseen.push(Unseen { observed, prepared, finished: round.finished });
        }
        if self.for_model && !round.reply().is_empty() {
            round.reply().clone_into(&mut open.previous_reply);
        }
    }
}

fn end(
    open: OpenSession,
    last_active: Option<Millis>,
    undone: Vec<RoundKey>,
    source: &Source,
) -> ReadSession {
    let mut read = ReadSession { sightings: open.observer.finish(), ..open.read };
    read.state.last_active = last_active.or_else(|| source.modified());
    // A database has all of a session, and deletes what is undone. A file may be only a part.
    read.standing.is_whole = source.session_id().is_some();
    let Reread { live, undone: gone, .. } = &mut read.standing;
    gone.extend(undone);
    live.retain(|key| !gone.contains(key));
    read.unseen.retain(|round| !gone.contains(&round.observed.place.round));
    read.sightings.retain(|sighting| !gone.contains(&sighting.place.round));
    read.turns.retain(|turn| !gone.contains(&turn.round));
    read
}
