//! What is wrong with the instruction files, ours or not, as far as the files alone show.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::outline::{Entry, Form};
use hermes_core::artifact::rules::same_words;
use hermes_core::artifact::skill::Skill;
use hermes_core::conversation::speech::sentences;
use hermes_core::disk::Disk;
use hermes_core::hosts::agent;
use hermes_core::text::stance::negates;
use hermes_core::text::{clean, counted, decode, estimate_tokens, headline, named_paths};
use hermes_core::trigger::{Trigger, file as triggers};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conflicts::lines_of;
use super::new_record::id_of;
use super::transaction::Transaction;
use crate::install::Site;
use crate::install::loading::Reader;

/// A shorter text, such as "For example:", is said twice without harm.
const MIN_TERMS: usize = 2;

/// What kind of fault an audit has found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FlawKind {
    /// An agent reads a rule twice.
    Duplicate,
    /// It reads two that cannot both hold.
    Conflict,
    /// A rule names a path that is not there.
    MissingPath,
    /// An agent does not load a file.
    NotLoaded,
    /// It loads only a part of one.
    CutShort,
    /// A file cannot be read as what it should be.
    Damaged,
    /// History shows a rule being broken.
    Broken,
    /// History shows a command failing that a rule asks for.
    CausesFailure,
}

/// A rule, a paragraph or a block of code in an instruction file.
#[derive(Debug, Clone)]
pub struct Statement {
    /// Its file.
    pub path: PathBuf,
    /// Its first line, from 1.
    pub line: usize,
    /// What it says.
    pub text: String,
    /// Whether it is a numbered step, or stands under a heading that forbids. Code cannot tell what
    /// either says by itself.
    pub is_dependent: bool,
    /// Whether it is a block of code.
    pub is_code: bool,
    /// The lesson that it is, or else the id under which its repeats are recorded.
    pub id: String,
    /// Whether that is a lesson of ours.
    pub is_lesson: bool,
    pub(super) site: Option<PathBuf>,
    /// Its lines and the index of the first, if it can be taken out by itself.
    pub(super) lines: Option<(String, usize)>,
    /// A bit for each generation of an agent that loads it.
    readers: u64,
}

impl Statement {
    /// Whether some agent reads both.
    pub fn is_read_with(&self, other: &Self) -> bool {
        self.readers & other.readers != 0
    }

    /// Its start and its place.
    pub fn cited(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().display();
        format!("“{}” ({name}, line {})", headline(&clean(&self.text), 90), self.line)
    }
}

/// A fault, and what could be done about it.
#[derive(Debug, Clone)]
pub struct Flaw {
    /// What kind it is.
    pub kind: FlawKind,
    /// What is wrong, in a sentence or two.
    pub text: String,
    /// The files that it is in.
    pub files: Vec<PathBuf>,
    /// The statement to remove or, with a trigger, to give that.
    pub remedy: Option<(Statement, Option<Trigger>)>,
}

impl Flaw {
    /// A contradiction, in which the later word stands. A project's exception leaves a general rule alone.
    pub fn conflict(earlier: &Statement, later: &Statement, why: &str) -> Self {
        let text = format!("{} contradicts {}.{why}", earlier.cited(), later.cited());
        let mut flaw = Self::of(FlawKind::Conflict, text, &[earlier, later]);
        flaw.remedy.take_if(|_| earlier.site != later.site);
        flaw
    }

    /// A fault of some statements, of which the first would have to go.
    pub fn of(kind: FlawKind, text: String, statements: &[&Statement]) -> Self {
        let mut files = Vec::from_iter(statements.iter().map(|own| own.path.clone()));
        files.dedup();
        let first = statements.first().map(|own| (*own).clone());
        let which = if statements.len() > 1 { "the first" } else { "it" };
        let retire = first
            .iter()
            .filter(|own| own.is_lesson)
            .map(|own| format!(" `retire {}` removes {which}.", own.id));
        let text = text + &retire.collect::<String>();
        Self {
            kind,
            text,
            files,
            remedy: first.filter(|own| own.lines.is_some()).map(|own| (own, None)),
        }
    }
}

/// What instructions and the descriptions of skills add to one agent's every request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PromptCost {
    /// The agent.
    pub host: Host,
    /// An estimate of the tokens.
    pub tokens: u64,
    /// The instruction files that it loads.
    pub files: Vec<PathBuf>,
    /// The number of skills that it lists.
    pub skills: usize,
}

/// The instruction files of a checkout and of the person.
#[derive(Debug, Clone)]
pub struct Inspection {
    /// The checkout; `None` outside any.
    pub checkout: Option<PathBuf>,
    /// All that an agent loads there.
    pub statements: Vec<Statement>,
    /// What is wrong.
    pub flaws: Vec<Flaw>,
    /// What it costs.
    pub costs: Vec<PromptCost>,
}

fn is_dependent(file: &[u8], item: &Entry) -> bool {
    let (above, own) = file.split_at(item.lines.start.min(file.len()));
    let mut lines = above.rsplit(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let heading =
        lines.find(|line| line.starts_with(b"#") || line.ends_with(b":") || line.ends_with(b":**"));
    own.trim_ascii_start().first().is_some_and(u8::is_ascii_digit)
        || heading.is_some_and(|line| negates(&decode(line).0) && !negates(&item.text))
}

impl Transaction<'_> {
    pub fn inspect(&self, folder: &Path) -> Inspection {
        let (checkout, found) = (self.checkout(folder), self.files.folders.found(&self.files));
        let hosts = if found.is_empty() { Host::ALL.to_vec() } else { found.clone() };
        let sites = Vec::from_iter([None].into_iter().chain(checkout.as_deref().map(Some)));
        let statements = self.statements(&hosts, &sites);
        let mut flaws = self.flaws_between(&statements);
        flaws.extend(self.missing_paths(&statements));
        for site in &sites {
            flaws.extend(self.unloaded(&found, *site));
            flaws.extend(self.damaged(*site));
        }
        let mut costs = Vec::from_iter(hosts.iter().map(|host| self.cost(*host, &sites)));
        costs.retain(|cost| cost.tokens > 0);
        Inspection { checkout, statements, flaws, costs }
    }

    fn statements(&self, hosts: &[Host], sites: &[Site]) -> Vec<Statement> {
        let mut files: Vec<(PathBuf, Site, u64)> = Vec::new();
        for (site, (bit, reader)) in
            sites.iter().flat_map(|site| Reader::of(hosts).enumerate().map(move |own| (*site, own)))
        {
            for path in self.files.loaded(reader, site) {
                match files.iter_mut().find(|(known, ..)| self.files.is_same_file(known, &path)) {
                    Some((.., readers)) => *readers |= 1 << bit,
                    None => files.push((path, site, 1 << bit)),
                }
            }
        }
        let mut statements = Vec::new();
        for (path, site, readers) in files {
            let (Some(file), lessons) = (self.files.file(&path), self.rules_in(&path, site)) else {
                continue;
            };
            for entry in &file.outline().entries {
                let lesson = lessons
                    .iter()
                    .find(|copy| entry.form == Form::Lesson && copy.text == entry.text);
                let is_removable = entry.form == Form::Item && !file.outline().is_generated;
                statements.push(Statement {
                    path: path.clone(),
                    line: file
                        .bytes
                        .iter()
                        .take(entry.lines.start)
                        .filter(|byte| **byte == b'\n')
                        .count()
                        + 1,
                    text: entry.text.clone(),
                    is_dependent: entry.form == Form::Item && is_dependent(&file.bytes, entry),
                    is_code: entry.form == Form::Code,
                    id: lesson.map_or_else(|| id_of(&entry.text), |copy| copy.id.clone()),
                    is_lesson: lesson.is_some(),
                    site: site.map(Path::to_owned),
                    lines: is_removable.then(|| lines_of(&file.bytes, entry, None)).flatten(),
                    readers,
                });
            }
        }
        statements
    }

    fn flaws_between(&self, statements: &[Statement]) -> Vec<Flaw> {
        let stances = statements
            .iter()
            .filter(|own| !own.is_code && !own.is_dependent && !own.text.ends_with(':'))
            .map(|own| (own, self.state.stance(&own.text)));
        let rules = Vec::from_iter(stances.filter(|(_, stance)| stance.terms.len() >= MIN_TERMS));
        let mut flaws = Vec::new();
        for (at, (later, stance)) in rules.iter().enumerate() {
            let related = rules[..at].iter().filter(|(earlier, own)| {
                // Approval has said so where one lesson had to go into two files.
                let is_its_copy =
                    later.is_lesson && earlier.id == later.id && earlier.path != later.path;
                !is_its_copy && earlier.is_read_with(later) && own.terms.shared(&stance.terms) > 0
            });
            for (earlier, own) in related {
                if same_words(&earlier.text, &later.text)
                    || (own.key() == stance.key() && own.is_said_by(stance) && !own.opposes(stance))
                {
                    let mut flaw = Flaw::of(
                        FlawKind::Duplicate,
                        format!("{} repeats {}.", later.cited(), earlier.cited()),
                        &[later, earlier],
                    );
                    // Teammates, or an agent that loads only this file, would be left without it.
                    flaw.remedy.take_if(|_| later.path != earlier.path);
                    flaws.push(flaw);
                    break;
                } else if self.opposition(&[&later.text], &[], &earlier.text).is_some() {
                    flaws.push(Flaw::conflict(earlier, later, ""));
                }
            }
        }
        flaws
    }

    fn missing_paths(&self, statements: &[Statement]) -> Vec<Flaw> {
        let (all_files, mut flaws) = (OnceCell::new(), Vec::new());
        for statement in statements.iter().filter(|own| !own.is_code) {
            let is_missing = |written: &&str| match (written.strip_prefix("~/"), &statement.site) {
                (Some(rest), _) => !self.exists(&self.files.folders.user.join(rest)),
                (None, None) => false,
                (None, Some(root)) => {
                    // What git ignores is often made by a build, and a rule may mean a subfolder's file.
                    let ignored =
                        self.files.lossy_text(&root.join(".gitignore")).unwrap_or_default();
                    let is_ignored = |part| {
                        ignored.lines().any(|line| line.trim().trim_matches(['/', '*']) == part)
                    };
                    let is_deeper =
                        |file: &PathBuf| file.ancestors().any(|path| path.ends_with(written));
                    !self.exists(&root.join(written))
                        && !self.exists(&statement.path.with_file_name(written))
                        && !written.split('/').filter(|part| !part.is_empty()).any(is_ignored)
                        && !all_files
                            .get_or_init(|| self.files.files_under(root, ""))
                            .iter()
                            .any(is_deeper)
                }
            };
            // "Do not create…" is kept if the path is not there.
            let mut named = named_paths(&statement.text);
            named.retain(|path| {
                statement.text.split_once(path).is_none_or(|(before, _)| {
                    !negates(before.rsplit(". ").next().unwrap_or(before))
                })
            });
            if let Some(path) = named.iter().copied().find(is_missing) {
                let text =
                    format!("{} names {}, which is not there.", statement.cited(), clean(path));
                let mut flaw = Flaw::of(FlawKind::MissingPath, text, &[statement]);
                let says_more = sentences(&statement.text).len() > 1
                    || self.state.stance(&statement.text).enumerates();
                flaw.remedy.take_if(|_| {
                    statement.is_dependent || says_more || !named.iter().all(is_missing)
                });
                flaws.push(flaw);
            }
        }
        flaws
    }

    fn exists(&self, path: &Path) -> bool {
        self.files.is_file(path) || self.files.is_dir(path)
    }

    fn unloaded(&self, hosts: &[Host], site: Site) -> Vec<Flaw> {
        let mut flaws: Vec<Flaw> = Vec::new();
        for reader in Reader::of(hosts) {
            let loaded = Vec::from_iter(
                self.files
                    .loaded(reader, site)
                    .into_iter()
                    .filter_map(|path| Some((self.files.file(&path)?, path))),
            );
            let mut found = |kind, path: &Path, what: String| {
                let text = format!("{} {what}", agent(reader.host).title);
                if !flaws.iter().any(|flaw| flaw.text == text) {
                    flaws.push(Flaw { kind, text, files: vec![path.to_owned()], remedy: None });
                }
            };
            for (file, path) in &loaded {
                let lost = Vec::from_iter(
                    file.outline()
                        .entries
                        .iter()
                        .filter_map(|entry| reader.misses(file, entry, site)),
                );
                if let Some(why) = reader.refuses(file) {
                    found(
                        FlawKind::NotLoaded,
                        path,
                        format!("reads nothing of {}: it {why}.", path.display()),
                    );
                } else if let Some(why) = lost.first() {
                    found(
                        FlawKind::CutShort,
                        path,
                        format!(
                            "misses {} of {}: it {why}.",
                            counted(lost.len(), "passage"),
                            path.display()
                        ),
                    );
                }
            }
            let own = self.files.locate(reader.host, &reader.edition.files.concat(), site);
            let candidates =
                if loaded.is_empty() && site.is_some() { self.files.rule_files(site) } else { own };
            let is_for_one_agent = |path: &PathBuf| {
                let local = |host: &Host| {
                    self.files.locate(*host, agent(*host).instructions.local_file.as_slice(), site)
                };
                Host::ALL
                    .iter()
                    .filter(|host| **host != reader.host)
                    .flat_map(local)
                    .any(|own| own == *path)
            };
            for path in candidates.into_iter().filter(|path| !is_for_one_agent(path)) {
                let Some(file) = self.files.file(&path) else { continue };
                let is_read = |text: &str| {
                    loaded.iter().any(|(own, _)| {
                        own.outline().entries.iter().any(|entry| entry.text == text)
                    })
                };
                let is_import = |text: &str| text.starts_with('@') && !text.contains(' ');
                if file
                    .outline()
                    .entries
                    .iter()
                    .any(|entry| !is_read(&entry.text) && !is_import(&entry.text))
                {
                    let instead = loaded.first().map(|(_, other)| {
                        format!(", because it loads {} in its place", other.display())
                    });
                    found(
                        FlawKind::NotLoaded,
                        &path,
                        format!("does not load {}{}.", path.display(), instead.unwrap_or_default()),
                    );
                }
            }
        }
        flaws
    }

    pub(crate) fn damaged(&self, site: Site) -> Vec<Flaw> {
        let fault_of =
            |path: PathBuf| Some((self.files.file(&path)?.outline().fault?.to_string(), path));
        let mut faults =
            Vec::from_iter(self.files.rule_files(site).into_iter().filter_map(fault_of));
        if let Some((file, path)) =
            site.map(triggers::path).and_then(|path| Some((self.files.file(&path)?, path)))
        {
            let entries = file.triggers().iter().flatten().filter_map(|(id, entry)| match entry {
                Err(cause) => Some(format!("[{id}]: {cause}")),
                Ok(_) => self
                    .located_at(id, site)
                    .is_none()
                    .then(|| format!("[{id}]: no file has its lesson, so it does nothing")),
            });
            faults.extend(
                file.triggers()
                    .clone()
                    .err()
                    .into_iter()
                    .chain(entries)
                    .map(|cause| (cause, path.clone())),
            );
        }
        let flaw = |(cause, path): (String, PathBuf)| Flaw {
            kind: FlawKind::Damaged,
            text: clean(&format!("{} needs mending: {cause}.", path.display())),
            files: vec![path],
            remedy: None,
        };
        faults.into_iter().map(flaw).collect()
    }

    /// Of the generation of the agent that pays most.
    fn cost(&self, host: Host, sites: &[Site]) -> PromptCost {
        let tokens_of = |path: &PathBuf| {
            self.files.file(path).map_or(0, |file| estimate_tokens(&decode(&file.bytes).0))
        };
        let loaded = |reader| {
            self.files
                .distinct(sites.iter().flat_map(|site| self.files.loaded(reader, *site)).collect())
        };
        let files = Reader::of(&[host])
            .map(loaded)
            .max_by_key(|files| files.iter().map(tokens_of).sum::<u64>())
            .unwrap_or_default();
        let listed = |site: &Site| {
            Vec::from_iter(
                self.files
                    .skill_files(*site)
                    .into_iter()
                    .filter(|path| self.files.finds_skill(host, path, *site)),
            )
        };
        let skills = Vec::from_iter(
            sites
                .iter()
                .flat_map(listed)
                .map(|path| Skill::read(&self.files.lossy_text(&path).unwrap_or_default(), "")),
        );
        let descriptions = skills
            .iter()
            .map(|skill| estimate_tokens(&format!("{}: {}", skill.name, skill.description)));
        PromptCost {
            host,
            tokens: files.iter().map(tokens_of).chain(descriptions).sum(),
            files,
            skills: skills.len(),
        }
    }
}
