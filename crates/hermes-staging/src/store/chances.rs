//! The rounds in which a lesson could have mattered. The ledger is read once, however many ask.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use hermes_core::Host;
use hermes_core::conversation::round::Millis;

use crate::{Error, OsDisk, Stage, Store, same_project};

/// Selects rounds.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Activity {
    /// The agent.
    pub host: Host,
    /// The project's folder, or `None` for all.
    pub project: Option<String>,
    /// Count the runs of this command, rather than rounds.
    pub command: Option<String>,
    /// Only rounds with this mark.
    pub stage: Stage,
}

/// The time of each chance, in order.
pub type Times = Rc<[Millis]>;

/// Rounds by agent and project: the time of each, its marks and its chances.
type Rounds = HashMap<(String, Option<String>), Vec<(Millis, u8, u32)>>;

/// Answers questions about the ledger, and remembers the answers.
pub struct Chances<'a> {
    store: &'a Store,
    by_command: RefCell<HashMap<Option<String>, Rounds>>,
    answers: RefCell<HashMap<Activity, Times>>,
}

impl<'a> Chances<'a> {
    /// Nothing is read yet.
    pub fn new(store: &'a Store) -> Self {
        Self { store, by_command: RefCell::default(), answers: RefCell::default() }
    }

    fn read(&self, command: Option<&str>) -> Result<Rounds, Error> {
        let sql = match command {
            None => {
                "SELECT host, project, time, marks, 1 FROM rounds WHERE time IS NOT NULL AND ? IS NULL"
            }
            Some(_) => {
                "SELECT host, project, time, marks, runs FROM commands JOIN rounds ON key = round WHERE time IS NOT NULL AND head = ?"
            }
        };
        let mut rounds = Rounds::new();
        self.store.each_row(sql, [command], |(host, project, time, marks, runs)| {
            rounds.entry((host, project)).or_default().push((time, marks, runs));
            Ok(())
        })?;
        Ok(rounds)
    }

    /// When the selected chances were.
    pub fn of(&self, activity: Activity) -> Result<Times, Error> {
        if let Some(known) = self.answers.borrow().get(&activity) {
            return Ok(known.clone());
        }
        let (Activity { host, project, command, stage }, mut by_command) =
            (&activity, self.by_command.borrow_mut());
        if !by_command.contains_key(command) {
            by_command.insert(command.clone(), self.read(command.as_deref())?);
        }
        let is_there = |folder: &Option<String>| {
            project.as_ref().is_none_or(|own| {
                folder.as_ref().is_some_and(|its| same_project(its, own, &OsDisk))
            })
        };
        let selected = by_command[command]
            .iter()
            .filter(|((name, folder), _)| name == host.name() && is_there(folder));
        let marked = selected
            .flat_map(|(_, rounds)| rounds)
            .filter(|(_, marks, _)| marks & *stage as u8 != 0);
        let mut times = Vec::from_iter(
            marked.flat_map(|(time, _, runs)| std::iter::repeat_n(*time, *runs as usize)),
        );
        times.sort_unstable();
        Ok(self.answers.borrow_mut().entry(activity).or_insert(times.into()).clone())
    }
}
