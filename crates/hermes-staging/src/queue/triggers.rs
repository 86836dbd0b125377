//! Keeps a trigger with its lesson. A project's is in the project's triggers file, and acts only if
//! this person has approved it as it stands there. Any other is kept with its proposal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::outline;
use hermes_core::artifact::rules::same_words;
use hermes_core::text::stance::REWORDED;
use hermes_core::text::{clean, headline};
use hermes_core::trigger::Trigger;
use hermes_core::trigger::file::{self, Entry};

use super::approve::Approved;
use super::installed::{Copy, Form, Located};
use super::record::{Source, TITLE_CHARS};
use super::transaction::Transaction;
use crate::install::Site;
use crate::install::change::Intent;
use crate::{Error, Record, Status};

impl Transaction<'_> {
    /// The usable entries of a checkout's triggers file.
    pub(crate) fn trigger_entries(&self, site: Site) -> BTreeMap<String, Entry> {
        let entries = site
            .and_then(|root| self.files.file(&file::path(root)))
            .map(|own| own.triggers().clone());
        let usable = |(id, entry): (String, Result<Entry, String>)| Some((id, entry.ok()?));
        entries.into_iter().flatten().flatten().filter_map(usable).collect()
    }

    pub(crate) fn trigger_entry(&self, id: &str, site: Site) -> Option<Entry> {
        self.files.file(&file::path(site?))?.triggers().as_ref().ok()?.get(id)?.clone().ok()
    }

    /// An installed lesson's trigger, and whether it is approved.
    pub(super) fn trigger_of(&self, located: &Located) -> Option<(Trigger, bool)> {
        let (copy, site) = (&located.copies[0], located.site.as_deref());
        let record = self.by_id(&copy.id);
        let Some(checkout) = site.filter(|_| copy.scope == Scope::Project) else {
            return Some((
                record.filter(|own| own.status() == Status::Approved)?.trigger.clone()?,
                true,
            ));
        };
        let trigger = self.trigger_entry(&copy.id, site)?.trigger;
        let is_it = |(project, own): &(String, Trigger)| {
            *own == trigger && self.is_checkout_of(checkout, project)
        };
        let is_approved = record.is_some_and(|record| record.trusted.iter().any(is_it));
        Some((trigger, is_approved))
    }

    pub(super) fn put_trigger(
        &mut self,
        id: &str,
        site: Site,
        entry: Option<Entry>,
    ) -> Result<(), Error> {
        let before = self.trigger_entry(id, site);
        if let Some(path) = site.map(file::path).filter(|_| before != entry) {
            self.files.check_target(&path, site, false)?;
            let (id, before, after) = (id.to_owned(), before.map(Box::new), entry.map(Box::new));
            self.files.write(&path, Intent::Trigger { id, before, after })?;
        }
        Ok(())
    }

    /// Gives an installed lesson the trigger that the person has chosen.
    pub(super) fn arm(
        &mut self,
        at: usize,
        located: &Located,
        trigger: Option<Trigger>,
    ) -> Result<(), Error> {
        let (copy, site) = (&located.copies[0], located.site.as_deref());
        self.update(at).trigger.clone_from(&trigger);
        if copy.scope == Scope::Project {
            let lesson =
                if copy.is_skill() { self.get(at).title.clone() } else { copy.text.clone() };
            self.put_trigger(&copy.id, site, trigger.map(|trigger| Entry { lesson, trigger }))?;
            self.trust(at, located);
        }
        Ok(())
    }

    /// The same for a lesson that has just been installed.
    pub(super) fn arm_new(&mut self, at: usize, approved: &mut Approved) -> Result<(), Error> {
        let record = self.get(at).clone();
        let site = record.installation().and_then(|own| own.checkout.clone());
        let Some(located) =
            record.trigger.as_ref().and_then(|_| self.located_at(&record.id, site.as_deref()))
        else {
            return Ok(());
        };
        approved.files.extend(
            site.as_deref().filter(|_| located.copies[0].scope == Scope::Project).map(file::path),
        );
        self.arm(at, &located, record.trigger)
    }

    /// Approves the trigger that a project's file has for a lesson, if that waits.
    pub(super) fn trust(&mut self, at: usize, located: &Located) -> Option<Approved> {
        let (trigger, _) = self.trigger_of(located).filter(|(_, is_approved)| !is_approved)?;
        let project = self.project_of(located.site.as_deref()?);
        let notes = vec![format!("Its trigger now acts for you: it {trigger}.")];
        let record = self.update(at);
        record.trusted.push((project, trigger.clone()));
        record.trigger = Some(trigger);
        Some(Approved {
            hosts: self.reached(located),
            files: located.files(),
            conflicts: Vec::new(),
            notes,
        })
    }

    /// A trigger that the person gave, with a full path in this checkout taken from its root.
    pub(super) fn usable(&self, trigger: Option<Trigger>) -> Result<Option<Trigger>, Error> {
        let Some(mut trigger) = trigger else { return Ok(None) };
        for glob in [&mut trigger.on_edit, &mut trigger.must_edit].into_iter().flatten() {
            if let Some(inside) =
                self.here().and_then(|root| Path::new(glob).strip_prefix(root).ok())
            {
                *glob = format!("/{}", inside.to_string_lossy().replace('\\', "/"));
            }
        }
        trigger.check()?;
        Ok(Some(trigger))
    }

    pub(super) fn set_trigger(&mut self, at: usize, trigger: Option<Trigger>) -> Result<(), Error> {
        let (trigger, record) = (self.usable(trigger)?, self.get(at).clone());
        self.report(at);
        self.note(
            trigger
                .as_ref()
                .map_or("It has no trigger now.".to_owned(), |own| format!("Its trigger {own}.")),
        );
        match self.locate(&record).filter(|_| !record.standing.is_undecided()) {
            _ if record.is_edit() => {
                Err(Error::Usage("this is a passage of a skill; give the trigger to the skill"))
            }
            Some(located) => self.arm(at, &located, trigger),
            None if record.standing.is_undecided() => {
                self.update(at).trigger = trigger;
                Ok(())
            }
            None => Err(Error::WrongStatus {
                id: record.id.clone(),
                status: record.status(),
                action: "given a trigger",
            }),
        }
    }

    /// Keeps the words in the triggers file in step with a lesson that was edited.
    pub(super) fn retitle_trigger(
        &mut self,
        record: &Record,
        located: &Located,
    ) -> Result<(), Error> {
        let lesson = if record.is_skill() { record.title.clone() } else { record.lesson() };
        let site = located.site.as_deref();
        let entry = self.trigger_entry(&record.id, site).map(|entry| Entry { lesson, ..entry });
        self.put_trigger(&record.id, site, entry)
    }

    /// A line of the person's as it is now, which they may have reworded so long as it says the same.
    fn own_line_now(&self, text: &str, site: Site) -> Option<(PathBuf, String)> {
        let still_says = |line: &str| {
            let (was, is) = (self.state.stance(text), self.state.stance(line));
            was.terms.likeness(&is.terms) >= REWORDED && was.is_said_by(&is)
        };
        self.own_line(site, |line| same_words(line, text))
            .or_else(|| self.own_line(site, still_says))
    }

    /// The first such line that the person has written themselves, with its file.
    fn own_line(&self, site: Site, fits: impl Fn(&str) -> bool) -> Option<(PathBuf, String)> {
        let is_it = |entry: &&outline::Entry| {
            matches!(entry.form, outline::Form::Item | outline::Form::Paragraph)
                && fits(&entry.text)
        };
        self.files.rule_files(site).into_iter().find_map(|path| {
            let text = self.files.file(&path)?.outline().entries.iter().find(is_it)?.text.clone();
            Some((path, text))
        })
    }

    /// Where a rule that is to get a trigger stands already, so that it need not be written again.
    pub(super) fn own_line_like(
        &self,
        record: &Record,
        site: Site,
    ) -> Option<(PathBuf, Option<PathBuf>)> {
        let found = |site: Site| {
            Some((
                self.own_line(site, |line| same_words(line, &record.text))?.0,
                site.map(Path::to_owned),
            ))
        };
        let is_the_persons = matches!(record.source, Source::Person | Source::Audit);
        record
            .trigger
            .as_ref()
            .filter(|_| is_the_persons)
            .and_then(|_| found(site).or_else(|| found(None)))
    }

    pub(super) fn attach_to_own_line(
        &mut self,
        at: usize,
        path: PathBuf,
        site: Site,
        scope: Scope,
    ) -> Approved {
        let (files, scope) = (vec![path], if site.is_none() { Scope::User } else { scope });
        let hosts = Some(self.loaders(&files, site))
            .filter(|hosts| !hosts.is_empty())
            .unwrap_or(Host::ALL.to_vec());
        let record = self.update(at);
        (record.is_own_line, record.title) =
            (true, headline(&clean(&record.lesson()), TITLE_CHARS));
        self.record_installation(at, scope, site, &hosts, files.clone());
        let notes = vec![format!(
            "{} says this already, so only the trigger is added.",
            files[0].display()
        )];
        Approved { hosts, files: Vec::new(), conflicts: Vec::new(), notes }
    }

    /// The person's own rules that have a trigger, which are found by their words.
    pub(super) fn own_lines_with_triggers(&self, site: Site, ours: &[Copy]) -> Vec<Copy> {
        let shared = self
            .trigger_entries(site)
            .into_iter()
            .map(|(id, entry)| (id, entry.lesson, Scope::Project));
        let private = self.records().filter(|(_, record)| {
            record.is_own_line
                && record.status() == Status::Approved
                && self.is_installed_at(record, site)
        });
        let private = private.filter_map(|(_, record)| {
            Some((record.id.clone(), record.text.clone(), record.installation()?.scope))
        });
        let mut copies: Vec<Copy> = Vec::new();
        for (id, text, scope) in shared.chain(private) {
            if !ours.iter().chain(&copies).any(|copy| copy.id == id)
                && let Some((path, text)) = self.own_line_now(&text, site)
            {
                copies.push(Copy {
                    id,
                    form: Form::OwnLine,
                    path,
                    text,
                    scope,
                    is_surely_ours: true,
                });
            }
        }
        copies
    }

    /// What the files say of a lesson, without the help of any record.
    pub(crate) fn words_in_files(&self, id: &str, text: &str, site: Site) -> Option<String> {
        let rules =
            self.files.rule_files(site).into_iter().flat_map(|path| self.rules_in(&path, site));
        let rule = rules.into_iter().find(|copy| copy.id == id || same_words(&copy.text, text));
        let skill = || {
            let path = self.located_at(id, site)?.files().pop()?;
            Some(format!("{text} (the skill in {})", path.display()))
        };
        rule.map(|copy| copy.text).or_else(|| Some(self.own_line_now(text, site)?.1)).or_else(skill)
    }
}
