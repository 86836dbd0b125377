//! Why a command failed, and what was done about it.

use crate::conversation::outcome::judge;
use crate::conversation::round::{Action, Outcome, Round, ToolCall};
use crate::shell::{self, Simple};
use crate::text::{clean, pattern, printable};

/// A retry comes within this many calls that do something.
const RETRY_WINDOW: usize = 6;

/// A call with its commands parsed and its outcome judged.
pub struct Attempt<'a> {
    /// The call.
    pub call: &'a ToolCall,
    /// A shell call's commands that change something.
    pub commands: Vec<Simple>,
    /// How it ended, also going by its output where the exit code does not tell.
    pub outcome: Outcome,
}

impl Attempt<'_> {
    /// Whether it only looked.
    pub fn is_look(&self) -> bool {
        match self.call.action {
            Action::Shell => self.commands.is_empty(),
            action => matches!(action, Action::Read | Action::Ask | Action::Own),
        }
    }
}

/// The round's calls, in order.
pub fn attempts(round: &Round) -> Vec<Attempt<'_>> {
    round.tools.iter().map(attempt).collect()
}

fn attempt(call: &ToolCall) -> Attempt<'_> {
    let mut commands =
        if call.action == Action::Shell { shell::split(&call.subject) } else { vec![] };
    let outcome = judge(call, &commands);
    commands.retain(|command| !command.is_read_only());
    Attempt { call, outcome, commands }
}

/// The line of a failure's output that says most about its cause. Redact the output first.
pub fn error_line(output: &str) -> &str {
    let lines = || {
        let noise = pattern!(r"^(?:Exit code \d+$|at |Traceback \(|File |\^|throw )");
        output.lines().map(str::trim).filter(move |line| line.len() > 3 && !noise.is_match(line))
    };
    let cause = pattern!(concat!(
        r"(?i)not (?:found|permitted|set|defined|installed)|no such|denied|refused|unable to|no module named",
        r"|cannot|could not|couldn't|missing"
    ));
    let labelled = pattern!(r"(?i)(?:error|exception|fatal|panic)(?:\[\w+\])?[:!]|\bERR[_!]");
    lines()
        .filter(|line| labelled.is_match(line) && cause.is_match(line))
        .take(8)
        // Of several lines on one cause, the short one has the fewest paths and times in it.
        .min_by_key(|line| line.len())
        .or_else(|| lines().find(|line| labelled.is_match(line)))
        .or_else(|| lines().find(|line| cause.is_match(line)))
        .or_else(|| lines().find(|line| pattern!(r"(?i)\b(?:error|fail|invalid)").is_match(line)))
        .or_else(|| lines().next_back())
        .unwrap_or_default()
}

/// The same, redacted. Only a private key spans lines, so other output need not be redacted whole.
pub fn clean_error_line(output: &str) -> String {
    match output.contains("-----") || output.contains('\r') {
        true => error_line(&clean(output)).to_owned(),
        false => clean(error_line(&printable(output))),
    }
}

/// A failed command that later worked.
pub struct Retry {
    /// The index of the failure.
    pub failed: usize,
    /// The index of the call that worked.
    pub worked: usize,
    /// Words and tool arguments that the retry has and the failure lacks.
    pub added: Vec<String>,
    /// The reverse.
    pub removed: Vec<String>,
    /// The indexes of the commands that worked in between.
    pub between: Vec<usize>,
    /// Whether a file was edited in between, which may be the real fix.
    pub edited: bool,
}

/// Each failed command's first related command that worked.
pub fn retries(attempts: &[Attempt]) -> Vec<Retry> {
    let failures = attempts
        .iter()
        .enumerate()
        .filter(|(_, a)| a.outcome == Outcome::Failed && !a.commands.is_empty());
    failures.filter_map(|(failed, _)| retry_of(attempts, failed)).collect()
}

fn retry_of(attempts: &[Attempt], failed: usize) -> Option<Retry> {
    let words = |attempt: &Attempt| -> Vec<String> {
        attempt
            .commands
            .iter()
            .flat_map(|command| &command.words)
            .chain(&attempt.call.options)
            .cloned()
            .collect()
    };
    let before = words(&attempts[failed]);
    let (mut between, mut edited) = (Vec::new(), false);
    let later =
        attempts.iter().enumerate().skip(failed + 1).filter(|(_, attempt)| !attempt.is_look());
    for (index, attempt) in later.take(RETRY_WINDOW) {
        edited |= attempt.call.action == Action::Edit;
        if attempt.outcome != Outcome::Ok || attempt.commands.is_empty() {
            continue;
        }
        let after = words(attempt);
        let missing = |from: &[String], other: &[String]| -> Vec<String> {
            from.iter().filter(|word| !other.contains(word)).cloned().collect()
        };
        let (added, removed) = (missing(&after, &before), missing(&before, &after));
        // `npm install` is not a retry of `npm test`, but `pnpm test` is.
        let heads =
            |attempt: &Attempt| attempt.commands.iter().map(Simple::head).collect::<Vec<_>>();
        let same_job = removed.is_empty()
            || heads(&attempts[failed]).iter().any(|head| heads(attempt).contains(head))
            || attempts[failed]
                .commands
                .iter()
                .all(|command| removed.iter().all(|word| word == command.program()));
        if same_job && removed.len() * 2 <= before.len() {
            return Some(Retry { failed, worked: index, added, removed, between, edited });
        }
        between.push(index);
    }
    None
}
