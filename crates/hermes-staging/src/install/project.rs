//! Whether two project folders are checkouts of one repository.

use std::path::Path;

/// Folders of one name are, unless both are on this machine and have no remote in common.
pub fn same_project(a: &str, b: &str) -> bool {
    let name = |root: &str| root.rsplit(['/', '\\']).next().map(str::to_owned);
    let both_here = || Path::new(a).is_dir() && Path::new(b).is_dir();
    a == b
        || (name(a) == name(b)
            && (!both_here() || remotes(a).iter().any(|url| remotes(b).contains(url))))
}

fn remotes(root: &str) -> Vec<String> {
    let config = std::fs::read_to_string(Path::new(root).join(".git/config")).unwrap_or_default();
    config
        .lines()
        .filter_map(|line| line.trim().strip_prefix("url = "))
        .map(str::to_owned)
        .collect()
}
