//! `/skill-refresh`: the review queue in a chat.
//!
//! A proposal's number is its position among all that were ever made. It never changes, so
//! `keep 3` means what the person read, whatever has happened to the queue since.

use hermes_cli::render;
use hermes_reflect::{Approval, Engine, Proposal, Status};

use crate::Failure;

const WIDTH: usize = 88;

const USAGE: &str = "Type /skill-refresh and then: show N, keep N... [--scope project|local|user] [--to HOST], \
    delete N... [reason], rate N 1-5, merge N N..., or undo.";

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
        let names = words
            .iter()
            .flat_map(|word| word.split([',', '，', '、']))
            .filter(|name| !name.is_empty());
        names.map(id_of).collect::<Result<Vec<_>, _>>()
    };
    let decision = match words.as_slice() {
        [] | ["list"] | ["show"] => return Ok(list(engine, &all)?),
        ["help"] => return Ok(USAGE.to_owned()),
        ["show", word] => {
            return Ok(render::proposal(&engine.show(&id_of(word)?)?, WIDTH).to_string());
        }
        [word] if id_of(word).is_ok() => return run(engine, &format!("show {word}"), false),
        _ if !may_decide => {
            return Err(usage("Only a command that you type yourself can decide on a proposal"));
        }
        ["keep" | "approve", rest @ ..] => {
            let (names, options) = rest.split_at(
                rest.iter().position(|word| word.starts_with("--")).unwrap_or(rest.len()),
            );
            engine.approve(&ids_of(names)?, &approval(options)?)?
        }
        ["delete" | "reject", rest @ ..] => {
            let is_name = |word: &&&str| {
                word.chars().all(|c| c.is_ascii_digit() || ",#，、".contains(c))
                    || id_of(word).is_ok()
            };
            let (names, reason) = rest.split_at(rest.iter().take_while(is_name).count());
            engine.reject(&ids_of(names)?, Some(reason.join(" ").trim_start_matches("--reason")))?
        }
        ["rate", word, rating] => engine.rate(&id_of(word)?, rating.parse().unwrap_or_default())?,
        ["merge", names @ ..] => engine.merge(&ids_of(names)?)?,
        ["undo"] => engine.undo(None)?,
        ["undo", word] => engine.undo(Some(&id_of(word)?))?,
        _ => return Err(usage(format!("`{}` is not understood", words.join(" ")))),
    };
    let mut text = render::decision(&decision, words[0] == "undo").to_string();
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
                    .collect::<Result<Vec<hermes_reflect::Host>, _>>()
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
