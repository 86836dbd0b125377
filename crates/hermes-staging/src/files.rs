//! Writes that are whole or absent, and locks that end with their process.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use hermes_core::disk::Disk;

use crate::Error;

/// An exclusive lock on a file, held until it is dropped.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    fn file(path: &Path) -> Result<File, Error> {
        let created = File::options().create(true).truncate(false).write(true).open(path);
        // A read-only home can still be read.
        created
            .or_else(|error| File::open(path).map_err(|_| error))
            .map_err(Error::io("create", path))
    }

    pub(crate) fn wait(path: &Path) -> Result<Self, Error> {
        let file = Self::file(path)?;
        file.lock().map_err(Error::io("lock", path))?;
        Ok(Self { _file: file })
    }

    /// The lock, or `None` if another holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>, Error> {
        let file = Self::file(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", path)(error)),
        }
    }
}

/// Makes a folder that only its owner can enter.
pub fn create_private_dir(path: &Path) -> Result<(), Error> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(Error::io("create", path))
}

/// Puts a finished scratch file in its place, readable by its owner alone.
pub(crate) fn publish_private(scratch: &Path, path: &Path) -> Result<(), Error> {
    #[cfg(unix)]
    fs::set_permissions(scratch, std::os::unix::fs::PermissionsExt::from_mode(0o600))
        .map_err(Error::io("protect", scratch))?;
    fs::rename(scratch, path).map_err(Error::io("create", path))
}

/// A file's bytes, or `None` if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io("read", path)(error)),
    }
}

/// The files of this machine.
#[derive(Debug, Clone, Copy)]
pub struct OsDisk;

impl Disk for OsDisk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn is_dir(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        resolve(path)
    }
}

/// Linux follows no longer chain of links.
const MAX_LINKS: usize = 40;

/// Where a path's symbolic links lead, also when nothing is there yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path = path.parent().unwrap_or(&path).join(target);
    }
    let real = path.ancestors().find_map(|existing| {
        Some(dunce::canonicalize(existing).ok()?.join(path.strip_prefix(existing).ok()?))
    });
    real.unwrap_or_else(|| path.clone()).components().collect()
}

/// The name under which `path` is prepared. It is fixed, so that a killed write leaves nothing
/// that the next one does not replace; the queue's lock keeps two writers apart.
pub(crate) fn scratch_path(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{name}.hermes-reflect-tmp"))
}

/// Replaces a file by rename, keeping its permissions and any link that leads to it.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    // A rename would put a file in the place of a pipe or of `/dev/null`.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes).map_err(Error::io("write", path));
    }
    let target = resolve(path);
    let scratch = scratch_path(&target);
    let attempt = || {
        let permissions = fs::metadata(&target).ok().map(|metadata| metadata.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let _ = fs::remove_file(&scratch);
        let mut file = File::create_new(&scratch)?;
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&scratch, &target)?;
        // Not every platform can sync a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    };
    attempt().map_err(|error| {
        let _ = fs::remove_file(&scratch);
        Error::io("write", path)(error)
    })
}

/// Replaces a copy of what the database holds. It is not flushed, since it can be written again.
pub(crate) fn write_copy(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let scratch = scratch_path(path);
    fs::write(&scratch, bytes)
        .and_then(|()| fs::rename(&scratch, path))
        .map_err(Error::io("write", path))
}

/// Removes a file, if it is there.
pub fn remove(path: &Path) -> Result<(), Error> {
    let _ = fs::remove_file(scratch_path(path));
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io("remove", path)(error)),
        _ => Ok(()),
    }
}

/// Renames a damaged file to the first free `NAME.damaged-N`.
pub(crate) fn set_aside(path: &Path) -> Result<PathBuf, Error> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut free = (1..)
        .map(|n| path.with_file_name(format!("{name}.damaged-{n}")))
        .filter(|kept| !kept.exists());
    let kept = free.next().unwrap_or_default();
    fs::rename(path, &kept).map_err(Error::io("set aside", path))?;
    Ok(kept)
}
