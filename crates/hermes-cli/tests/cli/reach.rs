//! A lesson that is installed in one place and needed in another.

use serde_json::json;

use crate::sandbox::{Sandbox, field};
use crate::scripted::{Model, lessons, reply};

const PNPM: &str = "Always use pnpm, never npm.";

fn with_rule(approval: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.json(&[&["approve", &sandbox.stage_rule(1, PNPM)], approval].concat());
    sandbox
}

#[test]
fn needed_in_another_project_it_is_proposed_for_the_person() {
    let sandbox = with_rule(&[]);
    let id = sandbox.stage(&[sandbox.chat_in("blog", 2).turn(PNPM)]);
    let proposal = sandbox.json(&["show", &id]);
    assert_eq!(proposal["scope"], "user");
    assert_eq!(field(&proposal["evidence"], "session"), ["s1", "s2"]);

    sandbox.json(&["reject", &id]);
    let again = sandbox.json(&["reflect", &sandbox.save(&sandbox.chat_in("docs", 3).turn(PNPM))]);
    assert!(field(&again["dropped"], "reason")[0].starts_with("rejected before"), "{again}");
}

#[test]
fn needed_in_another_agent_it_is_proposed_for_that_one_as_the_person_worded_it() {
    let sandbox = Sandbox::new();
    let id = sandbox.stage_rule(1, PNPM);
    let improved = "Always use pnpm, never npm, which breaks the workspace.";
    sandbox.write(sandbox.pending()[0]["path"].as_str().unwrap(), improved);
    sandbox.json(&["approve", &id]);
    for day in [2, 3] {
        sandbox.reflect_on_codex(&sandbox.chat(day).turn(PNPM));
    }
    let proposal = &sandbox.pending()[0];
    assert_eq!(sandbox.texts(), [improved]);
    assert_eq!((&proposal["hosts"], &proposal["scope"]), (&json!(["codex"]), &json!("project")));
    assert_eq!(field(&proposal["evidence"], "session"), ["s2", "s3"]);

    sandbox.json(&["approve", proposal["id"].as_str().unwrap()]);
    assert_eq!(sandbox.reflect_on_codex(&sandbox.chat(4).turn(PNPM))["staged"], json!([]));
}

#[test]
fn a_scan_takes_no_repeat_from_an_agent_that_lacks_the_lesson() {
    let sandbox = with_rule(&[]);
    let chat = sandbox.chat(2).turn("It is pnpm here, not npm.");
    sandbox.write(".codex/sessions/rollout-2.jsonl", chat.codex());
    let model = Model::new(|asked| match asked.is_scan() {
        true => {
            let nomination = json!({"rounds": asked.rounds_with("It is"), "signal": "correction",
                "topic": "pnpm", "gist": "use pnpm", "repeats": "L1"});
            reply(&json!({"nominations": [nomination]}).to_string(), "stop")
        }
        false => {
            let mut lesson = asked.lesson("principle", "Install with pnpm.", &["It is pnpm"]);
            lesson["relation"] =
                json!({"item": asked.known("pnpm"), "how": "same", "replaces": null});
            lessons([lesson])
        }
    });
    model.batch(&sandbox, &[]).ok();
    assert_eq!(
        (sandbox.texts(), &sandbox.pending()[0]["hosts"]),
        (vec![PNPM.into()], &json!(["codex"]))
    );
}

#[test]
fn an_agent_that_loads_the_same_file_has_the_lesson() {
    let sandbox = with_rule(&["--to", "opencode"]);
    assert_eq!(sandbox.reflect_on_codex(&sandbox.chat(99).turn(PNPM))["staged"], json!([]));
    assert_eq!(sandbox.json(&["impact"])["lessons"][0]["recurrence"]["after"]["occurrences"], 1);
}

#[test]
fn the_persons_own_file_is_named_when_the_agent_does_not_load_it() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/AGENTS.md", PNPM);
    let reason = |day| field(&sandbox.say(day, PNPM)["dropped"], "reason").remove(0);
    assert!(reason(3).contains("says it, so that rule is being broken"));
    sandbox.write("shop/CLAUDE.md", "# Shop\n");
    assert!(reason(1).ends_with("says it, but claude-code does not load that"));
    sandbox.write("shop/CLAUDE.md", "@AGENTS.md\n");
    assert!(reason(2).contains("says it, so that rule is being broken"));
}

#[test]
fn retiring_a_needless_copy_does_not_block_the_lesson() {
    let sandbox = Sandbox::new();
    let first = sandbox.stage_rule(1, PNPM);
    sandbox.json(&["approve", &first]);
    sandbox.json(&["approve", &sandbox.stage(&[sandbox.chat_in("blog", 2).turn(PNPM)])]);
    sandbox.json(&["retire", &first]);
    sandbox.reflect_on_codex(&sandbox.chat(3).turn(PNPM));
    assert_eq!(sandbox.pending()[0]["hosts"], json!(["codex"]));
}

#[test]
fn a_personal_skill_is_not_edited_for_sharing_a_name_with_a_projects() {
    let sandbox = Sandbox::new();
    let skill = "---\nname: make-gen-migrate\ndescription: Publish the blog\n---\nRun hugo.\n";
    sandbox.write(".agents/skills/make-gen-migrate/SKILL.md", skill);
    assert_eq!(sandbox.json(&["show", &sandbox.stage_skill()])["diff"], json!(null));
}
