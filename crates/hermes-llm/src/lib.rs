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
mod openai;
mod provider;
mod reply;
mod schema;

pub use anthropic::Anthropic;
pub use command::{ANALYSIS_VARIABLE, CommandProvider, SCRATCH_FOLDER_PREFIX};
pub use endpoint::{Endpoint, is_local};
pub use openai::OpenAi;
pub use provider::{Finish, Prompt, Provider, ProviderError, Reply};
pub use reply::{ReplyError, parse_reply};
pub use schema::reply_schema;
