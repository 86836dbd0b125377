//! Changes one setting in a person's JSON, TOML or YAML file, and leaves the rest as they wrote it.

use std::path::Path;

use hermes_core::text::parse_jsonc;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::yaml;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    Toml,
    Yaml,
}

/// A settings file. Its errors say what is wrong with it.
pub(super) struct Document {
    format: Format,
    has_mark: bool,
    has_crlf: bool,
    text: String,
}

pub(super) fn at<'a>(root: &'a Value, keys: &[String]) -> Option<&'a Value> {
    keys.iter().try_fold(root, |value, key| value.get(key)).filter(|value| !value.is_null())
}

impl Document {
    pub fn new(path: &Path, text: &str) -> Self {
        let plain = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let format = match path.extension().and_then(|end| end.to_str()) {
            Some("toml") => Format::Toml,
            Some("yaml") if !plain.trim_start().starts_with('{') => Format::Yaml,
            _ => Format::Json,
        };
        Self {
            format,
            has_mark: text.starts_with('\u{feff}'),
            has_crlf: text.contains("\r\n"),
            text: plain,
        }
    }

    pub fn text(&self) -> String {
        let mark = if self.has_mark { "\u{feff}" } else { "" };
        format!("{mark}{}", self.text.replace('\n', if self.has_crlf { "\r\n" } else { "\n" }))
    }

    /// Whether it holds nothing, not even a comment.
    pub fn is_blank(&self) -> bool {
        self.text.chars().all(|c| c.is_whitespace() || "{}".contains(c))
    }

    /// The parsers' own messages may quote a line with a key in it, so they are not passed on.
    pub fn read(&self) -> Result<Value, String> {
        let line_at = |offset: usize| {
            self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
        };
        match self.format {
            Format::Json => parse_jsonc(&self.text)
                .map_err(|error| format!("line {} is not JSON", error.line_display())),
            Format::Toml => toml::from_str(&self.text).map_err(|error: toml::de::Error| {
                format!("line {} is not TOML", line_at(error.span().unwrap_or_default().start))
            }),
            Format::Yaml => yaml::read(&self.text).ok_or_else(|| "it is not YAML".to_owned()),
        }
    }

    /// Sets a value, or with `None` removes it.
    pub fn set(&mut self, keys: &[String], value: Option<&Value>) -> Result<(), String> {
        let changed = match self.format {
            Format::Json => set_in_json(&self.text, keys, value),
            Format::Toml => set_in_toml(&self.text, keys, value),
            Format::Yaml => yaml::remove(&self.text, keys).filter(|_| value.is_none()),
        };
        self.take(changed, keys)
    }

    /// Adds an item to a list, or takes it out.
    pub fn list(&mut self, keys: &[String], item: &Value, is_wanted: bool) -> Result<(), String> {
        let changed = match self.format {
            Format::Json => list_in_json(&self.text, keys, item, is_wanted),
            Format::Yaml => {
                item.as_str().and_then(|item| yaml::list(&self.text, keys, item, is_wanted))
            }
            Format::Toml => None,
        };
        self.take(changed, keys)
    }

    fn take(&mut self, changed: Option<String>, keys: &[String]) -> Result<(), String> {
        self.text = changed.ok_or_else(|| {
            format!("`{}` has a form that cannot be changed safely", keys.join("."))
        })?;
        Ok(())
    }
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, field)| (key.clone(), json_input(field))).collect(),
        ),
    }
}

/// Changes the object that holds the last of `keys`.
fn in_json(
    text: &str,
    keys: &[String],
    change: impl FnOnce(jsonc_parser::cst::CstObject, &str) -> Option<()>,
) -> Option<String> {
    let (root, (last, parents)) =
        (CstRootNode::parse(text, &Default::default()).ok()?, keys.split_last()?);
    let top = root.object_value_or_create()?;
    change(parents.iter().try_fold(top, |object, key| object.object_value_or_create(key))?, last)?;
    Some(root.to_string())
}

fn set_in_json(text: &str, keys: &[String], value: Option<&Value>) -> Option<String> {
    in_json(text, keys, |object, key| {
        match (object.get(key), value) {
            (Some(property), Some(value)) => property.set_value(json_input(value)),
            (Some(property), None) => property.remove(),
            (None, Some(value)) => drop(object.append(key, json_input(value))),
            (None, None) => {}
        }
        Some(())
    })
}

fn list_in_json(text: &str, keys: &[String], item: &Value, is_wanted: bool) -> Option<String> {
    in_json(text, keys, |object, key| {
        let list = object.array_value_or_create(key)?;
        if is_wanted {
            list.append(json_input(item));
        } else {
            list.elements()
                .into_iter()
                .find(|element| element.to_serde_value().as_ref() == Some(item))?
                .remove();
        }
        Some(())
    })
}

fn set_in_toml(text: &str, keys: &[String], value: Option<&Value>) -> Option<String> {
    let (mut document, (last, parents)) = (text.parse::<DocumentMut>().ok()?, keys.split_last()?);
    let mut table: &mut dyn toml_edit::TableLike = document.as_table_mut();
    for key in parents {
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        table = table.entry(key).or_insert(Item::Table(implicit)).as_table_like_mut()?;
    }
    // The comments above a table may be the person's, and about what comes before it.
    let above =
        table.get(last).and_then(Item::as_table).and_then(|old| old.decor().prefix()?.as_str());
    let comments = above.filter(|text| text.contains('#')).unwrap_or_default().to_owned();
    match value {
        Some(value) => {
            let fields = toml::to_string(value).ok()?.parse::<DocumentMut>().ok()?;
            let mut new = Table::new();
            new.extend(fields.iter().map(|(key, field)| (key, field.clone())));
            table.insert(last, Item::Table(new))
        }
        None => table.remove(last),
    };
    // And those at the end stay above what is added.
    let ending = document.trailing().as_str().unwrap_or_default().to_owned();
    let added = value
        .and_then(|_| keys.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key)));
    match added.and_then(Item::as_table_mut).filter(|_| ending.contains('#')) {
        Some(new) => {
            new.decor_mut().set_prefix(format!("{comments}{ending}\n"));
            document.set_trailing("");
        }
        None => document.set_trailing(format!(
            "{ending}{}",
            comments.strip_suffix("\n\n").map_or(comments.clone(), |rest| format!("{rest}\n"))
        )),
    }
    Some(document.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn keys(path: &str) -> Vec<String> {
        path.split('.').map(str::to_owned).collect()
    }

    #[test]
    fn a_value_comes_and_goes_without_a_trace() {
        for (name, text) in [
            ("a.json", "{\n  // mine\n  \"model\": \"big\"\n}\n"),
            ("a.json", "\u{feff}{\r\n\t\"model\": \"big\"\r\n}\r\n"),
            ("a.toml", "# mine\nmodel = 'big' # why\n\n[plugins.other]\nenabled = false\n"),
            ("a.toml", "model = 'big'\r\n# the end\r\n"),
        ] {
            let (mut document, keys, value) =
                (Document::new(Path::new(name), text), keys("ours"), json!({"on": true}));
            document.set(&keys, Some(&value)).unwrap();
            assert_eq!(at(&document.read().unwrap(), &keys), Some(&value));
            document.set(&keys, None).unwrap();
            assert_eq!(document.text(), text);
        }
    }

    #[test]
    fn an_item_joins_a_list_in_any_form_of_yaml() {
        for text in [
            "model: big # why\n",
            "plugins:\n    # mine\n    disabled: [a]\nmodel: big\n",
            "plugins:\n  enabled:\n  - other # why\n",
            "plugins:\n  enabled:\n    - other\n",
            "plugins:\n  enabled: [other] # why\n",
            "tools:\n  enabled: []\nplugins:\n  enabled: []\n",
            "plugins: {}\n",
        ] {
            let (mut document, keys, item) = (
                Document::new(Path::new("a.yaml"), text),
                keys("plugins.enabled"),
                json!("reflect"),
            );
            for is_wanted in [true, false] {
                document.list(&keys, &item, is_wanted).unwrap();
                let list = at(&document.read().unwrap(), &keys).cloned().unwrap_or(json!([]));
                assert_eq!(
                    list.as_array().unwrap().contains(&item),
                    is_wanted,
                    "{}",
                    document.text()
                );
                assert_eq!(document.text().matches('#').count(), text.matches('#').count());
            }
        }
    }

    #[test]
    fn a_setting_of_another_shape_is_left_alone() {
        let mut document = Document::new(Path::new("a.json"), r#"{"plugin": "mine"}"#);
        assert!(document.list(&keys("plugin"), &json!("ours"), true).is_err());
        assert_eq!(document.text(), r#"{"plugin": "mine"}"#);
    }
}
