//! File operations: bounded reads, atomic writes and paths that stay under a root.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// Follows every link in `path`, which need not exist, and requires the result to be under the
/// canonical `root`.
pub(crate) fn confine(root: &Path, path: &Path) -> Result<PathBuf> {
    let outside = || Error::OutsideProject(path.to_owned());
    let existing =
        path.ancestors().find(|part| part.symlink_metadata().is_ok()).ok_or_else(outside)?;
    // A dangling link fails here: a write through it could land anywhere.
    let mut resolved = dunce::canonicalize(existing).map_err(Error::io("follow", existing))?;
    for part in path.strip_prefix(existing).map_err(|_| outside())?.components() {
        match part {
            Component::Normal(name) => resolved.push(name),
            Component::CurDir => {}
            _ => return Err(outside()),
        }
    }
    if resolved.starts_with(root) { Ok(resolved) } else { Err(outside()) }
}

/// The bytes of a regular file, or `None` when there is none. Pipes and devices are never opened.
pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Ok(file) if !file.is_file() => Ok(None),
        Ok(file) if file.len() > MAX_FILE_BYTES => Err(Error::Conflict(format!(
            "{} is larger than {} MiB. Split it.",
            path.display(),
            MAX_FILE_BYTES >> 20
        ))),
        Ok(_) => fs::read(path).map(Some).map_err(Error::io("read", path)),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(Error::io("read", path)(error)),
    }
}

/// The sorted names in a folder, without hidden ones. A missing folder is empty.
pub(crate) fn visible_names(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        entries => entries.map_err(Error::io("list", folder))?,
    };
    let mut names = Vec::new();
    for entry in entries {
        let name = entry.map_err(Error::io("list", folder))?.file_name();
        names.extend(name.into_string().ok().filter(|name| !name.starts_with('.')));
    }
    names.sort();
    Ok(names)
}

/// Replaces or creates a file in one step, keeping its permissions.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then_rename(path, bytes).map_err(Error::io("write", path))
}

fn write_then_rename(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    // Opened plainly so that the umask applies, where a temporary file would be private.
    let mut draft = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    if let Ok(existing) = fs::metadata(path) {
        if existing.permissions().readonly() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// A relative path with `/` between its parts on every platform.
pub(crate) fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
