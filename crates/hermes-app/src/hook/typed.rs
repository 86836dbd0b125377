//! `/reflect` and `/skill-refresh` in an agent that has only hooks. The hook does the work and stops
//! the prompt, so the model is asked nothing and the person reads the reason.

use hermes_core::hosts::{Answer, Commands, Event, TypedCommand, agent, plugin};
use hermes_reflect::Host;
use hermes_reflect::internal::{Reason, has_allowed_model};

use super::learning::due;
use crate::calls::App;
use crate::{Failure, chat, watch};

const OFFLINE: &str =
    "This ran offline. `hermes-reflect setup` lets you allow a model, which finds much more.";

pub(super) fn answer(app: &App, event: &Event, command: TypedCommand) -> Answer {
    let review = |typed: &str| chat::review_in(app, event.host, event.session(), typed);
    let outcome = match command {
        TypedCommand::Review(typed) => review(&typed),
        TypedCommand::Reflect(lesson) if !lesson.is_empty() => review(&format!("add {lesson}")),
        TypedCommand::Reflect(_) => reflect(app, event),
    };
    let text =
        outcome.unwrap_or_else(|failure| failure.advising(app.surroundings.package).in_a_line());
    Answer { refusal: Some(text), ..Answer::default() }
}

fn reflect(app: &App, event: &Event) -> Result<String, Failure> {
    let (engine, due) = (app.engine()?, due(app, event, Reason::Asked)?);
    let Some(due) = due.filter(|due| due.transcript.as_ref().is_some_and(|path| path.exists()))
    else {
        return Ok("There is nothing to reflect on in this session yet.".to_owned());
    };
    let settings = engine.settings();
    if settings.model.names_model() || has_allowed_model(settings, event.host) {
        due.enter(settings)?;
        watch::start(app.surroundings, settings)?;
        return Ok(chat::STARTED.to_owned());
    }
    let mut request = app.surroundings.request();
    request.paths = Vec::from_iter(due.transcript);
    Ok(format!("{}\n{OFFLINE}", chat::outcome(&engine.reflect(&request)?)))
}

pub(super) fn looks_like_ours(event: &Event) -> bool {
    let typed = event.text(&["prompt"]).and_then(|prompt| prompt.trim().strip_prefix('/'));
    let unprefixed =
        |line: &str| line.trim_start_matches(plugin::NAME).trim_start_matches(':').to_owned();
    typed.is_some_and(|line| TypedCommand::parse(&unprefixed(line)).is_some())
}

/// A text with our commands as they are typed in an agent.
pub(super) fn in_words_of(host: Host, text: &str) -> String {
    let Some(Commands { prefix, .. }) = agent(host).hooks.commands else {
        let text =
            text.replace("Type /skill-refresh", "Run `hermes-reflect review` in a terminal.");
        return text.replace("/skill-refresh show", "hermes-reflect show");
    };
    let reword = |word: &str| match word.strip_prefix('/') {
        Some(name)
            if TypedCommand::parse(name.trim_end_matches(['.', ',', ' ', '\n'])).is_some() =>
        {
            format!("{prefix}{name}")
        }
        _ => word.to_owned(),
    };
    text.split_inclusive([' ', '\n']).map(reword).collect()
}
