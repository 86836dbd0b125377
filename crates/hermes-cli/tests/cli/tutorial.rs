//! The tutorial's commands print what it says. `UPDATE_DOCS=1` writes their output into it.

use std::fs;

use crate::sandbox::Sandbox;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const PROMPT: &str = "$ ";

/// Plays a line as `examples/demo.sh` would.
fn output_of(sandbox: &mut Sandbox, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let mut words = Vec::from_iter(words.iter().map(String::as_str));
    assert_eq!(words.remove(0), "demo");
    if let Some((folder, today)) =
        [("march", "history", "2026-03-25"), ("april", "later", "2026-04-27")]
            .iter()
            .find(|(month, ..)| words == [*month])
            .map(|(_, folder, today)| (folder, today))
    {
        sandbox.variables.insert("HERMES_REFLECT_NOW", (*today).into());
        for file in fs::read_dir(format!("{REPOSITORY}/examples/{folder}")).unwrap().flatten() {
            let text = fs::read_to_string(file.path())
                .unwrap()
                .replace("/example/shop", sandbox.project.to_str().unwrap());
            sandbox.write(format!(".claude/projects/shop/{}", file.file_name().display()), text);
        }
        return String::new();
    }
    sandbox.run(&words).ok().stdout.replace(sandbox.home.to_str().unwrap(), "~")
}

#[test]
fn the_tutorial_shows_real_output() {
    let (mut sandbox, path) = (Sandbox::new(), format!("{REPOSITORY}/docs/tutorial.md"));
    let (written, mut played, mut is_in_console) =
        (fs::read_to_string(&path).unwrap(), String::new(), false);
    for line in written.split_inclusive('\n') {
        if line.starts_with("```") {
            is_in_console = line == "```console\n";
        } else if is_in_console {
            let command = line.strip_prefix(PROMPT);
            played.extend(
                command.map(|command| format!("{line}{}", output_of(&mut sandbox, command))),
            );
            continue;
        }
        played.push_str(line);
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &played).unwrap();
    }
    assert!(played.contains("Approved"));
    assert_eq!(played, fs::read_to_string(&path).unwrap());
}
