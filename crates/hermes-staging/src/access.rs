//! The queue as its users get it: locked, brought into step with its files, and changed by events.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hermes_core::Host;

use crate::files::Lock;
use crate::queue::admit::Admission;
use crate::queue::catalog::{Catalog, Topic};
use crate::queue::record::Standing;
use crate::queue::transaction::Transaction;
use crate::queue::{Changes, State, plan};
use crate::{
    Approval, Armed, Context, Decision, DropReason, Error, Event, Existing, Findings, InForce,
    Inspection, Lesson, LessonQuery, Proposal, Record, Retraction, Status, Store, Subject,
};

/// Exclusive access to the proposals. Hold it briefly: every other front waits.
pub struct Queue<'a> {
    store: &'a Store,
    pub(crate) state: State<'a>,
    /// What was found amiss and mended, for the person to hear about.
    pub notices: Vec<String>,
    _lock: Lock,
}

impl<'a> Queue<'a> {
    /// Takes the lock, finishes what an earlier process left undone, and takes in what the person
    /// has done in the staging folder.
    pub fn open(store: &'a Store, context: Context<'a>) -> Result<Self, Error> {
        let lock = Lock::wait(&store.home.join("queue.lock"))?;
        let mut notices = store.finish_interrupted()?;
        store.write_copies()?;
        let deleted = store.read_copies_back(&mut notices)?;
        let mut queue = Self { store, state: store.state(context)?, notices, _lock: lock };
        queue.decide(Event::Dismiss(deleted))?;
        Ok(queue)
    }

    /// Carries out an event, all of it or none.
    pub fn decide(&mut self, event: Event) -> Result<Decision, Error> {
        let changes = self.carry_out(event)?;
        self.store.write_copies()?;
        // The decision stands either way, and the next command tries again.
        if let Err(error) = Armed::save(&self.store.home, &self.state.records) {
            self.notices.push(format!("triggers may be out of date: {error}"));
        }
        Ok(changes.decision)
    }

    /// Enters findings. Call it inside the transaction that marks their rounds; their folders are
    /// written when the queue is next opened.
    pub fn admit(&mut self, findings: Findings) -> Result<Vec<(String, Admission)>, Error> {
        Ok(self.carry_out(Event::Found(findings))?.admissions)
    }

    /// Withdraws what rests on undone evidence, like [`admit`](Self::admit) inside a transaction.
    /// Gives the titles, each with what became of it.
    pub fn withdraw(
        &mut self,
        retractions: Vec<Retraction>,
    ) -> Result<Vec<(String, DropReason)>, Error> {
        let dropped = |(title, admission)| {
            if let Admission::Dropped(reason) = admission { Some((title, reason)) } else { None }
        };
        Ok(self
            .carry_out(Event::Retracted(retractions))?
            .admissions
            .into_iter()
            .filter_map(dropped)
            .collect())
    }

    fn carry_out(&mut self, event: Event) -> Result<Changes, Error> {
        if matches!(event, Event::Undo(_)) {
            self.state.log = self.store.standing_decisions()?;
        }
        let changes = plan(&self.state, event)?;
        if !changes.is_empty() {
            self.store.commit(&changes)?;
            // Let go first, so that the proposals are not held twice.
            self.state.records = Vec::new();
            self.state = self.store.state(self.state.context)?;
        }
        Ok(changes)
    }

    fn now(&self) -> Transaction<'_> {
        Transaction::new(&self.state)
    }

    /// Every proposal, oldest first.
    pub fn records(&self) -> &[Record] {
        &self.state.records
    }

    /// The proposal with an id, or with the only id that starts that way.
    pub fn record(&self, id: &str) -> Result<Record, Error> {
        let mut now = self.now();
        now.find_or_adopt(id).map(|at| now.get(at).clone())
    }

    /// The proposals with a status, strongest first.
    pub fn ranked(&self, status: Status) -> Vec<&Record> {
        let mut records = Vec::from_iter(self.records().iter().filter(|r| r.status() == status));
        records.sort_by_cached_key(|record| Reverse(record.strength()));
        records
    }

    /// How many proposals have a status.
    pub fn count(&self, status: Status) -> usize {
        self.records().iter().filter(|record| record.status() == status).count()
    }

    /// How many pending proposals edit a skill that has changed since.
    pub fn count_stale(&self) -> usize {
        let pending = self.records().iter().filter(|record| record.standing == Standing::Pending);
        pending.filter(|record| self.now().stale_target(record).is_some()).count()
    }

    /// A proposal as it would be approved with these choices.
    pub fn view(&self, record: &Record, approval: &Approval) -> Proposal {
        self.now().view(record, approval)
    }

    /// What is installed, by the files.
    pub fn lessons(&self, query: &LessonQuery) -> Vec<Lesson> {
        self.now().lessons(query)
    }

    /// The lessons that were approved here and that an agent loads.
    pub fn in_force(&self) -> Vec<InForce> {
        self.now().in_force()
    }

    /// Every `SKILL.md` of a project or of the person, with the agents that find it.
    pub fn skills(&self, project: Option<&Path>) -> Vec<(PathBuf, Vec<Host>)> {
        let now = self.now();
        let with_hosts = |path: PathBuf| (path.clone(), now.loaders(&[path], project));
        now.files.skill_files(project).into_iter().map(with_hosts).collect()
    }

    /// What is wrong with the instruction files of a checkout and of the person.
    pub fn inspect(&self, folder: &Path) -> Inspection {
        self.now().inspect(folder)
    }

    /// For each topic, the `count` proposals, rules and skills that are closest to it.
    pub fn nearest(&self, topics: &[Topic], count: usize) -> Vec<Vec<Arc<Existing>>> {
        let now = self.now();
        let mut catalog = Catalog::new(&now);
        topics.iter().map(|topic| catalog.nearest(&now, topic, count)).collect()
    }
}

impl Store {
    /// What is installed or undecided, oldest first. It takes no lock and changes nothing.
    pub fn subjects(&self, context: Context) -> Result<Vec<Subject>, Error> {
        Ok(Transaction::new(&self.state(context)?).subjects())
    }
}
