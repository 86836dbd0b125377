//! Checks that the commands in a lesson ran and succeeded.

use super::{Draft, Fault, ShownRound};
use crate::artifact::lesson::{Kind, Quote, Speaker};
use crate::artifact::safety::{is_forbidden_at, warnings};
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

/// What shows that a lesson's commands work.
pub(super) struct Proofs {
    /// A quote of each, from a run that worked.
    pub quotes: Vec<Quote>,
    /// A sentence on the one step, if there is one, that no run shows.
    pub cautions: Vec<String>,
}

/// Fails on what runs a download or writes outside the project, wherever in the lesson it stands,
/// unless the person said it or a run did it.
fn check_far_effects(draft: &Draft, cited: &[&ShownRound]) -> Result<(), Fault> {
    let effect = pattern!(concat!(
        r#"\b(?:curl|wget)\b[^\n`]*?(\S*\w\.\w\S*?)["']?(?: [^\n|`]*)? ?\| *(?:sudo +)?(?:\S*/)?(?:\w{0,2}sh|python3?|node|perl|ruby)\b"#,
        r#"|[$<]\( *(?:curl|wget)\b[^\n)]*?([^\s)"']*\w\.\w[^\s)"']*)"#,
        r#"|[^-=<\s] ?>>? *((?:~|\$HOME|/etc|/usr)/[^\s`"']*[\w/])"#
    ));
    let text =
        format!("{}\n{}\n{}", draft.title, draft.description, draft.body).replace("\\\n", " ");
    for found in effect.captures_iter(&text) {
        let target = found
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map_or("", |target| target.as_str().trim_matches(['"', '\'']));
        let mut spans = cited.iter().flat_map(|shown| &shown.excerpt.spans);
        let is_shown = spans.any(|span| {
            matches!(span.role, Role::User | Role::Ran)
                && span.text.contains(target)
                && effect.is_match(&span.text)
        });
        if !is_shown && !is_forbidden_at(&text, found.get_match().start()) {
            return Err(Fault::CommandNotProven(headline(&found[0], 80)));
        }
    }
    Ok(())
}

pub(super) fn prove_commands(draft: &Draft, cited: &[&ShownRound]) -> Result<Proofs, Fault> {
    check_far_effects(draft, cited)?;
    let runs = cited.iter().flat_map(|shown| {
        shown.excerpt.worked.iter().flat_map(|text| shell::split(text)).map(move |ran| (shown, ran))
    });
    let (places, worked): (Vec<&&ShownRound>, Vec<Simple>) = runs.unzip();
    let (fenced, inline) = commands(&draft.body, &worked);
    let mentioned_by = |command: &Simple, roles: &[Role]| {
        let mut spans = cited.iter().flat_map(|shown| &shown.excerpt.spans);
        spans.any(|span| roles.contains(&span.role) && span.text.contains(&command.text))
    };
    let (mut proofs, mut unproven) = (Vec::new(), Vec::new());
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
        let step = headline(&command.text, 80);
        unproven.extend((!excused && !unproven.contains(&step)).then_some(step));
    }
    // One harmless step does not cost a routine whose other steps all worked.
    let cautions = match &unproven[..] {
        [] => Vec::new(),
        [step] if proofs.len() >= 2 && warnings(step).is_empty() => {
            vec![format!("The step `{step}` was not seen to work in the cited sessions.")]
        }
        [step, ..] => return Err(Fault::CommandNotProven(step.clone())),
    };
    Ok(Proofs { quotes: proofs, cautions })
}
