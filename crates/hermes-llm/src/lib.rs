//! Model providers for hermes-reflect.
//!
//! Build a [`Prompt`] with [`reply_schema`], give it to a [`Provider`], and read the answer with
//! [`parse_reply`]. A server may ignore the schema, so only the last step can be relied on.

mod anthropic;
mod client;
mod command;
mod dialect;
mod endpoint;
mod failure;
mod login;
mod openai;
mod program;
mod provider;
mod reply;
mod schema;

pub use anthropic::Anthropic;
pub use command::CommandProvider;
pub use endpoint::{Endpoint, is_local};
pub use login::{ClaudeLogin, CodexLogin, Login};
pub use openai::OpenAi;
pub use program::{ANALYSIS_VARIABLE, SCRATCH_FOLDER_PREFIX};
pub use provider::{Finish, Prompt, Provider, ProviderError, Reply};
pub use reply::{ReplyError, parse_reply};
pub use schema::reply_schema;
