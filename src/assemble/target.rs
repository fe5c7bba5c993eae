//! What assembly needs to know of the model, and what a message costs there.

use std::sync::Arc;

use serde_json::json;

use super::{Content, Message};
use crate::model::{Media, MediaKind, Provider, Setting, Settings, Tool};
use crate::tokens::{Counter, Encoding, ImageRule};

/// The tokens that open the model's reply.
pub const REPLY_FRAMING: usize = 3;
const MESSAGE_FRAMING: usize = 3;
/// What SillyTavern takes an unknown length to be, in seconds.
const UNKNOWN_AUDIO: usize = 300;
const UNKNOWN_VIDEO: usize = 40;
const UNKNOWN_PIXELS: (usize, usize) = (1024, 1024);
const TAVERN_IMAGE: usize = 85;
const TAVERN_TILE: usize = 170;

#[derive(Clone, Copy, Debug)]
pub struct PerSecond {
    pub audio: usize,
    pub video: usize,
}

impl PerSecond {
    /// The rates before Gemini 3, which SillyTavern uses for every model.
    pub const EARLY_GEMINI: Self = Self {
        audio: 32,
        video: 263,
    };
}

/// What the model charges for things that are not text.
#[derive(Clone, Copy, Debug)]
pub struct TokenCosts {
    pub image: ImageRule,
    pub image_is_exact: bool,
    /// For a page of a PDF.
    pub page: usize,
    pub per_second: PerSecond,
    /// What the provider adds to a request that has tools.
    pub tool_preamble: usize,
}

/// Where the window ended the history, before any stride.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cut {
    pub first_line: usize,
    /// What did not fit was a prompt placed before that line.
    pub is_at_prompt: bool,
    /// How many exchanges went from a flat prompt, which is fitted after it is assembled.
    pub exchanges: usize,
}

/// How messages are measured against the window.
#[derive(Clone, Copy, Debug)]
pub struct Cutting {
    pub formula: Formula,
    pub encoding: Encoding,
}

impl Cutting {
    /// SillyTavern measures lore against its budget as a request of one message with no role.
    pub fn lore_framing(self) -> usize {
        if let Formula::TavernJoined { .. } = self.formula {
            0
        } else {
            MESSAGE_FRAMING + REPLY_FRAMING
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// As `used` counts them.
    Request,
    /// SillyTavern's for OpenAI's tokenizers: one token more than the provider charges.
    TavernFields,
    /// SillyTavern's for other tokenizers: the role, content and name as one text.
    TavernJoined { discount: usize },
}

#[derive(Clone, Debug)]
pub struct Target {
    pub provider: Provider,
    pub model: String,
    /// The preset's settings, with every default filled in.
    pub settings: Settings,
    pub window: Option<usize>,
    /// The reply limit.
    pub reserved: usize,
    /// What counts `used`.
    pub encoding: Encoding,
    /// The encoding is the model's own.
    pub counts_exactly: bool,
    pub cutting: Cutting,
    /// History is cut here, whether or not it then fits.
    pub held_cut: Option<Cut>,
    /// History is cut with the encoding that the preset's home program would use.
    pub cuts_exactly: bool,
    /// Each tokenizer file that was wanted and did not load, with the cause.
    pub tokenizer_faults: Vec<String>,
    pub tariff: TokenCosts,
    pub media: &'static [MediaKind],
    /// How the MIME types start that a preset may attach. A text file of another type is written into its message.
    pub attachable: &'static [&'static str],
    /// Those that are sent: none while function calling is off.
    pub tools: Arc<Vec<Tool>>,
}

impl Target {
    /// The provider takes one prompt with no framing, and has its own fitter.
    pub fn is_flat(&self) -> bool {
        self.provider == Provider::NovelAi
    }

    pub fn takes_prefill(&self) -> bool {
        matches!(self.provider, Provider::Anthropic | Provider::NovelAi)
    }

    pub fn reply_framing(&self) -> usize {
        if self.is_flat() { 0 } else { REPLY_FRAMING }
    }

    /// What a message costs beside its content.
    pub fn framing(&self, message: &Message, counter: &mut Counter) -> usize {
        if self.is_flat() {
            0
        } else {
            framing(self.encoding, message, counter)
        }
    }

    /// What a message takes from the window when history is cut.
    pub fn cost(&self, message: &Message, counter: &mut Counter) -> usize {
        let Cutting { formula, encoding } = self.cutting;
        let (lead, rest) = match formula {
            Formula::Request => (framing(encoding, message, counter), &message.parts[..]),
            Formula::TavernFields => (framing(encoding, message, counter) + 1, &message.parts[..]),
            Formula::TavernJoined { discount } => {
                let fields = [message.role.as_str(), message.leading_text()]
                    .into_iter()
                    .chain(message.name.as_deref());
                let joined = counter.count(encoding, &fields.collect::<Vec<_>>().join("\n\n"));
                (
                    joined.saturating_sub(discount),
                    &message.parts[usize::from(!message.leading_text().is_empty())..],
                )
            }
        };
        let parts = rest.iter().map(|part| match &part.content {
            Content::Text(text) => counter.count(encoding, text),
            Content::Media(media, _) if formula == Formula::Request => {
                self.media_cost(media, counter)
            }
            Content::Media(media, _) if media.kind == MediaKind::Image => {
                tavern_image_cost(media.pixels, self.settings.text(Setting::ImageQuality))
            }
            Content::Media(media, _) => self.media_cost_at(PerSecond::EARLY_GEMINI, media, counter),
        });
        lead + parts.sum::<usize>()
    }

    pub fn media_cost(&self, media: &Media, counter: &mut Counter) -> usize {
        self.media_cost_at(self.tariff.per_second, media, counter)
    }

    fn media_cost_at(&self, rates: PerSecond, media: &Media, counter: &mut Counter) -> usize {
        if let Some(text) = &media.text {
            return counter.count(self.encoding, text);
        }
        match media.kind {
            MediaKind::Image => self.tariff.image.cost(
                media.pixels.unwrap_or(UNKNOWN_PIXELS),
                self.settings.text(Setting::ImageQuality),
            ),
            MediaKind::Document => self.tariff.page * media.pages.unwrap_or(1),
            MediaKind::Audio => rates.audio * media.seconds.unwrap_or(UNKNOWN_AUDIO),
            MediaKind::Video => rates.video * media.seconds.unwrap_or(UNKNOWN_VIDEO),
        }
    }

    pub fn costs_exactly(&self, media: &Media) -> bool {
        media.kind == MediaKind::Image && media.pixels.is_some() && self.tariff.image_is_exact
    }

    /// Always an estimate: no provider says how it writes definitions into the prompt.
    pub fn tools_cost(&self, counter: &mut Counter) -> usize {
        let definition = |tool: &Tool| {
            let fields = json!({ "name": tool.name, "description": tool.description, "parameters": tool.parameters });
            counter.count(self.encoding, &fields.to_string())
        };
        self.tools
            .iter()
            .map(definition)
            .reduce(|sum, next| sum + next)
            .map_or(0, |sum| sum + self.tariff.tool_preamble)
    }
}

fn framing(encoding: Encoding, message: &Message, counter: &mut Counter) -> usize {
    let name = message
        .name
        .as_ref()
        .map_or(0, |name| 1 + counter.count(encoding, name));
    MESSAGE_FRAMING + counter.count(encoding, message.role.as_str()) + name
}

/// Unlike OpenAI, it enlarges a small picture.
fn tavern_image_cost(pixels: Option<(usize, usize)>, quality: &str) -> usize {
    match (pixels, quality) {
        (None, _) | (_, "low") | (Some((..=512, ..=512)), "auto" | "") => TAVERN_IMAGE,
        (Some((width, height)), _) => {
            let scaled = |sides: [f64; 2], by: f64| sides.map(|side| (side * by).round().max(1.0));
            let fitted = scaled(
                [width as f64, height as f64],
                2048.0 / width.min(height).max(1) as f64,
            );
            let tiles = scaled(fitted, 768.0 / fitted[0].min(fitted[1]))
                .map(|side| (side / 512.0).ceil() as usize);
            TAVERN_IMAGE + TAVERN_TILE * tiles[0] * tiles[1]
        }
    }
}
