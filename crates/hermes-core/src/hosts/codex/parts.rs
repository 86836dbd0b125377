//! Reverting a thread starts a second rollout with the same id, and leaves the first whole.

use serde_json::Value;

use crate::text::pattern;
use crate::transcript::{Part, parse_time};

pub(super) fn part(name: &str, first_line: &dyn Fn() -> Vec<u8>) -> Option<Part> {
    // A later rollout has a second id in its name, so most files need not be opened.
    let named_by_one_id = pattern!(r"^[^_]*([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl");
    if let Some(found) = named_by_one_id.captures(name) {
        return Some(Part { session: found[1].to_owned(), begun: None, replaces_from: None });
    }
    let line: Value = serde_json::from_slice(&first_line()).ok()?;
    let header = line.get("payload").filter(|_| line["type"] == "session_meta")?;
    let (session, base) = (header["id"].as_str()?, &header["history_base"]);
    // A fork has a base too, under another id, and undoes nothing.
    let is_revert = base["thread_id"].as_str().is_none_or(|thread| thread == session);
    Some(Part {
        session: session.to_owned(),
        begun: line["timestamp"].as_str().and_then(parse_time),
        replaces_from: base["end_ordinal_exclusive"].as_u64().filter(|_| is_revert),
    })
}
