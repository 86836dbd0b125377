//! `/skill-refresh`, over the example history.

use hermes_plugin::{Lent, call};
use serde_json::json;

#[test]
fn numbers_stay_put_and_only_a_typed_command_decides() {
    let home = tempfile::tempdir().unwrap();
    let variables = [("HOME".to_owned(), home.path().display().to_string())].into();
    let lent = Lent { variables, directory: home.path().into(), ..Lent::default() };
    let history = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/history");
    call("reflect", json!({"paths": [history], "budget": null}), &lent).unwrap();
    let review = |arguments: &str, may_decide: bool| {
        let answer =
            call("chat.review", json!({"arguments": arguments, "may_decide": may_decide}), &lent)
                .unwrap();
        answer["text"].as_str().unwrap().to_owned()
    };
    let pending = || call("list", json!(null), &lent).unwrap()["result"].as_array().unwrap().len();

    let third = review("show 3", false);
    assert!(review("keep 3 --scope user", false).starts_with("Only a command that you type"));
    assert!(review("keep 99", true).starts_with("There is no proposal 99"));
    assert_eq!(pending(), 6);
    assert!(review("delete 1, 2 not useful", true).starts_with("Rejected"));
    assert!(review("1", true).contains("Reason: not useful"));
    assert!(review("", false).contains("[3]") && !review("", false).contains("[1]"));
    assert!(
        review("keep 3 --scope=user --to codex", true)
            .starts_with(&format!("Approved {}", &third[..8]))
    );
    assert_eq!(pending(), 3);
    review("undo", true);
    assert_eq!(pending(), 4);
    assert_eq!(call("rate", json!({"id": 3}), &lent).unwrap_err().code, "usage");
}
