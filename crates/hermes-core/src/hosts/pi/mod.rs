//! Pi.

mod connection;
mod parser;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use super::At::{Config, Home, Project};
use super::*;
use crate::disk::Disk;

pub(super) const AGENT: Agent = Agent {
    title: "Pi",
    folders: |env| {
        let config =
            env.folder("PI_CODING_AGENT_DIR").unwrap_or(env.user.join(".pi").join("agent"));
        Folders { database: env.folder("PI_CODING_AGENT_SESSION_DIR"), ..env.single(config) }
    },
    history: History {
        locations: sessions,
        profiles: None,
        side_files: &[],
        session_files: &[],
        parser: parser::recognise,
        prose: None,
        part: None,
        database: None,
        folder_store: None,
        templates: |folders, project, disk| {
            texts_in(
                first_of([Project(".pi/prompts"), Config("prompts")], folders, project),
                ".md",
                disk,
            )
        },
    },
    instructions: Instructions {
        editions: &[Edition {
            title: "Pi",
            files: &[
                &[Config("AGENTS.override.md")],
                &[Config("AGENTS.md")],
                &[Config("CLAUDE.md")],
                &[Project("AGENTS.override.md")],
                &[Project("AGENTS.md")],
                &[Project("CLAUDE.md")],
            ],
        }],
        more: none,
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
            Project(".agents/skills"),
            Project(".pi/skills"),
            Home(".agents/skills"),
            Config("skills"),
        ],
        nested: true,
        opt_in: None,
    },
    tools: Tools {
        shell: &["bash", "powershell"],
        edit: &["edit", "write"],
        read: &["read", "grep", "find", "ls"],
        skill: &[],
        ask: &[],
        delegate: &["subagent"],
    },
    hooks: connection::HOOKS,
    connection: connection::CONNECTION,
};

/// Its usual folder, which still has the earlier sessions once another is chosen, and that one.
fn sessions(folders: &Folders, disk: &dyn Disk) -> Vec<Location> {
    let settings = json_in(&folders.config.join("settings.json"), disk);
    let set = settings["sessionDir"].as_str().map(|path| {
        path.strip_prefix("~/").map_or(PathBuf::from(path), |rest| folders.user.join(rest))
    });
    let chosen = folders.database.clone().or(set).filter(|path| path.is_absolute());
    [folders.data.join("sessions")].into_iter().chain(chosen).map(Location::Transcripts).collect()
}
