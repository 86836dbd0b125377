//! Any text, as a model's reply, as the arguments of `deep_think`, and as a trace.
#![no_main]

use hermes_llm::{Reply, parse_reply};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(value) = parse_reply::<Value>(&Reply::new(&*text)) {
        assert!(value.is_object() || value.is_array());
    }

    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join(hermes_think::TRACE_FILE_NAME);
    std::fs::write(&trace, bytes).unwrap();
    let count = || hermes_think::read(&trace).unwrap().thoughts.len();
    let before = count();
    let thought = serde_json::json!({"thought": text}).to_string();
    let record =
        |arguments: &&str| hermes_think::call(arguments, &trace, None, Default::default()).is_ok();
    let recorded = [&*text, &*thought].into_iter().filter(record).count();
    // A last line without its end is held back until another follows.
    assert!((0..=1).contains(&(count() - before - recorded)));
});
