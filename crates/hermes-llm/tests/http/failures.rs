//! Servers that fail, stall, flood or redirect.

use std::time::Instant;

use ProviderError::{ContextOverflow, Failed, Setup, Unavailable};

use super::*;

type Class = fn(String) -> ProviderError;

#[track_caller]
fn assert_fails(outcome: Result<Reply, ProviderError>, class: Class, wording: &str) {
    let error = outcome.unwrap_err();
    let is_class = std::mem::discriminant(&error) == std::mem::discriminant(&class(String::new()));
    assert!(is_class && error.to_string().contains(wording), "{error:?}");
}

#[tokio::test]
async fn gives_up_at_once_when_a_retry_cannot_help() {
    let raw = |status, body: &str| ResponseTemplate::new(status).set_body_string(body);
    let wait = |value: &str| ResponseTemplate::new(429).insert_header("retry-after", value);
    let cases: [(_, Class, _); _] = [
        (error(401, "Incorrect API key provided"), Setup, "check the key in MY_KEY"),
        (error(403, "Forbidden"), Setup, "MY_KEY"),
        (error(404, "The model `small` does not exist"), Setup, "has a model `small`"),
        (
            raw(
                404,
                r#"{"type":"error","error":{"type":"not_found_error","message":"model: small"}}"#,
            ),
            Setup,
            "has a model",
        ),
        (raw(404, "404 page not found"), Setup, "check the base URL"),
        (
            raw(429, r#"{"error":{"message":"Quota","code":"insufficient_quota"}}"#),
            Setup,
            "add credit",
        ),
        (raw(200, "<!doctype html>"), Setup, "web page"),
        (error(400, "prompt is too long: 9 tokens > 8 maximum"), ContextOverflow, "9 tokens"),
        (raw(413, ""), ContextOverflow, "413"),
        (ok(json!({"error": {"code": 401, "message": "No auth"}})), Setup, "MY_KEY"),
        (ok(json!({"error": "maximum context length is 8"})), ContextOverflow, "is 8"),
        (ok(json!({"choices": []})), Failed, "no reply"),
        (raw(200, r#"{"choices": ["#), Failed, "not JSON"),
        (raw(200, &" ".repeat(9 << 20)), Failed, "over 8 MiB"),
        (wait("3600"), Unavailable, "in 3600 s"),
        (wait("Fri, 01 Jan 2100 00:00:00 GMT"), Unavailable, "try again in"),
    ];
    for (response, class, wording) in cases {
        let server = serve([response]).await;
        assert_fails(ask(endpoint(&server)).await, class, wording);
        assert_eq!(bodies(&server).await.len(), 1, "{wording}");
    }
}

#[tokio::test]
async fn waits_as_told_and_retries() {
    let inside_200 = ok(json!({"choices": [{"error": {"code": 502, "message": "Upstream"}}]}));
    let server = serve([
        error(429, "Slow down").insert_header("retry-after-ms", "200"),
        error(529, "Overloaded").insert_header("retry-after", "Thu, 01 Jan 2015 00:00:00 GMT"),
        inside_200.insert_header("retry-after", "0.1"),
        answer(),
    ])
    .await;
    let started = Instant::now();

    assert_eq!(ask(endpoint(&server)).await.unwrap().text, "{}");
    assert!(started.elapsed() >= Duration::from_millis(300));
}

#[tokio::test]
async fn retries_are_bounded() {
    let server = serve([error(503, "Down")]).await;

    assert_fails(ask(endpoint(&server)).await, Unavailable, "503: Down; try again later");
    assert_eq!(bodies(&server).await.len(), 4);
}

#[tokio::test]
async fn a_hanging_server_times_out() {
    let server = serve([answer().set_delay(Duration::from_secs(600))]).await;
    let impatient = Endpoint { timeout: Duration::from_millis(100), ..endpoint(&server) };

    assert_fails(ask(impatient).await, Unavailable, "within 100ms");
    assert!(bodies(&server).await.len() <= 2);
}

#[tokio::test]
async fn a_local_server_that_is_not_listening_is_a_setup_error() {
    // Bound, so that the port stays ours, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let base_url = Some(format!("http://{}", socket.local_addr().unwrap()));

    let outcome = ask(Endpoint { base_url, ..endpoint(&serve([]).await) }).await;

    assert_fails(outcome, Setup, "start the server");
}

#[tokio::test]
async fn an_echoed_prompt_does_not_decide_the_class() {
    let detail = json!({"detail": [{"msg": "Bad field", "input": "maximum context length"}]});
    let server = serve([ResponseTemplate::new(422).set_body_json(detail)]).await;

    assert_fails(ask(endpoint(&server)).await, Failed, "Bad field");
}

#[tokio::test]
async fn a_redirect_is_reported_and_not_followed() {
    let elsewhere = serve([answer()]).await;
    let server =
        serve([ResponseTemplate::new(307).insert_header("location", elsewhere.uri())]).await;

    assert_fails(ask(endpoint(&server)).await, Setup, &elsewhere.uri());
    assert!(bodies(&elsewhere).await.is_empty());
}

#[tokio::test]
async fn the_key_is_never_shown() {
    let server = serve([error(401, &format!("{KEY} is wrong"))]).await;
    let base_url = server.uri().replace("://", &format!("://me:{KEY}@")) + "?key=" + KEY;
    let provider = OpenAi::new(Endpoint { base_url: Some(base_url), ..endpoint(&server) }).unwrap();

    let shown = format!("{provider:?} {:?}", provider.complete(&prompt()).await);

    assert!(shown.contains("[REDACTED] is wrong") && !shown.contains(KEY), "{shown}");
}
