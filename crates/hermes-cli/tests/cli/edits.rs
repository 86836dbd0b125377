//! Small edits to installed skills.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, field};
use crate::scripted::Model;

const SKILL: &str = "---\r\nname: deploy\r\ndescription: Deploy the shop\r\n---\r\n\r\nRun the deploy script.\r\nThe region is east.\r\n";

/// Stages what a model makes of a correction to the deploy skill.
fn extend_deploy(sandbox: &Sandbox) -> Value {
    sandbox.save(&sandbox.chat(1).turn("The deploy region is west now."));
    let model = Model::extracting(|asked| {
        let mut lesson = asked.lesson("domain", "The region is west.", &["region is west"]);
        lesson["relation"] = json!({"item": asked.known("Deploy the shop").unwrap(), "how": "extends", "replaces": "The region is east."});
        vec![lesson]
    });
    model.batch(sandbox, &[]).ok();
    sandbox.pending().remove(0)
}

#[test]
fn an_installed_skill_gets_a_small_edit_that_goes_stale() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("shop/.claude/skills/deploy/SKILL.md", SKILL);
    let edit = extend_deploy(&sandbox);
    let id = edit["id"].as_str().unwrap();
    assert!(
        edit["diff"]
            .as_str()
            .unwrap()
            .ends_with(" Run the deploy script.\n-The region is east.\n+The region is west.\n")
    );
    sandbox.json(&["approve", id]);
    assert_eq!(sandbox.read(&path), SKILL.replace("east", "west"));
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.read(&path), SKILL);

    sandbox.write(&path, format!("{SKILL}Then check the logs.\r\n"));
    assert_eq!(sandbox.pending()[0]["status"], "stale");
    sandbox.run(&["approve", id]).fails_with("is stale");
    sandbox.json(&["approve", id, "--force"]);
    assert_eq!(
        sandbox.read(&path),
        format!("{}Then check the logs.\r\n", SKILL.replace("east", "west"))
    );
}

#[test]
fn an_upstream_skill_is_never_edited() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop/.claude/skills/deploy/SKILL.md",
        SKILL.replace("shop\r\n", "shop\r\nmetadata:\r\n  generatedBy: 1.13.2\r\n"),
    );
    assert_eq!(extend_deploy(&sandbox)["diff"], Value::Null);
}

/// Stages a model's lesson that bears on the known item with `known` in it, and gives its id.
fn stage_on(
    sandbox: &Sandbox,
    day: i64,
    words: &'static str,
    claim: (&'static str, Value),
) -> String {
    sandbox.save(&sandbox.chat(day).turn(words));
    let model = Model::extracting(move |asked| {
        let (known, mut more) = claim.clone();
        let mut lesson = asked.lesson(more["kind"].as_str().unwrap_or("domain"), words, &[words]);
        if let Some(item) = asked.known(known).filter(|_| lesson.is_object()) {
            lesson["name"] = more.get("name").unwrap_or(&lesson["name"]).clone();
            lesson["relation"] = json!({"item": item, "how": more["how"].take(), "replaces": more["replaces"].take()});
        }
        vec![lesson]
    });
    model.batch(sandbox, &[]).ok().json()["staged"][0].as_str().unwrap().to_owned()
}

const OURS: [&str; 2] = [
    "shop/.claude/skills/make-gen-migrate/SKILL.md",
    "shop/.agents/skills/make-gen-migrate/SKILL.md",
];

fn with_our_skill() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.json(&["approve", &sandbox.stage_skill(), "--to", "claude-code", "--to", "codex"]);
    std::fs::remove_dir_all(sandbox.home.join(".claude/projects")).unwrap();
    sandbox
}

#[test]
fn an_edit_reaches_every_agents_copy_and_is_retired_with_its_skill() {
    let sandbox = with_our_skill();
    let words = "Back up the database before make gen and make migrate.";
    sandbox
        .json(&["approve", &stage_on(&sandbox, 5, words, ("make gen", json!({"how": "extends"})))]);
    assert!(OURS.iter().all(|copy| sandbox.read(copy).contains(words)));

    let before = sandbox.tree();
    sandbox.json(&["retire", "make-gen-migrate"]);
    assert!(OURS.iter().all(|copy| !sandbox.home.join(copy).exists()));
    assert_eq!(field(&sandbox.json(&["list", "--all"]), "status"), ["retired", "retired"]);
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_rule_against_one_step_leaves_the_skill() {
    let sandbox = with_our_skill();
    let claim = ("make gen", json!({"how": "conflicts", "kind": "principle"}));
    let id = stage_on(&sandbox, 5, "Never run make migrate after make gen on Fridays.", claim);
    let decision = sandbox.json(&["approve", &id, "--to", "claude-code", "--to", "codex"]);
    assert!(OURS.iter().all(|copy| sandbox.home.join(copy).exists()));
    assert!(decision["notes"].to_string().contains("stays in"), "{decision}");
}

#[test]
fn a_contradicting_skill_of_the_same_name_is_an_edit() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("shop/.claude/skills/deploy/SKILL.md", SKILL);
    let claim = json!({"how": "conflicts", "name": "deploy", "replaces": "The region is east."});
    let id = stage_on(&sandbox, 1, "The deploy region is west.", ("Deploy the shop", claim));
    assert!(sandbox.pending()[0]["warnings"].to_string().contains("It contradicts"));
    sandbox.json(&["approve", &id]);
    assert_eq!(sandbox.read(path), SKILL.replace("region is east", "deploy region is west"));
}

#[test]
fn edits_of_one_skill_are_approved_all_or_none_and_retired_in_any_order() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("shop/.claude/skills/deploy/SKILL.md", SKILL);
    let edit = |day, words, replaces: Option<&str>| {
        let claim = json!({"how": "extends", "replaces": replaces});
        stage_on(&sandbox, day, words, ("Deploy the shop", claim))
    };
    let west = edit(1, "The deploy region is west.", Some("The region is east."));
    let backup = edit(2, "Take a backup before a deploy of the shop.", None);
    let zones = edit(3, "Deploy the shop to all three zones at once.", Some("The region is east."));

    sandbox.run(&["approve", &west, &zones]).fails_with("has changed");
    assert_eq!((sandbox.read(&path), sandbox.pending().len()), (SKILL.into(), 3));
    sandbox.json(&["approve", &west, &backup]);
    assert!(sandbox.read(&path).contains("west") && sandbox.read(&path).contains("backup"));

    sandbox.json(&["retire", &west]);
    assert!(sandbox.read(&path).contains("east") && sandbox.read(&path).contains("backup"));
    sandbox.json(&["retire", &backup]);
    assert_eq!(sandbox.read(&path), SKILL);
}

#[test]
fn an_edit_may_not_break_the_front_matter() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("shop/.claude/skills/deploy/SKILL.md", SKILL);
    let edit = extend_deploy(&sandbox);
    let staged = edit["path"].as_str().unwrap();
    sandbox.write(staged, sandbox.read(staged).replace("Deploy the", "Use when: [deploying the"));
    sandbox.run(&["approve", edit["id"].as_str().unwrap()]).fails_with("cannot be installed");
    assert_eq!(sandbox.read(path), SKILL);
}
