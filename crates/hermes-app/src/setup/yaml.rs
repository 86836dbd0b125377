//! Small changes to YAML as text, since writing it anew would lose the person's comments. Each way
//! of making a change is tried on each line, and the one is taken that parses to what was meant.

use serde_json::{Value, json};

pub(super) fn read(text: &str) -> Option<Value> {
    serde_saphyr::from_str(text).ok()
}

/// Without empty lists and tables, which say the same as none.
fn pruned(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let fields = fields.into_iter().map(|(key, field)| (key, pruned(field)));
            let kept = serde_json::Map::from_iter(fields.filter(|(_, field)| !field.is_null()));
            if kept.is_empty() { Value::Null } else { Value::Object(kept) }
        }
        Value::Array(items) if items.is_empty() => Value::Null,
        other => other,
    }
}

/// The text with one line in the first of its `variants` that gives `meant`.
fn reworded(text: &str, meant: &Value, variants: impl Fn(&str) -> Vec<String>) -> Option<String> {
    let lines = Vec::from_iter(text.lines().chain([""]));
    let with = |at: usize, variant: String| {
        let rest = |part: &[&str]| String::from_iter(part.iter().map(|line| format!("{line}\n")));
        let after = lines.get(at + 1..lines.len() - 1).unwrap_or_default();
        rest(&lines[..at]) + &variant + &rest(after)
    };
    let mut texts = (0..lines.len())
        .rev()
        .flat_map(|at| variants(lines[at]).into_iter().map(move |new| with(at, new)));
    texts.find(|text| read(text).map(pruned).as_ref() == Some(meant))
}

/// Adds an item to the front of the list under two keys, or takes it out.
pub(super) fn list(text: &str, keys: &[String], item: &str, is_wanted: bool) -> Option<String> {
    let ([table, name], mut meant) = (keys, read(text)?) else { return None };
    let is_table = |value: &Value| value.is_object() || value.is_null();
    let list = (is_table(&meant) && is_table(&meant[table])).then(|| &mut meant[table][name])?;
    let mut items = if list.is_null() { Vec::new() } else { list.as_array()?.clone() };
    items.retain(|own| own != item);
    items.splice(0..0, is_wanted.then(|| json!(item)));
    *list = items.into();
    let has_table = text.lines().any(|line| line.starts_with(&format!("{table}:")));
    reworded(text, &pruned(meant), |line| {
        let indented =
            |rest: String| (0..=8).map(move |width| format!("{line}\n{:width$}{rest}\n", ""));
        let replaced = |old: &str, new: String| format!("{}\n", line.replacen(old, &new, 1));
        match line.trim_start().split(':').next() {
            _ if !is_wanted && line.contains(item) => {
                let without = [format!("{item}, "), format!(", {item}"), item.to_owned()];
                [String::new()]
                    .into_iter()
                    .chain(without.map(|old| replaced(&old, String::new())))
                    .collect()
            }
            Some(key) if is_wanted && key == name => {
                let inline =
                    [replaced("[]", format!("[{item}]")), replaced("[", format!("[{item}, "))];
                inline.into_iter().chain(indented(format!("- {item}"))).collect()
            }
            Some(key) if is_wanted && key == table => {
                let entry = format!("{name}: [{item}]");
                [replaced("{}", format!("{{{entry}}}"))]
                    .into_iter()
                    .chain(indented(entry).skip(2))
                    .collect()
            }
            Some("") if is_wanted && !has_table => vec![format!("{table}:\n  {name}: [{item}]\n")],
            _ => Vec::new(),
        }
    })
}

/// Removes the line of an empty list or table, if it has one to itself.
pub(super) fn remove(text: &str, keys: &[String]) -> Option<String> {
    let key = format!("{}:", keys.last()?);
    let is_it = |line: &str| line.trim_start().starts_with(&key) && !line.contains('#');
    let shorter =
        reworded(text, &pruned(read(text)?), |line| Vec::from_iter(is_it(line).then(String::new)));
    let is_gone = |text: &String| {
        read(text).is_some_and(|root| root.pointer(&format!("/{}", keys.join("/"))).is_none())
    };
    shorter.filter(is_gone).or(Some(text.to_owned()))
}
