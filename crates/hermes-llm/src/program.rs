//! Runs a program that stands for a model, within a time and a size, and leaves nothing of it behind.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::ProviderError;
use crate::failure::{Cause, excerpt};

/// Set to `1` for the program, so that our plugins stay quiet if it is one of their hosts.
pub const ANALYSIS_VARIABLE: &str = "HERMES_REFLECT_ANALYSIS";

/// How the name of the program's working folder starts. A recorded session with such a folder is
/// one of our own requests.
pub const SCRATCH_FOLDER_PREFIX: &str = "hermes-reflect-analysis-";

const MAX_OUTPUT_BYTES: u64 = 8 * 1024 * 1024;

/// Agents echo the prompt on stderr, and give the reason for a failure last.
const COMPLAINT_LINES: usize = 3;

/// How long the program's own children may keep its output open after it has exited.
const OUTPUT_GRACE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(crate) struct Program {
    pub path: PathBuf,
    pub timeout: Duration,
}

pub(crate) struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    stderr: String,
}

/// In an empty folder an agent loads no project's rules and finds nothing to edit.
pub(crate) fn scratch_folder() -> Result<TempDir, ProviderError> {
    TempDir::with_prefix(SCRATCH_FOLDER_PREFIX).map_err(no_scratch)
}

pub(crate) fn no_scratch(error: io::Error) -> ProviderError {
    ProviderError::Setup(format!("cannot write to a temporary folder ({error}); check TMPDIR"))
}

impl Program {
    fn spawn(&self, arguments: &[String], folder: &Path) -> io::Result<Child> {
        let mut command = Command::new(&self.path);
        command
            .args(arguments)
            .current_dir(folder)
            // Some agents find their project by this variable rather than the real folder.
            .env("PWD", folder)
            .env(ANALYSIS_VARIABLE, "1")
            // Claude Code would send the file behind any `@path` in a transcript, unredacted.
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .env_remove("CLAUDECODE")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        command.spawn()
    }

    pub async fn run(
        &self,
        arguments: &[String],
        folder: &Path,
        input: &str,
    ) -> Result<Output, ProviderError> {
        let program = self.path.display();
        let child = self.spawn(arguments, folder).map_err(|error| {
            ProviderError::Setup(format!(
                "cannot run `{program}` ({error}); check the model command"
            ))
        })?;
        match tokio::time::timeout(self.timeout, converse(child, input)).await {
            Ok(Ok(output)) => Ok(output),
            Ok(Err(error)) => {
                Err(ProviderError::Failed(format!("`{program}` was stopped: {error}")))
            }
            Err(_) => Err(ProviderError::Unavailable(format!(
                "`{program}` gave no answer within {:?} and was stopped; check that it does not \
                 wait for a terminal",
                self.timeout
            ))),
        }
    }

    /// The failure behind an output that holds no answer.
    pub fn explain(&self, Output { status, stdout, stderr }: &Output) -> ProviderError {
        self.failure(*status, &[last_lines(stderr), last_lines(stdout)].join("\n"))
    }

    pub fn failure(&self, status: ExitStatus, complaint: &str) -> ProviderError {
        Cause::of(None, complaint).into_error(format!(
            "`{}` failed ({status}): {}; check that it works when you run it yourself",
            self.path.display(),
            excerpt(complaint),
        ))
    }
}

async fn converse(mut child: Child, input: &str) -> io::Result<Output> {
    let group = ProcessGroup(child.id());
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let write = async {
        if let Some(mut stdin) = stdin {
            // A program may exit without reading; its status and output tell the rest.
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        Ok(())
    };
    let stop_stragglers = async {
        let _ = child.wait().await;
        tokio::time::sleep(OUTPUT_GRACE).await;
        group.kill();
        std::future::pending().await
    };
    let ((), stdout, stderr) = tokio::select! {
        streams = async { tokio::try_join!(write, read_all(stdout), read_all(stderr)) } => streams?,
        never = stop_stragglers => never,
    };
    Ok(Output { status: child.wait().await?, stdout, stderr })
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut bytes).await?;
    }
    if bytes.len() as u64 > MAX_OUTPUT_BYTES {
        return Err(io::Error::other(format!("it wrote over {} MiB", MAX_OUTPUT_BYTES >> 20)));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn last_lines(text: &str) -> &str {
    let text = text.trim_end();
    text.rmatch_indices('\n').nth(COMPLAINT_LINES - 1).map_or(text, |(at, _)| &text[at..])
}

/// The program and all that it started, killed on drop. An agent's command is often a launcher,
/// whose child would go on spending.
struct ProcessGroup(#[cfg_attr(not(unix), allow(dead_code))] Option<u32>);

impl ProcessGroup {
    fn kill(&self) {
        #[cfg(unix)]
        if let Some(id) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?))
        {
            // It fails when everything has exited already.
            let _ = rustix::process::kill_process_group(id, rustix::process::Signal::KILL);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}
