//! The tools that a model is offered. None of them installs.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// What a host needs to offer a tool.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ToolSpec {
    name: &'static str,
    description: &'static str,
    /// A JSON Schema.
    #[schemars(with = "serde_json::Map<String, Value>")]
    parameters: Value,
}

pub(crate) fn reflect() -> ToolSpec {
    ToolSpec {
        name: "hermes_nudge_now",
        description: "Reflect on this session: stage its lessons as proposed skills and rules. \
            Call it only when the user asks to reflect on or learn from the session. It installs nothing.",
        parameters: json!({"type": "object", "properties": {}}),
    }
}

pub(crate) fn proposals() -> ToolSpec {
    let description = "A proposal's number or id. Leave it out to list them all.";
    let id = json!({"type": "string", "description": description});
    ToolSpec {
        name: "hermes_proposals",
        description: "List the proposed skills and rules, or show one with its evidence. \
            You cannot install them: the user types /skill-refresh keep NUMBER.",
        parameters: json!({"type": "object", "properties": {"id": id}}),
    }
}

pub(crate) fn think() -> ToolSpec {
    ToolSpec {
        name: hermes_think::NAME,
        description: hermes_think::DESCRIPTION,
        parameters: hermes_think::parameters(),
    }
}
