//! Lists what the user can pick for a scene, and suggests a preset for it. Listing cards opens none of them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::cards::load_group;
use super::chats::{ChatStore, chats_in, modified};
use crate::model::Persona;
use crate::store::files::{self, FileError, folder_of, has_extension, is_standard_input, stem};
use crate::store::library::Library;
use crate::store::state::bookmarks::{self, RecentScene, key};
use crate::store::tavern::TavernFolder;
use crate::store::{Folders, LoadedScene, STARTER, SceneFiles};

pub struct Catalog<'a> {
    folders: &'a Folders,
    files: &'a SceneFiles,
}

pub struct CatalogEntry {
    /// The file's name, or for a group the name inside it.
    pub name: String,
    pub path: PathBuf,
}

/// A preset that the scene calls for, and why.
pub struct PresetSuggestion {
    pub preset: String,
    pub why: String,
}

impl<'a> Catalog<'a> {
    pub(in crate::store) fn new(folders: &'a Folders, files: &'a SceneFiles) -> Self {
        Self { folders, files }
    }

    pub fn cards(&self, open: &LoadedScene) -> Result<Vec<CatalogEntry>, FileError> {
        let open_card = open.places.cards.first();
        let endings = ["png", "json", "charx", "yaml", "yml", "byaf"];
        let paths = self.files_in("characters", open_card, &endings)?;
        Ok(named_by_file(paths))
    }

    pub fn groups(&self, open: &LoadedScene) -> Result<Vec<CatalogEntry>, FileError> {
        let mut groups = Vec::new();
        for path in self.files_in("groups", open.places.group.as_ref(), &["json"])? {
            if let Ok(file) = load_group(&path) {
                let name = file.group.name;
                groups.push(CatalogEntry { name, path });
            }
        }
        Ok(groups)
    }

    pub fn lorebooks(&self) -> Result<Vec<CatalogEntry>, FileError> {
        let paths = self.files_in("worlds", self.files.lorebooks.first(), &["json"])?;
        Ok(named_by_file(paths))
    }

    /// The chats of the card or group, and those beside the open chat. The one written last comes first.
    pub fn chats(&self, open: &LoadedScene) -> Result<Vec<CatalogEntry>, FileError> {
        let mut paths = ChatStore::new(self.folders, self.files).list()?;
        if let Some(chat) = &open.places.chat
            && paths.iter().all(|path| key(path) != key(chat))
        {
            paths.extend(chats_in(folder_of(chat)));
        }

        paths.sort_by_cached_key(|path| Reverse(modified(path)));
        Ok(named_by_file(paths))
    }

    /// Each persona comes with the name that `--persona` takes for it.
    pub fn personas(&self) -> Result<Vec<(String, Persona)>, FileError> {
        Ok(self.open_tavern()?.settings.personas().collect())
    }

    /// The open scene as an entry among the recent ones. It is `None` if there is nothing to come back to.
    pub fn as_recent(&self, open: &LoadedScene, preset: String) -> Option<RecentScene> {
        let places = &open.places;
        let has_chat = places.chat.is_some() || !places.cards.is_empty();
        if !has_chat && (preset == STARTER || is_standard_input(Path::new(&preset))) {
            return None;
        }
        let tavern = self.open_tavern().ok()?;

        let title = match &open.scene.characters.group {
            Some(group) if places.group.is_some() => group.name.clone(),
            _ => {
                let names: Vec<&str> = open
                    .scene
                    .characters
                    .cards
                    .iter()
                    .map(|card| &*card.name)
                    .collect();
                names.join(", ")
            }
        };
        let cards = self.files.cards.iter();
        let cards = cards.filter_map(|given| tavern.find_card(given).ok());
        let lorebooks = self.files.lorebooks.iter();
        let lorebooks = lorebooks.filter_map(|given| tavern.resolve(given, "worlds").ok());

        Some(RecentScene {
            title,
            preset,
            tavern: self.files.tavern.as_deref().map(key),
            cards: cards.map(|path| key(&path)).collect(),
            group: places.group.as_deref().map(key),
            chat: places.chat.as_deref().map(key),
            persona: self.files.persona.clone(),
            lorebooks: lorebooks.map(|path| key(&path)).collect(),
        })
    }

    fn open_tavern(&self) -> Result<TavernFolder, FileError> {
        TavernFolder::open_if_given(self.files.tavern.as_deref())
    }

    /// The files in one of SillyTavern's folders. Without SillyTavern, those beside the file that is open.
    fn files_in(
        &self,
        folder: &str,
        open: Option<&PathBuf>,
        extensions: &[&str],
    ) -> Result<Vec<PathBuf>, FileError> {
        let mut paths = match (self.open_tavern()?.folder(folder), open) {
            (Some(folder), _) => files::entries(&folder),
            (None, Some(open)) => files::entries(folder_of(open)),
            (None, None) => Vec::new(),
        };

        paths.retain(|path| has_any_extension(path, extensions));
        paths.sort_by_cached_key(|path| stem(path).to_lowercase());
        Ok(paths)
    }
}

/// The preset that is pinned to the chat; else, as in SillyTavern, the one named like the group or the card.
pub fn suggested_preset(
    library: &Library,
    open: &LoadedScene,
) -> Result<Option<PresetSuggestion>, FileError> {
    if let Some(chat) = &open.places.chat
        && let Some(preset) = bookmarks::pinned(&library.folders, chat)?
    {
        if Path::new(&preset).is_absolute() && !Path::new(&preset).exists() {
            let cause = format!(
                "it is pinned to the preset {preset}, which is gone; pin another with `promptree chat pin`, \
                 or take the pin out with `promptree chat unpin`"
            );
            return Err(FileError::new(chat, cause));
        }
        let why = "it is pinned to this chat".to_owned();
        return Ok(Some(PresetSuggestion { preset, why }));
    }

    let (name, what) = match (&open.scene.characters.group, open.scene.card()) {
        (Some(group), _) => (&group.name, "group"),
        (None, Some(card)) => (&card.name, "card"),
        (None, None) => return Ok(None),
    };
    for preset in library.presets()? {
        if preset.name == *name && preset.path.is_some() {
            return Ok(Some(PresetSuggestion {
                preset: preset.key(),
                why: format!("it is named like the {what}"),
            }));
        }
    }
    Ok(None)
}

fn has_any_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions
        .iter()
        .any(|extension| has_extension(path, extension))
}

fn named_by_file(paths: Vec<PathBuf>) -> Vec<CatalogEntry> {
    paths
        .into_iter()
        .map(|path| CatalogEntry {
            name: stem(&path),
            path,
        })
        .collect()
}
