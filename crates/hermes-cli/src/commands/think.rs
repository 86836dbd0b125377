//! `think`.

use std::path::PathBuf;
use std::time::Duration;

use hermes_core::text::counted;
use hermes_reflect::Host;
use hermes_reflect::internal::{HostFolders, OsDisk, host_folders};
use hermes_think::{Follower, TRACE_FILE_NAME, Thought};

use crate::args::ThinkArgs;
use crate::terminal::Terminal;
use crate::{Failure, Surroundings};
use hermes_app::render::{Text, Tone};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

fn host_traces(folders: &HostFolders) -> Vec<PathBuf> {
    let homes = Host::ALL.iter().flat_map(|host| folders.profiles(*host, &OsDisk));
    homes
        .filter(|home| !home.is_file())
        .map(|home| home.join("plugin-data").join("deep-think").join(TRACE_FILE_NAME))
        .collect()
}

pub(super) fn run(
    args: &ThinkArgs,
    surroundings: &Surroundings,
    terminal: &Terminal,
) -> Result<(), Failure> {
    let mut traces: Vec<PathBuf> =
        args.traces.iter().map(|path| surroundings.directory.join(path)).collect();
    if let Some(missing) = traces.iter().find(|path| !path.is_file()) {
        return Err(Failure::new(
            "no_input",
            format!("{} is not a file", missing.display()),
            format!("Name a {TRACE_FILE_NAME}."),
        ));
    }
    if traces.is_empty() {
        traces = host_traces(host_folders(&surroundings.settings()?));
    }
    let wanted = |thought: &Thought| {
        args.phase.is_none_or(|phase| thought.phase == Some(phase))
            && (args.session.is_none() || thought.session == args.session)
    };
    let mut followers: Vec<_> = traces.iter().map(|trace| (trace, Follower::new(trace))).collect();
    while !surroundings.cancel.is_cancelled() {
        let mut thoughts = Vec::new();
        for (trace, follower) in &mut followers {
            let entries = follower.poll().map_err(|error| {
                Failure::new("io", error.to_string(), "Check the file's permissions.")
            })?;
            if entries.junk_lines > 0 {
                terminal.warn(&format!(
                    "{}: skipped {}",
                    trace.display(),
                    counted(entries.junk_lines, "unreadable line")
                ));
            }
            thoughts.extend(entries.thoughts.into_iter().filter(wanted));
        }
        thoughts.sort_by_key(|thought| thought.time);
        thoughts.iter().try_for_each(|thought| terminal.show(thought, || text(thought)))?;
        if !args.follow {
            if thoughts.is_empty() {
                terminal.note("no thought has been recorded that matches");
            }
            break;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}

fn text(thought: &Thought) -> Text {
    let labels = [
        Some(thought.time.to_string()),
        thought.phase.map(|phase| phase.to_string()),
        thought.session.clone(),
    ];
    let mut text =
        Text::of(Tone::Faint, labels.into_iter().flatten().collect::<Vec<_>>().join("  "));
    text.push(Tone::Plain, format!("{}\n", thought.text.trim_end()));
    text
}
