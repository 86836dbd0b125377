//! Counting and ticking tasks.

use serde_json::{Value, json};

use crate::support::{AWKWARD_TASKS, Sandbox, TASKS, track_tasks_in_several_files};

fn set(tasks: Value, status: &str) -> Value {
    json!({"change": "demo", "tasks": tasks, "status": status})
}

#[test]
fn part_of_a_text_ticks_nothing() {
    let sandbox = Sandbox::new().with_change();
    let tasks = "- [ ] Write\n- [ ] Test\n- [ ] Test\n";
    sandbox.write(TASKS, tasks);
    sandbox.fails("not_found", "task_set_status", set(json!(["Write", "e"]), "done"));
    sandbox.fails("invalid_arguments", "task_set_status", set(json!(["Test"]), "done"));
    assert_eq!(sandbox.read(TASKS), tasks);
}

#[test]
fn only_the_checkbox_changes() {
    let sandbox = Sandbox::new().with_change();
    let tasks = "\u{feff}- [ ] 1.1 a\r\n* [ ] 1.2 b  \n\t3. [ ] 1.10 c\r\n- [ ] d\r\n- [ ] e";
    sandbox.write(TASKS, tasks);
    let chosen = json!([1, "1.2", "c", "4"]);
    sandbox.ok("task_set_status", set(chosen.clone(), "done"));
    assert_eq!(sandbox.read(TASKS), tasks.replacen("[ ]", "[x]", 4));
    sandbox.ok("task_set_status", set(chosen, "todo"));
    assert_eq!(sandbox.read(TASKS), tasks);
}

#[test]
fn every_kind_of_checkbox_counts_and_can_be_ticked() {
    let sandbox = Sandbox::new().with_change();
    sandbox.write(TASKS, AWKWARD_TASKS);
    let listed = sandbox.ok("task_list", json!({"change": "demo"}));
    assert_eq!(listed["counts"], json!({"total": 11, "done": 4, "todo": 7}));
    assert_eq!(
        listed["tasks"][6],
        json!({"id": "7", "text": "fenced", "status": "todo", "line": 8})
    );
    let ticked = sandbox.ok("task_set_status", set((1..=11).collect(), "done"));
    assert_eq!(ticked["counts"], json!({"total": 11, "done": 11, "todo": 0}));
}

#[test]
fn a_project_schema_decides_where_tasks_are() {
    let sandbox = Sandbox::new().with_change();
    track_tasks_in_several_files(&sandbox);
    let ticked = sandbox.ok("task_set_status", set(json!(["3"]), "done"));
    assert_eq!(ticked["counts"], json!({"total": 3, "done": 2, "todo": 1}));
    assert_eq!(sandbox.read("openspec/changes/demo/steps/b.md"), "- [x] three\n");
}

#[test]
fn a_file_in_another_encoding_is_counted_but_not_rewritten() {
    let sandbox = Sandbox::new().with_change();
    sandbox.write(TASKS, b"- [ ] caf\xe9\n");
    assert_eq!(sandbox.ok("status", json!({"change": "demo"}))["counts"]["total"], 1);
    sandbox.fails("conflict", "task_set_status", set(json!([1]), "done"));
}

#[test]
fn parallel_calls_lose_no_tick() {
    let sandbox = &Sandbox::new().with_change();
    sandbox.write(TASKS, "- [ ] a\n".repeat(12));
    std::thread::scope(|scope| {
        for id in 1..=12 {
            scope.spawn(move || sandbox.ok("task_set_status", set(json!([id]), "done")));
        }
    });
    assert_eq!(sandbox.read(TASKS), "- [x] a\n".repeat(12));
}

#[test]
fn a_number_that_is_one_tasks_id_and_anothers_label_ticks_nothing() {
    let sandbox = Sandbox::new().with_change();
    let tasks = "- [ ] 1. Set up\n  - [ ] 1.1 Install\n- [ ] 2. Build\n";
    sandbox.write(TASKS, tasks);
    sandbox.fails("invalid_arguments", "task_set_status", set(json!(["2"]), "done"));
    sandbox.ok("task_set_status", set(json!(["1", "1.1"]), "done"));
    assert_eq!(sandbox.read(TASKS), tasks.replacen("[ ]", "[x]", 2));
}

#[test]
fn given_ticks_are_kept_and_skipped_tasks_are_named() {
    let sandbox = Sandbox::new().with_change();
    let tasks = ["- [x] 1.1 Build", "- [ ] 1.2 Test"];
    sandbox.ok("change_promote", json!({"change": "demo", "tasks": tasks, "replace_tasks": true}));
    let added = sandbox.ok("change_promote", json!({"change": "demo", "tasks": ["Test", "Ship"]}));
    assert_eq!(added["counts"], json!({"total": 3, "done": 1, "todo": 2}));
    assert_eq!(added["already_there"], json!(["Test"]));
}
