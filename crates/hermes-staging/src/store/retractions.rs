//! Takes out of the ledger what a session, read again, no longer holds.

use std::collections::HashSet;

use hermes_core::conversation::round::{RoundKey, Session};
use hermes_core::offline::Sighting;
use rusqlite::params;

use crate::{Error, Store};

/// Which rounds of a session stand.
#[derive(Debug, Clone, Default)]
pub struct Reread {
    /// Those that were read.
    pub live: HashSet<RoundKey>,
    /// Those that were undone.
    pub undone: HashSet<RoundKey>,
    /// Whether any other round of the session is gone too.
    pub is_whole: bool,
}

/// Evidence that no longer holds.
#[derive(Debug, Clone)]
pub struct Retraction {
    /// The agent and the session's id.
    pub(crate) session: String,
    pub(crate) round: RoundKey,
    /// If the round stands, the offline sighting that is no longer made in it.
    pub(crate) signature: Option<String>,
}

impl Store {
    /// Forgets what came from rounds that are gone, and the sightings that are not among `current`.
    /// The rounds keep their marks, since they have been paid for.
    pub fn retract(
        &self,
        session: &Session,
        rounds: &Reread,
        current: &[Sighting],
    ) -> Result<(), Error> {
        let session = format!("{} {}", session.host, session.id);
        let is_gone = |round: &RoundKey| {
            rounds.undone.contains(round) || (rounds.is_whole && !rounds.live.contains(round))
        };
        let note = |round: &RoundKey, signature: Option<&str>| {
            self.execute(
                "INSERT INTO retractions VALUES (?, ?, ?)",
                params![session, round.0, signature],
            )
        };
        let current: HashSet<_> =
            current.iter().map(|seen| (&*seen.signature, &seen.place.round)).collect();
        let sql = "SELECT signature, round FROM sightings WHERE session = ?";
        for (signature, round) in self.rows::<(String, String)>(sql, [&session])? {
            let round = RoundKey(round);
            if is_gone(&round)
                || (rounds.live.contains(&round) && !current.contains(&(&*signature, &round)))
            {
                self.execute(
                    "DELETE FROM sightings WHERE signature = ? AND round = ?",
                    [&signature, &round.0],
                )?;
                // The others may still make a finding.
                self.execute("UPDATE sightings SET fresh = 1 WHERE signature = ?", [&signature])?;
                note(&round, Some(&signature))?;
            }
        }
        let sql = "SELECT id, data ->> '$.place.round' FROM nominations WHERE session = ?";
        for (id, round) in self.rows::<(i64, String)>(sql, [&session])? {
            if is_gone(&RoundKey(round)) {
                self.close_nomination(id)?;
            }
        }
        let quoted =
            self.rows::<(String,)>("SELECT round FROM quoted WHERE session = ?", [&session])?;
        for round in quoted.into_iter().map(|(round,)| RoundKey(round)).filter(is_gone) {
            self.execute(
                "DELETE FROM quoted WHERE session = ? AND round = ?",
                [&session, &round.0],
            )?;
            note(&round, None)?;
        }
        Ok(())
    }

    /// The retractions that no proposal has been checked against. They are forgotten afterwards.
    pub fn take_retractions(&self) -> Result<Vec<Retraction>, Error> {
        let rows: Vec<(String, String, Option<String>)> =
            self.rows("DELETE FROM retractions RETURNING *", [])?;
        Ok(rows
            .into_iter()
            .map(|(session, round, signature)| Retraction {
                session,
                round: RoundKey(round),
                signature,
            })
            .collect())
    }
}
