//! Reads a folder of markdown files, and works out what a save does to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::formats::Document;
use crate::formats::folder::{NEW_SIDECAR, SIDECAR, filed, needs_sidecar, outline, with_files};
use crate::model::{Diagnostic, MAX_NESTING, Preset, PresetFormat, ProblemCode};
use crate::store::files::{self, FileError, read_text_if_any};
use crate::store::{Change, PresetFile};

const MAX_PROMPTS: usize = 10_000;
const MAX_FOLDERS: usize = 5_000;

#[derive(Default)]
struct Listing {
    /// Relative, and in tree order.
    files: Vec<String>,
    folders: Vec<PathBuf>,
    notices: Vec<Diagnostic>,
}

impl Listing {
    fn walk(&mut self, root: &Path, prefix: &str) -> Result<(), FileError> {
        let folder = root.join(prefix);
        let excess = match () {
            _ if self.folders.len() > MAX_FOLDERS => Some(format!("{MAX_FOLDERS} folders")),
            _ if prefix.matches('/').count() > MAX_NESTING => {
                Some(format!("{MAX_NESTING} levels of folders"))
            }
            _ => None,
        };
        excess.map_or(Ok(()), |excess| Err(too_much(root, &excess)))?;
        if let Err(error) = folder.read_dir() {
            let error = FileError::io(&folder, "list", &error);
            self.skip(&folder, &error.fault.message);
            return if prefix.is_empty() {
                Err(error)
            } else {
                Ok(())
            };
        }
        for path in files::entries(self.folders.push_mut(folder)) {
            let name = path.file_name().unwrap_or_default();
            let relative = format!("{prefix}{}", name.to_string_lossy());
            match () {
                _ if name.as_encoded_bytes().starts_with(b".") => {}
                _ if !path.is_dir() && !files::has_extension(&path, "md") => {}
                _ if name.to_str().is_none() => self.skip(&path, "its name is not UTF-8"),
                _ if path.is_dir() && path.is_symlink() => {
                    self.skip(&path, "links to folders are not followed")
                }
                _ if path.is_dir() => self.walk(root, &format!("{relative}/"))?,
                _ if !path.is_file() => self.skip(&path, "it is not a file"),
                _ if path.is_symlink() && files::inside(root, &relative).is_none() => {
                    self.skip(&path, "it is a link that leads out of the folder")
                }
                _ if self.files.len() == MAX_PROMPTS => {
                    return Err(too_much(root, &format!("{MAX_PROMPTS} markdown files")));
                }
                _ => self.files.push(relative),
            }
        }
        Ok(())
    }

    fn skip(&mut self, path: &Path, cause: &str) {
        self.notices.push(Diagnostic::new(
            ProblemCode::MissingFile,
            format!("{} is left out: {cause}", path.display()),
        ));
    }
}

fn too_much(root: &Path, what: &str) -> FileError {
    FileError::new(
        root,
        format!("it holds more than {what}; name the folder that holds the prompts alone"),
    )
}

/// The sidecar as it would be if it named every file, and what is to be watched.
pub fn read(root: &Path) -> Result<(Document, Vec<PathBuf>), FileError> {
    let (mut listing, path) = (Listing::default(), root.join(SIDECAR));
    listing.walk(root, "")?;
    if files::inside(root, SIDECAR).is_none() {
        return Err(FileError::new(
            &path,
            "it is a link that leads out of the folder; move the file inside",
        ));
    }
    let file = read_text_if_any(&path)?.unwrap_or_else(|| NEW_SIDECAR.into());
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let whole =
        Document::read(PresetFormat::Folder, file, &name, Arc::default()).and_then(|sidecar| {
            sidecar.reread(&sidecar.write(&with_files(&sidecar.preset, &listing.files)?)?)
        });
    let mut document = whole.map_err(FileError::of(&path))?;
    if document.preset.items.is_empty() {
        listing.notices.push(Diagnostic::new(
            ProblemCode::MissingFile,
            format!("{} holds no .md file", root.display()),
        ));
    }
    document.notices = listing.notices;
    listing.folders.push(path);
    Ok((document, listing.folders))
}

impl PresetFile {
    pub(in crate::store) fn is_folder(&self) -> bool {
        self.document.format == PresetFormat::Folder
    }

    /// In a folder, a row's name and place decide its file.
    pub(super) fn filed(&self, preset: &Preset) -> Preset {
        let is_on_disk = |relative: &str, wants_folder: bool| {
            self.path
                .join(relative)
                .symlink_metadata()
                .is_ok_and(|found| !(wants_folder && found.is_dir()))
        };
        if self.is_folder() {
            filed(preset, &self.saved, is_on_disk)
        } else {
            preset.clone()
        }
    }

    /// The change to the sidecar, and the removal of files that no row has any more.
    pub(super) fn folder_changes(&self, filed: &Preset) -> Result<Vec<Change>, FileError> {
        if outline(filed) == outline(&self.saved) {
            return Ok(Vec::new());
        }
        let path = self.path.join(SIDECAR);
        let (old, text) = (read_text_if_any(&path)?, self.written(filed)?);
        let has_own_words = old.is_some()
            && text
                .replace("\r\n", "\n")
                .trim_start_matches(NEW_SIDECAR)
                .contains('#');
        let is_named = self
            .path
            .file_name()
            .is_none_or(|name| *name != *filed.name);
        let new = (has_own_words || is_named || needs_sidecar(filed)).then_some(text);
        let mut changes = Vec::from_iter(
            (old.as_ref().map(|old| &old.text) != new.as_ref())
                .then(|| Change::new(path, old, new)),
        );
        let kept: FxHashSet<&String> = filed
            .items
            .iter()
            .filter_map(|item| item.file.as_ref())
            .collect();
        for item in self
            .saved
            .items
            .iter()
            .filter(|item| item.file.as_ref().is_some_and(|file| !kept.contains(file)))
        {
            let Some(path) = self.text_path(item)? else {
                continue;
            };
            changes.extend(read_text_if_any(&path)?.map(|old| Change::new(path, Some(old), None)));
        }
        Ok(changes)
    }

    /// Takes away the directories that the removal of a file has left empty.
    pub(super) fn prune(&self, removed: &Path) {
        let mut folders = removed
            .ancestors()
            .skip(1)
            .take_while(|folder| self.is_folder() && folder.starts_with(&self.path));
        _ = folders.try_for_each(|folder| {
            if folder == self.path {
                Ok(())
            } else {
                std::fs::remove_dir(folder)
            }
        });
    }
}
