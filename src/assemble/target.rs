//! What assembly needs to know of the provider and the model. `provider::target` fills it in.

use std::sync::Arc;

use super::{CutMeasure, Framing, TokenCosts};
use crate::model::{MediaKind, ModelFacts, ModelListing, Provider, Settings, Tool};
use crate::tokens::{Encoding, Margin};

#[derive(Clone, Debug)]
pub struct Target {
    pub provider: Provider,
    pub api: ApiFeatures,
    pub model: String,
    /// What the catalogue says of the model.
    pub facts: ModelFacts,
    pub listing: ModelListing,
    /// The preset's settings, with every default filled in.
    pub settings: Settings,

    pub window: Option<usize>,
    /// The reply limit.
    pub reserved: usize,
    /// History is cut here, whether or not it then fits.
    pub held_cut: Option<HistoryCut>,

    /// What counts the tokens that are shown as used.
    pub encoding: Encoding,
    /// That encoding is the model's own.
    pub counts_exactly: bool,
    /// What a limit keeps free because the counts are estimates.
    pub margin: Margin,
    pub framing: Framing,
    pub cutting: CutMeasure,
    /// History is cut with the encoding that the preset's home program would use.
    pub cuts_exactly: bool,
    /// Each tokenizer file that was wanted and did not load, with the cause.
    pub tokenizer_faults: Vec<String>,
    pub costs: TokenCosts,

    /// The kinds of media in the chat that are sent.
    pub media: Vec<MediaKind>,
    /// How the MIME types start that a preset may attach. A text file of another type is written into its message.
    pub attachable: &'static [&'static str],
    /// The tools that are sent: none while function calling is off.
    pub tools: Arc<Vec<Tool>>,
    /// The tool calls that the chat stores are sent, with their results.
    pub sends_tool_calls: bool,
}

impl Target {
    /// What to call the model in a message.
    pub fn model_or_provider(&self) -> &str {
        if self.model.is_empty() {
            self.provider.as_str()
        } else {
            &self.model
        }
    }
}

/// What the provider's API can do. Code outside `provider` asks this, and never for a provider's name.
#[derive(Clone, Copy, Debug, Default)]
pub struct ApiFeatures {
    /// It takes one prompt string in place of messages, and that is fitted to the window after assembly.
    pub is_text_completion: bool,
    /// The prefill settings apply.
    pub takes_prefill: bool,
    /// When a reply is continued by prefill, the prefill setting goes before it.
    pub prefills_continued_message: bool,
    /// The preset may add keys to the body and remove others.
    pub takes_body_edits: bool,
    /// It has a search tool of its own.
    pub has_web_search: bool,
}

/// Where the window ended the history, before any stride.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HistoryCut {
    /// The oldest of the chat's visible messages that fits.
    pub first_line: usize,
    /// What did not fit was a prompt placed before that message.
    pub is_at_prompt: bool,
    /// How many exchanges were dropped from a text completion.
    pub exchanges: usize,
}
