//! What `opencode.json` adds: custom commands, and further instruction files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::disk::Disk;
use crate::hosts::{At, Folders};
use crate::text::parse_jsonc;

/// The folder of a project's or the person's OpenCode files.
fn own_folder(folders: &Folders, project: Option<&Path>) -> PathBuf {
    At::Project(".opencode").locate(folders, project).unwrap_or_else(|| folders.config.clone())
}

fn settings(folders: &Folders, project: Option<&Path>, disk: &dyn Disk) -> Vec<Value> {
    let own = own_folder(folders, project);
    let roots = project.into_iter().chain([&*own]);
    let files =
        roots.flat_map(|root| ["opencode.json", "opencode.jsonc"].map(|name| root.join(name)));
    files.filter_map(|file| parse_jsonc(&disk.text(&file).ok()?).ok()).collect()
}

pub(super) fn templates(folders: &Folders, project: Option<&Path>, disk: &dyn Disk) -> Vec<String> {
    let own = own_folder(folders, project);
    let files = ["command", "commands"].map(|name| disk.files_under(&own.join(name), ".md"));
    let settings = settings(folders, project, disk);
    let tables = settings.iter().flat_map(|settings| [&settings["command"], &settings["commands"]]);
    let commands = tables.filter_map(Value::as_object).flat_map(|table| table.values());
    let configured = commands.filter_map(|command| Some(command["template"].as_str()?.to_owned()));
    files.iter().flatten().filter_map(|file| disk.text(file).ok()).chain(configured).collect()
}

/// The files that `instructions` names, directly or by a glob.
pub(super) fn instructions(
    folders: &Folders,
    project: Option<&Path>,
    disk: &dyn Disk,
) -> Vec<PathBuf> {
    let settings = settings(folders, project, disk);
    let listed =
        settings.iter().filter_map(|settings| settings["instructions"].as_array()).flatten();
    let locate = |written: &str| match written.strip_prefix("~/") {
        Some(rest) => Some(folders.user.join(rest)),
        None if Path::new(written).is_absolute() => Some(written.into()),
        None => Some(project?.join(written).components().collect()),
    };
    let expand = |path: PathBuf| {
        let is_fixed = |folder: &&Path| !folder.to_string_lossy().contains(['*', '?', '[']);
        let root = path.ancestors().find(is_fixed).filter(|root| *root != path);
        let Some((root, glob)) = root.zip(glob::Pattern::new(&path.to_string_lossy()).ok()) else {
            return vec![path];
        };
        let options = glob::MatchOptions { require_literal_separator: true, ..Default::default() };
        let mut files = disk.files_under(root, "");
        files.retain(|file| glob.matches_path_with(file, options));
        files
    };
    listed.filter_map(Value::as_str).filter_map(locate).flat_map(expand).collect()
}
