//! For tests: a home folder of their own, and a check that a change to it happens whole or not at all.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::save::mishaps::{self, Mishap};
use super::{FileError, Folders, SceneFiles, Selection, files, finish_interrupted_saves};
use crate::model::Scene;

/// Creates a file and the folders above it.
pub fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(files::folder_of(path))?;
    fs::File::create_new(path)?.write_all(bytes)
}

pub struct TestHome(TempDir);

impl TestHome {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(files::folder_of(&path)).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn selection(&self, preset: &str) -> Selection {
        Selection {
            folders: Folders {
                config: self.path("config"),
                state: self.path("state"),
            },
            preset: preset.to_owned(),
            manager: None,
            folder_reading: Default::default(),
            prompts_dir: Some(self.path("config/prompts")),
            files: SceneFiles::default(),
            staging: Scene::default(),
        }
    }

    /// Every file with its bytes, and every folder outside the state folder.
    fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut contents = BTreeMap::new();
        let mut waiting = files::entries(self.0.path());
        while let Some(path) = waiting.pop() {
            waiting.extend(files::entries(&path));
            if path.is_file() || !files::is_inside(&self.path("state"), &path) {
                let bytes = fs::read(&path).unwrap_or_default();
                contents.insert(path, bytes);
            }
        }
        contents
    }
}

/// Cuts `change` short before each of its steps in turn. A failure must leave every file as it was, and a kill must be
/// made good by the next start. `assert_done` checks a home in which the change is complete.
pub fn assert_all_or_nothing<T>(
    new_home: impl Fn() -> TestHome,
    change: impl Fn(&TestHome) -> Result<T, FileError>,
    assert_done: impl Fn(&TestHome),
) {
    for steps in 0.. {
        let home = new_home();
        let before = home.contents();
        let outcome = mishaps::with(Mishap::Failure, steps, || change(&home)).unwrap();
        let Err(error) = outcome else {
            assert!(steps > 1, "the change has only {steps} steps");
            assert_done(&home);
            return;
        };
        assert!(error.to_string().contains("the disk is full"), "{error}");
        assert_eq!(home.contents(), before, "after {steps} steps");

        assert!(mishaps::with(Mishap::Kill, steps, || change(&home)).is_none());
        assert_eq!(finish_interrupted_saves(&home.selection("").folders), []);
        assert_done(&home);
    }
}
