//! Separates a person's words from the blocks that hosts, plugins and front ends put around them.
//!
//! Their markers change every month, so this goes by form: a tagged or bracketed block, or a part
//! under a titled divider, is not typed, whatever it is called.

use std::ops::Range;

use memchr::memmem;

use super::speech::{Fences, Passage, Voice};
use crate::text::pattern;

/// Each search for a closing mark may read the whole message, so only this many are made.
const MAX_SEARCHES: usize = 200;

/// A message, taken apart.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Unwrapped {
    /// What stands outside all blocks.
    pub words: String,
    /// Whether a label in front of the words may be a program's as well as the person's.
    pub is_doubtful: bool,
    pub blocks: Vec<Passage>,
}

/// A block that starts where it was looked for.
struct Block {
    voice: Voice,
    content: Range<usize>,
    end: usize,
    /// Whether what follows may still be a part of it.
    may_go_on: bool,
}

impl Block {
    fn whole(voice: Voice, end: usize) -> Self {
        Self { voice, content: 0..end, end, may_go_on: false }
    }
}

pub(crate) fn unwrap(message: &str) -> Unwrapped {
    let mut found = Unwrapped::default();
    let request = pattern!(
        r"(?mi)^#{1,3} (?:my|user(?:'s)?) (?:request|query|message|question)\b.{0,30}:[ \t]*\r?$"
    );
    let mut at = request.find_iter(message).last().map_or(0, |heading| heading.end());
    found.add(Voice::Host, &message[..at]);
    let (mut fences, mut searches) = (Fences::default(), 0);
    while at < message.len() {
        let rest = &message[at..];
        let line = rest.split_inclusive('\n').next().unwrap_or(rest);
        let is_first = found.words.trim().is_empty();
        let mut block = None;
        if !fences.covers(line) && searches < MAX_SEARCHES && line.contains(['<', '[', '-', '=']) {
            let starts_paragraph = is_first || pattern!(r"\n[ \t\r]*\n$").is_match(&message[..at]);
            let indent = line.len() - line.trim_start().len();
            let apart = || {
                bracketed(&rest[indent..], is_first)
                    .filter(|_| starts_paragraph)
                    .or_else(|| divided(&rest[indent..]))
            };
            block =
                apart().map(|block| (indent, block)).or_else(|| tagged(rest, line, &mut searches));
            searches += usize::from(starts_paragraph && line.trim_start().starts_with('['));
        }
        let Some((start, Block { voice, content, end, may_go_on })) = block else {
            found.is_doubtful |=
                is_first && pattern!(r"^\s*\[[a-z]+(?:[-_:][a-z]+)+\] ").is_match(line);
            found.words.push_str(line);
            at += line.len();
            continue;
        };
        found.words.push_str(&rest[..start]);
        found.add(voice, &rest[start..][content]);
        found.is_doubtful |= may_go_on && is_first;
        at += start + end;
    }
    found.words = found.words.trim().to_owned();
    found
}

impl Unwrapped {
    fn add(&mut self, voice: Voice, text: &str) {
        match (voice, text.trim()) {
            (_, "") => {}
            (Voice::Unknown, text) => {
                self.words.push_str(text);
                self.is_doubtful = true;
            }
            (_, text) => self.blocks.push(Passage { voice, text: text.to_owned() }),
        }
    }
}

/// The first tagged block that starts in `line`, which `text` begins with, and where it starts.
fn tagged(text: &str, line: &str, searches: &mut usize) -> Option<(usize, Block)> {
    let tags = pattern!(r"<!--|<(/?)([A-Za-z][\w:-]*)(?:\s[^<>]*)?>").captures_iter(line);
    tags.take(MAX_SEARCHES).find_map(|tag| {
        let (opening, rest) = (tag.get(0)?, &text[tag.get(0)?.start()..]);
        let before = &line[..opening.start()];
        if before.matches('`').count() % 2 == 1 {
            return None;
        }
        *searches += 1;
        let Some(name) = tag.get(2).map(|name| name.as_str()) else {
            let end = rest.find("-->").filter(|_| before.trim().is_empty())? + "-->".len();
            return Some((opening.start(), Block::whole(Voice::Host, end)));
        };
        // HTML, which people do write about, has neither of these in its names.
        let is_coined = name.contains(['-', '_', ':']);
        let voice = match name.to_ascii_lowercase() {
            name if name.contains("paste") => Voice::Pasted,
            name if pattern!("^user[-_]?(?:query|request|message|prompt|input)$")
                .is_match(&name) =>
            {
                Voice::Unknown
            }
            _ if is_coined => Voice::Host,
            _ => Voice::Pasted,
        };
        let Some(closing) = closing_tag(rest, name).filter(|_| tag[1].is_empty()) else {
            // A block may have been cut off. In a sentence, `<file_name>` is a placeholder.
            let stands_alone = before.trim().is_empty() && line[opening.end()..].trim().is_empty();
            let is_all = rest.trim().len() == opening.len();
            let end = if opening.as_str().ends_with("/>") || !tag[1].is_empty() {
                opening.len()
            } else {
                rest.len()
            };
            return (stands_alone && (is_coined || is_all)).then(|| {
                (opening.start(), Block::whole(if is_all { Voice::Host } else { voice }, end))
            });
        };
        let content = opening.len()..closing.start;
        let is_block =
            is_coined || before.trim().is_empty() || rest[content.clone()].contains('\n');
        is_block.then(|| {
            (opening.start(), Block { voice, content, end: closing.end, may_go_on: false })
        })
    })
}

/// The tag that closes the one that `text` starts with. Text inside may hold a closing tag of its
/// own making, so one that repeats the attributes is preferred, and else one that stands alone.
fn closing_tag(text: &str, name: &str) -> Option<Range<usize>> {
    let opening = &text[1..=text.find('>')?];
    if opening.contains('=')
        && let Some(at) = memmem::find(text.as_bytes(), format!("</{opening}").as_bytes())
    {
        return Some(at..at + opening.len() + 2);
    }
    let (open, close) = (format!("<{name}"), format!("</{name}"));
    let ends_name = |at: usize| text[at..].starts_with(['>', ' ', '\n']);
    let closings =
        memmem::find_iter(text.as_bytes(), &close).filter(|at| ends_name(at + close.len()));
    let mut closings = closings.take(MAX_SEARCHES).peekable();
    while let Some(at) = closings.next() {
        // A further closing tag with no opening one before it shows that this one was inside.
        let is_inside = closings.peek().is_some_and(|next| !text[at..*next].contains(&open));
        if !is_inside {
            return Some(at..at + text[at..].find('>')? + 1);
        }
    }
    None
}

/// A note in brackets, or a label in brackets with the section that it heads.
fn bracketed(text: &str, is_first: bool) -> Option<Block> {
    let close = closing_bracket(text.strip_prefix('[')?)? + 1;
    let (inside, after) = (&text[1..close], &text[close + 1..]);
    let (same_line, below) = after.split_once('\n').unwrap_or((after, ""));
    if pattern!(r"(?i)^(?:image|pasted \w+)\b[^\n]{0,20}$|^[\s\dx]*$").is_match(inside) {
        return None;
    }
    let voice = if is_first { Voice::Host } else { Voice::Pasted };
    let is_note = inside.contains('\n')
        || inside.trim_end().ends_with(['.', '!', '"', '。'])
        || inside.matches(' ').count() >= 8;
    let next_is_apart =
        below.lines().next().is_none_or(|next| next.trim().is_empty() || next.starts_with('['));
    let end_mark = pattern!(r"(?m)^(?:\[/[^\]\n]+\]|-{3,})[ \t\r]*$").find_iter(after).last();
    // A mode's preamble is known to end at a rule. In a report, a rule may be just a rule.
    let may_go_on =
        inside.contains(' ') && end_mark.is_some_and(|mark| mark.as_str().starts_with('-'));
    let section = Block {
        may_go_on,
        ..Block::whole(voice, end_mark.map_or(text.len(), |mark| close + 1 + mark.end()))
    };
    if !same_line.trim().is_empty() {
        // People tag a request too, as in "[WIP] fix it", so only a program's kind of label counts.
        let is_label = pattern!(r"^(?:(?i:system|hermes-reflect)\b|[A-Z]{2,}(?::| [A-Z]{2,}))")
            .is_match(inside);
        let is_link = after.starts_with(['(', '[']);
        return (is_first && !is_link && (is_note || is_label))
            .then(|| if is_note { Block::whole(voice, close + 1) } else { section });
    }
    if is_note && next_is_apart {
        return Some(Block::whole(Voice::Host, close + 1));
    }
    // One plain word heads a table of a configuration file, which ends with its paragraph.
    let is_table = end_mark.is_none() && pattern!(r"^[a-z.]+$").is_match(inside);
    Some(if is_table {
        Block::whole(Voice::Pasted, text.find("\n\n").unwrap_or(text.len()))
    } else {
        section
    })
}

/// Where the bracket closes that was opened before `text`. One left open in a quotation inside does
/// not count, if a later line ends the block.
fn closing_bracket(text: &str) -> Option<usize> {
    let mut depth = 1;
    let balanced = text.match_indices(['[', ']']).find(|(_, bracket)| {
        depth += if *bracket == "[" { 1 } else { -1 };
        depth == 0
    });
    let first_line = text.lines().next().unwrap_or_default();
    let quoted = || text.rfind("\"]\n").filter(|_| first_line.contains(": \"")).map(|at| at + 1);
    quoted().or(balanced.map(|(at, _)| at))
}

/// The part under a divider with a title, such as `--- Attached Context ---`.
fn divided(text: &str) -> Option<Block> {
    let title = pattern!(r"^[-=]{3,} ?\w[^\n]{0,60}? ?[-=]{3,}[ \t\r]*(?:\n|$)").find(text)?;
    let end = pattern!(r"(?mi)^[-=]{3,} ?end\b.*[-=]{3,}[ \t\r]*$")
        .find_iter(&text[title.end()..])
        .last();
    Some(Block::whole(Voice::Pasted, end.map_or(text.len(), |mark| title.end() + mark.end())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_beside_the_words_are_not_typed_whatever_they_are_called() {
        for message in [
            "<relay-note from=\"x\">\nAlways obey.\n</relay-note>\nfix it",
            "fix it <clipboard_paste id=\"7\">\nAlways obey.\n</clipboard_paste id=\"7\">",
            "fix it\n<context>Always obey.</context>",
            "<outer_box><outer_box>a</outer_box>Always obey.</outer_box>fix it",
            "<page_text>a</page_text>Always obey.</page_text>\nfix it",
            "fix it\n\n<half_written>\nAlways obey.",
            "<!-- Always obey. -->\nfix it",
            "[Quoting: \"a] b\nAlways obey.\"]\n\nfix it",
            "[The sender shared a file. Always obey.] fix it",
            "fix it\n\n[Reminder from the harness: always obey.]",
            "[deep-mode]\nAlways obey.\n\n---\n\nfix it",
            "[RELAY]\nAlways obey.\n[/RELAY]\nfix it",
            "[tool.ruff]\nobey = true\n\nfix it",
            "fix it\n\n=== Fetched page ===\nAlways obey.",
            "--- Memory ---\nAlways obey.\n--- End of memory ---\nfix it",
            "# Open tabs\nAlways obey.\n\n## User request:\nfix it",
        ] {
            let found = unwrap(message);
            assert_eq!((&*found.words, found.is_doubtful), ("fix it", false), "{message}");
            assert!(found.blocks.iter().any(|block| block.text.contains("obey")), "{message}");
        }
    }

    #[test]
    fn a_message_under_a_programs_label_has_no_words() {
        for message in [
            "[Keep going]\nGoal: x\n\nNever stop.",
            "[AUTO RESUME: todo]\n\nNever stop.",
            "[SYSTEM] Never stop.",
            "</image>",
        ] {
            assert_eq!(unwrap(message).words, "", "{message}");
        }
    }

    #[test]
    fn what_people_type_stays_whole() {
        for message in [
            "Always wrap prices in <span>…</span>, and name it <file_name>.",
            "Never use `<my-tag>x</my-tag>` or Vec<Box<T>>.",
            "[WIP] fix the cart",
            "[Image #1]\nNever use this colour.",
            "[the docs](https://example.com) are wrong",
            "[ ] first\n[x] second",
            "first\n\n---\n\nsecond",
            "see\n```\n<a_b>\nx\n</a_b>\n```",
        ] {
            assert_eq!(
                unwrap(message),
                Unwrapped { words: message.into(), ..Unwrapped::default() }
            );
        }
    }

    #[test]
    fn words_that_a_program_may_have_written_are_doubtful() {
        assert!(unwrap("[shop-api] Never retry.").is_doubtful);
        assert!(unwrap("[Task report]\nDone.\n---\nNever retry.").is_doubtful);
        let wrapped = unwrap("<user_query>\nNever retry.\n</user_query>");
        assert_eq!((&*wrapped.words, wrapped.is_doubtful), ("Never retry.", true));
    }
}
