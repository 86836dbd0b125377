//! Pi has no command hooks, so an extension of ours passes its events to `hook`.

use std::path::PathBuf;

use serde_json::json;

use crate::disk::Disk;
use crate::hosts::*;

const EXTENSION: &str = include_str!("extension.ts");
const DECLARATION: &str = "const PROGRAM: string[] = ";

pub(super) const HOOKS: Hooks = Hooks {
    commands: None,
    ..of_our_plugin(&[
        ("session_start", Moment::Start),
        ("before_agent_start", Moment::Prompt),
        ("tool_call", Moment::BeforeTool),
        ("tool_result", Moment::AfterTool),
        ("agent_before_settle", Moment::Finish),
        ("session_shutdown", Moment::End),
    ])
};

pub(super) const CONNECTION: Connection = Connection {
    edits,
    find,
    afterwards: "It applies from the next session.",
    own_model: None,
    trust: None,
};

fn file(folders: &Folders) -> PathBuf {
    folders.config.join("extensions").join(format!("{}.ts", plugin::NAME))
}

fn edits(connecting: &Connecting) -> Result<Vec<Edit>, String> {
    let declared = format!("{DECLARATION}{};", json!(connecting.words()?));
    let text = EXTENSION.replace(&format!("{DECLARATION}[];"), &declared);
    Ok(vec![Edit::new(&file(connecting.folders), &[], Change::File(text))])
}

fn find(folders: &Folders, disk: &dyn Disk) -> Option<Connected> {
    let text = disk.text(&file(folders)).ok()?;
    let list = text.lines().find_map(|line| line.strip_prefix(DECLARATION)?.strip_suffix(';'))?;
    let words: Vec<String> = serde_json::from_str(list).ok()?;
    let program = shlex::try_join(words.iter().map(String::as_str)).ok()?;
    Some(Connected {
        hook_line: Some(format!("{program} hook {}", Host::Pi)),
        ..Connected::default()
    })
}
