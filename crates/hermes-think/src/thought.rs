//! One line of the trace.

use std::fmt;
use std::str::FromStr;

use hermes_core::redact::redact;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

/// JSON escaping can make a byte six, and a line must still fit one generation of the trace.
const MAX_TEXT_BYTES: usize = 64 * 1024;
const MAX_SESSION_BYTES: usize = 256;
const TRUNCATION_MARK: &str = " [truncated]";

/// A recorded thought. It serialises to its line in the trace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Thought {
    /// When the tool was called, to the second.
    #[serde(rename = "ts")]
    pub time: Timestamp,
    /// What the thought was for, if the model said.
    #[serde(default, deserialize_with = "known_phase")]
    pub phase: Option<Phase>,
    /// The host's id of the conversation.
    pub session: Option<String>,
    /// The length in characters as the model wrote it, before redaction and truncation.
    #[serde(default)]
    pub chars: usize,
    /// The text, with secrets redacted.
    #[serde(rename = "thought")]
    pub text: String,
    /// Whether the end of the text was cut off.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

impl Thought {
    pub(crate) fn new(
        written: &str,
        phase: Option<Phase>,
        session: Option<&str>,
        now: Timestamp,
    ) -> Self {
        let redacted = redact(written);
        let kept = head(&redacted, MAX_TEXT_BYTES);
        let truncated = kept.len() < redacted.len();
        Self {
            time: Timestamp::from_second(now.as_second()).unwrap_or(now),
            phase,
            session: session.map(|id| head(id, MAX_SESSION_BYTES).to_owned()),
            chars: written.chars().count(),
            text: [kept, if truncated { TRUNCATION_MARK } else { "" }].concat(),
            truncated,
        }
    }
}

fn head(text: &str, max_bytes: usize) -> &str {
    (0..=max_bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// A trace begun by another program may name other phases; its thoughts are still worth reading.
fn known_phase<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Phase>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.and_then(|name| name.parse().ok()))
}

/// What a thought is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// Laying out steps.
    Plan,
    /// Checking work against its requirements.
    Verify,
    /// Making sense of a surprise or a failure.
    Reflect,
    /// Choosing between approaches.
    Decide,
}

impl Phase {
    /// Every phase.
    pub const ALL: [Self; 4] = [Self::Plan, Self::Verify, Self::Reflect, Self::Decide];

    /// The name in arguments and in the trace.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Verify => "verify",
            Self::Reflect => "reflect",
            Self::Decide => "decide",
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Phase {
    type Err = UnknownPhase;

    fn from_str(name: &str) -> Result<Self, UnknownPhase> {
        let is_named = |phase: &Self| phase.as_str().eq_ignore_ascii_case(name.trim());
        Self::ALL.into_iter().find(is_named).ok_or(UnknownPhase)
    }
}

/// A name that is no [`Phase`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("expected plan, verify, reflect or decide")]
pub struct UnknownPhase;
