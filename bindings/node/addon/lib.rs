//! The native half of the npm package: carries JSON between `src/native.ts` and `hermes-app`.
//!
//! Every export has `catch_unwind`, because a panic that reaches the host aborts it.

// The `napi` macro generates public items that have no documentation.
#![allow(missing_docs)]

mod callbacks;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Once};

use hermes_app::{Package, Surroundings};
use hermes_reflect::CancellationToken;
use napi::Env;
use napi::bindgen_prelude::{Object, ToNapiValue};
use napi_derive::napi;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::callbacks::{Complete, JsDatabase, JsModel, Query};

/// As much as the standalone command has on its main thread; an overflow cannot be caught.
const STACK_BYTES: usize = 8 << 20;

/// Where a call runs. Bun keeps `process.env` apart from the C environment, so it is passed in.
#[derive(Deserialize)]
struct Process {
    variables: BTreeMap<String, String>,
    directory: PathBuf,
    #[serde(default)]
    program: Vec<String>,
    package: Option<PathBuf>,
}

impl From<Process> for Surroundings {
    fn from(Process { variables, directory, program, package }: Process) -> Self {
        Self {
            package: Package::Node,
            variables,
            directory,
            program,
            node_package: package,
            ..Self::default()
        }
    }
}

#[derive(Deserialize)]
struct Request {
    verb: String,
    arguments: Value,
    process: Process,
    /// The name of the model behind the `complete` callback.
    model: Option<String>,
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> napi::Result<T> {
    serde_json::from_str(json).map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// Runs a call and gives its [`hermes_app::Answer`].
fn answer(verb: &str, arguments: Value, surroundings: &Surroundings) -> String {
    // A panic comes back as a failure; printing it too would draw over the host's screen. The hook
    // belongs to this library's copy of std, so no other addon is affected.
    static SILENCE_PANICS: Once = Once::new();
    SILENCE_PANICS.call_once(|| std::panic::set_hook(Box::new(|_| {})));

    json!(hermes_app::call(verb, arguments, surroundings)).to_string()
}

/// Works on a new thread, since a batch would occupy one of the host's pool for minutes.
fn spawn<T: ToNapiValue + Send + 'static>(
    env: &Env,
    work: impl FnOnce() -> T + Send + 'static,
) -> napi::Result<Object<'_>> {
    let (deferred, promise) = env.create_deferred()?;
    let thread = std::thread::Builder::new().name("hermes-reflect".into()).stack_size(STACK_BYTES);
    thread.spawn(move || {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        deferred.resolve(move |_| {
            outcome
                .map_err(|_| napi::Error::from_reason("hermes-reflect hit a bug; please report it"))
        });
    })?;
    Ok(promise)
}

/// One call that can be cancelled.
#[napi]
#[derive(Default)]
pub struct Job {
    cancel: CancellationToken,
}

#[napi]
impl Job {
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts the call and returns a promise of its answer.
    #[napi(catch_unwind)]
    pub fn run<'env>(
        &self,
        env: &'env Env,
        request: String,
        complete: Option<Complete>,
        query: Option<Query>,
    ) -> napi::Result<Object<'env>> {
        let Request { verb, arguments, process, model } = parse(&request)?;
        let mut surroundings = Surroundings::from(process);
        surroundings.cancel = self.cancel.clone();
        if let Some((name, complete)) = model.zip(complete) {
            surroundings.provider = Some(Arc::new(JsModel { name, complete }));
        }
        if let Some(query) = query {
            surroundings.host_db = Some(Arc::new(JsDatabase(query)));
        }
        spawn(env, move || answer(&verb, arguments, &surroundings))
    }

    /// Starts the `hermes-reflect` command and returns a promise of its exit status.
    #[napi(catch_unwind)]
    pub fn run_command<'env>(
        &self,
        env: &'env Env,
        arguments: Vec<String>,
        process: String,
    ) -> napi::Result<Object<'env>> {
        let mut surroundings = Surroundings::from(parse::<Process>(&process)?);
        surroundings.cancel = self.cancel.clone();
        spawn(env, move || {
            hermes_cli::run(arguments.into_iter().map(Into::into).collect(), surroundings)
        })
    }

    /// Asks the call to stop. It keeps what it has finished.
    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancel.cancel();
    }
}

/// Answers on the calling thread, for quick calls that need neither a model nor a database.
#[napi(catch_unwind)]
pub fn call_sync(request: String) -> napi::Result<String> {
    let Request { verb, arguments, process, .. } = parse(&request)?;
    Ok(answer(&verb, arguments, &process.into()))
}
