//! Puts an approved lesson into the agents' files, and takes out what gives way to it.

use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::outline::{self, Entry};
use hermes_core::artifact::rules::same_words;

use super::approve::Approved;
use super::conflicts::Clash;
use super::installed::Form;
use super::record::{Installation, Standing};
use super::transaction::Transaction;
use crate::install::Site;
use crate::install::loading::Reader;
use crate::install::rule_places::{Placed, Wish};
use crate::{Approval, Error, Record};

impl<'a> Transaction<'a> {
    pub(super) fn install(
        &mut self,
        at: usize,
        record: &Record,
        scope: Scope,
        site: Site,
        present: &[PathBuf],
        approval: &Approval,
    ) -> Result<Approved, Error> {
        let clashes = self.clashes(record, &self.neighbours(record, site));
        let gives_way = Vec::from_iter(clashes.iter().map(|clash| {
            let is_ours = clash
                .lesson
                .as_ref()
                .is_some_and(|copy| copy.is_surely_ours && copy.form == Form::Rule);
            is_ours
                && clash.is_whole
                && !approval.keep_both
                && self.speaks_for(record, scope, site, clash)
        }));
        let mut hosts = self.hosts_for(record, approval);
        if approval.hosts.is_empty() && !record.host_bound {
            // Otherwise the agents that had the old rule would be left with it, or with neither.
            let replaced = clashes.iter().zip(&gives_way).filter(|(_, gives_way)| **gives_way);
            hosts.extend(replaced.flat_map(|(clash, _)| self.meant_for(clash)));
            hosts.sort();
            hosts.dedup();
        }
        let wish = Wish {
            id: &record.id,
            text: record.text.trim_start(),
            site,
            scope,
            hosts: &hosts,
            present,
            force: approval.force,
        };
        let (Placed { draft, files, mut notes }, hosts) =
            self.place(record.is_skill(), wish, &approval.hosts)?;
        let before = std::mem::replace(&mut self.files, draft);
        let loaders = self.loaders(&files, site);

        let mut conflicts = Vec::new();
        for (clash, gives_way) in clashes.iter().zip(gives_way) {
            let loads_it = |host: &Host| before.loads(*host, &clash.path, clash.site.as_deref());
            let is_overtaken = files.iter().any(|file| self.files.is_same_file(file, &clash.path))
                || (hosts.iter().any(loads_it)
                    && self
                        .meant_for(clash)
                        .iter()
                        .all(|host| !loads_it(host) || loaders.contains(host)));
            let is_near = clash.site.is_none()
                || clash.site.as_deref() == site
                || self.speaks_for(record, scope, site, clash);
            let is_replaced = (gives_way && is_overtaken)
                || (approval.replace && is_near && clash.can_be_removed());
            match is_replaced {
                true => self.remove_clash(clash, record, approval.force)?,
                false => self.note(clash.staying(&record.id)),
            }
            conflicts.push(clash.as_conflict(is_replaced));
        }
        notes.extend(self.said_elsewhere(record, &hosts, site));
        notes.extend(self.inner_clashes(record));
        if let Some(host) =
            hosts.iter().find(|host| record.host_bound && !record.hosts.contains(host))
        {
            notes.push(format!("This lesson is about another agent, and may mislead {host}."));
        }
        self.record_installation(at, scope, site, &hosts, files.clone());
        Ok(Approved { hosts, files, conflicts, notes })
    }

    /// The agents that a contradicted lesson was approved for.
    fn meant_for(&self, clash: &Clash) -> Vec<Host> {
        let Some(copy) = &clash.lesson else { return Vec::new() };
        let recorded =
            self.by_id(&copy.id).and_then(Record::installation).map(|own| own.hosts.clone());
        let loaders = || {
            let found = self.files.folders.found(&self.files);
            Vec::from_iter(
                self.loaders(std::slice::from_ref(&copy.path), clash.site.as_deref())
                    .into_iter()
                    .filter(|host| found.contains(host)),
            )
        };
        recorded.unwrap_or_else(loaders)
    }

    /// Leaves out, with a note, an agent that cannot load the lesson and is not among `named`.
    fn place(
        &self,
        is_skill: bool,
        wish: Wish,
        named: &[Host],
    ) -> Result<(Placed<'a>, Vec<Host>), Error> {
        let place = |hosts: &[Host]| match is_skill {
            true => self.files.place_skill(Wish { hosts, ..wish }),
            false => self.files.place_rule(Wish { hosts, text: wish.text.trim(), ..wish }),
        };
        let failure = match place(wish.hosts) {
            Ok(placed) => return Ok((placed, wish.hosts.to_vec())),
            Err(failure) => failure,
        };
        let (mut hosts, mut notes) = (Vec::new(), Vec::new());
        for &host in wish.hosts {
            match place(&[host]) {
                Ok(_) => hosts.push(host),
                Err(error @ (Error::NoSuchScope { .. } | Error::NotLoaded(_)))
                    if !named.contains(&host) =>
                {
                    notes.push(format!("It is not installed for {host}: {error}."));
                }
                Err(error) => return Err(error),
            }
        }
        let mut placed = if hosts.is_empty() { Err(failure) } else { place(&hosts) }?;
        placed.notes.extend(notes);
        Ok((placed, hosts))
    }

    /// Notes on the same words in other files that these agents load along with a lesson.
    fn said_elsewhere(&self, record: &Record, hosts: &[Host], site: Site) -> Vec<String> {
        let mut notes = Vec::new();
        for other in self
            .neighbours(record, site)
            .iter()
            .filter(|other| site.is_none() || other.is_none() || other.as_deref() == site)
        {
            let loaded =
                Reader::of(hosts).flat_map(|reader| self.files.loaded(reader, other.as_deref()));
            for path in self.files.distinct(loaded.collect()) {
                let Some(file) = self.files.file(&path) else { continue };
                let is_this = |entry: &&Entry| {
                    other.as_deref() == site && entry.form == outline::Form::Lesson
                };
                if file
                    .outline()
                    .entries
                    .iter()
                    .any(|entry| !is_this(&entry) && same_words(&entry.text, &record.text))
                {
                    notes.push(format!(
                        "{} says the same, so it is loaded twice where both apply.",
                        path.display()
                    ));
                }
            }
        }
        notes
    }

    /// An installed lesson keeps the time of its first approval, and so its history.
    pub(super) fn record_installation(
        &mut self,
        at: usize,
        scope: Scope,
        site: Site,
        hosts: &[Host],
        files: Vec<PathBuf>,
    ) {
        let (now, project) =
            (self.state.context.now, site.map(|checkout| self.project_of(checkout)));
        let checkout = site.map(Path::to_owned);
        let mut installation = Installation {
            time: now,
            scope,
            project,
            hosts: hosts.to_vec(),
            checkout,
            files,
            added: Vec::new(),
        };
        if let Standing::Approved(before) = &self.get(at).standing {
            let added =
                hosts.iter().filter(|host| !before.hosts.contains(host)).map(|host| (*host, now));
            installation.added = before.added.iter().copied().chain(added).collect();
            installation.hosts = Host::ALL
                .iter()
                .copied()
                .filter(|host| hosts.contains(host) || before.hosts.contains(host))
                .collect();
            installation.time = before.time;
        }
        self.update(at).standing = Standing::Approved(installation);
    }
}
