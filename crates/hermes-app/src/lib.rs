//! What the command and the plugins share: their surroundings, typed calls, and the text of results.
//!
//! An internal layer: programs depend on `hermes-reflect`, which alone is a stable interface.

mod api;
mod calls;
mod chat;
mod failure;
pub mod hermes;
pub mod hook;
pub mod notify;
pub mod opencode;
mod openspec;
pub mod render;
pub mod setup;
mod surroundings;
pub mod triggers;
pub mod watch;

pub use crate::calls::{Answer, Signature, call, signatures};
pub use crate::failure::Failure;
pub use crate::openspec::synced_skills;
pub use crate::surroundings::{Package, Surroundings};
