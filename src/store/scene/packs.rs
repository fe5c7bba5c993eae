//! What a scene takes from TavernAI packs, and from cards' own prompt trees.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cards::card_notices;
use super::file::UnsavedFields;
use crate::formats::sillytavern::{read_card, read_tree, stored_tree};
use crate::formats::tavernai::{self, PackCard, PackScene};
use crate::model::{Chat, Diagnostic, Participation, ProblemCode};
use crate::store::files::{self, FileError};
use crate::store::library::lookup;
use crate::store::preset::container;
use crate::store::tavern::TavernFolder;
use crate::store::{SceneFiles, Selection};

/// A named pipe can be read only once, and is never taken for a pack.
fn read_pack(path: &Path) -> Result<Option<PackScene>, FileError> {
    let has_ending = files::has_extension(path, "json") || files::has_extension(path, "png");
    if (has_ending && path.is_file()) || files::is_standard_input(path) {
        pack_in(path, &files::read(path)?)
    } else {
        Ok(None)
    }
}

pub(super) fn pack_in(path: &Path, bytes: &[u8]) -> Result<Option<PackScene>, FileError> {
    let unwrapped = tavernai::unwrap(bytes, container::is_named_as_pack(path));
    let Some(file) = unwrapped.map_err(FileError::of(path))? else {
        return Ok(None);
    };

    let pack = tavernai::read_scene(&file.text).map_err(FileError::of(path))?;
    Ok(Some(pack))
}

/// The chat of the pack at `path`, if that is a pack.
pub fn packed_chat(path: &Path) -> Result<Option<Chat>, FileError> {
    match read_pack(path)? {
        Some(PackScene { chat: None, .. }) => Err(FileError::new(
            path,
            "this pack holds no chat; pass it with --card",
        )),
        Some(pack) => Ok(pack.chat),
        None => Ok(None),
    }
}

/// A character card, or the cards of a pack, each with its own tree.
pub fn read_cards(
    path: &Path,
    unsaved: &UnsavedFields,
    notices: &mut Vec<Diagnostic>,
) -> Result<Vec<PackCard>, FileError> {
    let bytes = unsaved.read(path)?;
    if let Some(pack) = pack_in(path, &bytes)? {
        if pack.cards.is_empty() {
            return Err(FileError::new(
                path,
                "this pack holds no card; open it as the preset",
            ));
        }
        notices.extend(pack.notices);
        return Ok(pack.cards);
    }

    let card = read_card(&bytes, &files::stem(path)).map_err(FileError::of(path))?;
    let stored = stored_tree(&bytes).map_err(FileError::of(path))?;
    let mut participation = Participation::default();
    if !stored.is_null() {
        match read_tree(&stored, &card.name) {
            Ok(tree) => participation.tree = Some(Arc::new(tree)),
            Err(fault) => {
                let message = format!(
                    "{}: {}; the card gives its fields instead",
                    path.display(),
                    fault.message
                );
                notices.push(Diagnostic::new(ProblemCode::CardTree, message));
            }
        }
    }

    notices.extend(card_notices(path, &card, participation.tree.is_some()));
    Ok(vec![PackCard {
        card,
        participation,
        manager: Some(container::CARD_TREE.to_owned()),
    }])
}

impl Selection {
    /// Keeps the cards and the chat that the preset's pack gives, whichever preset is opened next.
    pub fn pin_scene(&mut self) -> Result<(), FileError> {
        self.files = self.scene_files(&self.tavern()?);
        Ok(())
    }

    /// A pack that is the preset or the chat gives the cards, and the chat, that no flag names.
    pub(in crate::store) fn scene_files(&self, tavern: &TavernFolder) -> SceneFiles {
        let mut files = self.files.clone();
        if !files.cards.is_empty() || files.group.is_some() {
            return files;
        }
        let Some((pack, path)) = self.pack_of_scene(tavern) else {
            return files;
        };

        if !pack.cards.is_empty() {
            files.cards.push(path.clone());
        }
        if files.chat.is_none() && pack.chat.is_some() {
            files.chat = Some(path);
        }
        files
    }

    /// What is wrong with either file is told later, when it is read for what it was given as.
    fn pack_of_scene(&self, tavern: &TavernFolder) -> Option<(PackScene, PathBuf)> {
        if let Some(chat) = &self.files.chat
            && let Ok(Some(pack)) = read_pack(chat)
        {
            return Some((pack, chat.clone()));
        }

        let preset = lookup::locate(&self.preset, &self.folders, tavern)?;
        let pack = read_pack(&preset).ok()??;
        Some((pack, preset))
    }
}
