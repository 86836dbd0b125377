//! Asking for a typed reply and reading it.

use hermes_llm::{Finish, Reply, ReplyError, parse_reply, reply_schema};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

/// Any object fits this, so a fragment would pass for the whole.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Lesson {
    rule: String,
    related: Vec<Lesson>,
}

const ANSWER: &str =
    r#"{"rule": "写 \"}\" and </think> and ``` as is", "related": [{"rule": "b"}]}"#;

fn parse(text: &str) -> Result<Lesson, ReplyError> {
    parse_reply(&Reply::new(text))
}

#[test]
fn finds_the_answer_in_its_wrapping() {
    for wrapping in [
        "§",
        "\u{feff} §\n",
        "```json\n§\n```",
        "As [1] and {name} say, {} won't do. Here: § Hope that helps :-]",
        "<think>Maybe {\"rule\": \"draft\"} or {\"ru</think>§",
        "Maybe {\"rule\": \"draft\"}\n</think>\n\n§",
        "The shape is {\"rule\": ...}:\n```\n§\n```",
        "§\nOnce more: §",
    ] {
        let expected = serde_json::from_str(ANSWER).unwrap();
        assert_eq!(parse(&wrapping.replace('§', ANSWER)), Ok(expected), "{wrapping}");
    }
}

#[test]
fn no_prefix_of_an_answer_is_taken_for_one() {
    for lead in ["", "```json\n", "For example {\"rule\": \"x\"}. Mine: "] {
        for (end, _) in ANSWER.char_indices().skip(1) {
            let text = format!("{lead}{}", &ANSWER[..end]);
            assert_eq!(parse(&text), Err(ReplyError::CutOff), "{text}");
        }
    }
    assert_eq!(parse("<think>So {\"rule\": \"x\"} and"), Err(ReplyError::CutOff));
    assert_eq!(parse("{first: {\"rule\": \"x\"}, second"), Err(ReplyError::CutOff));
}

#[test]
fn the_finish_reason_outranks_the_text() {
    for (finish, error) in
        [(Finish::CutOff, ReplyError::CutOff), (Finish::Refused, ReplyError::Refused)]
    {
        let mut reply = Reply::new(ANSWER);
        reply.finish = finish;
        assert_eq!(parse_reply::<Lesson>(&reply), Err(error));
    }
}

#[test]
fn says_why_a_reply_is_invalid() {
    for (text, reason) in [
        ("", "no JSON"),
        ("I found nothing.", "no JSON"),
        (r#"{"rule": 7}"#, "expected a string"),
        (r#"{"rule": "a",}"#, "trailing comma"),
        (r#"{"rule": "a"} or {"rule": "b"}"#, "several"),
        (r#"{"rule": "say "hi}" now", "next": {"rule": "b"}}"#, "expected `,`"),
    ] {
        let outcome = parse(text);
        assert!(
            matches!(&outcome, Err(ReplyError::Invalid(why)) if why.contains(reason)),
            "{outcome:?}"
        );
    }
}

#[test]
#[allow(dead_code, reason = "only the types' shapes matter")]
fn schemas_are_compact_and_strict() {
    #[derive(JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Kind {
        /// A documented variant makes schemars write `oneOf`.
        Skill,
        Rule,
    }
    /// Not sent.
    #[derive(JsonSchema)]
    struct Item {
        /// Named like a keyword, and still a field.
        title: String,
        round: Option<u32>,
        kind: Kind,
        previous: Option<Kind>,
    }
    #[derive(JsonSchema)]
    struct Items {
        #[serde(default)]
        items: Vec<Item>,
    }

    let kind = json!({"type": "string", "enum": ["rule", "skill"]});
    let item = json!({
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "round": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
            "kind": kind,
            "previous": {"anyOf": [kind, {"type": "null"}]},
        },
        "required": ["title", "round", "kind", "previous"],
        "additionalProperties": false,
    });
    let expected = json!({
        "type": "object",
        "properties": {"items": {"type": "array", "items": item}},
        "required": ["items"],
        "additionalProperties": false,
    });
    assert_eq!(reply_schema::<Items>(), expected);
}
