//! What a model is shown of a conversation, and the checks on what it makes of that.

pub mod check;
pub mod excerpt;
pub mod group;
