//! Finds a preset by its path or its name.

use std::path::{Path, PathBuf};

use super::Folders;
use super::files::{self, FileError, has_extension};
use super::tavern::Tavern;
use crate::formats::{Decoded, Document, PresetFormat};

pub const STARTER: &str = "starter";

pub(super) const BUILT_IN: [(&str, &str); 3] = [
    (STARTER, include_str!("../../presets/starter.toml")),
    ("role-play", include_str!("../../presets/role-play.toml")),
    ("coding-agent", include_str!("../../presets/coding-agent.toml")),
];

pub struct Found {
    /// For a built-in preset, where the user's own copy would go.
    pub path: PathBuf,
    pub is_built_in: bool,
    pub document: Document,
}

fn is_preset(path: &Path) -> bool {
    has_extension(path, "toml") || has_extension(path, "json")
}

pub(super) fn named_presets(folders: &Folders, tavern: &Tavern) -> impl Iterator<Item = PathBuf> + use<> {
    let folders = tavern.folder("OpenAI Settings").into_iter().chain([folders.library()]);
    folders.flat_map(|folder| files::entries(&folder)).filter(|path| is_preset(path))
}

pub fn find(wanted: &str, folders: &Folders, tavern: &Tavern) -> Result<Found, FileError> {
    let as_path = Some(PathBuf::from(wanted)).filter(|path| path.exists() && !path.is_dir());
    let stored = as_path
        .or_else(|| named_presets(folders, tavern).find(|path| files::stem(path) == wanted || path.ends_with(wanted)));
    let (path, file, is_built_in) = match (stored, BUILT_IN.iter().find(|(name, _)| *name == wanted)) {
        (Some(path), _) if has_extension(&path, "png") || files::stem(&path).to_lowercase().ends_with(".tai") => {
            return Err(FileError::new(
                &path,
                "pictures and TavernAI packs do not open as presets; a character card goes after --card",
            ));
        }
        (Some(path), _) => (path.clone(), files::read_text(&path)?, false),
        (None, Some((name, text))) => (folders.library().join(format!("{name}.toml")), Decoded::from(*text), true),
        (None, None) if Path::new(wanted).is_dir() => {
            return Err(FileError::new(wanted.as_ref(), "this is a folder; name a .toml or .json preset"));
        }
        (None, None) => {
            let built_in = BUILT_IN.map(|(name, _)| name).join(", ");
            let message = format!(
                "there is no such file, and no preset of that name in {} or built in ({built_in})",
                folders.library().display()
            );
            return Err(FileError::new(wanted.as_ref(), message));
        }
    };
    let is_json =
        has_extension(&path, "json") || (!has_extension(&path, "toml") && file.text.trim_start().starts_with('{'));
    let format = if is_json { PresetFormat::SillyTavern } else { PresetFormat::Toml };
    let document = Document::read(format, file, &files::stem(&path), tavern.settings.chat_completion())
        .map_err(FileError::of(&path))?;
    Ok(Found { path, is_built_in, document })
}
