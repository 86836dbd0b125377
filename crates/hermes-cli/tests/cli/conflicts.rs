//! Lessons that contradict each other.

use crate::sandbox::{Sandbox, field};

const PNPM: &str = "Always use pnpm, never npm.";
const NPM: &str = "Always use npm, never pnpm.";
const LOCKFILE: &str = "Always commit the lockfile.";

#[test]
fn a_later_word_supersedes_a_pending_one() {
    let sandbox = Sandbox::new();
    sandbox.stage_rule(5, "Always use pnpm, never npm.");
    sandbox.stage_rule(9, "Always use npm, never pnpm.");
    assert_eq!(sandbox.texts(), ["Always use npm, never pnpm."]);
    assert_eq!(sandbox.pending()[0]["conflict"]["text"], "Always use pnpm, never npm.");
    assert!(
        sandbox.say(1, "Always use pnpm, never npm.")["dropped"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("later said otherwise")
    );
}

#[test]
fn a_conflict_is_shown_side_by_side_and_replaces_our_own_rule() {
    let sandbox = Sandbox::new();
    sandbox.json(&[
        "approve",
        &sandbox.stage_rule(1, "Always squash commits."),
        &sandbox.stage_rule(2, "Always pin versions."),
    ]);
    let (before, id) = (sandbox.tree(), sandbox.stage_rule(3, "Never squash commits."));
    assert!(
        sandbox
            .run(&["show", &id])
            .ok()
            .stdout
            .lines()
            .any(|line| line.starts_with("Always squash commits.")
                && line.ends_with("│ Never squash commits."))
    );
    sandbox.json(&["approve", &id]);
    assert!(
        !sandbox.read("shop/CLAUDE.md").contains("Always squash")
            && sandbox.read("shop/CLAUDE.md").contains("Never squash")
    );
    sandbox.json(&["undo"]);
    let rules = std::path::Path::new("shop/CLAUDE.md");
    assert_eq!(sandbox.tree()[rules], before[rules]);
}

#[test]
fn rejecting_a_contradiction_brings_back_what_it_superseded() {
    let sandbox = Sandbox::new();
    sandbox.stage_rule(1, "Always squash commits.");
    sandbox.json(&["reject", &sandbox.stage_rule(2, "Never squash commits.")]);
    assert_eq!(sandbox.texts(), ["Always squash commits."]);
}

#[test]
fn one_projects_exception_leaves_the_general_rule() {
    let sandbox = Sandbox::new();
    sandbox.json(&[
        "approve",
        &sandbox.stage_rule(1, "Always use pnpm, never npm."),
        "--scope",
        "user",
    ]);
    sandbox.json(&["approve", &sandbox.stage_rule(2, "Always use npm, never pnpm.")]);
    assert!(
        sandbox.read(".claude/CLAUDE.md").contains("use pnpm")
            && sandbox.read("shop/CLAUDE.md").contains("use npm")
    );
}

#[test]
fn one_projects_exception_leaves_a_pending_general_rule() {
    let sandbox = Sandbox::new();
    sandbox.stage(&[sandbox.chat(1).turn(PNPM), sandbox.chat_in("blog", 2).turn(PNPM)]);
    let exception = sandbox.stage(&[sandbox.chat_in("legacy", 3).turn(NPM)]);
    assert_eq!(sandbox.texts(), [NPM, PNPM]);
    assert_eq!(sandbox.json(&["show", &exception])["conflict"]["text"], PNPM);
}

#[test]
fn a_rule_stays_unless_its_opposite_goes_wherever_it_is() {
    let sandbox = Sandbox::new();
    sandbox.json(&["approve", &sandbox.stage_rule(1, PNPM)]);
    let id = sandbox.stage_rule(2, NPM);
    sandbox.write("blog/README.md", "");
    for narrower in [["--scope", "local"], ["--dir", "../blog"], ["--to", "codex"]] {
        let decision = sandbox.json(&[&["approve", &id], &narrower[..]].concat());
        assert!(sandbox.read("shop/CLAUDE.md").contains(PNPM), "{narrower:?}");
        assert!(decision["notes"].to_string().contains("stays in"), "{decision}");
        sandbox.json(&["undo"]);
    }
}

#[test]
fn a_reversal_in_one_agent_is_proposed_for_all_that_have_the_rule() {
    let sandbox = Sandbox::new();
    sandbox.json(&[
        "approve",
        &sandbox.stage_rule(1, PNPM),
        "--to",
        "claude-code",
        "--to",
        "codex",
    ]);
    let report = sandbox.reflect_on_codex(&sandbox.chat(2).turn(NPM));
    sandbox.json(&["approve", report["staged"][0].as_str().unwrap()]);
    for file in ["shop/CLAUDE.md", "shop/AGENTS.md"].map(|file| sandbox.read(file)) {
        assert!(file.contains(NPM) && !file.contains(PNPM), "{file}");
    }
}

#[test]
fn contradicting_half_of_a_merged_rule_keeps_the_other_half() {
    for installed in [false, true] {
        let sandbox = Sandbox::new();
        let merged = sandbox.stage_rule(1, PNPM);
        sandbox.json(&["merge", &merged, &sandbox.stage_rule(2, LOCKFILE)]);
        if installed {
            sandbox.json(&["approve", &merged]);
        }
        let id = sandbox.stage_rule(3, NPM);
        assert_eq!(sandbox.json(&["show", &id])["conflict"]["lesson"], merged);
        if !installed {
            sandbox.json(&["approve", &merged]);
        }
        sandbox.json(&["approve", &id]);
        let rules = sandbox.read("shop/CLAUDE.md");
        assert_eq!([PNPM, NPM, LOCKFILE].map(|rule| rules.matches(rule).count()), [0, 1, 1]);
    }
}

#[test]
fn a_conflict_outlasts_a_merge() {
    let sandbox = Sandbox::new();
    sandbox.json(&["approve", &sandbox.stage_rule(1, PNPM)]);
    let (first, conflict) = (sandbox.stage_rule(2, LOCKFILE), sandbox.stage_rule(3, NPM));
    let before = sandbox.pending();
    sandbox.json(&["merge", &first, &conflict]);
    sandbox.json(&["approve", &first]);
    assert!(!sandbox.read("shop/CLAUDE.md").contains(PNPM));
    sandbox.json(&["undo"]);
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.pending(), before);
}

#[test]
fn the_person_can_keep_both_sides_of_a_conflict() {
    let (general, exception) = ("Never add comments.", "Always add comments to public functions.");
    for (installed, statuses) in [(true, ["approved"; 2]), (false, ["pending", "approved"])] {
        let sandbox = Sandbox::new();
        let first = sandbox.stage_rule(1, general);
        if installed {
            sandbox.json(&["approve", &first]);
        }
        sandbox.json(&["approve", &sandbox.stage_rule(2, exception), "--keep-both"]);
        assert_eq!(field(&sandbox.json(&["list", "--all"]), "status"), statuses);
    }
}

#[test]
fn a_reversal_retires_a_rule_that_was_approved_for_one_agent_after_another() {
    let sandbox = Sandbox::new();
    sandbox.json(&["approve", &sandbox.stage_rule(1, PNPM)]);
    let report = sandbox.reflect_on_codex(&sandbox.chat(2).turn(PNPM));
    sandbox.json(&["approve", report["staged"][0].as_str().unwrap()]);
    sandbox.json(&["approve", &sandbox.stage_rule(3, NPM)]);
    for file in ["shop/CLAUDE.md", "shop/AGENTS.md"].map(|file| sandbox.read(file)) {
        assert!(file.contains(NPM) && !file.contains(PNPM), "{file}");
    }
}

#[test]
fn a_repeat_brings_out_the_conflict_that_it_runs_into() {
    let sandbox = Sandbox::new();
    sandbox.json(&["approve", &sandbox.stage_rule(1, PNPM)]);
    let id = sandbox.stage(&[sandbox.chat_in("blog", 2).turn(NPM)]);
    sandbox.say(3, NPM);
    assert_eq!(sandbox.json(&["show", &id])["conflict"]["text"], PNPM);

    sandbox.json(&["approve", &id, "--keep-both"]);
    let reason = field(&sandbox.say(4, PNPM)["dropped"], "reason").remove(0);
    assert!(reason.contains(&format!("`retire {id}`")), "{reason}");
}
