//! What there is to choose from, and the scene that each choice leads to. A list of cards opens none of them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::cards::load_group;
use super::chats::{card_of, chats_in, group_of, modified};
use crate::model::Persona;
use crate::store::files::{self, FileError, folder_of, has_extension, stem};
use crate::store::state::bookmarks::{self, RecentScene, key};
use crate::store::{LoadedScene, SceneFiles, Selection};

/// `path` with its own name, which for a group is inside it.
pub struct NamedFile {
    pub name: String,
    pub path: PathBuf,
}

fn by_file_name(path: PathBuf) -> NamedFile {
    NamedFile {
        name: stem(&path),
        path,
    }
}

/// A preset that the scene calls for, and why.
pub struct PresetSuggestion {
    pub preset: String,
    pub why: String,
}

impl Selection {
    /// The files in one of the user's folders; or with no such folder, those beside the file that is open.
    fn offered(
        &self,
        folder: &str,
        open: Option<&PathBuf>,
        extensions: &[&str],
    ) -> Result<Vec<PathBuf>, FileError> {
        let folder = self
            .tavern()?
            .folder(folder)
            .or(open.map(|path| folder_of(path).to_owned()));
        let mut paths = folder.map_or(Vec::new(), |folder| files::entries(&folder));
        paths.retain(|path| {
            extensions
                .iter()
                .any(|extension| has_extension(path, extension))
        });
        paths.sort_by_cached_key(|path| stem(path).to_lowercase());
        Ok(paths)
    }

    pub fn card_choices(&self, open: &LoadedScene) -> Result<Vec<NamedFile>, FileError> {
        let paths = self.offered(
            "characters",
            open.places.cards.first(),
            &["png", "json", "charx"],
        )?;
        Ok(paths.into_iter().map(by_file_name).collect())
    }

    pub fn group_choices(&self, open: &LoadedScene) -> Result<Vec<NamedFile>, FileError> {
        let named = |path: PathBuf| {
            Some(NamedFile {
                name: load_group(&path).ok()?.group.name,
                path,
            })
        };
        Ok(self
            .offered("groups", open.places.group.as_ref(), &["json"])?
            .into_iter()
            .filter_map(named)
            .collect())
    }

    pub fn lorebook_choices(&self) -> Result<Vec<NamedFile>, FileError> {
        Ok(self
            .offered("worlds", self.files.lorebooks.first(), &["json"])?
            .into_iter()
            .map(by_file_name)
            .collect())
    }

    /// Those of the card or group, and those beside the open chat; the last written first.
    pub fn chat_choices(&self, open: &LoadedScene) -> Result<Vec<NamedFile>, FileError> {
        let mut paths = self.chats()?;
        if let Some(chat) = open
            .places
            .chat
            .as_ref()
            .filter(|chat| paths.iter().all(|path| key(path) != key(chat)))
        {
            paths.extend(chats_in(folder_of(chat)));
        }
        paths.sort_by_cached_key(|path| Reverse(modified(path)));
        Ok(paths.into_iter().map(by_file_name).collect())
    }

    /// Each after what `--persona` can call it.
    pub fn persona_choices(&self) -> Result<Vec<(String, Persona)>, FileError> {
        Ok(self.tavern()?.settings.personas().collect())
    }

    /// The same user, with nobody to talk to yet.
    pub fn without_cast(&self) -> Self {
        let mut selection = self.clone();
        let files = &mut selection.files;
        (
            files.cards,
            files.group,
            files.loose_group,
            files.speaker,
            files.context,
        ) = Default::default();
        (files.chat, files.sample_chat, files.trial) = Default::default();
        selection
    }

    /// With nothing that is looked for in a user's folder.
    pub fn without_user(&self) -> Self {
        let mut selection = self.without_cast();
        (
            selection.files.tavern,
            selection.files.persona,
            selection.files.lorebooks,
        ) = Default::default();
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

    /// With the chat of its card or group that was written last.
    pub fn with_latest_chat(mut self) -> Result<Self, FileError> {
        self.files.chat = self.chats()?.into_iter().max_by_key(|path| modified(path));
        Ok(self)
    }

    /// A chat in a user's folder brings its card or group along, if there is none yet. `None` is a fresh chat.
    pub fn with_chat(&self, chat: Option<&Path>) -> Self {
        let unowned = chat.filter(|_| self.files.cards.is_empty() && self.files.group.is_none());
        let by_group =
            || Some(self.with_group(&group_of(unowned.filter(|_| self.files.tavern.is_some())?)?));
        let owned = unowned
            .and_then(card_of)
            .map(|card| self.with_card(&card))
            .or_else(by_group);
        let mut selection = owned.unwrap_or_else(|| self.clone());
        let files = &mut selection.files;
        (files.chat, files.sample_chat, files.trial) =
            (chat.map(Path::to_owned), false, Default::default());
        selection
    }

    /// A chat that goes by its name, with no card or group to look under, brings its own.
    pub fn with_cast_of_named_chat(mut self) -> Self {
        let is_unowned = self.files.tavern.is_some()
            && self.files.cards.is_empty()
            && self.files.group.is_none();
        let name = self
            .files
            .chat
            .as_deref()
            .filter(|given| is_unowned && !given.exists());
        // A name that fits no chat, or several, is reported when the scene is loaded.
        if let Some(chat) = name.and_then(|name| self.find_chat(name).ok()) {
            (self.files.cards, self.files.group) =
                (card_of(&chat).into_iter().collect(), group_of(&chat));
        }
        self
    }

    pub fn with_recent(&self, scene: &RecentScene) -> Self {
        let path = |key: &String| PathBuf::from(key);
        let files = SceneFiles {
            tavern: scene.tavern.as_ref().map(path),
            cards: scene.cards.iter().map(path).collect(),
            group: scene.group.as_ref().map(path),
            chat: scene.chat.as_ref().map(path),
            persona: scene.persona.clone(),
            lorebooks: scene.lorebooks.iter().map(path).collect(),
            ..self.without_cast().files
        };
        Self {
            files,
            ..self.clone()
        }
    }

    /// `None` if there is nothing to come back to.
    pub fn as_recent(&self, open: &LoadedScene, preset: String) -> Option<RecentScene> {
        let (scene, places, tavern) = (&open.scene, &open.places, self.tavern().ok()?);
        let names = || {
            scene
                .characters
                .cards
                .iter()
                .map(|card| &*card.name)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let found = |given: &PathBuf| tavern.find_card(given).ok().map(|path| key(&path));
        let book = |given: &PathBuf| tavern.resolve(given, "worlds").ok().map(|path| key(&path));
        (places.chat.is_some() || !places.cards.is_empty()).then(|| RecentScene {
            title: scene
                .characters
                .group
                .as_ref()
                .filter(|_| places.group.is_some())
                .map_or_else(names, |group| group.name.clone()),
            preset,
            tavern: self.files.tavern.as_deref().map(key),
            cards: self.files.cards.iter().filter_map(found).collect(),
            group: places.group.as_deref().map(key),
            chat: places.chat.as_deref().map(key),
            persona: self.files.persona.clone(),
            lorebooks: self.files.lorebooks.iter().filter_map(book).collect(),
        })
    }

    /// The preset that is pinned to the chat; else, as in SillyTavern, the one named like the group or the card.
    pub fn suggested_preset(
        &self,
        open: &LoadedScene,
    ) -> Result<Option<PresetSuggestion>, FileError> {
        let pinned = open
            .places
            .chat
            .as_deref()
            .map(|chat| bookmarks::pinned(&self.folders, chat))
            .transpose()?;
        if let Some(preset) = pinned.flatten() {
            return Ok(Some(PresetSuggestion {
                preset,
                why: "it is pinned to this chat".to_owned(),
            }));
        }
        let (name, what) = match (&open.scene.characters.group, open.scene.card()) {
            (Some(group), _) => (&group.name, "group"),
            (None, Some(card)) => (&card.name, "card"),
            (None, None) => return Ok(None),
        };
        let namesake = self
            .presets()?
            .into_iter()
            .find(|preset| preset.name == *name && preset.path.is_some());
        Ok(namesake.map(|preset| PresetSuggestion {
            preset: preset.key(),
            why: format!("it is named like the {what}"),
        }))
    }
}
