//! Where things are kept, and how they get there safely.

mod attachments;
pub mod bookmarks;
pub mod cast;
mod casting;
pub mod catalog;
pub mod chats;
mod clipboard;
mod config;
mod convert;
mod dialog_text;
mod drafts;
mod editor;
mod files;
mod folder;
pub mod librarian;
mod library;
mod models;
mod naming;
mod overrides;
mod preset_file;
mod prompts_dir;
mod save;
mod saves;
mod scene;
mod shell;
mod snapshot;
mod tavern;
pub mod upgrade;
mod watch;

pub use clipboard::Clipboard;
pub use config::{Colors, Config, Folders, Keys, abbreviate_home, expand_home};
pub use convert::{Manner, format_for};
pub use dialog_text::{DialogRoute, DialogStep, DialogText};
pub use drafts::{Draft, Drafts};
pub use editor::edit_externally;
pub use files::{
    FileError, STANDARD_INPUT, export_privately, is_standard_input, read_text, read_text_if_any,
    stem, write_new,
};
pub use library::STARTER;
pub use preset_file::{Change, PresetFile};
#[allow(unused_imports)]
pub use save::{SaveError, SavePlan, finish_interrupted_saves};
pub use saves::{Save, earlier_saves};
pub use scene::{LoadedScene, SceneFiles};
pub use shell::{CARD_TREE, preset_name};
pub use tavern::tavern_users;
pub use watch::Watcher;

use std::path::PathBuf;

use crate::model::{Diagnostic, Scene};
use snapshot::Snapshot;
use tavern::Tavern;

/// What the user asked to open.
#[derive(Clone, Debug)]
pub struct Selection {
    pub folders: Folders,
    /// A path, or a name.
    pub preset: String,
    /// Which of a pack's prompt managers; on a character card, `card` is its own tree.
    pub manager: Option<String>,
    /// `None` to ignore overrides.
    pub prompts_dir: Option<PathBuf>,
    pub files: SceneFiles,
    /// The parts of the scene that come from no file.
    pub staging: Scene,
}

/// A preset and its scene, as they are on disk.
pub struct Workspace {
    pub file: PresetFile,
    pub scene: LoadedScene,
}

impl Selection {
    pub fn open(&self) -> Result<Workspace, FileError> {
        let tavern = self.tavern()?;
        let (file, mut scene) = (PresetFile::open(self, &tavern)?, self.load_scene(&tavern)?);
        scene.attach(&file, &file.saved);
        Ok(Workspace { file, scene })
    }

    pub fn open_preset(&self) -> Result<PresetFile, FileError> {
        PresetFile::open(self, &self.tavern()?)
    }

    pub fn open_scene(&self) -> Result<LoadedScene, FileError> {
        self.load_scene(&self.tavern()?)
    }

    fn load_scene(&self, tavern: &Tavern) -> Result<LoadedScene, FileError> {
        scene::load(&self.scene_files(tavern), tavern, &self.staging)
    }

    fn tavern(&self) -> Result<Tavern, FileError> {
        self.files
            .tavern
            .as_deref()
            .map_or(Ok(Tavern::default()), Tavern::open)
    }
}

impl Workspace {
    pub fn notices(&self) -> impl Iterator<Item = &Diagnostic> {
        self.file.notices.iter().chain(&self.scene.notices)
    }

    /// The files and folders whose change calls for a reload.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.file
            .paths()
            .into_iter()
            .chain(self.scene.paths.iter().cloned())
            .collect()
    }
}
