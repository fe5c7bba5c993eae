//! One state of a preset as plain texts, for drafts and earlier saves.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::formats::{Document, Fault};
use crate::model::{ItemId, Preset};
use crate::store::files::{self, FileError};

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// The text of the preset's own file.
    document: String,
    /// The texts that it keeps in other files.
    texts: BTreeMap<ItemId, Arc<str>>,
    overrides: BTreeMap<ItemId, Arc<str>>,
}

impl Snapshot {
    pub fn of(document: String, preset: &Preset) -> Self {
        let mut snapshot = Self {
            document,
            texts: BTreeMap::new(),
            overrides: BTreeMap::new(),
        };

        for item in &preset.items {
            if item.file.is_some() {
                snapshot.texts.insert(item.id.clone(), item.text.clone());
            }
            if let Some(text) = &item.override_text {
                snapshot.overrides.insert(item.id.clone(), text.clone());
            }
        }
        snapshot
    }

    /// `model` is any document of the same file.
    pub fn restore(mut self, model: &Document) -> Result<(Preset, Document), Fault> {
        let document = model.reread(&self.document)?;
        let mut preset = document.preset.clone();

        for item in &mut preset.items {
            let item = Arc::make_mut(item);
            if let Some(text) = self.texts.remove(&item.id) {
                item.text = text;
            }
            item.override_text = self.overrides.remove(&item.id);
        }
        Ok((preset, document))
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u64,
    #[serde(flatten)]
    content: T,
}

pub fn to_bytes(path: &Path, content: impl Serialize) -> Result<Vec<u8>, FileError> {
    serde_json::to_vec(&Versioned {
        format: FORMAT,
        content,
    })
    .map_err(|error| FileError::new(path, error.to_string()))
}

pub fn store(path: &Path, content: impl Serialize) -> Result<(), FileError> {
    let json = to_json(content).map_err(FileError::of(path))?;
    files::write_privately(path, &json)
}

pub fn to_json(content: impl Serialize) -> Result<Vec<u8>, Fault> {
    let versioned = Versioned {
        format: FORMAT,
        content,
    };
    serde_json::to_vec(&versioned).map_err(|error| Fault::new(error.to_string()))
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    let damaged =
        |error: serde_json::Error| FileError::new(path, format!("it is damaged ({error})"));
    let stored: Versioned<serde_json::Value> =
        serde_json::from_slice(&files::read(path)?).map_err(damaged)?;

    if stored.format > FORMAT {
        return Err(FileError::new(
            path,
            Fault::newer_format(stored.format, FORMAT),
        ));
    }
    serde_json::from_value(stored.content).map_err(damaged)
}

/// A file that does not exist yet holds the default.
pub fn load_if_any<T: Default + DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    if path.exists() {
        load(path)
    } else {
        Ok(T::default())
    }
}
