//! Small operations on text that may be hostile, huge or in any script.

pub mod index;
pub(crate) mod names;
pub mod stance;
pub mod terms;

use std::borrow::Cow;
use std::fmt::Write;

use sha2::{Digest, Sha256};

use crate::redact::redact;

/// Stands where text was left out.
pub const ELISION: &str = "[…]";

/// Compiles a pattern that is a literal in this crate, once.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::text::compile($source));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Compiles with `\b`, `\d` and `\w` meaning ASCII. Their Unicode forms are far slower, and would
/// find no word boundary in `用pnpm`.
#[allow(clippy::expect_used, reason = "every pattern is a literal, which tests exercise")]
pub(crate) fn compile(source: &str) -> regex::Regex {
    let source =
        source.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Za-z_]");
    regex::Regex::new(&source).expect("a valid pattern")
}

/// A file's bytes as text, by its byte-order mark or else as UTF-8. What cannot be decoded
/// becomes U+FFFD, and the flag is then true.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    (text, is_lossy)
}

/// The text with every kind of line end as `\n`.
pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The relative paths and those under `~` that a text names. A word counts if it has a folder and
/// either an extension or a closing slash, which leaves out `origin/main` and `and/or`.
pub fn named_paths(text: &str) -> Vec<&str> {
    let path =
        pattern!(r"^@?((?:~/|\.{1,2}/)?(?:[\w.-]+/)*(?:[\w-][\w.-]*\.[a-z]{1,5}|[\w.-]+/))$");
    let is_url_or_list = pattern!(r"^[\w-]+(?:\.[\w-]+)+/|^\w+/[A-Z]\w*\.js$");
    let words = text.split(|c: char| c.is_whitespace() || "`()[]\"',;".contains(c));
    let found =
        words.filter_map(|word| path.captures(word.trim_end_matches(['.', ':', '!', '?']))?.get(1));
    found
        .map(|path| path.as_str())
        .filter(|path| path.contains('/') && !is_url_or_list.is_match(path))
        .collect()
}

/// JSON that a person wrote, which may have comments and trailing commas. Empty text is null.
pub fn parse_jsonc(text: &str) -> Result<serde_json::Value, jsonc_parser::errors::ParseError> {
    jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default())
}

/// 24 hex digits that depend on every part and on where the parts end.
pub fn fingerprint(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().take(12).fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// Whether a character is invisible, reorders text or drives a terminal.
pub fn is_hidden(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}')
}

/// The text without terminal control sequences and hidden characters.
pub fn printable(text: &str) -> Cow<'_, str> {
    let plain = |byte: u8| matches!(byte, b' '..=b'~' | b'\n');
    if text.bytes().all(plain) || !text.chars().any(is_hidden) {
        return Cow::Borrowed(text);
    }
    let sequence = pattern!(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)");
    Cow::Owned(sequence.replace_all(text, "").chars().filter(|c| !is_hidden(*c)).collect())
}

/// The [`printable`] text, with every kind of line end as `\n`.
pub(crate) fn legible(text: &str) -> Cow<'_, str> {
    match text.contains('\r') {
        true => printable(&unix_lines(text)).into_owned().into(),
        false => printable(text),
    }
}

/// Transcript text made safe to shorten, send, store and show.
pub fn clean(text: &str) -> String {
    // Control sequences go first: a colour code inside a key would hide it from the redactor.
    redact(&legible(text)).into_owned()
}

/// The text with every run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn floor(text: &str, index: usize) -> usize {
    (0..=index.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

/// About the first `bytes` of the text.
pub fn head(text: &str, bytes: usize) -> String {
    if text.len() <= bytes + ELISION.len() {
        return text.to_owned();
    }
    format!("{}{ELISION}", &text[..floor(text, bytes)])
}

/// About the last `bytes` of the text.
pub fn tail(text: &str, bytes: usize) -> String {
    if text.len() <= bytes + ELISION.len() {
        return text.to_owned();
    }
    format!("{ELISION}{}", &text[floor(text, text.len() - bytes)..])
}

/// About `bytes` of the text, from both ends.
pub fn head_and_tail(text: &str, bytes: usize) -> String {
    if text.len() <= bytes + ELISION.len() {
        return text.to_owned();
    }
    let (start, end) = (floor(text, bytes * 3 / 5), floor(text, text.len() - bytes * 2 / 5));
    format!("{}{ELISION}{}", &text[..start], &text[end..])
}

/// One line of at most `chars` characters, ended at a word where the script has words.
pub fn headline(text: &str, chars: usize) -> String {
    let line = one_line(text);
    if line.chars().count() <= chars {
        return line;
    }
    let start: String = line.chars().take(chars.saturating_sub(1)).collect();
    let end = start.rfind(' ').filter(|&space| space > start.len() * 2 / 3).unwrap_or(start.len());
    format!("{}…", &start[..end])
}

/// Whether a character belongs to a script that is written without spaces between words.
pub fn is_cjk(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2ffff}')
}

/// An estimate of tokens: four ASCII bytes to one, and one for any other character.
pub fn estimate_tokens(text: &str) -> u64 {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    let other = text.chars().count() - ascii;
    (ascii.div_ceil(4) + other) as u64
}

/// `1 rule`, `2 rules`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Names as a sentence lists them: "a, b and c".
pub fn listed(names: &[&str]) -> String {
    match names {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn control_sequences_and_hidden_characters_are_removed() {
        assert_eq!(printable("\x1b[31mred\x1b[0m\x1b]0;title\x07\u{9b}\u{202e}\r\n"), "red\n");
    }

    #[test]
    fn headlines_end_at_a_word() {
        assert_eq!(headline("use integer\ncents for every amount", 22), "use integer cents…");
        assert_eq!(headline("金额一律用整数分", 5), "金额一律…");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn shortening_respects_characters_and_the_limit(text in ".{0,200}", bytes in 0..300usize) {
            for short in [head(&text, bytes), tail(&text, bytes), head_and_tail(&text, bytes)] {
                prop_assert!(short.len() <= bytes + ELISION.len() + 3);
            }
        }
    }
}
