//! Qwen Code.

mod connection;
mod parser;
#[cfg(test)]
mod tests;

use super::At::{Config, Home, Project};
use super::*;

pub(super) const AGENT: Agent = Agent {
    title: "Qwen Code",
    folders: |env| {
        let own = env.single(env.folder("QWEN_HOME").unwrap_or(env.user.join(".qwen")));
        Folders { data: env.folder("QWEN_RUNTIME_DIR").unwrap_or(own.data), ..own }
    },
    history: History {
        locations: |folders, _| {
            ["projects", "tmp"].map(|name| Location::Transcripts(folders.data.join(name))).into()
        },
        profiles: None,
        side_files: &[],
        session_files: &["*/chats/*.jsonl", "*/chats/archive/*.jsonl", "*/chats/session-*.json"],
        parser: parser::recognise,
        prose: None,
        part: None,
        database: None,
        folder_store: None,
        templates: |folders, project, disk| {
            let folder =
                first_of([Project(".qwen/commands"), Config("commands")], folders, project);
            let markdown = texts_in(folder.clone(), ".md", disk).into_iter();
            let markdown = markdown.map(|text| text.replace("{{args}}", "$@"));
            markdown.chain(gemini_cli::commands(folder, disk)).collect()
        },
    },
    instructions: Instructions {
        editions: &[Edition {
            title: "Qwen Code",
            files: &[
                &[Config("QWEN.md"), Config("AGENTS.md")],
                &[Project("AGENTS.md"), Project("QWEN.md"), Project(".qwen/QWEN.local.md")],
            ],
        }],
        more: |folders, project, disk| {
            rules_in(first_of([Project(".qwen/rules"), Config("rules")], folders, project), disk)
        },
        new_files: &[Project("AGENTS.md"), Config("QWEN.md")],
        local_file: Some(Project(".qwen/QWEN.local.md")),
        empty_files_hide: [false, false],
        searches_parents: false,
        imports: true,
        limit: Limit::None,
        refuses: |_| None,
        persona: None,
    },
    skills: Skills {
        folders: &[
            Project(".agents/skills"),
            Project(".qwen/skills"),
            Home(".agents/skills"),
            Config("skills"),
        ],
        nested: false,
        opt_in: None,
    },
    tools: Tools {
        shell: &["run_shell_command"],
        edit: &["edit", "replace", "write_file", "notebook_edit"],
        read: &[
            "read_file",
            "read_many_files",
            "list_directory",
            "glob",
            "grep_search",
            "todo_write",
            "tool_search",
        ],
        skill: &["skill"],
        ask: &["ask_user_question"],
        delegate: &["agent", "task"],
    },
    hooks: connection::HOOKS,
    connection: connection::CONNECTION,
};
