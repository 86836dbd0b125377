//! Validates a model's arguments, which not every host checks against the schema.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserializer as _;
use serde_json::value::RawValue;

use crate::thought::Phase;

/// A call that the model should correct and repeat. The message is written for the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArgumentError {
    /// The arguments are not a JSON object.
    #[error(r#"The arguments must be a JSON object, such as {{"thought": "..."}}."#)]
    NotAnObject,
    /// `thought` is absent, blank or not a string.
    #[error(
        "`thought` is required. Call again with your reasoning in it, as one non-empty string."
    )]
    MissingThought,
    /// `phase` is none of the four.
    #[error("`phase` must be plan, verify, reflect or decide. Call again with one, or without it.")]
    UnknownPhase,
}

pub(crate) struct Arguments {
    pub thought: String,
    pub phase: Option<Phase>,
}

impl Arguments {
    pub fn parse(json: &str) -> Result<Self, ArgumentError> {
        let fields: BTreeMap<String, &RawValue> =
            serde_json::from_str(json).map_err(|_| ArgumentError::NotAnObject)?;
        let thought = fields
            .get("thought")
            .and_then(|raw| lossy_string(raw))
            .filter(|thought| !thought.trim().is_empty())
            .ok_or(ArgumentError::MissingThought)?;
        // Models that must fill every argument send null or "" for an optional one.
        let phase = fields
            .get("phase")
            .filter(|raw| !matches!(raw.get(), "null" | "\"\""))
            .map(|raw| lossy_string(raw)?.parse().ok())
            .map(|phase| phase.ok_or(ArgumentError::UnknownPhase))
            .transpose()?;
        Ok(Self { thought, phase })
    }
}

/// Decodes a JSON string even if it has a lone surrogate, as JavaScript leaves of a cut emoji.
fn lossy_string(raw: &RawValue) -> Option<String> {
    struct Lossy;

    impl serde::de::Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }

    serde_json::Deserializer::from_str(raw.get()).deserialize_bytes(Lossy).ok()
}
