//! Runs the person's editor.

use std::path::Path;
use std::process::Command;

use crate::Surroundings;

pub(crate) fn edit(path: &Path, surroundings: &Surroundings) -> Result<(), String> {
    let named = ["VISUAL", "EDITOR"]
        .iter()
        .filter_map(|name| surroundings.variables.get(*name))
        .find(|editor| !editor.trim().is_empty());
    let editor = named.map_or(if cfg!(windows) { "notepad" } else { "vi" }, String::as_str);
    let words = if Path::new(editor).is_file() {
        Some(vec![editor.to_owned()])
    } else {
        shlex::split(editor)
    };
    let (program, arguments) = words
        .as_deref()
        .and_then(<[String]>::split_first)
        .ok_or(format!("cannot parse the editor `{editor}`"))?;
    match Command::new(program).args(arguments).arg(path).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} ended with {status}")),
        Err(error) => Err(format!("cannot run {program}: {error}. Set EDITOR.")),
    }
}
