//! `hermes.json` in OpenCode's config folder, which may name the model for reflection.

use std::io::ErrorKind;
use std::path::Path;

use hermes_core::disk::Disk;
use hermes_core::text::parse_jsonc;
use hermes_reflect::internal::OsDisk;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Failure;

/// Other keys are left for other tools.
#[derive(Deserialize)]
struct Config {
    reflection_model: Option<ModelChoice>,
}

/// A model as OpenCode names it.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelChoice {
    #[serde(rename = "providerID")]
    provider: String,
    #[serde(rename = "modelID")]
    model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
}

pub(super) fn reflection_model(path: &Path) -> Result<Option<ModelChoice>, Failure> {
    let broken = |cause: &dyn std::fmt::Display| {
        Failure::new(
            "config",
            format!("cannot use {}: {cause}", path.display()),
            r#"Write {"reflection_model": {"providerID": "...", "modelID": "..."}} there, or delete the file to use the session's model."#,
        )
    };
    let json = match OsDisk.text(path) {
        Ok(text) => parse_jsonc(&text).map_err(|error| broken(&error))?,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(broken(&error)),
    };
    let config: Option<Config> = serde_json::from_value(json).map_err(|error| broken(&error))?;
    match config.and_then(|config| config.reflection_model) {
        Some(choice) if choice.provider.is_empty() || choice.model.is_empty() => {
            Err(broken(&"`providerID` and `modelID` must not be empty"))
        }
        choice => Ok(choice),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Result<Option<ModelChoice>, Failure> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("hermes.json");
        std::fs::write(&path, text).unwrap();
        reflection_model(&path)
    }

    #[test]
    fn a_model_is_read_past_a_byte_order_mark_comments_and_other_keys() {
        let model = json!({"providerID": "p", "modelID": "m", "variant": "high"});
        let text = format!("\u{feff}// mine\r\n{}", json!({"reflection_model": model, "other": 1}));
        assert_eq!(json!(read(&text).unwrap()), model);
    }

    #[test]
    fn a_file_may_name_no_model() {
        for text in ["", "{}", r#"{"reflection_model": null}"#] {
            assert!(read(text).unwrap().is_none(), "{text}");
        }
    }

    #[test]
    fn a_broken_file_is_named_with_its_fault() {
        for (model, fault) in [
            (r#"{"providerID": "p" /* open"#, "line 1"),
            (r#"{"providerID": "p"}"#, "missing field `modelID`"),
            (r#"{"providerID": "p", "modelID": "m", "varient": "x"}"#, "unknown field `varient`"),
            (r#"{"providerID": "", "modelID": ""}"#, "must not be empty"),
        ] {
            let message = read(&format!(r#"{{"reflection_model": {model}}}"#)).unwrap_err().message;
            assert!(message.contains("hermes.json") && message.contains(fault), "{message}");
        }
    }
}
