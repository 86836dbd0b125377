//! Brings `state.db` from any released format to the current one.
//!
//! `rusqlite_migration` would do this, but it needs an older rusqlite than ours.

use std::path::Path;
use std::time::Duration;

use rusqlite::backup::Backup;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::{Error, files};

/// Turns the format before it into its own. Once released, it never changes.
pub(super) type Migration = fn(&Connection) -> Result<(), Error>;

/// The first makes format 1 of an empty database, so new homes take the same way as old ones.
pub(super) const MIGRATIONS: &[Migration] =
    &[|db| Ok(db.execute_batch(include_str!("format-1.sql"))?), super::format_2::migrate];

/// The current format.
pub(super) const FORMAT: u32 = MIGRATIONS.len() as u32;

pub(super) fn format_of(db: &Connection) -> rusqlite::Result<u32> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// Runs the migrations that the database lacks: all of them or, if anything stops it, none.
pub(super) fn migrate(db: &Connection, migrations: &[Migration]) -> Result<(), Error> {
    let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
    migrations.iter().skip(format_of(db)? as usize).try_for_each(|migration| migration(db))?;
    db.pragma_update(None, "user_version", migrations.len() as u32)?;
    Ok(transaction.commit()?)
}

/// The same for the file at `path`, which is first copied to `state.db.format-N`.
pub(super) fn migrate_keeping_a_copy(
    db: &Connection,
    path: &Path,
    migrations: &[Migration],
) -> Result<(), Error> {
    let format = format_of(db)?;
    if format as usize >= migrations.len() {
        return Ok(());
    }
    let kept = path.with_extension(format!("db.format-{format}"));
    let scratch = files::scratch_path(&kept);
    files::remove(&scratch)?;
    let mut target = Connection::open(&scratch)?;
    target.execute_batch("PRAGMA journal_mode = OFF")?;
    copy(db, &mut target)?;
    drop(target);
    files::publish_private(&scratch, &kept)?;
    migrate(db, migrations)
}

/// Through SQLite, since opening the file in any other way would drop this process's locks on it.
pub(super) fn copy(from: &Connection, to: &mut Connection) -> rusqlite::Result<()> {
    Backup::new(from, to)?.run_to_completion(i32::MAX, Duration::from_millis(10), None)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CREATE: Migration =
        |db| Ok(db.execute_batch("CREATE TABLE t (n); INSERT INTO t VALUES (1)")?);
    const ADD: Migration = |db| Ok(db.execute_batch("UPDATE t SET n = n + 1")?);
    const TIMES: Migration = |db| Ok(db.execute_batch("UPDATE t SET n = n * 10")?);
    const FAIL: Migration = |db| Ok(db.execute_batch("DELETE FROM t; DROP TABLE missing")?);

    /// The format and the content of a database of format 1 after these migrations, and of its copy.
    fn after(migrations: &[Migration]) -> (bool, [(u32, u32); 2]) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.db");
        let db = Connection::open(&path).unwrap();
        migrate(&db, &[CREATE]).unwrap();
        let worked = (0..2).all(|_| migrate_keeping_a_copy(&db, &path, migrations).is_ok());
        let state = |name| {
            let db = Connection::open(folder.path().join(name)).unwrap();
            (
                format_of(&db).unwrap(),
                db.query_row("SELECT n FROM t", [], |row| row.get(0)).unwrap(),
            )
        };
        (worked, ["state.db", "state.db.format-1"].map(state))
    }

    #[test]
    fn migrations_run_once_and_in_order_after_a_copy_is_kept() {
        assert_eq!(after(&[CREATE, ADD, TIMES]), (true, [(3, 20), (1, 1)]));
    }

    #[test]
    fn a_migration_that_fails_takes_the_earlier_ones_back() {
        assert_eq!(after(&[CREATE, ADD, FAIL]), (false, [(1, 1), (1, 1)]));
    }
}
