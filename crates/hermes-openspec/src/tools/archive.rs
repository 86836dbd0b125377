//! Tools that move a change into and out of the archive. Neither deletes anything.

use std::fs;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::queries::Query;
use super::{Call, merged};
use crate::change::{ARCHIVE, Change};
use crate::checklist::Status;
use crate::cli::unexpected_answer;
use crate::error::{Error, Result};
use crate::names::Name;
use crate::project::CHANGES;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ArchiveArguments {
    #[serde(alias = "change_id")]
    change: Name,
    /// Even with open tasks
    #[serde(default)]
    force: bool,
    /// Do not merge
    #[serde(default)]
    skip_specs: bool,
}

pub(super) fn archive(call: &Call, arguments: ArchiveArguments) -> Result<Value> {
    let project = call.project()?;
    let _turn = project.lock()?;
    let change = Change::find_active(&project, &arguments.change)?;
    // The CLI needs `--yes` to merge specs, and with it no longer minds open tasks.
    let counts = change.counts()?;
    if counts.status() != Status::Done && !arguments.force {
        return Err(Error::Conflict(format!(
            "{:?} is not done: {} of {} tasks are ticked. Finish it, or set `force`.",
            change.name(),
            counts.done,
            counts.total
        )));
    }
    project.require_no_links_out()?;
    let query = Query::new(&["archive", change.name(), "--yes"]);
    let answer =
        query.flag("--skip-specs", arguments.skip_specs).run(call, &project)?.into_json()?;
    let report = &answer["archive"];
    let folder =
        report["archivedAs"].as_str().ok_or_else(|| unexpected_answer(&answer.to_string()))?;
    Ok(json!({
        "change": change.name(),
        "status": Status::Archived,
        "archived_path": format!("{CHANGES}/{ARCHIVE}/{folder}"),
        "specs_updated": report["specsUpdated"],
        "totals": report["totals"],
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct UnarchiveArguments {
    #[serde(alias = "change_id")]
    change: Name,
    /// If the name is taken, keep its date
    #[serde(default)]
    force: bool,
}

pub(super) fn unarchive(call: &Call, arguments: UnarchiveArguments) -> Result<Value> {
    let project = call.project()?;
    let _turn = project.lock()?;
    let archived = Change::latest_archive(&project, &arguments.change)?.ok_or_else(|| {
        Error::NotFound(format!(
            "There is no archived change \"{}\". Look for its name in {CHANGES}/archive.",
            arguments.change
        ))
    })?;
    let mut restored = Change::active(&project, archived.name())?;
    if restored.exists()? && arguments.force {
        restored = Change::active(&project, &archived.folder_name)?;
    }
    if restored.exists()? {
        return Err(Error::Conflict(format!(
            "An active change is named {:?}. Rename it, or set `force` to restore this one under its dated name.",
            restored.name()
        )));
    }
    let from = project.resolve(&archived.folder())?;
    fs::rename(&from, project.resolve(&restored.folder())?).map_err(Error::io("move", &from))?;
    let note = "The specs keep what archiving merged. If the deltas stay as they are, archive again with `skip_specs`.";
    Ok(merged(restored.summary()?, json!({"change_path": restored.folder(), "note": note})))
}
