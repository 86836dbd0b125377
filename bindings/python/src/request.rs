//! What the engine asks of Python: a model's reply, or rows from Python's own SQLite.

use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};

use hermes_reflect::{DriverError, HostDb, Prompt, Provider, ProviderError, Reply, async_trait};
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::boundary::parse;

const UNANSWERED: &str = "Python stopped waiting for the result. Run it again.";

/// What a job hands to the Python thread that waits for it.
#[derive(IntoPyObject)]
pub(crate) enum Event {
    Request(Request),
    /// A [`hermes_app::Answer`] as JSON.
    Outcome(String),
}

/// An exception, with its HTTP status if it has one.
struct Raised {
    status: Option<u16>,
    message: String,
}

type Answer = Result<Value, Raised>;
type Responder = Box<dyn FnOnce(Answer) + Send>;

/// A question that is answered once. Dropping it fails it, so the engine never waits in vain.
#[pyclass(frozen, module = "hermes_reflect._native")]
pub(crate) struct Request {
    /// `model` or `query`.
    #[pyo3(get)]
    kind: &'static str,
    #[pyo3(get)]
    payload: String,
    responder: Mutex<Option<Responder>>,
}

#[pymethods]
impl Request {
    fn answer(&self, value: &Bound<'_, PyString>) -> PyResult<()> {
        self.respond(Ok(parse(value)?));
        Ok(())
    }

    #[pyo3(signature = (message, status = None))]
    fn fail(&self, message: &Bound<'_, PyString>, status: Option<&Bound<'_, PyAny>>) {
        let status = status.and_then(|status| status.extract().ok());
        self.respond(Err(Raised { status, message: message.to_string_lossy().into_owned() }));
    }
}

impl Request {
    fn respond(&self, answer: Answer) {
        let responder = self.responder.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(responder) = responder {
            responder(answer);
        }
    }
}

/// Stands for Python's model or database driver in the engine.
pub(crate) struct PythonHost {
    name: String,
    events: Sender<PyResult<Event>>,
}

impl PythonHost {
    pub fn new(name: String, events: Sender<PyResult<Event>>) -> Self {
        Self { name, events }
    }

    fn ask(&self, kind: &'static str, payload: &Value, responder: Responder) {
        let responder = Mutex::new(Some(responder));
        let request = Request { kind, payload: payload.to_string(), responder };
        // A request that cannot be sent is dropped, which its asker notices.
        let _ = self.events.send(Ok(Event::Request(request)));
    }
}

#[async_trait]
impl Provider for PythonHost {
    fn name(&self) -> String {
        self.name.clone()
    }

    async fn complete(&self, prompt: &Prompt) -> Result<Reply, ProviderError> {
        let (sender, answer) = oneshot::channel();
        self.ask("model", &json!(prompt), Box::new(|answer| drop(sender.send(answer))));
        decode(answer.await.ok())
            .map_err(|raised| ProviderError::from_host_message(raised.status, &raised.message))
    }
}

impl HostDb for PythonHost {
    fn query(
        &self,
        database: &Path,
        sql: &str,
        parameters: &[Value],
    ) -> Result<Vec<Vec<Value>>, DriverError> {
        let (sender, answer) = mpsc::channel();
        let query =
            json!({"database": database.to_string_lossy(), "sql": sql, "parameters": parameters});
        self.ask("query", &query, Box::new(move |answer| drop(sender.send(answer))));
        decode(answer.recv().ok()).map_err(|raised| raised.message.into())
    }
}

fn decode<T: DeserializeOwned>(answer: Option<Answer>) -> Result<T, Raised> {
    let raised = |message: String| Raised { status: None, message };
    let value = answer.ok_or_else(|| raised(UNANSWERED.into()))??;
    serde_json::from_value(value).map_err(|error| raised(format!("unusable answer: {error}")))
}
