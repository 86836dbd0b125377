//! Finds conversations and streams them through the parsers.

mod discover;
mod file;
pub(crate) mod listing;
mod own_sqlite;
mod parts;
mod records;
pub(crate) mod survey;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use hermes_core::conversation::round::{Author, Millis};
use hermes_core::conversation::template::Template;
use hermes_core::hosts::{Host, HostFolders, agent};
use hermes_core::transcript::{Event, PARSER_VERSION, Sink, StoredSession};
use hermes_staging::OsDisk;

pub(crate) use self::discover::Finder;
pub(crate) use self::own_sqlite::OwnSqlite;
pub(crate) use self::parts::link_parts;
use crate::{HostDb, Report, Skipped};

/// Something that is read as a unit, and skipped as a unit when it has not changed.
pub(crate) struct Source {
    /// The file or database.
    pub path: PathBuf,
    /// Whether the person named it, or a folder above it.
    pub named: bool,
    /// Whether it belongs to a profile other than its agent's active one.
    pub of_another_profile: bool,
    /// `None` for a transcript file.
    stored: Option<Box<dyn StoredSession>>,
    /// False in the folder of an agent that keeps each session in one file.
    may_be_part: bool,
    /// The position from which a later file of its session has undone it.
    undone_from: Option<u64>,
}

/// The custom commands that a session could have used.
pub(crate) fn templates(host: Host, project: Option<&str>, folders: &HostFolders) -> Vec<Template> {
    let project = project.map(Path::new).filter(|root| root.is_absolute());
    let texts = |root| (agent(host).history.templates)(folders.of(host), root, &OsDisk);
    let all = project.map(Some).into_iter().chain([None]).flat_map(texts);
    all.filter_map(|text| Template::new(&text)).collect()
}

/// A file's size and time, which change when it does.
fn file_stamp(path: &Path) -> Option<String> {
    let metadata =
        path.metadata().ok().filter(|metadata| metadata.is_file() || metadata.is_dir())?;
    Some(format!(
        "{} {}",
        metadata.len(),
        metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos()
    ))
}

impl Source {
    /// The session that it branches from or continues, where that is known without reading it.
    pub fn copied_from(&self) -> Option<&str> {
        self.stored.as_ref()?.copied_from()
    }

    /// The id of its only session, where that is known without reading it.
    pub fn session_id(&self) -> Option<&str> {
        self.stored.as_deref().map(StoredSession::id)
    }

    /// When its file was last written.
    pub fn modified(&self) -> Option<Millis> {
        let time = jiff::Timestamp::try_from(self.path.metadata().ok()?.modified().ok()?).ok()?;
        Some(time.as_millisecond())
    }

    /// Its name in the ledger.
    pub fn name(&self) -> String {
        format!("{}#{}", self.path.display(), self.session_id().unwrap_or_default())
    }

    /// Changes whenever the source or its parser does; `None` if that cannot be told.
    pub fn stamp(&self) -> Option<String> {
        let stored = self.stored.as_ref().and_then(|stored| stored.stamp().map(str::to_owned));
        let stamp = stored.or_else(|| file_stamp(&self.path))?;
        Some(format!("{PARSER_VERSION} {stamp} {:?}", self.undone_from))
    }

    /// Streams its events to `visit`. Gives what was skipped or not understood, or why it is unreadable.
    pub fn read(
        &self,
        db: &dyn HostDb,
        visit: &mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Vec<String>, String> {
        let mut sink = Sink::new(visit);
        match &self.stored {
            Some(stored) => stored.read(db, &OsDisk, &mut sink)?,
            None => file::read(self, &mut sink)?,
        }
        let _ = sink.flush();
        let damage = sink.damage().into_iter().map(|damage| format!("{damage}; the rest was read"));
        Ok(damage
            .chain(sink.drift)
            .map(|trouble| format!("{}: {trouble}", self.path.display()))
            .collect())
    }

    /// Reports the damage of a read, and why a named file gave no round; a store may well have
    /// empty sessions. False if the source is skipped.
    pub fn report_troubles(
        &self,
        rounds: usize,
        author: Option<&Author>,
        damage: Vec<String>,
        report: &mut Report,
    ) -> bool {
        let is_silent = rounds == 0 && self.named && self.session_id().is_none();
        let is_skipped = is_silent && author != Some(&Author::Agent);
        if is_skipped {
            let readable = if damage.is_empty() { "" } else { " that can be read" };
            let reason = format!("it has a known format, but holds no conversation{readable}");
            self.report_skipped(reason, report);
        } else if is_silent {
            let path = self.path.display();
            report
                .warnings
                .push(format!("{path}: a subagent's transcript, with no turn of a person"));
        }
        report.warnings.extend(damage);
        !is_skipped
    }

    pub fn report_skipped(&self, reason: String, report: &mut Report) {
        report.skipped.push(Skipped { path: self.path.clone(), reason });
    }
}
