//! Most scripts are words joined by `&&`, `|` and the like. They are split here, several times
//! faster than the grammar does it, and anything more is left to that.

use super::is_assignment;

/// Words that open something else than a simple command.
const RESERVED: &[&str] = &[
    "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in",
    "select", "then", "until", "while",
];

/// A command's words as they are written, and the operator after it, which the last one lacks.
pub(super) type Piece<'a> = (Vec<&'a str>, &'a str);

/// The length of the word that a text starts with; `None` if it expands anything but a file name.
fn word_length(text: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while let Some(&byte) = bytes.get(at) {
        at += match byte {
            b' ' | b'&' | b'|' | b';' | b'>' => break,
            b'\'' => text[at + 1..].find('\'')? + 2,
            b'"' => {
                let inside = &text[at + 1..at + 1 + text[at + 1..].find('"')?];
                (!inside.contains(['$', '`']) && !inside.ends_with('\\'))
                    .then_some(inside.len() + 2)?
            }
            _ => (byte.is_ascii_alphanumeric() || b"_-./=:@%+,~*^".contains(&byte)).then_some(1)?,
        };
    }
    (at > 0).then_some(at)
}

/// `None` unless the script is plain.
pub(super) fn pieces(script: &str) -> Option<Vec<Piece<'_>>> {
    let (mut pieces, mut words, mut rest) = (Vec::new(), Vec::new(), script.trim());
    loop {
        rest = rest.trim_start_matches(' ');
        let operator =
            ["&&", "||", "|", ";"].into_iter().find(|operator| rest.starts_with(operator));
        if let Some(operator) = operator.or(rest.is_empty().then_some("")) {
            words
                .iter()
                .find(|word: &&&str| !is_assignment(word))
                .filter(|word| !RESERVED.contains(word))?;
            pieces.push((std::mem::take(&mut words), operator));
            if operator.is_empty() {
                return Some(pieces);
            }
            rest = &rest[operator.len()..];
        } else if let Some(target) = rest.strip_prefix(['1', '2']).unwrap_or(rest).strip_prefix('>')
        {
            let target = target.strip_prefix(['>', '&']).unwrap_or(target).trim_start_matches(' ');
            rest = &target[word_length(target)?..];
        } else {
            let word;
            (word, rest) = rest.split_at(word_length(rest)?);
            words.push(Some(word).filter(|_| !rest.starts_with('>'))?);
        }
    }
}
