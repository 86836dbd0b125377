//! What there is of each host's history, for `doctor`.

use std::path::PathBuf;

use hermes_core::Host;
use serde::Serialize;

use super::discover::locations;
use crate::{Engine, Skipped};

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
}

/// Lists every host's sessions, and reads the last of each to see that its format is known.
pub fn survey(engine: &Engine) -> Vec<HostSurvey> {
    let (folders, driver) = (&engine.settings.folders, engine.driver());
    let survey = |&host: &Host| {
        let mut finder = engine.finder(&*driver);
        finder.host(host, folders);
        let unreadable = finder.sources.last().and_then(|source| {
            let reason =
                source.read(&*driver, &mut |_| std::ops::ControlFlow::Continue(())).err()?;
            Some(Skipped { path: source.path.clone(), reason })
        });
        let searched = Vec::from_iter(
            locations(host, folders).iter().map(|(found, _)| found.path().to_owned()),
        );
        HostSurvey {
            host,
            found: searched.iter().filter(|path| path.exists()).cloned().collect(),
            searched,
            sessions: finder.sources.len(),
            problems: finder.skipped.into_iter().chain(unreadable).collect(),
        }
    };
    Host::ALL.iter().map(survey).collect()
}
