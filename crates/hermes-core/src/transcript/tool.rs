//! Turns each host's tool names and arguments into one shape.

use std::collections::{BTreeMap, HashSet};

use super::json::decode;
use super::skim::{Raw, Str, skim};
use crate::conversation::cues::names_rules_file;
use crate::conversation::round::{Action, Outcome, ToolCall};
use crate::hosts::{Host, agent};
use crate::shell;
use crate::text::{clean, head_and_tail, pattern};

/// Text up to this size is held as it is, and redacted only if it is used.
const MAX_HELD_BYTES: usize = 64 * 1024;

/// Arguments of shell tools that never change what a command does.
const INERT_ARGUMENTS: &[&str] = &[
    "background",
    "block_until_ms",
    "cmd",
    "command",
    "description",
    "dir_path",
    "directory",
    "initial_wait",
    "is_background",
    "justification",
    "max_output_tokens",
    "mode",
    "notify_on_complete",
    "prefix_rule",
    "run_in_background",
    "sessionId",
    "shellId",
    "timeout",
    "timeout_ms",
    "workdir",
    "working_directory",
    "yield_time_ms",
];

/// Bounds a text, redacting first so that a cut cannot leave half a secret behind.
pub(crate) fn bounded(text: String) -> String {
    if text.len() <= MAX_HELD_BYTES {
        text
    } else {
        head_and_tail(&clean(&text), MAX_HELD_BYTES / 4)
    }
}

/// The tools that our plugins give a model.
const OWN_TOOLS: &[&str] = &["deep_think", "hermes_nudge_now", "hermes_proposals"];

fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub(crate) fn action_of(host: Host, name: &str) -> Action {
    let tools = &agent(host).tools;
    let actions = [
        (tools.shell, Action::Shell),
        (tools.edit, Action::Edit),
        (tools.read, Action::Read),
        (tools.skill, Action::Read),
        (tools.ask, Action::Ask),
        (tools.delegate, Action::Delegate),
        (OWN_TOOLS, Action::Own),
    ];
    actions.iter().find(|(names, _)| is_among(names, name)).map_or(Action::Other, |found| found.1)
}

struct Arguments<'a>(BTreeMap<Str<'a>, Raw<'a>>);

impl Arguments<'_> {
    fn text(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.0.get(*name)?.text())
    }

    fn command(&self) -> Option<String> {
        self.text(&["command", "cmd"]).or_else(|| {
            let words: Vec<String> = skim(self.0.get("command")?.0).ok()?;
            let is_shell =
                pattern!(r"(?i)(?:^|[/\\])(?:(?:ba|da|k|z|fi)?sh|pwsh|powershell|cmd)(?:\.exe)?$");
            match words.as_slice() {
                [program, .., flag, script]
                    if is_shell.is_match(program)
                        && pattern!(r"(?i)^(?:-[a-z]*c|-command|/c)$").is_match(flag) =>
                {
                    Some(script.clone())
                }
                _ => shlex::try_join(words.iter().map(String::as_str)).ok(),
            }
        })
    }

    /// What an edit adds, whether it is a replacement, a whole file or a patch.
    fn added_lines(&self, input: &[u8]) -> String {
        let lines = match self.text(&[
            "new_string",
            "newString",
            "new_str",
            "newText",
            "content",
            "contents",
            "file_text",
        ]) {
            Some(new) => {
                let old = self
                    .text(&["old_string", "oldString", "old_str", "oldText"])
                    .unwrap_or_default();
                let old: HashSet<&str> = old.lines().collect();
                Vec::from_iter(new.lines().filter(|line| !old.contains(line))).join("\n")
            }
            None if self.0.contains_key("edits") => {
                let edits: Vec<Raw> =
                    self.0.get("edits").and_then(|all| skim(all.0).ok()).unwrap_or_default();
                let added =
                    |edit: &Raw| Arguments(skim(edit.0).unwrap_or_default()).added_lines(edit.0);
                Vec::from_iter(edits.iter().map(added)).join("\n")
            }
            None => {
                let patch = self
                    .text(&["patchText", "patch", "input"])
                    .unwrap_or_else(|| decode(input).into_owned());
                let files = patch
                    .split("\n*** ")
                    .filter(|file| file.lines().next().is_some_and(names_rules_file));
                Vec::from_iter(files.flat_map(str::lines).filter_map(|line| line.strip_prefix('+')))
                    .join("\n")
            }
        };
        bounded(lines)
    }

    fn options(&self) -> Vec<String> {
        let option = |(name, value): (&Str, &Raw)| {
            let value = (!INERT_ARGUMENTS.contains(&&**name)).then(|| decode(value.0))?;
            let value = value.trim_matches('"');
            (!matches!(value, "null" | "false" | "use_default"))
                .then(|| format!("{}={value}", &**name))
        };
        self.0.iter().filter_map(option).collect()
    }
}

/// A call from its name and its arguments, which are JSON or free text.
pub(crate) fn tool_call(host: Host, name: &str, input: &[u8]) -> ToolCall {
    let mut action = action_of(host, name);
    let arguments = Arguments(skim(input).unwrap_or_default());
    let subject = match action {
        _ if loads_skill(host, name) => {
            arguments.text(&["skill", "name", "id", "command"]).unwrap_or_default()
        }
        Action::Shell => arguments.command().unwrap_or_default(),
        Action::Edit | Action::Read => arguments
            .text(&["file_path", "filePath", "path", "notebook_path", "absolute_path", "pattern"])
            .unwrap_or_else(|| patched_files(&decode(input))),
        Action::Delegate => {
            arguments.text(&["description", "goal", "task_name"]).unwrap_or_default()
        }
        Action::Own => String::new(),
        Action::Ask | Action::Other => decode(input).into_owned(),
    };
    if action == Action::Shell && runs_us(&subject) {
        action = Action::Own;
    }
    ToolCall {
        name: name.to_owned(),
        action,
        written_rules: (action == Action::Edit && names_rules_file(&subject))
            .then(|| arguments.added_lines(input)),
        subject: bounded(subject),
        options: if action == Action::Shell { arguments.options() } else { Vec::new() },
        output: String::new(),
        outcome: Outcome::Unknown,
    }
}

/// Whether a tool loads the skill that is its subject.
pub(crate) fn loads_skill(host: Host, name: &str) -> bool {
    is_among(agent(host).tools.skill, name)
}

fn runs_us(script: &str) -> bool {
    let ours = pattern!(concat!(
        r"^(?:(?:npx|bunx|uvx|(?:uv|pipx) run|python[\d.]* -m)(?: -\S+)* )?",
        r"(?:hermes[-_ ]reflect|opencode-hermes)(?:\.exe)?(?: |$)"
    ));
    script.contains("hermes")
        && shell::split(script).iter().any(|command| {
            ours.is_match(&format!("{} {}", command.program(), command.arguments().join(" ")))
        })
}

/// The files that a patch names, whether it is bare or inside a JSON or JavaScript string.
pub(crate) fn patched_files(patch: &str) -> String {
    let header = pattern!(r#"\*\*\* (?:Add|Update|Delete) File: ([^\n\\"]+)"#);
    let paths = header.captures_iter(patch).filter_map(|found| found.get(1));
    paths.map(|path| path.as_str()).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn shell_call(command: Value) -> ToolCall {
        tool_call(Host::Codex, "shell", json!({"command": command}).to_string().as_bytes())
    }

    #[test]
    fn a_list_of_arguments_keeps_its_meaning_as_a_script() {
        let script = |words: &[&str]| shell_call(json!(words)).subject;
        assert_eq!(script(&["/bin/bash", "-lc", "make; ls"]), "make; ls");
        assert_eq!(script(&["powershell.exe", "-NoProfile", "-Command", "dir"]), "dir");
        assert_eq!(script(&["wc", "-c", "./wipe.sh"]), "wc -c ./wipe.sh");
        assert_eq!(script(&["git", "commit", "-m", "a; make"]), "git commit -m 'a; make'");
    }

    #[test]
    fn our_command_is_known_by_its_program() {
        let is_own = |script: &str| shell_call(json!(script)).action == Action::Own;
        assert!(is_own("cd x && ~/bin/hermes-reflect --json show 1 | head"));
        assert!(is_own("python3 -m hermes_reflect list") && is_own("hermes reflect list"));
        assert!(!is_own("cargo test -p hermes-reflect impact"));
    }
}
