//! A pack's prompt managers as a [`Codec`].

use super::container::{in_picture, unwrap, wrap};
use super::create::{create, note_left_behind};
use super::read::read_preset;
use super::write::write_preset;
use crate::convert::{Losses, to_pack};
use crate::formats::codec::{
    Codec, Container, CreateOptions, NewFiles, ParsedPreset, ReadOptions, Remainder, UnknownFile,
};
use crate::formats::json::LooseJson;
use crate::formats::{Decoded, Document, Fault};
use crate::model::Preset;

const JSON_ENDING: &str = ".tai.json";
const PICTURE_ENDING: &str = ".png";

pub struct PackCodec;

impl Codec for PackCodec {
    fn endings(&self) -> &'static [&'static str] {
        &[JSON_ENDING, PICTURE_ENDING]
    }

    fn description(&self) -> Option<&'static str> {
        Some("TavernAI")
    }

    fn recognize(&self, file: &UnknownFile) -> Result<Option<Decoded>, Fault> {
        unwrap(file.bytes, file.ending == Some(JSON_ENDING))
    }

    fn read(&self, text: &str, options: &ReadOptions) -> Result<ParsedPreset, Fault> {
        let (manager, preset, notices) = read_preset(text, options.name, options.manager)?;
        Ok(ParsedPreset {
            preset,
            notices,
            manager: Some(manager.id),
            part: Some(manager.name),
        })
    }

    fn write(&self, document: &Document, preset: &Preset) -> Result<String, Fault> {
        let manager = document.manager.as_deref();
        write_preset(&document.file.text, manager, &document.preset, preset)
    }

    fn create(
        &self,
        preset: Preset,
        options: &CreateOptions,
        losses: &mut Losses,
    ) -> Result<NewFiles, Fault> {
        if options.remainder.keys.members().next().is_some() {
            losses
                .note("SillyTavern's other keys, such as its connection and its extensions' data");
        }

        let attachments = (options.attachments)(&preset, losses);
        let preset = to_pack(preset, losses);
        Ok(create(preset, &attachments, losses)?.into())
    }

    fn remainder(
        &self,
        document: &Document,
        _: &Preset,
        losses: &mut Losses,
    ) -> Result<Remainder, Fault> {
        note_left_behind(document, losses)?;
        Ok(Remainder::default())
    }

    fn container(&self) -> Option<&dyn Container> {
        Some(self)
    }
}

impl Container for PackCodec {
    fn extract(&self, bytes: &[u8]) -> Result<Option<Decoded>, Fault> {
        unwrap(bytes, true)
    }

    fn replace(&self, bytes: &[u8], document: &Document, text: &str) -> Result<Vec<u8>, Fault> {
        wrap(bytes, document.file.encode(text))
    }

    fn enclose(
        &self,
        text: String,
        ending: &str,
        source: Option<Vec<u8>>,
    ) -> Result<Vec<u8>, Fault> {
        if ending == PICTURE_ENDING {
            in_picture(source, &text)
        } else {
            Ok(text.into_bytes())
        }
    }
}
