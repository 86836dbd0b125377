//! The native half of the npm package: carries JSON between `src/native.ts` and `hermes-plugin`.
//!
//! Every export has `catch_unwind`, because a panic that reaches the host aborts it.

// The `napi` macro generates public items that have no documentation.
#![allow(missing_docs)]

mod lent;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Once};

use hermes_plugin::Lent;
use hermes_reflect::CancellationToken;
use napi::Env;
use napi::bindgen_prelude::{Object, ToNapiValue};
use napi_derive::napi;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::lent::{Complete, JsDatabase, JsModel, Query};

/// As much as the standalone command has on its main thread; an overflow cannot be caught.
const STACK_BYTES: usize = 8 << 20;

/// Where a call runs. Bun keeps `process.env` apart from the C environment, so it is passed in.
#[derive(Deserialize)]
struct Surroundings {
    variables: BTreeMap<String, String>,
    directory: PathBuf,
}

impl From<Surroundings> for Lent {
    fn from(Surroundings { variables, directory }: Surroundings) -> Self {
        Self { variables, directory, ..Self::default() }
    }
}

#[derive(Deserialize)]
struct Request {
    verb: String,
    arguments: Value,
    surroundings: Surroundings,
    /// The name of the model behind the `complete` callback.
    model: Option<String>,
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> napi::Result<T> {
    serde_json::from_str(json).map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// Runs a verb and gives `{"value": ...}` or `{"failure": ...}`.
fn answer(verb: &str, arguments: Value, lent: &Lent) -> String {
    // A panic comes back as a failure; printing it too would draw over the host's screen. The hook
    // belongs to this library's copy of std, so no other addon is affected.
    static SILENCE_PANICS: Once = Once::new();
    SILENCE_PANICS.call_once(|| std::panic::set_hook(Box::new(|_| {})));

    match hermes_plugin::call(verb, arguments, lent) {
        Ok(value) => json!({ "value": value }),
        Err(failure) => json!({ "failure": failure }),
    }
    .to_string()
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
        let Request { verb, arguments, surroundings, model } = parse(&request)?;
        let mut lent = Lent::from(surroundings);
        lent.cancel = self.cancel.clone();
        if let Some((name, complete)) = model.zip(complete) {
            lent.provider = Some(Arc::new(JsModel { name, complete }));
        }
        if let Some(query) = query {
            lent.host_db = Some(Arc::new(JsDatabase(query)));
        }
        spawn(env, move || answer(&verb, arguments, &lent))
    }

    /// Starts the `hermes-reflect` command and returns a promise of its exit status.
    #[napi(catch_unwind)]
    pub fn run_command<'env>(
        &self,
        env: &'env Env,
        arguments: Vec<String>,
        surroundings: String,
    ) -> napi::Result<Object<'env>> {
        let mut lent = Lent::from(parse::<Surroundings>(&surroundings)?);
        lent.cancel = self.cancel.clone();
        spawn(env, move || hermes_cli::run(arguments.into_iter().map(Into::into).collect(), lent))
    }

    /// Asks the call to stop. It keeps what it has finished.
    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancel.cancel();
    }
}

/// Answers on the calling thread, for quick verbs that need nothing lent.
#[napi(catch_unwind)]
pub fn call_sync(request: String) -> napi::Result<String> {
    let Request { verb, arguments, surroundings, .. } = parse(&request)?;
    Ok(answer(&verb, arguments, &surroundings.into()))
}
