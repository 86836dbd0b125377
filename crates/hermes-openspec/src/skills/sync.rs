//! Generates the skills with the person's own CLI and swaps them into place.
//!
//! A folder cannot be replaced in one step on every platform, so the old one steps aside first.
//! If the process dies just then, readers use the old folder and the next sync puts it back.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::SkillSet;
use crate::cli::Cli;
use crate::error::{Error, Result};
use crate::files;

/// Global settings under which `init` writes every workflow as a skill.
const PROFILE: &str = include_str!("profile.json");
/// Marks a folder as one that a sync may replace.
const MARKER_FILE: &str = ".synced";
const LICENCE_FILE: &str = "LICENSE";

/// Replaces `destination` with every skill that `cli` can generate, byte for byte.
///
/// The person's OpenSpec settings are neither read nor changed. Whenever this fails or is killed,
/// [`SkillSet::load`] finds all of the old skills or all of the new. A folder that holds
/// anything and was not made by a sync is refused.
pub fn sync(cli: &Cli, destination: &Path) -> Result<SkillSet> {
    let destination = dunce::canonicalize(destination)
        .or_else(|_| std::path::absolute(destination))
        .map_err(Error::io("find", destination))?;
    require_replaceable(&destination)?;
    let scratch =
        tempfile::tempdir().map_err(Error::io("create a scratch folder for", &destination))?;
    let generated = generate(cli, scratch.path())?;

    let _turn = lock(&sibling(&destination, "lock"))?;
    let (next, previous) = (sibling(&destination, "next"), sibling(&destination, "previous"));
    if !destination.exists() && previous.exists() {
        rename(&previous, &destination)?;
    }
    remove(&next)?;
    remove(&previous)?;
    copy(&generated, &next)?;
    if destination.exists() {
        rename(&destination, &previous)?;
    }
    rename(&next, &destination)?;
    remove(&previous)?;
    Ok(SkillSet::load(&destination))
}

/// `folder`, or the one that stepped aside for a sync that has not finished.
pub(super) fn last_complete(folder: &Path) -> PathBuf {
    let previous = sibling(folder, "previous");
    if !folder.exists() && previous.is_dir() { previous } else { folder.to_owned() }
}

fn require_replaceable(folder: &Path) -> Result<()> {
    let is_empty = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    if is_empty || folder.join(MARKER_FILE).is_file() || !folder.exists() {
        return Ok(());
    }
    Err(Error::Conflict(format!(
        "{} holds files that a sync did not write. Move them away, or choose another folder.",
        folder.display()
    )))
}

/// Returns a folder in `scratch` with everything that the destination should hold.
fn generate(cli: &Cli, scratch: &Path) -> Result<PathBuf> {
    let project = scratch.join("project");
    fs::create_dir(&project).map_err(Error::io("create", &project))?;
    let package = cli.package().map(|package| package.folder);
    let isolated = cli.isolated(&scratch.join("home"), Some(&profile(package.as_deref())?))?;
    let failure = isolated.run(&["init", "--tools", "hermes"], &project)?.failure();

    let folder = project.join(".hermes").join("skills");
    if failure.is_some() || SkillSet::load(&folder).skills.is_empty() {
        return Err(Error::CommandFailed(format!(
            "The skills could not be generated ({}). If the CLI is old, update it with `npm install -g @fission-ai/openspec`.",
            failure.as_deref().unwrap_or("openspec wrote none")
        )));
    }
    if let Some(package) = package
        && let Some(licence) = files::read(&package.join(LICENCE_FILE))?
    {
        files::write(&folder.join(LICENCE_FILE), &licence)?;
    }
    files::write(&folder.join(MARKER_FILE), b"Each sync replaces this folder.\n")?;
    Ok(folder)
}

/// No command lists the workflows, so the package's own list is used where it can be read. That
/// way a newer CLI's additions are generated too.
fn profile(package: Option<&Path>) -> Result<Vec<u8>> {
    let mut profile: Value = serde_json::from_str(PROFILE).map_err(|_| Error::Internal)?;
    if let Some(workflows) = package.and_then(declared_workflows) {
        profile["workflows"] = workflows.into();
    }
    Ok(profile.to_string().into_bytes())
}

fn declared_workflows(package: &Path) -> Option<Vec<String>> {
    let source = fs::read_to_string(package.join("dist/core/profiles.js")).ok()?;
    let (list, _) = source.split_once("const ALL_WORKFLOWS = [")?.1.split_once(']')?;
    let quoted = list.split(',').map(str::trim).filter(|item| !item.is_empty());
    quoted.map(|item| Some(item.strip_prefix('\'')?.strip_suffix('\'')?.to_owned())).collect()
}

fn sibling(folder: &Path, role: &str) -> PathBuf {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    folder.with_file_name(format!(".{name}.{role}"))
}

/// The system releases the lock when the file is dropped or the process dies.
fn lock(path: &Path) -> Result<File> {
    let open = || {
        path.parent().map(fs::create_dir_all).transpose()?;
        let file = File::options().create(true).write(true).truncate(false).open(path)?;
        file.lock().map(|()| file)
    };
    open().map_err(Error::io("lock", path))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry.map_err(|error| Error::io("list", from)(error.into()))?;
        if let (Some(bytes), Ok(path)) =
            (files::read(entry.path())?, entry.path().strip_prefix(from))
        {
            files::write(&to.join(path), &bytes)?;
        }
    }
    Ok(())
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(Error::io("move", from))
}

fn remove(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).map_err(Error::io("remove", folder))
    } else {
        Ok(())
    }
}
