//! The schemas, and arguments that nobody has checked.

use hermes_openspec::{call, tools};
use serde_json::{Value, json};

use crate::support::Sandbox;

#[test]
fn there_are_twenty_tools_and_six_need_the_cli() {
    let names = |needs_cli| {
        let tools = tools().into_iter().filter(|tool| tool.needs_cli == needs_cli);
        tools.map(|tool| tool.name.strip_prefix("openspec_").unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names(true), "cli list show validate instructions change_archive");
    assert_eq!(
        names(false),
        "context status idea_create idea_enrich idea_promote change_create change_promote \
         change_unarchive task_list task_set_status spec_create spec_show spec_list spec_diff"
    );
}

#[test]
fn all_schemas_stay_under_ten_kilobytes() {
    let schema = |tool: hermes_openspec::Tool| json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
    let text = tools().into_iter().map(schema).collect::<Value>().to_string();
    // Python's encoder puts a space after each separator.
    let spaced = text.len() + text.matches([',', ':']).count();
    assert!(spaced < 10_000, "{spaced} bytes: {text}");
}

#[test]
fn every_parameter_has_one_plain_type() {
    fn check(schema: &Value) {
        assert!(schema["type"].is_string(), "{schema}");
        assert_eq!(schema["type"] == "array", schema.get("items").is_some(), "{schema}");
        let properties = schema["properties"].as_object().into_iter().flat_map(|map| map.values());
        properties.chain(schema.get("items")).for_each(check);
    }
    for tool in tools() {
        check(&tool.parameters);
        assert_eq!(tool.parameters["properties"]["workdir"]["type"], "string");
    }
}

#[test]
fn no_value_of_any_parameter_causes_a_panic() {
    let sandbox = Sandbox::new().with_change();
    let values = json!([
        null,
        true,
        -1,
        1.5,
        "",
        " ",
        "demo",
        "界",
        "\0",
        "x".repeat(300),
        [],
        [[]],
        ["é"],
        {}
    ]);
    for tool in tools() {
        let schema = &tool.parameters;
        let mut plausible = json!({});
        for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            plausible[name] = match &schema["properties"][name] {
                property if property["type"] == "array" => json!(["1"]),
                property => property["enum"].get(0).cloned().unwrap_or(json!("demo")),
            };
        }
        for name in schema["properties"].as_object().unwrap().keys() {
            for value in values.as_array().unwrap() {
                let mut arguments = plausible.clone();
                arguments[name] = value.clone();
                let result = call(tool.name, &arguments.to_string(), &sandbox.context());
                assert_ne!(result["code"], "internal", "{} {arguments}", tool.name);
                assert_eq!(result["ok"] == false, result["error"].is_string(), "{result}");
            }
        }
    }
}

#[test]
fn malformed_calls_say_what_is_wrong() {
    let sandbox = Sandbox::new().with_change();
    for text in ["{", "[]", "3", r#"{"workdir": 3}"#, r#"{"workdir": "nowhere"}"#] {
        assert_eq!(call("openspec_context", text, &sandbox.context())["code"], "invalid_arguments");
    }
    let invalid = |tool, arguments| sandbox.fails("invalid_arguments", tool, arguments);
    assert!(invalid("status", json!({})).contains("missing field `change`"));
    assert!(invalid("status", json!({"change": "demo", "chnage": 1})).contains("`chnage`"));
    let maybe = json!({"change": "demo", "tasks": ["1"], "status": "maybe"});
    assert!(invalid("task_set_status", maybe).contains("`todo` or `done`"));
    assert!(sandbox.fails("cli_missing", "list", json!({})).contains("npm install"));
}

#[test]
fn the_string_false_is_not_force() {
    let sandbox = Sandbox::new().with_change();
    let again = json!({"change": "demo", "title": "Other", "summary": "x", "force": "false"});
    assert!(sandbox.fails("invalid_arguments", "change_create", again).contains("force"));
    assert!(sandbox.read("openspec/changes/demo/proposal.md").starts_with("# Demo"));
}

#[test]
fn no_tool_records_dependencies_so_there_are_no_cycles() {
    let sandbox = Sandbox::new();
    sandbox.fails("not_found", "change_sequence_set", json!({"changes": ["a", "b"]}));
    let cyclic = json!({"change": "a", "title": "A", "summary": "x", "depends_on": ["a"]});
    sandbox.fails("invalid_arguments", "change_create", cyclic);
}

#[test]
fn names_are_never_paths() {
    let sandbox = Sandbox::new().with_change();
    crate::support::write(&sandbox.outside("other/specs/export/spec.md"), "# Private");
    let absolute = sandbox.outside("other").display().to_string();
    for path in ["../../../other", r"..\..\..\other", "C:other", &absolute] {
        for tool in ["spec_show", "spec_diff"] {
            sandbox.fails("invalid_arguments", tool, json!({"spec": "export", "change": path}));
            sandbox.fails("invalid_arguments", tool, json!({"spec": path}));
        }
        let idea = json!({"title": "T", "prompt": "P", "slug": path});
        sandbox.fails("invalid_arguments", "idea_create", idea);
    }
}

#[test]
fn names_are_never_options() {
    let sandbox = Sandbox::new().with_change();
    let parameters = [
        ("show", "name"),
        ("validate", "target"),
        ("instructions", "artifact"),
        ("instructions", "schema"),
        ("change_archive", "change"),
    ];
    for (tool, parameter) in parameters {
        sandbox.fails("invalid_arguments", tool, json!({parameter: "--help"}));
    }
}
