//! A program written against the first release. It only grows: if it stops compiling, users'
//! programs do too.
#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking")]

use std::fmt::{Debug, Display};
use std::fs;
use std::hash::Hash;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use hermes_reflect::*;
use serde::Serialize;

/// Compiles only while a type has these public fields, of these types.
macro_rules! fields {
    ($($type:ty { $($field:ident: $kind:ty),* $(,)? })*) => {
        $(let _ = |value: $type| { $(let _: &$kind = &value.$field;)* };)*
    };
}

type Outcomes<T> = Result<T, Error>;
type Paths = Vec<PathBuf>;
type Texts = Vec<String>;
type Time = Option<Timestamp>;

#[test]
fn structs_keep_their_fields() {
    fields! {
        Approval { hosts: Vec<Host>, scope: Option<Scope>, directory: Option<PathBuf>, force: bool, keep_both: bool }
        Call { name: String, outcome: Outcome }
        Conflict { text: String, path: Option<PathBuf> }
        Decision { action: String, ids: Texts, written: Paths, notes: Texts }
        Dropped { title: String, reason: String }
        Evidence { session: String, speaker: Speaker, quote: String, host: Host, time: Time }
        Impact {
            lessons: Vec<LessonImpact>, skills: Vec<SkillUse>, rule_tokens: u64, rule_budget: u64,
            advice: Texts, warnings: Texts,
        }
        Learned { id: String, kind: Kind, title: String, status: Status }
        LessonImpact {
            id: String, kind: Kind, title: String, approved: Timestamp, tokens: u64,
            recurrence: Option<Recurrence>,
        }
        ModelSettings {
            provider: Option<ProviderKind>, name: Option<String>, base_url: Option<String>,
            command: Option<String>, api_key_env: Option<String>, timeout_seconds: Option<u64>,
            concurrency: Option<usize>,
        }
        Overview {
            pending: usize, stale: usize, waiting: usize, approved: usize, rejected: usize,
            nominations: usize, runs: Vec<Run>, sessions: Vec<SessionLessons>, next_batch: Time,
        }
        Period { occurrences: u32, chances: u32, first: Time, last: Time }
        Progress { stage: &'static str, done: usize, total: usize }
        Prompt { system: String, user: String, schema: Value, max_output_tokens: u64 }
        Proposal {
            id: String, kind: Kind, title: String, status: Status, path: PathBuf, batch: String,
            scope: Scope, hosts: Vec<Host>, project: Option<PathBuf>, text: String,
            diff: Option<String>, conflict: Option<Conflict>, targets: Paths, tokens: u64,
            warnings: Texts, rating: Option<u8>, reason: Option<String>, evidence: Vec<Evidence>,
        }
        Recurrence {
            command: Option<String>, before: Period, after: Period, verdict: Option<Verdict>,
            evidence: Vec<Evidence>,
        }
        Reply { text: String, finish: Finish, input_tokens: Option<u64>, output_tokens: Option<u64> }
        Report {
            sessions: usize, unchanged: usize, too_recent: usize, rounds: RoundCounts,
            model: Spending, staged: Texts, updated: Texts, waiting: usize, unextracted: usize,
            dropped: Vec<Dropped>, skipped: Vec<Skipped>, warnings: Texts, failures: Texts,
            interrupted: bool, prompts: Option<Vec<Prompt>>, estimated_tokens: Option<u64>,
        }
        Request {
            paths: Paths, hosts: Vec<Host>, project: Option<PathBuf>, session: Option<String>,
            session_directory: Option<PathBuf>, since: Time, idle_hours: Option<u32>, offline: bool,
            budget: Option<u64>, dry_run: bool, cancel: CancellationToken,
            progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
        }
        Round {
            host: Host, session: String, time: Time, user: Option<String>, asides: Texts,
            tools: Vec<Call>, score: f64,
        }
        RoundCounts { total: usize, new: usize, deferred: usize }
        Run {
            time: Timestamp, command: String, model: Option<String>, rounds: usize, calls: u64,
            input_tokens: u64, output_tokens: u64, estimated: bool, proposals: usize,
        }
        SessionLessons { host: Host, session: String, lessons: Vec<Learned> }
        Settings { home: PathBuf, model: ModelSettings, fixed_time: Time }
        SkillUse {
            name: String, path: PathBuf, id: Option<String>, loads: u32, last_loaded: Time,
            unused: bool, tokens: u64,
        }
        Skipped { path: PathBuf, reason: String }
        Spending { name: Option<String>, calls: u64, input_tokens: u64, output_tokens: u64, estimated: bool }
    }
    assert!(!Approval::default().force && Request::for_paths(["a"]).paths == [Path::new("a")]);
}

#[test]
fn enums_keep_their_members_and_names() {
    fn names<T: Serialize + Copy + Eq + Debug>(members: &[T]) -> String {
        serde_json::to_string(members).unwrap().replace('"', "")
    }
    fn is_a_name<T: FromStr<Err = UnknownName> + Display>() {}
    fn is_a_key<T: Ord + Hash>() {}
    let _ = (is_a_name::<Host>, is_a_name::<Scope>, is_a_key::<Host>, Host::name, Kind::is_skill);
    let _ = (Status::is_staged, Finish::Complete, Finish::CutOff, Finish::Refused, Finish::Unknown);
    let _ = [ProviderKind::OpenAi, ProviderKind::Anthropic, ProviderKind::Command];
    let _ = [ProviderError::Setup, ProviderError::ContextOverflow, ProviderError::Unavailable];

    assert_eq!(Host::ALL[..4], [Host::OpenCode, Host::Hermes, Host::ClaudeCode, Host::Codex]);
    assert_eq!(names(&Host::ALL[..4]), "[opencode,hermes,claude-code,codex]");
    assert_eq!(Scope::ALL, [Scope::Project, Scope::Local, Scope::User]);
    assert_eq!(names(Scope::ALL), "[project,local,user]");
    let kinds = [Kind::Workflow, Kind::Domain, Kind::Context, Kind::Principle];
    assert_eq!(names(&kinds), "[workflow,domain,context,principle]");
    let speakers = [Speaker::User, Speaker::Pasted, Speaker::Assistant, Speaker::Tool];
    assert_eq!(names(&speakers), "[user,pasted,assistant,tool]");
    let outcomes = [Outcome::Ok, Outcome::Failed, Outcome::Rejected, Outcome::Unknown];
    assert_eq!(names(&outcomes), "[ok,failed,rejected,unknown]");
    let verdicts = [Verdict::Held, Verdict::Reduced, Verdict::Violated];
    assert_eq!(names(&verdicts), "[held,reduced,violated]");
    use Status::*;
    let statuses =
        [Pending, Stale, Waiting, Approved, Rejected, Dismissed, Merged, Superseded, Retired];
    assert_eq!(
        names(&statuses),
        "[pending,stale,waiting,approved,rejected,dismissed,merged,superseded,retired]"
    );
    assert_eq!(format!("{Stale} {} {}", Kind::Domain, Speaker::Tool), "stale domain tool");
}

struct Offline;

#[async_trait]
impl Provider for Offline {
    fn name(&self) -> String {
        "offline".into()
    }

    async fn complete(&self, _: &Prompt) -> Result<Reply, ProviderError> {
        Err(ProviderError::Failed("no model".into()))
    }
}

impl HostDb for Offline {
    fn query(&self, _: &Path, _: &str, _: &[Value]) -> Result<Vec<Vec<Value>>, DriverError> {
        Err("no driver".into())
    }
}

fn engine_in(home: &Path) -> Outcomes<Engine> {
    Ok(Engine::new(Settings::from_variables([("HOME", home)], home)?))
}

#[test]
#[allow(clippy::type_complexity, reason = "the types are what is tested")]
fn the_engine_keeps_its_methods() {
    fn is_shared<T: Send + Sync + Debug>() {}
    let _ = (is_shared::<Engine>, is_shared::<Error>, is_shared::<Settings>, is_shared::<Request>);
    let _: [fn(&Engine, &Request) -> Outcomes<Report>; 2] = [Engine::reflect, Engine::batch];
    let _: [fn(&Engine) -> Outcomes<Vec<Proposal>>; 2] = [Engine::list, Engine::list_all];
    let _: fn(&Engine, &str) -> Outcomes<Proposal> = Engine::show;
    let _: fn(&Engine, &str, &Approval) -> Outcomes<Proposal> = Engine::preview;
    let _: fn(&Engine, &[String], &Approval) -> Outcomes<Decision> = Engine::approve;
    let _: fn(&Engine, &[String], Option<&str>) -> Outcomes<Decision> = Engine::reject;
    let _: fn(&Engine, &str, u8) -> Outcomes<Decision> = Engine::rate;
    let _: fn(&Engine, &[String]) -> Outcomes<Decision> = Engine::merge;
    let _: fn(&Engine, &str) -> Outcomes<Decision> = Engine::retire;
    let _: fn(&Engine, Option<&str>) -> Outcomes<Decision> = Engine::undo;
    let _: fn(&Engine) -> Outcomes<Overview> = Engine::status;
    let _: fn(&Engine, &Request) -> Outcomes<Impact> = Engine::impact;
    let _: fn(&Engine, Host) -> Outcomes<bool> = Engine::is_batch_due;
    let _: fn(&Engine, Host, &Request) -> Outcomes<Option<Report>> = Engine::batch_if_due;
    let _: fn(&Engine) -> Texts = Engine::take_notices;
    let _: [fn(&Error) -> &'static str; 2] = [Error::code, Error::hint];
    let _: (Prompt, Reply) = (Prompt::new("system", "user", Value::Null, 1), Reply::new("text"));

    let home = tempfile::tempdir().unwrap();
    let engine = engine_in(home.path()).unwrap();
    let engine = engine.with_provider(Arc::new(Offline)).with_host_db(Arc::new(Offline));
    let settings: &Settings = engine.settings();
    let _: (&Path, Timestamp) = (settings.config_file(), settings.now());
    assert!(!settings.model.names_model());
    let report: Report = engine.rounds(&[], |_: Round| ControlFlow::Continue(()));
    assert_eq!(report.rounds, RoundCounts::default());
}

#[test]
fn failures_keep_their_codes() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    let engine = engine_in(home).unwrap();
    let history = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/history");
    engine.reflect(&Request::for_paths([history])).unwrap();
    let is_team_rule = |p: &Proposal| !p.kind.is_skill() && p.scope == Scope::Project;
    let rule = engine.list().unwrap().into_iter().find(is_team_rule).unwrap();
    let mut here = Approval::default();
    (here.hosts, here.directory) = (vec![Host::Codex], Some(home.to_owned()));
    let approve = |approval: &Approval| engine.approve(&[&rule.id], approval).unwrap_err().code();

    assert_eq!(engine.rate(&rule.id, 9).unwrap_err().code(), "usage");
    assert_eq!(engine.show("none").unwrap_err().code(), "not_found");
    assert_eq!(engine.retire(&rule.id).unwrap_err().code(), "wrong_status");
    assert_eq!(approve(&Approval::default()), "no_target");
    fs::write(home.join("AGENTS.md"), "<!-- hermes-reflect:begin -->\n").unwrap();
    assert_eq!(approve(&here), "file_conflict");
    fs::write(&rule.path, "Run !`date`.").unwrap();
    assert_eq!(approve(&here), "unfit_text");

    let mut settings = engine.settings().clone();
    (settings.model.name, settings.model.base_url) = (Some("m".into()), Some("ftp://".into()));
    assert_eq!(Engine::new(settings).batch(&Request::default()).unwrap_err().code(), "model");
    let cancelled = Request::default();
    cancelled.cancel.cancel();
    assert_eq!(engine.impact(&cancelled).unwrap_err().code(), "cancelled");

    let database = engine.settings().home.join("state.db");
    rusqlite::Connection::open(&database)
        .unwrap()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    assert_eq!(engine.list().unwrap_err().code(), "newer_format");
    fs::write(&database, "not a database").unwrap();
    assert_eq!(engine.list().unwrap_err().code(), "damaged");
    let file = home.join("AGENTS.md");
    assert_eq!(engine_in(&file).unwrap().list().unwrap_err().code(), "io");
    fs::create_dir_all(engine.settings().config_file().parent().unwrap()).unwrap();
    fs::write(engine.settings().config_file(), "budget = 'much'").unwrap();
    assert_eq!(engine_in(home).unwrap_err().code(), "config");
}
