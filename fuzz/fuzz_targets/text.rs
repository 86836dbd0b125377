//! Any text, as a rules file, a skill, a command, a message and something to redact.
#![no_main]

use hermes_core::redact::redact;
use hermes_core::artifact::skill::Skill;
use hermes_core::text::stance::Stance;
use hermes_core::artifact::{rules, safety};
use hermes_core::conversation::speech;
use hermes_core::shell;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    const RULE: &str = "A rule\nof two lines.";
    if let Ok(added) = rules::add_rule(bytes, RULE, None) {
        assert!(rules::has_rule(&added, RULE));
        let removed = rules::remove_rule(&added, RULE).unwrap();
        if added.starts_with(bytes) && added != bytes {
            assert_eq!(removed, bytes);
        }
    }
    let text = String::from_utf8_lossy(bytes);
    rules::entries(&text);
    let _ = (Skill::parse(&text), Skill::read(&text, "x"), safety::check_installable(&text), safety::warnings(&text));
    for command in shell::split(&text).iter().take(4) {
        let _ = (command.head(), command.is_notable(), shell::is_instance(command, command));
    }
    for passage in speech::passages(&text) {
        speech::sentences(&passage.text);
    }
    Stance::of(&text).key();
    let once = redact(&text);
    assert_eq!(redact(&once), once);
});
