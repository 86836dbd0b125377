//! `doctor`. It changes nothing and asks no model.

use std::path::PathBuf;

use hermes_core::text::counted;
use hermes_openspec::skills::SkillSet;
use hermes_reflect::internal::{
    HostSurvey, check_store, last_failure, missing_command, model_name, survey,
};
use serde::Serialize;

use crate::terminal::Terminal;
use crate::{Failure, Surroundings};
use hermes_app::render::{Text, Tone, joined};

#[derive(Serialize)]
struct Checkup {
    version: &'static str,
    home: PathBuf,
    config: PathBuf,
    model: Option<String>,
    hosts: Vec<HostSurvey>,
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
    problems.extend(
        last_failure(settings).map(|cause| format!("the last run with a model failed: {cause}")),
    );
    problems.extend(check_store(settings).err().map(describe));
    problems.extend(
        hosts
            .iter()
            .flat_map(|host| &host.problems)
            .map(|problem| format!("{}: {}", problem.path.display(), problem.reason)),
    );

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
    let checkup = Checkup {
        version: env!("CARGO_PKG_VERSION"),
        home: settings.home.clone(),
        config: settings.config_file().to_owned(),
        model,
        hosts,
        notes: skills.notice(version.as_deref()).into_iter().collect(),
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
        checkup.model.clone().unwrap_or_else(|| "none is named, so runs are offline".to_owned()),
    );
    let shown = |paths: &[PathBuf]| joined(paths.iter().map(|path| path.display()));
    for host in &checkup.hosts {
        match host.found.is_empty() {
            true => row(
                Tone::Faint,
                host.host.name(),
                format!("not found at {}", shown(&host.searched)),
            ),
            false => row(
                Tone::Plain,
                host.host.name(),
                format!("{} in {}", counted(host.sessions, "session"), shown(&host.found)),
            ),
        }
    }
    row(
        Tone::Plain,
        "openspec",
        checkup
            .openspec
            .as_ref()
            .map_or("not installed".to_owned(), |path| path.display().to_string()),
    );
    text.gap();
    checkup.notes.iter().for_each(|note| text.push(Tone::Faint, note));
    for warning in checkup.hosts.iter().flat_map(|host| &host.warnings) {
        text.push(Tone::Warning, format!("Warning: {warning}"));
    }
    checkup.problems.iter().for_each(|problem| text.push(Tone::Bad, format!("Problem: {problem}")));
    if checkup.problems.is_empty() {
        text.push(Tone::Good, "No problem found.");
    }
    text
}
