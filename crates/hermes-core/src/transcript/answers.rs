//! What a person typed in answer to an agent's question, as opposed to a choice that it offered.

use serde_json::Value;

use super::json::leading_value;

/// The fields that hold answers, in the results that are JSON.
const ANSWER_FIELDS: [&str; 3] = ["answers", "answer", "user_response"];

/// `question` is the call's arguments, and `result` what came back.
pub(super) fn typed_answers(question: &str, result: &str) -> Vec<String> {
    let asked = leading_value(question).unwrap_or_default();
    let offered = strings(&asked, true);
    let answers = match leading_value(result).filter(Value::is_object) {
        Some(json) => strings(&json, false).into_iter().map(str::to_owned).collect(),
        None => in_prose(&offered, result),
    };
    let own_part = |answer: &String| {
        let mut rest = answer.strip_prefix("user_note: ").unwrap_or(answer);
        // Several choices come joined by commas, with the person's own words last.
        while let Some(after) =
            offered.iter().find_map(|choice| rest.strip_prefix(choice)?.strip_prefix(", "))
        {
            rest = after;
        }
        let is_silence = rest == "Unanswered" || rest.starts_with("The user did not");
        (!is_silence && !offered.contains(&rest)).then(|| rest.to_owned())
    };
    answers.iter().filter_map(own_part).collect()
}

/// The strings in a value: all of them, or only those under a field for answers.
fn strings(value: &Value, is_wanted: bool) -> Vec<&str> {
    match value {
        Value::String(text) if is_wanted => vec![text],
        Value::Array(items) => items.iter().flat_map(|item| strings(item, is_wanted)).collect(),
        Value::Object(fields) => {
            let wanted = |name: &str| is_wanted || ANSWER_FIELDS.contains(&name);
            fields.iter().flat_map(|(name, field)| strings(field, wanted(name))).collect()
        }
        _ => Vec::new(),
    }
}

/// The answers in a sentence with `"question"="answer"` in it. Either may hold quotes, so the
/// questions are looked for as they were asked.
fn in_prose(asked: &[&str], result: &str) -> Vec<String> {
    let place = |question: &&str| {
        let lead = format!("\"{question}\"=\"");
        result.find(&lead).map(|at| (at, at + lead.len()))
    };
    let mut places = Vec::from_iter(asked.iter().filter_map(place));
    places.sort_unstable();
    places.dedup();
    let ends = places.iter().skip(1).map(|(start, _)| *start).chain([result.len()]);
    let answer = |((_, start), end): (&(usize, usize), usize)| {
        Some(result.get(*start..end)?.rsplit_once('"')?.0.to_owned())
    };
    places.iter().zip(ends).filter_map(answer).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ASKED: &str = r#"{"questions": [{"question": "Which \"tool\"?", "options": [{"label": "Always npm"}, {"label": "yarn"}]}, {"question": "Why?"}]}"#;

    #[test]
    fn only_the_persons_own_words_are_kept() {
        for (result, typed) in [
            (
                r#"Answered: "Which "tool"?"="Always npm", "Why?"="It is "fast".". Go on."#,
                &["It is \"fast\"."][..],
            ),
            (
                r#"Answered: "Which "tool"?"="yarn, never bun", "Why?"="Unanswered"."#,
                &["never bun"],
            ),
            (r#"{"answers": {"tool": {"answers": ["yarn", "user_note: Pin it."]}}}"#, &["Pin it."]),
            (r#"{"question": "Always ask?", "user_response": "Pin it."}"#, &["Pin it."]),
            ("The question was dismissed.", &[]),
        ] {
            assert_eq!(typed_answers(ASKED, result), typed);
        }
    }
}
