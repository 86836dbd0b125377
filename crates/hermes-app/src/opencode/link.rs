//! `hermes-staging` in OpenCode's config folder: a link to the staging folder that all hosts share.

use std::path::Path;
use std::{fs, io};

/// Makes `link` lead to `staging`. If it cannot, returns a line that says where the proposals are.
pub(super) fn ensure(link: &Path, staging: &Path) -> Option<String> {
    let outcome = create(link, staging);
    if same_file::is_same_file(link, staging).unwrap_or(false) {
        return None;
    }
    let (link, staging) = (link.display(), staging.display());
    Some(match outcome {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            format!("Proposals are in {staging}; cannot link {link} to it: {error}.")
        }
        _ => format!(
            "Proposals are in {staging}. {link} already exists and is left alone; \
             move it away to get a link there."
        ),
    })
}

fn create(link: &Path, staging: &Path) -> io::Result<()> {
    if link.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    link.parent().map_or(Ok(()), fs::create_dir_all)?;
    // A junction needs no privilege, unlike a symbolic link.
    #[cfg(windows)]
    // Where the file system has none, the attempt leaves an empty folder, which would hide the proposals.
    return junction::create(staging, link).inspect_err(|_| drop(fs::remove_dir(link)));
    #[cfg(unix)]
    std::os::unix::fs::symlink(staging, link)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_link_is_made_once_and_shows_the_proposals() {
        let (config, staging) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let link = config.path().join("opencode/hermes-staging");
        fs::write(staging.path().join("RULE.md"), "rule").unwrap();

        let note = ensure(&link, staging.path());
        assert_eq!(ensure(&link, staging.path()), note);
        match note.filter(|_| cfg!(windows)) {
            // FAT and Wine have no junctions.
            Some(note) => assert!(note.contains("cannot link") && !link.exists(), "{note}"),
            None => assert_eq!(fs::read_to_string(link.join("RULE.md")).unwrap(), "rule"),
        }
    }

    #[test]
    fn a_real_folder_is_left_alone_and_reported() {
        let (existing, staging) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(existing.path().join("mine.md"), "mine").unwrap();

        let note = ensure(existing.path(), staging.path()).unwrap();
        assert!(note.contains("left alone") && note.contains(staging.path().to_str().unwrap()));
        assert_eq!(fs::read_to_string(existing.path().join("mine.md")).unwrap(), "mine");
    }
}
