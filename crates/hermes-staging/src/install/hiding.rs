//! A new instruction file can switch another off. This makes up for that.

use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::rules::{pointer_to, same_words};

use super::Site;
use super::change::Intent;
use super::draft::Draft;
use super::loading::Reader;
use crate::Error;

/// A line that was put at the head of a block.
pub(crate) struct Amends {
    pub note: String,
    /// Whether the agent only is told where its instructions are, and no longer loads them.
    pub is_pointer: bool,
}

impl Draft<'_> {
    /// Sees to it that each agent still has what it loaded at a site in `before`, apart from `exempt`.
    pub fn keep_loaded(
        &mut self,
        before: &Draft,
        site: Site,
        exempt: &[PathBuf],
    ) -> Result<Vec<Amends>, Error> {
        let mut amends = Vec::new();
        for reader in Reader::of(Host::ALL) {
            let earlier = before.loaded_by_name(reader, site);
            let is_new = |path: &PathBuf| !earlier.iter().any(|old| self.is_same_file(old, path));
            let Some(new) = self.loaded_by_name(reader, site).into_iter().find(is_new) else {
                continue;
            };
            // A file that merely came to light is the person's, and hides nothing that is still there.
            if self.file(&new).is_none_or(|file| file.outline().lessons().next().is_none()) {
                continue;
            }
            let (name, title) = (new.display(), reader.edition.title);
            let mut lines = Vec::new();
            if let Some(persona) = reader.instructions().persona.filter(|_| site.is_none()) {
                let note = format!(
                    "Any text in {name} replaces the agent's default persona, so the file starts with a short form of it."
                );
                lines.push((persona.to_owned(), Amends { note, is_pointer: false }));
            }
            for hidden in earlier
                .iter()
                .filter(|old| !exempt.contains(old) && self.is_lost(old, reader, site))
            {
                let path = self.as_seen_from(hidden, &new, site);
                lines.push(if reader.instructions().imports {
                    let note = format!("{name} would switch off {path} in {title}, so it starts by importing that.");
                    (format!("@{path}"), Amends { note, is_pointer: false })
                } else {
                    let note = format!("With a new {name}, {} stop loading {path}, so the file starts by pointing to it.", self.losers(before, hidden, site));
                    (pointer_to(&path), Amends { note, is_pointer: true })
                });
            }
            for (line, amend) in lines {
                if self.write(&new, Intent::Preamble { line, add: true })? {
                    amends.push(amend);
                }
            }
        }
        Ok(amends)
    }

    /// Whether a file says anything that a reader now gets from none of its files.
    fn is_lost(&self, path: &Path, reader: Reader, site: Site) -> bool {
        let loaded =
            Vec::from_iter(self.loaded(reader, site).iter().filter_map(|own| self.file(own)));
        let is_loaded = |text: &str| {
            loaded
                .iter()
                .flat_map(|file| &file.outline().entries)
                .any(|entry| same_words(&entry.text, text))
        };
        self.file(path).is_some_and(|file| {
            let entries = &file.outline().entries;
            let has_only_lessons =
                hermes_core::artifact::rules::outside_block(&file.bytes).is_empty();
            !(loaded.iter().any(|own| own.bytes == file.bytes)
                || (has_only_lessons && entries.iter().all(|entry| is_loaded(&entry.text))))
        })
    }

    fn losers(&self, before: &Draft, hidden: &PathBuf, site: Site) -> String {
        let loses = |reader: &Reader| {
            before.loaded_by_name(*reader, site).contains(hidden)
                && self.is_lost(hidden, *reader, site)
        };
        let mut titles: Vec<&str> = Vec::new();
        for host in Host::ALL {
            let (losing, keeping): (Vec<_>, Vec<_>) = Reader::of(&[*host]).partition(loses);
            match keeping.is_empty() {
                true => titles.push(hermes_core::hosts::agent(*host).title),
                false => titles.extend(losing.iter().map(|reader| reader.edition.title)),
            }
        }
        format!("{} would", hermes_core::text::listed(&titles))
    }

    /// A path as it is written in another file, without anything of this machine where possible.
    fn as_seen_from(&self, path: &Path, file: &Path, site: Site) -> String {
        let slashed =
            |path: &Path| Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/");
        let relative = file.ancestors().skip(1).enumerate().find_map(|(up, folder)| {
            Some("../".repeat(up) + &slashed(path.strip_prefix(folder).ok()?))
        });
        let from_home =
            path.strip_prefix(&self.folders.user).ok().map(|rest| format!("~/{}", slashed(rest)));
        if site.is_some() { relative } else { from_home }
            .unwrap_or_else(|| path.display().to_string())
    }
}
