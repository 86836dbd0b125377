//! Secrets given to a telling name: `DB_PASSWORD=…`, `"api_key": "…"`, `Authorization: …`.

use super::value::{self, Kind, Value};
use super::{Haystack, Spans};

const MAX_NAME_BYTES: usize = 64;
const MAX_COOKIES: usize = 50;

/// Words that, before `key`, make it a credential rather than an index.
const KEY_QUALIFIERS: [&str; 10] = [
    "access",
    "account",
    "api",
    "app",
    "auth",
    "encryption",
    "master",
    "private",
    "secret",
    "signing",
];

pub(super) fn find(haystack: Haystack<'_>, spans: &mut Spans) {
    let Haystack { text, lower } = haystack;
    for at in memchr::memchr2_iter(b':', b'=', text.as_bytes()) {
        let before = text[..at].trim_end_matches([' ', '\t', '"', '\'', '`', '\\', ']', '*']);
        let is_name_byte = |b: &u8| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-');
        let length = before.bytes().rev().take(MAX_NAME_BYTES).take_while(is_name_byte).count();
        let name = before.len() - length..before.len();
        let value_at = match &text.as_bytes()[at..] {
            [b':', b':', ..] | [b'=', b'=', ..] => continue,
            [b':', b'*', b'*', b' ', ..] => at + 3,
            [b':', b'=', ..] | [b'=', b'>', ..] => at + 2,
            _ => at + 1,
        };
        if lower[name.clone()].ends_with("authorization") {
            spans.extend(authorization(text, value_at));
        } else if lower[name.clone()].ends_with("cookie") {
            spans.extend(cookies(text, value_at));
        } else if let Some(kind) = kind_of(&text[name.clone()], &lower[name.clone()]) {
            let value = Value::read(text, value_at);
            // `${TOKEN:-}` and `${TOKEN:?unset}` expand a variable and assign nothing.
            let is_expansion = text[..name.start].ends_with("${") && !text[at..].starts_with('=');
            let is_shell_style = text[name.end..].starts_with('=') && value.start == at + 1;
            if !is_expansion && is_secret(kind, &text[name], &value, is_shell_style) {
                spans.push(value.span());
            }
        }
    }
}

/// What a name, given as written and in lower case, says about its value.
pub(super) fn kind_of(name: &str, lower: &str) -> Option<Kind> {
    let ends_with_any = |ends: &[&str]| ends.iter().any(|end| lower.ends_with(end));
    if ends_with_any(&["password", "passwd", "passphrase", "sshpass", "db_pass", "dbpass", "_pwd"])
        || (lower == "pwd" && name != "PWD")
        || name.ends_with("_PASS")
    {
        return Some(Kind::Password);
    }
    let is_credential_key = lower.strip_suffix("key").is_some_and(|stem| {
        let stem = stem.trim_end_matches(['_', '-']);
        KEY_QUALIFIERS.iter().any(|qualifier| stem.ends_with(qualifier))
    });
    (is_credential_key || ends_with_any(&["token", "secret", "secret_key_base", "credential"]))
        .then_some(Kind::Token)
}

fn is_secret(kind: Kind, name: &str, value: &Value<'_>, is_shell_style: bool) -> bool {
    let is_exported = is_shell_style && value::is_constant(name);
    // In an environment file `blue.horse` is a password, not a field of `blue`.
    let reads_as_code = !is_exported || value.text.to_ascii_lowercase().contains("env");
    let is_password = kind == Kind::Password && !reads_as_code && !value::is_stand_in(value.text);
    if !is_password && !value.is_literal() {
        return false;
    }
    if kind == Kind::Token {
        let is_chosen = value.text.len() >= 6 && !value.text.contains(' ');
        let is_secret_name = name.to_ascii_lowercase().contains("secret");
        return value::looks_issued(value.text)
            || (is_chosen && (is_exported || (is_secret_name && value.quoted)));
    }
    let names_a_password = ["password", "passwd", "pwd"]
        .iter()
        .any(|word| value.text.to_ascii_lowercase().contains(word));
    if value.quoted {
        let is_label = names_a_password && value.text.split(' ').all(value::is_words);
        return !is_label;
    }
    if is_exported || !value::is_words(value.text) {
        return is_exported || value.text.len() >= 3;
    }
    // A bare word is a variable in code and the start of a sentence in prose.
    let rest = value.rest.trim_start();
    let ends_line = rest.is_empty() || rest.starts_with(['#', '"', '\'', '`', '\\']);
    !names_a_password && (ends_line || (is_shell_style && !rest.starts_with([',', ')'])))
}

/// The credentials in an `Authorization` value, after the scheme if there is one.
fn authorization(text: &str, at: usize) -> Option<std::ops::Range<usize>> {
    let first = Value::read(text, at);
    let scheme = first.text.split(' ').next().unwrap_or_default();
    let has_scheme = value::is_one_of(scheme, "apikey basic bearer bot key negotiate ntlm token");
    let value = Value::read(text, first.start + if has_scheme { scheme.len() } else { 0 });
    let is_base64_pair = scheme.eq_ignore_ascii_case("basic")
        && value.text.len().is_multiple_of(4)
        && value.text.bytes().skip(1).any(|b| b.is_ascii_uppercase());
    let is_short_token = has_scheme && value.text.len() >= 6 && !value::is_words(value.text);
    (value.is_literal() && (is_base64_pair || is_short_token || value::looks_issued(value.text)))
        .then(|| value.span())
}

/// The values in a `Cookie` header that may identify a session.
pub(super) fn cookies(text: &str, at: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let cookie = |at| Some(Value::read(text, at + value::line_from(text, at).find('=')? + 1));
    let next = move |last: &Value<'_>| cookie(last.rest.starts_with(';').then(|| last.span().end)?);
    std::iter::successors(cookie(at), next)
        .take(MAX_COOKIES)
        .filter(|value| value.is_literal() && value::looks_issued(value.text))
        .map(|value| value.span())
}
