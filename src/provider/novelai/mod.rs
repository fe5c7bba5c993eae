//! NovelAI's four text models, which take one flat prompt and only some kinds of text.

mod fitter;
mod layout;
mod models;
mod sources;

pub use fitter::Fitting;

use serde_json::Value;

use super::parameters::{Object, object};
use super::{ProviderRequest, RequestInput};
use crate::assemble::{Message, MessageRole, Reason, Target};
use crate::model::{Diagnostic, Generation, ProblemCode, Quirks, Scene, Setting, SettingValue};
use crate::tokens::{Counter, Encoding};
use models::{Layout, MODELS, Model};

const TOP_TIER: usize = 3;
const SEPARATOR_STOPS: [&str; 2] = ["\n---\n", "\n***\n"];
const GLM_STOPS: [&str; 4] = ["<|user|>", "<|observation|>", "<|system|>", "</think>"];
/// Llama 3 has single tokens for these with a line break after them, so a stop must be listed behind each.
const STOP_PREFIXES: [&str; 12] = [
    ".", "!", "?", "*", "\"", "_", "...", ".\"", "?\"", "!\"", ".*", ")",
];
const MAX_STOP_SEQUENCES: usize = 1024;

/// An unknown name is an error, beside which the first model's layout is shown.
fn model(target: &Target) -> &'static Model {
    MODELS
        .iter()
        .find(|model| model.name == target.model)
        .unwrap_or(&MODELS[0])
}

fn tier(target: &Target) -> usize {
    target
        .settings
        .number(Setting::Tier)
        .map_or(TOP_TIER, |tier| tier as usize)
}

fn allowance(target: &Target) -> Option<usize> {
    *model(target).windows.get(tier(target).checked_sub(1)?)?
}

/// Gives the target the model's limits, and switches off what only a list of messages has.
pub fn adapt(target: &mut Target, scene: &Scene, quirks: Quirks) {
    let model = model(target);
    let allowed = allowance(target).or(model.windows[TOP_TIER - 1]);
    // A SillyTavern preset's context size was chosen for another provider.
    let own = target
        .window
        .filter(|_| !quirks.ignores_context_for_novelai);
    target.window = scene
        .connection
        .context
        .or(own.into_iter().chain(allowed).min());
    let wanted = target
        .settings
        .number(Setting::MaxOutput)
        .map_or(model.usual_reply, |limit| limit as usize);
    target.reserved = wanted
        .min(model.longest_reply.or(target.window).unwrap_or(wanted))
        .max(1);
    target.tools = Default::default();
    target.settings.set(Setting::Squash, None);
    target
        .settings
        .set(Setting::ContinuePrefill, Some(SettingValue::Flag(true)));
}

pub fn shape(
    order: RequestInput,
    messages: Vec<Message>,
    counter: &mut Counter,
) -> ProviderRequest {
    let sources = sources::sort(order, messages);
    let (prompt, fitting) = fitter::fit(order, sources, counter);
    let diagnostics = problems(order, &fitting);
    let messages = vec![Message::new(
        MessageRole::Other("prompt".to_owned()),
        prompt,
    )];
    ProviderRequest {
        messages,
        diagnostics,
        fitting: Some(fitting),
        ..ProviderRequest::default()
    }
}

fn problems(order: RequestInput, fitting: &Fitting) -> Vec<Diagnostic> {
    let (target, model) = (order.target, model(order.target));
    if model.name != target.model {
        let (name, known) = (&target.model, MODELS.map(|model| model.name).join(", "));
        return vec![Diagnostic::new(
            ProblemCode::UnknownModel,
            format!("NovelAI has no model \"{name}\"; choose one of {known}"),
        )];
    }
    let Model {
        name, tokenizer, ..
    } = model;
    let mut problems = Vec::new();
    if !(matches!(target.encoding, Encoding::File(_)) && target.counts_exactly)
        && target.tokenizer_faults.is_empty()
    {
        let message = format!(
            "{name} is fitted by its own tokenizer, {tokenizer}, and never by an estimate; give that file with \
             --tokenizer FILE, or as tokenizer = \"FILE\" under [models.\"{name}\"] in config.toml"
        );
        problems.push(Diagnostic::new(ProblemCode::NoTokenizer, message));
    }
    if allowance(target).is_none() {
        let tiers: Vec<String> = (1..)
            .zip(model.windows)
            .filter_map(|(tier, window)| window.map(|_| format!("{tier}")))
            .collect();
        let message = format!(
            "{name} is not offered at tier {}; set the tier to {}",
            tier(target),
            tiers.join(" or ")
        );
        problems.push(Diagnostic::new(ProblemCode::UnknownModel, message));
    }
    if let Some(over) = fitting.overflow {
        let message = format!(
            "the characters, the first example and the last two exchanges are {over} tokens over the window ({}); \
             shorten them",
            fitting.window
        );
        problems.push(Diagnostic::new(ProblemCode::OverWindow, message));
    }
    if !fitting.excluded.is_empty() {
        let message = format!(
            "NovelAI takes only characters, memories, examples and the chat (texts left out: {}; `snapshot` lists \
             them); the category \"memories\" or \"participants\" lets an item in",
            fitting.excluded.len()
        );
        problems.push(Diagnostic::new(ProblemCode::NotAdmitted, message));
    }
    problems
}

/// In whose name the model writes.
fn speaker<'a>(order: RequestInput<'a>) -> &'a str {
    if order.assembly.generation == Generation::Impersonate {
        order.scene.user()
    } else {
        order.scene.character()
    }
}

fn stops(order: RequestInput) -> Vec<String> {
    let (scene, model) = (order.scene, model(order.target));
    let spoken = scene
        .chat
        .messages
        .iter()
        .zip(&order.assembly.ledger.chat)
        .filter(|(_, reason)| matches!(reason, Reason::Sent | Reason::NoRoom));
    let names = ["User", "Assistant", "System", scene.user()]
        .into_iter()
        .chain(scene.characters.cards.iter().map(|card| &*card.name))
        .chain(spoken.map(|(message, _)| &*message.name))
        .filter(|name| {
            !name.is_empty() && *name != speaker(order) && !scene.privacy.leaves_out(name)
        });
    let markers = if model.layout == Layout::Story {
        &[]
    } else {
        &GLM_STOPS[..]
    };
    let mut stops: Vec<String> = SEPARATOR_STOPS
        .into_iter()
        .map(str::to_owned)
        .chain(names.flat_map(|name| [format!("\n{name}:"), format!("\n{name}：")]))
        .chain(markers.iter().map(|&marker| marker.to_owned()))
        .chain(order.assembly.stop_strings.iter().cloned())
        .collect();
    let mut seen = rustc_hash::FxHashSet::default();
    stops.retain(|stop| !stop.is_empty() && seen.insert(stop.clone()));
    stops
}

fn stop_sequences(order: RequestInput) -> Value {
    let spellings = |stop: String| {
        let is_repeated = model(order.target).joins_line_breaks && stop.starts_with('\n');
        let prefixes = if is_repeated { &STOP_PREFIXES[..] } else { &[] };
        [""].iter()
            .chain(prefixes)
            .map(move |prefix| format!("{prefix}{stop}"))
    };
    let stops = stops(order)
        .into_iter()
        .flat_map(spellings)
        .take(MAX_STOP_SEQUENCES);
    stops
        .map(|stop| Value::from(order.target.encoding.ids(&stop)))
        .collect()
}

pub fn body(order: RequestInput, request: &ProviderRequest) -> Object {
    let prompt = request
        .messages
        .first()
        .map(|message| message.leading_text().into());
    let cap = request
        .fitting
        .as_ref()
        .map(|fitting| fitting.output_cap.into());
    let samplers = object([
        ("temperature", order.value(Setting::Temperature)),
        ("top_p", order.value(Setting::TopP)),
        ("top_k", order.value(Setting::TopK)),
    ]);
    let (frequency, presence) = (
        order.value(Setting::FrequencyPenalty),
        order.value(Setting::PresencePenalty),
    );
    if model(order.target).layout != Layout::Story {
        let mut body = object([
            ("model", order.model()),
            ("prompt", prompt),
            ("stream", order.stream()),
            ("max_tokens", cap),
        ]);
        body.extend(samplers);
        body.extend(object([
            ("frequency_penalty", frequency),
            ("presence_penalty", presence),
            ("stop", Some(stops(order).into())),
        ]));
        return body;
    }
    let mut parameters = object([("max_length", cap), ("min_length", Some(1.into()))]);
    parameters.extend(samplers);
    parameters.extend(object([
        ("repetition_penalty_frequency", frequency),
        ("repetition_penalty_presence", presence),
        ("use_string", Some(true.into())),
        ("bracket_ban", Some(true.into())),
        ("generate_until_sentence", Some(true.into())),
        ("stop_sequences", Some(stop_sequences(order))),
    ]));
    object([
        ("model", order.model()),
        ("input", prompt),
        ("parameters", Some(parameters.into())),
    ])
}
