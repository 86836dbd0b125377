//! Every command that writes is killed, or runs out of disk, at each of its changes to the disk.
//! The next run must then arrive at the state of a run that was left alone.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use hermes_openspec::skills::SkillSet;
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, field};
use crate::scripted::Model;

const KILL: i32 = 0;
const DISK_FULL: i32 = 28;
const READ_ONLY: i32 = 30;

static SHIM: LazyLock<PathBuf> = LazyLock::new(|| {
    let library =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("faults-{}.so", std::process::id()));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/faults.c");
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", source, "-ldl", "-o"])
            .arg(&library)
            .status()
            .unwrap()
            .success()
    );
    library
});

fn faulty(mut command: Command, errno: i32, at: usize) -> Ran {
    command
        .env("LD_PRELOAD", &*SHIM)
        .env("FAULT_ERRNO", errno.to_string())
        .env("FAULT_AT", at.to_string());
    Ran::of(command.output().unwrap())
}

fn copy(from: &Path, to: &Path) {
    let _ = std::fs::remove_dir_all(to);
    assert!(Command::new("cp").arg("-a").args([from, to]).status().unwrap().success());
}

/// The proposals, and how many files the staging folder has. Batch numbers may differ.
fn proposals(sandbox: &Sandbox) -> Value {
    let all = sandbox.json(&["list", "--all"]);
    let essence = all
        .as_array()
        .unwrap()
        .iter()
        .map(|p| json!([p["id"], p["status"], p["text"], p["rating"], p["evidence"]]));
    let files = walkdir::WalkDir::new(sandbox.state().join("staging"))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    json!([essence.collect::<Vec<_>>(), files.count()])
}

/// Injects a kill, then a full disk, at every point of a command.
fn survives(sandbox: &Sandbox, command: impl Fn() -> Command) {
    let backup = tempfile::tempdir().unwrap();
    let start = backup.path().join("home");
    copy(&sandbox.home, &start);
    let before = (proposals(sandbox), sandbox.tree());
    copy(&start, &sandbox.home);
    Ran::of(command().output().unwrap()).ok();
    let after = (proposals(sandbox), sandbox.tree());
    assert_ne!(before, after);

    for errno in [KILL, DISK_FULL] {
        for at in 1.. {
            copy(&start, &sandbox.home);
            let ran = faulty(command(), errno, at);
            if ran.code == Some(0) {
                assert!(at > 1, "the shim injected nothing");
                assert_eq!((proposals(sandbox), sandbox.tree()), after);
                break;
            }
            assert!(
                errno == KILL || (ran.code == Some(1) && ran.stderr.contains("free space")),
                "at {at}: {}",
                ran.stderr
            );
            for (path, content) in
                sandbox.tree().iter().filter(|(path, _)| after.1.contains_key(*path))
            {
                assert!(
                    before.1.get(path) == Some(content) || after.1[path] == *content,
                    "{path:?} is half written at {at}"
                );
            }
            if (proposals(sandbox), sandbox.tree()) != after {
                Ran::of(command().output().unwrap()).ok();
            }
            assert_eq!((proposals(sandbox), sandbox.tree()), after, "errno {errno} at {at}");
        }
    }
}

fn with_two_proposals() -> (Sandbox, String, String) {
    let sandbox = Sandbox::new();
    sandbox.write("shop/CLAUDE.md", "# Ours\n");
    let (skill, rule) = (sandbox.stage_skill(), sandbox.stage_rule(3, "Always pin versions."));
    (sandbox, skill, rule)
}

#[test]
fn an_offline_run() {
    let sandbox = Sandbox::new();
    let path = sandbox.save(&sandbox.chat(1).turn("Always pin versions."));
    survives(&sandbox, || sandbox.command(&["reflect", &path]));
}

#[test]
fn a_run_with_a_model() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).turn("Pin the versions."));
    let model = Model::extracting(|asked| {
        vec![asked.lesson("principle", "Pin versions.", &["Pin the versions"])]
    });
    survives(&sandbox, || model.command(&sandbox, &[]));
}

#[test]
fn approving_and_undoing_a_rule_for_two_hosts() {
    let (sandbox, _, rule) = with_two_proposals();
    survives(&sandbox, || sandbox.command(&["approve", &rule, "--to", "claude-code,codex"]));
    survives(&sandbox, || sandbox.command(&["undo"]));
}

#[test]
fn approving_and_retiring_a_skill() {
    let (sandbox, skill, _) = with_two_proposals();
    survives(&sandbox, || sandbox.command(&["approve", &skill]));
    survives(&sandbox, || sandbox.command(&["retire", &skill]));
}

#[test]
fn approving_several_proposals_at_once() {
    let (sandbox, skill, rule) = with_two_proposals();
    survives(&sandbox, || sandbox.command(&["approve", &rule, &skill]));
}

#[test]
fn migrating_a_home_of_the_first_release() {
    let sandbox = crate::release::released_home("examples");
    let id = {
        let twin = crate::release::released_home("examples");
        field(&twin.json(&["list"]), "id").remove(0)
    };
    survives(&sandbox, || sandbox.command(&["rate", &id, "1"]));
}

#[test]
fn rating_merging_and_rejecting() {
    let (sandbox, skill, rule) = with_two_proposals();
    survives(&sandbox, || sandbox.command(&["rate", &skill, "2"]));
    survives(&sandbox, || sandbox.command(&["merge", &skill, &rule]));
    survives(&sandbox, || sandbox.command(&["reject", &skill]));
}

#[test]
fn writing_the_impact_page() {
    let (sandbox, ..) = with_two_proposals();
    let page = sandbox.write("impact.html", "last week's page");
    survives(&sandbox, || sandbox.command(&["impact", "--html", &page]));
}

#[test]
fn syncing_the_openspec_skills() {
    let mut sandbox = Sandbox::new();
    let generator = r#"#!/bin/sh
for skill in $SKILLS; do
  mkdir -p .hermes/skills/$skill && echo text > .hermes/skills/$skill/SKILL.md || exit 1
done"#;
    let cli = sandbox.write("openspec", generator);
    std::fs::set_permissions(&cli, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    sandbox
        .variables
        .extend([("OPENSPEC_BIN", cli), ("TMPDIR", scratch.path().display().to_string())]);
    let sync = |skills| {
        let mut command = sandbox.command(&["openspec", "sync"]);
        command.env("SKILLS", skills);
        command
    };
    let loaded = || {
        let set = SkillSet::load(&sandbox.state().join("openspec-skills"));
        set.skills.into_iter().map(|skill| skill.name).collect::<Vec<_>>().join(" ")
    };
    for errno in [KILL, DISK_FULL] {
        for at in 1.. {
            Ran::of(sync("a b").output().unwrap()).ok();
            assert_eq!(loaded(), "a b");
            if faulty(sync("c d"), errno, at).code == Some(0) {
                assert!(at > 10, "the shim injected nothing");
                assert_eq!(loaded(), "c d");
                break;
            }
            assert!(["a b", "c d"].contains(&&*loaded()), "errno {errno} at {at}");
        }
    }
}

#[test]
fn a_read_only_home_can_be_read_and_refuses_changes() {
    let (sandbox, _, rule) = with_two_proposals();
    let before = (proposals(&sandbox), sandbox.tree());
    assert_eq!(
        field(&faulty(sandbox.command(&["list", "--json"]), READ_ONLY, 1).ok().json(), "id").len(),
        2
    );
    faulty(sandbox.command(&["approve", &rule]), READ_ONLY, 1).fails_with("permissions");
    assert_eq!((proposals(&sandbox), sandbox.tree()), before);
    let fresh = Sandbox::new();
    faulty(fresh.command(&["batch"]), READ_ONLY, 1).fails_with("Read-only file system");
}

#[test]
fn a_file_size_limit_is_an_error_and_changes_nothing() {
    let (sandbox, _, rule) = with_two_proposals();
    sandbox.write("shop/CLAUDE.md", "A line of ours.\n".repeat(100_000));
    let before = (proposals(&sandbox), sandbox.tree());
    let mut limited = Command::new("/bin/sh");
    limited.args([
        "-c",
        r#"ulimit -f 1000; exec "$@""#,
        "sh",
        env!("CARGO_BIN_EXE_hermes-reflect"),
    ]);
    limited.args(["approve", &rule]).env_clear().envs(&sandbox.variables);
    Ran::of(limited.output().unwrap()).fails_with("too large");
    assert_eq!((proposals(&sandbox), sandbox.tree()), before);
}
