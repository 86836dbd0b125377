//! Any text, as a rules file, a skill, a command, a message and something to redact.
#![no_main]

use hermes_core::artifact::outline::Outline;
use hermes_core::artifact::skill::Skill;
use hermes_core::artifact::{rules, safety};
use hermes_core::conversation::speech;
use hermes_core::redact::redact;
use hermes_core::shell;
use hermes_core::text::stance::Stance;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    const RULE: &str = "A rule\nof two lines.";
    if let Ok(added) = rules::put_rule(Some(bytes), None, "0badf00d", RULE) {
        let outline = Outline::of(&added);
        let rule = outline.lessons().last().unwrap();
        let removed = rules::remove_rule(&added, rule).unwrap();
        if added.starts_with(bytes) {
            assert_eq!(removed.as_deref(), Some(bytes));
        }
    }
    let text = String::from_utf8_lossy(bytes);
    let _ = (
        Skill::parse(&text),
        Skill::read(&text, "x"),
        safety::check_installable(&text),
        safety::warnings(&text),
    );
    for command in shell::split(&text).iter().take(4) {
        let _ = (command.head(), command.is_notable(), shell::is_instance(command, command));
    }
    for passage in speech::passages(&text, speech::Voice::Typed) {
        speech::sentences(&passage.text);
    }
    Stance::of(&text).key();
    let once = redact(&text);
    assert_eq!(redact(&once), once);
});
