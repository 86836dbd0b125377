//! Counts from the ledger, for telling whether a lesson worked.

use std::collections::HashMap;

use hermes_core::artifact::lesson::Quote;
use hermes_core::conversation::round::Millis;
use hermes_core::offline::Sighting;

use crate::{Error, Store};

impl Store {
    /// How often each skill was loaded, and when last. A plugin's is loaded as `plugin:name`.
    pub fn skill_loads(&self) -> Result<HashMap<String, (u32, Option<Millis>)>, Error> {
        let sql = "SELECT substr(name, instr(name, ':') + 1), count(DISTINCT round), max(time)
                   FROM skill_loads JOIN rounds ON key = round GROUP BY 1";
        Ok(self
            .rows(sql, [])?
            .into_iter()
            .map(|(name, loads, last)| (name, (loads, last)))
            .collect())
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
        self.each_row("SELECT data FROM sightings", [], |(json,): (String,)| {
            visit(serde_json::from_str(&json)?);
            Ok(())
        })
    }
}
