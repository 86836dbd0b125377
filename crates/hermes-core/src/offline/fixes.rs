//! An error whose fix recurs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Seen, Sighting, sessions};
use crate::artifact::lesson::{Finding, Kind, Place, Scope, Speaker};
use crate::artifact::safety::{machine_path, warnings};
use crate::conversation::attempt::{Attempt, Retry, clean_error_line, retries};
use crate::conversation::round::Outcome;
use crate::shell::{self, Simple};
use crate::text::{clean, head, headline, one_line, pattern};
use crate::trigger::{Act, Trigger};

/// A longer command is a one-off script, and no step to repeat.
const MAX_COMMAND_BYTES: usize = 300;

/// A shorter error, such as "failed", does not tell one cause from another.
const MIN_ERROR_BYTES: usize = 12;

/// A failed command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The command's head.
    pub command: String,
    /// The line that names the cause.
    pub error: String,
    fix: Option<Fix>,
    chinese: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Fix {
    remedy: Remedy,
    /// The command that worked.
    proof: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Remedy {
    /// The same command with another tool argument.
    Argument(String),
    /// The command with these words added and those removed.
    Change(Vec<String>, Vec<String>),
    /// The same command after another one.
    First(String),
}

/// The error without what differs from one run to the next.
pub fn error_key(error: &str) -> String {
    let variable = pattern!(r"(?:[A-Za-z]:)?[\w.~@-]*[/\\][\w./\\@-]+|\b[0-9a-f]{7,}\b|\d+");
    one_line(&variable.replace_all(error, "_")).to_lowercase()
}

/// The commands of a call, redacted; `None` if they cannot be put in a rule as they are.
pub(super) fn presentable(attempt: &Attempt) -> Option<Vec<Simple>> {
    let script = &attempt.call.subject;
    let fits = script.len() <= 4 * MAX_COMMAND_BYTES && !script.contains("<<");
    let mut commands = shell::split(&clean(fits.then_some(script)?));
    // Alone, a command would lack the folder that it ran in, or its input.
    let moves = |c: &Simple| {
        c.program() == "cd"
            && !c.text.contains([':', '~'])
            && !c.words.iter().any(|word| word.starts_with('/'))
    };
    if commands.iter().any(moves) {
        return None;
    }
    commands.retain(|command| !command.is_read_only());
    let fine = |c: &Simple| {
        !c.nested
            && !script.contains(&format!("| {}", c.text))
            && c.text.len() <= MAX_COMMAND_BYTES
            && !c.text.contains(['\n', '`'])
            && !c.text.contains("[REDACTED]")
    };
    commands.iter().all(fine).then_some(commands)
}

fn script(attempt: &Attempt) -> Option<String> {
    Some(
        presentable(attempt)?
            .into_iter()
            .map(|command| command.text)
            .collect::<Vec<_>>()
            .join(" && "),
    )
}

fn fix(retry: &Retry, attempts: &[Attempt]) -> Option<Fix> {
    let worked = &attempts[retry.worked];
    let argument = worked.call.options.iter().find(|option| retry.added.contains(option));
    let (remedy, proof) = match (argument, &retry.between[..]) {
        _ if retry.edited => return None,
        (Some(argument), _) => {
            let first = shell::split(&clean(&worked.call.subject))
                .into_iter()
                .find(|c| !c.is_read_only())?;
            (Remedy::Argument(clean(argument)), head(&first.text, MAX_COMMAND_BYTES))
        }
        (None, &[step]) if retry.added.is_empty() && retry.removed.is_empty() => {
            attempts[step]
                .commands
                .iter()
                .find(|command| command.is_notable() || command.program() == "cp")?;
            let step = script(&attempts[step])?;
            (Remedy::First(step.clone()), step)
        }
        (None, []) if keeps_its_target(retry, &attempts[retry.failed]) => {
            script(&attempts[retry.failed])?;
            let proof = script(worked)?;
            (Remedy::Change(retry.added.clone(), retry.removed.clone()), proof)
        }
        _ => return None,
    };
    // Asking for permission stays a request; deleting or disarming must not become a habit.
    let asks = matches!(&remedy, Remedy::Argument(argument) if is_escalation(argument));
    (asks || warnings(&format!("{remedy:?} {proof}")).is_empty()).then_some(Fix { remedy, proof })
}

/// Whether a retry does the same job in another way, rather than another job.
fn keeps_its_target(retry: &Retry, failed: &Attempt) -> bool {
    let is_means = |word: &String| {
        word.starts_with('-')
            || word.contains('=')
            || failed.commands.iter().any(|c| c.words.first() == Some(word))
    };
    let names_a_file =
        |word: &String| word.contains('/') && !word.contains(['=', ':']) && !word.contains("bin/");
    let changed = !retry.added.is_empty() || !retry.removed.is_empty();
    changed && retry.removed.iter().all(is_means) && !retry.added.iter().any(names_a_file)
}

/// The flags and settings among the words that a fix took out.
fn dropped(removed: &[String]) -> String {
    let flags = removed
        .iter()
        .filter(|word| *word != "--" && (word.starts_with('-') || word.contains('=')));
    clean(&Vec::from_iter(flags.cloned()).join(" "))
}

/// A reminder at the command that fails, as exactly as the fix tells that apart.
fn trigger(Fix { remedy, proof }: &Fix, command: &str) -> Option<Trigger> {
    let words = match remedy {
        Remedy::Argument(_) => return None,
        Remedy::Change(_, removed) => {
            let dropped = dropped(removed);
            let (flags, settings): (Vec<_>, Vec<_>) =
                dropped.split_whitespace().partition(|word| word.starts_with('-'));
            [settings, vec![command], flags].concat().join(" ")
        }
        Remedy::First(_) => command.to_owned(),
    };
    let mut trigger = Trigger { on_command: Some(words), ..Trigger::default() };
    let worked = Act::Run(shell::split(proof));
    if let (Remedy::Change(added, _), Ok(right)) = (remedy, trigger.meets(&worked)) {
        let tells = |word: &&str| {
            command.split(' ').chain(added.iter().map(String::as_str)).any(|own| own == *word)
        };
        trigger.unless = Some(Vec::from_iter(right.split(' ').filter(tells)).join(" "))
            .filter(|right| right != command);
    }
    trigger.check().is_ok().then_some(trigger)
}

fn is_escalation(argument: &str) -> bool {
    argument.contains("escalated")
}

pub(super) fn sight(attempts: &[Attempt], place: &Place, chinese: bool) -> Vec<Sighting> {
    let retries = retries(attempts);
    let failures =
        attempts.iter().enumerate().filter(|(_, attempt)| attempt.outcome == Outcome::Failed);
    let sight = |(index, attempt): (usize, &Attempt)| {
        let command = clean(&attempt.commands.iter().rfind(|command| command.is_notable())?.head());
        let error = head(&clean_error_line(&attempt.call.output), 200);
        let fix = retries
            .iter()
            .find(|retry| retry.failed == index)
            .and_then(|retry| fix(retry, attempts));
        // A failed test is about the code, and a command that then passes has only avoided it.
        let fix = fix.filter(|_| {
            !pattern!(r"(?i)assert|expected|snapshot|\d+ failed|test failures|failing tests")
                .is_match(&error)
        });
        let key = error_key(&error);
        (key.len() >= MIN_ERROR_BYTES).then(|| {
            Sighting::new(
                &["failure", &key],
                place,
                Seen::Failure(Failure { command, error, fix, chinese }),
            )
        })
    };
    failures.filter_map(sight).collect()
}

pub(super) fn findings(groups: &[Vec<&Sighting>]) -> Vec<Finding> {
    groups.iter().filter_map(|group| finding(group)).collect()
}

fn finding(group: &[&Sighting]) -> Option<Finding> {
    let mut by_remedy: BTreeMap<&Remedy, Vec<(&Sighting, &Failure, &Fix)>> = BTreeMap::new();
    for sighting in group {
        if let Seen::Failure(failure @ Failure { fix: Some(fix), .. }) = &sighting.seen {
            by_remedy.entry(&fix.remedy).or_default().push((sighting, failure, fix));
        }
    }
    let spread = |fixed: &[(&Sighting, &Failure, &Fix)]| {
        sessions(fixed.iter().map(|(sighting, ..)| *sighting))
    };
    let fixed = by_remedy
        .into_values()
        .filter(|fixed| spread(fixed) >= 2)
        .max_by_key(|fixed| spread(fixed))?;
    let (_, failure, fix) = fixed.iter().min_by_key(|(_, _, fix)| fix.proof.len())?;
    let (command, error, proof) = (&failure.command, failure.error.replace('`', "'"), &fix.proof);
    let before_path = machine_path(&error).and_then(|path| error.find(path)).filter(|at| *at >= 20);
    let error = before_path.map_or(&*error, |at| error[..at].trim_end_matches([' ', '\'', '"']));
    let error = error.trim_end_matches('!');
    let body = match (&fix.remedy, failure.chinese) {
        (Remedy::Argument(argument), false) if is_escalation(argument) => {
            format!(
                "If a command fails in the sandbox with `{error}`, ask for permission to run it again with `{argument}`."
            )
        }
        (Remedy::Argument(argument), true) if is_escalation(argument) => {
            format!("命令在沙箱中报 `{error}` 时，请求许可后用 `{argument}` 重新运行。")
        }
        (Remedy::Argument(argument), false) => {
            format!("If `{command}` fails with `{error}`, run it again with `{argument}`.")
        }
        (Remedy::Argument(argument), true) => {
            format!("`{command}` 报 `{error}` 时，加上 `{argument}` 重新运行。")
        }
        // The command's own name would not tell the run that fails from the one that works.
        (Remedy::Change(_, removed), false) if !dropped(removed).is_empty() => {
            format!(
                "Run `{proof}`, without `{}`, which makes it fail with `{error}`.",
                dropped(removed)
            )
        }
        (Remedy::Change(_, removed), true) if !dropped(removed).is_empty() => {
            format!("请运行 `{proof}`，不要加 `{}`，否则会报 `{error}`。", dropped(removed))
        }
        (Remedy::Change(..), false) => {
            format!("Run `{proof}`: otherwise `{command}` fails with `{error}`.")
        }
        (Remedy::Change(..), true) => {
            format!("请运行 `{proof}`，否则 `{command}` 会报 `{error}`。")
        }
        (Remedy::First(_), false) => {
            format!("If `{command}` fails with `{error}`, run `{proof}` and try again.")
        }
        (Remedy::First(_), true) => {
            format!("`{command}` 报 `{error}` 时，先运行 `{proof}` 再重试。")
        }
    };
    let host_bound = matches!(fix.remedy, Remedy::Argument(_));
    let title = match (host_bound, failure.chinese) {
        (true, false) => format!("What to do about `{error}`"),
        (false, false) => format!("When `{command}` fails with `{error}`"),
        (_, true) => format!("如何处理 `{error}`"),
    };
    let quotes = |(sighting, failure, fix): &(&Sighting, &Failure, &Fix)| {
        [&failure.error, &fix.proof].map(|text| sighting.quote(Speaker::Tool, text))
    };
    Some(Finding {
        kind: Kind::Context,
        scope: if host_bound { Scope::Local } else { Scope::Project },
        host_bound,
        name: format!("fix {error}"),
        title: headline(&title, 100),
        description: String::new(),
        evidence: fixed.iter().flat_map(quotes).collect(),
        signatures: vec![group[0].signature.clone()],
        cautions: Vec::new(),
        held: None,
        trigger: trigger(fix, command),
        command: (!host_bound).then(|| command.clone()),
        body,
    })
}
