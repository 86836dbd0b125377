//! Whether a command really worked, where its exit code is missing or is another command's.

use super::round::{Outcome, ToolCall};
use crate::shell::Simple;
use crate::text::{pattern, printable};

/// `script` is every command of the call, in order.
pub(crate) fn judge(call: &ToolCall, script: &[Simple]) -> Outcome {
    let commands = Vec::from_iter(script.iter().filter(|command| !command.is_read_only()));
    let shown = || match shown(&call.output) {
        Some(Outcome::Failed) if opens_with_a_file(script) => Some(Outcome::Unknown),
        shown => shown,
    };
    let lost = commands.iter().filter(|command| command.status_lost).count();
    match call.outcome {
        Outcome::Rejected => Outcome::Rejected,
        _ if commands.is_empty() => call.outcome,
        _ if did_not_end(&call.output) => Outcome::Unknown,
        Outcome::Ok if lost > 0 => shown().unwrap_or_else(|| {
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
            shown().unwrap_or(Outcome::Unknown)
        }
        Outcome::Unknown => {
            shown().filter(|shown| *shown == Outcome::Failed).unwrap_or(Outcome::Unknown)
        }
        recorded => recorded,
    }
}

/// Whether a file is printed before anything is run, so that an error in the output may be its text.
fn opens_with_a_file(script: &[Simple]) -> bool {
    script
        .split_inclusive(|command| !command.is_piped)
        .take_while(|pipeline| pipeline.iter().all(Simple::is_read_only))
        .any(|pipeline| !pipeline[0].nested && pipeline[0].prints_files())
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
        // Indented and in lower case, these words are more often a field in printed source code.
        r"(?m-u)^(?:fatal|error|panic)(?:\[\w+\])?:",
        r"|^[ \t]*(?:ERROR(?:\[\w+\])?:|(?:[A-Z]\w*)?(?:Error|Exception):",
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
            ("cat NOTES.md; make docs | tail", Ok, "In May, 3 tests failed.", Unknown),
            ("sed -n 1,9p NOTES.md | nl; make docs", Unknown, "In May, 3 tests failed.", Unknown),
            ("cd web && pytest > log; tail log", Ok, "3 failed", Failed),
            ("ls | grep lock; make docs; ls", Ok, "make: *** No rule", Failed),
            ("cat schema.sql | psql | tail", Ok, "ERROR: syntax", Failed),
            ("cat > a.py <<E\nx\nE\npytest $(cat list) | tail", Ok, "3 failed", Failed),
            ("unzip -p a.zip a.ts | head", Ok, "{\n  error: Fault;\n  lastError: X;\n}", Unknown),
            ("node a.js | head", Ok, "  TypeError: x is not a function", Failed),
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
            assert_eq!(judge(&call, &crate::shell::split(script)), expected, "{call:?}");
        }
    }
}
