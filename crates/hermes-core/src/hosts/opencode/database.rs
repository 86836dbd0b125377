//! OpenCode's database. It also holds credentials, so only the session tables are ever named.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::parser::OpenCodeParser;
use crate::disk::Disk;
use crate::transcript::json::decode;
use crate::transcript::{Damage, Database, HostDb, Sink, StoredSession, StoredSessions};

/// Rows of messages and parts can be megabytes each.
const PAGE: usize = 32;
const SESSION_PAGE: usize = 1000;

/// A session in the database.
struct Stored {
    path: PathBuf,
    /// In the shape of an export's info.
    info: Value,
    /// Whether it is read from the tables of 2.x.
    flat: bool,
    stamp: String,
}

pub(super) fn sessions(db: Database, tables: &[String]) -> Option<StoredSessions> {
    let is_ours = tables.iter().any(|table| table == "session" || table == "session_v2");
    is_ours.then(|| Ok(list(db, tables)?.into_iter().map(|one| Ok(Box::new(one) as _)).collect()))
}

/// Every session once, without ours and their descendants.
fn list(db: Database, tables: &[String]) -> Result<Vec<Stored>, String> {
    let mut sessions: BTreeMap<String, Stored> = BTreeMap::new();
    for (table, messages, flat) in
        [("session", "message", false), ("session_v2", "session_message", true)]
    {
        if !tables.iter().any(|name| name == table) {
            continue;
        }
        let columns = db.select_list(
            table,
            &["id", "directory", "time_updated"],
            &["parent_id", "title", "metadata", "revert"],
        )?;
        db.select_list(
            messages,
            &["id", "session_id", "data", if flat { "seq" } else { "time_created" }],
            &[],
        )?;
        let sql = format!(
            "SELECT {columns}, (SELECT count(*) FROM {messages} WHERE session_id = {table}.id)
             FROM {table} WHERE id > ? ORDER BY id"
        );
        for row in db.paged(&sql, SESSION_PAGE, &[], &[json!("")]) {
            let [id, directory, updated, parent, title, metadata, revert, count] = row?;
            let parsed = |column: &Value| {
                serde_json::from_str::<Value>(column.as_str().unwrap_or_default())
                    .unwrap_or_default()
            };
            let undone = parsed(&revert)["messageID"].clone();
            let stamp = format!("{flat} {updated} {count} {undone}");
            let info = json!({"id": id, "directory": directory, "parentID": parent, "title": title,
                    "metadata": parsed(&metadata), "revert": {"messageID": undone}, "updated": updated});
            let name = id.as_str().unwrap_or_default().to_owned();
            // 2.x copies 1.x's sessions and loses a pending revert, so a copy must be newer to win.
            if sessions.get(&name).is_none_or(|old| old.info["updated"].as_f64() < updated.as_f64())
            {
                sessions.insert(name, Stored { path: db.path.to_owned(), info, flat, stamp });
            }
        }
    }
    let is_ours = |session: &Stored| {
        let lineage = std::iter::successors(Some(session), |child| {
            sessions.get(child.info["parentID"].as_str()?)
        });
        lineage.take(64).any(|ancestor| OpenCodeParser::is_reflection(&ancestor.info))
    };
    let ours: Vec<bool> = sessions.values().map(is_ours).collect();
    let mut kept: Vec<Stored> = sessions
        .into_values()
        .zip(ours)
        .filter(|(_, ours)| !ours)
        .map(|(session, _)| session)
        .collect();
    // A fork comes after its original, which then gets the credit for their common rounds.
    kept.sort_by_key(|session| {
        (
            session.info["title"].as_str().is_some_and(|title| title.contains("(fork #")),
            session.info["updated"].as_i64(),
        )
    });
    Ok(kept)
}

impl StoredSession for Stored {
    fn id(&self) -> &str {
        self.info["id"].as_str().unwrap_or_default()
    }

    fn path(&self) -> &Path {
        &self.path
    }

    fn stamp(&self) -> Option<&str> {
        Some(&self.stamp)
    }

    fn read(&self, driver: &dyn HostDb, _: &dyn Disk, sink: &mut Sink) -> Result<(), String> {
        let db = Database { driver, path: &self.path };
        let mut parser = OpenCodeParser::new(self.id());
        parser.info(&self.info);
        // Ids wrap around in time, so they only break ties.
        let (table, order, role) = if self.flat {
            ("session_message", "seq", "type")
        } else {
            ("message", "time_created", "NULL")
        };
        let sql = format!(
            "SELECT {order}, id, {role}, data FROM {table} WHERE session_id = ? AND ({order}, id) > (?, ?)
             ORDER BY {order}, id"
        );
        for row in db.paged(&sql, PAGE, &[json!(self.id())], &[json!(-1), json!("")]) {
            let [_, id, role, data] = row?;
            let message = decode(data.as_str().unwrap_or_default().as_bytes());
            let mut intact =
                parser.message(&message, id.as_str(), role.as_str(), &mut sink.events).is_ok();
            if intact && !self.flat {
                intact = read_parts(db, &id, &mut parser)?;
            }
            if !intact {
                sink.damaged(Damage::Shape, || format!("message {id}"));
            }
            if sink.flush().is_break() {
                return Ok(());
            }
        }
        parser.end(&mut sink.events);
        Ok(())
    }
}

/// False if a part could not be parsed.
fn read_parts(db: Database, message: &Value, parser: &mut OpenCodeParser) -> Result<bool, String> {
    let sql = "SELECT id, data FROM part WHERE message_id = ? AND id > ? ORDER BY id";
    let mut intact = true;
    for row in db.paged(sql, PAGE, std::slice::from_ref(message), &[json!("")]) {
        let [_, data] = row?;
        intact &= parser.part(&decode(data.as_str().unwrap_or_default().as_bytes())).is_ok();
    }
    Ok(intact)
}
