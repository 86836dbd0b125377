//! A command sequence that recurs.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::fixes::presentable;
use super::{Seen, Sighting, sessions};
use crate::artifact::lesson::{Finding, Kind, Place, Scope, Speaker};
use crate::artifact::safety::warnings;
use crate::conversation::attempt::Attempt;
use crate::conversation::round::{Action, Outcome};
use crate::shell::Simple;
use crate::text::{headline, pattern};

const MAX_STEPS: usize = 5;

/// Different commands that worked in a row, with no edit in between.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sequence {
    steps: Vec<String>,
    after_edit: bool,
    chinese: bool,
}

/// Commands that follow each other with no edit or failure in between.
#[derive(Default)]
struct Stretch<'a> {
    after_edit: bool,
    /// What follows a failure is its remedy, not a routine.
    after_failure: bool,
    attempts: Vec<&'a Attempt<'a>>,
}

/// Whether a command can be part of a routine that is worth telling an agent about.
fn is_step(command: &Simple) -> bool {
    let ad_hoc = pattern!(concat!(
        r"^(?:curl|wget|open|p?kill|killall|timeout)\b|^(?:python3?|node|ruby|perl|bash|sh) -[cep]\b",
        r"|^(?:npm|pnpm|yarn|bun) (?:i|install|ci|start|(?:run )?dev)$"
    ));
    command.is_notable() && !ad_hoc.is_match(&command.text)
}

pub(super) fn sight(attempts: &[Attempt], place: &Place, chinese: bool) -> Vec<Sighting> {
    let (mut stretches, mut current) = (Vec::new(), Stretch::default());
    for attempt in attempts {
        let (edits, steps) =
            (attempt.call.action == Action::Edit, attempt.commands.iter().any(is_step));
        if edits || (steps && attempt.outcome != Outcome::Ok) {
            let next = Stretch {
                after_edit: edits || current.after_edit,
                after_failure: !edits,
                attempts: Vec::new(),
            };
            stretches.push(std::mem::replace(&mut current, next));
        } else if steps {
            current.attempts.push(attempt);
        }
    }
    let mut sightings: Vec<Sighting> = Vec::new();
    for Stretch { after_edit, after_failure, attempts } in stretches.into_iter().chain([current]) {
        let all = attempts.iter().flat_map(|attempt| &attempt.commands);
        if after_failure || all.filter(|command| is_step(command)).count() < 2 {
            continue;
        }
        let commands =
            attempts.into_iter().flat_map(|attempt| presentable(attempt).unwrap_or_default());
        let mut steps: Vec<String> = commands.filter(is_step).map(|command| command.text).collect();
        steps.dedup();
        let windows = (2..=MAX_STEPS).flat_map(|length| steps.windows(length));
        for steps in
            windows.filter(|steps| steps.iter().collect::<BTreeSet<_>>().len() == steps.len())
        {
            let key = ["sequence", place.project_name().unwrap_or_default(), &steps.join("\n")];
            let sequence = Sequence { steps: steps.to_vec(), after_edit, chinese };
            sightings.push(Sighting::new(&key, place, Seen::Sequence(sequence)));
        }
    }
    sightings
}

pub(super) fn findings(groups: &[Vec<&Sighting>]) -> Vec<Finding> {
    let mut recurring: Vec<(usize, &Sequence, &[&Sighting])> = groups
        .iter()
        .filter_map(|group| match &group[0].seen {
            Seen::Sequence(sequence) => {
                Some((sessions(group.iter().copied()), sequence, group.as_slice()))
            }
            _ => None,
        })
        .filter(|(sessions, sequence, _)| {
            *sessions >= 2
                && labels(&sequence.steps).windows(2).any(|pair| pair[0] != pair[1])
                && warnings(&sequence.steps.join("\n")).is_empty()
        })
        .collect();
    // The parts and variants of a routine recur too; only its best-attested form is proposed.
    recurring.sort_by_key(|(sessions, sequence, _)| {
        std::cmp::Reverse(sessions * (sequence.steps.len() - 1))
    });
    let mut taken = BTreeSet::new();
    recurring.retain(|(_, sequence, group)| {
        let steps = || sequence.steps.iter().map(|step| (group[0].place.project_name(), step));
        let fresh = !steps().any(|step| taken.contains(&step));
        taken.extend(steps());
        fresh
    });
    recurring.into_iter().map(|(_, sequence, group)| finding(sequence, group)).collect()
}

/// What each step is called. One tool run on several targets has one name, and is no routine.
fn labels(steps: &[String]) -> Vec<String> {
    let label = |command: Simple| {
        let is_script = |word: &&String| pattern!(r"\.(?:py|[cm]?[jt]s|rb|sh)$").is_match(word);
        let interprets = pattern!(r"^(?:python3?|node|ruby|bash|sh|uv run(?: python3?)?)$");
        match command.arguments().iter().find(is_script) {
            Some(script) if interprets.is_match(&command.head()) => {
                script.rsplit('/').next().unwrap_or(script).to_owned()
            }
            _ => command.head(),
        }
    };
    steps.iter().flat_map(|step| crate::shell::split(step)).map(label).collect()
}

fn finding(sequence: &Sequence, group: &[&Sighting]) -> Finding {
    let heads = labels(&sequence.steps);
    let listed = heads.join(", ");
    let after_edits =
        group.iter().filter(|s| matches!(&s.seen, Seen::Sequence(seen) if seen.after_edit)).count();
    let (description, lead) = match (after_edits * 2 > group.len(), sequence.chinese) {
        (true, false) => (
            format!("After changing code, run {listed}"),
            "After changing code, run these in order:",
        ),
        (true, true) => (format!("修改代码后依次运行 {listed}"), "修改代码后依次运行："),
        (false, false) => (
            format!("When running {}, follow the steps: {listed}", heads[0]),
            "Run these in order:",
        ),
        (false, true) => (format!("运行 {} 时的完整步骤：{listed}", heads[0]), "依次运行："),
    };
    let mut named = BTreeSet::new();
    let name: Vec<&str> =
        heads.iter().flat_map(|head| head.split(' ')).filter(|word| named.insert(*word)).collect();
    Finding {
        kind: Kind::Workflow,
        scope: Scope::Project,
        host_bound: false,
        name: name.join(" "),
        title: headline(&description, 100),
        description,
        body: format!("{lead}\n\n```sh\n{}\n```", sequence.steps.join("\n")),
        evidence: group
            .iter()
            .flat_map(|s| sequence.steps.iter().map(|step| s.quote(Speaker::Tool, step)))
            .collect(),
        signatures: vec![group[0].signature.clone()],
        cautions: Vec::new(),
        trigger: None,
        held: Some("commands that ran in a row are often no routine".to_owned()),
        command: None,
    }
}
