//! Whether lessons worked.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::scripted::{Model, lessons, reply};

/// A lesson's verdict, and its occurrences and chances before and after.
fn outcome(impact: &Value, id: &str) -> Value {
    let recurrence = &impact["lessons"]
        .as_array()
        .unwrap()
        .iter()
        .find(|lesson| lesson["id"] == id)
        .unwrap()["recurrence"];
    let counts =
        |period: &str| json!([recurrence[period]["occurrences"], recurrence[period]["chances"]]);
    json!([recurrence["verdict"], counts("before"), counts("after")])
}

fn approve_in_march(sandbox: &mut Sandbox, ids: &[&str]) {
    let now = sandbox.variables.insert("HERMES_REFLECT_NOW", "2026-03-20".into()).unwrap();
    sandbox.json(&[&["approve"], ids].concat());
    sandbox.variables.insert("HERMES_REFLECT_NOW", now);
}

#[test]
fn one_lesson_held_one_did_not_and_one_skill_is_unused() {
    let mut sandbox = Sandbox::new();
    let skill = sandbox.stage_skill();
    let fix = |day| {
        sandbox
            .chat(day)
            .turn("Test.")
            .ran("pytest", 1, "ImportError: No module named shop")
            .ok("PYTHONPATH=src pytest")
    };
    let (held, violated) = (
        sandbox.stage(&[fix(3), fix(4)]),
        sandbox.stage_rule(5, "Never print <b>debug</b> output."),
    );
    approve_in_march(&mut sandbox, &[&skill, &held, &violated]);
    assert_eq!(outcome(&sandbox.json(&["impact"]), &held), json!([null, [2, 4], [0, 0]]));

    for day in 30..33 {
        let chat = sandbox
            .chat(day)
            .turn("Test.")
            .ok("PYTHONPATH=src pytest")
            .ok("PYTHONPATH=src pytest -x");
        sandbox.save(&chat.turn("Again, don't print <b>debug</b> output!").chores(1));
    }
    let impact = sandbox.json(&["impact", "--html", "page.html"]);
    assert_eq!(outcome(&impact, &held), json!(["held", [2, 4], [0, 6]]));
    assert_eq!(outcome(&impact, &violated), json!(["violated", [1, 5], [3, 9]]));
    assert_eq!(
        (&impact["skills"][0]["id"], &impact["skills"][0]["unused"]),
        (&json!(skill), &json!(true))
    );
    assert!(
        impact["advice"][0].as_str().unwrap().starts_with(&violated)
            && impact["advice"][1].as_str().unwrap().contains(&skill)
    );

    let page = sandbox.read("shop/page.html");
    assert!(
        page.contains("&lt;b&gt;debug")
            && !page.contains("<b>")
            && !page.contains("don&#39;t print")
            && !page.contains("http:")
    );
    sandbox.json(&["impact", "--html", "page.html", "--excerpts"]);
    assert!(sandbox.read("shop/page.html").contains("don&#39;t print &lt;b&gt;"));

    sandbox.json(&["retire", "make-gen-migrate"]);
    assert_eq!(sandbox.json(&["impact"])["skills"], json!([]));
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.json(&["impact"])["skills"], impact["skills"]);
}

#[test]
fn loads_of_the_persons_own_skill_are_counted_in_every_host() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".agents/skills/notes/SKILL.md",
        "---\nname: notes\ndescription: Draft release notes\n---\nGroup by area.\n",
    );
    let chat = |day| sandbox.chat(day).turn("Draft the notes.").skill("notes");
    sandbox.save(&chat(1));
    sandbox.write(".codex/sessions/rollout.jsonl", chat(2).codex());
    chat(3).add_to_opencode(&sandbox.home.join(".local/share/opencode/opencode.db"));
    chat(4).add_to_hermes(&sandbox.home.join(".hermes/state.db"));
    let skill = sandbox.json(&["impact"])["skills"][0].clone();
    assert_eq!(
        json!([skill["id"], skill["loads"], skill["last_loaded"], skill["tokens"]]),
        json!([null, 4, "2026-03-04T09:00:00Z", 7])
    );
}

#[test]
fn a_scan_records_a_repeat_at_no_extra_request() {
    let mut sandbox = Sandbox::new();
    let model = Model::new(|asked| {
        match (asked.is_scan(), asked.user.contains("Known subject L1: Keep money in cents.")) {
            (true, false) => asked.nominate(&[("cents", "correction", "money")]),
            (true, true) => reply(
                r#"{"nominations":[{"rounds":["R1"],"signal":"correction","topic":"money","gist":"g","repeats":"L1"}]}"#,
                "stop",
            ),
            (false, _) => {
                lessons([asked.lesson("principle", "Keep money in cents.", &["Money is in cents"])])
            }
        }
    });
    sandbox.save(&sandbox.chat(1).turn("Money is in cents."));
    let id = model.batch(&sandbox, &[]).ok().json()["staged"][0].as_str().unwrap().to_owned();
    approve_in_march(&mut sandbox, &[&id]);
    sandbox.save(&sandbox.chat(30).turn("A float for a price, seriously?").chores(1));
    assert_eq!(model.batch(&sandbox, &[]).ok().json()["model"]["calls"], 1);
    let impact = sandbox.json(&["impact"]);
    assert_eq!(outcome(&impact, &id), json!([null, [1, 1], [1, 2]]));
    assert_eq!(
        impact["lessons"][0]["recurrence"]["evidence"][1]["quote"],
        "A float for a price, seriously?"
    );
}

#[test]
fn only_rounds_where_a_lesson_is_installed_are_its_chances() {
    const RULE: &str = "Always pin versions.";
    let mut sandbox = Sandbox::new();
    let (skill, rule) = (sandbox.stage_skill(), sandbox.stage_rule(3, RULE));
    let moved = sandbox.chat_in("shop-v2", 30).turn(RULE).chores(1);
    approve_in_march(&mut sandbox, &[&skill]);
    approve_in_march(&mut sandbox, &[&rule, "--dir", "../shop-v2"]);
    sandbox.save(&moved);
    sandbox.save(&sandbox.chat_in("hobby/shop-v2", 31).chores(9));
    sandbox.reflect_on_codex(&sandbox.chat(32).chores(9));

    let impact = sandbox.json(&["impact"]);
    assert_eq!(outcome(&impact, &rule), json!([null, [1, 3], [1, 2]]));
    assert_eq!(impact["skills"][0]["unused"], false);
}

#[test]
fn silence_is_no_success_where_a_repeat_could_not_be_seen() {
    let mut sandbox = Sandbox::new();
    let id = sandbox.stage(&[sandbox
        .chat(1)
        .turn("Add zod.")
        .ok("npm install zod")
        .turn("Never use npm install in this repo, use pnpm add.")]);
    approve_in_march(&mut sandbox, &[&id]);
    sandbox.json(&["edit", &id, "--no-trigger"]);
    for day in 30..36 {
        sandbox.save(&sandbox.chat(day).turn("Add a library.").ok("pnpm add left-pad").chores(2));
    }
    let recurrence = sandbox.json(&["impact"])["lessons"][0]["recurrence"].take();
    assert_eq!(recurrence["verdict"], Value::Null);
    assert!(recurrence["cannot_tell"].as_str().unwrap().contains("give it a trigger"));

    sandbox.json(&["edit", &id, "--on-command", "npm install"]);
    assert_eq!(sandbox.json(&["impact"])["lessons"][0]["recurrence"]["verdict"], "held");
}

#[test]
fn the_teams_page_holds_nothing_personal_and_nothing_of_other_projects() {
    let sandbox = Sandbox::new();
    sandbox.chat_in("hobby", 1);
    for (text, choices) in [
        ("Sign release tags.", ["--scope", "project"]),
        ("Answer me in Dutch.", ["--scope", "user"]),
        ("Feed the goldfish.", ["--dir", "../hobby"]),
    ] {
        sandbox.json(&[&["add", text, "--to", "claude-code", "--approve"], &choices[..]].concat());
    }
    sandbox.json(&["impact", "--html", "page.html"]);
    let page = sandbox.read("shop/page.html");
    assert!(page.contains("release tags") && !page.contains("Dutch") && !page.contains("goldfish"));
    assert!(!page.contains(sandbox.home.to_str().unwrap()));
    assert_eq!(sandbox.json(&["impact", "--project", "."])["lessons"].as_array().unwrap().len(), 2);
}
