//! `reflect`, `batch` and `rounds`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use hermes_core::hosts::{OwnModel, agent, agents};
use hermes_core::text::{counted, headline};
use hermes_reflect::internal::{learn_from, override_model, parse_since, setup};
use hermes_reflect::{Engine, ModelSettings, Outcome, Report, Request, Round, Voice};

use crate::args::{ModelArgs, RunArgs};
use crate::terminal::Terminal;
use crate::{Failure, Surroundings};
use hermes_app::render::{self, Text, Tone};

fn with_model(
    args: &ModelArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(Engine, Request), Failure> {
    let (mut settings, mut flags) = (surroundings.settings()?, ModelSettings::default());
    flags.provider = args.provider.map(Into::into);
    (flags.name, flags.base_url, flags.command) =
        (args.model.clone(), args.base_url.clone(), args.command.clone());
    override_model(&mut settings, flags);

    let mut request = surroundings.request();
    (request.offline, request.budget, request.progress) =
        (args.offline, args.budget, Some(terminal.progress()));
    Ok((surroundings.engine(settings), request))
}

fn prepare(
    args: &RunArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(Engine, Request), Failure> {
    let (engine, mut request) = with_model(&args.model, surroundings, terminal)?;
    request.since = args
        .since
        .as_deref()
        .map(|since| parse_since(since, engine.settings().now()))
        .transpose()?;
    (request.hosts, request.project, request.dry_run) =
        (args.host.clone(), args.project.clone(), args.dry_run);
    Ok((engine, request))
}

pub(super) fn audit(
    project: Option<PathBuf>,
    dry_run: bool,
    model: &ModelArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let (engine, mut request) = with_model(model, surroundings, terminal)?;
    (request.project, request.dry_run) = (project, dry_run);
    let audit = engine.audit(&{ request })?;
    audit.warnings.iter().for_each(|warning| terminal.warn(warning));
    Ok(terminal.show(&audit, || render::audit(&audit, terminal.width()))?)
}

pub(super) fn reflect(
    paths: Vec<PathBuf>,
    last: bool,
    args: &RunArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let (engine, mut request) = prepare(args, surroundings, terminal)?;
    let named = !paths.is_empty();
    (request.paths, request.last) = (paths, last);
    let report = engine.reflect(&{ request })?;
    if !named && report.sessions == 0 {
        terminal.note("no recent session of this project was found; name a transcript, try `batch`, or see `doctor`");
    }
    conclude(&engine, &report, args, surroundings, terminal)?;
    if named { refuse_if_nothing_was_read(&report) } else { Ok(()) }
}

pub(super) fn batch(
    idle_hours: Option<u32>,
    notify: bool,
    args: &RunArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let (engine, mut request) = prepare(args, surroundings, terminal)?;
    request.idle_hours = idle_hours;
    let report = engine.batch(&{ request });
    if notify && !args.dry_run {
        let text = match &report {
            Ok(report) if report.failures.is_empty() => render::summary(report),
            Ok(report) => {
                format!("{} Some requests failed: {}", render::summary(report), report.failures[0])
            }
            Err(error) => format!("The batch failed: {error}"),
        };
        hermes_app::notify::notify(&text).unwrap_or_else(|error| terminal.warn(&error.to_string()));
    }
    let report = report?;
    if report.too_recent > 0 {
        terminal.note(&format!(
            "left out {} as too recent; `--idle-hours 0` includes them",
            counted(report.too_recent, "session")
        ));
    } else if report.sessions == 0 {
        terminal.note("no session was found; `hermes-reflect doctor` shows where it looked");
    }
    conclude(&engine, &report, args, surroundings, terminal)
}

pub(super) fn learn(
    since: &str,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let engine = surroundings.engine(surroundings.settings()?);
    let hosts = Vec::from_iter(setup(engine.settings()).agents.keys().copied());
    if hosts.is_empty() {
        return Err(Failure::new(
            "no_input",
            "no agent is connected",
            "Run `hermes-reflect setup`.",
        ));
    }
    let mut reports = std::collections::BTreeMap::new();
    for host in hosts.into_iter().take_while(|_| !surroundings.cancel.is_cancelled()) {
        let mut request = surroundings.request();
        (request.since, request.progress) =
            (Some(parse_since(since, engine.settings().now())?), Some(terminal.progress()));
        let report = learn_from(&engine, host, &{ request })?;
        render::problems(&report).iter().for_each(|problem| terminal.warn(problem));
        reports.insert(host, report);
    }
    let pending = engine.list()?;
    terminal.show(&reports, || {
        let mut text = render::list(
            pending
                .iter()
                .filter(|own| reports.values().any(|report| report.staged.contains(&own.id))),
        );
        text.gap();
        for (host, report) in &reports {
            text.push(Tone::Plain, format!("{}: {}", agent(*host).title, render::summary(report)));
        }
        match reports.values().map(|report| report.rounds.deferred).sum() {
            0 => {}
            left => text.push(
                Tone::Plain,
                format!(
                    "{} left; run `hermes-reflect learn` again tomorrow.",
                    counted(left, "turn")
                ),
            ),
        }
        if !pending.is_empty() {
            text.push(
                Tone::Plain,
                "Next: `hermes-reflect review`, or /skill-refresh in your agent.",
            );
        }
        text
    })?;
    reports.values().try_for_each(ending)
}

fn conclude(
    engine: &Engine,
    report: &Report,
    args: &RunArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    render::problems(report).iter().for_each(|problem| terminal.warn(problem));
    if args.dry_run {
        return Ok(terminal.show(report, || rehearsal(report))?);
    }
    let mut staged =
        if terminal.json || report.staged.is_empty() { Vec::new() } else { engine.list()? };
    staged.retain(|proposal| report.staged.contains(&proposal.id));
    terminal.show(report, || {
        let mut text = render::report(report, &staged);
        if !staged.is_empty() {
            text.push(Tone::Plain, "Next: `hermes-reflect review`, or `show ID` and `approve ID`.");
        }
        text
    })?;
    if report.model.name.is_none() && report.sessions > 0 {
        let logins = agents().filter_map(|agent| match agent.connection.own_model? {
            OwnModel::Login(program) => surroundings.find_program(program).map(|_| program),
            OwnModel::Lent => None,
        });
        let ways = Vec::from_iter(logins.map(|program| format!("`--provider {program}`")));
        let ways = if ways.is_empty() {
            "`--model NAME`".to_owned()
        } else {
            ways.join(" or ") + " for your own login"
        };
        terminal.note(&format!("this ran offline; a model finds more: add {ways}"));
    } else if report.model.calls == 0
        && report.rounds.deferred + report.unextracted > 0
        && args.model.budget.is_some()
    {
        terminal.note("no request fitted the budget; raise `--budget`");
    }
    ending(report)
}

fn ending(report: &Report) -> Result<(), Failure> {
    if report.interrupted {
        return Err(Failure::interrupted());
    }
    if !report.failures.is_empty() {
        let hint = "What was finished is kept, and the rest is left for the next run.";
        return Err(Failure::new("model", report.failures.join("\n"), hint));
    }
    Ok(())
}

fn rehearsal(report: &Report) -> Text {
    let (mut text, prompts) = (Text::default(), report.prompts.as_deref().unwrap_or_default());
    if let Some(first) = prompts.first() {
        text.push(Tone::Strong, "--- instructions, in every request");
        text.push(Tone::Plain, &first.system);
    }
    for (index, prompt) in prompts.iter().enumerate() {
        text.push(Tone::Strong, format!("\n--- request {} of {}", index + 1, prompts.len()));
        text.push(Tone::Plain, &prompt.user);
    }
    text.gap();
    let (rounds, sessions) =
        (counted(report.rounds.new, "new turn"), counted(report.sessions, "session"));
    text.push(
        Tone::Strong,
        format!(
            "Dry run: nothing was sent or stored. {rounds} in {sessions}, {} deferred.",
            report.rounds.deferred
        ),
    );
    if !prompts.is_empty() {
        let (requests, tokens) =
            (counted(prompts.len(), "request"), report.estimated_tokens.unwrap_or_default());
        text.push(
            Tone::Plain,
            format!(
                "The scan would take {requests} and an estimated {tokens} tokens. \
            Extraction depends on what it nominates."
            ),
        );
    }
    text
}

fn refuse_if_nothing_was_read(report: &Report) -> Result<(), Failure> {
    if report.sessions == 0 && !report.skipped.is_empty() {
        let hint = "Name an agent's session file or export, or a folder or database of them; `doctor` shows where they are.";
        return Err(Failure::new("no_input", "no transcript could be read", hint));
    }
    Ok(())
}

pub(super) fn rounds(
    paths: &[PathBuf],
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let (mut written, mut session) = (Ok(()), None);
    let mut report = surroundings.engine(surroundings.settings()?).rounds(paths, |round| {
        let is_first = session.replace(round.session.clone()).as_ref() != Some(&round.session);
        written = terminal.show(&round, || round_text(&round, is_first));
        if written.is_err() || surroundings.cancel.is_cancelled() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    written?;
    render::problems(&report).iter().for_each(|problem| terminal.warn(problem));
    report.sessions = report.rounds.total;
    if report.interrupted {
        Err(Failure::interrupted())
    } else {
        refuse_if_nothing_was_read(&report)
    }
}

fn round_text(round: &Round, is_first: bool) -> Text {
    let mut text = Text::default();
    if is_first {
        text.push(Tone::Strong, format!("{} {}", round.host, headline(&round.session, 100)));
    }
    let count = |outcome| round.tools.iter().filter(|call| call.outcome == outcome).count();
    let troubles = [
        (count(Outcome::Failed), "failed"),
        (count(Outcome::Rejected), "rejected"),
        (count(Outcome::Unknown), "unknown"),
    ];
    let troubles: String = troubles
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!(", {count} {what}"))
        .collect();
    let user =
        round.user.as_deref().map_or("(no typed turn)".to_owned(), |user| headline(user, 70));
    text.push(
        Tone::Plain,
        format!("  {:.2}  {user}  [{}{troubles}]", round.score, counted(round.tools.len(), "call")),
    );
    let is_plain =
        matches!(&round.passages[..], [only] if only.voice == Voice::Typed && round.user.is_some());
    for passage in round.passages.iter().filter(|_| !is_plain) {
        let speaker = format!("{:?}:", passage.voice).to_lowercase();
        text.push(Tone::Faint, format!("        {speaker:8} {}", headline(&passage.text, 70)));
    }
    text
}
