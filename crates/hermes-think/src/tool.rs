//! The tool as a model sees it.

use std::fmt;
use std::path::Path;

use jiff::Timestamp;
use serde_json::json;

use crate::arguments::{ArgumentError, Arguments};
use crate::thought::{Phase, Thought};
use crate::trace::TraceError;
use crate::writer;

/// The tool's name.
pub const NAME: &str = "deep_think";

/// The tool's description. Its first sentence fits the 60 characters that tool search shows.
pub const DESCRIPTION: &str = "Scratchpad to plan, verify, reflect or decide before acting. \
    It records the thought, and fetches and changes nothing else.";

/// A section for the system prompt: when to use the tool and when not to.
pub const GUIDANCE: &str = include_str!("guidance.md");

/// [`GUIDANCE`] for Hermes Agent, which may hide plugin tools behind its tool search.
pub const HERMES_AGENT_GUIDANCE: &str =
    concat!(include_str!("guidance.md"), include_str!("tool_search.md"));

/// The JSON Schema of the tool's arguments.
pub fn parameters() -> serde_json::Value {
    json!({
        "type": "object",
        "properties": {
            "thought": {
                "type": "string",
                "description": "What you know, what follows from it and what you will do next.",
            },
            "phase": {
                "type": "string",
                "enum": Phase::ALL,
                "description": "What the thought is for.",
            },
        },
        "required": ["thought"],
    })
}

/// The outcome of a valid call. Its `Display` form is the tool result for the model.
#[derive(Debug)]
#[non_exhaustive]
pub enum Acknowledgement {
    /// The thought is in the trace.
    Recorded,
    /// The trace could not be written. The model has done its thinking, so the call succeeds.
    NotRecorded(TraceError),
}

impl fmt::Display for Acknowledgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Recorded => f.write_str("Thought recorded."),
            Self::NotRecorded(error) => write!(
                f,
                "Thought noted, but not saved to the trace ({}). Carry on; do not repeat it.",
                error.source.kind()
            ),
        }
    }
}

/// Runs the tool: validates the model's JSON `arguments` and appends the thought to `trace`.
///
/// Neither the acknowledgement nor the error repeats the thought.
pub fn call(
    arguments: &str,
    trace: &Path,
    session: Option<&str>,
    now: Timestamp,
) -> Result<Acknowledgement, ArgumentError> {
    let Arguments { thought, phase } = Arguments::parse(arguments)?;
    Ok(match writer::append(trace, &Thought::new(&thought, phase, session, now)) {
        Ok(()) => Acknowledgement::Recorded,
        Err(source) => Acknowledgement::NotRecorded(TraceError::new(trace, source)),
    })
}
