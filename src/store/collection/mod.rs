//! A collection on disk: its prompts, each of which opens as a preset of its own, and the limits that govern them.

pub mod limits;
mod walk;

use std::path::{Path, PathBuf};

use super::preset::folder_notices::nothing_to_count;
use super::{FileError, LoadedScene, Selection, Workspace, files};
use crate::formats::collection::{Member, members};
use crate::model::Diagnostic;
use walk::CollectionFiles;

pub struct Collection {
    pub root: PathBuf,
    pub members: Vec<Member>,
    pub files: CollectionFiles,
    /// The problems of the folder as a whole.
    pub notices: Vec<Diagnostic>,
}

impl Collection {
    pub fn open(root: &Path) -> Result<Self, FileError> {
        let mut files = CollectionFiles::list(root)?;
        let mut notices = std::mem::take(&mut files.notices);
        if files.prompts.is_empty() {
            notices.push(nothing_to_count(root, "prompt file"));
        }

        Ok(Self {
            root: root.components().collect(),
            members: members(&files.prompts),
            files,
            notices,
        })
    }

    /// The path of one of its files, as short as the folder's own allows.
    pub fn path_of(&self, file: &str) -> PathBuf {
        let root = self.root.strip_prefix(".").unwrap_or(&self.root);
        root.join(file)
    }

    pub fn holds(&self, path: &Path) -> bool {
        files::is_inside(&self.root, path)
    }

    pub fn open_member(
        &self,
        index: usize,
        selection: &Selection,
        scene: &LoadedScene,
    ) -> Result<Workspace, FileError> {
        let _ = scene;
        let path = self.path_of(&self.members[index].file);
        selection.with_preset(&path.to_string_lossy()).open()
    }
}
