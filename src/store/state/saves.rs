//! What a preset was before each of its last saves.

use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;

use super::snapshot::{self, Snapshot};
use crate::formats::Document;
use crate::model::Preset;
use crate::store::PresetFile;
use crate::store::files::{self, FileError};

const KEPT: usize = 30;

pub struct Save {
    path: PathBuf,
    /// When it was replaced.
    pub time: Timestamp,
}

impl Save {
    /// The preset as it was, and the text that it was written in.
    pub fn restore(&self, file: &PresetFile) -> Result<(Preset, Document), FileError> {
        snapshot::load::<Snapshot>(&self.path)?
            .restore(file)
            .map_err(FileError::of(&self.path))
    }
}

/// Newest first.
pub fn earlier_saves(file: &PresetFile) -> Vec<Save> {
    let save = |path: PathBuf| {
        Some(Save {
            time: Timestamp::from_microsecond(files::stem(&path).parse().ok()?).ok()?,
            path,
        })
    };
    files::entries(&file.state_folder("saves"))
        .into_iter()
        .rev()
        .filter_map(save)
        .collect()
}

/// A state folder that cannot be written is no reason to refuse the save itself.
pub fn keep(file: &PresetFile, replaced: &Snapshot) {
    let path = file
        .state_folder("saves")
        .join(format!("{:017}.json", Timestamp::now().as_microsecond()));
    if snapshot::store(&path, replaced).is_ok() {
        earlier_saves(file)
            .iter()
            .skip(KEPT)
            .for_each(|old| _ = fs::remove_file(&old.path));
    }
}
