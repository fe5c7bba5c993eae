//! The one way in which users' files are changed: a plan that is made first, and then run whole or not at all.
//!
//! Planning reads, and writes nothing. Running keeps what is about to be replaced and writes a journal. It then
//! checks each file again just before it changes it. After a failure the finished steps are taken back, and after a
//! kill the next promptree finishes the rest.

pub mod disk;
mod earlier;
mod journal;
mod plan;
mod step;

pub use earlier::{EarlierSave, time_stamp};
pub use journal::finish_interrupted_saves;
pub use plan::SavePlan;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::files::{FileError, folder_of};
use crate::model::Refusal;
use journal::Journal;
use step::{Step, StepStatus};

#[derive(Debug, strum::Display)]
pub enum SaveError {
    #[strum(to_string = "{0}")]
    Refused(String),
    #[strum(to_string = "another program has just changed {0:?}, so nothing was saved; try again")]
    ChangedOutside(PathBuf),
    #[strum(
        to_string = "{0:?} already exists, so nothing was written; choose another name, or give --force"
    )]
    InTheWay(PathBuf),
    #[strum(to_string = "{0}")]
    File(FileError),
}

impl SaveError {
    /// For a caller whose errors all name a file.
    pub fn at(self, path: &Path) -> FileError {
        match self {
            Self::File(error) => error,
            refusal => FileError::new(path, refusal.to_string()),
        }
    }
}

impl From<FileError> for SaveError {
    fn from(error: FileError) -> Self {
        Self::File(error)
    }
}

impl From<SaveError> for Refusal {
    fn from(error: SaveError) -> Self {
        Self(error.to_string())
    }
}

impl SavePlan {
    /// Makes all the changes, or none of them.
    pub fn run(self) -> Result<(), SaveError> {
        if let Some(path) = self.changed_outside {
            return Err(SaveError::ChangedOutside(path));
        }
        if self.steps.is_empty() {
            return Ok(());
        }

        // Else an older save could be finished later, on top of this one.
        finish_interrupted_saves(&self.folders);
        sweep_folders_of(&self.steps);

        let kept: Vec<PathBuf> = self.replaced.iter().filter_map(|old| old.keep()).collect();
        let mut run = RunningSave {
            steps: &self.steps,
            journal: Journal::begin(&self.folders, &self.steps),
            applied: Vec::new(),
        };

        if let Err(error) = run.apply_all() {
            // If even that fails, the journal stays, and the save is finished later.
            if run.take_back().is_ok() {
                run.end();
                for path in kept {
                    _ = fs::remove_file(path);
                }
            }
            return Err(error);
        }

        run.end();
        for path in &kept {
            earlier::prune_beside(path);
        }
        for step in &self.steps {
            if let Step::Remove { aside, .. } = step {
                earlier::prune_beside(aside);
            }
        }
        Ok(())
    }
}

struct RunningSave<'a> {
    steps: &'a [Step],
    journal: Option<Journal>,
    /// The indices of the steps that have changed something.
    applied: Vec<usize>,
}

impl RunningSave<'_> {
    fn apply_all(&mut self) -> Result<(), SaveError> {
        for (index, step) in self.steps.iter().enumerate() {
            #[cfg(test)]
            mishaps::strike(step.path())?;

            let _turn = step.lock_folder();
            match step.status()? {
                StepStatus::Done => {}
                StepStatus::Pending => {
                    let outcome = step.apply();
                    if outcome.is_ok() || step.is_half_written() {
                        self.applied.push(index);
                    }
                    outcome?;
                }
                StepStatus::ChangedOutside => {
                    return Err(SaveError::ChangedOutside(step.path().to_owned()));
                }
            }
            self.note_progress(index + 1);
        }
        Ok(())
    }

    /// A file that another program has changed in the meantime is left as it is.
    fn take_back(&self) -> std::io::Result<()> {
        for &index in self.applied.iter().rev() {
            let step = &self.steps[index];
            self.note_progress(index);

            let _turn = step.lock_folder();
            if step.status() == Ok(StepStatus::Done) || step.is_half_written() {
                step.take_back()?;
            }
        }
        Ok(())
    }

    fn note_progress(&self, steps_done: usize) {
        if let Some(journal) = &self.journal {
            journal.note_progress(steps_done);
        }
    }

    fn end(self) {
        if let Some(journal) = self.journal {
            journal.end();
        }
    }
}

fn sweep_folders_of(steps: &[Step]) {
    let folders: BTreeSet<_> = steps.iter().map(|step| folder_of(step.path())).collect();
    for folder in folders {
        disk::sweep(folder);
    }
}

#[cfg(test)]
pub mod mishaps;
#[cfg(test)]
mod tests;
