//! `openspec_cli`: runs an allowed command and hands back the CLI's own answer.

mod policy;
mod words;

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::policy::{Approved, Effect};
use crate::cli::{Cli, Reply};
use crate::context::Call;
use crate::error::{Error, Result};
use crate::files;
use crate::project::Project;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// As in: status --change x
    #[schemars(with = "Option<String>")]
    command: Option<Command>,
    /// Instead of command
    args: Option<Vec<String>>,
    /// Default true
    json_output: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or an array of strings")]
enum Command {
    Line(String),
    Words(Vec<String>),
}

pub(crate) fn run(call: &Call, arguments: Arguments) -> Result<Value> {
    let words = match (arguments.command, arguments.args.filter(|args| !args.is_empty())) {
        (Some(Command::Line(line)), None) => words::split(&line)?,
        (Some(Command::Words(words)), None) | (None, Some(words)) => words,
        _ => return Err(Error::Invalid("Give exactly one of `command` and `args`.".into())),
    };
    let command = policy::approve(words, arguments.json_output.unwrap_or(true))?;
    let (cli, workdir) = (call.cli()?, call.workdir.as_path());
    let reply = match command.effect {
        Effect::Reads => {
            // An error about a missing project is the CLI's to give; the skills rely on it.
            if let Err(error @ Error::OutsideProject(_)) = Project::find(workdir) {
                return Err(error);
            }
            cli.run(&command.arguments, workdir)?
        }
        Effect::Edits => edit(cli, &command, &Project::find(workdir)?)?,
        // Without a local project the CLI would write to the person's default store.
        Effect::Creates => edit(cli, &command, &Project::find_or_start(workdir)?)?,
        Effect::SetsUp => set_up(cli, &command, workdir)?,
    };
    Ok(describe(reply))
}

fn edit(cli: &Cli, command: &Approved, project: &Project) -> Result<Reply> {
    let _turn = project.lock()?;
    project.require_no_links_out()?;
    cli.run(&command.arguments, project.root())
}

/// `init` and `update` migrate the global settings and delete old global prompts unasked, so they
/// get a throwaway copy of the settings.
fn set_up(cli: &Cli, command: &Approved, workdir: &Path) -> Result<Reply> {
    Project::at(workdir).require_no_links_out()?;
    for folder in &command.folders {
        // Node drops `..` before it follows links, so it could end up elsewhere than we do.
        if folder.split(['/', '\\']).any(|part| part == "..") {
            return Err(Error::OutsideProject(folder.into()));
        }
        Project::at(&files::confine(workdir, &workdir.join(folder))?).require_no_links_out()?;
    }
    let settings_path = cli.run(&["config", "path"], workdir)?.into_success()?.stdout;
    let settings = files::read(Path::new(settings_path.trim()))?;
    let scratch = tempfile::tempdir().map_err(Error::io("create a scratch folder for", workdir))?;
    cli.isolated(scratch.path(), settings.as_deref())?.run(&command.arguments, workdir)
}

fn describe(reply: Reply) -> Value {
    let mut result = json!({"exit_code": reply.output.exit_code});
    if let Some(failure) = reply.failure() {
        result["error"] = failure.into();
    }
    result["stdout"] = reply.json.unwrap_or_else(|| reply.output.stdout.into());
    if !reply.output.stderr.trim().is_empty() {
        result["stderr"] = reply.output.stderr.into();
    }
    result
}
