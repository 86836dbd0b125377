//! The parts of a request that servers disagree on, and what to try when one is rejected.

use crate::Prompt;

/// Below this a reply has no room for a lesson.
const MIN_OUTPUT_TOKENS: u64 = 512;

/// How a request asks for JSON.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ReplyFormat {
    #[default]
    Schema,
    AnyJson,
    /// Only the instructions ask.
    Text,
}

/// One way to word a request.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Dialect {
    pub reply_format: ReplyFormat,
    /// Whether the output limit is named `max_completion_tokens` rather than `max_tokens`.
    pub new_limit_name: bool,
    /// Whether the instructions go into the user's message, for models with no system role.
    pub inline_system: bool,
    /// An output limit that the model accepts, where it refused ours.
    output_cap: Option<u64>,
}

impl Dialect {
    pub fn with_new_limit_name(self, new_limit_name: bool) -> Self {
        Self { new_limit_name, ..self }
    }

    pub fn output_limit(self, prompt: &Prompt) -> u64 {
        prompt.max_output_tokens.min(self.output_cap.unwrap_or(u64::MAX))
    }

    /// The same with half the output limit, if an overflow may come from that being counted in.
    pub fn with_less_output(self, prompt: &Prompt, complaint: &str) -> Option<Self> {
        let (limit, half) = (self.output_limit(prompt), self.output_limit(prompt) / 2);
        let counts_it =
            ["completion", "output", "max_tokens"].iter().any(|word| complaint.contains(word))
                && complaint.contains(&limit.to_string());
        (counts_it && half >= MIN_OUTPUT_TOKENS).then_some(Self { output_cap: Some(half), ..self })
    }

    /// What might cure a rejection, best first. The output limit is never left out: it is what
    /// bounds spending.
    pub fn alternatives(self, prompt: &Prompt, complaint: &str) -> Vec<Self> {
        let complaint = complaint.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
        let mut alternatives = Vec::new();
        if says(&["max_tokens", "max_completion_tokens"]) {
            let half = self.output_limit(prompt) / 2;
            if !says(&["too large", "maximum", "at most", "less than", "range"]) {
                alternatives.push(self.with_new_limit_name(!self.new_limit_name));
            } else if half >= MIN_OUTPUT_TOKENS {
                alternatives.push(Self { output_cap: Some(half), ..self });
            }
        }
        if says(&["system", "developer instruction", "roles must alternate"]) {
            alternatives.push(Self { inline_system: true, ..self });
        }
        // Many servers do not say what they dislike, and the schema is the usual reason.
        if self.reply_format == ReplyFormat::Schema {
            alternatives.push(Self { reply_format: ReplyFormat::AnyJson, ..self });
        }
        alternatives.push(Self { reply_format: ReplyFormat::Text, ..self });
        alternatives
    }
}
