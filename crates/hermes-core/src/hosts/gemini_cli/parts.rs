//! The parts of a message and the results of tools, which Qwen Code has taken over.

use serde_json::{Value, json};

use crate::conversation::round::{Action, Outcome};
use crate::text::pattern;
use crate::transcript::assembler::Assembler;
use crate::transcript::content::{field, text_in};

/// A message's text, without the files that an `@` in it brought along.
pub fn words(parts: &Value) -> String {
    let text = text_in(parts);
    text.split("--- Content from referenced files ---").next().unwrap_or_default().trim().to_owned()
}

/// Whether a text is what `/init` sends, or the nudge that follows a reply which was cut short.
pub fn is_built_in_request(text: &str) -> bool {
    text == "Please continue."
        || pattern!(
            "^You are (?:an AI agent that brings the power of Gemini|Qwen Code, an interactive)"
        )
        .is_match(text)
}

/// Ends a call. `response` is what the model was told.
pub fn end_call(rounds: &mut Assembler, id: &str, status: &str, response: &Value) {
    let text = response["error"].as_str().unwrap_or(field(response, "output"));
    let action = rounds.find_call(id).map(|call| call.action);
    let outcome = match status {
        "cancelled" => Outcome::Rejected,
        "error" => Outcome::Failed,
        _ if !response["error"].is_null() => Outcome::Failed,
        _ => Outcome::Ok,
    };
    if let Some(words) = text.strip_prefix("Plan rejected. User feedback:") {
        rounds.aside(words.trim());
    }
    match (action, text.strip_prefix("User has provided the following answers:")) {
        _ if outcome == Outcome::Rejected => rounds.result(id, outcome, String::new),
        (Some(Action::Ask), Some(answers)) => {
            let answers = Vec::from_iter(
                pattern!(r"(?m)^\*\*.*?\*\*: ").split(answers).skip(1).map(str::trim),
            );
            rounds.result(id, outcome, || json!({"answers": answers}).to_string());
        }
        (Some(Action::Shell), _) => {
            let (outcome, output) = command_result(outcome, text);
            rounds.result(id, outcome, || output);
        }
        _ => rounds.result(id, outcome, || text.to_owned()),
    }
}

/// A command that fails may be called a success, with its exit code in the report.
fn command_result(stated: Outcome, report: &str) -> (Outcome, String) {
    let frame = pattern!(concat!(
        r"(?s:\A(?:<untrusted_context>\n)?(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): )",
        r"|(?s:\s*<hook_context>.*)|</?untrusted_context>|\(empty\)",
        r"|(?m:^(?:Error: \(none\)|(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)\n?|^Stderr: )"
    ));
    let code = pattern!(r"(?m)^Exit Code: (\S+)$").captures_iter(report).last();
    let has_no_end = pattern!(
        r"\A(?:<untrusted_context>\n)?(?:Command (?:moved to|is running in) (?:the )?background|Background (?:command|shell) started|Command (?:was automatically cancelled|timed out))"
    );
    let outcome = match code.as_ref().map(|found| &found[1]) {
        _ if has_no_end.is_match(report) => Outcome::Unknown,
        _ if report
            .trim_start_matches("<untrusted_context>\n")
            .starts_with("Command was cancelled") =>
        {
            Outcome::Rejected
        }
        Some("(none)") => Outcome::Unknown,
        None if pattern!(r"(?m)^Signal: \w+$").is_match(report) => Outcome::Unknown,
        Some("0") | None => stated,
        Some(_) => Outcome::Failed,
    };
    (outcome, frame.replace_all(report, "").trim().to_owned())
}
