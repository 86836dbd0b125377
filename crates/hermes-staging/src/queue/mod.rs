//! The review queue: the database and the staging folders, locked and brought into step.

pub(crate) mod admit;
pub(crate) mod approve;
pub(crate) mod catalog;
pub(crate) mod compare;
pub(crate) mod conflict;
pub(crate) mod decide;
pub(crate) mod draft;
pub(crate) mod edit;
pub(crate) mod proposal;
pub(crate) mod record;
pub(crate) mod repeat;

use std::cmp::Reverse;

use hermes_core::conversation::round::Millis;

use crate::files::Lock;
use crate::queue::record::{Record, Unwritten};
use crate::{Error, HostFolders, Status, Store};

/// The settings that bound the queue.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// How many proposals are staged at once.
    pub pending: usize,
    /// The tokens of our rules in one prompt above which approval warns.
    pub rule_tokens: u64,
}

/// Exclusive access to the proposals. Hold it briefly: every other front waits.
pub struct Queue<'a> {
    pub(crate) store: &'a Store,
    pub(crate) folders: &'a HostFolders,
    pub(crate) limits: Limits,
    pub(crate) now: Millis,
    /// What was found amiss and mended, for the person to hear about.
    pub notices: Vec<String>,
    _lock: Lock,
}

impl<'a> Queue<'a> {
    /// Takes the lock, finishes what an earlier process left undone, and notices deleted folders.
    pub fn open(
        store: &'a Store,
        folders: &'a HostFolders,
        limits: Limits,
        now: Millis,
    ) -> Result<Self, Error> {
        let lock = Lock::wait(&store.home.join("queue.lock"))?;
        let mut queue = Self { store, folders, limits, now, notices: Vec::new(), _lock: lock };
        queue.finish_decisions()?;
        queue.adopt_orphans()?;
        queue.write_folders()?;
        queue.inspect_folders()?;
        Ok(queue)
    }

    /// Fills the free places with the strongest waiting proposals, and writes their folders.
    pub fn fill(&self) -> Result<(), Error> {
        let room = self.limits.pending.saturating_sub(self.count(Status::Pending)?);
        if room > 0 && self.count(Status::Waiting)? > 0 {
            let mut waiting = self.store.records_with(Status::Waiting)?;
            waiting.sort_by_cached_key(|record| Reverse(record.strength()));
            self.store.atomically(|| {
                let mut next = waiting.into_iter().take(room);
                next.try_for_each(|record| {
                    self.store
                        .save(&Record { status: Status::Pending, ..record }, Unwritten::Folder)
                })
            })?;
        }
        self.write_folders()
    }

    /// How many proposals have a status.
    pub fn count(&self, status: Status) -> Result<usize, Error> {
        let count: Option<u32> = self
            .store
            .value("SELECT count(*) FROM proposals WHERE status = ?", [status.to_string()])?;
        Ok(count.unwrap_or_default() as usize)
    }

    /// The staged proposals, strongest evidence first.
    pub fn pending(&self) -> Result<Vec<Record>, Error> {
        let mut pending = self.store.records_with(Status::Pending)?;
        pending.sort_by_cached_key(|record| Reverse(record.strength()));
        Ok(pending)
    }
}
