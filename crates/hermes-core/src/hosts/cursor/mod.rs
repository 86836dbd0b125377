//! Cursor, the editor and its command line.

mod connection;
mod parser;
mod project;
mod prose;
#[cfg(test)]
mod tests;

use super::At::{Config, Home, Project};
use super::*;

pub(super) const AGENT: Agent = Agent {
    title: "Cursor",
    folders: |env| {
        let own = env.single(env.user.join(".cursor"));
        Folders { data: env.folder("CURSOR_DATA_DIR").unwrap_or(own.data), ..own }
    },
    history: History {
        locations: |folders, _| vec![Location::Transcripts(folders.data.join("projects"))],
        profiles: None,
        side_files: &["subagents"],
        session_files: &[
            "*/agent-transcripts/*/*.jsonl",
            "*/agent-transcripts/*.jsonl",
            "*/agent-transcripts/*.txt",
        ],
        parser: parser::recognise,
        prose: Some(prose::recognise),
        part: None,
        database: None,
        folder_store: None,
        templates: none,
    },
    instructions: Instructions {
        editions: &[
            Edition { title: "Cursor", files: &[&[Project("AGENTS.md"), Project(".cursorrules")]] },
            Edition {
                title: "Cursor, with its setting for third-party files,",
                files: &[&[Project("AGENTS.md"), Project(".cursorrules"), Project("CLAUDE.md")]],
            },
        ],
        more: |folders, project, disk| {
            files_where(Project(".cursor/rules").locate(folders, project), ".mdc", disk, |front| {
                front.contains("alwaysApply: true")
            })
        },
        new_files: &[Project("AGENTS.md")],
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
            Project(".cursor/skills"),
            Home(".agents/skills"),
            Config("skills"),
        ],
        nested: true,
        opt_in: None,
    },
    tools: Tools {
        shell: &["shell", "run_terminal_cmd"],
        edit: &["strreplace", "write", "delete", "applypatch", "editnotebook"],
        read: &[
            "read",
            "readfile",
            "grep",
            "rg",
            "glob",
            "ls",
            "semanticsearch",
            "readlints",
            "todowrite",
        ],
        skill: &[],
        ask: &["askquestion"],
        delegate: &["task"],
    },
    hooks: connection::HOOKS,
    connection: connection::CONNECTION,
};
