//! Read-only access to a host's SQLite database, through a driver that the caller supplies.

use std::path::Path;

use serde_json::Value;

/// Any error of a [`HostDb`].
pub type DriverError = Box<dyn std::error::Error + Send + Sync>;

/// A host's own SQLite driver.
///
/// Code that runs inside a host must lend one. Opening the host's database with a second copy of
/// SQLite, or just opening and closing the file, drops the host's locks and can lose its messages.
pub trait HostDb: Send + Sync {
    /// Runs one read-only query with positional parameters, and gives its rows. Values are null,
    /// numbers and text. It is called from worker threads, and asks for small pages.
    ///
    /// An error's text must include SQLite's own message, which tells a file that is not a
    /// database from one that cannot be read.
    fn query(
        &self,
        database: &Path,
        sql: &str,
        parameters: &[Value],
    ) -> Result<Vec<Vec<Value>>, DriverError>;
}

/// One database behind a driver.
#[derive(Clone, Copy)]
pub struct Database<'a> {
    /// What runs the queries.
    pub driver: &'a dyn HostDb,
    /// The file.
    pub path: &'a Path,
}

impl Database<'_> {
    /// The rows of a query, each with exactly `N` values.
    pub fn rows<const N: usize>(
        &self,
        sql: &str,
        parameters: &[Value],
    ) -> Result<Vec<[Value; N]>, String> {
        let rows =
            self.driver.query(self.path, sql, parameters).map_err(|error| error.to_string())?;
        rows.into_iter()
            .map(|row| {
                row.try_into().map_err(|_| "the driver gave a row of the wrong width".to_owned())
            })
            .collect()
    }

    /// The rows of an ordered query, asked for `page` at a time.
    ///
    /// Its parameters are the `fixed` ones and then the key that rows must come after: `start` for
    /// the first page, and then the first columns of the last row.
    pub fn paged<const N: usize>(
        self,
        sql: &str,
        page: usize,
        fixed: &[Value],
        start: &[Value],
    ) -> impl Iterator<Item = Result<[Value; N], String>> {
        let (sql, key_length) = (format!("{sql} LIMIT {page}"), start.len());
        let mut after = Some(start.to_vec());
        let pages =
            std::iter::from_fn(move || {
                let key = after.take()?;
                let rows = self.rows::<N>(&sql, &[fixed, &key].concat()).and_then(|rows| {
                    let last = rows.last().filter(|_| rows.len() == page);
                    match last.map(|row| &row[..key_length]) {
                        Some(next) if next == key => {
                            Err("unknown schema: its ids cannot be paged through".to_owned())
                        }
                        next => {
                            after = next.map(<[_]>::to_vec);
                            Ok(rows)
                        }
                    }
                });
                Some(rows.map_or_else(
                    |error| vec![Err(error)],
                    |rows| rows.into_iter().map(Ok).collect(),
                ))
            });
        pages.flatten()
    }

    /// The names of its tables.
    pub fn tables(&self) -> Result<Vec<String>, String> {
        self.names("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name", &[])
    }

    fn names(&self, sql: &str, parameters: &[Value]) -> Result<Vec<String>, String> {
        Ok(self
            .rows::<1>(sql, parameters)?
            .iter()
            .filter_map(|[name]| name.as_str().map(str::to_owned))
            .collect())
    }

    /// A select list of the `required` columns and then the `optional` ones, which other versions
    /// of the host may lack and which then read as null.
    pub fn select_list(
        &self,
        table: &str,
        required: &[&str],
        optional: &[&str],
    ) -> Result<String, String> {
        let columns = self.names("SELECT name FROM pragma_table_info(?)", &[table.into()])?;
        let has = |name: &str| columns.iter().any(|column| column == name);
        if let Some(missing) = required.iter().find(|name| !has(name)) {
            return Err(format!(
                "unknown schema: the table `{table}` has no column `{missing}`; a newer hermes-reflect may read it"
            ));
        }
        Ok(required
            .iter()
            .chain(optional)
            .map(|name| if has(name) { name } else { "NULL" })
            .collect::<Vec<_>>()
            .join(", "))
    }
}
