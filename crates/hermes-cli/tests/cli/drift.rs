//! People, git and other tools change the files too. Conflicts and installed state follow the files.

use std::fs;

use serde_json::json;

use crate::sandbox::{Sandbox, field};

const PNPM: &str = "Always use pnpm, never npm.";
const NPM: &str = "Always use npm, never pnpm.";
const TAGS: &str = "Always sign release tags.";
const RULES: &str = "shop/CLAUDE.md";

#[test]
fn of_two_reversals_approved_together_one_stands() {
    let sandbox = Sandbox::new();
    sandbox.install_rule(1, "Always use npm for installs.", &[]);
    sandbox.stage_rule(2, "Always use pnpm for installs.");
    sandbox.stage_rule(3, "Always use yarn for installs.");
    let ids = field(&sandbox.json(&["list"]), "id");
    sandbox.json(&Vec::from_iter(["approve"].into_iter().chain(ids.iter().map(String::as_str))));
    assert_eq!(sandbox.read(RULES).matches("for installs").count(), 1);
}

#[test]
fn a_revived_proposal_meets_what_was_approved_meanwhile() {
    let sandbox = Sandbox::new();
    let old = sandbox.stage_rule(1, PNPM);
    sandbox.json(&["reject", &old]);
    let new = sandbox.install_rule(2, NPM, &[]);
    sandbox.json(&["undo", &old]);
    assert!(sandbox.notes(&["approve", &old]).contains(&format!("replaces {new}")));
    assert!(!sandbox.read(RULES).contains(NPM));
}

#[test]
fn a_persons_line_is_replaced_only_when_they_say_so() {
    let sandbox = Sandbox::new();
    let id = sandbox.stage_rule(1, PNPM);
    let own = format!("# Shop\r\n\r\n* {NPM}\r\n* Prices are in cents.\r\n");
    sandbox.write(RULES, &own);
    let diff = sandbox.json(&["show", &id])["conflict"]["diff"].to_string();
    assert!(diff.contains(&format!("@@ -3,1 +2,0 @@\\n-* {NPM}")), "{diff}");

    assert!(sandbox.notes(&["approve", &id]).contains("--replace"));
    assert!(sandbox.read(RULES).starts_with(&own));
    sandbox.json(&["approve", &id, "--replace"]);
    assert!(sandbox.read(RULES).starts_with("# Shop\r\n\r\n* Prices are in cents.\r\n"));
    sandbox.json(&["undo"]);
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.read(RULES), own);
}

#[test]
fn conflicts_are_found_in_every_loaded_file_and_import() {
    let sandbox = Sandbox::new();
    let imported = sandbox.write("shop/docs/rules.md", format!("- {PNPM}\n"));
    sandbox.write(RULES, "@docs/rules.md\n");
    let general = sandbox.write(".claude/CLAUDE.md", PNPM);
    let mut paths =
        field(&sandbox.json(&["show", &sandbox.stage_rule(1, NPM)])["conflicts"], "path");
    paths.sort();
    assert_eq!(paths, [general, imported]);
}

#[test]
fn undoing_a_merge_keeps_a_later_conflict() {
    let sandbox = Sandbox::new();
    let general = sandbox.stage_rule(1, PNPM);
    sandbox.json(&["reflect", &sandbox.save(&sandbox.chat_in("blog", 2).turn(PNPM))]);
    let exception = sandbox.install_rule(3, NPM, &[]);
    sandbox.json(&["merge", &general, &sandbox.stage_rule(4, TAGS)]);
    sandbox.say(5, PNPM);
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.json(&["show", &general])["conflict"]["lesson"], exception);
}

#[test]
fn a_reversal_that_is_edited_into_something_else_replaces_nothing() {
    let sandbox = Sandbox::new();
    sandbox.install_rule(1, PNPM, &[]);
    let new = sandbox.stage_rule(2, NPM);
    sandbox.write(sandbox.json(&["show", &new])["path"].as_str().unwrap(), TAGS);
    sandbox.json(&["approve", &new]);
    assert!(sandbox.read(RULES).contains(PNPM) && sandbox.read(RULES).contains(TAGS));
}

#[test]
fn a_rule_deleted_by_hand_contradicts_nothing() {
    let sandbox = Sandbox::new();
    sandbox.install_rule(1, PNPM, &[]);
    sandbox.write(RULES, "# Mine\n");
    let shown = sandbox.json(&["show", &sandbox.stage_rule(2, NPM)]);
    assert_eq!((&shown["status"], &shown["conflicts"]), (&json!("pending"), &json!([])));
    assert_eq!(field(&sandbox.json(&["lessons"]), "state"), ["absent"]);
    assert_eq!(sandbox.json(&["status"])["approved"], 0);
}

#[test]
fn editing_and_undoing_announce_the_opposites_that_they_make() {
    let sandbox = Sandbox::new();
    let (first, second) = (sandbox.install_rule(1, PNPM, &[]), sandbox.install_rule(2, TAGS, &[]));
    assert!(
        sandbox.notes(&["edit", &second, "--text", NPM]).contains(&format!("`retire {first}`"))
    );
    sandbox.json(&["retire", &first]);
    assert!(sandbox.notes(&["undo"]).contains(&format!("`retire {second}`")));
}

#[test]
fn a_refused_undo_takes_back_nothing() {
    let sandbox = Sandbox::new();
    sandbox.json(&["approve", &sandbox.stage_rule(1, PNPM), &sandbox.stage_rule(2, TAGS)]);
    sandbox.write(RULES, sandbox.read(RULES).replace("never npm", "never npm or yarn"));
    let before = sandbox.tree();
    sandbox.run(&["undo"]).fails_with("has changed since");
    assert_eq!((sandbox.tree(), sandbox.pending().len()), (before, 0));
}

#[test]
fn a_rule_is_retired_on_each_branch_that_has_it() {
    let sandbox = Sandbox::new();
    let id = sandbox.install_rule(1, PNPM, &[]);
    let with_rule = sandbox.read(RULES);
    sandbox.write(RULES, "# Rules\n");
    assert!(sandbox.notes(&["retire", &id]).contains("CLAUDE.md"));
    sandbox.write(RULES, with_rule);
    sandbox.json(&["retire", &id]);
    assert!(sandbox.files_with(PNPM).is_empty());
}

#[cfg(unix)]
#[test]
fn a_rule_is_retired_from_a_file_that_has_become_a_link() {
    let sandbox = Sandbox::new();
    let (id, rules) = (sandbox.install_rule(1, PNPM, &[]), sandbox.home.join(RULES));
    fs::rename(&rules, sandbox.project.join("AGENTS.md")).unwrap();
    std::os::unix::fs::symlink("AGENTS.md", &rules).unwrap();
    sandbox.json(&["retire", &id]);
    assert!(rules.is_symlink() && sandbox.files_with(PNPM).is_empty());
}

#[test]
fn a_rule_is_retired_with_an_older_database() {
    let sandbox = Sandbox::new();
    let (id, database) = (sandbox.stage_rule(1, PNPM), sandbox.state().join("state.db"));
    let backup = fs::read(&database).unwrap();
    sandbox.json(&["approve", &id]);
    fs::write(&database, backup).unwrap();
    sandbox.json(&["retire", &id]);
    assert!(sandbox.files_with(PNPM).is_empty());
}

#[test]
fn waiting_proposals_and_retiring_survive_the_loss_of_the_database() {
    let sandbox = Sandbox::new();
    sandbox.configure("[queue]\nmax_pending = 1");
    let (before, skill) = (sandbox.files_with(""), sandbox.stage_skill());
    sandbox.json(&["approve", &skill]);
    sandbox.install_rule(3, PNPM, &[]);
    sandbox.say(4, TAGS);
    sandbox.say(5, "Always run mypy.");
    let all = sandbox.json(&["list", "--all"]);
    assert_eq!(field(&all, "status"), ["approved", "approved", "pending", "waiting"]);

    fs::remove_file(sandbox.state().join("state.db")).unwrap();
    assert_eq!(sandbox.json(&["list", "--all"]), all);
    sandbox.json(&["retire", "--all"]);
    assert_eq!(sandbox.files_with(""), before);
}

#[test]
fn a_rule_reworded_by_hand_is_still_the_same_lesson() {
    let sandbox = Sandbox::new();
    let id = sandbox.install_rule(1, "Never push directly to main.", &[]);
    sandbox
        .write(RULES, sandbox.read(RULES).replace("directly to main.", "to main;\n  open a PR."));
    let lesson = &sandbox.json(&["lessons"])[0];
    assert_eq!(
        json!([lesson["id"], lesson["state"], lesson["text"]]),
        json!([id, "edited", "Never push to main;\nopen a PR."])
    );
    sandbox.json(&["retire", &id]);
    assert!(sandbox.files_with("open a PR").is_empty());
}

#[test]
fn opposites_that_are_merged_into_one_rule_are_announced() {
    let sandbox = Sandbox::new();
    let id = sandbox.stage_rule(1, PNPM);
    sandbox.json(&["merge", &id, sandbox.json(&["add", NPM])["id"].as_str().unwrap()]);
    assert!(sandbox.notes(&["approve", &id]).contains("contradicts an earlier line"));
}

#[test]
fn edit_and_retire_work_on_the_clone_that_the_person_is_in() {
    let mut sandbox = Sandbox::new();
    let id = sandbox.install_rule(1, PNPM, &[]);
    sandbox.write("clone/.git/HEAD", "");
    sandbox.write("clone/CLAUDE.md", sandbox.read(RULES));
    sandbox.project = sandbox.home.join("clone");
    sandbox.json(&["edit", &id, "--text", TAGS]);
    assert_eq!(sandbox.files_with(TAGS), ["clone/CLAUDE.md"]);
    sandbox.json(&["retire", &id]);
    assert_eq!(sandbox.files_with(""), [RULES]);
    assert_eq!(field(&sandbox.json(&["lessons"]), "state"), ["installed"]);
}

#[test]
fn a_lesson_stays_the_persons_when_its_project_moves() {
    let mut sandbox = Sandbox::new();
    sandbox.install_rule(1, PNPM, &[]);
    fs::rename(&sandbox.project, sandbox.home.join("store")).unwrap();
    sandbox.project = sandbox.home.join("store");
    sandbox.json(&["retire", "--all"]);
    assert_eq!((sandbox.files_with(PNPM), sandbox.json(&["lessons"])), (vec![], json!([])));
}

#[test]
fn copies_that_differ_are_pointed_out() {
    let sandbox = Sandbox::new();
    let id = sandbox.install_rule(1, TAGS, &["--scope", "user", "--to", "claude-code,codex"]);
    let reworded = sandbox.read(".codex/AGENTS.md").replace("tags.", "tags, except betas.");
    sandbox.write(".codex/AGENTS.md", reworded);
    assert!(sandbox.json(&["lessons"])[0]["notes"].to_string().contains("CLAUDE.md differs"));
    assert!(sandbox.notes(&["edit", &id, "--text", PNPM]).contains("except betas"));
}

#[test]
fn a_line_typed_under_a_rule_is_no_part_of_it() {
    let sandbox = Sandbox::new();
    let id = sandbox.install_rule(1, TAGS, &[]);
    let comment = format!("<!-- {id} -->\n");
    sandbox.write(
        RULES,
        sandbox.read(RULES).replace(&comment, &format!("{comment}We ship on Fridays.\n")),
    );
    sandbox.json(&["edit", &id, "--text", PNPM]);
    assert_eq!(field(&sandbox.json(&["lessons"]), "text"), [PNPM]);
    sandbox.json(&["retire", &id]);
    assert!(sandbox.read(RULES).contains("We ship on Fridays.\n"));
}

#[test]
fn replacing_leaves_a_line_that_says_more() {
    for own in
        [format!("- {NPM} We ship on Fridays.\n"), format!("- {NPM}\n  - Keep the lockfile.\n")]
    {
        let sandbox = Sandbox::new();
        sandbox.write(RULES, &own);
        assert!(sandbox.notes(&["add", PNPM, "--approve", "--replace"]).contains("by hand"));
        assert!(sandbox.read(RULES).starts_with(&own));
    }
}
