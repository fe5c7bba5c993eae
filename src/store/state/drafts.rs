//! Unsaved work on disk. Each running app has a draft of its own, and holds a lock so that no other takes it for lost.

use std::fs::{self, File};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::snapshot::{self, Snapshot};
use crate::model::Preset;
use crate::store::PresetFile;
use crate::store::files::{self, FileError};

#[derive(Serialize, Deserialize)]
struct Stored {
    /// What was on disk, so that the edits can be told from changes made since.
    base: Snapshot,
    edited: Snapshot,
}

/// Work that an app left behind.
pub struct Draft {
    path: PathBuf,
    pub time: Timestamp,
    pub base: Preset,
    pub edited: Preset,
    /// The text of the preset's own file in each of those states.
    texts: [String; 2],
}

impl Draft {
    /// Those of this preset that no running app owns, newest first.
    pub fn abandoned(file: &PresetFile) -> Vec<Result<Draft, FileError>> {
        let is_owned = |path: &PathBuf| {
            File::open(path.with_extension("lock"))
                .is_ok_and(|lock| matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)))
        };
        let read = |path: PathBuf| {
            let Stored { base, edited } = snapshot::load(&path)?;
            let [base, edited] =
                [base, edited].map(|state| state.restore(file).map_err(FileError::of(&path)));
            let time = fs::metadata(&path)
                .and_then(|file| file.modified())
                .ok()
                .and_then(|time| time.try_into().ok())
                .unwrap_or_default();
            let ((base, old), (edited, new)) = (base?, edited?);
            Ok(Draft {
                base,
                edited,
                texts: [old.file.text, new.file.text],
                time,
                path,
            })
        };
        let paths = files::entries(&file.state_folder("drafts"))
            .into_iter()
            .rev();
        paths
            .filter(|path| files::has_extension(path, "json") && !is_owned(path))
            .map(read)
            .collect()
    }

    /// Gives a pack the files that the draft had added to it.
    pub fn restore_attachments(&self, file: &mut PresetFile) {
        file.keep_attachments([&self.texts[0], &self.texts[1]]);
    }

    pub fn discard(&self) {
        _ = (
            fs::remove_file(&self.path),
            fs::remove_file(self.path.with_extension("lock")),
        );
    }
}

/// This app's own draft, once it has one.
#[derive(Default)]
pub struct Drafts {
    own: Option<(PathBuf, File)>,
}

impl Drafts {
    pub fn keep(&mut self, file: &PresetFile, edited: &Preset) -> Result<(), FileError> {
        let folder = file.state_folder("drafts");
        if self
            .own
            .as_ref()
            .is_some_and(|(path, _)| path.parent() != Some(&folder))
        {
            // The app has opened another preset.
            self.clear();
        }
        let (path, _) = match &self.own {
            Some(own) => own,
            None => {
                let path = folder.join(format!(
                    "{:017}-{}.json",
                    Timestamp::now().as_microsecond(),
                    std::process::id()
                ));
                let lock = fs::create_dir_all(&folder)
                    .and_then(|()| File::create(path.with_extension("lock")));
                let lock = lock.map_err(|error| FileError::io(&path, "write", &error))?;
                _ = lock.try_lock();
                self.own.insert((path, lock))
            }
        };
        snapshot::store(
            path,
            Stored {
                base: Snapshot::of(file.text.to_string(), &file.saved),
                edited: Snapshot::of(file.written(edited)?, edited),
            },
        )
    }

    pub fn clear(&mut self) {
        if let Some((path, _)) = self.own.take() {
            _ = (
                fs::remove_file(&path),
                fs::remove_file(path.with_extension("lock")),
            );
        }
    }
}
