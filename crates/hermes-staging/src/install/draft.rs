//! The files as they would be after a command, without touching them.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hermes_core::artifact::outline::Outline;
use hermes_core::disk::Disk;
use hermes_core::hosts::{Host, HostFolders};
use hermes_core::trigger::file as triggers;

use super::change::{FileChange, Intent, Patch};
use super::own_lines::Spot;
use crate::Error;

/// A file's content.
pub(crate) struct File {
    pub bytes: Vec<u8>,
    outline: OnceCell<Outline>,
    triggers: OnceCell<Triggers>,
    /// The wording for which each agent would refuse it.
    pub refusals: RefCell<HashMap<Host, Option<String>>>,
}

pub(crate) type Triggers = Result<BTreeMap<String, Result<triggers::Entry, String>>, String>;

impl File {
    fn new(bytes: Vec<u8>) -> Rc<Self> {
        Rc::new(Self {
            bytes,
            outline: OnceCell::new(),
            triggers: OnceCell::new(),
            refusals: RefCell::default(),
        })
    }

    pub fn triggers(&self) -> &Triggers {
        self.triggers.get_or_init(|| triggers::read(&self.bytes))
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(&self.bytes))
    }
}

/// What has been read of the disk, so that many plans cost one look at each file.
#[derive(Default)]
struct Seen {
    files: RefCell<HashMap<PathBuf, Option<Rc<File>>>>,
    real_paths: RefCell<HashMap<PathBuf, PathBuf>>,
    folders: RefCell<HashMap<PathBuf, Vec<PathBuf>>>,
}

fn remembered<T: Clone>(
    memory: &RefCell<HashMap<PathBuf, T>>,
    path: &Path,
    look: impl FnOnce() -> T,
) -> T {
    let known = memory.borrow().get(path).cloned();
    known.unwrap_or_else(|| memory.borrow_mut().entry(path.to_owned()).or_insert_with(look).clone())
}

/// The disk with changes laid over it. A clone is cheap, for trying something out.
#[derive(Clone)]
pub(crate) struct Draft<'a> {
    disk: &'a dyn Disk,
    pub folders: &'a HostFolders,
    seen: Rc<Seen>,
    /// By real path.
    written: BTreeMap<PathBuf, Option<Rc<File>>>,
    pub changes: Vec<FileChange>,
}

impl<'a> Draft<'a> {
    pub fn new(disk: &'a dyn Disk, folders: &'a HostFolders) -> Self {
        Self { disk, folders, seen: Rc::default(), written: BTreeMap::new(), changes: Vec::new() }
    }

    /// A regular file that can be read.
    pub fn file(&self, path: &Path) -> Option<Rc<File>> {
        let real = self.resolve(path);
        let on_disk =
            || self.disk.is_file(&real).then(|| self.disk.read(&real).ok().map(File::new))?;
        let written = self.written.get(&real).cloned();
        written.unwrap_or_else(|| remembered(&self.seen.files, &real, on_disk))
    }

    pub fn is_same_file(&self, a: &Path, b: &Path) -> bool {
        a == b || self.resolve(a) == self.resolve(b)
    }

    /// The paths without those that lead to the same file as an earlier one.
    pub fn distinct(&self, mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
        let mut seen = BTreeSet::new();
        paths.retain(|path| seen.insert(self.resolve(path)));
        paths
    }

    /// Makes a change. False if the file was like that already.
    pub fn write(&mut self, path: &Path, intent: Intent) -> Result<bool, Error> {
        self.redo(FileChange { path: path.to_owned(), intent, patch: None })
    }

    /// Takes out lines of the person's own, of which the first has this index.
    pub fn remove_lines(
        &mut self,
        path: &Path,
        lines: String,
        index: usize,
    ) -> Result<bool, Error> {
        let spot =
            self.file(path).map(|file| Spot::of(&file.bytes, &lines, index)).unwrap_or_default();
        self.write(path, Intent::OwnLines { lines, index, spot, remove: true })
    }

    /// Makes a change that was recorded.
    pub fn redo(&mut self, change: FileChange) -> Result<bool, Error> {
        let file = self.file(&change.path);
        if file.is_none() && (self.is_file(&change.path) || self.is_dir(&change.path)) {
            self.disk.read(&change.path).map_err(Error::io("read", &change.path))?;
        }
        let before = file.as_ref().map(|file| &file.bytes[..]);
        let mut after = change.apply(before)?;
        if after.is_none() && before.is_some() && self.is_linked(&change.path) {
            after = Some(Vec::new());
        }
        if after.as_deref() == before {
            return Ok(false);
        }
        let patch = Patch::between(before, after.as_deref());
        self.written.insert(self.resolve(&change.path), after.map(File::new));
        self.changes.push(FileChange { patch, ..change });
        Ok(true)
    }

    /// Whether removing the file would leave a broken link, here or beside it.
    fn is_linked(&self, path: &Path) -> bool {
        let siblings = path.parent().map(|folder| self.list(folder)).unwrap_or_default();
        siblings.iter().any(|other| self.is_link(other) && self.is_same_file(other, path))
    }

    /// The names in a folder that are, or lead to, files that only this draft has.
    fn new_in(&self, folder: &Path) -> Vec<PathBuf> {
        if self.written.is_empty() {
            return Vec::new();
        }
        let real = self.resolve(folder);
        let present = self.written.iter().filter(|(_, file)| file.is_some());
        present
            .filter_map(|(path, _)| {
                Some(folder.join(path.strip_prefix(&real).ok()?.iter().next()?))
            })
            .collect()
    }
}

impl Disk for Draft<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.file(path).map(|file| file.bytes.clone()).ok_or_else(|| ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let on_disk = remembered(&self.seen.folders, folder, || self.disk.list(folder));
        let is_removed = |path: &PathBuf| self.written.get(path).is_some_and(Option::is_none);
        let paths = on_disk.into_iter().filter(|path| !is_removed(path)).chain(self.new_in(folder));
        paths.collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn is_file(&self, path: &Path) -> bool {
        let real = self.resolve(path);
        self.written.get(&real).map_or_else(|| self.disk.is_file(&real), Option::is_some)
    }

    fn is_dir(&self, path: &Path) -> bool {
        self.disk.is_dir(path) || !self.new_in(path).is_empty()
    }

    fn is_link(&self, path: &Path) -> bool {
        self.disk.is_link(path)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        remembered(&self.seen.real_paths, path, || self.disk.resolve(path))
    }
}
