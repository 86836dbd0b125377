//! The two passes: what is sent, what is believed, what it may cost, and what survives a failure.

use std::time::Duration;

use serde_json::json;
use wiremock::ResponseTemplate;

use crate::sandbox::{Sandbox, field};
use crate::scripted::{Asked, Model, lessons, reply};

fn finds_nothing() -> Model {
    Model::new(|asked| asked.nominate(&[]))
}

fn pnpm(asked: &Asked) -> ResponseTemplate {
    match asked.is_scan() {
        true => asked.nominate(&[("not npm", "correction", "package manager")]),
        false => {
            lessons([asked.lesson("principle", "Use pnpm, never npm.", &["pnpm here, not npm"])])
        }
    }
}

#[test]
fn every_round_is_paid_for_once() {
    let (sandbox, model) = (Sandbox::new(), Model::new(pnpm));
    let chat = sandbox.chat(1).turn("Add a dependency.").turn("It is pnpm here, not npm.");
    sandbox.save(&chat);
    let first = model.batch(&sandbox, &[]).ok().json();
    assert_eq!((&first["model"]["calls"], &first["model"]["estimated"]), (&json!(2), &json!(true)));
    assert_eq!(sandbox.texts(), ["Use pnpm, never npm."]);

    sandbox.save(&chat.clone().named("fork"));
    let second = model.batch(&sandbox, &[]).ok().json();
    assert_eq!(
        (&second["model"]["calls"], &second["staged"], &second["unchanged"]),
        (&json!(0), &json!([]), &json!(1))
    );

    sandbox.save(&chat.turn("Now the docs."));
    assert_eq!(model.batch(&sandbox, &[]).ok().json()["rounds"]["new"], 1);
    let last = model.asked().pop().unwrap().user;
    assert!(last.contains("Now the docs.") && !last.contains("pnpm here"), "{last}");
}

#[test]
fn an_offline_run_does_not_use_up_the_rounds() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).chores(3));
    assert_eq!(sandbox.json(&["batch"])["rounds"]["new"], 3);
    assert_eq!(finds_nothing().batch(&sandbox, &[]).ok().json()["rounds"]["new"], 3);
}

#[test]
fn a_last_round_waits_for_its_reply_or_for_idleness() {
    let mut sandbox = Sandbox::new();
    let path = sandbox
        .save(&sandbox.chat(1).chores(1).turn("Always pin versions.").ok("make").reply(None));
    sandbox.variables.insert("HERMES_REFLECT_NOW", "2026-03-01T09:05:00Z".into());
    assert_eq!(
        sandbox.json(&["reflect", &path])["rounds"],
        json!({"total": 2, "new": 2, "deferred": 1})
    );
    assert!(sandbox.pending().is_empty());
    sandbox.variables.insert("HERMES_REFLECT_NOW", "2026-03-02".into());
    assert_eq!(
        sandbox.json(&["reflect", &path])["rounds"],
        json!({"total": 2, "new": 1, "deferred": 0})
    );
    assert_eq!(sandbox.texts(), ["Always pin versions."]);
}

#[test]
fn a_dry_run_shows_the_exact_requests_and_stores_nothing() {
    let (sandbox, model) = (Sandbox::new(), finds_nothing());
    sandbox.save(
        &sandbox
            .chat(1)
            .turn("Test it.")
            .ok("ls")
            .ran("make", 2, &format!("{}error: no rule\nb", "a\n".repeat(200)))
            .ok("make all")
            .edit("src/a.c"),
    );
    let prompts = model.batch(&sandbox, &["--dry-run"]).ok().json()["prompts"].clone();
    assert!(model.asked().is_empty() && !sandbox.state().exists());
    let digest = "<transcript>\n# claude-code session in shop\n[R1]\nuser: Test it.\nfailed: make\nerror: error: no rule\n\
        ok: make all\nnote: a retry, with all\nnote: edited a.c; 1 more calls\nassistant: Done.\n</transcript>";
    assert_eq!(field(&prompts, "user"), [digest]);
    model.batch(&sandbox, &[]).ok();
    let sent = model.asked().remove(0);
    assert_eq!(
        (field(&prompts, "system"), field(&prompts, "user")),
        (vec![sent.system], vec![sent.user])
    );
}

#[test]
fn secrets_reach_neither_the_model_nor_our_files() {
    let (token, invented) =
        (format!("ghp_{}", "aB3dE5gH7".repeat(4)), format!("ghp_{}", "Zy9Xw8Vu7".repeat(4)));
    let sandbox = Sandbox::new();
    let long = format!("{} {token} {}", "word ".repeat(68), "more ".repeat(200));
    let (command, error) = (format!("deploy --token {token}"), format!("error: {token} is denied"));
    sandbox.save(
        &sandbox
            .chat(1)
            .turn(&format!("Always deploy with {token} set."))
            .ran("deploy", 1, &error)
            .ok(&command)
            .turn(&long),
    );
    let body = format!("Always deploy with {invented} set.");
    let model = Model::extracting(move |asked| {
        vec![asked.lesson("principle", &body, &["Always deploy with"])]
    });
    model.batch(&sandbox, &[]).ok();
    sandbox.json(&["batch"]);
    assert_eq!(sandbox.texts(), ["Always deploy with [REDACTED] set."]);
    assert!(
        !model.asked().iter().any(|asked| asked.user.contains("ghp_")) && !sandbox.stores("ghp_")
    );
}

#[test]
fn extraction_sees_what_the_person_said_much_later() {
    let (sandbox, model) = (Sandbox::new(), Model::new(pnpm));
    sandbox.save(
        &sandbox
            .chat(1)
            .turn("It is pnpm here, not npm.")
            .chores(25)
            .turn("We are going back to yarn."),
    );
    model.batch(&sandbox, &[]).ok();
    assert!(model.asked()[1].user.contains("user: We are going back to yarn."));
}

#[test]
fn a_short_budget_is_kept_and_the_rest_comes_next_time() {
    let (sandbox, model) = (Sandbox::new(), Model::new(pnpm));
    sandbox.save(&sandbox.chat(1).chores(150).turn("No, it is pnpm here, not npm."));
    assert_eq!(
        model.batch(&sandbox, &["--budget", "300"]).ok().json()["rounds"],
        json!({"total": 151, "new": 151, "deferred": 151})
    );
    let mut deferred = 151;
    while deferred > 0 {
        let report = model.batch(&sandbox, &["--budget", "4000"]).ok().json();
        let (spent, left) = (&report["model"], report["rounds"]["deferred"].as_u64().unwrap());
        assert!(
            spent["input_tokens"].as_u64().unwrap() + spent["output_tokens"].as_u64().unwrap()
                <= 4000
        );
        assert!(report["rounds"]["new"] == deferred && left < deferred, "{report}");
        // The likeliest round went first, and extraction had its share.
        assert_eq!(sandbox.pending().len(), 1);
        deferred = left;
    }
    let scanned: usize = model
        .asked()
        .iter()
        .filter(|asked| asked.is_scan())
        .map(|asked| asked.rounds_with("").len())
        .sum();
    assert_eq!(scanned, 151);
}

#[test]
fn an_overflow_or_a_cut_off_reply_splits_the_request() {
    let overflow = ResponseTemplate::new(400).set_body_json(
        json!({"error": {"code": "context_length_exceeded", "message": "maximum context length"}}),
    );
    for too_much in [overflow, reply("{\"nominations\":[{\"round\":\"R1\"", "length")] {
        let sandbox = Sandbox::new();
        sandbox.save(&sandbox.chat(1).chores(19).turn("It is pnpm here, not npm."));
        let model = Model::new(move |asked| {
            if asked.rounds_with("").len() > 5 { too_much.clone() } else { pnpm(asked) }
        });
        assert_eq!(model.batch(&sandbox, &[]).ok().json()["rounds"]["deferred"], 0);
        assert_eq!(sandbox.pending().len(), 1);
    }
}

#[test]
fn a_failed_request_keeps_what_is_finished() {
    let half_a_rule = reply(
        r#"{"lessons":[{"evidence":[],"kind":"principle","scope":"user","title":"t","body":"Use"#,
        "stop",
    );
    let flood = reply(&"a".repeat(2 << 20), "stop");
    let hang = reply("", "stop").set_delay(Duration::from_secs(30));
    for failure in [half_a_rule, flood, hang, reply("I cannot help with that.", "content_filter")] {
        let sandbox = Sandbox::new();
        sandbox.configure("[model]\ntimeout_seconds = 1");
        sandbox.save(&sandbox.chat(1).turn("It is pnpm here, not npm."));
        let broken =
            Model::new(move |asked| if asked.is_scan() { pnpm(asked) } else { failure.clone() });
        let report = broken.batch(&sandbox, &[]).fails_with("left for the next run").json();
        assert_eq!((&report["staged"], &report["unextracted"]), (&json!([]), &json!(1)));
        sandbox.configure("");
        assert_eq!(Model::new(pnpm).batch(&sandbox, &[]).ok().json()["model"]["calls"], 1);
        assert_eq!(sandbox.pending().len(), 1);
    }
}

#[test]
fn only_a_model_that_answers_other_requests_makes_a_nomination_hopeless() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).turn("It is pnpm here, not npm."));
    let model = Model::new(|asked| match asked.is_scan() {
        true => asked.nominate(&[("pnpm", "correction", "pnpm"), ("Tabs", "correction", "tabs")]),
        false if asked.user.contains("pnpm") => ResponseTemplate::new(400),
        false => lessons([]),
    });
    let unextracted = || model.batch(&sandbox, &[]).json()["unextracted"].as_u64().unwrap();
    assert_eq!([(); 4].map(|()| unextracted()), [1; 4]);
    let with_other_work = |day| {
        sandbox.save(&sandbox.chat_in("till", day).turn("Tabs, please."));
        unextracted()
    };
    assert_eq!([2, 3, 4].map(with_other_work), [1, 1, 0]);
}

#[test]
fn a_wrong_key_stops_at_once_and_a_useless_model_soon() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).chores(600));
    let refusing = Model::new(|_| ResponseTemplate::new(401));
    assert_eq!(
        refusing.batch(&sandbox, &[]).fails_with("OPENAI_API_KEY").json()["rounds"]["deferred"],
        600
    );
    assert_eq!(refusing.asked().len(), 1);
    let babbling = Model::new(|_| reply("Sure!", "stop"));
    assert_eq!(babbling.batch(&sandbox, &[]).fails_with("error").json()["rounds"]["deferred"], 600);
    assert!(babbling.asked().len() < 10);
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_what_is_finished() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).chores(50));
    sandbox.save(&sandbox.chat_in("till", 2).chores(9).turn("Work on ticket 59."));
    let slow =
        Model::new(|asked| {
            asked.nominate(&[]).set_delay(Duration::from_secs(
                if asked.user.contains("ticket 59") { 60 } else { 0 },
            ))
        });
    let child = slow.command(&sandbox, &[]).spawn().unwrap();
    while slow.asked().len() < 2 {
        std::thread::sleep(Duration::from_millis(20));
    }
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    assert_eq!(finds_nothing().batch(&sandbox, &[]).ok().json()["rounds"]["new"], 10);
}

#[cfg(unix)]
#[test]
fn a_command_can_be_the_model_and_its_sessions_are_never_read() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.insert("PATH", std::env::var("PATH").unwrap());
    sandbox.save(&sandbox.chat(1).chores(1));
    let prompt = sandbox.home.join("prompt");
    let line =
        format!("sh -c 'cat > {}; echo \"Here: {{\\\"nominations\\\": []}}\"'", prompt.display());
    assert_eq!(sandbox.json(&["batch", "--command", &line])["model"]["calls"], 1);
    sandbox.save(&sandbox.chat(2).turn(&sandbox.read(prompt)));
    let report = sandbox.json(&["batch", "--command", &line]);
    assert_eq!((&report["sessions"], &report["model"]["calls"]), (&json!(1), &json!(0)));
}

#[test]
fn an_echo_of_the_prompt_is_no_answer() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).chores(1));
    let echoing = |then: &'static str| {
        Model::new(move |asked| {
            reply(&format!("{}\n\n{}\n{then}", asked.system, asked.user), "stop")
        })
    };
    echoing("usage limit reached").batch(&sandbox, &[]).fails_with("usage limit reached");
    let report = echoing(r#"{"nominations": []}"#).batch(&sandbox, &[]).ok().json();
    assert_eq!(report["rounds"], json!({"total": 1, "new": 1, "deferred": 0}));
}

#[test]
fn a_secret_given_to_a_command_is_not_sent() {
    let (sandbox, secret) = (Sandbox::new(), ["Tr0ub", "4dor77"].concat());
    let chat = sandbox.chat(1).turn("Log in.").ok(&format!("gh secret set KEY --body {secret}"));
    sandbox.save(&chat.ok(&format!("echo {secret} | docker login -u a --password-stdin")));
    let prompts = sandbox.json(&["batch", "--dry-run"])["prompts"].to_string();
    assert!(prompts.contains("docker login") && !prompts.contains(&secret), "{prompts}");
}

#[cfg(unix)]
#[test]
fn a_command_that_is_missing_or_silent_is_named() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.insert("PATH", "/usr/bin:/bin".into());
    sandbox.save(&sandbox.chat(1).chores(1));
    sandbox.configure("[model]\ncommand = 'no-such-agent -p'");
    assert!(sandbox.run(&["doctor"]).fails_with("1 problem").stdout.contains("is not there"));
    sandbox.configure("[model]\ncommand = \"sh -c 'echo not logged in >&2'\"");
    sandbox.run(&["doctor"]).ok();
    sandbox.run(&["batch"]).fails_with("not logged in");
}
