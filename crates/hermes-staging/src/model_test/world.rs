//! A temporary home with a project, and a view of it that does not go through the queue's own code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use hermes_core::hosts::{Environment, HostFolders};

use crate::queue::plan;
use crate::{Context, Decision, DefaultHosts, Error, Event, Limits, OsDisk, Queue, Status, Store};

pub const PENDING_LIMIT: usize = 3;

pub const TOPICS: [&str; 5] =
    ["squash commits", "pin versions", "sign tags", "mock databases", "run mypy"];

/// The files in which the person writes.
pub const RULE_FILES: [&str; 4] =
    ["shop/CLAUDE.md", "shop/AGENTS.md", "shop/CLAUDE.local.md", ".claude/CLAUDE.md"];

pub type Tree = BTreeMap<PathBuf, Vec<u8>>;

/// A proposal's status, text and rating, by id.
pub type Proposals = BTreeMap<String, (Status, String, Option<u8>)>;

pub fn rule(topic: usize, wanted: bool) -> String {
    format!("{} {}.", if wanted { "Always" } else { "Never" }, TOPICS[topic])
}

pub struct World {
    _folder: tempfile::TempDir,
    pub user: PathBuf,
    pub project: PathBuf,
    pub time: i64,
    folders: HostFolders,
    other_branch: Tree,
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let user = dunce::canonicalize(folder.path()).unwrap();
        let project = user.join("shop");
        for made in ["shop/.git", ".claude/projects", ".codex/sessions"] {
            fs::create_dir_all(user.join(made)).unwrap();
        }
        let environment =
            Environment { user: &user, directory: &project, variables: &BTreeMap::new() };
        let folders = HostFolders::new(&environment);
        Self {
            _folder: folder,
            user,
            project,
            time: 1_780_000_000_000,
            folders,
            other_branch: Tree::new(),
        }
    }

    pub fn home(&self) -> PathBuf {
        self.user.join("state")
    }

    /// Opens the queue afresh, as every command does.
    pub fn with_queue<T>(&self, work: impl FnOnce(&Store, &mut Queue) -> T) -> T {
        let store = Store::open(&self.home()).unwrap();
        store.db.pragma_update(None, "synchronous", "OFF").unwrap();
        let context = Context {
            disk: &OsDisk,
            folders: &self.folders,
            directory: &self.project,
            limits: Limits { pending: PENDING_LIMIT, rule_tokens: 2000, held_days: 90 },
            default_hosts: &DefaultHosts::Evidence,
            now: self.time,
        };
        work(&store, &mut Queue::open(&store, context).unwrap())
    }

    pub fn decide(&self, event: Event) -> Result<Decision, Error> {
        self.with_queue(|_, queue| queue.decide(event))
    }

    /// Does what a process has done that is killed after writing some of its files.
    pub fn decide_and_die(&self, event: Event, files_written: usize) {
        self.with_queue(|store, queue| {
            queue.state.log = store.standing_decisions().unwrap();
            let Ok(changes) = plan(&queue.state, event) else { return };
            store.atomically(|| store.intend(&changes)).unwrap();
            let files = changes.entries.iter().flat_map(|entry| entry.files.clone());
            let reached = changes.decision.written.iter().take(files_written).collect::<Vec<_>>();
            store
                .write_files(&Vec::from_iter(files.filter(|file| reached.contains(&&file.path))))
                .unwrap();
        });
    }

    pub fn proposals(&self) -> Proposals {
        self.with_queue(|_, queue| {
            let records = queue.records().iter();
            records.map(|r| (r.id.clone(), (r.status(), r.text.clone(), r.rating))).collect()
        })
    }

    pub fn tree(&self, folder: &Path) -> Tree {
        let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
        entries
            .filter_map(|entry| Some((entry.path().to_owned(), fs::read(entry.path()).ok()?)))
            .collect()
    }

    /// Every file but our own state.
    pub fn files(&self) -> Tree {
        let mut tree = self.tree(&self.user);
        tree.retain(|path, _| !path.starts_with(self.home()));
        tree
    }

    pub fn restore(&self, folder: &Path, tree: &Tree) {
        self.tree(folder).keys().for_each(|path| fs::remove_file(path).unwrap());
        for (path, bytes) in tree {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
    }

    pub fn switch_branch(&mut self) {
        let current = self.tree(&self.project);
        self.restore(&self.project, &self.other_branch);
        self.other_branch = current;
    }

    pub fn change_by_hand(&self, file: usize, change: impl FnOnce(String) -> String) {
        let path = self.user.join(RULE_FILES[file]);
        fs::write(&path, change(fs::read_to_string(&path).unwrap_or_default())).unwrap();
    }

    /// The person's lines, with their files. They start with `*`, which ours never do.
    pub fn own_lines(&self) -> Vec<(PathBuf, String)> {
        let mut lines = Vec::new();
        for (path, bytes) in self.files() {
            let text = String::from_utf8(bytes).unwrap();
            let own = text.split_inclusive('\n').filter(|line| line.starts_with("* "));
            lines.extend(own.map(|line| (path.clone(), line.to_owned())));
        }
        lines
    }

    /// The topics on which the files that some agent loads ask for both sides.
    pub fn contested(&self) -> BTreeSet<usize> {
        let loaded = self.with_queue(|_, queue| {
            let files = crate::queue::transaction::Transaction::new(&queue.state).files;
            [files.loaded_by_any(Some(&self.project)), files.loaded_by_any(None)].concat()
        });
        let text: String = loaded.iter().filter_map(|path| fs::read_to_string(path).ok()).collect();
        let has_both =
            |topic: &usize| [true, false].iter().all(|side| text.contains(&rule(*topic, *side)));
        (0..TOPICS.len()).filter(has_both).collect()
    }
}
