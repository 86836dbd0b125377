//! Appends to a trace and rotates it.
//!
//! Nothing stays open between calls, so another process may rotate or delete the files at any time.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::SystemTime;

use crate::thought::Thought;
use crate::trace::{Lock, OLDEST_GENERATION, generation_path, if_present, lock_path, open_private};

const MAX_GENERATION_BYTES: u64 = 1024 * 1024;

pub(crate) fn append(trace: &Path, thought: &Thought) -> io::Result<()> {
    let mut line = Vec::with_capacity(thought.text.len() + 256);
    serde_json::to_writer(&mut line, thought)?;
    line.push(b'\n');

    let _lock = Lock::acquire(open_lock(trace)?, File::try_lock)?;
    let mut file = open_private(trace)?;
    let metadata = file.metadata()?;
    #[cfg(unix)]
    make_private(&file, &metadata);
    // One byte is kept free for closing a torn line.
    if metadata.len() + line.len() as u64 >= MAX_GENERATION_BYTES {
        drop(file);
        rotate(trace)?;
        file = open_private(trace)?;
    } else if metadata.len() > 0 && !ends_with_newline(&mut file)? {
        // A crash or a full disk left half a line, which must not spoil this one.
        line.insert(0, b'\n');
    }
    file.write_all(&line)
}

fn open_lock(trace: &Path) -> io::Result<File> {
    let path = lock_path(trace);
    if let Some(file) = if_present(open_private(&path))? {
        return Ok(file);
    }
    let mut folders = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(trace.parent().unwrap_or(trace))?;
    open_private(&path)
}

/// Tightens a trace that another program began.
#[cfg(unix)]
fn make_private(file: &File, metadata: &fs::Metadata) {
    use std::os::unix::fs::PermissionsExt;

    if metadata.is_file() && metadata.permissions().mode() & 0o077 != 0 {
        // Some file systems have no modes, which is no reason to lose the thought.
        let _ = file.set_permissions(fs::Permissions::from_mode(0o600));
    }
}

fn ends_with_newline(file: &mut File) -> io::Result<bool> {
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last == *b"\n")
}

fn rotate(trace: &Path) -> io::Result<()> {
    let path = |generation| generation_path(trace, generation);
    // Shifting only up to a gap finishes an interrupted rotation without dropping a second file.
    let gap = (1..OLDEST_GENERATION).find(|&generation| !path(generation).exists());
    // Windows does not replace a file that a follower holds open, but lets it be moved and removed.
    if cfg!(windows) && gap.is_none() && path(OLDEST_GENERATION).exists() {
        let stamp = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let dropped = trace.with_extension(format!("dropped-{stamp}"));
        fs::rename(path(OLDEST_GENERATION), &dropped)?;
        fs::remove_file(dropped)?;
    }
    for generation in (0..gap.unwrap_or(OLDEST_GENERATION)).rev() {
        fs::rename(path(generation), path(generation + 1))?;
    }
    // Files that another program wrote may be oversized. All but the newest give way to the limit.
    let mut rotated_bytes = 0;
    for generation in 1..=OLDEST_GENERATION {
        rotated_bytes += if_present(fs::metadata(path(generation)))?.map_or(0, |file| file.len());
        if generation > 1 && rotated_bytes > u64::from(OLDEST_GENERATION) * MAX_GENERATION_BYTES {
            if_present(fs::remove_file(path(generation)))?;
        }
    }
    Ok(())
}
