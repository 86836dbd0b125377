//! Shows what the parsers see.

use std::ops::ControlFlow;
use std::path::PathBuf;

use hermes_core::parse::Event;
use hermes_core::redact::redact;
use hermes_core::round::{Author, Outcome};
use hermes_core::{Host, cues};
use jiff::Timestamp;
use serde::Serialize;

use super::Source;
use crate::{Engine, Report, Skipped};

/// A round as a parser sees it, with secrets redacted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Round {
    /// The agent.
    pub host: Host,
    /// The host's id of the session.
    pub session: String,
    /// When it began.
    pub time: Option<Timestamp>,
    /// The person's turn; `None` when a plan, a command or another agent opened the round.
    pub user: Option<String>,
    /// Words that the person typed into a rejection, a queue or a command's arguments.
    pub asides: Vec<String>,
    /// The tool calls.
    pub tools: Vec<Call>,
    /// How likely it is to hold a lesson, from 0 to 1.
    pub score: f64,
}

/// A tool call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The host's name for the tool.
    pub name: String,
    /// How it ended.
    pub outcome: Outcome,
}

impl Source {
    /// Says why a file that the person named gave no round; a store may well have empty sessions.
    pub(crate) fn explain_silence(
        &self,
        author: Option<&Author>,
        damage: &[String],
        report: &mut Report,
    ) {
        let path = self.path.clone();
        match author {
            _ if !self.named || self.session_id().is_some() => {}
            Some(Author::Agent) => report.warnings.push(format!(
                "{}: a subagent's transcript, with no turn of a person",
                path.display()
            )),
            _ => {
                let damage = if damage.is_empty() { "" } else { " that can be read" };
                report.skipped.push(Skipped {
                    path,
                    reason: format!("it has a known format, but holds no conversation{damage}"),
                });
            }
        }
    }
}

impl Engine {
    /// Streams the rounds of transcripts, folders or databases to `visit`, until that breaks.
    /// Nothing is stored. The report has the counts, and what could not be read.
    pub fn rounds(
        &self,
        paths: &[PathBuf],
        mut visit: impl FnMut(Round) -> ControlFlow<()>,
    ) -> Report {
        let driver = self.driver();
        let mut finder = self.finder(&*driver);
        paths.iter().for_each(|path| finder.path(&self.settings.absolute(path)));
        let mut report = Report { skipped: finder.skipped, ..Report::default() };
        for source in &finder.sources {
            let (mut session, before) = (None, report.rounds.total);
            let read = source.read(&*driver, &mut |event| {
                match (event, &session) {
                    (Event::Begin(begun), _) => {
                        (session, report.sessions) = (Some(begun), report.sessions + 1)
                    }
                    (Event::Round(round), Some(session)) => {
                        report.rounds.total += 1;
                        let shown = Round {
                            host: session.host,
                            session: session.id.clone(),
                            time: round
                                .time
                                .and_then(|time| Timestamp::from_millisecond(time).ok()),
                            score: cues::score(&round),
                            user: round.user.map(|text| redact(&text).into_owned()),
                            asides: round
                                .asides
                                .iter()
                                .map(|text| redact(text).into_owned())
                                .collect(),
                            tools: round
                                .tools
                                .into_iter()
                                .map(|call| Call { name: call.name, outcome: call.outcome })
                                .collect(),
                        };
                        report.interrupted = visit(shown).is_break();
                    }
                    _ => {}
                }
                if report.interrupted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            match read {
                Ok(damage) => {
                    if report.rounds.total == before {
                        source.explain_silence(
                            session.as_ref().map(|session| &session.author),
                            &damage,
                            &mut report,
                        );
                    }
                    report.warnings.extend(damage);
                }
                Err(reason) => report.skipped.push(Skipped { path: source.path.clone(), reason }),
            }
            if report.interrupted {
                break;
            }
        }
        report
    }
}
