//! Writing, reading and comparing specs.

use std::process::Command;

use serde_json::json;

use crate::support::{PURPOSE, Sandbox, export_spec, requirement};

const DELTA: &str = "openspec/changes/demo/specs/export/spec.md";

#[test]
fn a_spec_reads_back_as_it_was_given() {
    let sandbox = Sandbox::new();
    let mut spec = export_spec(None, &["CSV", "C#"]);
    spec["spec"] = "data/export".into();
    sandbox.ok("spec_create", spec.clone());
    sandbox.fails("conflict", "spec_create", spec.clone());
    let shown = sandbox.ok("spec_show", json!({"spec": "data/export"}));
    assert_eq!(shown["purpose"], PURPOSE);
    assert_eq!(shown["requirements"], spec["requirements"]);
    assert_eq!(sandbox.ok("spec_list", json!({}))["specs"], json!(["data/export"]));
}

#[test]
fn a_spec_in_a_change_is_a_delta() {
    let sandbox = Sandbox::new().with_change();
    sandbox.ok("spec_create", export_spec(None, &["CSV"]));
    sandbox.ok("spec_create", export_spec(Some("demo"), &["csv", "PDF"]));
    let delta = sandbox.read(DELTA);
    assert!(delta.contains("## ADDED Requirements\n\n### Requirement: PDF\n"), "{delta}");
    assert!(delta.contains("## MODIFIED Requirements\n\n### Requirement: CSV\n"), "{delta}");
    assert!(!delta.contains("## Requirements"));
}

#[test]
fn a_real_delta_ends_the_draft() {
    let sandbox = Sandbox::new();
    let change = json!({"change": "demo", "title": "D", "summary": "x", "with_spec": true});
    assert!(sandbox.ok("change_create", change)["next"].is_string());
    sandbox.ok("spec_create", export_spec(Some("demo"), &["CSV"]));
    assert_eq!(sandbox.ok("spec_list", json!({"change": "demo"}))["specs"], json!(["export"]));
    assert!(!sandbox.read("openspec/changes/demo/proposal.md").contains("Draft"));
}

#[test]
fn what_strict_validation_refuses_is_not_written() {
    let sandbox = Sandbox::new().with_change();
    let faults = [
        ("/purpose", json!("Too brief.")),
        ("/purpose", json!(format!("todo: {PURPOSE}"))),
        ("/requirements", json!([])),
        ("/requirements", json!([requirement("A"), requirement("a")])),
        ("/requirements/0/description", json!("It shall be MUSTARD.")),
        ("/requirements/0/description", json!("## It SHALL be a heading")),
        ("/requirements/0/description", json!("It SHALL.\n## Another section")),
        ("/requirements/0/description", json!("See:\n```\nIt SHALL\n```")),
        ("/requirements/0/scenarios/0/steps/0/text", json!("never closed:\n```")),
        ("/requirements/0/scenarios", json!([])),
        ("/requirements/0/scenarios/0/steps", json!([])),
    ];
    for (pointer, value) in faults {
        let mut spec = export_spec(Some("demo"), &["CSV"]);
        *spec.pointer_mut(pointer).unwrap() = value;
        sandbox.fails("invalid_arguments", "spec_create", spec);
    }
    sandbox.ok("spec_create", export_spec(None, &["CSV"]));
    let mut dropping = export_spec(Some("demo"), &["CSV"]);
    dropping["requirements"][0]["scenarios"][0]["name"] = "Other".into();
    assert!(sandbox.fails("invalid_arguments", "spec_create", dropping).contains("Usual"));
    assert!(!sandbox.path(DELTA).exists());
}

#[test]
fn a_delta_leaves_unnamed_requirements_unchanged() {
    let sandbox = Sandbox::new().with_change();
    sandbox.ok("spec_create", export_spec(None, &["A", "B", "C", "D", "E"]));
    sandbox.write(
        DELTA,
        "## ADDED Requirements\n### Requirement: F\nIt SHALL.\n```\n### Requirement: Fenced\n```\n\
         ## MODIFIED Requirements\n### Requirement: B\nIt MUST differ.\n\
         ## REMOVED Requirements\n- `### Requirement: C`\n\
         ## RENAMED Requirements\n- FROM: `### Requirement: D`\n- TO: `### Requirement: G`\n",
    );
    let diff = sandbox.ok("spec_diff", json!({"spec": "export", "change": "demo"}));
    assert_eq!(
        diff["requirements"],
        json!({
            "added": ["F"], "modified": ["B"], "removed": ["C"],
            "renamed": [{"from": "D", "to": "G"}], "unchanged": ["A", "E"],
        })
    );
    let lines = diff["line_diff"].as_str().unwrap();
    assert!(
        lines.contains("+It MUST differ.") && !lines.contains("-### Requirement: A"),
        "{lines}"
    );
}

#[test]
fn without_a_change_the_diff_is_against_the_last_commit() {
    let sandbox = Sandbox::new();
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        git.env("GIT_CONFIG_GLOBAL", sandbox.outside("home/none")).env("GIT_CONFIG_NOSYSTEM", "1");
        // The repository is above the project, as in a monorepo.
        let status = git.args(arguments.split(' ')).current_dir(sandbox.outside("")).output();
        assert!(status.unwrap().status.success(), "git {arguments}");
    };
    let diff = || sandbox.ok("spec_diff", json!({"spec": "export"}));
    sandbox.ok("spec_create", export_spec(None, &["A", "B"]));
    git("init");
    assert_eq!(diff()["status"], "added");
    git("add .");
    git("-c user.name=Test -c user.email=test@example.com commit -m Specs");
    assert_eq!(diff()["status"], "unchanged");
    let mut edited = export_spec(None, &["A"]);
    edited["force"] = true.into();
    sandbox.ok("spec_create", edited);
    assert_eq!(diff()["requirements"]["removed"], json!(["B"]));
}

#[test]
fn a_diff_names_what_does_not_fit_the_spec() {
    let sandbox = Sandbox::new().with_change();
    sandbox.ok("spec_create", export_spec(None, &["CSV", "PDF"]));
    sandbox.write(
        DELTA,
        "## ADDED Requirements\n### Requirement: CSV\nIt SHALL.\n\
         ## MODIFIED Requirements\n### Requirement: C S V\nIt SHALL.\n\
         ## REMOVED Requirements\n### Requirement: pdf\n",
    );
    let diff = sandbox.ok("spec_diff", json!({"spec": "export", "change": "demo"}));
    assert_eq!(diff["mismatches"].as_array().unwrap().len(), 3, "{diff}");
    assert_eq!(diff["requirements"]["unchanged"], json!(["CSV", "PDF"]));
}

#[test]
fn a_delta_can_be_read_and_replaced_unless_a_removal_would_be_lost() {
    let sandbox = Sandbox::new().with_change();
    let mut delta = export_spec(Some("demo"), &["CSV"]);
    sandbox.ok("spec_create", delta.clone());
    let shown = sandbox.ok("spec_show", json!({"spec": "export", "change": "demo"}));
    (delta["requirements"], delta["force"]) = (shown["requirements"].clone(), true.into());
    sandbox.ok("spec_create", delta.clone());
    sandbox.write(DELTA, sandbox.read(DELTA) + "## REMOVED Requirements\n### Requirement: PDF\n");
    sandbox.fails("conflict", "spec_create", delta);
}

#[test]
fn a_removal_or_a_new_name_must_fit_the_spec() {
    let sandbox = Sandbox::new().with_change();
    sandbox.ok("spec_create", export_spec(None, &["CSV", "PDF"]));
    for (change, given, field, names) in [
        (Some("demo"), "XML", "remove", json!({"Fax": "Unused"})),
        (Some("demo"), "CSV", "remove", json!({"CSV": "Unused"})),
        (Some("demo"), "XML", "rename", json!({"CSV": "pdf"})),
        (Some("demo"), "CSV", "rename", json!({"CSV": "Table"})),
        (None, "XML", "remove", json!({"CSV": "Unused"})),
    ] {
        let mut arguments = export_spec(change, &[given]);
        arguments[field] = names;
        sandbox.fails("invalid_arguments", "spec_create", arguments);
    }
    assert!(!sandbox.path(DELTA).exists());
}
