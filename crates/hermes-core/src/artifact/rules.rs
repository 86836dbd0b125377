//! Edits our block in a rules file. It works on bytes, so that all else stays exactly as it was.
//!
//! A file is `None` where there is none: one that was made for the block goes with its last rule.

use std::ops::Range;

use super::outline::{BEGIN, END, Entry, Fault, Outline};
use crate::hosts::agents;

/// A file's content, or `None` for no file.
pub type Content = Option<Vec<u8>>;

/// Whether two texts differ in white space at most, as after a formatter.
pub fn same_words(a: &str, b: &str) -> bool {
    a.split_whitespace().eq(b.split_whitespace())
}

/// The line that sends an agent without imports to a file that it no longer loads.
pub fn pointer_to(path: &str) -> String {
    format!("Read {path} too, and follow it.")
}

/// Whether a line is one that we put at the head of the block, to make up for what the file hides.
fn is_preamble(line: &str) -> bool {
    (line.starts_with('@') && !line.contains(' '))
        || line.split(' ').nth(1).is_some_and(|path| line == pointer_to(path))
        || agents().any(|agent| agent.instructions.persona == Some(line))
}

fn line_end(text: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', text) {
        Some(at) if text[..at].ends_with(b"\r") => "\r\n",
        _ => "\n",
    }
}

/// Where the line after the one at `at` starts.
fn next_line(file: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &file[at..]).map_or(file.len(), |end| at + end + 1)
}

/// The file with a stretch of it replaced.
pub fn splice(file: &[u8], range: Range<usize>, text: &[u8]) -> Vec<u8> {
    [&file[..range.start], text, &file[range.end..]].concat()
}

/// A rule as a list item, with the id by which it is known however it is reworded.
pub fn item(id: &str, rule: &str, eol: &str) -> String {
    let lines: Vec<&str> =
        rule.trim().lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let next = format!("{eol}  ");
    let ends_fence =
        lines.last().is_some_and(|line| line.ends_with("```") || line.ends_with("~~~"));
    format!("- {}{}<!-- {id} -->{eol}", lines.join(&next), if ends_fence { &next } else { " " })
}

fn editable(file: &[u8]) -> Result<Outline, Fault> {
    let outline = Outline::of(file);
    outline.fault.map_or(Ok(outline), Err)
}

/// The file with a rule in place of `old`, or else at the end of the block. A new block goes last.
pub fn put_rule(
    file: Option<&[u8]>,
    old: Option<&Entry>,
    id: &str,
    rule: &str,
) -> Result<Vec<u8>, Fault> {
    let bytes = file.unwrap_or_default();
    if !rule.is_ascii() && std::str::from_utf8(bytes).is_err() {
        return Err(Fault::Encoding);
    }
    let edited = match editable(bytes)?.block {
        Some(block) => {
            let place = old.map_or(block.end..block.end, |old| old.lines.clone());
            splice(bytes, place, item(id, rule, line_end(&bytes[block.start..])).as_bytes())
        }
        None => {
            let eol = line_end(bytes);
            // What stands around the block tells removal how the file was.
            let (before, after) = match file.map(<[u8]>::last) {
                None => (String::new(), eol),
                Some(None | Some(b'\n')) => (eol.to_owned(), eol),
                Some(Some(_)) => (eol.repeat(2), ""),
            };
            [bytes, format!("{before}{BEGIN}{eol}{}{END}{after}", item(id, rule, eol)).as_bytes()]
                .concat()
        }
    };
    let is_it = |entry: &Entry| entry.id.as_deref() == Some(id) && same_words(&entry.text, rule);
    let is_read_back = Outline::of(&edited).lessons().any(is_it);
    if is_read_back { Ok(edited) } else { Err(Fault::Unreadable) }
}

/// The file with a line at the head of its block.
pub fn put_preamble(file: &[u8], line: &str) -> Result<Vec<u8>, Fault> {
    let block = editable(file)?.block.ok_or(Fault::Markers)?;
    let (at, eol) = (next_line(file, block.start), line_end(&file[block.start..]));
    Ok(splice(file, at..at, format!("{line}{eol}").as_bytes()))
}

/// The file without a rule, and without the block once nothing in it is needed.
pub fn remove_rule(file: &[u8], rule: &Entry) -> Result<Content, Fault> {
    let block = editable(file)?.block.ok_or(Fault::Markers)?;
    let left =
        [&file[next_line(file, block.start)..rule.lines.start], &file[rule.lines.end..block.end]];
    let left = String::from_utf8_lossy(&left.concat()).into_owned();
    let end = next_line(file, block.end);
    let (mut before, after) = (&file[..block.start], &file[end..]);
    // A file that stays goes on hiding others, so its pointers stay too.
    let stays = !before.trim_ascii().is_empty() || !after.trim_ascii().is_empty();
    let is_needed = |line: &str| !line.is_empty() && (stays || !is_preamble(line));
    if left.lines().map(str::trim).any(is_needed) {
        return Ok(Some(splice(file, rule.lines.clone(), b"")));
    }
    if before.is_empty() && after.is_empty() {
        return Ok(None);
    }
    let eol = line_end(&file[block.start..]).as_bytes();
    before = before
        .strip_suffix(eol)
        .filter(|rest| rest.is_empty() || rest.ends_with(b"\n"))
        .unwrap_or(before);
    if !file[..end].ends_with(b"\n") {
        before = before.strip_suffix(eol).unwrap_or(before);
    }
    Ok(Some([before, after].concat()))
}

/// The file with lines put back before the line of this index, but never inside the block.
pub fn restore_lines(file: &[u8], index: usize, lines: &str) -> Result<Vec<u8>, Fault> {
    let mut at = (0..index).fold(0, |at, _| next_line(file, at));
    if let Some(block) =
        editable(file)?.block.filter(|block| (block.start..=block.end).contains(&at))
    {
        at = block.start;
    }
    let gap = if at == 0 || file[..at].ends_with(b"\n") { "" } else { line_end(file) };
    let end = if lines.ends_with('\n') { "" } else { line_end(file) };
    Ok(splice(file, at..at, format!("{gap}{lines}{end}").as_bytes()))
}

/// The words of a file that are outside our block, and so the person's.
pub fn outside_block(file: &[u8]) -> Vec<&[u8]> {
    let block =
        Outline::of(file).block.map_or(0..0, |block| block.start..next_line(file, block.end));
    let parts = [&file[..block.start], &file[block.end..]];
    parts
        .iter()
        .flat_map(|part| part.split(u8::is_ascii_whitespace))
        .filter(|word| !word.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ID: &str = "0123abcd";

    fn add(file: &[u8], rule: &str) -> Result<Vec<u8>, Fault> {
        put_rule(Some(file), None, ID, rule)
    }

    fn remove(file: &[u8], rule: &str) -> Content {
        let outline = Outline::of(file);
        remove_rule(file, outline.lessons().find(|entry| same_words(&entry.text, rule)).unwrap())
            .unwrap()
    }

    #[test]
    fn a_new_block_follows_the_files_line_ends() {
        let file = add(b"# Rules\r\n", "Use pnpm.\nNever npm.").unwrap();
        let expected = format!(
            "# Rules\r\n\r\n{BEGIN}\r\n- Use pnpm.\r\n  Never npm. <!-- {ID} -->\r\n{END}\r\n"
        );
        assert_eq!(String::from_utf8(file).unwrap(), expected);
    }

    #[test]
    fn text_written_after_the_block_stays() {
        let file = [&add(b"a\n", "x").unwrap()[..], b"later\n"].concat();
        assert_eq!(remove(&file, "x").unwrap(), b"a\nlater\n");
    }

    #[test]
    fn a_file_that_was_made_for_the_block_goes_unless_the_person_has_added_to_it() {
        let file = put_preamble(&put_rule(None, None, ID, "x").unwrap(), "@AGENTS.md").unwrap();
        assert_eq!(remove(&file, "x"), None);
        let kept = remove(&[&file[..], b"Mine.\n"].concat(), "x").unwrap();
        assert_eq!(Outline::of(&kept).imports, ["AGENTS.md"]);
    }

    #[test]
    fn a_file_in_another_encoding_takes_only_ascii() {
        assert!(add(b"\xb9\xe6", "x").is_ok());
        assert_eq!(add(b"\xb9\xe6", "规则"), Err(Fault::Encoding));
    }

    #[test]
    fn a_rule_is_still_found_after_a_formatter() {
        let file = format!("a\n\n{BEGIN}\n\n* Use pnpm,\n  never\nnpm.\n\n{END}\n");
        assert_eq!(remove(file.as_bytes(), "Use pnpm, never npm.").unwrap(), b"a\n");
    }

    #[test]
    fn a_rule_with_a_list_or_code_is_one_rule() {
        for rule in ["Check:\n- types\n- tests", "Run:\n```sh\nmake\n  gen\n```"] {
            let lessons = Vec::from_iter(Outline::of(&add(b"", rule).unwrap()).lessons().cloned());
            assert_eq!((lessons.len(), &*lessons[0].text), (1, rule));
        }
    }

    #[test]
    fn nothing_is_added_inside_an_open_fence() {
        assert_eq!(add(b"```\nexample\n", "x"), Err(Fault::Unreadable));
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
                file = add(&file, rule).unwrap();
                prop_assert!(file.starts_with(&original));
            }
            if backwards {
                rules.reverse();
            }
            for rule in &rules {
                file = remove(&file, rule).unwrap();
            }
            prop_assert_eq!(file, original);
        }
    }
}
