//! `/skill-refresh`: the review queue in a chat.
//!
//! A proposal's number is its position among all that were ever made. It never changes, so
//! `keep 3` means what the person read, whatever has happened to the queue since.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use hermes_reflect::{Approval, Engine, Host, Proposal, Scope, Status};

use crate::{Failure, render};

const WIDTH: usize = 88;

const USAGE: &str = "Type /skill-refresh and then: show N, keep N... [--scope project|local|user] [--to HOST], \
    delete N...[: reason], rate N 1-5, merge N N..., or undo.";

const SEPARATORS: [char; 3] = [',', '，', '、'];

/// Whom each proposal was for when this process last showed it, by its file. A batch in the
/// background can widen that.
static SHOWN: Mutex<BTreeMap<PathBuf, (Scope, Vec<Host>)>> = Mutex::new(BTreeMap::new());

/// Notes a proposal as shown. True if it was for someone else the time before.
fn note_shown(proposal: &Proposal) -> bool {
    let reach = (proposal.scope, proposal.hosts.clone());
    let mut shown = SHOWN.lock().unwrap_or_else(PoisonError::into_inner);
    shown.insert(proposal.path.clone(), reach.clone()).is_some_and(|before| before != reach)
}

/// The names that open a command's arguments, and the reason after them or after a colon.
fn names_and_reason(mut rest: &str, is_name: impl Fn(&str) -> bool) -> (Vec<&str>, &str) {
    let is_gap = |c: char| c.is_whitespace() || SEPARATORS.contains(&c);
    let mut names = Vec::new();
    loop {
        rest = rest.trim_start_matches(is_gap);
        let (word, after) =
            rest.split_at(rest.find(|c| is_gap(c) || c == ':' || c == '：').unwrap_or(rest.len()));
        if word.is_empty() || !is_name(word) {
            return (names, rest.trim_start_matches([':', '：']).trim_start_matches("--reason"));
        }
        names.push(word);
        rest = after;
    }
}

fn usage(message: impl Into<String>) -> Failure {
    Failure::new("usage", message, USAGE)
}

/// Carries out a command. `may_decide` is true only for one that a person typed.
pub(crate) fn run(engine: &Engine, command: &str, may_decide: bool) -> Result<String, Failure> {
    let all = engine.list_all()?;
    let words: Vec<&str> = command.split_whitespace().collect();
    let id_of = |word: &str| {
        let word = word.trim_start_matches('#');
        let by_id = all.iter().find(|proposal| proposal.id == word);
        let by_number = || all.get(word.parse::<usize>().ok()?.checked_sub(1)?);
        by_id
            .or_else(by_number)
            .map(|proposal| proposal.id.clone())
            .ok_or_else(|| usage(format!("There is no proposal {word}")))
    };
    let ids_of = |words: &[&str]| {
        let names =
            words.iter().flat_map(|word| word.split(SEPARATORS)).filter(|name| !name.is_empty());
        names.map(id_of).collect::<Result<Vec<_>, _>>()
    };
    let decision = match words.as_slice() {
        [] | ["list"] | ["show"] => return Ok(list(engine, &all)?),
        ["help"] => return Ok(USAGE.to_owned()),
        ["show", word] => {
            let proposal = engine.show(&id_of(word)?)?;
            note_shown(&proposal);
            return Ok(render::proposal(&proposal, WIDTH).to_string());
        }
        [word] if id_of(word).is_ok() => return run(engine, &format!("show {word}"), false),
        _ if !may_decide => {
            return Err(usage("Only a command that you type yourself can decide on a proposal"));
        }
        ["keep" | "approve", rest @ ..] => {
            let (names, options) = rest.split_at(
                rest.iter().position(|word| word.starts_with("--")).unwrap_or(rest.len()),
            );
            let (ids, approval) = (ids_of(names)?, approval(options)?);
            let chosen = all.iter().filter(|p| ids.contains(&p.id) && p.status.is_staged());
            let changed: Vec<String> = chosen
                .filter(|proposal| note_shown(proposal))
                .map(|proposal| render::proposal(proposal, WIDTH).to_string())
                .collect();
            if !changed.is_empty() && (approval.scope.is_none() || approval.hosts.is_empty()) {
                return Ok(format!(
                    "Nothing was installed: new evidence has changed where this goes. \
                    Read it, then type the command again.\n\n{}",
                    changed.join("\n")
                ));
            }
            engine.approve(&ids, &approval)?
        }
        ["delete" | "reject", rest @ ..] => {
            let is_name = |word: &str| {
                word.chars().all(|c| c.is_ascii_digit() || c == '#') || id_of(word).is_ok()
            };
            let rest = rest.join(" ");
            let (names, reason) = names_and_reason(&rest, is_name);
            engine.reject(&ids_of(&names)?, Some(reason))?
        }
        ["rate", word, rating] => engine.rate(&id_of(word)?, rating.parse().unwrap_or_default())?,
        ["merge", names @ ..] => engine.merge(&ids_of(names)?)?,
        ["undo"] => engine.undo(None)?,
        ["undo", word] => engine.undo(Some(&id_of(word)?))?,
        _ => return Err(usage(format!("`{}` is not understood", words.join(" ")))),
    };
    let mut text = render::decision(&decision, words[0] == "undo").to_string();
    // People chose by number, and an id alone would not show them a slip.
    for (index, proposal) in all.iter().enumerate().filter(|(_, p)| decision.ids.contains(&p.id)) {
        text = format!("{}\n  [{}] {}", text.trim_end(), index + 1, proposal.title);
    }
    if words[0] != "undo" && decision.action == "approve" {
        text.push_str("\nA session that is already open may not load it until it is restarted.");
    }
    Ok(text)
}

fn approval(options: &[&str]) -> Result<Approval, Failure> {
    let mut approval = Approval::default();
    let mut words = options.iter().flat_map(|word| word.splitn(2, '='));
    while let Some(option) = words.next() {
        let mut value = || words.next().ok_or_else(|| usage(format!("{option} needs a value")));
        let unknown = |error: hermes_core::UnknownName| usage(error.to_string());
        match option {
            "--scope" => approval.scope = Some(value()?.parse().map_err(unknown)?),
            "--to" => approval.hosts.extend(
                value()?
                    .split(',')
                    .map(str::parse)
                    .collect::<Result<Vec<Host>, _>>()
                    .map_err(unknown)?,
            ),
            "--dir" => approval.directory = Some(value()?.into()),
            "--keep-both" => approval.keep_both = true,
            "--force" => approval.force = true,
            _ => return Err(usage(format!("`{option}` is not an option of keep"))),
        }
    }
    Ok(approval)
}

fn list(engine: &Engine, all: &[Proposal]) -> Result<String, hermes_reflect::Error> {
    let mut pending = engine.list()?;
    if pending.is_empty() {
        return Ok(
            "No proposals are pending. /reflect looks for lessons in this session.".to_owned()
        );
    }
    pending.sort_by_key(render::batch_order);
    let mut lines = Vec::new();
    for (index, proposal) in pending.iter().enumerate() {
        if index == 0 || pending[index - 1].batch != proposal.batch {
            lines.push(format!("Batch {}", proposal.batch));
        }
        let number = all
            .iter()
            .position(|other| other.id == proposal.id)
            .map_or(proposal.id.clone(), |at| (at + 1).to_string());
        note_shown(proposal);
        let warning = if proposal.warnings.is_empty() { "" } else { " · has a warning" };
        lines.push(format!(
            "  [{number}] {}\n      {}{warning}",
            proposal.title,
            render::heading(proposal)
        ));
    }
    match all.iter().filter(|proposal| proposal.status == Status::Waiting).count() {
        0 => {}
        waiting => lines.push(format!("{waiting} more wait for room in the queue.")),
    }
    Ok(format!("{}\n\n{USAGE}", lines.join("\n")))
}
