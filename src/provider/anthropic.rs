//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::parameters::{Object, object};
use super::{ProviderRequest, RequestInput, caching, facts, openai, reshape};
use crate::assemble::{Content, Message, MessagePart, MessageRole};
use crate::javascript;
use crate::model::{Diagnostic, MediaKind, Origin, ProblemCode, Setting, Severity, Source};

const MIN_THINKING: usize = 1024;
/// Above this, the API insists on streaming.
const MAX_UNSTREAMED_THINKING: usize = 21_333;
/// Of the reply limit, for each effort.
const THINKING_SHARES: [f64; 5] = [0.0, 0.1, 0.25, 0.5, 0.95];

fn thinking_budget(order: RequestInput) -> Option<usize> {
    let is_budgeted = order.model_is(facts::CLAUDE_THINKS_ON_A_BUDGET)
        && !order.model_is(facts::CLAUDE_THINKS_ADAPTIVELY);
    let share = THINKING_SHARES[order.effort().filter(|_| is_budgeted)?];
    let most = if order.streams() {
        usize::MAX
    } else {
        MAX_UNSTREAMED_THINKING
    };
    Some(((order.target.reserved as f64 * share) as usize).clamp(MIN_THINKING, most))
}

pub fn shape(order: RequestInput, mut messages: Vec<Message>) -> ProviderRequest {
    let leading = messages
        .iter()
        .take_while(|message| reshape::fits_system_field(order, message))
        .count();
    let system = if order.flag(Setting::UseSystemPrompt) {
        leading
    } else {
        0
    };
    if order.flag(Setting::UseSystemPrompt) && system == messages.len() {
        messages.push(reshape::placeholder());
    }
    for (index, message) in messages.iter_mut().enumerate() {
        reshape::label_example(message, order.scene);
        match message.name.take() {
            _ if index < system => {}
            _ if message.role == MessageRole::System => message.role = MessageRole::User,
            Some(name) => reshape::prefix_name(message, &name),
            None => {}
        }
    }
    let mut turns = messages.split_off(system);
    for turn in &mut turns {
        // The API refuses an empty text.
        let origin = turn.origin().unwrap_or(Origin::new(Source::Placeholder));
        let empty = turn
            .parts
            .iter_mut()
            .filter_map(MessagePart::text_mut)
            .filter(|text| text.is_empty());
        empty.for_each(|text| text.push("\u{200b}", origin.derived()));
    }
    move_images_to_user(&mut turns);
    let prefill = &order.assembly.prefill;
    if !prefill.is_empty() {
        turns.push(Message::new(
            MessageRole::Assistant,
            prefill.part(prefill.trim_end_matches(javascript::is_space)),
        ));
    }
    for turn in turns {
        match messages[system..]
            .last_mut()
            .filter(|last| last.role == turn.role)
        {
            Some(last) => last.parts.extend(turn.parts),
            None => messages.push(turn),
        }
    }
    let mut diagnostics = Vec::new();
    if let Some(last) = messages
        .last_mut()
        .filter(|last| last.role == MessageRole::Assistant)
    {
        if order.model_is(facts::CLAUDE_TAKES_NO_PREFILL)
            || order.model_is(facts::CLAUDE_THINKS_ADAPTIVELY)
            || thinking_budget(order).is_some()
        {
            last.role = MessageRole::User;
        } else {
            diagnostics.extend(settle_trailing_space(order, last));
        }
    }
    if order.value(Setting::MaxOutput).is_none() {
        diagnostics.push(
            Diagnostic::new(
                ProblemCode::NoReplyLimit,
                "Anthropic requires a reply limit; set max_output under [model]",
            )
            .with_severity(Severity::Warning),
        );
    }
    ProviderRequest {
        messages,
        system,
        diagnostics,
        ..ProviderRequest::default()
    }
}

/// The API takes images only from the user.
fn move_images_to_user(turns: &mut Vec<Message>) {
    let mut index = 0;
    while index < turns.len() {
        let is_assistant = turns[index].role == MessageRole::Assistant;
        let images: Vec<MessagePart> = turns[index]
            .parts
            .extract_if(.., |part| is_assistant && part.text().is_none())
            .collect();
        index += 1;
        if images.is_empty() {
            continue;
        }
        match turns[index..]
            .iter_mut()
            .find(|turn| turn.role == MessageRole::User)
        {
            Some(user) => user.parts.extend(images),
            None => turns.insert(
                index,
                Message {
                    parts: images,
                    ..reshape::placeholder()
                },
            ),
        }
    }
}

/// The API refuses a final assistant text that ends in white space. SillyTavern sends it regardless.
fn settle_trailing_space(order: RequestInput, last: &mut Message) -> Option<Diagnostic> {
    let text = last
        .parts
        .last_mut()?
        .text_mut()
        .filter(|text| text.ends_with(char::is_whitespace))?;
    if !order.preset.quirks().keeps_trailing_space {
        *text = text.part(text.trim_end());
        return None;
    }
    let problem = Diagnostic::new(
        ProblemCode::TrailingSpace,
        "the last assistant text ends in white space, which Anthropic refuses",
    )
    .with_severity(Severity::Warning);
    Some(match text.origin_at(usize::MAX)?.source {
        Source::Item(index) => problem.about(&order.preset.items[index].id),
        _ => problem,
    })
}

fn block(part: &MessagePart) -> Value {
    match &part.content {
        Content::Text(text) => json!({ "type": "text", "text": **text }),
        Content::Media(media, _) => {
            let source = match &media.text {
                Some(text) => json!({ "type": "text", "media_type": "text/plain", "data": **text }),
                None => {
                    json!({ "type": "base64", "media_type": media.mime, "data": *media.base64 })
                }
            };
            json!({ "type": if media.kind == MediaKind::Document { "document" } else { "image" }, "source": source })
        }
    }
}

pub fn body(order: RequestInput, request: &ProviderRequest) -> Object {
    let (system, turns) = request.messages.split_at(request.system);
    let has_system = !system.is_empty()
        || order.preset.quirks().sends_default_fields && order.flag(Setting::UseSystemPrompt);
    let blocks = |index: usize| {
        caching::marked(
            order,
            request,
            index,
            request.messages[index].parts.iter().map(block).collect(),
        )
    };
    let system_blocks = |(index, message): (usize, &Message)| match blocks(index) {
        Value::Array(blocks) if request.markers.iter().any(|marker| marker.message == index) => {
            blocks
        }
        _ => vec![json!({ "type": "text", "text": openai::content(order, message) })],
    };
    let turn = |(index, turn): (usize, &Message)| json!({ "role": turn.role.as_str(), "content": blocks(index) });
    let search = json!({ "type": "web_search_20250305", "name": "web_search" });
    let mut body = object([
        ("model", order.model()),
        (
            "system",
            has_system.then(|| system.iter().enumerate().flat_map(system_blocks).collect()),
        ),
        (
            "messages",
            Some((request.system..).zip(turns).map(turn).collect()),
        ),
        ("max_tokens", order.value(Setting::MaxOutput)),
        (
            "stop_sequences",
            order.stops(usize::MAX).or(order
                .preset
                .quirks()
                .sends_default_fields
                .then(|| json!([]))),
        ),
        ("stream", order.stream()),
        (
            "tools",
            order.tools(order.flag(Setting::WebSearch).then_some(search)),
        ),
    ]);

    let (is_adaptive, shows_thoughts) = (
        order.model_is(facts::CLAUDE_THINKS_ADAPTIVELY),
        order.flag(Setting::ShowThoughts),
    );
    let effort = order
        .effort_in(facts::CLAUDE_EFFORTS)
        .filter(|_| is_adaptive);
    if let Some(budget) = thinking_budget(order) {
        body.insert(
            "thinking".into(),
            json!({ "type": "enabled", "budget_tokens": budget }),
        );
        if order.target.reserved <= MIN_THINKING {
            body.insert(
                "max_tokens".into(),
                (order.target.reserved + MIN_THINKING).into(),
            );
        }
    } else if effort.is_some() || shows_thoughts && order.model_is(facts::CLAUDE_THINKS_UNASKED) {
        let thinking = object([
            ("type", Some("adaptive".into())),
            ("display", shows_thoughts.then(|| "summarized".into())),
        ]);
        body.insert("thinking".into(), thinking.into());
    } else if !is_adaptive {
        let takes_one = order.model_is(facts::CLAUDE_TAKES_ONE_SAMPLER);
        let top_p = order.value_if(Setting::TopP, |share| !takes_one || share < 1.0);
        let temperature = order
            .value(Setting::Temperature)
            .filter(|_| !takes_one || top_p.is_none());
        body.extend(object([
            ("temperature", temperature),
            ("top_p", top_p),
            ("top_k", order.value(Setting::TopK)),
        ]));
    }
    let verbosity = order
        .choice(Setting::Verbosity)
        .filter(|_| is_adaptive || order.model_is(facts::CLAUDE_TAKES_VERBOSITY));
    body.extend(object([(
        "output_config",
        effort
            .or(verbosity.map(Value::from))
            .map(|effort| json!({ "effort": effort })),
    )]));
    body
}
