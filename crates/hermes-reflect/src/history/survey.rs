//! What there is of each host's history, for `doctor`.

use std::path::PathBuf;

use hermes_core::Host;
use serde::Serialize;

use super::discover::locations;
use crate::{Engine, Skipped};

const SAMPLED_SESSIONS: usize = 3;

/// One host's history on this machine.
#[derive(Debug, Clone, Serialize)]
pub struct HostSurvey {
    /// The host.
    pub host: Host,
    /// Where its history was looked for.
    pub searched: Vec<PathBuf>,
    /// Which of those exist.
    pub found: Vec<PathBuf>,
    /// The sessions in them.
    pub sessions: usize,
    /// What cannot be read.
    pub problems: Vec<Skipped>,
    /// What is damaged or not understood in the newest sessions.
    pub warnings: Vec<String>,
}

/// Lists every host's sessions, and reads the newest to see that their format is known.
pub fn survey(engine: &Engine) -> Vec<HostSurvey> {
    let (folders, driver) = (&engine.settings.folders, engine.driver());
    let survey = |&host: &Host| {
        let mut finder = engine.finder(&*driver);
        finder.host(host, folders);
        // A change of format shows in the newest sessions. Those of a database come in that order.
        finder.sources.sort_by_cached_key(|source| {
            source.path.metadata().and_then(|file| file.modified()).ok()
        });
        let mut warnings = Vec::new();
        for source in finder.sources.iter().rev().take(SAMPLED_SESSIONS) {
            match source.read(&*driver, &mut |_| std::ops::ControlFlow::Continue(())) {
                Ok(troubles) => warnings.extend(troubles),
                Err(reason) => finder.skipped.push(Skipped { path: source.path.clone(), reason }),
            }
        }
        let searched = Vec::from_iter(
            locations(host, folders).iter().map(|(found, _)| found.path().to_owned()),
        );
        HostSurvey {
            host,
            found: searched.iter().filter(|path| path.exists()).cloned().collect(),
            searched,
            sessions: finder.sources.len(),
            problems: finder.skipped,
            warnings,
        }
    };
    Host::ALL.iter().map(survey).collect()
}
