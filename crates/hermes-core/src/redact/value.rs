//! Reads the value that follows a telling name, and judges whether it is a secret or only talks
//! about one.

use std::ops::Range;

use super::MARKER;

/// How far a detector reads from one spot. The bound keeps the scan linear on any input.
const REACH_BYTES: usize = 512;

const QUOTES: [(char, char); 6] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('「', '」')];

/// Types, keywords and settings that fill a secret's place in code and configuration.
const KEYWORDS: &str = "any await bool boolean bytes false inherit int new nil no none not null \
    number off on optional read required str string text todo true undefined unknown unset \
    varchar write yes";

/// What a name promises about its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Chosen by a person: any word may be one.
    Password,
    /// Issued by a machine. Names such as `token` have harmless uses too, so the value must look
    /// the part.
    Token,
}

/// A candidate secret, without its quotes.
pub(super) struct Value<'a> {
    pub text: &'a str,
    pub start: usize,
    pub quoted: bool,
    /// What follows on the same line.
    pub rest: &'a str,
}

impl<'a> Value<'a> {
    /// Reads the quoted string or bare word at `at`, after any blanks.
    pub fn read(text: &'a str, at: usize) -> Self {
        let at = skip_blanks(text, at);
        let line = line_from(text, at);
        let unescaped = line.trim_start_matches('\\');
        let escapes = line.len() - unescaped.len();
        for (open, close) in QUOTES {
            let Some(inner) = unescaped.strip_prefix(open) else { continue };
            // In `"Bearer " + token` the quote closes a string rather than opening one.
            if inner.starts_with(' ') {
                break;
            }
            let start = at + line.len() - inner.len();
            return match closing_quote(inner, close, escapes) {
                Some(end) => Self { text: &inner[..end], start, quoted: true, rest: &inner[end..] },
                None => Self::bare(inner, start),
            };
        }
        Self::bare(line, at)
    }

    fn bare(line: &'a str, start: usize) -> Self {
        let ends_word = |&(at, c): &(usize, char)| match c {
            '&' | ';' | ',' => starts_assignment(&line[at + 1..]),
            '"' | '\'' | '`' => true,
            // Accented letters belong to the word; Chinese follows it without a space.
            _ => !(c.is_ascii_graphic() || (c.is_alphabetic() && c.len_utf8() == 2)),
        };
        let end = line.char_indices().find(ends_word).map_or(line.len(), |(at, _)| at);
        let text = match &line[..end] {
            word if line.len() >= REACH_BYTES && end == line.len() => word,
            word => word.trim_end_matches(['\\', ',', ';', '.', ':', ')', '}', ']']),
        };
        Self { text, start, quoted: false, rest: &line[text.len()..] }
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Whether this is a literal rather than a stand-in or an expression.
    pub fn is_literal(&self) -> bool {
        !is_stand_in(self.text) && (self.quoted || !is_expression(self.text))
    }
}

/// Finds the closing quote, which is escaped as deeply as the opening one.
fn closing_quote(inner: &str, quote: char, escapes: usize) -> Option<usize> {
    inner.match_indices(quote).find_map(|(at, _)| {
        let backslashes = at - inner[..at].trim_end_matches('\\').len();
        (backslashes % (2 * escapes + 2) == escapes).then(|| at - escapes)
    })
}

fn starts_assignment(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_' || c == ' ');
    rest.len() < text.len() && rest.starts_with('=')
}

/// How many bytes of a secret lie past `span`, because it is longer than a detector reads.
pub(super) fn overhang(text: &str, span: &Range<usize>) -> usize {
    if span.len() < REACH_BYTES / 2 {
        return 0;
    }
    let mut words =
        text[span.end..].split(|c: char| !c.is_ascii_graphic() || "\"'`\\;,&".contains(c));
    words.next().unwrap_or_default().trim_end_matches('.').len()
}

pub(super) fn skip_blanks(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches([' ', '\t']).len()
}

/// The rest of the line at `at`, as far as a detector reads.
pub(super) fn line_from(text: &str, at: usize) -> &str {
    let rest = &text[at..];
    let reach = (REACH_BYTES..rest.len()).find(|&end| rest.is_char_boundary(end));
    let rest = &rest[..reach.unwrap_or(rest.len())];
    &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())]
}

pub(super) fn is_one_of(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether the value marks where a secret goes: a placeholder, a variable, a mask or a keyword.
pub(super) fn is_stand_in(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_mask = |c: char| c == 'x' || !c.is_alphanumeric();
    let variable = value.strip_prefix(['$', '%']).map(|name| name.trim_end_matches('%'));
    value.contains(MARKER.trim_matches(['[', ']']))
        || lower.chars().all(is_mask)
        || (value.starts_with('<') && (value.contains('>') || is_words(&value[1..])))
        || ["${", "$(", "{", "#{", "%(", "$env:", "your_", "your-", "your ", "op://"]
            .iter()
            .any(|prefix| lower.starts_with(prefix))
        || ["...", "…", "***", "xxxx", "_here", "-here"].iter().any(|end| lower.ends_with(end))
        || variable.is_some_and(|name| is_words(name) || is_constant(name))
        || names_a_variable(value)
        || is_one_of(value, KEYWORDS)
}

/// Whether the value is a name such as `OPENAI_API_KEY`.
fn names_a_variable(value: &str) -> bool {
    let is_about_secret =
        ["KEY", "PASS", "SECRET", "TOKEN"].iter().any(|word| value.contains(word));
    is_constant(value) && value.contains('_') && is_about_secret && !looks_random(value)
}

/// Whether a bare value is code or a path: `env.TOKEN`, `read_key(`, `Option<String>`, `~/.key`.
pub(super) fn is_expression(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!', '(', '[']);
    let head = value.split(['(', '[', '<']).next().unwrap_or(value);
    let is_path = ["/", "./", "../", "~/"].iter().any(|root| value.starts_with(root));
    let is_compound = head.len() < value.len() || head.contains('.') || head.contains("::");
    let is_name = |part: &str| {
        let stem = part.trim_end_matches(|c: char| c.is_ascii_digit());
        part.is_empty() || (is_words(stem) && part.len() - stem.len() <= 2)
    };
    (is_compound && head.split(['.', ':', '?']).all(is_name))
        || (is_path && !looks_random(value))
        || value.starts_with("http://")
        || value.starts_with("https://")
}

/// Whether the value is letters, perhaps joined by `_` or `-`, as words and identifiers are.
pub(super) fn is_words(value: &str) -> bool {
    !value.is_empty()
        && value.chars().all(|c| c.is_alphabetic() || c == '_' || c == '-')
        && !looks_random(value)
}

/// Whether the name is written like an environment variable.
pub(super) fn is_constant(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

/// Whether a long value changes between cases and digits more often than names do.
pub(super) fn looks_random(value: &str) -> bool {
    let changes = value.as_bytes().windows(2).filter(|pair| {
        let (left, right) = (pair[0], pair[1]);
        (left.is_ascii_lowercase() && right.is_ascii_uppercase())
            || (left.is_ascii_alphabetic() && right.is_ascii_digit())
            || (left.is_ascii_digit() && right.is_ascii_alphabetic())
    });
    value.len() >= 16 && changes.count() * 5 > value.len()
}

/// Whether the value could be an issued token, given a name that says it is one.
pub(super) fn looks_issued(value: &str) -> bool {
    let has_digit = value.bytes().any(|b| b.is_ascii_digit());
    let has_letter = value.bytes().any(|b| b.is_ascii_alphabetic());
    !value.contains(' ') && ((value.len() >= 8 && has_digit && has_letter) || looks_random(value))
}
