//! Claude Code and Codex as the model, through the person's login. Each is started without its
//! tools, hooks and project files, and keeps no transcript.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::program::{Program, no_scratch, scratch_folder};
use crate::provider::microdollars;
use crate::{Finish, Prompt, Provider, ProviderError, Reply};

/// An agent's program, and the model to ask it for.
#[derive(Debug, Clone)]
pub struct Login {
    /// The value of `PATH`.
    pub search_path: String,
    /// `None` for the one that the agent is set to.
    pub model: Option<String>,
    /// How long one request may take.
    pub timeout: Duration,
}

impl Login {
    /// Finds a program.
    pub fn locate(&self, name: &str) -> Result<PathBuf, ProviderError> {
        which::which_in(name, Some(&self.search_path), ".").map_err(|_| {
            ProviderError::Setup(format!(
                "`{name}` is not on PATH; install it, or choose another provider"
            ))
        })
    }

    fn program(&self, name: &str) -> Result<Program, ProviderError> {
        Ok(Program { path: self.locate(name)?, timeout: self.timeout })
    }

    fn name(&self, program: &str) -> String {
        self.model.as_ref().map_or(program.to_owned(), |model| format!("{program}/{model}"))
    }

    fn arguments(&self, line: &str) -> Vec<String> {
        let model = self.model.iter().map(|model| format!("--model={model}"));
        line.split(' ').map(str::to_owned).chain(model).collect()
    }
}

fn write(folder: &Path, name: &str, text: &str) -> Result<String, ProviderError> {
    let path = folder.join(name);
    std::fs::write(&path, text).map_err(no_scratch)?;
    Ok(path.to_string_lossy().into_owned())
}

/// `claude -p`.
#[derive(Debug)]
pub struct ClaudeLogin(pub Login);

#[async_trait]
impl Provider for ClaudeLogin {
    fn name(&self) -> String {
        self.0.name("claude")
    }

    async fn complete(&self, request: &Prompt) -> Result<Reply, ProviderError> {
        let (program, folder) = (self.0.program("claude")?, scratch_folder()?);
        // `--bare` would ignore the login.
        let mut arguments =
            self.0.arguments("-p --safe-mode --no-session-persistence --output-format json");
        let (system, schema) =
            (write(folder.path(), "system.txt", &request.system)?, request.schema.to_string());
        arguments.extend(
            ["--tools", "", "--system-prompt-file", &system, "--json-schema", &schema]
                .map(str::to_owned),
        );
        let output = program.run(&arguments, folder.path(), &request.user).await?;
        let printed: Value =
            serde_json::from_str(&output.stdout).map_err(|_| program.explain(&output))?;
        // With `verbose` in the person's settings, the result is the last of a list.
        let result = printed.as_array().and_then(|all| all.last()).unwrap_or(&printed);
        if result["is_error"] == true || !output.status.success() {
            let complaint = result["result"].as_str().or(result["subtype"].as_str());
            return Err(program.failure(output.status, complaint.unwrap_or(&output.stdout)));
        }
        let usage = &result["usage"];
        let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        Ok(Reply {
            text: match &result["structured_output"] {
                Value::Null => result["result"].as_str().unwrap_or_default().to_owned(),
                value => value.to_string(),
            },
            finish: if result["stop_reason"] == "max_tokens" {
                Finish::CutOff
            } else {
                Finish::Unknown
            },
            input_tokens: inputs
                .iter()
                .filter_map(|name| usage[name].as_u64())
                .reduce(u64::saturating_add),
            output_tokens: usage["output_tokens"].as_u64(),
            microdollars: microdollars(&result["total_cost_usd"]),
        })
    }
}

const CODEX_FEATURES: &str = "hooks plugins apps shell_tool view_image goals multi_agent \
    image_generation sleep_tool tool_suggest shell_snapshot memories";

const CODEX_SETTINGS: &str = "web_search=disabled approval_policy=never agents.enabled=false notify=[] \
    project_doc_max_bytes=0 skills.include_instructions=false include_environment_context=false \
    include_permissions_instructions=false";

/// Codex sends the skill that a `$name` in the prompt names, so this stands in for the sign.
const DOLLAR: &str = "\u{ff04}";

/// `codex exec`.
#[derive(Debug)]
pub struct CodexLogin {
    login: Login,
    switches: OnceCell<Vec<String>>,
}

impl CodexLogin {
    /// Starts nothing.
    pub fn new(login: Login) -> Self {
        Self { login, switches: OnceCell::new() }
    }

    /// An unknown feature is fatal, and each MCP server has to be turned off by its name.
    async fn switches(program: &Program, folder: &Path) -> Result<Vec<String>, ProviderError> {
        let list = async |line: &str| {
            let output = program
                .run(&Vec::from_iter(line.split(' ').map(str::to_owned)), folder, "")
                .await?;
            if output.status.success() { Ok(output.stdout) } else { Err(program.explain(&output)) }
        };
        let features = list("features list").await?;
        let is_known =
            |name: &&str| features.lines().any(|line| line.split(' ').next() == Some(name));
        let off = Vec::from_iter(
            CODEX_FEATURES.split(' ').filter(is_known).map(|name| format!("--disable={name}")),
        );
        let servers = list(format!("mcp list --json {}", off.join(" ")).trim_end()).await?;
        let servers: Vec<Value> = serde_json::from_str(&servers).unwrap_or_default();
        let names = servers.iter().filter_map(|server| server["name"].as_str());
        let settings = CODEX_SETTINGS.split(' ').map(str::to_owned);
        let settings =
            settings.chain(names.map(|name| format!("mcp_servers.{name}.enabled=false")));
        Ok(off.into_iter().chain(settings.flat_map(|setting| ["-c".to_owned(), setting])).collect())
    }
}

#[async_trait]
impl Provider for CodexLogin {
    fn name(&self) -> String {
        self.login.name("codex")
    }

    async fn complete(&self, request: &Prompt) -> Result<Reply, ProviderError> {
        let (program, scratch) = (self.login.program("codex")?, scratch_folder()?);
        let folder = scratch.path();
        let mut arguments =
            self.login.arguments("exec --ephemeral --skip-git-repo-check --json -s read-only");
        arguments.extend_from_slice(
            self.switches.get_or_try_init(|| Self::switches(&program, folder)).await?,
        );
        let schema = write(folder, "schema.json", &request.schema.to_string())?;
        let system = format!(
            "model_instructions_file={}",
            Value::from(write(folder, "system.txt", &request.system)?)
        );
        arguments.extend(["--output-schema", &schema, "-c", &system, "-"].map(str::to_owned));
        let output = program.run(&arguments, folder, &request.user.replace('$', DOLLAR)).await?;

        let events = Vec::<Value>::from_iter(output.stdout.lines().flat_map(serde_json::from_str));
        let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
        if let Some(complaint) =
            last("turn.failed").and_then(|event| event["error"]["message"].as_str())
        {
            return Err(program.failure(output.status, complaint));
        }
        let message = events.iter().rfind(|event| event["item"]["type"] == "agent_message");
        let text = message.and_then(|event| event["item"]["text"].as_str());
        let (text, end) =
            text.zip(last("turn.completed")).ok_or_else(|| program.explain(&output))?;
        Ok(Reply {
            input_tokens: end["usage"]["input_tokens"].as_u64(),
            output_tokens: end["usage"]["output_tokens"].as_u64(),
            ..Reply::new(text.replace(DOLLAR, "$"))
        })
    }
}
