//! Opens `state.db`, and refuses to touch one that it cannot vouch for.

mod bounds;
pub(crate) mod chances;
mod copies;
mod format_2;
mod journal;
pub(crate) mod ledger;
mod migrations;
pub(crate) mod retractions;
pub(crate) mod runs;
pub(crate) mod usage;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Statement};
use serde::de::DeserializeOwned;

use self::migrations::{FORMAT, MIGRATIONS, format_of, migrate, migrate_keeping_a_copy};
use crate::Error;
use crate::files::{self, Lock};

/// How long to wait for another process's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

const ALWAYS_CHECKED_BYTES: u64 = 256 << 10;

/// The state database of one home.
#[derive(Debug)]
pub struct Store {
    pub(crate) db: Connection,
    pub(crate) home: PathBuf,
    /// Whether it is open for writing, and no query has met damage.
    vouches: Cell<bool>,
}

/// Checking a whole database takes as long as it is large. That is skipped while the file is as we
/// left it, which a note beside it tells.
fn note_and_stamp(path: &Path) -> Option<(PathBuf, String)> {
    let file = path.metadata().ok().filter(|file| file.len() > ALWAYS_CHECKED_BYTES)?;
    Some((
        path.with_file_name("state.db.checked"),
        format!("{} {:?}", file.len(), file.modified().ok()?),
    ))
}

fn is_noted((note, stamp): &(PathBuf, String)) -> bool {
    std::fs::read(note).is_ok_and(|noted| noted == stamp.as_bytes())
}

impl Drop for Store {
    fn drop(&mut self) {
        let changed = note_and_stamp(&self.home.join("state.db"))
            .filter(|own| self.vouches.get() && !is_noted(own));
        // Without the note, the next command only checks once more.
        let _ = changed.map(|(note, stamp)| std::fs::write(note, stamp));
    }
}

impl Store {
    /// Opens the home's database, creating both if need be, and brings it to the current format.
    pub fn open(home: &Path) -> Result<Self, Error> {
        files::create_private_dir(home)?;
        let path = home.join("state.db");
        let _lock = Lock::wait(&home.join("queue.lock"))?;
        if !path.exists() {
            create(&path)?;
        }
        match connect(&path) {
            Ok(db) => {
                migrate_keeping_a_copy(&db, &path, MIGRATIONS)?;
                Ok(Self { db, home: home.to_owned(), vouches: true.into() })
            }
            Err(Error::Damaged { path, cause, .. }) => {
                let kept = files::set_aside(&path)?;
                let _ = std::fs::rename(
                    home.join("state.db-journal"),
                    format!("{}-journal", kept.display()),
                );
                Err(Error::Damaged { path, cause, kept: Some(kept) })
            }
            Err(error) => Err(error),
        }
    }

    /// Opens the home's database without changing or creating anything.
    pub fn peek(home: &Path) -> Result<Self, Error> {
        let path = home.join("state.db");
        // Opened for writing all the same, since a killed writer's journal must be rolled back.
        let db = match path.exists().then(|| connect(&path)).transpose()? {
            Some(db) if format_of(&db)? == FORMAT => db,
            older => {
                let mut memory = Connection::open_in_memory()?;
                older.map_or(Ok(()), |db| migrations::copy(&db, &mut memory))?;
                migrate(&memory, MIGRATIONS)?;
                memory
            }
        };
        db.pragma_update(None, "query_only", true)?;
        Ok(Self { db, home: home.to_owned(), vouches: false.into() })
    }

    /// Fails unless a run could open and change the home's database. Nothing is changed.
    pub fn check(home: &Path) -> Result<(), Error> {
        let store = Self::peek(home)?;
        let folder = home.ancestors().find(|folder| folder.exists()).unwrap_or(home);
        tempfile::tempfile_in(folder).map_err(Error::io("write in", folder))?;
        if store.db.is_readonly(rusqlite::MAIN_DB)? {
            let denied = std::io::ErrorKind::PermissionDenied.into();
            return Err(Error::io("write", &home.join("state.db"))(denied));
        }
        Ok(())
    }

    /// Runs `work` in one transaction, or as a part of the one that is open.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        if !self.db.is_autocommit() {
            return work();
        }
        let transaction = rusqlite::Transaction::new_unchecked(
            &self.db,
            rusqlite::TransactionBehavior::Immediate,
        )?;
        // A run can last long enough for a newer program to migrate the home under it.
        let found = format_of(&self.db)?;
        if found != FORMAT {
            return Err(Error::Newer {
                path: self.home.join("state.db"),
                found,
                supported: FORMAT,
            });
        }
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }

    /// Runs a statement. After damage, the next command checks the whole file.
    fn run<T>(
        &self,
        sql: &str,
        work: impl FnOnce(&mut Statement) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let outcome = self.db.prepare_cached(sql).and_then(|mut statement| work(&mut statement));
        if outcome
            .as_ref()
            .is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt))
        {
            self.vouches.set(false);
            let _ = note_and_stamp(&self.home.join("state.db"))
                .map(|(note, _)| std::fs::remove_file(note));
        }
        Ok(outcome?)
    }

    pub(crate) fn execute(&self, sql: &str, parameters: impl Params) -> Result<usize, Error> {
        self.run(sql, |statement| statement.execute(parameters))
    }

    pub(crate) fn value<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        parameters: impl Params,
    ) -> Result<Option<T>, Error> {
        self.run(sql, |statement| statement.query_row(parameters, |row| row.get(0)).optional())
    }

    /// Shows a query's rows to `visit`, without holding them all.
    pub(crate) fn each_row<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(T) -> Result<(), Error>,
    ) -> Result<(), Error>
    where
        T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
    {
        self.run(sql, |statement| {
            for row in statement.query_map(parameters, |row| row.try_into())? {
                if let Err(error) = visit(row?) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    pub(crate) fn rows<T>(&self, sql: &str, parameters: impl Params) -> Result<Vec<T>, Error>
    where
        T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
    {
        self.run(sql, |statement| statement.query_map(parameters, |row| row.try_into())?.collect())
    }

    /// The JSON values of a query's only column.
    pub(crate) fn documents<T: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: impl Params,
    ) -> Result<Vec<T>, Error> {
        let rows: Vec<(String,)> = self.rows(sql, parameters)?;
        rows.into_iter().map(|(json,)| Ok(serde_json::from_str(&json)?)).collect()
    }
}

/// The database appears whole or not at all, so an empty file is damage and not a fresh start.
fn create(path: &Path) -> Result<(), Error> {
    let scratch = files::scratch_path(path);
    files::remove(&scratch)?;
    files::remove(&path.with_file_name("state.db-journal"))?;
    let db = Connection::open(&scratch)?;
    db.execute_batch("PRAGMA journal_mode = OFF")?;
    migrate(&db, MIGRATIONS)?;
    drop(db);
    files::publish_private(&scratch, path)
}

fn connect(path: &Path) -> Result<Connection, Error> {
    let damaged = |cause: String| Error::Damaged { path: path.to_owned(), cause, kept: None };
    let judge = |error: rusqlite::Error| match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damaged(error.to_string()),
        _ => error.into(),
    };
    let db = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    db.set_prepared_statement_cache_capacity(64);
    match format_of(&db).map_err(judge)? {
        1..=FORMAT => {}
        0 => return Err(damaged("it is empty, or not a hermes-reflect database".to_owned())),
        found => return Err(Error::Newer { path: path.to_owned(), found, supported: FORMAT }),
    }
    if note_and_stamp(path).as_ref().is_some_and(is_noted) {
        return Ok(db);
    }
    match db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0)).map_err(judge)? {
        verdict if verdict == "ok" => Ok(db),
        verdict => Err(damaged(hermes_core::text::headline(&verdict, 100))),
    }
}
