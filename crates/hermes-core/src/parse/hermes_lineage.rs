//! Hermes Agent copies rows when it compacts or branches, and gives the copies new ids and times.
//! This module tells the copies from the originals, and what a session inherits from others.

use std::collections::HashMap;

use super::hermes::{HermesRow, HermesSession, millis};
use crate::round::{Author, Millis};
use crate::text::fingerprint;

/// Copies are inserted in one burst; no person or model answers this fast.
const BURST: Millis = 100;

/// A row that repeats an earlier one still belongs to a burst after a pause this long.
const SLOW_BURST: Millis = 5_000;

/// `/new` ends one session and starts the next within this many seconds.
const HANDOVER_SECONDS: f64 = 10.0;

/// Guards against a cycle in damaged data.
const MAX_ANCESTORS: usize = 256;

/// The sessions of one database or export.
#[derive(Debug, Default)]
pub struct HermesLineage {
    sessions: HashMap<String, HermesSession>,
}

impl HermesLineage {
    /// Makes a session known.
    pub fn add(&mut self, session: HermesSession) {
        self.sessions.insert(session.id.clone(), session);
    }

    pub(super) fn get(&self, id: &str) -> Option<&HermesSession> {
        self.sessions.get(id)
    }

    fn parent(&self, session: &HermesSession) -> Option<&HermesSession> {
        self.get(session.parent_session_id.as_deref()?)
    }

    /// The directory is not recorded after `/new` or `/branch`, or for a subagent.
    pub(super) fn directory(&self, session: &HermesSession) -> Option<String> {
        let before_new = |next: &HermesSession| {
            let started = next.started_at?;
            self.sessions.values().find(|earlier| {
                earlier.id != next.id
                    && earlier.source == next.source
                    && earlier.end_reason.as_deref() == Some("new_session")
                    && earlier.ended_at.is_some_and(|end| (started - end).abs() < HANDOVER_SECONDS)
                    && earlier.started_at < Some(started)
            })
        };
        std::iter::successors(Some(session), |next| self.parent(next).or_else(|| before_new(next)))
            .take(MAX_ANCESTORS)
            .find_map(|ancestor| ancestor.cwd.clone())
    }

    /// Work done for someone in a gateway is theirs, however far it was delegated.
    pub(super) fn author(&self, session: &HermesSession) -> Author {
        let mut ancestors = std::iter::successors(self.parent(session), |next| self.parent(next))
            .take(MAX_ANCESTORS);
        let remote =
            |other: &HermesSession| matches!(other.author(), Author::Remote(_) | Author::Group);
        match session.author() {
            Author::Agent | Author::Person if ancestors.any(remote) => Author::Group,
            author => author,
        }
    }
}

/// What is needed of a row to recognise a copy of it.
#[derive(Debug)]
pub(super) struct Mark {
    identity: String,
    time: Millis,
    summary: bool,
    undone: bool,
}

pub(super) fn marks(rows: &[HermesRow]) -> Vec<Mark> {
    let mark = |row: &HermesRow| {
        // Compaction may shorten a copy's text, but keeps its call ids.
        let calls: String = row.calls().iter().map(|call| call["id"].to_string()).collect();
        let ids = row.tool_call_id.clone().unwrap_or(calls);
        let content = if ids.is_empty() { row.text() } else { ids };
        Mark {
            identity: fingerprint(&[&row.role, content.trim()]),
            time: millis(row.timestamp).unwrap_or_default(),
            summary: row.is_summary(),
            undone: row.is_undone(),
        }
    };
    rows.iter().map(mark).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Original,
    /// Copied by a branch from a row that we do not have.
    Inherited,
    /// Undone, or a copy of a row that is read elsewhere.
    Omitted,
}

/// The standing of each of a session's rows.
pub(super) fn standings(session: &HermesSession, rows: &[Mark], parent: &[Mark]) -> Vec<Standing> {
    let mut standings: Vec<_> = rows
        .iter()
        .map(|row| if row.undone { Standing::Omitted } else { Standing::Original })
        .collect();
    let started = millis(session.started_at).unwrap_or(Millis::MAX);
    let inherited =
        || parent.iter().filter(|row| !row.undone && row.time <= started.saturating_add(BURST));
    let mut done = 0;
    if session.copied_from().is_some() && !rows.is_empty() {
        done = omit_copies(rows, 0, inherited(), Standing::Inherited, &mut standings);
    }
    while let Some(summary) = (done..rows.len()).find(|&index| rows[index].summary) {
        let mut start = summary;
        while start > done {
            let row = &rows[start - 1];
            let repeats =
                || rows[..start - 1].iter().any(|earlier| earlier.identity == row.identity);
            if !continues_burst(row, &rows[start], repeats) {
                break;
            }
            start -= 1;
        }
        let originals = inherited().chain(rows[..start].iter().filter(|row| !row.undone));
        done = omit_copies(rows, start, originals, Standing::Original, &mut standings)
            .max(summary + 1);
    }
    standings
}

fn continues_burst(earlier: &Mark, later: &Mark, repeats: impl FnOnce() -> bool) -> bool {
    let pause = later.time.saturating_sub(earlier.time);
    pause <= BURST || (pause <= SLOW_BURST && repeats())
}

/// Omits the copies in the burst that begins at `start`, and returns where the burst ends.
fn omit_copies<'a>(
    rows: &[Mark],
    start: usize,
    originals: impl Iterator<Item = &'a Mark>,
    unmatched: Standing,
    standings: &mut [Standing],
) -> usize {
    let mut uncopied: HashMap<&str, usize> = HashMap::new();
    for original in originals {
        *uncopied.entry(&original.identity).or_default() += 1;
    }
    for (index, row) in rows.iter().enumerate().skip(start) {
        let original = uncopied.get_mut(row.identity.as_str()).filter(|left| **left > 0);
        let repeats = row.summary || original.is_some();
        if index > start && !continues_burst(&rows[index - 1], row, || repeats) {
            return index;
        }
        match original {
            Some(left) => (*left, standings[index]) = (*left - 1, Standing::Omitted),
            None if !row.undone => standings[index] = unmatched,
            None => {}
        }
    }
    rows.len()
}
