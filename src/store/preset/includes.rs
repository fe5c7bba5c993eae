//! Reads the files that a prompt file's template asks for. None lies outside that file's folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::model::{IncludeReader, Includes, Preset};
use crate::store::{PresetFile, files};

/// How many names one prompt file may ask for.
const MAX_INCLUDES: usize = 1000;

type IncludeAnswer = Result<Option<Arc<str>>, String>;

/// Each file is read when it is first asked for, and not again until a reload. So every request that is built in
/// between sees the same text.
pub struct IncludeFolder {
    home: PathBuf,
    read: Mutex<IncludesRead>,
}

#[derive(Default)]
struct IncludesRead {
    answers: BTreeMap<String, IncludeAnswer>,
    /// Where each name leads, whether or not a file is there yet. These outlast a reload, and so stay watched.
    paths: BTreeMap<String, PathBuf>,
}

impl IncludeFolder {
    pub(super) fn new(home: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            home,
            read: Mutex::default(),
        })
    }

    fn lock(&self) -> MutexGuard<'_, IncludesRead> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.lock().paths.values().cloned().collect()
    }

    fn locate(&self, name: &str) -> Result<PathBuf, String> {
        let Some(path) = files::inside(&self.home, name) else {
            return Err("it is outside the prompt's folder; move it inside".to_owned());
        };

        if files::leads_to_hidden(&self.home, &path) {
            return Err("it is a hidden file, and those are never read; rename it".to_owned());
        }
        Ok(path)
    }
}

impl IncludeReader for IncludeFolder {
    fn read(&self, name: &str) -> IncludeAnswer {
        let mut read = self.lock();
        if let Some(answer) = read.answers.get(name) {
            return answer.clone();
        }
        if read.answers.len() == MAX_INCLUDES {
            return Err(format!("a prompt may name at most {MAX_INCLUDES} files"));
        }

        let path = self.locate(name)?;
        let answer = if path.is_file() {
            match files::read_text(&path) {
                Ok(file) => Ok(Some(file.text.into())),
                Err(error) => Err(error.fault.message),
            }
        } else {
            Ok(None)
        };

        read.paths.insert(name.to_owned(), path);
        read.answers.insert(name.to_owned(), answer.clone());
        answer
    }
}

/// The texts of a collection's files that may not be the ones on disk.
pub(super) struct EditedFiles {
    texts: Vec<(PathBuf, Arc<str>)>,
    /// Following links takes a look at the disk for each file, so it waits for the first include.
    by_resolved_path: OnceLock<BTreeMap<PathBuf, Arc<str>>>,
}

impl EditedFiles {
    pub fn new(texts: Vec<(PathBuf, Arc<str>)>) -> Arc<Self> {
        Arc::new(Self {
            texts,
            by_resolved_path: OnceLock::new(),
        })
    }

    fn text_of(&self, path: &Path) -> Option<Arc<str>> {
        let texts = self.by_resolved_path.get_or_init(|| self.resolve());
        texts.get(&files::resolved(path)?).cloned()
    }

    fn resolve(&self) -> BTreeMap<PathBuf, Arc<str>> {
        let mut texts = BTreeMap::new();
        for (path, text) in &self.texts {
            if let Some(resolved) = files::resolved(path) {
                texts.entry(resolved).or_insert_with(|| text.clone());
            }
        }
        texts
    }
}

/// The files beside one prompt of a collection, with the unsaved edits of those that are prompts too.
pub(super) struct MemberIncludes {
    pub on_disk: Arc<IncludeFolder>,
    pub edited: Arc<EditedFiles>,
    /// The collection's own, whose paths are the ones that are watched.
    pub watched: Arc<IncludeFolder>,
}

impl IncludeReader for MemberIncludes {
    fn read(&self, name: &str) -> IncludeAnswer {
        let path = self.on_disk.locate(name)?;
        let answer = self.on_disk.read(name)?;

        let key = path.display().to_string();
        self.watched.lock().paths.insert(key, path.clone());

        Ok(self.edited.text_of(&path).or(answer))
    }
}

impl PresetFile {
    /// For a copy of the file at `original`, such as git makes: its template includes what lies beside the original.
    pub fn including_beside(mut self, original: &Path) -> Self {
        self.includes = IncludeFolder::new(files::folder_of(original).to_owned());
        self.saved = self.with_includes(self.saved.clone());
        self
    }

    /// The states that undo keeps read through the earlier file's folder, so that one goes on, and reads afresh.
    pub(super) fn take_over_includes(&mut self, earlier: &Self) {
        if self.includes.home == earlier.includes.home {
            self.includes = earlier.includes.clone();
            self.includes.lock().answers.clear();
        }
        self.saved = self.with_includes(self.saved.clone());
    }

    /// Lets `preset`, a state of this file, read the files beside it.
    pub(super) fn with_includes(&self, mut preset: Preset) -> Preset {
        if let Some(file) = &mut preset.prompt_file {
            file.includes = Includes(Some(self.includes.clone()));
            file.user_file.clone_from(&self.user_file);
        }
        preset
    }
}
