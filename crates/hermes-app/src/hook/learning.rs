//! Notes when a session will be ready to learn from. The hook itself reads no history.

use hermes_core::hosts::{Event, Moment};
use hermes_reflect::internal::{Due, Reason, needs_agent};

use crate::calls::App;
use crate::{Failure, watch};

pub(super) fn due(app: &App, event: &Event, reason: Reason) -> Result<Option<Due>, Failure> {
    let settings = app.engine()?.settings();
    Ok(event.session().map(|session| Due {
        transcript: event.transcript(),
        directory: Some(app.surroundings.directory.clone()),
        ..Due::new(settings, event.host, session, reason)
    }))
}

pub(super) fn note(app: &App, event: &Event) -> Result<(), Failure> {
    let settings = app.engine()?.settings();
    let reason = match event.moment {
        Moment::Prompt | Moment::Finish | Moment::Idle => Reason::Quiet,
        Moment::End => Reason::Ended,
        // What was due when the machine was shut down.
        Moment::Start => return watch::start(app.surroundings, settings),
        Moment::Expansion | Moment::BeforeTool | Moment::AfterTool | Moment::ToolFailed => {
            return Ok(());
        }
    };
    due(app, event, reason)?.map_or(Ok(()), |due| due.enter(settings))?;
    match reason == Reason::Quiet && needs_agent(settings, event.host) {
        true => Ok(()),
        false => watch::start(app.surroundings, settings),
    }
}
