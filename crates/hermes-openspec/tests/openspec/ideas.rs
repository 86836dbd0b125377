//! Recording, enriching and promoting ideas.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn titles_in_any_script_keep_their_own_files() {
    let sandbox = Sandbox::new();
    let created = sandbox.ok("idea_create", json!({"title": "导出数据", "prompt": "P"}));
    assert_eq!(created["slug"], "导出数据");
    sandbox.fails("not_found", "idea_enrich", json!({"idea": "用户登录", "problem": "wrong"}));
    assert!(!sandbox.read("openspec/ideas/导出数据.md").contains("wrong"));
    sandbox.fails("invalid_arguments", "idea_create", json!({"title": "???", "prompt": "P"}));
    sandbox.fails("conflict", "idea_create", json!({"title": "导出数据!", "prompt": "P"}));
}

#[test]
fn enriching_replaces_only_the_earlier_analysis() {
    let sandbox = Sandbox::new().with_change();
    let path = "openspec/ideas/x.md";
    sandbox.write(path, "\u{feff}# Dark mode\r\n");
    sandbox.ok("idea_enrich", json!({"idea": "x", "problem": "first"}));
    sandbox.write(path, sandbox.read(path) + "Mine\n");
    sandbox.ok("idea_enrich", json!({"idea": "Dark mode", "tshirt_size": "XL"}));
    assert_eq!(
        sandbox.read(path),
        "\u{feff}# Dark mode\r\n\r\n<!-- analysis:start -->\r\n## Analysis\r\n\r\n\
         ### Size\r\n\r\nXL\r\n\r\n<!-- analysis:end -->\r\nMine\n"
    );
    let marker = json!({"idea": "x", "problem": "<!-- analysis:end -->"});
    sandbox.fails("invalid_arguments", "idea_enrich", marker);
}

#[test]
fn promoting_invents_no_spec_and_no_tasks() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("idea_create", json!({"title": "CSV export", "prompt": "People ask.", "notes": "N"}));
    let promoted = sandbox.ok("idea_promote", json!({"idea": "csv-export", "change": "csv"}));
    assert_eq!(promoted["status"], "draft");
    assert_eq!(sandbox.ok("spec_list", json!({"change": "csv"}))["count"], 0);
    let proposal = sandbox.read("openspec/changes/csv/proposal.md");
    assert!(proposal.contains("## Why\n\nPeople ask.\n\nThe idea is in"), "{proposal}");
}
