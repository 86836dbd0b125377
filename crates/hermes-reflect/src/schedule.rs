//! The weekly batch.

use std::collections::BTreeSet;
use std::path::Path;

use hermes_core::Host;
use hermes_core::conversation::round::Millis;
use hermes_core::hosts::{HostFolders, agent};
use hermes_staging::{Lock, OsDisk, Store};
use jiff::Timestamp;

use crate::{Engine, Error, Report, Request, Settings};

pub(crate) const HOUR: Millis = 3_600_000;
pub(crate) const DAY: Millis = 24 * HOUR;
const WEEK: Millis = 7 * DAY;

/// A plugin that has not asked for this long is taken to be gone.
const PLUGIN_REMEMBERED: Millis = 4 * WEEK;

/// What has a week of its own: an agent, or one of its profiles.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Schedule(String);

impl Schedule {
    fn of(host: Host, data: &Path) -> Self {
        let profiles = agent(host).history.profiles.zip(data.parent());
        let is_profile = profiles.is_some_and(|(name, parent)| parent.ends_with(name));
        match data.file_name().filter(|_| is_profile) {
            Some(profile) => Self(format!("{host}/{}", profile.display())),
            None => Self(host.to_string()),
        }
    }

    fn due_key(&self) -> String {
        format!("batch due {}", self.0)
    }

    /// When a plugin last asked whether the batch is due.
    fn asked_key(&self) -> String {
        format!("batch asked {}", self.0)
    }

    /// When a weekly batch with a model was last asked for.
    fn model_key(&self) -> String {
        format!("batch with a model asked {}", self.0)
    }
}

impl Engine {
    /// Whether a host's weekly batch is due. The first question starts the week, so it never is on
    /// the day of installation; nor is it when `weekly` is off.
    pub fn is_batch_due(&self, host: Host) -> Result<bool, Error> {
        if !self.settings.config.batch.weekly {
            return Ok(false);
        }
        let schedule = Schedule::of(host, &self.settings.folders.of(host).data);
        let (store, now) =
            (Store::open(&self.settings.home)?, self.settings.now().as_millisecond());
        for key in
            [schedule.asked_key()].into_iter().chain(self.has_model().then(|| schedule.model_key()))
        {
            if store.time(&key)?.is_none_or(|asked| now - asked > DAY) {
                store.set_time(&key, now)?;
            }
        }
        match store.time(&schedule.due_key())? {
            Some(due) if due <= now + WEEK + DAY => Ok(due <= now),
            // Never asked, or set by a clock that was wrong.
            _ => Ok(store.set_time(&schedule.due_key(), now + WEEK).map(|()| false)?),
        }
    }

    /// Runs a host's weekly batch if it is due and no other process has taken it. It reads that
    /// host's history alone, and of Hermes Agent the active profile's, unless `other_hosts` is on.
    pub fn batch_if_due(&self, host: Host, request: &Request) -> Result<Option<Report>, Error> {
        if !self.is_batch_due(host)? {
            return Ok(None);
        }
        let Some(_lease) = Lock::try_take(&self.settings.home.join(format!("weekly-{host}.lock")))?
        else {
            return Ok(None);
        };
        if !self.is_batch_due(host)? {
            return Ok(None);
        }
        // A batch that fails or is killed is tried again tomorrow, not at every start.
        let schedule = Schedule::of(host, &self.settings.folders.of(host).data);
        let (store, now) =
            (Store::open(&self.settings.home)?, self.settings.now().as_millisecond());
        store.set_time(&schedule.due_key(), now + DAY)?;
        let alone = !self.settings.config.batch.other_hosts;
        let hosts = if alone { vec![host] } else { Vec::new() };
        let report = self.batch(&Request { hosts, own_profile: alone, ..request.clone() })?;
        if report.interrupted {
            store.set_time(&schedule.due_key(), now)?;
        }
        Ok(Some(report))
    }

    /// A whole batch, however it was started, restarts the week of the hosts that it covered.
    pub(crate) fn note_batch(
        &self,
        store: &Store,
        request: &Request,
        report: &Report,
    ) -> Result<(), Error> {
        let partial = request.dry_run
            || request.project.is_some()
            || request.since.is_some()
            || request.session.is_some()
            || !request.paths.is_empty();
        if partial || report.interrupted || !report.failures.is_empty() {
            return Ok(());
        }
        let now = self.settings.now().as_millisecond();
        let hosts = if request.hosts.is_empty() { Host::ALL } else { &request.hosts };
        let folders = &self.settings.folders;
        Ok(store.atomically(|| {
            for schedule in schedules(hosts, folders, request.own_profile) {
                // Otherwise an offline cron job would keep a plugin's batch from ever coming due.
                let awaits_model = report.model.name.is_none()
                    && store
                        .time(&schedule.model_key())?
                        .is_some_and(|asked| now - asked < PLUGIN_REMEMBERED);
                if !awaits_model {
                    store.set_time(&schedule.due_key(), now + WEEK)?;
                }
            }
            Ok(())
        })?)
    }
}

fn schedules(hosts: &[Host], folders: &HostFolders, own_profile: bool) -> BTreeSet<Schedule> {
    let of = |&host: &Host| {
        let profiles = folders.profiles(host, &OsDisk).into_iter();
        profiles
            .take(if own_profile { 1 } else { usize::MAX })
            .map(move |data| Schedule::of(host, &data))
    };
    hosts.iter().flat_map(of).collect()
}

/// When the next weekly batch is due, among the hosts that have a plugin to run it.
pub(crate) fn next_batch(
    store: &Store,
    settings: &Settings,
) -> Result<Option<Timestamp>, hermes_staging::Error> {
    let (now, mut times) = (settings.now().as_millisecond(), Vec::new());
    for schedule in schedules(Host::ALL, &settings.folders, false) {
        let asked = store.time(&schedule.asked_key())?.max(store.time(&schedule.model_key())?);
        if asked.is_some_and(|asked| now - asked < PLUGIN_REMEMBERED) {
            times.extend(store.time(&schedule.due_key())?);
        }
    }
    Ok(times.into_iter().min().and_then(|due| Timestamp::from_millisecond(due).ok()))
}
