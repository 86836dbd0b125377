//! The tool as a host and a model meet it.
#![cfg(test)]

use std::fs;

use hermes_think::{Acknowledgement, ArgumentError, Phase, Thought, call};
use jiff::Timestamp;
use serde_json::json;

fn record(arguments: &str) -> Result<Thought, ArgumentError> {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace");
    call(arguments, &trace, None, Timestamp::UNIX_EPOCH)?;
    Ok(hermes_think::read(&trace).unwrap().thoughts.remove(0))
}

#[test]
fn writes_the_documented_line_and_does_not_echo_it() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("new/folder/trace");
    let now = "2026-08-16T21:40:12.9Z".parse().unwrap();

    let answer = call(r#"{"thought": "先想\nthen act", "phase": "plan"}"#, &trace, None, now);

    assert_eq!(answer.unwrap().to_string(), "Thought recorded.");
    let line = r#"{"ts":"2026-08-16T21:40:12Z","phase":"plan","session":null,"chars":11,"thought":"先想\nthen act"}"#;
    assert_eq!(fs::read_to_string(trace).unwrap(), format!("{line}\n"));
}

#[test]
fn says_what_is_wrong_with_the_arguments() {
    for (arguments, expected) in [
        ("", ArgumentError::NotAnObject),
        (r#"["think"]"#, ArgumentError::NotAnObject),
        (r#"{"thought": "cut"#, ArgumentError::NotAnObject),
        (r#"{"thoughts": "x"}"#, ArgumentError::MissingThought),
        (r#"{"thought": " \n"}"#, ArgumentError::MissingThought),
        (r#"{"thought": [104, 105]}"#, ArgumentError::MissingThought),
        (r#"{"thought": "x", "phase": "ponder"}"#, ArgumentError::UnknownPhase),
        (r#"{"thought": "x", "phase": 1}"#, ArgumentError::UnknownPhase),
    ] {
        assert_eq!(record(arguments), Err(expected), "{arguments}");
    }
}

#[test]
fn forgives_what_has_one_meaning() {
    for (phase, expected) in [("null", None), (r#""""#, None), (r#""Plan ""#, Some(Phase::Plan))] {
        let thought = record(&format!(r#"{{"thought": "x", "phase": {phase}, "extra": 1}}"#));
        assert_eq!(thought.unwrap().phase, expected);
    }
    assert!(record(r#"{"thought": "half \ud83d"}"#).unwrap().text.starts_with("half \u{fffd}"));
}

#[test]
fn redacts_before_it_truncates() {
    let token = format!("ghp_{}", "aB3".repeat(12));
    let written = format!("{} {token} {}", "想".repeat(21_838), "想".repeat(400_000));

    let thought = record(&json!({"thought": written}).to_string()).unwrap();

    assert!(thought.truncated && thought.text.ends_with(" [REDACTED] 想想想 [truncated]"));
    assert_eq!(thought.chars, written.chars().count());
}

#[test]
fn an_unwritable_trace_does_not_fail_the_call() {
    let not_a_folder = tempfile::NamedTempFile::new().unwrap();
    let trace = not_a_folder.path().join("trace");

    let answer = call(r#"{"thought": "x"}"#, &trace, None, Timestamp::UNIX_EPOCH).unwrap();

    assert!(matches!(&answer, Acknowledgement::NotRecorded(error) if error.path == trace));
    assert!(answer.to_string().contains("not saved to the trace"));
}

#[test]
fn a_stuck_lock_holder_does_not_stall_the_call() {
    let folder = tempfile::tempdir().unwrap();
    let holder = fs::File::create(folder.path().join("trace.lock")).unwrap();
    holder.lock().unwrap();

    let trace = folder.path().join("trace");
    let answer = call(r#"{"thought": "x"}"#, &trace, None, Timestamp::UNIX_EPOCH).unwrap();

    assert!(matches!(answer, Acknowledgement::NotRecorded(_)));
}

#[test]
fn the_guidance_fits_its_hosts_and_matches_the_schema() {
    let guidance = hermes_think::GUIDANCE;
    assert!(hermes_think::HERMES_AGENT_GUIDANCE.chars().count() < 2500);
    assert!(hermes_think::HERMES_AGENT_GUIDANCE.contains("tool_call"));
    assert!(!guidance.contains("tool_call"));
    assert!(hermes_think::DESCRIPTION.find('.').unwrap() < 60);

    let phases = Phase::ALL.map(Phase::as_str);
    assert_eq!(hermes_think::parameters()["properties"]["phase"]["enum"], json!(phases));
    assert!(phases.iter().all(|phase| guidance.contains(&format!("- `{phase}`"))));
    assert_eq!(record(guidance.lines().last().unwrap()).unwrap().phase, Some(Phase::Reflect));
}
