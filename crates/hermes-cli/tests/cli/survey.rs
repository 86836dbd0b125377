//! Reading a project whole, and ranking: what each stage is sent, and what is pending or held.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, field};
use crate::scripted::{Asked, Model, lessons, reply};

fn is_unsure(asked: &Asked) -> Vec<Value> {
    let mut lesson = asked.lesson("principle", "Keep the changelog current.", &["the changelog"]);
    lesson["hold"] = json!("it may be about this one change");
    let known = asked.known("changelog");
    lesson["relation"] = known.map_or(Value::Null, |item| json!({"item": item, "how": "same"}));
    vec![lesson]
}

#[test]
fn the_prompts_of_both_stages() {
    let sandbox = Sandbox::new();
    sandbox.stage_rule(1, "Never use floats for money.");
    for day in [2, 3] {
        let chat = sandbox.chat(day).turn("Add a tax rate.").ran("make check", 2, "error: no rule");
        sandbox.save(&chat.edit("src/tax.c").ok("make test").turn("What about the changelog?"));
    }
    let model = Model::extracting(|_| Vec::new());
    model.batch(&sandbox, &[]).ok();
    for (name, Asked { system, user }) in ["survey", "edit"].into_iter().zip(model.asked()) {
        insta::assert_snapshot!(name, format!("{system}\n\n{user}"));
    }
}

#[test]
fn a_project_is_one_request_unless_the_window_is_small() {
    let requests = |config| {
        let (sandbox, model) = (Sandbox::new(), Model::new(|asked| asked.nominate(&[])));
        sandbox.configure(config);
        (1..=3).for_each(|day| drop(sandbox.save(&sandbox.chat(day).chores(200))));
        sandbox.save(&sandbox.chat_in("till", 4).chores(1));
        assert_eq!(model.batch(&sandbox, &[]).ok().json()["rounds"]["deferred"], 0);
        model.asked().len()
    };
    assert_eq!(requests("[model]\ncontext_tokens = 128000"), 2);
    assert!(requests("[model]\ncontext_tokens = 4096") > 4);
}

#[test]
fn a_held_lesson_is_pending_once_it_is_said_again() {
    let (sandbox, model) = (Sandbox::new(), Model::extracting(is_unsure));
    sandbox.save(&sandbox.chat(1).turn("Did you update the changelog?"));
    let report = model.batch(&sandbox, &[]).ok().json();
    assert_eq!((&report["staged"], &report["held"]), (&json!([]), &json!(1)));

    sandbox.save(&sandbox.chat(20).turn("You forgot the changelog."));
    assert_eq!(model.batch(&sandbox, &[]).ok().json()["held"], 0);
    let survey = model.asked().remove(2).user;
    assert!(
        survey.contains("Known subject L1: Keep the") && !survey.contains("Did you"),
        "{survey}"
    );
    assert_eq!(field(&json!(sandbox.pending()), "why"), ["you asked for this in 2 sessions"]);
}

#[test]
fn a_wider_wording_takes_the_place_of_a_proposal_that_the_person_has_not_touched() {
    const WIDER: &str = "Keep the changelog and the release notes current.";
    for is_rated in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.save(&sandbox.chat(1).turn("Did you update the changelog?"));
        Model::extracting(is_unsure).batch(&sandbox, &[]).ok();
        let old = field(&sandbox.json(&["list", "--held"]), "id")[0].to_owned();
        if is_rated {
            sandbox.run(&["rate", &old, "5"]).ok();
        }
        sandbox.save(&sandbox.chat(20).turn("You forgot the changelog and the release notes."));
        let model = Model::extracting(|asked| {
            let mut lesson = asked.lesson("principle", WIDER, &["the release notes"]);
            lesson["relation"] = json!({"item": asked.known("changelog"), "how": "extends"});
            vec![lesson]
        });
        model.batch(&sandbox, &[]).ok();

        let (status, why) = match is_rated {
            true => ("held", "you said this once"),
            false => ("superseded", "you asked for this in 2 sessions"),
        };
        assert_eq!(sandbox.json(&["show", &old])["status"], status);
        assert_eq!(field(&json!(sandbox.pending()), "why"), [why]);
    }
}

#[test]
fn a_held_lesson_goes_after_its_time() {
    let mut sandbox = Sandbox::new();
    sandbox.configure("[queue]\nheld_days = 10");
    sandbox.save(&sandbox.chat(1).turn("Did you update the changelog?"));
    Model::extracting(is_unsure).batch(&sandbox, &[]).ok();
    for (now, held) in [("2026-06-10", 1), ("2026-06-12", 0)] {
        sandbox.variables.insert("HERMES_REFLECT_NOW", now.into());
        assert_eq!(sandbox.json(&["list", "--held"]).as_array().unwrap().len(), held);
    }
    assert!(field(&sandbox.json(&["list", "--all"]), "reason")[0].contains("held for 10 days"));
}

#[test]
fn a_round_may_serve_several_subjects_and_none_goes_unreported() {
    let sandbox = Sandbox::new();
    let names = Vec::from_iter(('a'..='o').map(|letter| format!("{letter}{letter}lib")));
    sandbox.save(&sandbox.chat(1).turn(&format!("Pin {}.", names.join(", "))).turn("Nice work."));
    let model = Model::new(move |asked| {
        let subject = |round, topic| json!({"rounds": [round], "signal": "statement", "topic": topic, "gist": topic});
        if asked.is_scan() {
            let found =
                [subject("R1", "pins"), subject("R1", "libraries"), subject("R2", "praise")];
            return reply(&json!({"nominations": found}).to_string(), "stop");
        }
        assert_eq!(asked.user.matches("Subject: ").count(), 3);
        let pin =
            |name: &String| asked.lesson("principle", &format!("Pin {name}."), &["Pin aalib"]);
        lessons(names.iter().map(pin))
    });
    let report = model.batch(&sandbox, &[]).ok().json();
    assert_eq!(report["staged"].as_array().unwrap().len(), 15);
    assert_eq!(field(&report["dropped"], "title"), ["praise"]);
}

#[test]
fn a_failed_run_shows_in_status_and_doctor() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).chores(1));
    let failed = sandbox.run(&["batch", "--command", "no-such-program"]).fails_with("cannot run");
    assert!(failed.stdout.starts_with("The model failed"), "{}", failed.stdout);
    assert!(sandbox.run(&["status"]).ok().stdout.contains("It failed: cannot run"));
    assert!(sandbox.run(&["doctor"]).fails_with("1 problem").stdout.contains("cannot run"));
}
