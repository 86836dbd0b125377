//! Hermes Agent's `state.db`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::copies::prints;
use super::lineage::Lineage;
use super::parser::read;
use super::rows::{MessageRow, SessionRow};
use crate::disk::Disk;
use crate::transcript::{Damage, Database, HostDb, Sink, StoredSession, StoredSessions};

const PAGE: usize = 200;

/// Required columns first.
const SESSION_COLUMNS: [&str; 11] = [
    "id",
    "started_at",
    "source",
    "user_id",
    "chat_type",
    "model_config",
    "parent_session_id",
    "ended_at",
    "end_reason",
    "cwd",
    "created_source",
];
const MESSAGE_COLUMNS: [&str; 12] = [
    "id",
    "session_id",
    "role",
    "content",
    "timestamp",
    "tool_calls",
    "tool_call_id",
    "tool_name",
    "finish_reason",
    "active",
    "compacted",
    "display_kind",
];

/// A session in the database.
struct Stored {
    path: PathBuf,
    session: SessionRow,
    lineage: Arc<Lineage>,
    /// The query for a session's rows.
    messages: Arc<str>,
    stamp: String,
}

pub(super) fn sessions(db: Database, tables: &[String]) -> Option<StoredSessions> {
    let has = |name: &str| tables.iter().any(|table| table == name);
    (has("sessions") && has("messages")).then(|| list(db))
}

fn by_name<T: DeserializeOwned>(
    names: &[&str],
    row: impl IntoIterator<Item = Value>,
) -> serde_json::Result<T> {
    serde_json::from_value(Value::Object(
        names.iter().map(|name| (*name).to_owned()).zip(row).collect(),
    ))
}

fn list(db: Database) -> StoredSessions {
    let columns = db.select_list("sessions", &SESSION_COLUMNS[..2], &SESSION_COLUMNS[2..])?;
    let messages = db.select_list("messages", &MESSAGE_COLUMNS[..5], &MESSAGE_COLUMNS[5..])?;
    // `/undo` changes rows in place, so the active ones are counted too.
    let active = db.select_list("messages", &[], &["active"])?;
    let sql = format!(
        "SELECT {columns}, (SELECT count(*) || ' ' || total(id) || ' ' || total({active}) FROM messages WHERE session_id = sessions.id)
         FROM sessions WHERE id > ? ORDER BY id"
    );
    let (mut lineage, mut found) = (Lineage::default(), Vec::new());
    for row in db.paged::<12>(&sql, PAGE, &[], &[json!("")]) {
        let row = row?;
        let (id, stamp) = (row[0].clone(), row[11].to_string());
        let session = by_name::<SessionRow>(&SESSION_COLUMNS, row)
            .inspect(|session| lineage.add(session.clone()))
            .map_err(|error| format!("session {id} has fields of an unexpected type: {error}"));
        found.push((session, stamp));
    }
    let lineage = Arc::new(lineage);
    let messages: Arc<str> =
        format!("SELECT {messages} FROM messages WHERE session_id = ? AND id > ? ORDER BY id")
            .into();
    let stored = |(session, stamp): (Result<_, _>, _)| {
        Ok(Box::new(Stored {
            path: db.path.to_owned(),
            session: session?,
            stamp,
            lineage: lineage.clone(),
            messages: messages.clone(),
        }) as _)
    };
    Ok(found.into_iter().map(stored).collect())
}

impl StoredSession for Stored {
    fn id(&self) -> &str {
        &self.session.id
    }

    fn copied_from(&self) -> Option<&str> {
        self.session.copied_from()
    }

    fn path(&self) -> &Path {
        &self.path
    }

    fn stamp(&self) -> Option<&str> {
        Some(&self.stamp)
    }

    fn read(&self, driver: &dyn HostDb, _: &dyn Disk, sink: &mut Sink) -> Result<(), String> {
        let db = Database { driver, path: &self.path };
        let rows = self.rows(db, self.id(), sink)?;
        let parent =
            self.session.copied_from().map(|parent| self.rows(db, parent, sink)).transpose()?;
        read(
            &self.session,
            &rows,
            &prints(&parent.unwrap_or_default()),
            &self.lineage,
            &mut sink.events,
        );
        Ok(())
    }
}

impl Stored {
    fn rows(
        &self,
        db: Database,
        session: &str,
        sink: &mut Sink,
    ) -> Result<Vec<MessageRow>, String> {
        let mut rows = Vec::new();
        for row in db.paged::<12>(&self.messages, PAGE, &[json!(session)], &[json!(-1)]) {
            let row = row?;
            let id = row[0].clone();
            match by_name(&MESSAGE_COLUMNS, row) {
                Ok(row) => rows.push(row),
                Err(_) => sink.damaged(Damage::Shape, || format!("row {id}")),
            }
        }
        Ok(rows)
    }
}
