//! Keeping the queue short: comparing, capping, merging and remembering decisions.

use serde_json::{Value, json};

use crate::history::Chat;
use crate::sandbox::{Sandbox, field};

#[test]
fn a_rewording_adds_evidence_and_a_second_project_widens_the_scope() {
    let sandbox = Sandbox::new();
    let id = sandbox.stage_rule(1, "Always use pnpm, never npm.");
    assert_eq!(sandbox.say(2, "From now on use pnpm instead of npm.")["updated"], json!([id]));
    assert_eq!(sandbox.pending()[0]["scope"], "project");
    sandbox.json(&[
        "reflect",
        &sandbox
            .save(&Chat::new(&sandbox.home.join("blog"), 3).turn("Always use pnpm, never npm.")),
    ]);
    let pending = sandbox.pending();
    assert_eq!(
        (pending.len(), &pending[0]["scope"], field(&pending[0]["evidence"], "session").len()),
        (1, &json!("user"), 3)
    );
}

#[test]
fn an_instruction_that_asks_for_more_is_not_swallowed() {
    let sandbox = Sandbox::new();
    sandbox.stage_rule(1, "Always run the tests before you commit.");
    sandbox.stage_rule(2, "Always run the tests and the linter before you commit.");
    assert_eq!(sandbox.pending().len(), 2);
}

#[test]
fn what_anyones_files_say_is_already_known() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop/AGENTS.md",
        "# Rules\n\n* Use pnpm (never npm) for installs.\n* 金额必须用整数分保存。\n",
    );
    sandbox.write(
        ".hermes/skills/git/tidy/SKILL.md",
        "---\nname: tidy\ndescription: Use when: merging\n---\nSquash fixup commits.\n",
    );
    for (day, words) in (1..).zip([
        "Always use pnpm, never npm.",
        "以后金额一律用整数分保存。",
        "Always squash fixup commits.",
    ]) {
        assert!(
            sandbox.say(day, words)["dropped"][0]["reason"]
                .as_str()
                .unwrap()
                .starts_with("already known"),
            "{words}"
        );
    }
}

#[test]
fn a_teammate_finds_an_approved_lesson_already_known() {
    let mut sandbox = Sandbox::new();
    sandbox.json(&[
        "approve",
        &sandbox.stage_skill(),
        &sandbox.stage_rule(3, "Always pin versions."),
    ]);
    let shared = sandbox.read("shop/CLAUDE.md")
        + &sandbox.read("shop/.claude/skills/make-gen-migrate/SKILL.md");
    assert!(!shared.contains(sandbox.home.to_str().unwrap()) && !shared.contains("schema"));
    sandbox.variables.insert("HERMES_REFLECT_HOME", "~/teammate".into());
    let report = sandbox.json(&["batch"]);
    assert_eq!((&report["staged"], field(&report["dropped"], "reason").len()), (&json!([]), 2));
}

#[test]
fn the_queue_is_capped_strongest_first_and_nothing_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.configure("[queue]\nmax_pending = 2");
    for (day, tool) in (1..).zip(["ruff", "mypy", "mypy", "pytest", "pytest", "pytest"]) {
        sandbox.save(&sandbox.chat(day).turn(&format!("Always run {tool}.")));
    }
    assert_eq!(sandbox.json(&["batch"])["waiting"], 1);
    let pending = Value::from(sandbox.pending());
    assert_eq!(field(&pending, "title"), ["Always run pytest.", "Always run mypy."]);
    sandbox.json(&["reject", &field(&pending, "id")[0]]);
    assert_eq!(sandbox.texts(), ["Always run mypy.", "Always run ruff."]);
}

#[test]
fn rejected_and_dismissed_lessons_stay_away_until_undone() {
    let sandbox = Sandbox::new();
    let rejected = sandbox.stage_rule(1, "Always pin versions.");
    sandbox.json(&["reject", &rejected]);
    sandbox.stage_rule(2, "Always run ruff.");
    std::fs::remove_dir_all(
        std::path::Path::new(sandbox.pending()[0]["path"].as_str().unwrap()).parent().unwrap(),
    )
    .unwrap();
    assert_eq!(sandbox.say(3, "From now on, pin versions.")["staged"], json!([]));
    assert_eq!(sandbox.say(4, "Always run ruff.")["staged"], json!([]));
    assert_eq!(field(&sandbox.json(&["list", "--all"]), "status"), ["rejected", "dismissed"]);
    sandbox.json(&["undo", &rejected]);
    assert_eq!(sandbox.texts(), ["Always pin versions."]);
}

#[test]
fn merging_and_rating_are_undone_exactly() {
    let sandbox = Sandbox::new();
    let (first, second) =
        (sandbox.stage_rule(1, "Always run ruff."), sandbox.stage_rule(2, "Always run mypy."));
    let before = sandbox.pending();
    sandbox.json(&["rate", &first, "4"]);
    sandbox.json(&["merge", &first, &second]);
    let merged = sandbox.pending().remove(0);
    assert_eq!(
        (sandbox.texts(), &merged["rating"]),
        (vec!["Always run ruff.\nAlways run mypy.".into()], &json!(4))
    );
    assert_eq!(field(&merged["evidence"], "session"), ["s1", "s2"]);
    assert_eq!(sandbox.json(&["status"])["sessions"][0]["lessons"][0]["id"], first);
    sandbox.json(&["undo"]);
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.pending(), before);
    sandbox.run(&["undo"]).fails_with("no decision to undo");
}

#[test]
fn two_projects_of_one_name_keep_their_own_rules() {
    let sandbox = Sandbox::new();
    sandbox.write("client/shop/.git/config", "");
    let first = sandbox.stage_rule(1, "Always squash commits.");
    let second = sandbox
        .stage(&[Chat::new(&sandbox.home.join("client/shop"), 2).turn("Never squash commits.")]);
    assert_eq!(sandbox.pending().len(), 2);
    sandbox.json(&["merge", &first, &second]);
    assert_eq!(sandbox.pending()[0]["scope"], "user");
}

#[test]
fn a_rule_deleted_by_hand_is_no_longer_known() {
    let sandbox = Sandbox::new();
    sandbox.json(&["approve", &sandbox.stage_rule(1, "Always pin versions.")]);
    sandbox.write("shop/CLAUDE.md", "");
    assert_eq!(sandbox.json(&["impact"])["lessons"], json!([]));
    sandbox.stage_rule(2, "Always pin versions.");
}

#[test]
fn the_title_follows_an_edit() {
    let sandbox = Sandbox::new();
    let id = sandbox.stage_rule(1, "Always use pnpm.");
    sandbox.write(sandbox.pending()[0]["path"].as_str().unwrap(), "Always use bun.\n");
    sandbox.json(&["approve", &id]);
    assert_eq!(sandbox.json(&["impact"])["lessons"][0]["title"], "Always use bun.");
}
