//! Triggers at a call and at the end of a turn. It is a seat belt: whatever fails lets the call run.

use std::path::Path;

use hermes_core::conversation::round::{HOOK_TAG, STOPPED};
use hermes_core::hosts::{Answer, Call, Event, Moment, agent};
use hermes_core::text::{clean, headline};
use hermes_core::trigger::Act;
use hermes_reflect::Settings;
use hermes_reflect::internal::{Armed, Effect, Firing, Scene, paused_until};

use super::session::{Notes, Session};
use super::transcript_part;

/// The commands of a turn are within this much of its transcript's end.
const TAIL_BYTES: u64 = 2 << 20;

struct Guard<'a> {
    settings: &'a Settings,
    event: &'a Event,
    armed: &'a [Armed],
    folder: &'a Path,
    session: Session,
}

/// A trigger that fires.
struct Catch {
    effect: Effect,
    lesson: String,
    project: String,
    subject: String,
    /// What the agent is told.
    message: String,
    /// What it is, if it is given only once in a session.
    once: Option<String>,
}

/// A lesson has a trigger for each form that the person approved.
fn key(armed: &Armed) -> String {
    format!("{} {}", armed.id, armed.trigger.as_options())
}

pub(super) fn answer(settings: &Settings, event: &Event, folder: &Path) -> Answer {
    let armed = Armed::load(&settings.home);
    if armed.is_empty() || paused_until(settings).is_some() {
        return Answer::default();
    }
    let session = Session::of(settings, event.host, event.session().unwrap_or_default());
    let guard = Guard { settings, event, armed: &armed, folder, session };
    match (event.moment, event.call()) {
        (Moment::BeforeTool, Some(call)) => guard.before(&call),
        (Moment::AfterTool | Moment::ToolFailed, Some(call)) => guard.after(&call),
        (Moment::Finish, _) => guard.finish(),
        // Some agents take what sent them back for a new prompt.
        (Moment::Prompt, _)
            if event.text(&["prompt"]).is_some_and(|text| text.contains(HOOK_TAG)) =>
        {
            Answer::default()
        }
        (Moment::Prompt, _) if guard.session.exists() => {
            let _ = guard.session.update(|notes| notes.sent_back_in = None);
            Answer::default()
        }
        _ => Answer::default(),
    }
}

impl<'a> Guard<'a> {
    fn placed(&self, call: &Call) -> Vec<(Scene<'a>, Act)> {
        let folder = self.folder.join(call.directory.as_deref().unwrap_or_default());
        call.acts
            .iter()
            .map(|act| Scene::of(self.settings, self.armed, Some(self.event.host), &folder, act))
            .collect()
    }

    fn note_progress(&self, placed: &[(Scene, Act)], call: &Call, has_failed: impl Fn() -> bool) {
        let owed = placed.iter().flat_map(|(scene, act)| {
            scene
                .armed
                .iter()
                .filter(|armed| armed.trigger.is_about_finishing())
                .map(move |armed| (armed, act))
        });
        // Nothing is owed before the first edit, which makes the session's file.
        let owed = Vec::from_iter(
            owed.filter(|(_, act)| matches!(act, Act::Edit { .. }) || self.session.exists()),
        );
        if !owed.is_empty() {
            let has_failed = has_failed();
            let _ = self.session.update(|notes| {
                for (armed, act) in owed {
                    notes.progress.entry(key(armed)).or_default().note(
                        &armed.trigger,
                        act,
                        call.id.as_deref(),
                        has_failed,
                    );
                }
            });
        }
    }

    fn before(&self, call: &Call) -> Answer {
        let mut placed = self.placed(call);
        let mut catches = Vec::new();
        for (scene, act) in &placed {
            let met = scene
                .armed
                .iter()
                .filter_map(|armed| Some((*armed, scene.meets(armed, act).ok()?)));
            catches.extend(scene.confirmed(met.collect()).into_iter().map(|(armed, subject, words)| {
                let (id, subject) = (&armed.id, headline(&clean(subject), 120));
                let with = armed.trigger.containing.as_ref().map(|text| format!(" to gain text that matches `{text}`")).unwrap_or_default();
                let message = match armed.trigger.block {
                    true => format!("{HOOK_TAG} {STOPPED} {id}: {words}\nThe user does not allow `{subject}`{with}. Do what the lesson says instead, or ask them; do not work around it."),
                    false => format!("{HOOK_TAG} Lesson {id} applies to `{subject}`: {words}\nThe call was not stopped. If it went against the lesson, put that right."),
                };
                Catch::new(armed, scene, subject, message, Some(id.clone()))
            }));
        }
        if catches.iter().all(|catch| catch.effect != Effect::Blocked) {
            // A command counts from its start, since some never report their end. An edit may yet be refused.
            placed.retain(|(_, act)| matches!(act, Act::Run(_)));
            self.note_progress(&placed, call, || false);
            let can_send_back = agent(self.event.host).hooks.has(Moment::Finish);
            for (scene, _) in
                placed.iter().filter(|(_, act)| !can_send_back && act.runs("git commit"))
            {
                catches.extend(self.debts(scene, &self.session.read()).into_iter().map(|(armed, debts, words)| {
                    let (id, opening) = (&armed.id, if armed.trigger.block { STOPPED } else { "Lesson" });
                    let message = format!("{HOOK_TAG} {opening} {id}: {words}\n{debts} That belongs before a commit, so see to it now.");
                    Catch::new(armed, scene, debts, message, Some(format!("{id} commit")))
                }));
            }
        }
        self.tell(catches)
    }

    fn tell(&self, mut catches: Vec<Catch>) -> Answer {
        let is_blocked = catches.iter().any(|catch| catch.effect == Effect::Blocked);
        let reminds_now = agent(self.event.host).hooks.reminds_before;
        let mut seen = std::collections::HashSet::new();
        catches.retain(|catch| {
            (catch.effect == Effect::Blocked) == is_blocked && seen.insert(catch.lesson.clone())
        });
        if !is_blocked && !catches.is_empty() {
            let remind = |notes: &mut Notes| {
                catches.retain(|catch| {
                    catch.once.clone().is_none_or(|once| notes.reminded.insert(once))
                });
                notes.after_call.extend(
                    catches.iter().filter(|_| !reminds_now).map(|catch| catch.message.clone()),
                );
            };
            // A reminder that cannot be noted would come at every call.
            if self.session.update(remind).is_err() {
                return Answer::default();
            }
        }
        let text = self.logged(catches);
        Answer {
            for_model: text.clone().filter(|_| !is_blocked && reminds_now),
            refusal: text.filter(|_| is_blocked),
            for_person: None,
        }
    }

    fn after(&self, call: &Call) -> Answer {
        self.note_progress(&self.placed(call), call, || self.event.shows_failure(call));
        let may_wait = !agent(self.event.host).hooks.reminds_before && self.session.exists();
        let waiting = may_wait
            .then(|| self.session.update(|notes| std::mem::take(&mut notes.after_call)).ok())
            .flatten();
        Answer {
            for_model: waiting.filter(|all| !all.is_empty()).map(|all| all.join("\n\n")),
            ..Answer::default()
        }
    }

    fn debts(&self, scene: &Scene<'a>, notes: &Notes) -> Vec<(&'a Armed, String, String)> {
        let tail = std::cell::LazyCell::new(|| {
            String::from_utf8_lossy(&transcript_part(self.event, TAIL_BYTES, true)).into_owned()
        });
        let has_failed = |call: &str| {
            agent(self.event.host).hooks.records_failure.is_some_and(|says| says(&tail, call))
        };
        let owing = scene.armed.iter().filter_map(|armed| {
            let debts = notes.progress.get(&key(armed))?.debts(&armed.trigger, has_failed);
            (!debts.is_empty() && scene.is_on_its_branch(armed)).then(|| (*armed, debts.join(" ")))
        });
        scene.confirmed(owing.collect())
    }

    /// Sends the agent back at most once in a turn, and then asks nothing until it edits again.
    fn finish(&self) -> Answer {
        let scene = Scene::at(self.settings, self.armed, Some(self.event.host), self.folder);
        let turn = self.event.text(&["turn_id", "prompt_id"]).unwrap_or_default();
        let judge = |notes: &mut Notes| {
            let is_again = notes.sent_back_in.take().is_some_and(|earlier| earlier == turn);
            if is_again || self.event.must_finish() {
                notes.progress.values_mut().for_each(|progress| progress.settle());
                return Vec::new();
            }
            let debts = self.debts(&scene, notes);
            notes.sent_back_in = (!debts.is_empty()).then(|| turn.to_owned());
            debts
        };
        let debts = self.session.exists().then(|| self.session.update(judge).ok()).flatten();
        let catch = |(armed, debts, words): (&Armed, String, String)| {
            let message = format!(
                "{HOOK_TAG} Lesson {}: {words}\n{debts} See to that before you finish, or tell the user why not.",
                armed.id
            );
            Catch { effect: Effect::SentBack, ..Catch::new(armed, &scene, debts, message, None) }
        };
        Answer {
            refusal: self.logged(debts.into_iter().flatten().map(catch).collect()),
            ..Answer::default()
        }
    }

    /// Enters catches in the log, and gives what the agent is told.
    fn logged(&self, catches: Vec<Catch>) -> Option<String> {
        let (time, host) = (self.settings.now(), self.event.host);
        let firing = |Catch { effect, lesson, project, subject, message, .. }| {
            (Firing { time, lesson, host, project, effect, subject }, message)
        };
        let (firings, messages): (Vec<_>, Vec<_>) = catches.into_iter().map(firing).unzip();
        (!firings.is_empty()).then(|| {
            let _ = Firing::log(self.settings, firings);
            messages.join("\n\n")
        })
    }
}

impl Catch {
    fn new(
        armed: &Armed,
        scene: &Scene,
        subject: String,
        message: String,
        once: Option<String>,
    ) -> Self {
        let effect = if armed.trigger.block { Effect::Blocked } else { Effect::Reminded };
        Self { effect, lesson: armed.id.clone(), project: scene.project(), subject, message, once }
    }
}
