//! Lists the prompt files of a collection, and what it passes over.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use crate::formats::collection::{FileKind, is_hidden, natural_order};
use crate::formats::limits::LIMITS_FILE;
use crate::model::{Diagnostic, MAX_NESTING, ProblemCode};
use crate::store::files::{self, FileError};

const MAX_PROMPTS: usize = 20_000;
const MAX_ENTRIES: usize = 200_000;

/// Its paths are relative and in natural order, unless they are for watching.
#[derive(Default)]
pub struct CollectionFiles {
    pub prompts: Vec<String>,
    pub partials: Vec<String>,
    pub readmes: Vec<String>,
    pub others: Vec<String>,
    /// Every folder that was looked into.
    pub watched: Vec<PathBuf>,
    /// What should have been listed, and could not be.
    pub notices: Vec<Diagnostic>,
}

/// Everything below `root` that is neither hidden nor ignored by git.
pub(super) fn entries(root: &Path) -> ignore::Walk {
    // What one machine ignores for itself would count differently in CI, so only checked-in rules are read.
    let real = root.canonicalize().unwrap_or_default();
    let is_in_repository = real.ancestors().any(|folder| folder.join(".git").exists());

    WalkBuilder::new(root)
        .standard_filters(false)
        .git_ignore(true)
        .require_git(is_in_repository)
        .parents(is_in_repository)
        .filter_entry(|entry| !is_hidden(&entry.file_name().to_string_lossy()))
        .build()
}

impl CollectionFiles {
    pub fn list(root: &Path) -> Result<Self, FileError> {
        if let Err(error) = root.read_dir() {
            return Err(FileError::io(root, "list", &error));
        }

        let mut listed = Self::default();
        for (count, entry) in entries(root).enumerate() {
            if count > MAX_ENTRIES {
                return Err(too_much(root, &format!("{MAX_ENTRIES} files and folders")));
            }
            if listed.prompts.len() > MAX_PROMPTS {
                return Err(too_much(root, &format!("{MAX_PROMPTS} prompt files")));
            }

            match entry {
                Ok(entry) if entry.depth() > MAX_NESTING => {
                    return Err(too_much(root, &format!("{MAX_NESTING} levels of folders")));
                }
                Ok(entry) => listed.add(root, &entry),
                Err(error) => listed.notice(format!("a part is left out: {error}")),
            }
        }

        for paths in [
            &mut listed.prompts,
            &mut listed.partials,
            &mut listed.readmes,
            &mut listed.others,
        ] {
            paths.sort_by_cached_key(|path| natural_order(path));
        }
        listed.notices.sort_by(|a, b| a.message.cmp(&b.message));
        Ok(listed)
    }

    fn add(&mut self, root: &Path, entry: &DirEntry) {
        let path = entry.path();
        let is_link = entry.path_is_symlink();
        if entry.depth() == 0 || entry.file_type().is_some_and(|kind| kind.is_dir()) {
            self.watched.push(path.to_owned());
            return;
        }

        let kind = FileKind::of(&entry.file_name().to_string_lossy());
        let relative = relative_path(root, path);
        if entry.file_name() == LIMITS_FILE {
            return;
        }
        let obstacle = if is_link && path.is_dir() {
            Some("links to folders are not followed")
        } else if kind != FileKind::Prompt {
            None
        } else if path.to_str().is_none() {
            Some("its name is not UTF-8")
        } else if !path.is_file() {
            Some("it is not a file")
        } else if is_link && !files::is_inside(root, path) {
            Some("it is a link that leads out of the folder")
        } else if is_link && files::leads_to_hidden(root, path) {
            Some("it is a link to a hidden file")
        } else {
            None
        };

        match (obstacle, kind) {
            (Some(cause), _) => self.notice(format!("{} is left out: {cause}", path.display())),
            (None, FileKind::Prompt) => self.prompts.push(relative),
            (None, FileKind::Partial) => self.partials.push(relative),
            (None, FileKind::Readme) => self.readmes.push(relative),
            (None, FileKind::Other) => self.others.push(relative),
        }
    }

    fn notice(&mut self, message: String) {
        self.notices
            .push(Diagnostic::new(ProblemCode::MissingFile, message));
    }
}

/// The way from `root` to `path`, which is in it, with `/` between its parts.
pub(super) fn relative_path(root: &Path, path: &Path) -> String {
    let relative = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    relative.replace(std::path::MAIN_SEPARATOR, "/")
}

fn too_much(root: &Path, what: &str) -> FileError {
    FileError::new(
        root,
        format!("it holds more than {what}; name the folder that holds the prompts alone"),
    )
}
