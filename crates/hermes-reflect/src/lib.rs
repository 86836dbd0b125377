//! Finds reusable skills and rules in conversations with coding agents, and stages them, with
//! evidence, for a person to approve.
//!
//! ```no_run
//! use hermes_reflect::{Approval, Engine, Request, Settings};
//!
//! let settings = Settings::from_variables(std::env::vars_os(), std::env::current_dir()?)?;
//! let engine = Engine::new(settings);
//!
//! let report = engine.reflect(&Request::for_paths(["session.jsonl"]))?;
//! for id in &report.staged {
//!     println!("{}", engine.show(id)?.text);
//! }
//! // Only once a person has said yes:
//! engine.approve(&report.staged, &Approval::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every call blocks, and is safe beside other processes that use the same home. The library never
//! prints and never reads the environment by itself. What is exported here is stable; the crates
//! beneath it are not, and nor are the implementations of `Deserialize` and `JsonSchema`, which
//! serve our own files and prompts.

mod audit;
mod config;
mod consent;
mod engine;
mod error;
mod exclusion;
mod guard;
mod history;
mod impact;
mod learning;
mod model;
mod news;
mod pipeline;
mod project;
mod report;
mod request;
mod schedule;
mod settings;
mod status;

pub use async_trait::async_trait;
pub use hermes_core::artifact::lesson::{Kind, Scope, Speaker};
pub use hermes_core::conversation::round::Outcome;
pub use hermes_core::conversation::speech::{Passage, Voice};
pub use hermes_core::transcript::{DriverError, HostDb};
pub use hermes_core::trigger::Trigger;
pub use hermes_core::trigger::replay::{Backtest, BacktestExample};
pub use hermes_core::{Host, UnknownName};
pub use hermes_llm::{Finish, Prompt, Provider, ProviderError, Reply};
pub use hermes_staging::{
    Approval, Conflict, Decision, Evidence, FlawKind, Lesson, LessonQuery, LessonState, NewLesson,
    PromptCost, Proposal, Run, Status,
};
pub use jiff::Timestamp;
pub use serde_json::Value;
pub use tokio_util::sync::CancellationToken;

pub use crate::audit::{Audit, AuditFinding};
pub use crate::engine::{Added, Engine};
pub use crate::error::Error;
pub use crate::history::listing::{Call, Round};
pub use crate::impact::{Impact, LessonImpact, Period, Recurrence, SkillUse, Verdict, Week};
pub use crate::model::{ModelSettings, ProviderKind};
pub use crate::report::{Dropped, Report, RoundCounts, Skipped, Spending};
pub use crate::request::{Progress, Request};
pub use crate::settings::Settings;
pub use crate::status::{Learned, Overview, SessionLessons, Usage};

/// What the command and the plugins need besides. It is no part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use hermes_core::hosts::HostFolders;
    pub use hermes_staging::{Armed, Lock, OsDisk, read_note};

    pub use crate::guard::{Effect, Firing, Scene, damaged_files, pause, paused_until};
    pub use crate::impact::team_impact;

    pub use crate::consent::{Allowed, Applied, Consent, DAILY_TOKENS, Setup};
    pub use crate::learning::{
        Due, QUIET, Reason, has_allowed_model, learn, needs_agent, run as learn_from,
    };
    pub use crate::news::{News, last_failure, swap_mark, take_news};

    pub use crate::config::{Config, choose_hosts};
    pub use crate::history::survey::{HostSurvey, survey};
    pub use crate::request::parse_since;

    /// The contents of `config.toml`.
    pub fn config(settings: &crate::Settings) -> &Config {
        &settings.config
    }

    /// Lays the command's flags over the configured model.
    pub fn override_model(settings: &mut crate::Settings, flags: crate::ModelSettings) {
        settings.model = std::mem::take(&mut settings.model).overridden(flags);
    }

    /// Whether an error may come from this program being older than the one that wrote a file.
    pub fn may_need_update(error: &crate::Error) -> bool {
        error.code() == "newer_format" || error.hint() == crate::config::UNKNOWN_SETTING_HINT
    }

    /// The error for work that was cancelled.
    pub fn cancelled() -> crate::Error {
        crate::Error::cancelled()
    }

    /// Replaces a file whole, or leaves it as it was.
    pub fn write_file(path: &std::path::Path, bytes: &[u8]) -> Result<(), crate::Error> {
        Ok(hermes_staging::write_file(path, bytes)?)
    }

    /// Adds the replay of its trigger to a preview.
    pub fn replay(
        engine: &crate::Engine,
        proposal: &mut crate::Proposal,
    ) -> Result<(), crate::Error> {
        engine.replay(proposal)
    }

    /// Changes a text and a trigger in one decision.
    pub fn rework(
        engine: &crate::Engine,
        id: &str,
        text: Option<String>,
        trigger: Option<crate::Trigger>,
    ) -> Result<crate::Decision, crate::Error> {
        engine.decide(hermes_staging::Event::Rework(id.to_owned(), text, trigger))
    }

    /// Removes a file, if it is there.
    pub fn remove_file(path: &std::path::Path) -> Result<(), crate::Error> {
        Ok(hermes_staging::remove_file(path)?)
    }

    /// Changes a small JSON file that hooks share.
    pub fn update_note<T: serde::Serialize + serde::de::DeserializeOwned + Default, R>(
        path: &std::path::Path,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, crate::Error> {
        Ok(hermes_staging::update_note(path, change)?)
    }

    /// What `setup` had recorded when the settings were read.
    pub fn setup(settings: &crate::Settings) -> &Setup {
        &settings.setup
    }

    /// The hosts' folders.
    pub fn host_folders(settings: &crate::Settings) -> &HostFolders {
        &settings.folders
    }

    /// The name of the model that a run would use, after checking its settings.
    pub fn model_name(engine: &crate::Engine) -> Result<Option<String>, crate::Error> {
        Ok(engine.provider()?.map(|provider| provider.name()))
    }

    /// Why the model's command cannot be started.
    pub fn missing_command(settings: &crate::Settings) -> Option<String> {
        settings.model.missing_command(&settings.variables)
    }

    /// Checks `state.db` without changing it.
    pub fn check_store(settings: &crate::Settings) -> Result<(), crate::Error> {
        Ok(hermes_staging::Store::check(&settings.home)?)
    }

    /// Creates the home, private to the person, if it is not there.
    pub fn create_home(settings: &crate::Settings) -> Result<(), crate::Error> {
        Ok(hermes_staging::create_private_dir(&settings.home)?)
    }
}
