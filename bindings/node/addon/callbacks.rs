//! JavaScript callbacks as the two traits that a host lends.

use std::path::Path;
use std::sync::mpsc;

use hermes_reflect::{DriverError, HostDb, Prompt, Provider, ProviderError, Reply, async_trait};
use napi::Status;
use napi::bindgen_prelude::Promise;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use serde::Deserialize;
use serde_json::{Value, json};

type Callback<Answer> = ThreadsafeFunction<String, Answer, String, Status, false>;

/// Takes a prompt and resolves to the outcome of the request, both as JSON.
pub type Complete = Callback<Promise<String>>;

/// Takes a query and returns its [`Page`], both as JSON.
pub type Query = Callback<String>;

pub struct JsModel {
    pub name: String,
    pub complete: Complete,
}

#[async_trait]
impl Provider for JsModel {
    fn name(&self) -> String {
        self.name.clone()
    }

    async fn complete(&self, request: &Prompt) -> Result<Reply, ProviderError> {
        // With plain `call_async`, a callback that throws would end the host's process.
        let outcome =
            async { self.complete.call_async_catch(json!(request).to_string()).await?.await };
        match outcome.await {
            Ok(outcome) => hermes_app::opencode::reply_from(&outcome),
            Err(error) => Err(ProviderError::from_host_message(None, &error.reason)),
        }
    }
}

pub struct JsDatabase(pub Query);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Page {
    Rows(Vec<Vec<Value>>),
    Error(String),
}

impl HostDb for JsDatabase {
    fn query(
        &self,
        database: &Path,
        sql: &str,
        parameters: &[Value],
    ) -> Result<Vec<Vec<Value>>, DriverError> {
        let database = database.to_string_lossy();
        let query = json!({ "database": database, "sql": sql, "parameters": parameters });
        let (sender, receiver) = mpsc::channel();
        self.0.call_with_return_value(
            query.to_string(),
            ThreadsafeFunctionCallMode::NonBlocking,
            move |page, _| {
                let _ = sender.send(page.map_err(|error| error.reason.clone()));
                Ok(())
            },
        );
        let page = receiver.recv().map_err(|_| "the host is shutting down")??;
        match serde_json::from_str(&page)? {
            Page::Rows(rows) => Ok(rows),
            Page::Error(message) => Err(message.into()),
        }
    }
}
