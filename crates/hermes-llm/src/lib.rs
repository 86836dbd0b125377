//! Model providers for hermes-reflect.

mod provider;

pub use provider::{Finish, Prompt, Provider, ProviderError, Reply};
