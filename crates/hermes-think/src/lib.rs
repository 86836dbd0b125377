//! The `deep_think` scratchpad tool and its trace.
//!
//! A host registers the tool with [`NAME`], [`DESCRIPTION`] and [`parameters`], adds [`GUIDANCE`]
//! to its system prompt, and passes each invocation to [`call`]. [`read`] and [`Follower`] give
//! the thoughts back.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let trace = folder.path().join(hermes_think::TRACE_FILE_NAME);
//! let arguments = r#"{"thought": "Migrate before deploying.", "phase": "plan"}"#;
//! let answer = hermes_think::call(arguments, &trace, Some("ses_1"), jiff::Timestamp::now())?;
//!
//! assert_eq!(answer.to_string(), "Thought recorded.");
//! assert_eq!(hermes_think::read(&trace)?.thoughts[0].text, "Migrate before deploying.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod reader;
mod thought;
mod tool;
mod trace;
mod writer;

pub use arguments::ArgumentError;
pub use reader::{Entries, Follower, read};
pub use thought::{Phase, Thought, UnknownPhase};
pub use tool::{
    Acknowledgement, DESCRIPTION, GUIDANCE, HERMES_AGENT_GUIDANCE, NAME, call, parameters,
};
pub use trace::{TRACE_FILE_NAME, TraceError};
