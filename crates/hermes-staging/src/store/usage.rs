//! Counts from the ledger, for telling whether a lesson worked.

use hermes_core::Host;
use hermes_core::artifact::lesson::Quote;
use hermes_core::conversation::round::Millis;
use hermes_core::offline::Sighting;
use rusqlite::params;

use crate::{Error, OsDisk, Stage, Store, same_project};

/// Selects the rounds in which a lesson could have mattered.
#[derive(Debug, Clone, Copy)]
pub struct Activity<'a> {
    /// The agents.
    pub hosts: &'a [Host],
    /// The project's folder, or `None` for all.
    pub project: Option<&'a str>,
    /// Count the runs of this command, rather than rounds.
    pub command: Option<&'a str>,
    /// Only rounds with this mark.
    pub stage: Stage,
}

impl Store {
    /// The time of each selected round, with its number of chances.
    pub fn chances(&self, activity: Activity) -> Result<Vec<(Millis, u32)>, Error> {
        let sql = "SELECT time, coalesce(runs, 1) FROM rounds LEFT JOIN commands ON head = ?3 AND round = key
                   WHERE time IS NOT NULL AND host IN (SELECT value FROM json_each(?1))
                   AND (?2 IS NULL OR project IN (SELECT value FROM json_each(?2)))
                   AND (?3 IS NULL OR runs) AND marks & ?4 != 0 ORDER BY time";
        let hosts = serde_json::to_string(activity.hosts)?;
        let checkouts = activity.project.map(|project| self.checkouts(project)).transpose()?;
        self.rows(sql, params![hosts, checkouts, activity.command, activity.stage as u8])
    }

    /// The folders in the ledger that are checkouts of a project, as a JSON list.
    fn checkouts(&self, project: &str) -> Result<String, Error> {
        let rows: Vec<(String,)> =
            self.rows("SELECT DISTINCT project FROM rounds WHERE project IS NOT NULL", [])?;
        let folders = rows.into_iter().map(|(folder,)| folder);
        let checkouts: Vec<_> =
            folders.filter(|folder| same_project(folder, project, &OsDisk)).collect();
        Ok(serde_json::to_string(&checkouts)?)
    }

    /// How often a skill was loaded, and when last.
    pub fn skill_loads(&self, name: &str) -> Result<(u32, Option<Millis>), Error> {
        // A plugin's skill is loaded as `plugin:name`.
        let sql =
            "SELECT count(DISTINCT round), max(time) FROM skill_loads JOIN rounds ON key = round
                   WHERE name = ?1 OR substr(name, -length(?1) - 1) = ':' || ?1";
        Ok(self.rows(sql, [name])?.pop().unwrap_or_default())
    }

    /// Records that the mistake behind an installed lesson was made again.
    pub fn add_repeat(&self, proposal: &str, quote: &Quote) -> Result<(), Error> {
        let row = [proposal, &quote.place.round.0, &serde_json::to_string(quote)?];
        self.execute("INSERT OR IGNORE INTO repeats VALUES (?, ?, ?)", row)?;
        Ok(())
    }

    /// The repeats recorded for an installed lesson.
    pub fn repeats(&self, proposal: &str) -> Result<Vec<Quote>, Error> {
        self.documents("SELECT data FROM repeats WHERE proposal = ?", [proposal])
    }

    /// Shows every sighting to `visit`, without holding them all.
    pub fn each_sighting(&self, mut visit: impl FnMut(Sighting)) -> Result<(), Error> {
        let mut statement = self.db.prepare("SELECT data FROM sightings")?;
        for json in statement.query_map([], |row| row.get::<_, String>(0))? {
            visit(serde_json::from_str(&json?)?);
        }
        Ok(())
    }
}
