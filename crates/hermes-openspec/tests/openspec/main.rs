//! The crate as a host uses it. Tests marked `ignore` run the CLI that `OPENSPEC_BIN` names.

// Helpers may panic as freely as the tests that call them.
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod arguments;
mod changes;
#[cfg(unix)]
mod discovery;
mod ideas;
#[cfg(unix)]
mod links;
#[cfg(unix)]
mod passthrough;
mod real_cli;
mod skills;
mod specs;
mod support;
#[cfg(unix)]
mod sync;
mod tasks;
