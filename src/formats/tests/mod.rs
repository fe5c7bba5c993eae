//! Tests of the preset formats, and the sample presets and random edits that other modules' tests use too.

mod random_edits;
mod reading;
mod saving;

pub use random_edits::{edited, edits};

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Decoded, Document, Fault, codec};
use crate::model::{Edit, Preset};

/// Reads the bytes as the format that the ending of `name` stands for.
pub fn open(name: &str, bytes: &[u8]) -> Result<Document, Fault> {
    let (_, format) = codec::ending_of(name).unwrap();
    Document::read(format, Decoded::new(bytes)?, "Sample", Arc::default())
}

fn samples_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/presets")
}

pub fn sample(name: &str) -> Document {
    let bytes = std::fs::read(samples_folder().join(name)).unwrap();
    open(name, &bytes).unwrap()
}

/// The names of all samples that can be read.
pub fn sample_names() -> Vec<String> {
    let entries = samples_folder().read_dir().unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name != "corrupt.json")
        .collect();
    names.sort();
    names
}

/// The preset with its unused prompts sorted, since a file does not keep their order.
pub fn normal(mut preset: Preset) -> Preset {
    preset.items.sort_by_key(|item| {
        if item.listed {
            None
        } else {
            Some(item.id.clone())
        }
    });
    preset
}

/// The document's text after the edits.
fn saved_after(document: &Document, edits: impl IntoIterator<Item = Edit>) -> String {
    let preset = document.preset.edited(edits).unwrap();
    document.write(&preset).unwrap()
}
