//! Enough of the shell's grammar to compare commands. Nothing here runs one.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::text::pattern;

/// Programs that only look, or only move around.
const READ_ONLY: &str = "[ awk basename cat cd column cut date df diff dirname du echo env exit false fd file find \
    grep head jq less ls lsof nl popd printenv printf ps pushd pwd readlink realpath rg sed set sleep sort stat tail \
    tee test tr tree true type uname uniq wc which whoami xargs xxd yq cmp md5 md5sum sha256sum shasum do done for if then else fi while";

static READ_ONLY_PROGRAMS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| READ_ONLY.split(' ').collect());

/// Trailing flags that only shape what a command prints, and that a lesson may leave out.
const OUTPUT_FLAGS: &str = "(?: (?:--jq|--json|--paginate|--quiet|--silent|--verbose)(?: .*)?)?";

/// One program with its arguments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Simple {
    /// As written, without redirections.
    pub text: String,
    /// Unquoted, leading assignments included.
    pub words: Vec<String>,
    /// Whether its exit code is lost, to a pipe, `||`, `;` or a later line.
    pub status_lost: bool,
}

impl Simple {
    /// The words from the program on, past assignments and `env`.
    fn invocation(&self) -> &[String] {
        let assigns = |word: &String| {
            word == "env" || (word.contains('=') && pattern!(r"^\w+=").is_match(word))
        };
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
            "find" | "xargs" => !has(&["-delete", "rm"]),
            "command" => has(&["-v"]),
            "git" => {
                let skip = if has(&["-C", "-c"]) { 2 } else { 0 };
                let verb = arguments.iter().skip(skip).find(|word| !word.starts_with('-'));
                verb.is_none_or(|verb| {
                    pattern!("^(?:status|log|diff|show|blame|grep|ls-.*|rev-.*|cat-file|merge-base|describe|reflog)$")
                        .is_match(verb)
                })
            }
            program => has(&["--version", "--help"]) || READ_ONLY_PROGRAMS.contains(program),
        }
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

#[derive(Default)]
struct Splitter {
    commands: Vec<Simple>,
    /// Each word as written and unquoted.
    words: Vec<(String, String)>,
    raw: String,
    value: String,
}

impl Splitter {
    fn push(&mut self, c: char) {
        self.raw.push(c);
        self.value.push(c);
    }

    fn end_word(&mut self) {
        if !self.raw.is_empty() {
            self.words.push((std::mem::take(&mut self.raw), std::mem::take(&mut self.value)));
        }
    }

    fn end_command(&mut self, status_lost: bool) {
        self.end_word();
        let (mut written, mut words, mut target_follows) = (Vec::new(), Vec::new(), false);
        for (raw, value) in self.words.drain(..) {
            let redirects = matches!(
                raw.as_bytes(),
                [b'>', ..] | [b'0'..=b'9' | b'&', b'>', ..] | b"<" | [b'<', b'<', ..]
            );
            if !std::mem::replace(&mut target_follows, redirects && raw.ends_with(['>', '<']))
                && !redirects
            {
                written.push(raw);
                words.push(value);
            }
        }
        if !words.is_empty() {
            self.commands.push(Simple { text: written.join(" "), words, status_lost });
        }
    }
}

/// The simple commands of a script, without comments and here-documents.
pub fn split(script: &str) -> Vec<Simple> {
    let script = without_heredocs(script);
    let mut splitter = Splitter::default();
    let (mut quote, mut depth) = (None, 0usize);
    let mut chars = script.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' if quote != Some('\'') => {
                if let Some(next) = chars.next().filter(|next| *next != '\n') {
                    splitter.raw.push('\\');
                    splitter.push(next);
                }
            }
            '\'' | '"' if quote.is_none() || quote == Some(c) => {
                quote = quote.xor(Some(c));
                splitter.raw.push(c);
            }
            _ if quote.is_some() => splitter.push(c),
            '(' if depth > 0 || splitter.raw.ends_with(['$', '<']) => {
                depth += 1;
                splitter.push(c);
            }
            _ if depth > 0 => {
                depth -= usize::from(c == ')');
                splitter.push(c);
            }
            '#' if splitter.raw.is_empty() => {
                while chars.next_if(|next| *next != '\n').is_some() {}
            }
            '&' if splitter.raw.ends_with('>') || chars.peek() == Some(&'>') => splitter.push(c),
            '&' => splitter.end_command(chars.next_if_eq(&'&').is_none()),
            '|' | ';' | '\n' => splitter.end_command(true),
            '(' | ')' | ' ' | '\t' | '\r' => splitter.end_word(),
            _ => splitter.push(c),
        }
    }
    splitter.end_command(false);
    if let Some(last) = splitter.commands.last_mut() {
        last.status_lost = false;
    }
    splitter.commands
}

fn without_heredocs(script: &str) -> String {
    let mut delimiter: Option<&str> = None;
    let lines = script.lines().filter(|line| match delimiter {
        Some(end) => {
            delimiter = delimiter.filter(|_| line.trim() != end);
            false
        }
        None if !line.contains("<<") => true,
        None => {
            let opening = pattern!(r#"(?:^|[^<])<<-? ?['"]?([A-Za-z_]\w*)"#).captures(line);
            delimiter = opening.and_then(|found| found.get(1)).map(|name| name.as_str());
            true
        }
    });
    lines.collect::<Vec<_>>().join("\n")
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
        assert_eq!(texts(script), ["cd a", "X=1 make 'a; b'", "tail -n 3", "echo \"$(a | b)\""]);
    }

    #[test]
    fn here_documents_are_not_commands() {
        assert_eq!(texts("cat <<'EOF' > f\nrm -rf x\nEOF\nmake"), ["cat", "make"]);
    }

    #[test]
    fn a_pipe_loses_the_exit_code() {
        let lost: Vec<_> = split("a && b | c").iter().map(|command| command.status_lost).collect();
        assert_eq!(lost, [false, true, false]);
    }

    #[test]
    fn placeholders_stand_for_arguments_only() {
        let is = |written: &str, ran: &str| is_instance(&split(written)[0], &split(ran)[0]);
        assert!(is("gh api repos/<repo>/pulls/<pr number>", "gh api 'repos/a/b/pulls/9'"));
        assert!(!is("make test", "make test --dry-run"));
        assert!(!is("<anything>", "make"));
    }

    #[test]
    fn the_head_is_the_program_and_its_subcommands() {
        assert_eq!(split("CI=1 /bin/npm run build -- -w")[0].head(), "npm run build");
    }
}
