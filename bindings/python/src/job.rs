//! One call of the bridge or the command, running on a thread of its own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hermes_plugin::Lent;
use hermes_reflect::CancellationToken;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::guarded;
use crate::request::{Lender, Request};

/// How long Python goes without looking for Ctrl-C.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// As much as the command has on its main thread.
const STACK_BYTES: usize = 8 * 1024 * 1024;

/// The attributes of `_bridge.Surroundings`.
#[derive(Default, FromPyObject)]
pub(crate) struct Surroundings {
    variables: BTreeMap<OsString, OsString>,
    directory: PathBuf,
    model_name: Option<String>,
    lends_sqlite: bool,
    bundled_skills: Option<PathBuf>,
}

#[derive(IntoPyObject)]
pub(crate) enum Event {
    Request(Request),
    /// `{"value": ...}` or `{"failure": {code, message, hint}}`.
    Outcome(String),
}

#[pyclass(frozen, module = "hermes_reflect._native")]
pub(crate) struct Job {
    events: Mutex<Receiver<PyResult<Event>>>,
    cancel: CancellationToken,
}

#[pymethods]
impl Job {
    #[staticmethod]
    fn call(
        verb: String,
        arguments: &Bound<'_, PyString>,
        surroundings: Surroundings,
    ) -> PyResult<Self> {
        let arguments = parse(arguments)?;
        Self::spawn(surroundings, move |lent| match hermes_plugin::call(&verb, arguments, &lent) {
            Ok(value) => json!({"value": value}),
            Err(failure) => json!({"failure": failure}),
        })
    }

    #[staticmethod]
    fn command(arguments: Vec<OsString>, surroundings: Surroundings) -> PyResult<Self> {
        Self::spawn(surroundings, |lent| json!({"value": hermes_cli::run(arguments, lent)}))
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
        surroundings: Surroundings,
        work: impl FnOnce(Lent) -> Value + Send + 'static,
    ) -> PyResult<Self> {
        let Surroundings { variables, directory, model_name, lends_sqlite, bundled_skills } =
            surroundings;
        let (sender, events) = mpsc::channel();
        let cancel = CancellationToken::new();
        let lender = |name: String| Arc::new(Lender::new(name, sender.clone()));
        let lent = Lent {
            variables: variables
                .into_iter()
                .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
                .collect(),
            directory,
            provider: model_name.map(|name| lender(name) as _),
            host_db: lends_sqlite.then(|| lender("sqlite3".into()) as _),
            cancel: cancel.clone(),
            bundled_skills,
        };
        let thread = std::thread::Builder::new().name("hermes-reflect".into());
        thread.stack_size(STACK_BYTES).spawn(move || {
            // Nobody listens once Python has given the job up.
            let _ = sender.send(guarded(|| Event::Outcome(work(lent).to_string())));
        })?;
        Ok(Self { events: Mutex::new(events), cancel })
    }
}

/// Python's strings can hold half a surrogate pair, which becomes a replacement character.
pub(crate) fn parse<T: DeserializeOwned>(text: &Bound<'_, PyString>) -> PyResult<T> {
    serde_json::from_str(&text.to_string_lossy())
        .map_err(|error| PyValueError::new_err(error.to_string()))
}
