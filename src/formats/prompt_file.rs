//! Prompt files as a [`Codec`]. The whole file is one item's text, so reading never fails and a save changes only what
//! was edited.

use std::sync::Arc;

use super::codec::{Codec, CreateOptions, NewFiles, ParsedPreset, ReadOptions, UnknownFile};
use super::{Decoded, Document, Fault};
use crate::convert::Losses;
use crate::model::{
    Includes, Item, Kind, Preset, PresetFormat, PromptFile, PromptFormat, SOURCE_ITEM,
};

pub struct PromptFileCodec;

impl Codec for PromptFileCodec {
    /// No other preset can be converted to one, so it claims no ending. [`PromptFormat::of_name`] knows them.
    fn endings(&self) -> &'static [&'static str] {
        &[]
    }

    /// Any text is one, so the store asks for it by name, once no other format has read the file.
    fn recognize(&self, _: &UnknownFile) -> Result<Option<Decoded>, Fault> {
        Ok(None)
    }

    /// The name is the file's, with its ending.
    fn read(&self, text: &str, options: &ReadOptions) -> Result<ParsedPreset, Fault> {
        let source = Item {
            name: options.name.to_owned(),
            text: editable_text(text),
            ..Item::new(SOURCE_ITEM, Kind::Prompt)
        };
        match preset_around(source, has_only_crlf(text)) {
            Some(preset) => Ok(preset.into()),
            None => Err(Fault::new("its ending names no kind of prompt file")),
        }
    }

    fn write(&self, document: &Document, preset: &Preset) -> Result<String, Fault> {
        let Some(source) = preset.item(SOURCE_ITEM) else {
            return Err(Fault::new("a prompt file needs its text"));
        };
        file_text(&source.text, &document.file.text)
    }

    fn create(&self, _: Preset, _: &CreateOptions, _: &mut Losses) -> Result<NewFiles, Fault> {
        Err(Fault::new("a preset cannot be written as a prompt file"))
    }
}

/// The preset of one prompt file, whose name `source` has. It is `None` if that name has no prompt file's ending.
pub fn preset_around(source: Item, has_crlf: bool) -> Option<Preset> {
    let (_, format) = PromptFormat::of_name(&source.name)?;
    Some(Preset {
        name: source.name.clone(),
        format: PresetFormat::PromptFile,
        items: vec![Arc::new(source)],
        prompt_file: Some(PromptFile {
            format,
            has_crlf,
            includes: Includes::default(),
            user_file: None,
            rendered: None,
        }),
        ..Preset::default()
    })
}

/// A file with both kinds of line end is edited as it is, so that each line keeps its own.
pub fn editable_text(file_text: &str) -> Arc<str> {
    if has_only_crlf(file_text) {
        file_text.replace("\r\n", "\n").into()
    } else {
        file_text.into()
    }
}

/// The reverse of `editable_text`, for a file that held `replaced`.
pub fn file_text(edited: &str, replaced: &str) -> Result<String, Fault> {
    if edited.contains('\0') {
        Err(Fault::new("a prompt file cannot hold a NUL character"))
    } else if has_only_crlf(replaced) {
        Ok(edited.replace('\n', "\r\n"))
    } else {
        Ok(edited.to_owned())
    }
}

pub fn has_only_crlf(text: &str) -> bool {
    text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count()
}
