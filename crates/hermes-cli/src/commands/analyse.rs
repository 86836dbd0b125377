//! `reflect`, `batch` and `rounds`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use hermes_core::text::{counted, headline};
use hermes_reflect::internal::{override_model, parse_since};
use hermes_reflect::{Engine, ModelSettings, Outcome, ProviderKind, Report, Request, Round, Voice};

use crate::args::{ProviderArg, RunArgs};
use crate::terminal::Terminal;
use crate::{Failure, Surroundings};
use hermes_app::render::{self, Text, Tone};

fn prepare(
    args: &RunArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(Engine, Request), Failure> {
    let mut settings = surroundings.settings()?;
    let mut flags = ModelSettings::default();
    flags.provider = args.provider.map(|provider| match provider {
        ProviderArg::Openai => ProviderKind::OpenAi,
        ProviderArg::Anthropic => ProviderKind::Anthropic,
        ProviderArg::Command => ProviderKind::Command,
    });
    (flags.name, flags.base_url) = (args.model.clone(), args.base_url.clone());
    flags.command = args.command.clone();
    override_model(&mut settings, flags);

    let mut request = Request::default();
    request.since =
        args.since.as_deref().map(|since| parse_since(since, settings.now())).transpose()?;
    (request.hosts, request.project) = (args.host.clone(), args.project.clone());
    (request.offline, request.budget, request.dry_run) = (args.offline, args.budget, args.dry_run);
    (request.cancel, request.progress) = (surroundings.cancel.clone(), Some(terminal.progress()));
    Ok((surroundings.engine(settings), request))
}

pub(super) fn reflect(
    paths: Vec<PathBuf>,
    args: &RunArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let (engine, mut request) = prepare(args, surroundings, terminal)?;
    let named = !paths.is_empty();
    request.paths = paths;
    let report = engine.reflect(&{ request })?;
    if !named && report.sessions == 0 {
        terminal.note("no recent session of this project was found; name a transcript, try `batch`, or see `doctor`");
    }
    conclude(&engine, &report, args, terminal)?;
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
    conclude(&engine, &report, args, terminal)
}

fn conclude(
    engine: &Engine,
    report: &Report,
    args: &RunArgs,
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
        terminal.note(
            "this ran offline; a model finds more: add `--model NAME` or `--command 'claude -p'`",
        );
    } else if report.model.calls == 0
        && report.rounds.deferred + report.unextracted > 0
        && args.budget.is_some()
    {
        terminal.note("no request fitted the budget; raise `--budget`");
    }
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
        (counted(report.rounds.new, "new round"), counted(report.sessions, "session"));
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
        let hint = "Name a Claude Code or Codex .jsonl file, an OpenCode or Hermes Agent export, \
            or a folder or database of them.";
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
