//! A collection that is open as one preset, so that its files share a buffer, an undo history and a save.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::includes::{EditedFiles, IncludeFolder, MemberIncludes};
use super::text_files::TextFiles;
use crate::formats::collection::{SYSTEM_FILE, USER_FILE, is_pair, listing_text};
use crate::formats::{Decoded, Document, prompt_file};
use crate::model::{Diagnostic, Includes, Item, Kind, Preset, PresetFormat, ProblemCode};
use crate::store::files::{self, FileError, folder_of};
use crate::store::{Collection, PresetFile};

/// The list of the collection's files, and what is to be watched beside them.
pub fn read(collection: Collection) -> Result<(Document, Vec<PathBuf>), FileError> {
    let Collection { root, files, .. } = &collection;
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let listing = Decoded::from(&*listing_text(&files.prompts));
    let document = Document::read(PresetFormat::Collection, listing, &name, Arc::default());
    let mut document = document.map_err(FileError::of(root))?;

    let mut watched = files.watched.clone();
    watched.extend(files.partials.iter().map(|partial| root.join(partial)));
    document.notices = collection.notices;
    Ok((document, watched))
}

/// The `user.md` beside a `system.md`.
pub fn user_file_beside(path: &Path) -> Option<PathBuf> {
    other_of_pair(path, SYSTEM_FILE, USER_FILE)
}

/// The `system.md` beside a `user.md`.
pub fn system_file_beside(path: &Path) -> Option<PathBuf> {
    other_of_pair(path, USER_FILE, SYSTEM_FILE)
}

fn other_of_pair(path: &Path, own_name: &str, other_name: &str) -> Option<PathBuf> {
    if !path.file_name()?.eq_ignore_ascii_case(own_name) {
        return None;
    }

    let folder = folder_of(path);
    let other = files::entries(folder).into_iter().find(|other| {
        other
            .file_name()
            .is_some_and(|name| name.eq_ignore_ascii_case(other_name))
    })?;
    if !files::is_inside(folder, &other) || files::leads_to_hidden(folder, &other) {
        return None;
    }
    Some(path.with_file_name(other.file_name()?))
}

pub fn read_user_file(path: &Path) -> Result<Arc<Item>, FileError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(Arc::new(Item {
        name: name.clone().into_owned(),
        text: prompt_file::editable_text(&files::read_text(path)?.text),
        ..Item::new(&format!("file/{name}"), Kind::Include)
    }))
}

impl PresetFile {
    pub fn is_collection(&self) -> bool {
        self.document.format == PresetFormat::Collection
    }

    /// A file that cannot be read is left out with a notice, so that it does not keep the others from being opened.
    pub(super) fn read_collection_texts(&mut self) {
        let mut crlf_files = Vec::new();
        for mut item in std::mem::take(&mut self.saved.items) {
            match files::read_text(&self.path.join(&*item.id)) {
                Ok(file) => {
                    if prompt_file::has_only_crlf(&file.text) {
                        crlf_files.push(item.id.clone());
                    }
                    Arc::make_mut(&mut item).text = prompt_file::editable_text(&file.text);
                    self.saved.items.push(item);
                }
                Err(error) => {
                    let message = format!("left out: {error}");
                    self.notices
                        .push(Diagnostic::new(ProblemCode::MissingFile, message));
                }
            }
        }
        self.crlf_files = Arc::new(crlf_files.into_iter().collect());
    }

    /// The prompts of `collection`, which is a state of this file.
    pub fn prompts_of<'a>(&'a self, collection: &'a Preset) -> CollectionPrompts<'a> {
        let mut edited = Vec::new();
        for (row, item) in collection.items.iter().enumerate() {
            let saved = self.saved.items.get(row);
            if !saved.is_some_and(|saved| Arc::ptr_eq(saved, item) || saved == item) {
                edited.push((self.path.join(&*item.id), item.text.clone()));
            }
        }

        CollectionPrompts {
            file: self,
            items: &collection.items,
            edited: EditedFiles::new(edited),
        }
    }

    pub(super) fn plan_collection(
        &self,
        files: &mut TextFiles,
        edited: &Preset,
    ) -> Result<(), FileError> {
        let indices = self.saved.indices();
        for item in &edited.items {
            let saved = indices
                .get(&*item.id)
                .map(|&row| &self.saved.items[row].text);
            if saved == Some(&item.text) {
                continue;
            }

            let path = self.path_inside(&item.id)?;
            let old = files.read(&path)?;
            let old_text = old.as_ref().map(|old| &*old.text);
            if old_text.is_some_and(|old| Some(&prompt_file::editable_text(old)) != saved) {
                files.plan.note_outside_change(&path);
            }

            let text = prompt_file::file_text(&item.text, old_text.unwrap_or(""));
            files.write_exactly(&path, old.as_ref(), &text.map_err(FileError::of(&path))?)?;
        }
        Ok(())
    }
}

/// Makes a preset of each prompt in one state of a collection.
pub struct CollectionPrompts<'a> {
    file: &'a PresetFile,
    items: &'a [Arc<Item>],
    edited: Arc<EditedFiles>,
}

impl CollectionPrompts<'_> {
    /// The prompt that a row belongs to, as a preset of its own. Its rows keep their ids.
    pub fn at(&self, row: usize) -> Option<Preset> {
        let row = match row.checked_sub(1) {
            Some(above) if self.starts_pair(above) => above,
            _ => row,
        };

        let source = named_like_its_file(self.items.get(row)?, Kind::Prompt);
        let path = self.file.path.join(&*source.id);
        let has_crlf = self.file.crlf_files.contains(&source.id);
        let mut preset = prompt_file::preset_around(source, has_crlf)?;

        let file = preset.prompt_file.as_mut()?;
        file.includes = Includes(Some(Arc::new(MemberIncludes {
            on_disk: IncludeFolder::new(folder_of(&path).to_owned()),
            edited: self.edited.clone(),
            watched: self.file.includes.clone(),
        })));
        if self.starts_pair(row) {
            let user = named_like_its_file(&self.items[row + 1], Kind::Include);
            file.user_file = Some(Arc::new(user));
        }
        Some(preset)
    }

    fn starts_pair(&self, row: usize) -> bool {
        match (self.items.get(row), self.items.get(row + 1)) {
            (Some(first), Some(second)) => is_pair(&first.id, &second.id),
            _ => false,
        }
    }
}

fn named_like_its_file(item: &Item, kind: Kind) -> Item {
    Item {
        name: item.id.rsplit('/').next().unwrap_or_default().to_owned(),
        text: item.text.clone(),
        ..Item::new(&item.id, kind)
    }
}
