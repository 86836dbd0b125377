//! A scripted model behind a loopback server. It proves the wiring and the checks, not quality.

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::sandbox::{Ran, Sandbox};

/// A request as the model sees it.
pub struct Asked {
    pub system: String,
    pub user: String,
}

impl Asked {
    fn of(request: &wiremock::Request) -> Self {
        let body: Value = request.body_json().unwrap();
        let text = |index: usize| body["messages"][index]["content"].as_str().unwrap().to_owned();
        Self { system: text(0), user: text(1) }
    }

    pub fn is_scan(&self) -> bool {
        self.system.contains("\"nominations\"")
    }

    /// The labels of the rounds that hold a text.
    pub fn rounds_with(&self, text: &str) -> Vec<String> {
        let rounds = self.user.split("\n[R").skip(1).filter(|round| round.contains(text));
        rounds.map(|round| format!("R{}", round.split(']').next().unwrap())).collect()
    }

    /// The label of the known item that holds a text.
    pub fn known(&self, text: &str) -> Option<&str> {
        self.user
            .lines()
            .find(|line| line.starts_with('K') && line.contains(text))?
            .split(' ')
            .next()
    }

    /// Nominates the rounds that hold each text, under its signal and topic.
    pub fn nominate(&self, script: &[(&str, &str, &str)]) -> ResponseTemplate {
        let nominations = script.iter().flat_map(|(text, signal, topic)| {
            self.rounds_with(text).into_iter().map(move |round| json!({"rounds": [round], "signal": signal, "topic": topic, "gist": topic, "repeats": null}))
        });
        reply(&json!({"nominations": nominations.collect::<Vec<_>>()}).to_string(), "stop")
    }

    /// A lesson that cites each quote in every round that holds it; null if none does.
    pub fn lesson(&self, kind: &str, body: &str, quotes: &[&str]) -> Value {
        let cite = |quote: &&str| {
            self.rounds_with(quote)
                .into_iter()
                .map(|round| json!({"round": round, "quote": quote}))
                .collect::<Vec<_>>()
        };
        let (evidence, title): (Vec<Value>, _) =
            (quotes.iter().flat_map(cite).collect(), body.lines().next());
        if evidence.is_empty() {
            return Value::Null;
        }
        json!({"evidence": evidence, "kind": kind, "scope": "project", "agent_specific": false, "name": title,
            "title": title, "description": title, "body": body, "relation": null})
    }
}

pub fn reply(text: &str, finish: &str) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(
        json!({"choices": [{"message": {"content": text}, "finish_reason": finish}]}),
    )
}

pub fn lessons(lessons: impl IntoIterator<Item = Value>) -> ResponseTemplate {
    reply(
        &json!({"lessons": lessons.into_iter().filter(Value::is_object).collect::<Vec<_>>()})
            .to_string(),
        "stop",
    )
}

pub struct Model {
    server: MockServer,
    runtime: tokio::runtime::Runtime,
}

impl Model {
    pub fn new(script: impl Fn(&Asked) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let server = runtime.block_on(MockServer::builder().start());
        let respond = move |request: &wiremock::Request| script(&Asked::of(request));
        runtime
            .block_on(Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server));
        Self { server, runtime }
    }

    /// Nominates every round, and extracts whatever `extract` writes.
    pub fn extracting(extract: impl Fn(&Asked) -> Vec<Value> + Send + Sync + 'static) -> Self {
        Self::new(move |asked| {
            if asked.is_scan() {
                asked.nominate(&[("", "correction", "all")])
            } else {
                lessons(extract(asked))
            }
        })
    }

    pub fn url(&self) -> String {
        self.server.uri()
    }

    pub fn command(&self, sandbox: &Sandbox, more: &[&str]) -> std::process::Command {
        sandbox.command(
            &[&["batch", "--json", "--model", "scripted", "--base-url", &self.server.uri()], more]
                .concat(),
        )
    }

    pub fn batch(&self, sandbox: &Sandbox, more: &[&str]) -> Ran {
        Ran::of(self.command(sandbox, more).output().unwrap())
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.runtime
            .block_on(self.server.received_requests())
            .unwrap()
            .iter()
            .map(Asked::of)
            .collect()
    }
}
