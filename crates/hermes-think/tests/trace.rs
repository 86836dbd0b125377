//! The trace on disk: rotation, several writers, and following.
#![cfg(test)]

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hermes_think::{Acknowledgement, Entries, Follower, call, read};
use jiff::Timestamp;
use tempfile::TempDir;

const MIB: u64 = 1024 * 1024;

fn new_trace() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace");
    (folder, trace)
}

/// Records a thought of about `bytes` that starts with `number`.
fn think(trace: &Path, session: &str, number: usize, bytes: usize) {
    let arguments = format!(r#"{{"thought": "{number} {}"}}"#, "and so on ".repeat(bytes / 10));
    let answer = call(&arguments, trace, Some(session), Timestamp::UNIX_EPOCH).unwrap();
    assert!(matches!(answer, Acknowledgement::Recorded), "{answer:?}");
}

fn numbers(entries: &Entries, session: &str) -> Vec<usize> {
    let thoughts = entries.thoughts.iter().filter(|t| t.session.as_deref() == Some(session));
    thoughts.map(|thought| thought.text.split(' ').next().unwrap().parse().unwrap()).collect()
}

fn sizes(folder: &TempDir) -> Vec<(String, u64)> {
    let mut sizes: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(Result::unwrap)
        .map(|file| (file.file_name().into_string().unwrap(), file.metadata().unwrap().len()))
        .collect();
    sizes.sort();
    sizes
}

fn append(path: &Path, bytes: &[u8]) {
    OpenOptions::new().append(true).create(true).open(path).unwrap().write_all(bytes).unwrap();
}

#[test]
fn rotation_keeps_the_newest_four_mebibytes() {
    let (folder, trace) = new_trace();
    (0..100).for_each(|number| think(&trace, "s", number, 60_000));

    let (names, sizes): (Vec<_>, Vec<_>) = sizes(&folder).into_iter().unzip();
    assert_eq!(names, ["trace", "trace.1", "trace.2", "trace.3", "trace.lock"]);
    assert!(sizes.iter().all(|&size| size <= MIB));
    assert_eq!(numbers(&read(&trace).unwrap(), "s"), Vec::from_iter(34..100));
}

#[test]
fn an_oversized_inherited_trace_gives_way_at_the_next_rotation() {
    let (folder, trace) = new_trace();
    fs::write(&trace, vec![b'\n'; 5 * MIB as usize]).unwrap();

    (0..20).for_each(|number| think(&trace, "s", number, 60_000));

    assert!(sizes(&folder).iter().map(|(_, size)| size).sum::<u64>() < 2 * MIB);
    assert_eq!(numbers(&read(&trace).unwrap(), "s"), Vec::from_iter(0..20));
}

#[test]
fn continues_an_existing_trace_past_junk_and_a_torn_line() {
    let (_folder, trace) = new_trace();
    let old =
        r#"{"ts": "2026-08-16T21:40:12+00:00", "phase": "other", "session": "s", "thought": "0"}"#;
    append(&trace, format!("\u{feff}{old}\r\n\n").as_bytes());
    append(&trace, b"\xff junk\n{\"ts\": \"2026-");

    think(&trace, "s", 1, 0);

    let entries = read(&trace).unwrap();
    assert_eq!((numbers(&entries, "s"), entries.junk_lines), (vec![0, 1], 2));
}

#[cfg(unix)]
#[test]
fn the_trace_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let (folder, _) = new_trace();
    let trace = folder.path().join("new/trace");
    think(&trace, "s", 0, 0);
    assert_eq!((mode(trace.parent().unwrap()), mode(&trace)), (0o700, 0o600));

    fs::set_permissions(&trace, fs::Permissions::from_mode(0o644)).unwrap();
    think(&trace, "s", 1, 0);
    assert_eq!(mode(&trace), 0o600);
}

#[test]
fn a_follower_sees_each_thought_once_across_rotations() {
    let (folder, trace) = new_trace();
    let mut follower = Follower::new(&trace);
    assert_eq!(follower.poll().unwrap(), Entries::default());
    assert_eq!(sizes(&folder), []);

    // The longest burst rotates the file that was being read out of the trace.
    for burst in [0..1, 1..1, 1..20, 20..90, 90..91] {
        burst.clone().for_each(|number| think(&trace, "s", number, 60_000));
        assert_eq!(numbers(&follower.poll().unwrap(), "s"), Vec::from_iter(burst));
    }

    fs::remove_file(&trace).unwrap();
    think(&trace, "s", 91, 100);
    assert_eq!(numbers(&follower.poll().unwrap(), "s"), [91]);

    fs::write(&trace, "").unwrap();
    think(&trace, "s", 92, 0);
    assert_eq!(numbers(&follower.poll().unwrap(), "s"), [92]);
}

#[test]
fn a_follower_waits_for_the_rest_of_a_line() {
    let (_folder, trace) = new_trace();
    let mut follower = Follower::new(&trace);

    append(&trace, br#"{"ts": "2026-08-16T21:40:12Z", "session": "s", "#);
    assert_eq!(follower.poll().unwrap(), Entries::default());
    append(&trace, br#""thought": "7"}"#);
    assert_eq!(numbers(&follower.poll().unwrap(), "s"), [7]);
    append(&trace, b"\n");
    assert_eq!(follower.poll().unwrap(), Entries::default());
}

/// Runs copies of itself as the writers.
#[test]
fn processes_writing_through_rotations_lose_and_tear_nothing() {
    const THOUGHTS_EACH: usize = 200;
    if let (Some(trace), Ok(session)) = (std::env::var_os("WRITER_TRACE"), std::env::var("WRITER"))
    {
        // The end of input is the starting signal, so that the writers overlap.
        std::io::read_to_string(std::io::stdin()).unwrap();
        (0..THOUGHTS_EACH).for_each(|number| think(trace.as_ref(), &session, number, 2200));
        return;
    }

    let (folder, trace) = new_trace();
    let sessions = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let mut writers = sessions.map(|session| {
        Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "processes_writing_through_rotations_lose_and_tear_nothing"])
            .env("WRITER_TRACE", &trace)
            .env("WRITER", session)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    });
    writers.iter_mut().for_each(|writer| drop(writer.stdin.take()));
    let mut follower = Follower::new(&trace);
    let mut followed = Vec::new();
    while writers.iter_mut().any(|writer| writer.try_wait().unwrap().is_none()) {
        followed.extend(follower.poll().unwrap().thoughts);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    followed.extend(follower.poll().unwrap().thoughts);

    assert!(writers.iter_mut().all(|writer| writer.wait().unwrap().success()));
    assert!(folder.path().join("trace.3").exists());
    let entries = read(&trace).unwrap();
    assert_eq!(entries.junk_lines, 0);
    for session in sessions {
        assert_eq!(numbers(&entries, session), Vec::from_iter(0..THOUGHTS_EACH));
    }
    assert!(followed == entries.thoughts);
}
