//! Whether an agent's connection works, as far as can be told from outside a session.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use hermes_core::hosts::{Connected, Trust, agent};
use hermes_reflect::internal::{OsDisk, host_folders, setup};
use hermes_reflect::{Host, Settings, Timestamp};
use serde::Serialize;

use super::Plan;
use crate::Surroundings;
use crate::hook::Heartbeat;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PATIENCE: Duration = Duration::from_secs(10);

/// The state of one agent's connection.
#[derive(Debug, Clone, Serialize)]
pub struct Checked {
    /// Whether its settings load our plugin or hooks.
    pub connected: bool,
    /// `None` for an agent that asks for no trust.
    pub trusted: Option<bool>,
    /// The version that it runs, if that is known.
    pub version: Option<String>,
    /// When its hook last ran.
    pub last_hook: Option<Timestamp>,
    /// What is wrong, each with its remedy.
    #[serde(skip)]
    pub problems: Vec<String>,
}

/// Checks an agent's connection. It may start our command and the agent's, but no model.
pub fn check(surroundings: &Surroundings, settings: &Settings, host: Host) -> Checked {
    let (connection, folders) = (&agent(host).connection, host_folders(settings).of(host));
    let (found, heartbeat) = ((connection.find)(folders, &OsDisk), Heartbeat::last(settings, host));
    let mut checked = Checked {
        connected: found.is_some(),
        trusted: None,
        version: None,
        last_hook: heartbeat.as_ref().map(|beat| beat.time),
        problems: Vec::new(),
    };
    let (title, again) = (agent(host).title, format!("Run `hermes-reflect setup --to {host}`."));
    let Some(Connected { version, hook_line, fault }) = found else {
        let was_wanted = setup(settings).agents.contains_key(&host);
        checked.problems.extend(was_wanted.then(|| {
            let plan = Plan::connecting(surroundings, settings, &[host]).ok();
            let by_hand = plan.and_then(|mut plan| plan.agents.pop()).filter(|own| !own.connected);
            let remedy = by_hand.and_then(|own| own.steps).unwrap_or(again);
            format!("{title} is not connected, although `setup` chose it. {remedy}")
        }));
        return checked;
    };
    checked.problems.extend(
        fault.map(|fault| format!("{title}: {fault}. Mend that, or {}", again.to_lowercase())),
    );
    let mut versions = Vec::from_iter(version);
    if let Some(line) = hook_line {
        let words =
            shlex::split(line.trim_start_matches("& ").split(" hook ").next().unwrap_or_default())
                .unwrap_or_default();
        let command = Vec::from_iter(words.iter().map(String::as_str).chain(["--version"]));
        let version_in = |line: &str| line.strip_prefix("hermes-reflect ").map(str::to_owned);
        match ask(surroundings, &command, "", version_in) {
            Some(version) => versions.push(version),
            None => checked.problems.push(format!(
                "The hooks of {title} run `{}`, which does not start. {again}",
                words.join(" ")
            )),
        }
    }
    if versions.is_empty() {
        versions.extend(heartbeat.map(|beat| beat.version));
    }
    let other = versions.iter().find(|version| *version != VERSION);
    checked.problems.extend(other.map(|other| {
        format!("{title} runs version {other} of hermes-reflect, and this is {VERSION}. Update the older one. {again}")
    }));
    checked.version = other.or(versions.first()).cloned();
    checked.trusted =
        connection.trust.as_ref().map(|Trust { is_recorded, command, question, verdict }| {
            let is_sure =
                || ask(surroundings, command, &question(&surroundings.directory), *verdict);
            is_recorded(folders, &OsDisk) && is_sure().unwrap_or(true)
        });
    if checked.trusted == Some(false) {
        checked.problems.push(format!("Our hooks are not trusted. {}", connection.afterwards));
    }
    checked
}

/// The first answer in a program's output.
fn ask<T: Send + 'static>(
    surroundings: &Surroundings,
    command: &[&str],
    question: &str,
    answer_in: fn(&str) -> Option<T>,
) -> Option<T> {
    let (program, arguments) = command.split_first()?;
    let mut command = Command::new(surroundings.find_program(program)?);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let (mut input, output, (sender, receiver)) =
        (child.stdin.take(), child.stdout.take(), std::sync::mpsc::channel());
    input.iter_mut().for_each(|input| drop(input.write_all(question.as_bytes())));
    std::thread::spawn(move || {
        let mut lines = output
            .into_iter()
            .flat_map(|output| BufReader::new(output).lines())
            .map_while(Result::ok);
        sender.send(lines.find_map(|line| answer_in(&line)))
    });
    let answer = receiver.recv_timeout(PATIENCE).ok().flatten();
    // A server behind a launcher ends when its input does.
    drop(input);
    let _ = child.kill().and_then(|()| child.wait());
    answer
}
