//! Servers that reject part of a request.

use hermes_llm::Anthropic;

use super::*;

/// The requests that a server sees when it objects as told and is then asked a second time.
async fn requests_after(complaints: &[&str]) -> Vec<Value> {
    let server = serve(complaints.iter().map(|text| error(400, text)).chain([answer()])).await;
    let provider = OpenAi::new(endpoint(&server)).unwrap();
    provider.complete(&prompt()).await.unwrap();
    provider.complete(&prompt()).await.unwrap();
    let mut bodies = bodies(&server).await;
    assert_eq!(bodies.pop().as_ref(), bodies.last(), "what worked is remembered");
    bodies
}

#[tokio::test]
async fn steps_down_from_a_schema_to_plain_text() {
    let sent =
        requests_after(&["This response_format type is unavailable now", "Bad request"]).await;

    let formats: Vec<_> =
        sent.iter().map(|body| body["response_format"]["type"].as_str()).collect();
    assert_eq!(formats, [Some("json_schema"), Some("json_object"), None]);
}

#[tokio::test]
async fn changes_only_what_the_server_names() {
    let sent = requests_after(&[
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        "max_tokens is too large: 4000. This model supports at most 2048 completion tokens",
        "System role not supported",
    ])
    .await;

    let expected = json!({
        "model": "small",
        "messages": [{"role": "user", "content": "Be brief.\n\nHello"}],
        "max_completion_tokens": 2000,
        "response_format": sent[0]["response_format"],
    });
    assert_eq!(sent[3], expected);
}

#[tokio::test]
async fn anthropic_drops_a_schema_that_the_model_lacks() {
    let server =
        serve([error(400, "output_config: Extra inputs are not permitted"), answer()]).await;

    Anthropic::new(endpoint(&server)).unwrap().complete(&prompt()).await.unwrap();

    let has_schema = |body: &Value| body.get("output_config").is_some();
    assert_eq!(bodies(&server).await.iter().map(has_schema).collect::<Vec<_>>(), [true, false]);
}

#[tokio::test]
async fn a_rewording_that_did_not_help_is_forgotten() {
    let server = serve([error(400, "No"), error(400, "No"), error(400, "No"), answer()]).await;
    let provider = OpenAi::new(endpoint(&server)).unwrap();

    assert!(matches!(provider.complete(&prompt()).await, Err(ProviderError::Failed(_))));
    provider.complete(&prompt()).await.unwrap();

    let sent = bodies(&server).await;
    assert_eq!(sent[3], sent[0]);
}

#[tokio::test]
async fn asks_for_a_shorter_reply_where_the_window_counts_it() {
    let sent =
        requests_after(&["This model's maximum context length is 4096 tokens. However, you \
        requested 4200 tokens (200 in the messages, 4000 in the completion)."])
        .await;

    assert_eq!(sent[1]["max_tokens"], 2000);
}

#[tokio::test]
async fn an_overflow_is_known_in_other_words() {
    let server = serve([error(400, "Prompt exceeds max length")]).await;

    assert!(matches!(ask(endpoint(&server)).await, Err(ProviderError::ContextOverflow(_))));
}

#[tokio::test]
async fn a_prompt_that_was_cut_without_a_word_is_an_overflow() {
    let reply =
        json!({"choices": [{"message": {"content": "{}"}}], "usage": {"prompt_tokens": 2048}});
    let server = serve([ok(reply)]).await;
    let long = Prompt::new("Be brief.", "word ".repeat(3000), json!({}), 100);

    let error = OpenAi::new(endpoint(&server)).unwrap().complete(&long).await.unwrap_err();

    assert!(
        matches!(&error, ProviderError::ContextOverflow(why) if why.contains("OLLAMA_CONTEXT_LENGTH"))
    );
}

#[tokio::test]
async fn a_delay_in_the_body_counts_like_one_in_a_header() {
    let busy =
        json!([{"error": {"message": "Quota exceeded.", "details": [{"retryDelay": "3600s"}]}}]);
    let server = serve([ResponseTemplate::new(429).set_body_json(busy), answer()]).await;

    assert!(matches!(ask(endpoint(&server)).await, Err(ProviderError::Unavailable(_))));
    assert_eq!(bodies(&server).await.len(), 1, "an hour is too long to wait");
}

#[tokio::test]
async fn an_azure_deployment_keeps_its_path_and_gets_its_own_header() {
    let server = serve([answer()]).await;
    let base_url = Some(format!("{}/openai/deployments/d?api-version=1", server.uri()));

    ask(Endpoint { base_url, ..endpoint(&server) }).await.unwrap();

    let request = server.received_requests().await.unwrap().remove(0);
    assert_eq!(request.url.path(), "/openai/deployments/d/chat/completions");
    assert_eq!(
        (request.url.query(), &request.headers["api-key"]),
        (Some("api-version=1"), &KEY.parse().unwrap())
    );
}
