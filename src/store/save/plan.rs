//! Planning a save. Each call sees the files as the calls before it would leave them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::disk;
use super::earlier::{self, EarlierSave, EarlierVersion};
use super::step::{Bytes, FileOrLink, Step};
use crate::formats::Fault;
use crate::store::Folders;
use crate::store::files::{self, FileError, folder_of};

/// What the steps so far leave at a path.
#[derive(Clone)]
enum Planned {
    Nothing,
    NewFolder,
    New(FileOrLink),
    /// Whatever is at this path on disk.
    AsOnDisk(PathBuf),
}

/// The writes, renames and removals of one save. Nothing changes on disk until [`SavePlan::run`].
pub struct SavePlan {
    pub(super) folders: Folders,
    pub(super) steps: Vec<Step>,
    pub(super) replaced: Vec<EarlierVersion>,
    pub(super) changed_outside: Option<PathBuf>,
    planned: BTreeMap<PathBuf, Planned>,
    /// Each file is read once, so that the steps expect the very bytes that the caller has seen.
    seen: RefCell<BTreeMap<PathBuf, Option<Vec<u8>>>>,
}

/// The file that a save last removed from some path.
pub struct RemovedFile {
    pub aside: PathBuf,
    /// Where it led, if it was a link.
    pub link: Option<PathBuf>,
    pub has_hard_links: bool,
    pub mode: Option<u32>,
}

fn target_of(path: &Path) -> Result<PathBuf, FileError> {
    if files::is_standard_input(path) {
        return Err(FileError::new(path, "it is no file; give a path"));
    }
    files::resolved(path).ok_or_else(|| FileError::new(path, "its links go round in a circle"))
}

/// The absolute path of the name itself, even if that is a link.
fn name_of(path: &Path) -> Result<PathBuf, FileError> {
    match path.file_name() {
        Some(name) => Ok(target_of(folder_of(path))?.join(name)),
        None => target_of(path),
    }
}

/// Joins without the trailing slash that an empty `rest` would add.
fn joined(folder: &Path, rest: &Path) -> PathBuf {
    folder.components().chain(rest.components()).collect()
}

impl SavePlan {
    pub fn new(folders: &Folders) -> Self {
        Self {
            folders: folders.clone(),
            steps: Vec::new(),
            replaced: Vec::new(),
            changed_outside: None,
            planned: BTreeMap::new(),
            seen: RefCell::default(),
        }
    }

    fn look_up(&self, path: &Path) -> Planned {
        for ancestor in path.ancestors() {
            let rest = path.strip_prefix(ancestor).unwrap_or(path);
            match self.planned.get(ancestor) {
                None => {}
                Some(Planned::AsOnDisk(source)) => return Planned::AsOnDisk(joined(source, rest)),
                Some(planned) if ancestor == path => return planned.clone(),
                Some(_) => return Planned::Nothing,
            }
        }
        Planned::AsOnDisk(path.to_owned())
    }

    /// Whether a file, a folder or a link would have this name.
    pub fn exists(&self, path: &Path) -> bool {
        match name_of(path).map(|name| self.look_up(&name)) {
            Ok(Planned::AsOnDisk(source)) => source.symlink_metadata().is_ok(),
            Ok(Planned::NewFolder | Planned::New(_)) => true,
            Ok(Planned::Nothing) | Err(_) => false,
        }
    }

    /// The bytes that the file would have, or `None` if there would be no file.
    pub fn read(&self, path: &Path) -> Result<Option<Vec<u8>>, FileError> {
        match self.look_up(&target_of(path)?) {
            Planned::Nothing => Ok(None),
            Planned::New(FileOrLink::File { bytes, .. }) => Ok(Some(bytes.0)),
            Planned::NewFolder | Planned::New(FileOrLink::Link(_)) => {
                Err(FileError::new(path, "it is not a plain file"))
            }
            Planned::AsOnDisk(source) => self.read_once(source).map_err(|error| FileError {
                path: path.to_owned(),
                ..error
            }),
        }
    }

    fn read_once(&self, path: PathBuf) -> Result<Option<Vec<u8>>, FileError> {
        if let Some(bytes) = self.seen.borrow().get(&path) {
            return Ok(bytes.clone());
        }

        let bytes = files::read_if_any(&path)?;
        self.seen.borrow_mut().insert(path, bytes.clone());
        Ok(bytes)
    }

    /// Notes that a file is not as it was when it was opened, so that the plan refuses to run.
    pub fn note_outside_change(&mut self, path: &Path) {
        self.changed_outside.get_or_insert_with(|| path.to_owned());
    }

    /// Creates or replaces a file, and the folders above it. What it replaces is copied to the earlier saves.
    pub fn write(&mut self, path: &Path, bytes: Vec<u8>) -> Result<(), FileError> {
        if let Some(old) = self.write_without_copy(path, bytes)? {
            let copy = EarlierVersion::copy_of(&self.folders, path, old);
            self.replaced.push(copy);
        }
        Ok(())
    }

    /// For a file whose text a snapshot keeps. Returns the bytes that it replaces, if they differ.
    pub fn write_without_copy(
        &mut self,
        path: &Path,
        bytes: Vec<u8>,
    ) -> Result<Option<Vec<u8>>, FileError> {
        let target = target_of(path)?;
        let Some(old) = self.read(path)? else {
            self.create_with_mode(&target, bytes, None)?;
            return Ok(None);
        };
        if old == bytes {
            return Ok(None);
        }

        let file = FileOrLink::File {
            bytes: Bytes(bytes.clone()),
            mode: disk::mode_of(&target),
        };
        self.planned.insert(target.clone(), Planned::New(file));
        self.steps.push(Step::Write {
            path: target,
            old: Bytes(old.clone()),
            new: Bytes(bytes),
        });
        Ok(Some(old))
    }

    /// Replaces a file by what `change` makes of its bytes. Returns whether that differs.
    pub fn change(
        &mut self,
        path: &Path,
        change: impl FnOnce(&[u8]) -> Result<Vec<u8>, Fault>,
    ) -> Result<bool, FileError> {
        let Some(old) = self.read(path)? else {
            return Err(FileError::new(path, "there is no such file"));
        };
        let new = change(&old).map_err(FileError::of(path))?;

        let differs = new != old;
        self.write(path, new)?;
        Ok(differs)
    }

    /// Creates a file, and refuses to replace one.
    pub fn create(&mut self, path: &Path, bytes: Vec<u8>) -> Result<(), FileError> {
        self.create_with_mode(path, bytes, None)
    }

    pub fn create_with_mode(
        &mut self,
        path: &Path,
        bytes: Vec<u8>,
        mode: Option<u32>,
    ) -> Result<(), FileError> {
        let bytes = Bytes(bytes);
        self.add(path, FileOrLink::File { bytes, mode })
    }

    pub fn create_link(&mut self, path: &Path, target: PathBuf) -> Result<(), FileError> {
        self.add(path, FileOrLink::Link(target))
    }

    pub fn create_folder(&mut self, path: &Path, mode: Option<u32>) -> Result<(), FileError> {
        let path = self.make_room(path)?;
        self.planned.insert(path.clone(), Planned::NewFolder);
        self.steps.push(Step::MakeFolder { path, mode });
        Ok(())
    }

    fn add(&mut self, path: &Path, new: FileOrLink) -> Result<(), FileError> {
        let path = self.make_room(path)?;
        self.planned.insert(path.clone(), Planned::New(new.clone()));
        self.steps.push(Step::Create { path, new });
        Ok(())
    }

    /// Checks that the name is free, and plans the folders above it. Returns its absolute path.
    fn make_room(&mut self, path: &Path) -> Result<PathBuf, FileError> {
        target_of(path)?;
        if self.exists(path) {
            return Err(FileError::new(
                path,
                "it already exists; choose another name",
            ));
        }

        let name = name_of(path)?;
        let folders = name.ancestors().skip(1);
        let missing: Vec<&Path> = folders.take_while(|folder| !self.exists(folder)).collect();
        for folder in missing.into_iter().rev() {
            self.planned.insert(folder.to_owned(), Planned::NewFolder);
            self.steps.push(Step::MakeFolder {
                path: folder.to_owned(),
                mode: None,
            });
        }
        Ok(name)
    }

    /// Renames a file, a link or a whole folder, and refuses to replace anything.
    pub fn rename(&mut self, from: &Path, to: &Path) -> Result<(), FileError> {
        if !self.exists(from) {
            return Err(FileError::new(from, "there is no such file"));
        }
        let from = name_of(from)?;
        let to = self.make_room(to)?;

        let moved = self.look_up(&from);
        let below = self.planned.range(from.clone()..).map(|(path, _)| path);
        let below: Vec<PathBuf> = below
            .take_while(|path| path.starts_with(&from))
            .cloned()
            .collect();
        for path in below {
            if let (Some(planned), Ok(rest)) =
                (self.planned.remove(&path), path.strip_prefix(&from))
            {
                self.planned.insert(joined(&to, rest), planned);
            }
        }
        self.planned.insert(to.clone(), moved);
        self.planned.insert(from.clone(), Planned::Nothing);

        self.steps.push(Step::Rename { from, to });
        Ok(())
    }

    /// Removes a file or a link, if there is one. It is set aside in the state folder.
    pub fn remove(&mut self, path: &Path) -> Result<(), FileError> {
        let path = name_of(path)?;
        let old = match self.look_up(&path) {
            Planned::Nothing | Planned::NewFolder => None,
            Planned::New(file) => Some(file),
            Planned::AsOnDisk(source) if source.is_symlink() => FileOrLink::at(&source)?,
            Planned::AsOnDisk(source) => {
                let mode = disk::mode_of(&source);
                self.read_once(source)?.map(|bytes| FileOrLink::File {
                    bytes: Bytes(bytes),
                    mode,
                })
            }
        };

        if let Some(old) = old {
            let aside = earlier::removed_folder(&self.folders, &path).join(earlier::time_stamp());
            self.planned.insert(path.clone(), Planned::Nothing);
            self.steps.push(Step::Remove { path, old, aside });
        }
        Ok(())
    }

    /// Removes a folder if the steps before have left it empty.
    pub fn remove_empty_folder(&mut self, path: &Path) -> Result<(), FileError> {
        self.steps.push(Step::RemoveFolder(name_of(path)?));
        Ok(())
    }

    pub fn last_removed(&self, path: &Path) -> Option<RemovedFile> {
        let folder = earlier::removed_folder(&self.folders, &name_of(path).ok()?);
        let aside = EarlierSave::all_in(&folder).into_iter().next()?.path;
        Some(RemovedFile {
            link: aside.read_link().ok(),
            has_hard_links: disk::has_hard_links(&aside.symlink_metadata().ok()?),
            mode: disk::mode_of(&aside),
            aside,
        })
    }

    /// Adds a snapshot to the earlier saves in `folder`.
    pub fn keep_snapshot(&mut self, folder: PathBuf, json: Vec<u8>) {
        self.replaced.push(EarlierVersion::snapshot(folder, json));
    }
}
