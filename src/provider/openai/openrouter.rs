//! What only OpenRouter's body has: routing, transforms, plugins and its form of reasoning.

use serde_json::{Value, json};

use crate::model::{Effort, Setting};
use crate::provider::json::{JsonObject, object, put, unless_empty};
use crate::provider::{RequestInput, facts, gemini};

/// The model providers that SillyTavern offers, in its order.
const TAVERN_PROVIDERS: &str = "AI21|AionLabs|Alibaba|AkashML|Amazon Bedrock|Amazon Nova|Ambient|Anthropic|Arcee AI|\
    AtlasCloud|Avian|Azure|Baidu|BaseTen|Black Forest Labs|Cerebras|Chutes|Cirrascale|Clarifai|Cloudflare|Cohere|\
    Crucible|Crusoe|DeepInfra|DeepSeek|DekaLLM|FakeProvider|Featherless|Fireworks|Friendli|GMICloud|Google|\
    Google AI Studio|Groq|Hyperbolic|Inception|Inceptron|InferenceNet|Infermatic|Inflection|Io Net|Ionstream|Liquid|\
    Mancer 2|Mara|Minimax|Mistral|ModelRun|Modular|Moonshot AI|Morph|NCompass|Nebius|Nex AGI|NextBit|Novita|Nvidia|\
    OpenAI|OpenInference|Parasail|Perceptron|Perplexity|Phala|Poolside|Recraft|Reka|Relace|SambaNova|Seed|SiliconFlow|\
    Sourceful|Stealth|StepFun|StreamLake|Switchpoint|Together|Upstage|Venice|WandB|xAI|Xiaomi|Z.AI";
const TAVERN_QUANTIZATIONS: &str = "int4|int8|fp4|fp6|fp8|fp16|bf16|fp32|unknown";

pub fn members(input: RequestInput) -> JsonObject {
    let mut members = object([
        ("transforms", transforms(input)),
        ("plugins", plugins(input)),
        ("provider", routing(input)),
    ]);
    if input.flag(Setting::FallbackModels) {
        put(&mut members, "route", json!("fallback"));
    }
    if input.model_is(facts::OPENROUTER_GEMINI) {
        let filters = gemini::safety_settings(input, &[]);
        put(&mut members, "safety_settings", filters);
    }
    members
}

fn transforms(input: RequestInput) -> Option<Value> {
    match input.choice(Setting::MiddleOut)? {
        "on" => Some(json!(["middle-out"])),
        "off" => Some(json!([])),
        _ => None,
    }
}

fn plugins(input: RequestInput) -> Option<Value> {
    if input.flag(Setting::WebSearch) {
        Some(json!([{ "id": "web" }]))
    } else if input.preset.quirks().sends_default_fields {
        Some(json!([]))
    } else {
        None
    }
}

fn routing(input: RequestInput) -> Option<Value> {
    let order = chosen(input, Setting::RouteProviders, TAVERN_PROVIDERS);
    let quantizations = chosen(input, Setting::Quantizations, TAVERN_QUANTIZATIONS);

    // SillyTavern says whether to fall back only beside a list of providers.
    let mut allows_fallbacks = input.value(Setting::AllowFallbacks);
    if order.is_none() && input.preset.quirks().sends_default_fields {
        allows_fallbacks = None;
    }
    unless_empty(object([
        ("order", order),
        ("allow_fallbacks", allows_fallbacks),
        ("quantizations", quantizations),
    ]))
}

/// SillyTavern passes a preset's list through a menu, which keeps only its own entries, in its own order.
fn chosen(input: RequestInput, setting: Setting, menu: &str) -> Option<Value> {
    let names = input.target.settings.list(setting);
    if !input.preset.quirks().slider_limits {
        return unless_empty(names);
    }

    let entries = menu.split('|');
    let kept = entries.filter(|entry| names.iter().any(|name| name == entry));
    unless_empty(kept.collect::<Value>())
}

/// The `reasoning` object. The least effort turns reasoning off, unless the reasoning is asked for.
pub fn reasoning(input: RequestInput, takes_effort: bool) -> Option<Value> {
    let shows_thoughts = input.flag(Setting::ShowThoughts);
    let is_set = input.value(Setting::ShowThoughts).is_some();

    let mut reasoning = JsonObject::new();
    if is_set {
        put(&mut reasoning, "exclude", json!(!shows_thoughts));
    }
    if takes_effort {
        let mut names = facts::PLAIN_EFFORTS;
        if is_set && !shows_thoughts {
            names[0] = "none";
        }
        // The samplers of such a model are kept only because its effort is none.
        if input.listed_effort() == Some(Effort::None) {
            names[0] = "none";
        }
        put(&mut reasoning, "effort", input.effort_in(names));
    }
    unless_empty(reasoning)
}

/// How a thought signature of Gemini's is handed back.
pub fn reasoning_details(signature: &str) -> Value {
    json!([{
        "index": 0,
        "id": "signature-0",
        "type": "reasoning.encrypted",
        "data": signature,
        "format": "google-gemini-v1",
    }])
}
