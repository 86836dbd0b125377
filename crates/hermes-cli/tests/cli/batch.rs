//! Finding a whole history, choosing from it, and learning across it.

use std::path::Path;
use std::sync::{Arc, Mutex};

use hermes_reflect::{DriverError, Engine, Host, HostDb, Request, Settings};
use serde_json::{Value, json};

use crate::history::Chat;
use crate::sandbox::{Sandbox, field};
use crate::scripted::{Model, lessons};

const OPENCODE: &str = ".local/share/opencode/opencode.db";

fn engine(sandbox: &Sandbox, now: &str) -> Engine {
    let mut settings =
        Settings::from_variables(sandbox.variables.clone(), &sandbox.project).unwrap();
    settings.fixed_time = Some(format!("{now}T00:00:00Z").parse().unwrap());
    Engine::new(settings)
}

#[test]
fn a_history_over_four_hosts_gives_each_lesson_once() {
    let sandbox = Sandbox::new();
    let first = sandbox
        .chat(1)
        .turn("Money is integer cents, please.")
        .turn("Indent with tabs.")
        .turn("Make the button green.");
    sandbox.save(&first);
    sandbox.save(&first.named("t1"));
    let codex = sandbox
        .chat(9)
        .turn("Keep the amounts in integer cents.")
        .turn("Put the changelog entry first.");
    sandbox.write(
        ".codex/archived_sessions/rollout-9.jsonl.zst",
        zstd::encode_all(codex.codex().as_bytes(), 1).unwrap(),
    );
    let _writing = sandbox
        .chat(20)
        .turn("Prices are integer cents here!")
        .add_to_opencode(&sandbox.home.join(OPENCODE));
    sandbox
        .chat(30)
        .turn("Indent with spaces, not tabs, after all.")
        .add_to_hermes(&sandbox.home.join(".hermes/profiles/work/state.db"));
    let model = Model::new(|asked| match asked.is_scan() {
        true => asked.nominate(&[
            ("Money is", "correction", "money as cents"),
            ("the amounts", "remark", "cents for money"),
            ("Prices are", "statement", "money in cents"),
            ("Indent with", "statement", "indentation"),
            ("button green", "remark", "button colour"),
            ("changelog entry", "remark", "changelog order"),
        ]),
        false => lessons([
            asked.lesson("principle", "Keep money in integer cents.", &["integer cents"]),
            asked.lesson("principle", "Indent with spaces.", &["Indent with spaces"]),
            if asked.user.contains("Subject: changelog") {
                let mut unsure = asked.lesson(
                    "principle",
                    "Write the changelog entry first.",
                    &["changelog entry"],
                );
                unsure["hold"] = json!("it was said once");
                unsure
            } else {
                Value::Null
            },
        ]),
    });

    assert_eq!(
        model.batch(&sandbox, &[]).ok().json()["rounds"],
        json!({"total": 10, "new": 7, "deferred": 0})
    );
    assert_eq!(sandbox.texts(), ["Indent with spaces.", "Keep money in integer cents."]);
    let cents = sandbox.pending().remove(0);
    assert_eq!(
        (field(&cents["evidence"], "session"), &cents["hosts"]),
        (
            vec!["s1".into(), "s9".into(), "s20".into()],
            &json!(["opencode", "claude-code", "codex"])
        )
    );
    assert!(model.asked().iter().any(|asked| !asked.is_scan()
        && asked.user.contains("with tabs")
        && asked.user.contains("with spaces")));
    assert_eq!(model.batch(&sandbox, &[]).ok().json()["model"]["calls"], 0);

    // Weeks later the host has deleted the first sighting of a remark, and a rejected lesson returns.
    sandbox.json(&["reject", cents["id"].as_str().unwrap(), "--reason", "we moved to decimals"]);
    std::fs::remove_dir_all(sandbox.home.join(".codex")).unwrap();
    sandbox.save(
        &sandbox.chat(60).turn("Money is integer cents.").turn("Start with the changelog entry."),
    );
    let report = model.batch(&sandbox, &[]).ok().json();
    assert!(field(&report["dropped"], "reason")[0].starts_with("rejected before"));
    assert!(
        model.asked().iter().any(|asked| asked.user.contains("(rejected; we moved to decimals)"))
    );
    assert_eq!(sandbox.texts(), ["Indent with spaces.", "Write the changelog entry first."]);
    assert_eq!(field(&sandbox.pending()[0]["evidence"], "session"), ["s9", "s60"]);
}

#[test]
fn sessions_are_chosen_by_idleness_host_project_and_time() {
    let mut sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).chores(1));
    sandbox.save(&Chat::new(&sandbox.project.join("src"), 80).chores(1));
    sandbox.save(&sandbox.chat(92).chores(1));
    sandbox.save(&Chat::new(&sandbox.home.join("client/app"), 81).chores(1));
    sandbox.write("elsewhere/sessions/2026/rollout.jsonl", sandbox.chat(4).chores(1).codex());
    sandbox.variables.insert("CODEX_HOME", "~/elsewhere".into());
    let sessions = |arguments: &[&str]| sandbox.json(arguments)["sessions"].as_u64().unwrap();

    assert!(
        sandbox.run(&["batch"]).ok().stderr.contains("1 session as too recent; `--idle-hours 0`")
    );
    assert_eq!(sessions(&["batch"]), 4);
    assert_eq!(sessions(&["batch", "--idle-hours", "0"]), 5);
    assert_eq!(sessions(&["batch", "--host", "codex"]), 1);
    assert_eq!(sessions(&["batch", "--project", "."]), 3);
    assert_eq!(sessions(&["batch", "--since", "30d"]), 2);
    assert_eq!(sessions(&["reflect"]), 2);
    sandbox.configure("[batch]\nexclude = [\"~/client\"]");
    assert_eq!(sessions(&["batch"]), 3);
}

#[test]
fn a_project_that_is_no_folder_is_pointed_out_and_its_history_still_read() {
    let sandbox = Sandbox::new();
    sandbox.save(&Chat::new(&sandbox.home.join("gone"), 1).chores(1));
    let gone = sandbox.home.join("gone").to_string_lossy().into_owned();
    for command in ["reflect", "batch", "impact"] {
        let warns = |folder| {
            sandbox.run(&[command, "--project", folder]).ok().stderr.contains("is not a folder")
        };
        assert!(warns(&gone) && !warns("."), "{command}");
    }
    assert_eq!(sandbox.json(&["batch", "--project", &gone])["sessions"], 1);
}

#[test]
fn agents_strangers_and_our_own_sessions_teach_no_rules() {
    let sandbox = Sandbox::new();
    let (opencode, hermes) = (sandbox.home.join(OPENCODE), sandbox.home.join(".hermes/state.db"));
    let set = |db: rusqlite::Connection, table: &str, day: i64, columns: &str| {
        db.execute(&format!("UPDATE {table} SET {columns} WHERE id = 's{day}'"), []).unwrap()
    };
    let said = |day, word: &str| sandbox.chat(day).turn(&format!("Always use {word}."));
    set(said(1, "alpha").add_to_opencode(&opencode), "session", 1, "title = 'Cart#reflect'");
    set(said(2, "beta").add_to_opencode(&opencode), "session", 2, "parent_id = 's1'");
    set(said(3, "gamma").add_to_opencode(&opencode), "session", 3, "parent_id = 'main'");
    set(said(4, "delta").add_to_hermes(&hermes), "sessions", 4, "source = 'subagent'");
    set(
        said(5, "epsilon").add_to_hermes(&hermes),
        "sessions",
        5,
        "source = 'telegram', user_id = '7', chat_type = 'dm'",
    );
    set(
        said(6, "zeta").add_to_hermes(&hermes),
        "sessions",
        6,
        "source = 'telegram', user_id = '7', chat_type = 'group'",
    );
    set(
        said(7, "eta").add_to_hermes(&hermes),
        "sessions",
        7,
        "source = 'telegram', user_id = '8', chat_type = 'dm'",
    );

    assert_eq!(sandbox.json(&["batch"])["sessions"], 2);
    assert!(sandbox.pending().is_empty());
    sandbox.configure("[hermes]\nowners = [\"telegram:7\"]");
    sandbox.json(&["batch"]);
    assert_eq!(sandbox.texts(), ["Always use epsilon."]);
}

#[test]
fn a_database_session_is_read_again_only_when_it_has_changed() {
    let sandbox = Sandbox::new();
    let (chat, path) = (sandbox.chat(1).chores(40), sandbox.home.join(OPENCODE));
    chat.add_to_opencode(&path);
    assert_eq!(sandbox.json(&["batch"])["rounds"]["new"], 40);
    assert_eq!(sandbox.json(&["batch"])["unchanged"], 1);
    chat.turn("More.").add_to_opencode(&path);
    assert_eq!(sandbox.json(&["batch"])["rounds"]["new"], 1);
}

#[test]
fn a_lent_driver_is_the_only_way_into_a_database() {
    struct Recording(rusqlite::Result<Mutex<rusqlite::Connection>>, Mutex<String>);
    impl HostDb for Recording {
        fn query(
            &self,
            _: &Path,
            sql: &str,
            parameters: &[Value],
        ) -> Result<Vec<Vec<Value>>, DriverError> {
            use rusqlite::types::Value as Sql;
            self.1.lock().unwrap().push_str(sql);
            let db = self.0.as_ref().unwrap().lock().unwrap();
            let mut statement = db.prepare(sql).unwrap();
            let (columns, bound) = (
                statement.column_count(),
                parameters.iter().map(|p| {
                    p.as_i64().map_or_else(|| Sql::Text(p.as_str().unwrap().into()), Sql::Integer)
                }),
            );
            let cell = |value| match value {
                Sql::Integer(number) => json!(number),
                Sql::Text(text) => json!(text),
                _ => Value::Null,
            };
            let rows = statement.query_map(rusqlite::params_from_iter(bound), |row| {
                (0..columns).map(|at| row.get(at).map(cell)).collect()
            });
            Ok(rows.unwrap().map(Result::unwrap).collect())
        }
    }
    let sandbox = Sandbox::new();
    let driver = Arc::new(Recording(
        Ok(Mutex::new(sandbox.chat(1).chores(2).add_to_opencode(&sandbox.home.join("real.db")))),
        Mutex::default(),
    ));
    // Opened directly, this file would be no database.
    let decoy = sandbox.write("decoy", "only the driver knows");
    let report = engine(&sandbox, "2026-06-01")
        .with_host_db(driver.clone())
        .reflect(&Request::for_paths([decoy]))
        .unwrap();
    assert_eq!(report.rounds.total, 2);
    assert!(!driver.1.lock().unwrap().contains("credential"));
}

#[test]
fn the_weekly_batch_starts_after_a_week_and_runs_in_one_process() {
    let sandbox = Sandbox::new();
    sandbox.chat(1).chores(1).add_to_opencode(&sandbox.home.join(OPENCODE));
    sandbox.save(&sandbox.chat(2).chores(1));
    let weekly = |now| {
        engine(&sandbox, now)
            .batch_if_due(Host::OpenCode, &Request::default())
            .unwrap()
            .map(|report| report.sessions)
    };
    assert_eq!((weekly("2026-06-01"), weekly("2026-06-07")), (None, None));
    let ran: Vec<usize> = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| weekly("2026-06-08")))
            .into_iter()
            .filter_map(|t| t.join().unwrap())
            .collect()
    });
    assert_eq!(ran, [1]);
    assert_eq!(sandbox.json(&["status"])["next_batch"], "2026-06-15T00:00:00Z");
    sandbox.configure("[batch]\nother_hosts = true");
    assert_eq!(weekly("2026-06-15"), Some(2));
    sandbox.configure("[batch]\nweekly = false");
    assert_eq!(weekly("2026-07-15"), None);
}

#[test]
fn each_hermes_profile_has_a_week_of_its_own_and_reads_only_itself() {
    let mut sandbox = Sandbox::new();
    let homes = ["~/.hermes/profiles/work", "~/.hermes"];
    sandbox.chat(1).chores(1).add_to_hermes(&sandbox.home.join(".hermes/profiles/work/state.db"));
    for home in [".hermes", ".hermes/profiles/clone"] {
        sandbox.chat(2).chores(2).add_to_hermes(&sandbox.home.join(home).join("state.db"));
    }
    let mut weekly = |now| {
        homes.map(|home| {
            sandbox.variables.insert("HERMES_HOME", home.into());
            let report = engine(&sandbox, now).batch_if_due(Host::Hermes, &Request::default());
            report.unwrap().map(|report| report.rounds.total)
        })
    };
    assert_eq!(weekly("2026-06-01"), [None, None]);
    assert_eq!(weekly("2026-06-08"), [Some(1), Some(2)]);
}

#[test]
fn reflecting_on_a_branch_takes_in_what_it_began_with() {
    let sandbox = Sandbox::new();
    let database = sandbox.home.join(".hermes/state.db");
    sandbox.chat(1).turn("Always pin versions.").add_to_hermes(&database);
    sandbox.chat(2).turn("Always run ruff.").add_to_hermes(&database);
    let db = sandbox.chat(3).chores(1).add_to_hermes(&database);
    db.execute(r#"UPDATE sessions SET parent_session_id = 's1', model_config = '{"_branched_from": "s1"}' WHERE id = 's3'"#, []).unwrap();
    let mut request = Request::default();
    request.session = Some("s3".into());
    engine(&sandbox, "2026-06-01").reflect(&request).unwrap();
    assert_eq!(sandbox.texts(), ["Always pin versions."]);
}

#[test]
fn a_partial_or_offline_batch_does_not_put_off_the_models() {
    let sandbox = Sandbox::new();
    let next_after = |flags: &[&str]| {
        sandbox.json(&[&["batch", "--host", "codex"], flags].concat());
        sandbox.json(&["status"])["next_batch"].clone()
    };
    assert_eq!(next_after(&["--since", "1h"]), Value::Null);
    sandbox.configure("[model]\ncommand = 'true'");
    assert!(!engine(&sandbox, "2026-05-28").is_batch_due(Host::Codex).unwrap());
    assert_eq!(next_after(&["--offline"]), "2026-06-04T00:00:00Z");
    assert_eq!(next_after(&[]), "2026-06-08T00:00:00Z");
}

#[test]
fn odd_rows_in_a_database_lose_nothing_else_and_never_loop() {
    let sandbox = Sandbox::new();
    let db = sandbox.chat(1).chores(1).add_to_hermes(&sandbox.home.join(".hermes/state.db"));
    let add = "INSERT INTO sessions (id, source, started_at)";
    db.execute(&format!("{add} VALUES ('odd', 'cli', 'noon')"), []).unwrap();
    let report = sandbox.json(&["batch"]);
    assert_eq!(report["rounds"]["total"], 1);
    assert!(field(&report["skipped"], "reason")[0].contains("session \"odd\""));

    let numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 400)";
    db.execute(&format!("{numbers} {add} SELECT CAST(i AS BLOB), 'cli', 1 FROM n"), []).unwrap();
    assert!(sandbox.run(&["batch"]).stderr.contains("cannot be paged through"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_batch_notifies_when_asked() {
    use std::os::unix::fs::PermissionsExt;
    let mut sandbox = Sandbox::new();
    let program = sandbox.write("bin/notify-send", "#!/bin/sh\necho \"$3\" > \"$HOME/notice\"\n");
    std::fs::set_permissions(program, std::fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.variables.insert("PATH", sandbox.home.join("bin").display().to_string());
    sandbox.save(&sandbox.chat(1).turn("Always pin versions."));
    sandbox.json(&["batch", "--notify"]);
    assert_eq!(sandbox.read("notice"), "Staged 1 proposal from 1 new turn in 1 session.\n");
}

#[test]
fn doctor_counts_sessions_and_names_an_unknown_schema() {
    let sandbox = Sandbox::new();
    sandbox.save(&sandbox.chat(1).chores(1));
    assert_eq!(sandbox.json(&["doctor"])["hosts"][2]["sessions"], 1);
    sandbox
        .chat(2)
        .add_to_hermes(&sandbox.home.join(".hermes/state.db"))
        .execute("ALTER TABLE messages DROP content", [])
        .unwrap();
    assert!(
        sandbox
            .run(&["doctor"])
            .fails_with("1 problem")
            .stdout
            .contains("`messages` has no column `content`")
    );
    assert!(!sandbox.state().exists());
}

#[test]
fn a_waiting_subject_is_not_sent_outside_the_chosen_hosts_or_once_excluded() {
    let sandbox = Sandbox::new();
    let model = Model::new(|asked| match asked.is_scan() {
        true => asked.nominate(&[("changelog", "remark", "changelog")]),
        false => lessons([]),
    });
    sandbox.save(&Chat::new(&sandbox.home.join("client"), 1).turn("The changelog first."));
    let only_scans = Model::new(|asked| asked.nominate(&[("changelog", "remark", "changelog")]));
    assert_eq!(only_scans.batch(&sandbox, &[]).json()["unextracted"], 1);
    sandbox.write(".codex/sessions/a.jsonl", sandbox.chat(2).turn("Do the changelog.").codex());
    assert_eq!(model.batch(&sandbox, &["--host", "codex"]).ok().json()["model"]["calls"], 2);
    assert!(!model.asked()[1].user.contains("The changelog first."));
    sandbox.configure("[batch]\nexclude = [\"client\"]");
    assert_eq!(model.batch(&sandbox, &[]).ok().json()["model"]["calls"], 0);
    sandbox.configure("");
    assert_eq!(model.batch(&sandbox, &[]).ok().json()["model"]["calls"], 1);
}
