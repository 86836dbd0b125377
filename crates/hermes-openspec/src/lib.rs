//! OpenSpec for agents, in three layers that are kept apart:
//!
//! 1. upstream's own workflow [`skills`], unmodified;
//! 2. `openspec_cli`, a guarded passthrough to the [`Cli`];
//! 3. compact tools for ideas, changes, tasks and specs.
//!
//! A host lists the last two with [`tools`] and runs them with [`call`]:
//!
//! ```
//! use hermes_openspec::{Context, call};
//!
//! let project = tempfile::tempdir()?;
//! let context = Context::new(project.path(), jiff::civil::date(2026, 1, 31), None);
//! let arguments = r#"{"change": "add-export", "title": "Export", "summary": "People ask for CSV."}"#;
//! assert_eq!(call("openspec_change_create", arguments, &context)["status"], "draft");
//! # Ok::<(), std::io::Error>(())
//! ```

mod change;
mod checklist;
mod cli;
mod context;
mod error;
mod files;
mod names;
mod passthrough;
mod process;
mod project;
pub mod skills;
mod spec;
mod text;
mod tools;

pub use cli::{Cli, Search};
pub use context::Context;
pub use error::Error;
pub use tools::{Tool, call, tools};
