//! Our own files: shared between processes, damaged or newer.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::sandbox::{Ran, Sandbox, field};
use crate::scripted::Model;

#[test]
fn eight_processes_share_one_home() {
    let sandbox = Sandbox::new();
    let tools = ["ruff", "mypy", "pytest", "clippy", "eslint", "tsc", "rustfmt", "shellcheck"];
    (1..).zip(tools).for_each(|(day, tool)| {
        drop(sandbox.save(&sandbox.chat(day).turn(&format!("Always run {tool}."))))
    });
    let all_at_once = |commands: Vec<std::process::Command>| {
        let children: Vec<_> =
            commands.into_iter().map(|mut command| command.spawn().unwrap()).collect();
        children
            .into_iter()
            .map(|child| Ran::of(child.wait_with_output().unwrap()).ok())
            .collect::<Vec<_>>()
    };
    let model = Model::new(|asked| asked.nominate(&[]));
    all_at_once(
        (0..8)
            .map(|index| {
                if index % 2 == 0 {
                    sandbox.command(&["batch"])
                } else {
                    model.command(&sandbox, &[])
                }
            })
            .collect(),
    );
    assert_eq!(model.asked().len(), 1);
    let ids = field(&sandbox.json(&["list"]), "id");
    all_at_once(ids.iter().map(|id| sandbox.command(&["approve", id])).collect());
    assert_eq!(tools.map(|tool| sandbox.read("shop/CLAUDE.md").matches(tool).count()), [1; 8]);
    all_at_once(ids.iter().map(|_| sandbox.command(&["undo"])).collect());
    assert!(!sandbox.project.join("CLAUDE.md").exists() && sandbox.pending().len() == 8);
}

#[test]
fn a_damaged_database_is_set_aside_and_proposals_come_back() {
    let damages: [fn(Vec<u8>) -> Vec<u8>; 4] = [
        |_| Vec::new(),
        |_| b"not a database, just some text".repeat(9),
        |db| db[..9000].to_vec(),
        |db| [&db[..4096], &vec![7; db.len() - 4096]].concat(),
    ];
    for damage in damages {
        let sandbox = Sandbox::new();
        sandbox.stage_rule(1, "Always pin versions.");
        let (before, path) = (sandbox.pending(), sandbox.state().join("state.db"));
        let damaged = damage(fs::read(&path).unwrap());
        fs::write(&path, &damaged).unwrap();
        sandbox.run(&["list"]).fails_with("was set aside as");
        assert_eq!(fs::read(sandbox.state().join("state.db.damaged-1")).unwrap(), damaged);
        assert!(sandbox.run(&["list"]).ok().stderr.contains("read 1 proposal back"));
        assert_eq!(
            (sandbox.json(&["batch"])["staged"].clone(), sandbox.pending()),
            (json!([]), before)
        );
    }
}

#[test]
fn a_damaged_manifest_is_set_aside_and_written_anew() {
    let sandbox = Sandbox::new();
    sandbox.stage_rule(1, "Always pin versions.");
    let manifest =
        Path::new(sandbox.pending()[0]["path"].as_str().unwrap()).with_file_name("proposal.json");
    let whole = sandbox.read(&manifest);
    sandbox.write(&manifest, &whole[..40]);
    assert!(sandbox.run(&["list"]).ok().stderr.contains("was damaged"));
    assert_eq!(
        (sandbox.read(&manifest), sandbox.read(manifest.with_extension("json.damaged-1"))),
        (whole.clone(), whole[..40].into())
    );
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let sandbox = Sandbox::new();
    sandbox.stage_rule(1, "Always pin versions.");
    let path = sandbox.state().join("state.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = fs::read(&path).unwrap();
    for command in ["list", "batch", "undo", "status"] {
        sandbox.run(&[command]).fails_with("Upgrade hermes-reflect");
    }
    assert_eq!(fs::read(&path).unwrap(), before);
}

#[test]
fn the_config_is_read_as_editors_save_it_and_mistakes_are_named() {
    let sandbox = Sandbox::new();
    let (path, text) = (
        ".config/hermes-reflect/config.toml",
        "\u{feff}# 设置\r\n[model]\r\nname = \"tiny\"\r\nbase_url = \"http://127.0.0.1:9\"\r\n",
    );
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()]
    {
        sandbox.write(path, bytes);
        assert!(sandbox.json(&["doctor"])["model"].as_str().unwrap().contains("tiny"));
    }
    sandbox.configure("[batch]\nexlude = []");
    sandbox.run(&["batch"]).fails_with("config.toml: line 2: unknown field `exlude`");
}
