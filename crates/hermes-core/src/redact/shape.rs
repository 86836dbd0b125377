//! Secrets known by their form: private keys, credentials in URLs and `sk-` keys.

use std::ops::Range;

use super::{Haystack, Spans, value};

/// A stretch of base64 this long is a line of a key rather than a word.
const MIN_KEY_LINE_BYTES: usize = 24;

/// Room between a key's lines for line numbers, diff signs and encryption headers.
const MAX_KEY_GAP_BYTES: usize = 100;

pub(super) fn find(haystack: Haystack<'_>, spans: &mut Spans) {
    private_keys(haystack, spans);
    for separator in ["://", ":\\/\\/"] {
        let authorities = haystack.starts_of(separator).map(|at| at + separator.len());
        for at in authorities {
            spans.extend(url_password(haystack.text, at));
            url_tokens(haystack.text, at, spans);
        }
    }
    let keys = haystack.starts_of("sk-").filter(|&at| haystack.starts_word(at));
    spans.extend(keys.filter_map(|at| sk_key(haystack.text, at)));
}

/// Reads outwards from each armour line, since `head` and `tail` leave only one of the two.
fn private_keys(haystack: Haystack<'_>, spans: &mut Spans) {
    let Haystack { text, lower } = haystack;
    let mut done = 0;
    for label in haystack.starts_of("private key") {
        let after = &lower[label + "private key".len()..];
        let after = after.strip_prefix(" block").unwrap_or(after);
        if label < done || !after.starts_with("-----") {
            continue;
        }
        let before =
            lower[..label].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == ' ');
        if !before.ends_with("-----") {
            continue;
        }
        let (start, end) = (before.len() - 5, text.len() - after.len() + 5);
        if lower[before.len()..].starts_with("begin") {
            let body = key_body_length(text[end..].bytes());
            if body > 0 {
                done = end + body + key_ending_length(&text[end + body..]);
                spans.push(start..done);
            }
        } else {
            let body = key_body_length(text[done.min(start)..start].bytes().rev());
            spans.extend((body > 0).then(|| start - body..end));
            done = end;
        }
    }
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The distance to the end of the last full line of base64.
fn key_body_length(bytes: impl Iterator<Item = u8>) -> usize {
    let (mut length, mut run) = (0, 0);
    for (index, byte) in bytes.enumerate() {
        run = if is_base64(byte) { run + 1 } else { 0 };
        if run >= MIN_KEY_LINE_BYTES {
            length = index + 1;
        } else if run == 0 && index - length > MAX_KEY_GAP_BYTES {
            break;
        }
    }
    length
}

/// The length of a key's short last line and its closing armour, as far as they are there.
fn key_ending_length(rest: &str) -> usize {
    let near = &rest.as_bytes()[..rest.len().min(2 * MAX_KEY_GAP_BYTES)];
    let find = |needle: &str, from: usize| {
        memchr::memmem::find(&near[from..], needle.as_bytes()).map(|at| from + at + needle.len())
    };
    find("-----END", 0).and_then(|label| find("-----", label)).unwrap_or_else(|| {
        let start = rest.len() - rest.trim_start().len();
        let line = value::line_from(rest, start).trim_end();
        if !line.is_empty() && line.bytes().all(is_base64) { start + line.len() } else { 0 }
    })
}

fn url_password(text: &str, authority: usize) -> Option<Range<usize>> {
    let url = value::line_from(text, authority).split([' ', '\t', '"', '\'', '`']).next()?;
    let (user, rest) = url.split_once(':')?;
    // People leave `/` and `@` unescaped in passwords, so the first of either need not end one.
    let first_at = rest.find('@')?;
    let path = rest[first_at..].find(['/', '?', ',']).map_or(rest.len(), |at| first_at + at);
    let names_host = rest[first_at..path].contains(['.', ':']);
    let password = &rest[..rest[..if names_host { path } else { rest.len() }].rfind('@')?];
    let is_port = password.split_once(['/', '?', ',']).is_some_and(|(port, _)| {
        port.starts_with('$') || port.bytes().all(|b| b.is_ascii_digit() || b == b'\\')
    });
    let start = authority + user.len() + 1;
    (!user.contains(['/', '[']) && !is_port && !value::is_stand_in(password))
        .then(|| start..start + password.len())
}

/// A token in the user's place, and the random parts of an address that is itself the credential.
fn url_tokens(text: &str, authority: usize, spans: &mut Spans) {
    let url = value::line_from(text, authority)
        .split([' ', '\t', '"', '\'', '`', '<', ')'])
        .next()
        .unwrap_or_default();
    let host = url.split('/').next().unwrap_or_default();
    let user = host.split_once('@').and_then(|(user, _)| user.split(':').next());
    spans.extend(
        user.filter(|user| value::looks_random(user)).map(|user| authority..authority + user.len()),
    );
    // A repository's page may have a folder of hooks, and a commit's hash before that.
    let is_hook = |part: &str| {
        part.contains("webhook") || part.starts_with("hook") || part == "api.telegram.org"
    };
    let (mut at, mut in_hook) = (authority, false);
    for part in url.split(['/', '?', '\\']) {
        let token = part.trim_end_matches(['.', ',', ';']);
        let is_token = value::looks_random(token) && !token.contains(['.', '=']);
        spans.extend((in_hook && is_token).then(|| at..at + token.len()));
        in_hook |= is_hook(part);
        at += part.len() + 1;
    }
}

/// Many vendors and gateways borrow the `sk-` prefix, with bodies of any length.
fn sk_key(text: &str, at: usize) -> Option<Range<usize>> {
    let line = value::line_from(text, at);
    let key = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_').next()?;
    let has_long_part = key.split(['-', '_']).any(|part| part.len() >= 20);
    (key.len() >= 20 && (has_long_part || value::looks_random(key)) && !value::is_stand_in(key))
        .then(|| at..at + key.len())
}
