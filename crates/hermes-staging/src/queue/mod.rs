//! The queue as a state machine. [`plan`] is a function of the proposals, the agents' files and an
//! event, and gives the changes to both. It reads through a [`Disk`] and writes nothing.
//!
//! What is installed, what it says and what it contradicts are never remembered, since people edit
//! the files, switch branches and pull. They are worked out from the files each time.

pub(crate) mod admit;
pub(crate) mod approve;
pub(crate) mod audit;
pub(crate) mod author;
pub(crate) mod catalog;
mod compare;
mod conflicts;
mod decide;
pub(crate) mod dropped;
mod installed;
mod invariants;
pub(crate) mod lessons;
pub(crate) mod log;
mod new_record;
mod placing;
pub(crate) mod proposal;
pub(crate) mod record;
pub(crate) mod remedies;
mod repeat;
mod retire;
mod skill_edit;
pub(crate) mod subjects;
pub(crate) mod transaction;
pub(crate) mod triggers;
mod undo;
mod withdraw;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hermes_core::Host;
use hermes_core::artifact::lesson::Quote;
use hermes_core::conversation::round::Millis;
use hermes_core::disk::Disk;
use hermes_core::hosts::HostFolders;
use hermes_core::text::stance::Stance;
use hermes_core::trigger::Trigger;
use schemars::JsonSchema;
use serde::Serialize;

use self::log::{Entry, Logged};
use self::transaction::Transaction;
use crate::install::draft::Draft;
use crate::{Admission, Approval, Error, Findings, Flaw, NewLesson, Record, Retraction};

/// The settings that bound the queue.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// How many proposals are pending at once.
    pub pending: usize,
    /// The tokens of our rules in one prompt above which approval warns.
    pub rule_tokens: u64,
    /// The days after which a held proposal is given up.
    pub held_days: u32,
}

/// The agents that approval installs for unless it is told others.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum DefaultHosts {
    /// Those that the evidence came from.
    #[default]
    Evidence,
    /// Every agent on this machine.
    All,
    /// Those, and these, which `setup` has connected.
    Connected(Vec<Host>),
    /// These.
    Named(Vec<Host>),
}

/// What a plan knows besides the proposals.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The files.
    pub disk: &'a dyn Disk,
    /// The agents' folders.
    pub folders: &'a HostFolders,
    /// The working directory.
    pub directory: &'a Path,
    /// The bounds.
    pub limits: Limits,
    /// The default agents.
    pub default_hosts: &'a DefaultHosts,
    /// The time.
    pub now: Millis,
}

/// Everything that a plan depends on.
pub(crate) struct State<'a> {
    pub context: Context<'a>,
    /// The folder of the pending proposals' files.
    pub staging: PathBuf,
    /// Oldest first. A pending one has the text of its file, which a person may have edited.
    pub records: Vec<Record>,
    /// Why that file cannot be read, by id.
    pub unreadable: HashMap<String, String>,
    /// The decisions that stand, newest first. Only undo needs them.
    pub log: Vec<Logged>,
    files: Draft<'a>,
    positions: HashMap<String, usize>,
    stances: RefCell<HashMap<String, Rc<Stance>>>,
    copies: RefCell<HashMap<Option<PathBuf>, Rc<[installed::Copy]>>>,
}

impl<'a> State<'a> {
    pub fn new(context: Context<'a>, staging: PathBuf, records: Vec<Record>) -> Self {
        Self {
            positions: records.iter().map(|record| record.id.clone()).zip(0..).collect(),
            files: Draft::new(context.disk, context.folders),
            context,
            staging,
            records,
            unreadable: HashMap::new(),
            log: Vec::new(),
            stances: RefCell::default(),
            copies: RefCell::default(),
        }
    }

    /// Every rule is compared with every other, so each is analysed once.
    fn stance(&self, text: &str) -> Rc<Stance> {
        let known = self.stances.borrow().get(text).cloned();
        known.unwrap_or_else(|| {
            self.stances
                .borrow_mut()
                .entry(text.to_owned())
                .or_insert(Rc::new(Stance::of(text)))
                .clone()
        })
    }
}

/// Something that happens to the queue. The texts are ids, unless they say otherwise.
#[derive(Debug, Clone)]
pub enum Event {
    /// A run has found lessons.
    Found(Findings),
    /// Evidence has turned out to be undone.
    Retracted(Vec<Retraction>),
    /// The person gives a lesson in their own words.
    Add(NewLesson),
    /// Installs proposals, or gives installed lessons to more agents.
    Approve(Vec<String>, Approval),
    /// Turns proposals down, with a reason.
    Reject(Vec<String>, Option<String>),
    /// The folders of these proposals were deleted.
    Dismiss(Vec<String>),
    /// Rates a proposal from 1 to 5.
    Rate(String, u8),
    /// Joins the others into the first.
    Merge(Vec<String>),
    /// Gives a proposal or an installed lesson this text.
    Edit(String, String),
    /// The same with a new trigger or none, and perhaps no new text.
    Rework(String, Option<String>, Option<Trigger>),
    /// An audit of a checkout has found these flaws, whose remedies are staged.
    Audited(Option<PathBuf>, Vec<Flaw>),
    /// Removes installed lessons.
    Retire(Vec<String>),
    /// Removes every lesson that was approved here.
    RetireAll,
    /// Takes back the last command, or the last decision about one proposal.
    Undo(Option<String>),
}

/// What a decision did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// The command, such as `approve`; after `undo`, the one that was undone.
    pub action: String,
    /// The proposals that changed.
    pub ids: Vec<String>,
    /// The files that were written or removed.
    pub written: Vec<PathBuf>,
    /// What else the person should know.
    pub notes: Vec<String>,
}

/// What an event changes.
pub(crate) struct Changes {
    /// The new and changed proposals, each with whether its text changed.
    pub records: Vec<(Record, bool)>,
    /// What undo needs, and with that the changes to files, in order.
    pub entries: Vec<Entry>,
    /// Occurrences of the mistakes behind installed lessons.
    pub repeats: Vec<(String, Quote)>,
    /// What became of each finding, by its title.
    pub admissions: Vec<(String, Admission)>,
    pub decision: Decision,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.entries.is_empty() && self.repeats.is_empty()
    }
}

pub(crate) fn plan(state: &State, event: Event) -> Result<Changes, Error> {
    let mut transaction = Transaction::new(state);
    match event {
        Event::Found(findings) => transaction.admit_all(findings),
        Event::Retracted(retractions) => transaction.retract(&retractions),
        Event::Add(lesson) => transaction.add(&lesson)?,
        Event::Approve(ids, approval) => transaction.approve(&ids, &approval)?,
        Event::Reject(ids, reason) => transaction.reject(&ids, reason.as_deref())?,
        Event::Dismiss(ids) => transaction.dismiss(&ids)?,
        Event::Rate(id, rating) => transaction.rate(&id, rating)?,
        Event::Merge(ids) => transaction.merge(&ids)?,
        Event::Edit(id, text) => transaction.edit(&id, Some(&text), None)?,
        Event::Rework(id, text, trigger) => {
            transaction.edit(&id, text.as_deref(), Some(trigger))?
        }
        Event::Audited(site, flaws) => transaction.stage_remedies(site.as_deref(), &flaws),
        Event::Retire(names) => transaction.retire(&names)?,
        Event::RetireAll => transaction.retire_all()?,
        Event::Undo(id) => transaction.undo(id.as_deref())?,
    }
    transaction.expire_held();
    transaction.rank();
    transaction.check_invariants()?;
    Ok(transaction.into_changes())
}
