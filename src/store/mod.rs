//! Where things are kept, and how they get there safely.

mod config;
mod external_editor;
mod file_names;
mod files;
mod library;
mod preset;
mod save;
mod scene;
mod state;
mod tavern;
mod watch;

pub use config::{Colors, Config, Folders, Keys, abbreviate_home, expand_home};
pub use external_editor::edit_externally;
pub use files::{
    FileError, STANDARD_INPUT, export_privately, is_standard_input, read_text, read_text_if_any,
    stem, write_new,
};
pub use library::lookup::STARTER;
pub use library::{ListedPreset, RemovedPreset};
pub use preset::container::{CARD_TREE, preset_name};
pub use preset::convert::{ConvertOptions, format_for};
pub use preset::file::{Change, PresetFile};
pub use preset::upgrade;
#[allow(unused_imports)]
pub use save::{SaveError, SavePlan, finish_interrupted_saves};
pub use scene::load::{LoadedScene, SceneFiles};
pub use scene::{cards, catalog, chats, trial};
pub use state::bookmarks;
pub use state::clipboard::Clipboard;
pub use state::dialog_text::{DialogRoute, DialogStep, DialogText};
pub use state::drafts::{Draft, Drafts};
pub use state::saves::{Save, earlier_saves};
pub use tavern::tavern_users;
pub use watch::Watcher;

use std::path::PathBuf;

use crate::model::{Diagnostic, Scene};
use state::snapshot::Snapshot;
use tavern::TavernFolder;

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

    fn load_scene(&self, tavern: &TavernFolder) -> Result<LoadedScene, FileError> {
        scene::load::load(&self.scene_files(tavern), tavern, &self.staging)
    }

    fn tavern(&self) -> Result<TavernFolder, FileError> {
        self.files
            .tavern
            .as_deref()
            .map_or(Ok(TavernFolder::default()), TavernFolder::open)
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
