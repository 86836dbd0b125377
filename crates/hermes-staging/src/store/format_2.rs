//! From format 1 to format 2. It works on plain JSON, so that it stays true as the types move on.
//!
//! Format 1 kept a status beside fields that only some statuses use, and remembered what a proposal
//! contradicted and which changes had installed it.

use std::collections::HashMap;

use hermes_core::text::{decode, unix_lines};
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::Error;

pub(super) fn migrate(db: &Connection) -> Result<(), Error> {
    let proposals = rows::<(String, String, u8, String)>(
        db,
        "SELECT id, status, owed, data FROM proposals ORDER BY rowid",
    )?;
    let decisions =
        rows::<(i64, i64, String, String)>(db, "SELECT id, step, state, data FROM decisions")?;
    db.execute_batch(include_str!("format-2.sql"))?;

    let mut old: HashMap<String, Value> = HashMap::new();
    for (sequence, (id, status, owed, json)) in (0u32..).zip(proposals) {
        let data: Value = serde_json::from_str(&json)?;
        let mut new = record(data.clone());
        new["sequence"] = sequence.into();
        db.execute(
            "INSERT INTO proposals VALUES (?, ?, ?, ?, ?)",
            params![id, sequence, status, owed.max(1), new.to_string()],
        )?;
        let quoted = "INSERT OR IGNORE INTO quoted
                      SELECT (value ->> 'host') || ' ' || (value ->> 'session'), value ->> 'round' FROM json_each(?, '$.evidence')";
        db.execute(quoted, [new.to_string()])?;
        old.insert(id, data);
    }
    for (id, step, state, json) in decisions {
        let entry = entry(&serde_json::from_str(&json)?, &old).to_string();
        db.execute(
            "INSERT INTO decisions VALUES (?, ?, ?, ?, NULL)",
            params![id, step, state, entry],
        )?;
    }
    Ok(())
}

fn rows<T>(db: &Connection, sql: &str) -> rusqlite::Result<Vec<T>>
where
    T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
{
    db.prepare(sql)?.query_map([], |row| row.try_into())?.collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A proposal of format 1, from the database or from its `proposal.json`.
pub(super) fn record(old: Value) -> Value {
    let (relation, by_model) = (&old["relation"], old["by_model"] == true);
    let base = unix_lines(&decode(relation["base"].as_str().unwrap_or_default().as_bytes()).0);
    let edits =
        (relation["type"] == "edit").then(|| json!({"path": relation["path"], "base": base}));
    let opposition = (relation["type"] == "conflict" && by_model)
        .then(|| json!({"own": old["text"], "other": relation["text"]}));
    let added = json!({
        "sequence": 0,
        "standing": standing(&old["status"], &old["reason"], &old["installed"]),
        "source": if by_model { "model" } else { "offline" },
        "edits": edits,
        "oppositions": opposition.as_slice(),
    });
    let gone = ["status", "reason", "installed", "relation", "by_model", "version"];
    let fields =
        [old, added].into_iter().flat_map(|part| part.as_object().cloned().unwrap_or_default());
    fields.filter(|(name, _)| !gone.contains(&name.as_str())).collect()
}

fn standing(status: &Value, reason: &Value, installed: &Value) -> Value {
    match status.as_str().unwrap_or_default() {
        "approved" | "retired" => json!({
            "status": status,
            "time": installed["time"],
            "scope": installed["scope"],
            "project": installed["project"],
            "hosts": installed["hosts"],
            "checkout": installed["project"],
            "files": Vec::from_iter(items(&installed["changes"]).map(|change| &change["path"])),
            "added": [],
        }),
        "superseded" => {
            let reason = reason.as_str().unwrap_or_default();
            json!({"status": status, "by": reason.strip_prefix("contradicted by "), "reason": reason})
        }
        "rejected" => json!({"status": status, "reason": reason}),
        _ => json!({"status": status}),
    }
}

fn entry(old: &Value, records: &HashMap<String, Value>) -> Value {
    let edits = Vec::from_iter(
        items(&old["edits"]).map(|edit| (edit[0].as_str().unwrap_or_default(), &edit[1])),
    );
    let field = |&(id, edit): &(&str, &Value)| {
        let Some(statuses) = edit.get("status") else {
            let is_kept = ["rating", "text", "reach", "evidence", "signatures"]
                .iter()
                .any(|name| edit.get(name).is_some());
            return is_kept.then(|| json!([id, edit]));
        };
        // What belonged to a status was changed beside it, or else has stayed as the record has it.
        let beside = |name: &str, side: usize| {
            let changed =
                edits.iter().find_map(|(own, edit)| edit.get(name).filter(|_| *own == id));
            changed
                .map(|both| &both[side])
                .or(records.get(id).map(|record| &record[name]))
                .cloned()
                .unwrap_or_default()
        };
        let [before, after] = [0, 1].map(|side| {
            standing(&statuses[side], &beside("reason", side), &beside("installed", side))
        });
        Some(json!([id, {"standing": [before, after]}]))
    };
    let file = |change: &Value| {
        let text = change["text"].as_str().unwrap_or_default();
        let says_it = |(id, _): &&(&str, &Value)| {
            records
                .get(*id)
                .is_some_and(|record| record["text"].as_str().map(str::trim) == Some(text))
        };
        let id = edits.iter().find(says_it).or(edits.first()).map_or("", |(id, _)| id);
        let intent = match (change["type"] == "rule", change["add"] == true) {
            (true, true) => json!({"type": "rule", "id": id, "before": null, "after": text}),
            (true, false) => json!({"type": "rule", "id": id, "before": text, "after": null}),
            (false, _) => {
                json!({"type": "file", "before": change["before"], "after": change["after"]})
            }
        };
        json!({"path": change["path"], "intent": intent, "patch": null})
    };
    json!({
        "action": old["action"],
        "time": old["time"],
        "fields": Vec::from_iter(edits.iter().filter_map(field)),
        "files": Vec::from_iter(items(&old["changes"]).map(file)),
        "undoes": old["undoes"],
    })
}
