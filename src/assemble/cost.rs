//! What messages, media and tools cost in tokens, by the provider's rules or by SillyTavern's.

use serde_json::json;

use super::{Content, Message, MessagePart, MessageRole, Target};
use crate::model::{Media, MediaKind, Setting, Source, Text};
use crate::tokens::{Counter, Encoding, ImageRule, Margin};

/// The tokens that open the model's reply.
const REPLY_FRAMING: usize = 3;
const MESSAGE_FRAMING: usize = 3;
const TOOL_FRAMING: usize = 3;
/// What SillyTavern takes an unknown length to be, in seconds.
const UNKNOWN_AUDIO: usize = 300;
const UNKNOWN_VIDEO: usize = 40;
const UNKNOWN_PIXELS: (usize, usize) = (1024, 1024);
const TAVERN_IMAGE: usize = 85;
const TAVERN_TILE: usize = 170;

/// The tokens that a chat template puts around the texts.
#[derive(Clone, Copy, Debug)]
pub struct Framing {
    /// Without these, a message costs as it does at OpenAI: its role and 3 more.
    pub roles: Option<RoleFraming>,
    /// What opens the request and the reply.
    pub request: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct RoleFraming {
    pub system: usize,
    pub user: usize,
    pub assistant: usize,
}

impl Framing {
    pub const OPENAI: Self = Self {
        roles: None,
        request: REPLY_FRAMING,
    };

    fn of(self, message: &Message, encoding: Encoding, counter: &mut Counter) -> usize {
        let mut cost = match (self.roles, &message.role) {
            (None, role) => MESSAGE_FRAMING + counter.count(encoding, role.as_str()),
            (Some(roles), MessageRole::System) => roles.system,
            (Some(roles), MessageRole::Assistant) => roles.assistant,
            (Some(roles), _) => roles.user,
        };
        if let Some(name) = &message.name {
            cost += 1 + counter.count(encoding, name);
        }
        cost
    }
}

/// What the model charges for things that are not text.
#[derive(Clone, Copy, Debug)]
pub struct TokenCosts {
    pub image: ImageRule,
    pub image_is_exact: bool,
    /// For a page of a PDF.
    pub page: usize,
    pub per_second: TokensPerSecond,
    /// What the provider adds to a request that has tools.
    pub tool_preamble: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct TokensPerSecond {
    pub audio: usize,
    pub video: usize,
}

impl TokensPerSecond {
    /// The rates before Gemini 3, which SillyTavern uses for every model.
    pub const EARLY_GEMINI: Self = Self {
        audio: 32,
        video: 263,
    };
}

/// How messages are measured when the history is cut to the window.
#[derive(Clone, Copy, Debug)]
pub struct CutMeasure {
    pub formula: CostFormula,
    pub encoding: Encoding,
    pub margin: Margin,
}

impl CutMeasure {
    /// SillyTavern measures lore against its budget as a request of one message with no role.
    pub fn lore_framing(self) -> usize {
        match self.formula {
            CostFormula::TavernJoined { .. } => 0,
            _ => MESSAGE_FRAMING + REPLY_FRAMING,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostFormula {
    /// As the provider counts the request.
    Request,
    /// SillyTavern's for OpenAI's tokenizers: one token more than the provider charges.
    TavernFields,
    /// SillyTavern's for other tokenizers: the role, content and name as one text.
    TavernJoined { discount: usize },
}

impl Target {
    pub fn reply_framing(&self) -> usize {
        if self.api.is_text_completion {
            0
        } else {
            self.framing.request
        }
    }

    /// What the reply's framing takes from the window when history is cut.
    pub fn reply_cost(&self) -> usize {
        match self.cutting.formula {
            CostFormula::Request => self.framing.request,
            _ => REPLY_FRAMING,
        }
    }

    /// What a message costs beside its content.
    pub fn framing(&self, message: &Message, counter: &mut Counter) -> usize {
        if self.api.is_text_completion {
            0
        } else {
            self.framing.of(message, self.encoding, counter)
        }
    }

    /// What a message takes from the window when history is cut.
    pub fn cost(&self, message: &Message, counter: &mut Counter) -> usize {
        let CutMeasure {
            formula, encoding, ..
        } = self.cutting;
        if formula != CostFormula::Request && message.has_tool_parts() {
            return self.cost(&as_tavern_counts_tools(message), counter);
        }
        let mut parts = &message.parts[..];

        let mut cost = match formula {
            CostFormula::Request => self.framing.of(message, encoding, counter),
            CostFormula::TavernFields => Framing::OPENAI.of(message, encoding, counter) + 1,
            CostFormula::TavernJoined { discount } => {
                // The leading text is counted here, along with the role and the name.
                if !message.leading_text().is_empty() {
                    parts = &parts[1..];
                }
                let mut fields = vec![message.role.as_str(), message.leading_text()];
                fields.extend(message.name.as_deref());
                let joined = counter.count(encoding, &fields.join("\n\n"));
                joined.saturating_sub(discount)
            }
        };

        for part in parts {
            cost += tool_framing(encoding, part, counter);
            cost += match &part.content {
                Content::Text(text) => counter.count(encoding, text),
                Content::Media(media, _) if formula == CostFormula::Request => {
                    self.media_cost(media, counter)
                }
                Content::Media(media, _) => self.tavern_media_cost(media, counter),
            };
        }
        cost
    }

    pub fn media_cost(&self, media: &Media, counter: &mut Counter) -> usize {
        self.media_cost_at(self.costs.per_second, media, counter)
    }

    fn tavern_media_cost(&self, media: &Media, counter: &mut Counter) -> usize {
        if media.kind == MediaKind::Image {
            tavern_image_cost(media.pixels, self.settings.text(Setting::ImageQuality))
        } else {
            self.media_cost_at(TokensPerSecond::EARLY_GEMINI, media, counter)
        }
    }

    fn media_cost_at(&self, rates: TokensPerSecond, media: &Media, counter: &mut Counter) -> usize {
        if let Some(text) = &media.text {
            return counter.count(self.encoding, text);
        }
        match media.kind {
            MediaKind::Image => {
                let pixels = media.pixels.unwrap_or(UNKNOWN_PIXELS);
                let detail = self.settings.text(Setting::ImageQuality);
                self.costs.image.cost(pixels, detail)
            }
            MediaKind::Document => self.costs.page * media.pages.unwrap_or(1),
            MediaKind::Audio => rates.audio * media.seconds.unwrap_or(UNKNOWN_AUDIO),
            MediaKind::Video => rates.video * media.seconds.unwrap_or(UNKNOWN_VIDEO),
        }
    }

    pub fn costs_exactly(&self, media: &Media) -> bool {
        media.kind == MediaKind::Image && media.pixels.is_some() && self.costs.image_is_exact
    }

    /// Always an estimate: no provider says how it writes definitions into the prompt.
    pub fn tools_cost(&self, counter: &mut Counter) -> usize {
        if self.tools.is_empty() {
            return 0;
        }

        let mut cost = self.costs.tool_preamble;
        for tool in self.tools.iter() {
            let definition = json!({
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
            });
            cost += counter.count(self.encoding, &definition.to_string());
        }
        cost
    }
}

/// What a tool call or its result costs beside its text. It is an estimate: no provider says how it writes them.
pub fn tool_framing(encoding: Encoding, part: &MessagePart, counter: &mut Counter) -> usize {
    match &part.tool {
        Some(tool) => TOOL_FRAMING + counter.count(encoding, &tool.name),
        None => 0,
    }
}

/// SillyTavern counts a result as its text, and calls as the JSON of their list.
fn as_tavern_counts_tools(message: &Message) -> Message {
    let mut calls = Vec::new();
    let mut text = Text::default();
    for part in &message.parts {
        if let Some(mut call) = part.function_call() {
            if let Some(signature) = &part.signature {
                call["signature"] = signature.as_str().into();
            }
            calls.push(call);
        } else if let Some((_, result)) = part.tool_text() {
            text.append(result);
        }
    }

    if !calls.is_empty() {
        text = Text::new(&json!(calls).to_string(), Source::Placeholder);
    }
    Message::new(message.role.clone(), text)
}

/// SillyTavern counts tiles as OpenAI does, except that it enlarges a small picture.
fn tavern_image_cost(pixels: Option<(usize, usize)>, quality: &str) -> usize {
    let Some((width, height)) = pixels else {
        return TAVERN_IMAGE;
    };
    let is_small = width <= 512 && height <= 512;
    if quality == "low" || (is_small && matches!(quality, "auto" | "")) {
        return TAVERN_IMAGE;
    }

    let sides = with_shorter_side([width as f64, height as f64], 2048.0);
    let sides = with_shorter_side(sides, 768.0);
    let [across, down] = sides.map(|side| (side / 512.0).ceil() as usize);
    TAVERN_IMAGE + TAVERN_TILE * across * down
}

/// Scales a picture to whole pixels, so that its shorter side has this length.
fn with_shorter_side(sides: [f64; 2], length: f64) -> [f64; 2] {
    let factor = length / sides[0].min(sides[1]).max(1.0);
    sides.map(|side| (side * factor).round().max(1.0))
}

/// The most that a missing tokenizer is likely to make of texts for which its stand-in counted `estimate` tokens.
///
/// SillyTavern's older vocabularies take up to half as many again for English and code, and in other scripts up to a
/// token more for each character.
pub fn highest_likely_count<'a>(
    estimate: usize,
    texts: impl IntoIterator<Item = &'a str>,
) -> usize {
    let mut extra_bytes = 0;
    for text in texts {
        extra_bytes += text.len() - text.chars().count();
    }
    estimate + estimate / 2 + extra_bytes / 2
}
