//! What a preset's text is kept in: a file of its own, a picture, a character card, or a folder of files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::folder;
use crate::formats::codec::{self, ReadOptions, UnknownFile};
pub use crate::formats::sillytavern::CARD_TREE;
use crate::formats::{Decoded, Document, Fault, tavernai};
use crate::model::{PresetFormat, PromptFormat};
use crate::store::PresetFile;
use crate::store::files::{self, FileError, has_extension};

/// The preset at `path`, and what is to be watched beside that.
pub fn open(
    path: &Path,
    manager: Option<&str>,
    inherited: Arc<Value>,
) -> Result<(Document, Vec<PathBuf>), FileError> {
    if path.is_dir() {
        return folder::read(path);
    }

    let bytes = files::read(path)?;
    let as_preset = read_preset(path, &bytes, manager, inherited);

    // A file that reads as a preset is one, whatever its ending. One with nothing but `# Headings` is not.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_preset = as_preset
        .as_ref()
        .is_ok_and(|found| has_content(&found.file.text));
    if is_preset || PromptFormat::of_name(&name).is_none() {
        return Ok((as_preset?, Vec::new()));
    }

    let document = Decoded::new(&bytes)
        .and_then(|file| Document::read(PresetFormat::PromptFile, file, &name, Arc::default()));
    Ok((document.map_err(FileError::of(path))?, Vec::new()))
}

/// Whether a text has more than what TOML takes for comments.
fn has_content(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    lines.any(|line| !line.is_empty() && !line.starts_with('#'))
}

fn read_preset(
    path: &Path,
    bytes: &[u8],
    manager: Option<&str>,
    inherited: Arc<Value>,
) -> Result<Document, FileError> {
    let unknown = UnknownFile {
        bytes,
        ending: ending_of(path).map(|(ending, _)| ending),
        manager,
    };
    let (format, file) = codec::detect(&unknown).map_err(FileError::of(path))?;

    let options = ReadOptions {
        name: &preset_name(path),
        manager,
        inherited,
    };
    Document::read_with(format, file, options).map_err(FileError::of(path))
}

/// The ending of a file's name that stands for a format of presets, and that format.
pub fn ending_of(path: &Path) -> Option<(&'static str, PresetFormat)> {
    codec::ending_of(&path.file_name()?.to_string_lossy())
}

pub fn is_named_as_pack(path: &Path) -> bool {
    has_extension(path, "json") && has_extension(files::stem(path).as_ref(), "tai")
}

/// The file's name without its ending, which may have two parts, as `.tai.json` does.
pub fn preset_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match ending_of(path) {
        Some((ending, _)) => name[..name.len() - ending.len()].to_owned(),
        None => files::stem(path),
    }
}

/// The text that a file with these bytes holds in the place of `document`'s.
pub fn text_in(bytes: &[u8], document: &Document) -> Result<String, Fault> {
    let Some(container) = document.format.codec().container() else {
        return Ok(Decoded::new(bytes)?.text);
    };

    match container.extract(bytes)? {
        Some(file) => Ok(file.text),
        None => Err(Fault::new("it holds no preset")),
    }
}

/// The bytes of the file at `path`, with `text` in place of the document's own.
pub fn wrapped(path: &Path, document: &Document, text: &str) -> Result<Vec<u8>, FileError> {
    let has_container = document.format.codec().container().is_some();
    let bytes = if has_container && (path.exists() || files::is_standard_input(path)) {
        Some(files::read(path)?)
    } else {
        None
    };
    wrapped_in(bytes.as_deref(), document, text).map_err(FileError::of(path))
}

/// A file's bytes, with `text` in place of the document's own. `bytes` is `None` if the file has gone.
pub fn wrapped_in(bytes: Option<&[u8]>, document: &Document, text: &str) -> Result<Vec<u8>, Fault> {
    match (document.format.codec().container(), bytes) {
        (Some(container), Some(bytes)) => container.replace(bytes, document, text),
        (Some(_), None) if !document.format.stands_alone() => {
            Err(Fault::new("there is no such file"))
        }
        _ => Ok(document.file.encode(text)),
    }
}

impl PresetFile {
    /// What `--manager` takes to open this tree again.
    pub fn manager(&self) -> Option<String> {
        if self.document.format == PresetFormat::Card {
            return Some(CARD_TREE.to_owned());
        }
        self.document.manager.clone()
    }

    /// The list is empty unless it is a pack.
    pub fn managers(&self) -> Result<Vec<tavernai::Manager>, FileError> {
        let is_pack = self.document.format == PresetFormat::Pack;
        if is_pack {
            tavernai::managers(&self.text).map_err(FileError::of(&self.path))
        } else {
            Ok(Vec::new())
        }
    }
}
