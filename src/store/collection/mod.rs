//! A collection on disk: its prompts, each of which opens as a preset of its own, and the limits that govern them.

pub mod limits;
mod walk;

use std::path::{Path, PathBuf};

use super::preset::folder_notices::nothing_to_count;
use super::{FileError, LoadedScene, Selection, Workspace, files};
use crate::formats::collection::{Member, members};
use crate::formats::folder::SIDECAR;
use crate::model::Diagnostic;
use walk::CollectionFiles;

/// What a folder is opened as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FolderReading {
    #[default]
    OneRequest,
    Collection,
    /// As a collection, if it has prompt files and no markdown but a README.
    ByContent,
}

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

    /// `None` if `path` is not to be read as a collection.
    pub(super) fn open_if(reading: FolderReading, path: &Path) -> Result<Option<Self>, FileError> {
        if reading == FolderReading::OneRequest || !path.is_dir() {
            return Ok(None);
        }
        if reading == FolderReading::Collection {
            return Self::open(path).map(Some);
        }

        let Ok(collection) = Self::open(path) else {
            return Ok(None);
        };
        let prompts = &collection.files.prompts;
        let has_markdown = prompts
            .iter()
            .any(|file| !file.starts_with('.') && files::has_extension(file.as_ref(), "md"));
        if prompts.is_empty() || has_markdown || path.join(SIDECAR).exists() {
            return Ok(None);
        }
        Ok(Some(collection))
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
        let path = self.path_of(&self.members[index].file);
        Ok(Workspace {
            file: selection
                .with_preset(&path.to_string_lossy())
                .open_preset()?,
            scene: scene.clone(),
        })
    }
}
