//! Finds lessons in the files, and tells which proposal each of them is.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use hermes_core::Host;
use hermes_core::artifact::lesson::{Kind, Scope};
use hermes_core::artifact::outline::Entry;
use hermes_core::artifact::rules::same_words;
use hermes_core::artifact::skill::{Skill, without_id};
use hermes_core::disk::Disk;
use hermes_core::hosts::agent;
use hermes_core::text::terms::Terms;

use super::new_record::id_of;
use super::record::{Installation, Source, Standing};
use super::transaction::{MIN_ID_CHARS, Transaction};
use crate::install::Site;
use crate::{Error, Record, Status, can_be_project, checkout_of, main_checkout, same_project};

/// A rule that has lost its id is still the same with this much of its wording left. It is low,
/// since only rules that are missing from that very file are considered.
const STILL_THE_SAME: f32 = 0.4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Rule,
    Skill,
    /// What an approved edit put into a skill.
    Passage,
    /// A rule that the person wrote, and gave a trigger.
    OwnLine,
}

/// A lesson in one file.
#[derive(Debug, Clone)]
pub(crate) struct Copy {
    pub id: String,
    pub form: Form,
    pub path: PathBuf,
    /// As the file has it, without the id.
    pub text: String,
    pub scope: Scope,
    /// False for a line in our block that has no id and that nobody here approved: an earlier
    /// release may have written it for a teammate, but so may the person.
    pub is_surely_ours: bool,
}

impl Copy {
    pub fn is_skill(&self) -> bool {
        matches!(self.form, Form::Skill | Form::Passage)
    }
}

/// A lesson's copies at one site.
pub(crate) struct Located {
    pub site: Option<PathBuf>,
    pub copies: Vec<Copy>,
}

impl Located {
    pub fn files(&self) -> Vec<PathBuf> {
        self.copies.iter().map(|copy| copy.path.clone()).collect()
    }
}

impl Transaction<'_> {
    /// The checkout that holds a folder, or else the folder itself if that can be a project.
    pub(super) fn checkout(&self, folder: &Path) -> Option<PathBuf> {
        let (folder, user) =
            (self.files.resolve(folder), self.files.resolve(&self.files.folders.user));
        let plain = Some(&*folder).filter(|folder| can_be_project(folder, &user));
        checkout_of(&folder, &user, &self.files).or(plain).map(Path::to_owned)
    }

    /// The checkout that the person is working in.
    pub(crate) fn here(&self) -> Option<PathBuf> {
        self.checkout(self.state.context.directory)
    }

    pub(super) fn project_of(&self, checkout: &Path) -> String {
        main_checkout(checkout, &self.files).to_string_lossy().into_owned()
    }

    pub(super) fn is_checkout_of(&self, checkout: &Path, project: &str) -> bool {
        same_project(&self.project_of(checkout), project, &self.files)
    }

    /// The checkout of a project to work on: the one that the person is in, if it is one.
    pub(super) fn checkout_for(&self, project: &str) -> PathBuf {
        let is_it = |here: &PathBuf| {
            self.files.is_dir(Path::new(project)) && self.is_checkout_of(here, project)
        };
        self.here().filter(is_it).unwrap_or_else(|| project.into())
    }

    /// Where to look for an installation, the likeliest first.
    pub(super) fn sites_of(&self, installation: &Installation) -> Vec<Option<PathBuf>> {
        let Some(project) = &installation.project else { return vec![None] };
        let here = self.here().filter(|here| self.is_checkout_of(here, project));
        let checkouts = [here, installation.checkout.clone(), Some(project.into())];
        self.files
            .distinct(checkouts.into_iter().flatten().collect())
            .into_iter()
            .map(Some)
            .collect()
    }

    /// The person's own folders, the checkout that they are in, and each that has a lesson approved.
    pub(super) fn sites(&self) -> Vec<Option<PathBuf>> {
        let approved = self.records().filter(|(_, record)| record.status() == Status::Approved);
        let installations = approved.filter_map(|(_, record)| record.installation());
        let checkouts = installations
            .flat_map(|own| [own.checkout.clone(), own.project.as_ref().map(PathBuf::from)]);
        let checkouts =
            self.files.distinct(self.here().into_iter().chain(checkouts.flatten()).collect());
        [None].into_iter().chain(checkouts.into_iter().map(Some)).collect()
    }

    pub(super) fn is_installed_at(&self, record: &Record, site: Site) -> bool {
        record.installation().is_some_and(|installation| match (&installation.project, site) {
            (Some(project), Some(checkout)) => self.is_checkout_of(checkout, project),
            (project, site) => project.is_none() && site.is_none(),
        })
    }

    /// The agents that load any of these files.
    pub fn loaders(&self, files: &[PathBuf], site: Site) -> Vec<Host> {
        let loads = |host: &Host| files.iter().any(|file| self.files.loads(*host, file, site));
        Host::ALL.iter().copied().filter(loads).collect()
    }

    /// Every lesson in a site's files, whoever installed it.
    pub(super) fn copies(&self, site: Site) -> Rc<[Copy]> {
        let read = || {
            let rules =
                self.files.rule_files(site).into_iter().flat_map(|path| self.rules_in(&path, site));
            let skills = self
                .files
                .skill_files(site)
                .into_iter()
                .flat_map(|path| self.lessons_in_skill(&path, site));
            let ours = Vec::from_iter(rules.chain(skills));
            let theirs = self.own_lines_with_triggers(site, &ours);
            ours.into_iter().chain(theirs).collect()
        };
        if !self.changed.is_empty() || !self.files.changes.is_empty() {
            return read();
        }
        self.state.copies.borrow_mut().entry(site.map(Path::to_owned)).or_insert_with(read).clone()
    }

    pub(super) fn rules_in(&self, path: &Path, site: Site) -> Vec<Copy> {
        let Some(file) = self.files.file(path) else { return Vec::new() };
        let is_local = Host::ALL.iter().any(|&host| {
            self.files
                .locate(host, agent(host).instructions.local_file.as_slice(), site)
                .iter()
                .any(|own| own == path)
        });
        let scope = scope_of(site, is_local);
        let lessons: Vec<&Entry> = file.outline().lessons().collect();
        let copy = |entry: &&Entry| {
            let id = entry.id.clone().or_else(|| self.owner(entry, &lessons, path, site));
            Copy {
                is_surely_ours: id.is_some(),
                id: id.unwrap_or_else(|| id_of(&entry.text)),
                form: Form::Rule,
                path: path.to_owned(),
                text: entry.text.clone(),
                scope,
            }
        };
        lessons.iter().map(copy).collect()
    }

    /// The proposal behind a rule without an id: one that format 1 wrote, or that was retyped.
    fn owner(&self, entry: &Entry, lessons: &[&Entry], path: &Path, site: Site) -> Option<String> {
        let rules = self
            .records()
            .map(|(_, record)| record)
            .filter(|r| !r.is_skill() && self.is_installed_at(r, site));
        let (approved, retired): (Vec<&Record>, _) =
            rules.partition(|record| record.status() == Status::Approved);
        let was_written_here = |record: &&&Record| {
            let files =
                record.installation().into_iter().flat_map(|installation| &installation.files);
            files.into_iter().any(|file| file.file_name() == path.file_name())
        };
        let by_words = |record: &&&Record| same_words(&record.text, &entry.text);
        let exact = approved
            .iter()
            .filter(was_written_here)
            .chain(&approved)
            .chain(&retired)
            .find(by_words);
        let is_missing = |record: &&&Record| {
            !lessons.iter().any(|other| {
                other.id.as_ref() == Some(&record.id) || same_words(&other.text, &record.text)
            })
        };
        let likeness = |record: &Record| {
            Terms::of(&record.text).likeness(&self.state.stance(&entry.text).terms)
        };
        let reworded = || {
            let candidates = approved.iter().filter(was_written_here).filter(is_missing);
            candidates
                .filter(|record| likeness(record) >= STILL_THE_SAME)
                .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        };
        exact.or_else(reworded).map(|record| record.id.clone())
    }

    fn lessons_in_skill(&self, path: &Path, site: Site) -> Vec<Copy> {
        let (text, id) = without_id(&self.files.lossy_text(path).unwrap_or_default());
        let end =
            Path::new(path.parent().and_then(Path::file_name).unwrap_or_default()).join("SKILL.md");
        let is_namesake = |file: &PathBuf| {
            file.as_os_str().as_encoded_bytes().ends_with(end.as_os_str().as_encoded_bytes())
                && file.ends_with(&end)
        };
        let approved = self.records().map(|(_, record)| record).filter(|record| {
            matches!(&record.standing, Standing::Approved(own) if record.is_skill() && own.files.iter().any(is_namesake))
                && self.is_installed_at(record, site)
        });
        let (edits, skills): (Vec<&Record>, Vec<_>) = approved.partition(|record| record.is_edit());
        let scope = scope_of(site, self.files.is_private_skill(path));
        let copy = |id, form, text| Copy {
            id,
            form,
            path: path.to_owned(),
            text,
            scope,
            is_surely_ours: true,
        };
        // Without an id, only a file that we wrote is ours; a namesake in another folder is not.
        let wrote_it = |record: &&&Record| {
            record.installation().is_some_and(|own| {
                own.files.iter().any(|file| {
                    let relative =
                        own.checkout.as_ref().and_then(|root| file.strip_prefix(root).ok());
                    self.files.is_same_file(
                        &site.zip(relative).map_or(file.clone(), |(root, file)| root.join(file)),
                        path,
                    )
                })
            })
        };
        let id = id.or_else(|| skills.iter().find(wrote_it).map(|record| record.id.clone()));
        let passages = edits.iter().map(|edit| copy(edit.id.clone(), Form::Passage, edit.lesson()));
        let passages = Vec::from_iter(passages.filter(|passage| text.contains(&passage.text)));
        id.map(|id| copy(id, Form::Skill, text.clone())).into_iter().chain(passages).collect()
    }

    pub(super) fn located_at(&self, id: &str, site: Site) -> Option<Located> {
        let copies = Vec::from_iter(self.copies(site).iter().filter(|copy| copy.id == id).cloned());
        (!copies.is_empty()).then(|| Located { site: site.map(Path::to_owned), copies })
    }

    /// Where a proposal is in the files, whatever the database believes of it.
    pub(super) fn locate(&self, record: &Record) -> Option<Located> {
        let recorded = record.installation().map(|installation| self.sites_of(installation));
        let proposed = || vec![None, record.project.as_ref().map(PathBuf::from)];
        // A clone or a moved folder has the same ids, and the person means the one that they are in.
        let mut sites = self.here().map(Some).into_iter().chain(recorded.unwrap_or_else(proposed));
        sites.find_map(|site| self.located_at(&record.id, site.as_deref()))
    }

    /// Whether a lesson's copies are those that were approved, also if their project has moved.
    pub(super) fn is_approval_of(&self, record: &Record, located: &Located) -> bool {
        let project = record.installation().and_then(|installation| installation.project.as_ref());
        let has_moved = located.site.is_some()
            && project.is_some_and(|project| !self.files.is_dir(Path::new(project)));
        has_moved || self.is_installed_at(record, located.site.as_deref())
    }

    /// A proposal by its id, or a lesson in the files by its id or its skill's name.
    pub fn find_or_adopt(&mut self, name: &str) -> Result<usize, Error> {
        let unknown = match self.find(name) {
            Err(unknown @ Error::NotFound(_)) => unknown,
            found => return found,
        };
        let is_named = |copy: &&Copy| {
            (name.len() >= MIN_ID_CHARS && copy.id.starts_with(name))
                || (copy.form == Form::Skill && Skill::read(&copy.text, "").name == name)
        };
        let mut sites = self.sites();
        sites.sort_by_key(|site| *site != self.here());
        let named = |site: &Option<PathBuf>| {
            let id = self.copies(site.as_deref()).iter().find(is_named)?.id.clone();
            self.located_at(&id, site.as_deref())
        };
        sites.iter().find_map(named).map(|located| self.adopt(&located)).ok_or(unknown)
    }

    /// The proposal behind a lesson in the files, which is made if someone else installed it.
    pub(super) fn adopt(&mut self, located: &Located) -> usize {
        let copy = &located.copies[0];
        self.position(&copy.id).unwrap_or_else(|| self.insert(self.record_for(located)))
    }

    pub(super) fn record_for(&self, located: &Located) -> Record {
        let (copy, installation) = (&located.copies[0], self.installation_for(located));
        let kind = if copy.is_skill() { Kind::Workflow } else { Kind::Principle };
        let mut record = Record::blank(
            copy.id.clone(),
            kind,
            Source::File,
            "installed".into(),
            installation.time,
        );
        record.take_edit(format!("{}\n", copy.text.trim_end()));
        record.is_own_line = copy.form == Form::OwnLine;
        (record.scope, record.hosts, record.project) =
            (copy.scope, installation.hosts.clone(), installation.project.clone());
        Record { standing: Standing::Approved(installation), ..record }
    }

    /// An installation that is known only from the files.
    pub(super) fn installation_for(&self, located: &Located) -> Installation {
        let (site, files) = (located.site.as_deref(), located.files());
        let (loaders, found) = (self.loaders(&files, site), self.files.folders.found(&self.files));
        let used = Vec::from_iter(loaders.iter().copied().filter(|host| found.contains(host)));
        Installation {
            time: self.state.context.now,
            scope: located.copies[0].scope,
            project: site.map(|checkout| self.project_of(checkout)),
            hosts: [used, loaders]
                .into_iter()
                .find(|hosts| !hosts.is_empty())
                .unwrap_or(Host::ALL.to_vec()),
            checkout: located.site.clone(),
            files,
            added: Vec::new(),
        }
    }
}

fn scope_of(site: Site, is_local: bool) -> Scope {
    match (site, is_local) {
        (None, _) => Scope::User,
        (Some(_), true) => Scope::Local,
        (Some(_), false) => Scope::Project,
    }
}
