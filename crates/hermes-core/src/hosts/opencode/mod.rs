//! OpenCode 1.x and 2.x.

mod config;
mod database;
mod parser;
mod storage;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use super::At::{Config, Home, Project};
use super::*;
use crate::disk::Disk;

pub(super) const AGENT: Agent = Agent {
    title: "OpenCode",
    folders: |env| {
        let data = env.data_home().join("opencode");
        let database = env.variables.get("OPENCODE_DB").map(|path| data.join(path));
        Folders { config: env.config_home().join("opencode"), database, ..env.single(data) }
    },
    history: History {
        locations,
        profiles: None,
        side_files: &[],
        session_files: &[],
        parser: parser::recognise,
        prose: None,
        part: None,
        database: Some(database::sessions),
        folder_store: Some(storage::sessions),
        templates: config::templates,
    },
    instructions: Instructions {
        editions: &[
            Edition {
                title: "OpenCode 1.x",
                files: &[
                    &[Config("AGENTS.md")],
                    &[Home(".claude/CLAUDE.md")],
                    &[Project("AGENTS.md")],
                    &[Project("CLAUDE.md")],
                ],
            },
            Edition {
                title: "OpenCode 2.x",
                files: &[&[Config("AGENTS.md")], &[Project("AGENTS.md")]],
            },
        ],
        more: config::instructions,
        new_files: &[Project("AGENTS.md"), Config("AGENTS.md")],
        local_file: None,
        empty_files_hide: [true, true],
        searches_parents: false,
        imports: false,
        limit: Limit::None,
        refuses: |_| None,
        persona: None,
    },
    skills: Skills {
        folders: &[
            Project(".opencode/skills"),
            Project(".opencode/skill"),
            Project(".agents/skills"),
            Project(".claude/skills"),
            Config("skills"),
            Config("skill"),
            Home(".opencode/skills"),
            Home(".agents/skills"),
            Home(".claude/skills"),
        ],
        nested: true,
        opt_in: None,
    },
    // 2.x renamed `bash` and `task`, and a migrated session keeps the old names.
    tools: Tools {
        shell: &["bash", "shell"],
        edit: &["edit", "multiedit", "write", "patch", "apply_patch"],
        read: &["read", "grep", "glob", "list", "ls", "lsp", "todowrite", "todoread"],
        skill: &["skill"],
        ask: &["question"],
        delegate: &["task", "subagent"],
    },
    hooks: hook::of_our_plugin(&[
        ("tool.execute.before", Moment::BeforeTool),
        ("tool.execute.after", Moment::AfterTool),
        ("session.idle", Moment::Idle),
        ("dispose", Moment::End),
    ]),
    connection: Connection {
        edits: config::enable_plugin,
        find: config::find_plugin,
        afterwards: "Restart OpenCode; on 2.x, also run `opencode service restart`.",
        own_model: Some(OwnModel::Lent),
        trust: None,
    },
};

fn locations(folders: &Folders, disk: &dyn Disk) -> Vec<Location> {
    // Builds from other channels use `opencode-<channel>.db`.
    let is_channel = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("opencode-") && name.ends_with(".db")
    };
    let databases = match &folders.database {
        Some(named) => vec![named.clone()],
        None => {
            let channels = disk.list(&folders.data).into_iter().filter(is_channel);
            [folders.data.join("opencode.db")].into_iter().chain(channels).collect()
        }
    };
    let older = Location::FolderStore(folders.data.join("storage"));
    databases.into_iter().map(Location::Database).chain([older]).collect()
}
