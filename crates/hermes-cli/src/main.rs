//! The `hermes-reflect` command.

use std::process::ExitCode;

use hermes_app::Surroundings;
use hermes_reflect::CancellationToken;

/// The first Ctrl-C lets a run keep what it has finished; the second does not wait.
fn cancel_on_signal(cancel: CancellationToken) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _inside = runtime.enter();
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        // Once this is handled, a file size limit fails the write instead of killing the process.
        drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);
    std::thread::Builder::new().spawn(move || {
        let mut next = || {
            runtime.block_on(async {
                tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            })
        };
        next();
        cancel.cancel();
        next();
        std::process::exit(i32::from(hermes_cli::INTERRUPTED));
    })?;
    Ok(())
}

fn main() -> ExitCode {
    let text = |value: std::ffi::OsString| value.to_string_lossy().into_owned();
    let surroundings = Surroundings {
        variables: std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
        directory: std::env::current_dir().unwrap_or_default(),
        program: std::env::current_exe().into_iter().map(|path| text(path.into())).collect(),
        ..Surroundings::default()
    };
    // Without the handler a signal kills the process, which the next run recovers from.
    let _ = cancel_on_signal(surroundings.cancel.clone());
    ExitCode::from(hermes_cli::run(std::env::args_os().skip(1).collect(), surroundings))
}
