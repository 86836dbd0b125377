//! Vendors' token formats, found by `redact-secret` on the lines that could hold one.

use std::ops::Range;
use std::sync::LazyLock;

use redact_secret::{
    Action, BuiltInRegistry, DetectedFinding, Finding, PolicyContext, WholeInputLimits,
};

use super::{Spans, value};

/// No format is shorter. Shorter secrets are known only by their names, which other modules read.
const MIN_TOKEN_BYTES: usize = 16;

/// The detector that goes by names, and so also reports types and variables in source code.
const NAME_DETECTOR: &str = "generic-token";

static DETECTORS: LazyLock<Option<BuiltInRegistry>> =
    LazyLock::new(|| BuiltInRegistry::with_built_in().ok());

pub(super) fn find(text: &str, spans: &mut Spans) {
    for window in windows(text) {
        let lines = &text[window.clone()];
        let Some(findings) = scan(lines) else {
            // What cannot be examined is withheld.
            spans.push(window);
            continue;
        };
        for finding in findings {
            let found = finding.range().start()..finding.range().end();
            if is_secret(&finding, lines, &found) {
                spans.push(window.start + found.start..window.start + found.end);
            }
        }
    }
}

fn scan(text: &str) -> Option<Vec<Finding>> {
    let redact_all = |_: &DetectedFinding, _: &PolicyContext| Ok(Action::Redact);
    let unlimited = WholeInputLimits::new(usize::MAX, usize::MAX).ok()?;
    DETECTORS.as_ref()?.scan_with_limits(text, &redact_all, &unlimited).ok()
}

fn is_secret(finding: &Finding, lines: &str, found: &Range<usize>) -> bool {
    let value = &lines[found.clone()];
    if finding.detector() != NAME_DETECTOR {
        return !value::is_stand_in(value) || value::looks_random(value);
    }
    let is_quoted = lines[..found.start].ends_with(['"', '\'']);
    !value::is_stand_in(value)
        && value.is_ascii()
        && (is_quoted || !(value::is_words(value) || value::is_expression(value)))
}

/// Each line with a token-like stretch, and the line above, where some detectors look for a name.
fn windows(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let line_start = |at: usize| memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |found| found + 1);
    let mut windows: Vec<Range<usize>> = Vec::new();
    let mut from = 0;
    while let Some(at) = token_like(&bytes[from..]).map(|offset| from + offset) {
        let start = line_start(line_start(at).saturating_sub(1));
        from = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |end| at + end + 1);
        match windows.last_mut() {
            Some(last) if start <= last.end => last.end = from,
            _ => windows.push(start..from),
        }
    }
    windows
}

/// An offset within the first long stretch of token characters that is not just lower-case words
/// joined by punctuation: it has a digit, two capitals or one very long word.
fn token_like(bytes: &[u8]) -> Option<usize> {
    let (mut length, mut word, mut oddness) = (0, 0, 0);
    for (at, byte) in bytes.iter().enumerate() {
        match byte {
            b'a'..=b'z' => word += 1,
            b'A'..=b'Z' => oddness += 1,
            b'0'..=b'9' => oddness += 2,
            b'_' | b'-' | b'+' | b'/' | b'=' | b'.' | b'~' | b':' | b'%' | b'|' => word = 0,
            // The detectors see through invisible characters, so those must not end a stretch.
            0x80.. => continue,
            _ => {
                (length, word, oddness) = (0, 0, 0);
                continue;
            }
        }
        length += 1;
        if length >= MIN_TOKEN_BYTES && (oddness >= 2 || word >= MIN_TOKEN_BYTES) {
            return Some(at);
        }
    }
    None
}
