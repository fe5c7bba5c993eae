//! Reads files within a size limit, and decides whether a path is inside a folder.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use super::save::disk;
use crate::formats::collection::is_hidden;
use crate::formats::{Decoded, Fault};
use crate::model::Refusal;

const MAX_FILE: u64 = 256 << 20;
const MAX_LINKS: usize = 40;
/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError {
    pub path: PathBuf,
    pub fault: Fault,
}

impl FileError {
    pub fn new(path: &Path, message: impl Into<String>) -> Self {
        Self {
            path: path.to_owned(),
            fault: Fault::new(message),
        }
    }

    /// For `map_err`.
    pub fn of(path: &Path) -> impl Fn(Fault) -> Self {
        |fault| Self {
            path: path.to_owned(),
            fault,
        }
    }

    pub(super) fn io(path: &Path, action: &str, error: &io::Error) -> Self {
        let cause = error.to_string();
        Self::new(
            path,
            format!(
                "cannot {action} it: {}",
                cause.split(" (os error").next().unwrap_or(&cause)
            ),
        )
    }
}

impl From<FileError> for Refusal {
    fn from(error: FileError) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if is_standard_input(&self.path) {
            write!(f, "standard input")?;
        } else {
            write!(f, "{}", self.path.display())?;
        }

        if let Some((line, column)) = self.fault.place {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", self.fault.message)
    }
}

pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == STANDARD_INPUT
}

/// A file or a pipe, as against a folder or a name that is to be looked up.
pub fn is_input(path: &Path) -> bool {
    is_standard_input(path) || (path.exists() && !path.is_dir())
}

pub fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    // It can be read only once, and a reload asks for it again.
    static PIPED: LazyLock<Result<Vec<u8>, FileError>> =
        LazyLock::new(|| read_within_limit(STANDARD_INPUT.as_ref(), Ok(io::stdin())));
    if is_standard_input(path) {
        PIPED.clone()
    } else {
        read_within_limit(path, File::open(path))
    }
}

fn read_within_limit(path: &Path, source: io::Result<impl Read>) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    let read = source.and_then(|source| source.take(MAX_FILE + 1).read_to_end(&mut bytes));
    let length = read.map_err(|error| FileError::io(path, "read", &error))?;

    if length as u64 > MAX_FILE {
        let message = format!(
            "it is larger than {} MB, the most that is read",
            MAX_FILE >> 20
        );
        return Err(FileError::new(path, message));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<Decoded, FileError> {
    Decoded::new(&read(path)?).map_err(FileError::of(path))
}

/// A file's text for showing, with a mark for each byte of another encoding. `None` if it is no text at all.
pub fn read_loosely(path: &Path) -> Option<String> {
    let bytes = read(path).ok()?;
    match Decoded::new(&bytes) {
        Ok(file) => Some(file.text),
        Err(_) if bytes.contains(&0) => None,
        Err(_) => Some(String::from_utf8_lossy(&bytes).into_owned()),
    }
}

/// `None` if there is no such file.
pub fn read_text_if_any(path: &Path) -> Result<Option<Decoded>, FileError> {
    if path.exists() {
        read_text(path).map(Some)
    } else {
        Ok(None)
    }
}

/// The file that `path` leads to, whether or not it exists yet.
pub fn link_target(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = folder_of(&path).join(target),
            Err(_) => break,
        }
    }
    path
}

pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

pub fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// In name order; none if the folder cannot be listed.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// The absolute path that `path` leads to through every link and `..`, whether or not it exists.
/// It is `None` if links go round in a circle.
pub fn resolved(path: &Path) -> Option<PathBuf> {
    let mut links_left = MAX_LINKS;
    resolve(&std::path::absolute(path).ok()?, &mut links_left)
}

fn resolve(path: &Path, links_left: &mut usize) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            real.pop();
            continue;
        }

        real.push(part);
        if let Ok(target) = fs::read_link(&real) {
            *links_left = links_left.checked_sub(1)?;
            real.pop();
            real = resolve(&real.join(target), links_left)?;
        }
    }
    Some(real)
}

/// Whether `path` leads to `folder` or to something in it. Neither has to exist.
pub fn is_inside(folder: &Path, path: &Path) -> bool {
    real_way(folder, path).is_some()
}

/// Whether a file in `folder` is a hidden one, or a link to one. Keys are kept in such files, as in `.env`.
pub fn leads_to_hidden(folder: &Path, path: &Path) -> bool {
    let way = real_way(folder, path).unwrap_or_default();
    way.iter().any(|name| is_hidden(&name.to_string_lossy()))
}

/// The way from `folder` to what `path` leads to, if that is in it.
fn real_way(folder: &Path, path: &Path) -> Option<PathBuf> {
    let (folder, path) = (resolved(folder)?, resolved(path)?);
    Some(path.strip_prefix(folder).ok()?.to_owned())
}

/// `relative` within `folder`, unless it leads out of it by its spelling or through a link.
pub fn inside(folder: &Path, relative: &str) -> Option<PathBuf> {
    let has_root = Path::new(relative)
        .components()
        .any(|part| matches!(part, Component::RootDir | Component::Prefix(_)));
    let path = folder.join(relative);

    if has_root || !is_inside(folder, &path) {
        return None;
    }
    Some(path)
}

/// The whole file, or `None` if there is none.
pub fn read_if_any(path: &Path) -> Result<Option<Vec<u8>>, FileError> {
    if path.exists() {
        read(path).map(Some)
    } else {
        Ok(None)
    }
}

/// For the program's own files, such as copies of a preset, which may hold its secrets.
pub fn write_privately(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    disk::write_privately(path, bytes).map_err(|error| FileError::io(path, "write", &error))
}
