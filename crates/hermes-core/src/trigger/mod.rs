//! When a lesson matters. A trigger is data and never a program: words of a command, a glob of
//! paths, or what has to be done before finishing.

mod command;
pub mod file;
mod path;
mod progress;
pub mod replay;
mod suggest;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::progress::Progress;
pub use self::suggest::{Mention, mentions, suggest};
use crate::redact::holds_secret;
use crate::shell::Simple;
use crate::text::is_hidden;

const MAX_FIELD_BYTES: usize = 300;
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// When an agent is reminded of a lesson, or stopped.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Trigger {
    /// The words of a command, such as `git push --force`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_command: Option<String>,
    /// The words of the command's right form, such as `uv run pytest`, which does not match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unless: Option<String>,
    /// A glob of the files that are edited. With `before_finish` or `must_edit`, it only says which
    /// edits call for those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_edit: Option<String>,
    /// A regular expression that the new text of an edit must hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub containing: Option<String>,
    /// A glob of the git branches on which it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_branch: Option<String>,
    /// A command that must have run after the last edit, and not failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_finish: Option<String>,
    /// A glob of files of which one must be edited if others are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub must_edit: Option<String>,
    /// Stop the call, and do not just remind. Set this only on a person's word.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub block: bool,
}

/// Why a trigger cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Fault {
    #[error("it names no command, no edit and nothing to do before finishing")]
    Empty,
    #[error("`unless` is about commands, so it needs `on-command`")]
    NoCommand,
    #[error("`containing` is about edits, so it needs `on-edit`")]
    NoEdit,
    #[error(
        "a part of it is empty, is longer than {MAX_FIELD_BYTES} bytes, or holds a secret or a hidden character"
    )]
    Text,
    #[error("`{0}` is not the words of one command; leave out pipes, `&&` and redirections")]
    Command(String),
    #[error("`{0}` is not a glob such as `src/**/*.rs` or `{{src,lib}}/*.ts`")]
    Glob(String),
    #[error("`{0}` is not a regular expression")]
    Pattern(String),
}

/// Something that an agent does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Act {
    /// It runs a script with these commands.
    Run(Vec<Simple>),
    /// It changes a file.
    Edit {
        /// From the project's root with `/`, or absolute if it is outside.
        path: String,
        /// What it adds, where that is known.
        text: Option<String>,
    },
}

/// Why a trigger does not match.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Miss {
    #[error("it is not about commands")]
    NoCommand,
    #[error("it is not about single edits")]
    NoEdit,
    #[error("no command here runs `{0}`; quoted text, comments and here-documents do not count")]
    Program(String),
    #[error("the command lacks `{0}`, or has it in another place")]
    Word(String),
    #[error("the command has the words `{0}`")]
    Exempt(String),
    #[error("the path is not one of `{0}`")]
    Path(String),
    #[error("the new text does not hold `{0}`")]
    Text(String),
}

fn pattern(source: &str) -> Result<regex::Regex, regex::Error> {
    regex::RegexBuilder::new(source).multi_line(true).size_limit(MAX_PATTERN_BYTES).build()
}

impl Trigger {
    /// Checks that it can match something.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Fault> {
        let Self {
            on_command,
            unless,
            on_edit,
            containing,
            on_branch,
            before_finish,
            must_edit,
            ..
        } = self;
        let is_unfit = |text: &String| {
            text.trim().is_empty()
                || text.len() > MAX_FIELD_BYTES
                || holds_secret(text)
                || text.contains(|c: char| is_hidden(c) || c.is_control())
        };
        if [on_command, unless, on_edit, containing, on_branch, before_finish, must_edit]
            .into_iter()
            .flatten()
            .any(is_unfit)
        {
            return Err(Fault::Text);
        }
        if on_command.is_none() && on_edit.is_none() && !self.is_about_finishing() {
            return Err(Fault::Empty);
        }
        if unless.is_some() && on_command.is_none() {
            return Err(Fault::NoCommand);
        }
        if let Some(words) = on_command.iter().chain(unless).find(|words| !command::is_one(words)) {
            return Err(Fault::Command(words.clone()));
        }
        if let Some(script) =
            before_finish.iter().find(|script| !command::parts(script).all(command::is_one))
        {
            return Err(Fault::Command(script.clone()));
        }
        if let Some(glob) =
            [on_edit, on_branch, must_edit].into_iter().flatten().find(|glob| !path::is_glob(glob))
        {
            return Err(Fault::Glob(glob.clone()));
        }
        match containing {
            Some(_) if on_edit.is_none() => Err(Fault::NoEdit),
            Some(source) if pattern(source).is_err() => Err(Fault::Pattern(source.clone())),
            _ => Ok(()),
        }
    }

    /// Whether it has something to say when the agent finishes.
    #[doc(hidden)]
    pub fn is_about_finishing(&self) -> bool {
        self.before_finish.is_some() || self.must_edit.is_some()
    }

    /// Whether history records all that it looks at. It has no branches, and no text of edits.
    #[doc(hidden)]
    pub fn is_replayable(&self) -> bool {
        self.on_branch.is_none() && self.containing.is_none()
    }

    /// Whether it holds on a branch. `None` is a checkout without one.
    #[doc(hidden)]
    pub fn holds_on(&self, branch: impl FnOnce() -> Option<String>) -> bool {
        self.on_branch
            .as_ref()
            .is_none_or(|glob| branch().is_some_and(|name| path::names(glob, &name)))
    }

    /// The command or the path that it matches, or why there is none. The branch is not looked at.
    #[doc(hidden)]
    pub fn meets<'a>(&self, act: &'a Act) -> Result<&'a str, Miss> {
        match act {
            Act::Run(commands) => {
                let words = self.on_command.as_ref().ok_or(Miss::NoCommand)?;
                let found = command::find(words, commands)?;
                let Some(unless) = &self.unless else { return Ok(found) };
                let others = commands.chunks(1).filter(|one| command::find(unless, one).is_err());
                others
                    .filter_map(|one| command::find(words, one).ok())
                    .next()
                    .ok_or_else(|| Miss::Exempt(unless.clone()))
            }
            Act::Edit { .. } if self.on_edit.is_none() || self.is_about_finishing() => {
                Err(Miss::NoEdit)
            }
            Act::Edit { path, text } => self.covers(path, text.as_deref()).map(|()| path.as_str()),
        }
    }

    fn covers(&self, path: &str, text: Option<&str>) -> Result<(), Miss> {
        match (&self.on_edit, self.containing.as_ref().zip(text)) {
            (None, _) if path::is_outside(path) => Err(Miss::Path("the project's files".into())),
            (Some(glob), _) if !path::covers(glob, path) => Err(Miss::Path(glob.clone())),
            (_, Some((source, text)))
                if !pattern(source).is_ok_and(|found| found.is_match(text)) =>
            {
                Err(Miss::Text(source.clone()))
            }
            _ => Ok(()),
        }
    }

    /// The options of `add` and `edit` that give it.
    #[doc(hidden)]
    pub fn as_options(&self) -> String {
        let fields = [
            ("on-command", &self.on_command),
            ("unless", &self.unless),
            ("on-edit", &self.on_edit),
            ("containing", &self.containing),
            ("on-branch", &self.on_branch),
            ("before-finish", &self.before_finish),
            ("must-edit", &self.must_edit),
        ];
        let option = |(name, value): &(&str, &Option<String>)| {
            Some(format!("--{name} {}", shlex::try_quote(value.as_ref()?).ok()?))
        };
        Vec::from_iter(fields.iter().filter_map(option).chain(self.block.then(|| "--block".into())))
            .join(" ")
    }
}

impl Act {
    /// Whether it runs a command with these words.
    pub fn runs(&self, words: &str) -> bool {
        matches!(self, Self::Run(commands) if command::find(words, commands).is_ok())
    }
}

/// In a sentence without its subject, such as "blocks `npm install`".
impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with = self
            .containing
            .as_ref()
            .map(|source| format!(" that add `{source}`"))
            .unwrap_or_default();
        let edits = self.on_edit.as_ref().map(|glob| format!("edits to `{glob}`{with}"));
        let but =
            self.unless.as_ref().map(|words| format!(" (but not `{words}`)")).unwrap_or_default();
        let command = self.on_command.as_ref().map(|words| format!("`{words}`{but}"));
        let calls = Vec::from_iter(
            command.into_iter().chain(edits.clone().filter(|_| !self.is_about_finishing())),
        );
        let verb = if self.block { "blocks" } else { "reminds the agent at" };
        let mut parts =
            Vec::from_iter((!calls.is_empty()).then(|| format!("{verb} {}", calls.join(" and "))));
        let run = self.before_finish.iter().map(|script| format!("run `{script}`"));
        let owed =
            Vec::from_iter(run.chain(self.must_edit.iter().map(|glob| format!("edit `{glob}`"))));
        if !owed.is_empty() {
            parts.push(format!(
                "sends the agent back to {} after {}",
                owed.join(" and "),
                edits.unwrap_or("edits".into())
            ));
        }
        let branch = self.on_branch.as_ref().map(|glob| format!(", on the branch `{glob}`"));
        write!(f, "{}{}", parts.join("; "), branch.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) fn trigger(toml: &str) -> Trigger {
        toml::from_str(toml).unwrap()
    }

    #[test]
    fn what_could_never_match_is_refused() {
        for (toml, fault) in [
            ("block = true", Fault::Empty),
            ("on_command = ' '", Fault::Text),
            ("on_command = 'a | b'", Fault::Command("a | b".into())),
            ("on_command = '--force'", Fault::Command("--force".into())),
            ("before_finish = 'make > log'", Fault::Command("make > log".into())),
            ("on_edit = 'a/***'", Fault::Glob("a/***".into())),
            ("on_command = 'a'\ncontaining = 'b'", Fault::NoEdit),
            ("on_edit = '*'\ncontaining = '('", Fault::Pattern("(".into())),
        ] {
            assert_eq!(trigger(toml).check(), Err(fault));
        }
        assert_eq!(trigger("before_finish = 'make fmt && make test'").check(), Ok(()));
    }

    #[test]
    fn the_right_form_of_a_command_does_not_match() {
        let trigger = trigger("on_command = 'pytest'\nunless = 'CI=* pytest'");
        let meets = |script| trigger.meets(&Act::Run(crate::shell::split(script))).is_ok();
        assert!(
            meets("pytest -x") && meets("CI=1 pytest a && pytest b") && !meets("CI=1 pytest -x")
        );
    }

    #[test]
    fn an_edit_matches_by_its_path_and_its_new_text() {
        let trigger = trigger("on_edit = 'src/'\ncontaining = 'console\\.log'");
        let meets = |path: &str, text: &str| {
            trigger.meets(&Act::Edit { path: path.into(), text: Some(text.into()) }).is_ok()
        };
        assert!(meets("src/a/b.ts", "console.log(1)"));
        assert!(!meets("src/a/b.ts", "log(1)") && !meets("test/b.ts", "console.log(1)"));
    }
}
