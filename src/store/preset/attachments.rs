//! Reads the files that prompts attach with `![[file]]`. None lies outside the preset's folder, or its pack.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::formats::Document;
use crate::formats::media::read_attachment;
use crate::formats::tavernai::{self, EmbeddedFiles};
use crate::model::{AttachmentStorage, Media, Preset, attachment_uses};
use crate::store::{FileError, LoadedScene, PresetFile, files};

/// How many files a picker lists, and how far down it looks.
const MAX_LISTED: usize = 5000;
const MAX_LEVELS: usize = 4;
const NOT_IN_CARD: &str = "the card does not hold that file";

fn names(preset: &Preset) -> impl Iterator<Item = &str> {
    let items = preset
        .items
        .iter()
        .filter(|_| preset.has_attachment_syntax());
    items
        .flat_map(|item| attachment_uses(item.text_in_force()))
        .map(|(_, name)| name)
}

impl LoadedScene {
    /// Brings the scene's attachments into line with the texts. Returns whether that changed them.
    pub fn attach(&mut self, file: &PresetFile, preset: &Preset) -> bool {
        let trees: Vec<Arc<Preset>> = self
            .scene
            .characters
            .participation
            .values()
            .filter_map(|casting| casting.tree.clone())
            .collect();
        let own: BTreeSet<&str> = names(preset).collect();
        let wanted: BTreeSet<&str> = trees
            .iter()
            .flat_map(|tree| names(tree))
            .chain(own.iter().copied())
            .collect();
        if wanted
            .iter()
            .copied()
            .eq(self.scene.turn.attached.keys().map(String::as_str))
        {
            return false;
        }
        let (known, read_own) = (
            std::mem::take(&mut self.scene.turn.attached),
            file.attachment_reader(),
        );
        let cards = LazyCell::new(|| {
            self.places
                .cards
                .iter()
                .filter_map(|path| embedded_in(path))
                .collect::<Vec<_>>()
        });
        let mut read = |name: &str| -> Result<Media, String> {
            let bytes = if own.contains(name) {
                self.paths.extend(
                    files::inside(&file.home(), name).filter(|_| file.attaches_from_its_folder()),
                );
                read_own(name)?
            } else {
                // A card comes from a stranger, and has no claim on the files beside the preset.
                cards
                    .iter()
                    .find_map(|files| files.read(name).ok())
                    .ok_or(NOT_IN_CARD)?
            };
            Ok(read_attachment(name, &bytes))
        };
        let attached = wanted.iter().map(|&name| {
            (
                name.to_owned(),
                known.get(name).cloned().unwrap_or_else(|| read(name)),
            )
        });
        self.scene.turn.attached = Arc::new(attached.collect());
        true
    }
}

fn embedded_in(path: &Path) -> Option<EmbeddedFiles> {
    Some(EmbeddedFiles::of(
        &tavernai::unwrap(&files::read(path).ok()?, false)
            .ok()??
            .text,
    ))
}

impl PresetFile {
    fn attachment_storage(&self) -> AttachmentStorage {
        let storage = self.document.format.capabilities().attachments;
        storage.unwrap_or(AttachmentStorage::Beside)
    }

    /// A pack or a card is one file that travels alone.
    fn attaches_from_its_folder(&self) -> bool {
        self.attachment_storage() == AttachmentStorage::Beside
    }

    /// Gives the bytes that a name stands for, or why it cannot.
    pub(super) fn attachment_reader(&self) -> impl Fn(&str) -> Result<Vec<u8>, String> {
        let (home, embedded) = (
            self.home(),
            LazyCell::new(|| EmbeddedFiles::of(&self.document.file.text)),
        );
        move |name| match self.attachment_storage() {
            AttachmentStorage::Embedded => embedded.read(name),
            AttachmentStorage::Unavailable => Err(NOT_IN_CARD.to_owned()),
            AttachmentStorage::Beside => {
                let path = files::inside(&home, name)
                    .ok_or("it is outside the preset's folder; move it inside")?;
                if !path.is_file() {
                    return Err("there is no such file in the preset's folder".to_owned());
                }
                files::read(&path).map_err(|error| error.fault.message)
            }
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
        let embed = |(text, name): (String, String)| Ok((self.document.reread(&text)?, name));
        tavernai::with_file(&self.document.file.text, name, &bytes)
            .and_then(embed)
            .map_err(FileError::of(&self.path))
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
        let is_plain = |path: &PathBuf| !path.is_symlink() && !files::stem(path).starts_with('.');
        let below = |folders: &Vec<PathBuf>| {
            Some(
                folders
                    .iter()
                    .flat_map(|folder| files::entries(folder))
                    .filter(is_plain)
                    .take(MAX_LISTED)
                    .collect(),
            )
        };
        let listed = |path: &Path| {
            let name = path
                .strip_prefix(&home)
                .ok()?
                .to_str()?
                .replace(std::path::MAIN_SEPARATOR, "/");
            let is_nameable =
                attachment_uses(&format!("![[{name}]]")).any(|(_, found)| found == name);
            Some((
                name,
                path.metadata()
                    .ok()
                    .filter(|file| file.is_file() && is_nameable && path != self.path)?
                    .len(),
            ))
        };
        let levels = std::iter::successors(Some(vec![home.clone()]), below)
            .skip(1)
            .take(MAX_LEVELS);
        levels
            .flatten()
            .filter_map(|path| listed(&path))
            .take(MAX_LISTED)
            .collect()
    }
}
