//! The columns of the table of providers.

use super::call::ApiAccess;
use super::facts::ByModel;
use super::shape::Shape;
use crate::model::{Caching, MediaKind};
use crate::tokens::Encoding;

/// One provider.
pub struct ProviderSpec {
    /// Its name in presets and for `--provider`.
    pub name: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    pub access: ApiAccess,
    pub shape: &'static dyn Shape,
    /// Its bodies have been compared with real ones. Otherwise each request carries a warning.
    pub is_verified: bool,

    /// What SillyTavern does when this provider is its source.
    pub tavern: TavernSource,

    /// The kinds of media in a chat that are sent.
    pub chat_media: ByModel<&'static [MediaKind]>,
    /// How the MIME types start that the API takes as parts of their own, from the vendor's documents.
    pub attachable: ByModel<&'static [&'static str]>,
    /// It is sent the tool calls that a chat stores.
    pub takes_tool_calls: bool,
    /// How it caches, where the catalogue does not say so for the model. `None` if its cache is not known.
    pub caching: Option<Caching>,
    /// What the API refuses, if that is known.
    pub rules: Option<ApiRules>,
}

/// The limits and defaults that SillyTavern has for one source.
pub struct TavernSource {
    /// The model that a fresh install selects.
    pub default_model: Option<&'static str>,
    /// The largest context size, unless that is unlocked.
    pub windows: ByModel<usize>,
    /// Where the temperature slider ends.
    pub max_temperature: ByModel<f64>,
    /// The tokenizer file that it counts with, by the model's name in lower case.
    pub tokenizers: ByModel<&'static str>,
    /// It counts with cl100k for a model that has no other tokenizer.
    pub falls_back_to_cl100k: bool,
    /// The models for which it has another of OpenAI's encodings than cl100k.
    pub encodings: ByModel<Encoding>,
    /// The kinds of media that it sends, where those are fewer than the row's `chat_media`.
    pub media: Option<ByModel<&'static [MediaKind]>>,
    /// What it sends only if the provider's list of models says that the model takes it.
    pub listed: &'static [Listed],
    /// It has the source's settings, and refuses to use it.
    pub is_switched_off: bool,
    /// `config.yaml` can have it add a random `user` to each request.
    pub can_draw_user_id: bool,
}

/// Something that SillyTavern asks the provider about. No answer is at hand here, so it is left out with a notice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    Images,
    ToolCalls,
    Effort,
    /// The family of the tokenizer that cuts the history. Without it, the cut is an estimate.
    Tokenizer,
}

/// What an API accepts, from its vendor's request types and error messages.
#[derive(Clone, Copy)]
pub struct ApiRules {
    /// The roles that it takes beside system, user and assistant.
    pub extra_roles: &'static [&'static str],
    pub max_temperature: f64,
    pub tool_names: ToolNameRule,
    pub tool_schemas: Option<SchemaRule>,
    /// In megabytes.
    pub max_request_size: usize,
    /// In megabytes of base64, by how the MIME type starts.
    pub max_part_sizes: &'static [(&'static str, usize)],
    pub takes_media_only_from_user: bool,
    /// It refuses a text or a stop string that is only white space, and a prefill that ends in some.
    pub refuses_white_space: bool,
    pub refuses_half_characters: bool,
    /// It refuses a thinking budget that is not below the reply limit.
    pub needs_room_after_thinking: bool,
}

/// What an API asks of a tool's schema beyond JSON Schema.
#[derive(Clone, Copy)]
pub enum SchemaRule {
    ArraysHaveItems,
    NoAlternativesAtRoot,
}

/// What a tool's name may be.
#[derive(Clone, Copy)]
pub struct ToolNameRule {
    pub longest: usize,
    /// The characters that it may hold beside ASCII letters and digits.
    pub marks: &'static str,
    /// It must start with a letter or `_`.
    pub is_identifier: bool,
}
