//! JSON as it is really found on disk.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::{memchr, memmem};
use serde::de::IgnoredAny;

use super::Damage;

/// How deeply a record may nest. Real ones stay under 30.
pub const MAX_NESTING: usize = 120;

/// Every attempt reads to the end of the line at worst, so their number bounds the work.
const MAX_SALVAGE_ATTEMPTS: usize = 64;

/// The bytes as text that `serde_json` accepts: invalid UTF-8 and the lone surrogate escapes that
/// JavaScript writes when it cuts an emoji become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = match std::str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    };
    for at in lone_surrogates(text.as_bytes()) {
        text.to_mut().replace_range(at..at + 6, "\\ufffd");
    }
    text
}

fn lone_surrogates(bytes: &[u8]) -> Vec<usize> {
    static ESCAPE: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new(b"\\u"));
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut lone = Vec::new();
    let mut paired_until = 0;
    for at in ESCAPE.find_iter(bytes) {
        let Some(first @ 0xd800..=0xdfff) = unit(at) else { continue };
        if is_escaped(bytes, at) || at < paired_until {
            continue;
        }
        if first < 0xdc00 && matches!(unit(at + 6), Some(0xdc00..=0xdfff)) {
            paired_until = at + 12;
        } else {
            lone.push(at);
        }
    }
    lone
}

/// Copies a line to `kept` without the members that are `is_unread`, given their depth, their
/// key, and the line from their value on.
///
/// Most of a transcript is never read. This one pass checks the nesting and drops those members
/// without decoding or validating them, which costs far less than having the parser skip them.
pub(super) fn prune(
    line: &[u8],
    kept: &mut Vec<u8>,
    is_unread: impl Fn(usize, &[u8], &[u8]) -> bool,
) -> Result<(), Damage> {
    kept.clear();
    let (mut at, mut depth, mut kept_until, mut dropping_at) = (0, 0usize, 0, None);
    while let Some(&byte) = line.get(at) {
        at += 1;
        match byte {
            b'"' => {
                let start = at;
                at = string_end(line, start);
                let is_key = dropping_at.is_none() && line.get(at) == Some(&b':');
                if is_key && is_unread(depth, &line[start..at - 1], &line[at + 1..]) {
                    kept.extend_from_slice(&line[kept_until..start - 1]);
                    (dropping_at, kept_until) = (Some(depth), line.len());
                }
            }
            b'{' | b'[' if depth == MAX_NESTING => return Err(Damage::TooDeep),
            b'{' | b'[' => depth += 1,
            b',' if dropping_at == Some(depth) => (dropping_at, kept_until) = (None, at),
            b'}' | b']' => {
                if dropping_at == Some(depth) {
                    // The last member takes the comma before it along.
                    let before = kept.trim_ascii_end();
                    kept.truncate(before.strip_suffix(b",").unwrap_or(before).len());
                    (dropping_at, kept_until) = (None, at - 1);
                }
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
    }
    kept.extend_from_slice(&line[kept_until..]);
    Ok(())
}

/// Where the string ends whose content starts at `at`.
///
/// Quotes are a few words apart, so eight bytes are tried at a time: a vector search takes longer
/// to set up, and pays only in a long run without one.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut run_start = at;
    loop {
        let quote = match bytes[at..].first_chunk::<8>().filter(|_| at - run_start < 64) {
            Some(word) => {
                let others = u64::from_le_bytes(*word) ^ (ONES * u64::from(b'"'));
                let zeros = others.wrapping_sub(ONES) & !others & (ONES << 7);
                if zeros == 0 {
                    at += 8;
                    continue;
                }
                at + zeros.trailing_zeros() as usize / 8
            }
            None => match memchr(b'"', &bytes[at..]) {
                Some(further) => at + further,
                None => return bytes.len(),
            },
        };
        if bytes[quote - 1] != b'\\' || !is_escaped(bytes, quote) {
            return quote + 1;
        }
        (at, run_start) = (quote + 1, quote + 1);
    }
}

fn is_escaped(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// The whole records in a damaged line, and whether they are all that it holds.
///
/// After damage, an object counts only if the line ends with it or another record follows;
/// otherwise it is a fragment of the damaged one.
pub(super) fn salvage(line: &str) -> (Vec<&str>, bool) {
    let (mut records, mut rest, mut failures, mut aligned) = (Vec::new(), line, 0, true);
    while !rest.is_empty() && failures < MAX_SALVAGE_ATTEMPTS {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        if rest.starts_with('{') && matches!(values.next(), Some(Ok(_))) {
            let (record, after) = rest.split_at(values.byte_offset());
            let after = after.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            aligned |= after.is_empty() || after.starts_with('{');
            if aligned {
                records.push(record);
            }
            rest = after;
        } else {
            (failures, aligned) = (failures + 1, false);
            let next = memmem::find(&rest.as_bytes()[1..], b"{\"");
            rest = next.map_or("", |at| &rest[at + 1..]);
        }
    }
    (records, failures == 0)
}

/// The JSON value at the start of a text, whatever follows it.
pub(super) fn leading_value(text: &str) -> Option<serde_json::Value> {
    let text = decode(text.as_bytes());
    serde_json::Deserializer::from_str(&text).into_iter().next()?.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let line = br#""\ud83d x \ud83d\ude00 \\ud83d \uDE00""#;
        let text: String = serde_json::from_str(&decode(line)).unwrap();
        assert_eq!(text, "\u{fffd} x 😀 \\ud83d \u{fffd}");
    }

    #[test]
    fn glued_records_are_split() {
        assert_eq!(salvage(r#"{"a":1}{"b":2}"#), (vec![r#"{"a":1}"#, r#"{"b":2}"#], true));
    }

    #[test]
    fn a_record_glued_to_a_cut_off_one_survives_and_fragments_do_not() {
        let line = r#"{"a":{"inner":1},"b":"cut{"c":{"d":3}}"#;
        assert_eq!(salvage(line), (vec![r#"{"c":{"d":3}}"#], false));
    }

    fn pruned(line: &str) -> Result<String, Damage> {
        let mut kept = Vec::new();
        prune(line.as_bytes(), &mut kept, |depth, key, _| depth == 1 && key == b"x")?;
        Ok(String::from_utf8(kept).unwrap())
    }

    #[test]
    fn brackets_in_strings_are_not_nesting() {
        assert_eq!(pruned(&"[".repeat(MAX_NESTING + 1)), Err(Damage::TooDeep));
        let line = format!(r#"{{"a":"\"{}"}}"#, "[".repeat(500));
        assert_eq!(pruned(&line), Ok(line));
    }

    #[test]
    fn unread_members_are_dropped_at_their_depth_only() {
        let line = r#"{"x":[1,{"x":"\\"}],"a":{"x":2},"b":"x", "x":3, "x":4}"#;
        assert_eq!(pruned(line).unwrap(), r#"{"a":{"x":2},"b":"x"}"#);
        assert_eq!(pruned(r#"{"x":1}"#).unwrap(), "{}");
    }
}
