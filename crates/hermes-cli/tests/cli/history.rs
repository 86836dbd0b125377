//! Writes one conversation the way each host stores it.

use std::path::Path;

use rusqlite::{Connection, params};
use serde_json::{Value, json};

/// 2026-03-01, 09:00 UTC.
const MARCH: i64 = 1_772_355_600_000;
const DAY: i64 = 86_400_000;

#[derive(Debug, Clone)]
enum Step {
    Shell { command: String, exit: i32, output: String },
    Edit(String),
    Skill(String),
}

#[derive(Debug, Clone)]
struct Turn {
    user: String,
    steps: Vec<Step>,
    reply: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Chat {
    pub id: String,
    directory: String,
    start: i64,
    turns: Vec<Turn>,
}

pub fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn iso(time: i64) -> String {
    jiff::Timestamp::from_millisecond(time).unwrap().to_string()
}

impl Chat {
    /// `day` counts from the first of March.
    pub fn new(directory: &Path, day: i64) -> Self {
        Self {
            id: format!("s{day}"),
            directory: directory.display().to_string(),
            start: MARCH + (day - 1) * DAY,
            turns: vec![],
        }
    }

    pub fn named(self, id: &str) -> Self {
        Self { id: id.into(), ..self }
    }

    pub fn turn(mut self, user: &str) -> Self {
        self.turns.push(Turn { user: user.into(), steps: vec![], reply: Some("Done.".into()) });
        self
    }

    /// Adds turns in which nothing is to be learned.
    pub fn chores(self, count: usize) -> Self {
        (0..count).fold(self, |chat, number| chat.turn(&format!("Work on ticket {number}.")))
    }

    pub fn reply(mut self, reply: Option<&str>) -> Self {
        self.turns.last_mut().unwrap().reply = reply.map(str::to_owned);
        self
    }

    fn step(mut self, step: Step) -> Self {
        self.turns.last_mut().unwrap().steps.push(step);
        self
    }

    pub fn ran(self, command: &str, exit: i32, output: &str) -> Self {
        self.step(Step::Shell { command: command.into(), exit, output: output.into() })
    }

    pub fn ok(self, command: &str) -> Self {
        self.ran(command, 0, "")
    }

    pub fn edit(self, path: &str) -> Self {
        self.step(Step::Edit(path.into()))
    }

    pub fn skill(self, name: &str) -> Self {
        self.step(Step::Skill(name.into()))
    }

    fn timed(&self) -> impl Iterator<Item = (i64, &Turn)> {
        (0..).map(|index| self.start + index * 60_000).zip(&self.turns)
    }

    pub fn claude(&self) -> String {
        let mut records = Vec::new();
        for (time, turn) in self.timed() {
            let mut push = |kind: &str, content: Value| {
                let uuid = format!("{}-{}", self.id, records.len());
                records.push(
                    json!({"type": kind, "uuid": uuid, "sessionId": self.id, "cwd": self.directory,
                    "timestamp": iso(time), "message": {"role": kind, "content": content}}),
                );
            };
            push("user", json!(turn.user));
            for (index, step) in turn.steps.iter().enumerate() {
                let id = format!("toolu_{time}_{index}");
                let (name, input, output, failed) = match step {
                    Step::Shell { command, exit, output } => {
                        ("Bash", json!({"command": command}), output.as_str(), *exit != 0)
                    }
                    Step::Edit(path) => ("Edit", json!({"file_path": path}), "Updated.", false),
                    Step::Skill(name) => {
                        ("Skill", json!({"skill": name}), "Launching skill", false)
                    }
                };
                push(
                    "assistant",
                    json!([{"type": "tool_use", "id": id, "name": name, "input": input}]),
                );
                push(
                    "user",
                    json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}]),
                );
            }
            if let Some(reply) = &turn.reply {
                push("assistant", json!([{"type": "text", "text": reply}]));
            }
        }
        lines(records)
    }

    pub fn codex(&self) -> String {
        let mut records = vec![
            json!({"timestamp": iso(self.start), "type": "session_meta", "payload": {"id": self.id, "cwd": self.directory}}),
        ];
        for (time, turn) in self.timed() {
            let mut push = |item: Value| {
                records
                    .push(json!({"timestamp": iso(time), "type": "response_item", "payload": item}))
            };
            push(
                json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": turn.user}]}),
            );
            for (index, step) in turn.steps.iter().enumerate() {
                let id = format!("call_{time}_{index}");
                let (name, input, exit, output) = match step {
                    Step::Shell { command, exit, output } => (
                        "exec_command",
                        json!({"cmd": command}).to_string(),
                        *exit,
                        output.as_str(),
                    ),
                    Step::Edit(path) => {
                        ("apply_patch", format!("*** Update File: {path}\n"), 0, "")
                    }
                    Step::Skill(name) => (
                        "exec_command",
                        json!({"cmd": format!("cat skills/{name}/SKILL.md")}).to_string(),
                        0,
                        "",
                    ),
                };
                push(
                    json!({"type": "function_call", "name": name, "call_id": id, "arguments": input}),
                );
                push(
                    json!({"type": "function_call_output", "call_id": id, "output": format!("Exit code: {exit}\nOutput:\n{output}")}),
                );
            }
            if let Some(reply) = &turn.reply {
                push(
                    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}),
                );
            }
        }
        lines(records)
    }

    /// The messages of OpenCode 1.x, each with its parts.
    fn opencode_messages(&self) -> Vec<Value> {
        let tool = |step: &Step| {
            let (tool, input, exit, output) = match step {
                Step::Shell { command, exit, output } => {
                    ("bash", json!({"command": command}), *exit, output.as_str())
                }
                Step::Edit(path) => ("edit", json!({"filePath": path}), 0, ""),
                Step::Skill(name) => ("skill", json!({"name": name}), 0, ""),
            };
            json!({"type": "tool", "tool": tool, "state": {"status": "completed", "input": input, "output": output, "metadata": {"exit": exit}}})
        };
        let messages = self.timed().flat_map(|(time, turn)| {
            let reply = turn.reply.iter().map(|text| json!({"type": "text", "text": text}));
            let info = |role, time: i64, finish| json!({"id": format!("{}-{time}", self.id), "role": role, "time": {"created": time}, "finish": finish});
            [
                json!({"info": info("user", time, None), "parts": [{"type": "text", "text": turn.user}]}),
                json!({"info": info("assistant", time + 1, turn.reply.as_ref().map(|_| "stop")),
                    "parts": turn.steps.iter().map(tool).chain(reply).collect::<Vec<_>>()}),
            ]
        });
        messages.collect()
    }

    pub fn opencode(&self) -> String {
        format!(
            "{:#}\n",
            json!({"info": {"id": self.id, "directory": self.directory}, "messages": self.opencode_messages()})
        )
    }

    pub fn add_to_opencode(&self, path: &Path) -> Connection {
        let db = open(path, "CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, parent_id, directory, title, metadata, revert, time_updated);
            CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id, data);
            CREATE TABLE IF NOT EXISTS credential (value)");
        db.execute(
            "REPLACE INTO session (id, directory, time_updated) VALUES (?, ?, ?)",
            params![self.id, self.directory, self.start],
        )
        .unwrap();
        for message in self.opencode_messages() {
            let (info, id) = (&message["info"], message["info"]["id"].as_str());
            db.execute(
                "REPLACE INTO message VALUES (?, ?, ?, ?)",
                params![id, self.id, info["time"]["created"].as_i64(), info.to_string()],
            )
            .unwrap();
            for (index, part) in message["parts"].as_array().unwrap().iter().enumerate() {
                db.execute(
                    "REPLACE INTO part VALUES (?, ?, ?)",
                    params![format!("{id:?}-{index:03}"), id, part.to_string()],
                )
                .unwrap();
            }
        }
        db
    }

    /// Adds the session to the tables of OpenCode 2.x.
    pub fn add_to_opencode_2(&self, path: &Path) {
        let db = open(
            path,
            "CREATE TABLE IF NOT EXISTS session_v2 (id TEXT PRIMARY KEY, directory, time_updated);
            CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, data)",
        );
        db.execute(
            "INSERT INTO session_v2 VALUES (?, ?, ?)",
            params![self.id, self.directory, self.start],
        )
        .unwrap();
        for (seq, message) in (0..).zip(self.opencode_messages()) {
            let (info, parts) = (&message["info"], &message["parts"]);
            let data = match info["role"].as_str() {
                Some("user") => json!({"time": info["time"], "text": parts[0]["text"]}),
                _ => json!({"time": info["time"], "finish": info["finish"], "content": parts}),
            };
            let row =
                params![info["id"].as_str(), self.id, info["role"].as_str(), seq, data.to_string()];
            db.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?)", row).unwrap();
        }
    }

    /// Writes the JSON folders of OpenCode before 1.2.
    pub fn add_to_opencode_folders(&self, storage: &Path) {
        let write = |path: String, value: &Value| {
            std::fs::create_dir_all(storage.join(&path).parent().unwrap()).unwrap();
            std::fs::write(storage.join(path), value.to_string()).unwrap();
        };
        write(
            format!("session/project/{}.json", self.id),
            &json!({"id": self.id, "directory": self.directory}),
        );
        for message in self.opencode_messages() {
            let id = message["info"]["id"].as_str().unwrap();
            write(format!("message/{}/{id}.json", self.id), &message["info"]);
            for (index, part) in message["parts"].as_array().unwrap().iter().enumerate() {
                write(format!("part/{id}/{index:03}.json"), part);
            }
        }
    }

    fn hermes_rows(&self) -> Vec<Value> {
        let mut rows = Vec::new();
        for (time, turn) in self.timed() {
            let seconds = time / 1000;
            rows.push(json!({"role": "user", "content": turn.user, "timestamp": seconds}));
            for (index, step) in turn.steps.iter().enumerate() {
                let id = format!("call_{time}_{index}");
                let (name, input, result) = match step {
                    Step::Shell { command, exit, output } => (
                        "terminal",
                        json!({"command": command}),
                        json!({"output": output, "exit_code": exit, "error": null}),
                    ),
                    Step::Edit(path) => ("patch", json!({"path": path}), json!({"success": true})),
                    Step::Skill(name) => {
                        ("skill_view", json!({"name": name}), json!({"success": true}))
                    }
                };
                let calls =
                    json!([{"id": id, "function": {"name": name, "arguments": input.to_string()}}]);
                rows.push(
                    json!({"role": "assistant", "tool_calls": calls, "timestamp": seconds + 1}),
                );
                rows.push(json!({"role": "tool", "tool_call_id": id, "tool_name": name, "content": result.to_string(), "timestamp": seconds + 1}));
            }
            rows.extend(turn.reply.iter().map(
                |reply| json!({"role": "assistant", "content": reply, "timestamp": seconds + 2}),
            ));
        }
        rows
    }

    pub fn hermes(&self) -> String {
        lines([
            json!({"id": self.id, "source": "cli", "started_at": self.start / 1000, "cwd": self.directory, "messages": self.hermes_rows()}),
        ])
    }

    pub fn add_to_hermes(&self, path: &Path) -> Connection {
        let db = open(path, "CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, source, user_id, chat_type, model_config, parent_session_id, started_at, cwd);
            CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, tool_call_id, tool_name,
                timestamp, active DEFAULT 1, compacted DEFAULT 0)");
        db.execute(
            "INSERT INTO sessions (id, source, started_at, cwd) VALUES (?, 'cli', ?, ?)",
            params![self.id, self.start / 1000, self.directory],
        )
        .unwrap();
        let sql = "INSERT INTO messages (session_id, role, content, tool_calls, tool_call_id, tool_name, timestamp)
            SELECT ?, value ->> 'role', value ->> 'content', value ->> 'tool_calls', value ->> 'tool_call_id', value ->> 'tool_name', value ->> 'timestamp'
            FROM json_each(?)";
        db.execute(sql, params![self.id, Value::from(self.hermes_rows()).to_string()]).unwrap();
        db
    }
}

fn open(path: &Path, schema: &str) -> Connection {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let db = Connection::open(path).unwrap();
    db.execute_batch(&format!("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {schema}"))
        .unwrap();
    db
}
