//! Lists the sources behind a path, or behind a host's own folders.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::hosts::{Folders, History, HostFolders, Location, agent, agents};
use hermes_core::transcript::{Database, StoredSession, StoredSessions};
use hermes_staging::OsDisk;
use walkdir::WalkDir;

use super::Source;
use crate::project::real_path;
use crate::{HostDb, Skipped};

const TRANSCRIPT_EXTENSIONS: &[&str] = &["json", "jsonl", "ndjson", "zst"];
const DATABASE_EXTENSIONS: &[&str] = &["db", "sqlite", "sqlite3"];

/// Collects sources, each once.
pub(crate) struct Finder<'a> {
    driver: &'a dyn HostDb,
    /// Whether this process may be a host, whose database files must not be opened.
    inside_host: bool,
    named: bool,
    of_another_profile: bool,
    may_be_parts: bool,
    seen: HashSet<PathBuf>,
    stored_sessions: HashSet<(Host, Option<PathBuf>, String)>,
    pub sources: Vec<Source>,
    pub skipped: Vec<Skipped>,
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Whether a file has the path of a pattern, or a folder is on the way to one that has.
fn leads_to(pattern: &str, relative: &Path, is_dir: bool) -> bool {
    let mut parts = pattern.split('/');
    let fits = |name: &std::ffi::OsStr| {
        let (name, Some(part)) = (name.to_string_lossy(), parts.next()) else { return false };
        part.split_once('*')
            .map_or(part == name, |(start, end)| name.starts_with(start) && name.ends_with(end))
    };
    relative.iter().all(fits) && parts.next().is_some() == is_dir
}

/// A text file is one only where an agent would keep it.
fn is_prose_transcript(path: &Path) -> bool {
    let is_kept_at = |pattern: &&str| {
        let root = path.ancestors().nth(pattern.split('/').count());
        root.and_then(|root| path.strip_prefix(root).ok())
            .is_some_and(|rest| leads_to(pattern, rest, false))
    };
    agents()
        .filter(|agent| agent.history.prose.is_some())
        .flat_map(|agent| agent.history.session_files)
        .any(is_kept_at)
}

/// The folders and databases in which a host keeps its history, and whether each belongs to
/// another profile than the active one.
pub(super) fn locations(host: Host, folders: &HostFolders) -> Vec<(Location, bool)> {
    let active = folders.of(host);
    let of_profile = |data: PathBuf| {
        let is_other = data != active.data;
        let locations =
            (agent(host).history.locations)(&Folders { data, ..active.clone() }, &OsDisk);
        locations.into_iter().map(move |location| (location, is_other))
    };
    folders.profiles(host, &OsDisk).into_iter().flat_map(of_profile).collect()
}

impl<'a> Finder<'a> {
    pub fn new(driver: &'a dyn HostDb, inside_host: bool) -> Self {
        Self {
            driver,
            inside_host,
            named: false,
            of_another_profile: false,
            may_be_parts: true,
            seen: HashSet::new(),
            stored_sessions: HashSet::new(),
            sources: Vec::new(),
            skipped: Vec::new(),
        }
    }

    /// Adds all of a host's history.
    pub fn host(&mut self, host: Host, folders: &HostFolders) {
        for (location, is_other) in locations(host, folders) {
            (self.named, self.of_another_profile) = (false, is_other);
            self.may_be_parts = agent(host).history.part.is_some();
            match &location {
                Location::Database(path) if path.is_file() => self.database(path),
                Location::Transcripts(path) if path.is_dir() => {
                    self.folder(path, Some(&agent(host).history));
                }
                Location::FolderStore(path) => drop(self.folder_store(path)),
                Location::Database(_) | Location::Transcripts(_) => {}
            }
        }
    }

    /// Adds a file, folder or database that the person named.
    pub fn path(&mut self, path: &Path) {
        (self.named, self.of_another_profile, self.may_be_parts) = (true, false, true);
        match path.metadata() {
            Err(error) => self.skip(path, error.to_string()),
            Ok(metadata) if metadata.is_dir() => {
                let before = self.seen.len();
                self.folder(path, None);
                if self.seen.len() == before
                    && !self.seen.iter().any(|seen| seen.starts_with(real_path(path)))
                {
                    self.skip(
                        path,
                        "the folder holds no .jsonl, .json, .zst or .db file".to_owned(),
                    );
                }
            }
            Ok(metadata) if metadata.is_file() => self.file(path, real_path(path)),
            // A pipe can be read only once.
            Ok(_) => self.add(path, None),
        }
    }

    fn skip(&mut self, path: &Path, reason: String) {
        self.skipped.push(Skipped { path: path.to_owned(), reason });
    }

    fn add(&mut self, path: &Path, stored: Option<Box<dyn StoredSession>>) {
        self.sources.push(Source {
            path: path.to_owned(),
            named: self.named,
            of_another_profile: self.of_another_profile,
            may_be_part: self.may_be_parts && stored.is_none(),
            stored,
            undone_from: None,
        });
    }

    /// `layout` is that of the agent whose own folder it is.
    fn folder(&mut self, folder: &Path, layout: Option<&History>) {
        let (side_files, patterns) =
            layout.map_or((&[][..], &[][..]), |own| (own.side_files, own.session_files));
        let mut walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        // Those above the entry, resolved once rather than for each file.
        let mut real_folders: Vec<PathBuf> = Vec::new();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    self.skip(
                        &path,
                        error.io_error().map_or_else(|| error.to_string(), ToString::to_string),
                    );
                    continue;
                }
            };
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
            let is_dir = entry.file_type().is_dir();
            let fits = |pattern: &&str| {
                leads_to(pattern, path.strip_prefix(folder).unwrap_or(path), is_dir)
            };
            let is_aside = side_files.iter().any(|start| name.starts_with(start))
                || !(patterns.is_empty() || patterns.iter().any(fits));
            real_folders.truncate(entry.depth());
            if is_dir {
                real_folders.push(real_path(path));
                if (self.named && self.folder_store(path))
                    || (entry.depth() > 0
                        && (is_aside || matches!(&*name, ".git" | "node_modules" | "tool-results")))
                {
                    walk.skip_current_dir();
                }
                continue;
            }
            let wanted = match self.named {
                true => {
                    has_extension(path, TRANSCRIPT_EXTENSIONS)
                        || has_extension(path, DATABASE_EXTENSIONS)
                        || is_prose_transcript(path)
                }
                false => {
                    !is_aside && (!patterns.is_empty() || has_extension(path, &["jsonl", "zst"]))
                }
            };
            // To go on with a session, an agent unpacks it or copies it into its current format.
            let superseded = (has_extension(path, &["zst"]) && path.with_extension("").exists())
                || (has_extension(path, &["json", "txt"]) && path.with_extension("jsonl").exists());
            if wanted && entry.file_type().is_file() && !superseded && !name.starts_with("._") {
                let real = match real_folders.last() {
                    Some(folder) if !entry.path_is_symlink() => folder.join(entry.file_name()),
                    _ => real_path(path),
                };
                self.file(path, real);
            }
        }
    }

    /// False if the folder is no agent's store.
    fn folder_store(&mut self, folder: &Path) -> bool {
        let list = |&host: &Host| Some((host, agent(host).history.folder_store?(folder, &OsDisk)?));
        let Some((host, sessions)) = Host::ALL.iter().find_map(list) else { return false };
        self.seen.insert(real_path(folder));
        self.add_stored(host, folder, sessions);
        true
    }

    fn add_stored(&mut self, host: Host, store: &Path, sessions: StoredSessions) {
        // An agent that moves to a new store keeps the old one. A cloned profile has the ids of its
        // original too, but each of the two goes its own way.
        let profile = agent(host).history.profiles.map(|_| store.to_owned());
        for session in sessions.unwrap_or_else(|reason| vec![Err(reason)]) {
            match session {
                Ok(session) => {
                    if self.stored_sessions.insert((host, profile.clone(), session.id().to_owned()))
                    {
                        let path = session.path().to_owned();
                        self.add(&path, Some(session));
                    }
                }
                Err(reason) => self.skip(store, reason),
            }
        }
    }

    fn file(&mut self, path: &Path, real: PathBuf) {
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        if ["-wal", "-shm", "-journal"].iter().any(|suffix| name.ends_with(suffix)) {
            self.skip(path, "it is a part of a database; name the database itself".to_owned());
        } else if self.is_database(&real) {
            self.database(path);
        } else if self.seen.insert(real) {
            self.add(path, None);
        }
    }

    fn is_database(&self, path: &Path) -> bool {
        if has_extension(path, DATABASE_EXTENSIONS) || has_extension(path, TRANSCRIPT_EXTENSIONS) {
            return has_extension(path, DATABASE_EXTENSIONS);
        }
        if self.inside_host {
            // Even a look at the first bytes would drop the host's locks, so its driver is asked.
            return match (Database { driver: self.driver, path }).tables() {
                Ok(_) => true,
                Err(error) => !error.contains("not a database"),
            };
        }
        let mut magic = [0; 16];
        std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && magic == *b"SQLite format 3\0"
    }

    fn database(&mut self, path: &Path) {
        if !self.seen.insert(real_path(path)) {
            return;
        }
        let db = Database { driver: self.driver, path };
        let tables = match db.tables() {
            Ok(tables) => tables,
            Err(reason) => return self.skip(path, reason),
        };
        let list = |&host: &Host| Some((host, agent(host).history.database?(db, &tables)?));
        if let Some((host, sessions)) = Host::ALL.iter().find_map(list) {
            return self.add_stored(host, path, sessions);
        }
        let with_database = agents().filter(|agent| agent.history.database.is_some());
        let owners =
            Vec::from_iter(with_database.map(|agent| format!("{}'s", agent.title))).join(" nor ");
        let tables = hermes_core::text::headline(&tables.join(", "), 200);
        self.skip(
            path,
            format!("unknown schema: neither {owners} session tables are among [{tables}]"),
        );
    }
}
