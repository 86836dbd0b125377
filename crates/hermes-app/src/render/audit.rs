//! What an audit found.

use hermes_core::hosts::agent;
use hermes_core::text::counted;
use hermes_reflect::Audit;

use super::{Text, Tone};

/// The findings with their remedies, and what each agent's requests pay.
pub fn audit(audit: &Audit, width: usize) -> Text {
    let mut text = Text::default();
    for finding in &audit.findings {
        text.gap();
        text.push(Tone::Strong, serde_json::json!(finding.kind).as_str().unwrap_or_default());
        text.wrap(Tone::Plain, "  ", &finding.text, width);
        if let Some(id) = &finding.proposal {
            text.push(Tone::Good, format!("  A remedy is staged: `hermes-reflect show {id}`"));
        }
    }
    if audit.findings.is_empty() {
        text.push(Tone::Good, "No fault was found in the instruction files.");
    }
    if !audit.costs.is_empty() {
        text.gap();
        text.push(Tone::Strong, "Added to every request");
    }
    for cost in &audit.costs {
        let (files, skills) = (counted(cost.files.len(), "file"), counted(cost.skills, "skill"));
        text.push(
            Tone::Plain,
            format!(
                "  {:13} about {} tokens, from {files} and {skills}",
                agent(cost.host).title,
                cost.tokens
            ),
        );
    }
    text.gap();
    text.push(Tone::Faint, match &audit.model.name {
        Some(name) => format!("{name} compared the rules, with {} tokens in and {} out.", audit.model.input_tokens, audit.model.output_tokens),
        None => "No model was asked, so contradictions in other words are unchecked; see --provider.".to_owned(),
    });
    text
}
