//! Finds the JSON in a model's reply. Nothing is repaired: half a rule is worse than none.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use crate::failure::excerpt;
use crate::{Finish, Reply};

/// A reply that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReplyError {
    /// It ends early. A request that needs a shorter answer may work.
    #[error("the model's reply was cut off; ask for less at once or allow a longer reply")]
    CutOff,
    /// The model or a filter declined.
    #[error("the model declined to answer; another model may not")]
    Refused,
    /// It is not the JSON that was asked for.
    #[error("the model's reply is not the JSON asked for ({0}); try again or use a stronger model")]
    Invalid(String),
}

/// Reads a `T` from a reply: bare JSON, or JSON in a fence or in prose, after any `<think>` block.
///
/// Only outermost values count, so a part of a cut-off object is never taken for the whole. Two
/// different values that both fit `T` are refused, since either could be an example.
pub fn parse_reply<T: DeserializeOwned>(reply: &Reply) -> Result<T, ReplyError> {
    let invalid = |reason: &str| ReplyError::Invalid(excerpt(reason));
    let unfinished = || match reply.finish {
        Finish::Complete => invalid("it stops halfway"),
        _ => ReplyError::CutOff,
    };
    match reply.finish {
        Finish::CutOff => return Err(ReplyError::CutOff),
        Finish::Refused => return Err(ReplyError::Refused),
        Finish::Complete | Finish::Unknown => {}
    }
    let text = after_reasoning(&reply.text).ok_or_else(unfinished)?;
    let mut candidates = outermost_values(text).ok_or_else(unfinished)?;
    // Prose mentions `{}` and `[]`; the longest candidate has the most telling error.
    if candidates.iter().any(|json| json.len() > 2) {
        candidates.retain(|json| json.len() > 2);
    }
    candidates.sort_by_key(|json| std::cmp::Reverse(json.len()));

    let mut fitting =
        candidates.iter().filter_map(|json| Some((*json, serde_json::from_str::<T>(json).ok()?)));
    let Some((first, value)) = fitting.next() else {
        let error = candidates.first().and_then(|json| serde_json::from_str::<T>(json).err());
        // Prose is often the real news, such as a usage limit.
        let prose = || format!("it holds no JSON, but \"{}\"", text.trim());
        return Err(invalid(&error.map_or_else(prose, |error| error.to_string())));
    };
    let content = |json| serde_json::from_str::<Value>(json).ok();
    let answer = content(first);
    if fitting.any(|(other, _)| content(other) != answer) {
        return Err(invalid("it holds several different answers"));
    }
    Ok(value)
}

/// What follows the model's reasoning, or `None` if that never ends.
fn after_reasoning(text: &str) -> Option<&str> {
    let text = text.trim_start();
    for (open, close) in [("<think>", "</think>"), ("<thinking>", "</thinking>")] {
        if text.starts_with(open) {
            return text.split_once(close).map(|(_, answer)| answer);
        }
    }
    // Some chat templates write the opening tag themselves. A JSON string has no raw line end, so
    // this cannot be a tag that the answer quotes.
    Some(text.split_once("</think>\n").map_or(text, |(_, answer)| answer))
}

/// The outermost objects and arrays, or `None` if one is never closed.
fn outermost_values(text: &str) -> Option<Vec<&str>> {
    let mut values = Vec::new();
    let mut follows_malformed = false;
    let mut done = 0;
    for (start, _) in text.match_indices(['{', '[']) {
        if start < done || !opens_json(&text[start..]) {
            continue;
        }
        done = start + bracketed_length(&text[start..])?;
        let json = &text[start..done];
        // A stray quote can close a value early, and what seems to follow it is then inside it.
        if !follows_malformed || text[..start].ends_with('\n') {
            values.push(json);
        }
        follows_malformed |= serde_json::from_str::<IgnoredAny>(json).is_err();
    }
    Some(values)
}

/// Whether a bracket starts JSON, or an attempt at it, rather than `[1]` or `{name}` in prose.
fn opens_json(text: &str) -> bool {
    let (bracket, inner) = text.split_at(1);
    let inner = inner.trim_start();
    let after_bare_key = inner.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    inner.is_empty()
        || inner.starts_with(['"', '{', '}', ']'])
        || (bracket == "{" && (inner.starts_with(['\'', '/']) || after_bare_key.starts_with(':')))
}

/// The length up to the bracket that closes the first one.
fn bracketed_length(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The text of a message's content: a string, or blocks of which some may be reasoning.
pub(crate) fn text_of(content: &Value) -> String {
    match content {
        Value::Array(blocks) => blocks
            .iter()
            .filter(|block| block["type"] == "text")
            .filter_map(|block| block["text"].as_str())
            .collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}
