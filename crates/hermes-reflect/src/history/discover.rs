//! Lists the sources behind a path, or behind a host's own folders.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_staging::HostFolders;
use walkdir::{DirEntry, WalkDir};

use super::host_db::Database;
use super::{HostDb, Source, SourceKind, hermes_db, opencode_db, opencode_folder};
use crate::Skipped;
use crate::project::real_path;

const TRANSCRIPT_EXTENSIONS: &[&str] = &["json", "jsonl", "ndjson", "zst"];
const DATABASE_EXTENSIONS: &[&str] = &["db", "sqlite", "sqlite3"];

/// Collects sources, each once.
pub(crate) struct Finder<'a> {
    driver: &'a dyn HostDb,
    /// Whether this process may be a host, whose database files must not be opened.
    inside_host: bool,
    named: bool,
    seen: HashSet<PathBuf>,
    opencode_sessions: HashSet<String>,
    pub sources: Vec<Source>,
    pub skipped: Vec<Skipped>,
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// The folders and databases in which a host keeps its history.
pub(super) fn locations(host: Host, folders: &HostFolders) -> Vec<PathBuf> {
    match host {
        Host::ClaudeCode => vec![folders.claude.join("projects")],
        Host::Codex => {
            vec![folders.codex.join("sessions"), folders.codex.join("archived_sessions")]
        }
        Host::Hermes => folders.hermes_homes().iter().map(|home| home.join("state.db")).collect(),
        _ => {
            let data = &folders.opencode_data;
            // Builds from other channels use `opencode-<channel>.db`.
            let is_channel = |path: &PathBuf| {
                has_extension(path, &["db"])
                    && path
                        .file_name()
                        .is_some_and(|name| name.to_string_lossy().starts_with("opencode-"))
            };
            let databases = match &folders.opencode_database {
                Some(named) => vec![named.clone()],
                None => {
                    let files = WalkDir::new(data).min_depth(1).max_depth(1).sort_by_file_name();
                    let channels =
                        files.into_iter().flatten().map(DirEntry::into_path).filter(is_channel);
                    [data.join("opencode.db")].into_iter().chain(channels).collect()
                }
            };
            databases.into_iter().chain([data.join("storage")]).collect()
        }
    }
}

impl<'a> Finder<'a> {
    pub fn new(driver: &'a dyn HostDb, inside_host: bool) -> Self {
        let (seen, opencode_sessions) = (HashSet::new(), HashSet::new());
        Self {
            driver,
            inside_host,
            named: false,
            seen,
            opencode_sessions,
            sources: Vec::new(),
            skipped: Vec::new(),
        }
    }

    /// Adds all of a host's history.
    pub fn host(&mut self, host: Host, folders: &HostFolders) {
        self.named = false;
        for location in locations(host, folders) {
            if location.is_file() {
                self.database(&location);
            } else if host == Host::OpenCode {
                self.storage(&location);
            } else if location.is_dir() {
                self.folder(&location);
            }
        }
    }

    /// Adds a file, folder or database that the person named.
    pub fn path(&mut self, path: &Path) {
        self.named = true;
        match path.metadata() {
            Err(error) => self.skip(path, error.to_string()),
            Ok(metadata) if metadata.is_dir() => {
                let before = self.seen.len();
                self.folder(path);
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
            Ok(_) => self.add(path, SourceKind::File),
        }
    }

    fn skip(&mut self, path: &Path, reason: String) {
        self.skipped.push(Skipped { path: path.to_owned(), reason });
    }

    fn add(&mut self, path: &Path, kind: SourceKind) {
        self.sources.push(Source { path: path.to_owned(), named: self.named, kind });
    }

    fn folder(&mut self, folder: &Path) {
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
            // Claude Code's side chains hold nothing that is analysed.
            let side_chain = !self.named && (name == "subagents" || name.starts_with("agent-"));
            real_folders.truncate(entry.depth());
            if entry.file_type().is_dir() {
                real_folders.push(real_path(path));
                let is_storage = opencode_folder::is_storage(path);
                if is_storage {
                    self.storage(path);
                }
                if is_storage
                    || (entry.depth() > 0
                        && (side_chain
                            || matches!(&*name, ".git" | "node_modules" | "tool-results")))
                {
                    walk.skip_current_dir();
                }
                continue;
            }
            let wanted = match self.named {
                true => {
                    has_extension(path, TRANSCRIPT_EXTENSIONS)
                        || has_extension(path, DATABASE_EXTENSIONS)
                }
                false => !side_chain && has_extension(path, &["jsonl", "zst"]),
            };
            // Codex unpacks a rollout to append to it, and the plain file is then the newer.
            let superseded = has_extension(path, &["zst"]) && path.with_extension("").exists();
            if wanted && entry.file_type().is_file() && !superseded && !name.starts_with("._") {
                let real = match real_folders.last() {
                    Some(folder) if !entry.path_is_symlink() => folder.join(entry.file_name()),
                    _ => real_path(path),
                };
                self.file(path, real);
            }
        }
    }

    fn storage(&mut self, storage: &Path) {
        for session in opencode_folder::sessions(storage) {
            let id = session.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if self.seen.insert(real_path(&session)) && self.opencode_sessions.insert(id) {
                self.add(&session, SourceKind::OpenCodeFolder);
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
            self.add(path, SourceKind::File);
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
        if let Err(reason) = self.sessions_of(Database { driver: self.driver, path }) {
            self.skip(path, reason);
        }
    }

    fn sessions_of(&mut self, db: Database) -> Result<(), String> {
        let tables = db.tables()?;
        if opencode_db::is_opencode(&tables) {
            for stored in opencode_db::sessions(db, &tables)? {
                if self.opencode_sessions.insert(stored.id().to_owned()) {
                    self.add(db.path, SourceKind::OpenCodeDb(stored));
                }
            }
        } else if hermes_db::is_hermes(&tables) {
            for stored in hermes_db::sessions(db)? {
                match stored {
                    Ok(stored) => self.add(db.path, SourceKind::HermesDb(Box::new(stored))),
                    Err(reason) => self.skip(db.path, reason),
                }
            }
        } else {
            let tables = hermes_core::text::headline(&tables.join(", "), 200);
            return Err(format!(
                "unknown schema: neither OpenCode's nor Hermes Agent's session tables are among [{tables}]"
            ));
        }
        Ok(())
    }
}
