//! NovelAI's four text models, which take one prompt string and only some kinds of text.
//!
//! The messages are split into `pieces`, the `fitter` drops some until the rest fit, and `prompt` writes those out.

mod fitter;
mod models;
mod pieces;
mod prompt;
mod stops;

pub use fitter::Fitting;

use serde_json::{Value, json};

use super::call::ApiRoute;
use super::catalogue::ModelOffer;
use super::json::{JsonObject, object};
use super::shape::Shape;
use super::{ProviderRequest, RequestInput};
use crate::assemble::{ApiFeatures, Message, MessageRole, Target};
use crate::model::{
    Diagnostic, Generation, ModelFacts, ProblemCode, Quirks, Scene, Setting, SettingValue,
    StreamFormat,
};
use crate::tokens::{Counter, Encoding};
use models::{MODELS, NovelAiModel, StoryFormat};

const TOP_TIER: usize = 3;

pub struct NovelAiText;

impl Shape for NovelAiText {
    fn features(&self) -> ApiFeatures {
        ApiFeatures {
            is_text_completion: true,
            takes_prefill: true,
            ..ApiFeatures::default()
        }
    }

    fn own_settings(&self) -> &'static [Setting] {
        &[
            Setting::Author,
            Setting::Title,
            Setting::Tags,
            Setting::Genre,
            Setting::Stars,
            Setting::Tier,
            Setting::ReasoningEffort,
        ]
    }

    fn own_models(&self) -> Vec<ModelOffer> {
        let offer = |model: &NovelAiModel| ModelOffer {
            name: model.name.to_owned(),
            facts: ModelFacts {
                window: model.windows[TOP_TIER - 1],
                max_output: model.longest_reply,
                ..ModelFacts::default()
            },
        };
        MODELS.iter().map(offer).collect()
    }

    /// Gives the target the model's limits, and switches off what only a list of messages has.
    fn adapt_target(&self, target: &mut Target, scene: &Scene, quirks: Quirks) {
        let model = model(target);

        let allowed = window_at_tier(target).or(model.windows[TOP_TIER - 1]);
        // A SillyTavern preset's context size was chosen for another provider.
        let asked = if quirks.ignores_context_for_novelai {
            None
        } else {
            target.window
        };
        let smaller = [asked, allowed].into_iter().flatten().min();
        target.window = scene.connection.context.or(smaller);

        let wanted = match target.settings.number(Setting::MaxOutput) {
            Some(limit) => limit as usize,
            None => model.usual_reply,
        };
        let longest = model.longest_reply.or(target.window).unwrap_or(wanted);
        target.reserved = wanted.min(longest).max(1);

        target.tools = Default::default();
        target.media.clear();
        let settings = &mut target.settings;
        settings.set(Setting::Squash, None);
        settings.set(Setting::ContinuePrefill, Some(SettingValue::Flag(true)));
    }

    fn arrange(
        &self,
        input: RequestInput,
        messages: Vec<Message>,
        counter: &mut Counter,
    ) -> ProviderRequest {
        let pieces = pieces::from_messages(input, messages);
        let (prompt, fitting) = fitter::fit(input, &pieces, counter);
        let role = MessageRole::Other("prompt".to_owned());

        ProviderRequest {
            messages: vec![Message::new(role, prompt)],
            diagnostics: problems(input.target, &fitting),
            fitting: Some(fitting),
            ..ProviderRequest::default()
        }
    }

    fn route(&self, input: RequestInput) -> ApiRoute {
        match model(input.target).format {
            StoryFormat::Story => ApiRoute {
                path: "/ai/generate-stream",
                stream: StreamFormat::NovelAi,
            },
            StoryFormat::Glm | StoryFormat::Xialong => ApiRoute {
                path: "/oa/v1/completions",
                stream: StreamFormat::OpenAi,
            },
        }
    }

    fn body(&self, input: RequestInput, request: &ProviderRequest) -> JsonObject {
        let prompt = request.messages.first();
        let prompt = prompt.map(|message| message.leading_text().into());
        let fitting = request.fitting.as_ref();
        let reply_limit = fitting.map(|fitting| fitting.output_cap.into());

        match model(input.target).format {
            StoryFormat::Story => generate_body(input, prompt, reply_limit),
            StoryFormat::Glm | StoryFormat::Xialong => completions_body(input, prompt, reply_limit),
        }
    }
}

/// An unknown name is an error, beside which the first model's prompt is shown.
fn model(target: &Target) -> &'static NovelAiModel {
    MODELS
        .iter()
        .find(|model| model.name == target.model)
        .unwrap_or(&MODELS[0])
}

fn tier(target: &Target) -> usize {
    match target.settings.number(Setting::Tier) {
        Some(tier) => tier as usize,
        None => TOP_TIER,
    }
}

/// `None` if the model is not offered at the tier that is set.
fn window_at_tier(target: &Target) -> Option<usize> {
    let index = tier(target).checked_sub(1)?;
    *model(target).windows.get(index)?
}

/// In whose name the model writes.
fn speaker<'a>(input: RequestInput<'a>) -> &'a str {
    if input.assembly.generation == Generation::Impersonate {
        input.scene.user()
    } else {
        input.scene.character()
    }
}

/// The body for the endpoint that copies OpenAI's text completions.
fn completions_body(
    input: RequestInput,
    prompt: Option<Value>,
    reply_limit: Option<Value>,
) -> JsonObject {
    object([
        ("model", input.model()),
        ("prompt", prompt),
        ("stream", input.stream()),
        ("max_tokens", reply_limit),
        ("temperature", input.value(Setting::Temperature)),
        ("top_p", input.value(Setting::TopP)),
        ("top_k", input.value(Setting::TopK)),
        ("frequency_penalty", input.value(Setting::FrequencyPenalty)),
        ("presence_penalty", input.value(Setting::PresencePenalty)),
        ("stop", Some(stops::strings(input).into())),
    ])
}

/// The body for NovelAI's own endpoint.
fn generate_body(
    input: RequestInput,
    prompt: Option<Value>,
    reply_limit: Option<Value>,
) -> JsonObject {
    let frequency_penalty = input.value(Setting::FrequencyPenalty);
    let presence_penalty = input.value(Setting::PresencePenalty);
    let parameters = object([
        ("max_length", reply_limit),
        ("min_length", Some(json!(1))),
        ("temperature", input.value(Setting::Temperature)),
        ("top_p", input.value(Setting::TopP)),
        ("top_k", input.value(Setting::TopK)),
        ("repetition_penalty_frequency", frequency_penalty),
        ("repetition_penalty_presence", presence_penalty),
        ("use_string", Some(json!(true))),
        ("bracket_ban", Some(json!(true))),
        ("generate_until_sentence", Some(json!(true))),
        ("stop_sequences", Some(stops::token_sequences(input))),
    ]);

    object([
        ("model", input.model()),
        ("input", prompt),
        ("parameters", Some(parameters.into())),
    ])
}

fn problems(target: &Target, fitting: &Fitting) -> Vec<Diagnostic> {
    let model = model(target);
    let name = model.name;
    if name != target.model {
        let message = format!(
            "NovelAI has no model \"{}\"; choose one of {}",
            target.model,
            MODELS.map(|model| model.name).join(", ")
        );
        return vec![Diagnostic::new(ProblemCode::UnknownModel, message)];
    }

    let mut problems = Vec::new();
    let has_own_tokenizer = match target.encoding {
        Encoding::O200k | Encoding::Cl100k => false,
        Encoding::Named(name) => target.facts.tokenizer.as_deref() == Some(name.into()),
        Encoding::File(_) => target.counts_exactly,
    };
    if !has_own_tokenizer && target.tokenizer_faults.is_empty() {
        let tokenizer = model.tokenizer;
        let message = format!(
            "{name} is fitted by its own tokenizer, {tokenizer}, and never by an estimate; give that file with \
             --tokenizer FILE, or as tokenizer = \"FILE\" under [models.\"{name}\"] in config.toml"
        );
        problems.push(Diagnostic::new(ProblemCode::NoTokenizer, message));
    }

    if window_at_tier(target).is_none() {
        let tiers: Vec<String> = (1..=TOP_TIER)
            .filter(|tier| model.windows[tier - 1].is_some())
            .map(|tier| tier.to_string())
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
