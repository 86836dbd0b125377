//! The agents' files: where a lesson goes, and how it is written there.

pub(crate) mod change;
pub(crate) mod hosts;
pub(crate) mod project;
