//! Lessons, and the files that they are written into.

pub mod lesson;
pub mod outline;
pub mod rules;
pub mod safety;
pub mod skill;
