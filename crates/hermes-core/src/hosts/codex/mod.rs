//! Codex.

mod calls;
mod connection;
mod parser;
mod parts;
#[cfg(test)]
mod tests;

use super::At::{Config, Home, Project};
use super::*;

pub(super) const AGENT: Agent = Agent {
    title: "Codex",
    folders: |env| env.single(env.folder("CODEX_HOME").unwrap_or(env.user.join(".codex"))),
    history: History {
        locations: |folders, _| {
            let location = |name| Location::Transcripts(folders.data.join(name));
            vec![location("sessions"), location("archived_sessions")]
        },
        profiles: None,
        side_files: &[],
        session_files: &[],
        parser: parser::recognise,
        prose: None,
        part: Some(parts::part),
        database: None,
        folder_store: None,
        templates: |folders, project, disk| {
            texts_in(Config("prompts").locate(folders, project), ".md", disk)
        },
    },
    instructions: Instructions {
        editions: &[Edition {
            title: "Codex",
            files: &[
                &[Config("AGENTS.override.md")],
                &[Config("AGENTS.md")],
                &[Project("AGENTS.override.md")],
                &[Project("AGENTS.md")],
            ],
        }],
        more: none,
        new_files: &[Project("AGENTS.md"), Config("AGENTS.md")],
        // `AGENTS.override.md` would hide the team's file.
        local_file: None,
        empty_files_hide: [true, false],
        searches_parents: false,
        imports: false,
        limit: Limit::FirstBytes(32 << 10),
        refuses: |_| None,
        persona: None,
    },
    skills: Skills {
        folders: &[
            Project(".agents/skills"),
            Project(".codex/skills"),
            Home(".agents/skills"),
            Config("skills"),
        ],
        nested: true,
        opt_in: None,
    },
    tools: Tools {
        shell: &["shell", "shell_command", "exec_command", "local_shell", "container.exec", "bash"],
        edit: &["apply_patch"],
        read: &["read_file", "view_image", "update_plan", "tool_search"],
        skill: &[],
        ask: &["request_user_input"],
        delegate: &["spawn_agent", "wait_agent"],
    },
    hooks: connection::HOOKS,
    connection: connection::CONNECTION,
};
