//! `/skill-refresh`, over the example history.

use hermes_app::{Answer, Failure, Package, Surroundings};
use serde_json::{Value, json};

fn call(verb: &str, arguments: Value, surroundings: &Surroundings) -> Result<Value, Failure> {
    match hermes_app::call(verb, arguments, surroundings) {
        Answer::Done { value, .. } => Ok(value),
        Answer::Failed { failure } => Err(failure),
    }
}

#[test]
fn numbers_stay_put_and_only_a_typed_command_decides() {
    let home = tempfile::tempdir().unwrap();
    let variables = [("HOME".to_owned(), home.path().display().to_string())].into();
    let surroundings =
        Surroundings { variables, directory: home.path().into(), ..Surroundings::default() };
    let history = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/history");
    call("reflect", json!({"paths": [history], "budget": null}), &surroundings).unwrap();
    let review = |arguments: &str, may_decide: bool| {
        let answer = call(
            "opencode.review",
            json!({"typed": arguments, "may_decide": may_decide}),
            &surroundings,
        )
        .unwrap();
        answer.as_str().unwrap().to_owned()
    };
    let pending = || call("list", json!({}), &surroundings).unwrap().as_array().unwrap().len();

    let third = review("show 3", false);
    assert!(review("keep 3 --scope user", false).starts_with("Only a command that you type"));
    assert!(review("keep 99", true).starts_with("There is no proposal 99"));
    assert!(review("held", false).contains("held because"));
    assert_eq!(pending(), 5);
    assert!(review("delete 1, 2 not useful", true).starts_with("Rejected"));
    assert!(review("1", true).contains("Reason: not useful"));
    assert!(review("", false).contains("[3]") && !review("", false).contains("[1]"));
    assert!(
        review("keep 3 --scope=user --to codex", true)
            .starts_with(&format!("Approved {}", &third[..8]))
    );
    assert!(review("3", true).contains("approved"));
    review("undo", true);
    assert!(!review("3", true).contains("approved"));
    assert!(review("delete 4: 5 spaces are our style", true).contains("\n  [4] "));
    assert!(review("4", true).contains("Reason: 5 spaces"));
    assert!(review("delete 5，太窄了", true).starts_with("Rejected"));
    assert_eq!(pending(), 2);
    assert_eq!(call("rate", json!({"id": 3}), &surroundings).unwrap_err().code, "usage");
}

#[test]
fn keep_stops_when_the_reach_has_changed_since_it_was_shown() {
    let home = tempfile::tempdir().unwrap();
    let variables = [("HOME".to_owned(), home.path().display().to_string())].into();
    let surroundings =
        Surroundings { variables, directory: home.path().into(), ..Surroundings::default() };
    let say_in = |project: &str, day: u8| {
        let record = |role: &str, text: &str| {
            json!({"type": role, "uuid": role, "sessionId": project, "cwd": home.path().join(project),
                "timestamp": format!("2026-03-0{day}T09:00:00Z"), "message": {"role": role, "content": text}})
        };
        let path = home.path().join(format!("{project}.jsonl"));
        let lines = [record("user", "Always pin versions."), record("assistant", "Done.")];
        std::fs::write(&path, format!("{}\n{}\n", lines[0], lines[1])).unwrap();
        call("reflect", json!({"paths": [path]}), &surroundings).unwrap();
    };
    let review = |arguments: &str| {
        call("opencode.review", json!({"typed": arguments, "may_decide": true}), &surroundings)
            .unwrap()
            .to_string()
    };
    say_in("shop", 1);
    assert!(review("").contains("project scope"));
    say_in("blog", 2);
    assert!(review("keep 1").contains("Nothing was installed"));
    assert!(review("keep 1").contains("Approved"));
}

#[test]
fn a_package_that_is_behind_says_how_it_is_updated() {
    let home = tempfile::tempdir().unwrap();
    let variables = [("HERMES_REFLECT_HOME".to_owned(), home.path().display().to_string())].into();
    let base = Surroundings { variables, directory: home.path().into(), ..Surroundings::default() };
    let hint = |package| {
        call("status", json!({}), &Surroundings { package, ..base.clone() }).unwrap_err().hint
    };

    std::fs::write(home.path().join("config.toml"), "[later]\nkey = 1").unwrap();
    assert!(hint(Package::Node).contains("typo") && hint(Package::Node).contains("npm install"));
    assert!(
        hint(Package::Python).contains("pip") && hint(Package::Command).contains("cargo install")
    );
    std::fs::write(home.path().join("config.toml"), "budget = 'much'").unwrap();
    assert!(!hint(Package::Node).contains("npm"));
}

#[test]
fn lessons_are_added_edited_listed_and_retired_in_a_chat() {
    let home = tempfile::tempdir().unwrap();
    let variables = [("HOME".to_owned(), home.path().display().to_string())].into();
    let surroundings =
        Surroundings { variables, directory: home.path().into(), ..Surroundings::default() };
    let review = |typed: &str, may_decide: bool| {
        let arguments = json!({"typed": typed, "may_decide": may_decide});
        call("opencode.review", arguments, &surroundings).unwrap().as_str().unwrap().to_owned()
    };

    assert!(review("add Never use --force.", false).starts_with("Only a command that you type"));
    assert!(review("add Never use --force.", true).contains("keep 1"));
    review("keep 1 --to codex", true);
    review("edit 1 Never use --force\non main.", true);
    assert!(review("lessons main", false).contains("Never use --force on main."));
    assert!(review("retire --all", false).starts_with("Only a command that you type"));
    assert!(review("retire 1", true).starts_with("Retired"));
    assert!(review("lessons", false).starts_with("No lessons are installed."));
}
