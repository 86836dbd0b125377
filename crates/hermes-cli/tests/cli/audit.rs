//! Faults in the instruction files that people already have.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, field};
use crate::scripted::{Model, reply};

fn finding(audit: &Value, kind: &str) -> Value {
    let findings = audit["findings"].as_array().unwrap();
    findings.iter().find(|own| own["kind"] == kind).unwrap_or_else(|| panic!("{audit}")).clone()
}

#[test]
fn the_files_alone_show_duplicates_conflicts_and_paths_that_are_gone() {
    let sandbox = Sandbox::new();
    let rules = "- Always use pnpm, never npm.\n- Sign release tags.\n- Always use npm, never pnpm.\n\
                 - Sign release tags.\n- Read `docs/gone.md` first.\n- See `docs/here.md`.\n";
    sandbox.write("shop/CLAUDE.md", rules);
    sandbox.write("shop/docs/here.md", "");
    sandbox.json(&["audit", "--dry-run"]);
    assert_eq!(sandbox.pending(), Vec::<Value>::new());

    let audit = sandbox.json(&["audit"]);
    let mut kinds = field(&audit["findings"], "kind");
    kinds.sort();
    assert_eq!(kinds, ["conflict", "duplicate", "missing-path"]);
    assert!(audit["costs"][0]["tokens"].as_u64() > Some(30));

    let remedy = finding(&audit, "duplicate")["proposal"].take();
    let id = remedy.as_str().unwrap();
    assert!(sandbox.run(&["show", id]).stdout.contains("-- Sign release tags."));
    sandbox.json(&["approve", id]);
    assert_eq!(sandbox.read("shop/CLAUDE.md").matches("Sign release tags").count(), 1);
    sandbox.write("shop/CLAUDE.md", format!("# Shop\n\n{}", sandbox.read("shop/CLAUDE.md")));
    sandbox.json(&["undo"]);
    assert_eq!(sandbox.read("shop/CLAUDE.md"), format!("# Shop\n\n{rules}"));
}

#[test]
fn what_is_right_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(".copilot/config.json", "{}");
    sandbox.write(
        "shop/AGENTS.md",
        "- Never push to the main branch.\n- Do not create `src/utils.ts`.\n\n## Never do this\n\n- Push to the main branch.\n\n\
         ## Releasing\n\n1. Run the tests.\n2. Bump the version.\n3. Run the tests.\n",
    );
    sandbox.json(&["add", "Sign release tags.", "--approve", "--to", "codex,gemini-cli"]);
    assert_eq!(sandbox.json(&["audit"])["findings"], json!([]));
}

#[test]
fn a_file_that_an_agent_does_not_load_or_cuts_short_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", "{}");
    sandbox.write(".codex/config.toml", "");
    sandbox.write("shop/CLAUDE.md", "# Shop\n");
    sandbox.write("shop/AGENTS.md", format!("Sign release tags.\n\n{}", "Filler. ".repeat(5000)));
    let audit = sandbox.json(&["audit"]);
    assert!(finding(&audit, "not-loaded")["text"].as_str().unwrap().contains("Claude Code"));
    assert!(finding(&audit, "cut-short")["text"].as_str().unwrap().contains("Codex"));
}

#[test]
fn history_shows_the_rule_that_is_broken_and_the_one_that_causes_failures() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop/CLAUDE.md",
        "- Never run `npm install`.\n- Check with `make lint`.\n- Test with `make test`.\n",
    );
    for day in 1..=3 {
        let chat = sandbox.chat(day).turn("Add zod.").ok("npm install zod").ok("make test");
        sandbox.save(&chat.ran("make lint", 2, "make: *** No rule to make target 'lint'."));
    }
    let audit = sandbox.json(&["audit"]);
    assert_eq!(field(&audit["findings"], "kind"), ["broken", "causes-failure"]);
    assert!(finding(&audit, "causes-failure")["text"].as_str().unwrap().contains("3 of the 3"));

    sandbox.json(&["approve", finding(&audit, "broken")["proposal"].as_str().unwrap()]);
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "npm install"}});
    assert!(sandbox.hook("claude-code", "PreToolUse", call).to_string().contains("Never run"));
}

#[test]
fn a_model_sees_a_contradiction_in_other_words() {
    let sandbox = Sandbox::new();
    sandbox
        .write("shop/CLAUDE.md", "- Keep history linear.\n- Land branches with merge commits.\n");
    let found = json!({"contradictions": [{"first": "S1", "second": "S2", "why": "At a merge."}]});
    let model = Model::new(move |_| reply(&found.to_string(), "stop"));
    assert_eq!(sandbox.json(&["audit"])["findings"], json!([]));
    let audit = sandbox.json(&["audit", "--model", "m", "--base-url", &model.url()]);
    assert!(finding(&audit, "conflict")["text"].as_str().unwrap().contains("merge commits"));
}

#[test]
fn a_rule_that_says_more_than_its_missing_path_is_not_proposed_for_removal() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/CLAUDE.md", "- Put migrations in `db/migrations/` and add a down step.\n");
    assert!(sandbox.run(&["audit"]).stdout.contains("db/migrations"));
    assert!(sandbox.pending().is_empty());
}
