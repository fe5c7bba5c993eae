//! Google's generateContent. The model is named in the URL, not in the body.

use serde_json::{Value, json};

use super::facts::{self, GeminiThinking};
use super::json::{JsonObject, object, put, unless_empty};
use super::shape::{PrefillBan, Shape};
use super::{ProviderRequest, RequestInput, openai, reshape, tools};
use crate::assemble::{ApiFeatures, Content, Message, MessagePart, MessageRole, ToolLink};
use crate::javascript;
use crate::model::{Effort, MediaKind, ModelFacts, Parameter, Setting, Thinking};
use crate::tokens::Counter;

/// What the API calls the assistant.
const MODEL_ROLE: &str = "model";
/// What the API accepts in place of a thought signature.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";
/// The share of the reply limit that goes to thinking, for each effort.
const THINKING_SHARES: [f64; 5] = [0.0, 0.1, 0.25, 0.5, 1.0];
/// The budget that leaves it to the model.
const DYNAMIC_THINKING: i64 = -1;
const MAX_STOPS: usize = 5;
/// In UTF-16 code units.
const MAX_STOP_LENGTH: usize = 16;

pub struct GenerateContent {
    /// The filters that it has beside those of the Gemini API.
    pub extra_harm_categories: &'static [&'static str],
    /// It refuses to be asked for thoughts with a thinking budget of 0.
    pub shows_thoughts_only_with_budget: bool,
}

impl GenerateContent {
    pub const GEMINI_API: Self = Self {
        extra_harm_categories: &[],
        shows_thoughts_only_with_budget: false,
    };
}

impl Shape for GenerateContent {
    fn features(&self) -> ApiFeatures {
        ApiFeatures {
            has_web_search: true,
            ..ApiFeatures::default()
        }
    }

    fn own_settings(&self) -> &'static [Setting] {
        &[Setting::UseSystemPrompt]
    }

    fn arrange(
        &self,
        input: RequestInput,
        messages: Vec<Message>,
        _counter: &mut Counter,
    ) -> ProviderRequest {
        let mut messages = reshape::post_process(input, messages);
        for message in &mut messages {
            reshape::label_example(message, input.scene);
        }

        // The system prompt has a field of its own, and at least one turn must follow it.
        let mut system = 0;
        if uses_system_field(input) {
            let leading = reshape::leading_system_messages(input, &messages);
            system = leading.min(messages.len().saturating_sub(1));
        }
        let mut turns = messages.split_off(system);

        if let Some(last) = turns.last_mut()
            && last.role == MessageRole::Assistant
            && self.prefill_ban(input).is_some()
        {
            last.role = MessageRole::User;
        }

        let takes_signatures = input.server().sends_signatures
            && match input.catalogue() {
                Some(facts) => facts.thinks() || input.model_is(facts::GEMINI_DRAWS),
                None => input.model_is(facts::GEMINI_TAKES_SIGNATURES),
            };
        let demands_signatures = input.model_is(facts::GEMINI_DEMANDS_SIGNATURES);
        for mut turn in turns {
            make_turn(&mut turn);
            let is_models = turn.role.as_str() == MODEL_ROLE;
            for part in &mut turn.parts {
                let is_checked_call = part.tool.is_some() && input.model_is(facts::GEMINI_3);
                let needs_signature = is_models && (demands_signatures || is_checked_call);
                if !takes_signatures {
                    part.signature = None;
                }
                if needs_signature && part.signature.is_none() {
                    part.signature = Some(NO_SIGNATURE.to_owned());
                }
            }

            match messages[system..].last_mut() {
                Some(last) if last.role == turn.role => join(input, last, turn),
                _ => messages.push(turn),
            }
        }

        ProviderRequest {
            messages,
            system,
            ..ProviderRequest::default()
        }
    }

    fn body(&self, input: RequestInput, request: &ProviderRequest) -> JsonObject {
        let (system, turns) = request.messages.split_at(request.system);
        let contents = turns.iter().map(|turn| content(input, turn)).collect();
        object([
            ("systemInstruction", system_instruction(input, system)),
            ("contents", Some(contents)),
            (
                "generationConfig",
                unless_empty(generation_config(self, input)),
            ),
            (
                "safetySettings",
                safety_settings(input, self.extra_harm_categories),
            ),
            ("tools", offered_tools(input)),
        ])
    }

    fn prefill_ban(&self, input: RequestInput) -> Option<PrefillBan> {
        let is_banned = match input.catalogue() {
            Some(facts) => facts.prefill == Some(false),
            None => input.model_is(facts::GEMINI_TAKES_NO_SAMPLERS_OR_PREFILL),
        };
        if is_banned {
            Some(PrefillBan::Always)
        } else {
            None
        }
    }

    fn joins_turns(&self) -> bool {
        true
    }
}

fn asks_for_images(input: RequestInput) -> bool {
    input.flag(Setting::RequestImages) && input.model_is(facts::GEMINI_DRAWS)
}

fn uses_system_field(input: RequestInput) -> bool {
    input.flag(Setting::UseSystemPrompt)
        && !asks_for_images(input)
        && !input.model_is(facts::GEMINI_HAS_NO_SYSTEM_FIELD)
}

/// A turn has no name, and is the user's or the model's.
fn make_turn(message: &mut Message) {
    if let Some(name) = message.name.take() {
        reshape::label(message, &name);
    }
    match message.role {
        MessageRole::System | MessageRole::Tool => message.role = MessageRole::User,
        MessageRole::Assistant => message.role = MessageRole::Other(MODEL_ROLE.to_owned()),
        _ => {}
    }
}

/// Adds a turn to the one before it, which has the same role.
fn join(input: RequestInput, earlier: &mut Message, turn: Message) {
    if input.preset.quirks().merges_into_first_part && earlier.parts[0].text().is_some() {
        join_as_tavern(earlier, turn);
    } else if turn.parts.iter().any(|part| part.signature.is_some()) {
        earlier.parts.extend(turn.parts);
    } else {
        earlier.absorb(turn, "\n\n");
    }
}

/// SillyTavern adds every text to the first.
fn join_as_tavern(earlier: &mut Message, turn: Message) {
    for part in turn.parts {
        if let Some(text) = part.text()
            && !text.is_empty()
            && let Some(first) = earlier.parts[0].text_mut()
        {
            first.glue("\n\n", text);
        }
        // SillyTavern keeps a signed text as a part too, so that it is sent twice.
        if part.text().is_none() || part.signature.is_some() {
            earlier.parts.push(part);
        }
    }
}

fn system_instruction(input: RequestInput, system: &[Message]) -> Option<Value> {
    if system.is_empty() {
        return None;
    }
    let parts: Vec<Value> = system
        .iter()
        .map(|message| json!({ "text": openai::content(input, message) }))
        .collect();
    Some(json!({ "parts": parts }))
}

fn content(input: RequestInput, turn: &Message) -> Value {
    let parts = turn.parts.iter().map(|part| content_part(input, part));
    json!({ "role": turn.role.as_str(), "parts": parts.collect::<Value>() })
}

fn content_part(input: RequestInput, part: &MessagePart) -> JsonObject {
    let mut written = JsonObject::new();
    match &part.content {
        Content::Text(text) => match &part.tool {
            None => put(&mut written, "text", json!(**text)),
            Some(ToolLink {
                name,
                is_result: false,
                ..
            }) => {
                let call = json!({ "name": name, "args": tools::arguments(text) });
                put(&mut written, "functionCall", call);
            }
            Some(ToolLink { name, .. }) => {
                let response = json!({ "name": name, "content": **text });
                put(
                    &mut written,
                    "functionResponse",
                    json!({ "name": name, "response": response }),
                );
            }
        },
        Content::Media(media, _) => {
            let data = json!({ "mimeType": media.mime, "data": *media.base64 });
            put(&mut written, "inlineData", data);

            if let Some(detail) = input.choice(Setting::ImageQuality)
                && matches!(media.kind, MediaKind::Image | MediaKind::Video)
                && takes_media_resolution(input)
            {
                let level = format!("media_resolution_{detail}");
                put(&mut written, "mediaResolution", json!({ "level": level }));
            }
        }
    }

    let signature = part.signature.as_deref().map(Value::from);
    put(&mut written, "thoughtSignature", signature);
    written
}

/// It came with Gemini 3, as did levels of thinking.
fn takes_media_resolution(input: RequestInput) -> bool {
    match input.catalogue() {
        Some(facts) => facts.thinking == Some(Thinking::Effort),
        None => input.model_is(facts::GEMINI_3),
    }
}

fn generation_config(api: &GenerateContent, input: RequestInput) -> JsonObject {
    let mut config = object([
        ("maxOutputTokens", input.value(Setting::MaxOutput)),
        ("stopSequences", stop_sequences(input)),
        ("seed", input.seed()),
        ("thinkingConfig", thinking_config(api, input)),
    ]);

    let takes_samplers = match input.catalogue() {
        Some(facts) => facts.takes(Parameter::Temperature, None),
        None => !input.model_is(facts::GEMINI_TAKES_NO_SAMPLERS_OR_PREFILL),
    };
    if takes_samplers {
        if input.preset.quirks().sends_default_fields {
            put(&mut config, "candidateCount", json!(1));
        }
        config.extend(object([
            ("temperature", input.value(Setting::Temperature)),
            ("topP", input.value(Setting::TopP)),
            ("topK", input.value_if(Setting::TopK, |count| count != 0.0)),
        ]));
    }

    if asks_for_images(input) {
        put(&mut config, "responseModalities", json!(["text", "image"]));
        put(&mut config, "imageConfig", image_config(input));
    }
    config
}

fn stop_sequences(input: RequestInput) -> Option<Value> {
    let stops = input.assembly.stop_strings.iter().take(MAX_STOPS);
    let allowed: Vec<&str> = stops
        .map(String::as_str)
        .filter(|stop| (1..=MAX_STOP_LENGTH).contains(&javascript::units(stop).count()))
        .collect();
    unless_empty(allowed)
}

fn thinking_config(api: &GenerateContent, input: RequestInput) -> Option<Value> {
    let mut config = object([("includeThoughts", input.value(Setting::ShowThoughts))]);
    let thinking = match input.catalogue() {
        Some(facts) => listed_thinking(facts),
        None => input.for_model(facts::GEMINI_THINKING)?,
    };
    match thinking {
        GeminiThinking::None => return None,
        GeminiThinking::Fixed => {}
        GeminiThinking::Levels(names) => put(&mut config, "thinkingLevel", input.effort_in(names)),
        GeminiThinking::Budget {
            for_min_effort,
            min,
            max,
        } => {
            let budget = match input.effort() {
                None if input.preset.quirks().sends_default_fields => Some(json!(DYNAMIC_THINKING)),
                None => None,
                Some(0) => Some(json!(for_min_effort)),
                Some(effort) => {
                    let share = input.target.reserved as f64 * THINKING_SHARES[effort];
                    Some(json!((share as usize).clamp(min, max)))
                }
            };
            if api.shows_thoughts_only_with_budget
                && budget == Some(json!(0))
                && input.flag(Setting::ShowThoughts)
            {
                put(&mut config, "includeThoughts", json!(false));
            }
            put(&mut config, "thinkingBudget", budget);
        }
    }
    unless_empty(config)
}

fn listed_thinking(facts: &ModelFacts) -> GeminiThinking {
    match (facts.thinking, facts.thinking_budget) {
        (None | Some(Thinking::None), _) => GeminiThinking::None,
        (Some(Thinking::Budget), Some(range)) => GeminiThinking::Budget {
            for_min_effort: if range.off { 0 } else { range.min },
            min: range.min,
            max: range.max.max(range.min),
        },
        _ if facts.efforts().is_empty() => GeminiThinking::Fixed,
        _ => {
            let levels = [
                Effort::None,
                Effort::Low,
                Effort::Medium,
                Effort::High,
                Effort::High,
            ];
            let nearest = |level| facts.nearest_effort(level).unwrap_or(level).into();
            GeminiThinking::Levels(levels.map(nearest))
        }
    }
}

fn image_config(input: RequestInput) -> Option<Value> {
    let ratio = input.choice(Setting::ImageAspectRatio);
    let mut config = object([("aspectRatio", ratio.map(Value::from))]);
    if input.model_is(facts::GEMINI_3) {
        let size = input.choice(Setting::ImageResolution);
        put(&mut config, "imageSize", size.map(Value::from));
    }
    unless_empty(config)
}

/// SillyTavern switches every filter off.
pub fn safety_settings(input: RequestInput, extra_categories: &[&str]) -> Option<Value> {
    if !input.preset.quirks().sends_default_fields {
        return None;
    }
    let settings = facts::GEMINI_HARM_CATEGORIES
        .iter()
        .chain(extra_categories)
        .map(|name| json!({ "category": format!("HARM_CATEGORY_{name}"), "threshold": "OFF" }));
    Some(settings.collect())
}

fn offered_tools(input: RequestInput) -> Option<Value> {
    let mut functions = Vec::new();
    for tool in input.target.tools.iter() {
        // Gemini's `parameters` takes only a subset of OpenAPI, and would refuse most schemas from MCP.
        let mut definition = tools::definition(tool, "parametersJsonSchema");
        definition.shift_remove("strict");
        functions.push(definition);
    }

    let mut offered = Vec::new();
    if !functions.is_empty() {
        offered.push(json!({ "functionDeclarations": functions }));
    }
    if input.flag(Setting::WebSearch)
        && !asks_for_images(input)
        && !input.model_is(facts::GEMINI_CANNOT_SEARCH)
    {
        offered.push(json!({ "google_search": {} }));
    }
    unless_empty(offered)
}
