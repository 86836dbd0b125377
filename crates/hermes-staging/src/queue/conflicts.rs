//! Finds the rules that a lesson contradicts, in the files as they are, and removes them.

use std::path::{Path, PathBuf};

use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::outline::{Entry, Form};
use hermes_core::artifact::rules::same_words;
use hermes_core::artifact::skill::{Skill, without_id};
use hermes_core::conversation::speech::sentences;
use hermes_core::disk::Disk;
use hermes_core::text::{clean, decode, headline, one_line};

use super::installed::Copy;
use super::record::Opposition;
use super::transaction::Transaction;
use crate::install::Site;
use crate::install::change::Intent;
use crate::{Conflict, Error, Record};

/// A model's word about two texts still counts while each keeps this much of its wording.
const CLAIM_STILL_FITS: f32 = 0.6;

/// Stands in a note where a lesson has its id.
pub(super) const OWN_LINE: &str = "Your line";

const QUOTED_CHARS: usize = 100;

/// A text in a file that a lesson contradicts.
#[derive(Clone)]
pub(super) struct Clash {
    pub path: PathBuf,
    pub site: Option<PathBuf>,
    /// The statement.
    pub text: String,
    /// The lesson that it is, or is a line of.
    pub lesson: Option<Copy>,
    /// What removing the person's own statement takes: its lines, and the index of the first.
    own_lines: Option<(String, usize)>,
    /// False if only a sentence or one case of it is contradicted, so that the rest may well still hold.
    pub is_whole: bool,
}

/// The rules in a text: its lines if each is a sentence, as after a merge, and else all of it.
pub(super) fn statements(text: &str) -> Vec<&str> {
    let is_sentence = |line: &str| line.trim_end().ends_with(['.', '!', '。', '！']);
    if text.lines().all(is_sentence) { text.lines().collect() } else { vec![text] }
}

/// The removal of lines from a file, as a diff.
pub(super) fn removal(path: &Path, lines: &str, index: usize) -> String {
    let (name, count) = (path.display(), lines.lines().count());
    let removed: String = clean(lines).lines().map(|line| format!("-{line}\n")).collect();
    format!("--- {name}\n+++ {name}\n@@ -{},{count} +{index},0 @@\n{removed}", index + 1)
}

impl Clash {
    pub fn as_conflict(&self, is_replaced: bool) -> Conflict {
        let diff = self.own_lines.as_ref().map(|(lines, index)| removal(&self.path, lines, *index));
        let lesson = self.lesson.as_ref().map(|copy| copy.id.clone());
        Conflict {
            text: clean(&self.text),
            path: Some(self.path.clone()),
            lesson,
            diff,
            is_replaced,
        }
    }

    pub fn can_be_removed(&self) -> bool {
        self.own_lines.is_some()
            || self.lesson.as_ref().is_some_and(|copy| copy.form == super::installed::Form::Rule)
    }

    /// Tells the person that it stays, and how it could go. `id` is the lesson that contradicts it.
    pub fn staying(&self, id: &str) -> String {
        let remedy = match &self.lesson {
            Some(copy) => format!(" `retire {}` removes that.", copy.id),
            None if id == OWN_LINE => String::new(),
            None if self.can_be_removed() => {
                format!(" `approve {id} --replace` removes that line.")
            }
            None => " More stands with it, so change it by hand.".to_owned(),
        };
        let text = headline(&clean(&self.text), QUOTED_CHARS);
        format!("{id} contradicts “{text}”, which stays in {}.{remedy}", self.path.display())
    }
}

impl Transaction<'_> {
    /// Whether a statement contradicts any of `own`: wholly, in one of its sentences, or not.
    pub(super) fn opposition(
        &self,
        own: &[&str],
        claims: &[&Opposition],
        other: &str,
    ) -> Option<bool> {
        let stance = |text: &str| self.state.stance(text);
        let opposes = |text: &str| own.iter().any(|own| stance(own).opposes(&stance(text)));
        let is_claimed = |claim: &&Opposition| {
            let lines = statements(&claim.other);
            let closeness = |line: &&&str| stance(line).terms.likeness(&stance(&claim.own).terms);
            let meant = lines.iter().max_by(|a, b| closeness(a).total_cmp(&closeness(b)));
            meant.is_some_and(|meant| self.is_still(meant, other))
        };
        if own.iter().any(|own| same_words(own, other)) {
            None
        } else if opposes(other) || claims.iter().any(is_claimed) {
            Some(true)
        } else {
            let is_several = other
                .trim_end()
                .trim_end_matches(['.', '!', '。', '！'])
                .contains(['.', '!', '。', '！']);
            (is_several && sentences(&one_line(other)).into_iter().any(opposes)).then_some(false)
        }
    }

    fn is_still(&self, was: &str, is: &str) -> bool {
        let (was, is) = (self.state.stance(was), self.state.stance(is));
        was.terms.likeness(&is.terms) >= CLAIM_STILL_FITS && !was.opposes(&is)
    }

    fn standing_claims<'r>(&self, record: &'r Record, lesson: &str) -> Vec<&'r Opposition> {
        let still_says = |claim: &&Opposition| {
            statements(lesson).into_iter().chain([lesson]).any(|own| self.is_still(&claim.own, own))
        };
        record.oppositions.iter().filter(still_says).collect()
    }

    /// Whether one proposal contradicts another.
    pub(super) fn contradicts(&self, record: &Record, other: &Record) -> bool {
        let (lesson, theirs) = (record.lesson(), other.lesson());
        let claims = self.standing_claims(record, &lesson);
        statements(&theirs)
            .iter()
            .any(|text| self.opposition(&statements(&lesson), &claims, text) == Some(true))
    }

    /// Where the rules are that would be loaded along with a lesson at `site`, and those of the
    /// projects that it was learned in.
    pub(super) fn neighbours(&self, record: &Record, site: Site) -> Vec<Option<PathBuf>> {
        let learned_in = record.projects().into_iter().filter(|project| {
            Path::new(project).is_absolute()
                && !site.is_some_and(|site| self.is_checkout_of(site, project))
        });
        let mut projects: Vec<PathBuf> = site
            .map(Path::to_owned)
            .into_iter()
            .chain(learned_in.map(|project| self.checkout_for(project)))
            .collect();
        if site.is_none() {
            projects.extend(self.sites().into_iter().flatten());
        }
        self.files.distinct(projects).into_iter().map(Some).chain([None]).collect()
    }

    /// Everything that any agent loads at these sites and that a lesson contradicts.
    pub(super) fn clashes(&self, record: &Record, sites: &[Option<PathBuf>]) -> Vec<Clash> {
        let lesson_text = record.lesson();
        let (own, claims) = (statements(&lesson_text), self.standing_claims(record, &lesson_text));
        let mut clashes: Vec<Clash> = Vec::new();
        for site in sites {
            for path in self.files.loaded_by_any(site.as_deref()) {
                let Some(file) = self.files.file(&path) else { continue };
                let is_seen =
                    clashes.iter().any(|clash| self.files.is_same_file(&clash.path, &path));
                for entry in file
                    .outline()
                    .entries
                    .iter()
                    .filter(|entry| !is_seen && entry.form != Form::Code)
                {
                    // One line cannot be taken out of the person's list item without breaking it.
                    let parts = if entry.form == Form::Item {
                        vec![&*entry.text]
                    } else {
                        statements(&entry.text)
                    };
                    for (line, text) in parts.iter().enumerate() {
                        let Some(is_whole) = self.opposition(&own, &claims, text) else { continue };
                        let is_exception = |own: &&str| {
                            self.state.stance(own).is_exception_to(&self.state.stance(text))
                        };
                        let is_whole =
                            is_whole && !(claims.is_empty() && own.iter().all(is_exception));
                        let lesson = self.lesson_behind(entry, &path, site.as_deref());
                        let own_lines = (lesson.is_none()
                            && self.is_only_about(&lesson_text, text))
                        .then(|| lines_of(&file.bytes, entry, (parts.len() > 1).then_some(line)))
                        .flatten();
                        let (path, site, text) = (path.clone(), site.clone(), (*text).to_owned());
                        clashes.push(Clash { path, site, text, lesson, own_lines, is_whole });
                    }
                }
            }
            clashes.extend(self.claimed_skills(&claims, site.as_deref()));
        }
        clashes.retain(|clash| clash.lesson.as_ref().is_none_or(|copy| copy.id != record.id));
        clashes
    }

    /// Whether each sentence of a statement is on a lesson's subject, so that it can go as a whole.
    fn is_only_about(&self, lesson: &str, statement: &str) -> bool {
        let (subject, statement) = (self.state.stance(lesson), one_line(statement));
        let sentences = sentences(&statement);
        sentences.len() == 1
            || sentences.iter().all(|text| self.state.stance(text).terms.shared(&subject.terms) > 0)
    }

    pub(super) fn lesson_behind(&self, entry: &Entry, path: &Path, site: Site) -> Option<Copy> {
        let own_files = self.files.rule_files(site);
        let path = own_files
            .iter()
            .find(|own| entry.form == Form::Lesson && self.files.is_same_file(own, path))?;
        self.rules_in(path, site).into_iter().find(|copy| copy.text == entry.text)
    }

    /// Code cannot tell what a whole skill asks for, so only a model's word counts against one.
    fn claimed_skills(&self, claims: &[&Opposition], site: Site) -> Vec<Clash> {
        let files = if claims.is_empty() { Vec::new() } else { self.files.skill_files(site) };
        let clash = |path: PathBuf| {
            let text = Skill::read(&without_id(&self.files.lossy_text(&path).ok()?).0, "").body;
            claims.iter().find(|claim| self.is_still(&claim.other, &text))?;
            let lesson = self.copies(site).iter().find(|copy| copy.path == path).cloned();
            Some(Clash {
                path,
                site: site.map(Path::to_owned),
                text,
                lesson,
                own_lines: None,
                is_whole: false,
            })
        };
        files.into_iter().filter_map(clash).collect()
    }

    /// Whether a lesson at `site` speaks for every place where the other text holds. One project's
    /// exception leaves a general rule alone, and a general rule leaves other projects' exceptions.
    pub(super) fn speaks_for(
        &self,
        record: &Record,
        scope: Scope,
        site: Site,
        clash: &Clash,
    ) -> bool {
        match (site, clash.site.as_deref()) {
            (None, None) => true,
            (None, Some(theirs)) => {
                record.projects().iter().any(|project| self.is_checkout_of(theirs, project))
            }
            (Some(_), None) => false,
            (Some(own), Some(theirs)) => {
                let is_local = clash.lesson.as_ref().is_some_and(|copy| copy.scope == Scope::Local);
                self.files.is_same_file(own, theirs) && (scope == Scope::Project || is_local)
            }
        }
    }

    /// Takes a contradicted statement out of its file. A lesson goes on with its other lines.
    pub(super) fn remove_clash(
        &mut self,
        clash: &Clash,
        by: &Record,
        force: bool,
    ) -> Result<(), Error> {
        let site = clash.site.as_deref();
        self.files.check_target(&clash.path, site, force)?;
        let Some(lesson) = &clash.lesson else {
            if let Some((lines, index)) = clash.own_lines.clone() {
                self.files.remove_lines(&clash.path, lines, index)?;
                let text = headline(&clean(&clash.text), QUOTED_CHARS);
                self.note(format!(
                    "{} replaces your line “{text}” in {}, which it contradicts.",
                    by.id,
                    clash.path.display()
                ));
            }
            return Ok(());
        };
        let Some(located) = self.located_at(&lesson.id, site) else { return Ok(()) };
        let Some(copy) = located.copies.iter().find(|copy| copy.path == lesson.path) else {
            return Ok(());
        };
        let at = self.adopt(&located);
        let is_said =
            |line: &&str| *line == clash.text || by.text.lines().any(|own| same_words(own, line));
        let rest = Vec::from_iter(statements(&copy.text).into_iter().filter(|line| !is_said(line)));
        let after = Some(rest.join("\n")).filter(|rest| !rest.is_empty());
        let (id, before) = (copy.id.clone(), Some(copy.text.clone()));
        self.files.write(&copy.path, Intent::Rule { id, before, after: after.clone() })?;
        let what = if after.is_some() { "a line of " } else { "" };
        self.note(format!(
            "{} replaces {what}{}, “{}”, which it contradicts. To have both, `undo` and repeat with `--keep-both`.",
            by.id,
            copy.id,
            headline(&clean(&clash.text), QUOTED_CHARS)
        ));
        match after {
            Some(rest) => self.update(at).take_edit(rest + "\n"),
            None if self.located_at(&copy.id, site).is_none() => self.mark_retired(at, &located)?,
            None => drop(self.update(at)),
        }
        Ok(())
    }

    /// Says what a lesson that stands in the files at `site` contradicts there.
    pub(super) fn announce_clashes(&mut self, record: &Record, site: Site) {
        for clash in self.clashes(record, &self.neighbours(record, site)) {
            self.note(clash.staying(&record.id));
        }
        self.inner_clashes(record).into_iter().for_each(|note| self.note(note));
    }

    /// Notes on the lines of one rule that contradict each other, as they can after a merge.
    pub(super) fn inner_clashes(&self, record: &Record) -> Vec<String> {
        let lines = if record.is_skill() { Vec::new() } else { statements(record.text.trim()) };
        let opposes_an_earlier =
            |at: &usize| self.opposition(&lines[..*at], &[], lines[*at]).is_some();
        let note = |at: usize| {
            let line = headline(&clean(lines[at]), QUOTED_CHARS);
            format!(
                "“{line}” contradicts an earlier line of {0}; `edit {0}` takes one out.",
                record.id
            )
        };
        (1..lines.len()).filter(opposes_an_earlier).map(note).collect()
    }
}

/// An entry's lines, or only one of them, with the index of the first. `None` if they cannot be
/// kept for undo, or if a sublist hangs on them.
pub(super) fn lines_of(file: &[u8], entry: &Entry, only: Option<usize>) -> Option<(String, usize)> {
    let source = std::str::from_utf8(file.get(entry.lines.clone())?).ok()?;
    let index =
        decode(&file[..entry.lines.start]).0.matches('\n').count() + only.unwrap_or_default();
    let lines = only.map_or(Some(source), |line| source.split_inclusive('\n').nth(line))?;
    let indent = |text: &[u8]| text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let has_sublist = indent(&file[entry.lines.end..]) > indent(source.as_bytes());
    (!has_sublist && !hermes_core::redact::holds_secret(lines)).then(|| (lines.to_owned(), index))
}
