//! Small JSON files that hooks share, which have no time to open the database. One that is damaged
//! counts as empty, so nothing of lasting worth belongs in them.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, create_private_dir};

/// What a note holds now.
pub fn read_note<T: DeserializeOwned + Default>(path: &Path) -> T {
    let read = || {
        let file = File::open(path)?;
        file.lock_shared()?;
        io::Result::Ok(serde_json::from_str(&io::read_to_string(file)?)?)
    };
    read().unwrap_or_default()
}

/// Changes a note, while no other process can.
pub fn update_note<T: Serialize + DeserializeOwned + Default, R>(
    path: &Path,
    change: impl FnOnce(&mut T) -> R,
) -> Result<R, Error> {
    path.parent().map_or(Ok(()), create_private_dir)?;
    let update = || {
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        let mut before = Vec::new();
        file.read_to_end(&mut before)?;
        let mut note = serde_json::from_slice(&before).unwrap_or_default();
        let result = change(&mut note);
        let after = serde_json::to_vec(&note)?;
        if after != before {
            file.rewind()?;
            file.write_all(&after)?;
            file.set_len(after.len() as u64)?;
        }
        Ok(result)
    };
    update().map_err(Error::io("update", path))
}
