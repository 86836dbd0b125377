//! What is proposed, and what is not, with no model.

use crate::history::Chat;
use crate::sandbox::{Sandbox, field};

fn proposed(chats: impl Fn(&Sandbox) -> Vec<Chat>) -> Vec<String> {
    let sandbox = Sandbox::new();
    chats(&sandbox).iter().for_each(|chat| drop(sandbox.save(chat)));
    sandbox.json(&["batch"]);
    sandbox.texts()
}

/// What comes of saying each thing in a session of its own.
fn from_saying(turns: &[&str]) -> Vec<String> {
    proposed(|sandbox| (1..).zip(turns).map(|(day, turn)| sandbox.chat(day).turn(turn)).collect())
}

fn from_doing_twice(work: impl Fn(Chat) -> Chat) -> Vec<String> {
    let sandbox = Sandbox::new();
    for day in [1, 2] {
        sandbox.save(&work(sandbox.chat(day).turn("Get it working.")));
    }
    sandbox.json(&["batch"]);
    field(&sandbox.json(&["list", "--all"]), "text")
        .iter()
        .map(|text| text.trim().to_owned())
        .collect()
}

#[test]
fn lasting_instructions_are_proposed_in_the_persons_words() {
    let turns = [
        "No, never use floats for money. We always use integer cents. Now fix the total.",
        "from now on, write commit subjects in the imperative",
        "In this repo we use tabs for indentation.",
        "When you add a table, always give it a primary key.",
        "error: build failed\nNext time, ask before installing anything.",
        "Make sure you always embed fonts.",
        "不对，以后不要直接改原始文件。",
        "請記住：提交訊息一律用英文。",
    ];
    let expected = [
        "From now on, write commit subjects in the imperative.",
        "In this repo we use tabs for indentation.",
        "Make sure you always embed fonts.",
        "Never use floats for money. We always use integer cents.",
        "Next time, ask before installing anything.",
        "When you add a table, always give it a primary key.",
        "以后不要直接改原始文件。",
        "請記住：提交訊息一律用英文。",
    ];
    assert_eq!(from_saying(&turns), expected);
}

#[test]
fn lists_requests_and_exceptions_are_read_whole() {
    let turns = [
        "Going forward:\n- pin versions\n- sign tags\nFix the footer.",
        "Could you please always sort imports?",
        "I told you to never amend commits.",
        "Never edit migrations. Except the newest one.",
    ];
    let expected = [
        "Always sort imports.",
        "Never amend commits.",
        "Never edit migrations. Except the newest one.",
        "Pin versions.",
        "Sign tags.",
    ];
    assert_eq!(from_saying(&turns), expected);
}

#[test]
fn a_correction_in_the_next_turn_withdraws_an_instruction() {
    for correction in ["Sorry, I meant tabs.", "Scratch that, the linter decides.", "刚才说错了。"]
    {
        let chat =
            |sandbox: &Sandbox| sandbox.chat(1).turn("Always indent by two.").turn(correction);
        assert_eq!(proposed(|sandbox| vec![chat(sandbox)]), [""; 0], "{correction}");
    }
}

#[test]
fn reports_questions_pastes_and_fragments_are_not_instructions() {
    let turns = [
        "The build always fails on Mondays.",
        "Never mind the warning.",
        "Should we always use transactions?",
        "why do we never run the linter",
        "Always do that.",
        "Never touch it again.",
        "Always skip the slow tests for now.",
        "I found this:\n```\nAlways disable the cache.\n```",
        "10:00:01 start\nAlways run npm audit fix.\n10:00:02 done",
        "Add to AGENTS.md: always log in JSON.",
        "We always get a 502 after deploying.",
        "Change the function to always return a list.",
        "The button should always be blue.",
        "I prefer option B.",
        "Never heard of Bazel.",
        "Summarize the article:\n\nAlways include a request id.",
        "The reviewer said: \"Fine. Always wrap errors.\" Draft a reply.",
        "Always sort imports. Actually, scratch that.",
        "接口现在一律返回 500，帮我查一下",
        "记住密码功能坏了",
        "重启以后就不能用了",
        "以后要不要改用 uv？",
        "Always hitting a rate limit here.",
        "Going forward we will be moving to a monorepo.",
        "Never restart the worker until I say so.",
        "On the legacy branch:\nnever upgrade packages.",
        "Draft a short system prompt. Always greet the customer.",
        "A teammate left this comment:\nAlways wrap errors.\nIs that right?",
        "what is this\n\nwarning: stale index\nAlways rebuild the index after a pull.\ndone",
        "把下面翻译成英文：永远不要相信输入。",
    ];
    assert_eq!(from_saying(&turns), [""; 0]);
}

#[test]
fn an_instruction_counts_when_it_is_typed_again_elsewhere() {
    let turns = [
        "Add search. Don't add new dependencies.",
        "Fix login. Don't add new dependencies.",
        "Don't rename the column.",
        "Run the tests.",
        "Run the tests.",
    ];
    assert_eq!(from_saying(&turns), ["Don't add new dependencies."]);
}

#[test]
fn what_is_taken_back_or_written_down_is_not_proposed() {
    let withdrawn = |sandbox: &Sandbox| {
        sandbox
            .chat(1)
            .turn("Always squash commits.")
            .chores(6)
            .turn("I changed my mind about squashing commits.")
    };
    let written =
        |sandbox: &Sandbox| sandbox.chat(2).turn("Always pin versions.").edit("CLAUDE.md");
    assert_eq!(proposed(|sandbox| vec![withdrawn(sandbox), written(sandbox)]), [""; 0]);
}

#[test]
fn a_command_template_is_not_the_persons_instruction() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop/.opencode/commands/ship.md",
        "---\ndescription: Ship\n---\nShip $ARGUMENTS to staging. Never push to main.\n",
    );
    let form = "Commit.\n\nSteps:\n1. a\n2. b\n3. c\n\nRules:\n- Never amend commits.\n- d\n- e";
    let chat = sandbox.chat(1).turn(form).turn("Ship the cart to staging. Never push to main.");
    assert_eq!(
        sandbox.json(&["reflect", &sandbox.write("export.json", chat.opencode())])["staged"],
        serde_json::json!([])
    );
}

#[test]
fn a_fix_that_recurs_is_proposed() {
    let changed = from_doing_twice(|chat| {
        chat.ran("pytest", 1, "ImportError: No module named shop").ok("PYTHONPATH=src pytest")
    });
    assert_eq!(
        changed,
        [
            "Run `PYTHONPATH=src pytest`: otherwise `pytest` fails with `ImportError: No module named shop`."
        ]
    );
    let prepared = from_doing_twice(|chat| {
        chat.ran("make test | tail", 0, "Error: connection refused")
            .ok("docker compose up -d")
            .ok("make test")
    });
    assert!(prepared.contains(&"If `make test` fails with `Error: connection refused`, run `docker compose up -d` and try again.".into()));
}

#[test]
fn edits_flukes_and_destructive_remedies_are_no_fix() {
    let error = "error: could not take the lock";
    assert_eq!(
        from_doing_twice(|chat| chat.ran("make", 1, error).edit("a.c").ok("make -j2")),
        [""; 0]
    );
    assert_eq!(from_doing_twice(|chat| chat.ran("make", 1, error).ok("make")), [""; 0]);
    assert_eq!(
        from_doing_twice(|chat| chat.ran("make", 1, error).ok("rm -f lock").ok("make")),
        [""; 0]
    );
    assert_eq!(
        from_doing_twice(|chat| chat.ok("ls").ok("git add .").ok("git commit -m x").ok("git push")),
        [""; 0]
    );
}

#[test]
fn a_routine_becomes_a_skill_with_its_commands_as_evidence() {
    let sandbox = Sandbox::new();
    let shown = sandbox.json(&["show", &sandbox.stage_skill()]);
    let skill = "---\nname: make-gen-migrate\ndescription: \"After changing code, run make gen, make migrate\"\n---\n\n\
        After changing code, run these in order:\n\n```sh\nmake gen\nmake migrate\n```\n";
    assert_eq!(std::fs::read_to_string(shown["path"].as_str().unwrap()).unwrap(), skill);
    assert_eq!(
        field(&shown["evidence"], "quote"),
        ["make gen", "make migrate", "make gen", "make migrate"]
    );
}

#[test]
fn the_example_history_gives_its_six_lessons_and_points_to_a_model() {
    let ran = Sandbox::new()
        .run(&["reflect", concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/history")])
        .ok();
    assert!(
        ran.stdout.contains("Staged 5 proposals from 13 new turns in 5 sessions.\n1 proposal held"),
        "{}",
        ran.stdout
    );
    assert!(ran.stderr.contains("a model finds more") && ran.stderr.contains("--model"));
}

#[test]
fn avoiding_a_failure_is_no_fix_and_a_routine_keeps_its_folders() {
    let failed = |chat: Chat| chat.ran("pytest tests/a.py", 1, "Error: cannot open the fixture");
    assert_eq!(from_doing_twice(|chat| failed(chat).ok("pytest tests/b.py")), [""; 0]);
    assert_eq!(
        from_doing_twice(|chat| chat.ran("jest", 1, "Error: expected 3").ok("jest -u")),
        [""; 0]
    );
    assert_eq!(from_doing_twice(|chat| failed(chat).ok("pytest tests/a.py --ignore=x")), [""; 0]);
    assert_eq!(from_doing_twice(|chat| chat.ok("pytest a.py").ok("pytest b.py")), [""; 0]);
    assert_eq!(
        from_doing_twice(|chat| chat.ok("cd web && make").ok("cd ../api && cargo test")),
        [""; 0]
    );
}

#[test]
fn a_retraction_after_staging_withdraws_the_proposal() {
    let sandbox = Sandbox::new();
    let chat = sandbox.chat(1).turn("Always squash commits.");
    sandbox.stage(std::slice::from_ref(&chat));
    sandbox.json(&["reflect", &sandbox.save(&chat.turn("Scratch that."))]);
    assert_eq!(field(&sandbox.json(&["list", "--all"]), "status"), ["superseded"]);
}
