//! What a scene takes from TavernAI packs, and from cards' own prompt trees.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::UnsavedFields;
use crate::formats::Fault;
use crate::formats::sillytavern::{read_card, read_tree, stored_tree};
use crate::formats::tavernai::{self, PackCard, PackScene};
use crate::model::{Card, Chat, Diagnostic, Participation, ProblemCode};
use crate::store::files::{self, FileError};
use crate::store::library::lookup;
use crate::store::preset::container;
use crate::store::tavern::TavernFolder;
use crate::store::{SceneFiles, Selection};

/// A named pipe can be read only once, and is never taken for a pack.
fn read_pack(path: &Path) -> Result<Option<PackScene>, FileError> {
    let could_be_one = path.is_file()
        && ["json", "png"]
            .iter()
            .any(|ending| files::has_extension(path, ending));
    if could_be_one || files::is_standard_input(path) {
        pack_in(path, &files::read(path)?)
    } else {
        Ok(None)
    }
}

pub(super) fn pack_in(path: &Path, bytes: &[u8]) -> Result<Option<PackScene>, FileError> {
    let pack = tavernai::unwrap(bytes, container::is_named_as_pack(path));
    pack.and_then(|pack| {
        pack.map(|file| tavernai::read_scene(&file.text))
            .transpose()
    })
    .map_err(FileError::of(path))
}

/// The chat of the pack at `path`, if that is a pack.
pub fn packed_chat(path: &Path) -> Result<Option<Chat>, FileError> {
    let no_chat = || FileError::new(path, "this pack holds no chat; pass it with --card");
    read_pack(path)?
        .map(|pack| pack.chat.ok_or_else(no_chat))
        .transpose()
}

/// A character card, or the cards of a pack, each with its own tree.
pub fn read_cards(
    path: &Path,
    unsaved: &UnsavedFields,
    notices: &mut Vec<Diagnostic>,
) -> Result<Vec<PackCard>, FileError> {
    let bytes = unsaved.read(path)?;
    if let Some(pack) = pack_in(path, &bytes)? {
        notices.extend(pack.notices);
        let cards = Some(pack.cards).filter(|cards| !cards.is_empty());
        return cards
            .ok_or_else(|| FileError::new(path, "this pack holds no card; open it as the preset"));
    }
    let card: Card = read_card(&bytes, &files::stem(path)).map_err(FileError::of(path))?;
    let stored = stored_tree(&bytes).map_err(FileError::of(path))?;
    let unusable = |fault: Fault| {
        let message = format!(
            "{}: {}; the card gives its fields instead",
            path.display(),
            fault.message
        );
        notices.push(Diagnostic::new(ProblemCode::CardTree, message));
    };
    let tree = (!stored.is_null())
        .then(|| read_tree(&stored, &card.name))
        .and_then(|tree| tree.map_err(unusable).ok());
    Ok(vec![PackCard {
        card,
        casting: Participation {
            tree: tree.map(Arc::new),
            ..Participation::default()
        },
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
        // What is wrong with either file is told when it is read for what it was given as.
        let with_pack = |path: PathBuf| Some((read_pack(&path).ok()??, path));
        let preset = || with_pack(lookup::locate(&self.preset, &self.folders, tavern)?);
        if let Some((pack, path)) = files.chat.clone().and_then(with_pack).or_else(preset) {
            files
                .cards
                .extend((!pack.cards.is_empty()).then(|| path.clone()));
            files.chat = files.chat.or(pack.chat.map(|_| path));
        }
        files
    }
}
