//! Hermes Agent.

mod copies;
mod database;
mod export;
mod lineage;
mod parser;
mod rows;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::rows::LOCAL_SOURCES;
use super::At::{Config, Project};
use super::*;
use crate::disk::Disk;

/// A short form of the persona that the agent has while `SOUL.md` is empty.
const PERSONA: &str = "You are Hermes Agent, an AI assistant created by Nous Research. \
    Help with any task, using your tools. Be clear, direct and brief, and say when you are unsure.";

pub(super) const AGENT: Agent = Agent {
    title: "Hermes Agent",
    folders: |env| {
        let windows = env.folder("LOCALAPPDATA").filter(|_| cfg!(windows));
        let default = windows.map_or(env.user.join(".hermes"), |local| local.join("hermes"));
        env.single(env.folder("HERMES_HOME").unwrap_or(default))
    },
    history: History {
        locations: |folders, _| vec![Location::Database(folders.data.join("state.db"))],
        profiles: Some("profiles"),
        side_files: &[],
        session_files: &[],
        parser: export::recognise,
        prose: None,
        part: None,
        database: Some(database::sessions),
        folder_store: None,
        templates: none,
    },
    instructions: Instructions {
        editions: &[
            Edition {
                title: "Hermes Agent 0.19",
                files: &[
                    &[Config("SOUL.md")],
                    &[Project(".hermes.md")],
                    &[Project("HERMES.md")],
                    &[Project("AGENTS.md")],
                    &[Project("agents.md")],
                    &[Project("CLAUDE.md")],
                    &[Project("claude.md")],
                    &[Project(".cursorrules")],
                ],
            },
            Edition {
                title: "newer Hermes Agent",
                files: &[
                    &[Config("SOUL.md")],
                    &[Project(".hermes.md")],
                    &[Project("HERMES.md")],
                    &[Project("AGENTS.override.md")],
                    &[Project("AGENTS.md")],
                    &[Project("agents.md")],
                    &[Project("CLAUDE.md")],
                    &[Project("claude.md")],
                    &[Project(".cursorrules")],
                ],
            },
        ],
        more: |folders, project, _| {
            let memories = [Config("memories/MEMORY.md"), Config("memories/USER.md")];
            memories.iter().filter_map(|at| at.locate(folders, project)).collect()
        },
        new_files: &[Project("AGENTS.md"), Config("SOUL.md")],
        local_file: None,
        empty_files_hide: [false, false],
        searches_parents: false,
        imports: false,
        // More with a large context window, which we cannot see.
        limit: Limit::Ends { chars: 20_000, head: 14_000, tail: 4_000 },
        refuses: crate::artifact::safety::blocked_wording,
        persona: Some(PERSONA),
    },
    skills: Skills {
        folders: &[Config("skills")],
        nested: true,
        opt_in: Some(OptIn {
            folders: &[Project(".hermes/skills"), Project(".agents/skills")],
            listed: external_skill_folders,
            how: "first add the project's .hermes/skills to `skills.external_dirs` in its config.yaml",
        }),
    },
    tools: Tools {
        shell: &["terminal"],
        edit: &["patch", "write_file"],
        read: &["read_file", "search_files", "todo", "tool_search", "tool_describe", "skills_list"],
        skill: &["skill_view"],
        ask: &["clarify"],
        delegate: &["delegate_task"],
    },
    hooks: hook::of_our_plugin(&[
        ("pre_llm_call", Moment::Prompt),
        ("pre_tool_call", Moment::BeforeTool),
        ("transform_tool_result", Moment::AfterTool),
        ("pre_verify", Moment::Finish),
        ("on_session_end", Moment::Idle),
        ("on_session_finalize", Moment::End),
    ]),
    connection: Connection {
        edits: enable_plugin,
        find: find_plugin,
        afterwards: "Restart Hermes Agent, and its gateway if you run one.",
        own_model: Some(OwnModel::Lent),
        trust: None,
    },
};

fn settings(folders: &Folders, disk: &dyn Disk) -> Value {
    let text = disk.text(&folders.config.join("config.yaml")).unwrap_or_default();
    serde_saphyr::from_str(&text).unwrap_or_default()
}

fn enable_plugin(connecting: &Connecting) -> Result<Vec<Edit>, String> {
    let (folders, disk) = (connecting.folders, connecting.disk);
    if connecting.is_beside_hermes || find_plugin(folders, disk).is_some() {
        let file = folders.config.join("config.yaml");
        return Ok(vec![Edit::new(&file, &["plugins", "enabled"], Change::Item("reflect".into()))]);
    }
    Err("Its plugin is our Python package. Install that as docs/hermes-agent.md says, with \
        the Python that runs Hermes Agent, and then run `hermes plugins enable reflect --no-allow-tool-override`."
        .into())
}

fn find_plugin(folders: &Folders, disk: &dyn Disk) -> Option<Connected> {
    let plugins = settings(folders, disk)["plugins"].clone();
    let lists =
        |list: &str| plugins[list].as_array().is_some_and(|all| all.contains(&"reflect".into()));
    let fault =
        lists("disabled").then(|| "`plugins.disabled` in its config.yaml lists reflect".into());
    lists("enabled").then(|| Connected { fault, ..Connected::default() })
}

fn external_skill_folders(folders: &Folders, _: Option<&Path>, disk: &dyn Disk) -> Vec<PathBuf> {
    let config = settings(folders, disk);
    let listed = &config["skills"]["external_dirs"];
    let listed = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
    let locate = |written: &str| {
        let from_home =
            ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| written.strip_prefix(home));
        from_home.map_or_else(|| folders.config.join(written), |rest| folders.user.join(rest))
    };
    listed.iter().filter_map(Value::as_str).map(locate).collect()
}
