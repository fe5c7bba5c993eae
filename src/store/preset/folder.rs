//! Reads a folder of markdown files, with its sidecar.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder_notices;
use crate::formats::Document;
use crate::formats::collection::is_hidden;
use crate::formats::folder::{NEW_SIDECAR, SIDECAR, filed, needs_sidecar, with_files};
use crate::formats::limits::LIMITS_FILE;
use crate::model::{Diagnostic, MAX_NESTING, Preset, PresetFormat, ProblemCode};
use crate::store::PresetFile;
use crate::store::files::{self, FileError, read_text_if_any};

const MAX_PROMPTS: usize = 10_000;
const MAX_FOLDERS: usize = 5_000;

#[derive(Default)]
struct FolderListing {
    /// Relative, and in tree order.
    files: Vec<String>,
    /// The files that are not markdown, and the hidden folders of tools with a slash after them.
    skipped: Vec<String>,
    folders: Vec<PathBuf>,
    notices: Vec<Diagnostic>,
}

impl FolderListing {
    fn walk(&mut self, root: &Path, prefix: &str) -> Result<(), FileError> {
        let folder = root.join(prefix);
        if self.folders.len() > MAX_FOLDERS {
            return Err(too_much(root, &format!("{MAX_FOLDERS} folders")));
        }
        if prefix.matches('/').count() > MAX_NESTING {
            return Err(too_much(root, &format!("{MAX_NESTING} levels of folders")));
        }

        if let Err(error) = folder.read_dir() {
            let error = FileError::io(&folder, "list", &error);
            if prefix.is_empty() {
                return Err(error);
            }
            self.skip(&folder, &error.fault.message);
            return Ok(());
        }

        for path in files::entries(self.folders.push_mut(folder)) {
            self.visit(root, prefix, &path)?;
        }
        Ok(())
    }

    fn visit(&mut self, root: &Path, prefix: &str, path: &Path) -> Result<(), FileError> {
        let name = path.file_name().unwrap_or_default();
        let shown_name = name.to_string_lossy();
        if is_hidden(&shown_name) || shown_name == LIMITS_FILE {
            return Ok(());
        }

        let relative = format!("{prefix}{shown_name}");
        let is_folder = path.is_dir();
        if shown_name.starts_with('.') {
            self.skipped.push(format!("{relative}/"));
        } else if !is_folder && !files::has_extension(path, "md") {
            self.skipped.push(relative);
        } else if name.to_str().is_none() {
            self.skip(path, "its name is not UTF-8");
        } else if is_folder && path.is_symlink() {
            self.skip(path, "links to folders are not followed");
        } else if is_folder {
            self.walk(root, &format!("{relative}/"))?;
        } else if !path.is_file() {
            self.skip(path, "it is not a file");
        } else if path.is_symlink() && !files::is_inside(root, path) {
            self.skip(path, "it is a link that leads out of the folder");
        } else if self.files.len() == MAX_PROMPTS {
            return Err(too_much(root, &format!("{MAX_PROMPTS} markdown files")));
        } else {
            self.files.push(relative);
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
    let (mut listing, path) = (FolderListing::default(), root.join(SIDECAR));
    listing.walk(root, "")?;
    if files::inside(root, SIDECAR).is_none() {
        return Err(FileError::new(
            &path,
            "it is a link that leads out of the folder; move the file inside",
        ));
    }
    let file = read_text_if_any(&path)?.unwrap_or_else(|| NEW_SIDECAR.into());
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let sidecar = Document::read(PresetFormat::Folder, file, &name, Arc::default());
    let sidecar = sidecar.map_err(FileError::of(&path))?;
    let whole = with_files(&sidecar.preset, &listing.files)
        .and_then(|preset| sidecar.reread(&sidecar.write(&preset)?));
    let mut document = whole.map_err(FileError::of(&path))?;

    let preset = &document.preset;
    let mut notices = folder_notices::skipped(root, &listing.skipped, preset);
    notices.extend(folder_notices::lost_rows(&sidecar.preset, preset));
    if preset.items.is_empty() {
        notices.push(folder_notices::nothing_to_count(root, ".md file"));
    }
    preset.drop_silenced(&mut notices);
    listing.notices.extend(notices);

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

    /// The sidecar on disk, as it would be if it named every file.
    pub(super) fn whole_sidecar(&self) -> Result<String, FileError> {
        let (document, _) = read(&self.path)?;
        Ok(document.file.text)
    }

    /// Whether the sidecar, whose text would be `text`, says anything that the files themselves do not.
    pub(super) fn needs_sidecar(&self, preset: &Preset, has_one: bool, text: &str) -> bool {
        let has_comments = has_one
            && text
                .replace("\r\n", "\n")
                .trim_start_matches(NEW_SIDECAR)
                .contains('#');
        let has_own_name = self
            .path
            .file_name()
            .is_none_or(|name| *name != *preset.name);
        has_comments || has_own_name || needs_sidecar(preset)
    }
}
