//! One step of a save. It knows what it expects to find, so it can be checked, repeated and taken back.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::disk;
use crate::store::files::{self, FileError, folder_of};

/// A file's content. The journal holds it as base64.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Bytes(pub Vec<u8>);

impl From<Bytes> for String {
    fn from(Bytes(bytes): Bytes) -> Self {
        STANDARD.encode(bytes)
    }
}

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        STANDARD.decode(text).map(Self)
    }
}

/// What a name in a folder stands for. A link is not followed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileOrLink {
    File { bytes: Bytes, mode: Option<u32> },
    Link(PathBuf),
}

impl FileOrLink {
    pub fn at(path: &Path) -> Result<Option<Self>, FileError> {
        if let Ok(target) = fs::read_link(path) {
            return Ok(Some(Self::Link(target)));
        }
        let file = files::read_if_any(path)?.map(|bytes| Self::File {
            bytes: Bytes(bytes),
            mode: disk::mode_of(path),
        });
        Ok(file)
    }

    fn create_at(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::File { bytes, mode } => disk::write(path, &bytes.0, *mode),
            Self::Link(target) => disk::symlink(target, path),
        }
    }
}

/// Paths are absolute, so that another process can finish the save.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    MakeFolder {
        path: PathBuf,
        mode: Option<u32>,
    },
    Create {
        path: PathBuf,
        new: FileOrLink,
    },
    Write {
        path: PathBuf,
        old: Bytes,
        new: Bytes,
    },
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    Remove {
        path: PathBuf,
        old: FileOrLink,
        /// Where in the state folder it is set aside.
        aside: PathBuf,
    },
    /// A folder that is not empty stays.
    RemoveFolder(PathBuf),
}

#[derive(Clone, Copy, PartialEq)]
pub enum StepStatus {
    Pending,
    Done,
    /// The file is neither as the step expects it nor as the step leaves it.
    ChangedOutside,
}

fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

impl Step {
    pub fn path(&self) -> &Path {
        match self {
            Self::MakeFolder { path, .. }
            | Self::RemoveFolder(path)
            | Self::Create { path, .. }
            | Self::Write { path, .. }
            | Self::Remove { path, .. }
            | Self::Rename { from: path, .. } => path,
        }
    }

    /// Makes two promptrees take turns between a check and its write. Some file systems cannot lock.
    pub fn lock_folder(&self) -> Option<File> {
        let folder = File::open(folder_of(self.path())).ok()?;
        folder.lock().ok()?;
        Some(folder)
    }

    pub fn status(&self) -> Result<StepStatus, FileError> {
        let (is_done, is_pending) = match self {
            Self::MakeFolder { path, .. } => (path.is_dir(), true),
            Self::RemoveFolder(path) => (!is_there(path), true),
            Self::Create { path, new } => match (FileOrLink::at(path)?, new) {
                (None, _) => (false, true),
                (Some(FileOrLink::File { bytes: found, .. }), FileOrLink::File { bytes, .. }) => {
                    (found == *bytes, false)
                }
                (Some(found), _) => (found == *new, false),
            },
            Self::Write { path, old, new } => {
                let found = files::read_if_any(path)?.map(Bytes);
                (found.as_ref() == Some(new), found.as_ref() == Some(old))
            }
            Self::Rename { from, to } => (
                !is_there(from) && is_there(to),
                is_there(from) && !is_there(to),
            ),
            Self::Remove { path, old, .. } => {
                let found = FileOrLink::at(path)?;
                (found.is_none(), found.as_ref() == Some(old))
            }
        };

        Ok(if is_done {
            StepStatus::Done
        } else if is_pending {
            StepStatus::Pending
        } else {
            StepStatus::ChangedOutside
        })
    }

    /// Whether a file with several names was left partly written, on the way to either of its contents.
    pub fn is_half_written(&self) -> bool {
        let Self::Write { path, old, new } = self else {
            return false;
        };
        let is_beginning = |found: Vec<u8>| {
            found != old.0 && (new.0.starts_with(&found) || old.0.starts_with(&found))
        };
        path.metadata()
            .is_ok_and(|file| disk::has_hard_links(&file))
            && files::read(path).is_ok_and(is_beginning)
    }

    pub fn apply(&self) -> Result<(), FileError> {
        let (action, outcome) = match self {
            Self::MakeFolder { path, mode } => ("create", disk::create_folder(path, *mode)),
            Self::Create { path, new } => ("write", new.create_at(path)),
            Self::Write { path, new, .. } => ("write", disk::write(path, &new.0, None)),
            Self::Rename { from, to } => ("rename", fs::rename(from, to)),
            Self::Remove { path, old, aside } => ("remove", set_aside(path, old, aside)),
            Self::RemoveFolder(path) => {
                _ = fs::remove_dir(path);
                return Ok(());
            }
        };
        outcome.map_err(|error| FileError::io(self.path(), action, &error))
    }

    pub fn take_back(&self) -> io::Result<()> {
        match self {
            Self::MakeFolder { path, .. } => fs::remove_dir(path),
            Self::Create { path, .. } => fs::remove_file(path),
            Self::Write { path, old, .. } => disk::write(path, &old.0, None),
            Self::Rename { from, to } => fs::rename(to, from),
            Self::Remove { path, old, aside } => {
                fs::rename(aside, path).or_else(|_| old.create_at(path))
            }
            Self::RemoveFolder(path) => fs::create_dir_all(path),
        }
    }
}

/// A move keeps the file's hard links. Where the state folder is on another disk, a copy has to do.
fn set_aside(path: &Path, old: &FileOrLink, aside: &Path) -> io::Result<()> {
    if disk::create_private_folder(folder_of(aside)).is_ok() {
        if fs::rename(path, aside).is_ok() {
            return Ok(());
        }
        _ = old.create_at(aside);
    }
    fs::remove_file(path)
}
