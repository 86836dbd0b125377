//! Makes a provider from the settings that name a model.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hermes_llm::{
    Anthropic, ClaudeLogin, CodexLogin, CommandProvider, Endpoint, Login, OpenAi, Prompt, Provider,
    ProviderError, Reply,
};
use serde::{Deserialize, Serialize};

use crate::Error;

/// Local models take minutes.
const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

/// The windows that are assumed of a hosted model and of one on this machine.
const HOSTED_WINDOW: u64 = 128_000;
const LOCAL_WINDOW: u64 = 8192;

/// Room for a reasoning model to think before it answers.
const REPLY_TOKENS: u64 = 16_384;

/// How a model is reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProviderKind {
    /// OpenAI's chat completions, which Ollama, llama.cpp and OpenRouter speak too.
    OpenAi,
    /// Anthropic's Messages API.
    Anthropic,
    /// A program that reads the prompt on its standard input and prints the reply.
    Command,
    /// The `claude` program, with the person's login.
    Claude,
    /// The `codex` program, with the person's login.
    Codex,
}

impl ProviderKind {
    /// Its name in flags and in `config.toml`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
            Self::Command => "command",
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }
}

/// The `[model]` table of `config.toml`. The default names no model.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelSettings {
    /// Without it, `command` means that provider, a `claude…` name Anthropic, and all else OpenAI.
    pub provider: Option<ProviderKind>,
    /// The model's name.
    #[serde(alias = "model")]
    pub name: Option<String>,
    /// In place of the vendor's address.
    pub base_url: Option<String>,
    /// The command line of the `command` provider.
    pub command: Option<String>,
    /// The variable that holds the key, in place of the vendor's usual one.
    pub api_key_env: Option<String>,
    /// How long one request may take.
    pub timeout_seconds: Option<u64>,
    /// How many requests run at once.
    pub concurrency: Option<usize>,
    /// The size of its context window, to which requests are fitted.
    pub context_tokens: Option<u64>,
    /// The most tokens of one reply, reasoning included.
    pub reply_tokens: Option<u64>,
}

impl ModelSettings {
    /// Whether they ask for a model at all.
    pub fn names_model(&self) -> bool {
        self.provider.is_some()
            || self.name.is_some()
            || self.base_url.is_some()
            || self.command.is_some()
    }

    pub(crate) fn kind(&self) -> ProviderKind {
        self.provider.unwrap_or(match (&self.command, &self.name, &self.base_url) {
            (Some(_), ..) => ProviderKind::Command,
            (_, Some(name), None) if name.starts_with("claude") => ProviderKind::Anthropic,
            _ => ProviderKind::OpenAi,
        })
    }

    /// These settings with `flags` laid over them. One provider's address and key are never
    /// carried over to another.
    pub(crate) fn overridden(self, flags: Self) -> Self {
        let names_provider = flags.provider.is_some() || flags.command.is_some();
        let leaves_command = self.kind() == ProviderKind::Command && flags.names_model();
        let switches = (names_provider || leaves_command) && flags.kind() != self.kind();
        if switches && self.names_model() {
            return Self {
                timeout_seconds: self.timeout_seconds,
                concurrency: self.concurrency,
                ..flags
            };
        }
        Self {
            provider: flags.provider.or(self.provider),
            name: flags.name.or(self.name),
            base_url: flags.base_url.or(self.base_url),
            command: flags.command.or(self.command),
            ..self
        }
    }

    fn window(&self) -> u64 {
        let is_local = self.base_url.as_deref().is_some_and(hermes_llm::is_local);
        self.context_tokens.unwrap_or(if is_local { LOCAL_WINDOW } else { HOSTED_WINDOW })
    }

    /// The tokens of conversation in one request. The rest is for the instructions and the reply.
    pub(crate) fn material_tokens(&self) -> u64 {
        (self.window() / 2).max(1)
    }

    pub(crate) fn reply_limit(&self) -> u64 {
        self.reply_tokens.unwrap_or(self.window().min(REPLY_TOKENS)).max(1)
    }

    fn command_line(&self) -> Option<&str> {
        self.command.as_deref().or(self.name.as_deref())
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(
            self.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).clamp(1, 86_400),
        )
    }

    /// A lent model under the configured time limit, so that one that hangs holds up no other run.
    pub(crate) fn limited(&self, lent: Arc<dyn Provider>) -> Arc<dyn Provider> {
        Arc::new(TimeLimited { lent, limit: self.timeout() })
    }

    fn login(&self, variables: &BTreeMap<String, String>) -> Login {
        let search = variables.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        let search_path = search.map(|(_, folders)| folders.clone()).unwrap_or_default();
        Login { search_path, model: self.name.clone(), timeout: self.timeout() }
    }

    /// Why the model's program cannot be started, if that is plain without starting it.
    pub(crate) fn missing_command(&self, variables: &BTreeMap<String, String>) -> Option<String> {
        let login = self.login(variables);
        let found = match self.kind() {
            ProviderKind::OpenAi | ProviderKind::Anthropic => return None,
            ProviderKind::Claude | ProviderKind::Codex => login.locate(self.kind().name()),
            ProviderKind::Command => CommandProvider::new(self.command_line()?, login.timeout)
                .ok()?
                .locate(&login.search_path),
        };
        found.err().map(|error| error.to_string())
    }

    pub(crate) fn provider(
        &self,
        variables: &BTreeMap<String, String>,
    ) -> Result<Arc<dyn Provider>, Error> {
        let timeout = self.timeout();
        let endpoint = |usual_variable: &str| {
            let unnamed = || {
                Error::usage(
                    "no model is named",
                    "Add `--model NAME`, or `name` under [model] in config.toml.",
                )
            };
            let variable = self.api_key_env.as_deref().unwrap_or(usual_variable);
            Ok::<_, Error>(Endpoint {
                base_url: self.base_url.clone(),
                model: self.name.clone().ok_or_else(unnamed)?,
                api_key: variables.get(variable).cloned(),
                api_key_variable: variable.to_owned(),
                timeout,
            })
        };
        let unusable = |error: ProviderError| {
            Error::new(
                "model",
                error.to_string(),
                "`hermes-reflect reflect --help` shows how to name a model.",
            )
        };
        Ok(match self.kind() {
            ProviderKind::OpenAi => {
                Arc::new(OpenAi::new(endpoint("OPENAI_API_KEY")?).map_err(unusable)?)
            }
            ProviderKind::Anthropic => {
                let mut endpoint = endpoint("ANTHROPIC_API_KEY")?;
                endpoint.base_url =
                    endpoint.base_url.or(variables.get("ANTHROPIC_BASE_URL").cloned());
                Arc::new(Anthropic::new(endpoint).map_err(unusable)?)
            }
            ProviderKind::Claude => Arc::new(ClaudeLogin(self.login(variables))),
            ProviderKind::Codex => Arc::new(CodexLogin::new(self.login(variables))),
            ProviderKind::Command => {
                let unnamed =
                    || Error::usage("no command is named", "Add `--command 'PROGRAM ARGUMENTS'`.");
                let line = self.command_line().ok_or_else(unnamed)?;
                Arc::new(CommandProvider::new(line, timeout).map_err(unusable)?)
            }
        })
    }
}

struct TimeLimited {
    lent: Arc<dyn Provider>,
    limit: Duration,
}

#[async_trait::async_trait]
impl Provider for TimeLimited {
    fn name(&self) -> String {
        self.lent.name()
    }

    async fn complete(&self, prompt: &Prompt) -> Result<Reply, ProviderError> {
        tokio::time::timeout(self.limit, self.lent.complete(prompt)).await.unwrap_or_else(|_| {
            Err(ProviderError::Unavailable(format!(
                "{} gave no answer within {:?}; `timeout_seconds` under [model] sets that",
                self.name(),
                self.limit
            )))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overridden(config: &str, flags: &str) -> ModelSettings {
        toml::from_str::<ModelSettings>(config).unwrap().overridden(toml::from_str(flags).unwrap())
    }

    #[test]
    fn flags_keep_the_configured_server_unless_they_switch_provider() {
        let local = "name = 'a'\nbase_url = 'http://localhost'";
        assert!(overridden(local, "name = 'claude-b'").base_url.is_some());
        assert!(overridden(local, "provider = 'anthropic'\nname = 'b'").base_url.is_none());
        assert_eq!(overridden("command = 'agent'", "name = 'b'").kind(), ProviderKind::OpenAi);
    }
}
