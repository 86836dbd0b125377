//! The `hermes-reflect` command, as a library so that the Python and Node packages can ship it.
//!
//! An internal layer: programs depend on `hermes-reflect`, which alone is a stable interface.

mod args;
mod commands;
mod editor;
mod html;
mod review;
mod terminal;

use std::ffi::OsString;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use clap::Parser;

use hermes_app::{Failure, Surroundings};
use hermes_reflect::CancellationToken;

pub use crate::terminal::INTERRUPTED;
use crate::terminal::Terminal;

/// How long a command gets to keep what it has finished. Every write is safe to cut short.
const GRACE: Duration = Duration::from_millis(700);

/// Ends the process if the command, which runs until the result is dropped, outlasts a Ctrl-C.
fn exit_soon_after(cancel: CancellationToken) -> Sender<()> {
    let (running, end) = channel();
    let _ = std::thread::Builder::new().spawn(move || {
        let goes_on = |time| end.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
        while !cancel.is_cancelled() && goes_on(GRACE / 10) {}
        if goes_on(GRACE) {
            std::process::exit(INTERRUPTED.into());
        }
    });
    running
}

/// Runs the command and gives its exit code. `arguments` are those after the program's name.
pub fn run(arguments: Vec<OsString>, surroundings: Surroundings) -> u8 {
    // An agent takes the status of bad usage for a refusal, so no parser gets to object to a hook.
    let asks_for_help = arguments.iter().any(|word| word == "--help" || word == "-h");
    let mut words =
        arguments.iter().map(|word| word.to_string_lossy()).filter(|word| word != "--json");
    if words.next().is_some_and(|word| word == "hook") && !asks_for_help {
        if let Some(host) = words.next().and_then(|name| name.parse().ok()) {
            commands::hook(host, words.next().as_deref(), &surroundings);
        }
        return 0;
    }
    let cli = match args::Cli::try_parse_from(
        [OsString::from("hermes-reflect")].into_iter().chain(arguments),
    ) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let _running = exit_soon_after(surroundings.cancel.clone());
    let terminal = Terminal { json: cli.json };
    commands::run(cli.command, &surroundings, &terminal)
        .map_or_else(|failure| terminal.fail(&failure.advising(surroundings.package)), |()| 0)
}

/// The arguments of `hermes reflect …`, where `PATH` stands for `reflect PATH`.
pub fn reflecting_by_default(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let names_command = |word: &str| {
        <args::Command as clap::Subcommand>::has_subcommand(word)
            || ["help", "-h", "--help", "-V", "--version"].contains(&word)
    };
    let first = arguments.iter().find(|word| *word != "--json");
    if !first.and_then(|word| word.to_str()).is_some_and(names_command) {
        arguments.insert(0, "reflect".into());
    }
    arguments
}

/// The help of the command and of each subcommand, as Markdown.
pub fn reference() -> String {
    args::reference()
}
