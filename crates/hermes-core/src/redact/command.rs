//! Secrets on a command line: `--token …`, `mysql -p…`, `curl -u name:…`.

use super::value::{self, Kind, Value};
use super::{Haystack, Spans, assignment};

/// What follows a flag when a sentence mentions it.
const PROSE_AFTER_FLAG: &str = "and arg argument as flag flags for from if in instead is on \
    option options or parameter so the to value was when which with";

/// Where a short flag has its password.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// `-psecret`. After a space comes a database name.
    Attached,
    /// `-p secret` or `-psecret`.
    Next,
    /// `-u name:secret`.
    AfterUser,
}

/// Flags that carry a password only for these programs; `mkdir -p` and `ssh -p` do not.
const PASSWORD_FLAGS: [(&str, &[&str], Place); 10] = [
    ("mysql", &[" -p"], Place::Attached),
    ("mariadb", &[" -p"], Place::Attached),
    ("sshpass", &[" -p"], Place::Next),
    ("mongo", &[" -p "], Place::Next),
    (" login ", &[" -p "], Place::Next),
    ("redis-cli", &[" -a ", " --pass "], Place::Next),
    (" secret set ", &[" --body ", " -b "], Place::Next),
    ("sqlcmd", &[" -P"], Place::Next),
    ("zip ", &[" -P "], Place::Next),
    ("curl ", &[" -u", " --user ", " --proxy-user "], Place::AfterUser),
];

pub(super) fn find(haystack: Haystack<'_>, spans: &mut Spans) {
    if haystack.starts_of(" -").next().is_none() && !haystack.text.contains("--") {
        return;
    }
    spans.extend(haystack.starts_of("--").filter_map(|at| long_flag(haystack, at + 2)));
    spans.extend(haystack.starts_of("echo ").filter_map(|at| piped_password(haystack.text, at)));
    for at in haystack.starts_of("curl ") {
        let line = value::line_from(haystack.text, at);
        let jars = [" -b ", " --cookie "]
            .into_iter()
            .filter_map(|flag| Some(at + line.find(flag)? + flag.len()));
        spans.extend(jars.flat_map(|at| assignment::cookies(haystack.text, at)));
    }
    for (program, flags, place) in PASSWORD_FLAGS {
        for at in haystack.starts_of(program) {
            let line = value::line_from(haystack.text, at);
            let ends = [" | ", " && ", "; "].into_iter().filter_map(|operator| line.find(operator));
            let command = &line[..ends.min().unwrap_or(line.len())];
            spans.extend(flags.iter().filter_map(|flag| {
                let after_flag = at + command.find(flag)? + flag.len();
                short_flag(haystack.text, after_flag, place)
            }));
        }
    }
}

/// `echo secret | docker login --password-stdin`.
fn piped_password(text: &str, at: usize) -> Option<std::ops::Range<usize>> {
    let (echo, reader) = value::line_from(text, at).split_once('|')?;
    let reads_password =
        ["--password-stdin", "--with-token", "sudo -S"].iter().any(|flag| reader.contains(flag));
    let skipped = if echo.starts_with("echo -n ") { "echo -n " } else { "echo " };
    reads_password.then(|| short_flag(text, at + skipped.len(), Place::Next))?
}

fn long_flag(haystack: Haystack<'_>, at: usize) -> Option<std::ops::Range<usize>> {
    let is_name_byte = |b: &u8| b.is_ascii_alphabetic() || matches!(b, b'-' | b'_');
    let end = at + haystack.text[at..].bytes().take(40).take_while(is_name_byte).count();
    let name = &haystack.lower[at..end];
    let is_switch = ["no-", "ask-", "with-", "-"].iter().any(|prefix| name.starts_with(prefix));
    if is_switch || !haystack.text[end..].starts_with(' ') {
        return None;
    }
    let kind = assignment::kind_of(name, name)?;
    let value = Value::read(haystack.text, end);
    let fits = match kind {
        Kind::Password => {
            !value::is_one_of(value.text, PROSE_AFTER_FLAG) && !value::is_stand_in(value.text)
        }
        Kind::Token => {
            let is_opaque = !value::is_words(value.text) && !value.text.contains(' ');
            value.text.len() >= 6 && is_opaque && value.is_literal()
        }
    };
    // Help pages align the description, or name the argument in capitals.
    let is_help = value.start > end + 2 || value.text.eq_ignore_ascii_case(name);
    (fits && !is_help && !value.text.starts_with('-')).then(|| value.span())
}

fn short_flag(text: &str, at: usize, place: Place) -> Option<std::ops::Range<usize>> {
    if place == Place::Attached && text[at..].starts_with([' ', '\t']) {
        return None;
    }
    let mut value = Value::read(text, at);
    if place == Place::AfterUser {
        let (user, password) = value.text.split_once(':')?;
        value = Value { text: password, start: value.start + user.len() + 1, ..value };
    }
    // `docker run --name mysql -p3306:3306` publishes a port.
    let is_port_mapping =
        value.text.contains(':') && value.text.bytes().all(|b| b.is_ascii_digit() || b == b':');
    let is_prose = value::is_one_of(value.text, PROSE_AFTER_FLAG);
    (!is_port_mapping
        && !is_prose
        && !value.text.starts_with('-')
        && !value::is_stand_in(value.text))
    .then(|| value.span())
}
