//! Which commands a model may run. Whatever is not listed here is refused.

use crate::error::{Error, Result};

/// What a subcommand does to the project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Reads,
    /// Writes in an existing project.
    Edits,
    /// Writes, and starts a project when there is none.
    Creates,
    /// Sets up the folder given as its argument, and tidies global files in passing.
    SetsUp,
}

struct Subcommand {
    words: &'static [&'static str],
    effect: Effect,
    accepts_json: bool,
}

const fn json(words: &'static [&'static str], effect: Effect) -> Subcommand {
    Subcommand { words, effect, accepts_json: true }
}

const fn plain(words: &'static [&'static str], effect: Effect) -> Subcommand {
    Subcommand { words, effect, accepts_json: false }
}

const ALLOWED: &[Subcommand] = &[
    json(&["list"], Effect::Reads),
    json(&["show"], Effect::Reads),
    json(&["validate"], Effect::Reads),
    json(&["status"], Effect::Reads),
    json(&["instructions"], Effect::Reads),
    json(&["templates"], Effect::Reads),
    json(&["schemas"], Effect::Reads),
    json(&["doctor"], Effect::Reads),
    json(&["context"], Effect::Reads),
    json(&["change", "show"], Effect::Reads),
    json(&["change", "list"], Effect::Reads),
    json(&["change", "validate"], Effect::Reads),
    json(&["spec", "show"], Effect::Reads),
    json(&["spec", "list"], Effect::Reads),
    json(&["spec", "validate"], Effect::Reads),
    json(&["schema", "which"], Effect::Reads),
    json(&["schema", "validate"], Effect::Reads),
    json(&["store", "list"], Effect::Reads),
    json(&["store", "ls"], Effect::Reads),
    json(&["config", "list"], Effect::Reads),
    plain(&["config", "get"], Effect::Reads),
    plain(&["config", "path"], Effect::Reads),
    plain(&["view"], Effect::Reads),
    json(&["archive"], Effect::Edits),
    json(&["new", "change"], Effect::Creates),
    json(&["schema", "fork"], Effect::Creates),
    json(&["schema", "init"], Effect::Creates),
    plain(&["init"], Effect::SetsUp),
    plain(&["update"], Effect::SetsUp),
];

const SELF_DESCRIPTIONS: &[&str] = &["--version", "-V", "--help", "-h", "help"];
/// Options whose value is prose, which may well look like a path.
const PROSE_OPTIONS: &[&str] = &["--description", "--goal", "--language"];
/// The other options that take the next word as their value, whatever that word is.
const VALUE_OPTIONS: &[&str] = &[
    "--areas",
    "--artifacts",
    "--change",
    "--concurrency",
    "--initiative",
    "--profile",
    "--report",
    "--requirement",
    "-r",
    "--schema",
    "--sort",
    "--tools",
    "--type",
];
/// Values of `--tools` that install into the home folder.
const GLOBAL_TOOLS: &[&str] = &["all", "minimax-code"];

/// A command that may run.
pub(super) struct Approved {
    pub arguments: Vec<String>,
    pub effect: Effect,
    /// The folders that a [`Effect::SetsUp`] command names; the caller confines them.
    pub folders: Vec<String>,
}

pub(super) fn approve(mut arguments: Vec<String>, wants_json: bool) -> Result<Approved> {
    let is_prefix = |word: &&String| *word == "openspec" || *word == "--no-color";
    arguments.drain(..arguments.iter().take_while(is_prefix).count());
    let Some(first) = arguments.first() else {
        return Err(Error::Invalid("The command is empty. Give one such as `list`.".into()));
    };
    if SELF_DESCRIPTIONS.contains(&first.as_str()) && (first == "help" || arguments.len() == 1) {
        return Ok(Approved { arguments, effect: Effect::Reads, folders: Vec::new() });
    }
    let subcommand = ALLOWED
        .iter()
        .find(|allowed| arguments.iter().take(allowed.words.len()).eq(allowed.words))
        .ok_or_else(|| not_allowed(&arguments))?;

    let mut folders = Vec::new();
    let mut has_json = false;
    let mut rest = arguments.iter().skip(subcommand.words.len()).map(String::as_str);
    let mut options_ended = false;
    while let Some(word) = rest.next() {
        if options_ended || word == "-" || !word.starts_with('-') {
            match subcommand.effect {
                Effect::SetsUp => folders.push(word.to_owned()),
                _ => require_name(word)?,
            }
            continue;
        }
        options_ended = word == "--";
        has_json |= word == "--json";
        let (option, value) = match word.split_once('=') {
            Some((option, value)) => (option, Some(value)),
            None if PROSE_OPTIONS.contains(&word) || VALUE_OPTIONS.contains(&word) => {
                (word, rest.next())
            }
            None => (word, None),
        };
        check_option(option, value.unwrap_or_default())?;
    }
    if wants_json && subcommand.accepts_json && !has_json {
        // Not at the end, where `--` or an option that lacks its value would swallow it.
        arguments.insert(subcommand.words.len(), "--json".into());
    }
    Ok(Approved { arguments, effect: subcommand.effect, folders })
}

fn check_option(option: &str, value: &str) -> Result<()> {
    let is_global = |tool: &str| GLOBAL_TOOLS.contains(&tool.trim().to_lowercase().as_str());
    let refusal = match option {
        "--store" | "--store-path" => {
            "leaves the project. Drop it and set workdir to the store's folder; `store list` shows it"
        }
        "--code-workspace" => "writes an editor's workspace file. Ask the person to run it",
        "--tools" if value.split(',').any(is_global) => {
            "with `all` or `minimax-code` writes to the home folder. Name other tools, or `none`"
        }
        _ if PROSE_OPTIONS.contains(&option) => return Ok(()),
        _ => return require_name(value),
    };
    Err(Error::Refused(format!("`{option}` {refusal}.")))
}

/// Judged by the rules of every platform, so that a command means the same everywhere.
fn require_name(word: &str) -> Result<()> {
    let is_rooted = word.starts_with(['/', '\\']) || word.as_bytes().get(1) == Some(&b':');
    if is_rooted || word.split(['/', '\\']).any(|part| part.trim() == "..") {
        return Err(Error::OutsideProject(word.into()));
    }
    Ok(())
}

fn not_allowed(arguments: &[String]) -> Error {
    let asked: Vec<_> = arguments.iter().take(2).map(String::as_str).collect();
    let allowed: Vec<_> = ALLOWED.iter().map(|subcommand| subcommand.words.join(" ")).collect();
    Error::Refused(format!(
        "`{}` is not available here: this tool launches no programs, changes no global settings and stays in the project. Ask the person to run it, or use one of: {}.",
        asked.join(" "),
        allowed.join(", ")
    ))
}
