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
        let Some((_, format)) = PromptFormat::of_name(options.name) else {
            return Err(Fault::new("its ending names no kind of prompt file"));
        };

        // A file with both kinds of line end is edited as it is, so that each line keeps its own.
        let has_crlf = has_only_crlf(text);
        let source = Item {
            name: options.name.to_owned(),
            text: if has_crlf {
                text.replace("\r\n", "\n").into()
            } else {
                text.into()
            },
            ..Item::new(SOURCE_ITEM, Kind::Prompt)
        };

        let preset = Preset {
            name: options.name.to_owned(),
            format: PresetFormat::PromptFile,
            items: vec![Arc::new(source)],
            prompt_file: Some(PromptFile {
                format,
                has_crlf,
                includes: Includes::default(),
                rendered: None,
            }),
            ..Preset::default()
        };
        Ok(preset.into())
    }

    fn write(&self, document: &Document, preset: &Preset) -> Result<String, Fault> {
        let Some(source) = preset.item(SOURCE_ITEM) else {
            return Err(Fault::new("a prompt file needs its text"));
        };
        if source.text.contains('\0') {
            return Err(Fault::new("a prompt file cannot hold a NUL character"));
        }

        if has_only_crlf(&document.file.text) {
            Ok(source.text.replace('\n', "\r\n"))
        } else {
            Ok(source.text.to_string())
        }
    }

    fn create(&self, _: Preset, _: &CreateOptions, _: &mut Losses) -> Result<NewFiles, Fault> {
        Err(Fault::new("a preset cannot be written as a prompt file"))
    }
}

fn has_only_crlf(text: &str) -> bool {
    text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count()
}
