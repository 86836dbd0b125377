//! The screen at 80 by 24, driven by keys, over the example history.

use hermes_reflect::{Engine, Host, NewLesson, Request, Settings, Status};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{KeyCode, KeyEvent};

use super::screen::draw;
use super::state::Review;

fn engine(home: &tempfile::TempDir) -> Engine {
    let variables = [("HOME", home.path().to_str().unwrap()), ("HERMES_REFLECT_NOW", "2026-03-25")];
    let engine = Engine::new(Settings::from_variables(variables, home.path()).unwrap());
    engine
        .reflect(&Request::for_paths([concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../examples/history"
        )]))
        .unwrap();
    engine
}

fn press(review: &mut Review, keys: &str) {
    for key in keys.chars() {
        review.press(KeyEvent::from(if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) }));
    }
}

fn screen(review: &mut Review, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| draw(frame, review)).unwrap();
    terminal
        .backend()
        .to_string()
        .lines()
        .map(|line| line.split(" Hidden by").next().unwrap().to_owned() + "\n")
        .collect()
}

#[test]
fn proposals_evidence_and_help_fit_80_by_24() {
    let home = tempfile::tempdir().unwrap();
    let engine = engine(&home);
    let mut review = Review::new(&engine).unwrap();
    insta::assert_snapshot!("first", screen(&mut review, 80, 24));
    press(&mut review, "jjjjjh");
    insta::assert_snapshot!("chinese_with_hosts", screen(&mut review, 80, 24));
    press(&mut review, "\n?");
    insta::assert_snapshot!("help", screen(&mut review, 80, 24));
    assert!(!screen(&mut review, 3, 2).is_empty());
}

#[test]
fn each_decision_is_one_key() {
    let home = tempfile::tempdir().unwrap();
    let engine = engine(&home);
    let mut review = Review::new(&engine).unwrap();
    let id = review.current().unwrap().id.clone();
    let first = || engine.show(&id).unwrap();

    press(&mut review, "a");
    assert!(review.message.as_ref().unwrap().1.contains("is not on this machine"));
    press(&mut review, "4ssh4\na");
    assert_eq!(
        (first().status, first().rating, first().targets),
        (Status::Approved, Some(4), vec![home.path().join(".claude/CLAUDE.md")])
    );
    press(&mut review, "urtoo 具体\n");
    assert_eq!((first().status, first().reason.as_deref()), (Status::Rejected, Some("too 具体")));
    press(&mut review, "umjm");
    assert_eq!((first().status, review.proposals.len()), (Status::Merged, 4));
    review.paste("aaaa");
    assert_eq!(engine.list().unwrap().len(), 4);
    review.press(KeyEvent::from(KeyCode::Tab));
    assert_eq!(review.current().unwrap().status, Status::Held);
}

#[test]
fn an_edit_is_checked_and_an_unseen_one_is_not_approved() {
    let home = tempfile::tempdir().unwrap();
    let engine = engine(&home);
    let mut review = Review::new(&engine).unwrap();
    press(&mut review, "ss");
    let path = review.current().unwrap().path.clone();
    std::fs::write(&path, "Run \x1b[2J!`make`.").unwrap();
    review.edited(Ok(()));
    assert!(
        review.message.as_ref().unwrap().1.contains("hidden character")
            && !screen(&mut review, 80, 24).contains('\x1b')
    );
    std::fs::write(&path, "Something else.").unwrap();
    press(&mut review, "a");
    assert_eq!(engine.list().unwrap().len(), 5);
}

#[test]
fn one_key_chooses_all_agents_and_one_replaces_the_persons_line() {
    let home = tempfile::tempdir().unwrap();
    let rules = home.path().join(".claude/CLAUDE.md");
    for folder in [".claude/projects", ".codex/sessions"] {
        std::fs::create_dir_all(home.path().join(folder)).unwrap();
    }
    std::fs::write(&rules, "Always squash commits.\n").unwrap();
    let engine = engine(&home);
    let mut lesson = NewLesson::new("Never squash commits.");
    lesson.approval.hosts = vec![Host::ClaudeCode];
    let id = engine.add(&lesson).unwrap().id;
    let mut review = Review::new(&engine).unwrap();
    review.selected = review.proposals.iter().position(|proposal| proposal.id == id).unwrap();

    assert!(screen(&mut review, 100, 30).contains("-Always squash commits."));
    press(&mut review, "Hxa");
    assert_eq!(engine.show(&id).unwrap().hosts, [Host::ClaudeCode, Host::Codex]);
    assert!(!std::fs::read_to_string(rules).unwrap().contains("Always squash"));
}
