//! Runs a program with no input, a time limit and a cap on its output.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::error::{Error, Result};

const MAX_OUTPUT_BYTES: u64 = 32 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub(crate) struct Output {
    /// `None` when a signal ended the program.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }
}

enum Ending {
    Exited(Option<i32>),
    OutOfTime,
    TooMuchOutput,
}

/// Runs `command` to its end. At a limit it is killed, together with its descendants.
pub(crate) fn run(command: Command, limit: Duration) -> Result<Output> {
    let program = PathBuf::from(command.get_program());
    // Files, not pipes: nothing has to drain them, and a descendant that keeps one open cannot
    // make us wait.
    let stdout =
        tempfile::tempfile().map_err(Error::io("create a temporary file for", &program))?;
    let stderr =
        tempfile::tempfile().map_err(Error::io("create a temporary file for", &program))?;
    let mut child = spawn(command, &stdout, &stderr).map_err(Error::io("run", &program))?;

    let ending = watch(child.as_mut(), [&stdout, &stderr], limit);
    if !matches!(ending, Ok(Ending::Exited(_))) {
        // This fails only if the group has just ended by itself.
        let _ = child.kill();
    }
    match ending.map_err(Error::io("wait for", &program))? {
        Ending::Exited(exit_code) => Ok(Output {
            exit_code,
            stdout: read_back(stdout).map_err(Error::io("read the output of", &program))?,
            stderr: read_back(stderr).map_err(Error::io("read the output of", &program))?,
        }),
        Ending::OutOfTime => Err(Error::TimedOut { program: program.display().to_string(), limit }),
        Ending::TooMuchOutput => Err(Error::CommandFailed(format!(
            "{} was stopped after printing {} MiB. Try a narrower command.",
            program.display(),
            MAX_OUTPUT_BYTES >> 20
        ))),
    }
}

fn spawn(mut command: Command, stdout: &File, stderr: &File) -> io::Result<Box<dyn ChildWrapper>> {
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    command.spawn()
}

fn watch(child: &mut dyn ChildWrapper, outputs: [&File; 2], limit: Duration) -> io::Result<Ending> {
    let start = Instant::now();
    loop {
        for output in outputs {
            if output.metadata()?.len() > MAX_OUTPUT_BYTES {
                return Ok(Ending::TooMuchOutput);
            }
        }
        if let Some(status) = child.try_wait()? {
            return Ok(Ending::Exited(status.code()));
        }
        if start.elapsed() >= limit {
            return Ok(Ending::OutOfTime);
        }
        thread::sleep(POLL_INTERVAL);
    }
}

fn read_back(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
