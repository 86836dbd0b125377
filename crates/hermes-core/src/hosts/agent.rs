//! What must be known about an agent. No field has a default, so none can be forgotten.

use std::path::{Path, PathBuf};

use super::{At, Connection, Environment, Folders, Hooks};
use crate::artifact::skill::front_matter;
use crate::disk::Disk;
use crate::transcript::{Database, Origin, Parser, Part, Probe, StoredSessions};

/// One coding agent.
pub struct Agent {
    /// Its name in a sentence.
    pub title: &'static str,
    /// Where it keeps its files.
    pub folders: fn(&Environment) -> Folders,
    /// Its conversations.
    pub history: History,
    /// The instruction files that it loads.
    pub instructions: Instructions,
    /// The skills that it loads.
    pub skills: Skills,
    /// What its tools are called.
    pub tools: Tools,
    /// How it speaks to hooks.
    pub hooks: Hooks,
    /// How `setup` connects it.
    pub connection: Connection,
}

/// Looks something up in an agent's files: those of a project or, without one, the person's.
pub type Lookup<T> = fn(&Folders, Option<&Path>, &dyn Disk) -> Vec<T>;

/// For an agent that has none of what is looked up.
pub(super) fn none<T>(_: &Folders, _: Option<&Path>, _: &dyn Disk) -> Vec<T> {
    Vec::new()
}

/// The files in a folder of rules, except those that `paths:` limits to a part of the code.
pub(super) fn rules_in(folder: Option<PathBuf>, disk: &dyn Disk) -> Vec<PathBuf> {
    files_where(folder, ".md", disk, |front| !front.lines().any(|line| line.starts_with("paths:")))
}

/// The files under a folder whose front matter passes a test.
pub(super) fn files_where(
    folder: Option<PathBuf>,
    suffix: &str,
    disk: &dyn Disk,
    test: fn(&str) -> bool,
) -> Vec<PathBuf> {
    let passes = |path: &PathBuf| {
        disk.lossy_text(path).is_ok_and(|text| test(front_matter(&text).unwrap_or_default()))
    };
    folder.iter().flat_map(|folder| disk.files_under(folder, suffix)).filter(passes).collect()
}

/// The texts of the files under a folder.
pub(super) fn texts_in(folder: Option<PathBuf>, suffix: &str, disk: &dyn Disk) -> Vec<String> {
    let files = folder.iter().flat_map(|folder| disk.files_under(folder, suffix));
    files.filter_map(|file| disk.text(&file).ok()).collect()
}

/// Where an agent's conversations are, and what reads them.
pub struct History {
    /// The folders and databases of one profile.
    pub locations: fn(&Folders, &dyn Disk) -> Vec<Location>,
    /// The subfolder that holds further profiles.
    pub profiles: Option<&'static str>,
    /// How the names start of files and folders there that hold nothing to analyse.
    pub side_files: &'static [&'static str],
    /// The paths of its transcripts below such a folder, with a `*` in a name for any text. With
    /// none, they are the `.jsonl` and `.zst` files at any depth.
    pub session_files: &'static [&'static str],
    /// A parser for a file that has this record, if it is this agent's.
    pub parser: fn(&Probe, &Origin) -> Option<Box<dyn Parser>>,
    /// The same for a file that is not JSON, and starts with this line.
    pub prose: Option<RecogniseProse>,
    /// Which session a file is a part of, for an agent that undoes turns by starting a new file.
    pub part: Option<FindPart>,
    /// The sessions of a database with these tables, if it is this agent's.
    pub database: Option<ListDatabase>,
    /// The sessions of a folder that spreads each over many files, if it is this agent's.
    pub folder_store: Option<ListFolder>,
    /// The templates of custom commands, for an agent that stores them expanded and unmarked.
    pub templates: Lookup<String>,
}

/// See [`History::prose`].
pub type RecogniseProse = fn(&str, &Origin) -> Option<Box<dyn Parser>>;
/// See [`Part::of`].
pub type FindPart = fn(&str, &dyn Fn() -> Vec<u8>) -> Option<Part>;
/// See [`History::database`].
pub type ListDatabase = fn(Database, &[String]) -> Option<StoredSessions>;
/// See [`History::folder_store`].
pub type ListFolder = fn(&Path, &dyn Disk) -> Option<StoredSessions>;

/// A place where history is kept.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Location {
    /// A folder with a transcript file for each session, at any depth.
    Transcripts(PathBuf),
    /// A SQLite database.
    Database(PathBuf),
    /// A folder that spreads each session over many files.
    FolderStore(PathBuf),
}

impl Location {
    /// The folder or file.
    pub fn path(&self) -> &Path {
        let (Self::Transcripts(path) | Self::Database(path) | Self::FolderStore(path)) = self;
        path
    }
}

/// Which instruction files an agent loads, and which of them hide others.
pub struct Instructions {
    /// The generations that are in use and load different files. We cannot tell which one a person
    /// or a teammate runs, so each counts.
    pub editions: &'static [Edition],
    /// Files that it loads besides, which neither hide nor are hidden.
    pub more: Lookup<PathBuf>,
    /// The file that is made for a rule where it loads none yet, for a project and, if it has
    /// one, for the person.
    pub new_files: &'static [At],
    /// The file for rules that are one person's in one project.
    pub local_file: Option<At>,
    /// Whether an empty file hides the ones after it, in a project and among the person's.
    pub empty_files_hide: [bool; 2],
    /// Whether a project's files are also looked for in the folders above it.
    pub searches_parents: bool,
    /// Whether `@path` in a file loads that file too.
    pub imports: bool,
    /// How much of a file it loads.
    pub limit: Limit,
    /// The wording for which it would refuse a whole file.
    pub refuses: fn(&str) -> Option<String>,
    /// The default persona that any text in the person's file replaces.
    pub persona: Option<&'static str>,
}

/// One generation of an agent.
pub struct Edition {
    /// Its name in a sentence.
    pub title: &'static str,
    /// Groups of files. Among a project's, and among the person's, the first group of which any
    /// file exists is loaded whole, and hides the groups after it.
    pub files: &'static [&'static [At]],
}

/// How much of an instruction file an agent loads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    /// All of it.
    None,
    /// This many bytes from the start of a project's file.
    FirstBytes(usize),
    /// Of a file that is longer than `chars` characters, only its two ends.
    #[allow(missing_docs)]
    Ends { chars: usize, head: usize, tail: usize },
}

/// Where an agent loads skills from.
pub struct Skills {
    /// The folders that it always searches. The first for a project, and the first for the person,
    /// is its own.
    pub folders: &'static [At],
    /// Whether it finds skills in subfolders of subfolders too.
    pub nested: bool,
    /// Folders that it searches only once its settings list them.
    pub opt_in: Option<OptIn>,
}

/// Skill folders that an agent has to be told about.
pub struct OptIn {
    /// The folders, its own first.
    pub folders: &'static [At],
    /// The folders that its settings list.
    pub listed: Lookup<PathBuf>,
    /// What the person has to do.
    pub how: &'static str,
}

/// An agent's tools by what they do, in lower case.
pub struct Tools {
    /// They run a command.
    pub shell: &'static [&'static str],
    /// They change a file.
    pub edit: &'static [&'static str],
    /// They read, search or keep notes.
    pub read: &'static [&'static str],
    /// They load a skill.
    pub skill: &'static [&'static str],
    /// They ask the person something.
    pub ask: &'static [&'static str],
    /// They hand work to a subagent.
    pub delegate: &'static [&'static str],
}
