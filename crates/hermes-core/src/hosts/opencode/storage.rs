//! The JSON folders that OpenCode used before its database: a file a session, message and part.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::parser::OpenCodeParser;
use crate::disk::Disk;
use crate::transcript::json::decode;
use crate::transcript::{Damage, HostDb, Sink, StoredSession, StoredSessions};

/// `session/<project>/<id>.json`.
struct SessionFile(PathBuf);

fn json_files(folder: &Path, disk: &dyn Disk) -> Vec<PathBuf> {
    let mut files = disk.list(folder);
    files.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    files
}

pub(super) fn sessions(storage: &Path, disk: &dyn Disk) -> Option<StoredSessions> {
    let is_storage = disk.is_dir(&storage.join("session")) && disk.is_dir(&storage.join("message"));
    let projects = is_storage.then(|| disk.list(&storage.join("session")))?;
    let files = projects.iter().flat_map(|project| json_files(project, disk));
    Some(Ok(files.map(|file| Ok(Box::new(SessionFile(file)) as _)).collect()))
}

impl StoredSession for SessionFile {
    fn id(&self) -> &str {
        self.0.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    fn path(&self) -> &Path {
        &self.0
    }

    fn stamp(&self) -> Option<&str> {
        None
    }

    fn read(&self, _: &dyn HostDb, disk: &dyn Disk, sink: &mut Sink) -> Result<(), String> {
        let text = |path: &Path| disk.read(path).map(|bytes| decode(&bytes).into_owned());
        // Folders are named after the files, never after ids inside them, which could lead anywhere.
        let storage = self.0.ancestors().nth(3).unwrap_or(&self.0);
        let children = |kind: &str, file: &Path| {
            json_files(&storage.join(kind).join(file.file_stem().unwrap_or_default()), disk)
        };
        let info = serde_json::from_str(&text(&self.0).map_err(|error| error.to_string())?);
        let mut parser = OpenCodeParser::new(self.id());
        parser.info(&info.map_err(|error| format!("not an OpenCode session: {error}"))?);

        let mut messages = children("message", &self.0);
        messages.sort_by_cached_key(|path| {
            serde_json::from_str::<Value>(&text(path).ok()?).ok()?["time"]["created"].as_i64()
        });
        for message in messages {
            let json = text(&message).unwrap_or_default();
            if parser.message(&json, None, None, &mut sink.events).is_err() {
                sink.damaged(Damage::NotJson, || message.display().to_string());
                continue;
            }
            for part in children("part", &message) {
                if parser.part(&text(&part).unwrap_or_default()).is_err() {
                    sink.damaged(Damage::NotJson, || part.display().to_string());
                }
            }
            if sink.flush().is_break() {
                return Ok(());
            }
        }
        parser.end(&mut sink.events);
        Ok(())
    }
}
