//! Finding the CLI and its version.

use std::os::unix::fs::symlink;

use hermes_openspec::{Cli, Error, Search};
use serde_json::json;

use crate::support::{Sandbox, cli_at, write, write_script};

const MANIFEST: &str = r#"{"name": "@fission-ai/openspec", "version": "9.8.7"}"#;

#[test]
fn the_variable_comes_first_then_the_path_then_the_home_folder() {
    let sandbox = Sandbox::new();
    let folders = ["plain", "bin"].map(|folder| sandbox.outside(folder));
    let path = Some(std::env::join_paths(folders).unwrap());
    let mut search = Search { openspec_bin: None, path, home: Some(sandbox.outside("home")) };
    write(&sandbox.outside("plain/openspec"), "not executable");
    assert!(matches!(Cli::find(&search), Err(Error::CliMissing)));
    for launcher in ["home/.npm-global/bin/openspec", "bin/openspec"] {
        write_script(&sandbox.outside(launcher), "exit 1");
        assert_eq!(Cli::find(&search).unwrap().path(), sandbox.outside(launcher));
    }
    search.openspec_bin = Some("~/mine".into());
    assert!(matches!(Cli::find(&search), Err(Error::CliMisconfigured(_))));
    write_script(&sandbox.outside("home/mine"), "exit 1");
    assert_eq!(Cli::find(&search).unwrap().path(), sandbox.outside("home/mine"));
}

#[test]
fn the_version_comes_from_the_package_without_running_it() {
    let sandbox = Sandbox::new();
    write(&sandbox.outside("lib/package.json"), MANIFEST);
    write_script(&sandbox.outside("lib/bin/openspec.js"), "exit 1");
    symlink(sandbox.outside("lib/bin/openspec.js"), sandbox.outside("openspec")).unwrap();
    assert_eq!(cli_at(&sandbox.outside("openspec")).version().unwrap(), "9.8.7");
}

#[test]
fn a_shim_is_asked_for_its_version() {
    let sandbox = Sandbox::new().with_script("echo 1.2.3");
    let cli = sandbox.cli.as_ref().unwrap();
    assert_eq!(cli.version_on_disk(), None);
    assert_eq!(cli.version().unwrap(), "1.2.3");
}

#[test]
fn a_batch_launcher_is_passed_over_for_node() {
    let mut sandbox = Sandbox::new();
    write(&sandbox.outside("npm/node_modules/@fission-ai/openspec/package.json"), MANIFEST);
    write_script(&sandbox.outside("npm/openspec.cmd"), "exit 1");
    write_script(&sandbox.outside("npm/node"), r#"echo "${1##*/}" "$2""#);
    sandbox.cli = Some(cli_at(&sandbox.outside("npm/openspec.cmd")));
    assert_eq!(sandbox.ok("cli", json!({"command": "view"}))["stdout"], "openspec.js view\n");
}
