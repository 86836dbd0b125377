//! What is sent, where to, and how answers are read.

use hermes_llm::{Anthropic, Finish};

use super::*;

fn summary(reply: &Reply) -> (&str, Finish, Option<u64>, Option<u64>) {
    (&reply.text, reply.finish, reply.input_tokens, reply.output_tokens)
}

#[tokio::test]
async fn speaks_chat_completions() {
    let server = serve([ok(json!({
        "choices": [{"message": {"content": "{}", "reasoning_content": "hm"}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 12, "completion_tokens": 3},
    }))])
    .await;

    let reply = ask(endpoint(&server)).await.unwrap();

    assert_eq!(summary(&reply), ("{}", Finish::Complete, Some(12), Some(3)));
    let request = &server.received_requests().await.unwrap()[0];
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    let expected = json!({
        "model": "small",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}],
        "max_tokens": 4000,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": true, "schema": {"type": "object"}},
        },
    });
    assert_eq!(bodies(&server).await, [expected]);
}

#[tokio::test]
async fn speaks_messages() {
    let server = serve([ok(json!({
        "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "{}"}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 2, "cache_read_input_tokens": 10, "output_tokens": 3},
    }))])
    .await;

    let reply = Anthropic::new(endpoint(&server)).unwrap().complete(&prompt()).await.unwrap();

    assert_eq!(summary(&reply), ("{}", Finish::Complete, Some(12), Some(3)));
    let request = &server.received_requests().await.unwrap()[0];
    assert_eq!(request.headers["x-api-key"], KEY);
    assert_eq!(request.headers["anthropic-version"], "2023-06-01");
    let expected = json!({
        "model": "small",
        "max_tokens": 4000,
        "system": "Be brief.",
        "messages": [{"role": "user", "content": "Hello"}],
        "output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}},
    });
    assert_eq!(bodies(&server).await, [expected]);
}

#[tokio::test]
async fn reports_why_the_model_stopped_and_invents_no_usage() {
    for (choice, stop_reason, finish) in [
        (json!({"finish_reason": "length"}), "max_tokens", Finish::CutOff),
        (json!({"finish_reason": "error"}), "model_context_window_exceeded", Finish::CutOff),
        (json!({"finish_reason": "content_filter"}), "refusal", Finish::Refused),
        (
            json!({"finish_reason": "stop", "message": {"refusal": "No."}}),
            "refusal",
            Finish::Refused,
        ),
        (json!({"message": {"content": null}}), "new_reason", Finish::Unknown),
    ] {
        let usage = json!({"prompt_tokens": 0, "input_tokens": 0});
        let body =
            json!({"choices": [choice], "content": [], "stop_reason": stop_reason, "usage": usage});
        let server = serve([ok(body)]).await;
        let anthropic = Anthropic::new(endpoint(&server)).unwrap().complete(&prompt()).await;
        for reply in [ask(endpoint(&server)).await.unwrap(), anthropic.unwrap()] {
            assert_eq!(
                (reply.finish, reply.input_tokens, reply.output_tokens),
                (finish, None, None)
            );
        }
    }
}

#[tokio::test]
async fn completes_base_urls() {
    for (base, chat, messages) in [
        ("", "/v1/chat/completions", "/v1/messages"),
        ("/", "/v1/chat/completions", "/v1/messages"),
        ("/v1/", "/v1/chat/completions", "/v1/messages"),
        ("/api", "/api/v1/chat/completions", "/api/v1/messages"),
        ("/v1beta/x", "/v1beta/x/chat/completions", "/v1beta/x/v1/messages"),
        ("/x/chat/completions", "/x/chat/completions", "/x/chat/completions/v1/messages"),
    ] {
        let server = serve([answer()]).await;
        let endpoint = Endpoint { base_url: Some(server.uri() + base), ..endpoint(&server) };
        ask(endpoint.clone()).await.unwrap();
        Anthropic::new(endpoint).unwrap().complete(&prompt()).await.unwrap();
        let requests = server.received_requests().await.unwrap();
        assert_eq!([requests[0].url.path(), requests[1].url.path()], [chat, messages]);
    }
}

#[tokio::test]
async fn only_the_vendors_own_server_needs_a_key() {
    let server = serve([answer()]).await;
    let keyless = Endpoint { api_key: Some(String::new()), ..endpoint(&server) };

    ask(keyless.clone()).await.unwrap();

    assert!(!server.received_requests().await.unwrap()[0].headers.contains_key("authorization"));
    let refused = Anthropic::new(Endpoint { base_url: None, ..keyless });
    assert!(
        matches!(refused, Err(ProviderError::Setup(why)) if why.starts_with("MY_KEY is not set"))
    );
}

#[tokio::test]
async fn refuses_unusable_settings() {
    let good = endpoint(&serve([]).await);
    for bad in [
        Endpoint { base_url: Some("localhost:11434".to_owned()), ..good.clone() },
        Endpoint { model: String::new(), ..good.clone() },
        Endpoint { api_key: Some("two\nlines".to_owned()), ..good },
    ] {
        assert!(matches!(OpenAi::new(bad), Err(ProviderError::Setup(_))));
    }
}

/// Runs a copy of itself with a proxy in its environment.
#[tokio::test]
async fn loopback_bypasses_the_proxy() {
    let server = serve([answer()]).await;
    if std::env::var_os("BEHIND_PROXY").is_some() {
        ask(endpoint(&server)).await.unwrap();
        assert_eq!(bodies(&server).await.len(), 1);
        return;
    }
    let copy = tokio::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "wire::loopback_bypasses_the_proxy"])
        .envs(["BEHIND_PROXY", "HTTP_PROXY", "http_proxy"].map(|name| (name, server.uri())))
        .env_remove("NO_PROXY")
        .env_remove("no_proxy")
        .output();
    assert!(String::from_utf8_lossy(&copy.await.unwrap().stdout).contains("1 passed"));
    assert!(bodies(&server).await.is_empty());
}
