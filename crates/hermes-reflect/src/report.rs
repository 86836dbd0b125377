//! What a run did.

use std::path::PathBuf;

use hermes_llm::Prompt;
use schemars::JsonSchema;
use serde::Serialize;

/// The outcome of a run. Check `failures`: a run that a model let down still keeps what it finished.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The sessions that were chosen, whether or not they had to be read.
    pub sessions: usize,
    /// Those of them that were unchanged and not read again.
    pub unchanged: usize,
    /// Sessions that a batch left for later because they have not been idle long enough.
    pub too_recent: usize,
    /// The rounds of the chosen sessions.
    pub rounds: RoundCounts,
    /// What the model was asked.
    pub model: Spending,
    /// The proposals that entered the queue.
    pub staged: Vec<String>,
    /// Earlier proposals that gained evidence.
    pub updated: Vec<String>,
    /// Proposals that wait for room in the queue.
    pub waiting: usize,
    /// Proposals that are held back as not sure enough, from this run and earlier ones.
    pub held: usize,
    /// Nominated rounds whose extraction the budget or a failure left for the next run.
    pub unextracted: usize,
    /// Findings and quotes that did not pass.
    pub dropped: Vec<Dropped>,
    /// Sources that could not be read.
    pub skipped: Vec<Skipped>,
    /// Damage that was worked around.
    pub warnings: Vec<String>,
    /// Requests that failed. Their rounds are left for the next run.
    pub failures: Vec<String>,
    /// Whether the run was cancelled.
    pub interrupted: bool,
    /// In a dry run, the exact scan requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompts: Option<Vec<Prompt>>,
    /// In a dry run, an estimate of the tokens of those requests and their replies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_tokens: Option<u64>,
    /// The chosen session that the person was last active in.
    #[serde(skip)]
    pub(crate) latest: Option<(Option<i64>, hermes_core::Host, String)>,
}

/// Counts of rounds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RoundCounts {
    /// All, copies included.
    pub total: usize,
    /// Those that this analysis had not seen.
    pub new: usize,
    /// The new ones that are left for a later run: unfinished, over budget, or in a failed request.
    pub deferred: usize,
}

/// What a run spent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Spending {
    /// The model; `None` for an offline run.
    pub name: Option<String>,
    /// Requests made.
    pub calls: u64,
    /// Tokens sent.
    pub input_tokens: u64,
    /// Tokens received.
    pub output_tokens: u64,
    /// Whether a provider gave no usage, so that the counts are partly estimates.
    pub estimated: bool,
    /// What it cost, in millionths of a US dollar, if the provider says.
    pub microdollars: Option<u64>,
}

/// Something that did not pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Dropped {
    /// The finding's title.
    pub title: String,
    /// Why.
    pub reason: String,
}

/// A source that could not be read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Skipped {
    /// The file, folder or database.
    #[serde(serialize_with = "lossy")]
    #[schemars(with = "String")]
    pub path: PathBuf,
    /// Why.
    pub reason: String,
}

fn lossy<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}
