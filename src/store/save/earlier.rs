//! Earlier saves: what each save replaced or removed, kept in the state folder.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::disk;
use crate::memo::Fingerprint;
use crate::store::{Folders, files};

/// How many are kept for each preset or file.
const KEPT: usize = 30;
/// The ending of a plain copy of a file. Any other earlier save is a snapshot of a preset.
const COPY: &str = "copy";

/// A name for a file in the state folder that sorts by time.
pub fn time_stamp() -> String {
    format!("{:017}", Timestamp::now().as_microsecond())
}

/// Something that a save is about to replace.
pub struct EarlierVersion {
    folder: PathBuf,
    extension: &'static str,
    bytes: Vec<u8>,
}

impl EarlierVersion {
    pub fn copy_of(folders: &Folders, path: &Path, bytes: Vec<u8>) -> Self {
        Self {
            folder: folders.state_of("saves", path),
            extension: COPY,
            bytes,
        }
    }

    pub fn snapshot(folder: PathBuf, json: Vec<u8>) -> Self {
        Self {
            folder,
            extension: "json",
            bytes: json,
        }
    }

    /// Returns where it is kept. A state folder that cannot be written is no reason to refuse a save.
    pub fn keep(&self) -> Option<PathBuf> {
        let name = format!("{}.{}", time_stamp(), self.extension);
        let path = self.folder.join(name);
        disk::create_private_folder(&self.folder).ok()?;
        files::write_privately(&path, &self.bytes).ok()?;
        Some(path)
    }
}

/// Deletes all but the newest in the folder that `kept` is in.
pub fn prune_beside(kept: &Path) {
    let folder = files::folder_of(kept);
    disk::sweep(folder);
    for old in EarlierSave::all_in(folder).iter().skip(KEPT) {
        _ = fs::remove_file(&old.path);
    }
}

pub struct EarlierSave {
    pub path: PathBuf,
    /// When it was replaced.
    pub time: Timestamp,
}

impl EarlierSave {
    /// The newest comes first.
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let newest_first = files::entries(folder).into_iter().rev();
        newest_first.filter_map(Self::at).collect()
    }

    fn at(path: PathBuf) -> Option<Self> {
        let time = Timestamp::from_microsecond(files::stem(&path).parse().ok()?).ok()?;
        Some(Self { path, time })
    }

    pub fn is_copy(&self) -> bool {
        files::has_extension(&self.path, COPY)
    }
}

/// Where the files that were removed from `path` are set aside. `path` is absolute.
pub fn removed_folder(folders: &Folders, path: &Path) -> PathBuf {
    let key = Fingerprint::of(path.as_os_str().as_encoded_bytes()).short();
    folders.state.join("removed").join(format!("{key:016x}"))
}
