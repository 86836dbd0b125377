//! A project's triggers, in a file that its team commits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item, Table};

use super::Trigger;
use crate::text::{decode, unix_lines};

const HEADER: &str = "# When hermes-reflect reminds a coding agent of a lesson, or stops it. A trigger acts for you\n\
    # only once you have approved it as it stands here: `hermes-reflect triggers` shows how.\n";

/// The file in a checkout.
pub fn path(checkout: &Path) -> PathBuf {
    checkout.join(".hermes-reflect").join("triggers.toml")
}

/// One table of the file, which has the lesson's id for its name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The lesson's words, by which a rule that has no id is found.
    pub lesson: String,
    /// Its trigger.
    pub trigger: Trigger,
}

fn text_of(file: &[u8]) -> String {
    unix_lines(&decode(file).0)
}

/// The entries by id, each of which may be faulty by itself.
pub fn read(file: &[u8]) -> Result<BTreeMap<String, Result<Entry, String>>, String> {
    let text = text_of(file);
    let tables: BTreeMap<String, toml::Table> =
        toml::from_str(&text).map_err(|error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", before.matches('\n').count() + 1, error.message())
        })?;
    let entry = |mut table: toml::Table| {
        let lesson = table.remove("lesson").and_then(|value| value.as_str().map(str::to_owned));
        let trigger: Trigger =
            table.try_into().map_err(|error: toml::de::Error| error.message().to_owned())?;
        trigger.check().map_err(|fault| fault.to_string())?;
        Ok(Entry { lesson: lesson.unwrap_or_default(), trigger })
    };
    Ok(tables.into_iter().map(|(id, table)| (id, entry(table))).collect())
}

/// The file with one entry set or removed; `None` if nothing is left of it.
pub fn put(
    file: Option<&[u8]>,
    id: &str,
    entry: Option<&Entry>,
) -> Result<Option<Vec<u8>>, String> {
    let text = text_of(file.unwrap_or_default());
    read(text.as_bytes())?;
    let (header, rest) = match text.strip_prefix(HEADER) {
        None if !text.trim().is_empty() => ("", text.as_str()),
        rest => (HEADER, rest.unwrap_or_default()),
    };
    let mut document: DocumentMut = rest.parse().map_err(|_| "it is not TOML")?;
    match entry {
        Some(Entry { lesson, trigger }) => {
            let fields: DocumentMut =
                toml::to_string(trigger).unwrap_or_default().parse().unwrap_or_default();
            let mut new = Table::new();
            new.decor_mut().set_prefix("\n");
            if let Some(table) = document.entry(id).or_insert(Item::Table(new)).as_table_like_mut()
            {
                table.clear();
                table.insert("lesson", toml_edit::value(lesson));
                fields.iter().for_each(|(key, field)| drop(table.insert(key, field.clone())));
            }
        }
        None => drop(document.remove(id)),
    }
    let (rest, is_crlf) = (document.to_string(), file.is_some_and(|bytes| bytes.contains(&b'\r')));
    let text = format!("{header}{rest}").replace('\n', if is_crlf { "\r\n" } else { "\n" });
    Ok((!rest.trim().is_empty()).then(|| text.into_bytes()))
}

#[cfg(test)]
mod tests {
    use super::super::tests::trigger;
    use super::*;

    #[test]
    fn entries_come_and_go_and_a_faulty_one_costs_only_itself() {
        let entry = Entry {
            lesson: "Use \"pnpm\".".into(),
            trigger: trigger("on_command = 'npm install'"),
        };
        let one = put(None, "12345678", Some(&entry)).unwrap();
        let two = put(one.as_deref(), "abcd", Some(&entry)).unwrap();
        assert_eq!(put(two.as_deref(), "abcd", None).unwrap(), one);
        assert_eq!(put(one.as_deref(), "12345678", None).unwrap(), None);

        let by_hand =
            ["\u{feff}".as_bytes(), &one.unwrap(), b"[other]\r\non_comand = 'a'\r\n"].concat();
        let entries = read(&by_hand).unwrap();
        assert_eq!(entries["12345678"], Ok(entry));
        assert!(entries["other"].as_ref().unwrap_err().contains("on_comand"));
    }
}
