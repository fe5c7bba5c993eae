//! What the user has asked to open, and the selections that picking another preset, card or chat leads to.

use std::path::{Path, PathBuf};

use super::library::Library;
use super::preset::file::NOT_ONE_PRESET;
use super::preset::prompts_dir::PromptsDir;
use super::scene::catalog::Catalog;
use super::scene::chats::{ChatStore, card_of, group_of, modified};
use super::scene::load::load;
use super::state::bookmarks::RecentScene;
use super::tavern::TavernFolder;
use super::{
    FileError, FolderReading, Folders, LoadedScene, PresetFile, STARTER, SceneFiles, files,
};
use crate::model::{Diagnostic, Scene};

#[derive(Clone, Debug)]
pub struct Selection {
    pub folders: Folders,
    /// A path, or a name.
    pub preset: String,
    /// Which of a pack's prompt managers; on a character card, `card` is its own tree.
    pub manager: Option<String>,
    pub folder_reading: FolderReading,
    /// It is `None` when overrides are ignored.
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

impl Workspace {
    pub fn notices(&self) -> impl Iterator<Item = &Diagnostic> {
        self.file.notices.iter().chain(&self.scene.notices)
    }

    /// The files and folders whose change calls for a reload.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = self.file.paths();
        paths.extend_from_slice(&self.scene.paths);
        paths
    }
}

/// Opening what is selected, and the stores that it is selected from.
impl Selection {
    pub fn open(&self) -> Result<Workspace, FileError> {
        let tavern = self.tavern()?;
        let file = PresetFile::open(self, &tavern)?;
        if file.is_collection() {
            return Err(FileError::new(&file.path, NOT_ONE_PRESET));
        }
        let mut scene = load(&self.scene_files(&tavern), &tavern, &self.staging)?;

        scene.attach(&file, &file.saved);
        Ok(Workspace { file, scene })
    }

    pub fn open_preset(&self) -> Result<PresetFile, FileError> {
        PresetFile::open(self, &self.tavern()?)
    }

    /// Reads `file` again. A name that has come to mean another preset never leads to that one.
    pub fn reopen_preset(&self, file: &PresetFile) -> Result<PresetFile, FileError> {
        let is_same =
            |found: &PresetFile| files::resolved(&found.path) == files::resolved(&file.path);

        let selection = Self {
            folder_reading: file.folder_reading(),
            ..self.clone()
        };
        let mut found = selection.open_preset()?;
        if !is_same(&found) {
            found = selection.with_preset(&file.key()).open_preset()?;
        }
        if !is_same(&found) {
            return Err(FileError::new(
                &found.path,
                "this file now has the open preset's name",
            ));
        }
        Ok(found)
    }

    /// Opens another preset as its author wrote it, without overrides.
    pub fn open_published(&self, preset: &str) -> Result<PresetFile, FileError> {
        let mut other = self.with_preset(preset);
        other.prompts_dir = None;
        other.folder_reading = FolderReading::OneRequest;
        other.open_preset()
    }

    pub fn open_scene(&self) -> Result<LoadedScene, FileError> {
        let given = self.files.tavern.as_deref();
        let tavern = TavernFolder::open_as_if_saved(given, &self.files.unsaved)?;
        load(&self.scene_files(&tavern), &tavern, &self.staging)
    }

    pub fn library(&self) -> Library {
        Library {
            folders: self.folders.clone(),
            tavern: self.files.tavern.clone(),
            prompts_dir: self.overrides_dir(),
        }
    }

    pub fn chats(&self) -> ChatStore<'_> {
        ChatStore::new(&self.folders, &self.files)
    }

    pub fn catalog(&self) -> Catalog<'_> {
        Catalog::new(&self.folders, &self.files)
    }

    pub(super) fn tavern(&self) -> Result<TavernFolder, FileError> {
        TavernFolder::open_if_given(self.files.tavern.as_deref())
    }

    pub(super) fn overrides_dir(&self) -> Option<PromptsDir> {
        let path = self.prompts_dir.as_deref()?;
        Some(PromptsDir::new(path, &self.folders))
    }
}

/// The same selection with one part exchanged.
impl Selection {
    pub fn with_preset(&self, preset: &str) -> Self {
        Self {
            preset: preset.to_owned(),
            ..self.clone()
        }
    }

    /// Keeps the user, and drops the cards, the group and the chat.
    pub fn without_cast(&self) -> Self {
        let mut selection = self.with_chat(None);
        let files = &mut selection.files;
        files.cards.clear();
        files.context.clear();
        files.group = None;
        files.loose_group = None;
        files.speaker = None;
        selection
    }

    /// Drops everything that is looked for in a SillyTavern user's folder.
    pub fn without_user(&self) -> Self {
        let mut selection = self.without_cast();
        selection.files.tavern = None;
        selection.files.persona = None;
        selection.files.lorebooks.clear();
        selection
    }

    pub fn with_card(&self, card: &Path) -> Self {
        let mut selection = self.without_cast();
        selection.files.cards = vec![card.to_owned()];
        selection
    }

    pub fn with_group(&self, group: &Path) -> Self {
        let mut selection = self.without_cast();
        selection.files.group = Some(group.to_owned());
        selection
    }

    /// Selects the chat of its card or group that was written last.
    pub fn with_latest_chat(mut self) -> Result<Self, FileError> {
        let chats = self.chats().list()?;
        self.files.chat = chats.into_iter().max_by_key(|path| modified(path));
        Ok(self)
    }

    /// A chat in a user's folder brings its card or group along, if there is none yet. `None` is a fresh chat.
    pub fn with_chat(&self, chat: Option<&Path>) -> Self {
        let mut selection = match chat {
            Some(chat) if !self.has_cast() => self.with_cast_of(chat),
            _ => self.clone(),
        };

        selection.files.chat = chat.map(Path::to_owned);
        selection.files.sample_chat = false;
        selection.files.trial = Default::default();
        selection
    }

    fn with_cast_of(&self, chat: &Path) -> Self {
        if let Some(card) = card_of(chat) {
            self.with_card(&card)
        } else if self.files.tavern.is_some()
            && let Some(group) = group_of(chat)
        {
            self.with_group(&group)
        } else {
            self.clone()
        }
    }

    /// A chat that is given by its name, with no card or group to look under, brings its own.
    pub fn with_cast_of_named_chat(mut self) -> Self {
        if self.files.tavern.is_none() || self.has_cast() {
            return self;
        }

        // A name that fits no chat, or several, is reported when the scene is loaded.
        if let Some(name) = &self.files.chat
            && !name.exists()
            && let Ok(chat) = self.chats().find(name)
        {
            self.files.cards = Vec::from_iter(card_of(&chat));
            self.files.group = group_of(&chat);
        }
        self
    }

    /// If no preset is selected yet, takes the one that SillyTavern has open, and its card or group too.
    pub fn with_what_tavern_had_open(mut self) -> Result<Self, FileError> {
        if !self.preset.is_empty() {
            return Ok(self);
        }
        let tavern = self.tavern()?;
        let active = tavern.settings.active();

        let preset = tavern.file("OpenAI Settings", &format!("{}.json", active.preset));
        self.preset = match preset {
            Some(path) if path.is_file() => path.to_string_lossy().into_owned(),
            _ => STARTER.to_owned(),
        };
        if self.has_cast() || self.files.chat.is_some() {
            return Ok(self);
        }

        let group = tavern.file("groups", &format!("{}.json", active.group));
        match (group, tavern.file("characters", &active.card)) {
            (Some(group), _) if group.is_file() => self.with_group(&group).with_latest_chat(),
            (_, Some(card)) if card.is_file() => self.with_card(&card).with_latest_chat(),
            _ => {
                self.files.sample_chat = true;
                Ok(self)
            }
        }
    }

    pub fn with_recent(&self, scene: &RecentScene) -> Self {
        let mut selection = self.without_cast();
        let files = &mut selection.files;
        files.tavern = scene.tavern.as_ref().map(PathBuf::from);
        files.cards = scene.cards.iter().map(PathBuf::from).collect();
        files.group = scene.group.as_ref().map(PathBuf::from);
        files.chat = scene.chat.as_ref().map(PathBuf::from);
        files.persona = scene.persona.clone();
        files.lorebooks = scene.lorebooks.iter().map(PathBuf::from).collect();
        selection
    }

    /// Whether a card or a group is selected.
    pub fn has_cast(&self) -> bool {
        !self.files.cards.is_empty() || self.files.group.is_some()
    }
}
