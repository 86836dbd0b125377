//! The command as its users run it, each test in a temporary home.
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests fail by panicking")]

mod agents;
mod audit;
mod batch;
mod checks;
mod conflicts;
mod drift;
mod edits;
#[cfg(target_os = "linux")]
mod faults;
mod history;
mod hooks;
mod impact;
mod install;
mod lessons;
mod loading;
mod model;
mod offline;
mod queue;
mod reach;
mod reading;
mod release;
mod sandbox;
mod scripted;
mod setup;
mod speakers;
mod state;
mod surface;
mod survey;
mod triggers;
#[cfg(unix)]
mod tutorial;
