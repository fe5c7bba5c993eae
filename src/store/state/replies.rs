//! The replies that are kept, each in a private file that is named for its request. The oldest go first.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::snapshot;
use crate::model::{Answer, RequestId};
use crate::store::files::{entries, has_extension, stem};
use crate::store::{FileError, Folders};

const MOST_FILES: usize = 1000;
const MOST_BYTES: u64 = 20 << 20;

fn folder(folders: &Folders) -> PathBuf {
    folders.state.join("replies")
}

/// Oldest first, since a name starts with the time.
fn kept_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = entries(folder);
    files.retain(|path| has_extension(path, "json"));
    files
}

pub fn keep(folders: &Folders, RequestId(id): RequestId, answer: &Answer) -> Result<(), FileError> {
    let folder = folder(folders);
    let now = Timestamp::now().as_nanosecond();
    snapshot::store(&folder.join(format!("{now:020}-{id:016x}.json")), answer)?;

    prune(&folder, MOST_FILES, MOST_BYTES);
    Ok(())
}

/// Oldest first. One that cannot be read is left out.
pub fn kept_for(folders: &Folders, RequestId(id): RequestId) -> Vec<Answer> {
    let ending = format!("-{id:016x}");
    let mut answers = Vec::new();
    for path in kept_files(&folder(folders)) {
        if stem(&path).ends_with(&ending) {
            answers.extend(snapshot::load::<Answer>(&path));
        }
    }
    answers
}

fn prune(folder: &Path, most_files: usize, most_bytes: u64) {
    let mut bytes = 0;
    for (newer, path) in kept_files(folder).iter().rev().enumerate() {
        bytes += fs::metadata(path).map_or(0, |file| file.len());
        if newer >= most_files || bytes > most_bytes {
            // Another promptree may have removed it already.
            _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_replies_go_when_there_are_too_many_or_they_are_too_large() {
        let home = tempfile::tempdir().unwrap();
        for name in ["1.json", "2.json", "3.json", "4.json"] {
            fs::write(home.path().join(name), "0123456789").unwrap();
        }
        let left = || Vec::from_iter(kept_files(home.path()).iter().map(|path| stem(path)));

        prune(home.path(), 3, 1000);
        assert_eq!(left(), ["2", "3", "4"]);
        prune(home.path(), 3, 25);
        assert_eq!(left(), ["3", "4"]);
    }
}
