//! Chooses the files for a rule, by trying each set of them and looking at what the agents then load.
//!
//! What counts, in this order: no agent loses anything, every chosen agent gets the rule, and none
//! gets it twice.

use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::outline::Entry;
use hermes_core::artifact::rules::same_words;
use hermes_core::disk::Disk;
use hermes_core::hosts::agent;

use super::Site;
use super::change::Intent;
use super::draft::Draft;
use super::loading::Reader;
use crate::Error;

/// A lesson, and whom it is to reach.
#[derive(Clone, Copy)]
pub(crate) struct Wish<'a> {
    pub id: &'a str,
    pub text: &'a str,
    pub site: Site<'a>,
    pub scope: Scope,
    pub hosts: &'a [Host],
    /// The files that have it already.
    pub present: &'a [PathBuf],
    /// Write even where the file is generated, outside the project, or too long for an agent.
    pub force: bool,
}

/// The files with the lesson in them.
pub(crate) struct Placed<'a> {
    pub draft: Draft<'a>,
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

/// Less is better, field by field.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    pointers: usize,
    duplicates: usize,
    /// Agents that depend on a new file that is not their own, which theirs could hide any day.
    guests: usize,
    created: usize,
    changes: usize,
}

/// The best result for the subsets of `candidates`. Of equally good ones the earliest wins; if none
/// works, the failure of the first is given.
pub(super) fn best_subset<C: Ord, T>(
    candidates: &[PathBuf],
    mut attempt: impl FnMut(&[PathBuf]) -> Result<Option<(C, T)>, Error>,
) -> Result<Option<T>, Error> {
    let (mut best, mut failure) = (None::<(C, T)>, None);
    for members in 1..1usize << candidates.len() {
        let chosen = candidates.iter().enumerate().filter(|(bit, _)| members >> bit & 1 == 1);
        match attempt(&Vec::from_iter(chosen.map(|(_, path)| path.clone()))) {
            Ok(Some(found)) if best.as_ref().is_none_or(|best| found.0 < best.0) => {
                best = Some(found)
            }
            Ok(_) => {}
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    best.map_or_else(|| failure.map_or(Ok(None), Err), |(_, best)| Ok(Some(best)))
}

impl<'a> Draft<'a> {
    pub fn place_rule(&self, wish: Wish) -> Result<Placed<'a>, Error> {
        let mut candidates = wish.present.to_vec();
        for &host in wish.hosts {
            candidates.extend(self.rule_candidates(host, wish)?);
        }
        let is_it = |entry: &Entry| {
            entry.id.as_deref() == Some(wish.id) || same_words(&entry.text, wish.text)
        };
        let has_it = |reader: &Reader| {
            !wish.present.is_empty() && !self.sightings(*reader, wish.site, &is_it).is_empty()
        };
        let needs_it = |reader: &Reader| wish.hosts.contains(&reader.host) || has_it(reader);
        let readers: Vec<Reader> = Reader::of(Host::ALL).filter(needs_it).collect();
        let candidates = self.distinct(candidates);
        // Most sets leave some reader with no file that it could load, and need not be tried.
        let within_reach = |reader: &Reader| {
            let mut known = self.loaded(*reader, wish.site);
            known.extend(self.locate(reader.host, &reader.edition.files.concat(), wish.site));
            let is_known = |path: &&PathBuf| known.iter().any(|own| self.is_same_file(own, path));
            Vec::from_iter(candidates.iter().filter(is_known))
        };
        let reach = Vec::from_iter(readers.iter().map(within_reach));
        let best = best_subset(&candidates, |files| {
            match reach.iter().all(|own| own.iter().any(|path| files.contains(path))) {
                true => self.try_rule(files, &readers, &is_it, wish),
                false => Ok(None),
            }
        })?;
        best.ok_or_else(|| {
            Error::NotLoaded("no file that can be written reaches all of these agents".into())
        })
    }

    /// The files that an agent loads now, and the one that would be made for it.
    fn rule_candidates(&self, host: Host, wish: Wish) -> Result<Vec<PathBuf>, Error> {
        let instructions = &agent(host).instructions;
        let local = self.locate(host, instructions.local_file.as_slice(), wish.site);
        if wish.scope == Scope::Local {
            let how = "it has no instruction file that is yours alone".to_owned();
            return if local.is_empty() {
                Err(Error::NoSuchScope { host, scope: wish.scope, what: "rules", how })
            } else {
                Ok(local)
            };
        }
        let own = |reader: Reader| {
            let named = self.locate(host, &reader.edition.files.concat(), wish.site);
            self.loaded_by_name(reader, wish.site)
                .into_iter()
                .filter(move |path| named.contains(path))
        };
        let mut files: Vec<PathBuf> =
            Reader::of(&[host]).flat_map(own).filter(|path| !local.contains(path)).collect();
        // The person will mend such a file, and a new one beside it would outlast the fault.
        for path in &files {
            let fault = self.file(path).and_then(|file| file.outline().fault);
            fault.map_or(Ok(()), |cause| Err(Error::RulesFile { path: path.clone(), cause }))?;
        }
        files.extend(self.locate(host, instructions.new_files, wish.site));
        if files.is_empty() {
            let how =
                "it keeps those in its own settings, so add it there or use --scope project".into();
            return Err(Error::NoSuchScope { host, scope: wish.scope, what: "rules", how });
        }
        Ok(files)
    }

    /// Refuses a file in which a change of ours would be lost, or would land somewhere else.
    pub fn check_target(&self, path: &Path, site: Site, force: bool) -> Result<(), Error> {
        let real = self.resolve(path);
        let cause = match self.file(path) {
            None if self.is_link(path) && !self.is_file(path) => {
                return Err(Error::BrokenLink { path: path.to_owned(), target: real });
            }
            _ if force => return Ok(()),
            _ if site.is_some_and(|root| !real.starts_with(self.resolve(root))) => {
                format!("it leads out of the project, to {}", real.display())
            }
            Some(file) if file.outline().is_generated => {
                "it says that it is generated, so the next run of its generator would drop the change".into()
            }
            _ => return Ok(()),
        };
        Err(Error::Unsuitable { path: path.to_owned(), cause })
    }

    /// Refuses a change to a file that pushes something past what one of these agents loads of it.
    pub fn check_limits(
        &self,
        before: &Draft,
        path: &Path,
        hosts: &[Host],
        site: Site,
    ) -> Result<(), Error> {
        let Some(new) = self.file(path) else { return Ok(()) };
        let old = before.file(path);
        let loads = |reader: &Reader| {
            self.loaded(*reader, site).iter().any(|own| self.is_same_file(own, path))
        };
        for reader in Reader::of(hosts).filter(loads) {
            let was_missed = |entry: &Entry| {
                let old = old
                    .iter()
                    .flat_map(|old| old.outline().entries.iter().map(move |own| (old, own)));
                old.into_iter().any(|(old, own)| {
                    own.text == entry.text && reader.misses(old, own, site).is_some()
                })
            };
            let mut entries = new.outline().entries.iter();
            let limit = entries
                .find_map(|entry| reader.misses(&new, entry, site).filter(|_| !was_missed(entry)));
            if let Some(limit) = limit {
                let title = agent(reader.host).title;
                return Err(Error::NotLoaded(format!(
                    "{} has no room: {title} {limit}",
                    path.display()
                )));
            }
        }
        Ok(())
    }

    /// The rule in exactly these files; `None` if that does not reach all of `readers`.
    fn try_rule(
        &self,
        files: &[PathBuf],
        readers: &[Reader],
        is_it: &dyn Fn(&Entry) -> bool,
        wish: Wish,
    ) -> Result<Option<(Cost, Placed<'a>)>, Error> {
        let (mut draft, mut notes, site) = (self.clone(), Vec::new(), wish.site);
        let rule = |before: Option<&str>, after: Option<&str>| Intent::Rule {
            id: wish.id.to_owned(),
            before: before.map(str::to_owned),
            after: after.map(str::to_owned),
        };
        let added = Vec::from_iter(files.iter().filter(|path| !wish.present.contains(path)));
        for path in &added {
            self.check_target(path, site, wish.force)?;
            draft.write(path, rule(None, Some(wish.text)))?;
        }
        for path in wish.present.iter().filter(|path| !files.contains(path)) {
            draft.write(path, rule(Some(wish.text), None))?;
            notes.push(format!(
                "It moves out of {}, so that no agent loads it twice.",
                path.display()
            ));
        }
        let amends = draft.keep_loaded(self, site, &[])?;
        let concerned = [wish.hosts, &self.folders.found(self)].concat();
        for path in &added {
            match draft.check_limits(self, path, &concerned, site) {
                Err(error) if wish.force => notes.push(format!("{error}.")),
                checked => checked?,
            }
        }
        let created =
            Vec::from_iter(added.iter().copied().filter(|path| self.file(path).is_none()));
        let mut cost =
            Cost { created: created.len(), changes: draft.changes.len(), ..Cost::default() };
        for &reader in readers {
            let mut loaded = draft.loaded(reader, site);
            loaded.retain(|own| files.iter().any(|path| draft.is_same_file(own, path)));
            let refusal =
                |path: &PathBuf| Some((path.clone(), reader.refuses(&*draft.file(path)?)?));
            match loaded.iter().map(refusal).collect::<Option<Vec<_>>>().map(|mut all| all.pop()) {
                Some(None) => return Ok(None),
                Some(Some((path, why))) => {
                    let title = agent(reader.host).title;
                    return Err(Error::NotLoaded(format!(
                        "{} would not reach {title}, which {why}",
                        path.display()
                    )));
                }
                None => {}
            }
            let own = self.locate(reader.host, reader.instructions().new_files, site);
            cost.guests += usize::from(
                loaded.iter().all(|path| created.contains(&path) && !own.contains(path)),
            );
        }
        for reader in Reader::of(Host::ALL).filter(|reader| concerned.contains(&reader.host)) {
            let copies = draft.sightings(reader, site, is_it);
            if copies.len() > 1 {
                cost.duplicates += 1;
                let copies = Vec::from_iter(copies.iter().map(|path| path.display().to_string()));
                notes.push(format!(
                    "{} loads it twice, from {}.",
                    reader.edition.title,
                    copies.join(" and ")
                ));
            }
        }
        cost.pointers = amends.iter().filter(|amend| amend.is_pointer).count();
        notes.extend(amends.into_iter().map(|amend| amend.note));
        let private = created.iter().filter(|_| wish.scope == Scope::Local);
        notes.extend(
            private.map(|path| format!("{} is for you alone: keep it out of git.", path.display())),
        );
        Ok(Some((cost, Placed { draft, files: files.to_vec(), notes })))
    }
}
