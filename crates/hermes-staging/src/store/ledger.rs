//! What has been read and analysed, and what waits for more evidence or for the second pass.

use std::collections::BTreeMap;

use hermes_core::artifact::lesson::Place;
use hermes_core::conversation::round::{Millis, RoundKey, Session};
use hermes_core::evidence::group::Nomination;
use hermes_core::offline::Sighting;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::{Error, Store};

/// A nomination whose extraction failed this often is given up.
const MAX_FAILURES: u32 = 3;

/// An analysis that is done with a round. Extraction's mark is that the nomination is gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Its commands, skill loads and sightings are recorded.
    Observed = 1,
    /// Its sightings count towards offline findings.
    Offline = 2,
    /// A model has scanned it.
    Scanned = 4,
}

/// What a round did, for measuring impact.
#[derive(Debug, Clone)]
pub struct Observed {
    /// The round.
    pub place: Place,
    /// How often each command ran, by its head.
    pub commands: BTreeMap<String, u32>,
    /// The skills that were loaded.
    pub skills: Vec<String>,
}

/// A source as it was when it was last read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SourceState {
    /// Changes whenever the source or its parser does.
    pub stamp: String,
    /// The sessions in it.
    pub sessions: Vec<SessionState>,
}

/// Enough about a session to tell, without reading it, whether a run needs it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SessionState {
    /// The session.
    pub session: Session,
    /// The time of its last message.
    pub last_active: Option<Millis>,
    /// How many rounds it has.
    pub rounds: usize,
    /// The marks that all of its rounds have.
    pub settled: Vec<Stage>,
}

/// What a person typed in a round, in short.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The round.
    pub round: RoundKey,
    /// When it was opened.
    pub time: Option<Millis>,
    /// Its position in the session.
    pub index: usize,
    /// The redacted words.
    pub text: String,
    /// The round's score, for choosing when not all turns fit.
    pub score: f64,
}

pub(crate) fn session_key(place: &Place) -> String {
    format!("{} {}", place.host, place.session)
}

impl Store {
    /// Whether an analysis is done with a round.
    pub fn has_passed(&self, round: &RoundKey, stage: Stage) -> Result<bool, Error> {
        let marks: Option<u8> = self.value("SELECT marks FROM rounds WHERE key = ?", [&round.0])?;
        Ok(marks.is_some_and(|marks| marks & stage as u8 != 0))
    }

    /// Marks an observed round. False if it had the mark already.
    pub fn pass(&self, round: &RoundKey, stage: Stage) -> Result<bool, Error> {
        let sql = "UPDATE rounds SET marks = marks | ?2 WHERE key = ?1 AND marks & ?2 = 0";
        Ok(self.execute(sql, params![round.0, stage as u8])? == 1)
    }

    /// Enters a round in the ledger, unless it is there.
    pub fn observe(&self, Observed { place, commands, skills }: &Observed) -> Result<(), Error> {
        let key = &place.round.0;
        let row = params![key, Stage::Observed as u8, place.time, place.host.name(), place.project];
        if self.execute("INSERT OR IGNORE INTO rounds VALUES (?, ?, ?, ?, ?)", row)? == 0 {
            return Ok(());
        }
        for (head, runs) in commands {
            self.execute("INSERT INTO commands VALUES (?, ?, ?)", params![head, key, runs])?;
        }
        for name in skills {
            self.execute("INSERT OR IGNORE INTO skill_loads VALUES (?, ?)", [name, key])?;
        }
        Ok(())
    }

    /// How each source was when it was last read.
    pub fn sources(
        &self,
        names: impl Iterator<Item = String>,
    ) -> Result<Vec<Option<SourceState>>, Error> {
        // Without a transaction, each query would lock and check the file anew.
        let _reading = self.db.unchecked_transaction()?;
        let sql = "SELECT data FROM sources WHERE name = ?";
        names.map(|name| Ok(self.documents(sql, [name])?.pop())).collect()
    }

    /// Records how a source is.
    pub fn save_source(&self, name: &str, state: &SourceState) -> Result<(), Error> {
        self.execute(
            "INSERT OR REPLACE INTO sources VALUES (?, ?)",
            [name, &serde_json::to_string(state)?],
        )?;
        Ok(())
    }

    /// Stores a sighting once. It is fresh again if its own session, or a later word, has changed it.
    pub fn save_sighting(&self, sighting: &Sighting) -> Result<(), Error> {
        let place = &sighting.place;
        let data = serde_json::to_string(sighting)?;
        let row = params![
            sighting.signature,
            place.round.0,
            session_key(place),
            place.time,
            sighting.stands_alone(),
            data,
            sighting.void
        ];
        let sql = "INSERT INTO sightings VALUES (?1, ?2, ?3, ?4, ?5, 1, ?6)
                   ON CONFLICT DO UPDATE SET session = ?3, alone = ?5, fresh = 1, data = ?6
                   WHERE data != ?6 AND (session = ?3 OR ?7)";
        self.execute(sql, row)?;
        Ok(())
    }

    /// Whether any sighting has yet to be weighed.
    pub fn has_fresh_sightings(&self) -> Result<bool, Error> {
        Ok(self.value::<u8>("SELECT 1 FROM sightings WHERE fresh", [])?.is_some())
    }

    /// The latest sightings of each signature that has a fresh one and may make a finding.
    /// They are no longer fresh afterwards.
    pub fn take_sightings(&self, per_signature: usize) -> Result<Vec<Vec<Sighting>>, Error> {
        let counted =
            format!("JOIN rounds ON key = round AND marks & {} != 0", Stage::Offline as u8);
        let signatures: Vec<(String,)> = self.rows(
            &format!(
                "SELECT signature FROM sightings {counted} WHERE signature IN (SELECT signature FROM sightings {counted} WHERE fresh)
                 GROUP BY signature HAVING max(alone) OR count(DISTINCT session) > 1 ORDER BY min(sightings.rowid)"
            ),
            [],
        )?;
        let latest = format!(
            "SELECT data FROM sightings {counted} WHERE signature = ? ORDER BY sightings.time DESC, sightings.rowid DESC LIMIT {per_signature}"
        );
        let mut groups = Vec::new();
        for (signature,) in signatures {
            let mut group: Vec<Sighting> = self.documents(&latest, [signature])?;
            group.reverse();
            groups.push(group);
        }
        let weighed =
            format!("(SELECT marks FROM rounds WHERE key = round) & {} != 0", Stage::Offline as u8);
        self.execute(&format!("UPDATE sightings SET fresh = 0 WHERE fresh AND {weighed}"), [])?;
        Ok(groups)
    }

    /// Keeps a nomination until it is extracted.
    pub fn nominate(&self, nomination: &Nomination) -> Result<(), Error> {
        let row = [session_key(&nomination.place), serde_json::to_string(nomination)?];
        self.execute("INSERT INTO nominations (session, failures, data) VALUES (?, 0, ?)", row)?;
        Ok(())
    }

    /// The nominations that await extraction, with their ids.
    pub fn nominations(&self) -> Result<Vec<(i64, Nomination)>, Error> {
        let rows: Vec<(i64, String)> =
            self.rows("SELECT id, data FROM nominations ORDER BY id", [])?;
        rows.into_iter().map(|(id, json)| Ok((id, serde_json::from_str(&json)?))).collect()
    }

    /// Marks a nomination as extracted, by forgetting it.
    pub fn close_nomination(&self, id: i64) -> Result<(), Error> {
        let session: Option<String> =
            self.value("DELETE FROM nominations WHERE id = ? RETURNING session", [id])?;
        let sql = "DELETE FROM turns WHERE session = ?1 AND NOT EXISTS (SELECT 1 FROM nominations WHERE session = ?1)";
        self.execute(sql, [session])?;
        Ok(())
    }

    /// Counts a failed extraction, and gives the nomination up after several. True if it did.
    pub fn fail_nomination(&self, id: i64) -> Result<bool, Error> {
        let sql = "UPDATE nominations SET failures = failures + 1 WHERE id = ? RETURNING failures";
        let hopeless =
            self.value::<u32>(sql, [id])?.is_some_and(|failures| failures >= MAX_FAILURES);
        if hopeless {
            self.close_nomination(id)?;
        }
        Ok(hopeless)
    }

    /// Stores the turns of the session at `place`, if a nomination from it waits.
    pub fn save_turns(&self, place: &Place, turns: &[Turn]) -> Result<(), Error> {
        let sql = "INSERT OR REPLACE INTO turns SELECT ?1, ?2 WHERE EXISTS (SELECT 1 FROM nominations WHERE session = ?1)";
        self.execute(sql, [session_key(place), serde_json::to_string(turns)?])?;
        Ok(())
    }

    /// The turns of the session at `place`.
    pub fn turns(&self, place: &Place) -> Result<Vec<Turn>, Error> {
        Ok(self
            .documents("SELECT data FROM turns WHERE session = ?", [session_key(place)])?
            .pop()
            .unwrap_or_default())
    }
}
