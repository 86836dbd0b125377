//! A trigger that a model proposes. It can only remind, and its commands must be in what it was shown.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Fault, ShownRound};
use crate::evidence::excerpt::Role;
use crate::shell;
use crate::trigger::{Act, Trigger};

/// A trigger as a model writes it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Proposed {
    on_command: Option<String>,
    on_edit: Option<String>,
    before_finish: Option<String>,
    must_edit: Option<String>,
}

impl Proposed {
    pub(super) fn grounded(&self, rounds: &[ShownRound]) -> Result<Option<Trigger>, Fault> {
        let fields = [&self.on_command, &self.on_edit, &self.before_finish, &self.must_edit];
        let [on_command, on_edit, before_finish, must_edit] =
            fields.map(|field| field.clone().filter(|text| !text.is_empty()));
        let trigger =
            Trigger { on_command, on_edit, before_finish, must_edit, ..Trigger::default() };
        if trigger == Trigger::default() {
            return Ok(None);
        }
        trigger.check().map_err(|fault| Fault::Trigger(format!("cannot be used: {fault}")))?;
        let spans = || rounds.iter().flat_map(|shown| &shown.excerpt.spans);
        let calls = spans().filter(|span| {
            matches!(span.role, Role::Ran | Role::Failed | Role::Refused | Role::Tried)
        });
        let scripts = calls
            .map(|span| &span.text)
            .chain(rounds.iter().flat_map(|shown| &shown.excerpt.worked));
        let ran = Act::Run(scripts.flat_map(|script| shell::split(script)).collect());
        let is_shown = |words: &&str| {
            ran.runs(words)
                || spans().any(|span| span.role == Role::User && span.text.contains(words))
        };
        let named = trigger.on_command.iter().chain(&trigger.before_finish);
        match named
            .flat_map(|script| script.split("&&"))
            .map(str::trim)
            .find(|words| !is_shown(words))
        {
            Some(words) => Err(Fault::Trigger(format!(
                "names `{words}`, which neither ran nor was named by you"
            ))),
            None => Ok(Some(trigger)),
        }
    }
}
