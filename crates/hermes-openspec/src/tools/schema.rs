//! Turns an argument type into a small JSON Schema that every model provider accepts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// Every request carries the schemas, so only what a model needs is kept.
const KEPT_KEYWORDS: [&str; 6] = ["type", "description", "properties", "required", "items", "enum"];

pub(super) fn parameters<A: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<A>().to_value();
    compact(&mut schema);
    schema["properties"]["workdir"] = json!({"type": "string", "description": "Project path"});
    schema
}

fn compact(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|keyword, value| KEPT_KEYWORDS.contains(&keyword.as_str()) && *value != "");
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            // An optional parameter is left out, not null.
            ("type", kind @ Value::Array(_)) => *kind = kind[0].clone(),
            ("enum", Value::Array(choices)) => choices.retain(|choice| !choice.is_null()),
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(compact),
            ("items", items) => compact(items),
            _ => {}
        }
    }
}
