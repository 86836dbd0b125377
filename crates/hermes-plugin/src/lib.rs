//! What the plugins do, behind one call over JSON, so that the bindings only convert values.
//!
//! An internal layer: programs depend on `hermes-reflect`, which alone is a stable interface.

mod api;
mod chat;
pub mod hermes;
pub mod opencode;
mod openspec;
mod refresh;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use hermes_cli::{Failure, Lent};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Carries out a verb. It blocks, and turns a panic into a failure so that no host goes down.
pub fn call(verb: &str, arguments: Value, lent: &Lent) -> Result<Value, Failure> {
    let arguments = without_nulls(arguments);
    let work = || match verb.split_once('.') {
        Some(("chat", verb)) => chat::call(verb, arguments, lent),
        Some(("hermes", verb)) => hermes::call(verb, arguments, lent),
        Some(("openspec", verb)) => openspec::call(verb, arguments, lent),
        Some(("opencode", verb)) => opencode::call(verb, arguments, lent),
        _ => api::call(verb, arguments, lent),
    };
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<&str>()
            .copied()
            .or(panic.downcast_ref::<String>().map(String::as_str));
        let message = format!("hermes-reflect hit a bug: {}", cause.unwrap_or("a panic"));
        Err(Failure::new(
            "internal",
            message,
            "Nothing is lost. Please report it, with what you ran.",
        ))
    })
}

/// `None` and `undefined` mean the same as leaving an argument out.
fn without_nulls(arguments: Value) -> Value {
    match arguments {
        Value::Object(fields) => fields.into_iter().filter(|(_, value)| !value.is_null()).collect(),
        Value::Null => Value::Object(serde_json::Map::new()),
        other => other,
    }
}

fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, Failure> {
    serde_json::from_value(arguments).map_err(|error| {
        Failure::new("usage", format!("bad arguments: {error}"), "See the method's documentation.")
    })
}

fn to_json(value: impl serde::Serialize) -> Result<Value, Failure> {
    serde_json::to_value(value)
        .map_err(|error| Failure::new("io", error.to_string(), "Use paths that are valid Unicode."))
}

fn unknown_verb(verb: &str) -> Failure {
    Failure::new(
        "usage",
        format!("there is no verb `{verb}`"),
        "The package and its native module may be of different versions; reinstall it.",
    )
}
