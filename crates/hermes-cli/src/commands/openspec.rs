//! `openspec sync`.

use std::path::PathBuf;

use hermes_core::text::counted;
use hermes_reflect::Settings;

use crate::render::{Text, Tone};
use crate::terminal::Terminal;
use crate::{Failure, Lent};

/// The folder that `openspec sync` writes.
pub fn synced_skills(settings: &Settings) -> PathBuf {
    settings.home.join("openspec-skills")
}

pub(super) fn sync(lent: &Lent, terminal: &Terminal) -> Result<(), Failure> {
    let settings = lent.settings()?;
    let cli = lent.openspec().ok_or_else(|| {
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
