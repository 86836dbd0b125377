//! Reminders and guards, as the hook gives them.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, field};
use crate::scripted::Model;

const PNPM: &str = "Always use pnpm, never npm, in this repo.";
const TEST: &str = "Run the tests before you finish.";
const NO_NPM: &[&str] = &["--on-command", "npm install", "--block"];

fn with_lesson(text: &str, flags: &[&str]) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.json(&[&["add", text, "--to", "claude-code,codex", "--approve"], flags].concat());
    let id = field(&sandbox.json(&["lessons"]), "id").remove(0);
    (sandbox, id)
}

fn shell(sandbox: &Sandbox, event: &str, command: &str) -> Value {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    sandbox.hook("claude-code", event, call)
}

fn edit(sandbox: &Sandbox, event: &str, path: &str) -> Value {
    let input =
        json!({"file_path": sandbox.project.join(path), "old_string": "a", "new_string": "b"});
    sandbox.hook("claude-code", event, json!({"tool_name": "Edit", "tool_input": input}))
}

fn blocks(sandbox: &Sandbox, command: &str) -> bool {
    shell(sandbox, "PreToolUse", command)["decision"] == "block"
}

fn sends_back(sandbox: &Sandbox) -> bool {
    sandbox.hook("claude-code", "UserPromptSubmit", json!({"prompt": "Go on."}));
    sandbox.hook("claude-code", "Stop", json!({}))["decision"] == "block"
}

#[test]
fn a_command_is_matched_as_it_is_parsed() {
    let (sandbox, _) = with_lesson(PNPM, NO_NPM);
    for command in [
        "cd web && npm install zod",
        "CI=1 npm install 2>&1 | tail -5",
        "timeout 60 /usr/bin/npm --silent install",
        "bash -c 'npm install'",
        "for d in a b; do npm install $d; done",
        "echo $(npm install)",
    ] {
        assert!(blocks(&sandbox, command), "{command}");
    }
    for command in [
        "pnpm install",
        "npm test",
        "echo npm install",
        "git commit -m 'npm install'",
        "ls # npm install",
        "cat <<END\nnpm install\nEND",
    ] {
        assert!(!blocks(&sandbox, command), "{command}");
    }
}

#[test]
fn an_edit_is_matched_by_its_path_also_in_a_patch() {
    let (sandbox, _) =
        with_lesson("Leave old migrations alone.", &["--on-edit", "db/0001_*.sql", "--block"]);
    assert_eq!(edit(&sandbox, "PreToolUse", "src/../db/0001_init.sql")["decision"], "block");
    assert_eq!(edit(&sandbox, "PreToolUse", "db/0002_tax.sql"), Value::Null);
    let patch = "*** Begin Patch\n*** Add File: a.md\n+a\n*** Update File: db/0001_init.sql\n+b\n*** End Patch";
    let call = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
    assert_eq!(sandbox.hook("codex", "PreToolUse", call)["decision"], "block");
}

#[test]
fn a_reminder_lets_the_call_run_and_comes_once_a_session() {
    let (sandbox, _) = with_lesson(PNPM, &NO_NPM[..2]);
    let answer = shell(&sandbox, "PreToolUse", "npm install").to_string();
    assert!(answer.contains(PNPM) && !answer.to_lowercase().contains("decision"), "{answer}");
    assert_eq!(shell(&sandbox, "PreToolUse", "npm install"), Value::Null);
}

#[test]
fn a_finish_is_refused_once_a_turn_until_the_command_has_worked() {
    let (sandbox, _) = with_lesson(TEST, &["--before-finish", "make test", "--on-edit", "src/"]);
    edit(&sandbox, "PostToolUse", "README.md");
    assert!(!sends_back(&sandbox));

    edit(&sandbox, "PostToolUse", "src/cart.rs");
    assert!(sends_back(&sandbox));
    assert_eq!(sandbox.hook("claude-code", "Stop", json!({})), Value::Null);
    assert!(!sends_back(&sandbox), "a turn without edits owes nothing");

    for (outcome, is_owed) in
        [(Some("PostToolUseFailure"), true), (Some("PostToolUse"), false), (None, false)]
    {
        edit(&sandbox, "PostToolUse", "src/cart.rs");
        shell(&sandbox, "PreToolUse", "make test");
        outcome.map(|event| shell(&sandbox, event, "make test"));
        assert_eq!(sends_back(&sandbox), is_owed, "{outcome:?}");
    }
}

#[test]
fn one_edit_can_call_for_another() {
    let (sandbox, _) =
        with_lesson("Note each change in the changelog.", &["--must-edit", "CHANGELOG.md"]);
    edit(&sandbox, "PostToolUse", "src/cart.rs");
    assert!(sends_back(&sandbox));
    edit(&sandbox, "PostToolUse", "CHANGELOG.md");
    assert!(!sends_back(&sandbox));
}

#[test]
fn a_teammate_approves_a_trigger_once_and_again_when_it_changes() {
    let (author, id) = with_lesson(PNPM, &[NO_NPM, &["--scope", "project"]].concat());
    let teammate = Sandbox::new();
    for (path, bytes) in author.tree() {
        bytes.filter(|_| path.starts_with("shop")).map(|bytes| teammate.write(path, bytes));
    }
    assert!(!blocks(&teammate, "npm install"));
    assert!(
        teammate.hook("claude-code", "SessionStart", json!({})).to_string().contains("trigger")
    );
    teammate.json(&["approve", &id]);
    assert!(blocks(&teammate, "npm install"));

    let file = "shop/.hermes-reflect/triggers.toml";
    teammate.write(file, teammate.read(file).replace("\"npm install\"", "\"git\""));
    assert!(!blocks(&teammate, "git status") && !blocks(&teammate, "npm install"));
}

#[test]
fn a_trigger_follows_its_lesson() {
    let (sandbox, id) = with_lesson(PNPM, &[NO_NPM, &["--scope", "project"]].concat());
    sandbox.json(&["edit", &id, "--on-command", "yarn", "--block"]);
    assert!(blocks(&sandbox, "yarn add zod") && !blocks(&sandbox, "npm install"));
    sandbox.json(&["undo"]);
    assert!(blocks(&sandbox, "npm install") && !blocks(&sandbox, "yarn add zod"));
    sandbox.json(&["retire", &id]);
    assert!(!blocks(&sandbox, "npm install") && !sandbox.project.join(".hermes-reflect").exists());
    sandbox.json(&["undo"]);
    assert!(blocks(&sandbox, "npm install"));

    let on_this_branch = sandbox.files_with(PNPM);
    on_this_branch.iter().for_each(|path| drop(sandbox.write(path, "# Shop\n")));
    assert!(!blocks(&sandbox, "npm install"));
}

#[test]
fn an_edited_trigger_goes_on_blocking_and_takes_alternatives_and_full_paths() {
    let (sandbox, id) = with_lesson(PNPM, NO_NPM);
    sandbox.json(&["edit", &id, "--on-command", "npm {install,i,ci}"]);
    sandbox.json(&["edit", &id, "--unless", "npm i -g"]);
    assert!(
        blocks(&sandbox, "npm ci")
            && blocks(&sandbox, "npm i zod")
            && !blocks(&sandbox, "npm i -g pnpm")
    );
    sandbox.json(&["edit", &id, "--on-edit", sandbox.project.join(".npmrc").to_str().unwrap()]);
    assert_eq!(edit(&sandbox, "PreToolUse", ".npmrc")["decision"], "block");
}

#[test]
fn the_persons_own_rule_gets_a_trigger_and_stays_as_it_is() {
    let sandbox = Sandbox::new();
    let own = format!("# Shop\n\n- {PNPM}\n");
    sandbox.write("shop/CLAUDE.md", &own);
    sandbox.json(&[&["add", PNPM, "--to", "claude-code", "--approve"], NO_NPM].concat());
    assert!(blocks(&sandbox, "npm install"));
    sandbox.json(&["retire", &field(&sandbox.json(&["lessons"]), "id")[0]]);
    assert!(!blocks(&sandbox, "npm install"));
    assert_eq!(sandbox.read("shop/CLAUDE.md"), own);
}

#[test]
fn triggers_can_be_paused_and_explained_and_their_log_has_no_secret() {
    let (sandbox, _) = with_lesson(PNPM, NO_NPM);
    let why = |command| sandbox.run(&["triggers", "explain", command]).ok().stdout;
    assert!(
        why("npm install zod").contains("Fires") && why("npm test").contains("lacks `install`")
    );
    sandbox.json(&["triggers", "pause"]);
    assert!(!blocks(&sandbox, "npm install") && why("npm install").contains("paused"));
    sandbox.json(&["triggers", "resume"]);
    assert!(blocks(&sandbox, "npm install --password=hunter2hunter2"));
    assert_eq!(field(&sandbox.json(&["triggers"])["firings"], "effect"), ["blocked"]);
    assert!(!sandbox.stores("hunter2"));
    assert_eq!(sandbox.json(&["impact"])["lessons"][0]["caught"], 1);
}

#[test]
fn a_broken_hook_blocks_nothing() {
    let (sandbox, _) = with_lesson(PNPM, NO_NPM);
    for (arguments, input) in [
        (&["hook", "claude-code"][..], "{"),
        (&["hook", "claude-code", "--new"], "{}"),
        (&["hook", "new"], "{}"),
    ] {
        assert_eq!(sandbox.feed(arguments, input).ok().stdout, "");
    }
    sandbox.write(sandbox.state().join("armed.json"), "[{");
    assert!(!blocks(&sandbox, "npm install"));
}

#[test]
fn a_trigger_is_replayed_before_it_is_approved() {
    let sandbox = Sandbox::new();
    for day in 1..=12 {
        let chat = sandbox.chat(day).turn(&format!("Add library {day}.")).ok("git status");
        sandbox.save(&if day > 3 { chat } else { chat.ran("npm install zod", 1, "ERESOLVE") });
    }
    let shown = |text, command| {
        let added = sandbox.json(&["add", text, "--to", "claude-code", "--on-command", command]);
        let id = added["id"].as_str().unwrap();
        (sandbox.json(&["show", id])["backtest"]["fired"].take(), sandbox.run(&["show", id]).stdout)
    };
    let (fired, text) = shown(PNPM, "npm install");
    assert!(fired == 3 && text.contains("ERESOLVE") && !text.contains("noise"), "{text}");
    let (fired, text) = shown("Sign release tags.", "git");
    assert!(fired == 12 && text.contains("noise"), "{text}");
}

#[test]
fn a_command_that_keeps_failing_gets_a_reminder_offline() {
    let sandbox = Sandbox::new();
    let fix = |day| {
        sandbox
            .chat(day)
            .turn("Build.")
            .ran("pytest -x", 2, "ImportError: No module named shop")
            .ok("PYTHONPATH=src pytest -x")
    };
    sandbox.stage(&[fix(1), fix(2), fix(3)]);
    assert_eq!(
        sandbox.pending()[0]["trigger"],
        json!({"on_command": "pytest", "unless": "PYTHONPATH=src pytest"})
    );
}

#[test]
fn a_model_proposes_a_trigger_and_never_a_block() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).turn("Add zod.").ok("npm install zod").turn(PNPM));
    let model = Model::new(|asked| {
        if asked.is_scan() {
            return asked.nominate(&[
                ("zod", "correction", "packages"),
                ("pnpm", "correction", "packages"),
            ]);
        }
        let mut lesson = asked.lesson("principle", PNPM, &[PNPM]);
        lesson["trigger"] = json!({"on_command": "npm install", "block": true});
        crate::scripted::lessons([lesson])
    });
    let report = model.batch(&sandbox, &[]).ok().stdout;
    assert_eq!(sandbox.pending()[0]["trigger"], json!({"on_command": "npm install"}), "{report}");
}

#[test]
fn what_the_hook_says_is_neither_a_failure_nor_the_persons_words() {
    let (sandbox, _) = with_lesson(PNPM, NO_NPM);
    let refusal = shell(&sandbox, "PreToolUse", "npm install zod")["reason"].take();
    sandbox.json(&["retire", "--all"]);
    for day in 1..=3 {
        let chat =
            sandbox.chat(day).turn("Add zod.").ran("npm install zod", 1, refusal.as_str().unwrap());
        let chat = chat
            .ok("npm install --no-save zod")
            .turn(&format!("Stop hook feedback:\n{}", refusal.as_str().unwrap()));
        sandbox.save(&chat);
        sandbox.write(
            format!(".codex/sessions/rollout-{day}.jsonl"),
            chat.named(&format!("c{day}")).codex(),
        );
    }
    let report = sandbox.json(&["batch", "--offline"]);
    assert_eq!(
        json!([report["staged"], report["dropped"], sandbox.json(&["list", "--held"])]),
        json!([[], [], []])
    );
}

#[test]
fn an_exception_leaves_the_general_rule_and_its_trigger() {
    let (sandbox, id) = with_lesson("Use pnpm, never npm.", NO_NPM);
    let notes = sandbox.notes(&["add", "Use npm to publish.", "--approve"]);
    assert!(notes.contains(&format!("`retire {id}`")), "{notes}");
    assert!(blocks(&sandbox, "npm install"));
}

#[test]
fn a_lesson_moves_to_another_scope_with_its_edits_and_its_trigger() {
    let (sandbox, id) = with_lesson(PNPM, NO_NPM);
    sandbox.json(&["edit", &id, "--text", "Install with pnpm."]);
    let before = sandbox.files_with("Install with pnpm.");
    for scope in ["user", "project"] {
        sandbox.json(&["approve", &id, "--scope", scope]);
        let lessons = sandbox.json(&["lessons"]);
        assert_eq!(
            [field(&lessons, "scope"), field(&lessons, "text")],
            [[scope], ["Install with pnpm."]]
        );
        assert!(blocks(&sandbox, "npm install"), "{scope}");
    }
    for _ in 0..2 {
        sandbox.json(&["undo"]);
    }
    assert_eq!(sandbox.files_with("Install with pnpm."), before);
}

#[test]
fn a_trigger_follows_the_persons_line_while_that_says_the_same() {
    let (sandbox, line) = (Sandbox::new(), "Never run `go test` directly.");
    let file = sandbox.project.join("CLAUDE.md");
    sandbox.write(&file, format!("- {line}\n"));
    sandbox.json(&["add", line, "--on-command", "go test", "--block", "--approve"]);
    sandbox.write(&file, "- Never run `go test` directly, ever.\n");
    assert!(blocks(&sandbox, "go test"));
    sandbox.write(&file, "- Never run `go vet` directly.\n");
    assert!(!blocks(&sandbox, "go test"));
    assert!(sandbox.run(&["lessons"]).stdout.contains("Your line was changed"));
}

#[test]
fn a_typo_in_the_triggers_file_is_reported() {
    let (sandbox, _) = with_lesson(PNPM, NO_NPM);
    let file = sandbox.project.join(".hermes-reflect/triggers.toml");
    sandbox.write(&file, sandbox.read(&file).replace("\nblock", "\nblok"));
    for command in ["triggers", "doctor"] {
        assert!(sandbox.run(&[command]).stdout.contains("blok"), "{command}");
    }
}

#[test]
fn explain_says_what_counts_for_finishing() {
    let (sandbox, _) = with_lesson(TEST, &["--before-finish", "make test", "--on-edit", "src/"]);
    for (call, verdict) in [
        (&["make test"][..], "command counts"),
        (&["make"], "command does not count"),
        (&["src/a.rs", "--edit"], "edit counts"),
        (&["a.md", "--edit"], "edit does not count"),
    ] {
        let said = sandbox.run(&[&["triggers", "explain"], call].concat()).stdout;
        assert!(said.contains(verdict), "{said}");
    }
}
