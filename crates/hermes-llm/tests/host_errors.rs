//! Sorting errors by what the caller can do, from each vendor's wording.

use hermes_llm::ProviderError;

fn class(status: Option<u16>, message: &str) -> &'static str {
    match ProviderError::from_host_message(status, message) {
        ProviderError::Setup(_) => "setup",
        ProviderError::ContextOverflow(_) => "overflow",
        ProviderError::Unavailable(_) => "unavailable",
        _ => "failed",
    }
}

#[test]
fn knows_an_overflow_under_any_status() {
    for message in [
        "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens",
        "Your input exceeds the context window of this model",
        "prompt is too long: 213462 tokens > 200000 maximum",
        "input length and `max_tokens` exceed context limit: 199000 + 4096 > 200000",
        "request (9069 tokens) exceeds the available context size (8192 tokens), try increasing it",
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
        "Please reduce the length of the messages or completion",
        "Input is too long for requested model.",
        "ContextOverflowError",
    ] {
        for status in [None, Some(400), Some(500)] {
            assert_eq!(class(status, message), "overflow", "{status:?} {message}");
        }
    }
}

#[test]
fn sorts_other_errors() {
    for (status, message, expected) in [
        (Some(401), "", "setup"),
        (Some(400), "API key not valid. Please pass a valid API key.", "setup"),
        (Some(400), "Your credit balance is too low", "setup"),
        (Some(429), "You exceeded your current quota | insufficient_quota", "setup"),
        (Some(500), "ProviderModelNotFoundError", "setup"),
        (None, "Not logged in", "setup"),
        (
            Some(429),
            "Request too large for gpt-4o on tokens per min | rate_limit_exceeded",
            "overflow",
        ),
        (Some(429), "input token count per minute exceeded", "unavailable"),
        (Some(529), "", "unavailable"),
        (None, "Request timed out.", "unavailable"),
        (Some(403), "Your input was flagged", "failed"),
        (None, "something else", "failed"),
    ] {
        assert_eq!(class(status, message), expected, "{status:?} {message}");
    }
}

#[test]
fn the_message_is_one_short_line_without_secrets() {
    let key = format!("sk-{}", "a1".repeat(16));
    let message = format!("bad\n\u{1b}key {key} {}", "very ".repeat(1000));

    let shown = ProviderError::from_host_message(Some(400), &message).to_string();

    assert!(shown.starts_with("HTTP 400: bad key [REDACTED] very") && shown.len() < 500, "{shown}");
}
