//! Unsaved work on disk. Each running app has a draft of its own for each file that it edits, and holds a lock so that
//! no other app takes the draft for abandoned.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::snapshot;
use crate::store::files::{self, FileError};
use crate::store::save::{disk, time_stamp};
use crate::store::{BufferFile, DialogText};

#[derive(Serialize, Deserialize)]
struct StoredDraft<Snapshot> {
    /// What was on disk, so that the edits can be told from changes made since.
    base: Snapshot,
    edited: Snapshot,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    typing: Vec<DialogText>,
}

/// A draft that is yet to be written. Making its text takes a while, so that is left to the thread that writes it.
pub struct PendingDraft {
    folder: PathBuf,
    to_json: Box<dyn FnOnce() -> Result<Vec<u8>, FileError> + Send>,
}

impl PendingDraft {
    /// `edited` is a state of `file`, and `base` is the file that its edits started from.
    pub fn new<F: BufferFile>(base: F, file: F, edited: F::State, typing: Vec<DialogText>) -> Self {
        let folder = file.drafts_folder();
        let to_json = move || {
            let stored = StoredDraft {
                base: base.snapshot(base.saved())?,
                edited: file.snapshot(&edited)?,
                typing,
            };
            snapshot::to_json(stored).map_err(FileError::of(&file.drafts_folder()))
        };
        Self {
            folder,
            to_json: Box::new(to_json),
        }
    }
}

/// Where a draft is kept.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct DraftPath(PathBuf);

impl DraftPath {
    /// The drafts in a folder that no running app owns, newest first.
    pub fn abandoned_in(folder: &Path) -> Vec<Self> {
        disk::sweep(folder);

        let paths = files::entries(folder).into_iter().rev();
        let drafts = paths
            .filter(|path| files::has_extension(path, "json"))
            .map(Self);
        drafts
            .filter(|draft| !disk::is_locked(&draft.lock_path()))
            .collect()
    }

    fn lock_path(&self) -> PathBuf {
        self.0.with_extension("lock")
    }

    pub fn discard(&self) {
        _ = fs::remove_file(&self.0);
        _ = fs::remove_file(self.lock_path());
    }
}

/// Work that an app left behind.
pub struct Draft<F> {
    pub path: DraftPath,
    pub time: Timestamp,
    pub base: F,
    pub edited: F,
    /// What was typed in dialogs and not yet accepted.
    pub typing: Vec<DialogText>,
}

impl<F: BufferFile> Draft<F> {
    pub fn read(path: DraftPath, file: &F) -> Result<Self, FileError> {
        let stored: StoredDraft<F::Snapshot> = snapshot::load(&path.0)?;
        let base = file.restore(stored.base).map_err(FileError::of(&path.0))?;
        let edited = file
            .restore(stored.edited)
            .map_err(FileError::of(&path.0))?;

        let modified = fs::metadata(&path.0).and_then(|file| file.modified());
        let time = modified.ok().and_then(|time| time.try_into().ok());
        Ok(Self {
            path,
            time: time.unwrap_or_default(),
            base,
            edited,
            typing: stored.typing,
        })
    }
}

struct OwnDraft {
    path: DraftPath,
    _lock: File,
}

impl OwnDraft {
    fn begin(folder: &Path) -> Result<Self, FileError> {
        let name = format!("{}-{}.json", time_stamp(), std::process::id());
        let path = DraftPath(folder.join(name));

        let lock =
            disk::create_private_folder(folder).and_then(|()| File::create(path.lock_path()));
        let lock = lock.map_err(|error| FileError::io(&path.0, "write", &error))?;
        _ = lock.try_lock();
        Ok(Self { path, _lock: lock })
    }
}

/// This app's own drafts, by their folders. Dropping this abandons them, so that the next app offers them.
#[derive(Default)]
pub struct OwnDrafts(BTreeMap<PathBuf, OwnDraft>);

impl OwnDrafts {
    /// Writes these drafts, and deletes this app's others.
    pub fn keep(&mut self, drafts: Vec<PendingDraft>) -> Result<(), FileError> {
        let mut unwanted = std::mem::take(&mut self.0);
        let mut outcome = Ok(());

        for draft in drafts {
            let own = unwanted.remove(&draft.folder);
            outcome = outcome.and(self.write(own, draft));
        }
        for draft in unwanted.into_values() {
            draft.path.discard();
        }
        outcome
    }

    fn write(&mut self, own: Option<OwnDraft>, draft: PendingDraft) -> Result<(), FileError> {
        let own = match own {
            Some(own) => own,
            None => OwnDraft::begin(&draft.folder)?,
        };

        let path = own.path.0.clone();
        self.0.insert(draft.folder, own);
        files::write_privately(&path, &(draft.to_json)()?)
    }
}
