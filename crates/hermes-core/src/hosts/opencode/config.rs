//! What `opencode.json` adds: custom commands, further instruction files, and our plugin.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::disk::Disk;
use crate::hosts::connection::json_in;
use crate::hosts::{At, Change, Connected, Connecting, Edit, Folders};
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

pub(super) fn enable_plugin(connecting: &Connecting) -> Result<Vec<Edit>, String> {
    let (folders, disk) = (connecting.folders, connecting.disk);
    let [plain, commented] =
        ["opencode.json", "opencode.jsonc"].map(|name| folders.config.join(name));
    let file = if disk.is_file(&commented) { commented } else { plain };
    let package = connecting.node_package.map(|folder| json!(folder.to_string_lossy()));
    let is_listed = |package| {
        json_in(&file, disk)["plugin"].as_array().is_some_and(|all| all.contains(package))
    };
    match &package {
        Some(package) if is_listed(package) || find_plugin(folders, disk).is_none() => {
            Ok(vec![Edit::new(&file, &["plugin"], Change::Item(package.clone()))])
        }
        _ if find_plugin(folders, disk).is_some() => Ok(Vec::new()),
        _ => Err(format!(
            "Its plugin is our npm package. Install that as docs/opencode.md says. Then run \
            `npx --no hermes-reflect setup` there, or add the package's full path to \"plugin\" in {}.",
            file.display()
        )),
    }
}

pub(super) fn find_plugin(folders: &Folders, disk: &dyn Disk) -> Option<Connected> {
    let settings = settings(folders, None, disk);
    let lists = settings.iter().flat_map(|settings| [&settings["plugin"], &settings["plugins"]]);
    lists.filter_map(Value::as_array).flatten().find_map(|entry| {
        let entry = entry.as_str().or(entry[0].as_str())?;
        let folder = folders.config.join(entry.strip_prefix("file://").unwrap_or(entry));
        let mut manifests =
            folder.ancestors().take(4).map(|folder| json_in(&folder.join("package.json"), disk));
        match manifests.find(|manifest| manifest["name"] == "opencode-hermes") {
            Some(ours) => Some(Connected {
                version: ours["version"].as_str().map(str::to_owned),
                ..Connected::default()
            }),
            None if entry.contains("opencode-hermes") || entry.contains("hermes-reflect") => {
                let fault = Some(format!("its plugin is not at {entry}"));
                Some(Connected { fault, ..Connected::default() })
            }
            None => None,
        }
    })
}
