//! A collection as a [`Codec`], for the app. It has no file of its own, so its document is the list of its files.

use std::sync::Arc;

use super::members;
use crate::convert::Losses;
use crate::formats::codec::{
    Codec, CreateOptions, NewFiles, ParsedPreset, ReadOptions, UnknownFile,
};
use crate::formats::{Decoded, Document, Fault};
use crate::model::{Item, Kind, Preset, PresetFormat};

pub struct CollectionCodec;

/// The text of the document that lists these files.
pub fn listing_text(files: &[String]) -> String {
    serde_json::Value::from(files).to_string()
}

impl Codec for CollectionCodec {
    fn endings(&self) -> &'static [&'static str] {
        &[]
    }

    fn recognize(&self, _: &UnknownFile) -> Result<Option<Decoded>, Fault> {
        Ok(None)
    }

    /// Each file is an item, whose id is its path. A `user.md` follows its `system.md`, and has the role `user`.
    fn read(&self, text: &str, options: &ReadOptions) -> Result<ParsedPreset, Fault> {
        let files: Vec<String> =
            serde_json::from_str(text).map_err(|_| Fault::new("it is no list of files"))?;

        let mut items = Vec::with_capacity(files.len());
        for member in members(&files) {
            items.push(Arc::new(file_item(member.file, member.name.clone())));
            if let Some(file) = member.user_file {
                items.push(Arc::new(Item {
                    role: "user".into(),
                    ..file_item(file, format!("{} (user)", member.name))
                }));
            }
        }

        let preset = Preset {
            name: options.name.to_owned(),
            format: PresetFormat::Collection,
            items,
            ..Preset::default()
        };
        Ok(preset.into())
    }

    /// Only texts can be edited, and those are in the files.
    fn write(&self, document: &Document, _: &Preset) -> Result<String, Fault> {
        Ok(document.file.text.clone())
    }

    fn create(&self, _: Preset, _: &CreateOptions, _: &mut Losses) -> Result<NewFiles, Fault> {
        Err(Fault::new("a preset cannot be written as a collection"))
    }
}

fn file_item(file: String, name: String) -> Item {
    Item {
        name,
        file: Some(file.clone()),
        ..Item::new(&file, Kind::Prompt)
    }
}
