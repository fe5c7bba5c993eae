//! A folder of markdown files as a [`Codec`]. Its text is that of the sidecar.

use std::sync::Arc;

use serde_json::Value;

use super::needs_sidecar;
use super::placing::laid_out;
use crate::convert::{Losses, to_tree};
use crate::formats::codec::{
    Codec, CreateOptions, NewFiles, ParsedPreset, ReadOptions, Remainder, UnknownFile,
};
use crate::formats::native::{self, TomlCodec};
use crate::formats::{Decoded, Document, Fault};
use crate::model::{Kind, Preset, PresetFormat};

pub struct FolderCodec;

impl Codec for FolderCodec {
    fn endings(&self) -> &'static [&'static str] {
        &["/"]
    }

    fn description(&self) -> Option<&'static str> {
        Some("a folder of markdown")
    }

    fn recognize(&self, _: &UnknownFile) -> Result<Option<Decoded>, Fault> {
        // No single file is a folder.
        Ok(None)
    }

    fn read(&self, text: &str, options: &ReadOptions) -> Result<ParsedPreset, Fault> {
        let mut sidecar = TomlCodec.read(text, options)?;
        sidecar.preset.format = PresetFormat::Folder;
        Ok(sidecar)
    }

    fn write(&self, document: &Document, preset: &Preset) -> Result<String, Fault> {
        TomlCodec.write(document, preset)
    }

    fn create(
        &self,
        preset: Preset,
        options: &CreateOptions,
        losses: &mut Losses,
    ) -> Result<NewFiles, Fault> {
        let mut preset = to_tree(preset, PresetFormat::Folder);
        for item in &mut preset.items {
            if item.kind == Kind::Prompt && item.text.contains("\r\n") {
                losses.of(item, "CRLF line ends; they are now LF");
                let item = Arc::make_mut(item);
                item.text = item.text.replace("\r\n", "\n").into();
            }
        }
        let preset = laid_out(preset);

        let others = native::files_beside(&preset, options, losses);
        let text = if options.has_sidecar || needs_sidecar(&preset) {
            Some(native::new_text(preset, options)?)
        } else {
            None
        };
        Ok(NewFiles { text, others })
    }

    fn remainder(
        &self,
        document: &Document,
        preset: &Preset,
        losses: &mut Losses,
    ) -> Result<Remainder, Fault> {
        TomlCodec.remainder(document, preset, losses)
    }

    fn sillytavern_keys(&self, text: &str) -> Option<Value> {
        TomlCodec.sillytavern_keys(text)
    }
}
