//! What a preset's text is kept in: a file of its own, a picture, a character card, or a folder of files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::folder;
use crate::formats::{Decoded, Document, Fault, tavern, tavernai};
use crate::model::PresetFormat;
use crate::store::PresetFile;
use crate::store::files::{self, FileError, has_extension};

/// What `--manager` calls the tree on a character card.
pub const CARD_TREE: &str = "card";

/// The preset at `path`, and what is to be watched beside that.
pub fn open(
    path: &Path,
    manager: Option<&str>,
    inherited: Arc<Value>,
) -> Result<(Document, Vec<PathBuf>), FileError> {
    if path.is_dir() {
        return folder::read(path);
    }
    let (bytes, name) = (files::read(path)?, preset_name(path));
    let read = || {
        if let Some(pack) = tavernai::unwrap(&bytes, is_named_as_pack(path))? {
            return Document::read_pack(pack, &name, manager);
        }
        if manager == Some(CARD_TREE) {
            return Document::read(
                PresetFormat::Card,
                tavern::tree_text(&bytes)?,
                &name,
                inherited,
            );
        }
        let file = Decoded::new(&bytes).map_err(|fault| match tavern::read_card(&bytes, "") {
            Ok(_) => Fault::new(tavern::NOT_A_PRESET),
            Err(_) if has_extension(path, "png") => {
                Fault::new("this picture holds no TavernAI pack")
            }
            Err(_) => fault,
        })?;
        let is_json = has_extension(path, "json")
            || (!has_extension(path, "toml") && file.text.trim_start().starts_with('{'));
        Document::read(
            if is_json {
                PresetFormat::SillyTavern
            } else {
                PresetFormat::Toml
            },
            file,
            &name,
            inherited,
        )
    };
    Ok((read().map_err(FileError::of(path))?, Vec::new()))
}

pub fn is_named_as_pack(path: &Path) -> bool {
    has_extension(path, "json") && has_extension(files::stem(path).as_ref(), "tai")
}

/// The file's name without its ending, which for a pack is `.tai.json`.
pub fn preset_name(path: &Path) -> String {
    let stem = files::stem(path);
    if is_named_as_pack(path) {
        files::stem(stem.as_ref())
    } else {
        stem
    }
}

/// The text of `document` as it is on disk now. `None` if there is no file.
pub fn text_on_disk(path: &Path, document: &Document) -> Result<Option<String>, FileError> {
    let file = match document.format {
        _ if !path.exists() => return Ok(None),
        PresetFormat::Folder => Ok(Some(folder::read(path)?.0.file)),
        PresetFormat::Pack => tavernai::unwrap(&files::read(path)?, true),
        PresetFormat::Card => tavern::tree_text(&files::read(path)?).map(Some),
        PresetFormat::Toml | PresetFormat::SillyTavern => Ok(Some(files::read_text(path)?)),
    };
    Ok(file.map_err(FileError::of(path))?.map(|file| file.text))
}

/// The bytes of the file at `path`, with `text` in place of the document's own.
pub fn wrapped(path: &Path, document: &Document, text: &str) -> Result<Vec<u8>, FileError> {
    let encoded = document.file.encode(text);
    let bytes = match document.format {
        PresetFormat::Pack if path.exists() => tavernai::wrap(&files::read(path)?, encoded),
        PresetFormat::Card => tavern::with_tree(&files::read(path)?, text),
        _ => Ok(encoded),
    };
    bytes.map_err(FileError::of(path))
}

impl PresetFile {
    /// What `--manager` takes to open this tree again.
    pub fn manager(&self) -> Option<String> {
        self.document
            .manager
            .clone()
            .or((self.document.format == PresetFormat::Card).then(|| CARD_TREE.to_owned()))
    }

    /// None unless it is a pack.
    pub fn managers(&self) -> Result<Vec<tavernai::Manager>, FileError> {
        let is_pack = self.document.format == PresetFormat::Pack;
        if is_pack {
            tavernai::managers(&self.text).map_err(FileError::of(&self.path))
        } else {
            Ok(Vec::new())
        }
    }
}
