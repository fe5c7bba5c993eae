//! OpenAI's Chat Completions, and the APIs that copy it.

use serde_json::{Value, json};

use super::facts::{self, look_up};
use super::parameters::{Object, object};
use super::{ProviderRequest, RequestInput, caching, reshape};
use crate::assemble::{Content, Message, MessagePart, MessageRole};
use crate::model::{
    Diagnostic, Generation, MediaKind, ProblemCode, Provider, Setting, SettingValue,
};

pub fn demote_system_messages(order: RequestInput, messages: &mut [Message]) {
    if order.target.provider == Provider::OpenAi && order.model_is(facts::OPENAI_HAS_NO_SYSTEM_ROLE)
    {
        messages
            .iter_mut()
            .filter(|message| message.role == MessageRole::System)
            .for_each(|message| message.role = MessageRole::User);
    }
}

pub fn shape(order: RequestInput, mut messages: Vec<Message>) -> ProviderRequest {
    let mut diagnostics: Vec<Diagnostic> = caveats(order).collect();
    match &order.target.provider {
        Provider::DeepSeek => messages = reshape::process_as("semi", order.scene, messages),
        Provider::Mistral => {
            let mut follows_assistant = false;
            for message in &mut messages {
                reshape::label_example(message, order.scene);
                if let Some(name) = message
                    .name
                    .clone()
                    .filter(|_| message.role != MessageRole::System)
                {
                    message.name = (!reshape::label(message, &name)).then_some(name);
                }
                if follows_assistant && message.role == MessageRole::System {
                    message.role = MessageRole::User;
                }
                follows_assistant = message.role == MessageRole::Assistant;
            }
        }
        Provider::Other(name) => {
            let message = format!(
                "the request for \"{name}\" is shown in OpenAI's shape; that body is not verified"
            );
            diagnostics.push(Diagnostic::new(ProblemCode::UnverifiedProvider, message));
        }
        Provider::Custom => {
            let edits = [Setting::IncludeBody, Setting::ExcludeBody]
                .into_iter()
                .zip(&order.assembly.body_edits);
            // The parser's own words would quote the text, which may hold a secret.
            let ignored =
                edits.filter(|(_, yaml)| !yaml.trim().is_empty() && parse_yaml(yaml).is_none());
            diagnostics.extend(ignored.map(|(setting, _)| {
                Diagnostic::new(
                    ProblemCode::InvalidYaml,
                    format!(
                        "setting \"{}\" is not valid YAML, and is ignored",
                        setting.label()
                    ),
                )
            }));
        }
        _ => {}
    }
    ProviderRequest {
        messages,
        diagnostics,
        ..ProviderRequest::default()
    }
}

fn part(order: RequestInput, part: &MessagePart) -> Value {
    let media = match &part.content {
        Content::Text(text) => return json!({ "type": "text", "text": **text }),
        Content::Media(media, _) => media,
    };
    let url = || format!("data:{};base64,{}", media.mime, media.base64);
    let detail = order.choice(Setting::ImageQuality).unwrap_or("auto");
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
            json!({ "type": "input_audio", "input_audio": { "format": format, "data": *media.base64 } })
        }
    }
}

/// A string, or a list of parts. SillyTavern puts this shape in other providers' system prompts too.
pub fn content(order: RequestInput, message: &Message) -> Value {
    if message.is_list {
        message.parts.iter().map(|each| part(order, each)).collect()
    } else {
        message.leading_text().into()
    }
}

fn messages(order: RequestInput, request: &ProviderRequest) -> Value {
    let message = |(index, message): (usize, &Message)| {
        let is_prefix = order.target.provider == Provider::DeepSeek
            && index + 1 == request.messages.len()
            && message.role == MessageRole::Assistant;
        object([
            ("role", Some(message.role.as_str().into())),
            (
                "content",
                Some(caching::marked(
                    order,
                    request,
                    index,
                    content(order, message),
                )),
            ),
            ("name", message.name.as_deref().map(Value::from)),
            ("prefix", is_prefix.then_some(true.into())),
        ])
    };
    request.messages.iter().enumerate().map(message).collect()
}

pub fn body(order: RequestInput, request: &ProviderRequest) -> Object {
    let provider = &order.target.provider;
    let mut body = object([
        ("model", order.model()),
        ("messages", Some(messages(order, request))),
        ("temperature", order.value(Setting::Temperature)),
        ("top_p", order.value(Setting::TopP)),
        ("frequency_penalty", order.value(Setting::FrequencyPenalty)),
        ("presence_penalty", order.value(Setting::PresencePenalty)),
        ("max_tokens", order.value(Setting::MaxOutput)),
        ("stream", order.stream()),
        ("tools", order.tools(None)),
    ]);
    if *provider == Provider::Mistral {
        let safe_prompt = order
            .preset
            .quirks()
            .sends_default_fields
            .then_some(false.into());
        body.extend(object([
            ("safe_prompt", safe_prompt),
            ("random_seed", order.seed()),
            ("stop", order.stops(usize::MAX)),
        ]));
        return body;
    }
    let wants_logprobs =
        order.preset.quirks().profile_request_options && order.scene.profile.request_logprobs;
    let logprobs = [("logprobs", true.into()), ("top_logprobs", 5.into())]
        .map(|(key, value)| (key, wants_logprobs.then_some(value)));
    body.extend(
        object(logprobs)
            .into_iter()
            .chain(object([("stop", order.stops(4))])),
    );
    if *provider == Provider::DeepSeek {
        add_deepseek_keys(order, &mut body);
        return body;
    }
    let takes_several = matches!(
        order.assembly.generation,
        Generation::Normal | Generation::Swipe | Generation::Regenerate
    );
    body.extend(object([
        ("seed", order.seed()),
        (
            "n",
            order.value_if(Setting::Replies, |count| count > 1.0 && takes_several),
        ),
    ]));

    body.extend(object([("logit_bias", logit_bias(order))]));

    let efforts = look_up(facts::OPENAI_EFFORTS, &order.target.model).flatten();
    let effort = efforts.and_then(|names| {
        order.effort_in(if *provider == Provider::OpenAi {
            names
        } else {
            facts::PLAIN_EFFORTS
        })
    });
    let verbosity = order
        .choice(Setting::Verbosity)
        .filter(|_| order.model_is(facts::OPENAI_TAKES_VERBOSITY))
        .map(Value::from);
    let refused = look_up(facts::OPENAI_REFUSED_KEYS, &order.target.model)
        .filter(|_| *provider == Provider::OpenAi);
    if let Some(refused) = refused.map(|keys| keys[usize::from(effort.is_some())]) {
        body.retain(|key, _| !refused.contains(&key.as_str()) && !key.ends_with("logprobs"));
        let limit = body.shift_remove("max_tokens");
        body.extend(object([("max_completion_tokens", limit)]));
    }
    let own_keys = object([
        ("stop", body.get("stop").cloned()),
        ("reasoning_effort", effort),
        ("verbosity", verbosity),
    ]);
    let [include, exclude] = order
        .assembly
        .body_edits
        .each_ref()
        .map(|yaml| parse_yaml(yaml).unwrap_or_default());
    for included in listed(include) {
        body.extend(included.as_object().cloned().unwrap_or_default());
    }
    body.extend(own_keys);
    let excluded: Vec<Value> = if let Value::Object(map) = exclude {
        map.into_iter().map(|(key, _)| key.into()).collect()
    } else {
        listed(exclude)
    };
    body.retain(|key, _| !excluded.iter().any(|name| name == key));
    body
}

/// The keys that the preset lays over the body.
pub fn included_keys(order: RequestInput) -> Vec<String> {
    let included = listed(parse_yaml(&order.assembly.body_edits[0]).unwrap_or_default());
    included
        .iter()
        .filter_map(Value::as_object)
        .flat_map(Object::keys)
        .cloned()
        .collect()
}

fn biased_texts<'a>(order: RequestInput<'a>) -> Option<&'a Vec<(String, f64)>> {
    order
        .scene
        .profile
        .logit_biases
        .get(order.target.settings.text(Setting::LogitBias))
        .filter(|list| !list.is_empty())
}

/// A text in square brackets is a list of token ids.
fn logit_bias(order: RequestInput) -> Option<Value> {
    let ids = |text: &str| {
        serde_json::from_str(text).unwrap_or_else(|_| order.target.cutting.encoding.ids(text))
    };
    let biases = biased_texts(order)
        .filter(|_| order.target.cuts_exactly)?
        .iter();
    Some(
        biases
            .flat_map(|(text, bias)| {
                ids(text)
                    .into_iter()
                    .map(|id| (id.to_string(), SettingValue::Number(*bias).to_json()))
            })
            .collect(),
    )
}

/// Where the body is known to differ from SillyTavern's.
fn caveats(order: RequestInput) -> impl Iterator<Item = Diagnostic> {
    let list = order.target.settings.text(Setting::LogitBias);
    let is_unknown = !matches!(list, "" | "Default (none)")
        && !order.scene.profile.logit_biases.contains_key(list);
    let takes_bias = matches!(order.target.provider, Provider::OpenAi | Provider::Custom);
    let caveats = [
        (
            takes_bias && is_unknown,
            format!(
                "the logit bias \"{list}\" is left out: there is no such list in the --tavern settings"
            ),
        ),
        (
            takes_bias && biased_texts(order).is_some() && !order.target.cuts_exactly,
            format!("the logit bias \"{list}\" is left out: it needs the model's tokenizer"),
        ),
        (
            order.model_is(facts::OPENAI_COMPLETES_TEXT),
            "this model takes one prompt string, and is shown here with messages".to_owned(),
        ),
    ];
    caveats
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, message)| Diagnostic::new(ProblemCode::NotImitated, message))
}

fn add_deepseek_keys(order: RequestInput, body: &mut Object) {
    let thinks = order.flag(Setting::ShowThoughts);
    body.extend(object([
        // DeepSeek refuses a top_p of 0.
        (
            "top_p",
            order
                .value_if(Setting::TopP, |share| share == 0.0)
                .map(|_| f64::EPSILON.into()),
        ),
        (
            "thinking",
            order
                .value(Setting::ShowThoughts)
                .map(|_| json!({ "type": if thinks { "enabled" } else { "disabled" } })),
        ),
        (
            "reasoning_effort",
            order
                .effort_in(facts::DEEPSEEK_EFFORTS)
                .filter(|_| thinks || !order.preset.quirks().sends_default_fields),
        ),
    ]));
}

fn parse_yaml(yaml: &str) -> Option<Value> {
    // YAML 1.2, in which `no` and `off` are text.
    serde_saphyr::from_str_with_options(yaml, serde_saphyr::options! { strict_booleans: true, allow_numeric_underscores: false, merge_keys: serde_saphyr::MergeKeyPolicy::AsOrdinary }).ok()
}

fn listed(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value {
        items
    } else {
        vec![value]
    }
}
