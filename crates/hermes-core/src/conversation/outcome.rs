//! Whether a command really worked, where its exit code is missing or is another command's.

use super::round::{Outcome, ToolCall};
use crate::shell::Simple;
use crate::text::{pattern, printable};

/// `commands` are those of the call that change something.
pub(crate) fn judge(call: &ToolCall, commands: &[Simple]) -> Outcome {
    let lost = commands.iter().filter(|command| command.status_lost).count();
    match call.outcome {
        Outcome::Rejected => Outcome::Rejected,
        _ if commands.is_empty() => call.outcome,
        _ if did_not_end(&call.output) => Outcome::Unknown,
        Outcome::Ok if lost > 0 => shown(&call.output).unwrap_or_else(|| {
            // A filter may have taken out the error, but a command that fails is seldom silent.
            let is_filtered = commands.iter().any(|command| command.is_piped);
            if is_filtered && !call.output.trim().is_empty() {
                Outcome::Unknown
            } else {
                Outcome::Ok
            }
        }),
        // The code is that of a `grep` with no match, or the like, unless the shell has `pipefail`.
        Outcome::Failed
            if lost == commands.len() && commands.iter().any(|command| command.is_piped) =>
        {
            shown(&call.output).unwrap_or(Outcome::Unknown)
        }
        Outcome::Unknown => shown(&call.output)
            .filter(|shown| *shown == Outcome::Failed)
            .unwrap_or(Outcome::Unknown),
        recorded => recorded,
    }
}

/// Whether the agent's tool, and not the command, says that it goes on or was cut short.
pub(crate) fn did_not_end(output: &str) -> bool {
    pattern!(r"^(?:Command running in background|Background process started|Command timed out|Sibling tool call|Cancelled: parallel)")
        .is_match(output)
        || output.contains("terminated command after exceeding timeout")
}

/// What the output says. A summary outranks single lines, since passing tests log errors too.
fn shown(output: &str) -> Option<Outcome> {
    let failure_summary = pattern!(concat!(
        r"(?m-u)^[ \t]*(?:FAIL(?:ED)?\b|--- FAIL|\*\* \w+ FAILED|BUILD FAIL|not ok \d|(?u:\S*)[ \t]*fail [1-9]\d*$)",
        r"|\b[1-9]\d* (?:tests? )?(?:fail(?:s|ed|ing|ures?)?|errors?)\b|\b(?:Failures|Errors|failures|Failed): +[1-9]"
    ));
    let success_summary = pattern!(concat!(
        r"(?m-u)^[ \t]*(?:ok[ \t]+[!-~]+[ \t]+[\d(]|PASS$|OK\b|BUILD SUCCESS|Finished )",
        r"|\b[1-9]\d* (?:tests? )?pass(?:ed|ing)?\b|\b0 (?:fail|error|issue|problem)|(?i:\b(?:build|test) (?:succeeded|complete)|all checks passed)"
    ));
    let fatal_line = pattern!(concat!(
        r"(?m-u)^[ \t]*(?:(?:fatal|error|ERROR|panic)(?:\[\w+\])?:|\w*(?:Error|Exception):",
        r"|npm (?:ERR!|error)|Traceback \(|make(?:\[\d+\])?: \*\*\*|[!-~]+\.go:\d+:\d+: |[!-~]+:\d+:\d+: error\b)",
        r"|: error TS\d|command not found|Segmentation fault|: No such file or directory|: Permission denied"
    ));
    let output = printable(output);
    let last =
        |pattern: &regex::Regex| pattern.find_iter(&output).last().map(|found| found.start());
    let (success, fatal) = (last(success_summary), last(fatal_line));
    match failure_summary.is_match(&output) || fatal > success {
        true => Some(Outcome::Failed),
        false => success.map(|_| Outcome::Ok),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::round::Action;
    use crate::conversation::round::Outcome::{Failed, Ok, Unknown};

    #[test]
    fn the_output_decides_only_where_the_exit_code_cannot() {
        for (script, recorded, output, expected) in [
            ("bun test | tail", Ok, " 3 pass\n 24 fail", Failed),
            ("bun test | tail", Ok, "error: logged on purpose\n 3 pass\n 0 fail", Ok),
            ("go build ./... | head", Ok, "# shop\ncart.go:189:10: undefined: Price", Failed),
            ("go build ./... | head", Ok, "", Ok),
            ("make docs | tail -1", Ok, "copying files", Unknown),
            ("make test; make docs; ls", Ok, "2 passed\nmake: *** No rule", Failed),
            ("make docs; ls", Ok, "copying files", Ok),
            ("go test ./... | grep FAIL", Failed, "", Unknown),
            ("pytest", Ok, "Error: logged on purpose", Ok),
            ("pytest", Failed, "3 passed", Failed),
            ("pytest", Unknown, "3 passed", Unknown),
            (
                "bun start",
                Unknown,
                "error: SIGTERM\nterminated command after exceeding timeout",
                Unknown,
            ),
        ] {
            let (subject, output) = (script.to_owned(), output.to_owned());
            let call = ToolCall {
                name: "bash".into(),
                action: Action::Shell,
                subject,
                options: Vec::new(),
                written_rules: None,
                output,
                outcome: recorded,
            };
            let mut commands = crate::shell::split(script);
            commands.retain(|command| !command.is_read_only());
            assert_eq!(judge(&call, &commands), expected, "{call:?}");
        }
    }
}
