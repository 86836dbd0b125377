//! Gemini CLI.

mod connection;
pub(super) mod parser;
pub(super) mod parts;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use super::At::{Config, Home, Project};
use super::*;
use crate::disk::Disk;
use crate::transcript::content::items;

pub(super) const AGENT: Agent = Agent {
    title: "Gemini CLI",
    folders: |env| {
        env.single(env.folder("GEMINI_CLI_HOME").unwrap_or(env.user.into()).join(".gemini"))
    },
    history: History {
        locations: |folders, _| {
            let sandboxed =
                cfg!(target_os = "macos").then(|| folders.user.join(".cache").join(".gemini"));
            [folders.data.clone()]
                .into_iter()
                .chain(sandboxed)
                .map(|root| Location::Transcripts(root.join("tmp")))
                .collect()
        },
        profiles: None,
        side_files: &[],
        session_files: &["*/chats/session-*.jsonl", "*/chats/session-*.json"],
        parser: parser::recognise,
        prose: None,
        part: None,
        database: None,
        folder_store: None,
        templates: |folders, project, disk| {
            commands(
                first_of([Project(".gemini/commands"), Config("commands")], folders, project),
                disk,
            )
        },
    },
    instructions: Instructions {
        editions: &[Edition {
            title: "Gemini CLI",
            files: &[&[Config("GEMINI.md")], &[Project("GEMINI.md")]],
        }],
        more: named_in_settings,
        new_files: &[Project("GEMINI.md"), Config("GEMINI.md")],
        local_file: None,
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
            Project(".gemini/skills"),
            Home(".agents/skills"),
            Config("skills"),
        ],
        nested: false,
        opt_in: None,
    },
    tools: Tools {
        shell: &["run_shell_command"],
        edit: &["replace", "write_file"],
        read: &[
            "read_file",
            "read_many_files",
            "list_directory",
            "glob",
            "grep_search",
            "search_file_content",
            "write_todos",
            "update_topic",
        ],
        skill: &["activate_skill"],
        ask: &["ask_user"],
        delegate: &["invoke_agent", "delegate_to_agent"],
    },
    hooks: connection::HOOKS,
    connection: connection::CONNECTION,
};

/// The files that `context.fileName` adds.
fn named_in_settings(folders: &Folders, project: Option<&Path>, disk: &dyn Disk) -> Vec<PathBuf> {
    let settings =
        project.map(|root| root.join(".gemini")).into_iter().chain([folders.config.clone()]);
    let mut values = settings
        .map(|folder| json_in(&folder.join("settings.json"), disk)["context"]["fileName"].clone());
    let names = values.find(|value| !value.is_null()).unwrap_or_default();
    let names = items(&names).chain([&names]).filter_map(|name| name.as_str());
    names.map(|name| project.unwrap_or(&folders.config).join(name)).collect()
}

/// The templates of custom commands, which older versions store expanded and unmarked.
pub(super) fn commands(folder: Option<PathBuf>, disk: &dyn Disk) -> Vec<String> {
    let prompt = |text: &String| {
        Some(text.parse::<toml::Table>().ok()?.get("prompt")?.as_str()?.replace("{{args}}", "$@"))
    };
    texts_in(folder, ".toml", disk).iter().filter_map(prompt).collect()
}
