//! Any text, as the files of an OpenSpec project and as what the tools add to them.
#![no_main]

use hermes_openspec::{Context, call};
use serde_json::{Value, json};

const FILES: [&str; 5] = [
    "changes/demo/proposal.md",
    "changes/demo/tasks.md",
    "changes/demo/specs/cart/spec.md",
    "ideas/demo.md",
    "specs/cart/spec.md",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let project = tempfile::tempdir().unwrap();
    for file in FILES.map(|file| project.path().join("openspec").join(file)) {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, bytes).unwrap();
    }
    let context = Context::new(project.path(), Default::default(), None);
    let run = |tool: &str, arguments: Value| {
        let result = call(&format!("openspec_{tool}"), &arguments.to_string(), &context);
        assert_ne!(result["code"], "internal", "{tool}");
        result
    };
    let counts = || run("status", json!({"change": "demo"}))["counts"].clone();
    let text = String::from_utf8_lossy(bytes);

    run("context", json!({}));
    run("spec_show", json!({"spec": "cart"}));
    run("spec_diff", json!({"spec": "cart", "change": "demo"}));
    run("idea_promote", json!({"idea": "demo", "change": "other"}));

    let before = counts();
    for status in ["done", "todo"] {
        run("task_set_status", json!({"change": "demo", "tasks": ["1"], "status": status}));
        assert_eq!(counts()["total"], before["total"]);
    }
    if run("change_promote", json!({"change": "demo", "tasks": [text]}))["ok"] == true {
        assert!(counts()["total"].as_u64() <= before["total"].as_u64().map(|total| total + 1));
    }
});
