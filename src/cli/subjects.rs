//! The prompts that `budget` and `check` are given: presets by path or name, and with `--each` the files of folders.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Failure, Invocation};
use crate::formats::collection::Member;
use crate::model::Diagnostic;
use crate::report::with_commas;
use crate::spelling::first_few;
use crate::store::{Collection, FileError, LoadedScene, Selection, Workspace, system_file_beside};

/// One request to count or to check.
pub struct Subject {
    /// As the command line gives it, or as it leads to it.
    pub path: String,
    /// Its collection, and its index among the members.
    place: Option<(Arc<Collection>, usize)>,
}

impl Subject {
    pub fn member(&self) -> Option<&Member> {
        let (collection, index) = self.place.as_ref()?;
        Some(&collection.members[*index])
    }

    pub fn path_in_collection(&self) -> Option<&str> {
        Some(&self.member()?.file)
    }

    /// What a limit's pattern is tried on.
    pub fn files(&self) -> Vec<PathBuf> {
        let Some((collection, index)) = &self.place else {
            return vec![self.path.clone().into()];
        };
        let files = collection.members[*index].files();
        files.map(|file| collection.path_of(file)).collect()
    }

    /// One file of a collection that cannot be read does not keep the others from being looked at.
    pub fn tolerate(&self, error: FileError) -> Result<FileError, Failure> {
        match self.place {
            Some(_) => Ok(error),
            None => Err(error.into()),
        }
    }
}

pub struct Subjects {
    pub list: Vec<Subject>,
    pub collections: Vec<Arc<Collection>>,
    selection: Selection,
    /// The scene that the members of collections share. It is read once.
    scene: Option<LoadedScene>,
}

impl Subjects {
    pub fn of(invocation: &Invocation, given: &[String]) -> Result<Self, Failure> {
        let mut subjects = Self {
            list: Vec::new(),
            collections: Vec::new(),
            selection: invocation.selection_without_preset()?,
            scene: None,
        };

        for path in given {
            if invocation.options.each && Path::new(path).is_dir() {
                subjects.add_collection(Arc::new(Collection::open(path.as_ref())?));
            } else {
                // This refuses what cannot go together, such as standard input given twice.
                invocation.selection(path)?;
                subjects.add_named(path, invocation.options.each);
            }
        }

        if subjects.has_collections() {
            subjects.scene = Some(subjects.selection.open_scene()?);
        }
        Ok(subjects)
    }

    /// With `--each`, a `user.md` stands for the prompt that it is half of, as when a hook names the changed files.
    fn add_named(&mut self, path: &str, joins_pairs: bool) {
        let mut path = path.to_owned();
        if joins_pairs {
            if let Some(system) = system_file_beside(path.as_ref()) {
                path = system.display().to_string();
            }
            if self.list.iter().any(|subject| subject.path == path) {
                return;
            }
        }
        self.list.push(Subject { path, place: None });
    }

    fn add_collection(&mut self, collection: Arc<Collection>) {
        for (index, member) in collection.members.iter().enumerate() {
            self.list.push(Subject {
                path: collection.path_of(&member.file).display().to_string(),
                place: Some((collection.clone(), index)),
            });
        }
        self.collections.push(collection);
    }

    pub fn has_collections(&self) -> bool {
        !self.collections.is_empty()
    }

    /// A collection is several, however few it holds, so that the shape of the output does not depend on that.
    pub fn are_several(&self) -> bool {
        self.has_collections() || self.list.len() > 1
    }

    pub fn selection(&self, subject: &Subject) -> Selection {
        self.selection.with_preset(&subject.path)
    }

    pub fn open(&self, subject: &Subject) -> Result<Workspace, FileError> {
        match (&subject.place, &self.scene) {
            (Some((collection, index)), Some(scene)) => {
                collection.open_member(*index, &self.selection, scene)
            }
            _ => self.selection(subject).open(),
        }
    }

    /// Whether there is a file or a named preset that goes by this.
    pub fn can_open(&self, preset: &str) -> bool {
        Path::new(preset).exists() || self.selection.with_preset(preset).open_preset().is_ok()
    }

    /// Whether the path is in one of the collections.
    pub fn covers(&self, path: &Path) -> bool {
        self.collections.iter().any(|each| each.holds(path))
    }

    /// The folders that were given, whether as collections or as one request each.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = Vec::new();
        folders.extend(self.collections.iter().map(|each| each.root.clone()));
        for subject in &self.list {
            if subject.place.is_none() && Path::new(&subject.path).is_dir() {
                folders.push(subject.path.clone().into());
            }
        }
        folders
    }

    /// What listing the collections has met, but for what fails a budget.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        let notices = self.collections.iter().flat_map(|each| &each.notices);
        notices.filter(|notice| !notice.code.is_accident())
    }

    /// For each kind of file that the collections pass over, a phrase that names some.
    pub fn skipped(&self) -> Vec<String> {
        let mut kinds = [
            ("as partials", Vec::new()),
            ("as READMEs", Vec::new()),
            ("as no prompt files", Vec::new()),
        ];
        for collection in &self.collections {
            let files = &collection.files;
            let lists = [&files.partials, &files.readmes, &files.others];
            for ((_, paths), list) in kinds.iter_mut().zip(lists) {
                paths.extend(list.iter().cloned());
            }
        }

        let mut phrases = Vec::new();
        for (why, paths) in kinds {
            if !paths.is_empty() {
                let count = with_commas(paths.len());
                phrases.push(format!("{count} {why}: {}", first_few(&paths)));
            }
        }
        phrases
    }
}
