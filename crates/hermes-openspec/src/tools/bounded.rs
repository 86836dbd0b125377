//! Shortens a result by its structure, so that it stays valid JSON with the same shape.

use serde_json::{Value, json};

use crate::text;

/// Hermes Agent swaps a result of over 100,000 characters for a short preview.
const MAX_RESULT_BYTES: usize = 80_000;
/// Strings are allowed this many characters for each item that a list is allowed.
const CHARS_PER_ITEM: usize = 64;
/// An object of up to this many fields is a record, not a collection, and keeps them all.
const RECORD_FIELDS: usize = 32;

pub(super) fn fit(mut result: Value) -> Value {
    let mut items = MAX_RESULT_BYTES / 16;
    while result.to_string().len() > MAX_RESULT_BYTES {
        if items == 0 {
            let mut outline = json!({"ok": result["ok"], "truncated": true});
            if let Some(error) = result.get("error") {
                outline["error"] = error.clone();
            }
            return outline;
        }
        shorten(&mut result, items);
        result["truncated"] = true.into();
        items = items * 3 / 4;
    }
    result
}

fn shorten(value: &mut Value, items: usize) {
    match value {
        Value::String(string) => *string = text::clipped(string, items * CHARS_PER_ITEM),
        Value::Array(list) => {
            list.truncate(items);
            list.iter_mut().for_each(|item| shorten(item, items));
        }
        Value::Object(fields) => {
            *fields = std::mem::take(fields).into_iter().take(items.max(RECORD_FIELDS)).collect();
            fields.values_mut().for_each(|field| shorten(field, items));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_between_characters() {
        let result = fit(json!({"ok": true, "stdout": "界".repeat(100_000)}));
        assert!((40_000..=MAX_RESULT_BYTES).contains(&result.to_string().len()));
        assert!(result["stdout"].as_str().unwrap().ends_with("界…"));
        assert_eq!(result["truncated"], true);
    }

    #[test]
    fn a_failure_that_cannot_be_shortened_is_still_a_failure() {
        let result = fit(json!({"ok": false, "error": "no", "stdout": {"k".repeat(90_000): 1}}));
        assert_eq!(result, json!({"ok": false, "truncated": true, "error": "no"}));
    }
}
