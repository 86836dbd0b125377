//! What an agent owes a trigger before it may finish.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Act, Trigger, command, path};

/// What a session has done of what one trigger asks. It holds nothing of the calls but their ids.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// Whether it has edited files that call for something.
    has_edited: bool,
    /// Whether it has edited the file that must be, at any time: that often comes first.
    has_edited_companion: bool,
    /// The last run of each wanted command since the last edit.
    runs: BTreeMap<String, Run>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Run {
    call: Option<String>,
    has_failed: bool,
}

impl Progress {
    /// Notes an edit that was made, or a command that was started or has ended. A command whose
    /// outcome is not known has not failed, or the agent would be sent back at every turn.
    pub fn note(&mut self, trigger: &Trigger, act: &Act, call: Option<&str>, has_failed: bool) {
        match act {
            Act::Edit { .. } if has_failed => {}
            Act::Edit { path, text } => {
                self.has_edited_companion |=
                    trigger.must_edit.as_ref().is_some_and(|glob| path::covers(glob, path));
                if trigger.covers(path, text.as_deref()).is_ok() {
                    (self.has_edited, self.runs) = (true, BTreeMap::new());
                }
            }
            Act::Run(commands) => {
                let wanted = trigger.before_finish.iter().flat_map(|script| command::parts(script));
                for part in
                    wanted.filter(|part| self.has_edited && command::fulfils(part, commands))
                {
                    self.runs
                        .insert(part.to_owned(), Run { call: call.map(str::to_owned), has_failed });
                }
            }
        }
    }

    /// Whether an act calls for something, or does some of what is called for.
    pub fn counts(trigger: &Trigger, act: &Act) -> bool {
        let before = Self { has_edited: matches!(act, Act::Run(_)), ..Self::default() };
        let mut after = before.clone();
        after.note(trigger, act, None, false);
        after != before
    }

    /// What is owed, a sentence each. `has_failed` knows of calls whose events did not say.
    pub fn debts(&self, trigger: &Trigger, has_failed: impl Fn(&str) -> bool) -> Vec<String> {
        let wanted = trigger.before_finish.iter().flat_map(|script| command::parts(script));
        let commands = wanted.filter_map(|part| match self.runs.get(part) {
            None => Some(format!("`{part}` has not run since the last edit.")),
            Some(run) if run.has_failed || run.call.as_deref().is_some_and(&has_failed) => {
                Some(format!("`{part}` failed when it last ran."))
            }
            Some(_) => None,
        });
        let companion = trigger.must_edit.iter().filter(|_| !self.has_edited_companion);
        let files = companion.map(|glob| format!("`{glob}` has not been edited."));
        commands.chain(files).filter(|_| self.has_edited).collect()
    }

    /// Forgets what is owed, until the next edit.
    pub fn settle(&mut self) {
        (self.has_edited, self.runs) = (false, BTreeMap::new());
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::trigger;
    use super::*;

    /// Steps are paths, and commands after `$` or, if they fail, `!`.
    fn debts(toml: &str, steps: &[&str]) -> usize {
        let (trigger, mut progress) = (trigger(toml), Progress::default());
        for step in steps {
            let act = match step.strip_prefix(['$', '!']) {
                Some(script) => Act::Run(crate::shell::split(script)),
                None => Act::Edit { path: (*step).to_owned(), text: None },
            };
            progress.note(&trigger, &act, None, step.starts_with('!'));
        }
        progress.debts(&trigger, |_| false).len()
    }

    #[test]
    fn a_command_is_owed_from_an_edit_until_it_has_worked() {
        let toml = "before_finish = 'make lint && make test'\non_edit = '*.c'";
        assert_eq!(debts(toml, &["a.md", "!make test"]), 0);
        assert_eq!(debts(toml, &["$make lint && make test", "a.c"]), 2);
        assert_eq!(debts(toml, &["a.c", "$make lint", "!make test"]), 1);
        assert_eq!(debts(toml, &["a.c", "$make lint test"]), 0);
        assert_eq!(debts(toml, &["a.c", "!make test", "$make lint; make test", "a.md"]), 0);
    }

    #[test]
    fn a_file_may_be_edited_before_or_after_the_others() {
        let toml = "must_edit = 'CHANGELOG.md'";
        assert_eq!(
            [&["a.c"][..], &["CHANGELOG.md", "a.c"], &["/tmp/a.c"]].map(|steps| debts(toml, steps)),
            [1, 0, 0]
        );
    }
}
