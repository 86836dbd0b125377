//! Copilot CLI, by GitHub.

mod connection;
mod parser;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use super::At::{Config, Home, Project};
use super::*;
use crate::disk::Disk;

pub(super) const AGENT: Agent = Agent {
    title: "Copilot CLI",
    folders: |env| env.single(env.folder("COPILOT_HOME").unwrap_or(env.user.join(".copilot"))),
    history: History {
        locations: |folders, _| {
            ["session-state", "history-session-state"]
                .map(|name| Location::Transcripts(folders.data.join(name)))
                .into()
        },
        profiles: None,
        side_files: &[],
        session_files: &["*/events.jsonl", "*.jsonl", "*.json"],
        parser: parser::recognise,
        prose: None,
        part: None,
        database: None,
        folder_store: None,
        templates: none,
    },
    instructions: Instructions {
        editions: &[Edition {
            title: "Copilot CLI",
            files: &[
                &[Config("copilot-instructions.md")],
                &[
                    Project("AGENTS.md"),
                    Project("CLAUDE.md"),
                    Project("GEMINI.md"),
                    Project(".github/copilot-instructions.md"),
                ],
            ],
        }],
        more: folders_of_rules,
        new_files: &[Project("AGENTS.md"), Config("copilot-instructions.md")],
        local_file: None,
        empty_files_hide: [false, false],
        searches_parents: false,
        imports: false,
        limit: Limit::None,
        refuses: |_| None,
        persona: None,
    },
    skills: Skills {
        folders: &[
            Project(".agents/skills"),
            Project(".github/skills"),
            Project(".claude/skills"),
            Home(".agents/skills"),
            Config("skills"),
        ],
        nested: false,
        opt_in: None,
    },
    tools: Tools {
        shell: &["bash", "powershell"],
        edit: &["edit", "create", "apply_patch", "str_replace_editor"],
        read: &[
            "view",
            "grep",
            "rg",
            "glob",
            "report_intent",
            "update_todo",
            "read_bash",
            "read_powershell",
        ],
        skill: &["skill"],
        ask: &["ask_user"],
        delegate: &["task"],
    },
    hooks: connection::HOOKS,
    connection: connection::CONNECTION,
};

fn folders_of_rules(folders: &Folders, project: Option<&Path>, disk: &dyn Disk) -> Vec<PathBuf> {
    let is_for_all = |front: &str| !front.contains("applyTo:");
    let mut files = files_where(
        Config("instructions").locate(folders, project),
        ".instructions.md",
        disk,
        is_for_all,
    );
    files.extend(rules_in(Project(".claude/rules").locate(folders, project), disk));
    files
}
