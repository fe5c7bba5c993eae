//! Loads a scene from its files: the characters, the chat and the user, and then the lorebooks that these bring.

mod characters;
mod chat;
mod lorebooks;
mod turn;
mod typing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::entries::BookPlace;
use super::file::UnsavedFields;
use super::tokenizers;
use crate::formats::{markdown, tools, values};
use crate::model::{Chat, Diagnostic, Group, ProblemCode, Scene, ServerConfig, Tool};
use crate::reply_order::Round;
use crate::store::config::ModelTable;
use crate::store::files::{FileError, read_text};
use crate::store::tavern::TavernFolder;
use crate::store::trial::Trial;

/// The files that the user has named for the scene, and what is laid over them.
#[derive(Clone, Debug, Default)]
pub struct SceneFiles {
    pub tavern: Option<PathBuf>,
    pub cards: Vec<PathBuf>,
    /// Cards' context switches, by name or key. A later one wins.
    pub context: Vec<(String, bool)>,
    pub group: Option<PathBuf>,
    /// The settings for several cards that have no group's file.
    pub loose_group: Option<Group>,
    pub speaker: Option<String>,
    pub chat: Option<PathBuf>,
    /// With no chat, use the built-in one.
    pub sample_chat: bool,
    pub lorebooks: Vec<PathBuf>,
    pub tools: Vec<PathBuf>,
    pub persona: Option<String>,
    pub user: Option<String>,
    /// A name, or a path.
    pub tokenizer: Option<PathBuf>,
    pub models: ModelTable,
    /// Slots whose values are in files.
    pub slots: Vec<(String, PathBuf)>,
    /// A file of values for slots and inputs.
    pub vars: Option<PathBuf>,
    pub trial: Trial,
    pub unsaved: UnsavedFields,
}

/// Where the parts of a scene were found.
#[derive(Clone, Debug, Default)]
pub struct ScenePaths {
    /// One for each of the scene's cards.
    pub cards: Vec<PathBuf>,
    /// For each of them, what `--manager` calls its tree. A pack's card may have none.
    pub managers: Vec<Option<String>>,
    pub group: Option<PathBuf>,
    pub chat: Option<PathBuf>,
    /// One for each of the scene's lorebooks.
    pub books: Vec<BookPlace>,
    pub settings: Option<PathBuf>,
}

#[derive(Clone)]
pub struct LoadedScene {
    pub scene: Scene,
    pub notices: Vec<Diagnostic>,
    /// Every file that it was read from, or would have been.
    pub paths: Vec<PathBuf>,
    pub places: ScenePaths,
    /// The chat as its file has it, without the trial.
    pub stored_chat: Arc<Chat>,
    /// In a group, who replies and why.
    pub round: Round,
    tavern: TavernFolder,
    /// Those of the notices that depend on who speaks.
    turn_notices: Vec<Diagnostic>,
}

struct SceneLoader<'a> {
    files: &'a SceneFiles,
    tavern: &'a TavernFolder,
    notices: Vec<Diagnostic>,
    paths: Vec<PathBuf>,
    places: ScenePaths,
}

pub fn load(
    files: &SceneFiles,
    tavern: &TavernFolder,
    staging: &Scene,
) -> Result<LoadedScene, FileError> {
    let mut loader = SceneLoader::new(files, tavern);
    let mut scene = staging.clone();
    loader.paths.extend(tavern.folder("settings.json"));
    loader.places.settings = tavern.folder("settings.json").filter(|path| path.is_file());

    let models = tokenizers::load(
        files.tokenizer.as_deref(),
        &files.models,
        tavern,
        &mut loader.paths,
    )?;
    scene.connection.models = Arc::new(models);

    let partner = loader.load_characters(&mut scene.characters)?;
    let mut chat = loader.load_chat(&scene.characters)?;
    let mut profile = loader.load_profile(&mut chat, &scene.characters, &partner)?;
    profile.server = loader.load_server_config();
    scene.profile = Arc::new(profile);
    characters::apply_flags(&mut scene.characters, files)?;
    chat::name_speakers(&mut chat, &scene);
    loader.load_tools_and_slots(&mut scene)?;

    let mut loaded = LoadedScene {
        scene,
        notices: loader.notices,
        paths: loader.paths,
        places: loader.places,
        stored_chat: Arc::new(chat),
        tavern: tavern.clone(),
        round: Round::default(),
        turn_notices: Vec::new(),
    };
    loaded.restage(files)?;
    Ok(loaded)
}

impl<'a> SceneLoader<'a> {
    fn new(files: &'a SceneFiles, tavern: &'a TavernFolder) -> Self {
        Self {
            files,
            tavern,
            notices: Vec::new(),
            paths: Vec::new(),
            places: ScenePaths::default(),
        }
    }

    /// A `config.yaml` that cannot be read is reported, and the shipped one stands in for it.
    fn load_server_config(&mut self) -> ServerConfig {
        self.paths.extend(self.tavern.config_paths());
        match self.tavern.server_config() {
            Ok(config) => config,
            Err(error) => {
                let message = format!(
                    "{error}; until it is mended, this is the request with SillyTavern's shipped config.yaml"
                );
                self.notices
                    .push(Diagnostic::new(ProblemCode::InvalidYaml, message));
                ServerConfig::default()
            }
        }
    }

    /// Has the file watched.
    fn follow(&mut self, path: &Path) {
        self.paths.push(path.to_owned());
    }

    fn notice(&mut self, code: ProblemCode, message: String) {
        self.notices.push(Diagnostic::new(code, message));
    }

    fn load_tools_and_slots(&mut self, scene: &mut Scene) -> Result<(), FileError> {
        for path in &self.files.tools {
            self.follow(path);
            let added = tools::read(&read_text(path)?.text).map_err(FileError::of(path))?;
            scene.turn.tools = Tool::joined(&scene.turn.tools, &Arc::new(added));
        }

        if let Some(path) = &self.files.vars {
            self.follow(path);
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            let vars = values::read(&read_text(path)?.text, &extension.to_string_lossy());
            scene.turn.vars = Some(Arc::new(vars.map_err(FileError::of(path))?));
        }
        for (slot, path) in &self.files.slots {
            self.follow(path);
            scene
                .turn
                .slots
                .insert(slot.clone(), markdown::read(&read_text(path)?));
        }
        Ok(())
    }
}
