//! Turns a session's rows into rounds.

use std::collections::HashSet;

use super::copies::{RowPrint, Standing, prints, standings};
use super::lineage::Lineage;
use super::rows::{MessageRow, SessionRow, json_column, millis};
use crate::Host;
use crate::conversation::round::{Outcome, RoundKey};
use crate::text::pattern;
use crate::transcript::Event;
use crate::transcript::assembler::Assembler;
use crate::transcript::json::leading_value;

const NOTICES: &[&str] = &[
    "[ASYNC DELEGATION",
    "[CONTEXT SUMMARY",
    "[IMPORTANT:",
    "[SYSTEM:",
    "[System",
    "[Your active task list",
    "[hermes-reflect]",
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
    let copied_from = session.copied_from().and_then(|id| lineage.get(id)).unwrap_or(session);
    let mut prompts = HashSet::new();
    for (row, standing) in rows.iter().zip(standings(session, &prints(rows), parent)) {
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

fn user(rounds: &mut Assembler, text: &str, key: Option<RoundKey>) {
    let skill =
        pattern!(r#"^\[IMPORTANT: The user has invoked the "([^"]+)" skill"#).captures(text);
    let round = match &skill {
        Some(_) => rounds.open(text),
        None if NOTICES.iter().any(|notice| text.starts_with(notice)) => return,
        None => rounds.prompt(text),
    };
    round.key = key.unwrap_or_else(|| round.key.clone());
    if let Some(found) = skill {
        rounds.skill(&found[1]);
        rounds.aside(text.rsplit_once("skill invocation: ").map_or("", |(_, words)| words));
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
    let result = leading_value(text).unwrap_or_default();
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
            None if error.is_empty() => text.to_owned(),
            None => error.to_owned(),
        }
    });
}
