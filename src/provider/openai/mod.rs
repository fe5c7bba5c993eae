//! OpenAI's Chat Completions, and the APIs that copy it. A `ChatCompletions` value says how one of them differs.

mod accepted;
mod body_edits;
mod cache;
mod keys;
mod logit_bias;
mod names;
mod openrouter;
mod tool_calls;

pub use body_edits::{exclude as exclude_keys, included_keys};
pub use cache::CacheKey;
pub use keys::{BodyKey, ModelKey, ReasoningKeys};
pub use names::NameRule;
pub use tool_calls::{CallText, ToolCallRules};

use serde_json::{Value, json};

use super::facts::{self, ByModel, Models, RefusedKeys};
use super::json::{JsonObject, object, put};
use super::reshape::{self, PostProcessing};
use super::shape::Shape;
use super::{ProviderRequest, RequestInput};
use crate::assemble::{ApiFeatures, Content, Message, MessagePart, MessageRole};
use crate::model::{Diagnostic, MediaKind, ProblemCode, Setting};
use crate::tokens::Counter;

pub struct ChatCompletions {
    /// A model without it is sent system messages as the user's. A model that is not listed has it.
    pub has_system_role: ByModel<bool>,
    /// Applied after the post-processing that the preset asks for.
    pub post_processing: Option<PostProcessing>,
    pub names: NameRule,
    pub needs: Needs,
    /// Otherwise a system message right after the assistant's becomes the user's.
    pub takes_system_after_assistant: bool,
    pub prefill_mark: PrefillMark,
    /// The models whose thought signatures are handed back.
    pub takes_signatures: Option<Models>,
    pub cache: CacheKey,
    pub tool_calls: ToolCallRules,
    /// Otherwise the media of every other role are left out.
    pub takes_media_in_any_role: bool,

    pub model: ModelKey,
    /// What follows `model` and `messages` in the body, in order.
    pub keys: &'static [BodyKey],
    /// Those of the keys that some models do not take.
    pub dropped_keys: ByModel<&'static [&'static str]>,
    /// These models also refuse logprobs, and take `max_completion_tokens` in place of `max_tokens`.
    pub refused_keys: ByModel<RefusedKeys>,
    pub reasoning: ReasoningKeys,
    pub takes_verbosity: ByModel<bool>,
    /// The preset may add keys to the body and remove others.
    pub takes_body_edits: bool,
}

/// What a request must have. A placeholder from the user is added to one that lacks it.
#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Message,
    /// A message that is not a system message.
    Turn,
}

/// How a final assistant message is marked as the start of the reply.
#[derive(Clone, Copy)]
pub enum PrefillMark {
    None,
    /// This key is set to true.
    Always(&'static str),
    /// `prefix` is set to true, which SillyTavern does only if its `config.yaml` says so.
    Required,
}

impl ChatCompletions {
    /// What a server that calls itself OpenAI-compatible is sent.
    pub const STANDARD: Self = Self {
        has_system_role: &[],
        post_processing: None,
        names: NameRule::InField,
        needs: Needs::Nothing,
        takes_system_after_assistant: true,
        prefill_mark: PrefillMark::None,
        takes_signatures: None,
        cache: CacheKey::Breakpoint,
        tool_calls: ToolCallRules::STANDARD,
        takes_media_in_any_role: true,
        model: ModelKey::Plain,
        keys: &[
            BodyKey::Plain("temperature", Setting::Temperature),
            BodyKey::Plain("top_p", Setting::TopP),
            BodyKey::Plain("frequency_penalty", Setting::FrequencyPenalty),
            BodyKey::Plain("presence_penalty", Setting::PresencePenalty),
            BodyKey::Plain("max_tokens", Setting::MaxOutput),
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::Logprobs,
            BodyKey::Stop { at_most: 4 },
            BodyKey::Seed("seed"),
            BodyKey::Replies,
            BodyKey::LogitBias,
        ],
        dropped_keys: &[],
        refused_keys: &[],
        reasoning: ReasoningKeys::PlainEffort(facts::OPENAI_EFFORTS),
        takes_verbosity: &[("gpt-5*|gpt-6-astra*", true)],
        takes_body_edits: false,
    };

    /// An API that takes these keys, and no reasoning effort or verbosity.
    pub const fn with_keys(keys: &'static [BodyKey]) -> Self {
        Self {
            keys,
            reasoning: ReasoningKeys::None,
            takes_verbosity: &[],
            ..Self::STANDARD
        }
    }

    /// Where the body is known to differ from what was asked for.
    fn problems(&self, input: RequestInput) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        // One warning covers the whole body of a provider that is not verified.
        if self.keys.contains(&BodyKey::LogitBias) && input.spec().is_verified {
            problems.extend(logit_bias::problem(input));
        }
        if input.model_is(facts::OPENAI_COMPLETES_TEXT) {
            let message = "this model takes one prompt string, and is shown here with messages";
            problems.push(Diagnostic::new(ProblemCode::NotImitated, message));
        }
        if input.server().caches_gemini_system_prompt
            && self.keys.contains(&BodyKey::OpenRouter)
            && input.model_is(facts::OPENROUTER_GEMINI)
        {
            let message = "config.yaml has SillyTavern mark Gemini's system prompt if OpenRouter lists a price for its cache; \
                this is the request without";
            problems.push(Diagnostic::new(ProblemCode::NotImitated, message));
        }
        if self.takes_body_edits {
            problems.extend(body_edits::problems(input));
        }
        problems
    }

    fn prefill_key(&self, input: RequestInput, request: &ProviderRequest) -> Option<&'static str> {
        if matches!(self.prefill_mark, PrefillMark::Required) && input.catalogue().is_some() {
            return Some("prefix");
        }
        // No prefill is marked beside tool calls.
        if request.messages.iter().any(Message::has_tool_parts) {
            return None;
        }
        match self.prefill_mark {
            PrefillMark::Required if input.server().marks_mistral_prefix => Some("prefix"),
            PrefillMark::None | PrefillMark::Required => None,
            PrefillMark::Always(key) => Some(key),
        }
    }

    fn messages(&self, input: RequestInput, request: &ProviderRequest) -> Value {
        let mut messages = Vec::with_capacity(request.messages.len());
        let is_post_processed = (self.post_processing.is_some()
            && self.tool_calls.text != CallText::Unset)
            || input.choice(Setting::PostProcessing).is_some();
        let prefill_key = self.prefill_key(input, request);
        let takes_signatures = input.server().sends_signatures
            && self
                .takes_signatures
                .is_some_and(|models| input.model_is(models));

        for (index, message) in request.messages.iter().enumerate() {
            if let Some(mut written) = self.tool_calls.write(message, is_post_processed) {
                if let Some(marker) = request.markers_on(index).next()
                    && let Some(text) = written.get_mut("content")
                {
                    let mut part = json!({ "type": "text", "text": text.take() });
                    self.cache.mark(&mut part, marker);
                    *text = json!([part]);
                }
                messages.push(Value::Object(written));
                continue;
            }

            let mut content = content(input, message);
            for marker in request.markers_on(index) {
                self.cache.mark(&mut content[marker.part], marker);
            }

            let mut written = object([
                ("role", Some(message.role.as_str().into())),
                ("content", Some(content)),
                ("name", message.name.as_deref().map(Value::from)),
            ]);
            let is_last = index + 1 == request.messages.len();
            if let Some(key) = prefill_key
                && is_last
                && message.role == MessageRole::Assistant
            {
                put(&mut written, key, json!(true));
            }
            if takes_signatures
                && let Some(signature) = message
                    .parts
                    .first()
                    .and_then(|part| part.signature.as_ref())
            {
                put(
                    &mut written,
                    "reasoning_details",
                    openrouter::reasoning_details(signature),
                );
            }
            messages.push(Value::Object(written));
        }
        Value::Array(messages)
    }
}

impl Shape for ChatCompletions {
    fn features(&self) -> ApiFeatures {
        let has_web_search = matches!(self.model, ModelKey::WithSearchSuffix(_))
            || self.keys.contains(&BodyKey::WebSearch)
            || self.keys.contains(&BodyKey::OpenRouter);
        ApiFeatures {
            has_web_search,
            takes_body_edits: self.takes_body_edits,
            ..ApiFeatures::default()
        }
    }

    fn arrange(
        &self,
        input: RequestInput,
        mut messages: Vec<Message>,
        _counter: &mut Counter,
    ) -> ProviderRequest {
        if input.for_model(self.has_system_role) == Some(false) {
            reshape::system_to_user(&mut messages);
        }

        if !self.takes_media_in_any_role {
            keep_only_users_media(&mut messages);
        }

        let mut messages = reshape::post_process(input, messages);
        self.names.apply(&mut messages, input.scene);
        if let Some(mode) = self.post_processing {
            messages = mode.apply(input, messages);
        }

        let is_enough = match self.needs {
            Needs::Nothing => true,
            Needs::Message => !messages.is_empty(),
            Needs::Turn => messages
                .iter()
                .any(|message| message.role != MessageRole::System),
        };
        if !is_enough {
            messages.push(reshape::placeholder(input));
        }

        self.tool_calls.arrange(input, &mut messages);
        if !self.takes_system_after_assistant {
            for index in 1..messages.len() {
                if messages[index - 1].role == MessageRole::Assistant {
                    reshape::system_to_user(&mut messages[index..=index]);
                }
            }
        }

        ProviderRequest {
            markers: self.cache.server_markers(input, &mut messages),
            messages,
            diagnostics: self.problems(input),
            ..ProviderRequest::default()
        }
    }

    fn takes_logit_bias(&self) -> bool {
        self.keys.contains(&BodyKey::LogitBias)
    }

    fn lacks_prefix(&self, input: RequestInput, request: &ProviderRequest) -> bool {
        matches!(self.prefill_mark, PrefillMark::Required)
            && self.prefill_key(input, request).is_none()
    }

    fn body(&self, input: RequestInput, request: &ProviderRequest) -> JsonObject {
        let mut body = object([
            ("model", self.model.value(input)),
            ("messages", Some(self.messages(input, request))),
        ]);
        for key in self.keys {
            key.write(input, &mut body);
        }

        put(&mut body, "cache_control", self.cache.body_control(input));
        if let Some(dropped) = input.for_model(self.dropped_keys) {
            body.retain(|key, _| !dropped.contains(&key.as_str()));
        }

        let reasoning = self.reasoning.members(input);
        if let Some(facts) = input.catalogue() {
            accepted::remove_refused(self, input, facts, &mut body);
        } else if let Some(refused) = input.for_model(self.refused_keys) {
            let has_effort = reasoning.contains_key("reasoning_effort")
                || reasoning
                    .get("reasoning")
                    .is_some_and(|nested| nested.get("effort").is_some());
            remove_refused(&mut body, refused, has_effort);
        }

        if input.preset.quirks().sends_default_fields
            && input.model_is(facts::TAKES_NO_SAMPLERS_ANYWHERE)
        {
            body.retain(|key, _| !facts::SAMPLERS.contains(&key.as_str()));
        }

        // SillyTavern writes the stop strings, the effort and the verbosity over the preset's extra keys.
        let stop = body.get("stop").cloned();
        body_edits::include(input, &mut body);
        put(&mut body, "stop", stop);
        body.extend(reasoning);
        if accepted::takes_verbosity(self, input) {
            let verbosity = input.choice(Setting::Verbosity);
            put(&mut body, "verbosity", verbosity.map(Value::from));
        }

        body_edits::exclude(input, &mut body);
        body
    }
}

fn keep_only_users_media(messages: &mut [Message]) {
    for message in messages {
        if message.role != MessageRole::User {
            message.parts.retain(|part| !part.is_media());
            message.is_list = false;
        }
    }
}

fn remove_refused(body: &mut JsonObject, refused: RefusedKeys, has_effort: bool) {
    let refused = if has_effort {
        refused.with_effort
    } else {
        refused.without_effort
    };
    body.retain(|key, _| !refused.contains(&key.as_str()) && !key.ends_with("logprobs"));

    let limit = body.shift_remove("max_tokens");
    put(body, "max_completion_tokens", limit);
}

/// A string, or a list of parts. SillyTavern puts this shape in other providers' system prompts too.
pub fn content(input: RequestInput, message: &Message) -> Value {
    if message.is_list {
        let parts = message.parts.iter();
        parts.map(|part| content_part(input, part)).collect()
    } else {
        message.leading_text().into()
    }
}

fn content_part(input: RequestInput, part: &MessagePart) -> Value {
    let media = match &part.content {
        Content::Text(text) => return json!({ "type": "text", "text": **text }),
        Content::Media(media, _) => media,
    };
    let url = || format!("data:{};base64,{}", media.mime, media.base64);
    let detail = input.choice(Setting::ImageQuality).unwrap_or("auto");

    match media.kind {
        MediaKind::Image => {
            json!({ "type": "image_url", "image_url": { "url": url(), "detail": detail } })
        }
        MediaKind::Video => {
            json!({ "type": "video_url", "video_url": { "url": url(), "detail": detail } })
        }
        MediaKind::Document => {
            json!({ "type": "file", "file": { "filename": media.name, "file_data": url() } })
        }
        MediaKind::Audio => {
            let format = if media.mime == "audio/wav" {
                "wav"
            } else {
                "mp3"
            };
            json!({
                "type": "input_audio",
                "input_audio": { "format": format, "data": *media.base64 },
            })
        }
    }
}
