//! What a model accepts and costs. The catalogue's files and the config's `[models]` all state it with these keys.

use serde::Deserialize;

use super::{MediaKind, TokenizerName};

macro_rules! model_facts {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        /// A fact that is `None` is not known.
        #[derive(Clone, Debug, Default, PartialEq, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct ModelFacts {
            $($(#[$doc])* pub $name: Option<$type>,)*
        }

        impl ModelFacts {
            /// Takes from `other` each fact that is not known yet.
            pub fn fill_from(&mut self, other: &Self) {
                $(if self.$name.is_none() {
                    self.$name.clone_from(&other.$name);
                })*
            }
        }
    };
}

model_facts! {
    /// The name of a model whose facts apply where these say nothing.
    like: String,
    /// The generation whose rules an unlisted name is given.
    family: String,
    /// The generation gets no new models, so an unlisted name is an old one.
    legacy: bool,

    window: usize,
    /// The window holds only the request, and the reply comes on top.
    window_excludes_reply: bool,
    max_output: usize,
    /// For a million tokens.
    input_price: Price,
    output_price: Price,
    /// The day on which it is shut down.
    retires: Day,
    successor: String,
    /// False if only OpenAI's Responses API serves it.
    chat_api: bool,

    samplers: SamplerRule,
    /// What it refuses beside the samplers.
    refuses: Vec<Parameter>,
    verbosity: bool,
    thinking: Thinking,
    /// It thinks even if the request does not ask it to.
    thinks_unasked: bool,
    /// False if Chat Completions takes its tools only while its reasoning effort is `none`.
    tools_while_thinking: bool,
    efforts: Vec<Effort>,
    default_effort: Effort,
    thinking_budget: BudgetRange,

    /// A request may end on the start of its reply.
    prefill: bool,
    /// Anthropic's API takes a system message after the chat has begun.
    system_in_chat: bool,
    /// The kinds that it takes in a chat.
    media: Vec<MediaKind>,
    tokenizer: String,
    /// What to estimate with if its maker has not said which tokenizer it has.
    likely_tokenizer: TokenizerName,
    caching: Caching,
    /// A prefix of fewer tokens is not cached.
    cache_minimum: usize,
}

impl ModelFacts {
    /// Whether it is a reasoning model.
    pub fn thinks(&self) -> bool {
        match self.thinking {
            Some(thinking) => thinking != Thinking::None,
            None => !self.efforts().is_empty(),
        }
    }

    pub fn efforts(&self) -> &[Effort] {
        self.efforts.as_deref().unwrap_or_default()
    }

    /// The least of its efforts that is at least `wanted`, or else its greatest.
    pub fn nearest_effort(&self, wanted: Effort) -> Option<Effort> {
        let efforts = self.efforts().iter().copied();
        let enough = efforts.clone().filter(|effort| *effort >= wanted).min();
        enough.or(efforts.max())
    }

    /// Whether a request that is sent with this reasoning effort may hold the parameter.
    pub fn takes(&self, parameter: Parameter, effort: Option<Effort>) -> bool {
        let refused = self.refuses.as_deref().unwrap_or_default();
        if refused.contains(&parameter) {
            return false;
        }
        if !parameter.is_sampler() {
            return true;
        }

        match self.samplers {
            None | Some(SamplerRule::All | SamplerRule::One) => true,
            Some(SamplerRule::WithoutThinking) => {
                effort.or(self.default_effort) == Some(Effort::None)
            }
            Some(SamplerRule::Ignored | SamplerRule::None) => false,
        }
    }
}

/// How much the catalogue knows of a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ModelListing {
    /// It is listed for this provider, or the config describes it.
    Own,
    /// It is listed for its maker, or for a router, and someone else serves it here.
    Relayed,
    /// At most its family is known.
    #[default]
    Unlisted,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Price(pub f64);

impl TryFrom<f64> for Price {
    type Error = &'static str;

    fn try_from(price: f64) -> Result<Self, Self::Error> {
        if price.is_finite() && price >= 0.0 {
            Ok(Self(price))
        } else {
            Err("a price is a number from 0 up")
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Day(pub jiff::civil::Date);

impl TryFrom<String> for Day {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.parse() {
            Ok(date) => Ok(Self(date)),
            Err(_) => Err("a day is written as \"2027-01-14\""),
        }
    }
}

/// When a model takes the temperature, top P and top K.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SamplerRule {
    All,
    /// The temperature or top P, but not both.
    One,
    /// Only while its reasoning effort is `none`.
    WithoutThinking,
    /// They have no effect, and the vendor has announced that it will refuse them.
    Ignored,
    None,
}

/// A key of a request's body, by OpenAI's name for it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::EnumString, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Parameter {
    Temperature,
    TopP,
    TopK,
    FrequencyPenalty,
    PresencePenalty,
    Stop,
    LogitBias,
    Seed,
    N,
    /// A model that refuses it takes `max_completion_tokens`.
    MaxTokens,
}

impl Parameter {
    pub fn is_sampler(self) -> bool {
        matches!(self, Self::Temperature | Self::TopP | Self::TopK)
    }
}

/// How a model is told how long to think.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Thinking {
    None,
    /// By a number of tokens.
    Budget,
    /// By the name of an effort.
    Effort,
    /// By Anthropic's `adaptive` type, with the name of an effort.
    Adaptive,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    pub fn to_json(self) -> serde_json::Value {
        <&str>::from(self).into()
    }
}

/// The tokens that a model may be told to think for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BudgetRange {
    /// A budget of 0 switches thinking off.
    pub off: bool,
    pub min: usize,
    pub max: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Caching {
    None,
    /// It finds a repeated prefix by itself, and has no marker.
    Automatic,
    /// It does that, and takes markers too.
    Both,
    /// It caches only up to a marker.
    Marked,
}
