//! The hermes-reflect state database, review queue and installer.
//!
//! An internal layer: programs depend on `hermes-reflect`, which alone is a stable interface.
//!
//! Every change follows one pattern: results and intended writes are committed together, files are
//! then replaced by rename, and [`Queue::open`] finishes whatever a killed process left undone.

mod error;
mod files;
mod install;
mod queue;
mod store;

pub use error::Error;
pub use files::{Lock, OsDisk, write as write_file};
use hermes_core::hosts::HostFolders;
pub use install::hosts::Places;
pub use install::project::same_project;
pub use queue::admit::{Admission, Batch, Candidate};
pub use queue::approve::Approval;
pub use queue::catalog::{Catalog, Existing, Origin};
pub use queue::decide::Decision;
pub use queue::proposal::{Conflict, Evidence, Proposal, Status};
pub use queue::record::{Installation, Record};
pub use queue::{Limits, Queue};
pub use store::Store;
pub use store::ledger::{Observed, SessionState, SourceState, Stage, Turn};
pub use store::runs::Run;
pub use store::usage::Activity;
