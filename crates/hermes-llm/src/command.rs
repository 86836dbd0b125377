//! Any program as the model.

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;

use crate::program::{Program, scratch_folder};
use crate::{Prompt, Provider, ProviderError, Reply};

/// Runs a program for each request: the prompt on its stdin, the reply from its stdout.
pub struct CommandProvider {
    program: Program,
    arguments: Vec<String>,
}

/// The arguments are left out, since they may hold a key.
impl std::fmt::Debug for CommandProvider {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CommandProvider").field("program", &self.program).finish_non_exhaustive()
    }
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
        Ok(Self { program: Program { path: program, timeout }, arguments: arguments.to_vec() })
    }

    /// Finds the program, given the value of `PATH`.
    pub fn locate(&self, search_path: &str) -> Result<PathBuf, ProviderError> {
        which::which_in(&self.program.path, Some(search_path), ".").map_err(|_| {
            ProviderError::Setup(format!(
                "the model command `{}` is not there; no shell runs it, so give a name on PATH or a full path",
                self.program.path.display()
            ))
        })
    }
}

#[async_trait]
impl Provider for CommandProvider {
    fn name(&self) -> String {
        format!("command/{}", self.program.path.file_name().unwrap_or_default().display())
    }

    async fn complete(&self, request: &Prompt) -> Result<Reply, ProviderError> {
        let (folder, input) =
            (scratch_folder()?, format!("{}\n\n{}\n", request.system, request.user));
        let output = self.program.run(&self.arguments, folder.path(), &input).await?;
        // A wrapper that ends in a pipe exits with 0 whatever happened.
        match output.status.success() && !output.stdout.trim().is_empty() {
            true => Ok(Reply::new(output.stdout)),
            false => Err(self.program.explain(&output)),
        }
    }
}
