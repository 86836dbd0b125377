//! The seam between the engine and a model.

use async_trait::async_trait;
use schemars::JsonSchema;

/// A model that answers one prompt with text. It is never given tools.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Names the model in reports, such as `openai/gpt-5`.
    fn name(&self) -> String;

    /// Sends one request. Dropping the future abandons it.
    async fn complete(&self, request: &Prompt) -> Result<Reply, ProviderError>;
}

/// One request to a model.
#[derive(Debug, Clone, serde::Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Prompt {
    /// The instructions. They describe the reply's shape too, so `schema` may be ignored.
    pub system: String,
    /// The material to work on.
    pub user: String,
    /// A JSON Schema of the reply, in the form that strict modes accept.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub schema: serde_json::Value,
    /// The most that the reply may cost.
    pub max_output_tokens: u64,
}

impl Prompt {
    /// A request for a reply that follows `schema`.
    pub fn new(
        system: impl Into<String>,
        user: impl Into<String>,
        schema: serde_json::Value,
        max_output_tokens: u64,
    ) -> Self {
        Self { system: system.into(), user: user.into(), schema, max_output_tokens }
    }
}

/// What a model answered. Token counts that are missing are estimated.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["text"]))]
#[non_exhaustive]
pub struct Reply {
    /// The answer, without any reasoning.
    pub text: String,
    /// Why the model stopped.
    pub finish: Finish,
    /// Tokens read, cached ones included, if the provider says.
    pub input_tokens: Option<u64>,
    /// Tokens written, reasoning included, if the provider says.
    pub output_tokens: Option<u64>,
    /// What it cost, in millionths of a US dollar, if the provider says.
    pub microdollars: Option<u64>,
}

pub(crate) fn microdollars(dollars: &serde_json::Value) -> Option<u64> {
    dollars.as_f64().map(|dollars| (dollars * 1e6).round() as u64)
}

impl Reply {
    /// A reply with no usage and no finish reason.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// Why a model stopped writing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finish {
    /// It said all that it had to say.
    Complete,
    /// It reached the output limit.
    CutOff,
    /// It, or a filter, declined.
    Refused,
    /// The provider does not say.
    #[default]
    Unknown,
}

/// A failed request, split by what the caller can do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProviderError {
    /// No request will work until a person fixes the key, the model name or the address.
    #[error("{0}")]
    Setup(String),
    /// The prompt is too long for the model; a smaller one may work.
    #[error("the request does not fit the model's context window: {0}")]
    ContextOverflow(String),
    /// An outage, a rate limit or a time-out that outlasted the retries; a later run may work.
    #[error("{0}")]
    Unavailable(String),
    /// This request failed or its reply is unusable; other requests may work.
    #[error("{0}")]
    Failed(String),
}
