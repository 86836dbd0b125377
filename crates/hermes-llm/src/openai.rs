//! OpenAI's chat completions, which Ollama, llama.cpp, OpenRouter and most others serve too.

use async_trait::async_trait;
use hermes_core::text::estimate_tokens;
use reqwest::Url;
use serde_json::{Value, json};

use crate::client::{Api, Client};
use crate::dialect::{Dialect, ReplyFormat};
use crate::reply::text_of;
use crate::{Endpoint, Finish, Prompt, Provider, ProviderError, Reply};

const SMALLEST_WINDOW: u64 = 2048;

static API: Api = Api {
    default_base_url: "https://api.openai.com/v1",
    operation: "/chat/completions",
    has_version,
    key_header: "authorization",
    key_prefix: "Bearer ",
    headers: &[],
    first_dialect,
    request,
};

/// A model behind an OpenAI-compatible chat API.
#[derive(Debug)]
pub struct OpenAi(Client);

impl OpenAi {
    /// Checks the settings; it sends nothing.
    pub fn new(endpoint: Endpoint) -> Result<Self, ProviderError> {
        Client::new(&API, endpoint).map(Self)
    }
}

#[async_trait]
impl Provider for OpenAi {
    fn name(&self) -> String {
        format!("openai/{}", self.0.model())
    }

    async fn complete(&self, request: &Prompt) -> Result<Reply, ProviderError> {
        let reply =
            reply(&self.0.complete(request).await?).ok_or_else(|| self.0.not_a_completion())?;
        let sent = estimate_tokens(&request.system) + estimate_tokens(&request.user);
        match reply.input_tokens.filter(|read| was_cut(sent, *read)) {
            Some(read) => Err(ProviderError::ContextOverflow(format!(
                "the server read only {read} of about {sent} tokens; in Ollama, raise OLLAMA_CONTEXT_LENGTH"
            ))),
            None => Ok(reply),
        }
    }
}

/// Ollama cuts a long prompt to its window and says nothing. What it reports having read is then
/// the size of a window, or far less than was sent.
fn was_cut(sent: u64, read: u64) -> bool {
    let is_a_window = read.is_power_of_two() || (read + 1).is_power_of_two();
    read >= SMALLEST_WINDOW - 1 && (read * 2 < sent || (is_a_window && sent * 4 > read * 3))
}

/// The version can be anywhere: `/api/v1`, `/v1beta/openai`, `/api/paas/v4`. An Azure
/// deployment has it in the query.
fn has_version(path: &str) -> bool {
    path.contains("/openai/deployments/")
        || path.split("/v").skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// OpenAI's reasoning models reject `max_tokens`. Other servers may silently ignore its successor,
/// which would leave the reply unbounded.
fn first_dialect(url: &Url) -> Dialect {
    Dialect::default().with_new_limit_name(url.host_str() == Some("api.openai.com"))
}

fn request(model: &str, prompt: &Prompt, dialect: Dialect) -> Value {
    let messages = if dialect.inline_system {
        json!([{"role": "user", "content": format!("{}\n\n{}", prompt.system, prompt.user)}])
    } else {
        json!([
            {"role": "system", "content": prompt.system},
            {"role": "user", "content": prompt.user},
        ])
    };
    let limit_name = if dialect.new_limit_name { "max_completion_tokens" } else { "max_tokens" };
    let mut body =
        json!({"model": model, "messages": messages, limit_name: dialect.output_limit(prompt)});
    match dialect.reply_format {
        ReplyFormat::Schema => {
            body["response_format"] = json!({
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": true, "schema": prompt.schema},
            });
        }
        ReplyFormat::AnyJson => body["response_format"] = json!({"type": "json_object"}),
        ReplyFormat::Text => {}
    }
    body
}

fn reply(answer: &Value) -> Option<Reply> {
    let choice = answer["choices"].get(0)?;
    let refusal = choice["message"]["refusal"].as_str().filter(|text| !text.is_empty());
    let finish = match choice["finish_reason"].as_str() {
        _ if refusal.is_some() => Finish::Refused,
        Some("stop") => Finish::Complete,
        Some("length" | "model_length" | "error") => Finish::CutOff,
        Some("content_filter") => Finish::Refused,
        _ => Finish::Unknown,
    };
    // Servers that do not count report zero, which no real request costs.
    let count = |name: &str| answer["usage"][name].as_u64().filter(|&tokens| tokens > 0);
    Some(Reply {
        text: refusal.map_or_else(|| text_of(&choice["message"]["content"]), str::to_owned),
        finish,
        input_tokens: count("prompt_tokens"),
        output_tokens: count("completion_tokens"),
        microdollars: crate::provider::microdollars(&answer["usage"]["cost"]),
    })
}
