//! Contradictions between written rules that share no words.

use hermes_core::text::{clean, head, headline, one_line};
use hermes_llm::{Prompt, reply_schema};
use hermes_staging::{Flaw, Statement};
use schemars::JsonSchema;
use serde::Deserialize;

use super::index_of;

const INSTRUCTIONS: &str = include_str!("../../../prompts/audit.md");
const MAX_RULE_BYTES: usize = 600;

#[derive(Deserialize, JsonSchema)]
pub(in crate::pipeline) struct Contradictions {
    contradictions: Vec<Pair>,
}

#[derive(Deserialize, JsonSchema)]
struct Pair {
    first: String,
    second: String,
    why: String,
}

pub(in crate::pipeline) fn prompt(rules: &[Statement], reply_limit: u64) -> Prompt {
    let line = |(number, rule): (usize, &Statement)| {
        format!("S{number} {}\n", head(&one_line(&clean(&rule.text)), MAX_RULE_BYTES))
    };
    let user = String::from_iter((1..).zip(rules).map(line));
    Prompt::new(INSTRUCTIONS.trim_end(), user, reply_schema::<Contradictions>(), reply_limit)
}

pub(in crate::pipeline) fn read(rules: &[Statement], answer: Contradictions) -> Vec<Flaw> {
    let flaw = |Pair { first, second, why }| {
        let (first, second) = (index_of(&first)?, index_of(&second)?);
        let (earlier, later) = (rules.get(first.min(second))?, rules.get(first.max(second))?);
        let why = format!(" A model says so, which is unchecked: {}", headline(&clean(&why), 300));
        (first != second && earlier.is_read_with(later))
            .then(|| Flaw::conflict(earlier, later, &why))
    };
    answer.contradictions.into_iter().filter_map(flaw).collect()
}
