//! Replacing the synced skills, with a script in place of the CLI.

use std::fs;

use hermes_openspec::Error;
use hermes_openspec::skills::{SkillSet, sync};

use crate::support::{Sandbox, write};

/// Writes the one skill that `$SKILL` names.
const GENERATOR: &str = r#"mkdir -p ".hermes/skills/$SKILL" && echo text > ".hermes/skills/$SKILL/SKILL.md"
[ "$SKILL" != broken ]"#;

fn sync_skill(sandbox: &Sandbox, name: &str) -> Result<SkillSet, Error> {
    sync(&sandbox.cli.clone().unwrap().with_env("SKILL", name), &sandbox.outside("data/skills"))
}

fn loaded(sandbox: &Sandbox) -> Vec<String> {
    let set = SkillSet::load(&sandbox.outside("data/skills"));
    set.skills.into_iter().map(|skill| skill.name).collect()
}

#[test]
fn a_sync_replaces_everything_or_nothing() {
    let sandbox = Sandbox::new().with_script(GENERATOR);
    sync_skill(&sandbox, "old").unwrap();
    assert!(matches!(sync_skill(&sandbox, "broken"), Err(Error::CommandFailed(_))));
    assert_eq!(loaded(&sandbox), ["old"]);
    sync_skill(&sandbox, "new").unwrap();
    assert_eq!(loaded(&sandbox), ["new"]);
}

#[test]
fn every_state_that_a_kill_can_leave_is_readable_and_recovers() {
    let sandbox = Sandbox::new().with_script(GENERATOR);
    let (next, previous) =
        (sandbox.outside("data/.skills.next"), sandbox.outside("data/.skills.previous"));
    let while_copying = || write(&next.join("half/SKILL.md"), "");
    let between_renames = || {
        while_copying();
        fs::rename(sandbox.outside("data/skills"), &previous).unwrap();
    };
    let while_cleaning = || write(&previous.join("half/SKILL.md"), "");
    for kill in [&while_copying as &dyn Fn(), &between_renames, &while_cleaning] {
        sync_skill(&sandbox, "old").unwrap();
        kill();
        assert_eq!(loaded(&sandbox), ["old"]);
        sync_skill(&sandbox, "new").unwrap();
        assert_eq!(loaded(&sandbox), ["new"]);
        assert!(!next.exists() && !previous.exists());
    }
}

#[test]
fn a_folder_of_other_files_is_not_replaced() {
    let sandbox = Sandbox::new().with_script(GENERATOR);
    write(&sandbox.outside("data/skills/mine/SKILL.md"), "");
    assert!(matches!(sync_skill(&sandbox, "new"), Err(Error::Conflict(_))));
    assert_eq!(loaded(&sandbox), ["mine"]);
}
