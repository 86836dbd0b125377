//! Faults in the instruction files that people already have: what the files show, what history
//! shows, and what a model sees.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use hermes_core::artifact::lesson::Place;
use hermes_core::offline::error_key;
use hermes_core::text::stance::Stance;
use hermes_core::text::terms::Terms;
use hermes_core::text::{clean, counted};
use hermes_core::trigger::replay::Hit;
use hermes_core::trigger::{Mention, Trigger, mentions, suggest};
use hermes_staging::{
    Event, Flaw, FlawKind, Inspection, OsDisk, PromptCost, Statement, Store, same_project,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::pipeline::replay::{Trial, replay};
use crate::pipeline::{self, Purpose};
use crate::project::{project_root, real_path};
use crate::{Engine, Error, Request, Spending};

/// What happened in fewer sessions than this may be chance.
const MIN_SESSIONS: usize = 2;
const MIN_FAILING_SESSIONS: usize = 3;

/// Keeps a long rule from counting every short remark whose words it happens to hold.
pub(crate) const SAME_WORDING: f32 = 0.4;

/// What an audit found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Audit {
    /// The checkout whose files were looked at, besides the person's own.
    pub project: Option<PathBuf>,
    /// What is wrong.
    pub findings: Vec<AuditFinding>,
    /// What each agent's every request pays for.
    pub costs: Vec<PromptCost>,
    /// What a model was asked. Without one, contradictions in other words are not found.
    pub model: Spending,
    /// What could not be read or asked.
    pub warnings: Vec<String>,
}

/// One fault.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditFinding {
    /// What kind it is.
    pub kind: FlawKind,
    /// What is wrong.
    pub text: String,
    /// The files that it is in.
    pub files: Vec<PathBuf>,
    /// The id of the undecided proposal that would mend it.
    pub proposal: Option<String>,
}

fn sessions<'a>(places: impl IntoIterator<Item = &'a Place>) -> usize {
    HashSet::<&str>::from_iter(places.into_iter().map(|place| place.session.as_str())).len()
}

fn last_day<'a>(places: impl IntoIterator<Item = &'a Place>) -> String {
    let last = places
        .into_iter()
        .filter_map(|place| jiff::Timestamp::from_millisecond(place.time?).ok())
        .max();
    last.map(|time| time.strftime(", last on %Y-%m-%d").to_string()).unwrap_or_default()
}

impl Engine {
    /// Looks for faults in the instruction files of the request's project or the working directory's,
    /// and in the person's own. Unless it is a dry run, a remedy is staged where there is one.
    pub fn audit(&self, request: &Request) -> Result<Audit, Error> {
        let folder = real_path(
            &self.settings.absolute(request.project.as_ref().unwrap_or(&self.settings.directory)),
        );
        if !folder.is_dir() {
            return Err(Error::usage(
                format!("{} is not a folder", folder.display()),
                "Name a project's folder.",
            ));
        }
        let Inspection { checkout, statements, mut flaws, costs } =
            self.with_queue(|_, queue| Ok(queue.inspect(&folder)))?;
        let project = project_root(&folder.to_string_lossy(), &self.settings.folders.user);
        let everywhere = Request { project: None, dry_run: false, ..request.clone() };
        let mut warnings = pipeline::run(self, &everywhere, Purpose::Observe)?.warnings;
        flaws.extend(self.commands_in_history(&statements, project.as_deref(), &everywhere)?);
        let said_again =
            repeated(&Store::open(&self.settings.home)?, &statements, project.as_deref())?;
        let is_excluded =
            self.settings.exclusions.iter().any(|exclusion| exclusion.covers(&folder));
        let rules = statements.iter().filter(|own| !own.is_code && !is_excluded).cloned().collect();
        let (by_model, asked) = pipeline::contradictions(self, request, rules)?;
        for flaw in said_again.into_iter().chain(by_model) {
            // The same fault may have been found in another way, and then opens with the same words.
            let opening = |flaw: &Flaw| flaw.text.split_inclusive(')').take(1).collect::<String>();
            if !flaws
                .iter()
                .any(|known| known.kind == flaw.kind && opening(known) == opening(&flaw))
            {
                flaws.push(flaw);
            }
        }
        if asked.interrupted {
            return Err(Error::cancelled());
        }
        warnings.extend(
            asked
                .warnings
                .into_iter()
                .chain(asked.failures.iter().map(|cause| format!("the model failed: {cause}"))),
        );
        let findings = self.with_queue(|_, queue| {
            if !request.dry_run {
                queue.decide(Event::Audited(checkout.clone(), flaws.clone()))?;
            }
            let is_open = |id: &String| {
                queue.records().iter().any(|own| own.id == *id && own.status().is_undecided())
            };
            let finding = |flaw: Flaw| AuditFinding {
                proposal: flaw.remedy_id().filter(is_open),
                kind: flaw.kind,
                text: flaw.text,
                files: flaw.files,
            };
            Ok(flaws.into_iter().map(finding).collect())
        })?;
        Ok(Audit { project: checkout, findings, costs, model: asked.model, warnings })
    }

    /// The forbidden commands that ran, and the recommended ones that mostly fail in one way.
    fn commands_in_history(
        &self,
        statements: &[Statement],
        project: Option<&str>,
        request: &Request,
    ) -> Result<Vec<Flaw>, Error> {
        let named_in = |statement: &Statement| match statement.is_code {
            true => statement
                .text
                .lines()
                .flat_map(|line| {
                    mentions(&format!(
                        "`{}`",
                        line.split(" #").next().unwrap_or(line).trim_start_matches("$ ")
                    ))
                })
                .collect(),
            false => mentions(&statement.text),
        };
        let mut named = Vec::from_iter(
            statements
                .iter()
                .flat_map(|own| named_in(own).into_iter().map(move |mention| (own, mention))),
        );
        let mut seen = HashSet::new();
        named.retain(|(_, Mention { command, is_forbidden })| {
            seen.insert((command.clone(), *is_forbidden))
        });
        let trial = |(statement, mention): &(&Statement, Mention)| {
            let mut trigger = Trigger::default();
            trigger.on_command = Some(mention.command.clone());
            Trial {
                trigger,
                project: project.map(str::to_owned),
                subject: Terms::of(&statement.text),
                evidence: HashSet::new(),
            }
        };
        let replayed = replay(self, request, &Vec::from_iter(named.iter().map(trial)))?;
        let flaw = |((statement, mention), hits): (&(&Statement, Mention), &[Hit])| match mention
            .is_forbidden
        {
            true => broken(
                statement,
                &format!("the agent ran `{}`", clean(&mention.command)),
                &Vec::from_iter(hits.iter().map(|hit| &hit.place)),
            ),
            false => failing(statement, &clean(&mention.command), hits),
        };
        Ok(named.iter().zip(replayed.iter().map(|own| &own.hits[..])).filter_map(flaw).collect())
    }
}

fn broken(statement: &Statement, how: &str, places: &[&Place]) -> Option<Flaw> {
    let count = Some(sessions(places.iter().copied())).filter(|count| *count >= MIN_SESSIONS)?;
    let trigger = suggest(&statement.text);
    let advice = match (&trigger, statement.is_lesson) {
        (_, true) => format!(
            " `edit {} {}` gives it a trigger.",
            statement.id,
            trigger.as_ref().map_or("--help".into(), Trigger::as_options)
        ),
        (None, false) => " `add` with its words and a trigger makes it act.".to_owned(),
        (Some(_), false) => String::new(),
    };
    let (cited, count, last) =
        (statement.cited(), counted(count, "session"), last_day(places.iter().copied()));
    Some(Flaw {
        kind: FlawKind::Broken,
        text: format!(
            "{cited} is not kept: {how} in {count}{last}. Some of those may be older than the rule.{advice}"
        ),
        files: vec![statement.path.clone()],
        remedy: trigger
            .filter(|_| !statement.is_lesson)
            .map(|trigger| (statement.clone(), Some(trigger))),
    })
}

/// Tests fail in many ways and mostly pass. A command that is wrong fails in one way, and mostly does.
fn failing(statement: &Statement, command: &str, hits: &[Hit]) -> Option<Flaw> {
    let mut by_error: BTreeMap<String, Vec<&Hit>> = BTreeMap::new();
    for (hit, error) in hits.iter().filter_map(|hit| Some((hit, hit.error.as_ref()?))) {
        by_error.entry(error_key(error)).or_default().push(hit);
    }
    let failed =
        by_error.into_values().max_by_key(|hits| sessions(hits.iter().map(|hit| &hit.place)))?;
    let places = || failed.iter().map(|hit| &hit.place);
    let (count, tried) = (sessions(places()), sessions(hits.iter().map(|hit| &hit.place)));
    let (cited, error, last) =
        (statement.cited(), failed.first()?.error.as_ref()?, last_day(places()));
    let text = format!(
        "{cited} names `{command}`, which failed with “{error}” in {count} of the {tried} sessions that ran it{last}."
    );
    (count >= MIN_FAILING_SESSIONS && count * 2 >= tried)
        .then(|| Flaw::of(FlawKind::CausesFailure, text, &[statement]))
}

/// The rules that the person had to say again, in their words or, as a model saw, in others.
fn repeated(
    store: &Store,
    statements: &[Statement],
    project: Option<&str>,
) -> Result<Vec<Flaw>, Error> {
    let mut rules = Vec::new();
    for statement in statements.iter().filter(|own| !own.is_code && !own.is_lesson) {
        let places =
            Vec::from_iter(store.repeats(&statement.id)?.into_iter().map(|quote| quote.place));
        rules.push((statement, Stance::of(&statement.text), places));
    }
    store.each_sighting(|sighting| {
        let Some(said) = sighting
            .words()
            .filter(|_| !sighting.void)
            .map(Stance::of)
            .filter(|said| said.terms.len() > 1)
        else {
            return;
        };
        for (_, rule, places) in &mut rules {
            if said.terms.likeness(&rule.terms) >= SAME_WORDING && said.is_said_by(rule) {
                places.push(sighting.place.clone());
            }
        }
    })?;
    let is_here = |place: &&Place| {
        project
            .zip(place.project.as_deref())
            .is_none_or(|(own, its)| same_project(own, its, &OsDisk))
    };
    let flaw = |(statement, _, places): &(&Statement, Stance, Vec<Place>)| {
        broken(statement, "you said it again", &Vec::from_iter(places.iter().filter(is_here)))
    };
    Ok(rules.iter().filter_map(flaw).collect())
}
