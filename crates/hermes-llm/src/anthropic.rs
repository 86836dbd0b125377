//! Anthropic's Messages API.

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::client::{Api, Client};
use crate::dialect::{Dialect, ReplyFormat};
use crate::reply::text_of;
use crate::{Endpoint, Finish, Prompt, Provider, ProviderError, Reply};

static API: Api = Api {
    default_base_url: "https://api.anthropic.com",
    operation: "/messages",
    // Gateways have versions of their own earlier in the path.
    has_version: |path| path.ends_with("/v1"),
    key_header: "x-api-key",
    key_prefix: "",
    headers: &[("anthropic-version", "2023-06-01")],
    first_dialect: |_| Dialect::default(),
    request,
};

/// A model behind Anthropic's Messages API or a compatible one.
#[derive(Debug)]
pub struct Anthropic(Client);

impl Anthropic {
    /// Checks the settings; it sends nothing.
    pub fn new(endpoint: Endpoint) -> Result<Self, ProviderError> {
        Client::new(&API, endpoint).map(Self)
    }
}

#[async_trait]
impl Provider for Anthropic {
    fn name(&self) -> String {
        format!("anthropic/{}", self.0.model())
    }

    async fn complete(&self, request: &Prompt) -> Result<Reply, ProviderError> {
        reply(&self.0.complete(request).await?).ok_or_else(|| self.0.not_a_completion())
    }
}

fn request(model: &str, prompt: &Prompt, dialect: Dialect) -> Value {
    let mut body = json!({
        "model": model,
        "max_tokens": dialect.output_limit(prompt),
        "system": prompt.system,
        "messages": [{"role": "user", "content": prompt.user}],
    });
    if dialect.reply_format == ReplyFormat::Schema {
        body["output_config"] = json!({"format": {"type": "json_schema", "schema": prompt.schema}});
    }
    body
}

fn reply(answer: &Value) -> Option<Reply> {
    let finish = match answer["stop_reason"].as_str() {
        Some("end_turn" | "stop_sequence") => Finish::Complete,
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Finish::CutOff,
        Some("refusal") => Finish::Refused,
        _ => Finish::Unknown,
    };
    let total = |names: &[&str]| {
        let counts = names.iter().filter_map(|name| answer["usage"][name].as_u64());
        counts.reduce(u64::saturating_add).filter(|&tokens| tokens > 0)
    };
    Some(Reply {
        text: text_of(answer.get("content")?),
        finish,
        input_tokens: total(&[
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
        ]),
        output_tokens: total(&["output_tokens"]),
        microdollars: None,
    })
}
