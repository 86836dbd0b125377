//! Where a model is served.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::Url;

use crate::ProviderError;

/// A model behind an HTTP API. `Debug` shows no credentials.
#[derive(Clone)]
pub struct Endpoint {
    /// The server, with or without `/v1`; the vendor's own if `None`.
    pub base_url: Option<String>,
    /// The model's name on that server.
    pub model: String,
    /// Local servers need none.
    pub api_key: Option<String>,
    /// The environment variable that the key comes from, for error messages.
    pub api_key_variable: String,
    /// The limit for one attempt, up to the last byte of the reply.
    pub timeout: Duration,
}

impl Endpoint {
    /// The key without the line end that a file or a paste leaves on it.
    pub(crate) fn key(&self) -> Option<&str> {
        self.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty())
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let base_url = self.base_url.as_deref().map(|base| {
            parse_base_url(base).map_or_else(|_| "<invalid>".to_owned(), |url| printable(&url))
        });
        f.debug_struct("Endpoint")
            .field("base_url", &base_url)
            .field("model", &self.model)
            .field("api_key", &self.key().map(|_| "<hidden>"))
            .field("api_key_variable", &self.api_key_variable)
            .field("timeout", &self.timeout)
            .finish()
    }
}

pub(crate) fn parse_base_url(base: &str) -> Result<Url, ProviderError> {
    Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        ProviderError::Setup(
            "the base URL is not a web address; write it like http://localhost:11434/v1".to_owned(),
        )
    })
}

/// The URL without its user, password and query, any of which may be a credential.
pub(crate) fn printable(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// Whether a base URL is that of a server on this machine.
pub fn is_local(base_url: &str) -> bool {
    parse_base_url(base_url).is_ok_and(|url| is_loopback(&url))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.');
    match host.parse::<IpAddr>() {
        // Servers announce themselves as 0.0.0.0, and people copy that.
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_loopback_in_each_spelling() {
        let check = |host| is_loopback(&parse_base_url(&format!("http://{host}:1")).unwrap());
        assert!(
            ["localhost", "a.localhost", "127.0.0.2", "[::1]", "0.0.0.0"].into_iter().all(check)
        );
        assert!(!["localhost.example", "192.0.2.1"].into_iter().any(check));
    }
}
