//! The command line's contract: exit codes, streams, safe output, and the reference page.

use serde_json::json;

use crate::history::lines;
use crate::sandbox::Sandbox;

#[test]
fn the_reference_page_matches_the_help() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let expected = format!(
        "{}{}",
        page.split("\n## hermes-reflect\n").next().unwrap(),
        hermes_cli::reference()
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, expected).unwrap();
    }
    assert!(page == expected, "docs/commands.md is out of date; run this test with UPDATE_DOCS=1");
}

#[test]
fn bad_usage_exits_with_2_and_finding_nothing_with_0() {
    let sandbox = Sandbox::new();
    let bad: [&[&str]; 6] = [
        &[],
        &["approve"],
        &["rate", "abcd", "6"],
        &["batch", "--host", "vim"],
        &["batch", "--since", "soon"],
        &["batch", "--provider", "openai"],
    ];
    for arguments in bad {
        let ran = sandbox.run(arguments);
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""), "{arguments:?}");
    }
    assert_eq!(sandbox.json(&["batch"])["staged"], json!([]));
    sandbox.run(&["show", "abcd"]).fails_with("no proposal has the id `abcd`");
    sandbox.run(&["review"]).fails_with("hermes-reflect list");
    sandbox.run(&["openspec", "sync"]).fails_with("not installed");
    assert!(
        sandbox.run(&["completions", "zsh"]).ok().stdout.starts_with("#compdef hermes-reflect")
    );
}

#[test]
fn control_sequences_never_reach_the_terminal() {
    let sandbox = Sandbox::new();
    let hostile = "\x1b]0;title\x07\x1b[2J\u{9b}\u{202e}";
    let chat = sandbox
        .chat(1)
        .named(&format!("id{hostile}"))
        .turn(&format!("Always pin{hostile} versions."));
    let path = sandbox.write("chat.jsonl", chat.claude());
    let mut outputs = vec![sandbox.run(&["reflect", &path, hostile]).ok()];
    let id = sandbox.pending()[0]["id"].as_str().unwrap().to_owned();
    for arguments in [&["rounds", &path][..], &["list"], &["show", &id], &["status"]] {
        outputs.extend([
            sandbox.run(arguments).ok(),
            sandbox.run(&[arguments, &["--json"]].concat()).ok(),
        ]);
    }
    for ran in outputs {
        assert!(
            ran.stdout.contains("versions")
                && !(ran.stdout.clone() + &ran.stderr)
                    .contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
            "{:?}",
            ran.stdout
        );
    }
}

#[test]
fn think_reads_both_hosts_across_generations() {
    let sandbox = Sandbox::new();
    let thought = |second, phase, session| json!({"ts": format!("2026-03-01T09:00:0{second}Z"), "phase": phase, "session": session, "chars": 2, "thought": format!("t{second}")});
    sandbox.write(
        ".hermes/plugin-data/deep-think/reasoning-trace.jsonl.1",
        lines([thought(1, "plan", "a")]),
    );
    sandbox.write(
        ".hermes/plugin-data/deep-think/reasoning-trace.jsonl",
        lines([thought(3, "verify", "a")]),
    );
    sandbox.write(
        ".local/share/opencode/plugin-data/deep-think/reasoning-trace.jsonl",
        lines([thought(2, "plan", "b")]),
    );
    let read = |filter: &[&str]| sandbox.run(&[&["think", "--json"], filter].concat()).ok().stdout;
    assert_eq!(
        read(&[]),
        lines([thought(1, "plan", "a"), thought(2, "plan", "b"), thought(3, "verify", "a")])
    );
    assert_eq!(read(&["--phase", "plan", "--session", "a"]), lines([thought(1, "plan", "a")]));

    let mut follower =
        sandbox.command(&["think", "--json", "--follow", "--session", "b"]).spawn().unwrap();
    let mut followed =
        std::io::BufRead::lines(std::io::BufReader::new(follower.stdout.take().unwrap()))
            .map(Result::unwrap);
    assert!(followed.next().unwrap().contains("t2"));
    sandbox.write(
        ".local/share/opencode/plugin-data/deep-think/reasoning-trace.jsonl",
        lines([thought(2, "plan", "b"), thought(4, "plan", "b")]),
    );
    assert!(followed.any(|line| line.contains("t4")));
    follower.kill().unwrap();
    follower.wait().unwrap();
}
