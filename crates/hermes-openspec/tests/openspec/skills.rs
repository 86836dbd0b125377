//! Loading, choosing and describing skills.

use std::path::Path;

use hermes_core::artifact::skill::is_upstream;
use hermes_openspec::skills::SkillSet;
use tempfile::TempDir;

use crate::support::write;

fn skill_text(version: &str) -> String {
    format!(
        "---\ndescription: Does a thing. Use it often.\nmetadata:\n  author: openspec\n  \
         generatedBy: \"{version}\"\n---\nThe body.\n"
    )
}

fn add_skill(folder: &Path, name: &str, version: &str) {
    write(&folder.join(name).join("SKILL.md"), skill_text(version));
}

#[test]
fn any_subfolder_with_a_skill_file_is_a_skill() {
    let folder = TempDir::new().unwrap();
    add_skill(folder.path(), "brand-new", "1.0.0");
    write(&folder.path().join("unparsed/SKILL.md"), "---\n: [\n---\n");
    write(&folder.path().join("other/README.md"), "");
    write(&folder.path().join("LICENSE"), "");
    let skills = SkillSet::load(folder.path()).skills;
    let found: Vec<_> = skills.iter().map(|skill| (&*skill.name, &*skill.description)).collect();
    assert_eq!(found, [("brand-new", "Does a thing. Use it often."), ("unparsed", "")]);
    assert_eq!(skills[0].path, folder.path().join("brand-new/SKILL.md"));
}

#[test]
fn the_prompt_names_and_describes_and_stays_short() {
    let folder = TempDir::new().unwrap();
    let prompt = || SkillSet::load(folder.path()).prompt("openspec");
    assert_eq!(prompt(), None);
    add_skill(folder.path(), "a", "1.0.0");
    assert!(prompt().unwrap().contains(r#"skill_view(name="openspec:a")"#));
    assert!(prompt().unwrap().ends_with("\n- a: Does a thing.\n"));
    (0..300).for_each(|number| add_skill(folder.path(), &format!("skill-{number}"), "1.0.0"));
    assert!(prompt().unwrap().chars().count() <= 2_500);
}

#[test]
fn the_notice_names_the_sync_command_when_skills_are_missing_or_stale() {
    let folder = TempDir::new().unwrap();
    let notice = |version| SkillSet::load(folder.path()).notice(version);
    assert!(notice(None).unwrap().contains("`hermes-reflect openspec sync`"));
    add_skill(folder.path(), "a", "1.0.0");
    assert_eq!((notice(None), notice(Some("1.0.0"))), (None, None));
    let stale = notice(Some("2.0.0")).unwrap();
    assert!(["1.0.0", "2.0.0", "hermes-reflect openspec sync"].iter().all(|s| stale.contains(s)));
}

#[test]
fn synced_skills_win_unless_only_the_bundled_ones_match() {
    let folder = TempDir::new().unwrap();
    let (synced, bundled) = (folder.path().join("synced"), folder.path().join("bundled"));
    let chosen = |version| SkillSet::choose(&synced, &bundled, version).folder;
    add_skill(&bundled, "a", "2.0.0");
    assert_eq!(chosen(Some("1.0.0")), bundled);
    add_skill(&synced, "a", "1.0.0");
    for version in [None, Some("1.0.0"), Some("3.0.0")] {
        assert_eq!(chosen(version), synced);
    }
    assert_eq!(chosen(Some("2.0.0")), bundled);
}

#[test]
fn upstream_skills_are_known_by_their_front_matter() {
    assert!(is_upstream(&skill_text("1.0.0").replace('\n', "\r\n")));
    assert!(!is_upstream("---\nname: openspec-notes\n---\nauthor: openspec\ngeneratedBy: 1\n"));
}
