//! The folder, the date and the CLI that a tool works with.

use std::path::PathBuf;

use jiff::civil::Date;

use crate::cli::Cli;
use crate::error::{Error, Result};
use crate::project::Project;

/// What a call knows of the world.
#[derive(Debug, Clone)]
pub struct Context {
    folder: PathBuf,
    today: Date,
    cli: Option<Cli>,
}

impl Context {
    /// `folder` is the default `workdir` and the base of a relative one. `today` is the local
    /// date, which new ideas and changes record.
    pub fn new(folder: impl Into<PathBuf>, today: Date, cli: Option<Cli>) -> Self {
        Self { folder: folder.into(), today, cli }
    }
}

/// One call's surroundings.
pub(crate) struct Call<'a> {
    /// An existing folder, canonical.
    pub workdir: PathBuf,
    context: &'a Context,
}

impl<'a> Call<'a> {
    pub fn new(context: &'a Context, workdir: Option<&str>) -> Result<Self> {
        let workdir = workdir.map_or(context.folder.clone(), |folder| context.folder.join(folder));
        let Some(workdir) = dunce::canonicalize(&workdir).ok().filter(|path| path.is_dir()) else {
            return Err(Error::Invalid(format!(
                "{} is not a folder. Set `workdir` to the project's absolute path.",
                workdir.display()
            )));
        };
        Ok(Self { workdir, context })
    }

    pub fn cli(&self) -> Result<&Cli> {
        self.context.cli.as_ref().ok_or(Error::CliMissing)
    }

    pub fn project(&self) -> Result<Project> {
        Project::find(&self.workdir)
    }

    pub fn today(&self) -> Date {
        self.context.today
    }
}
