//! Keeps what grows with use within bounds. The ledger has none, since forgetting a round would
//! have a model read it again.

use crate::{Error, Store, files};

/// Tables, with what orders their rows and how many of the latest are kept.
const LATEST: &[(&str, &str, u32)] =
    &[("runs", "id", 20_000), ("decisions", "step", 5_000), ("sightings", "rowid", 200_000)];
const SUPERSEDED_PROPOSALS: u32 = 2_000;
const NOMINATIONS: u32 = 20_000;
const REPEATS_A_LESSON: u32 = 1_000;

impl Store {
    /// Forgets the oldest of what is past its bound, at most once in a `day`. Gives how many
    /// nominations that cost.
    pub fn prune(&self, day: i64) -> Result<usize, Error> {
        if self.swap("pruned", day)? == Some(day) {
            return Ok(0);
        }
        self.atomically(|| {
            for (table, order, kept) in LATEST {
                self.execute(&format!("DELETE FROM {table} WHERE {order} <= (SELECT max({order}) FROM {table}) - ?"), [kept])?;
            }
            let sql = "DELETE FROM repeats WHERE (proposal, round) IN (SELECT proposal, round FROM (
                SELECT proposal, round, row_number() OVER (PARTITION BY proposal ORDER BY data ->> '$.place.time' DESC) AS place
                FROM repeats) WHERE place > ?)";
            self.execute(sql, [REPEATS_A_LESSON])?;
            let sql = "SELECT id FROM proposals WHERE status = 'superseded' ORDER BY sequence DESC LIMIT -1 OFFSET ?";
            for (id,) in self.rows::<(String,)>(sql, [SUPERSEDED_PROPOSALS])? {
                files::remove(&self.copy_path(&id))?;
                self.execute("DELETE FROM proposals WHERE id = ?", [id])?;
            }
            let oldest: Vec<(i64,)> = self.rows("SELECT id FROM nominations ORDER BY id DESC LIMIT -1 OFFSET ?", [NOMINATIONS])?;
            oldest.iter().try_for_each(|(id,)| self.close_nomination(*id))?;
            Ok(oldest.len())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_go_and_only_once_a_day() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open(home.path()).unwrap();
        let fill = || {
            let numbers =
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 20003)";
            for insert in [
                "runs (data) SELECT '{}'",
                "nominations (session, failures, data) SELECT 's', 0, '{}'",
            ] {
                store.execute(&format!("{numbers} INSERT INTO {insert} FROM n"), []).unwrap();
            }
        };
        fill();
        assert_eq!(store.prune(1).unwrap(), 3);
        assert_eq!(store.value("SELECT min(id) FROM runs", []).unwrap(), Some(4));
        fill();
        assert_eq!(store.prune(1).unwrap(), 0);
    }
}
