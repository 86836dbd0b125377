//! Tells from a status and a message why a request failed.
//!
//! Servers agree on little: an overflow comes as 400, 413, 429 or 500, so the wording counts too.

use hermes_core::redact::redact;
use serde_json::Value;

use crate::ProviderError;

const MAX_EXCERPT_CHARS: usize = 400;

const OVERFLOW: &[&str] = &[
    "context length",        // OpenAI, OpenRouter, vLLM, Ollama, LM Studio
    "context window",        // OpenAI, MiniMax
    "context size",          // llama.cpp
    "contextoverflow",       // OpenCode's error name
    "request_too_large",     // Anthropic's type
    "token count",           // Gemini, GitHub Copilot
    "model token limit",     // Kimi
    "maximum prompt length", // xAI
    "reduce the length of",  // Groq
];

/// Other servers name what was sent, and say that it is too much.
const SENT: &[&str] = &["prompt", "input", "context"];
const TOO_MUCH: &[&str] = &["exceed", "too long", "too many tokens", "maximum allowed input"];
const NO_CREDIT: &[&str] =
    &["insufficient_quota", "credit balance", "billing_error", "insufficient balance"];
const BAD_KEY: &[&str] = &[
    "invalid api key",
    "invalid_api_key",
    "incorrect api key",
    "api key not valid",
    "valid api key",
    "api key is missing",
    "authentication",
    "unauthorized",
    "not logged in",
    "providerauth",
];
const UNKNOWN_MODEL: &[&str] = &[
    "not found",
    "not_found",
    "notfound",
    "not exist",
    "invalid model",
    "unknown model",
    "valid model",
];
const RATE_LIMIT: &[&str] = &["rate limit", "rate_limit", "too many requests", "usage limit"];
const OUTAGE: &[&str] = &[
    "overloaded",
    "timed out",
    "timeout",
    "unavailable",
    "api_error",
    "server_error",
    "server error",
    "connection error",
    "connection refused",
    "econnre",
];
const SCHEMA_PARAMETERS: &[&str] =
    &["response_format", "json_schema", "output_config", "structured output"];

/// Why a request failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Credentials,
    NoCredit,
    UnknownModel,
    WrongAddress,
    Overflow,
    /// A rate limit or an outage.
    Transient,
    /// The server does not accept the request in this form.
    Rejected,
    Other,
}

impl Cause {
    pub fn of(status: Option<u16>, message: &str) -> Self {
        let message = message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        match status {
            // OpenRouter's moderation objects to this one prompt, not to the key.
            Some(403) if says(&["flagged"]) => Self::Other,
            Some(401 | 403) => Self::Credentials,
            Some(402) => Self::NoCredit,
            Some(413) => Self::Overflow,
            _ if says(NO_CREDIT) => Self::NoCredit,
            // One request is over the allowance for a whole minute, so waiting cannot help.
            _ if says(&["request too large"]) => Self::Overflow,
            Some(429) => Self::Transient,
            _ if says(RATE_LIMIT) => Self::Transient,
            _ if says(OVERFLOW) => Self::Overflow,
            _ if says(SENT) && says(TOO_MUCH) && !says(&["deadline", "timeout"]) => Self::Overflow,
            _ if says(SCHEMA_PARAMETERS) => Self::Rejected,
            _ if says(&["model"]) && says(UNKNOWN_MODEL) => Self::UnknownModel,
            Some(408 | 409 | 500..) => Self::Transient,
            _ if says(BAD_KEY) => Self::Credentials,
            Some(404 | 405) => Self::WrongAddress,
            Some(400 | 422) => Self::Rejected,
            _ if says(OUTAGE) => Self::Transient,
            _ => Self::Other,
        }
    }

    pub fn into_error(self, message: String) -> ProviderError {
        match self {
            Self::Credentials | Self::NoCredit | Self::UnknownModel | Self::WrongAddress => {
                ProviderError::Setup(message)
            }
            Self::Overflow => ProviderError::ContextOverflow(message),
            Self::Transient => ProviderError::Unavailable(message),
            Self::Rejected | Self::Other => ProviderError::Failed(message),
        }
    }
}

impl ProviderError {
    /// Classifies an error from a host's own model as the built-in providers classify theirs.
    ///
    /// Put the error's name in `message` too, if it has one. Secrets in it are redacted.
    pub fn from_host_message(status: Option<u16>, message: &str) -> Self {
        let cause = Cause::of(status, message);
        let advice = match cause {
            Cause::Credentials => "; sign in to the model's provider again, or check its key",
            Cause::NoCredit => "; add credit or choose another model",
            Cause::UnknownModel | Cause::WrongAddress => "; check the model's name and address",
            Cause::Transient => "; try again later",
            Cause::Overflow | Cause::Rejected | Cause::Other => "",
        };
        let status = status.map(|status| format!("HTTP {status}: ")).unwrap_or_default();
        cause.into_error(format!("{status}{}{advice}", excerpt(message)))
    }
}

/// Someone else's text, made fit for one line of a terminal or a log.
pub(crate) fn excerpt(text: &str) -> String {
    let text = redact(text);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty());
    let mut chars = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(MAX_EXCERPT_CHARS).collect();
    line.extend(chars.next().map(|_| '…'));
    if line.is_empty() { "no details given".to_owned() } else { line }
}

/// The explanation in an error body. Other fields may echo the prompt, whose words would mislead
/// [`Cause::of`].
pub(crate) fn explanation(body: &Value) -> String {
    const FIELDS: [&str; 10] =
        ["error", "message", "detail", "msg", "loc", "metadata", "raw", "param", "type", "code"];
    let parts: Vec<String> = match body {
        Value::String(text) if text != "error" => return text.clone(),
        Value::Array(items) => items.iter().map(explanation).collect(),
        Value::Object(object) => {
            FIELDS.iter().filter_map(|field| object.get(*field)).map(explanation).collect()
        }
        _ => Vec::new(),
    };
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" | ")
}
