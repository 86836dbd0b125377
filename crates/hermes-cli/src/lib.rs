//! The `hermes-reflect` command, as a library so that the Python and Node packages can ship it.
//!
//! An internal layer: programs depend on `hermes-reflect`, which alone is a stable interface.

mod args;
mod commands;
mod failure;
mod html;
mod lent;
pub mod notify;
pub mod render;
mod review;
mod terminal;

use std::ffi::OsString;

use clap::Parser;

pub use crate::commands::synced_skills;
pub use crate::failure::{Failure, INTERRUPTED};
pub use crate::lent::Lent;
use crate::terminal::Terminal;

/// Runs the command and gives its exit code. `arguments` are those after the program's name.
pub fn run(arguments: Vec<OsString>, lent: Lent) -> u8 {
    let cli = match args::Cli::try_parse_from(
        [OsString::from("hermes-reflect")].into_iter().chain(arguments),
    ) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let terminal = Terminal { json: cli.json };
    commands::run(cli.command, &lent, &terminal)
        .map_or_else(|failure| terminal.fail(&failure), |()| 0)
}

/// Whether a word names a subcommand.
pub fn is_subcommand(word: &str) -> bool {
    word == "help" || <args::Command as clap::Subcommand>::has_subcommand(word)
}

/// The help of the command and of each subcommand, as Markdown.
pub fn reference() -> String {
    args::reference()
}
