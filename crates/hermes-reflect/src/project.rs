//! Which project a working directory belongs to.

use std::path::{Component, Path, PathBuf};

use hermes_staging::{OsDisk, can_be_project, checkout_of, main_checkout};

/// Folders in which people and hosts keep a repository's worktrees.
const WORKTREE_FOLDERS: &[&str] = &["/.claude/worktrees/", "/.worktrees/"];

/// The root of the repository that holds `directory`; for a worktree, that of the main checkout.
///
/// A directory outside any repository, or on another machine, is its own project. The home folder
/// and the file system's root are none.
pub(crate) fn project_root(directory: &str, user_home: &Path) -> Option<String> {
    let path = Path::new(directory);
    if path.components().any(|part| part == Component::ParentDir) {
        return None;
    }
    let root = match checkout_of(path, user_home, &OsDisk) {
        Some(checkout) => main_checkout(checkout, &OsDisk),
        None => WORKTREE_FOLDERS
            .iter()
            .find_map(|folder| directory.split_once(folder))
            .map_or(path, |(root, _)| Path::new(root))
            .to_owned(),
    };
    can_be_project(&root, user_home).then(|| real_path(&root).to_string_lossy().into_owned())
}

/// The path with its links resolved, where it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    // Windows would give a `\\?\` form that no session records, so there only `..` is resolved.
    let resolve = |path: &Path| match cfg!(windows) {
        true => std::path::absolute(path).ok(),
        false => path.canonicalize().ok(),
    };
    let resolved = Some(path).filter(|path| path.is_absolute()).and_then(resolve);
    resolved.unwrap_or_else(|| path.components().collect())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn worktrees_and_subfolders_are_their_repository() {
        let home = tempfile::tempdir().unwrap();
        let home = real_path(home.path());
        let (main, tree) = (home.join("shop"), home.join("shop-fix"));
        fs::create_dir_all(main.join(".git/worktrees/fix")).unwrap();
        fs::write(main.join(".git/worktrees/fix/commondir"), "../..\n").unwrap();
        fs::create_dir_all(tree.join("src")).unwrap();
        fs::write(tree.join(".git"), format!("gitdir: {}/.git/worktrees/fix\n", main.display()))
            .unwrap();

        let root = |path: &Path| project_root(path.to_str().unwrap(), &home).map(PathBuf::from);
        assert_eq!(root(&tree.join("src")), Some(main.clone()));
        assert_eq!(root(&main.join("deleted/folder")), Some(main));
        assert_eq!(root(&home), None);
        assert_eq!(root(&home.join("x/../../etc")), None);
    }
}
