//! Which checkout a folder is in, and which checkouts are of one repository.

use std::path::{Path, PathBuf};

use hermes_core::disk::Disk;

/// Whether a folder can be a project. Dotfiles kept in git do not make the home folder one.
pub fn can_be_project(folder: &Path, user: &Path) -> bool {
    folder != user && folder.parent().is_some()
}

/// The root of the checkout or worktree that holds a folder.
pub fn checkout_of<'a>(folder: &'a Path, user: &Path, disk: &dyn Disk) -> Option<&'a Path> {
    let has_git = |git: &Path| disk.is_dir(git) || disk.is_file(git);
    let mut folders = folder.ancestors().take_while(|folder| can_be_project(folder, user));
    folders.find(|folder| folder.is_absolute() && has_git(&folder.join(".git")))
}

/// The main checkout of a worktree; any other folder is its own.
pub fn main_checkout(checkout: &Path, disk: &dyn Disk) -> PathBuf {
    let main = || {
        let link = disk.text(&checkout.join(".git")).ok()?;
        let git_folder = checkout.join(link.strip_prefix("gitdir:")?.trim());
        // A submodule has no `commondir`, and is a project of its own.
        let common = git_folder.join(disk.text(&git_folder.join("commondir")).ok()?.trim());
        let common = disk.resolve(&common);
        common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned)
    };
    main().unwrap_or_else(|| checkout.to_owned())
}

/// Folders of one name are one project, unless both are on this machine and share no remote.
pub fn same_project(a: &str, b: &str, disk: &dyn Disk) -> bool {
    let name = |root| str::rsplit(root, ['/', '\\']).next();
    let both_here = || disk.is_dir(Path::new(a)) && disk.is_dir(Path::new(b));
    let share_a_remote = || remotes(a, disk).iter().any(|url| remotes(b, disk).contains(url));
    a == b || (name(a) == name(b) && (!both_here() || share_a_remote()))
}

fn remotes(root: &str, disk: &dyn Disk) -> Vec<String> {
    let config = disk.text(&Path::new(root).join(".git/config")).unwrap_or_default();
    config
        .lines()
        .filter_map(|line| line.trim().strip_prefix("url = "))
        .map(str::to_owned)
        .collect()
}
