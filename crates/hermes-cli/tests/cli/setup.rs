//! Connecting the agents, agreeing to a model, and what `doctor` says of both.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SETTINGS: &str =
    "{\n  // mine\n  \"enabledPlugins\": {\n    \"other@market\": true\n  }\n}\n";
const CONFIG: &str = "# mine\nmodel = 'big'\n\n[features]\napps = false # why\n";

fn with_agents() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", SETTINGS);
    sandbox.write(".codex/config.toml", CONFIG);
    sandbox
}

fn problems(sandbox: &Sandbox) -> String {
    sandbox.run(&["doctor", "--json"]).json()["problems"].to_string()
}

#[test]
fn it_can_be_run_twice_and_taken_back() {
    let sandbox = with_agents();
    let before = sandbox.tree();
    let planned = sandbox.json(&["setup", "--dry-run"])["written"].take();
    assert!(sandbox.tree() == before && !sandbox.state().exists());

    assert_eq!(sandbox.json(&["setup", "--yes"])["written"], planned);
    assert!(sandbox.read(".claude/settings.json").contains("// mine"));
    assert!(sandbox.read(".codex/config.toml").starts_with(CONFIG));
    assert!(!sandbox.read(".codex/config.toml").contains("trusted"));
    assert_eq!(sandbox.json(&["setup", "--yes"])["written"], json!([]));

    sandbox.json(&["setup", "--remove", "--yes"]);
    assert_eq!(sandbox.tree(), before);
    assert_eq!(sandbox.state().read_dir().unwrap().count(), 0);
}

#[test]
fn taking_it_back_keeps_what_the_person_has_changed_since() {
    let sandbox = Sandbox::new();
    sandbox.json(&["setup", "--yes", "--to", "claude-code"]);
    let settings = sandbox.read(".claude/settings.json").replacen('{', "{\"model\": \"big\",", 1);
    sandbox.write(".claude/settings.json", settings);
    sandbox.json(&["setup", "--remove", "--yes"]);
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read(".claude/settings.json")).unwrap(),
        json!({"model": "big"})
    );
}

#[test]
fn nothing_changes_without_a_yes_or_with_a_broken_file() {
    let sandbox = with_agents();
    let before = sandbox.tree();
    sandbox.run(&["setup"]).fails_with("--yes");
    assert!(sandbox.feed(&["setup"], "1\nn\n").ok().stdout.contains("Nothing was changed"));
    assert!(sandbox.tree() == before && !sandbox.state().exists());
    sandbox.write(".codex/config.toml", "key = 'secret\n");
    assert!(
        !sandbox
            .run(&["setup", "--yes"])
            .fails_with("line 1 is not TOML")
            .stderr
            .contains("secret")
    );
    assert_eq!(sandbox.read(".claude/settings.json"), SETTINGS);
}

#[test]
fn only_a_chosen_model_is_a_consent() {
    let sandbox = with_agents();
    sandbox.configure("[model]\ncommand = 'agent'");
    assert_eq!(sandbox.json(&["setup", "--yes"])["consent"], Value::Null);
    assert_eq!(sandbox.feed(&["setup", "--json"], "\ny\n").ok().json()["consent"], Value::Null);

    let allowed = |flags: &[&str]| {
        let consent = sandbox.json(&[&["setup", "--yes"], flags].concat())["consent"].take();
        let models = consent["models"].as_array().into_iter().flatten();
        json!([
            consent["daily_tokens"],
            Vec::from_iter(models.map(|own| json!([own["model"]["provider"], own["hosts"]])))
        ])
    };
    let own_history = json!([200_000, [["claude", ["claude-code"]]]]);
    assert_eq!(
        (allowed(&["--provider", "claude"]), allowed(&[])),
        (own_history.clone(), own_history)
    );
    assert_eq!(
        allowed(&["--provider", "own", "--daily-tokens", "9"]),
        json!([9, [["claude", ["claude-code"]], ["codex", ["codex"]]]])
    );
    sandbox.configure("[batch]\nother_hosts = true");
    assert_eq!(
        allowed(&["--provider", "codex"]),
        json!([9, [["codex", ["claude-code", "codex"]]]])
    );
    assert_eq!(allowed(&["--provider", "none"]), json!([null, []]));
}

#[test]
fn the_dialogue_ends_with_a_first_run_and_approval_reaches_all_connected_agents() {
    let mut sandbox = with_agents();
    sandbox.variables.insert("HERMES_REFLECT_NOW", "2026-03-05".into());
    sandbox.save(&sandbox.chat(1).turn("Always pin versions."));
    let said = sandbox.feed(&["setup"], "2\ny\ny\n").ok().stdout;
    assert!(said.contains("200000 tokens") && said.contains("until you trust it"), "{said}");
    assert!(said.contains("Claude Code: Staged 1 proposal"), "{said}");
    assert_eq!(sandbox.pending()[0]["hosts"], json!(["claude-code", "codex"]));
}

#[test]
fn a_plugin_of_another_package_gets_its_steps() {
    let agents =
        Sandbox::new().json(&["setup", "--yes", "--to", "opencode,hermes"])["agents"].take();
    assert!(
        agents[0]["connected"] == false && agents[0]["steps"].to_string().contains("npm package")
    );
    assert!(agents[1]["steps"].to_string().contains("hermes plugins enable reflect"));
}

#[test]
fn doctor_names_each_way_in_which_a_connection_is_broken() {
    let sandbox = with_agents();
    let said = sandbox.run(&["doctor"]).ok().stdout;
    assert!(
        said.contains("No agent is connected") && !said.to_lowercase().contains("openspec"),
        "{said}"
    );
    sandbox.json(&["setup", "--yes", "--to", "claude-code"]);
    assert!(sandbox.run(&["doctor"]).ok().stdout.contains("its hook has not run yet"));
    sandbox.hook("claude-code", "SessionStart", json!({}));
    assert!(sandbox.run(&["doctor"]).ok().stdout.contains("its hook last ran on 2026-06-01"));

    let plugin = sandbox.state().join("plugins/claude-code/plugins/hermes-reflect");
    for (file, old, new, problem) in [
        (
            plugin.join(".claude-plugin/plugin.json"),
            env!("CARGO_PKG_VERSION"),
            "0.0.1",
            "version 0.0.1",
        ),
        (plugin.join("hooks/claude-code.json"), " hook ", "-gone hook ", "does not start"),
        (plugin.join("hooks/claude-code.json"), "{", "", "missing or damaged"),
        (".claude/settings.json".into(), "reflect\": true", "reflect\": false", "is not connected"),
    ] {
        sandbox.write(&file, sandbox.read(&file).replace(old, new));
        assert!(problems(&sandbox).contains(problem), "{}", problems(&sandbox));
        sandbox.json(&["setup", "--yes", "--to", "claude-code"]);
        assert_eq!(problems(&sandbox), "[]");
    }
    sandbox.json(&["setup", "--yes"]);
    assert!(problems(&sandbox).contains("not trusted"));
}

#[test]
fn a_next_batch_is_named_only_if_a_plugin_will_run_it() {
    let sandbox = Sandbox::new();
    sandbox.json(&["batch"]);
    assert_eq!(sandbox.json(&["status"])["next_batch"], Value::Null);
}
