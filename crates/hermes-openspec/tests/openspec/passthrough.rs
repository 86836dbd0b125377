//! `openspec_cli` against scripts that stand in for the CLI.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::Sandbox;

/// Prints its arguments between bars.
const ECHO: &str = r#"printf '%s|' "$@""#;

#[test]
fn commands_that_reach_beyond_the_project_are_refused() {
    let sandbox = Sandbox::new().with_script("touch ran");
    let refused = [
        "feedback hello",
        "config edit",
        "config set a b",
        "config --scope global reset --all",
        "--no-color config profile core",
        "--version config reset",
        "completion install",
        "workset open a",
        "store remove a",
        "store setup a",
        "experimental",
        "list --store a",
        "list --store-path=a",
        "context --code-workspace a",
        "init --tools claude,MiniMax-Code",
    ];
    for command in refused {
        sandbox.fails("refused", "cli", json!({"command": command}));
    }
    let absolute = format!("init '{}'", sandbox.outside("sibling").display());
    let outside = [
        "init ../sibling",
        "update -- ../sibling",
        "init --tools --language ../sibling",
        r"show ..\other",
        "status --change=../../x",
        "templates --schema /x",
        &absolute,
    ];
    for command in outside {
        sandbox.fails("outside_project", "cli", json!({"command": command}));
    }
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn json_is_added_only_where_it_is_accepted() {
    let sandbox = Sandbox::new().with_script(ECHO);
    let cases = [
        ("status --change x", "status|--json|--change|x|"),
        ("list --json", "list|--json|"),
        ("new change x --description /api", "new|change|--json|x|--description|/api|"),
        ("init --tools none", "init|--tools|none|"),
        ("update", "update|"),
        ("config get profile", "config|get|profile|"),
        ("--version", "--version|"),
    ];
    for (command, received) in cases {
        assert_eq!(sandbox.ok("cli", json!({"command": command}))["stdout"], received);
    }
    assert_eq!(
        sandbox.ok("cli", json!({"command": "list", "json_output": false}))["stdout"],
        "list|"
    );
}

#[test]
fn a_failure_has_parsed_json_and_an_error() {
    let answer = json!({"status": [{"severity": "error", "message": "No.", "fix": "Do this."}]});
    let sandbox = Sandbox::new().with_script(&format!("echo '{answer}'; exit 1"));
    assert_eq!(
        sandbox.call("cli", json!({"command": "list"})),
        json!({"ok": false, "exit_code": 1, "error": "openspec failed: No. Do this.", "stdout": answer})
    );
    let silent = Sandbox::new().with_script("exit 1").call("cli", json!({"command": "list"}));
    assert!(silent["error"].as_str().unwrap().contains("no reason"));
}

#[test]
fn arguments_arrive_as_they_were_meant() {
    let sandbox = Sandbox::new().with_script(ECHO);
    let words = ["show", r"a\b $HOME"];
    let forms = [
        json!({"command": r"openspec show 'a\b $HOME'"}),
        json!({"command": words}),
        json!({"args": words}),
    ];
    for arguments in forms {
        assert_eq!(sandbox.ok("cli", arguments)["stdout"], r"show|--json|a\b $HOME|");
    }
    for command in ["show 'open", "list && ls", "openspec", " "] {
        sandbox.fails("invalid_arguments", "cli", json!({"command": command}));
    }
}

#[test]
fn telemetry_is_off_and_input_is_null() {
    let script =
        r#"[ /dev/stdin -ef /dev/null ] && echo "$OPENSPEC_TELEMETRY $OPENSPEC_NO_UPDATE_CHECK""#;
    let mut sandbox = Sandbox::new().with_script(script);
    sandbox.cli = sandbox.cli.take().map(|cli| cli.with_env("OPENSPEC_TELEMETRY", "1"));
    assert_eq!(sandbox.ok("cli", json!({"command": "list"}))["stdout"], "0 1\n");
}

#[test]
fn large_output_keeps_its_shape() {
    let sandbox = Sandbox::new().with_script("cat answer.json");
    let changes = vec![json!({"name": "n".repeat(100)}); 5_000];
    sandbox.write("answer.json", json!({"changes": changes, "root": "here"}).to_string());
    let result = sandbox.ok("cli", json!({"command": "list"}));
    assert!(result.to_string().len() <= 80_000);
    assert_eq!(result["truncated"], true);
    assert_eq!(result["stdout"]["changes"][100], changes[100]);
    assert_eq!(result["stdout"]["root"], "here");
}

#[test]
fn endless_output_is_stopped() {
    let sandbox = Sandbox::new().with_script("yes");
    assert!(sandbox.fails("command_failed", "cli", json!({"command": "list"})).contains("MiB"));
}

#[test]
fn the_time_limit_kills_the_child_and_its_descendants() {
    let mut sandbox = Sandbox::new().with_script("sleep 60 & echo $$ $! > pids; wait");
    sandbox.cli = sandbox.cli.take().map(|cli| cli.with_time_limit(Duration::from_secs(2)));
    sandbox.fails("timed_out", "cli", json!({"command": "list"}));
    let is_running = |pid: &str| {
        let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        // A zombie has ended, and only waits for init to collect it.
        state.trim_ascii().first().is_some_and(|state| *state != b'Z')
    };
    let deadline = Instant::now() + Duration::from_secs(10);
    while sandbox.read("pids").split_whitespace().any(is_running) {
        assert!(Instant::now() < deadline, "a process outlived the limit");
        std::thread::sleep(Duration::from_millis(20));
    }
}
