//! Which project a transcript is of. Only its folder's name says, and that has a dash for every run
//! of characters that are no letter or digit.

use std::path::{Path, PathBuf};

use crate::disk::Disk;
use crate::transcript::Origin;
use crate::transcript::content::folders_down_to;

/// No more folders than this are listed in search of one project.
const MAX_LISTINGS: usize = 64;

fn slug_of(path: &str) -> String {
    Vec::from_iter(path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()))
        .join("-")
        .to_lowercase()
}

pub(super) struct Project {
    slug: String,
    found: Option<String>,
}

impl Project {
    pub fn of(origin: &Origin) -> Self {
        let own = origin.path.ancestors().find(|folder| folder.ends_with("agent-transcripts"));
        let slug =
            own.and_then(|folder| folder.parent()?.file_name()?.to_str()).unwrap_or_default();
        let found = origin.disk.and_then(|disk| search(&slug.to_lowercase(), disk));
        Self { slug: slug.to_owned(), found: found.map(|path| path.to_string_lossy().into_owned()) }
    }

    /// Learns the project from a path in it, if it is not on this machine.
    pub fn try_path(&mut self, path: &str) {
        let is_it =
            |folder: &&str| !folder.is_empty() && slug_of(folder).eq_ignore_ascii_case(&self.slug);
        if self.found.is_none() {
            self.found = folders_down_to(path).find(is_it).map(str::to_owned);
        }
    }

    /// Failing all else, each dash is taken for a slash, which still tells projects apart.
    pub fn directory(&self) -> Option<String> {
        self.found.clone().or_else(|| {
            (!self.slug.is_empty()).then(|| format!("/{}", self.slug.replace('-', "/")))
        })
    }
}

fn search(slug: &str, disk: &dyn Disk) -> Option<PathBuf> {
    let mut open = vec![match slug.split_once('-')? {
        (drive, rest) if cfg!(windows) => {
            (PathBuf::from(format!("{}:\\", drive.to_uppercase())), rest)
        }
        _ => (Path::new("/").to_owned(), slug),
    }];
    for _ in 0..MAX_LISTINGS {
        let (folder, rest) = open.pop()?;
        for path in disk.list(&folder) {
            let name = slug_of(&path.file_name().unwrap_or_default().to_string_lossy());
            match rest.strip_prefix(&name).filter(|_| !name.is_empty() && disk.is_dir(&path)) {
                Some("") => return Some(path),
                after => open.extend(
                    after.and_then(|after| after.strip_prefix('-')).map(|after| (path, after)),
                ),
            }
        }
    }
    None
}
