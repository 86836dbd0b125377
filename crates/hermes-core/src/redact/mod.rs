//! Finds recognisable secrets in text and replaces them.
//!
//! `redact-secret` knows the vendors' token formats. The other modules find a secret by what
//! stands around it. They use no regular expressions, whose compilation would cost a short-lived
//! process more than all its scanning.

mod assignment;
mod command;
mod nearby;
mod prose;
mod shape;
mod value;
mod vendor;

use std::borrow::Cow;
use std::ops::Range;

/// What stands in a secret's place.
pub const MARKER: &str = "[REDACTED]";

/// A replacement changes the context of its neighbours, so a further pass can find more.
const MAX_PASSES: usize = 8;

/// Replaces each secret with [`MARKER`], and borrows the text if it holds none.
///
/// The result never [holds a secret](holds_secret), so redacting twice changes nothing. Redact
/// before shortening: half a token is no longer recognisable.
///
/// ```
/// use hermes_core::redact::redact;
///
/// assert_eq!(redact("DB_PASSWORD=abc max_tokens=100"), "DB_PASSWORD=[REDACTED] max_tokens=100");
/// ```
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_PASSES {
        let secrets = find_secrets(&text);
        if secrets.is_empty() {
            return text;
        }
        text = Cow::Owned(replace(&text, secrets));
    }
    Cow::Borrowed(MARKER)
}

/// Whether [`redact`] would change the text. [`MARKER`], `<placeholder>` and `$VARIABLE` are not
/// secrets.
pub fn holds_secret(text: &str) -> bool {
    !find_secrets(text).is_empty()
}

/// Byte ranges of secrets, in any order and possibly overlapping.
type Spans = Vec<Range<usize>>;

/// The text under examination and its ASCII lower case. Offsets are valid in both.
#[derive(Clone, Copy)]
struct Haystack<'a> {
    text: &'a str,
    lower: &'a str,
}

impl Haystack<'_> {
    /// The offset of each occurrence of a lower-case `needle`, in any case.
    fn starts_of(self, needle: &str) -> impl Iterator<Item = usize> {
        memchr::memmem::find_iter(self.lower.as_bytes(), needle)
    }

    fn starts_word(self, at: usize) -> bool {
        !self.text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
    }
}

fn find_secrets(text: &str) -> Spans {
    let text = blank_escaped_whitespace(text);
    let haystack = Haystack { text: &text, lower: &text.to_ascii_lowercase() };
    let mut spans = Spans::new();
    vendor::find(&text, &mut spans);
    shape::find(haystack, &mut spans);
    assignment::find(haystack, &mut spans);
    nearby::find(haystack, &mut spans);
    command::find(haystack, &mut spans);
    prose::find(haystack, &mut spans);
    spans
}

/// Turns `\n`, `\r` and `\t` escapes into real whitespace of the same length. In JSON-escaped text
/// their letter would otherwise join the next word and hide where a token starts.
fn blank_escaped_whitespace(text: &str) -> Cow<'_, str> {
    let mut blanked = String::new();
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        let whitespace = match text.as_bytes().get(at + 1) {
            Some(b'n') => '\n',
            Some(b'r' | b't') => ' ',
            _ => continue,
        };
        blanked.push_str(text[blanked.len()..at].trim_end_matches('\\'));
        blanked.extend(std::iter::repeat_n(' ', at + 1 - blanked.len()));
        blanked.push(whitespace);
    }
    if blanked.is_empty() {
        return Cow::Borrowed(text);
    }
    blanked.push_str(&text[blanked.len()..]);
    Cow::Owned(blanked)
}

fn replace(text: &str, mut secrets: Spans) -> String {
    secrets.sort_unstable_by_key(|span| span.start);
    let mut redacted = String::with_capacity(text.len());
    let mut done = 0;
    for span in secrets {
        if span.end <= done {
            continue;
        }
        if span.start > done || redacted.is_empty() {
            redacted.push_str(&text[done..span.start]);
            redacted.push_str(MARKER);
        }
        done = span.end + value::overhang(text, &span);
    }
    redacted.push_str(&text[done..]);
    redacted
}
