//! Copied rows. They are also kept in a file, so that they can be pasted into a preset that another promptree has open.

use std::path::PathBuf;
use std::sync::Arc;

use super::Folders;
use super::files::{self, read_text_if_any};
use crate::formats::{Document, PresetFormat};
use crate::model::{Item, Preset};

pub struct Clipboard {
    path: PathBuf,
    /// These hold more than the file can, and serve while it is unchanged.
    rows: Vec<Item>,
    file_after_copy: Option<String>,
}

fn read(text: &str) -> Option<Document> {
    Document::read(PresetFormat::Toml, text.into(), "clipboard", Arc::default()).ok()
}

impl Clipboard {
    pub fn new(folders: &Folders) -> Self {
        Self { path: folders.clipboard(), rows: Vec::new(), file_after_copy: None }
    }

    fn file(&self) -> Option<String> {
        Some(read_text_if_any(&self.path).ok()??.text)
    }

    pub fn put(&mut self, rows: Vec<Item>) {
        let blank = Preset::default();
        let portable =
            Preset { items: blank.adopt(&rows, |row| row.id.to_string()).into_iter().map(Arc::new).collect(), ..blank };
        if let Some(text) = read("format = 1\n").and_then(|empty| empty.write(&portable).ok()) {
            // Without the file, pasting still works within this app.
            _ = files::write_privately(&self.path, text.as_bytes());
        }
        (self.rows, self.file_after_copy) = (rows, self.file());
    }

    pub fn rows(&self) -> Vec<Item> {
        let newer = self.file().filter(|text| self.file_after_copy.as_ref() != Some(text)).and_then(|text| read(&text));
        newer.map_or_else(
            || self.rows.clone(),
            |document| document.preset.items.into_iter().map(Arc::unwrap_or_clone).collect(),
        )
    }
}
