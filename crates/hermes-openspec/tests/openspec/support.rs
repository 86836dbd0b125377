//! A throwaway project and home folder.

use std::fs;
use std::path::{Path, PathBuf};

use hermes_openspec::{Cli, Context, Search, call};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const PURPOSE: &str = "Lets people take their records out of the product as files.";
pub const TASKS: &str = "openspec/changes/demo/tasks.md";

pub struct Sandbox {
    folder: TempDir,
    pub cli: Option<Cli>,
}

impl Sandbox {
    /// An empty project folder and no CLI.
    pub fn new() -> Self {
        let sandbox = Self { folder: TempDir::new().unwrap(), cli: None };
        fs::create_dir(sandbox.outside("project")).unwrap();
        fs::create_dir(sandbox.outside("home")).unwrap();
        sandbox
    }

    /// With the draft change `demo`.
    pub fn with_change(self) -> Self {
        self.ok("change_create", json!({"change": "demo", "title": "Demo", "summary": PURPOSE}));
        self
    }

    pub fn with_real_cli(mut self) -> Self {
        let bin = std::env::var_os("OPENSPEC_BIN").expect("OPENSPEC_BIN names the OpenSpec CLI");
        let home = self.outside("home");
        let folders = ["HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CODEX_HOME"];
        let cli = cli_at(Path::new(&bin));
        self.cli = Some(folders.into_iter().fold(cli, |cli, name| cli.with_env(name, &home)));
        self
    }

    /// With a shell script in place of the CLI.
    #[cfg(unix)]
    pub fn with_script(mut self, script: &str) -> Self {
        let path = self.outside("bin/openspec");
        write_script(&path, script);
        self.cli = Some(cli_at(&path));
        self
    }

    pub fn outside(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.outside("project").join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.path(path), content);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn context(&self) -> Context {
        Context::new(self.path(""), jiff::civil::date(2026, 3, 4), self.cli.clone())
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        call(&format!("openspec_{tool}"), &arguments.to_string(), &self.context())
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments);
        assert!(result["ok"] == true && result.get("error").is_none(), "{tool}: {result:#}");
        result
    }

    /// Requires a failure with this code and returns its message.
    #[track_caller]
    pub fn fails(&self, code: &str, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments.clone());
        assert!(result["ok"] == false && result["code"] == code, "{tool} {arguments}: {result:#}");
        result["error"].as_str().unwrap().to_owned()
    }
}

pub fn cli_at(path: &Path) -> Cli {
    Cli::find(&Search { openspec_bin: Some(path.to_owned()), ..Search::default() }).unwrap()
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// A child writes the file. Were it open here, a parallel test's fork would inherit it, and
/// running it would fail with "text file busy".
#[cfg(unix)]
pub fn write_script(path: &Path, script: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let install = r##"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""##;
    let mut shell = std::process::Command::new("sh");
    assert!(shell.args(["-c", install]).arg(path).arg(script).status().unwrap().success());
}

pub fn requirement(name: &str) -> Value {
    let steps = json!([{"type": "WHEN", "text": "asked"}, {"type": "THEN", "text": "it answers"}]);
    json!({
        "name": name,
        "description": format!("The system SHALL offer {name}."),
        "scenarios": [{"name": "Usual", "steps": steps}],
    })
}

/// Arguments for `spec_create` on the spec `export`.
pub fn export_spec(change: Option<&str>, requirements: &[&str]) -> Value {
    let requirements: Value = requirements.iter().map(|name| requirement(name)).collect();
    json!({"spec": "export", "change": change, "title": "Export", "purpose": PURPOSE, "requirements": requirements})
}

/// Task lines that are easy to miscount: 11 tasks, 4 of them done.
pub const AWKWARD_TASKS: &str = "\u{feff}- [x] after a BOM\r\n* [ ] star\n+ [X] plus\n1. [ ] dot\n\
    22) [x] bracket\n\t  - [~] other mark\n```\n- [ ] fenced\n```\n-[ x ]tight\n- [] empty\n\
    - [ ](aside) blank box\n- [✓] tick\n- [x](link)\n- [1][ref]\n- [xx] two\n- [😀] wide\n\
    1234567890. [ ] long\n> - [ ] quoted\n[ ] bare\n";

/// Makes `demo` follow a project schema that tracks `steps/*.md`: 3 tasks, 1 of them done.
pub fn track_tasks_in_several_files(sandbox: &Sandbox) {
    sandbox.write(
        "openspec/schemas/split/schema.yaml",
        "name: split\nversion: 1\nartifacts:\n  - id: steps\n    generates: \"steps/*.md\"\n    \
         description: Steps\n    template: steps.md\n    requires: []\n\
         apply:\n  requires: [steps]\n  tracks: \"steps/*.md\"\n",
    );
    sandbox.write("openspec/changes/demo/.openspec.yaml", "schema: split\n");
    sandbox.write("openspec/changes/demo/steps/a.md", "- [x] one\n- [ ] two\n");
    sandbox.write("openspec/changes/demo/steps/b.md", "- [ ] three\n");
    sandbox.write("openspec/changes/demo/steps/deeper/c.md", "- [ ] untracked\n");
}
