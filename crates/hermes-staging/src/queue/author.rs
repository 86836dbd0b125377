//! What the person writes themselves: a new lesson, or a new text for one.

use hermes_core::Host;
use hermes_core::artifact::lesson::{Kind, Scope};
use hermes_core::artifact::rules::same_words;
use hermes_core::artifact::safety::machine_path;
use hermes_core::artifact::skill::{Skill, with_id, without_id};
use hermes_core::text::{clean, headline, unix_lines};

use hermes_core::trigger::Trigger;

use super::approve::check_text;
use super::installed::{Form, Located};
use super::record::{Source, Standing};
use super::transaction::Transaction;
use crate::install::change::Intent;
use crate::{Approval, Error, Record};

/// A rule is in every prompt. Anything longer than this belongs in a skill.
const MAX_RULE_BYTES: usize = 4000;

/// Hermes Agent takes no larger skill.
const MAX_SKILL_BYTES: usize = 100_000;

/// A lesson in the person's own words.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewLesson {
    /// A rule, or the whole text of a `SKILL.md`.
    pub text: String,
    /// Whom it is for. By default that is the project of the working directory, and the configured
    /// agents or else all on this machine.
    pub approval: Approval,
    /// Install it at once. Set this only on a person's word.
    pub approve: bool,
    /// When its agent is reminded of it. A rule that the person has written already only gains this.
    pub trigger: Option<Trigger>,
}

impl NewLesson {
    /// A lesson to stage.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), approval: Approval::default(), approve: false, trigger: None }
    }
}

fn check_own_text(record: &Record, scope: Scope) -> Result<(), Error> {
    let limit = if record.is_skill() { MAX_SKILL_BYTES } else { MAX_RULE_BYTES };
    if record.text.len() > limit {
        return Err(Error::UnfitText(format!("it is longer than the limit of {limit} bytes")));
    }
    check_text(record, scope).map_err(Error::UnfitText)
}

fn tidy(text: &str) -> String {
    format!("{}\n", without_id(unix_lines(text).trim_start_matches('\u{feff}').trim()).0)
}

impl Transaction<'_> {
    pub(super) fn add(&mut self, lesson: &NewLesson) -> Result<(), Error> {
        let record = self.own_record(lesson)?;
        let approval = Approval { scope: Some(record.scope), ..lesson.approval.clone() };
        let site = self.site_for(&record, &approval)?;
        let is_same = |other: &Record| {
            same_words(&other.text, &record.text)
                && other.proposed_project() == record.proposed_project()
        };
        let queued =
            self.records().find(|(_, other)| other.standing.is_undecided() && is_same(other));
        let at = queued.map(|(at, _)| at).unwrap_or_else(|| self.insert(record.clone()));
        let own = self.update(at);
        (own.standing, own.scope, own.hosts, own.source) =
            (Standing::Waiting, record.scope, record.hosts.clone(), Source::Person);
        own.trigger = record.trigger.clone().or(own.trigger.take());
        self.report(at);
        if lesson.approve {
            self.approve_and_advise(at, &approval)?;
            if let Standing::Merged { into: Some(twin) } = &self.get(at).standing {
                self.decision.ids = vec![twin.clone()];
            }
        } else {
            for clash in self.clashes(&record, &self.neighbours(&record, site.as_deref())) {
                self.note(format!(
                    "It contradicts a rule in {}; `show {}` has both.",
                    clash.path.display(),
                    self.get(at).id
                ));
            }
        }
        self.log("add", None);
        Ok(())
    }

    /// The proposal as it stands once adding it has been undone.
    fn own_record(
        &self,
        NewLesson { text, approval, trigger, .. }: &NewLesson,
    ) -> Result<Record, Error> {
        let (text, now) = (tidy(text), self.state.context.now);
        let kind = if text.starts_with("---\n") { Kind::Workflow } else { Kind::Principle };
        let day = jiff::Timestamp::from_millisecond(now)
            .unwrap_or_default()
            .strftime("%Y-%m-%d")
            .to_string();
        let mut record =
            Record::blank(self.free_id(&text), kind, Source::Person, format!("{day}/added"), now);
        record.take_edit(text);
        record.name =
            self.free_name(&record, &[&Skill::read(&record.text, "").name, &record.title]);
        let checkout = approval.directory.clone().or_else(|| self.here());
        record.project = checkout.as_deref().map(|checkout| self.project_of(checkout));
        record.scope = approval.scope.unwrap_or(match (checkout, machine_path(&record.text)) {
            (None, _) => Scope::User,
            (Some(_), Some(_)) => Scope::Local,
            (Some(_), None) => Scope::Project,
        });
        record.trigger = self.usable(trigger.clone())?;
        check_own_text(&record, record.scope)?;
        // With nothing to go by, it is for the files that any agent would load.
        let found = Some(self.files.folders.found(&self.files)).filter(|found| !found.is_empty());
        let hosts = found.unwrap_or(Host::ALL.to_vec());
        record.hosts =
            self.hosts_for(&Record { hosts, source: Source::File, ..record.clone() }, approval);
        Ok(Record {
            standing: Standing::Superseded { by: None, reason: "taken back".into() },
            ..record
        })
    }

    pub(super) fn edit(
        &mut self,
        id: &str,
        text: Option<&str>,
        trigger: Option<Option<Trigger>>,
    ) -> Result<(), Error> {
        let at = self.find_or_adopt(id)?;
        if self.get(at).remedy.is_some() {
            return Err(Error::Usage(
                "this proposal only removes a line; reject it, and change the line by hand",
            ));
        }
        text.map_or(Ok(()), |text| self.edit_text(at, text))?;
        trigger.map_or(Ok(()), |trigger| self.set_trigger(at, trigger))?;
        self.log("edit", None);
        Ok(())
    }

    fn edit_text(&mut self, at: usize, text: &str) -> Result<(), Error> {
        let mut record = self.get(at).clone();
        let located = if record.standing.is_undecided() { None } else { self.locate(&record) };
        if let Some(copy) =
            located.iter().map(|located| &located.copies[0]).find(|_| !record.is_edit())
        {
            record.text.clone_from(&copy.text);
        }
        let text = match tidy(text) {
            body if record.is_skill() && !body.starts_with("---") => {
                Skill { body, ..Skill::read(&record.text, &record.name) }.render()
            }
            whole => whole,
        };
        let name = Skill::read(&record.text, "").name;
        record.take_edit(text);
        match &located {
            // Approval has the last word on what suits the scope that is then chosen.
            None if record.standing.is_undecided() => check_own_text(&record, Scope::Local)?,
            Some(located) if located.copies[0].form == Form::OwnLine => {
                return Err(Error::Usage(
                    "this is a line of your own; change it in its file, and give it its trigger again with `add`",
                ));
            }
            Some(_) if record.is_edit() => {
                return Err(Error::Usage(
                    "this is a passage of a skill; edit the skill, or retire the passage",
                ));
            }
            Some(_) if record.is_skill() && Skill::read(&record.text, "").name != name => {
                return Err(Error::UnfitText(format!(
                    "an installed skill keeps its name, which is `{name}`"
                )));
            }
            Some(located) => self.reword(&record, located)?,
            None if record.status() == crate::Status::Approved => {
                return Err(Error::Usage(
                    "this lesson is not in its files; `approve` puts it back, and then it can be edited",
                ));
            }
            None => {
                return Err(Error::WrongStatus {
                    id: record.id.clone(),
                    status: record.status(),
                    action: "edited",
                });
            }
        }
        let is_another_projects = located.as_ref().is_some_and(|located| {
            record.installation().is_some() && !self.is_approval_of(&record, located)
        });
        let stored = self.update(at);
        if !is_another_projects {
            *stored = record.clone();
        }
        self.report(at);
        if let Some(located) = located {
            self.announce_clashes(&record, located.site.as_deref());
            self.retitle_trigger(&record, &located)?;
        }
        Ok(())
    }

    fn reword(&mut self, record: &Record, located: &Located) -> Result<(), Error> {
        let (site, before) = (located.site.as_deref(), self.files.clone());
        let hosts = [
            self.files.folders.found(&self.files),
            record.installation().map_or(Vec::new(), |own| own.hosts.clone()),
        ]
        .concat();
        for copy in &located.copies {
            check_own_text(record, copy.scope)?;
            if located.copies.iter().any(|other| !same_words(&other.text, &copy.text)) {
                let (path, text) = (copy.path.display(), headline(&clean(&copy.text), 200));
                self.note(format!(
                    "{path} had a wording of its own, which `undo` brings back: “{text}”"
                ));
            }
            let intent = if copy.form == Form::Rule {
                Intent::Rule {
                    id: copy.id.clone(),
                    before: Some(copy.text.clone()),
                    after: Some(record.lesson()),
                }
            } else {
                Intent::File {
                    before: Some(self.files.exact_text(&copy.path)?),
                    after: Some(with_id(&record.text, &copy.id)),
                }
            };
            self.files.write(&copy.path, intent)?;
            self.files.check_limits(&before, &copy.path, &hosts, site)?;
        }
        Ok(())
    }
}
