//! Lets a test fail or kill a save on its own thread, before any one of its steps.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

use crate::store::FileError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    Failure,
    Kill,
}

struct Killed;

thread_local! {
    /// The mishap, and how many steps are let through before it.
    static PLANNED: Cell<Option<(Mishap, usize)>> = const { Cell::new(None) };
}

/// Runs `work`, in which a save meets the mishap after so many steps. It is `None` if the save was killed.
pub fn with<T>(mishap: Mishap, after_steps: usize, work: impl FnOnce() -> T) -> Option<T> {
    PLANNED.set(Some((mishap, after_steps)));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    PLANNED.set(None);

    match outcome {
        Ok(value) => Some(value),
        Err(cause) if cause.is::<Killed>() => None,
        Err(cause) => resume_unwind(cause),
    }
}

pub(super) fn strike(path: &Path) -> Result<(), FileError> {
    match PLANNED.take() {
        None => Ok(()),
        Some((Mishap::Failure, 0)) => Err(FileError::new(path, "the disk is full")),
        Some((Mishap::Kill, 0)) => resume_unwind(Box::new(Killed)),
        Some((mishap, steps)) => {
            PLANNED.set(Some((mishap, steps - 1)));
            Ok(())
        }
    }
}
