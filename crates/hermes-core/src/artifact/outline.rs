//! Reads an instruction file as Markdown: what it says, what it imports, and where our block is.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

use crate::text::{decode, pattern};

pub(super) const BEGIN: &str = "<!-- hermes-reflect:begin -->";
pub(super) const END: &str = "<!-- hermes-reflect:end -->";

/// Tools say that they generated a file within its first lines.
const HEADER_LINES: usize = 6;

/// Why a rules file cannot be edited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// Agents read these files as UTF-8.
    #[error("it is not UTF-8 text; save it as UTF-8")]
    Encoding,
    /// The markers do not pair up.
    #[error("it needs one `{BEGIN}` line followed by one `{END}` line, or neither")]
    Markers,
    /// Git's conflict markers are in it.
    #[error("it has a merge conflict that is not resolved")]
    MergeConflict,
    /// Git wrote a link's target as the file's text, as it does where links are switched off.
    #[error(
        "it is a symbolic link that git checked out as text; turn on `core.symlinks`, or make it a real file"
    )]
    LinkAsText,
    /// What is added would not be read back as a rule.
    #[error(
        "a rule would not stand as a list item there; close the code fence or comment at its end"
    )]
    Unreadable,
}

/// What an entry is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A list item in our block.
    Lesson,
    /// Any other list item.
    Item,
    /// A paragraph.
    Paragraph,
    /// A code block, which is an example and no instruction.
    Code,
}

/// A list item, a paragraph or a code block.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// What it is.
    pub form: Form,
    /// What it says, without its list mark, indentation and id.
    pub text: String,
    /// The id in a comment at a lesson's end.
    pub id: Option<String>,
    /// Its whole lines, in bytes of the file.
    pub lines: Range<usize>,
}

/// The structure of a file.
#[derive(Debug, Clone, Default)]
pub struct Outline {
    /// In order.
    pub entries: Vec<Entry>,
    /// The paths after `@`, as written.
    pub imports: Vec<String>,
    /// Why it cannot be edited.
    pub fault: Option<Fault>,
    /// Whether its header says that a tool writes it.
    pub is_generated: bool,
    /// From the start of the first marker's line to the start of the second's.
    pub(super) block: Option<Range<usize>>,
}

impl Outline {
    /// Reads a file. Positions are those of its bytes, also where they are not valid UTF-8.
    pub fn of(file: &[u8]) -> Self {
        let mark = encoding_rs::Encoding::for_bom(file);
        if file.contains(&0) || mark.is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
            let text = decode(file).0.replace('\0', "");
            return Self { fault: Some(Fault::Encoding), ..Self::of(text.as_bytes()) };
        }
        let chunks = file.utf8_chunks();
        let text: String = chunks.flat_map(|c| [c.valid(), &"???"[..c.invalid().len()]]).collect();
        let start = mark.map_or(0, |(_, length)| length);
        let (block, fault) = match find_markers(&text, start) {
            Ok(block) => (block, None),
            Err(fault) => (None, Some(fault)),
        };
        let is_generated = says_generated(&text[start..]);
        let mut outline = Self { fault, is_generated, block: block.clone(), ..Self::default() };
        // Part by part, so that the person's HTML or lists around the block cannot reach into it.
        let block = block.unwrap_or(text.len()..text.len());
        outline.read(&text, start..block.start, false);
        outline.read(&text, block.clone(), true);
        outline.read(&text, block.end..text.len(), false);
        let has_line = |mark: &str| {
            let is_code =
                |at| outline.entries.iter().any(|e| e.form == Form::Code && e.lines.contains(&at));
            text.match_indices(mark)
                .any(|(at, _)| line_start(&text, at, start) == at && !is_code(at))
        };
        if has_line("<<<<<<< ") && has_line(">>>>>>> ") {
            outline.fault = Some(Fault::MergeConflict);
        } else if pattern!(r"^[\w./\\~-]+\.md$").is_match(&text) {
            outline.fault = Some(Fault::LinkAsText);
        }
        outline
    }

    /// The items of our block.
    pub fn lessons(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.form == Form::Lesson)
    }

    fn read(&mut self, file: &str, part: Range<usize>, in_block: bool) {
        let (text, base) = (&file[part.clone()], part.start);
        let mut push = |form, range: Range<usize>| {
            let end = if form == Form::Lesson { end_of_lesson(text, &range) } else { range.end };
            self.entries.extend(entry(form, text, range.start..end, base));
            self.entries.extend(entry(Form::Paragraph, text, end..range.end, base));
        };
        // The item that is being read. One of the person's ends where its sublist starts.
        let (mut item, mut depth, mut in_code) = (None::<Range<usize>>, 0, false);
        let item_form = if in_block { Form::Lesson } else { Form::Item };
        for (event, range) in TextMergeWithOffset::new(parser(text).into_offset_iter()) {
            match event {
                Event::Start(Tag::Item) => {
                    depth += 1;
                    if !in_block || depth == 1 {
                        let outer = item.replace(range.clone());
                        outer
                            .into_iter()
                            .for_each(|outer| push(item_form, outer.start..range.start));
                    }
                }
                Event::End(TagEnd::Item) => {
                    depth -= 1;
                    item.take_if(|_| !in_block || depth == 0)
                        .into_iter()
                        .for_each(|own| push(item_form, own));
                }
                Event::Start(Tag::CodeBlock(_)) => {
                    in_code = true;
                    item.is_none().then(|| push(Form::Code, range));
                }
                Event::End(TagEnd::CodeBlock) => in_code = false,
                Event::Start(Tag::Paragraph) if item.is_none() => push(Form::Paragraph, range),
                // People wrap instructions in tags of their own, such as `<important>`.
                Event::Start(Tag::HtmlBlock)
                    if item.is_none() && !text[range.clone()].trim_start().starts_with("<!--") =>
                {
                    let lines = pattern!(r"(?m)^[ \t]*[^<\s].*").find_iter(&text[range.clone()]);
                    lines.for_each(|line| {
                        push(Form::Item, range.start + line.start()..range.start + line.end())
                    });
                }
                Event::Text(words) if !in_code && words.contains('@') => {
                    let paths = pattern!(r"(?:^|\s)@(\S*[^\s.,;:!?)])").captures_iter(&words);
                    self.imports.extend(paths.map(|found| found[1].to_owned()));
                }
                _ => {}
            }
        }
    }
}

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
}

fn line_start(text: &str, at: usize, floor: usize) -> usize {
    text[..at].rfind('\n').map_or(floor, |end| end + 1)
}

/// Markdown joins an unindented line to the item above, but after the id it is the person's own.
fn end_of_lesson(text: &str, item: &Range<usize>) -> usize {
    let own_line =
        pattern!(r"<!-- [0-9a-f]{8} -->.*\n(?:[ \t].*\n)*(\S)").captures(&text[item.clone()]);
    own_line.and_then(|found| found.get(1)).map_or(item.end, |first| item.start + first.start())
}

fn entry(form: Form, text: &str, range: Range<usize>, base: usize) -> Option<Entry> {
    let start = line_start(text, range.start, 0);
    let last = range.start + text.get(range.clone())?.trim_end().len();
    let end = text[last..].find('\n').map_or(text.len(), |at| last + at + 1);
    let source = &text[range.start.min(last)..last];
    let mark = pattern!(r"^\s*(?:[-*+]|\d+[.)])(?:[ \t]+|$)").find(source);
    let indent = mark.filter(|_| form != Form::Code).map_or(0, |mark| mark.end());
    let id_comment = pattern!(r"\s*<!-- ([0-9a-f]{8}) -->");
    let id = id_comment
        .captures(source)
        .filter(|_| form == Form::Lesson)
        .map(|found| found[1].to_owned());
    let source = id_comment.replace(&source[indent..], "");
    let dedent = |line: &str| {
        let spaces = line.bytes().take(indent).take_while(|byte| *byte == b' ').count();
        line[spaces..].trim_end().to_owned()
    };
    let lines: Vec<String> = source.lines().map(dedent).filter(|line| !line.is_empty()).collect();
    (!lines.is_empty()).then(|| Entry {
        form,
        text: lines.join("\n"),
        id,
        lines: base + start..base + end,
    })
}

/// Prose may mention a marker and an example may show one, so only lines of HTML count.
fn find_markers(text: &str, start: usize) -> Result<Option<Range<usize>>, Fault> {
    let (mut begins, mut ends) = (Vec::new(), Vec::new());
    let has_markers = text.contains("<!-- hermes-reflect:");
    for (event, range) in parser(if has_markers { &text[start..] } else { "" }).into_offset_iter() {
        let at = line_start(text, start + range.start, start);
        match (event, text[at..].trim_start_matches(' ')) {
            (Event::Html(_), line) if line.starts_with(BEGIN) => begins.push(at),
            (Event::Html(_), line) if line.starts_with(END) => ends.push(at),
            _ => {}
        }
    }
    begins.dedup();
    ends.dedup();
    match (&begins[..], &ends[..]) {
        ([], []) => Ok(None),
        (&[begin], &[end]) if begin < end => Ok(Some(begin..end)),
        _ => Err(Fault::Markers),
    }
}

/// Goes by the conventions of generators. A rule about generated code is no such header.
fn says_generated(text: &str) -> bool {
    let header = pattern!(concat!(
        r"(?i)^\s*<!--.*\b(?:generated|autogenerated|do not edit)\b|@generated\b",
        r"|^[^a-z]*(?:this file (?:is|was) (?:\w+[ -]?)?generated|(?:auto-?|code )?generated (?:by|from|file\W))"
    ));
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .take(HEADER_LINES)
        .take_while(|line| !line.starts_with(BEGIN))
        .any(|line| header.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(file: &str) -> Vec<String> {
        Outline::of(file.as_bytes()).entries.into_iter().map(|entry| entry.text).collect()
    }

    #[test]
    fn entries_are_items_and_paragraphs_however_the_file_was_saved() {
        let file = "---\nx: 1\n---\n# T\nOne\ntwo\n\n- a\n  b\n  - sub\n* c\n\n<must>\nd\n</must>\n\n<!-- e -->\n";
        for file in [file.to_owned(), format!("\u{feff}{}", file.replace('\n', "\r\n"))] {
            assert_eq!(texts(&file), ["One\ntwo", "a\nb", "sub", "c", "d"]);
        }
    }

    #[test]
    fn a_marker_in_an_example_or_a_sentence_is_no_block() {
        for file in [
            format!("```\n{BEGIN}\n- x\n{END}\n```\n"),
            format!("~~~\n{BEGIN}\n- x\n{END}\n~~~\n"),
            format!("````md\n```\n{BEGIN}\n```\n````\n"),
            format!("Like this:\n\n    {BEGIN}\n"),
            format!("> {BEGIN}\n\nIt starts with `{BEGIN}`.\n"),
        ] {
            let outline = Outline::of(file.as_bytes());
            assert_eq!((outline.block, outline.fault), (None, None), "{file}");
        }
    }

    #[test]
    fn imports_are_outside_code() {
        let file = "@docs/my_rules_2.md\nSee @b.md, not `@c.md` or a@d.md.\n```\n@e.md\n```\n";
        assert_eq!(Outline::of(file.as_bytes()).imports, ["docs/my_rules_2.md", "b.md"]);
    }

    #[test]
    fn what_cannot_be_edited_is_named() {
        let fault = |file: &str| Outline::of(file.as_bytes()).fault;
        let conflict = "<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> topic\n";
        assert_eq!(fault(&format!("{BEGIN}\n{conflict}{END}\n")), Some(Fault::MergeConflict));
        assert_eq!(fault(&format!("```\n{conflict}```\n")), None);
        assert_eq!((fault("../AGENTS.md"), fault("@AGENTS.md")), (Some(Fault::LinkAsText), None));
        assert_eq!(fault(BEGIN), Some(Fault::Markers));
        assert_eq!(Outline::of(b"\xff\xfea\0").fault, Some(Fault::Encoding));
    }

    #[test]
    fn a_generators_header_is_told_from_a_rule_about_generated_code() {
        let is = |file: &str| Outline::of(file.as_bytes()).is_generated;
        assert!(
            is("# Shop\n<!-- AUTO-GENERATED, DO NOT EDIT -->")
                && is("> This file is auto-generated.")
        );
        assert!(!is("- Do not edit generated files.\n- Generated files are in out/."));
    }
}
