//! A read-only view of files, which the caller supplies so that this crate stays free of I/O.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::text::{decode, unix_lines};

/// Agents find skills and rules in subfolders; nobody nests them deeper than this.
const MAX_DEPTH: usize = 4;

/// Files as they are, or as they would be after a change. Links are followed unless it says so.
pub trait Disk {
    /// A file's content.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The paths in a folder, sorted; none if it is no folder.
    fn list(&self, folder: &Path) -> Vec<PathBuf>;

    /// Whether a regular file is there.
    fn is_file(&self, path: &Path) -> bool;

    /// Whether a folder is there.
    fn is_dir(&self, path: &Path) -> bool;

    /// Whether the path itself is a symbolic link, even one that leads nowhere.
    fn is_link(&self, path: &Path) -> bool;

    /// Where a path's links lead, also when nothing is there yet.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// A file's text with `\n` for its line ends, in which what cannot be decoded is U+FFFD.
    fn lossy_text(&self, path: &Path) -> io::Result<String> {
        Ok(unix_lines(&decode(&self.read(path)?).0))
    }

    /// The same, but an error if any of it cannot be decoded.
    fn text(&self, path: &Path) -> io::Result<String> {
        match decode(&self.read(path)?) {
            (text, false) if !text.contains('\0') => Ok(unix_lines(&text)),
            _ => Err(io::Error::new(
                ErrorKind::InvalidData,
                "it is not UTF-8 text; save it as UTF-8",
            )),
        }
    }

    /// The files in a folder and its subfolders whose names end in `suffix`.
    fn files_under(&self, folder: &Path, suffix: &str) -> Vec<PathBuf> {
        let (mut files, mut folders) = (Vec::new(), vec![(folder.to_owned(), 1)]);
        while let Some((folder, depth)) = folders.pop() {
            for path in self.list(&folder) {
                if path.to_string_lossy().ends_with(suffix) && self.is_file(&path) {
                    files.push(path);
                } else if depth < MAX_DEPTH
                    && !path.ends_with("node_modules")
                    && !path.ends_with(".git")
                {
                    folders.push((path, depth + 1));
                }
            }
        }
        files.sort();
        files
    }
}
