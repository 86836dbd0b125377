//! The driver for hosts' databases, when the engine does not run inside a host.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hermes_core::transcript::{DriverError, HostDb};
use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

/// The bundled SQLite, for a process of our own.
#[derive(Default)]
pub(crate) struct OwnSqlite {
    idle: Mutex<Vec<(PathBuf, Connection)>>,
}

impl HostDb for OwnSqlite {
    fn query(
        &self,
        database: &Path,
        sql: &str,
        parameters: &[Value],
    ) -> Result<Vec<Vec<Value>>, DriverError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = {
            let mut idle = idle();
            idle.iter().position(|(path, _)| path == database).map(|at| idle.swap_remove(at).1)
        };
        let db = reused.map_or_else(|| connect(database), Ok)?;
        let rows = run(&db, sql, parameters)?;
        idle().push((database.to_owned(), db));
        Ok(rows)
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    db.busy_timeout(Duration::from_secs(10))?;
    Ok(db)
}

fn run(db: &Connection, sql: &str, parameters: &[Value]) -> rusqlite::Result<Vec<Vec<Value>>> {
    let parameters =
        parameters.iter().map(|value| match (value.as_i64(), value.as_f64(), value.as_str()) {
            (Some(integer), ..) => Sql::Integer(integer),
            (_, Some(real), _) => Sql::Real(real),
            (.., text) => text.map_or(Sql::Null, |text| Sql::Text(text.to_owned())),
        });
    let mut statement = db.prepare_cached(sql)?;
    let columns = statement.column_count();
    let value = |value: ValueRef| match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => integer.into(),
        ValueRef::Real(real) => real.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    };
    let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| {
        (0..columns).map(|column| row.get_ref(column).map(value)).collect()
    })?;
    rows.collect()
}
