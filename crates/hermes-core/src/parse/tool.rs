//! Turns each host's tool names and arguments into one shape.

use std::collections::BTreeMap;

use super::json::decode;
use super::skim::{Raw, Str, skim};
use crate::round::{Action, Outcome, ToolCall};
use crate::shell;
use crate::text::{clean, head_and_tail, pattern};

/// Text up to this size is held as it is, and redacted only if it is used.
const MAX_HELD_BYTES: usize = 64 * 1024;

/// Arguments of shell tools that never change what a command does.
const INERT_ARGUMENTS: &[&str] = &[
    "background",
    "cmd",
    "command",
    "description",
    "justification",
    "max_output_tokens",
    "notify_on_complete",
    "prefix_rule",
    "run_in_background",
    "timeout",
    "timeout_ms",
    "workdir",
    "yield_time_ms",
];

/// Bounds a text, redacting first so that a cut cannot leave half a secret behind.
pub(super) fn bounded(text: String) -> String {
    if text.len() <= MAX_HELD_BYTES {
        text
    } else {
        head_and_tail(&clean(&text), MAX_HELD_BYTES / 4)
    }
}

fn action_of(name: &str) -> Action {
    match name.to_ascii_lowercase().as_str() {
        "bash" | "shell" | "terminal" | "exec_command" | "shell_command" | "local_shell"
        | "powershell" | "container.exec" => Action::Shell,
        "edit" | "multiedit" | "write" | "notebookedit" | "patch" | "apply_patch"
        | "write_file" => Action::Edit,
        "read" | "read_file" | "grep" | "glob" | "ls" | "list" | "search_files" | "todowrite"
        | "todoread" | "todo" | "update_plan" | "taskcreate" | "taskupdate" | "tasklist"
        | "taskget" | "toolsearch" | "tool_search" | "tool_describe" | "skill" | "skill_view"
        | "skills_list" | "view_image" | "enterplanmode" | "exitplanmode" | "lsp" => Action::Read,
        "task" | "agent" | "taskoutput" | "subagent" | "delegate_task" | "spawn_agent"
        | "wait_agent" => Action::Delegate,
        "deep_think" | "hermes_nudge_now" | "hermes_proposals" => Action::Own,
        _ => Action::Other,
    }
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
pub(super) fn tool_call(name: &str, input: &[u8]) -> ToolCall {
    let mut action = action_of(name);
    let arguments = Arguments(skim(input).unwrap_or_default());
    let subject = match action {
        _ if loads_skill(name) => {
            arguments.text(&["skill", "name", "id", "command"]).unwrap_or_default()
        }
        Action::Shell => arguments.command().unwrap_or_default(),
        Action::Edit | Action::Read => arguments
            .text(&["file_path", "filePath", "path", "notebook_path", "pattern"])
            .unwrap_or_else(|| patched_files(&decode(input))),
        Action::Delegate => {
            arguments.text(&["description", "goal", "task_name"]).unwrap_or_default()
        }
        Action::Own => String::new(),
        Action::Other => decode(input).into_owned(),
    };
    if action == Action::Shell && runs_us(&subject) {
        action = Action::Own;
    }
    ToolCall {
        name: name.to_owned(),
        action,
        subject: bounded(subject),
        options: if action == Action::Shell { arguments.options() } else { Vec::new() },
        output: String::new(),
        outcome: Outcome::Unknown,
    }
}

/// Whether a tool loads the skill that is its subject.
pub(super) fn loads_skill(name: &str) -> bool {
    matches!(name, "Skill" | "skill" | "skill_view")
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
pub(super) fn patched_files(patch: &str) -> String {
    let header = pattern!(r#"\*\*\* (?:Add|Update|Delete) File: ([^\n\\"]+)"#);
    let paths = header.captures_iter(patch).filter_map(|found| found.get(1));
    paths.map(|path| path.as_str()).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn shell_call(command: Value) -> ToolCall {
        tool_call("shell", json!({"command": command}).to_string().as_bytes())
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
