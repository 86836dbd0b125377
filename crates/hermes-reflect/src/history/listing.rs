//! Shows what the parsers see.

use std::ops::ControlFlow;
use std::path::PathBuf;

use hermes_core::conversation::attempt::attempts;
use hermes_core::conversation::round::{self, Outcome, Session};
use hermes_core::conversation::speech::Passage;
use hermes_core::redact::redact;
use hermes_core::transcript::Event;
use hermes_core::{Host, conversation::cues};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{link_parts, templates};
use crate::project::project_root;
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
    /// The turn, without the blocks that were marked off in it; `None` when a plan, a command or
    /// another agent opened the round.
    pub user: Option<String>,
    /// Words that the person typed into a rejection, an answer, a queue or a command's arguments.
    pub asides: Vec<String>,
    /// All of that and the blocks, each passage with who wrote it.
    pub passages: Vec<Passage>,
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

fn shown(round: &round::Round, session: &Session) -> Round {
    let redacted = |message: &Passage| redact(&message.text).into_owned();
    let calls = attempts(round)
        .into_iter()
        .map(|attempt| Call { name: attempt.call.name.clone(), outcome: attempt.outcome });
    Round {
        host: session.host,
        session: session.id.clone(),
        time: round.time.and_then(|time| Timestamp::from_millisecond(time).ok()),
        user: round.user.as_ref().map(redacted),
        asides: round.asides.iter().map(redacted).collect(),
        passages: round.passages(),
        tools: calls.collect(),
        score: cues::score(round),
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
        link_parts(&mut finder.sources);
        let mut report = Report { skipped: finder.skipped, ..Report::default() };
        for source in &finder.sources {
            let (mut session, mut commands, before) = (None, Vec::new(), report.rounds.total);
            let read = source.read(&*driver, &mut |event| {
                match (event, &session) {
                    (Event::Begin(begun), _) => {
                        let folders = &self.settings.folders;
                        let project = begun
                            .directory
                            .as_ref()
                            .and_then(|folder| project_root(folder, &folders.user));
                        commands = templates(begun.host, project.as_deref(), folders);
                        (session, report.sessions) = (Some(begun), report.sessions + 1)
                    }
                    (Event::Round(mut round), Some(session)) => {
                        commands.iter().find(|template| template.unmask(&mut round));
                        report.rounds.total += 1;
                        report.interrupted = visit(shown(&round, session)).is_break();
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
