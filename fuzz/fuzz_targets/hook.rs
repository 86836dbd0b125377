//! Any bytes, as a hook's event in every agent's dialect, as a command, and as a file of triggers.
#![no_main]

use hermes_core::hosts::{Answer, Event, Host, agent};
use hermes_core::shell;
use hermes_core::trigger::{Act, Progress, Trigger, file};

const TRIGGERS: &str = r#"[
    {"on_command": "CI=* git push --force", "unless": "git push --dry-run"},
    {"on_edit": "{src,test}/**/*.rs", "containing": "dbg!"},
    {"before_finish": "make fmt && make test", "must_edit": "*.md"}
]"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let mut triggers: Vec<Trigger> = serde_json::from_str(TRIGGERS).unwrap();
    triggers.extend(
        file::read(bytes).into_iter().flatten().filter_map(|(_, entry)| Some(entry.ok()?.trigger)),
    );
    let mut acts = vec![Act::Run(shell::split(&text))];
    let fields: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    for event in Host::ALL
        .iter()
        .filter_map(|host| Event::new(*host, Some(agent(*host).hooks.events[2].0), fields.clone()))
    {
        let hooks = &agent(event.host).hooks;
        (hooks.print)(
            &event,
            &Answer { refusal: event.session().map(str::to_owned), ..Answer::default() },
        );
        hooks.commands.as_ref().map(|commands| (commands.typed)(&event, &Default::default()));
        hooks.records_failure.map(|says| says(&text, "call"));
        if let Some(call) = event.call() {
            event.shows_failure(&call);
            acts.extend(call.acts);
        }
    }
    for trigger in &triggers {
        let mut progress = Progress::default();
        for act in &acts {
            let _ = trigger.meets(act);
            progress.note(trigger, act, None, false);
        }
        progress.debts(trigger, |_| false);
    }
});
