//! The hermes-reflect state database, review queue and installer.
//!
//! An internal layer: programs depend on `hermes-reflect`, which alone is a stable interface.
//!
//! Every change follows one pattern: results and intended writes are committed together, files are
//! then replaced by rename, and [`Queue::open`] finishes whatever a killed process left undone.

mod admit;
mod approve;
mod change;
mod compare;
mod conflict;
mod decide;
mod draft;
mod edit;
mod error;
mod files;
mod folder;
mod hosts;
mod journal;
mod known;
mod ledger;
mod project;
mod proposal;
mod queue;
mod record;
mod repeat;
mod runs;
mod store;
mod usage;

pub use admit::{Admission, Batch, Candidate};
pub use approve::Approval;
pub use decide::Decision;
pub use error::Error;
pub use files::{Lock, read_text, write as write_file};
pub use hosts::HostFolders;
pub use known::{Known, Library, Origin};
pub use ledger::{Mark, Observed, SessionState, SourceState, Turn};
pub use project::same_project;
pub use proposal::{Conflict, Evidence, Proposal, Status};
pub use queue::{Limits, Queue};
pub use record::{Installation, Record};
pub use runs::Run;
pub use store::Store;
pub use usage::Activity;
