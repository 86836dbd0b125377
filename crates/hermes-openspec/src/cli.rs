//! The OpenSpec command: where it is, which version it is and how it is started.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::process::{self, Output};
use crate::{files, text};

const PACKAGE: &str = "@fission-ai/openspec";
pub(crate) const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_MESSAGE_CHARS: usize = 2_000;

/// On Windows the file without a suffix is a shell script that cannot be started.
const LAUNCHER_SUFFIXES: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };

const QUIET: [(&str, &str); 5] = [
    ("OPENSPEC_TELEMETRY", "0"),
    ("DO_NOT_TRACK", "1"),
    ("OPENSPEC_NO_UPDATE_CHECK", "1"),
    // Showing the tip about completions records that in the global settings.
    ("OPENSPEC_NO_COMPLETIONS", "1"),
    ("NO_COLOR", "1"),
];

/// The values from the environment that say where to look for the CLI.
#[derive(Debug, Clone, Default)]
pub struct Search {
    /// `OPENSPEC_BIN`: a path, or a name to find on `path`. When set, nothing else is tried.
    pub openspec_bin: Option<PathBuf>,
    /// `PATH`.
    pub path: Option<OsString>,
    /// The person's home folder, for `.npm-global/bin`.
    pub home: Option<PathBuf>,
}

/// An installed OpenSpec CLI.
#[derive(Debug, Clone)]
pub struct Cli {
    launcher: PathBuf,
    time_limit: Duration,
    environment: Vec<(OsString, OsString)>,
}

impl Cli {
    /// Looks for the CLI without running anything, so it is cheap enough for every turn.
    pub fn find(search: &Search) -> Result<Self> {
        let on_path = |name: &Path| {
            // A relative entry would let a checked-out project supply the program.
            let folders = search.path.iter().flat_map(std::env::split_paths);
            folders.filter(|folder| folder.is_absolute()).find_map(|f| launcher_at(&f.join(name)))
        };
        let in_home = |path: &Path| launcher_at(&search.home.as_ref()?.join(path));

        let launcher = match search.openspec_bin.as_deref().filter(|b| !b.as_os_str().is_empty()) {
            Some(bin) => match bin.strip_prefix("~") {
                Ok(rest) => in_home(rest),
                Err(_) if bin.components().count() == 1 => on_path(bin),
                Err(_) => launcher_at(bin),
            }
            .ok_or_else(|| Error::CliMisconfigured(bin.to_owned()))?,
            None => on_path(Path::new("openspec"))
                .or_else(|| in_home(Path::new(".npm-global/bin/openspec")))
                .ok_or(Error::CliMissing)?,
        };
        Ok(Self { launcher, time_limit: DEFAULT_TIME_LIMIT, environment: Vec::new() })
    }

    /// Sets how long one run may take. The default is a minute.
    #[must_use]
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    /// Sets a variable for the CLI, which otherwise inherits this process's environment.
    #[must_use]
    pub fn with_env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// The program that was found.
    pub fn path(&self) -> &Path {
        &self.launcher
    }

    /// The version in the installed package's manifest. Nothing is run, so this suits plugin
    /// load. It is `None` behind a version manager's shim.
    pub fn version_on_disk(&self) -> Option<String> {
        self.package().map(|package| package.version)
    }

    /// The version on disk, or else the answer to `openspec --version`.
    pub fn version(&self) -> Result<String> {
        if let Some(version) = self.version_on_disk() {
            return Ok(version);
        }
        let folder = self.launcher.parent().unwrap_or(&self.launcher);
        Ok(self.run(&["--version"], folder)?.into_success()?.stdout.trim().to_owned())
    }

    pub(crate) fn package(&self) -> Option<Package> {
        let script = dunce::canonicalize(&self.launcher).ok()?;
        let linked = script.ancestors().skip(1).take(2).map(Path::to_owned);
        // Launchers that are scripts, not links, sit beside `node_modules` or in its `.bin`.
        let folder = self.launcher.parent()?;
        let beside = [folder.join("node_modules"), folder.parent().unwrap_or(folder).to_owned()];
        linked.chain(beside.map(|modules| modules.join(PACKAGE))).find_map(Package::read)
    }

    /// The same CLI with `settings` as its global settings, and with `scratch` in place of every
    /// folder outside a project that `init` and `update` write to. `HOME` stays, because version
    /// managers find Node through it.
    pub(crate) fn isolated(&self, scratch: &Path, settings: Option<&[u8]>) -> Result<Self> {
        if let Some(settings) = settings {
            files::write(&scratch.join("openspec").join("config.json"), settings)?;
        }
        let variables = ["XDG_CONFIG_HOME", "CODEX_HOME", "USERPROFILE"];
        Ok(variables.into_iter().fold(self.clone(), |cli, name| cli.with_env(name, scratch)))
    }

    pub(crate) fn run(&self, arguments: &[impl AsRef<OsStr>], folder: &Path) -> Result<Reply> {
        let mut command = self.command();
        command.args(arguments).current_dir(folder);
        command.envs(self.environment.iter().cloned()).envs(QUIET).env_remove("FORCE_COLOR");
        let output = process::run(command, self.time_limit)?;
        Ok(Reply { json: serde_json::from_str(&output.stdout).ok(), output })
    }

    /// A batch launcher would put `cmd.exe` between us and the CLI, so Node is started directly
    /// where the package can be found. Otherwise the standard library quotes for `cmd.exe`.
    fn command(&self) -> Command {
        let suffix = self.launcher.extension().unwrap_or_default();
        let is_batch = suffix.eq_ignore_ascii_case("cmd") || suffix.eq_ignore_ascii_case("bat");
        if is_batch && let Some(package) = self.package() {
            let node = launcher_at(&self.launcher.with_file_name("node"));
            let mut command = Command::new(node.unwrap_or_else(|| "node".into()));
            command.arg(package.folder.join("bin").join("openspec.js"));
            return command;
        }
        Command::new(&self.launcher)
    }
}

/// The npm package behind a launcher.
#[derive(Deserialize)]
pub(crate) struct Package {
    #[serde(skip)]
    pub folder: PathBuf,
    name: String,
    version: String,
}

impl Package {
    fn read(folder: PathBuf) -> Option<Self> {
        let manifest = files::read(&folder.join("package.json")).ok()??;
        let package: Self = serde_json::from_slice(&manifest).ok()?;
        (package.name == PACKAGE).then_some(Self { folder, ..package })
    }
}

/// What the CLI answered. Failures are JSON too, so it is parsed whatever the exit code.
pub(crate) struct Reply {
    pub output: Output,
    pub json: Option<Value>,
}

impl Reply {
    /// The CLI's own account of a failure, or `None` on success.
    pub fn failure(&self) -> Option<String> {
        if self.output.succeeded() {
            return None;
        }
        let account = match &self.json {
            Some(json) => diagnostics(json),
            None => self.output.stdout.clone(),
        };
        let account = match text::one_line(&format!("{account} {}", self.output.stderr)) {
            account if account.is_empty() => "it gave no reason. Try `openspec doctor`.".into(),
            account => text::clipped(&account, MAX_MESSAGE_CHARS),
        };
        Some(format!("openspec failed: {account}"))
    }

    pub fn into_success(self) -> Result<Output> {
        self.failure().map_or(Ok(self.output), |failure| Err(Error::CommandFailed(failure)))
    }

    pub fn into_json(self) -> Result<Value> {
        match self.failure() {
            Some(failure) => Err(Error::CommandFailed(failure)),
            None => self.json.ok_or_else(|| unexpected_answer(&self.output.stdout)),
        }
    }
}

pub(crate) fn unexpected_answer(answer: &str) -> Error {
    Error::CommandFailed(format!(
        "openspec gave an unexpected answer: {:?}. Run the command with openspec_cli to see all of it.",
        text::clipped(answer, 200)
    ))
}

/// Joins the messages of a command's `status` list and of a validation's `issues`.
fn diagnostics(json: &Value) -> String {
    fn list<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        value[key].as_array().into_iter().flatten()
    }
    let invalid = list(json, "items").filter(|item| item["valid"] == false);
    let issues = invalid.chain([json]).flat_map(|item| list(item, "issues"));
    let sentences = list(json, "status").chain(issues).flat_map(|d| [&d["message"], &d["fix"]]);
    sentences.filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
}

fn launcher_at(path: &Path) -> Option<PathBuf> {
    let suffixed = LAUNCHER_SUFFIXES.iter().map(|suffix| {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        PathBuf::from(name)
    });
    let exact = path.extension().map(|_| path.to_owned());
    // Absolute, because the CLI is started in other folders.
    std::path::absolute(exact.into_iter().chain(suffixed).find(|file| is_executable(file))?).ok()
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> bool {
    path.is_file()
}
