//! A change to a file that an agent loads. Applying one twice is the same as applying it once.

use std::path::{Path, PathBuf};

use hermes_core::artifact::rules;
use hermes_core::text::fingerprint;
use serde::{Deserialize, Serialize};

use crate::{Error, Store, files};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Change {
    /// Replaces a whole file; `None` is no file.
    File { path: PathBuf, before: Option<String>, after: Option<String> },
    /// Adds a rule to our block, or removes it.
    Rule { path: PathBuf, text: String, preamble: Option<String>, add: bool, spot: Option<Spot> },
}

/// Where a removed rule was. The rest of the file may hold secrets, so only its hash is kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Spot {
    rest: String,
    offset: usize,
    removed: Vec<u8>,
}

fn hash(file: &[u8]) -> String {
    fingerprint(&[&String::from_utf8_lossy(file)])
}

impl Change {
    pub fn path(&self) -> &Path {
        let (Self::File { path, .. } | Self::Rule { path, .. }) = self;
        path
    }

    /// The change that takes this one back, from the file as it is now.
    pub fn inverse(&self) -> Result<Self, Error> {
        let mut inverse = self.flipped();
        if let Self::Rule { path, text, add: false, spot, .. } = &mut inverse {
            let file = files::read(path)?.unwrap_or_default();
            let rest = rules::remove_rule(&file, text)
                .map_err(|cause| Error::RulesFile { path: path.clone(), cause })?;
            let offset = file.iter().zip(&rest).take_while(|(a, b)| a == b).count();
            let removed = file[offset..offset + file.len() - rest.len()].to_vec();
            let fits = !removed.is_empty()
                && [&rest[..offset], &removed, &rest[offset..]].concat() == file;
            *spot = fits.then(|| Spot { rest: hash(&rest), offset, removed });
        }
        Ok(inverse)
    }

    pub fn flipped(&self) -> Self {
        let mut flipped = self.clone();
        match &mut flipped {
            Self::File { before, after, .. } => std::mem::swap(before, after),
            Self::Rule { add, .. } => *add = !*add,
        }
        flipped
    }

    /// The file as it would be afterwards, given how it is.
    pub fn preview(&self, file: Option<&[u8]>) -> Result<Option<Vec<u8>>, Error> {
        match self {
            Self::File { path, before, after } => {
                // Git may have changed the line ends; that is no edit of the person's.
                let is = |text: &Option<String>| {
                    let plain = |text: &str| text.replace("\r\n", "\n");
                    file.map(|file| plain(&String::from_utf8_lossy(file)))
                        == text.as_deref().map(plain)
                };
                match (is(before) || is(after), before) {
                    (true, _) => Ok(after.clone().map(String::into_bytes)),
                    (false, None) => Err(Error::Occupied(path.clone())),
                    (false, Some(_)) => Err(Error::Changed(path.clone())),
                }
            }
            Self::Rule { add: false, .. } if file.is_none() => Ok(None),
            Self::Rule { path, text, preamble, add, spot } => {
                let file = file.unwrap_or_default();
                let edited = match spot {
                    _ if !add => rules::remove_rule(file, text),
                    Some(spot) if spot.rest == hash(file) => {
                        Ok([&file[..spot.offset], &spot.removed, &file[spot.offset..]].concat())
                    }
                    _ => rules::add_rule(file, text, preamble.as_deref()),
                };
                edited.map(Some).map_err(|cause| Error::RulesFile { path: path.clone(), cause })
            }
        }
    }

    /// Notes what applying it will create, before it does.
    pub fn note_creations(&self, store: &Store) -> Result<(), Error> {
        for missing in self.path().ancestors().take_while(|path| path.symlink_metadata().is_err()) {
            store
                .execute("INSERT OR IGNORE INTO created VALUES (?)", [missing.to_string_lossy()])?;
        }
        Ok(())
    }

    pub fn apply(&self, store: &Store) -> Result<(), Error> {
        let path = self.path();
        let file = files::read(path)?;
        let is_ours = |path: &Path| {
            store
                .value::<u8>("SELECT 1 FROM created WHERE path = ?", [path.to_string_lossy()])
                .map(|row| row.is_some())
        };
        match self.preview(file.as_deref())? {
            Some(after) if !(after.is_empty() && is_ours(path)?) => {
                if file.as_ref() != Some(&after) {
                    files::write(path, &after)?;
                }
            }
            _ => {
                files::remove(path)?;
                for folder in path.ancestors().skip(1) {
                    if !is_ours(folder)?
                        || (folder.exists() && std::fs::remove_dir(folder).is_err())
                    {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Forgets what we created and is gone again, so that a later file there is not taken for ours.
    pub fn forget_creations(&self, store: &Store) -> Result<(), Error> {
        for gone in self.path().ancestors().take_while(|path| path.symlink_metadata().is_err()) {
            store.execute("DELETE FROM created WHERE path = ?", [gone.to_string_lossy()])?;
        }
        Ok(())
    }
}
