//! Checks that the commands in a lesson ran and succeeded.

use super::{Draft, Fault, ShownRound};
use crate::artifact::lesson::{Kind, Quote, Speaker};
use crate::evidence::excerpt::Role;
use crate::shell::{self, Simple};
use crate::text::{headline, pattern};

/// The commands in a text's shell fences, and those in its inline code.
fn commands(body: &str, worked: &[Simple]) -> (Vec<Simple>, Vec<Simple>) {
    let fence = pattern!(r"(?ms)^[ \t]*```([\w-]*)[^\n]*\n(.*?)^[ \t]*```");
    let is_shell = |language: &str| {
        matches!(language, "" | "sh" | "bash" | "shell" | "zsh" | "console" | "powershell")
    };
    let scripts = fence.captures_iter(body).filter(|found| is_shell(&found[1]));
    let prompt = pattern!(r"(?m)^\s*\$ ");
    let fenced = scripts
        .flat_map(|found| shell::split_with_placeholders(&prompt.replace_all(&found[2], "")));
    let prose = fence.replace_all(body, |found: &regex::Captures| {
        // Other fences and indented blocks may hold commands too, but mostly hold something else.
        let is_plain = matches!(&found[1], "text" | "txt" | "plaintext");
        found[2]
            .lines()
            .filter(|_| is_plain)
            .map(|line| format!("    {line}\n"))
            .collect::<String>()
    });
    let common = pattern!(concat!(
        "^(?:sudo|rm|git|gh|curl|wget|npm|npx|pnpm|yarn|bun|pip3?|uv|python3?|cargo|go|make|docker",
        "|kubectl|helm|terraform|aws|gcloud|psql|ssh|sh|bash)$"
    ));
    let is_command = |command: &Simple| {
        command.words.len() > 1
            && (common.is_match(command.program())
                || command.text.starts_with("./")
                || worked.iter().any(|ran| ran.program() == command.program()))
    };
    let code = pattern!("(?m)`([^`\n]+)`|^ {4}(.+)$").captures_iter(&prose);
    let inline = code
        .filter_map(|found| found.get(1).or(found.get(2)))
        .flat_map(|code| shell::split_with_placeholders(code.as_str()));
    (
        fenced.filter(|command| !matches!(command.program(), "cd" | "")).collect(),
        inline.filter(is_command).collect(),
    )
}

/// A quote of each of the lesson's commands, from a run that worked.
pub(super) fn prove_commands(draft: &Draft, cited: &[&ShownRound]) -> Result<Vec<Quote>, Fault> {
    let runs = cited.iter().flat_map(|shown| {
        shown.excerpt.worked.iter().flat_map(|text| shell::split(text)).map(move |ran| (shown, ran))
    });
    let (places, worked): (Vec<&&ShownRound>, Vec<Simple>) = runs.unzip();
    let (fenced, inline) = commands(&draft.body, &worked);
    let mentioned_by = |command: &Simple, roles: &[Role]| {
        let mut spans = cited.iter().flat_map(|shown| &shown.excerpt.spans);
        spans.any(|span| roles.contains(&span.role) && span.text.contains(&command.text))
    };
    let mut proofs = Vec::new();
    let all = fenced
        .iter()
        .map(|command| (command, true))
        .chain(inline.iter().map(|command| (command, false)));
    for (command, is_step) in all {
        if let Some(run) = worked.iter().position(|ran| shell::is_instance(command, ran)) {
            proofs.push(Quote {
                place: places[run].place.clone(),
                speaker: Speaker::Tool,
                text: worked[run].text.clone(),
            });
            continue;
        }
        // Prose may name a command to warn against it, and a rule may repeat the person's command.
        let excused = match (draft.kind, is_step) {
            (Kind::Workflow, true) => false,
            (Kind::Workflow, false) => {
                mentioned_by(command, &[Role::User, Role::Failed, Role::Refused, Role::Ran])
            }
            (_, true) => mentioned_by(command, &[Role::User]),
            (_, false) => {
                let spans = || cited.iter().flat_map(|shown| &shown.excerpt.spans);
                let names_program = |text: &str| {
                    text.split(|c: char| !c.is_alphanumeric()).any(|word| word == command.program())
                };
                draft.kind == Kind::Principle
                    || spans().any(|span| {
                        span.role != Role::Output
                            && (names_program(&span.text) || span.text.contains(&command.text))
                    })
            }
        };
        if !excused {
            return Err(Fault::CommandNotProven(headline(&command.text, 80)));
        }
    }
    Ok(proofs)
}
