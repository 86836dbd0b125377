//! What the HTTP providers share: sending, retrying, rewording, and explaining a failure.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use hermes_core::redact::MARKER;
use jiff::Timestamp;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Response, Url, redirect};
use serde_json::Value;

use crate::dialect::Dialect;
use crate::endpoint::{Endpoint, is_loopback, parse_base_url, printable};
use crate::failure::{Cause, excerpt, explanation};
use crate::{Prompt, ProviderError};

const MAX_RETRIES: usize = 3;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(500);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);
const MAX_REWORDINGS: usize = 8;
const MAX_BODY_BYTES: usize = 8 * 1024 * 1024;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Shorter keys are stand-ins such as `x`, and hiding those would garble the message.
const MIN_HIDDEN_KEY_BYTES: usize = 6;

/// What sets one vendor's API apart.
#[derive(Debug)]
pub(crate) struct Api {
    pub default_base_url: &'static str,
    /// The path that follows the version, such as `/messages`.
    pub operation: &'static str,
    /// Whether a base URL's path has the API version in it already.
    pub has_version: fn(&str) -> bool,
    pub key_header: &'static str,
    pub key_prefix: &'static str,
    pub headers: &'static [(&'static str, &'static str)],
    pub first_dialect: fn(&Url) -> Dialect,
    pub request: fn(&str, &Prompt, Dialect) -> Value,
}

pub(crate) struct Client {
    api: &'static Api,
    endpoint: Endpoint,
    url: Url,
    http: reqwest::Client,
    /// The wording that last worked, so that a server rejects the others only once.
    dialect: Mutex<Dialect>,
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.endpoint.fmt(f)
    }
}

/// One failed attempt.
struct Failure {
    cause: Cause,
    status: Option<u16>,
    message: String,
    retry_after: Option<Duration>,
    timed_out: bool,
}

impl Failure {
    fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, status: None, message: message.into(), retry_after: None, timed_out: false }
    }
}

impl Client {
    pub fn new(api: &'static Api, endpoint: Endpoint) -> Result<Self, ProviderError> {
        let url = operation_url(api, &endpoint)?;
        if endpoint.model.trim().is_empty() {
            return Err(ProviderError::Setup("no model is named; name one".to_owned()));
        }
        if endpoint.key().is_none()
            && url.origin() == parse_base_url(api.default_base_url)?.origin()
        {
            return Err(ProviderError::Setup(format!(
                "{} is not set; set it to your API key, or give the base URL of a local server",
                endpoint.api_key_variable
            )));
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("hermes-reflect/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers(api, &endpoint)?)
            // A redirect would carry the key and the conversation to a server that nobody named.
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(endpoint.timeout);
        if is_loopback(&url) {
            builder = builder.no_proxy();
            if url.scheme() == "http" {
                // Loading the system's certificates is slow, and fails where there are none.
                builder = builder.tls_certs_only([]);
            }
        }
        let http = builder.build().map_err(|error| {
            ProviderError::Setup(format!(
                "cannot set up HTTPS ({}); check the system's CA certificates",
                root_cause(&error)
            ))
        })?;
        Ok(Self { api, dialect: Mutex::new((api.first_dialect)(&url)), endpoint, url, http })
    }

    pub fn model(&self) -> &str {
        &self.endpoint.model
    }

    /// Sends the prompt, in other words if it is rejected, and returns the body of the answer.
    pub async fn complete(&self, prompt: &Prompt) -> Result<Value, ProviderError> {
        let request = |dialect| (self.api.request)(self.model(), prompt, dialect);
        let mut dialect = *self.dialect();
        let mut rejected = Vec::new();
        loop {
            let body = request(dialect);
            let failure = match self.send_with_retries(&body).await {
                Ok(answer) => {
                    if !rejected.is_empty() {
                        *self.dialect() = dialect;
                    }
                    return Ok(answer);
                }
                Err(failure) => failure,
            };
            rejected.push(body);
            let alternatives = match failure.cause {
                _ if rejected.len() > MAX_REWORDINGS => Vec::new(),
                Cause::Rejected => dialect.alternatives(prompt, &failure.message),
                Cause::Overflow => {
                    Vec::from_iter(dialect.with_less_output(prompt, &failure.message))
                }
                _ => Vec::new(),
            };
            dialect = alternatives
                .into_iter()
                .find(|&other| !rejected.contains(&request(other)))
                .ok_or_else(|| self.explain(failure))?;
        }
    }

    /// The error for a successful answer that lacks the API's fields.
    pub fn not_a_completion(&self) -> ProviderError {
        let message = "the answer holds no reply; check that the provider matches the server";
        self.explain(Failure::new(Cause::Other, message))
    }

    fn dialect(&self) -> MutexGuard<'_, Dialect> {
        self.dialect.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn send_with_retries(&self, body: &Value) -> Result<Value, Failure> {
        let mut delays = ExponentialBuilder::new()
            .with_min_delay(FIRST_RETRY_DELAY)
            .with_max_times(MAX_RETRIES)
            .with_jitter()
            .build();
        let mut has_timed_out = false;
        loop {
            let failure = match self.send(body).await {
                Err(failure) if failure.cause == Cause::Transient => failure,
                outcome => return outcome,
            };
            let delay = delays.next().map(|backoff| failure.retry_after.unwrap_or(backoff));
            // A request that timed out took minutes and may be billed, so it gets one more try.
            let is_hopeless = failure.timed_out && std::mem::replace(&mut has_timed_out, true);
            match delay {
                Some(delay) if delay <= MAX_RETRY_AFTER && !is_hopeless => {
                    tokio::time::sleep(delay).await;
                }
                _ => return Err(failure),
            }
        }
    }

    async fn send(&self, body: &Value) -> Result<Value, Failure> {
        let sent = self.http.post(self.url.clone()).json(body).send().await;
        let mut response = sent.map_err(|error| self.transport_failure(error))?;
        if response.status().is_redirection() {
            return Err(self.redirection(&response));
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|e| self.transport_failure(e))? {
            if bytes.len() + chunk.len() > MAX_BODY_BYTES {
                let message = format!("the answer is over {} MiB", MAX_BODY_BYTES >> 20);
                return Err(Failure::new(Cause::Other, message));
            }
            bytes.extend_from_slice(&chunk);
        }
        interpret(response.status().as_u16(), &String::from_utf8_lossy(&bytes)).map_err(|failure| {
            Failure {
                retry_after: retry_after(response.headers()).or(failure.retry_after),
                ..failure
            }
        })
    }

    fn redirection(&self, response: &Response) -> Failure {
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        let target = location.and_then(|location| self.url.join(location).ok());
        let target = target.map_or_else(|| "another address".to_owned(), |url| printable(&url));
        Failure::new(
            Cause::WrongAddress,
            format!("it redirects to {target}, which is not followed"),
        )
    }

    fn transport_failure(&self, error: reqwest::Error) -> Failure {
        if error.is_timeout() && !error.is_connect() {
            let message = format!("no complete answer within {:?}", self.endpoint.timeout);
            return Failure { timed_out: true, ..Failure::new(Cause::Transient, message) };
        }
        let is_connect = error.is_connect();
        let reason = root_cause(&error.without_url());
        if is_connect && is_loopback(&self.url) {
            Failure::new(
                Cause::WrongAddress,
                format!("cannot connect ({reason}); start the server"),
            )
        } else {
            Failure::new(Cause::Transient, format!("the connection failed ({reason})"))
        }
    }

    fn explain(&self, failure: Failure) -> ProviderError {
        let Endpoint { model, api_key_variable: variable, .. } = &self.endpoint;
        let advice = match (failure.cause, failure.retry_after) {
            (Cause::Credentials, _) if self.endpoint.key().is_none() => {
                format!("; set {variable} to your API key")
            }
            (Cause::Credentials, _) => format!("; check the key in {variable}"),
            (Cause::NoCredit, _) => format!("; add credit to the account of the key in {variable}"),
            (Cause::UnknownModel, _) => format!("; check that the server has a model `{model}`"),
            (Cause::WrongAddress, _) => "; check the base URL".to_owned(),
            (Cause::Transient, Some(wait)) if wait > MAX_RETRY_AFTER => {
                format!("; try again in {} s", wait.as_secs())
            }
            (Cause::Transient, _) => "; try again later".to_owned(),
            (Cause::Overflow | Cause::Rejected | Cause::Other, _) => String::new(),
        };
        let message = match self.endpoint.key().filter(|key| key.len() >= MIN_HIDDEN_KEY_BYTES) {
            Some(key) => excerpt(&failure.message.replace(key, MARKER)),
            None => excerpt(&failure.message),
        };
        let status = failure.status.map(|code| format!(" answered {code}")).unwrap_or_default();
        failure.cause.into_error(format!("{}{status}: {message}{advice}", printable(&self.url)))
    }
}

fn operation_url(api: &Api, endpoint: &Endpoint) -> Result<Url, ProviderError> {
    let mut url = parse_base_url(endpoint.base_url.as_deref().unwrap_or(api.default_base_url))?;
    let mut path = url.path().trim_end_matches('/').to_owned();
    if !path.ends_with(api.operation) {
        if !(api.has_version)(&path) {
            path.push_str("/v1");
        }
        path.push_str(api.operation);
    }
    url.set_path(&path);
    Ok(url)
}

fn headers(api: &Api, endpoint: &Endpoint) -> Result<HeaderMap, ProviderError> {
    let mut headers = HeaderMap::new();
    for (name, value) in api.headers {
        headers.insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    if let Some(key) = endpoint.key() {
        let mut value =
            HeaderValue::try_from(format!("{}{key}", api.key_prefix)).map_err(|_| {
                let variable = &endpoint.api_key_variable;
                ProviderError::Setup(format!("{variable} holds a control character; set it again"))
            })?;
        value.set_sensitive(true);
        headers.insert(HeaderName::from_static(api.key_header), value);
        // Azure takes a bearer token for a sign-in, and a key only in a header of its own.
        if endpoint.base_url.as_deref().is_some_and(|url| url.contains("/openai/deployments/"))
            && let Ok(mut value) = HeaderValue::try_from(key)
        {
            value.set_sensitive(true);
            headers.insert(HeaderName::from_static("api-key"), value);
        }
    }
    Ok(headers)
}

/// Separates answers from errors. Gateways send 200 before they know, and the error in the body.
fn interpret(status: u16, body: &str) -> Result<Value, Failure> {
    let failure = |status, message: String| Failure {
        status,
        ..Failure::new(Cause::of(status, &message), message)
    };
    match (status, serde_json::from_str::<Value>(body)) {
        (200..300, Ok(answer)) => {
            let errors = [&answer["error"], &answer["choices"][0]["error"]];
            let Some(error) = errors.into_iter().find(|error| !explanation(error).is_empty())
            else {
                return Ok(answer);
            };
            let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
            Err(failure(code.filter(|code| (400..600).contains(code)), explanation(error)))
        }
        (200..300, Err(_)) if body.trim_start().starts_with('<') => {
            Err(Failure::new(Cause::WrongAddress, "the answer is a web page"))
        }
        (200..300, Err(error)) => {
            Err(Failure::new(Cause::Other, format!("the answer is not JSON ({error})")))
        }
        (_, Ok(error)) => Err(Failure {
            retry_after: delay_in(&error),
            ..failure(Some(status), explanation(&error))
        }),
        (_, Err(_)) => Err(failure(Some(status), body.to_owned())),
    }
}

/// Google's APIs give the wait among the error's details.
fn delay_in(body: &Value) -> Option<Duration> {
    let details = body.get(0).unwrap_or(body)["error"]["details"].as_array()?;
    let delay = details.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

/// The wait that the server asks for, in milliseconds, in seconds or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name| Duration::try_from_secs_f64(header(name)?.parse().ok()?).ok();
    number("retry-after-ms").map(|wait| wait / 1000).or_else(|| number("retry-after")).or_else(
        || {
            let date =
                jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?);
            Some(Timestamp::now().duration_until(date.ok()?).try_into().unwrap_or_default())
        },
    )
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().unwrap_or(error).to_string()
}
