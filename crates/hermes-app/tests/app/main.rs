//! The calls as the bindings make them, and the types that are generated for those.
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests fail by panicking")]

mod chat;
mod generated;
mod languages;
