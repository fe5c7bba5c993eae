//! Writes single files that are made for other programs or for people, such as a request body or a snapshot.

use std::path::{Path, PathBuf};

use super::files::{FileError, link_target, resolved};
use super::save::disk::PRIVATE_MODE;
use super::{Folders, SavePlan};

/// Refuses to replace a file.
pub fn export_new(folders: &Folders, path: &Path, text: &str) -> Result<(), FileError> {
    let mut plan = SavePlan::new(folders);
    plan.create(path, text.into())?;
    plan.run().map_err(|error| error.at(path))
}

/// For what holds chat text, which only the user may read.
/// It may replace an earlier export, but none of the `sources` that it was made from.
pub fn export_privately(
    folders: &Folders,
    path: &Path,
    text: &str,
    sources: &[PathBuf],
) -> Result<(), FileError> {
    check_replaceable(path, sources)?;

    // Writing over the old file would keep its mode, and show the text under its other names.
    let target = link_target(path);
    let mut plan = SavePlan::new(folders);
    plan.remove(&target)?;
    plan.create_with_mode(&target, text.into(), Some(PRIVATE_MODE))?;
    plan.run().map_err(|error| error.at(path))
}

fn check_replaceable(path: &Path, sources: &[PathBuf]) -> Result<(), FileError> {
    let Ok(file) = path.metadata() else {
        return Ok(());
    };

    let real = resolved(path);
    let cause = if sources.iter().any(|source| resolved(source) == real) {
        "the request is made from this file; choose another name"
    } else if !file.is_file() {
        "it is not a plain file; choose another name"
    } else if file.permissions().readonly() {
        "cannot write it: the file is read-only"
    } else {
        return Ok(());
    };
    Err(FileError::new(path, cause))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::{TestHome, assert_all_or_nothing};

    #[test]
    fn an_export_keeps_the_file_that_it_replaces() {
        let home = || {
            let home = TestHome::new();
            home.write("notes.md", "Old.");
            home
        };
        let export = |home: &TestHome| {
            let folders = home.selection("").folders;
            export_privately(&folders, &home.path("notes.md"), "New.", &[])
        };

        assert_all_or_nothing(home, export, |home| {
            let plan = SavePlan::new(&home.selection("").folders);
            let replaced = plan.last_removed(&home.path("notes.md")).unwrap();
            assert_eq!(std::fs::read_to_string(replaced.aside).unwrap(), "Old.");
            assert_eq!(home.read("notes.md"), "New.");
        });
    }
}
