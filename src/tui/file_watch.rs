//! What the app knows about the files that it watches: when they were read, which have changed, and which are broken.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use crate::store::FileError;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceKind {
    Preset,
    /// A prompt file's text, which does not run.
    Template,
    Scene,
    Config,
    Draft,
}

pub struct FileWatch {
    /// When the last reading began. The watcher reports whatever has changed since.
    pub read_at: SystemTime,
    /// The files that have changed and are not reloaded yet.
    pub changed: BTreeSet<PathBuf>,
    /// Each stays in view until its cause is gone.
    pub faults: BTreeMap<SourceKind, String>,
    /// The files that failed to load, which may not exist yet.
    pub awaited: BTreeMap<SourceKind, PathBuf>,
    /// How many of the watched files exist.
    pub count: usize,
}

impl FileWatch {
    pub fn starting_now() -> Self {
        Self {
            read_at: SystemTime::now(),
            changed: BTreeSet::new(),
            faults: BTreeMap::new(),
            awaited: BTreeMap::new(),
            count: 0,
        }
    }

    pub fn has_fault(&self, kind: SourceKind) -> bool {
        self.faults.contains_key(&kind)
    }

    pub fn clear_fault(&mut self, kind: SourceKind) {
        self.faults.remove(&kind);
        self.awaited.remove(&kind);
    }

    /// Returns what was loaded. A failure is shown instead, and its file is watched until it is mended.
    pub fn note<T>(&mut self, kind: SourceKind, loaded: Result<T, FileError>) -> Option<T> {
        match loaded {
            Ok(loaded) => {
                self.clear_fault(kind);
                Some(loaded)
            }
            Err(error) => {
                self.faults
                    .insert(kind, format!("{error} (showing the last good state)"));
                self.awaited.insert(kind, error.path);
                None
            }
        }
    }
}
