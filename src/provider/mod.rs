//! Reshapes assembled messages for one API, keeping their spans, and writes its request body.

mod anthropic;
pub mod caching;
mod costs;
mod facts;
mod gemini;
mod media;
mod novelai;
mod openai;
mod parameters;
pub mod preflight;
mod reshape;
mod target;
mod tokenizers;
mod tools;

pub use openai::included_keys;
pub use target::{settings_in_force, target};
pub use tokenizers::configured;

use serde_json::Value;

use crate::assemble::{Assembly, Message, Target};
use crate::model::{Diagnostic, Preset, Provider, Scene};
use crate::tokens::Counter;

/// Everything that a request is made from.
#[derive(Clone, Copy)]
pub struct RequestInput<'a> {
    pub preset: &'a Preset,
    pub scene: &'a Scene,
    pub target: &'a Target,
    pub assembly: &'a Assembly,
}

/// The messages as the provider gets them.
#[derive(Clone, Default)]
pub struct ProviderRequest {
    pub messages: Vec<Message>,
    /// How many of them, from the start, go in the API's own field for a system prompt.
    pub system: usize,
    /// In the order of the request.
    pub markers: Vec<caching::CacheMarker>,
    /// What NovelAI's fitter did.
    pub fitting: Option<novelai::Fitting>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn shape(
    order: RequestInput,
    messages: Vec<Message>,
    counter: &mut Counter,
) -> ProviderRequest {
    let processed = |mut messages: Vec<Message>| {
        openai::demote_system_messages(order, &mut messages);
        reshape::post_process(order, messages)
    };
    let mut request = match &order.target.provider {
        Provider::Anthropic => anthropic::shape(order, processed(messages)),
        Provider::Gemini => gemini::shape(order, processed(messages)),
        Provider::NovelAi => novelai::shape(order, messages, counter),
        _ => openai::shape(order, processed(messages)),
    };
    caching::place_markers(order, &mut request);
    request.diagnostics.extend(media::problems(order, &request));
    request.diagnostics.extend(tools::problems(order));
    request
}

pub fn body(order: RequestInput, request: &ProviderRequest) -> Value {
    Value::Object(match order.target.provider {
        Provider::Anthropic => anthropic::body(order, request),
        Provider::Gemini => gemini::body(order, request),
        Provider::NovelAi => novelai::body(order, request),
        _ => openai::body(order, request),
    })
}
