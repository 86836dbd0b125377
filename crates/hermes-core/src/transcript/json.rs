//! JSON as it is really found on disk.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem;
use serde::de::IgnoredAny;

use super::extent::is_escaped;

/// Every attempt reads to the end of the line at worst, so their number bounds the work.
const MAX_SALVAGE_ATTEMPTS: usize = 64;

/// The bytes as text that `serde_json` accepts: invalid UTF-8 and the lone surrogate escapes that
/// JavaScript writes when it cuts an emoji become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = encoding_rs::UTF_8.decode_with_bom_removal(bytes).0;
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

/// The whole records in a damaged line, and whether they are all that it holds.
///
/// After damage, an object counts only if the line ends with it or another record follows;
/// otherwise it is a fragment of the damaged one.
pub(crate) fn salvage(line: &str) -> (Vec<&str>, bool) {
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
pub(crate) fn leading_value(text: &str) -> Option<serde_json::Value> {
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
}
