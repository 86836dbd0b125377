//! Listing, explaining and pausing triggers, and the options that give one.

use std::path::PathBuf;

use hermes_core::shell;
use hermes_core::text::{counted, headline};
use hermes_core::trigger::{Act, Progress};
use hermes_reflect::internal::{
    Armed, Effect, Firing, Scene, damaged_files, parse_since, pause as pause_until, paused_until,
};
use hermes_reflect::{Engine, Lesson, LessonQuery, Settings, Timestamp, Trigger};
use serde::Serialize;

use crate::Failure;
use crate::render::{Text, Tone};

const SHOWN_FIRINGS: usize = 10;

/// What the options of a command say of a trigger.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    /// The conditions that were given. A new moment replaces the earlier ones, and a mere limit is added.
    pub conditions: Trigger,
    /// `--block`, or with false `--remind`.
    pub block: Option<bool>,
    /// `--no-trigger`.
    pub remove: bool,
}

impl Options {
    /// Reads them from a chat.
    pub fn parse(typed: &str) -> Result<Self, String> {
        let (mut options, mut words) =
            (Self::default(), shlex::split(typed).ok_or("A quote is not closed")?.into_iter());
        while let Some(word) = words.next() {
            let conditions = &mut options.conditions;
            let field = match word.as_str() {
                "--on-command" => &mut conditions.on_command,
                "--unless" => &mut conditions.unless,
                "--on-edit" => &mut conditions.on_edit,
                "--containing" => &mut conditions.containing,
                "--on-branch" => &mut conditions.on_branch,
                "--before-finish" => &mut conditions.before_finish,
                "--must-edit" => &mut conditions.must_edit,
                "--block" | "--remind" => {
                    options.block = Some(word == "--block");
                    continue;
                }
                "--no-trigger" | "off" => return Ok(Self { remove: true, ..Self::default() }),
                _ => {
                    return Err(format!(
                        "`{word}` is not an option of a trigger; put a command in quotes"
                    ));
                }
            };
            *field = Some(words.next().ok_or(format!("{word} needs a value"))?);
        }
        Ok(options)
    }

    /// The trigger that they make of the current one.
    pub fn over(&self, current: Option<Trigger>) -> Option<Trigger> {
        let (given, mut trigger) = (self.conditions.clone(), current.unwrap_or_default());
        if given.on_command.is_some() || given.on_edit.is_some() || given.is_about_finishing() {
            let keeps_blocking = trigger.block && !given.is_about_finishing();
            trigger = given;
            trigger.block = keeps_blocking;
        } else {
            trigger.unless = given.unless.or(trigger.unless);
            trigger.containing = given.containing.or(trigger.containing);
            trigger.on_branch = given.on_branch.or(trigger.on_branch);
        }
        trigger.block = self.block.unwrap_or(trigger.block);
        (!self.remove && *self != Self::default()).then_some(trigger)
    }
}

/// The triggers that hold in the working directory.
#[derive(Serialize)]
pub struct Overview {
    paused: bool,
    paused_until: Option<Timestamp>,
    triggers: Vec<Lesson>,
    /// Oldest first.
    firings: Vec<Firing>,
    problems: Vec<String>,
}

fn with_triggers(engine: &Engine, folder: PathBuf) -> Result<Vec<Lesson>, Failure> {
    let mut here = LessonQuery::default();
    here.project = Some(folder);
    Ok(engine.lessons(&here)?.into_iter().filter(|lesson| lesson.trigger.is_some()).collect())
}

fn pause_in_words(until: Timestamp) -> String {
    match until == Timestamp::MAX {
        true => "Triggers are paused until you resume them.".to_owned(),
        false => format!("Triggers are paused until {}.", until.strftime("%Y-%m-%d %H:%M UTC")),
    }
}

impl Overview {
    /// Those of a folder.
    pub fn of(engine: &Engine, folder: PathBuf) -> Result<Self, Failure> {
        let until = paused_until(engine.settings());
        Ok(Self {
            paused: until.is_some(),
            paused_until: until.filter(|until| *until != Timestamp::MAX),
            triggers: with_triggers(engine, folder)?,
            firings: Firing::all(engine.settings()),
            problems: damaged_files(engine.settings()),
        })
    }

    /// As text.
    pub fn text(&self) -> Text {
        let mut text = Text::default();
        if self.paused {
            text.push(Tone::Warning, pause_in_words(self.paused_until.unwrap_or(Timestamp::MAX)));
        }
        self.problems.iter().for_each(|problem| text.push(Tone::Warning, problem));
        if self.triggers.is_empty() {
            text.push(
                Tone::Plain,
                "No lesson here has a trigger. `hermes-reflect edit --help` shows how to give one.",
            );
        }
        for (lesson, trigger) in
            self.triggers.iter().filter_map(|lesson| Some((lesson, lesson.trigger.as_ref()?)))
        {
            let fired = self.firings.iter().filter(|firing| firing.lesson == lesson.id).count();
            text.push(Tone::Strong, format!("{}  {}", lesson.id, lesson.title));
            text.push(
                Tone::Plain,
                format!("          {trigger}; fired {}", counted(fired, "time")),
            );
            lesson
                .notes
                .iter()
                .for_each(|note| text.push(Tone::Warning, format!("          {note}")));
        }
        if !self.firings.is_empty() {
            text.gap();
            text.push(Tone::Strong, "Latest firings");
        }
        for firing in self.firings.iter().rev().take(SHOWN_FIRINGS) {
            let effect = match firing.effect {
                Effect::Reminded => "reminded",
                Effect::Blocked => "blocked",
                Effect::SentBack => "sent back",
            };
            let time = firing.time.strftime("%Y-%m-%d %H:%M");
            text.push(
                Tone::Plain,
                format!(
                    "  {time}  {}  {effect} {}: {}",
                    firing.lesson, firing.host, firing.subject
                ),
            );
        }
        text
    }
}

/// Whether one trigger would fire at a call.
#[derive(Serialize)]
pub struct Explanation {
    id: String,
    title: String,
    fires: bool,
    why: String,
}

/// What a call means for a trigger that acts only when the agent finishes.
fn at_the_finish(trigger: &Trigger, act: &Act) -> &'static str {
    match (act, Progress::counts(trigger, act)) {
        (Act::Edit { .. }, true) => "This edit counts when the turn ends",
        (Act::Edit { .. }, false) => "This edit does not count",
        (Act::Run(_), true) => "This command counts as that, unless it fails",
        (Act::Run(_), false) => "This command does not count as that",
    }
}

/// What each trigger of a folder would make of a command, or of an edit to a path.
pub fn explain(
    engine: &Engine,
    folder: PathBuf,
    subject: &str,
    edit: Option<String>,
) -> Result<Vec<Explanation>, Failure> {
    let (settings, armed) = (engine.settings(), Armed::load(&engine.settings().home));
    let act = edit.map_or_else(
        || Act::Run(shell::split(subject)),
        |text| Act::Edit { path: subject.to_owned(), text: Some(text) },
    );
    let (scene, act) = Scene::of(settings, &armed, None, &folder, &act);
    let live = scene.confirmed(scene.armed.iter().map(|armed| (*armed, ())).collect());
    let explanation = |lesson: Lesson| {
        let verdict = live
            .iter()
            .find(|(armed, ..)| armed.id == lesson.id)
            .map(|(armed, ..)| (armed, scene.meets(armed, &act)));
        let (fires, why) = match (verdict, paused_until(settings)) {
            (None, _) => (false, format!("its trigger waits for `approve {}`", lesson.id)),
            (Some((armed, Err(_))), _) if armed.trigger.is_about_finishing() => {
                (false, format!("it {}. {}", armed.trigger, at_the_finish(&armed.trigger, &act)))
            }
            (Some((armed, Err(silence))), _) => {
                (false, format!("it {}, and {silence}", armed.trigger))
            }
            (Some(_), Some(_)) => (false, "it matches, but triggers are paused".to_owned()),
            (Some((armed, Ok(found))), None) => {
                (true, format!("it {}, and this is `{}`", armed.trigger, headline(found, 80)))
            }
        };
        Explanation { id: lesson.id, title: lesson.title, fires, why }
    };
    Ok(with_triggers(engine, folder.clone())?.into_iter().map(explanation).collect())
}

/// Explanations as text.
pub fn explained(explanations: &[Explanation]) -> Text {
    let mut text = Text::default();
    if explanations.is_empty() {
        text.push(Tone::Plain, "No lesson here has a trigger.");
    }
    for Explanation { id, title, fires, why } in explanations {
        text.push(Tone::Strong, format!("{id}  {title}"));
        let (tone, verdict) =
            if *fires { (Tone::Warning, "Fires") } else { (Tone::Plain, "Does not fire") };
        text.push(tone, format!("          {verdict}: {why}."));
    }
    text
}

/// Pauses all triggers, for a span such as `2h` or until they are resumed, and says so.
pub fn pause(settings: &Settings, span: Option<&str>) -> Result<String, Failure> {
    let now = settings.now();
    let later = |span| {
        let length = now.duration_since(parse_since(span, now)?).abs();
        Ok::<_, Failure>(now.checked_add(length).unwrap_or(Timestamp::MAX))
    };
    let until = span.map_or(Ok(Timestamp::MAX), later)?;
    pause_until(settings, Some(until))?;
    Ok(pause_in_words(until))
}

/// Ends a pause, and says so.
pub fn resume(settings: &Settings) -> Result<String, Failure> {
    pause_until(settings, None)?;
    Ok(paused_until(settings)
        .map_or("Triggers act again.", |_| "HERMES_REFLECT_TRIGGERS=off still pauses them here.")
        .to_owned())
}
