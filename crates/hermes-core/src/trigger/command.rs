//! Whether a script runs a command with certain words. The program and the subcommands come in
//! order, and flags anywhere. No regular expression is compiled, since this runs before every call.

use super::Miss;
use crate::shell::{self, Simple, is_assignment};

/// Programs that only start the command after their own options.
const WRAPPERS: &[&str] = &[
    "builtin",
    "caffeinate",
    "command",
    "doas",
    "env",
    "exec",
    "ionice",
    "nice",
    "nohup",
    "setsid",
    "stdbuf",
    "sudo",
    "time",
    "timeout",
    "watch",
    "xargs",
];

/// How many wrappers in a row are looked through.
const MAX_DEPTH: usize = 6;

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

fn program(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// The commands of a list such as `make fmt && make test`.
pub(super) fn parts(script: &str) -> impl Iterator<Item = &str> {
    script.split("&&").map(str::trim)
}

/// What words such as `npm {install,i}` stand for.
fn forms(text: &str) -> Vec<String> {
    if text.contains(',') { super::path::alternatives(text) } else { vec![text.to_owned()] }
}

pub(super) fn is_one(text: &str) -> bool {
    let forms = forms(text);
    !forms.is_empty() && forms.iter().all(|form| is_one_form(form))
}

fn is_one_form(text: &str) -> bool {
    let is_whole = |only: &Simple| shlex::split(text).as_ref() == Some(&only.words);
    matches!(&shell::split(text)[..], [only] if is_whole(only) && !only.program().is_empty() && !is_flag(only.program()))
}

/// A word of a trigger may have `*` in it.
fn is_like(wanted: &str, word: &str) -> bool {
    let is_globbed =
        || wanted.contains('*') && glob::Pattern::new(wanted).is_ok_and(|glob| glob.matches(word));
    wanted == word
        || wanted.trim_end_matches('/') == word.trim_start_matches("./").trim_end_matches('/')
        || is_globbed()
}

fn has_flag(wanted: &str, arguments: &[String]) -> bool {
    let flags = || arguments.iter().take_while(|word| *word != "--").filter(|word| is_flag(word));
    let is_bundle = |word: &str| word[1..].chars().all(|c| c.is_ascii_alphabetic());
    let is_bundled =
        |letter| flags().any(|flag| is_bundle(flag) && flag.len() <= 5 && flag.contains(letter));
    flags().any(|flag| {
        is_like(wanted, flag) || flag.split_once('=').is_some_and(|(name, _)| name == wanted)
    }) || (is_bundle(wanted) && wanted.len() <= 5 && wanted.chars().skip(1).all(is_bundled))
}

/// The first of the wanted arguments that a command lacks.
fn lacking<'a>(wanted: &'a [String], arguments: &[String]) -> Option<&'a String> {
    let mut next = 0;
    for (at, word) in wanted.iter().enumerate().filter(|(_, word)| *word != "--") {
        let flag = wanted[..at].last().filter(|before| is_flag(before) && !is_flag(word));
        let is_its_value = flag.is_some_and(|flag| {
            arguments.windows(2).any(|pair| pair[0] == *flag && is_like(word, &pair[1]))
                || arguments.contains(&format!("{flag}={word}"))
        });
        if is_flag(word) && !has_flag(word, arguments) {
            return Some(word);
        } else if is_flag(word) || is_its_value {
            continue;
        }
        // A word right after a flag may be that flag's value.
        let may_be_value =
            |at: usize| at > 0 && is_flag(&arguments[at - 1]) && !arguments[at - 1].contains('=');
        let mut operands = (next..arguments.len()).filter(|at| !is_flag(&arguments[*at]));
        match operands.find(|at| is_like(word, &arguments[*at]) || !may_be_value(*at)) {
            Some(at) if is_like(word, &arguments[at]) => next = at + 1,
            _ => return Some(word),
        }
    }
    None
}

/// Each command that a list of words starts, with the assignments before it.
fn visit(words: &[String], depth: usize, found: &mut dyn FnMut(&[String], &[String])) {
    let (assignments, rest) =
        words.split_at(words.iter().take_while(|word| is_assignment(word)).count());
    let Some((first, arguments)) = rest.split_first() else { return };
    found(assignments, rest);
    let name = program(first);
    let mut inner = |words: &[String]| {
        if depth < MAX_DEPTH {
            visit(words, depth + 1, found);
        }
    };
    let command = Simple::of(rest);
    if let Some(script) =
        command.script().map(str::to_owned).or((name == "eval").then(|| arguments.join(" ")))
    {
        shell::split(&script).iter().for_each(|command| inner(&command.words));
    } else if name == "find" {
        let starts = (0..arguments.len()).filter(|at| arguments[*at].starts_with("-exec"));
        starts.for_each(|at| inner(&arguments[at + 1..]));
    } else if WRAPPERS.contains(&name) && !(name == "command" && command.is_read_only()) {
        let is_own = |word: &str| {
            is_flag(word) || word.starts_with(|c: char| c.is_ascii_digit() || c == '{')
        };
        for (at, _) in
            arguments.iter().enumerate().filter(|(_, word)| !is_own(word)).take(MAX_DEPTH)
        {
            inner(&arguments[at..]);
            // `sudo -u bob make`, and `sudo -E make`.
            if at == 0 || arguments[at - 1].len() != 2 || !is_flag(&arguments[at - 1]) {
                break;
            }
        }
    }
}

fn words_of(text: &str) -> (Vec<String>, Vec<String>) {
    let mut assignments = shlex::split(text).unwrap_or_default();
    let words =
        assignments.split_off(assignments.iter().take_while(|word| is_assignment(word)).count());
    (assignments, words)
}

/// The first command that has the wanted words.
pub(super) fn find<'a>(text: &str, commands: &'a [Simple]) -> Result<&'a str, Miss> {
    let found = forms(text).into_iter().map(|form| find_form(&form, commands));
    found
        .reduce(|first, next| first.or_else(|miss| next.or(Err(miss))))
        .unwrap_or(Err(Miss::NoCommand))
}

fn find_form<'a>(
    text: &str,
    commands: impl IntoIterator<Item = &'a Simple>,
) -> Result<&'a str, Miss> {
    let (wanted_assignments, wanted) = words_of(text);
    let (name, wanted) =
        wanted.split_first().map_or(("", &[][..]), |(first, rest)| (program(first), rest));
    let mut miss = Miss::Program(name.to_owned());
    for command in commands
        .into_iter()
        .filter(|command| command.words.iter().any(|word| word.contains(name.trim_matches('*'))))
    {
        let mut is_found = false;
        visit(&command.words, 0, &mut |assignments, words| {
            if is_like(name, program(&words[0])) {
                let unset = wanted_assignments
                    .iter()
                    .find(|own| !assignments.iter().any(|other| is_like(own, other)));
                match unset.or_else(|| lacking(wanted, &words[1..])) {
                    Some(word) => miss = Miss::Word(word.clone()),
                    None => is_found = true,
                }
            }
        });
        if is_found {
            return Ok(&command.text);
        }
    }
    Err(miss)
}

/// Whether a command does what is wanted before finishing. This errs towards yes, so that a runner
/// such as `uv run pytest` counts too.
pub(super) fn fulfils(text: &str, commands: &[Simple]) -> bool {
    forms(text).iter().any(|form| fulfils_form(form, commands))
}

/// Whether a command only says what it would do, which the wanted one does not.
fn is_rehearsal(command: &Simple, wanted: &[String]) -> bool {
    let only_tells = |word: &str| {
        matches!(word, "--dry-run" | "--help" | "--version")
            || (word == "-n" && command.program() == "make")
    };
    command.arguments().iter().any(|word| only_tells(word) && !wanted.contains(word))
}

fn fulfils_form(text: &str, commands: &[Simple]) -> bool {
    let (_, wanted) = words_of(text);
    let is_at = |words: &[String]| {
        let has_all = || wanted[1..].iter().all(|word| words.contains(word));
        program(&words[0]) == program(&wanted[0])
            && (has_all() || lacking(&wanted[1..], &words[1..]).is_none())
    };
    let is_in = |command: &Simple| {
        !command.is_read_only()
            && command.program() != "git"
            && (0..command.words.len()).any(|at| is_at(&command.words[at..]))
    };
    let performed = || commands.iter().filter(|command| !is_rehearsal(command, &wanted));
    find_form(text, performed()).is_ok() || (!wanted.is_empty() && performed().any(is_in))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_matches(words: &str, hits: &[&str], misses: &[&str]) {
        let is_wrong =
            |script: &&&str| find(words, &shell::split(script)).is_ok() != hits.contains(script);
        assert_eq!(Vec::from_iter(hits.iter().chain(misses).filter(is_wrong)), [] as [&&str; 0]);
    }

    #[test]
    fn a_command_is_found_wherever_it_would_run() {
        assert_matches(
            "npm install",
            &[
                "cd web && npm install zod",
                "CI=1 npm install 2>&1 | tail -5",
                "/usr/bin/npm install",
                "timeout -k 5 60s npm --silent install",
                "sudo -u deploy env CI=1 nice -n 5 npm --prefix web install",
                "bash -c 'npm install'",
                "timeout 9 sh -lc 'cd a; npm install'",
                "eval \"npm install\"",
                "for d in a b; do npm install $d; done",
                "out=$(npm install)",
                "ls | xargs -n 1 npm install",
                "find . -name package.json -execdir npm install ;",
                "time npm 'install'",
            ],
            &[
                "pnpm install",
                "npm test",
                "npm help install",
                "echo npm install",
                "timeout 5 echo npm install",
                "command -v npm install",
                "git commit -m 'Stop using npm install'",
                "make # npm install",
                "cat > notes.md <<'END'\nnpm install\nEND",
            ],
        );
    }

    #[test]
    fn flags_may_stand_anywhere_and_be_bundled() {
        assert_matches(
            "git push --force",
            &["git -C a push origin main --force", "git push --force"],
            &["git push", "git push --force-with-lease", "git commit -m push --force"],
        );
        assert_matches(
            "rm -rf",
            &["rm -fr a", "rm -r -f a", "rm a -rfv"],
            &["rm -r a", "rm -- -rf"],
        );
        assert_matches(
            "pytest -m unit",
            &["pytest tests -m unit -x"],
            &["pytest -m slow", "uv run pytest -m unit"],
        );
        assert_matches("git push * main", &["git push -u origin main"], &["git push origin fix"]);
        assert_matches("HUSKY=0 git commit", &["env HUSKY=0 git commit"], &["git commit"]);
    }

    #[test]
    fn a_runner_fulfils_what_is_owed_and_a_mention_does_not() {
        let fulfilled = |script| fulfils("pytest", &shell::split(script));
        assert!(fulfilled("uv run pytest -x") && fulfilled("python -m pytest | tail"));
        assert!(!fulfilled("grep -r pytest .") && !fulfilled("git add pytest"));
    }

    #[test]
    fn a_rehearsal_fulfils_nothing_unless_one_is_owed() {
        let fulfilled = |owed, script| fulfils(owed, &shell::split(script));
        assert!(!fulfilled("make test", "make -n test") && !fulfilled("pytest", "pytest --help"));
        assert!(!fulfilled("make test", "timeout 9 make test --dry-run"));
        assert!(fulfilled("pytest", "pytest --version && pytest -n 4"));
        assert!(fulfilled("cargo publish --dry-run", "cargo publish --dry-run"));
    }
}
