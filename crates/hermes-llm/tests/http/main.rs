//! The HTTP providers against a scripted server on loopback.
#![cfg(test)]

mod failures;
mod rewording;
mod wire;

use std::time::Duration;

use hermes_llm::{Endpoint, OpenAi, Prompt, Provider, ProviderError, Reply};
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

const KEY: &str = "made-up-for-tests";

/// A server that gives these responses in turn, and the last one from then on.
async fn serve(script: impl IntoIterator<Item = ResponseTemplate>) -> MockServer {
    let server = MockServer::builder().start().await;
    let mut script = script.into_iter().peekable();
    while let Some(response) = script.next() {
        let times = if script.peek().is_some() { 1 } else { u64::MAX };
        Mock::given(matchers::any())
            .respond_with(response)
            .up_to_n_times(times)
            .mount(&server)
            .await;
    }
    server
}

fn endpoint(server: &MockServer) -> Endpoint {
    Endpoint {
        base_url: Some(server.uri()),
        model: "small".to_owned(),
        api_key: Some(format!("{KEY}\n")),
        api_key_variable: "MY_KEY".to_owned(),
        timeout: Duration::from_secs(60),
    }
}

fn prompt() -> Prompt {
    Prompt::new("Be brief.", "Hello", json!({"type": "object"}), 4000)
}

async fn ask(endpoint: Endpoint) -> Result<Reply, ProviderError> {
    OpenAi::new(endpoint)?.complete(&prompt()).await
}

fn ok(body: Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(body)
}

/// An answer that both APIs accept.
fn answer() -> ResponseTemplate {
    ok(json!({"choices": [{"message": {"content": "{}"}}], "content": [], "error": null}))
}

fn error(status: u16, message: &str) -> ResponseTemplate {
    ResponseTemplate::new(status)
        .insert_header("retry-after", "0")
        .set_body_json(json!({"error": {"message": message}}))
}

async fn bodies(server: &MockServer) -> Vec<Value> {
    let requests = server.received_requests().await.unwrap();
    requests.iter().map(|request| request.body_json().unwrap()).collect()
}
