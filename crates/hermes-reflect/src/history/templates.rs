//! The person's custom commands, whose expanded text looks typed in a transcript.

use std::path::{Path, PathBuf};

use hermes_core::Host;
use hermes_core::template::Template;
use hermes_staging::{HostFolders, read_text};
use serde_json::Value;

/// The templates that a session of this host in this project could have used.
pub(crate) fn templates(host: Host, project: Option<&str>, folders: &HostFolders) -> Vec<Template> {
    let project = project.map(Path::new).filter(|root| root.is_absolute());
    let (roots, subfolders): (Vec<PathBuf>, &[&str]) = match host {
        Host::OpenCode => {
            let own = project.map(|root| root.join(".opencode"));
            (
                own.into_iter().chain([folders.opencode_config.clone()]).collect(),
                &["command", "commands"],
            )
        }
        Host::Codex => (vec![folders.codex.clone()], &["prompts"]),
        _ => return Vec::new(),
    };
    let folders = roots.iter().flat_map(|root| subfolders.iter().map(|name| root.join(name)));
    let files = folders
        .flat_map(|folder| walkdir::WalkDir::new(folder).max_depth(3).follow_links(true))
        .flatten();
    let files = files.filter(|file| {
        file.file_type().is_file() && file.path().extension().is_some_and(|e| e == "md")
    });
    let mut texts: Vec<String> = files.filter_map(|file| read_text(file.path()).ok()).collect();
    if host == Host::OpenCode {
        texts.extend(roots.iter().map(PathBuf::as_path).chain(project).flat_map(configured));
    }
    texts.iter().filter_map(|text| Template::new(text)).collect()
}

/// The `template` strings of a folder's configuration, which may have comments in it.
fn configured(folder: &Path) -> Vec<String> {
    let config = ["opencode.json", "opencode.jsonc"]
        .map(|name| read_text(&folder.join(name)).unwrap_or_default())
        .concat();
    let string_after = |rest: &str| {
        let value = serde_json::Deserializer::from_str(rest.trim_start().strip_prefix(':')?)
            .into_iter::<Value>()
            .next()?;
        Some(value.ok()?.as_str()?.to_owned())
    };
    config.split("\"template\"").skip(1).filter_map(string_after).collect()
}
