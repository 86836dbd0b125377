//! The command provider, with small shell scripts as models.
#![cfg(all(test, unix))]

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use hermes_llm::{CommandProvider, Prompt, Provider, ProviderError, SCRATCH_FOLDER_PREFIX};
use tokio::task::spawn_blocking;

const PATIENT: Duration = Duration::from_secs(60);

async fn ask(command: &str, user: &str, timeout: Duration) -> Result<String, ProviderError> {
    let prompt = Prompt::new("system", user, serde_json::json!({}), 100);
    Ok(CommandProvider::new(command, timeout)?.complete(&prompt).await?.text)
}

#[tokio::test]
async fn passes_a_prompt_larger_than_a_pipe_and_returns_stdout() {
    let user = "想".repeat(200_000);
    assert!(ask("cat", &user, PATIENT).await == Ok(format!("system\n\n{user}\n")));
    assert_eq!(ask("echo '$HOME' ; *", &user, PATIENT).await.unwrap(), "$HOME ; *\n");
}

#[tokio::test]
async fn runs_marked_and_in_a_folder_that_is_then_removed() {
    let reply = ask("sh -c 'echo $HERMES_REFLECT_ANALYSIS $(pwd)'", "", PATIENT).await.unwrap();

    let (mark, folder) = reply.trim().split_once(' ').unwrap();
    assert_eq!(mark, "1");
    assert!(folder.contains(SCRATCH_FOLDER_PREFIX) && !Path::new(folder).exists());
}

#[tokio::test]
async fn resolves_a_relative_program_where_it_was_named() {
    // Only from the crate's own folder does this path lead to the root.
    let up = "../".repeat(std::env::current_dir().unwrap().components().count());
    assert_eq!(ask(&format!("src/{up}bin/echo hi"), "", PATIENT).await.unwrap(), "hi\n");
}

#[tokio::test]
async fn sorts_failures() {
    for command in ["", "echo 'open", "./no-such-model", "sh -c 'echo Not logged in; exit 1'"] {
        assert!(
            matches!(ask(command, "", PATIENT).await, Err(ProviderError::Setup(_))),
            "{command}"
        );
    }
    let overflow = ask("sh -c 'echo Prompt is too long >&2; exit 1'", "", PATIENT).await;
    assert!(matches!(overflow, Err(ProviderError::ContextOverflow(_))));
    let crash = ask("sh -c 'echo oops >&2; exit 3'", "", PATIENT).await;
    assert!(matches!(crash, Err(ProviderError::Failed(why)) if why.contains("3): oops")));
    let flood = ask("yes", "", PATIENT).await;
    assert!(matches!(flood, Err(ProviderError::Failed(why)) if why.contains("8 MiB")));
    let hang = ask("sleep 600", "", Duration::from_millis(50)).await;
    assert!(matches!(hang, Err(ProviderError::Unavailable(why)) if why.contains("50ms")));
}

#[tokio::test]
async fn does_not_wait_for_what_the_program_leaves_running() {
    assert_eq!(ask("sh -c 'sleep 600 & echo done'", "", PATIENT).await.unwrap(), "done\n");
}

#[tokio::test]
async fn dropping_the_request_kills_the_programs_children_too() {
    // The grandchild holds a named pipe open, which ends when it does.
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let command = format!("sh -c 'sleep 100 > \"$0\" & wait' '{}'", pipe.display());

    let mut reader = tokio::select! {
        outcome = ask(&command, "", PATIENT) => panic!("ended by itself: {outcome:?}"),
        opened = spawn_blocking(|| std::fs::File::open(pipe)) => opened.unwrap().unwrap(),
    };

    let end = spawn_blocking(move || reader.read(&mut [0]).unwrap());
    assert_eq!(tokio::time::timeout(PATIENT, end).await.unwrap().unwrap(), 0);
}
