//! A change to a file that an agent loads. Applying one twice is the same as applying it once.

use std::mem::swap;
use std::path::{Path, PathBuf};

use hermes_core::artifact::outline::{Entry, Outline};
use hermes_core::artifact::rules::{self, Content, same_words};
use hermes_core::text::{decode, fingerprint, unix_lines};
use hermes_core::trigger::file as triggers;
use serde::{Deserialize, Serialize};

use super::own_lines::Spot;
use crate::Error;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileChange {
    pub path: PathBuf,
    /// Followed when the file has changed meanwhile.
    pub intent: Intent,
    /// Followed when it has not, which makes undoing exact.
    pub patch: Option<Patch>,
}

/// What a change means. A text of `None` is one that is not there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Intent {
    /// Adds, rewords or removes a rule in our block.
    Rule { id: String, before: Option<String>, after: Option<String> },
    /// Puts a line at the head of our block. It goes when the block does.
    Preamble { line: String, add: bool },
    /// Removes lines of the person's own, of which the first has this index, or puts them back.
    OwnLines {
        lines: String,
        index: usize,
        #[serde(default)]
        spot: Spot,
        remove: bool,
    },
    /// Adds, changes or removes an entry of a project's triggers.
    Trigger {
        id: String,
        before: Option<Box<triggers::Entry>>,
        after: Option<Box<triggers::Entry>>,
    },
    /// Creates, replaces or removes a whole file.
    File { before: Option<String>, after: Option<String> },
    /// Replaces a passage of a skill. An empty one stands for the skill's end.
    Passage { before: String, after: String },
}

/// The bytes that changed. The rest of the file may hold secrets, so only hashes of it are kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Patch {
    before: Option<String>,
    after: Option<String>,
    offset: usize,
    removed: String,
    inserted: String,
}

fn hash(file: Option<&[u8]>) -> Option<String> {
    file.map(|bytes| fingerprint(&[&bytes.escape_ascii().to_string()]))
}

impl Patch {
    /// `None` if what changed is not UTF-8.
    pub fn between(before: Option<&[u8]>, after: Option<&[u8]>) -> Option<Self> {
        let [old, new] = [before, after].map(|file| {
            Vec::from_iter(file.unwrap_or_default().split_inclusive(|byte| *byte == b'\n'))
        });
        let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        let (mut removed, mut inserted) =
            (old[start..old.len() - end].concat(), new[start..new.len() - end].concat());
        let mut offset = old[..start].iter().map(|line| line.len()).sum();
        // A last line that only gains or loses its line end is not a part of the change.
        if inserted.starts_with(&removed) || removed.starts_with(&inserted) {
            let common = removed.len().min(inserted.len());
            (removed, inserted, offset) =
                (removed.split_off(common), inserted.split_off(common), offset + common);
        }
        let (removed, inserted) =
            (String::from_utf8(removed).ok()?, String::from_utf8(inserted).ok()?);
        Some(Self { before: hash(before), after: hash(after), offset, removed, inserted })
    }
}

impl FileChange {
    /// The change that takes this one back.
    pub fn flipped(&self) -> Self {
        let mut flipped = self.clone();
        match &mut flipped.intent {
            Intent::Rule { before, after, .. } | Intent::File { before, after } => {
                swap(before, after)
            }
            Intent::Trigger { before, after, .. } => swap(before, after),
            Intent::Passage { before, after } => swap(before, after),
            Intent::Preamble { add: flag, .. } | Intent::OwnLines { remove: flag, .. } => {
                *flag = !*flag
            }
        }
        if let Some(patch) = &mut flipped.patch {
            swap(&mut patch.before, &mut patch.after);
            swap(&mut patch.removed, &mut patch.inserted);
        }
        flipped
    }

    /// Whether the file is exactly as this change left it.
    pub fn is_done(&self, file: Option<&[u8]>) -> bool {
        self.patch.as_ref().is_some_and(|patch| patch.after == hash(file))
    }

    /// The file as it would be afterwards, given how it is.
    pub fn apply(&self, file: Option<&[u8]>) -> Result<Content, Error> {
        match &self.patch {
            Some(Patch { before, after, offset, removed, inserted }) if *before == hash(file) => {
                let range = *offset..offset + removed.len();
                Ok(after
                    .as_ref()
                    .map(|_| rules::splice(file.unwrap_or_default(), range, inserted.as_bytes())))
            }
            _ => self.intent.apply(&self.path, file),
        }
    }
}

impl Intent {
    fn apply(&self, path: &Path, file: Option<&[u8]>) -> Result<Content, Error> {
        let (bytes, unchanged) = (file.unwrap_or_default(), || Ok(file.map(<[u8]>::to_vec)));
        let faulty = |cause| Error::RulesFile { path: path.to_owned(), cause };
        let changed = || Error::Changed(path.to_owned());
        match self {
            Self::Rule { id, before, after } => {
                let outline = Outline::of(bytes);
                outline.fault.map_or(Ok(()), |fault| Err(faulty(fault)))?;
                let says = |entry: Option<&Entry>, text: &Option<String>| match (entry, text) {
                    (Some(entry), Some(text)) => same_words(&entry.text, text),
                    (entry, text) => entry.is_none() && text.is_none(),
                };
                let is_marked = |entry: &&Entry| entry.id.as_ref() == Some(id);
                let is_worded = |entry: &&Entry| {
                    (is_marked(entry) || entry.id.is_none())
                        && says(Some(entry), if before.is_some() { before } else { after })
                };
                let entry =
                    outline.lessons().find(is_worded).or_else(|| outline.lessons().find(is_marked));
                match (entry, after) {
                    _ if says(entry, after) => unchanged(),
                    _ if !says(entry, before) => Err(changed()),
                    (_, Some(rule)) => {
                        rules::put_rule(file, entry, id, rule).map(Some).map_err(faulty)
                    }
                    (Some(entry), None) => rules::remove_rule(bytes, entry).map_err(faulty),
                    (None, None) => unchanged(),
                }
            }
            Self::Preamble { line, add: true }
                if !decode(bytes).0.lines().any(|own| own == line) =>
            {
                rules::put_preamble(bytes, line).map(Some).map_err(faulty)
            }
            Self::Preamble { .. } => unchanged(),
            Self::OwnLines { lines, index, spot, remove: false } => match spot
                .find(bytes, lines, *index)
            {
                Some(index) => rules::restore_lines(bytes, index, lines).map(Some).map_err(faulty),
                None => unchanged(),
            },
            Self::OwnLines { lines, index, .. } => {
                let is_there = |at: &usize| {
                    bytes[*at..].starts_with(lines.as_bytes())
                        && decode(&bytes[..*at]).0.chars().last().is_none_or(|c| c == '\n')
                };
                // Of two equal lines, the one that was meant.
                let start = bytes
                    .split_inclusive(|byte| *byte == b'\n')
                    .take(*index)
                    .map(<[u8]>::len)
                    .sum();
                match [start].into_iter().chain(0..bytes.len()).find(is_there) {
                    Some(at) => Ok(Some(rules::splice(bytes, at..at + lines.len(), b""))),
                    None => unchanged(),
                }
            }
            Self::Trigger { id, after, .. } => triggers::put(file, id, after.as_deref())
                .map_err(|cause| Error::Triggers { path: path.to_owned(), cause }),
            Self::File { before, after } => {
                // Git may have changed the line ends; that is no edit of the person's.
                let plain = |bytes: &[u8]| unix_lines(&decode(bytes).0);
                let is = |text: &Option<String>| {
                    file.map(plain) == text.as_ref().map(|text| plain(text.as_bytes()))
                };
                match (is(after), is(before), before) {
                    (true, ..) => unchanged(),
                    (_, true, _) => Ok(after.clone().map(String::into_bytes)),
                    (.., None) => Err(Error::Occupied(path.to_owned())),
                    (.., Some(_)) => Err(changed()),
                }
            }
            Self::Passage { before, after } => {
                let text =
                    file.and_then(|bytes| std::str::from_utf8(bytes).ok()).ok_or_else(changed)?;
                let edited = replace_passage(&text.replace("\r\n", "\n"), before, after)
                    .ok_or_else(changed)?;
                Ok(Some(
                    if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited }
                        .into(),
                ))
            }
        }
    }
}

/// `None` if the passage is not there exactly once, and neither is its replacement.
pub(crate) fn replace_passage(text: &str, before: &str, after: &str) -> Option<String> {
    let is_done = text.contains(after) && (after.contains(before) || !text.contains(before));
    if is_done {
        return Some(text.to_owned());
    }
    if before.is_empty() {
        return Some(format!("{}\n\n{after}\n", text.trim_end()));
    }
    let (head, tail) = text.split_once(before).filter(|(_, tail)| !tail.contains(before))?;
    Some(match after {
        "" if head.ends_with("\n\n") && tail.trim_start_matches(' ').starts_with("\n\n")
            || tail.trim().is_empty() =>
        {
            format!("{}{tail}", head.trim_end())
        }
        "" if head.ends_with('\n') => format!("{head}{}", tail.strip_prefix('\n').unwrap_or(tail)),
        _ => format!("{head}{after}{tail}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_added_passage_can_be_taken_out_again() {
        let add = |text: &str, passage| replace_passage(text, "", passage).unwrap();
        let both = add(&add("Start.\n", "One."), "Two.");
        assert_eq!(add(&both, "One."), both);
        assert_eq!(replace_passage(&both, "One.", "").unwrap(), "Start.\n\nTwo.\n");
        assert_eq!(replace_passage(&both, "Two.", "").unwrap(), "Start.\n\nOne.\n");
        assert_eq!(replace_passage("a b a", "a", "c"), None);
    }
}
