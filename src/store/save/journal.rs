//! The record of a save while it runs, from which the next promptree finishes it after a kill.
//!
//! A journal is two files: the steps, and a locked file whose length is the number of steps that are done.

use std::fs::{self, File, OpenOptions};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::step::{FileOrLink, Step, StepStatus};
use super::{disk, earlier};
use crate::store::Folders;
use crate::store::files::{self, FileError};
use crate::store::state::snapshot;

#[derive(Serialize, Deserialize)]
struct StoredSteps<Steps> {
    steps: Steps,
}

pub struct Journal {
    path: PathBuf,
    progress: File,
}

fn folder(folders: &Folders) -> PathBuf {
    folders.state.join("journals")
}

impl Journal {
    /// It is `None` if the state folder cannot be written, which is no reason to refuse a save.
    pub fn begin(folders: &Folders, steps: &[Step]) -> Option<Self> {
        let folder = folder(folders);
        disk::create_private_folder(&folder).ok()?;

        let name = format!("{}-{}.json", earlier::time_stamp(), std::process::id());
        let journal = Self::claim(folder.join(name))?;
        if snapshot::store(&journal.path, StoredSteps { steps }).is_err() {
            journal.end();
            return None;
        }
        Some(journal)
    }

    /// It is `None` while another promptree is working through this journal.
    fn claim(path: PathBuf) -> Option<Self> {
        let progress = OpenOptions::new()
            .create(true)
            .truncate(false)
            .write(true)
            .open(path.with_extension("lock"))
            .ok()?;
        match progress.try_lock() {
            Err(fs::TryLockError::WouldBlock) => None,
            _ => Some(Self { path, progress }),
        }
    }

    pub fn note_progress(&self, steps_done: usize) {
        _ = self.progress.set_len(steps_done as u64);
    }

    pub fn end(self) {
        _ = fs::remove_file(&self.path);
        _ = fs::remove_file(self.path.with_extension("lock"));
    }

    /// Runs the remaining steps. Returns the files that were left alone because they have changed since.
    fn finish(self, folders: &Folders) -> Result<Vec<FileError>, FileError> {
        if !self.path.exists() {
            self.end();
            return Ok(Vec::new());
        }
        let StoredSteps::<Vec<Step>> { steps } = snapshot::load(&self.path)?;
        let steps_done = self.progress.metadata().map_or(0, |file| file.len());
        super::sweep_folders_of(&steps);

        let mut left_alone = Vec::new();
        for (index, step) in steps.iter().enumerate().skip(steps_done as usize) {
            if let Err(error) = repeat(step) {
                left_alone.push(keep_unwritten(folders, step, error));
            }
            self.note_progress(index + 1);
        }

        self.end();
        Ok(left_alone)
    }
}

fn repeat(step: &Step) -> Result<(), FileError> {
    let _turn = step.lock_folder();
    match step.status()? {
        StepStatus::Done => Ok(()),
        StepStatus::Pending => step.apply(),
        StepStatus::ChangedOutside if step.is_half_written() => step.apply(),
        StepStatus::ChangedOutside => Err(FileError::new(
            step.path(),
            "another program has changed it since",
        )),
    }
}

/// Keeps the text that a step could not write among the earlier saves, and says so.
fn keep_unwritten(folders: &Folders, step: &Step, error: FileError) -> FileError {
    let mut message = format!("an interrupted save left it out: {}", error.fault.message);
    if let Step::Write { path, new, .. }
    | Step::Create {
        path,
        new: FileOrLink::File { bytes: new, .. },
    } = step
        && let Some(copy) = earlier::EarlierVersion::copy_of(folders, path, new.0.clone()).keep()
    {
        message += &format!("; the text that was to be saved is in {}", copy.display());
    }
    FileError::new(step.path(), message)
}

/// Finishes every save that a kill has cut short. Returns what the user has to be told.
pub fn finish_interrupted_saves(folders: &Folders) -> Vec<FileError> {
    let folder = folder(folders);
    disk::sweep(&folder);

    let mut problems = Vec::new();
    for lock in files::entries(&folder) {
        if !files::has_extension(&lock, "lock") {
            continue;
        }
        let Some(journal) = Journal::claim(steps_beside(&lock)) else {
            continue;
        };
        match journal.finish(folders) {
            Ok(left_alone) => problems.extend(left_alone),
            Err(error) => problems.push(error),
        }
    }
    problems
}

fn steps_beside(lock: &Path) -> PathBuf {
    lock.with_extension("json")
}
