//! The one detached process that waits for sessions to be due and learns from them, and the same
//! work inside a plugin, which can lend its agent's model.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use hermes_reflect::internal::{Due, Lock, QUIET, Reason, learn, needs_agent, setup};
use hermes_reflect::{Engine, Host, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::calls::App;
use crate::chat::{self, Notice};
use crate::hook::session::Session;
use crate::{Failure, Surroundings};

/// Also the time that an agent gets to write the end of its transcript.
const POLL: Duration = Duration::from_millis(500);

fn lock_path(settings: &Settings) -> PathBuf {
    settings.home.join("watch.lock")
}

fn try_lock(settings: &Settings) -> Result<Option<Lock>, Failure> {
    Ok(Lock::try_take(&lock_path(settings)).map_err(hermes_reflect::Error::from)?)
}

/// The sessions that are worth staying for. Later ones are left to the next hook.
fn coming(settings: &Settings) -> Vec<Due> {
    // A fixed clock never gets there.
    let horizon =
        settings.now().as_millisecond() + if settings.fixed_time.is_some() { 0 } else { QUIET };
    let is_ours = |due: &Due| match due.reason {
        Reason::AwaitsAgent => false,
        Reason::Quiet => !needs_agent(settings, due.host),
        Reason::Ended | Reason::Asked => true,
    };
    Due::list(settings).into_iter().filter(|due| is_ours(due) && due.at <= horizon).collect()
}

/// Starts the process, unless it runs or has nothing to do.
pub(crate) fn start(surroundings: &Surroundings, settings: &Settings) -> Result<(), Failure> {
    let programs = [&surroundings.program, &setup(settings).program];
    let Some((program, arguments)) = programs.iter().find_map(|words| words.split_first()) else {
        return Ok(());
    };
    if coming(settings).is_empty() || try_lock(settings)?.is_none() {
        return Ok(());
    }
    let mut command = Command::new(program);
    command.args(arguments).args(["learn", "--watch"]).envs(&surroundings.variables);
    // It must not keep a project's folder busy, unless a variable names a folder relative to that.
    if !settings.home.starts_with(&surroundings.directory) {
        command.current_dir(&settings.home);
    }
    // With the agent's pipes or its process group, it would hold the agent up or die with it.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        keep_standard_handles_to_ourselves();
        const NEW_PROCESS_GROUP: u32 = 0x200;
        const NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            NEW_PROCESS_GROUP | NO_WINDOW,
        );
    }
    let mut child = command.spawn()?;
    // Inside a host that lives on, it would otherwise stay behind as a zombie.
    std::thread::Builder::new().spawn(move || child.wait())?;
    Ok(())
}

/// On Windows a child inherits our pipes even when it is given others, and the agent would wait for
/// it to close them.
#[cfg(windows)]
#[allow(unsafe_code, reason = "the standard library has no call for it")]
fn keep_standard_handles_to_ourselves() {
    use std::io::{stderr, stdin, stdout};
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    for handle in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()] {
        // SAFETY: it only clears a flag, and fails for a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Learns from each session as it comes due, and ends when none is near.
pub fn watch(surroundings: &Surroundings) -> Result<(), Failure> {
    let settings = surroundings.settings()?;
    // A hook that found the lock taken just before it was released is seen by the next look.
    while !coming(&settings).is_empty() && !surroundings.cancel.is_cancelled() {
        let Some(_lock) = try_lock(&settings)? else { break };
        while let Some(next) =
            coming(&settings).first().filter(|_| !surroundings.cancel.is_cancelled())
        {
            std::thread::sleep(POLL);
            if next.at <= settings.now().as_millisecond() {
                // The person may have taken their consent back meanwhile.
                let engine = surroundings.engine(surroundings.settings()?);
                let outcome = learn_one(&engine, next, surroundings);
                if Due::list(&settings).contains(next) {
                    return outcome;
                }
            }
        }
    }
    Ok(())
}

fn learn_one(engine: &Engine, due: &Due, surroundings: &Surroundings) -> Result<(), Failure> {
    let outcome = learn(engine, due, &surroundings.request()).map_err(Failure::from);
    if due.reason == Reason::Asked {
        let text = match &outcome {
            Ok(report) => report.as_ref().map(chat::outcome),
            Err(failure) => Some(failure.in_a_line()),
        };
        let session = Session::of(engine.settings(), due.host, &due.session);
        session.update(|notes| notes.for_person.extend(text))?;
    }
    outcome.map(drop)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OfHost {
    host: Host,
}

/// What a plugin's turn at learning came to.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Learned {
    /// What to tell the person.
    notice: Option<Notice>,
    /// In how many milliseconds to ask again.
    again_in: Option<i64>,
}

/// Learns from the agent's sessions that are due and need the model that it lends.
pub(crate) fn in_plugin(app: &App, OfHost { host }: OfHost) -> Result<Learned, Failure> {
    let (engine, surroundings) = (app.engine()?, app.surroundings);
    let settings = engine.settings();
    let own = || {
        Due::list(settings)
            .into_iter()
            .filter(|due| due.host == host && needs_agent(settings, host))
    };
    let now = settings.now().as_millisecond();
    let due = Vec::from_iter(own().filter(|due| due.at <= now));
    for due in due.iter().take_while(|_| !surroundings.cancel.is_cancelled()) {
        // A failure is recorded, and is a part of the news.
        let _ = learn_one(engine, due, surroundings);
    }
    let is_heard = !due.is_empty() && !surroundings.cancel.is_cancelled();
    Ok(Learned {
        notice: if is_heard { chat::news(app)? } else { None },
        again_in: own().map(|due| due.at - now).find(|wait| *wait > 0),
    })
}
