//! The keys that a Chat Completions body may hold. A provider's row lists the ones that it takes.

use serde_json::{Value, json};

use super::{logit_bias, openrouter};
use crate::model::{Effort, Generation, Setting, SettingValue};
use crate::provider::facts::{self, ByModel, Efforts, Models};
use crate::provider::json::{JsonObject, object, put, unless_empty};
use crate::provider::{RequestInput, tools};

/// SillyTavern draws a seed below this.
const DRAWN_SEEDS: u64 = 100_000_000;

/// How the body names the model.
#[derive(Clone, Copy)]
pub enum ModelKey {
    Plain,
    /// The address names it, and the body does not.
    InUrl,
    /// This name leaves the choice to the user's account, and is not sent.
    Unless(&'static str),
    /// Web search is asked for by adding this to the name.
    WithSearchSuffix(&'static str),
}

impl ModelKey {
    pub(super) fn value(self, input: RequestInput) -> Option<Value> {
        let name = &input.target.model;
        match self {
            Self::InUrl => None,
            Self::Unless(unsent) if name == unsent => None,
            Self::WithSearchSuffix(suffix)
                if input.flag(Setting::WebSearch) && !name.ends_with(suffix) =>
            {
                Some(format!("{name}{suffix}").into())
            }
            _ => input.model(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum BodyKey {
    /// A setting, sent as it is set.
    Plain(&'static str, Setting),
    /// A number that the API refuses at 0, and what is sent for that.
    NonZero(&'static str, Setting, f64),
    /// A number, held between the least and the most that the API takes.
    Clamped(&'static str, Setting, f64, f64),
    /// A number that is left out unless it is above 0, and the most that the API takes.
    Positive(&'static str, Setting, f64),
    /// `max_tokens`, and the most that some models take.
    ReplyLimit(ByModel<f64>),
    /// A fixed value that SillyTavern sends, and other presets do not.
    TavernFlag(&'static str, bool),
    /// A fixed text that SillyTavern sends to these models.
    TavernText(&'static str, &'static str, Models),
    /// An empty list that SillyTavern sends.
    TavernEmptyList(&'static str),
    /// A key that the API takes, and SillyTavern does not send.
    BeyondTavern(&'static BodyKey),
    /// The seed, unless it is negative.
    Seed(&'static str),
    /// `seed`, which SillyTavern draws by chance if none is set.
    SeedOrDrawn,
    /// `stop`.
    Stop { at_most: usize },
    /// At most this many stop strings, which SillyTavern sends even as an empty list.
    StopList(&'static str, usize),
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
    /// `web_search`.
    WebSearch,
    /// NanoGPT's `billing_mode`.
    BillingMode,
    /// OpenRouter's routing, transforms and plugins.
    OpenRouter,
}

impl BodyKey {
    pub(super) fn write(self, input: RequestInput, body: &mut JsonObject) {
        let is_taverns = input.preset.quirks().sends_default_fields;
        let number = |setting| input.target.settings.number(setting);
        match self {
            Self::Plain(key, setting) => put(body, key, input.value(setting)),
            Self::NonZero(key, setting, for_zero) => {
                if number(setting) == Some(0.0) {
                    put(body, key, json!(for_zero));
                } else {
                    put(body, key, input.value(setting));
                }
            }
            Self::Clamped(key, setting, min, max) => {
                put(body, key, clamped(input, setting, min, max))
            }
            Self::Positive(key, setting, max) => {
                if number(setting).is_some_and(|number| number > 0.0) {
                    put(body, key, clamped(input, setting, 0.0, max));
                }
            }
            Self::ReplyLimit(limits) => {
                let max = input.for_model(limits).unwrap_or(f64::MAX);
                put(
                    body,
                    "max_tokens",
                    clamped(input, Setting::MaxOutput, 0.0, max),
                );
            }
            Self::TavernFlag(key, value) if is_taverns => put(body, key, json!(value)),
            Self::TavernText(key, text, models) if is_taverns && input.model_is(models) => {
                put(body, key, json!(text))
            }
            Self::TavernEmptyList(key) if is_taverns => put(body, key, json!([])),
            Self::TavernFlag(..) | Self::TavernText(..) | Self::TavernEmptyList(_) => {}
            Self::SeedOrDrawn => match input.seed() {
                None if is_taverns => put(body, "seed", json!(input.scene.seed % DRAWN_SEEDS)),
                seed => put(body, "seed", seed),
            },
            Self::StopList(key, at_most) => match input.stops(at_most) {
                None if is_taverns => put(body, key, json!([])),
                stops => put(body, key, stops),
            },
            Self::BeyondTavern(key) if !is_taverns => key.write(input, body),
            Self::BeyondTavern(_) => {}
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
            Self::WebSearch if input.flag(Setting::WebSearch) => {
                put(body, "web_search", json!(true))
            }
            Self::BillingMode if input.flag(Setting::PayAsYouGo) => {
                put(body, "billing_mode", json!("paygo"))
            }
            Self::WebSearch | Self::BillingMode => {}
            Self::OpenRouter => body.extend(openrouter::members(input)),
        }
    }
}

/// A value within the range is sent as it is written.
fn clamped(input: RequestInput, setting: Setting, min: f64, max: f64) -> Option<Value> {
    let number = input.target.settings.number(setting)?;
    if (min..=max).contains(&number) {
        input.value(setting)
    } else {
        Some(SettingValue::Number(number.clamp(min, max)).to_json())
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
    /// `reasoning_effort`, for a model whose efforts the catalogue lists. SillyTavern sends none.
    ListedEffort,
    /// `thinking` to switch it on or off, and `reasoning_effort` by these names.
    ThinkingSwitch(Efforts),
    /// `thinking` alone.
    Thinking,
    /// `reasoning_effort`, for the models that have names here.
    EffortFor(ByModel<Efforts>),
    /// `reasoning_effort`, unless the access is anonymous.
    EffortUnlessAnonymous(Efforts),
    /// `effort` inside `reasoning`.
    Nested(Efforts),
    /// That too, with whether to return the reasoning.
    OpenRouter,
}

impl ReasoningKeys {
    pub(super) fn members(self, input: RequestInput) -> JsonObject {
        let mut members = JsonObject::new();
        let is_unlisted = input.preset.quirks().sends_default_fields
            && !input.model_is(facts::TAVERN_SENDS_EFFORT);
        let takes_effort = !(input.preset.quirks().sends_default_fields
            && input.model_is(facts::TAKES_NO_SAMPLERS_ANYWHERE));

        let is_listed = input
            .catalogue()
            .is_some_and(|facts| facts.efforts.is_some());

        let names = match self {
            Self::Effort(_) | Self::PlainEffort(_) | Self::EffortFor(_) | Self::ListedEffort
                if is_listed =>
            {
                let effort = input.listed_effort().map(Effort::to_json);
                put(&mut members, "reasoning_effort", effort);
                None
            }
            Self::None | Self::ListedEffort => None,
            Self::Thinking => {
                put(&mut members, "thinking", thinking(input));
                None
            }
            Self::OpenRouter => {
                put(
                    &mut members,
                    "reasoning",
                    openrouter::reasoning(input, takes_effort),
                );
                None
            }
            _ if !takes_effort => None,
            Self::Nested(names) => {
                let reasoning = object([("effort", input.effort_in(names))]);
                if !reasoning.is_empty() || input.preset.quirks().sends_default_fields {
                    put(&mut members, "reasoning", json!(reasoning));
                }
                None
            }
            Self::EffortFor(table) => input.for_model(table),
            Self::EffortUnlessAnonymous(names) => match input.choice(Setting::Access) {
                Some("anonymous") => None,
                _ => Some(names),
            },
            Self::Effort(_) | Self::PlainEffort(_) if is_unlisted => None,
            Self::Effort(table) => input.for_model(table).flatten(),
            Self::PlainEffort(table) => match input.for_model(table) {
                Some(Some(_)) => input.for_model(facts::CUSTOM_SERVER_EFFORTS),
                _ => None,
            },
            Self::ThinkingSwitch(names) => {
                let thinks = input.flag(Setting::ShowThoughts);
                put(&mut members, "thinking", thinking(input));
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

fn thinking(input: RequestInput) -> Option<Value> {
    input.value(Setting::ShowThoughts)?;
    let state = if input.flag(Setting::ShowThoughts) {
        "enabled"
    } else {
        "disabled"
    };
    Some(json!({ "type": state }))
}
