//! The keys that a Chat Completions body may hold. A provider's row lists the ones that it takes.

use serde_json::{Value, json};

use super::logit_bias;
use crate::model::{Generation, Setting};
use crate::provider::facts::{self, ByModel, Efforts};
use crate::provider::json::{JsonObject, put, unless_empty};
use crate::provider::{RequestInput, tools};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodyKey {
    /// A setting, sent as it is set.
    Plain(&'static str, Setting),
    /// A number that the API refuses at 0, for which a tiny one is sent.
    NonZero(&'static str, Setting),
    /// A fixed value that SillyTavern sends, and other presets do not.
    TavernFlag(&'static str, bool),
    /// The seed, unless it is negative.
    Seed(&'static str),
    /// `stop`.
    Stop { at_most: usize },
    /// `stream`.
    Stream,
    /// `tools`.
    Tools,
    /// `logprobs` and `top_logprobs`, if SillyTavern is set to ask for them.
    Logprobs,
    /// `n`.
    Replies,
    /// `logit_bias`.
    LogitBias,
}

impl BodyKey {
    pub(super) fn write(self, input: RequestInput, body: &mut JsonObject) {
        match self {
            Self::Plain(key, setting) => put(body, key, input.value(setting)),
            Self::NonZero(key, setting) => {
                if input.target.settings.number(setting) == Some(0.0) {
                    put(body, key, json!(f64::EPSILON));
                } else {
                    put(body, key, input.value(setting));
                }
            }
            Self::TavernFlag(key, value) => {
                if input.preset.quirks().sends_default_fields {
                    put(body, key, json!(value));
                }
            }
            Self::Seed(key) => put(body, key, input.seed()),
            Self::Stop { at_most } => put(body, "stop", input.stops(at_most)),
            Self::Stream => put(body, "stream", input.stream()),
            Self::Tools => put(body, "tools", functions(input)),
            Self::Logprobs => {
                if input.preset.quirks().profile_request_options
                    && input.scene.profile.request_logprobs
                {
                    put(body, "logprobs", json!(true));
                    put(body, "top_logprobs", json!(5));
                }
            }
            Self::Replies => put(body, "n", replies(input)),
            Self::LogitBias => put(body, "logit_bias", logit_bias::value(input)),
        }
    }
}

fn functions(input: RequestInput) -> Option<Value> {
    let mut functions = Vec::new();
    for tool in input.target.tools.iter() {
        let definition = tools::definition(tool, "parameters");
        functions.push(json!({ "type": "function", "function": definition }));
    }
    unless_empty(functions)
}

/// Several replies are asked for only where they can become swipes.
fn replies(input: RequestInput) -> Option<Value> {
    match input.assembly.generation {
        Generation::Normal | Generation::Swipe | Generation::Regenerate => {
            input.value_if(Setting::Replies, |count| count > 1.0)
        }
        _ => None,
    }
}

/// How an API is told how long to think.
#[derive(Clone, Copy)]
pub enum ReasoningKeys {
    None,
    /// `reasoning_effort`, by each model's own names.
    Effort(ByModel<Option<Efforts>>),
    /// `reasoning_effort` as a custom server is sent it, for each model that has names here.
    PlainEffort(ByModel<Option<Efforts>>),
    /// `thinking` to switch it on or off, and `reasoning_effort` by these names.
    ThinkingSwitch(Efforts),
}

impl ReasoningKeys {
    pub(super) fn members(self, input: RequestInput) -> JsonObject {
        let mut members = JsonObject::new();
        let is_unlisted = input.preset.quirks().sends_default_fields
            && !input.model_is(facts::TAVERN_SENDS_EFFORT);
        let names = match self {
            Self::None => None,
            Self::Effort(_) | Self::PlainEffort(_) if is_unlisted => None,
            Self::Effort(table) => input.for_model(table).flatten(),
            Self::PlainEffort(table) => match input.for_model(table) {
                Some(Some(_)) => input.for_model(facts::CUSTOM_SERVER_EFFORTS),
                _ => None,
            },
            Self::ThinkingSwitch(names) => {
                let thinks = input.flag(Setting::ShowThoughts);
                if input.value(Setting::ShowThoughts).is_some() {
                    let state = if thinks { "enabled" } else { "disabled" };
                    put(&mut members, "thinking", json!({ "type": state }));
                }
                // SillyTavern sends no effort while thinking is off.
                if thinks || !input.preset.quirks().sends_default_fields {
                    Some(names)
                } else {
                    None
                }
            }
        };

        if let Some(names) = names {
            put(&mut members, "reasoning_effort", input.effort_in(names));
        }
        members
    }
}
