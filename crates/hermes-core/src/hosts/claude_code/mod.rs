//! Claude Code.

mod connection;
mod parser;
mod record;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use super::At::{Config, Project};
use super::*;
use crate::artifact::skill::front_matter;
use crate::disk::Disk;

pub(super) const AGENT: Agent = Agent {
    title: "Claude Code",
    folders: |env| env.single(env.folder("CLAUDE_CONFIG_DIR").unwrap_or(env.user.join(".claude"))),
    history: History {
        locations: |folders, _| vec![Location::Transcripts(folders.data.join("projects"))],
        profiles: None,
        side_files: &["subagents", "agent-"],
        parser: parser::recognise,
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
        more: rules_folder,
        new_files: [Project("CLAUDE.md"), Config("CLAUDE.md")],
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

/// The files of `rules/`, except those that `paths:` limits to a part of the code.
fn rules_folder(folders: &Folders, project: Option<&Path>, disk: &dyn Disk) -> Vec<PathBuf> {
    let root = project.map_or_else(|| folders.config.clone(), |root| root.join(".claude"));
    let is_limited = |text: String| {
        front_matter(&text)
            .is_some_and(|front| front.lines().any(|line| line.starts_with("paths:")))
    };
    let mut files = disk.files_under(&root.join("rules"), ".md");
    files.retain(|path| !disk.lossy_text(path).is_ok_and(is_limited));
    files
}
