//! What assembly needs to know of the model, and what a message costs there.

use std::sync::Arc;

use super::{Content, Message};
use crate::model::{Media, MediaKind, Provider, Setting, Settings, Tool};
use crate::tokens::{Counter, Encoding};

/// The tokens that open the model's reply.
pub const REPLY_FRAMING: usize = 3;
const MESSAGE_FRAMING: usize = 3;
const IMAGE_BASE: usize = 85;
const IMAGE_TILE: usize = 170;
/// A rough figure for a page of a PDF, which is read as text and as a picture.
const PAGE: usize = 1500;

#[derive(Clone, Debug)]
pub struct Target {
    pub provider: Provider,
    pub model: String,
    /// The preset's settings, with every default filled in.
    pub settings: Settings,
    pub window: Option<usize>,
    /// The reply limit.
    pub reserved: usize,
    pub encoding: Encoding,
    /// The encoding is the model's own.
    pub counts_exactly: bool,
    /// History is cut with the encoding that the preset's home program would use.
    pub cuts_exactly: bool,
    pub media: &'static [MediaKind],
    /// How the MIME types start that a preset may attach. A text file of another type is written into its message.
    pub attachable: &'static [&'static str],
    /// Those that are sent: none while function calling is off.
    pub tools: Arc<Vec<Tool>>,
}

impl Target {
    /// What a message costs beside its content.
    pub fn framing(&self, message: &Message, counter: &mut Counter) -> usize {
        let name = message.name.as_ref().map_or(0, |name| 1 + counter.count(self.encoding, name));
        MESSAGE_FRAMING + counter.count(self.encoding, message.voice.as_str()) + name
    }

    pub fn cost(&self, message: &Message, counter: &mut Counter) -> usize {
        let framing = self.framing(message, counter);
        let parts = message.parts.iter().map(|part| match &part.content {
            Content::Text(text) => counter.count(self.encoding, text),
            Content::Media(media, _) => self.media_cost(media, counter),
        });
        framing + parts.sum::<usize>()
    }

    /// SillyTavern's figures. Sound and film of unknown length count as five minutes and forty seconds.
    pub fn media_cost(&self, media: &Media, counter: &mut Counter) -> usize {
        if let Some(text) = &media.text {
            return counter.count(self.encoding, text);
        }
        match (media.kind, media.pixels, self.settings.text(Setting::ImageQuality)) {
            (MediaKind::Document, ..) => PAGE * media.pages.unwrap_or(1),
            (MediaKind::Audio, ..) => 32 * media.seconds.unwrap_or(300),
            (MediaKind::Video, ..) => 263 * media.seconds.unwrap_or(40),
            (_, None, _) | (_, _, "low") | (_, Some((..=512, ..=512)), "auto" | "") => IMAGE_BASE,
            (_, Some((width, height)), _) => {
                let scaled = |sides: [f64; 2], by: f64| sides.map(|side| (side * by).round().max(1.0));
                let fitted = scaled([width as f64, height as f64], 2048.0 / width.min(height).max(1) as f64);
                let tiles = scaled(fitted, 768.0 / fitted[0].min(fitted[1])).map(|side| (side / 512.0).ceil() as usize);
                IMAGE_BASE + IMAGE_TILE * tiles[0] * tiles[1]
            }
        }
    }
}
