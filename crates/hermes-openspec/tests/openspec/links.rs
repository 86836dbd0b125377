//! Symbolic links and permissions.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::{Sandbox, TASKS, export_spec, write};

#[test]
fn a_linked_file_outside_is_neither_read_nor_written() {
    let sandbox = Sandbox::new().with_change().with_script("echo {}");
    write(&sandbox.outside("tasks.md"), "- [ ] private\n");
    symlink(sandbox.outside("tasks.md"), sandbox.path(TASKS)).unwrap();
    sandbox.fails("outside_project", "task_list", json!({"change": "demo"}));
    sandbox.fails("outside_project", "show", json!({"name": "demo"}));
    sandbox.fails("outside_project", "change_promote", json!({"change": "demo", "tasks": ["a"]}));
    assert_eq!(fs::read_to_string(sandbox.outside("tasks.md")).unwrap(), "- [ ] private\n");
}

#[test]
fn nothing_is_written_through_a_linked_folder() {
    let sandbox = Sandbox::new().with_change().with_script("echo {}");
    symlink(sandbox.outside("home"), sandbox.path("openspec/specs/export")).unwrap();
    sandbox.fails("outside_project", "spec_create", export_spec(None, &["A"]));
    sandbox.fails("outside_project", "change_archive", json!({"change": "demo", "force": true}));
    for command in ["archive demo --yes", "init openspec/specs/export/new"] {
        sandbox.fails("outside_project", "cli", json!({"command": command}));
    }
    assert_eq!(fs::read_dir(sandbox.outside("home")).unwrap().count(), 0);
}

#[test]
fn a_linked_openspec_folder_or_a_dangling_link_is_refused() {
    let sandbox = Sandbox::new();
    let idea = json!({"title": "T", "prompt": "P"});
    symlink(sandbox.outside("elsewhere"), sandbox.path("openspec")).unwrap();
    sandbox.fails("io", "idea_create", idea.clone());
    fs::create_dir(sandbox.outside("elsewhere")).unwrap();
    sandbox.fails("outside_project", "idea_create", idea);
    assert_eq!(fs::read_dir(sandbox.outside("elsewhere")).unwrap().count(), 0);
}

#[test]
fn a_link_inside_stays_a_link_and_its_target_keeps_its_mode() {
    let sandbox = Sandbox::new().with_change();
    sandbox.write("TODO.md", "- [ ] a\n");
    fs::set_permissions(sandbox.path("TODO.md"), Permissions::from_mode(0o640)).unwrap();
    symlink("../../../TODO.md", sandbox.path(TASKS)).unwrap();
    sandbox.ok("task_set_status", json!({"change": "demo", "tasks": ["a"], "status": "done"}));
    assert!(sandbox.path(TASKS).is_symlink());
    assert_eq!(sandbox.read("TODO.md"), "- [x] a\n");
    assert_eq!(sandbox.path("TODO.md").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
