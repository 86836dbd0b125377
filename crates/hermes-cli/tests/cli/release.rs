//! What was released keeps working. `release-1/` was written by the first release and is never
//! regenerated: its flags, its JSON fields, and two homes with `{HOME}` for the home folder.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, field};
use crate::scripted::{Model, lessons};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/release-1").join(name)
}

fn surface(part: &str) -> serde_json::Map<String, Value> {
    let surface: Value =
        serde_json::from_slice(&fs::read(fixture("surface.json")).unwrap()).unwrap();
    surface[part].as_object().unwrap().clone()
}

/// A home as the first release left it.
pub fn released_home(name: &str) -> Sandbox {
    let (sandbox, fixture) = (Sandbox::new(), fixture(name));
    let home = sandbox.home.to_str().unwrap().replace('\\', "/");
    let text = |path: &Path| fs::read_to_string(path).unwrap().replace("{HOME}", &home);
    let files = walkdir::WalkDir::new(fixture.join("home")).into_iter().flatten();
    for file in files.filter(|file| file.file_type().is_file()) {
        sandbox.write(file.path().strip_prefix(fixture.join("home")).unwrap(), text(file.path()));
    }
    let db = rusqlite::Connection::open(sandbox.state().join("state.db")).unwrap();
    db.execute_batch(&text(&fixture.join("state.sql"))).unwrap();
    sandbox
}

#[test]
fn every_released_command_keeps_its_flags() {
    let sandbox = Sandbox::new();
    for (command, flags) in surface("flags") {
        let words: Vec<&str> = command.split_whitespace().chain(["--help"]).collect();
        let help = sandbox.run(&words).ok().stdout;
        for flag in flags.as_array().unwrap() {
            assert!(help.split([' ', ',', '\n']).any(|word| flag == word), "{command} {flag}");
        }
    }
}

/// Where a value lacks a field of the released shape, or has it with another type.
fn departures(value: &Value, shape: &Value, path: &str) -> Vec<String> {
    match (value, shape) {
        (Value::Null, _) | (_, Value::Null) => Vec::new(),
        (Value::Object(fields), Value::Object(released)) => released
            .iter()
            .flat_map(|(name, shape)| match fields.get(name) {
                Some(value) => departures(value, shape, &format!("{path}.{name}")),
                None => vec![format!("{path}.{name} is missing")],
            })
            .collect(),
        (Value::Array(items), Value::Array(released)) => released
            .iter()
            .flat_map(|shape| items.iter().flat_map(|item| departures(item, shape, path)))
            .collect(),
        (Value::String(_), kind) if kind == "string" => Vec::new(),
        (Value::Number(_), kind) if kind == "number" => Vec::new(),
        (Value::Bool(_), kind) if kind == "boolean" => Vec::new(),
        (Value::Object(_), kind) if kind == "object" => Vec::new(),
        _ => vec![format!("{path} is {value}, and was {shape}")],
    }
}

#[test]
fn every_released_json_field_keeps_its_name_and_type() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.insert("HERMES_REFLECT_NOW", "2026-03-25".into());
    let [history, later] = ["history", "later"].map(|name| format!("{EXAMPLES}/{name}"));
    let rounds = sandbox.run(&["rounds", &history, "--json"]).ok().stdout;
    let approve = || {
        let ids = field(&sandbox.json(&["list"]), "id");
        let words = ["approve", "--to", "claude-code", "--dir", "."].into_iter();
        sandbox.json(&words.chain(ids.iter().map(String::as_str)).collect::<Vec<_>>())
    };
    let printed = json!({
        "rounds": rounds.lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>(),
        "dry run": sandbox.json(&["reflect", &history, "--dry-run"]),
        "reflect": sandbox.json(&["reflect", &history, "missing.jsonl"]),
        "list": sandbox.json(&["list"]),
        "approve": approve(),
        "impact": sandbox.json(&["impact", &later]),
        "status": sandbox.json(&["status"]),
        "doctor": sandbox.json(&["doctor"]),
    });
    assert_eq!(departures(&printed, &surface("json").into(), ""), [""; 0]);
}

#[test]
fn a_released_home_keeps_its_ledger_runs_and_undo_log() {
    let sandbox = released_home("examples");
    let statuses = ["approved", "approved", "pending", "rejected", "pending", "merged"];
    assert_eq!(field(&sandbox.json(&["list", "--all"]), "status"), statuses);
    let status = sandbox.json(&["status"]);
    assert_eq!((&status["nominations"], &status["runs"][0]["calls"]), (&json!(1), &json!(1)));
    let history = sandbox.home.join("history").display().to_string();
    assert_eq!(
        sandbox.json(&["reflect", &history])["rounds"],
        json!({"total": 13, "new": 0, "deferred": 0})
    );
    assert_eq!(sandbox.json(&["impact"])["lessons"].as_array().unwrap().len(), 2);
    for _ in 0..4 {
        sandbox.json(&["undo"]);
    }
    assert_eq!(sandbox.read("shop/CLAUDE.md"), "# Shop\n");
    assert_eq!(sandbox.json(&["status"])["approved"], 0);
}

#[test]
fn a_released_home_keeps_proposals_of_every_status() {
    let sandbox = released_home("every-status");
    let all = sandbox.json(&["list", "--all"]);
    assert_eq!(
        field(&all, "status").join(" "),
        "approved approved retired approved approved rejected pending merged superseded pending \
         pending waiting"
    );
    assert_eq!(
        (&all[5]["reason"], &all[6]["rating"]),
        (&json!("the formatter decides"), &json!(4))
    );
    assert_eq!(all[10]["conflict"]["text"], "Always use pnpm, never npm.");

    let id = |index: usize| all[index]["id"].as_str().unwrap();
    sandbox.json(&["approve", id(10)]);
    for file in ["shop/CLAUDE.md", "shop/AGENTS.md"].map(|file| sandbox.read(file)) {
        assert!(file.contains("use npm") && !file.contains("use pnpm"), "{file}");
    }
    assert_eq!(sandbox.json(&["show", id(11)])["status"], "pending");
    sandbox.json(&["reject", id(9)]);
    assert_eq!(sandbox.json(&["show", id(8)])["status"], "pending");
    sandbox.json(&["retire", id(1)]);
    sandbox.json(&["retire", id(3)]);
    assert!(!sandbox.home.join(".hermes/SOUL.md").exists());
    assert!(!sandbox.project.join(".claude/skills/make-gen-migrate").exists());
}

#[test]
fn every_decision_in_a_released_home_can_be_undone() {
    let sandbox = released_home("every-status");
    while sandbox.run(&["undo"]).code == Some(0) {}
    sandbox.run(&["undo"]).fails_with("no decision to undo");
    assert_eq!(
        sandbox.read("shop/CLAUDE.md") + &sandbox.read("shop/AGENTS.md"),
        "# Shop\n# Agents\n"
    );
    assert!(!sandbox.project.join(".claude").exists() && !sandbox.home.join(".hermes").exists());
}

#[test]
fn a_nomination_in_a_released_home_is_still_extracted() {
    let sandbox = released_home("every-status");
    let model = Model::new(|asked| {
        lessons([asked.lesson("context", "Staging listens on port 8443.", &["on port 8443"])])
    });
    model.batch(&sandbox, &[]).ok();
    let titles = field(&sandbox.json(&["list", "--all"]), "title");
    assert_eq!(titles.last().unwrap(), "Staging listens on port 8443.");
    assert_eq!(sandbox.json(&["status"])["nominations"], 0);
}
