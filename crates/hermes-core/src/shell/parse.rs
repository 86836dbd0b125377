//! Finds the simple commands of a script, with tree-sitter's grammar for Bash. It makes what it can
//! of a script that is cut off or meant for another shell.

use std::borrow::Cow;
use std::cell::RefCell;

use tree_sitter::{Node, Parser, Tree};

use super::{Simple, plain};
use crate::text::pattern;

/// How many times `bash -c` inside `bash -c` is looked into.
const MAX_SHELLS: usize = 4;

/// The commands of a script in the order in which they would start. Those in loops, in `$(…)` and
/// behind `bash -c` are among them; comments and the text of here-documents are not.
pub fn split(script: &str) -> Vec<Simple> {
    let mut commands = Vec::new();
    match plain::pieces(script) {
        Some(pieces) => collect_plain(&pieces, &mut commands),
        None => collect(script, script, Position::default(), &mut commands),
    }
    commands
}

/// The same for a script in a lesson, where `<name>` stands for an argument and redirects nothing.
pub fn split_with_placeholders(script: &str) -> Vec<Simple> {
    let placeholder = pattern!(r"<[^<>\s(][^<>\n]*[^<>\s]>|<\w>");
    let masked =
        placeholder.replace_all(script, |found: &regex::Captures| "x".repeat(found[0].len()));
    let mut commands = Vec::new();
    collect(script, &masked, Position::default(), &mut commands);
    commands
}

/// What the constructs around a command mean for it.
#[derive(Debug, Clone, Copy, Default)]
struct Position {
    status_lost: bool,
    is_piped: bool,
    nested: bool,
    shells: usize,
}

enum Step<'tree> {
    Enter(Node<'tree>, Position),
    Emit(Node<'tree>, Position),
}

fn parse(script: &str) -> Option<Tree> {
    thread_local! {
        static PARSER: RefCell<Option<Parser>> = {
            let mut parser = Parser::new();
            RefCell::new(parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().map(|()| parser))
        };
    }
    PARSER.with_borrow_mut(|parser| parser.as_mut()?.parse(script, None))
}

/// `parsed` has the same length as `script`, whose text the commands get.
fn collect(script: &str, parsed: &str, position: Position, commands: &mut Vec<Simple>) {
    let Some(tree) = parse(parsed) else { return };
    // A stack of our own, since a script can nest deeper than the thread's.
    let (mut steps, mut cursor) = (vec![Step::Enter(tree.root_node(), position)], tree.walk());
    let mut stray_words: Vec<(Node, Vec<Node>)> = Vec::new();
    while let Some(step) = steps.pop() {
        match step {
            Step::Enter(node, position) => {
                let children: Vec<Node> = node.children(&mut cursor).collect();
                if is_command(node) {
                    steps.push(Step::Emit(node, position));
                } else if node.kind() == "redirected_statement" {
                    stray_words.extend(words_after_redirections(&children));
                }
                enter(node, &children, position, &mut steps);
            }
            Step::Emit(node, position) => {
                let is_word = |child: &Node| !child.kind().ends_with("_redirect");
                let mut words: Vec<Node> = node.children(&mut cursor).filter(is_word).collect();
                let stray = stray_words.iter().position(|(command, _)| *command == node);
                words.extend(stray.into_iter().flat_map(|at| stray_words.swap_remove(at).1));
                let written = words.iter().filter_map(|word| script.get(word.byte_range()));
                emit(&Vec::from_iter(written.filter(|word| !word.is_empty())), position, commands);
            }
        }
    }
}

fn collect_plain(pieces: &[plain::Piece], commands: &mut Vec<Simple>) {
    let last_break = pieces.iter().rposition(|(_, operator)| matches!(*operator, ";" | "||"));
    for (at, (words, operator)) in pieces.iter().enumerate() {
        let is_piped = *operator == "|";
        let position = Position {
            status_lost: is_piped || Some(at) <= last_break,
            is_piped,
            ..Position::default()
        };
        emit(words, position, commands);
    }
}

fn is_command(node: Node) -> bool {
    matches!(node.kind(), "command" | "declaration_command" | "unset_command")
}

/// Queues a node's children, so that the first is taken first.
fn enter<'tree>(
    node: Node,
    children: &[Node<'tree>],
    outer: Position,
    steps: &mut Vec<Step<'tree>>,
) {
    let kind = node.kind();
    let is_sequence = matches!(
        kind,
        "program" | "list" | "pipeline" | "subshell" | "compound_statement" | "ERROR"
    );
    // The grammar puts what follows a here-document on its line inside the redirection.
    let is_plain = is_sequence || matches!(kind, "redirected_statement" | "heredoc_redirect");
    let (mut is_last, mut operator) = (true, "");
    for &child in children.iter().rev().filter(|child| child.kind() != "comment") {
        if !child.is_named() {
            operator = child.kind();
            continue;
        }
        let overtaken = is_sequence && (operator == "&" || (!is_last && operator != "&&"));
        let is_inside = !is_plain || child.kind() == "heredoc_body";
        let status_lost = outer.status_lost || overtaken || is_inside;
        if child.child_count() > 0 {
            let is_piped = outer.is_piped || matches!(operator, "|" | "|&");
            let position =
                Position { status_lost, is_piped, nested: outer.nested || is_inside, ..outer };
            steps.push(Step::Enter(child, position));
        }
        (is_last, operator) = (false, "");
    }
}

/// The grammar takes the `test` of `make 2>log test` for a second destination.
fn words_after_redirections<'tree>(
    statement: &[Node<'tree>],
) -> Option<(Node<'tree>, Vec<Node<'tree>>)> {
    let (body, redirections) = statement.split_first()?;
    let mut cursor = body.walk();
    let words: Vec<Node> = redirections
        .iter()
        .flat_map(|node| {
            Vec::from_iter(node.children_by_field_name("destination", &mut cursor).skip(1))
        })
        .collect();
    if words.is_empty() {
        return None;
    }
    let last_part = |node: &Node<'tree>| node.children(&mut node.walk()).last();
    Some((std::iter::successors(Some(*body), last_part).find(|node| is_command(*node))?, words))
}

fn unquoted(word: &str) -> Cow<'_, str> {
    match word.contains(['\'', '"', '\\']).then(|| shlex::split(word)).flatten() {
        Some(parts) => parts.join(" ").into(),
        None => word.into(),
    }
}

fn emit(written: &[&str], position: Position, commands: &mut Vec<Simple>) {
    let Position { status_lost, is_piped, nested, shells } = position;
    let words = written.iter().map(|word| unquoted(word).into_owned()).collect();
    let command = Simple { text: written.join(" "), words, status_lost, is_piped, nested };
    match command.script().filter(|_| shells < MAX_SHELLS) {
        Some(script) => {
            collect(script, script, Position { shells: shells + 1, ..position }, commands)
        }
        None if written.is_empty() => {}
        None => commands.push(command),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const WORD: &str = r#"(a|-x|\./b\.go|K=v|'c; d'|"e && f"|--g="h i"|\*\.rs|2)"#;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_plain_script_is_split_as_the_grammar_would(
            script in proptest::string::string_regex(&format!(r"((CI=1 )?make( {WORD}){{0,3}}( 2>&1| > log)? (\||;) )?(go( {WORD}){{1,3}} (&&|\|\||;) ){{0,3}}ls( {WORD})?( 2>/dev/null)?")).unwrap()
        ) {
            let mut expected = Vec::new();
            collect(&script, &script, Position::default(), &mut expected);
            prop_assert!(plain::pieces(&script).is_some());
            prop_assert_eq!(split(&script), expected);
        }
    }
}
