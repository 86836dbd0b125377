//! A temporary home with a project in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::history::Chat;

/// The clock of every test, unless it sets another.
pub const NOW: &str = "2026-06-01";

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub variables: BTreeMap<&'static str, String>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts exit code 1 and a message with this text in it.
    #[track_caller]
    pub fn fails_with(self, message: &str) -> Self {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        assert!(self.stderr.contains(message), "{}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = if cfg!(windows) {
            folder.path().to_owned()
        } else {
            folder.path().canonicalize().unwrap()
        };
        let project = home.join("shop");
        fs::create_dir_all(project.join(".git")).unwrap();
        let variables =
            [("HOME", home.display().to_string()), ("HERMES_REFLECT_NOW", NOW.into())].into();
        Self { _folder: folder, home, project, variables }
    }

    /// A session in the project on a day of March.
    pub fn chat(&self, day: i64) -> Chat {
        Chat::new(&self.project, day)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hermes-reflect"));
        command.args(arguments).env_clear().envs(&self.variables).current_dir(&self.project);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command(arguments).output().unwrap())
    }

    /// Runs the command with a text on its standard input.
    pub fn feed(&self, arguments: &[&str], input: &str) -> Ran {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        Ran::of(child.wait_with_output().unwrap())
    }

    /// What the hook answers to an event in the project; null if it prints nothing.
    #[track_caller]
    pub fn hook(&self, host: &str, name: &str, fields: Value) -> Value {
        let mut event = json!({"hook_event_name": name, "session_id": "live", "cwd": self.project});
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let ran = self.feed(&["hook", host], &event.to_string()).ok();
        if ran.stdout.is_empty() { Value::Null } else { ran.json() }
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat()).ok().json()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> String {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.home.join(path)).unwrap()
    }

    pub fn configure(&self, toml: &str) {
        self.write(".config/hermes-reflect/config.toml", toml);
    }

    pub fn state(&self) -> PathBuf {
        self.home.join(".local/share/hermes-reflect")
    }

    /// Saves a session where Claude Code keeps them.
    pub fn save(&self, chat: &Chat) -> String {
        self.write(format!(".claude/projects/shop/{}.jsonl", chat.id), chat.claude())
    }

    pub fn pending(&self) -> Vec<Value> {
        self.json(&["list"]).as_array().unwrap().clone()
    }

    pub fn texts(&self) -> Vec<String> {
        let mut texts: Vec<_> =
            self.pending().iter().map(|p| p["text"].as_str().unwrap().trim().to_owned()).collect();
        texts.sort();
        texts
    }

    /// Stages the one proposal that these sessions hold, and gives its id.
    #[track_caller]
    pub fn stage(&self, chats: &[Chat]) -> String {
        let paths: Vec<String> = chats.iter().map(|chat| self.save(chat)).collect();
        let arguments: Vec<&str> =
            ["reflect"].into_iter().chain(paths.iter().map(String::as_str)).collect();
        let report = self.json(&arguments);
        assert_eq!(report["staged"].as_array().unwrap().len(), 1, "{report}");
        report["staged"][0].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn stage_rule(&self, day: i64, rule: &str) -> String {
        self.stage(&[self.chat(day).turn(rule)])
    }

    /// Stages a rule and approves it.
    #[track_caller]
    pub fn install_rule(&self, day: i64, rule: &str, choices: &[&str]) -> String {
        let id = self.stage_rule(day, rule);
        self.json(&[&["approve", &id], choices].concat());
        id
    }

    /// The notes of a decision, as one text.
    #[track_caller]
    pub fn notes(&self, arguments: &[&str]) -> String {
        self.json(arguments)["notes"].to_string()
    }

    /// The agents' files under the home that hold a text.
    pub fn files_with(&self, text: &str) -> Vec<String> {
        let holds = |bytes: &Option<Vec<u8>>| {
            bytes.as_ref().is_some_and(|bytes| String::from_utf8_lossy(bytes).contains(text))
        };
        let files = self.tree().into_iter().filter(|(path, bytes)| {
            holds(bytes) && path.extension().is_some_and(|end| end == "md")
        });
        files.map(|(path, _)| path.display().to_string().replace('\\', "/")).collect()
    }

    /// Reflects on a session of one turn, and gives the report.
    pub fn say(&self, day: i64, words: &str) -> Value {
        self.json(&["reflect", &self.save(&self.chat(day).turn(words))])
    }

    /// Reflects on a Codex session, and gives the report.
    pub fn reflect_on_codex(&self, chat: &Chat) -> Value {
        let path = self.write(format!(".codex/sessions/rollout-{}.jsonl", chat.id), chat.codex());
        self.json(&["reflect", &path])
    }

    /// A session in another project under the home.
    pub fn chat_in(&self, project: &str, day: i64) -> Chat {
        fs::create_dir_all(self.home.join(project).join(".git")).unwrap();
        Chat::new(&self.home.join(project), day)
    }

    /// A routine from two sessions, which the offline analysis holds back.
    pub fn hold_skill(&self) -> Value {
        let paths = [1, 2].map(|day| {
            self.save(
                &self
                    .chat(day)
                    .turn("Change the schema.")
                    .edit("schema.sql")
                    .ok("make gen")
                    .ok("make migrate"),
            )
        });
        self.json(&["reflect", &paths[0], &paths[1]]);
        self.json(&["list", "--held"])[0].take()
    }

    /// The same, made pending by the person's asking for it.
    pub fn stage_skill(&self) -> String {
        let held = self.hold_skill();
        self.run(&["add", "--to", "claude-code", "--", held["text"].as_str().unwrap()]).ok();
        held["id"].as_str().unwrap().to_owned()
    }

    /// Every file and folder under the home, except our own state, with each file's bytes.
    pub fn tree(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let walk = walkdir::WalkDir::new(&self.home)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".local");
        walk.flatten()
            .map(|entry| {
                (entry.path().strip_prefix(&self.home).unwrap().into(), fs::read(entry.path()).ok())
            })
            .collect()
    }

    /// Whether any of our own files holds this text.
    pub fn stores(&self, text: &str) -> bool {
        let files = walkdir::WalkDir::new(self.state())
            .into_iter()
            .flatten()
            .filter_map(|entry| fs::read(entry.path()).ok());
        files.into_iter().any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }
}

/// The strings in one field of each element.
pub fn field(elements: &Value, name: &str) -> Vec<String> {
    elements
        .as_array()
        .unwrap()
        .iter()
        .map(|element| element[name].as_str().unwrap().to_owned())
        .collect()
}
