//! Reads the repository's own files, and those in `tests/fixtures` above all.

use std::fs;
use std::path::{Path, PathBuf};

use super::sandbox::Sandbox;

pub fn repository_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// What is in a folder, in name order.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = folder.read_dir().unwrap();
    let mut paths: Vec<PathBuf> = listing.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(repository_path("tests/fixtures").join(name)).unwrap()
}

/// The names of the files in one folder of fixtures.
pub fn fixture_names(folder: &str) -> Vec<String> {
    entries(&repository_path("tests/fixtures").join(folder))
        .iter()
        .map(|path| path.file_name().unwrap().to_str().unwrap().to_owned())
        .collect()
}

impl Sandbox {
    /// Each fixture goes by its file's name alone.
    pub fn with_fixtures(names: &[&str]) -> Self {
        let sandbox = Self::with(&[]);
        for name in names {
            sandbox.write(name.rsplit('/').next().unwrap(), fixture(name));
        }
        sandbox
    }

    /// Copies in all the files of one folder of fixtures.
    pub fn copy_fixtures(&self, folder: &str) {
        for name in fixture_names(folder) {
            self.write(&name, fixture(&format!("{folder}/{name}")));
        }
    }
}
