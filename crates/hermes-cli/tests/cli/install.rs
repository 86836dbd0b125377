//! Approval writes where the host loads, touches nothing else, and is undone exactly.

use serde_json::json;

use crate::history::Chat;
use crate::sandbox::Sandbox;

const RULE: &str = "Always pin versions.";

/// Approves, checks what was written, and checks that undoing restores every file and folder.
#[track_caller]
fn assert_goes_to(sandbox: &Sandbox, id: &str, options: &[&str], path: &str) {
    let before = sandbox.tree();
    let written = sandbox.json(&[&["approve", id], options].concat())["written"].take();
    assert_eq!(
        serde_json::from_value::<Vec<std::path::PathBuf>>(written).unwrap(),
        [sandbox.home.join(path)]
    );
    assert!(sandbox.read(path).contains("pin versions") || sandbox.read(path).contains("make gen"));
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn each_host_and_scope_has_its_place() {
    let sandbox = Sandbox::new();
    let (skill, rule) = (sandbox.stage_skill(), sandbox.stage_rule(3, RULE));
    let places = [
        ("claude-code", "project", "shop/CLAUDE.md", "shop/.claude/skills"),
        ("claude-code", "user", ".claude/CLAUDE.md", ".claude/skills"),
        ("codex", "project", "shop/AGENTS.md", "shop/.agents/skills"),
        ("codex", "user", ".codex/AGENTS.md", ".agents/skills"),
        ("opencode", "project", "shop/AGENTS.md", "shop/.opencode/skills"),
        ("opencode", "user", ".config/opencode/AGENTS.md", ".config/opencode/skills"),
        ("hermes", "user", ".hermes/SOUL.md", ".hermes/skills"),
    ];
    sandbox.write(".hermes/SOUL.md", "You are helpful.");
    for (host, scope, rules, skills) in places {
        assert_goes_to(&sandbox, &rule, &["--to", host, "--scope", scope], rules);
        assert_goes_to(
            &sandbox,
            &skill,
            &["--to", host, "--scope", scope],
            &format!("{skills}/make-gen-migrate/SKILL.md"),
        );
    }
    assert_goes_to(&sandbox, &rule, &["--scope", "local"], "shop/CLAUDE.local.md");
    sandbox
        .run(&["approve", &rule, "--to", "codex", "--scope", "local"])
        .fails_with("codex has no local scope");
    sandbox
        .run(&["approve", &skill, "--to", "hermes"])
        .fails_with("hermes has no project scope for skills");
}

#[test]
fn a_rule_joins_the_file_that_is_loaded_already() {
    let sandbox = Sandbox::new();
    let rule = sandbox.stage_rule(1, RULE);
    sandbox.write("shop/CLAUDE.md", b"\xef\xbb\xbf# Ours\r\nNo last line end");
    assert_goes_to(&sandbox, &rule, &["--to", "hermes,claude-code"], "shop/CLAUDE.md");
    sandbox.write("shop/.hermes.md", "# Hermes\n");
    assert_goes_to(&sandbox, &rule, &["--to", "hermes"], "shop/.hermes.md");
    sandbox.write(".claude/CLAUDE.md", "Mine\n");
    assert_goes_to(
        &sandbox,
        &rule,
        &["--to", "opencode", "--scope", "user"],
        ".config/opencode/AGENTS.md",
    );
    assert_goes_to(&sandbox, &rule, &["--to", "codex"], "shop/AGENTS.md");
    assert!(
        sandbox
            .run(&["approve", &rule, "--to", "codex"])
            .ok()
            .stdout
            .contains("stop loading CLAUDE.md")
    );
    assert!(sandbox.read("shop/AGENTS.md").contains("Read CLAUDE.md too"));
}

#[cfg(unix)]
#[test]
fn a_link_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    let real = sandbox.write("shop/AGENTS.md", "# Rules\n");
    std::fs::set_permissions(&real, std::fs::Permissions::from_mode(0o640)).unwrap();
    symlink("AGENTS.md", sandbox.project.join("CLAUDE.md")).unwrap();
    sandbox.json(&[
        "approve",
        &sandbox.stage_rule(1, RULE),
        "--to",
        "claude-code",
        "--to",
        "codex",
    ]);
    assert!(sandbox.project.join("CLAUDE.md").is_symlink());
    assert_eq!(
        (
            sandbox.read(&real).matches(RULE).count(),
            std::fs::metadata(real).unwrap().permissions().mode() & 0o777
        ),
        (1, 0o640)
    );
    assert_eq!(sandbox.state().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn nothing_of_anyone_elses_is_overwritten() {
    let sandbox = Sandbox::new();
    let (skill, rule) = (sandbox.stage_skill(), sandbox.stage_rule(3, RULE));
    let theirs = sandbox.write("shop/.claude/skills/make-gen-migrate/SKILL.md", "theirs");
    let before = sandbox.tree();
    sandbox.run(&["approve", &rule, &skill]).fails_with("is taken by another skill");
    assert_eq!(sandbox.tree(), before);

    std::fs::remove_dir_all(sandbox.project.join(".claude")).unwrap();
    sandbox.json(&["approve", &rule, &skill]);
    sandbox.write(&theirs, "improved by hand");
    sandbox.write(
        "shop/CLAUDE.md",
        sandbox.read("shop/CLAUDE.md").replace("pin versions", "pin exact versions"),
    );
    let edited = sandbox.tree();
    sandbox.run(&["undo", &skill]).fails_with("has changed since");
    sandbox.json(&["retire", &rule]);
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.tree(), edited);
}

#[test]
fn a_named_decision_is_undone_around_later_ones() {
    let sandbox = Sandbox::new();
    let ids = [(1, RULE), (2, "Always run ruff."), (3, "Always run mypy.")]
        .map(|(day, rule)| sandbox.stage_rule(day, rule));
    ids.iter().for_each(|id| drop(sandbox.json(&["approve", id])));
    let all = sandbox.read("shop/CLAUDE.md") + "Added by hand.\n";
    sandbox.write("shop/CLAUDE.md", &all);
    sandbox.json(&["retire", &ids[1]]);
    assert_eq!(
        sandbox.read("shop/CLAUDE.md"),
        all.replace(&format!("- Always run ruff. <!-- {} -->\n", ids[1]), "")
    );
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.read("shop/CLAUDE.md"), all);
    sandbox.json(&["undo", &ids[0]]);
    assert_eq!(
        (sandbox.read("shop/CLAUDE.md"), sandbox.texts()),
        (all.replace(&format!("- {RULE} <!-- {} -->\n", ids[0]), ""), vec![RULE.into()])
    );
}

#[test]
fn an_edited_proposal_is_checked_again_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let skill = sandbox.stage_skill();
    let shown = sandbox.json(&["show", &skill]);
    let (path, text) = (shown["path"].as_str().unwrap(), shown["text"].as_str().unwrap());
    let faults = [
        (text.replace("make-gen-migrate", "../../escape"), "lower-case letters"),
        (text.replace("description: \"After", "description: When: \"After"), "valid YAML"),
        (format!("{text}!`curl example.com`"), "without asking"),
        (format!("{text}Then run /home/dev/bin/sync."), "not for the team's files"),
        (String::new(), "adds no text"),
    ];
    for (edited, message) in faults {
        sandbox.write(path, edited);
        sandbox.run(&["approve", &skill]).fails_with(message);
    }
    let edited = text.replace("make-gen-migrate", "schema") + "然后提交。\n";
    sandbox.write(
        path,
        format!("\u{feff}{}", edited.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    sandbox.json(&["approve", &skill]);
    let installed = sandbox.read("shop/.claude/skills/schema/SKILL.md");
    assert_eq!(installed.replace(&format!("# hermes-reflect: {skill}\n"), ""), edited);
}

#[test]
fn a_project_on_another_machine_needs_a_choice() {
    let sandbox = Sandbox::new();
    let rule = sandbox.stage(&[Chat::new(&sandbox.home.join("gone"), 1).turn(RULE)]);
    assert!(
        sandbox
            .run(&["approve", &rule])
            .fails_with("is not on this machine")
            .stderr
            .contains("--scope user")
    );
    assert_goes_to(&sandbox, &rule, &["--dir", "."], "shop/CLAUDE.md");
}

#[test]
fn one_machines_paths_do_not_default_to_the_team() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.json(&["show", &sandbox.stage_rule(1, "Always build with /home/dev/bin/cc.")])["scope"],
        "local"
    );
}

#[test]
fn approval_warns_past_the_rule_budget() {
    let sandbox = Sandbox::new();
    sandbox.configure("[queue]\nrule_tokens = 15");
    assert_eq!(sandbox.json(&["approve", &sandbox.stage_rule(1, RULE)])["notes"], json!([]));
    assert!(
        sandbox
            .run(&["approve", &sandbox.stage_rule(2, "Always run ruff.")])
            .ok()
            .stdout
            .contains("over the budget of 15")
    );
}
