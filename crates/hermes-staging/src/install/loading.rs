//! What each agent really loads, worked out from its description and the files.

use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::artifact::outline::Entry;
use hermes_core::disk::Disk;
use hermes_core::hosts::{At, Edition, Instructions, Limit, agent};
use hermes_core::text::decode;

use super::Site;
use super::draft::{Draft, File};

/// How many times an imported file may import another.
const MAX_IMPORT_DEPTH: usize = 5;

/// One generation of one agent.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    pub host: Host,
    pub edition: &'static Edition,
}

impl Reader {
    pub fn of(hosts: &[Host]) -> impl Iterator<Item = Self> {
        let editions = |&host| {
            agent(host).instructions.editions.iter().map(move |edition| Self { host, edition })
        };
        hosts.iter().flat_map(editions)
    }

    pub fn instructions(self) -> &'static Instructions {
        &agent(self.host).instructions
    }

    /// Why it would not see an entry of a file that it loads.
    pub fn misses(self, file: &File, entry: &Entry, site: Site) -> Option<String> {
        let chars = |bytes: &[u8]| decode(bytes).0.chars().count();
        match self.instructions().limit {
            Limit::FirstBytes(limit) if site.is_some() && entry.lines.end > limit => {
                Some(format!("loads only its first {} KiB", limit >> 10))
            }
            Limit::Ends { chars: limit, head, tail } if file.bytes.len() > limit => {
                let is_cut = chars(&file.bytes) > limit
                    && chars(&file.bytes[..entry.lines.end.min(file.bytes.len())]) > head
                    && chars(file.bytes.get(entry.lines.start..)?) > tail;
                is_cut
                    .then(|| format!("leaves out the middle of a file of over {limit} characters"))
            }
            _ => None,
        }
    }

    /// Why it would load nothing of a file.
    pub fn refuses(self, file: &File) -> Option<String> {
        let look = || (self.instructions().refuses)(&decode(&file.bytes).0);
        let wording = file.refusals.borrow_mut().entry(self.host).or_insert_with(look).clone()?;
        Some(format!("refuses all of it for the words \"{wording}\""))
    }
}

impl Draft<'_> {
    pub fn locate(&self, host: Host, places: &[At], site: Site) -> Vec<PathBuf> {
        places.iter().filter_map(|at| at.locate(self.folders.of(host), site)).collect()
    }

    /// The files that a reader loads by their names, which can hide others and be hidden.
    pub fn loaded_by_name(&self, reader: Reader, site: Site) -> Vec<PathBuf> {
        let instructions = reader.instructions();
        let counts = |path: &PathBuf| {
            let empty_counts = instructions.empty_files_hide[usize::from(site.is_none())];
            self.file(path).is_some_and(|file| empty_counts || !file.bytes.trim_ascii().is_empty())
        };
        let user = &self.folders.user;
        let searched =
            site.filter(|_| instructions.searches_parents).into_iter().flat_map(Path::ancestors);
        let parents: Vec<&Path> =
            searched.skip(1).filter(|folder| !user.starts_with(folder) || folder == user).collect();
        // Seen from a project in the home folder, the person's own file looks like a parent's.
        let personal = self.locate(reader.host, &reader.edition.files.concat(), None);
        let existing = |group: &&[At]| {
            let above =
                parents.iter().flat_map(|parent| self.locate(reader.host, group, Some(parent)));
            let all = self
                .locate(reader.host, group, site)
                .into_iter()
                .chain(above.filter(|path| !personal.contains(path)));
            Some(Vec::from_iter(all.filter(counts))).filter(|files| !files.is_empty())
        };
        reader.edition.files.iter().find_map(existing).unwrap_or_default()
    }

    /// Every instruction file that a reader loads at a site, once each.
    pub fn loaded(&self, reader: Reader, site: Site) -> Vec<PathBuf> {
        let instructions = reader.instructions();
        let mut files = self.loaded_by_name(reader, site);
        files.extend((instructions.more)(self.folders.of(reader.host), site, self));
        let mut unread = 0;
        for _ in 0..if instructions.imports { MAX_IMPORT_DEPTH } else { 0 } {
            let imported =
                Vec::from_iter(files[unread..].iter().flat_map(|path| self.imports(path)));
            files = self.distinct(files);
            unread = files.len();
            files = self.distinct([files, imported].concat());
        }
        files.retain(|path| self.file(path).is_some());
        self.distinct(files)
    }

    fn imports(&self, path: &Path) -> Vec<PathBuf> {
        let Some(file) = self.file(path) else { return Vec::new() };
        let locate = |written: &String| match written.strip_prefix("~/") {
            Some(rest) => self.folders.user.join(rest),
            None => self.resolve(&self.resolve(path).with_file_name(written)),
        };
        file.outline().imports.iter().map(locate).collect()
    }

    /// The instruction files that any agent loads at a site.
    pub fn loaded_by_any(&self, site: Site) -> Vec<PathBuf> {
        self.distinct(Reader::of(Host::ALL).flat_map(|reader| self.loaded(reader, site)).collect())
    }

    /// A site's own instruction files, hidden ones too. A parent folder's are another project's.
    pub fn rule_files(&self, site: Site) -> Vec<PathBuf> {
        let named = |reader: Reader| self.locate(reader.host, &reader.edition.files.concat(), site);
        let mut files: Vec<PathBuf> = Reader::of(Host::ALL).flat_map(named).collect();
        files.extend(self.loaded_by_any(site));
        let is_inside = |path: &PathBuf| {
            site.is_none_or(|root| path.starts_with(root) || path.starts_with(self.resolve(root)))
        };
        files.retain(|path| is_inside(path) && self.file(path).is_some());
        // Written through its link, a file is emptied and not removed.
        files.sort_by_key(|path| !self.is_link(path));
        self.distinct(files)
    }

    /// The files at a site in which a reader sees a lesson that `is_it`.
    pub fn sightings(
        &self,
        reader: Reader,
        site: Site,
        is_it: &dyn Fn(&Entry) -> bool,
    ) -> Vec<PathBuf> {
        let has_it = |path: &PathBuf| {
            self.file(path).is_some_and(|file| {
                let mut entries = file.outline().lessons().filter(|entry| is_it(entry));
                entries.any(|entry| reader.misses(&file, entry, site).is_none())
                    && reader.refuses(&file).is_none()
            })
        };
        self.loaded(reader, site).into_iter().filter(has_it).collect()
    }

    /// The skill folders that an agent searches at a site, its own first.
    pub fn skill_folders(&self, host: Host, site: Site) -> Vec<PathBuf> {
        let skills = &agent(host).skills;
        let mut folders = self.locate(host, skills.folders, site);
        if let Some(opt_in) = &skills.opt_in {
            let listed = (opt_in.listed)(self.folders.of(host), site, self);
            let is_listed =
                |folder: &PathBuf| listed.iter().any(|other| self.is_same_file(other, folder));
            folders.extend(self.locate(host, opt_in.folders, site).into_iter().filter(is_listed));
        }
        folders
    }

    /// Whether an agent finds a `SKILL.md`, whether or not that exists yet.
    pub fn finds_skill(&self, host: Host, file: &Path, site: Site) -> bool {
        let (real, name) = (self.resolve(file), file.parent().and_then(Path::file_name));
        self.skill_folders(host, site).iter().any(|folder| {
            name.is_some_and(|name| self.resolve(&folder.join(name).join("SKILL.md")) == real)
                || (agent(host).skills.nested && real.starts_with(self.resolve(folder)))
        })
    }

    /// Every `SKILL.md` of a site.
    pub fn skill_files(&self, site: Site) -> Vec<PathBuf> {
        let named = |&host: &Host| {
            let skills = &agent(host).skills;
            let opt_in = skills.opt_in.as_ref().map_or(&[][..], |opt_in| opt_in.folders);
            self.locate(host, &[skills.folders, opt_in].concat(), site)
        };
        let mut folders: Vec<PathBuf> = Host::ALL.iter().flat_map(named).collect();
        folders.sort_by_key(|folder| (self.is_link(folder), folder.clone()));
        let files = self
            .distinct(folders)
            .into_iter()
            .flat_map(|folder| self.files_under(&folder, "SKILL.md"));
        self.distinct(files.filter(|file| file.ends_with("SKILL.md")).collect())
    }

    /// Whether every generation of an agent loads a skill or an instruction file.
    pub fn loads(&self, host: Host, file: &Path, site: Site) -> bool {
        if file.ends_with("SKILL.md") {
            return self.finds_skill(host, file, site);
        }
        Reader::of(&[host])
            .all(|reader| self.loaded(reader, site).iter().any(|own| self.is_same_file(own, file)))
    }
}
