//! Google's generateContent. The model is named in the URL, not in the body.

use serde_json::{Value, json};

use super::facts::{self, GeminiThinking, look_up};
use super::parameters::{Object, object};
use super::{ProviderRequest, RequestInput, openai, reshape};
use crate::assemble::{Content, Message, MessagePart, MessageRole};
use crate::javascript;
use crate::model::{MediaKind, Setting};

const NO_SIGNATURE: &str = "skip_thought_signature_validator";
/// Of the reply limit, for each effort.
const THINKING_SHARES: [f64; 5] = [0.0, 0.1, 0.25, 0.5, 1.0];

fn draws(order: RequestInput) -> bool {
    order.flag(Setting::RequestImages) && order.model_is(facts::GEMINI_DRAWS)
}

pub fn shape(order: RequestInput, mut messages: Vec<Message>) -> ProviderRequest {
    let has_field = order.flag(Setting::UseSystemPrompt)
        && !draws(order)
        && !order.model_is(facts::GEMINI_HAS_NO_SYSTEM_FIELD);
    let leading = messages
        .iter()
        .take_while(|message| has_field && reshape::fits_system_field(order, message))
        .count();
    let system = leading.min(messages.len().saturating_sub(1));
    messages
        .iter_mut()
        .for_each(|message| reshape::label_example(message, order.scene));
    let mut turns = messages.split_off(system);
    if let Some(last) = turns.last_mut().filter(|last| {
        last.role == MessageRole::Assistant
            && order.model_is(facts::GEMINI_TAKES_NO_SAMPLERS_OR_PREFILL)
    }) {
        last.role = MessageRole::User;
    }
    let (takes_signatures, demands_signatures) = (
        order.model_is(facts::GEMINI_TAKES_SIGNATURES),
        order.model_is(facts::GEMINI_DEMANDS_SIGNATURES),
    );
    for mut turn in turns {
        if let Some(name) = turn.name.take() {
            reshape::label(&mut turn, &name);
        }
        turn.role = match turn.role {
            MessageRole::System => MessageRole::User,
            MessageRole::Assistant => MessageRole::Other("model".to_owned()),
            other => other,
        };
        let stand_in =
            (demands_signatures && turn.role.as_str() == "model").then_some(NO_SIGNATURE);
        for part in &mut turn.parts {
            part.signature = part
                .signature
                .take()
                .filter(|_| takes_signatures)
                .or(stand_in.map(str::to_owned));
        }
        match messages[system..]
            .last_mut()
            .filter(|last| last.role == turn.role)
        {
            Some(last)
                if order.preset.quirks().merges_into_first_part
                    && last.parts[0].text().is_some() =>
            {
                merge(last, turn)
            }
            Some(last) if turn.parts.iter().any(|part| part.signature.is_some()) => {
                last.parts.extend(turn.parts)
            }
            Some(last) => last.absorb(turn, "\n\n"),
            None => messages.push(turn),
        }
    }
    ProviderRequest {
        messages,
        system,
        ..ProviderRequest::default()
    }
}

/// SillyTavern adds every text to the first.
fn merge(into: &mut Message, turn: Message) {
    for part in turn.parts {
        if let Some(text) = part.text().filter(|text| !text.is_empty()) {
            into.change_leading_text(|mut lead| {
                lead.glue("\n\n", text);
                lead
            });
        }
        // SillyTavern keeps a signed text as a part too, so that it is sent twice.
        if part.text().is_none() || part.signature.is_some() {
            into.parts.push(part);
        }
    }
}

fn part(order: RequestInput, part: &MessagePart) -> Object {
    let mut shaped = match &part.content {
        Content::Text(text) => object([("text", Some(text.as_str().into()))]),
        Content::Media(media, _) => {
            let detail = order.choice(Setting::ImageQuality).filter(|_| {
                matches!(media.kind, MediaKind::Image | MediaKind::Video)
                    && order.model_is(facts::GEMINI_3)
            });
            object([
                (
                    "inlineData",
                    Some(json!({ "mimeType": media.mime, "data": *media.base64 })),
                ),
                (
                    "mediaResolution",
                    detail.map(|detail| json!({ "level": format!("media_resolution_{detail}") })),
                ),
            ])
        }
    };
    shaped.extend(object([(
        "thoughtSignature",
        part.signature.as_deref().map(Value::from),
    )]));
    shaped
}

fn thinking(order: RequestInput) -> Option<Value> {
    let (budget, level) = match (
        look_up(facts::GEMINI_THINKING, &order.target.model)?,
        order.effort(),
    ) {
        (GeminiThinking::None, _) => return None,
        (GeminiThinking::Fixed, _) => (None, None),
        (GeminiThinking::Levels(names), _) => (None, order.effort_in(names)),
        (GeminiThinking::Budget(..), None) => (
            order
                .preset
                .quirks()
                .sends_default_fields
                .then_some((-1).into()),
            None,
        ),
        (GeminiThinking::Budget(least, _), Some(0)) => (Some(least.into()), None),
        (GeminiThinking::Budget(_, [min, max]), Some(effort)) => (
            Some(
                ((order.target.reserved as f64 * THINKING_SHARES[effort]) as usize)
                    .clamp(min, max)
                    .into(),
            ),
            None,
        ),
    };
    unless_empty(object([
        ("includeThoughts", order.value(Setting::ShowThoughts)),
        ("thinkingBudget", budget),
        ("thinkingLevel", level),
    ]))
}

fn unless_empty(object: Object) -> Option<Value> {
    (!object.is_empty()).then(|| object.into())
}

fn generation_config(order: RequestInput) -> Object {
    let stops = order
        .assembly
        .stop_strings
        .iter()
        .take(5)
        .filter(|stop| (1..=16).contains(&javascript::units(stop).count()));
    let stops: Vec<Value> = stops.map(|stop| stop.as_str().into()).collect();
    let mut config = object([
        ("maxOutputTokens", order.value(Setting::MaxOutput)),
        ("stopSequences", (!stops.is_empty()).then(|| stops.into())),
        ("seed", order.seed()),
        ("thinkingConfig", thinking(order)),
    ]);
    if !order.model_is(facts::GEMINI_TAKES_NO_SAMPLERS_OR_PREFILL) {
        config.extend(object([
            (
                "candidateCount",
                order
                    .preset
                    .quirks()
                    .sends_default_fields
                    .then_some(1.into()),
            ),
            ("temperature", order.value(Setting::Temperature)),
            ("topP", order.value(Setting::TopP)),
            ("topK", order.value_if(Setting::TopK, |count| count != 0.0)),
        ]));
    }
    if draws(order) {
        let image = object([
            (
                "aspectRatio",
                order.choice(Setting::ImageAspectRatio).map(Value::from),
            ),
            (
                "imageSize",
                order
                    .choice(Setting::ImageResolution)
                    .filter(|_| order.model_is(facts::GEMINI_3))
                    .map(Value::from),
            ),
        ]);
        config.extend(object([
            ("responseModalities", Some(json!(["text", "image"]))),
            ("imageConfig", unless_empty(image)),
        ]));
    }
    config
}

pub fn body(order: RequestInput, request: &ProviderRequest) -> Object {
    let (system, turns) = request.messages.split_at(request.system);
    let system: Vec<Value> = system
        .iter()
        .map(|message| json!({ "text": openai::content(order, message) }))
        .collect();
    let turn = |turn: &Message| json!({ "role": turn.role.as_str(), "parts": turn.parts.iter().map(|each| part(order, each)).collect::<Value>() });
    let unfiltered = |category: &str| json!({ "category": format!("HARM_CATEGORY_{category}"), "threshold": "OFF" });
    let searches = order.flag(Setting::WebSearch)
        && !draws(order)
        && !order.model_is(facts::GEMINI_CANNOT_SEARCH);
    object([
        (
            "systemInstruction",
            (!system.is_empty()).then(|| json!({ "parts": system })),
        ),
        ("contents", Some(turns.iter().map(turn).collect())),
        ("generationConfig", unless_empty(generation_config(order))),
        (
            "safetySettings",
            order.preset.quirks().sends_default_fields.then(|| {
                facts::GEMINI_HARM_CATEGORIES
                    .map(unfiltered)
                    .into_iter()
                    .collect()
            }),
        ),
        (
            "tools",
            order.tools(searches.then(|| json!({ "google_search": {} }))),
        ),
    ])
}
