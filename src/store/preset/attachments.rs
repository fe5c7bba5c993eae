//! Reads the files that prompts attach with `![[file]]`. None lies outside the preset's folder, or its pack.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::formats::Document;
use crate::formats::media::read_attachment;
use crate::formats::tavernai::{self, EmbeddedFiles};
use crate::model::{AttachmentStorage, Preset, attachment_uses};
use crate::store::{FileError, LoadedScene, PresetFile, files};

/// How many files a picker lists, and how far down it looks.
const MAX_LISTED: usize = 5000;
const MAX_LEVELS: usize = 4;
const NOT_IN_CARD: &str = "the card does not hold that file";

/// The names of the files that the preset's texts attach.
fn attached_names(preset: &Preset) -> BTreeSet<&str> {
    if !preset.has_attachment_syntax() {
        return BTreeSet::new();
    }

    preset
        .items
        .iter()
        .flat_map(|item| attachment_uses(item.text_in_force()))
        .map(|(_, name)| name)
        .collect()
}

impl LoadedScene {
    /// Brings the scene's attachments into line with the texts. Returns whether that changed them.
    pub fn attach(&mut self, file: &PresetFile, preset: &Preset) -> bool {
        let own = attached_names(preset);
        let mut wanted = own.clone();
        for participation in self.scene.characters.participation.values() {
            if let Some(tree) = &participation.tree {
                wanted.extend(attached_names(tree));
            }
        }

        let known = &self.scene.turn.attached;
        if wanted.iter().copied().eq(known.keys().map(String::as_str)) {
            return false;
        }

        let read_own = file.attachment_reader();
        let card_files = LazyCell::new(|| files_in_cards(&self.places.cards));
        let mut attached = BTreeMap::new();
        for name in wanted {
            if let Some(media) = known.get(name) {
                attached.insert(name.to_owned(), media.clone());
                continue;
            }

            // A card comes from a stranger, and has no claim on the files beside the preset.
            let bytes = if own.contains(name) {
                self.paths.extend(file.attachment_path(name));
                read_own(name)
            } else {
                read_from_cards(&card_files, name)
            };
            let media = bytes.map(|bytes| read_attachment(name, &bytes));
            attached.insert(name.to_owned(), media);
        }

        self.scene.turn.attached = Arc::new(attached);
        true
    }
}

/// The embedded files of each card that is a pack.
fn files_in_cards(cards: &[PathBuf]) -> Vec<EmbeddedFiles> {
    let mut embedded = Vec::new();
    for path in cards {
        if let Ok(bytes) = files::read(path)
            && let Ok(Some(pack)) = tavernai::unwrap(&bytes, false)
        {
            embedded.push(EmbeddedFiles::of(&pack.text));
        }
    }
    embedded
}

fn read_from_cards(cards: &[EmbeddedFiles], name: &str) -> Result<Vec<u8>, String> {
    for files in cards {
        if let Ok(bytes) = files.read(name) {
            return Ok(bytes);
        }
    }
    Err(NOT_IN_CARD.to_owned())
}

fn read_beside(home: &Path, name: &str) -> Result<Vec<u8>, String> {
    let Some(path) = files::inside(home, name) else {
        return Err("it is outside the preset's folder; move it inside".to_owned());
    };
    if !path.is_file() {
        return Err("there is no such file in the preset's folder".to_owned());
    }
    files::read(&path).map_err(|error| error.fault.message)
}

impl PresetFile {
    fn attachment_storage(&self) -> AttachmentStorage {
        let storage = self.document.format.capabilities().attachments;
        storage.unwrap_or(AttachmentStorage::Beside)
    }

    /// The file to watch for an attachment. There is none for a pack or a card, which travels alone.
    fn attachment_path(&self, name: &str) -> Option<PathBuf> {
        match self.attachment_storage() {
            AttachmentStorage::Beside => files::inside(&self.home(), name),
            AttachmentStorage::Embedded | AttachmentStorage::Unavailable => None,
        }
    }

    /// Gives the bytes that a name stands for, or why it cannot.
    pub(super) fn attachment_reader(&self) -> impl Fn(&str) -> Result<Vec<u8>, String> {
        let home = self.home();
        let embedded = LazyCell::new(|| EmbeddedFiles::of(&self.document.file.text));

        move |name| match self.attachment_storage() {
            AttachmentStorage::Embedded => embedded.read(name),
            AttachmentStorage::Unavailable => Err(NOT_IN_CARD.to_owned()),
            AttachmentStorage::Beside => read_beside(&home, name),
        }
    }

    /// The files in a pack, each with its size.
    pub fn embedded_files(&self) -> Vec<(String, u64)> {
        if self.attachment_storage() == AttachmentStorage::Embedded {
            EmbeddedFiles::of(&self.document.file.text).list()
        } else {
            Vec::new()
        }
    }

    /// A pack's document with a copy of a file from its folder, and the name that attaches the copy.
    pub fn embedding(&self, name: &str) -> Result<(Document, String), FileError> {
        let bytes = files::read(&self.home().join(name))?;
        let (text, name) = tavernai::with_file(&self.document.file.text, name, &bytes)
            .map_err(FileError::of(&self.path))?;

        let document = self.document.reread(&text);
        Ok((document.map_err(FileError::of(&self.path))?, name))
    }

    /// Until a save, a file that was added to a pack is only in its document, and so has to be carried to the next.
    pub(in crate::store) fn keep_attachments(&mut self, old_and_new: [&str; 2]) {
        if let Some(document) = self.document.with_files_of(old_and_new) {
            self.document = Arc::new(document);
        }
    }

    /// The files in the preset's folder that a prompt could attach, the nearest first, each with its size.
    pub fn attachable(&self) -> Vec<(String, u64)> {
        let home = self.home();
        let mut listed = Vec::new();
        let mut level = vec![home.clone()];

        for _ in 0..MAX_LEVELS {
            level = visible_entries(&level);
            for path in &level {
                if *path != self.path
                    && let Ok(file) = path.metadata()
                    && file.is_file()
                    && let Some(name) = attachment_name(&home, path)
                {
                    listed.push((name, file.len()));
                }
                if listed.len() == MAX_LISTED {
                    return listed;
                }
            }
        }
        listed
    }
}

/// What is in these folders, but for links and hidden files.
fn visible_entries(folders: &[PathBuf]) -> Vec<PathBuf> {
    folders
        .iter()
        .flat_map(|folder| files::entries(folder))
        .filter(|path| !path.is_symlink() && !files::stem(path).starts_with('.'))
        .take(MAX_LISTED)
        .collect()
}

/// What a prompt calls the file. It is `None` if `![[...]]` cannot hold that.
fn attachment_name(home: &Path, path: &Path) -> Option<String> {
    let relative = path.strip_prefix(home).ok()?.to_str()?;
    let name = relative.replace(std::path::MAIN_SEPARATOR, "/");

    let is_nameable = attachment_uses(&format!("![[{name}]]")).any(|(_, found)| found == name);
    if is_nameable { Some(name) } else { None }
}
