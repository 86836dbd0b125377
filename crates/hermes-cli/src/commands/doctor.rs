//! `doctor`. It changes nothing and asks no model.

use std::path::PathBuf;

use hermes_core::text::counted;
use hermes_openspec::skills::SkillSet;
use hermes_reflect::Engine;
use hermes_reflect::internal::{
    Consent, HostSurvey, Setup, check_store, damaged_files, last_failure, missing_command,
    model_name, paused_until, survey,
};
use serde::Serialize;

use crate::terminal::Terminal;
use crate::{Failure, Surroundings};
use hermes_app::Package;
use hermes_app::render::{Text, Tone, joined};
use hermes_app::setup::{Checked, check};

#[derive(Serialize)]
struct Agent {
    #[serde(flatten)]
    history: HostSurvey,
    #[serde(flatten)]
    connection: Checked,
}

#[derive(Serialize)]
struct Checkup {
    version: &'static str,
    home: PathBuf,
    config: PathBuf,
    model: Option<String>,
    hosts: Vec<Agent>,
    consent: Option<Consent>,
    openspec: Option<PathBuf>,
    problems: Vec<String>,
    notes: Vec<String>,
}

pub(super) fn run(surroundings: &Surroundings, terminal: &Terminal) -> Result<(), Failure> {
    let engine = surroundings.engine(surroundings.settings()?);
    let (settings, hosts, cli) = (engine.settings(), survey(&engine), surroundings.openspec());
    let describe = |error: hermes_reflect::Error| format!("{error}. {}", error.hint());
    let (model, mut problems) = model_name(&engine)
        .map_or_else(|error| (None, vec![describe(error)]), |name| (name, Vec::new()));
    problems.extend(missing_command(settings));
    problems.extend(damaged_files(settings));
    problems.extend(last_failure(settings).map(|cause| format!("the last run failed: {cause}")));
    problems.extend(check_store(settings).err().map(describe));
    let consent = Setup::load(&settings.home)
        .map_err(|error| problems.push(describe(error)))
        .unwrap_or_default()
        .consent;
    for model in consent
        .iter()
        .flat_map(|consent| &consent.models)
        .filter_map(|allowed| allowed.model.clone())
    {
        let mut allowed = settings.clone();
        allowed.model = model;
        problems.extend(missing_command(&allowed));
        problems.extend(model_name(&Engine::new(allowed)).err().map(describe));
    }
    problems.extend(
        hosts
            .iter()
            .flat_map(|host| &host.problems)
            .map(|problem| format!("{}: {}", problem.path.display(), problem.reason)),
    );

    let with_connection = |history: HostSurvey| Agent {
        connection: check(surroundings, settings, history.host),
        history,
    };
    let hosts = Vec::from_iter(hosts.into_iter().map(with_connection));
    problems.extend(hosts.iter().flat_map(|agent| agent.connection.problems.clone()));

    let version = cli
        .as_ref()
        .and_then(hermes_openspec::Cli::version_on_disk)
        .or_else(|| cli.as_ref()?.version().ok());
    let synced = hermes_app::synced_skills(settings);
    let skills = SkillSet::choose(
        &synced,
        surroundings.bundled_skills.as_ref().unwrap_or(&synced),
        version.as_deref(),
    );
    // The skills serve only the plugin for Hermes Agent.
    let uses_openspec =
        cli.is_some() && (surroundings.package == Package::Python || synced.exists());
    let pause = paused_until(settings)
        .map(|_| "Triggers are paused; `hermes-reflect triggers resume` ends that.".to_owned());
    let checkup = Checkup {
        version: env!("CARGO_PKG_VERSION"),
        home: settings.home.clone(),
        config: settings.config_file().to_owned(),
        model,
        hosts,
        consent,
        notes: skills
            .notice(version.as_deref())
            .into_iter()
            .filter(|_| uses_openspec)
            .chain(pause)
            .collect(),
        openspec: cli.map(|cli| cli.path().to_owned()),
        problems,
    };
    terminal.show(&checkup, || text(&checkup))?;
    match checkup.problems.len() {
        0 => Ok(()),
        count => Err(Failure::new(
            "unhealthy",
            format!("found {}", counted(count, "problem")),
            "They are listed above.",
        )),
    }
}

fn text(checkup: &Checkup) -> Text {
    let mut text = Text::of(Tone::Strong, format!("hermes-reflect {}", checkup.version));
    let mut row =
        |tone, label: &str, value: String| text.push(tone, format!("  {label:12} {value}"));
    let absent = |path: &PathBuf| {
        format!("{}{}", path.display(), if path.exists() { "" } else { " (not there yet)" })
    };
    row(Tone::Plain, "home", absent(&checkup.home));
    row(Tone::Plain, "config", absent(&checkup.config));
    row(
        Tone::Plain,
        "model",
        checkup
            .model
            .clone()
            .unwrap_or_else(|| "none is named, so `reflect` and `batch` run offline".to_owned()),
    );
    let shown = |paths: &[PathBuf]| joined(paths.iter().map(|path| path.display()));
    for allowed in checkup.consent.iter().flat_map(|consent| &consent.models) {
        row(
            Tone::Plain,
            "allowed",
            format!("{} after sessions of {}", allowed.name(), joined(&allowed.hosts)),
        );
    }
    for Agent { history, connection } in &checkup.hosts {
        let name = history.host.name();
        match history.found.is_empty() {
            true => row(Tone::Faint, name, format!("no history at {}", shown(&history.searched))),
            false => row(
                Tone::Plain,
                name,
                format!("{} in {}", counted(history.sessions, "session"), shown(&history.found)),
            ),
        }
        if connection.connected {
            let trust = connection
                .trusted
                .map(|is_trusted| if is_trusted { "trusted" } else { "not trusted" }.to_owned());
            let version = connection.version.as_ref().map(|version| format!("version {version}"));
            let hook = connection.last_hook.map_or("its hook has not run yet".to_owned(), |time| {
                format!("its hook last ran on {}", time.strftime("%Y-%m-%d at %H:%M UTC"))
            });
            row(
                Tone::Plain,
                "",
                joined(
                    ["connected".to_owned()].into_iter().chain(trust).chain(version).chain([hook]),
                ),
            );
        } else if !history.found.is_empty() {
            row(Tone::Warning, "", "not connected; `hermes-reflect setup` does that".to_owned());
        }
    }
    checkup
        .openspec
        .iter()
        .for_each(|path| row(Tone::Plain, "openspec", path.display().to_string()));
    text.gap();
    checkup.notes.iter().for_each(|note| text.push(Tone::Faint, note));
    for warning in checkup.hosts.iter().flat_map(|agent| &agent.history.warnings) {
        text.push(Tone::Warning, format!("Warning: {warning}"));
    }
    checkup.problems.iter().for_each(|problem| text.push(Tone::Bad, format!("Problem: {problem}")));
    match (
        checkup.problems.is_empty(),
        checkup.hosts.iter().any(|agent| agent.connection.connected),
    ) {
        (true, true) => text.push(Tone::Good, "No problem found."),
        (true, false) => text.push(
            Tone::Warning,
            "No agent is connected, so nothing is learned unless you run a command.",
        ),
        (false, _) => {}
    }
    text
}
