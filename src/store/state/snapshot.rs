//! One state of a preset as plain texts, for drafts and earlier saves.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::formats::{Document, Fault};
use crate::model::{Item, ItemId, Preset};
use crate::store::PresetFile;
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
    pub(in crate::store) fn of(document: String, preset: &Preset) -> Self {
        let collect = |text_of: fn(&Item) -> Option<&Arc<str>>| {
            preset
                .items
                .iter()
                .filter_map(|item| Some((item.id.clone(), text_of(item)?.clone())))
                .collect()
        };
        Self {
            document,
            texts: collect(|item| item.file.as_ref().map(|_| &item.text)),
            overrides: collect(|item| item.override_text.as_ref()),
        }
    }

    pub(in crate::store) fn restore(
        mut self,
        file: &PresetFile,
    ) -> Result<(Preset, Document), Fault> {
        let document = file.document.reread(&self.document)?;
        let mut preset = document.preset.clone();
        for item in &mut preset.items {
            let item = Arc::make_mut(item);
            item.text = self
                .texts
                .remove(&item.id)
                .unwrap_or_else(|| item.text.clone());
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
    files::write_privately(path, &to_bytes(path, content)?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    let damaged =
        |error: serde_json::Error| FileError::new(path, format!("it is damaged ({error})"));
    match serde_json::from_slice::<Versioned<serde_json::Value>>(&files::read(path)?)
        .map_err(damaged)?
    {
        Versioned { format, .. } if format > FORMAT => {
            Err(FileError::new(path, Fault::newer_format(format, FORMAT)))
        }
        Versioned { content, .. } => serde_json::from_value(content).map_err(damaged),
    }
}
