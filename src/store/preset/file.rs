//! An open preset: its own file, the files that hold its texts, and its overrides.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::includes::IncludeFolder;
use super::overrides::Overrides;
use super::{collection, container, folder_notices};
use crate::formats::{Document, folder, markdown, masked};
use crate::model::{Diagnostic, Edit, Field, Item, ItemId, Kind, Preset, PromptFormat};
use crate::store::files::{self, FileError, folder_of};
use crate::store::library::lookup::{self, FoundPreset};
use crate::store::tavern::TavernFolder;
use crate::store::{ConvertOptions, FolderReading, Folders, SavePlan, Selection};

pub(in crate::store) const NOT_ONE_PRESET: &str =
    "as a collection it is many prompts, and this takes one; name one of its files";

#[derive(Clone)]
pub struct PresetFile {
    /// For a built-in preset, where the user's own copy would go.
    pub path: PathBuf,
    /// What the path led to when it was read. The drafts go by this, even while the file is away.
    pub(super) real_path: PathBuf,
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
    pub(super) parts: Vec<PathBuf>,
    /// The ids of each set of rows whose texts are in one file.
    pub(super) twins: Vec<Vec<ItemId>>,
    /// For a prompt file: the files that its template has asked for.
    pub(super) includes: Arc<IncludeFolder>,
    /// For a `system.md` that is opened as a part of a collection: the `user.md` that goes with it.
    pub(super) user_file: Option<Arc<Item>>,
    /// For a collection: the files whose lines end in CRLF.
    pub(super) crlf_files: Arc<BTreeSet<ItemId>>,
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
            real_path: path.canonicalize().unwrap_or_else(|_| path.clone()),
            generation: 0,
            twins: Vec::new(),
            includes: IncludeFolder::new(folder_of(&files::link_target(&path)).to_owned()),
            user_file: None,
            crlf_files: Arc::default(),
            redirected: BTreeSet::new(),
            path,
            is_built_in,
            parts,
        };

        if file.is_collection() {
            file.read_collection_texts();
            file.twins = file.find_twins();
            return Ok(file);
        }
        if selection.folder_reading == FolderReading::Collection
            && let Some(path) = collection::user_file_beside(&file.path)
        {
            file.user_file = Some(collection::read_user_file(&path)?);
            file.parts.push(path);
        }

        for index in 0..file.saved.items.len() {
            if let Some(path) = file.text_path(&file.saved.items[index])? {
                let text = markdown::read(&files::read_text(&path)?);
                Arc::make_mut(&mut file.saved.items[index]).text = text.into();
            }
        }
        file.twins = file.find_twins();
        file.saved = file.with_includes(file.saved.clone());
        if file.is_folder() {
            file.notices.extend(folder_notices::surprises(&file.saved));
        }

        if let Some(dir) = selection.overrides_dir() {
            let overrides = Overrides::read(&dir, &file.path, &mut file.saved, &mut file.notices);
            file.overrides = Some(overrides);
        }
        Ok(file)
    }

    /// For writing changes to the file as it is now, whatever state was last gone back to.
    pub fn document_on_disk(&self) -> Result<Document, FileError> {
        self.document
            .reread(&self.text)
            .map_err(FileError::of(&self.path))
    }

    /// The folder that `file` texts are in. A link to a preset leads to its texts too.
    pub(in crate::store) fn home(&self) -> PathBuf {
        if self.is_folder() || self.is_collection() {
            self.path.clone()
        } else {
            folder_of(&files::link_target(&self.path)).to_owned()
        }
    }

    /// Where its drafts or its earlier saves are kept. Each manager of a pack has its own.
    pub(in crate::store) fn state_folder(&self, kind: &str) -> PathBuf {
        let folder = self.folders.state_of(kind, &self.real_path);
        match &self.document.manager {
            Some(manager) => folder.join(folder::file_name(manager)),
            // The same folder may also be opened as one request.
            None if self.is_collection() => folder.join(".collection"),
            None => folder,
        }
    }

    /// What has it opened again as it is now.
    pub fn folder_reading(&self) -> FolderReading {
        if self.is_collection() || self.user_file.is_some() {
            FolderReading::Collection
        } else {
            FolderReading::OneRequest
        }
    }

    /// The file that holds an item's text, if that is not the preset's own.
    pub(super) fn text_path(&self, item: &Item) -> Result<Option<PathBuf>, FileError> {
        let Some(file) = &item.file else {
            return Ok(None);
        };
        if item.is_folder() {
            return Ok(None);
        }

        match files::inside(&self.home(), file) {
            Some(path) => Ok(Some(path)),
            None => Err(self.outside(&format!("the file \"{file}\" of \"{}\"", item.id))),
        }
    }

    pub(super) fn path_inside(&self, relative: &str) -> Result<PathBuf, FileError> {
        files::inside(&self.home(), relative)
            .ok_or_else(|| self.outside(&format!("\"{relative}\"")))
    }

    fn outside(&self, what: &str) -> FileError {
        FileError::new(
            &self.path,
            format!("{what} is outside the preset's folder; move it inside"),
        )
    }

    pub fn overrides_folder(&self) -> Option<&Path> {
        self.overrides
            .as_ref()
            .map(|overrides| overrides.folder.as_path())
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        // A collection's files were found inside it, and thousands of them would be slow to check again.
        let texts = self.saved.items.iter().filter_map(|item| {
            if self.is_collection() {
                Some(self.path.join(&*item.id))
            } else {
                self.text_path(item).ok()?
            }
        });
        [self.path.clone()]
            .into_iter()
            .chain(self.parts.iter().cloned())
            .chain(texts)
            .chain(self.includes.paths())
            .chain(self.overrides.iter().flat_map(Overrides::paths))
            .collect()
    }

    fn goes_to_override(&self, item: &Item) -> bool {
        let is_fixed = (self.is_built_in || self.is_read_only && item.file.is_none())
            && self.saved.item(&item.id).is_some();
        self.overrides.is_some()
            && (item.override_text.is_some() || is_fixed || self.redirected.contains(&item.id))
    }

    /// How many files a prompt file's template has asked for so far.
    pub fn include_count(&self) -> usize {
        self.includes.paths().len()
    }

    /// The file that an edit of this item's text is saved in.
    pub fn destination(&self, item: &Item) -> PathBuf {
        if let Some(overrides) = &self.overrides
            && self.goes_to_override(item)
        {
            return overrides.path(&item.id);
        }
        if let Ok(Some(path)) = self.text_path(item) {
            return path;
        }
        if !self.is_folder() {
            return self.path.clone();
        }

        let gets_own_file = item.kind == Kind::Prompt && self.saved.item(&item.id).is_none();
        if !gets_own_file {
            return self.path.join(folder::SIDECAR);
        }
        let parent = item
            .parent
            .as_ref()
            .and_then(|id| self.saved.item(id)?.file.as_deref());
        self.path
            .join(parent.unwrap_or(""))
            .join(folder::file_name(&item.name) + ".md")
    }

    /// The file that is all of an item's text in force, if there is one.
    pub fn own_file_of(&self, item: &Item) -> Option<PathBuf> {
        match &self.overrides {
            Some(overrides) if item.override_in_force().is_some() => Some(overrides.path(&item.id)),
            _ => self.text_path(item).ok()?,
        }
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
        let field = if self.goes_to_override(item) {
            Field::Override(Some(text))
        } else {
            Field::Text(text)
        };
        Edit::Set(item.id.clone(), field)
    }

    /// The text of the preset's own file, were it saved in this state.
    pub fn written(&self, preset: &Preset) -> Result<String, FileError> {
        self.document
            .write(preset)
            .map_err(FileError::of(&self.path))
    }

    /// What the name of a copy ends in.
    pub fn ending(&self) -> String {
        if let Some((ending, _)) = PromptFormat::of_name(&self.saved.name)
            && self.saved.prompt_file.is_some()
        {
            return ending.to_owned();
        }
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
        if self.is_collection() {
            return Err(FileError::new(&self.path, NOT_ONE_PRESET));
        }
        if self.is_folder() {
            let copy = self.write_as(preset, &path.join(""), ConvertOptions::default());
            copy.map_err(|error| FileError::new(path, error.to_string()))?;
            return Ok(false);
        }

        let ending = self.ending();
        if !path.to_string_lossy().to_lowercase().ends_with(&ending) {
            return Err(FileError::new(
                path,
                format!("a copy of this preset must end in {ending}"),
            ));
        }

        let mut whole = preset.clone();
        for item in whole.items.iter_mut().filter(|item| item.file.is_some()) {
            Arc::make_mut(item).file = None;
        }
        let text = self.written(&whole)?;

        let mut plan = SavePlan::new(&self.folders);
        plan.create(path, container::wrapped(&self.path, &self.document, &text)?)?;
        plan.run().map_err(|error| error.at(path))?;
        Ok(masked(&text) != text)
    }
}
