//! The hermes-reflect state database, review queue and installer.
//!
//! An internal layer: programs depend on `hermes-reflect`, which alone is a stable interface.
//!
//! `queue` works out what an event changes, from the proposals and the agents' files, and does no
//! I/O. `install` knows what the agents load. `store` carries the changes out, all or none.

mod access;
mod armed;
mod error;
mod files;
mod install;
#[cfg(test)]
mod model_test;
mod notes;
mod queue;
mod store;

pub use access::Queue;
pub use armed::Armed;
pub use error::Error;
pub use files::{Lock, OsDisk, create_private_dir, remove as remove_file, write as write_file};
pub use install::project::{can_be_project, checkout_of, main_checkout, same_project};
pub use notes::{read_note, update_note};
pub use queue::admit::{Admission, Batch, Candidate, Findings};
pub use queue::approve::Approval;
pub use queue::audit::{Flaw, FlawKind, Inspection, PromptCost, Statement};
pub use queue::author::NewLesson;
pub use queue::catalog::{Existing, Origin, Topic};
pub use queue::dropped::DropReason;
pub use queue::lessons::{InForce, Lesson, LessonQuery, LessonState};
pub use queue::proposal::{Conflict, Evidence, Proposal, Status};
pub use queue::record::{Installation, Record, Source};
pub use queue::subjects::Subject;
pub use queue::{Context, Decision, DefaultHosts, Event, Limits};
pub use store::Store;
pub use store::chances::{Activity, Chances};
pub use store::ledger::{Observed, SessionState, SourceState, Stage, Turn};
pub use store::retractions::{Reread, Retraction};
pub use store::runs::Run;
