//! The engine's verbs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hermes_llm::Provider;
use hermes_staging::{
    Approval, Decision, Event, Lesson, LessonQuery, NewLesson, Proposal, Queue, Record, Status,
    Store,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::history::{Finder, OwnSqlite};
use crate::pipeline::replay::{Trial, replay};
use crate::pipeline::{self, Purpose};
use crate::{Backtest, Error, HostDb, Report, Request, Settings, Trigger};

/// Reads history, keeps the review queue, and installs what a person approves.
pub struct Engine {
    pub(crate) settings: Settings,
    host_provider: Option<Arc<dyn Provider>>,
    host_driver: Option<Arc<dyn HostDb>>,
    notices: Mutex<Vec<String>>,
}

/// What adding a lesson did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Added {
    /// The lesson's id.
    pub id: String,
    /// The files and the notes.
    #[serde(flatten)]
    pub decision: Decision,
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
        if !request.last {
            return pipeline::run(self, request, Purpose::Reflect);
        }
        let here = request.paths.is_empty().then(|| self.settings.directory.clone());
        let project = request.project.clone().or(here);
        let seen = pipeline::run(self, &Request { project, ..request.clone() }, Purpose::Observe)?;
        let Some((_, host, id)) = seen.latest else { return Ok(seen) };
        let request = Request { hosts: vec![host], session: Some(id), ..request.clone() };
        pipeline::run(self, &request, Purpose::Reflect)
    }

    /// Analyses every idle session of every host found, and stages what it finds.
    pub fn batch(&self, request: &Request) -> Result<Report, Error> {
        pipeline::run(self, request, Purpose::Batch)
    }

    /// The staged proposals, strongest evidence first.
    pub fn list(&self) -> Result<Vec<Proposal>, Error> {
        self.with_queue(|_, queue| Ok(views(queue, queue.ranked(Status::Pending))))
    }

    /// The proposals that are not sure enough to be staged, strongest evidence first.
    pub fn list_held(&self) -> Result<Vec<Proposal>, Error> {
        self.with_queue(|_, queue| Ok(views(queue, queue.ranked(Status::Held))))
    }

    /// Every proposal, whatever its status, oldest first.
    pub fn list_all(&self) -> Result<Vec<Proposal>, Error> {
        self.with_queue(|_, queue| Ok(views(queue, queue.records())))
    }

    /// The installed lessons, as the agents' files have them now, teammates' included.
    pub fn lessons(&self, query: &LessonQuery) -> Result<Vec<Lesson>, Error> {
        let mut query = query.clone();
        query.project = query.project.map(|folder| self.real_folder(&folder));
        if let Some(missing) = query.project.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::usage(
                format!("{} is not a folder", missing.display()),
                "Name a project's folder.",
            ));
        }
        self.with_queue(|_, queue| Ok(queue.lessons(&query)))
    }

    /// One proposal, with the replay of its trigger. The first four or more characters of an id will do, here and below.
    pub fn show(&self, id: &str) -> Result<Proposal, Error> {
        let mut proposal = self.preview(id, &Approval::default())?;
        self.replay(&mut proposal)?;
        Ok(proposal)
    }

    /// Plays the person's history to a proposal's trigger, if it has one.
    pub(crate) fn replay(&self, proposal: &mut Proposal) -> Result<(), Error> {
        let Some(trigger) = &proposal.trigger else { return Ok(()) };
        let record = self.with_queue(|_, queue| queue.record(&proposal.id))?;
        let project = record.project.clone().filter(|_| proposal.scope != crate::Scope::User);
        let replayed = replay(self, &Request::default(), &[Trial::of(&record, trigger, project)])?;
        let backtest = replayed.first().map(|own| Backtest::of(trigger, &own.hits, own.sessions));
        if backtest.as_ref().is_some_and(|backtest| backtest.is_noisy) {
            let advice = "Its trigger would mostly have been noise: after most firings nothing failed and you said nothing about it. Narrow it, or take it off.";
            proposal.warnings.push(advice.to_owned());
        }
        proposal.backtest = backtest;
        Ok(())
    }

    /// One proposal, with the targets and warnings that these choices would give.
    pub fn preview(&self, id: &str, approval: &Approval) -> Result<Proposal, Error> {
        self.with_queue(|_, queue| Ok(queue.view(&queue.record(id)?, &self.anchored(approval))))
    }

    /// Stages a lesson in the person's own words, or installs it if the lesson says so.
    pub fn add(&self, lesson: &NewLesson) -> Result<Added, Error> {
        let mut lesson = lesson.clone();
        lesson.approval = self.anchored(&lesson.approval);
        let decision = self.decide(Event::Add(lesson))?;
        Ok(Added { id: decision.ids.first().cloned().unwrap_or_default(), decision })
    }

    /// Installs proposals, or gives installed lessons to more agents. Call it only on a person's
    /// word; never offer it to a model as a tool.
    pub fn approve(&self, ids: &[impl AsRef<str>], approval: &Approval) -> Result<Decision, Error> {
        self.decide(Event::Approve(owned(ids), self.anchored(approval)))
    }

    /// Gives a proposal or an installed lesson a new text. Call it only on a person's word.
    pub fn edit(&self, id: &str, text: &str) -> Result<Decision, Error> {
        self.decide(Event::Edit(id.to_owned(), text.to_owned()))
    }

    /// Gives a proposal or an installed lesson a trigger, or with `None` takes its trigger off. Call
    /// it only on a person's word.
    pub fn set_trigger(&self, id: &str, trigger: Option<&Trigger>) -> Result<Decision, Error> {
        self.decide(Event::Rework(id.to_owned(), None, trigger.cloned()))
    }

    /// Turns proposals down for good. The reason is shown to the model for similar findings.
    pub fn reject(&self, ids: &[impl AsRef<str>], reason: Option<&str>) -> Result<Decision, Error> {
        self.decide(Event::Reject(owned(ids), reason.map(str::to_owned)))
    }

    /// Rates a proposal from 1 to 5. The rating is shown to the model for similar findings.
    pub fn rate(&self, id: &str, rating: u8) -> Result<Decision, Error> {
        self.decide(Event::Rate(id.to_owned(), rating))
    }

    /// Joins the text and evidence of the other proposals into the first.
    pub fn merge(&self, ids: &[impl AsRef<str>]) -> Result<Decision, Error> {
        self.decide(Event::Merge(owned(ids)))
    }

    /// Removes an installed lesson, named by its id or its skill's name.
    pub fn retire(&self, id: &str) -> Result<Decision, Error> {
        self.retire_many(&[id])
    }

    /// Removes several installed lessons, all or none.
    pub fn retire_many(&self, ids: &[impl AsRef<str>]) -> Result<Decision, Error> {
        self.decide(Event::Retire(owned(ids)))
    }

    /// Removes every lesson that was approved here. Those of teammates stay.
    pub fn retire_all(&self) -> Result<Decision, Error> {
        self.decide(Event::RetireAll)
    }

    /// Takes back the last decision, or the last one about a proposal.
    pub fn undo(&self, id: Option<&str>) -> Result<Decision, Error> {
        self.decide(Event::Undo(id.map(str::to_owned)))
    }

    /// What was found amiss and mended since the last call of this, such as a damaged
    /// `proposal.json` or an interrupted approval. Show these to the person.
    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn anchored(&self, approval: &Approval) -> Approval {
        let mut approval = approval.clone();
        approval.directory = approval.directory.map(|folder| self.real_folder(&folder));
        approval
    }

    fn real_folder(&self, folder: &Path) -> PathBuf {
        crate::project::real_path(&self.settings.absolute(folder))
    }

    pub(crate) fn decide(&self, event: Event) -> Result<Decision, Error> {
        self.with_queue(|_, queue| queue.decide(event))
    }

    /// This engine with other settings for the model.
    pub(crate) fn with_model(&self, model: crate::ModelSettings) -> Self {
        let (host_provider, host_driver) = (self.host_provider.clone(), self.host_driver.clone());
        Self {
            host_provider,
            host_driver,
            ..Self::new(Settings { model, ..self.settings.clone() })
        }
    }

    pub(crate) fn has_lent_model(&self) -> bool {
        self.host_provider.is_some()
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
        let mut queue = Queue::open(store, self.settings.queue_context())?;
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).append(&mut queue.notices);
        Ok(queue)
    }

    pub(crate) fn with_queue<T>(
        &self,
        work: impl FnOnce(&Store, &mut Queue) -> Result<T, hermes_staging::Error>,
    ) -> Result<T, Error> {
        let store = Store::open(&self.settings.home)?;
        let mut queue = self.queue(&store)?;
        let result = work(&store, &mut queue)?;
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).append(&mut queue.notices);
        Ok(result)
    }
}

fn views<'a>(queue: &Queue, records: impl IntoIterator<Item = &'a Record>) -> Vec<Proposal> {
    records.into_iter().map(|record| queue.view(record, &Approval::default())).collect()
}

fn owned(ids: &[impl AsRef<str>]) -> Vec<String> {
    ids.iter().map(|id| id.as_ref().to_owned()).collect()
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("settings", &self.settings).finish_non_exhaustive()
    }
}
