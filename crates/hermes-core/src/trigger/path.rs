//! Globs as in `.gitignore`, with `{a,b}` besides.

use glob::{MatchOptions, Pattern};

/// Enough for `*.{js,jsx,ts,tsx}` in `{src,test}`, and a bound on what a file can ask for.
const MAX_ALTERNATIVES: usize = 64;

pub(super) fn alternatives(glob: &str) -> Vec<String> {
    let (mut done, mut open) = (Vec::new(), vec![glob.to_owned()]);
    while let Some(glob) = open.pop().filter(|_| done.len() + open.len() < MAX_ALTERNATIVES) {
        match glob.split_once('}').and_then(|(start, end)| Some((start.rsplit_once('{')?, end))) {
            Some(((start, choices), end)) => {
                open.extend(choices.split(',').map(|choice| format!("{start}{choice}{end}")))
            }
            None => done.push(glob),
        }
    }
    done
}

pub(super) fn is_glob(glob: &str) -> bool {
    let all = alternatives(glob);
    // `a/*.ts,b/*.ts` is meant as two, and would match nothing.
    let is_one = |glob: &String| !(glob.contains(',') && glob.contains('*'));
    !all.is_empty() && all.iter().all(|glob| is_one(glob) && Pattern::new(glob).is_ok())
}

pub(super) fn is_outside(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

/// Whether a glob matches a name as a whole.
pub(super) fn names(glob: &str, name: &str) -> bool {
    alternatives(glob).iter().any(|glob| Pattern::new(glob).is_ok_and(|glob| glob.matches(name)))
}

/// A glob without a `/` before its end matches at any depth, and a folder's covers what is in it.
pub(super) fn covers(glob: &str, path: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    alternatives(glob).iter().any(|glob| {
        let glob = glob.trim_end_matches('/');
        let is_anchored = glob.contains('/');
        let Ok(pattern) = Pattern::new(glob.trim_start_matches("./").trim_start_matches('/'))
        else {
            return false;
        };
        let relative = path.trim_start_matches('/');
        let ends = relative.match_indices('/').map(|(at, _)| at).chain([relative.len()]);
        match is_anchored {
            true => {
                ends.map(|end| &relative[..end]).any(|start| pattern.matches_with(start, options))
            }
            false => {
                !is_outside(path) && path.split('/').any(|part| pattern.matches_with(part, options))
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_globs_needs_braces() {
        assert!(is_glob("{src,lib}/*.ts") && is_glob("a,b.csv") && !is_glob("src/*.ts,lib/*.ts"));
    }

    #[test]
    fn globs_cover_what_they_would_in_gitignore() {
        for (glob, path, expected) in [
            ("*.lock", "web/yarn.lock", true),
            ("dist/", "web/dist/a/b.js", true),
            ("./dist", "web/dist/b.js", false),
            ("/CHANGELOG.md", "CHANGELOG.md", true),
            ("db/*.sql", "db/old/1.sql", false),
            ("src/**/*.{ts,tsx}", "src/a.tsx", true),
            ("src/**", "src/a/b.rs", true),
            ("*.md", "/tmp/plan.md", false),
            ("/etc/**", "/etc/hosts", true),
        ] {
            assert_eq!(covers(glob, path), expected, "{glob} {path}");
        }
    }
}
