//! What the `deep-think` and `reflect` plugins of Hermes Agent register, say and allow.

mod section;
mod sender;

use std::path::{Path, PathBuf};

use hermes_core::hosts::plugin::COMMANDS;
use hermes_reflect::internal::config;
use hermes_reflect::{Host, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::section::{Addition, Section};
use self::sender::Sender;
use crate::Failure;
use crate::calls::{App, Nothing};
use crate::chat::tools::{self, ToolSpec};
use crate::chat::{self, Notice};

/// Runs `deep_think` and returns the tool's result, which has an `error` if the call was wrong.
pub fn think(arguments: &str, hermes_home: &Path, session: Option<&str>) -> String {
    let trace = hermes_home.join("plugin-data/deep-think").join(hermes_think::TRACE_FILE_NAME);
    match hermes_think::call(arguments, &trace, session, Timestamp::now()) {
        Ok(acknowledgement) => json!({"result": acknowledgement.to_string()}),
        Err(error) => json!({"error": error.to_string()}),
    }
    .to_string()
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ThinkPlugin {
    tool: ToolSpec,
    section: Section,
}

/// A broken `config.toml` does not stop a plugin from loading; its commands name the fault.
pub(crate) fn think_plugin(app: &App, _: Nothing) -> Result<Option<ThinkPlugin>, Failure> {
    let is_off = app.engine().is_ok_and(|engine| !config(engine.settings()).think.enabled);
    let section = Section {
        id: "deep-think.guidance".into(),
        text: hermes_think::HERMES_AGENT_GUIDANCE.into(),
        tools: vec![hermes_think::NAME.into(), "tool_call".into()],
    };
    Ok((!is_off && !app.surroundings.is_analysis())
        .then(|| ThinkPlugin { tool: tools::think(), section }))
}

pub(crate) fn add_section(_: &App, addition: Addition) -> Result<Value, Failure> {
    Ok(addition.edit())
}

#[derive(Serialize, JsonSchema)]
struct Command {
    name: &'static str,
    description: &'static str,
    args_hint: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ReflectPlugin {
    reflect_tool: ToolSpec,
    proposals_tool: ToolSpec,
    reflect_command: Command,
    review_command: Command,
    /// The help of `hermes reflect`.
    terminal_help: &'static str,
    started: &'static str,
    already_running: &'static str,
}

pub(crate) fn reflect_plugin(app: &App, _: Nothing) -> Result<Option<ReflectPlugin>, Failure> {
    let [reflect_command, review_command] =
        COMMANDS.map(|[name, description, args_hint]| Command { name, description, args_hint });
    Ok((!app.surroundings.is_analysis()).then(|| ReflectPlugin {
        reflect_tool: tools::reflect(),
        proposals_tool: tools::proposals(),
        reflect_command,
        review_command,
        terminal_help: "Find skills and rules in your conversations, and review them",
        started: chat::STARTED,
        already_running: "This session is being reflected on already.",
    }))
}

/// `sender` is `None` at the person's own machine.
fn admit(app: &App, sender: Option<&Sender>) -> Result<(), Failure> {
    sender.map_or(Ok(()), |sender| sender.admit(&config(app.engine()?.settings()).hermes.owners))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Asker {
    sender: Option<Sender>,
    session: Option<String>,
}

pub(crate) fn is_owner(app: &App, asker: Asker) -> Result<bool, Failure> {
    app.engine()?;
    Ok(admit(app, asker.sender.as_ref()).is_ok())
}

/// A reflection that was allowed, and can go into the background.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reflection {
    session: String,
    directory: PathBuf,
}

/// What can be known to fail fails here, while the person is waiting for an answer.
pub(crate) fn prepare(app: &App, asker: Asker) -> Result<Reflection, Failure> {
    admit(app, asker.sender.as_ref())?;
    app.engine()?;
    let Some(session) = asker.session.filter(|session| !session.is_empty()) else {
        let hint = "Talk to the agent first, or run `hermes reflect` for earlier sessions.";
        return Err(Failure::new("no_input", "there is no session to reflect on yet", hint));
    };
    Ok(Reflection {
        session,
        directory: app.surroundings.directory.to_string_lossy().as_ref().into(),
    })
}

pub(crate) fn reflect(app: &App, reflection: Reflection) -> Result<Notice, Failure> {
    chat::reflect(app, Host::Hermes, reflection.session, Some(reflection.directory))
}

pub(crate) fn weekly(app: &App, _: Nothing) -> Result<Option<Notice>, Failure> {
    // When the host is exiting there is nothing to report: the batch carries on at its next start.
    Ok(chat::weekly(app, Host::Hermes)?.filter(|_| !app.surroundings.cancel.is_cancelled()))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TypedCommand {
    sender: Option<Sender>,
    /// What the person typed after the command's name.
    typed: String,
    session: Option<String>,
}

pub(crate) fn review(app: &App, command: TypedCommand) -> Result<String, Failure> {
    admit(app, command.sender.as_ref())?;
    chat::review_in(app, Host::Hermes, command.session.as_deref(), &command.typed)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ToolInput {
    sender: Option<Sender>,
    /// What the model passed, unchecked.
    input: Value,
}

pub(crate) fn proposals(app: &App, tool: ToolInput) -> Result<String, Failure> {
    admit(app, tool.sender.as_ref())?;
    chat::proposals(app, &tool.input)
}
