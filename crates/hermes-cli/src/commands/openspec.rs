//! `openspec sync`.

use hermes_app::synced_skills;
use hermes_core::text::counted;

use crate::terminal::Terminal;
use crate::{Failure, Surroundings};
use hermes_app::render::{Text, Tone};

pub(super) fn sync(surroundings: &Surroundings, terminal: &Terminal) -> Result<(), Failure> {
    let settings = surroundings.settings()?;
    let cli = surroundings.openspec().ok_or_else(|| {
        Failure::new(
            "no_cli",
            "the OpenSpec CLI is not installed",
            "Install @fission-ai/openspec with npm, or set OPENSPEC_BIN.",
        )
    })?;
    hermes_reflect::internal::create_home(&settings)?;
    let set = hermes_openspec::skills::sync(&cli, &synced_skills(&settings)).map_err(|error| {
        Failure::new(error.code(), error.to_string(), "The skills that you had are unchanged.")
    })?;
    let names: Vec<&str> = set.skills.iter().map(|skill| skill.name.as_str()).collect();
    let text = || {
        Text::of(
            Tone::Good,
            format!(
                "Generated {} in {}. Restart Hermes Agent to load them.",
                counted(names.len(), "skill"),
                set.folder.display()
            ),
        )
    };
    Ok(terminal.show(&serde_json::json!({"path": set.folder, "skills": names}), text)?)
}
