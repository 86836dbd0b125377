//! Writes the packages' types and the plugin's files from Rust, and fails when the files are out of date.
//!
//! `UPDATE_DOCS=1 cargo test --workspace generated` rewrites them.

use std::path::Path;

use hermes_app::{Signature, signatures};
use hermes_core::hosts::{Change, Connecting, agent};
use hermes_reflect::internal::{OsDisk, host_folders};
use hermes_reflect::{Host, Prompt, Reply, Settings};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use crate::languages::{Language, Python, TypeScript};

pub type Definitions = Map<String, Value>;

/// A call's verb, and the schemas of its arguments and result.
pub type Call = (&'static str, Value, Value);

struct Generators {
    given: SchemaGenerator,
    returned: SchemaGenerator,
}

impl Generators {
    fn new() -> Self {
        let settings = SchemaSettings::draft2020_12;
        Self {
            given: settings().for_deserialize().into_generator(),
            returned: settings().for_serialize().into_generator(),
        }
    }

    fn call(&mut self, call: &Signature) -> Call {
        let arguments = (call.arguments)(&mut self.given).to_value();
        (call.verb, arguments, (call.result)(&mut self.returned).to_value())
    }

    fn definitions(&self) -> Definitions {
        let mut returned = self.returned.definitions().clone();
        returned.values_mut().for_each(left_out_is_not_null);
        self.given.definitions().clone().into_iter().chain(returned).collect()
    }
}

/// A result's field is either left out or null, never both.
fn left_out_is_not_null(definition: &mut Value) {
    let required = definition["required"].as_array().cloned().unwrap_or_default();
    let fields = definition.get_mut("properties").and_then(Value::as_object_mut);
    for (name, field) in fields.into_iter().flatten() {
        if let Some(Value::Array(types)) = field.get_mut("type") {
            types.retain(|kind| kind != "null" || required.contains(&name.as_str().into()));
        }
    }
}

/// What the packages export: the results of the engine's calls, and what a model takes and gives.
fn public_types() -> Definitions {
    let mut generators = Generators::new();
    for call in signatures().iter().filter(|call| !call.verb.contains('.')) {
        (call.result)(&mut generators.returned);
    }
    generators.returned.subschema_for::<Prompt>();
    generators.given.subschema_for::<Reply>();
    generators.definitions()
}

fn assert_current(language: &dyn Language, hosts: &[&str], [types_file, calls_file]: [&str; 2]) {
    let (public, mut generators) = (public_types(), Generators::new());
    let mut calls = signatures();
    calls.retain(|call| call.verb.split_once('.').is_none_or(|(host, _)| hosts.contains(&host)));
    let calls: Vec<Call> = calls.iter().map(|call| generators.call(call)).collect();
    let mut private = generators.definitions();
    private.retain(|name, _| !public.contains_key(name));

    let files =
        [(types_file, language.types(&public)), (calls_file, language.calls(&private, &calls))];
    for (file, text) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../bindings").join(file);
        assert_file(&path, &text);
    }
}

fn assert_file(path: &Path, text: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, text).unwrap();
    }
    let current = std::fs::read_to_string(path).unwrap_or_default() == text;
    assert!(current, "{} is out of date; run this test with UPDATE_DOCS=1", path.display());
}

#[test]
fn the_typescript_types_match_rust() {
    let files = ["node/src/generated/types.ts", "node/src/generated/calls.ts"];
    assert_current(&TypeScript, &["chat", "opencode"], files);
}

#[test]
fn the_python_types_match_rust() {
    let files = ["python/python/hermes_reflect/types.py", "python/python/hermes_reflect/_calls.py"];
    assert_current(&Python, &["chat", "hermes", "openspec"], files);
}

#[test]
fn the_repositorys_plugin_is_the_one_that_setup_writes() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let settings = Settings::from_variables([("HOME", "/nowhere")], "/").unwrap();
    for host in [Host::ClaudeCode, Host::Codex] {
        let edits = (agent(host).connection.edits)(&Connecting {
            host,
            folders: host_folders(&settings).of(host),
            disk: &OsDisk,
            own_folder: &root,
            program: &["hermes-reflect".to_owned()],
            node_package: None,
            is_beside_hermes: false,
        });
        for edit in edits.unwrap().into_iter().filter(|edit| edit.path.starts_with(&root)) {
            let Change::File(text) = edit.change else { continue };
            assert_file(&edit.path, &text);
        }
    }
}
