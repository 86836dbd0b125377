//! What was said and done in a conversation, whichever agent recorded it.

pub mod attempt;
pub mod cues;
pub mod round;
pub mod speech;
pub mod template;
