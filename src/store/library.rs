//! Finds a preset by its path or its name.

use std::path::{Path, PathBuf};

use super::files::{self, FileError, has_extension};
use super::tavern::Tavern;
use super::{Folders, Selection, shell};
use crate::formats::{Decoded, Document};
use crate::model::PresetFormat;

pub const STARTER: &str = "starter";

pub(super) const BUILT_IN: [(&str, &str); 3] = [
    (STARTER, include_str!("../../presets/starter.toml")),
    ("role-play", include_str!("../../presets/role-play.toml")),
    (
        "coding-agent",
        include_str!("../../presets/coding-agent.toml"),
    ),
];

pub struct Found {
    /// For a built-in preset, where the user's own copy would go.
    pub path: PathBuf,
    pub is_built_in: bool,
    pub document: Document,
    /// What is to be watched beside `path`.
    pub parts: Vec<PathBuf>,
}

fn is_preset(path: &Path) -> bool {
    ["toml", "json", "png"]
        .iter()
        .any(|extension| has_extension(path, extension))
}

pub(super) fn named_presets(
    folders: &Folders,
    tavern: &Tavern,
) -> impl Iterator<Item = PathBuf> + use<> {
    let folders = tavern
        .folder("OpenAI Settings")
        .into_iter()
        .chain([folders.library()]);
    folders
        .flat_map(|folder| files::entries(&folder))
        .filter(|path| is_preset(path))
}

/// `None` for a built-in preset. A name wins over a folder that happens to have it, unless it ends in `/`.
pub(super) fn locate(wanted: &str, folders: &Folders, tavern: &Tavern) -> Option<PathBuf> {
    let given = Path::new(wanted);
    let is_it = |path: &PathBuf| shell::preset_name(path) == wanted || path.ends_with(wanted);
    match () {
        _ if files::is_input(given) => Some(given.to_owned()),
        _ if let Some(named) = named_presets(folders, tavern).find(is_it) => Some(named),
        _ if BUILT_IN.iter().any(|(name, _)| *name == wanted) => None,
        // A folder's name is the preset's, which `.` does not show.
        _ if given.is_dir() => given.file_name().map_or_else(
            || given.canonicalize().ok(),
            |_| Some(given.components().collect()),
        ),
        _ => files::entries(&folders.library())
            .into_iter()
            .find(|path| path.is_dir() && path.file_name() == Some(given.as_os_str())),
    }
}

pub fn find(selection: &Selection, tavern: &Tavern) -> Result<Found, FileError> {
    let Selection {
        preset: wanted,
        folders,
        manager,
        ..
    } = selection;
    if let Some(path) = locate(wanted, folders, tavern) {
        let (document, parts) =
            shell::open(&path, manager.as_deref(), tavern.settings.chat_completion())?;
        return Ok(Found {
            path,
            is_built_in: false,
            document,
            parts,
        });
    }
    let Some((name, text)) = BUILT_IN.iter().find(|(name, _)| name == wanted) else {
        let built_in = BUILT_IN.map(|(name, _)| name).join(", ");
        let message = format!(
            "there is no such file, and no preset of that name in {} or built in ({built_in})",
            folders.library().display()
        );
        return Err(FileError::new(wanted.as_ref(), message));
    };
    let path = folders.library().join(format!("{name}.toml"));
    let document = Document::read(
        PresetFormat::Toml,
        Decoded::from(*text),
        name,
        Default::default(),
    );
    Ok(Found {
        document: document.map_err(FileError::of(&path))?,
        path,
        is_built_in: true,
        parts: Vec::new(),
    })
}
