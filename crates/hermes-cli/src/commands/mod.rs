//! One function a subcommand.

mod analyse;
mod doctor;
mod openspec;
mod queue;
mod setup;
mod think;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use hermes_reflect::{Decision, Engine, Host, Request};

use crate::args::{Cli, Command, OpenspecCommand, TriggersCommand};
use crate::terminal::Terminal;
use crate::{Failure, Surroundings, html, review};
use hermes_app::render::{self, Text, Tone};
use hermes_app::triggers;

/// A longer event cannot be parsed, and so gets no answer.
const MAX_EVENT_BYTES: u64 = 64 << 20;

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
        Command::Setup(args) => setup::run(&args, surroundings, terminal),
        Command::Hook { host, event } => {
            hook(host, event.as_deref(), surroundings);
            Ok(())
        }
        Command::Learn { watch: true, .. } => hermes_app::watch::watch(surroundings),
        Command::Learn { since, .. } => analyse::learn(&since, surroundings, terminal),
        Command::Reflect { paths, last, run } => {
            analyse::reflect(paths, last, &run, surroundings, terminal)
        }
        Command::Batch { idle_hours, notify, run } => {
            analyse::batch(idle_hours, notify, &run, surroundings, terminal)
        }
        Command::Rounds { paths } => analyse::rounds(&paths, surroundings, terminal),
        Command::Review => {
            with_engine(surroundings, terminal, |engine| review::run(engine, surroundings))
        }
        Command::List { all, held } => {
            with_engine(surroundings, terminal, |engine| queue::list(engine, all, held, terminal))
        }
        Command::Show { id } => {
            with_engine(surroundings, terminal, |engine| queue::show(engine, &id, terminal))
        }
        Command::Lessons { project, search } => with_engine(surroundings, terminal, |engine| {
            queue::lessons(engine, project, search, terminal)
        }),
        Command::Add { text, approve, approval, trigger } => {
            with_engine(surroundings, terminal, |engine| {
                let trigger = triggers::Options::from(trigger).over(None);
                queue::add(engine, text, approve, approval.try_into()?, trigger, terminal)
            })
        }
        Command::Edit { id, text, trigger, remind, no_trigger } => {
            with_engine(surroundings, terminal, |engine| {
                let mut options = triggers::Options::from(trigger);
                (options.block, options.remove) =
                    (options.block.or(remind.then_some(false)), no_trigger);
                queue::edit(engine, &id, text, &options, surroundings, terminal)
            })
        }
        Command::Audit { project, dry_run, model } => {
            analyse::audit(project, dry_run, &model, surroundings, terminal)
        }
        Command::Triggers { action } => with_engine(surroundings, terminal, |engine| {
            about_triggers(engine, action, surroundings.directory.clone(), terminal)
        }),
        Command::Status => with_engine(surroundings, terminal, |engine| {
            let overview = engine.status()?;
            Ok(terminal.show(&overview, || render::status(&overview))?)
        }),
        Command::Impact { paths, project, html, excerpts } => {
            with_engine(surroundings, terminal, |engine| {
                let mut request = Request::for_paths(paths);
                request.project = project;
                impact(engine, request, html.as_deref(), excerpts, surroundings, terminal)
            })
        }
        Command::Approve { ids, approval } => {
            let approval = approval.try_into()?;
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
        Command::Retire { all: true, .. } => {
            decide(surroundings, terminal, false, Engine::retire_all)
        }
        Command::Retire { ids, .. } => {
            decide(surroundings, terminal, false, |engine| engine.retire_many(&ids))
        }
        Command::Undo { id } => {
            decide(surroundings, terminal, true, |engine| engine.undo(id.as_deref()))
        }
    }
}

pub(crate) fn hook(host: Host, event: Option<&str>, surroundings: &Surroundings) {
    let mut input = Vec::new();
    let _ = std::io::stdin().take(MAX_EVENT_BYTES).read_to_end(&mut input);
    let input = hermes_core::text::decode(&input).0;
    if let Some(answer) = hermes_app::hook::respond(surroundings, host, event, &input) {
        let _ = writeln!(std::io::stdout(), "{answer}");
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
    with_engine(surroundings, terminal, |engine| queue::report(&work(engine)?, undone, terminal))
}

fn about_triggers(
    engine: &Engine,
    action: Option<TriggersCommand>,
    folder: PathBuf,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let said = match action {
        Some(TriggersCommand::Explain { subject, edit }) => {
            let explanations = triggers::explain(engine, folder, &subject, edit)?;
            return Ok(terminal.show(&explanations, || triggers::explained(&explanations))?);
        }
        Some(TriggersCommand::Pause { span }) => {
            Some(triggers::pause(engine.settings(), span.as_deref())?)
        }
        Some(TriggersCommand::Resume) => Some(triggers::resume(engine.settings())?),
        None => None,
    };
    let overview = triggers::Overview::of(engine, folder)?;
    Ok(terminal.show(&overview, || {
        said.map_or_else(|| overview.text(), |line| Text::of(Tone::Good, line))
    })?)
}

fn impact(
    engine: &Engine,
    mut request: Request,
    page: Option<&Path>,
    excerpts: bool,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    (request.cancel, request.progress) = (surroundings.cancel.clone(), Some(terminal.progress()));
    let impact = engine.impact(&request)?;
    request.progress = None;
    impact.warnings.iter().for_each(|warning| terminal.warn(warning));
    if let Some(page) = page.map(|page| surroundings.directory.join(page)) {
        let (project, shared, pending) = hermes_reflect::internal::team_impact(engine, &request)?;
        let html = html::page(&project, &shared, &pending, engine.settings().now(), excerpts);
        hermes_reflect::internal::write_file(&page, html.as_bytes())?;
        terminal.note(&format!(
            "wrote {}, with what the team of {} shares",
            page.display(),
            render::project_name(&project)
        ));
    }
    Ok(terminal.show(&impact, || render::impact(&impact, terminal.width()))?)
}
