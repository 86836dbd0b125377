//! A program as the model, for people with an agent subscription and no API key.

use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use async_trait::async_trait;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::failure::{Cause, excerpt};
use crate::{Prompt, Provider, ProviderError, Reply};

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

/// Runs a program for each request: the prompt on its stdin, the reply from its stdout.
pub struct CommandProvider {
    program: PathBuf,
    arguments: Vec<String>,
    timeout: Duration,
}

/// The arguments are left out, since they may hold a key.
impl std::fmt::Debug for CommandProvider {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CommandProvider").field("program", &self.program).finish_non_exhaustive()
    }
}

struct Output {
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

impl CommandProvider {
    /// Splits `command_line` into words by a POSIX shell's quoting rules. No shell runs it.
    ///
    /// The program runs in an empty temporary folder. A relative path to it is resolved now;
    /// relative paths among its arguments are not.
    pub fn new(command_line: &str, timeout: Duration) -> Result<Self, ProviderError> {
        let invalid = |problem: &str| ProviderError::Setup(format!("the model command {problem}"));
        let words = shlex::split(command_line)
            .ok_or_else(|| invalid("has an unclosed quote or ends in a backslash; correct it"))?;
        let (program, arguments) = words
            .split_first()
            .ok_or_else(|| invalid("is empty; name a program that reads a prompt on stdin"))?;
        let program = if program.contains(std::path::is_separator) {
            std::path::absolute(program).map_err(|error| {
                invalid(&format!("cannot be found ({error}); give its full path"))
            })?
        } else {
            program.into()
        };
        Ok(Self { program, arguments: arguments.to_vec(), timeout })
    }

    /// Finds the program, given the value of `PATH`.
    pub fn locate(&self, search_path: &str) -> Result<PathBuf, ProviderError> {
        let mut in_folders =
            std::env::split_paths(search_path).map(|folder| folder.join(&self.program));
        let exists = |path: &PathBuf| {
            path.is_file() || (cfg!(windows) && path.with_extension("exe").is_file())
        };
        in_folders.find(exists).ok_or_else(|| {
            ProviderError::Setup(format!(
                "the model command `{}` is not there; no shell runs it, so give a name on PATH or a full path",
                self.program.display()
            ))
        })
    }

    fn spawn(&self, folder: &std::path::Path) -> io::Result<Child> {
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .current_dir(folder)
            // Some agents find their project by this variable rather than the real folder.
            .env("PWD", folder)
            .env(ANALYSIS_VARIABLE, "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        command.spawn()
    }

    fn explain(&self, Output { status, stdout, stderr }: &Output) -> ProviderError {
        let complaint = [last_lines(stderr), last_lines(stdout)].join("\n");
        Cause::of(None, &complaint).into_error(format!(
            "`{}` failed ({status}): {}; check that it works when you run it yourself",
            self.program.display(),
            excerpt(&complaint),
        ))
    }
}

#[async_trait]
impl Provider for CommandProvider {
    fn name(&self) -> String {
        format!("command/{}", self.program.file_name().unwrap_or_default().display())
    }

    async fn complete(&self, request: &Prompt) -> Result<Reply, ProviderError> {
        let program = self.program.display();
        // In an empty folder an agent loads no project's rules and finds nothing to edit.
        let folder = tempfile::TempDir::with_prefix(SCRATCH_FOLDER_PREFIX).map_err(|error| {
            ProviderError::Setup(format!("cannot make a temporary folder ({error}); check TMPDIR"))
        })?;
        let child = self.spawn(folder.path()).map_err(|error| {
            ProviderError::Setup(format!(
                "cannot run `{program}` ({error}); check the model command"
            ))
        })?;
        let input = format!("{}\n\n{}\n", request.system, request.user);
        match tokio::time::timeout(self.timeout, converse(child, &input)).await {
            // A wrapper that ends in a pipe exits with 0 whatever happened.
            Ok(Ok(output)) if output.status.success() && !output.stdout.trim().is_empty() => {
                Ok(Reply::new(output.stdout))
            }
            Ok(Ok(output)) => Err(self.explain(&output)),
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
