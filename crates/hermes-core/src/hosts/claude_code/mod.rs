//! Claude Code.

mod connection;
mod parser;
mod record;
#[cfg(test)]
mod tests;

use super::At::{Config, Project};
use super::*;

pub(super) const AGENT: Agent = Agent {
    title: "Claude Code",
    folders: |env| env.single(env.folder("CLAUDE_CONFIG_DIR").unwrap_or(env.user.join(".claude"))),
    history: History {
        locations: |folders, _| vec![Location::Transcripts(folders.data.join("projects"))],
        profiles: None,
        side_files: &["subagents", "agent-"],
        session_files: &[],
        parser: parser::recognise,
        prose: None,
        part: None,
        database: None,
        folder_store: None,
        templates: none,
    },
    instructions: Instructions {
        editions: &[Edition {
            title: "Claude Code",
            files: &[
                &[Config("CLAUDE.md")],
                &[Project("CLAUDE.md"), Project(".claude/CLAUDE.md"), Project("CLAUDE.local.md")],
                &[Project("AGENTS.md"), Project(".claude/AGENTS.md")],
            ],
        }],
        more: |folders, project, disk| {
            rules_in(first_of([Project(".claude/rules"), Config("rules")], folders, project), disk)
        },
        new_files: &[Project("CLAUDE.md"), Config("CLAUDE.md")],
        local_file: Some(Project("CLAUDE.local.md")),
        empty_files_hide: [false, false],
        searches_parents: true,
        imports: true,
        limit: Limit::None,
        refuses: |_| None,
        persona: None,
    },
    skills: Skills {
        folders: &[Project(".claude/skills"), Config("skills")],
        nested: false,
        opt_in: None,
    },
    tools: Tools {
        shell: &["bash", "powershell"],
        edit: &["edit", "multiedit", "write", "notebookedit"],
        read: &[
            "read",
            "grep",
            "glob",
            "ls",
            "lsp",
            "todowrite",
            "todoread",
            "taskcreate",
            "taskupdate",
            "tasklist",
            "taskget",
            "toolsearch",
            "enterplanmode",
            "exitplanmode",
        ],
        skill: &["skill"],
        ask: &["askuserquestion"],
        delegate: &["task", "agent", "taskoutput"],
    },
    hooks: connection::HOOKS,
    connection: connection::CONNECTION,
};
