//! The weekly batch.

use hermes_core::Host;
use hermes_core::round::Millis;
use hermes_staging::{Lock, Store};
use jiff::Timestamp;

use crate::{Engine, Error, Report, Request};

pub(crate) const HOUR: Millis = 3_600_000;
pub(crate) const DAY: Millis = 24 * HOUR;
const WEEK: Millis = 7 * DAY;

fn due_key(host: Host) -> String {
    format!("batch due {host}")
}

/// When a weekly batch with a model was last asked for.
fn model_key(host: Host) -> String {
    format!("batch with a model asked {host}")
}

impl Engine {
    /// Whether a host's weekly batch is due. The first question starts the week, so it never is on
    /// the day of installation; nor is it when `weekly` is off.
    pub fn is_batch_due(&self, host: Host) -> Result<bool, Error> {
        if !self.settings.config.batch.weekly {
            return Ok(false);
        }
        let (store, now) =
            (Store::open(&self.settings.home)?, self.settings.now().as_millisecond());
        if self.has_model() && store.time(&model_key(host))?.is_none_or(|asked| now - asked > DAY) {
            store.set_time(&model_key(host), now)?;
        }
        match store.time(&due_key(host))? {
            Some(due) if due <= now + WEEK + DAY => Ok(due <= now),
            // Never asked, or set by a clock that was wrong.
            _ => Ok(store.set_time(&due_key(host), now + WEEK).map(|()| false)?),
        }
    }

    /// Runs a host's weekly batch if it is due and no other process has taken it. It reads that
    /// host's history alone, unless `other_hosts` is on.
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
        let (store, now) =
            (Store::open(&self.settings.home)?, self.settings.now().as_millisecond());
        store.set_time(&due_key(host), now + DAY)?;
        let hosts = if self.settings.config.batch.other_hosts { Vec::new() } else { vec![host] };
        let report = self.batch(&Request { hosts, ..request.clone() })?;
        if report.interrupted {
            store.set_time(&due_key(host), now)?;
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
        Ok(store.atomically(|| {
            for &host in hosts {
                // Otherwise an offline cron job would keep a plugin's batch from ever coming due.
                let awaits_model = report.model.name.is_none()
                    && store.time(&model_key(host))?.is_some_and(|asked| now - asked < 4 * WEEK);
                if !awaits_model {
                    store.set_time(&due_key(host), now + WEEK)?;
                }
            }
            Ok(())
        })?)
    }
}

/// When the next weekly batch is due: the earliest among the hosts.
pub(crate) fn next_batch(store: &Store) -> Result<Option<Timestamp>, hermes_staging::Error> {
    let times: Result<Vec<_>, _> =
        Host::ALL.iter().map(|host| store.time(&due_key(*host))).collect();
    Ok(times?.into_iter().flatten().min().and_then(|due| Timestamp::from_millisecond(due).ok()))
}
