//! What each run cost, and when the weekly batch is due.

use hermes_core::conversation::round::Millis;
use jiff::Timestamp;
use rusqlite::params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Store};

/// A run of `reflect` or `batch`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Run {
    /// When it started.
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// `reflect`, `batch`, or `learn` for a run within the daily limit.
    pub command: String,
    /// The model; `None` for an offline run.
    pub model: Option<String>,
    /// Rounds analysed.
    pub rounds: usize,
    /// Requests made.
    pub calls: u64,
    /// Tokens sent.
    pub input_tokens: u64,
    /// Tokens received.
    pub output_tokens: u64,
    /// Whether any of the token counts is an estimate.
    pub estimated: bool,
    /// What it cost, in millionths of a US dollar, if the provider says.
    pub microdollars: Option<u64>,
    /// New proposals.
    pub proposals: usize,
    /// Why the first of its failed requests failed.
    pub failure: Option<String>,
}

impl Store {
    /// The number that the next run gets.
    pub fn next_run(&self) -> Result<i64, Error> {
        Ok(self.value("SELECT coalesce(max(id), 0) + 1 FROM runs", [])?.unwrap_or(1))
    }

    /// Records a run as far as it has come.
    pub fn save_run(&self, number: i64, run: &Run) -> Result<(), Error> {
        self.execute(
            "INSERT OR REPLACE INTO runs VALUES (?, ?)",
            params![number, serde_json::to_string(run)?],
        )?;
        Ok(())
    }

    /// The latest runs, newest first.
    pub fn runs(&self, count: u32) -> Result<Vec<Run>, Error> {
        self.documents("SELECT data FROM runs ORDER BY id DESC LIMIT ?", [count])
    }

    /// The runs that asked a model, oldest first.
    pub fn paid_runs(&self) -> Result<Vec<Run>, Error> {
        self.documents("SELECT data FROM runs WHERE data ->> 'calls' > 0 ORDER BY id", [])
    }

    /// A stored time, such as that of a host's next batch.
    pub fn time(&self, name: &str) -> Result<Option<Millis>, Error> {
        self.value("SELECT value FROM settings WHERE name = ?", [name])
    }

    /// Stores a number, and gives the one that it replaces.
    pub fn swap(&self, name: &str, value: i64) -> Result<Option<i64>, Error> {
        let before = self.time(name)?;
        if before != Some(value) {
            self.set_time(name, value)?;
        }
        Ok(before)
    }

    /// Stores a time.
    pub fn set_time(&self, name: &str, time: Millis) -> Result<(), Error> {
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", params![name, time])?;
        Ok(())
    }
}
