//! An open preset: its own file, the files that hold its texts, and its overrides.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::container;
use super::overrides::Overrides;
use crate::formats::{Decoded, Document, folder, markdown, masked};
use crate::model::{Diagnostic, Edit, Field, Item, ItemId, Kind, Preset};
use crate::store::files::{self, FileError, folder_of, read_text_if_any};
use crate::store::library::lookup::{self, FoundPreset};
use crate::store::state::saves;
use crate::store::tavern::TavernFolder;
use crate::store::{Folders, SaveError, Selection, Snapshot};

#[derive(Clone)]
pub struct PresetFile {
    /// For a built-in preset, where the user's own copy would go.
    pub path: PathBuf,
    pub is_built_in: bool,
    pub is_read_only: bool,
    /// What is on disk, with `file` texts and overrides.
    pub saved: Preset,
    pub notices: Vec<Diagnostic>,
    pub(in crate::store) folders: Folders,
    /// Saves are written as changes to this. It outlasts our own saves, so that undoing past one restores every byte.
    pub document: Arc<Document>,
    /// Rises each time another program has changed the file.
    pub generation: u64,
    /// Items whose next edit is to go to an override, although they have none yet.
    pub redirected: BTreeSet<ItemId>,
    /// The file's text as we last read or wrote it.
    pub(in crate::store) text: Arc<str>,
    pub(in crate::store) overrides: Option<Overrides>,
    /// For a folder: its directories and its sidecar.
    parts: Vec<PathBuf>,
}

/// What a save does to one file. `None` is no file.
pub struct Change {
    pub path: PathBuf,
    pub old: Option<Decoded>,
    pub new: Option<String>,
    /// The file that a new one is renamed from. It lends its encoding and permissions.
    moved_from: Option<(PathBuf, Decoded)>,
}

impl Change {
    pub fn new(path: PathBuf, old: Option<Decoded>, new: Option<String>) -> Self {
        Self {
            path,
            old,
            new,
            moved_from: None,
        }
    }
}

impl PresetFile {
    pub(in crate::store) fn open(
        selection: &Selection,
        tavern: &TavernFolder,
    ) -> Result<Self, FileError> {
        let FoundPreset {
            path,
            is_built_in,
            document,
            parts,
        } = lookup::find(selection, tavern)?;
        let mut file = Self {
            is_read_only: fs::metadata(&path).is_ok_and(|file| file.permissions().readonly()),
            saved: document.preset.clone(),
            notices: document.notices.clone(),
            text: document.file.text.as_str().into(),
            document: Arc::new(document),
            folders: selection.folders.clone(),
            overrides: None,
            generation: 0,
            redirected: BTreeSet::new(),
            path,
            is_built_in,
            parts,
        };
        for index in 0..file.saved.items.len() {
            if let Some(path) = file.text_path(&file.saved.items[index])? {
                Arc::make_mut(&mut file.saved.items[index]).text =
                    markdown::read(&files::read_text(&path)?).into();
            }
        }
        file.overrides = selection
            .overrides_dir()
            .map(|dir| Overrides::read(&dir, &file.path, &mut file.saved, &mut file.notices));
        Ok(file)
    }

    /// Takes over from an earlier reading. If the preset's own file is as that left it, only texts can have changed.
    pub fn succeed(&mut self, earlier: &PresetFile) {
        (self.redirected, self.generation) = (earlier.redirected.clone(), earlier.generation);
        if self.text != earlier.text
            || self.path != earlier.path
            || self.document.manager != earlier.document.manager
        {
            self.generation += 1;
            self.keep_attachments([&earlier.text, &earlier.document.file.text]);
            return;
        }
        self.document = earlier.document.clone();
        let read = std::mem::replace(&mut self.saved, earlier.saved.clone());
        let indices = read.indices();
        for item in &mut self.saved.items {
            let Some(fresh) = indices.get(&*item.id).map(|&index| &read.items[index]) else {
                continue;
            };
            if (&fresh.text, &fresh.override_text) != (&item.text, &item.override_text) {
                let item = Arc::make_mut(item);
                (item.text, item.override_text) = (fresh.text.clone(), fresh.override_text.clone());
            }
        }
    }

    /// For writing changes to the file as it is now, whatever state was last gone back to.
    pub fn document_on_disk(&self) -> Result<Document, FileError> {
        self.document
            .reread(&self.text)
            .map_err(FileError::of(&self.path))
    }

    /// The folder that `file` texts are in. A link to a preset leads to its texts too.
    pub(in crate::store) fn home(&self) -> PathBuf {
        if self.is_folder() {
            self.path.clone()
        } else {
            folder_of(&files::link_target(&self.path)).to_owned()
        }
    }

    /// Where its drafts or its earlier saves are kept. Each manager of a pack has its own.
    pub(in crate::store) fn state_folder(&self, kind: &str) -> PathBuf {
        let folder = self.folders.state_of(kind, &self.path);
        self.document
            .manager
            .iter()
            .fold(folder, |folder, manager| {
                folder.join(folder::file_name(manager))
            })
    }

    pub(super) fn text_path(&self, item: &Item) -> Result<Option<PathBuf>, FileError> {
        let outside = |file: &str| {
            FileError::new(
                &self.path,
                format!(
                    "the file \"{file}\" of \"{}\" is outside the preset's folder; move it inside",
                    item.id
                ),
            )
        };
        let file = item.file.as_deref().filter(|_| !item.is_folder());
        file.map(|file| files::inside(&self.home(), file).ok_or_else(|| outside(file)))
            .transpose()
    }

    pub fn overrides_folder(&self) -> Option<&Path> {
        self.overrides
            .as_ref()
            .map(|overrides| overrides.folder.as_path())
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        let texts = self
            .saved
            .items
            .iter()
            .filter_map(|item| self.text_path(item).ok()?);
        [self.path.clone()]
            .into_iter()
            .chain(self.parts.iter().cloned())
            .chain(texts)
            .chain(self.overrides.iter().flat_map(Overrides::paths))
            .collect()
    }

    fn goes_to_override(&self, item: &Item) -> bool {
        let is_fixed = (self.is_built_in || self.is_read_only && item.file.is_none())
            && self.saved.item(&item.id).is_some();
        self.overrides.is_some()
            && (item.override_text.is_some() || is_fixed || self.redirected.contains(&item.id))
    }

    /// The file that an edit of this item's text is saved in.
    pub fn destination(&self, item: &Item) -> PathBuf {
        let in_override = self
            .overrides
            .as_ref()
            .filter(|_| self.goes_to_override(item))
            .map(|overrides| overrides.path(&item.id));
        let unfiled = || match self.is_folder() {
            true if item.kind == Kind::Prompt && self.saved.item(&item.id).is_none() => {
                let parent = item
                    .parent
                    .as_ref()
                    .and_then(|id| self.saved.item(id)?.file.clone());
                self.path
                    .join(parent.unwrap_or_default())
                    .join(folder::file_name(&item.name) + ".md")
            }
            true => self.path.join(folder::SIDECAR),
            false => self.path.clone(),
        };
        in_override
            .or_else(|| self.text_path(item).ok()?)
            .unwrap_or_else(unfiled)
    }

    /// Where an item's text is edited, for an export, which should not give away the folders around it.
    pub fn place_of(&self, item: &Item) -> String {
        let name = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        match &item.file {
            _ if item.override_in_force().is_some() => {
                format!("the override {}", name(&self.destination(item)))
            }
            Some(file) => file.clone(),
            None if self.is_built_in => format!("the built-in preset {}", self.saved.name),
            None => name(&self.path),
        }
    }

    /// The edit that gives an item new text, where its text lives.
    pub fn rewrite(&self, item: &Item, text: Arc<str>) -> Edit {
        Edit::Set(
            item.id.clone(),
            if self.goes_to_override(item) {
                Field::Override(Some(text))
            } else {
                Field::Text(text)
            },
        )
    }

    fn check(&self, preset: &Preset) -> Result<(), SaveError> {
        if files::is_standard_input(&self.path) {
            return Err(SaveError::Refused(
                "a preset from standard input cannot be changed; give a path".to_owned(),
            ));
        }
        for item in &preset.items {
            let is_edited = self
                .saved
                .item(&item.id)
                .is_none_or(|saved| saved.editable_text() != item.editable_text());
            let is_reset = item.override_text.is_none()
                && self
                    .saved
                    .item(&item.id)
                    .is_some_and(|saved| saved.text == item.text);
            let missing = item.slots_missing_from(item.editable_text());
            if is_edited && !is_reset && !missing.is_empty() {
                return Err(SaveError::Refused(format!(
                    "\"{}\" is not saved: its text must keep the required slot {}",
                    item.id,
                    missing.join(", ")
                )));
            }
            if item.override_text.is_some() && self.overrides.is_none() {
                return Err(SaveError::Refused(format!(
                    "\"{}\" has an override, and --no-overrides is given",
                    item.id
                )));
            }
        }
        Ok(())
    }

    /// Additions come first and removals last, so that a save cut short has lost no text.
    pub fn changes(&self, edited: &Preset) -> Result<Vec<Change>, FileError> {
        let (preset, mut changes) = (&self.filed(edited), Vec::new());
        let mut put_from = |source: Option<PathBuf>, path: PathBuf, text: Option<&str>| {
            let old = read_text_if_any(&path)?;
            if old.as_ref().map(markdown::read).as_deref() != text {
                let source = source.filter(|_| old.is_none());
                let moved_from = source
                    .and_then(|source| Some((source.clone(), read_text_if_any(&source).ok()??)));
                let model = old
                    .as_ref()
                    .or(moved_from.as_ref().map(|(_, file)| file))
                    .cloned();
                let new = text.map(|text| match model {
                    Some(model) if markdown::read(&model) == text => model.text,
                    model => markdown::write(text, &model.unwrap_or_default()),
                });
                changes.push(Change {
                    path,
                    old,
                    new,
                    moved_from,
                });
            }
            Ok::<(), FileError>(())
        };
        let (saved, kept) = (self.saved.indices(), preset.indices());
        for (item, unfiled) in preset.items.iter().zip(&edited.items) {
            let was = saved.get(&*item.id).map(|&index| &self.saved.items[index]);
            if was.is_none_or(|was| was.text != item.text || was.file != item.file)
                && let Some(path) = self.text_path(item)?
            {
                put_from(self.text_path(unfiled)?, path, Some(&item.text))?;
            }
            let mut put = |path: PathBuf, text: Option<&str>| put_from(None, path, text);
            let Some(overrides) = &self.overrides else {
                continue;
            };
            let text = item.override_text.as_deref();
            if was.is_some_and(|was| was.name != item.name)
                && overrides.path(&item.id) != overrides.path_by_id(&item.id)
            {
                // The file went by the old name, and would be orphaned.
                put(overrides.path_by_id(&item.id), text)?;
                put(overrides.path(&item.id), None)?;
            } else if was.and_then(|was| was.override_text.as_deref()) != text {
                put(overrides.path(&item.id), text)?;
                put(overrides.base_path(&item.id), text.map(|_| &*item.text))?;
            }
        }
        let deleted = self
            .saved
            .items
            .iter()
            .filter(|was| was.override_text.is_some() && !kept.contains_key(&*was.id));
        for (was, overrides) in deleted.filter_map(|was| Some((was, self.overrides.as_ref()?))) {
            put_from(None, overrides.path(&was.id), None)?;
            put_from(None, overrides.base_path(&was.id), None)?;
        }
        if self.is_folder() {
            changes.extend(self.folder_changes(preset)?);
        } else if let Some(text) = Some(self.written(preset)?).filter(|text| **text != *self.text) {
            changes.push(Change::new(
                self.path.clone(),
                Some(self.document.file.with_text(&self.text)),
                Some(text),
            ));
        }
        changes.sort_by_key(|change| change.new.is_none());
        Ok(changes)
    }

    /// The text of the preset's own file, were it saved in this state.
    pub fn written(&self, preset: &Preset) -> Result<String, FileError> {
        self.document
            .write(preset)
            .map_err(FileError::of(&self.path))
    }

    /// What the name of a copy ends in.
    pub fn ending(&self) -> String {
        if let [only] = self.document.format.codec().endings() {
            return (*only).to_owned();
        }

        match container::ending_of(&self.path) {
            Some((ending, _)) => ending.to_owned(),
            None => {
                let extension = self.path.extension().unwrap_or_default();
                format!(".{}", extension.to_string_lossy().to_lowercase())
            }
        }
    }

    /// A whole copy in another file, which stands alone: `file` texts are written into it.
    /// Returns whether it holds connection details.
    pub fn save_copy(&self, preset: &Preset, path: &Path) -> Result<bool, FileError> {
        if self.is_folder() {
            let copy = self.write_as(
                preset,
                &path.join(""),
                crate::store::ConvertOptions::default(),
            );
            return copy
                .map(|_| false)
                .map_err(|error| FileError::new(path, error.to_string()));
        }
        let ending = self.ending();
        if !path.to_string_lossy().to_lowercase().ends_with(&ending) {
            return Err(FileError::new(
                path,
                format!("a copy of this preset must end in {ending}"),
            ));
        }
        let mut whole = preset.clone();
        whole
            .items
            .iter_mut()
            .filter(|item| item.file.is_some())
            .for_each(|item| Arc::make_mut(item).file = None);
        let text = self.written(&whole)?;
        files::write_new(
            path,
            &container::wrapped(&self.path, &self.document, &text)?,
        )?;
        Ok(masked(&text) != text)
    }

    /// After an override was set or reset on purpose: clears away a file that could not be read, or notes that the
    /// override now answers the preset's present text.
    pub fn settle_override(&self, item: &Item) -> Result<(), SaveError> {
        let Some(overrides) = &self.overrides else {
            return Ok(());
        };
        let (path, base) = (overrides.path(&item.id), overrides.base_path(&item.id));
        if item.override_text.is_some() {
            if let Some((record, bytes)) = overrides.record() {
                files::write_atomically(&record, &bytes)?;
            }
            files::write_atomically(
                &base,
                markdown::write(&item.text, &Decoded::default()).as_bytes(),
            )?;
        } else if path.exists() {
            fs::remove_file(&path).map_err(|error| FileError::io(&path, "remove", &error))?;
        }
        Ok(())
    }

    /// An override that says the same as the preset is dropped. `saved` is what was written.
    pub fn save(&mut self, preset: &Preset) -> Result<(), SaveError> {
        let mut preset = preset.clone();
        for item in &mut preset.items {
            let is_new = |item: &Item| {
                self.saved
                    .item(&item.id)
                    .is_none_or(|was| was.override_text != item.override_text)
            };
            if item.override_text.as_ref() == Some(&item.text) && is_new(item) {
                Arc::make_mut(item).override_text = None;
            }
        }
        self.check(&preset)?;
        // Two promptrees take turns. Where a folder cannot be locked, the comparison below still catches most races.
        let _turn = File::open(self.home()).inspect(|folder| _ = folder.lock());
        let changes = self.changes(&preset)?;
        let preset = self.filed(&preset);
        let is_reshaped =
            self.is_folder() && folder::outline(&preset) != folder::outline(&self.saved);
        if is_reshaped || changes.iter().any(|change| change.path == self.path) {
            if container::text_on_disk(&self.path, &self.document)?
                .is_some_and(|text| *text != *self.text)
            {
                return Err(SaveError::ChangedOutside(self.path.clone()));
            }
            let text = self.written(&preset)?;
            self.document.reread(&text).map_err(|fault| {
                SaveError::Refused(format!(
                    "not saved, because it would not open again: {}",
                    fault.message
                ))
            })?;
        }
        if let Some(overrides) = &self.overrides
            && changes
                .iter()
                .any(|change| change.new.is_some() && change.path.starts_with(&overrides.folder))
        {
            if overrides.is_taken() {
                return Err(SaveError::ChangedOutside(overrides.folder.clone()));
            }
            if let Some((record, bytes)) = overrides.record() {
                files::write_atomically(&record, &bytes)?;
            }
        }
        if !changes.is_empty() {
            saves::keep(self, &Snapshot::of(self.text.to_string(), &self.saved));
        }
        for Change {
            path,
            old,
            new,
            moved_from,
        } in changes
        {
            let Some(text) = new else {
                fs::remove_file(&path).map_err(|error| FileError::io(&path, "remove", &error))?;
                self.prune(&path);
                continue;
            };
            if path == self.path {
                files::write_atomically(&path, &container::wrapped(&path, &self.document, &text)?)?;
                (self.text, self.is_built_in) = (text.into(), false);
                continue;
            }
            let (source, model) = moved_from.unzip();
            files::write_atomically(&path, &old.or(model).unwrap_or_default().encode(&text))?;
            if let Some(source) = source.and_then(|source| source.metadata().ok()) {
                _ = fs::set_permissions(&path, source.permissions());
            }
        }
        if is_reshaped {
            self.text = container::text_on_disk(&self.path, &self.document)?
                .unwrap_or_default()
                .into();
        }
        self.saved = preset;
        Ok(())
    }
}
