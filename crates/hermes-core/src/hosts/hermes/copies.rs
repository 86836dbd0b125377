//! Hermes Agent copies rows when it compacts or branches, and gives the copies new ids and times.
//! This module tells the copies from the originals.

use std::collections::HashMap;

use super::rows::{MessageRow, SessionRow, millis};
use crate::conversation::round::Millis;
use crate::text::fingerprint;

/// Copies are inserted in one burst; no person or model answers this fast.
const BURST: Millis = 100;

/// A row that repeats an earlier one still belongs to a burst after a pause this long.
const SLOW_BURST: Millis = 5_000;

/// What is needed of a row to recognise a copy of it.
#[derive(Debug)]
pub(super) struct RowPrint {
    identity: String,
    time: Millis,
    summary: bool,
    undone: bool,
    pub goals: Vec<String>,
}

pub(super) fn prints(rows: &[MessageRow]) -> Vec<RowPrint> {
    let print = |row: &MessageRow| {
        // Compaction may shorten a copy's text, but keeps its call ids.
        let calls: String = row.calls().iter().map(|call| call["id"].to_string()).collect();
        let ids = row.tool_call_id.clone().unwrap_or(calls);
        let content = if ids.is_empty() { row.text() } else { ids };
        RowPrint {
            identity: fingerprint(&[&row.role, content.trim()]),
            time: millis(row.timestamp).unwrap_or_default(),
            summary: row.is_summary(),
            undone: row.is_undone(),
            goals: row.delegated_goals(),
        }
    };
    rows.iter().map(print).collect()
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
pub(super) fn standings(
    session: &SessionRow,
    rows: &[RowPrint],
    parent: &[RowPrint],
) -> Vec<Standing> {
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

fn continues_burst(earlier: &RowPrint, later: &RowPrint, repeats: impl FnOnce() -> bool) -> bool {
    let pause = later.time.saturating_sub(earlier.time);
    pause <= BURST || (pause <= SLOW_BURST && repeats())
}

/// Omits the copies in the burst that begins at `start`, and returns where the burst ends.
fn omit_copies<'a>(
    rows: &[RowPrint],
    start: usize,
    originals: impl Iterator<Item = &'a RowPrint>,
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
