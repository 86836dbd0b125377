//! Reads what came of a request to OpenCode's model. In 1.x most failures look like answers.

use hermes_reflect::{Finish, ProviderError, Reply};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    /// The answer of 2.x, or of a program's own model.
    Reply(Reply),
    /// The result of a prompt in a 1.x session.
    Session(SessionResult),
    /// An exception.
    Thrown { status: Option<u16>, message: String },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SessionResult {
    data: Value,
    error: Value,
    /// The session's first `session.error` event.
    event: Value,
}

/// Turns the outcome of a request, as JSON from the JavaScript side, into a reply or its failure.
pub fn reply_from(outcome: &str) -> Result<Reply, ProviderError> {
    match serde_json::from_str(outcome) {
        Ok(Outcome::Reply(reply)) => Ok(reply),
        Ok(Outcome::Session(result)) => result.into_reply(),
        Ok(Outcome::Thrown { status, message }) => {
            Err(ProviderError::from_host_message(status, &message))
        }
        Err(error) => Err(ProviderError::Failed(format!(
            "the model's reply has an unexpected form ({error}); it needs a `text` string"
        ))),
    }
}

impl SessionResult {
    fn into_reply(self) -> Result<Reply, ProviderError> {
        let info = &self.data["info"];
        // The event comes first: the result may hold only a generic error, or a later abort.
        if let Some(error) = [&self.event, &info["error"], &self.error].into_iter().find(is_set) {
            return match error["name"].as_str() {
                Some("MessageAbortedError") => Err(interrupted()),
                Some("MessageOutputLengthError") => Ok(self.answer(Finish::CutOff)),
                _ => Err(classify(error)),
            };
        }
        // After an early abort the host returns our own prompt.
        if info["role"] != "assistant" {
            return Err(interrupted());
        }
        if info["summary"] == true {
            return Err(ProviderError::ContextOverflow("OpenCode summarised it".to_owned()));
        }
        Ok(self.answer(match info["finish"].as_str() {
            Some("stop") => Finish::Complete,
            Some("length") => Finish::CutOff,
            Some("content-filter") => Finish::Refused,
            _ => Finish::Unknown,
        }))
    }

    fn answer(&self, finish: Finish) -> Reply {
        let parts = self.data["parts"].as_array().into_iter().flatten();
        let texts = parts.filter(|part| part["type"] == "text");
        let mut reply =
            Reply::new(texts.filter_map(|part| part["text"].as_str()).collect::<String>());
        let tokens = &self.data["info"]["tokens"];
        let cache = &tokens["cache"];
        reply.finish = finish;
        reply.input_tokens = total(&[&tokens["input"], &cache["read"], &cache["write"]]);
        reply.output_tokens = total(&[&tokens["output"], &tokens["reasoning"]]);
        reply
    }
}

fn is_set(value: &&Value) -> bool {
    !value.is_null()
}

/// The host reports zeros when the provider gave no usage.
fn total(counts: &[&Value]) -> Option<u64> {
    Some(counts.iter().filter_map(|count| count.as_u64()).sum()).filter(|&sum| sum > 0)
}

fn interrupted() -> ProviderError {
    ProviderError::Unavailable("OpenCode stopped the request; reflect again".to_owned())
}

fn classify(error: &Value) -> ProviderError {
    let data = &error["data"];
    let status = data["statusCode"].as_u64().and_then(|status| status.try_into().ok());
    let message = match (error["name"].as_str(), data["message"].as_str()) {
        // A stack trace may follow the first line.
        (Some(name), Some(message)) => format!("{name}: {}", message.lines().next().unwrap_or("")),
        (Some(name), None) => name.to_owned(),
        (None, _) => error.to_string(),
    };
    if message.contains("Agent not found") {
        return ProviderError::Setup(format!("{message}; restart OpenCode"));
    }
    ProviderError::from_host_message(status, &message)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn session(result: Value) -> Result<Reply, ProviderError> {
        reply_from(&json!({ "session": result }).to_string())
    }

    fn assistant(mut info: Value) -> Result<Reply, ProviderError> {
        info["role"] = json!("assistant");
        let parts = json!([{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "{}"}]);
        session(json!({ "data": { "info": info, "parts": parts } }))
    }

    fn api_error(status: u16) -> Value {
        json!({"error": {"name": "APIError", "data": {"message": "No.", "statusCode": status}}})
    }

    fn unknown_error(message: &str) -> Value {
        json!({"name": "UnknownError", "data": {"message": message}})
    }

    #[test]
    fn an_answer_leaves_out_reasoning_and_counts_every_token() {
        let tokens =
            json!({"input": 10, "output": 5, "reasoning": 2, "cache": {"read": 30, "write": 4}});
        let reply = assistant(json!({"finish": "stop", "tokens": tokens})).unwrap();
        assert_eq!(
            (&*reply.text, reply.finish, reply.input_tokens, reply.output_tokens),
            ("{}", Finish::Complete, Some(44), Some(7))
        );
    }

    #[test]
    fn zero_usage_is_unknown_usage() {
        let reply = assistant(json!({"tokens": {"input": 0, "output": 0}})).unwrap();
        assert_eq!((reply.input_tokens, reply.output_tokens), (None, None));
    }

    #[test]
    fn an_unfinished_answer_is_marked() {
        let finish = |info| assistant(info).unwrap().finish;
        assert_eq!(finish(json!({"finish": "length"})), Finish::CutOff);
        assert_eq!(finish(json!({"error": {"name": "MessageOutputLengthError"}})), Finish::CutOff);
        assert_eq!(finish(json!({"finish": "content-filter"})), Finish::Refused);
    }

    #[test]
    fn a_provider_error_inside_an_answer_is_a_failure() {
        assert!(matches!(assistant(api_error(401)), Err(ProviderError::Setup(_))));
        assert!(matches!(assistant(api_error(500)), Err(ProviderError::Unavailable(_))));
    }

    #[test]
    fn the_event_explains_a_generic_server_error() {
        for cause in ["Model not found: mock/m9.", "Agent not found: \"hermes-reflect\"."] {
            let result =
                json!({"error": unknown_error("Unexpected."), "event": unknown_error(cause)});
            let failure = session(result).unwrap_err();
            assert!(matches!(&failure, ProviderError::Setup(text) if text.contains(cause)));
        }
    }

    #[test]
    fn a_malformed_request_fails_with_the_hosts_words() {
        let failure = session(json!({"error": {"issues": ["parts is missing"]}})).unwrap_err();
        assert!(matches!(&failure, ProviderError::Failed(text) if text.contains("parts is")));
    }

    #[test]
    fn a_summary_of_the_prompt_is_an_overflow() {
        for info in [json!({"summary": true}), json!({"error": {"name": "ContextOverflowError"}})] {
            assert!(matches!(assistant(info), Err(ProviderError::ContextOverflow(_))));
        }
    }

    #[test]
    fn our_own_prompt_is_never_taken_for_the_answer() {
        let data = json!({"info": {"role": "user"}, "parts": [{"type": "text", "text": "{}"}]});
        assert_eq!(session(json!({ "data": data })), Err(interrupted()));
        assert_eq!(
            assistant(json!({"error": {"name": "MessageAbortedError"}})),
            Err(interrupted())
        );
    }

    #[test]
    fn a_reply_of_another_form_fails() {
        assert!(matches!(reply_from(r#"{"reply": {"text": 1}}"#), Err(ProviderError::Failed(_))));
    }
}
