//! Prints the lessons in some transcripts: `cargo run -p hermes-reflect-example examples/history`.

use hermes_reflect::{Engine, Request, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A throwaway home keeps this out of your queue. `std::env::vars_os()` shares the command's.
    let home = tempfile::tempdir()?;
    let variables = [("HOME", home.path())];
    let engine = Engine::new(Settings::from_variables(variables, std::env::current_dir()?)?);

    let report = engine.reflect(&Request::for_paths(std::env::args_os().skip(1)))?;
    for skipped in &report.skipped {
        eprintln!("skipped {}: {}", skipped.path.display(), skipped.reason);
    }
    for proposal in engine.list()? {
        println!("{} ({}, {} quotes)", proposal.title, proposal.kind, proposal.evidence.len());
    }
    Ok(())
}
