//! A desktop notification, through the program that each system has for it.

use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use hermes_core::text::{headline, printable};

const TITLE: &str = "hermes-reflect";
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// The text is passed as data, never spliced into a script.
fn command(text: &str) -> Command {
    let mut command;
    if cfg!(target_os = "macos") {
        command = Command::new("osascript");
        let script = [
            "on run argv",
            "display notification (item 2 of argv) with title (item 1 of argv)",
            "end run",
        ];
        command.args(script.iter().flat_map(|line| ["-e", line])).args([TITLE, text]);
    } else if cfg!(windows) {
        command = Command::new("powershell");
        let script = "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; \
            $icon = New-Object System.Windows.Forms.NotifyIcon; \
            $icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true; \
            $icon.ShowBalloonTip(5000, 'hermes-reflect', $env:HERMES_REFLECT_NOTICE, 'Info'); \
            Start-Sleep 5; $icon.Dispose()";
        command
            .args(["-NoProfile", "-NonInteractive", "-Command", script])
            .env("HERMES_REFLECT_NOTICE", text);
    } else {
        command = Command::new("notify-send");
        command.args(["--", TITLE, &text.replace('&', "&amp;").replace('<', "&lt;")]);
    }
    command
}

/// Shows a notification.
pub fn notify(text: &str) -> io::Result<()> {
    let mut command = command(&headline(&printable(text), 240));
    let program = command.get_program().to_string_lossy().into_owned();
    let failed = |cause: String| {
        io::Error::other(format!("cannot show a notification with {program}: {cause}"))
    };
    let quiet = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let (mut child, started) =
        (quiet.spawn().map_err(|error| failed(error.to_string()))?, Instant::now());
    while started.elapsed() < TIME_LIMIT {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(failed(status.to_string())),
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    child.kill()?;
    child.wait()?;
    Err(failed("it did not finish".to_owned()))
}
