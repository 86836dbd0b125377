//! What is read of one line of a Claude Code session.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::transcript::content::{self, Content};
use crate::transcript::skim::{Raw, Str};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    pub uuid: Raw<'a>,
    #[serde(borrow)]
    pub parent_uuid: Raw<'a>,
    #[serde(borrow)]
    pub version: Raw<'a>,
    #[serde(borrow)]
    pub entrypoint: Raw<'a>,
    #[serde(borrow)]
    pub session_id: Raw<'a>,
    #[serde(borrow)]
    pub timestamp: Option<Str<'a>>,
    #[serde(borrow)]
    pub cwd: Raw<'a>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub plan_content: Option<IgnoredAny>,
    pub prompt_source: Option<String>,
    pub origin: Option<Box<serde_json::Value>>,
    pub operation: Option<String>,
    #[serde(rename = "sourceToolUseID")]
    pub source_tool_use_id: Option<IgnoredAny>,
    #[serde(borrow)]
    pub message: Option<Message<'a>>,
    #[serde(borrow)]
    pub attachment: Option<Attachment<'a>>,
    #[serde(borrow)]
    pub content: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message<'a> {
    #[serde(borrow)]
    pub content: Content<Block<'a>>,
    #[serde(borrow)]
    pub model: Option<Str<'a>>,
    #[serde(borrow)]
    pub stop_reason: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Cow<'a, str>,
    pub text: Option<String>,
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    #[serde(borrow)]
    pub name: Option<Str<'a>>,
    #[serde(borrow)]
    pub input: Raw<'a>,
    #[serde(borrow)]
    pub tool_use_id: Option<Str<'a>>,
    /// Most results are file contents, which are never decoded.
    #[serde(borrow)]
    pub content: Raw<'a>,
    pub is_error: Option<bool>,
}

impl content::Block for Block<'_> {
    fn from_text(text: String) -> Self {
        Self { kind: "text".into(), text: Some(text), ..Self::default() }
    }

    fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    pub command_mode: Option<String>,
    pub origin: Option<Box<serde_json::Value>>,
    #[serde(borrow)]
    pub prompt: Raw<'a>,
}
