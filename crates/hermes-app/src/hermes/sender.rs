//! Who may reflect, read proposals and decide on them.

use hermes_core::hosts::HERMES_LOCAL_SOURCES;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Failure;

/// Who wrote through a gateway. A field that the host did not give is empty.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Sender {
    platform: String,
    /// What the session was started from, such as `cli`.
    source: String,
    user: String,
    chat_type: String,
    /// Like `agent:main:telegram:dm:12345`.
    session_key: String,
}

impl Sender {
    /// Lets in the person at the machine, an owner in a direct chat, and nobody else.
    pub fn admit(&self, owners: &[String]) -> Result<(), Failure> {
        const OWNERS_ONLY: &str = "only the owner of this agent can use reflection";
        // Newer versions run the terminal and the desktop app through the gateway too. Those share a
        // platform with hosted rooms and other agents, which only the source tells apart.
        let is_local = |name: &str| HERMES_LOCAL_SOURCES.contains(&name);
        if is_local(&self.platform) && (self.source.is_empty() || is_local(&self.source)) {
            return Ok(());
        }
        let name = format!("{}:{}", self.platform, self.user);
        let (message, hint) = if self.platform.is_empty() || self.user.is_empty() {
            let hint = "The gateway did not say who you are. Run `hermes reflect` in a terminal.";
            (OWNERS_ONLY, hint.into())
        } else if !owners.contains(&name) {
            let setting = "`owners` under `[hermes]` in the config.toml of hermes-reflect";
            (OWNERS_ONLY, format!("If that is you, add \"{name}\" to {setting}."))
        } else if !self.is_direct() {
            ("proposals quote your private conversations", "Ask in a direct chat.".into())
        } else {
            return Ok(());
        };
        Err(Failure::new("forbidden", message, hint))
    }

    fn is_direct(&self) -> bool {
        match self.chat_type.as_str() {
            "" => self.session_key.split(':').nth(3) == Some("dm"),
            chat_type => chat_type == "dm",
        }
    }
}
