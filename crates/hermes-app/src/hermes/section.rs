//! Adds a section to the system prompt of a request, for hosts without an API for sections.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Text for the system prompt.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Section {
    pub id: String,
    pub text: String,
    /// The text is of use only in a request that offers one of these tools.
    pub tools: Vec<String>,
}

/// The start of a request, in the wire format that `api_mode` names.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Addition {
    api_mode: String,
    /// Of `messages` it needs only the first.
    request: Value,
    section: Section,
}

impl Addition {
    /// The fields of the request that change.
    pub fn edit(self) -> Value {
        let Self { api_mode, mut request, section } = self;
        if !offered_tools(&request).any(|name| section.tools.iter().any(|tool| tool == name)) {
            return json!({});
        }
        let text = section.text.trim_end();
        let field = match api_mode.as_str() {
            "anthropic_messages" | "bedrock_converse" => "system",
            "codex_responses" => "instructions",
            _ if request["messages"][0].is_object() => "messages",
            _ => return json!({}),
        };
        let mut value = request[field].take();
        match &mut value {
            Value::Array(messages) if field == "messages" => {
                if !matches!(messages[0]["role"].as_str(), Some("system" | "developer")) {
                    messages.insert(0, json!({"role": "system"}));
                }
                append(&mut messages[0]["content"], text);
            }
            Value::Null if api_mode == "bedrock_converse" => value = json!([{"text": text}]),
            prompt => append(prompt, text),
        }
        json!({field: value})
    }
}

fn offered_tools(request: &Value) -> impl Iterator<Item = &str> {
    let lists = [&request["tools"], &request["toolConfig"]["tools"]];
    lists.into_iter().filter_map(Value::as_array).flatten().filter_map(|tool| {
        let definition = tool.get("function").or(tool.get("toolSpec")).unwrap_or(tool);
        let name = definition["name"].as_str()?;
        // With an Anthropic subscription the host prefixes every tool's name.
        Some(name.strip_prefix("mcp__").unwrap_or(name))
    })
}

/// A prompt is a string or a list of blocks. The last block of text carries or precedes the cache
/// marker, so text that joins it is cached too.
fn append(prompt: &mut Value, text: &str) {
    match prompt {
        Value::String(prompt) if prompt.contains(text) => {}
        Value::String(prompt) if !prompt.is_empty() => *prompt = format!("{prompt}\n\n{text}"),
        Value::Array(blocks) => match blocks.iter_mut().rev().find_map(|b| b.get_mut("text")) {
            Some(last) => append(last, text),
            None => blocks.push(json!({"type": "text", "text": text})),
        },
        _ => *prompt = text.into(),
    }
}
