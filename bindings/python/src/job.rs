//! One call of the bridge or the command, running on a thread of its own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hermes_app::{Package, Surroundings};
use hermes_reflect::CancellationToken;
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde_json::{Value, json};

use crate::boundary::{guarded, parse};
use crate::request::{Event, PythonHost};

/// How long Python goes without looking for Ctrl-C.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// As much as the command has on its main thread.
const STACK_BYTES: usize = 8 * 1024 * 1024;

/// The attributes of `_bridge.Surroundings`.
#[derive(Default, FromPyObject)]
pub(crate) struct Offer {
    variables: BTreeMap<OsString, OsString>,
    directory: PathBuf,
    model_name: Option<String>,
    host_sqlite: bool,
    bundled_skills: Option<PathBuf>,
    program: Vec<String>,
    is_beside_hermes: bool,
}

#[pyclass(frozen, module = "hermes_reflect._native")]
pub(crate) struct Job {
    events: Mutex<Receiver<PyResult<Event>>>,
    cancel: CancellationToken,
}

#[pymethods]
impl Job {
    #[staticmethod]
    fn call(verb: String, arguments: &Bound<'_, PyString>, offer: Offer) -> PyResult<Self> {
        let arguments = parse(arguments)?;
        Self::spawn(offer, move |surroundings| {
            json!(hermes_app::call(&verb, arguments, &surroundings))
        })
    }

    #[staticmethod]
    fn command(
        arguments: Vec<OsString>,
        offer: Offer,
        reflects_by_default: bool,
    ) -> PyResult<Self> {
        let arguments = if reflects_by_default {
            hermes_cli::reflecting_by_default(arguments)
        } else {
            arguments
        };
        Self::spawn(
            offer,
            |surroundings| json!({"value": hermes_cli::run(arguments, surroundings)}),
        )
    }

    /// The next request, the outcome, or `None` after a short wait.
    fn poll(&self, py: Python<'_>) -> PyResult<Option<Event>> {
        py.detach(|| {
            let events = self.events.lock().unwrap_or_else(PoisonError::into_inner);
            events.recv_timeout(POLL_INTERVAL).ok().transpose()
        })
    }

    fn cancel(&self) {
        self.cancel.cancel();
    }
}

impl Job {
    pub fn spawn(
        offer: Offer,
        work: impl FnOnce(Surroundings) -> Value + Send + 'static,
    ) -> PyResult<Self> {
        let Offer {
            variables,
            directory,
            model_name,
            host_sqlite,
            bundled_skills,
            program,
            is_beside_hermes,
        } = offer;
        let (sender, events) = mpsc::channel();
        let cancel = CancellationToken::new();
        let host = |name: String| Arc::new(PythonHost::new(name, sender.clone()));
        let surroundings = Surroundings {
            package: Package::Python,
            variables: variables
                .into_iter()
                .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
                .collect(),
            directory,
            provider: model_name.map(|name| host(name) as _),
            host_db: host_sqlite.then(|| host("sqlite3".into()) as _),
            cancel: cancel.clone(),
            bundled_skills,
            program,
            node_package: None,
            is_beside_hermes,
        };
        let thread = std::thread::Builder::new().name("hermes-reflect".into());
        thread.stack_size(STACK_BYTES).spawn(move || {
            // Nobody listens once Python has given the job up.
            let _ = sender.send(guarded(|| Event::Outcome(work(surroundings).to_string())));
        })?;
        Ok(Self { events: Mutex::new(events), cancel })
    }
}
