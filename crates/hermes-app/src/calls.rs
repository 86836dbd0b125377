//! Everything that the Python and Node packages can ask for. Their types are generated from this
//! list, so a binding cannot name a call, an argument or a field that does not exist.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hermes_reflect::{
    Added, Audit, Decision, Engine, Impact, Lesson, Overview, Proposal, Report, Round,
};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Failure, Surroundings, api, chat, hermes, hook, opencode, openspec, watch};

/// The arguments of a call that takes none.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Nothing {}

/// What a call takes and gives.
pub struct Signature {
    /// Its name in the bindings.
    pub verb: &'static str,
    /// The schema of its arguments.
    pub arguments: fn(&mut SchemaGenerator) -> Schema,
    /// The schema of its result.
    pub result: fn(&mut SchemaGenerator) -> Schema,
}

macro_rules! calls {
    ($($verb:literal $variant:ident($arguments:ty) -> $result:ty = $handler:path;)*) => {
        /// A call with its arguments.
        #[derive(Deserialize)]
        #[serde(tag = "verb", content = "arguments")]
        enum Call {
            $(#[serde(rename = $verb)] $variant($arguments),)*
        }

        impl Call {
            fn run(self, app: &App) -> Result<Value, Failure> {
                match self {
                    $(Self::$variant(arguments) => to_json::<$result>($handler(app, arguments)?),)*
                }
            }
        }

        /// Every call's signature.
        pub fn signatures() -> Vec<Signature> {
            vec![$(Signature {
                verb: $verb,
                arguments: SchemaGenerator::subschema_for::<$arguments>,
                result: SchemaGenerator::subschema_for::<$result>,
            }),*]
        }
    };
}

calls! {
    "reflect" Reflect(api::ReflectArguments) -> Report = api::reflect;
    "batch" Batch(api::BatchArguments) -> Report = api::batch;
    "impact" Impact(api::ImpactArguments) -> Impact = api::impact;
    "audit" Audit(api::AuditArguments) -> Audit = api::audit;
    "rounds" Rounds(api::PathArguments) -> Vec<Round> = api::rounds;
    "list" List(api::ListArguments) -> Vec<Proposal> = api::list;
    "show" Show(api::IdArguments) -> Proposal = api::show;
    "status" Status(Nothing) -> Overview = api::status;
    "lessons" Lessons(api::LessonArguments) -> Vec<Lesson> = api::lessons;
    "add" Add(api::AddArguments) -> Added = api::add;
    "edit" Edit(api::EditArguments) -> Decision = api::edit;
    "set_trigger" SetTrigger(api::TriggerArguments) -> Decision = api::set_trigger;
    "approve" Approve(api::ApproveArguments) -> Decision = api::approve;
    "reject" Reject(api::RejectArguments) -> Decision = api::reject;
    "rate" Rate(api::RateArguments) -> Decision = api::rate;
    "merge" Merge(api::MergeArguments) -> Decision = api::merge;
    "retire" Retire(api::RetireArguments) -> Decision = api::retire;
    "retire_all" RetireAll(Nothing) -> Decision = api::retire_all;
    "undo" Undo(api::UndoArguments) -> Decision = api::undo;

    "chat.notify" Notify(chat::Notification) -> bool = chat::notify;
    "chat.hook" Hook(hook::PluginEvent) -> hook::Answer = hook::in_plugin;
    "chat.learn" Learn(watch::OfHost) -> watch::Learned = watch::in_plugin;

    "hermes.deep_think_plugin" HermesThinkPlugin(Nothing) -> Option<hermes::ThinkPlugin> = hermes::think_plugin;
    "hermes.reflect_plugin" HermesReflectPlugin(Nothing) -> Option<hermes::ReflectPlugin> = hermes::reflect_plugin;
    "hermes.add_section" HermesAddSection(hermes::Addition) -> Value = hermes::add_section;
    "hermes.is_owner" HermesIsOwner(hermes::Asker) -> bool = hermes::is_owner;
    "hermes.prepare" HermesPrepare(hermes::Asker) -> hermes::Reflection = hermes::prepare;
    "hermes.reflect" HermesReflect(hermes::Reflection) -> chat::Notice = hermes::reflect;
    "hermes.weekly" HermesWeekly(Nothing) -> Option<chat::Notice> = hermes::weekly;
    "hermes.waiting" HermesWaiting(Nothing) -> Option<chat::Notice> = chat::waiting;
    "hermes.review" HermesReview(hermes::TypedCommand) -> String = hermes::review;
    "hermes.proposals" HermesProposals(hermes::ToolInput) -> String = hermes::proposals;

    "opencode.setup" OpenCodeSetup(Nothing) -> opencode::Setup = opencode::setup;
    "opencode.model" OpenCodeModel(Nothing) -> Option<opencode::ModelChoice> = opencode::model;
    "opencode.think" OpenCodeThink(opencode::ToolCall) -> String = opencode::think;
    "opencode.reflect" OpenCodeReflect(opencode::InSession) -> chat::Notice = opencode::reflect;
    "opencode.weekly" OpenCodeWeekly(Nothing) -> Option<chat::Notice> = opencode::weekly;
    "opencode.waiting" OpenCodeWaiting(Nothing) -> Option<chat::Notice> = opencode::waiting;
    "opencode.review" OpenCodeReview(opencode::ReviewCommand) -> String = opencode::review;
    "opencode.proposals" OpenCodeProposals(opencode::ToolCall) -> String = opencode::proposals;

    "openspec.plugin" OpenSpecPlugin(Nothing) -> Option<openspec::OpenSpecPlugin> = openspec::plugin;
    "openspec.has_cli" OpenSpecHasCli(Nothing) -> bool = openspec::has_cli;
    "openspec.call" OpenSpecCall(openspec::OpenSpecCall) -> Value = openspec::call;
}

/// What one call works with. The engine is made on first use, so that a broken `config.toml` fails
/// only the calls that need it.
pub(crate) struct App<'a> {
    pub surroundings: &'a Surroundings,
    engine: OnceCell<Result<Engine, Failure>>,
}

impl<'a> App<'a> {
    pub fn new(surroundings: &'a Surroundings) -> Self {
        Self { surroundings, engine: OnceCell::new() }
    }

    pub fn engine(&self) -> Result<&Engine, Failure> {
        let make = || Ok(self.surroundings.engine(self.surroundings.settings()?));
        self.engine.get_or_init(make).as_ref().map_err(Clone::clone)
    }

    pub fn take_notices(&self) -> Vec<String> {
        self.engine.get().into_iter().flatten().flat_map(Engine::take_notices).collect()
    }
}

/// What a call gives back to a binding.
#[derive(Debug, Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Answer {
    /// Its result, and what was found amiss and mended on the way.
    Done {
        value: Value,
        notices: Vec<String>,
    },
    Failed {
        failure: Failure,
    },
}

/// Carries out a call. It blocks, and turns a panic into a failure so that no host goes down.
pub fn call(verb: &str, arguments: Value, surroundings: &Surroundings) -> Answer {
    let app = App::new(surroundings);
    let outcome = catch_unwind(AssertUnwindSafe(|| parse(verb, arguments)?.run(&app)));
    match outcome.unwrap_or_else(|panic| Err(bug(&*panic))) {
        Ok(value) => Answer::Done { value, notices: app.take_notices() },
        Err(failure) => Answer::Failed { failure: failure.advising(surroundings.package) },
    }
}

fn parse(verb: &str, mut arguments: Value) -> Result<Call, Failure> {
    // `None` and `undefined` mean the same as leaving an argument out.
    if let Value::Object(fields) = &mut arguments {
        fields.retain(|_, value| !value.is_null());
    }
    serde_json::from_value(json!({"verb": verb, "arguments": arguments})).map_err(|error| {
        Failure::new("usage", format!("bad arguments: {error}"), "See the method's documentation.")
    })
}

fn to_json<T: Serialize>(value: T) -> Result<Value, Failure> {
    serde_json::to_value(value)
        .map_err(|error| Failure::new("io", error.to_string(), "Use paths that are valid Unicode."))
}

fn bug(panic: &(dyn std::any::Any + Send)) -> Failure {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    let hint = "Nothing is lost. Please report it, with what you ran.";
    Failure::new("internal", format!("hermes-reflect hit a bug: {cause}"), hint)
}
