//! What the commands in a script are, and whether they change anything. Nothing here runs one.

mod parse;
mod plain;

use std::collections::HashSet;
use std::sync::LazyLock;

pub use self::parse::{split, split_with_placeholders};
use crate::text::pattern;

/// Programs that only look, or only move around.
const READ_ONLY: &str = "[ awk basename cat cd column cut date df diff dirname du echo env exit false fd file find \
    grep head jq less ls lsof nl popd printenv printf ps pushd pwd read readlink realpath rg sed set sleep sort stat tail \
    tee test tr tree true type uname uniq wc which whoami xargs xxd yq cmp md5 md5sum sha256sum shasum";

static READ_ONLY_PROGRAMS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| READ_ONLY.split(' ').collect());

/// Trailing flags that only shape what a command prints, and that a lesson may leave out.
const OUTPUT_FLAGS: &str = "(?: (?:--jq|--json|--paginate|--quiet|--silent|--verbose)(?: .*)?)?";

fn only_reads(program: &str) -> bool {
    READ_ONLY_PROGRAMS.contains(program)
}

/// One program with its arguments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Simple {
    /// As written, without redirections.
    pub text: String,
    /// Unquoted, leading assignments included.
    pub words: Vec<String>,
    /// Whether its exit code is lost, to a pipe, `||`, `;` or a later line.
    pub status_lost: bool,
    /// Whether its output goes through another command.
    pub is_piped: bool,
    /// Whether it is a part of a loop, a condition, a function or another command's argument, and
    /// so means little by itself.
    pub nested: bool,
}

/// Whether a word sets a variable.
pub(crate) fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

impl Simple {
    /// A command of these words, by itself.
    pub(crate) fn of(words: &[String]) -> Self {
        Self {
            text: String::new(),
            words: words.to_vec(),
            status_lost: false,
            is_piped: false,
            nested: false,
        }
    }

    /// The script of `bash -c SCRIPT`.
    pub(crate) fn script(&self) -> Option<&str> {
        let is_shell = matches!(self.program(), "bash" | "sh" | "zsh" | "dash" | "ksh");
        let takes_script =
            |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.contains('c');
        let pair = self.arguments().windows(2).find(|pair| is_shell && takes_script(&pair[0]))?;
        Some(&pair[1])
    }

    /// The words from the program on, past assignments and `env`.
    fn invocation(&self) -> &[String] {
        let assigns = |word: &String| word == "env" || is_assignment(word);
        &self.words[self.words.iter().take_while(|word| assigns(word)).count()..]
    }

    /// The program, without its folder.
    pub fn program(&self) -> &str {
        self.invocation().first().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    /// The words after the program.
    pub(crate) fn arguments(&self) -> &[String] {
        self.invocation().get(1..).unwrap_or_default()
    }

    /// The program and up to two subcommands, such as `npm run build`.
    pub fn head(&self) -> String {
        let plain = |word: &&String| pattern!(r"^[a-z][a-z:_-]{0,19}$").is_match(word);
        let subcommands = self.arguments().iter().take(2).take_while(plain);
        std::iter::once(self.program())
            .chain(subcommands.map(String::as_str))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Whether it changes nothing.
    pub fn is_read_only(&self) -> bool {
        let arguments = self.arguments();
        let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.as_str()));
        match self.program() {
            "" => true,
            "sed" => !arguments.iter().any(|word| word.starts_with("-i")),
            "find" => !has(&["-delete"]) && self.runs_only_readers(&["-exec", "-execdir", "-ok"]),
            "xargs" => {
                let is_program = |word: &&String| word.starts_with(char::is_alphabetic);
                arguments.iter().find(is_program).is_none_or(|program| only_reads(program))
            }
            "command" => has(&["-v"]),
            "git" => {
                let skip = if has(&["-C", "-c"]) { 2 } else { 0 };
                let verb = arguments.iter().skip(skip).find(|word| !word.starts_with('-'));
                verb.is_none_or(|verb| {
                    pattern!("^(?:status|log|diff|show|blame|grep|ls-.*|rev-.*|cat-file|merge-base|describe|reflog)$")
                        .is_match(verb)
                })
            }
            program => has(&["--version", "--help"]) || only_reads(program),
        }
    }

    /// Whether it prints the text of files that it names.
    pub(crate) fn prints_files(&self) -> bool {
        matches!(self.program(), "cat" | "grep" | "head" | "nl" | "rg" | "sed" | "tail")
            && !self.arguments().is_empty()
    }

    /// Whether each program that follows one of these flags only reads.
    fn runs_only_readers(&self, flags: &[&str]) -> bool {
        let mut pairs = self.arguments().windows(2);
        pairs.all(|pair| !flags.contains(&pair[0].as_str()) || only_reads(&pair[1]))
    }

    /// Whether it does work that is particular to a project: not a look, git, or file shuffling.
    pub fn is_notable(&self) -> bool {
        let everyday = [
            "git", "gh", "mkdir", "cp", "mv", "rm", "touch", "chmod", "sed", "export", "source",
            ".",
        ];
        !self.is_read_only() && !everyday.contains(&self.program())
    }
}

/// Whether `ran` is `written` with its `<placeholders>` filled in. The program cannot be one.
pub fn is_instance(written: &Simple, ran: &Simple) -> bool {
    let placeholder = pattern!(r"<[^<>]+>|\{\{?[\w-]+\}\}?");
    let joined = written.words.join(" ");
    let literals: Vec<String> = placeholder.split(&joined).map(regex::escape).collect();
    written.program() == ran.program()
        && regex::Regex::new(&format!("(?s)^{}{OUTPUT_FLAGS}$", literals.join(".+")))
            .is_ok_and(|shape| shape.is_match(&ran.words.join(" ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(script: &str) -> Vec<String> {
        split(script).into_iter().map(|command| command.text).collect()
    }

    #[test]
    fn operators_split_and_quotes_do_not() {
        let script = "cd a&&X=1 make 'a; b' 2>&1 | tail -n 3 > log # why\necho \"$(a | b)\"";
        assert_eq!(
            texts(script),
            ["cd a", "X=1 make 'a; b'", "tail -n 3", "a", "b", "echo \"$(a | b)\""]
        );
    }

    #[test]
    fn here_documents_are_not_commands() {
        assert_eq!(texts("cat <<'EOF' > f\nrm -rf x\nEOF\nmake"), ["cat", "make"]);
    }

    #[test]
    fn what_follows_a_here_document_on_its_line_is_a_command() {
        assert_eq!(texts("cat <<E | sh && make\nrm x\nE"), ["cat", "sh", "make"]);
    }

    #[test]
    fn commands_are_found_wherever_they_would_run() {
        for script in [
            "for f in *; do rm $f; done",
            "if [ -e f ]; then rm f; fi",
            "while read f; do (rm \"$f\"); done < list",
            "echo $(rm f)",
            "echo `rm f`",
            "x=\"$(rm f)\"",
            "diff <(rm f) g",
            "bash -c 'ls; rm f'",
            "/bin/sh -lc \"cd a && bash -c 'rm f'\"",
            "cat <<E\n$(rm f)\nE",
        ] {
            let mut changing = split(script);
            changing.retain(|command| !command.is_read_only());
            assert_eq!(Vec::from_iter(changing.iter().map(Simple::program)), ["rm"], "{script}");
        }
    }

    #[test]
    fn quoted_text_and_looking_change_nothing() {
        for script in [
            "for f in *; do wc -l $f; done",
            "echo '$(rm f)' # rm f",
            "bash -c 'ls | wc -l'",
            "find . -exec grep x {} +",
            "ls | xargs -n 1 cat",
        ] {
            assert!(split(script).iter().all(Simple::is_read_only), "{script}");
        }
        assert!(!split("find . -exec chmod +x {} +")[0].is_read_only());
    }

    #[test]
    fn words_are_unquoted_and_arguments_after_a_redirection_are_kept() {
        assert_eq!(
            split("git  commit -m 'a b'\"c\" \\\n -q")[0].words,
            ["git", "commit", "-m", "a bc", "-q"]
        );
        assert_eq!(texts("make 2>/dev/null test\r\nexport A=1\r\n"), ["make test", "export A=1"]);
    }

    #[test]
    fn any_depth_of_nesting_is_survived() {
        let script =
            format!("{}make{}", "(".repeat(20_000).replace('(', "( "), " )".repeat(20_000));
        assert_eq!(texts(&script), ["make"]);
    }

    #[test]
    fn a_pipe_loses_the_exit_code() {
        let lost: Vec<_> = split("a && b | c").iter().map(|command| command.status_lost).collect();
        assert_eq!(lost, [false, true, false]);
        let lost = |script| Vec::from_iter(split(script).iter().map(|command| command.status_lost));
        assert_eq!(lost("a; b || c # d"), [true, true, false]);
        assert_eq!(lost("bash -c 'a && b' | c"), [true, true, false]);
        assert_eq!(lost("a 2>&1 && (b) &"), [true, true]);
    }

    #[test]
    fn placeholders_stand_for_arguments_only() {
        let is = |written: &str, ran: &str| {
            is_instance(&split_with_placeholders(written)[0], &split(ran)[0])
        };
        assert!(is("gh api repos/<repo>/pulls/<pr number>", "gh api 'repos/a/b/pulls/9'"));
        assert!(!is("make test", "make test --dry-run"));
        assert!(!is("<anything>", "make"));
    }

    #[test]
    fn the_head_is_the_program_and_its_subcommands() {
        assert_eq!(split("CI=1 /bin/npm run build -- -w")[0].head(), "npm run build");
    }
}
