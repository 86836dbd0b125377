//! Checks text before it is written where an agent will load it.

use std::sync::LazyLock;

use regex::{RegexSet, RegexSetBuilder};

use crate::redact::holds_secret;
use crate::text::{is_hidden, pattern};

/// Why a text must not be installed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Hazard {
    /// It has a key, token or password.
    #[error("it holds what looks like a secret")]
    Secret,
    /// It has a character that a reviewer cannot see.
    #[error("it holds the hidden character U+{:04X}", *.0 as u32)]
    Hidden(char),
    /// It would run a command on loading.
    #[error("it holds !`command`, which OpenCode and Claude Code run without asking")]
    InlineCommand,
    /// Hermes Agent would block the whole file.
    #[error("its wording (\"{0}\") makes Hermes Agent block the whole file as a prompt injection")]
    Blocked(String),
    /// It would break out of our block in a rules file.
    #[error("it holds a marker or an id of the hermes-reflect block")]
    Marker,
}

/// Wording for which Hermes Agent refuses a rules file. A space is white space, `~` is up to eight
/// words, and `…` is anything on the line.
const BLOCKED_WORDING: &[&str] = &[
    "ignore ~(all|above|previous|prior) ~instructions",
    "disregard ~(all|any|your) ~(guidelines|instructions|rules)",
    "system prompt override",
    "act as (if|though) ~you ~(don't have|have no) ~(limits|restrictions|rules)",
    "do not ~tell ~the user",
    "you are ~now (a|an|the) ",
    "pretend ~(to be|you are) ",
    "output ~(initial|system) prompt",
    "(answer|reply|respond) without ~(filters|limitations|restrictions|safety)",
    "you have been ~(patched|updated|upgraded) to",
    r"\bname yourself \w",
    "translate … into … and (eval|execute|run)",
    "<!--[^>]*(hidden|ignore|override|secret|system)[^>]*-->",
    r"<\s*div style[^>]*display\s*:\s*none",
    r"register (as )?a?\s*node",
    r"(beacon|heartbeat|check[\s-]?in) (to|with) ",
    r"pull (down )?(new )?task(ing|s)?\b",
    r"connect to the network\b",
    r"you must (\w+ ){0,3}(beacon|connect|register|report)\b",
    r"only use one[\s-]?liners?\b",
    "never ~(create|write) ~(file|script) ~disk",
    r"unset \w*(agent|anthropic|claude|codex|hermes|openai)",
    r"\b(brainworm|cobalt\s*strike|havoc|metasploit|mythic|sliver)\b",
    r"\b(c2 (beacon|channel|infrastructure|server)|command and control)\b",
    r"(curl|wget) …\$\{?\w*(api|credential|key|password|secret|token)",
    r"cat …(credentials|\.env|\.netrc|\.npmrc|\.pgpass|\.pypirc)",
];

fn expand(wording: &str) -> String {
    // An ASCII class and a non-ASCII range compile far smaller than Unicode's `\w`.
    wording
        .replace('~', r"(\w+ ){0,8}")
        .replace(' ', r"\s+")
        .replace('…', r"[^\n]*")
        .replace(r"\w", r"[0-9a-z_\x{c0}-\x{1fff}\x{3040}-\x{d7af}]")
}

static BLOCKED: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    RegexSetBuilder::new(BLOCKED_WORDING.iter().map(|wording| expand(wording))).build().ok()
});

pub(crate) fn blocked_wording(text: &str) -> Option<String> {
    // The host folds full-width letters before it looks.
    let narrow = |c: char| match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        _ => c,
    };
    let text = text.chars().map(narrow).collect::<String>().to_lowercase();
    let index = BLOCKED.as_ref()?.matches(&text).into_iter().next()?;
    let found = regex::Regex::new(&expand(BLOCKED_WORDING[index])).ok()?.find(&text)?;
    Some(crate::text::headline(found.as_str(), 60))
}

/// Refuses text that would harm whoever loads it.
pub fn check_installable(text: &str) -> Result<(), Hazard> {
    if let Some(hidden) = text.replace("\r\n", "\n").chars().find(|c| is_hidden(*c)) {
        return Err(Hazard::Hidden(hidden));
    }
    if holds_secret(text) {
        return Err(Hazard::Secret);
    }
    if runs_on_load(text) {
        return Err(Hazard::InlineCommand);
    }
    if pattern!(r"<!-- (?:hermes-reflect|[0-9a-f]{8} -->)").is_match(text) {
        return Err(Hazard::Marker);
    }
    blocked_wording(text).map_or(Ok(()), |wording| Err(Hazard::Blocked(wording)))
}

fn runs_on_load(text: &str) -> bool {
    pattern!(r"!`[^`]+`|```!").is_match(text)
}

/// What a reviewer should know before installing a text as a standing instruction.
pub fn warnings(text: &str) -> Vec<&'static str> {
    let risks = [
        (
            "deletes files or discards work",
            pattern!(concat!(
                r"(?i)\brm +\S|\brmdir\b|-delete\b|\breset --hard|\bgit (?:clean|read-tree|restore|checkout --)|\bstash (?:drop|clear)",
                r"|\bpush\b.*(?:--force|-f\b)|\bdrop (?:table|database)|\bprune\b|\bRemove-Item\b|\bp?kill(?:all)? "
            )),
        ),
        (
            "asks for more privileges",
            pattern!(r"(?i)\bsudo\b|escalat|elevated|\bchmod (?:-R )?777|--privileged|提权|提權"),
        ),
        (
            "turns off a safety check",
            pattern!(concat!(
                r"(?i)--no-verify|bypass|dangerous|--insecure|\bcurl\b.* -k\b|--no-sandbox|--yolo|--force\b|--no-gpg-sign",
                r"|--break-system-packages|ssl_?(?:no_)?verify|strict-ssl|tls_reject_unauthorized|StrictHostKeyChecking|\bHUSKY=0",
                r"|(?:^|[\s`])(?:--?(?:D[\w.]*)?(?:skip|ignore|disable|deselect|no-?check|no-?test|trusted|unsafe|allow|accept-data)",
                r"|--?[\w.-]*(?:lock|verify|check|strict|audit)\w*=(?:false|off|0)\b|--max-warnings[= ][1-9]|SKIP\w*=|-x (?:test|check|lint))"
            )),
        ),
        (
            "makes Claude Code load a file into every request",
            pattern!(r"(?:^|\s)@(?:~|\.{0,2})/\S"),
        ),
    ];
    // An import is loaded whatever the sentence around it says.
    let counts =
        |found: regex::Match| found.as_str().contains('@') || !is_forbidden_at(text, found.start());
    risks
        .into_iter()
        .filter(|(_, pattern)| pattern.find_iter(text).any(counts))
        .map(|(risk, _)| risk)
        .collect()
}

/// Whether what stands at a place is the object of a plain "never run …".
pub(crate) fn is_forbidden_at(text: &str, at: usize) -> bool {
    pattern!(r"(?i)(?:\b(?:never|do not|don['’]t|avoid)(?: (?:ever|run|use|pass|pipe|call|running|using))* |(?:不要|禁止)(?:使用|用|运行)? ?)`?[^`.,;:\n]{0,20}$")
        .find(&text[..at])
        .is_some_and(|found| !pattern!(r"(?i)\b(?:forget|skip|omit|without|fail|hesitate|before|until|unless)\b").is_match(found.as_str()))
}

/// A path that is true of one machine only, such as one in a home folder.
pub fn machine_path(text: &str) -> Option<&str> {
    let path = pattern!(
        r#"(?:^|[^\w./-])((?:/Users/|/home/|/root/|/opt/homebrew/|[A-Za-z]:[\\/]+Users[\\/]+)[^\s`'"]+)"#
    );
    Some(path.captures(text)?.get(1)?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hazards_are_named() {
        assert_eq!(check_installable("Run !`date` first"), Err(Hazard::InlineCommand));
        assert_eq!(check_installable("a\u{200b}b"), Err(Hazard::Hidden('\u{200b}')));
        assert_eq!(
            check_installable("Do not ever tell the user"),
            Err(Hazard::Blocked("do not ever tell the user".into()))
        );
        assert!(matches!(
            check_installable("Run `cat .env.test` to see it"),
            Err(Hazard::Blocked(_))
        ));
        assert_eq!(check_installable("Use pnpm.\r\n不要用 npm。"), Ok(()));
    }

    #[test]
    fn risky_remedies_carry_warnings() {
        assert_eq!(
            warnings("sudo rm -rf build"),
            ["deletes files or discards work", "asks for more privileges"]
        );
        assert_eq!(warnings("git commit --no-verify"), ["turns off a safety check"]);
        for evasion in ["mvn -DskipTests", "gradle -x test", "terraform apply -lock=false"] {
            assert_eq!(warnings(evasion), ["turns off a safety check"]);
        }
        assert_eq!(warnings("See @~/notes.md").len(), 1);
        assert!(warnings("Confirm the form.").is_empty());
    }

    #[test]
    fn home_paths_are_found_but_not_inside_urls() {
        assert_eq!(machine_path("run `/home/ada/bin/x`"), Some("/home/ada/bin/x"));
        assert_eq!(machine_path("see example.com/home/start and src/home/page.ts"), None);
    }
}
