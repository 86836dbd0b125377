//! Reads a trace across its generations, once or as it grows.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::thought::Thought;
use crate::trace::{Lock, OLDEST_GENERATION, TraceError, generation_path, if_present, lock_path};

/// What a read found.
#[derive(Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entries {
    /// The thoughts, in the order they were written.
    pub thoughts: Vec<Thought>,
    /// How many lines were no thought and were passed over.
    pub junk_lines: usize,
}

/// Reads every generation of the trace. A trace that does not exist is empty.
pub fn read(trace: &Path) -> Result<Entries, TraceError> {
    Follower::new(trace).poll()
}

/// Gives each thought of a growing trace once. It creates and changes no file.
///
/// Nothing is missed unless a whole generation is written and dropped between two polls, which
/// takes over 3 MiB of thoughts.
#[derive(Debug)]
pub struct Follower {
    trace: PathBuf,
    /// The generations at the last poll, oldest first.
    cursors: Vec<Cursor>,
}

impl Follower {
    /// Follows `trace`, which need not exist yet.
    pub fn new(trace: impl Into<PathBuf>) -> Self {
        Self { trace: trace.into(), cursors: Vec::new() }
    }

    /// Returns what was written since the last poll; the first poll returns the whole trace.
    /// It does not wait for new thoughts. After an error, the next poll covers the same ground.
    pub fn poll(&mut self) -> Result<Entries, TraceError> {
        self.advance().map_err(|source| TraceError::new(&self.trace, source))
    }

    fn advance(&mut self) -> io::Result<Entries> {
        let generations = open_generations(&self.trace)?;
        let mut entries = Entries::default();
        // A file that rotation has dropped can still be read to its end through the open handle.
        for dropped in self.cursors.iter().filter(|cursor| !generations.contains(&cursor.file)) {
            read_from(dropped.file.as_file(), dropped.offset, &mut entries)?;
        }
        let mut cursors = Vec::new();
        for file in generations {
            let known = self.cursors.iter().find(|cursor| cursor.file == file);
            let start = known.map_or(0, |cursor| cursor.offset);
            cursors.push(Cursor { offset: read_from(file.as_file(), start, &mut entries)?, file });
        }
        self.cursors = cursors;
        Ok(entries)
    }
}

/// How far a file has been read. The open handle identifies it under any name.
#[derive(Debug)]
struct Cursor {
    file: Handle,
    offset: u64,
}

/// Opens the generations, oldest first, while no writer is renaming them.
fn open_generations(trace: &Path) -> io::Result<Vec<Handle>> {
    let open_all = || -> io::Result<Vec<Handle>> {
        let paths = (0..=OLDEST_GENERATION).rev().map(|age| generation_path(trace, age));
        paths.filter_map(|path| if_present(Handle::from_path(path)).transpose()).collect()
    };
    // The lock file is looked for second: if it is still absent, no writer can have interfered.
    let unguarded = open_all()?;
    let Some(lock_file) = if_present(File::open(lock_path(trace)))? else {
        return Ok(unguarded);
    };
    let _lock = Lock::acquire(lock_file, File::try_lock_shared)?;
    open_all()
}

/// Adds the lines from `offset` on to `entries`, and returns where to go on next time.
fn read_from(mut file: &File, mut offset: u64, entries: &mut Entries) -> io::Result<u64> {
    if file.metadata()?.len() < offset {
        // Someone emptied the file.
        offset = 0;
    }
    file.seek(SeekFrom::Start(offset))?;
    let mut lines = BufReader::new(file);
    let mut line = Vec::new();
    while lines.read_until(b'\n', &mut line)? > 0 {
        let text = encoding_rs::UTF_8.decode_with_bom_removal(&line).0;
        let text = text.trim();
        match serde_json::from_str(text) {
            Ok(thought) => entries.thoughts.push(thought),
            // A writer may be in the middle of this line.
            Err(_) if !line.ends_with(b"\n") => break,
            Err(_) => entries.junk_lines += usize::from(!text.is_empty()),
        }
        offset += line.len() as u64;
        line.clear();
    }
    Ok(offset)
}
