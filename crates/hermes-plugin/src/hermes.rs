//! What the `deep-think` and `reflect` plugins of Hermes Agent register, say and allow.

mod section;
mod sender;

use std::path::Path;

use hermes_reflect::internal::config;
use hermes_reflect::{Host, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use self::section::Addition;
pub(crate) use self::section::Section;
use self::sender::Sender;
use crate::{Failure, Lent, chat, parse, unknown_verb};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    /// `None` at the person's own machine.
    sender: Option<Sender>,
    session: String,
    /// What the person typed after the command's name.
    typed: String,
    /// What the model passed to a tool, unchecked.
    tool: Value,
    words: Vec<String>,
    text: String,
}

/// Runs `deep_think` and returns the tool's result, which has an `error` if the call was wrong.
pub fn think(arguments: &str, hermes_home: &Path, session: Option<&str>) -> String {
    let trace = hermes_home.join("plugin-data/deep-think").join(hermes_think::TRACE_FILE_NAME);
    match hermes_think::call(arguments, &trace, session, Timestamp::now()) {
        Ok(acknowledgement) => json!({"result": acknowledgement.to_string()}),
        Err(error) => json!({"error": error.to_string()}),
    }
    .to_string()
}

/// Whether the host was started by the `command` provider, to answer one of our own prompts.
pub(crate) fn is_analysis(lent: &Lent) -> bool {
    lent.variables.get(hermes_llm::ANALYSIS_VARIABLE).is_some_and(|value| value == "1")
}

pub(crate) fn call(verb: &str, arguments: Value, lent: &Lent) -> Result<Value, Failure> {
    if verb == "add_section" {
        return Ok(parse::<Addition>(arguments)?.edit());
    }
    let Arguments { sender, session, typed, tool, words, text } = parse(arguments)?;
    let admission = match sender {
        Some(sender) => sender.admit(&config(&lent.settings()?).hermes.owners),
        None => Ok(()),
    };
    if verb == "is_owner" {
        return Ok(admission.is_ok().into());
    }
    admission?;
    match verb {
        "deep_think_plugin" | "reflect_plugin" if is_analysis(lent) => Ok(Value::Null),
        "deep_think_plugin" => Ok(deep_think_plugin(lent)),
        "reflect_plugin" => Ok(reflect_plugin()),
        "command_line" => Ok(command_line(words).into()),
        "prepare" => reflection_request(&session, lent),
        "review" => review(&typed, true, lent),
        "proposals" => match &tool["id"] {
            Value::String(id) => review(&format!("show {id}"), false, lent),
            Value::Number(number) => review(&format!("show {number}"), false, lent),
            _ => review("list", false, lent),
        },
        "weekly" => weekly(lent),
        "notify" if !config(&lent.settings()?).batch.notify => Ok(Value::Null),
        "notify" => chat::call("notify", json!({"text": text}), lent),
        _ => Err(unknown_verb(verb)),
    }
}

/// A broken `config.toml` does not stop a plugin from loading; its commands name the fault.
fn deep_think_plugin(lent: &Lent) -> Value {
    if lent.settings().is_ok_and(|settings| !config(&settings).think.enabled) {
        return Value::Null;
    }
    let section = Section {
        id: "deep-think.guidance".into(),
        text: hermes_think::HERMES_AGENT_GUIDANCE.into(),
        tools: vec![hermes_think::NAME.into(), "tool_call".into()],
    };
    let tool = json!({
        "name": hermes_think::NAME,
        "description": hermes_think::DESCRIPTION,
        "parameters": hermes_think::parameters(),
    });
    json!({"tool": tool, "section": section})
}

fn reflect_plugin() -> Value {
    json!({
        "tools": chat::tools(),
        "commands": {
            "reflect": {
                "name": "reflect",
                "description": "Look for lessons in this session and stage them for review",
            },
            "review": {
                "name": "skill-refresh",
                "description": "Review the proposed skills and rules",
                "args_hint": "[show|rate|keep|delete|merge|undo]",
            },
            "terminal": {
                "name": "reflect",
                "help": "Find skills and rules in your conversations, and review them",
            },
        },
        "texts": {
            "started": "Reflecting on this session in the background. \
                Anything found will wait in /skill-refresh.",
            "already_running": "This session is being reflected on already.",
        },
    })
}

/// `hermes reflect PATH` stands for `hermes-reflect reflect PATH`.
fn command_line(mut words: Vec<String>) -> Vec<String> {
    let names_command = |word: &String| {
        hermes_cli::is_subcommand(word) || ["-h", "--help", "-V", "--version"].contains(&&**word)
    };
    if !words.iter().find(|word| *word != "--json").is_some_and(names_command) {
        words.insert(0, "reflect".into());
    }
    words
}

/// The arguments of `chat.reflect`. What can be known to fail fails here, before the work goes
/// into the background.
fn reflection_request(session: &str, lent: &Lent) -> Result<Value, Failure> {
    lent.settings()?;
    if session.is_empty() {
        let hint = "Talk to the agent first, or run `hermes reflect` for earlier sessions.";
        return Err(Failure::new("no_input", "there is no session to reflect on yet", hint));
    }
    let directory = lent.directory.to_string_lossy();
    Ok(json!({"host": Host::Hermes, "session": session, "directory": directory}))
}

fn review(command: &str, may_decide: bool, lent: &Lent) -> Result<Value, Failure> {
    let arguments = json!({"host": Host::Hermes, "arguments": command, "may_decide": may_decide});
    chat::call("review", arguments, lent)
}

fn weekly(lent: &Lent) -> Result<Value, Failure> {
    let result = chat::call("weekly", json!({"host": Host::Hermes}), lent)?;
    // When the host is exiting there is nothing to report: the batch carries on at its next start.
    Ok(if lent.cancel.is_cancelled() { Value::Null } else { result })
}
