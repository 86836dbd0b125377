//! Chooses the folders for a skill: the fewest that reach every chosen agent.

use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::lesson::Scope;
use hermes_core::artifact::skill::{Skill, with_id};
use hermes_core::disk::Disk;
use hermes_core::hosts::agent;

use super::change::Intent;
use super::draft::Draft;
use super::rule_places::{Placed, Wish, best_subset};
use crate::Error;

/// A skill for one person lies among the team's, in a folder that git ignores.
const IGNORE_ALL: &str = "# This skill is one person's.\n*\n";

impl<'a> Draft<'a> {
    pub fn place_skill(&self, wish: Wish) -> Result<Placed<'a>, Error> {
        let (name, site) = (Skill::read(wish.text, "").name, wish.site);
        let finds = |host, files: &[PathBuf]| {
            files.iter().filter(|file| self.finds_skill(host, file, site)).count()
        };
        let lacking = Vec::from_iter(
            wish.hosts.iter().copied().filter(|host| finds(*host, wish.present) == 0),
        );
        let mut candidates = Vec::new();
        for &host in &lacking {
            let how = agent(host).skills.opt_in.as_ref().map_or("", |opt_in| opt_in.how).to_owned();
            let own = self.skill_folders(host, site).into_iter().next();
            let own =
                own.ok_or(Error::NoSuchScope { host, scope: wish.scope, what: "skills", how })?;
            candidates.push(own.join(&name).join("SKILL.md"));
        }
        let added = best_subset(&self.distinct(candidates), |files| {
            let reaches = lacking.iter().all(|host| finds(*host, files) > 0);
            Ok(reaches.then(|| (files.len(), files.to_vec())))
        })?;
        // Agents refuse or shadow two skills of one name, wherever they find them.
        let is_namesake = |file: &PathBuf| {
            file.ends_with(Path::new(&name).join("SKILL.md"))
                && lacking.iter().any(|host| self.finds_skill(*host, file, site))
        };
        if let Some(taken) = self.skill_files(site).into_iter().find(is_namesake) {
            return Err(Error::Occupied(taken));
        }
        let (mut draft, added) = (self.clone(), added.unwrap_or_default());
        for file in &added {
            let folder = file.parent().unwrap_or(file);
            if self.is_link(folder) || !self.list(folder).is_empty() {
                return Err(Error::Occupied(folder.to_owned()));
            }
            self.check_target(file, site, wish.force)?;
            if wish.scope == Scope::Local {
                draft.write(
                    &folder.join(".gitignore"),
                    Intent::File { before: None, after: Some(IGNORE_ALL.into()) },
                )?;
            }
            draft.write(
                file,
                Intent::File { before: None, after: Some(with_id(wish.text, wish.id)) },
            )?;
        }
        let files = [wish.present, &added].concat();
        let concerned =
            |host: &&Host| wish.hosts.contains(host) || self.folders.found(self).contains(host);
        let twice = Host::ALL
            .iter()
            .filter(concerned)
            .filter(|host| !added.is_empty() && finds(**host, &files) > 1);
        let notes = twice.map(|host| {
            format!("{} finds it twice, since it also reads the other agents' skill folders; it uses one copy.", agent(*host).title)
        });
        Ok(Placed { notes: notes.collect(), draft, files })
    }

    /// Whether a `SKILL.md` was installed for one person.
    pub fn is_private_skill(&self, file: &Path) -> bool {
        self.text(&file.with_file_name(".gitignore")).is_ok_and(|text| text == IGNORE_ALL)
    }

    /// Removes a `SKILL.md`. Whatever the person has put beside it stays.
    pub fn remove_skill(&mut self, file: &Path) -> Result<(), Error> {
        let ignore = self.is_private_skill(file).then(|| file.with_file_name(".gitignore"));
        for path in [file.to_owned()].into_iter().chain(ignore) {
            let before = Some(self.exact_text(&path)?);
            self.write(&path, Intent::File { before, after: None })?;
        }
        Ok(())
    }

    /// A file's text for the journal, which must be able to bring it back and may hold no secret.
    pub fn exact_text(&self, path: &Path) -> Result<String, Error> {
        let text = self.read(path).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        text.filter(|text| !hermes_core::redact::holds_secret(text))
            .ok_or_else(|| Error::Changed(path.to_owned()))
    }
}
