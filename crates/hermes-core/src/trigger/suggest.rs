//! The commands that a rule names, and the trigger that follows from them.

use super::Trigger;
use crate::artifact::safety::is_forbidden_at;
use crate::text::pattern;

/// A piece of code in a rule that could be a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    /// Its words.
    pub command: String,
    /// Whether the rule plainly says not to run it.
    pub is_forbidden: bool,
}

/// The commands in a rule's inline code.
pub fn mentions(rule: &str) -> Vec<Mention> {
    let code = pattern!("`([^`\n]+)`").captures_iter(rule).filter_map(|found| found.get(1));
    let mention = |code: regex::Match| {
        let is_alternative = pattern!(r"(?i)(?:, not|, never|instead of|rather than) `$")
            .is_match(&rule[..code.start()]);
        let is_forbidden = is_alternative || is_forbidden_at(rule, code.start());
        // "Never run `go test` with…" forbids something narrower, which code cannot tell.
        let ends_there = pattern!(r"^`\s*(?:$|[\p{P}--`]|(?:or|here|directly|in this \w+)\b)")
            .is_match(&rule[code.end()..]);
        let commands = super::command::parts(code.as_str())
            .filter(|part| (ends_there || !is_forbidden) && super::command::is_one(part));
        Vec::from_iter(
            commands.map(|command| Mention { command: command.to_owned(), is_forbidden }),
        )
    };
    code.flat_map(mention).collect()
}

/// A reminder at the command that a rule forbids, if it names one.
pub fn suggest(rule: &str) -> Option<Trigger> {
    let forbidden =
        mentions(rule).into_iter().find(|own| own.is_forbidden && own.command.contains(' '))?;
    Some(Trigger { on_command: Some(forbidden.command), ..Trigger::default() })
        .filter(|own| own.check().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_is_forbidden_outright_gets_a_trigger() {
        for (rule, is_outright) in [
            ("Never run `go test`.", true),
            ("Use `make test`, not `go test` in this repo", true),
            ("Never run `go test` with `-count=100`.", false),
            ("Do not use `go test` on generated code.", false),
        ] {
            assert_eq!(
                suggest(rule).and_then(|own| own.on_command).as_deref(),
                is_outright.then_some("go test"),
                "{rule}"
            );
        }
    }
}
