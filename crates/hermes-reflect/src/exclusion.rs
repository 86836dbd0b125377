//! The projects that `config.toml` keeps from being read. A pattern that silently matched nothing
//! would send private work to a model, so each usual way of writing one is understood or refused.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::project::real_path;

/// One entry of `exclude`.
#[derive(Debug, Clone)]
pub(crate) struct Exclusion {
    /// The names that must follow each other in a path; from its root, if this is absolute.
    folder: PathBuf,
    pattern: Option<Pattern>,
}

impl Exclusion {
    pub fn new(
        written: &str,
        user: &Path,
        variables: &BTreeMap<String, String>,
    ) -> Result<Self, String> {
        let mut parts: Vec<Component> = Path::new(written.trim()).components().collect();
        parts.retain(|part| *part != Component::CurDir);
        while parts.pop_if(|last| matches!(last.as_os_str().to_str(), Some("*" | "**"))).is_some() {
        }
        if parts.is_empty() || parts.contains(&Component::ParentDir) {
            return Err(format!("`{written}` in `exclude` names no folder; write its whole path"));
        }
        let mut folder = PathBuf::new();
        for part in parts {
            let name = part.as_os_str().to_string_lossy();
            let variable =
                name.strip_prefix('$').or_else(|| name.strip_prefix('%')?.strip_suffix('%'));
            match variable.map(|name| name.trim_matches(['{', '}'])) {
                Some(name) => folder.push(variables.get(name).ok_or_else(|| {
                    format!("`{written}` in `exclude` needs the variable {name}, which is not set")
                })?),
                None if name == "~" => folder.push(user),
                None => folder.push(part),
            }
            // Sessions are compared by their real paths.
            folder = real_path(&folder);
        }
        let anchored =
            if folder.has_root() { folder.clone() } else { Path::new("**").join(&folder) };
        Ok(Self { pattern: Pattern::new(&anchored.to_string_lossy()).ok(), folder })
    }

    /// Whether the path is in such a folder.
    pub fn covers(&self, path: &Path) -> bool {
        let options = MatchOptions {
            case_sensitive: cfg!(target_os = "linux"),
            require_literal_separator: true,
            require_literal_leading_dot: false,
        };
        path.ancestors().any(|folder| {
            folder.ends_with(&self.folder)
                || self.pattern.as_ref().is_some_and(|p| p.matches_path_with(folder, options))
        })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn covers(written: &str) -> Result<bool, String> {
        let variables = [("HOME".to_owned(), "/nowhere/me".to_owned())].into();
        let exclusion = Exclusion::new(written, Path::new("/nowhere/me"), &variables)?;
        Ok(exclusion.covers(Path::new("/nowhere/me/clients/acme/[old]/src")))
    }

    #[test]
    fn a_folder_can_be_written_in_many_ways() {
        let paths = ["~/clients/", "$HOME/clients", "${HOME}/clients/**", "/nowhere/*/clients"];
        let names = ["acme", "clients/acme", "./clients", "**/acme", "~/client*", "acm?", "[old]"];
        for written in paths.iter().chain(&names) {
            assert_eq!(covers(written), Ok(true), "{written}");
        }
        for written in ["client", "~/acme", "/clients", "me/acme", "~/*.bak"] {
            assert_eq!(covers(written), Ok(false), "{written}");
        }
    }

    #[test]
    fn what_cannot_match_is_refused() {
        for written in ["", "*", "../clients", "$WORK/clients"] {
            assert!(covers(written).is_err(), "{written}");
        }
    }
}
