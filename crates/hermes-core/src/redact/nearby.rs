//! Secrets that stand near a telling name, in whatever syntax: a call's argument, a default, an
//! XML element, a `value:` on the next line. Since the syntax is not parsed, the value must look
//! the part.

use std::ops::Range;

use super::value::{self, Value};
use super::{Haystack, Spans};

/// Every telling name holds one of these.
const STEMS: [&str; 13] = [
    "auth",
    "cookie",
    "credential",
    "identified ",
    "key",
    "pass",
    "pw",
    "salt",
    "secret",
    "sess",
    "sid",
    "sig",
    "token",
];

const PASSWORD_WORDS: &str =
    "identified masterauth passcode passphrase passwd password pw pwd requirepass";
const TOKEN_WORDS: &str = "apikey authtoken credential credentials secret secrets token";

/// These name harmless things as often, such as a cache's key or a chat's id.
const WEAK_WORDS: &str =
    "auth cookie jsessionid key keys phpsessid salt sessid session sessionid sid sig signature";

/// A name that ends so says something about a secret, and does not hold it.
const ATTRIBUTES: &str = "arn count dir env field file fingerprint label length name path policy prompt type uri url version";

/// What languages put between a name and its value.
const CONNECTIVES: &str = "by cdata char content data default defaultvalue else key mysql_native_password or \
    static str string text unwrap_or val value with";

const MAX_NAME_BYTES: usize = 64;
const MAX_CONNECTIVES: usize = 4;
const MIN_TOKEN_BYTES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Promise {
    Password,
    Token,
    Weak,
}

pub(super) fn find(haystack: Haystack<'_>, spans: &mut Spans) {
    let bytes = haystack.text.as_bytes();
    let is_name_byte = |b: &&u8| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-');
    for stem in STEMS {
        for at in haystack.starts_of(stem) {
            let start =
                at - bytes[..at].iter().rev().take(MAX_NAME_BYTES).take_while(is_name_byte).count();
            let end = at + bytes[at..].iter().take(MAX_NAME_BYTES).take_while(is_name_byte).count();
            let promise = promise_of(&haystack.text[start..end]);
            spans.extend(
                promise.and_then(|promise| value_after(haystack.text, start..end, promise)),
            );
        }
    }
}

/// The words of a name in snake, kebab or camel case.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let in_one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let chunks =
        name.as_bytes().chunk_by(in_one_word).filter(|chunk| chunk[0].is_ascii_alphabetic());
    chunks.filter_map(|chunk| std::str::from_utf8(chunk).ok())
}

fn promise_of(name: &str) -> Option<Promise> {
    let has = |list: &str| words(name).any(|word| value::is_one_of(word, list));
    let last = words(name).last()?;
    let is_password = has(PASSWORD_WORDS) || (last.eq_ignore_ascii_case("pass") && last != name);
    let promise = match (is_password, has(TOKEN_WORDS)) {
        (true, _) => Promise::Password,
        (_, true) => Promise::Token,
        // `STRIPE_KEY` in an environment file is no key of a map.
        _ if name.ends_with("_KEY") => Promise::Token,
        _ => has(WEAK_WORDS).then_some(Promise::Weak)?,
    };
    let is_about_one = value::is_one_of(last, ATTRIBUTES)
        || name == "PWD"
        || words(name).any(|word| value::is_one_of(word, "public pub"));
    (!is_about_one && !value::looks_random(name)).then_some(promise)
}

fn value_after(text: &str, name: Range<usize>, promise: Promise) -> Option<Range<usize>> {
    let mut at = name.end + quote_length(text, name.end);
    let mut line_breaks = 0;
    for step in 0..=MAX_CONNECTIVES {
        let is_punctuation = |b: &u8| b" \t\r\n,:=<>()[]|?&.!-".contains(b);
        let mut length =
            text.as_bytes()[at..].iter().take(80).take_while(|b| is_punctuation(b)).count();
        length += usize::from(
            text[at..at + length].ends_with('<') && text[at + length..].starts_with('/'),
        );
        let gap = &text[at..at + length];
        line_breaks += gap.matches('\n').count();
        at += length;
        let start = at + quote_length(text, at);
        let word = text[start..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        if value::is_one_of(word, CONNECTIVES) && (!gap.ends_with("</") || word == "key") {
            at = start + word.len() + quote_length(text, start + word.len());
            continue;
        }
        // Only an operator, an opening tag or a bracket carries over to the next line.
        let is_continued = gap
            .split_once('\n')
            .is_none_or(|(end, _)| end.trim_end().ends_with([':', '=', '|', '>', '-', '(']));
        let is_path = gap.ends_with(['.', '<', '/']) || gap.starts_with('.') || gap.is_empty();
        if line_breaks > 1 || !is_continued || (is_path && step == 0) || gap.ends_with(['<', '/']) {
            return None;
        }
        let mut found = Value::read(text, at);
        let is_element = gap.trim_end().ends_with(['>', '['])
            && !found.quoted
            && found.text.contains(['<', ']']);
        if is_element {
            found.text = found.text.split(['<', ']']).next()?;
        }
        let is_statement = found.quoted
            && matches!(&text[name.clone()], "IDENTIFIED" | "identified" | "PASSWORD")
            && gap == " ";
        let is_set_off = found.quoted
            || is_element
            || gap.contains([':', '=', '>'])
            || value::is_constant(&text[name.clone()]);
        let is_secret = match promise {
            Promise::Password if is_statement || (is_element && gap.trim_end() == ">") => {
                !found.text.contains(' ') || found.quoted
            }
            Promise::Password => {
                stands_out(&found) && (is_set_off || gap == " ") && found.text.len() < 200
            }
            Promise::Token => is_random(found.text) && (is_set_off || gap.trim().is_empty()),
            Promise::Weak => is_random(found.text) && is_set_off && has_long_run(found.text),
        };
        return (is_secret && found.is_literal()).then(|| found.span());
    }
    None
}

/// The length of the quote, escaped or not, that may stand at a place.
fn quote_length(text: &str, at: usize) -> usize {
    let rest = text[at..].trim_start_matches('\\');
    if rest.starts_with(['"', '\'', '`']) { text.len() - at - rest.len() + 1 } else { 0 }
}

/// Whether a value is unlike the words, names and numbers that may follow the word "password".
fn stands_out(value: &Value<'_>) -> bool {
    let has = |is_it: fn(&u8) -> bool| value.text.bytes().any(|b| is_it(&b));
    let is_mixed = has(u8::is_ascii_alphabetic)
        && (has(u8::is_ascii_digit) || (value.quoted && has(|b| b"!@#$%^&*".contains(b))));
    value.text.len() >= 6 && is_mixed && !value.text.contains([' ', '=', '(', '<', '>'])
}

fn is_random(value: &str) -> bool {
    let is_token_byte = |b: u8| b.is_ascii_alphanumeric() || b"_-+/=.%~:".contains(&b);
    value.len() >= MIN_TOKEN_BYTES && value.bytes().all(is_token_byte) && value::looks_random(value)
}

/// Ids and cache keys, unlike credentials, are put together from short parts.
fn has_long_run(value: &str) -> bool {
    value.split(['-', '_', '.', ':']).any(|part| part.len() >= 16)
}
