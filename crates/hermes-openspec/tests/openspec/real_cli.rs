//! The tools against the pinned OpenSpec CLI. Each run costs about a second, so they are few.

use std::fs;
use std::path::Path;

use hermes_core::artifact::skill::is_upstream;
use hermes_openspec::skills::sync;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{
    AWKWARD_TASKS, PURPOSE, Sandbox, TASKS, export_spec, track_tasks_in_several_files, write,
};

const MERGED: &str = "openspec/specs/export/spec.md";

#[test]
#[ignore = "needs the OpenSpec CLI"]
fn an_idea_ends_as_a_merged_spec() {
    let sandbox = Sandbox::new().with_real_cli();
    let change = json!({"change": "add-export"});
    sandbox.ok("idea_create", json!({"title": "Export", "prompt": PURPOSE}));
    sandbox.ok("idea_enrich", json!({"idea": "export", "feasibility": "High"}));
    sandbox.ok("idea_promote", json!({"idea": "export", "change": "add-export"}));
    sandbox.ok("spec_create", export_spec(Some("add-export"), &["CSV"]));
    sandbox.ok("change_promote", json!({"change": "add-export", "tasks": ["Build", "Test"]}));
    assert_eq!(sandbox.ok("validate", json!({"target": "add-export"}))["valid"], true);
    assert_eq!(sandbox.ok("show", json!({"name": "add-export"}))["deltaCount"], 1);
    sandbox.fails("conflict", "change_archive", change.clone());
    sandbox
        .ok("task_set_status", json!({"change": "add-export", "tasks": [1, 2], "status": "done"}));

    let archived = sandbox.ok("change_archive", change.clone());
    assert!(sandbox.path(archived["archived_path"].as_str().unwrap()).join("tasks.md").is_file());
    assert_eq!(sandbox.ok("status", change.clone())["status"], "archived");
    let merged = sandbox.ok("spec_show", json!({"spec": "export"}));
    assert_eq!(merged["purpose"], PURPOSE);
    assert_eq!(merged["requirements"], export_spec(None, &["CSV"])["requirements"]);
    assert_eq!(sandbox.ok("validate", json!({}))["items"][0]["id"], "export");

    sandbox.ok("change_unarchive", change);
    sandbox.ok("change_archive", json!({"change": "add-export", "skip_specs": true}));
    assert_eq!(sandbox.ok("spec_show", json!({"spec": "export"})), merged);
    assert_eq!(fs::read_dir(sandbox.outside("home")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs the OpenSpec CLI"]
fn force_keeps_an_earlier_archive() {
    let sandbox = Sandbox::new().with_real_cli().with_change();
    let force = json!({"change": "demo", "force": true});
    sandbox.ok("spec_create", export_spec(None, &["CSV"]));
    let mut delta = export_spec(Some("demo"), &["CSV", "PDF"]);
    delta["requirements"][0]["description"] = "The system MUST quote commas.".into();
    sandbox.ok("spec_create", delta);
    sandbox.write(TASKS, "- [ ] first\n");
    assert_eq!(sandbox.ok("validate", json!({}))["items"].as_array().unwrap().len(), 2);
    let first = sandbox.ok("change_archive", force.clone());
    assert!(sandbox.read(MERGED).contains("quote commas") && sandbox.read(MERGED).contains("PDF"));

    let sandbox = sandbox.with_change();
    sandbox.ok("spec_create", export_spec(Some("demo"), &["XML"]));
    let second = sandbox.call("change_archive", force);
    // It is refused, unless midnight has passed and given it another name.
    assert_ne!(second["archived_path"], first["archived_path"]);
    assert_eq!(sandbox.read(MERGED).contains("XML"), second["ok"] == true);
    let earlier_tasks = format!("{}/tasks.md", first["archived_path"].as_str().unwrap());
    assert_eq!(sandbox.read(&earlier_tasks), "- [ ] first\n");
}

#[test]
#[ignore = "needs the OpenSpec CLI"]
fn task_counts_equal_the_clis() {
    let sandbox = Sandbox::new().with_real_cli().with_change();
    track_tasks_in_several_files(&sandbox);
    // One change per line, so that two miscounts cannot cancel out.
    for (number, line) in AWKWARD_TASKS.split('\n').chain([AWKWARD_TASKS]).enumerate() {
        sandbox.write(&format!("openspec/changes/line-{number:02}/proposal.md"), "# Line\n");
        sandbox.write(&format!("openspec/changes/line-{number:02}/tasks.md"), line);
    }
    let theirs = sandbox.ok("list", json!({"sort": "name"}));
    assert_eq!(theirs["changes"][0]["counts"]["total"], 3);
    assert_eq!(sandbox.ok("context", json!({}))["changes"], theirs["changes"]);
}

#[test]
#[ignore = "needs the OpenSpec CLI"]
fn a_draft_delta_is_neither_valid_nor_merged() {
    let sandbox = Sandbox::new().with_real_cli();
    let draft = json!({"change": "demo", "title": "D", "summary": PURPOSE, "with_spec": true});
    sandbox.ok("change_create", draft);
    let verdict = sandbox.call("validate", json!({"target": "demo"}));
    assert!(verdict["valid"] == false && verdict["error"].is_string(), "{verdict}");
    sandbox.fails("command_failed", "change_archive", json!({"change": "demo", "force": true}));
    assert_eq!(sandbox.ok("spec_list", json!({}))["count"], 0);
}

#[test]
#[ignore = "needs the OpenSpec CLI"]
fn the_queries_return_compact_answers() {
    let sandbox = Sandbox::new().with_real_cli().with_change();
    sandbox.ok("spec_create", export_spec(None, &["CSV", "PDF"]));
    assert_eq!(sandbox.ok("list", json!({"kind": "specs"}))["specs"][0]["id"], "export");
    let shown = sandbox.ok("show", json!({"name": "export", "type": "spec", "requirement": 2}));
    assert_eq!(shown["requirements"][0]["text"], "The system SHALL offer PDF.");
    let guided = sandbox.ok("instructions", json!({"artifact": "tasks", "change": "demo"}));
    assert!(guided["instruction"].is_string() && guided.get("root").is_none());
    assert_eq!(
        sandbox.ok("instructions", json!({"artifact": "tasks"}))["template"],
        guided["template"]
    );
}

#[test]
#[ignore = "needs the OpenSpec CLI"]
fn the_passthrough_works_and_leaves_global_settings_alone() {
    let sandbox = Sandbox::new().with_real_cli();
    let run = |command: &str| sandbox.call("cli", json!({"command": command}));
    let lost = run("list");
    assert!(lost["error"].is_string());
    assert_eq!(lost["stdout"]["status"][0]["code"], "no_openspec_root");
    assert_eq!(run("init --tools hermes")["ok"], true);
    // With skills present and no profile chosen, `update` saves a profile globally.
    assert_eq!(run("update --force")["ok"], true);
    assert_eq!(run("openspec new change demo")["stdout"]["change"]["id"], "demo");
    assert_eq!(run("status --change demo")["stdout"]["changeName"], "demo");
    assert_eq!(fs::read_dir(sandbox.outside("home")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs the OpenSpec CLI"]
fn synced_skills_equal_the_committed_checksums() {
    let mut sandbox = Sandbox::new().with_real_cli();
    let cli = sandbox.cli.take().unwrap();
    let (settings, core) = (sandbox.outside("home/openspec/config.json"), r#"{"profile": "core"}"#);
    write(&settings, core);
    let set = sync(&cli, &sandbox.outside("skills")).unwrap();
    assert_eq!(fs::read_to_string(settings).unwrap(), core);
    assert_eq!(set.notice(Some(&cli.version_on_disk().unwrap())), None);

    let line = |file: String| {
        let digest = Sha256::digest(fs::read(set.folder.join(&file)).unwrap());
        let hex: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{hex}  {file}")
    };
    let files = set.skills.iter().map(|skill| format!("{}/SKILL.md", skill.name));
    let actual: Vec<_> = std::iter::once("LICENSE".to_owned()).chain(files).map(line).collect();
    let recorded =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/openspec/skills.sha256");
    assert_eq!(actual, fs::read_to_string(recorded).unwrap().lines().collect::<Vec<_>>());

    let prompt = set.prompt("openspec").unwrap();
    for skill in &set.skills {
        assert!(prompt.contains(&format!("- {}: {}", skill.name, &skill.description[..20])));
        let text = fs::read_to_string(&skill.path).unwrap();
        assert!(is_upstream(&text) && !text.contains("/opsx:"), "{}", skill.name);
        // With no CLI, a command that the policy allows gets as far as missing it.
        for quoted in text.split('`').filter(|code| code.starts_with("openspec ")) {
            let words = quoted.split_whitespace().take_while(|word| *word != "--store");
            sandbox.fails("cli_missing", "cli", json!({"args": words.collect::<Vec<_>>()}));
        }
    }
}

#[test]
#[ignore = "needs the OpenSpec CLI"]
fn a_requirement_that_is_read_and_modified_keeps_its_layout() {
    let sandbox = Sandbox::new().with_real_cli();
    let body = format!(
        "The system SHALL export. {}\n\n- at most 5 files\n\n| a | b |\n|---|---|\n\n\
         #### Scenario: Usual\n\n- WHEN plain\n- **THEN** the reply has:\n  - a name\n    - in full\n\
         - **AND** it is\n  ```json\n  {{\n\n    \"ok\": true\n  }}\n  ```\n",
        "It is long. ".repeat(50).trim_end()
    );
    let spec = format!(
        "# Export\n\n## Purpose\n{PURPOSE}\n\n## Requirements\n### Requirement: CSV\n{body}"
    );
    sandbox.write(MERGED, spec);
    let summary = format!("## Problem\n{PURPOSE}");
    sandbox.ok("change_create", json!({"change": "demo", "title": "Demo", "summary": summary}));
    let mut delta = export_spec(Some("demo"), &[]);
    delta["requirements"] =
        sandbox.ok("spec_show", json!({"spec": "export"}))["requirements"].take();
    delta["requirements"][0]["scenarios"][0]["steps"][0]["text"] = "WHEN changed".into();
    sandbox.ok("spec_create", delta);

    assert_eq!(sandbox.ok("validate", json!({"target": "demo"}))["valid"], true);
    assert_eq!(sandbox.ok("show", json!({"name": "demo"}))["deltaCount"], 1);
    sandbox.ok("change_archive", json!({"change": "demo", "force": true}));
    let merged = sandbox.read(MERGED);
    assert!(merged.contains(&body.replace("WHEN plain", "WHEN changed")), "{merged}");
}

#[test]
#[ignore = "needs the OpenSpec CLI"]
fn requirements_are_removed_and_renamed_when_the_change_is_archived() {
    let sandbox = Sandbox::new().with_real_cli().with_change();
    sandbox.ok("spec_create", export_spec(None, &["CSV", "Fax", "PDF"]));
    let mut delta = export_spec(Some("demo"), &["Table"]);
    (delta["remove"], delta["rename"]) =
        (json!({"fax": "Nobody has one."}), json!({"CSV": "Table"}));
    sandbox.ok("spec_create", delta);
    assert_eq!(sandbox.ok("validate", json!({"target": "demo"}))["valid"], true);

    sandbox.ok("change_archive", json!({"change": "demo", "force": true}));
    let merged = sandbox.ok("spec_show", json!({"spec": "export"}));
    let mut names = Vec::from_iter(
        merged["requirements"].as_array().unwrap().iter().map(|own| own["name"].as_str().unwrap()),
    );
    names.sort_unstable();
    assert_eq!(names, ["PDF", "Table"]);
}
