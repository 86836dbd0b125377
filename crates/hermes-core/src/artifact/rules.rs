//! Edits our block in a rules file. It works on bytes, so that all else stays exactly as it was.

use memchr::memmem;

const BEGIN: &str = "<!-- hermes-reflect:begin -->";
const END: &str = "<!-- hermes-reflect:end -->";

/// Heads the block of a new `AGENTS.md`, since OpenCode and Hermes Agent then stop loading
/// `CLAUDE.md`.
pub const CLAUDE_POINTER: &str = "Read CLAUDE.md too, and follow it.";

/// Heads the block of a new `SOUL.md`, since any text there replaces Hermes Agent's default persona.
pub const HERMES_PERSONA: &str = "You are Hermes Agent, an AI assistant created by Nous Research. \
    Help with any task, using your tools. Be clear, direct and brief, and say when you are unsure.";

/// Why a rules file cannot be edited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum RulesError {
    /// Hosts read these files as UTF-8.
    #[error("it is not UTF-8 text; save it as UTF-8")]
    Encoding,
    /// The markers do not pair up.
    #[error("it needs one `{BEGIN}` line followed by one `{END}` line, or neither")]
    Markers,
}

struct Block {
    /// Where the begin marker starts.
    start: usize,
    /// Where the end marker starts.
    end: usize,
}

fn find_block(file: &[u8]) -> Result<Option<Block>, RulesError> {
    if file.contains(&0) || file.starts_with(b"\xff\xfe") || file.starts_with(b"\xfe\xff") {
        return Err(RulesError::Encoding);
    }
    let lines = |start: &str| -> Vec<usize> {
        let starts_line = |at: &usize| matches!(&file[..*at], [] | [.., b'\n'] | b"\xef\xbb\xbf");
        memmem::find_iter(file, start).filter(starts_line).collect()
    };
    // Prose may mention a marker, and an example may show one.
    let fences = lines("```");
    let lines = |marker| -> Vec<usize> {
        let is_shown =
            |at: &usize| fences.chunks_exact(2).any(|pair| (pair[0]..pair[1]).contains(at));
        lines(marker).into_iter().filter(|at| !is_shown(at)).collect()
    };
    match (&lines(BEGIN)[..], &lines(END)[..]) {
        ([], []) => Ok(None),
        (&[start], &[end]) if start < end => Ok(Some(Block { start, end })),
        _ => Err(RulesError::Markers),
    }
}

fn line_end(text: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', text) {
        Some(at) if text[..at].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}

/// A rule as a list item.
fn entry(rule: &str, eol: &str) -> String {
    let lines = rule.trim().lines().map(str::trim_end).filter(|line| !line.is_empty());
    format!("- {}{eol}", lines.collect::<Vec<_>>().join(&format!("{eol}  ")))
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The rule's list item, also if a formatter has wrapped it anew or changed its mark.
fn find_entry(file: &[u8], block: &Block, rule: &str) -> Option<std::ops::Range<usize>> {
    let inside = &file[..block.end];
    let line_starts =
        |from: usize| memchr::memchr_iter(b'\n', &inside[from..]).map(move |at| from + at + 1);
    let is_item = |at: usize| matches!(inside[at..], [b'-' | b'*' | b'+', b' ', ..]);
    let count = words(rule.as_bytes()).count();
    line_starts(block.start).filter(|&start| is_item(start)).find_map(|start| {
        let mut ends = line_starts(start).filter(|&end| !inside[end..].starts_with(b"  "));
        let end = ends.find(|&end| is_item(end) || words(&inside[start..end]).count() > count)?;
        words(&inside[start + 1..end]).eq(words(rule.as_bytes())).then_some(start..end)
    })
}

/// Whether the block has the rule.
pub fn has_rule(file: &[u8], rule: &str) -> bool {
    find_block(file).ok().flatten().is_some_and(|block| find_entry(file, &block, rule).is_some())
}

/// The file with the rule in the block. A new block goes at the end, headed by `preamble`.
pub fn add_rule(file: &[u8], rule: &str, preamble: Option<&str>) -> Result<Vec<u8>, RulesError> {
    if !rule.is_ascii() && std::str::from_utf8(file).is_err() {
        return Err(RulesError::Encoding);
    }
    if let Some(block) = find_block(file)? {
        let entry = match find_entry(file, &block, rule) {
            Some(_) => String::new(),
            None => entry(rule, line_end(&file[block.start..])),
        };
        return Ok([&file[..block.end], entry.as_bytes(), &file[block.end..]].concat());
    }
    let eol = line_end(file);
    // A file without a last line end gets a block without one, which is how removal knows.
    let (before, after) = match file.last() {
        None => (String::new(), eol),
        Some(b'\n') => (eol.to_owned(), eol),
        Some(_) => (eol.repeat(2), ""),
    };
    let preamble = preamble.map(|line| format!("{line}{eol}")).unwrap_or_default();
    let block = format!("{before}{BEGIN}{eol}{preamble}{}{END}{after}", entry(rule, eol));
    Ok([file, block.as_bytes()].concat())
}

/// The file without the rule, and without the block once that is empty.
pub fn remove_rule(file: &[u8], rule: &str) -> Result<Vec<u8>, RulesError> {
    let Some(block) = find_block(file)? else { return Ok(file.to_vec()) };
    let Some(entry) = find_entry(file, &block, rule) else { return Ok(file.to_vec()) };
    let left =
        [&file[block.start + BEGIN.len()..entry.start], &file[entry.end..block.end]].concat();
    if !["", CLAUDE_POINTER, HERMES_PERSONA].map(str::as_bytes).contains(&left.trim_ascii()) {
        return Ok([&file[..entry.start], &file[entry.end..]].concat());
    }
    let eol = line_end(&file[block.start..]).as_bytes();
    let (mut before, after) = (&file[..block.start], &file[block.end + END.len()..]);
    let ends_line = |text: &&[u8]| text.ends_with(b"\n");
    before = before.strip_suffix(eol).filter(ends_line).unwrap_or(before);
    if after.is_empty() {
        before = before.strip_suffix(eol).unwrap_or(before);
    }
    Ok([before, after.strip_prefix(eol).unwrap_or(after)].concat())
}

/// The entries of our block.
pub fn block_entries(file: &[u8]) -> Vec<String> {
    let block =
        find_block(file).ok().flatten().map_or(&[][..], |block| &file[block.start..block.end]);
    entries(&String::from_utf8_lossy(block))
}

/// The list items and paragraphs of a rules file, ours and other people's.
pub fn entries(file: &str) -> Vec<String> {
    let mut entries = vec![String::new()];
    for line in file.lines() {
        let text = line.trim();
        let item = crate::text::pattern!(r"^(?:[-*+]|\d+[.)]) +").find(line);
        let structure = text.is_empty() || text.starts_with("<!--") || text.starts_with('#');
        if structure || item.is_some() {
            entries.push(String::new());
        }
        if let Some(entry) = entries.last_mut().filter(|_| !structure) {
            entry.push_str(if entry.is_empty() { "" } else { "\n" });
            entry.push_str(item.map_or(text, |mark| line[mark.end()..].trim_end()));
        }
    }
    entries.retain(|entry| !entry.is_empty());
    entries
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_new_block_follows_the_files_line_ends() {
        let file = add_rule(b"# Rules\r\n", "Use pnpm.\nNever npm.", None).unwrap();
        let expected =
            format!("# Rules\r\n\r\n{BEGIN}\r\n- Use pnpm.\r\n  Never npm.\r\n{END}\r\n");
        assert_eq!(String::from_utf8(file).unwrap(), expected);
    }

    #[test]
    fn text_written_after_the_block_stays() {
        let file = [&add_rule(b"a\n", "x", None).unwrap()[..], b"later\n"].concat();
        assert_eq!(remove_rule(&file, "x").unwrap(), b"a\nlater\n");
    }

    #[test]
    fn unpaired_markers_and_utf16_are_refused() {
        assert_eq!(add_rule(BEGIN.as_bytes(), "x", None), Err(RulesError::Markers));
        assert_eq!(add_rule(b"\xff\xfea\0", "x", None), Err(RulesError::Encoding));
    }

    #[test]
    fn a_file_in_another_encoding_takes_only_ascii() {
        assert!(add_rule(b"\xb9\xe6", "x", None).is_ok());
        assert_eq!(add_rule(b"\xb9\xe6", "规则", None), Err(RulesError::Encoding));
    }

    #[test]
    fn a_rule_is_still_found_after_a_formatter() {
        let file = format!("a\n\n{BEGIN}\n\n* Use pnpm,\n  never\nnpm.\n\n{END}\n");
        assert!(!has_rule(file.as_bytes(), "Use pnpm,"));
        assert_eq!(remove_rule(file.as_bytes(), "Use pnpm, never npm.").unwrap(), b"a\n");
    }

    #[test]
    fn an_example_of_the_block_is_not_the_block() {
        let file = format!("```\n{BEGIN}\n{END}\n```\n").into_bytes();
        let added = add_rule(&file, "x", None).unwrap();
        assert!(added.starts_with(&file));
        assert_eq!(remove_rule(&added, "x").unwrap(), file);
    }

    #[test]
    fn entries_are_items_and_paragraphs() {
        assert_eq!(entries("# T\nOne\ntwo\n\n- a\n  b\n* c\n"), ["One\ntwo", "a\nb", "c"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn removal_in_any_order_restores_every_byte(
            lines in prop::collection::vec(prop::sample::select(vec![&b"a"[..], b"\n", b"\r\n", b"- x", b"\xe9", b" "]), 0..12),
            rules in prop::collection::btree_set("[a-c]{1,2}(\n[a-c])?", 1..5),
            backwards: bool,
        ) {
            let original = lines.concat();
            let mut rules: Vec<_> = rules.into_iter().collect();
            let mut file = original.clone();
            for rule in &rules {
                file = add_rule(&file, rule, None).unwrap();
                prop_assert!(file.starts_with(&original) && has_rule(&file, rule));
                prop_assert_eq!(&add_rule(&file, rule, None).unwrap(), &file);
            }
            if backwards {
                rules.reverse();
            }
            for rule in &rules {
                file = remove_rule(&file, rule).unwrap();
                prop_assert!(!has_rule(&file, rule));
            }
            prop_assert_eq!(file, original);
        }
    }
}
