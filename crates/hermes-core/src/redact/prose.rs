//! Secrets told in a sentence: "the password is …", "密码是…".

use super::value::{self, Kind, Value};
use super::{Haystack, Spans};

const ENGLISH_NOUNS: [(&str, Kind); 7] = [
    ("password", Kind::Password),
    ("passphrase", Kind::Password),
    ("passcode", Kind::Password),
    ("token", Kind::Token),
    ("secret", Kind::Token),
    (" key", Kind::Token),
    ("_key", Kind::Token),
];

const CHINESE_NOUNS: [(&str, Kind); 6] = [
    ("密码", Kind::Password),
    ("密碼", Kind::Password),
    ("口令", Kind::Password),
    ("密钥", Kind::Token),
    ("秘钥", Kind::Token),
    ("令牌", Kind::Token),
];

/// The characters of 是, 就是, 为, 改成, 设置为, 默认是 and the like.
const CHINESE_LINKS: &str = "是为為就改成设設置定换換了默认应该还也都：:=";

/// Enough for "the password for the staging database user is".
const MAX_QUALIFIER_WORDS: usize = 6;

/// What "the password is" says about a password without telling it.
const STATES: &str = "absent bad blank case-sensitive correct different empty fine gone good here \
    hidden identical incorrect insecure invalid known long lost mandatory necessary ok old \
    plaintext present private public ready reset right safe secret secure sensitive sent set \
    short shown stale strong there unique valid visible weak written wrong";

pub(super) fn find(haystack: Haystack<'_>, spans: &mut Spans) {
    let text = haystack.text;
    let is_ascii = text.is_ascii();
    for (noun, kind) in ENGLISH_NOUNS {
        for end in haystack.starts_of(noun).map(|at| at + noun.len()) {
            let is_own_word =
                noun.starts_with([' ', '_']) || haystack.starts_word(end - noun.len());
            let english = is_own_word.then(|| english(text, end, kind)).flatten();
            // Chinese sentences often keep the English noun.
            let mixed = || (!is_ascii).then(|| chinese(text, end, kind, false)).flatten();
            spans.extend(english.or_else(mixed).map(|value| value.span()));
        }
    }
    for (noun, kind) in CHINESE_NOUNS.into_iter().filter(|_| !is_ascii) {
        let ends = haystack.starts_of(noun).map(|at| at + noun.len());
        spans.extend(ends.filter_map(|end| chinese(text, end, kind, true)).map(|v| v.span()));
    }
}

fn english(text: &str, noun_end: usize, kind: Kind) -> Option<Value<'_>> {
    if !text[noun_end..].starts_with(' ') {
        return None;
    }
    let first = Value::read(text, noun_end);
    let mut word = Value::read(text, noun_end);
    if value::is_one_of(first.text, "for of on to") {
        for _ in 0..MAX_QUALIFIER_WORDS {
            if !word.rest.starts_with(' ') || value::is_one_of(word.text, "is was") {
                break;
            }
            word = Value::read(text, word.span().end);
        }
    }
    if value::is_one_of(word.text, "is was") {
        let mut told = Value::read(text, word.span().end + usize::from(word.rest.starts_with(':')));
        if value::is_one_of(told.text, "now still just") {
            told = Value::read(text, told.span().end);
        }
        return is_told(&told, kind).then_some(told);
    }
    // With no verb ("log in with password …", "set the password to …") the value must stand out.
    let told = if first.text == "to" { Value::read(text, first.span().end) } else { first };
    stands_out(&told, kind).then_some(told)
}

fn chinese(text: &str, noun_end: usize, kind: Kind, is_chinese_noun: bool) -> Option<Value<'_>> {
    let line = value::line_from(text, noun_end);
    let rest = line.trim_start_matches(|c| c == ' ' || CHINESE_LINKS.contains(c));
    let link = line[..line.len() - rest.len()].trim();
    if !is_chinese_noun && link.is_ascii() {
        return None;
    }
    let told = Value::read(text, noun_end + line.len() - rest.len());
    let is_secret = if kind == Kind::Password && !link.is_empty() {
        told.is_literal() && told.text.len() >= 4
    } else {
        stands_out(&told, kind)
    };
    is_secret.then_some(told)
}

/// Whether what follows "is" gives the secret away rather than describing it.
fn is_told(value: &Value<'_>, kind: Kind) -> bool {
    if kind == Kind::Token || !value.is_literal() {
        return value.is_literal() && value::looks_random(value.text);
    }
    let word = value.text.trim_end_matches(['!', '?']).trim_matches(['*', '(']);
    if value.quoted || !value::is_words(word) {
        return word.len() >= 4;
    }
    let ends_sentence = value.rest.is_empty() || value.rest.starts_with(['.', ',']);
    let is_adjective = ["ed", "ing", "ble", "ly"].iter().any(|suffix| word.ends_with(suffix));
    ends_sentence && word.len() >= 6 && !is_adjective && !value::is_one_of(word, STATES)
}

fn stands_out(value: &Value<'_>, kind: Kind) -> bool {
    let is_distinct = match kind {
        Kind::Password => value.text.len() >= 6 && value.text.contains(|c: char| c.is_numeric()),
        Kind::Token => value::looks_random(value.text) && !value.text.contains('.'),
    };
    is_distinct && !value.text.contains([' ', '=']) && value.is_literal()
}
