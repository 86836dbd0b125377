//! JSON Schemas in the subset that OpenAI's and Anthropic's strict modes share.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// The schema of a reply of type `T`, for [`Prompt::schema`](crate::Prompt::schema).
///
/// It holds shapes only, since every word of it is paid for in each request. Every field is
/// required, an `Option` may be null, and no other fields are allowed. Strict modes want a struct
/// at the top and cannot express maps, tuples or recursive types.
pub fn reply_schema<T: JsonSchema>() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    strict(settings.into_generator().into_root_schema_for::<T>().as_value())
}

fn strict(schema: &Value) -> Value {
    if let Some(variants) = schema.get("anyOf").or(schema.get("oneOf")).and_then(Value::as_array) {
        return union(variants.iter().map(strict));
    }
    let literals = schema.get("const").map(std::slice::from_ref);
    if let Some(literals) = literals.or(schema["enum"].as_array().map(Vec::as_slice)) {
        return union(literals.iter().map(|literal| match literal {
            Value::Null => json!({"type": "null"}),
            Value::String(_) => json!({"type": "string", "enum": [literal]}),
            _ => json!({"enum": [literal]}),
        }));
    }
    match &schema["type"] {
        Value::Array(types) => union(types.iter().map(|name| of_type(name, schema))),
        Value::Null => json!({}),
        name => of_type(name, schema),
    }
}

fn of_type(name: &Value, schema: &Value) -> Value {
    match name.as_str() {
        Some("object") => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            let fields: Map<_, _> =
                fields.map(|(name, field)| (name.clone(), strict(field))).collect();
            json!({
                "type": "object",
                "properties": fields,
                "required": fields.keys().collect::<Vec<_>>(),
                "additionalProperties": false,
            })
        }
        Some("array") => json!({"type": "array", "items": strict(&schema["items"])}),
        _ => json!({"type": name}),
    }
}

/// Joins variants into one flat `anyOf`, with the string literals as one `enum`.
fn union(variants: impl Iterator<Item = Value>) -> Value {
    let (mut strings, mut others) = (Vec::new(), Vec::new());
    let flattened = |variant: Value| variant["anyOf"].as_array().cloned().unwrap_or(vec![variant]);
    for variant in variants.flat_map(flattened) {
        match variant["enum"].as_array() {
            Some(literals) if variant["type"] == "string" => strings.extend_from_slice(literals),
            _ => others.push(variant),
        }
    }
    if !strings.is_empty() {
        others.insert(0, json!({"type": "string", "enum": strings}));
    }
    match others.as_slice() {
        [only] => only.clone(),
        _ => json!({"anyOf": others}),
    }
}
