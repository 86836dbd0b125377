//! Shows what the parsers see.

use std::ops::ControlFlow;
use std::path::PathBuf;

use hermes_core::conversation::round::Outcome;
use hermes_core::redact::redact;
use hermes_core::transcript::Event;
use hermes_core::{Host, conversation::cues};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Engine, Report};

/// A round as a parser sees it, with secrets redacted.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Round {
    /// The agent.
    pub host: Host,
    /// The host's id of the session.
    pub session: String,
    /// When it began.
    #[schemars(with = "Option<String>")]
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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Call {
    /// The host's name for the tool.
    pub name: String,
    /// How it ended.
    pub outcome: Outcome,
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
                    let author = session.as_ref().map(|session| &session.author);
                    source.report_troubles(
                        report.rounds.total - before,
                        author,
                        damage,
                        &mut report,
                    );
                }
                Err(reason) => source.report_skipped(reason, &mut report),
            }
            if report.interrupted {
                break;
            }
        }
        report
    }
}
