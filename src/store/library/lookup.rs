//! Finds a preset by its path or its name.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::formats::{Decoded, Document};
use crate::model::PresetFormat;
use crate::store::files::{self, FileError};
use crate::store::preset::{collection, container};
use crate::store::scene::chats::modified;
use crate::store::tavern::TavernFolder;
use crate::store::{Collection, Folders, PresetFile, Selection};

pub const STARTER: &str = "starter";

/// Each built-in preset's name and text.
pub(super) const BUILT_IN: [(&str, &str); 3] = [
    (STARTER, include_str!("../../../presets/starter.toml")),
    ("role-play", include_str!("../../../presets/role-play.toml")),
    (
        "coding-agent",
        include_str!("../../../presets/coding-agent.toml"),
    ),
];

pub struct FoundPreset {
    /// For a built-in preset, where the user's own copy would go.
    pub path: PathBuf,
    pub is_built_in: bool,
    pub document: Document,
    /// What is to be watched beside `path`.
    pub parts: Vec<PathBuf>,
}

pub fn find(selection: &Selection, tavern: &TavernFolder) -> Result<FoundPreset, FileError> {
    let Some(path) = locate(&selection.preset, &selection.folders, tavern) else {
        return built_in(&selection.preset, &selection.folders.library());
    };

    let manager = selection.manager.as_deref();
    let (document, parts) = match Collection::open_if(selection.folder_reading, &path)? {
        Some(found) => collection::read(found)?,
        None => container::open(&path, manager, tavern.settings.chat_completion())?,
    };
    Ok(FoundPreset {
        path,
        is_built_in: false,
        document,
        parts,
    })
}

/// `None` for a built-in preset. A name wins over a folder that happens to have it, unless it ends in `/`.
pub(in crate::store) fn locate(
    wanted: &str,
    folders: &Folders,
    tavern: &TavernFolder,
) -> Option<PathBuf> {
    let given = Path::new(wanted);
    if files::is_input(given) {
        return Some(given.to_owned());
    }

    for path in named_presets(folders, tavern) {
        if container::preset_name(&path) == wanted || path.ends_with(wanted) {
            return Some(path);
        }
    }
    if BUILT_IN.iter().any(|(name, _)| *name == wanted) {
        return None;
    }

    if given.is_dir() {
        // A folder's name is the preset's, and `.` does not show it.
        return match given.file_name() {
            Some(_) => Some(given.components().collect()),
            None => given.canonicalize().ok(),
        };
    }
    files::entries(&folders.library())
        .into_iter()
        .find(|path| path.is_dir() && path.file_name() == Some(given.as_os_str()))
}

/// The folders whose presets go by name, in the order in which they are searched.
pub(super) fn preset_folders(folders: &Folders, tavern: &TavernFolder) -> Vec<PathBuf> {
    let mut searched = Vec::from_iter(tavern.folder("OpenAI Settings"));
    searched.push(folders.library());
    searched
}

/// The preset files in those folders.
pub(super) fn named_presets(folders: &Folders, tavern: &TavernFolder) -> Vec<PathBuf> {
    preset_folders(folders, tavern)
        .iter()
        .flat_map(|folder| files::entries(folder))
        .filter(|path| is_preset_file(path))
        .collect()
}

fn is_preset_file(path: &Path) -> bool {
    container::ending_of(path).is_some()
}

/// Where the user's own copies of the built-in presets would go.
pub(in crate::store) fn built_in_paths(library: &Path) -> impl Iterator<Item = PathBuf> {
    BUILT_IN.iter().map(|(name, _)| own_copy(name, library))
}

fn own_copy(name: &str, library: &Path) -> PathBuf {
    library.join(format!("{name}.toml"))
}

fn built_in(wanted: &str, library: &Path) -> Result<FoundPreset, FileError> {
    let Some((name, text)) = BUILT_IN.iter().find(|(name, _)| *name == wanted) else {
        let message = format!(
            "there is no such file, and no preset of that name in {} or built in ({})",
            library.display(),
            BUILT_IN.map(|(name, _)| name).join(", ")
        );
        return Err(FileError::new(wanted.as_ref(), message));
    };

    let path = own_copy(name, library);
    let file = Decoded::from(*text);
    let document = Document::read(PresetFormat::Toml, file, name, Default::default())
        .map_err(FileError::of(&path))?;
    Ok(FoundPreset {
        path,
        is_built_in: true,
        document,
        parts: Vec::new(),
    })
}

impl PresetFile {
    /// The other files in its folder that have its ending. The one that was written last comes first.
    pub fn neighbours(&self) -> Vec<PathBuf> {
        if self.is_built_in || self.path.is_dir() {
            return Vec::new();
        }
        let ending = self.path.extension().unwrap_or_default().to_string_lossy();

        let mut paths = files::entries(files::folder_of(&self.path));
        paths.retain(|path| files::has_extension(path, &ending) && path.is_file());
        paths.sort_by_cached_key(|path| Reverse(modified(path)));
        paths
    }
}
