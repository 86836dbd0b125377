//! `/skill-refresh`: the review queue in a chat.
//!
//! A proposal's number is its position among all that were ever made. It never changes, so
//! `keep 3` means what the person read, whatever has happened to the queue since.

use hermes_reflect::internal::{choose_hosts, swap_mark};
use hermes_reflect::{Approval, Engine, LessonQuery, NewLesson, Proposal, Status};

use crate::{Failure, render, triggers};

const WIDTH: usize = 88;

const USAGE: &str = "Type /skill-refresh and then: show N, keep N... [--scope project|local|user] \
    [--to HOST|all] [--replace], delete N...[: reason], edit N TEXT, rate N 1-5, merge N N..., held, \
    trigger N OPTIONS, triggers, pause [2h], resume, add TEXT, lessons [WORDS], retire N...|--all, or undo.";

const SEPARATORS: [char; 3] = [',', '，', '、'];

/// Notes a proposal as shown. Tells whether it is for the same agents and scope as when it was last
/// shown, which a run in the background can change; `None` if it never was.
fn note_shown(engine: &Engine, proposal: &Proposal) -> Option<bool> {
    let hosts = proposal.hosts.iter().map(|host| 1 << (*host as u32 + 2));
    let reach = hosts.sum::<i64>() + proposal.scope as i64;
    let before = swap_mark(engine, &format!("shown {}", proposal.id), reach);
    before.ok().flatten().map(|before| before == reach)
}

/// What has to be read before these proposals are installed, if anything.
fn to_read_first(engine: &Engine, chosen: &[&Proposal], approval: &Approval) -> Option<String> {
    let names_reach =
        approval.scope.is_some() && (!approval.hosts.is_empty() || approval.all_hosts);
    let unread = Vec::from_iter(chosen.iter().filter_map(|proposal| {
        let cause = match note_shown(engine, proposal) {
            Some(false) if !names_reach => "new evidence has changed where this goes",
            // Nothing has announced its number, so that may well be a slip.
            None if proposal.status == Status::Held => "this one is held, and was not shown yet",
            _ => return None,
        };
        Some(format!(
            "Nothing was installed: {cause}. Read it, then type the command again.\n\n{}",
            render::proposal(proposal, WIDTH)
        ))
    }));
    (!unread.is_empty()).then(|| unread.join("\n\n"))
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

/// What was typed after the first words, with its spaces and line breaks.
fn after_words(typed: &str, count: usize) -> &str {
    (0..count).fold(typed.trim(), |rest, _| {
        rest.split_once(char::is_whitespace).unwrap_or_default().1.trim_start()
    })
}

fn usage(message: impl Into<String>) -> Failure {
    Failure::new("usage", message, USAGE)
}

/// Carries out a command. `may_decide` is true only for one that a person typed.
pub(crate) fn run(
    engine: &Engine,
    folder: &std::path::Path,
    command: &str,
    may_decide: bool,
) -> Result<String, Failure> {
    let all = engine.list_all()?;
    let words: Vec<&str> = command.split_whitespace().collect();
    let id_of = |word: &str| {
        let word = word.trim_start_matches('#');
        let by_id = all.iter().find(|proposal| proposal.id == word);
        let by_number = || all.get(word.parse::<usize>().ok()?.checked_sub(1)?);
        // A teammate's lesson is in the files alone, and so has no number.
        let in_files = || {
            engine
                .preview(word, &Approval::default())
                .ok()
                .map(|lesson| lesson.id)
                .filter(|id| id == word)
        };
        by_id
            .or_else(by_number)
            .map(|proposal| proposal.id.clone())
            .or_else(in_files)
            .ok_or_else(|| usage(format!("There is no proposal {word}")))
    };
    let ids_of = |words: &[&str]| {
        let names =
            words.iter().flat_map(|word| word.split(SEPARATORS)).filter(|name| !name.is_empty());
        names.map(id_of).collect::<Result<Vec<_>, _>>()
    };
    let decision = match words.as_slice() {
        [] | ["list"] | ["show"] => return Ok(list(engine, &all)?),
        ["held"] | ["list", "--held"] => return Ok(held(engine, &all)?),
        ["lessons", wanted @ ..] => return Ok(lessons(engine, wanted)?),
        ["triggers"] => {
            return Ok(triggers::Overview::of(engine, folder.to_owned())?.text().to_string());
        }
        ["help"] => return Ok(USAGE.to_owned()),
        ["show", word] => {
            let proposal = engine.show(&id_of(word)?)?;
            note_shown(engine, &proposal);
            return Ok(render::proposal(&proposal, WIDTH).to_string());
        }
        [word] if id_of(word).is_ok() => {
            return run(engine, folder, &format!("show {word}"), false);
        }
        _ if !may_decide => {
            return Err(usage("Only a command that you type yourself can decide on a proposal"));
        }
        ["keep" | "approve", rest @ ..] => {
            let (names, options) = rest.split_at(
                rest.iter().position(|word| word.starts_with("--")).unwrap_or(rest.len()),
            );
            let (ids, approval) = (ids_of(names)?, approval(options)?);
            let is_numbered_held =
                |p: &Proposal| p.status == Status::Held && !names.contains(&&*p.id);
            let chosen = all
                .iter()
                .filter(|p| ids.contains(&p.id) && (p.status.is_staged() || is_numbered_held(p)));
            if let Some(text) = to_read_first(engine, &Vec::from_iter(chosen), &approval) {
                return Ok(text);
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
        ["add", _, ..] => return add(engine, after_words(command, 1)),
        ["edit", word, _, ..] => engine.edit(&id_of(word)?, after_words(command, 2))?,
        ["trigger", word, _, ..] => {
            let (id, options) =
                (id_of(word)?, triggers::Options::parse(after_words(command, 2)).map_err(usage)?);
            engine.set_trigger(
                &id,
                options.over(engine.preview(&id, &Approval::default())?.trigger).as_ref(),
            )?
        }
        ["pause", span @ ..] => return triggers::pause(engine.settings(), span.first().copied()),
        ["resume"] => return triggers::resume(engine.settings()),
        ["retire", "--all"] => engine.retire_all()?,
        ["retire", names @ ..] => engine.retire_many(&ids_of(names)?)?,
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
    if words[0] != "undo" && !decision.written.is_empty() {
        text.push_str(
            "\nOther sessions that are open may not see the change until they are restarted.",
        );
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
            "--to" => choose_hosts(&mut approval, value()?.split(',')).map_err(unknown)?,
            "--dir" => approval.directory = Some(value()?.into()),
            "--keep-both" => approval.keep_both = true,
            "--replace" => approval.replace = true,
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
        lines.push(entry(engine, proposal, all));
    }
    match all.iter().filter(|proposal| proposal.status == Status::Waiting).count() {
        0 => {}
        waiting => lines.push(format!("{waiting} more wait for room in the queue.")),
    }
    Ok(format!("{}\n\n{USAGE}", lines.join("\n")))
}

fn number(proposal: &Proposal, all: &[Proposal]) -> String {
    let position = all.iter().position(|other| other.id == proposal.id);
    position.map_or(proposal.id.clone(), |at| (at + 1).to_string())
}

fn entry(engine: &Engine, proposal: &Proposal, all: &[Proposal]) -> String {
    note_shown(engine, proposal);
    let warning = if proposal.warnings.is_empty() { "" } else { " · has a warning" };
    format!(
        "  [{}] {}\n      {}{warning}",
        number(proposal, all),
        proposal.title,
        render::heading(proposal)
    )
}

fn held(engine: &Engine, all: &[Proposal]) -> Result<String, hermes_reflect::Error> {
    let with_reason = |held: &Proposal| {
        format!(
            "{}\n      held because {}",
            entry(engine, held, all),
            held.reason.as_deref().unwrap_or_default()
        )
    };
    let entries = Vec::from_iter(engine.list_held()?.iter().map(with_reason));
    Ok(if entries.is_empty() { "No proposals are held.".to_owned() } else { entries.join("\n") })
}

fn lessons(engine: &Engine, words: &[&str]) -> Result<String, hermes_reflect::Error> {
    let mut query = LessonQuery::default();
    query.search = Some(words.join(" "));
    Ok(match engine.lessons(&query)?.as_slice() {
        [] if words.is_empty() => "No lessons are installed.".to_owned(),
        [] => "No installed lesson has those words.".to_owned(),
        found => render::lessons(found, WIDTH).to_string(),
    })
}

fn add(engine: &Engine, text: &str) -> Result<String, Failure> {
    let id = engine.add(&NewLesson::new(text))?.id;
    let proposal = engine.show(&id)?;
    note_shown(engine, &proposal);
    let number = number(&proposal, &engine.list_all()?);
    Ok(format!(
        "{}\n\nTo install it, type /skill-refresh keep {number}",
        render::proposal(&proposal, WIDTH)
    ))
}
