//! Notices when an agent has come to write what its parser does not understand.

use std::collections::BTreeSet;

use crate::conversation::outcome::did_not_end;
use crate::conversation::round::{Action, Outcome, Round};
use crate::hosts::{Host, agent};
use crate::text::{clean, headline};

/// Agents add kinds of bookkeeping all the time, so a few unknown records mean nothing.
const MIN_UNKNOWN_RECORDS: usize = 2;
const MIN_UNKNOWN_OUTCOMES: usize = 3;
const NAMED_KINDS: usize = 3;

/// How much of a session was not understood.
#[derive(Default)]
pub(crate) struct Drift {
    /// The version of the agent that wrote it.
    pub version: Option<String>,
    /// Whether its agent never records how a command ended.
    pub lacks_results: bool,
    records: usize,
    unknown_records: usize,
    unknown_kinds: BTreeSet<String>,
    commands: usize,
    unknown_outcomes: usize,
}

impl Drift {
    pub fn count_record(&mut self, kind: &str, is_known: bool) {
        self.records += 1;
        if !is_known {
            self.unknown_records += 1;
            if self.unknown_kinds.len() < NAMED_KINDS {
                self.unknown_kinds.insert(format!("`{}`", headline(&clean(kind), 40)));
            }
        }
    }

    pub(super) fn count_outcomes(&mut self, round: &Round) {
        for call in round.tools.iter().filter(|call| round.finished && call.action == Action::Shell)
        {
            self.commands += 1;
            self.unknown_outcomes +=
                usize::from(call.outcome == Outcome::Unknown && !did_not_end(&call.output));
        }
    }

    /// A sentence on it, if it is a third of the records or half of the commands.
    pub(super) fn describe(&self, host: Host) -> Option<String> {
        let Self { records, unknown_records, commands, unknown_outcomes, .. } = *self;
        let mut parts = Vec::new();
        if unknown_records >= MIN_UNKNOWN_RECORDS && unknown_records * 3 >= records {
            let kinds = Vec::from_iter(self.unknown_kinds.iter().cloned()).join(", ");
            parts.push(format!(
                "{unknown_records} of {records} records are of an unknown type ({kinds})"
            ));
        }
        if !self.lacks_results
            && unknown_outcomes >= MIN_UNKNOWN_OUTCOMES
            && unknown_outcomes * 2 >= commands
        {
            parts
                .push(format!("{unknown_outcomes} of {commands} commands have an unknown outcome"));
        }
        let version = self.version.as_ref().map(|version| headline(&clean(version), 40));
        let (title, version) =
            (agent(host).title, version.unwrap_or_else(|| "of an unrecorded version".to_owned()));
        (!parts.is_empty()).then(|| {
            format!("{}, so lessons may be missed. {title} {version} wrote it; a newer hermes-reflect may read more", parts.join(" and "))
        })
    }
}
