//! One function a subcommand.

mod analyse;
mod doctor;
mod openspec;
mod think;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use hermes_reflect::{Approval, Decision, Engine, Request};

use crate::args::{Cli, Command, OpenspecCommand};
use crate::terminal::Terminal;
use crate::{Failure, Surroundings, html, review};
use hermes_app::render::{self, Text, Tone};

pub(crate) fn run(
    command: Command,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hermes-reflect", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
        Command::Doctor => doctor::run(surroundings, terminal),
        Command::Openspec(OpenspecCommand::Sync) => openspec::sync(surroundings, terminal),
        Command::Think(args) => think::run(&args, surroundings, terminal),
        Command::Reflect { paths, run } => analyse::reflect(paths, &run, surroundings, terminal),
        Command::Batch { idle_hours, notify, run } => {
            analyse::batch(idle_hours, notify, &run, surroundings, terminal)
        }
        Command::Rounds { paths } => analyse::rounds(&paths, surroundings, terminal),
        Command::Review => {
            with_engine(surroundings, terminal, |engine| review::run(engine, surroundings))
        }
        Command::List { all } => {
            with_engine(surroundings, terminal, |engine| list(engine, all, terminal))
        }
        Command::Show { id } => with_engine(surroundings, terminal, |engine| {
            let proposal = engine.show(&id)?;
            Ok(terminal.show(&proposal, || {
                let mut text = render::proposal(&proposal, terminal.width());
                if proposal.status.is_staged() {
                    text.push(
                        Tone::Faint,
                        format!("\nEdit its text in {}", proposal.path.display()),
                    );
                }
                text
            })?)
        }),
        Command::Status => with_engine(surroundings, terminal, |engine| {
            let overview = engine.status()?;
            Ok(terminal.show(&overview, || render::status(&overview))?)
        }),
        Command::Impact { paths, html, excerpts } => {
            with_engine(surroundings, terminal, |engine| {
                impact(engine, paths, html.as_deref(), excerpts, surroundings, terminal)
            })
        }
        Command::Approve { ids, to, scope, dir, force, keep_both } => {
            let mut approval = Approval::default();
            (approval.hosts, approval.scope, approval.directory, approval.force) =
                (to, scope, dir, force);
            approval.keep_both = keep_both;
            decide(surroundings, terminal, false, |engine| engine.approve(&ids, &approval))
        }
        Command::Reject { ids, reason } => {
            decide(surroundings, terminal, false, |engine| engine.reject(&ids, reason.as_deref()))
        }
        Command::Rate { id, rating } => {
            decide(surroundings, terminal, false, |engine| engine.rate(&id, rating))
        }
        Command::Merge { ids } => {
            decide(surroundings, terminal, false, |engine| engine.merge(&ids))
        }
        Command::Retire { id } => {
            decide(surroundings, terminal, false, |engine| engine.retire(&id))
        }
        Command::Undo { id } => {
            decide(surroundings, terminal, true, |engine| engine.undo(id.as_deref()))
        }
    }
}

fn with_engine(
    surroundings: &Surroundings,
    terminal: &Terminal,
    work: impl FnOnce(&Engine) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let engine = surroundings.engine(surroundings.settings()?);
    let outcome = work(&engine);
    engine.take_notices().iter().for_each(|notice| terminal.warn(notice));
    outcome
}

fn decide(
    surroundings: &Surroundings,
    terminal: &Terminal,
    undone: bool,
    work: impl FnOnce(&Engine) -> Result<Decision, hermes_reflect::Error>,
) -> Result<(), Failure> {
    with_engine(surroundings, terminal, |engine| {
        let decision = work(engine)?;
        if terminal.json {
            decision.notes.iter().for_each(|note| terminal.warn(note));
        }
        Ok(terminal.show(&decision, || render::decision(&decision, undone))?)
    })
}

fn list(engine: &Engine, all: bool, terminal: &Terminal) -> Result<(), Failure> {
    let proposals = if all { engine.list_all()? } else { engine.list()? };
    let empty = || {
        Text::of(Tone::Plain, "No proposals are pending. `hermes-reflect reflect` looks for more.")
    };
    Ok(terminal.show(&proposals, || {
        if proposals.is_empty() { empty() } else { render::list(&proposals) }
    })?)
}

fn impact(
    engine: &Engine,
    paths: Vec<PathBuf>,
    page: Option<&Path>,
    excerpts: bool,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let mut request = Request::for_paths(paths);
    (request.cancel, request.progress) = (surroundings.cancel.clone(), Some(terminal.progress()));
    let impact = engine.impact(&request)?;
    drop(request);
    impact.warnings.iter().for_each(|warning| terminal.warn(warning));
    if let Some(page) = page.map(|page| surroundings.directory.join(page)) {
        let html = html::page(&impact, &engine.list()?, engine.settings().now(), excerpts);
        hermes_reflect::internal::write_file(&page, html.as_bytes())?;
        terminal.note(&format!("wrote {}", page.display()));
    }
    Ok(terminal.show(&impact, || render::impact(&impact, terminal.width()))?)
}
