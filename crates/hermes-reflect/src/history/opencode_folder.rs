//! The JSON folders that OpenCode used before its database: a file a session, message and part.

use std::path::{Path, PathBuf};

use hermes_core::parse::{Damage, OpenCodeParser, decode};
use serde_json::Value;

use super::Sink;

pub(super) fn is_storage(folder: &Path) -> bool {
    folder.join("session").is_dir() && folder.join("message").is_dir()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn json_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
}

/// The files `session/<project>/<id>.json`.
pub(super) fn sessions(storage: &Path) -> Vec<PathBuf> {
    entries(&storage.join("session")).iter().flat_map(|project| json_files(project)).collect()
}

fn text(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    Ok(decode(&bytes).trim_start_matches('\u{feff}').to_owned())
}

pub(super) fn read(session: &Path, sink: &mut Sink) -> Result<(), String> {
    // Folders are named after the files, never after ids inside them, which could lead anywhere.
    let storage = session.ancestors().nth(3).unwrap_or(session);
    let folder =
        |kind: &str, file: &Path| storage.join(kind).join(file.file_stem().unwrap_or_default());
    let mut parser =
        OpenCodeParser::new(&session.file_stem().unwrap_or_default().to_string_lossy());
    parser.info(
        &serde_json::from_str(&text(session)?)
            .map_err(|error| format!("not an OpenCode session: {error}"))?,
    );

    let mut messages: Vec<PathBuf> = json_files(&folder("message", session)).collect();
    messages.sort_by_cached_key(|path| {
        serde_json::from_str::<Value>(&text(path).ok()?).ok()?["time"]["created"].as_i64()
    });
    for message in messages {
        if parser
            .message(&text(&message).unwrap_or_default(), None, None, &mut sink.events)
            .is_err()
        {
            sink.damaged(Damage::NotJson, || message.display().to_string());
            continue;
        }
        for part in json_files(&folder("part", &message)) {
            if parser.part(&text(&part).unwrap_or_default()).is_err() {
                sink.damaged(Damage::NotJson, || part.display().to_string());
            }
        }
        if sink.flush().is_break() {
            return Ok(());
        }
    }
    parser.finish(&mut sink.events);
    Ok(())
}
