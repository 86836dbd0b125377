//! Projects and changes, without the CLI.

use serde_json::json;

use crate::support::{Sandbox, TASKS};

#[test]
fn status_follows_the_checkboxes() {
    let sandbox = Sandbox::new().with_change();
    let cases = [
        ("", "draft", 0, 0),
        ("- [ ] a", "todo", 1, 0),
        ("- [x] a\n- [ ] b", "in_progress", 2, 1),
        ("- [x] a", "done", 1, 1),
    ];
    for (tasks, status, total, done) in cases {
        sandbox.write(TASKS, tasks);
        let counts = json!({"total": total, "done": done, "todo": total - done});
        assert_eq!(
            sandbox.ok("status", json!({"change": "demo"})),
            json!({"ok": true, "change": "demo", "status": status, "counts": counts})
        );
    }
}

#[test]
fn context_needs_only_a_workdir() {
    let sandbox = Sandbox::new().with_change();
    sandbox.write("src/deep/file", "");
    let context = sandbox.ok("context", json!({"workdir": sandbox.path("src/deep")}));
    assert_eq!(context["changes"][0]["change"], "demo");
    let change = &sandbox.ok("context", json!({"identifier": "demo"}))["change"];
    assert!(change["files"]["proposal.md"].as_str().unwrap().contains("> Draft until"));
    sandbox.fails("not_found", "context", json!({"identifier": "other"}));
}

#[test]
fn reading_does_not_start_a_project() {
    let sandbox = Sandbox::new();
    sandbox.fails("not_found", "context", json!({}));
    assert!(!sandbox.path("openspec").exists());
}

#[test]
fn a_project_that_points_to_a_store_is_not_written_to() {
    let sandbox = Sandbox::new();
    sandbox.write("openspec/config.yaml", "store: team\n");
    let change = json!({"change": "a", "title": "A", "summary": "x"});
    assert!(sandbox.fails("refused", "change_create", change).contains("team"));
    assert!(!sandbox.path("openspec/changes").exists());
}

#[test]
fn force_replaces_the_proposal_and_keeps_the_rest() {
    let sandbox = Sandbox::new().with_change();
    sandbox.write(TASKS, "- [x] a\n");
    sandbox.write("openspec/changes/demo/proposal.md", "\u{feff}# Old\r\n");
    let mut again = json!({"change": "demo", "title": "New", "summary": "x"});
    sandbox.fails("conflict", "change_create", again.clone());
    again["force"] = true.into();
    assert_eq!(sandbox.ok("change_create", again)["status"], "done");
    assert!(sandbox.read("openspec/changes/demo/proposal.md").starts_with("\u{feff}# New\r\n\r\n"));
    let metadata = sandbox.read("openspec/changes/demo/.openspec.yaml");
    assert_eq!(metadata, "schema: spec-driven\ncreated: 2026-03-04\n");
}

#[test]
fn promoting_adds_each_task_once() {
    let sandbox = Sandbox::new().with_change();
    sandbox.fails("invalid_arguments", "change_promote", json!({"change": "demo"}));
    sandbox.write(TASKS, "# Mine\r\n- [x] 1.1 a");
    for _ in 0..2 {
        sandbox.ok("change_promote", json!({"change": "demo", "tasks": ["a", "- [ ] b\n- [x] c"]}));
        assert_eq!(sandbox.read(TASKS), "# Mine\r\n- [x] 1.1 a\r\n- [ ] b - [x] c\r\n");
    }
    sandbox.ok("change_promote", json!({"change": "demo", "tasks": ["z"], "replace_tasks": true}));
    assert_eq!(sandbox.read(TASKS), "# Tasks\r\n\r\n- [ ] z\r\n");
}

#[test]
fn a_dated_archive_is_found_by_its_own_name() {
    let sandbox = Sandbox::new();
    for folder in ["login", "2026-01-01-login", "2026-02-01-login", "2026-03-01-fix-login"] {
        sandbox.write(
            &format!("openspec/changes/archive/{folder}/tasks.md"),
            format!("- [x] {folder}"),
        );
    }
    let listed = sandbox.ok("task_list", json!({"change": "login"}));
    assert_eq!(listed["status"], "archived");
    assert_eq!(listed["tasks"][0]["text"], "2026-02-01-login");
    let tick = json!({"change": "login", "tasks": [1], "status": "todo"});
    sandbox.fails("conflict", "task_set_status", tick);
    assert_eq!(sandbox.ok("change_unarchive", json!({"change": "login"}))["status"], "done");
    assert_eq!(sandbox.read("openspec/changes/login/tasks.md"), "- [x] 2026-02-01-login");
}

#[test]
fn unarchiving_never_replaces_an_active_change() {
    let sandbox = Sandbox::new().with_change();
    sandbox.write("openspec/changes/archive/2026-01-01-demo/proposal.md", "old");
    sandbox.fails("conflict", "change_unarchive", json!({"change": "demo"}));
    sandbox.ok("change_unarchive", json!({"change": "demo", "force": true}));
    assert_eq!(sandbox.read("openspec/changes/2026-01-01-demo/proposal.md"), "old");
    assert!(sandbox.read("openspec/changes/demo/proposal.md").starts_with("# Demo"));
}

#[test]
fn the_archive_folder_is_not_a_change() {
    let sandbox = Sandbox::new();
    sandbox.write("openspec/changes/archive/2026-01-01-a/tasks.md", "");
    sandbox.fails(
        "invalid_arguments",
        "change_archive",
        json!({"change": "archive", "force": true}),
    );
    let change = json!({"change": "archive", "title": "A", "summary": "x", "force": true});
    sandbox.fails("invalid_arguments", "change_create", change);
}
