//! Which sessions a run looks at.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use hermes_core::Host;
use hermes_core::artifact::lesson::Place;
use hermes_core::conversation::round::{Author, Millis, Session};
use hermes_llm::SCRATCH_FOLDER_PREFIX;

use super::Purpose;
use crate::history::Source;
use crate::project::{project_root, real_path};
use crate::schedule::{DAY, HOUR};
use crate::{Request, Settings};

/// What `reflect` without a path counts as recent.
const RECENT: Millis = 30 * DAY;

/// After this long, a last round that has no final reply will not get one.
const ABANDONED: Millis = HOUR;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Selection {
    Chosen,
    TooRecent,
    /// In a project that the configuration excludes.
    Excluded,
    /// From a gateway, and not known to be the owner's.
    Stranger,
    /// Ours, or outside the request.
    Unwanted,
}

pub(super) struct Choice<'a> {
    settings: &'a Settings,
    request: &'a Request,
    now: Millis,
    project: Option<PathBuf>,
    pub since: Option<Millis>,
    /// Whether files that were last written before `since` can go unread.
    pub trusts_file_times: bool,
    idle: Option<Millis>,
    whereabouts: Mutex<HashMap<String, Whereabouts>>,
    /// The session that was asked for, and those whose rounds it began with.
    line: HashSet<String>,
    /// Sessions of an agent's other profiles, of which this run's model sees nothing.
    withheld: HashSet<String>,
}

/// What the file system says about a session's directory.
#[derive(Clone)]
struct Whereabouts {
    real_path: PathBuf,
    project: Option<String>,
}

impl<'a> Choice<'a> {
    pub fn new(settings: &'a Settings, request: &'a Request, purpose: Purpose) -> Self {
        let now = settings.now().as_millisecond();
        let here =
            purpose == Purpose::Reflect && request.paths.is_empty() && request.session.is_none();
        let project =
            request.project.as_ref().or(here.then_some(&settings.directory)).map(|folder| {
                let folder = real_path(&settings.absolute(folder));
                project_root(&folder.to_string_lossy(), &settings.folders.user)
                    .map_or(folder, PathBuf::from)
            });
        let hours = request.idle_hours.unwrap_or(settings.config.batch.idle_hours);
        Self {
            settings,
            request,
            now,
            project,
            since: request.since.map(|time| time.as_millisecond()).or(here.then_some(now - RECENT)),
            trusts_file_times: here && request.since.is_none(),
            idle: (purpose == Purpose::Batch && hours > 0).then_some(Millis::from(hours) * HOUR),
            whereabouts: Mutex::default(),
            line: request.session.iter().cloned().collect(),
            withheld: HashSet::new(),
        }
    }

    /// Leaves out the sources that are known, without reading them, to hold no chosen session.
    pub fn narrow(&mut self, sources: &mut Vec<Source>) {
        let mut next = self.request.session.as_deref();
        while let Some(id) = next {
            let source = sources.iter().find(|source| source.session_id() == Some(id));
            next = source.and_then(Source::copied_from).filter(|id| self.line.insert((*id).into()));
        }
        if self.request.own_profile || self.request.session.is_some() {
            let is_foreign = |source: &mut Source| {
                source.of_another_profile
                    && source.session_id().is_none_or(|id| !self.line.contains(id))
            };
            let foreign = sources.extract_if(.., is_foreign);
            self.withheld =
                foreign.filter_map(|source| Some(source.session_id()?.into())).collect();
            // A cloned profile has the same sessions as its original.
            for own in sources.iter().filter_map(Source::session_id) {
                self.withheld.remove(own);
            }
        }
        sources.retain(|source| source.session_id().is_none_or(|id| self.has_session(id)));
    }

    fn has_session(&self, id: &str) -> bool {
        self.line.is_empty() || self.line.contains(id)
    }

    fn whereabouts(&self, session: &Session) -> Option<Whereabouts> {
        let given =
            self.request.session_directory.as_ref().filter(|_| self.request.session.is_some());
        let directory =
            session.directory.clone().or_else(|| Some(given?.to_string_lossy().into_owned()))?;
        let mut known = self.whereabouts.lock().unwrap_or_else(PoisonError::into_inner);
        let whereabouts = known.entry(directory).or_insert_with_key(|directory| Whereabouts {
            real_path: real_path(Path::new(directory)),
            project: project_root(directory, &self.settings.folders.user),
        });
        Some(whereabouts.clone())
    }

    pub fn project_of(&self, session: &Session) -> Option<String> {
        self.whereabouts(session)?.project
    }

    /// The selection as far as it does not depend on when the session ended.
    pub fn at_start(&self, session: &Session) -> Selection {
        let (directory, root) = self.whereabouts(session).map_or((None, None), |found| {
            (Some(found.real_path), found.project.map(PathBuf::from))
        });
        let ours = session.author == Author::Reflection
            || session
                .directory
                .as_ref()
                .is_some_and(|directory| directory.contains(SCRATCH_FOLDER_PREFIX));
        // Outside a repository, a folder's subfolders belong to it; other repositories in it do not.
        let in_project = |project: &PathBuf| {
            root.as_ref().or(directory.as_ref()).is_some_and(|own| {
                own == project
                    || (own.starts_with(project)
                        && !own.join(".git").exists()
                        && *project != self.settings.folders.user)
            })
        };
        let wanted = self.has_host(session.host)
            && self.has_session(&session.id)
            && self.project.as_ref().is_none_or(in_project);
        match &session.author {
            _ if ours || !wanted => Selection::Unwanted,
            _ if directory.iter().chain(&root).any(|path| self.is_excluded(path)) => {
                Selection::Excluded
            }
            Author::Remote(sender) if !self.settings.config.hermes.owners.contains(sender) => {
                Selection::Stranger
            }
            Author::Group => Selection::Stranger,
            _ => Selection::Chosen,
        }
    }

    pub fn has_host(&self, host: Host) -> bool {
        self.request.hosts.is_empty() || self.request.hosts.contains(&host)
    }

    fn is_excluded(&self, path: &Path) -> bool {
        self.settings.exclusions.iter().any(|exclusion| exclusion.covers(path))
    }

    /// Whether this run's model may see what an earlier run kept from a place.
    pub fn may_send(&self, place: &Place) -> bool {
        self.has_host(place.host)
            && !self.withheld.contains(&place.session)
            && !place.project.as_ref().is_some_and(|root| self.is_excluded(Path::new(root)))
    }

    pub fn at_end(&self, session: &Session, last_active: Option<Millis>) -> Selection {
        match (self.at_start(session), last_active) {
            (Selection::Chosen, Some(last)) if self.since.is_some_and(|since| last < since) => {
                Selection::Unwanted
            }
            (Selection::Chosen, Some(last))
                if self.idle.is_some_and(|idle| self.now.saturating_sub(last) < idle) =>
            {
                Selection::TooRecent
            }
            (selection, _) => selection,
        }
    }

    pub fn is_abandoned(&self, last_active: Option<Millis>) -> bool {
        self.request.is_over
            || last_active.is_none_or(|last| self.now.saturating_sub(last) >= ABANDONED)
    }
}
