//! The files of a trace and the lock that writers and readers share.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The usual name of a trace's current file.
pub const TRACE_FILE_NAME: &str = "reasoning-trace.jsonl";

/// Generations are the current file (0) and the rotated ones, `.1` being the newest.
pub(crate) const OLDEST_GENERATION: u8 = 3;

/// The lock is held for microseconds. A holder that was suspended must not stall a host's turn.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const LOCK_RETRY_DELAY: Duration = Duration::from_micros(200);

/// A trace that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the trace {}; check its permissions and the free disk space", path.display())]
#[non_exhaustive]
pub struct TraceError {
    /// The trace's current file.
    pub path: PathBuf,
    /// What the system reported.
    pub source: io::Error,
}

impl TraceError {
    pub(crate) fn new(path: &Path, source: io::Error) -> Self {
        Self { path: path.to_owned(), source }
    }
}

pub(crate) fn generation_path(trace: &Path, generation: u8) -> PathBuf {
    match generation {
        0 => trace.to_owned(),
        _ => with_suffix(trace, &format!(".{generation}")),
    }
}

/// The lock is a file of its own, because rotation renames the others.
pub(crate) fn lock_path(trace: &Path) -> PathBuf {
    with_suffix(trace, ".lock")
}

fn with_suffix(trace: &Path, suffix: &str) -> PathBuf {
    let mut path = trace.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// Opens a file for appending, creating it for its owner alone.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).append(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path)
}

/// A held lock.
pub(crate) struct Lock(File);

impl Lock {
    pub fn acquire(
        file: File,
        try_lock: fn(&File) -> Result<(), TryLockError>,
    ) -> io::Result<Self> {
        let started = Instant::now();
        loop {
            match try_lock(&file) {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_PATIENCE => {
                    return Err(io::Error::new(
                        io::ErrorKind::ResourceBusy,
                        "another process holds its lock",
                    ));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_RETRY_DELAY),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that the host forked meanwhile would keep the lock.
        let _ = self.0.unlock();
    }
}

/// Treats a missing file as no error.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
