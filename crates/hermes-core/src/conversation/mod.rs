//! What was said and done in a conversation, whichever agent recorded it.

pub mod attempt;
pub mod cues;
pub(crate) mod markup;
pub(crate) mod outcome;
pub mod round;
pub mod speech;
pub mod template;
