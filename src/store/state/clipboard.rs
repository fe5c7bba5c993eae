//! Copied rows. They are also kept in a file, so that they can be pasted into a preset that another promptree has open.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::snapshot;
use crate::formats::Document;
use crate::model::{Item, Preset, PresetFormat};
use crate::store::Folders;

#[derive(PartialEq, Serialize, Deserialize)]
struct StoredClipboard {
    /// The rows as a TOML preset.
    rows: String,
    /// For each row, the keys of its own file that TOML has no place for.
    foreign: Vec<Option<Arc<str>>>,
}

pub struct Clipboard {
    path: PathBuf,
    /// These hold more than the file can, and serve while it is unchanged.
    rows: Vec<Item>,
    file_after_copy: Option<StoredClipboard>,
}

fn read(text: &str) -> Option<Document> {
    Document::read(PresetFormat::Toml, text.into(), "clipboard", Arc::default()).ok()
}

impl Clipboard {
    pub fn new(folders: &Folders) -> Self {
        Self {
            path: folders.clipboard(),
            rows: Vec::new(),
            file_after_copy: None,
        }
    }

    pub fn put(&mut self, rows: Vec<Item>) {
        let blank = Preset::default();
        let items = blank
            .adopt(&rows, |row| row.id.to_string())
            .iter()
            .map(|row| Arc::new(row.standing_alone()))
            .collect();
        if let Some(text) =
            read("format = 1\n").and_then(|empty| empty.write(&Preset { items, ..blank }).ok())
        {
            // Without the file, pasting still works within this app.
            _ = snapshot::store(
                &self.path,
                StoredClipboard {
                    rows: text,
                    foreign: rows.iter().map(|row| row.foreign.clone()).collect(),
                },
            );
        }
        (self.rows, self.file_after_copy) = (rows, snapshot::load(&self.path).ok());
    }

    pub fn rows(&self) -> Vec<Item> {
        let newer = snapshot::load::<StoredClipboard>(&self.path)
            .ok()
            .filter(|stored| self.file_after_copy.as_ref() != Some(stored));
        let rows = newer.and_then(|stored| {
            Some(
                read(&stored.rows)?
                    .preset
                    .items
                    .into_iter()
                    .zip(stored.foreign),
            )
        });
        rows.map_or_else(
            || self.rows.clone(),
            |rows| {
                rows.map(|(row, foreign)| Item {
                    foreign,
                    ..Arc::unwrap_or_clone(row)
                })
                .collect()
            },
        )
    }
}
