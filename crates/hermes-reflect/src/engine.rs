//! The engine's verbs.

use std::sync::{Arc, Mutex, PoisonError};

use hermes_llm::Provider;
use hermes_staging::{Approval, Decision, Proposal, Queue, Store};

use crate::history::{Finder, OwnSqlite};
use crate::pipeline::{self, Purpose};
use crate::{Error, HostDb, Report, Request, Settings};

/// Reads history, keeps the review queue, and installs what a person approves.
pub struct Engine {
    pub(crate) settings: Settings,
    host_provider: Option<Arc<dyn Provider>>,
    host_driver: Option<Arc<dyn HostDb>>,
    notices: Mutex<Vec<String>>,
}

impl Engine {
    /// Touches no file.
    pub fn new(settings: Settings) -> Self {
        Self { settings, host_provider: None, host_driver: None, notices: Mutex::default() }
    }

    /// Lends a model, which is used unless the settings name one.
    #[must_use]
    pub fn with_provider(mut self, provider: Arc<dyn Provider>) -> Self {
        self.host_provider = Some(provider);
        self
    }

    /// Lends a SQLite driver, through which alone the hosts' databases are then opened.
    #[must_use]
    pub fn with_host_db(mut self, driver: Arc<dyn HostDb>) -> Self {
        self.host_driver = Some(driver);
        self
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Analyses the request's paths or, with none, the last 30 days of the working directory's
    /// project, and stages what it finds.
    pub fn reflect(&self, request: &Request) -> Result<Report, Error> {
        pipeline::run(self, request, Purpose::Reflect)
    }

    /// Analyses every idle session of every host found, and stages what it finds.
    pub fn batch(&self, request: &Request) -> Result<Report, Error> {
        pipeline::run(self, request, Purpose::Batch)
    }

    /// The staged proposals, strongest evidence first.
    pub fn list(&self) -> Result<Vec<Proposal>, Error> {
        self.with_queue(|_, queue| {
            Ok(queue
                .pending()?
                .iter()
                .map(|record| queue.view(record, &Approval::default()))
                .collect())
        })
    }

    /// Every proposal, whatever its status, oldest first.
    pub fn list_all(&self) -> Result<Vec<Proposal>, Error> {
        self.with_queue(|store, queue| {
            Ok(store
                .records()?
                .iter()
                .map(|record| queue.view(record, &Approval::default()))
                .collect())
        })
    }

    /// One proposal. The first four or more characters of an id will do, here and below.
    pub fn show(&self, id: &str) -> Result<Proposal, Error> {
        self.preview(id, &Approval::default())
    }

    /// One proposal, with the targets and warnings that these choices would give.
    pub fn preview(&self, id: &str, approval: &Approval) -> Result<Proposal, Error> {
        self.with_queue(|store, queue| Ok(queue.view(&store.record(id)?, &self.anchored(approval))))
    }

    /// Installs proposals. Call it only on a person's word; never offer it to a model as a tool.
    pub fn approve(&self, ids: &[impl AsRef<str>], approval: &Approval) -> Result<Decision, Error> {
        self.with_queue(|_, queue| queue.approve(&owned(ids), &self.anchored(approval)))
    }

    /// Turns proposals down for good. The reason is shown to the model for similar findings.
    pub fn reject(&self, ids: &[impl AsRef<str>], reason: Option<&str>) -> Result<Decision, Error> {
        self.with_queue(|_, queue| queue.reject(&owned(ids), reason))
    }

    /// Rates a proposal from 1 to 5. The rating is shown to the model for similar findings.
    pub fn rate(&self, id: &str, rating: u8) -> Result<Decision, Error> {
        self.with_queue(|_, queue| queue.rate(id, rating))
    }

    /// Joins the text and evidence of the other proposals into the first.
    pub fn merge(&self, ids: &[impl AsRef<str>]) -> Result<Decision, Error> {
        self.with_queue(|_, queue| queue.merge(&owned(ids)))
    }

    /// Removes an installed lesson, named by its id or its skill's name.
    pub fn retire(&self, id: &str) -> Result<Decision, Error> {
        self.with_queue(|_, queue| queue.retire(id))
    }

    /// Takes back the last decision, or the last one about a proposal.
    pub fn undo(&self, id: Option<&str>) -> Result<Decision, Error> {
        self.with_queue(|_, queue| queue.undo(id))
    }

    /// What was found amiss and mended since the last call of this, such as a damaged
    /// `proposal.json` or an interrupted approval. Show these to the person.
    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn anchored(&self, approval: &Approval) -> Approval {
        let mut approval = approval.clone();
        approval.directory = approval
            .directory
            .map(|path| crate::project::real_path(&self.settings.absolute(&path)));
        approval
    }

    pub(crate) fn has_model(&self) -> bool {
        self.settings.model.names_model() || self.host_provider.is_some()
    }

    pub(crate) fn provider(&self) -> Result<Option<Arc<dyn Provider>>, Error> {
        if self.settings.model.names_model() {
            self.settings.model.provider(&self.settings.variables).map(Some)
        } else {
            Ok(self.host_provider.clone().map(|lent| self.settings.model.limited(lent)))
        }
    }

    pub(crate) fn driver(&self) -> Arc<dyn HostDb> {
        self.host_driver.clone().unwrap_or_else(|| Arc::new(OwnSqlite::default()))
    }

    pub(crate) fn finder<'a>(&self, driver: &'a dyn HostDb) -> Finder<'a> {
        Finder::new(driver, self.host_driver.is_some())
    }

    pub(crate) fn queue<'a>(
        &'a self,
        store: &'a Store,
    ) -> Result<Queue<'a>, hermes_staging::Error> {
        let mut queue = Queue::open(
            store,
            &self.settings.folders,
            self.settings.limits(),
            self.settings.now().as_millisecond(),
        )?;
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).append(&mut queue.notices);
        Ok(queue)
    }

    pub(crate) fn with_queue<T>(
        &self,
        work: impl FnOnce(&Store, &Queue) -> Result<T, hermes_staging::Error>,
    ) -> Result<T, Error> {
        let store = Store::open(&self.settings.home)?;
        let queue = self.queue(&store)?;
        // While a run is under way, its strongest findings may be still to come.
        if hermes_staging::Lock::try_take(&self.settings.home.join(pipeline::RUN_LOCK))?.is_some() {
            queue.fill()?;
        }
        Ok(work(&store, &queue)?)
    }
}

fn owned(ids: &[impl AsRef<str>]) -> Vec<String> {
    ids.iter().map(|id| id.as_ref().to_owned()).collect()
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("settings", &self.settings).finish_non_exhaustive()
    }
}
