//! Copied rows. They are also kept in a file, so that they can be pasted into a preset that another promptree has open.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::snapshot;
use crate::formats::Document;
use crate::model::{Item, Preset, PresetFormat};
use crate::store::Folders;

pub struct Clipboard {
    path: PathBuf,
    /// These hold more than the file can, and serve while it is unchanged.
    rows: Vec<Item>,
    file_after_copy: Option<StoredClipboard>,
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
        if let Some(stored) = StoredClipboard::of(&rows) {
            // Without the file, pasting still works within this app.
            _ = snapshot::store(&self.path, stored);
        }

        self.rows = rows;
        self.file_after_copy = snapshot::load(&self.path).ok();
    }

    /// The rows that were copied last, here or in another promptree.
    pub fn rows(&self) -> Vec<Item> {
        if let Ok(stored) = snapshot::load::<StoredClipboard>(&self.path)
            && self.file_after_copy.as_ref() != Some(&stored)
            && let Some(rows) = stored.into_rows()
        {
            return rows;
        }
        self.rows.clone()
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
struct StoredClipboard {
    /// The rows as a TOML preset.
    rows: String,
    /// For each row, the keys of its own file that TOML has no place for.
    foreign: Vec<Option<Arc<str>>>,
}

impl StoredClipboard {
    fn of(rows: &[Item]) -> Option<Self> {
        let mut preset = Preset::default();
        preset.items = preset
            .adopt(rows, |row| row.id.to_string())
            .iter()
            .map(|row| Arc::new(row.standing_alone()))
            .collect();

        Some(Self {
            rows: read_toml("format = 1\n")?.write(&preset).ok()?,
            foreign: rows.iter().map(|row| row.foreign.clone()).collect(),
        })
    }

    fn into_rows(self) -> Option<Vec<Item>> {
        let items = read_toml(&self.rows)?.preset.items;

        let mut rows = Vec::new();
        for (row, foreign) in items.into_iter().zip(self.foreign) {
            rows.push(Item {
                foreign,
                ..Arc::unwrap_or_clone(row)
            });
        }
        Some(rows)
    }
}

fn read_toml(text: &str) -> Option<Document> {
    Document::read(PresetFormat::Toml, text.into(), "clipboard", Arc::default()).ok()
}
