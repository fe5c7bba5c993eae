//! Reshapes assembled messages for one API, keeping their spans, and writes its request body.

mod anthropic;
mod costs;
mod facts;
mod gemini;
mod media;
mod openai;
mod parameters;
pub mod preflight;
mod reshape;
mod target;
mod tokenizers;
mod tools;

pub use target::{settings_in_force, target};

use serde_json::Value;

use crate::assemble::{Assembly, Message, Target};
use crate::model::{Diagnostic, Preset, Provider, Scene};

/// Everything that a request is made from.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub preset: &'a Preset,
    pub scene: &'a Scene,
    pub target: &'a Target,
    pub assembly: &'a Assembly,
}

/// The messages as the provider gets them.
#[derive(Default)]
pub struct Request {
    pub messages: Vec<Message>,
    /// How many of them, from the start, go in the API's own field for a system prompt.
    pub system: usize,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn shape(order: Order, mut messages: Vec<Message>) -> Request {
    openai::demote_system_messages(order, &mut messages);
    let messages = reshape::post_process(order, messages);
    let mut request = match &order.target.provider {
        Provider::Anthropic => anthropic::shape(order, messages),
        Provider::Gemini => gemini::shape(order, messages),
        _ => openai::shape(order, messages),
    };
    request.diagnostics.extend(media::problems(order, &request));
    request.diagnostics.extend(tools::problems(order));
    request
}

pub fn body(order: Order, request: &Request) -> Value {
    Value::Object(match order.target.provider {
        Provider::Anthropic => anthropic::body(order, request),
        Provider::Gemini => gemini::body(order, request),
        _ => openai::body(order, request),
    })
}
