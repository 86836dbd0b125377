//! What a session inherits from others.

use std::collections::HashMap;

use super::rows::SessionRow;
use crate::conversation::round::Author;

/// `/new` ends one session and starts the next within this many seconds.
const HANDOVER_SECONDS: f64 = 10.0;

/// Guards against a cycle in damaged data.
const MAX_ANCESTORS: usize = 256;

/// The sessions of one database or export.
#[derive(Debug, Default)]
pub(super) struct Lineage {
    sessions: HashMap<String, SessionRow>,
}

impl Lineage {
    /// Makes a session known.
    pub fn add(&mut self, session: SessionRow) {
        self.sessions.insert(session.id.clone(), session);
    }

    pub fn get(&self, id: &str) -> Option<&SessionRow> {
        self.sessions.get(id)
    }

    fn parent(&self, session: &SessionRow) -> Option<&SessionRow> {
        self.get(session.parent_session_id.as_deref()?)
    }

    /// The directory is not recorded after `/new` or `/branch`, or for a subagent.
    pub fn directory(&self, session: &SessionRow) -> Option<String> {
        let before_new = |next: &SessionRow| {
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
    pub fn author(&self, session: &SessionRow) -> Author {
        let mut ancestors = std::iter::successors(self.parent(session), |next| self.parent(next))
            .take(MAX_ANCESTORS);
        let remote =
            |other: &SessionRow| matches!(other.author(), Author::Remote(_) | Author::Group);
        match session.author() {
            Author::Agent | Author::Person if ancestors.any(remote) => Author::Group,
            author => author,
        }
    }
}
