//! Turns a session's rows into rounds.

use std::collections::HashSet;

use serde_json::Value;

use super::copies::{RowPrint, Standing, prints, standings};
use super::lineage::Lineage;
use super::rows::{MessageRow, SessionRow, json_column, millis};
use crate::Host;
use crate::conversation::round::{Author, Outcome, RoundKey};
use crate::conversation::speech::Voice;
use crate::text::pattern;
use crate::transcript::Event;
use crate::transcript::assembler::Assembler;
use crate::transcript::json::leading_value;

/// Sentences that the host stores as the user's with no flag, and with no sign of where they end.
const NOTICES: &[&str] = &[
    "[ASYNC DELEGATION",
    "[IMPORTANT:",
    "Continue from the compressed conversation context",
    "Message from 🤖",
    "You just executed tool calls but returned an empty response",
    "You've reached the maximum number of tool-calling iterations",
];

/// Turns a session's rows, in id order, into rounds. `parent` is the session that it was copied from.
pub(super) fn read(
    session: &SessionRow,
    rows: &[MessageRow],
    parent: &[RowPrint],
    lineage: &Lineage,
    out: &mut Vec<Event>,
) {
    let mut rounds = Assembler::new(Host::Hermes, &session.id);
    rounds.session.author = lineage.author(session);
    rounds.session.directory = lineage.directory(session);
    if session.surface() == "oneshot" {
        rounds.voice = Voice::Unknown;
    }
    // Not every version marks a subagent's session, but its task is in its parent's call.
    let task = rows.iter().find(|row| row.role == "user").map(MessageRow::text).unwrap_or_default();
    if rounds.session.author == Author::Person
        && parent.iter().flat_map(|row| &row.goals).any(|goal| goal == task.trim())
    {
        rounds.session.author = Author::Agent;
    }
    let copied_from = session.copied_from().and_then(|id| lineage.get(id)).unwrap_or(session);
    let mut prompts = HashSet::new();
    for (row, standing) in rows.iter().zip(standings(session, &prints(rows), parent)) {
        rounds.drift.count_record(
            &row.role,
            matches!(&*row.role, "user" | "assistant" | "tool" | "system" | "session_meta"),
        );
        if row.is_undone() && row.role == "user" {
            for time in [session.started_at, row.timestamp] {
                rounds.note_undone(RoundKey::new(row.text().trim(), millis(time), 0));
            }
        }
        if standing == Standing::Omitted {
            continue;
        }
        rounds.at(millis(row.timestamp));
        let mut text = row.text();
        if row.is_summary() {
            // What follows the summary answered another prompt than the one before it.
            rounds.open("[summary]");
            let after = text
                .split_once("--- END OF CONTEXT SUMMARY")
                .and_then(|(_, rest)| rest.split_once("---"));
            text = after.map(|(_, retained)| retained.to_owned()).unwrap_or_default();
        }
        let text = text.trim();
        match row.role.as_str() {
            "user" if !text.is_empty() => {
                // A copy has a new time, so a prompt's first appearance is dated by its session.
                let origin = if standing == Standing::Inherited { copied_from } else { session };
                let dated = origin.started_at.filter(|_| prompts.insert(text.to_owned()));
                user(
                    &mut rounds,
                    row,
                    text,
                    dated.map(|time| RoundKey::new(text, millis(Some(time)), 0)),
                );
            }
            "assistant" => assistant(&mut rounds, row, text),
            "tool" => tool_result(&mut rounds, row, text),
            _ => {}
        }
        rounds.drain(out);
    }
    rounds.finish(out);
}

fn user(rounds: &mut Assembler, row: &MessageRow, text: &str, key: Option<RoundKey>) {
    let skill =
        pattern!(r#"^\[IMPORTANT: The user has invoked the "([^"]+)" skill"#).captures(text);
    let is_steering = row.display_kind.as_deref() == Some("steer");
    let is_notice = row.display_kind.as_deref().is_some_and(|kind| !matches!(kind, "" | "user"))
        || NOTICES.iter().any(|notice| text.starts_with(notice));
    let round = match (&skill, steering(text).or(is_steering.then_some(text))) {
        (Some(_), _) => Some(rounds.open(text)),
        (_, Some(words)) => rounds.prompt_keyed(words, text),
        _ if is_notice => None,
        _ => rounds.prompt(text),
    };
    match (round, key) {
        (Some(round), Some(key)) => round.key = key,
        (None, Some(key)) => rounds.note_undone(key),
        (_, None) => {}
    }
    if let Some(found) = skill {
        rounds.skill(&found[1]);
        rounds.aside(text.rsplit_once("skill invocation: ").map_or("", |(_, words)| words));
    }
}

/// The person's words, if a text is nothing but a message that they sent in the middle of a turn.
fn steering(text: &str) -> Option<&str> {
    let message = pattern!(
        r"(?s)^\s*\[OUT-OF-BAND USER MESSAGE[^\]\n]*\](.*)\[/OUT-OF-BAND USER MESSAGE\]\s*$"
    );
    Some(message.captures(text)?.get(1)?.as_str().trim())
}

/// A result's JSON object, and what the host has put after it.
fn split_result(text: &str) -> (Value, &str) {
    if text.starts_with("<untrusted_tool_result") {
        // Whatever stands in here came from outside, also what follows its JSON.
        let json = text.find("\n\n").map_or("", |at| &text[at..]);
        return (leading_value(json).unwrap_or_default(), "");
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    match values.next() {
        Some(Ok(value @ Value::Object(_))) => (value, &text[values.byte_offset()..]),
        _ => (leading_value(text).unwrap_or_default(), ""),
    }
}

fn assistant(rounds: &mut Assembler, row: &MessageRow, text: &str) {
    rounds.say(text);
    rounds.set_finished(row.finish_reason.as_deref() != Some("verification_required"));
    for call in row.calls() {
        let mut function = call["function"].clone();
        if function["name"] == "tool_call" {
            // Tool search calls a hidden tool through a bridge.
            let bridged = json_column(&function["arguments"]);
            function = bridged["calls"].get(0).cloned().unwrap_or(bridged);
        }
        let arguments = &function["arguments"];
        let input = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        let name = function["name"].as_str().unwrap_or("tool_call");
        rounds.call(call["id"].as_str().unwrap_or_default(), name, input.as_bytes());
    }
}

fn tool_result(rounds: &mut Assembler, row: &MessageRow, text: &str) {
    let (result, after) = split_result(text);
    let error = result["error"].as_str().unwrap_or_default();
    let exited_badly = result["exit_code"].as_i64().is_some_and(|code| code != 0)
        && result["exit_code_meaning"].is_null();
    let outcome = if pattern!(r"(?i)^BLOCKED\b.*\buser\b|denied by (?:the )?user").is_match(error) {
        Outcome::Rejected
    } else if !error.is_empty()
        || result["error"].is_object()
        || exited_badly
        || result["success"] == false
    {
        Outcome::Failed
    } else if result.is_object() {
        Outcome::Ok
    } else if row.tool_name.is_none() {
        Outcome::Failed
    } else {
        Outcome::Unknown
    };
    rounds.result(row.tool_call_id.as_deref().unwrap_or_default(), outcome, || {
        match result["output"].as_str() {
            Some(output) => format!("{output}\n{error}").trim().to_owned(),
            None if error.is_empty() => text[..text.len() - after.len()].to_owned(),
            None => error.to_owned(),
        }
    });
    let reason =
        pattern!(r#"(?s)^BLOCKED[^"]*Reason given by the user: "(.*)"\. The user"#).captures(error);
    reason.iter().for_each(|found| rounds.aside(&found[1]));
    // A warning of the host's may stand between the result and the message.
    let message = after.find("[OUT-OF-BAND").and_then(|at| steering(&after[at..]));
    message.iter().for_each(|words| rounds.aside(words));
}
