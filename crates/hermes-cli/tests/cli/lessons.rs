//! `add`, `edit`, `lessons` and `retire`.

use serde_json::json;

use crate::sandbox::{Sandbox, field};
use crate::scripted::Model;

const SQUASH: &str = "Always squash commits.";
const NO_SQUASH: &str = "Never squash commits.";
const SKILL: &str =
    "---\nname: deploy\ndescription: Deploy the shop\n---\n\nRun the deploy script.\n";

fn add(sandbox: &Sandbox, text: &str, more: &[&str]) -> String {
    let added = sandbox
        .run(&[&["add", "--json", "--to", "claude-code"], more, &["--", text]].concat())
        .ok()
        .json();
    added["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_lesson_is_added_approved_edited_and_undone() {
    let sandbox = Sandbox::new();
    let id = add(&sandbox, SQUASH, &[]);
    assert!(sandbox.files_with(SQUASH).is_empty());
    assert!(sandbox.run(&["list"]).ok().stdout.contains("project scope in shop"));
    sandbox.json(&["approve", &id]);
    sandbox.json(&["edit", &id, "--text", NO_SQUASH]);
    assert_eq!([SQUASH, NO_SQUASH].map(|text| sandbox.files_with(text).len()), [0, 1]);
    sandbox.json(&["undo"]);
    assert_eq!(field(&sandbox.json(&["lessons", "--search", "SQUASH always"]), "text"), [SQUASH]);
    assert_eq!(sandbox.json(&["lessons", "--search", "rebase"]), json!([]));
}

#[test]
fn unfit_text_is_refused_and_not_stored() {
    let sandbox = Sandbox::new();
    let secret = format!("Use the key sk-ant-api03-{}.", "aB3dE6gH9k".repeat(5));
    for (text, cause) in [(" ", "no text"), (&secret, "secret"), (&"Lint. ".repeat(1000), "limit")]
    {
        sandbox.run(&["add", text]).fails_with(cause);
    }
    assert!(sandbox.pending().is_empty() && !sandbox.stores("aB3dE6gH9k"));
}

#[cfg(unix)]
#[test]
fn edit_opens_the_editor_and_keeps_what_is_refused() {
    let mut sandbox = Sandbox::new();
    let id = add(&sandbox, SKILL, &["--approve"]);
    sandbox.variables.insert("TMPDIR", sandbox.home.display().to_string());
    let mut edit_to = |text: &str| {
        sandbox.variables.insert("EDITOR", format!("/bin/cp {}", sandbox.write("typed", text)));
        sandbox.run(&["edit", "deploy"])
    };
    edit_to(&SKILL.replace("deploy script", "playbook")).ok();
    let refused =
        edit_to(&SKILL.replace("name: deploy", "name: ship")).fails_with("keeps its name");
    let kept = refused.stderr.lines().find_map(|line| line.split("kept in ").nth(1)).unwrap();
    assert!(sandbox.read(kept).contains("name: ship"));
    assert!(sandbox.json(&["show", &id])["text"].as_str().unwrap().contains("playbook"));
}

#[test]
fn a_teammate_sees_the_lessons_and_uninstalling_leaves_them() {
    let (author, teammate) = (Sandbox::new(), Sandbox::new());
    let ids = [add(&author, SQUASH, &["--approve"]), add(&author, SKILL, &["--approve"])];
    for file in author.files_with("") {
        teammate.write(&file, author.read(&file));
    }
    let cloned = teammate.tree();
    let lessons = teammate.json(&["lessons"]);
    assert_eq!(
        (field(&lessons, "id"), &lessons[0]["approved_here"]),
        (ids.to_vec(), &json!(false))
    );
    assert_eq!(lessons[0]["project"], json!(teammate.project));

    add(&teammate, "Always sign tags.", &["--approve"]);
    add(&teammate, "Always run mypy.", &["--approve", "--scope", "user"]);
    teammate.json(&["retire", "--all"]);
    assert_eq!(teammate.tree(), cloned);
    teammate.json(&["retire", &ids[0], "deploy"]);
    assert_eq!(teammate.files_with(""), [""; 0]);
}

#[test]
fn lessons_are_listed_by_project() {
    let sandbox = Sandbox::new();
    sandbox.write("blog/.git/HEAD", "");
    let blog = add(&sandbox, NO_SQUASH, &["--approve", "--dir", "../blog"]);
    let shop = add(&sandbox, SQUASH, &["--approve"]);
    let own = add(&sandbox, "Always sign tags.", &["--approve", "--scope", "user"]);
    assert_eq!(field(&sandbox.json(&["lessons", "--project"]), "id"), [&*own, &*shop]);
    assert_eq!(field(&sandbox.json(&["lessons", "--project", "../blog"]), "id"), [own, blog]);
    assert_eq!(sandbox.json(&["lessons"]).as_array().unwrap().len(), 3);
}

#[test]
fn a_stronger_proposal_takes_the_place_of_a_weaker_one() {
    let sandbox = Sandbox::new();
    sandbox.configure("[queue]\nmax_pending = 1");
    let weaker = sandbox.stage_rule(1, SQUASH);
    sandbox.say(2, "Always sign tags.");
    sandbox.say(3, "Always sign tags.");
    assert_eq!(sandbox.texts(), ["Always sign tags."]);
    assert_eq!(sandbox.json(&["show", &weaker])["status"], "waiting");
}

#[test]
fn what_a_model_found_is_not_proposed_again_offline() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).turn(SQUASH));
    let lesson =
        "A branch lands as one change, so squash before merging and keep the history linear.";
    Model::extracting(move |asked| vec![asked.lesson("principle", lesson, &[SQUASH])])
        .batch(&sandbox, &[])
        .ok();
    let dropped = sandbox.json(&["batch", "--offline"])["dropped"].clone();
    assert_eq!(sandbox.texts(), [lesson]);
    assert!(field(&dropped, "reason")[0].starts_with("a model found it already"));
}

#[test]
fn what_was_done_in_a_removed_worktree_is_undone_where_it_was_merged() {
    let mut sandbox = Sandbox::new();
    sandbox.write("shop/.git/worktrees/feature/commondir", "../..\n");
    let link = format!("gitdir: {}/.git/worktrees/feature\n", sandbox.project.display());
    sandbox.write("feature/.git", link);
    let main = std::mem::replace(&mut sandbox.project, sandbox.home.join("feature"));
    let id = sandbox.install_rule(1, SQUASH, &[]);
    sandbox.json(&["edit", &id, "--text", NO_SQUASH]);
    sandbox.write("shop/CLAUDE.md", sandbox.read("feature/CLAUDE.md"));
    std::fs::remove_dir_all(std::mem::replace(&mut sandbox.project, main)).unwrap();

    sandbox.json(&["undo"]);
    assert_eq!(sandbox.files_with(SQUASH), ["shop/CLAUDE.md"]);
    sandbox.json(&["undo"]);
    assert!(sandbox.files_with(SQUASH).is_empty());
}

#[test]
fn impact_follows_a_project_that_was_renamed() {
    let mut sandbox = Sandbox::new();
    let id = sandbox.install_rule(1, SQUASH, &[]);
    std::fs::rename(&sandbox.project, sandbox.home.join("store")).unwrap();
    sandbox.project = sandbox.home.join("store");
    assert_eq!(field(&sandbox.json(&["impact", "--project", "."])["lessons"], "id"), [id]);
}

#[test]
fn a_lesson_retired_on_another_branch_is_in_force_where_it_still_stands() {
    let sandbox = Sandbox::new();
    let id = sandbox.install_rule(1, SQUASH, &[]);
    let file = sandbox.read("shop/CLAUDE.md");
    sandbox.write("shop/CLAUDE.md", "# Shop\n");
    sandbox.json(&["retire", &id]);
    sandbox.write("shop/CLAUDE.md", &file);
    assert_eq!(field(&sandbox.json(&["impact"])["lessons"], "id"), [&*id]);
    sandbox.json(&["approve", &id]);
    assert_eq!(sandbox.json(&["show", &id])["status"], "approved");
    assert_eq!(sandbox.read("shop/CLAUDE.md"), file);
}

#[test]
fn a_rule_that_is_typed_again_more_loosely_is_not_installed_twice() {
    let sandbox = Sandbox::new();
    for text in [SQUASH, "always squash commits"] {
        sandbox.json(&["add", text, "--approve"]);
    }
    assert_eq!(field(&sandbox.json(&["lessons"]), "text"), [SQUASH]);
}
