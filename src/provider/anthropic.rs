//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::caching::{self, PlannedMarker};
use super::json::{JsonObject, object, put, unless_empty};
use super::shape::{PrefillBan, Shape};
use super::{ProviderRequest, RequestInput, facts, openai, reshape, server_cache, tools};
use crate::assemble::{ApiFeatures, Content, Message, MessagePart, MessageRole, ToolLink};
use crate::javascript;
use crate::model::{
    CachePoint, Diagnostic, MediaKind, Origin, ProblemCode, SamplerRule, Scene, Setting, Severity,
    Source, Text, Thinking,
};
use crate::tokens::Counter;

const MIN_THINKING: usize = 1024;
/// Above this, the API insists on streaming.
const MAX_UNSTREAMED_THINKING: usize = 21_333;
/// The share of the reply limit that goes to thinking, for each effort.
const THINKING_SHARES: [f64; 5] = [0.0, 0.1, 0.25, 0.5, 0.95];
const ZERO_WIDTH_SPACE: &str = "\u{200b}";

/// What differs between Claude's generations.
struct ClaudeRules {
    thinking: Thinking,
    thinks_unasked: bool,
    samplers: SamplerRule,
    takes_prefill: bool,
    takes_verbosity: bool,
}

impl ClaudeRules {
    fn of(input: RequestInput) -> Self {
        let Some(facts) = input.catalogue() else {
            return Self::in_tavern(input);
        };
        Self {
            thinking: facts.thinking.unwrap_or(Thinking::None),
            thinks_unasked: facts.thinks_unasked == Some(true),
            samplers: facts.samplers.unwrap_or(SamplerRule::All),
            takes_prefill: facts.prefill != Some(false),
            takes_verbosity: facts.verbosity == Some(true),
        }
    }

    fn in_tavern(input: RequestInput) -> Self {
        let thinking = if input.model_is(facts::CLAUDE_THINKS_ADAPTIVELY) {
            Thinking::Adaptive
        } else if input.model_is(facts::CLAUDE_THINKS_ON_A_BUDGET) {
            Thinking::Budget
        } else {
            Thinking::None
        };
        let samplers = if input.model_is(facts::CLAUDE_TAKES_ONE_SAMPLER) {
            SamplerRule::One
        } else {
            SamplerRule::All
        };

        Self {
            thinking,
            thinks_unasked: input.model_is(facts::CLAUDE_THINKS_UNASKED),
            samplers,
            takes_prefill: thinking != Thinking::Adaptive
                && !input.model_is(facts::CLAUDE_TAKES_NO_PREFILL),
            takes_verbosity: input.model_is(facts::CLAUDE_TAKES_VERBOSITY),
        }
    }
}

pub struct AnthropicMessages;

impl Shape for AnthropicMessages {
    fn features(&self) -> ApiFeatures {
        ApiFeatures {
            takes_prefill: true,
            prefills_continued_message: true,
            has_web_search: true,
            ..ApiFeatures::default()
        }
    }

    fn own_settings(&self) -> &'static [Setting] {
        &[Setting::UseSystemPrompt]
    }

    fn takes_image_detail(&self) -> bool {
        false
    }

    fn arrange(
        &self,
        input: RequestInput,
        messages: Vec<Message>,
        _counter: &mut Counter,
    ) -> ProviderRequest {
        let mut messages = reshape::post_process(input, messages);

        // The system prompt has a field of its own, and at least one turn must follow it.
        let mut system = 0;
        if input.flag(Setting::UseSystemPrompt) {
            system = reshape::leading_system_messages(input, &messages);
            if system == messages.len() {
                messages.push(reshape::placeholder(input));
            }
        }
        let mut turns = messages.split_off(system);
        for message in &mut messages {
            reshape::label_example(message, input.scene);
            message.name = None;
        }

        let system_turns = place_system_turns(input, &mut turns);
        for turn in &mut turns {
            if input.target.tools.is_empty() {
                write_tool_calls_as_text(turn);
            }
            make_turn(turn, input.scene);
        }
        for index in system_turns {
            turns[index].role = MessageRole::System;
        }
        move_images_to_user(input, &mut turns);
        let prefill = &input.assembly.prefill;
        if !prefill.is_empty() {
            let trimmed = prefill.part(prefill.trim_end_matches(javascript::is_space));
            turns.push(Message::new(MessageRole::Assistant, trimmed));
        }

        // Roles must alternate, so neighbours of one role become the blocks of one turn.
        for turn in turns {
            match messages[system..].last_mut() {
                Some(last) if last.role == turn.role => last.parts.extend(turn.parts),
                _ => messages.push(turn),
            }
        }

        // The turns are counted while a prefill is still the assistant's.
        let system_prompt = system.checked_sub(1).map(|last| (last, 0));
        let markers = server_cache::markers(input, &messages, system_prompt);

        let mut diagnostics = Vec::new();
        if let Some(last) = messages.last_mut()
            && last.role == MessageRole::Assistant
        {
            if takes_prefill(input) {
                diagnostics.extend(settle_trailing_space(input, last));
            } else {
                last.role = MessageRole::User;
            }
        }
        if input.value(Setting::MaxOutput).is_none() {
            let message = "Anthropic requires a reply limit; set one in the file, as max_output under [model] in a TOML preset";
            let problem = Diagnostic::new(ProblemCode::NoReplyLimit, message);
            diagnostics.push(problem.with_severity(Severity::Warning));
        }

        ProviderRequest {
            messages,
            system,
            markers,
            diagnostics,
            ..ProviderRequest::default()
        }
    }

    fn body(&self, input: RequestInput, request: &ProviderRequest) -> JsonObject {
        let mut body = object([
            ("model", input.model()),
            ("system", system_field(input, request)),
            ("messages", Some(turns(request))),
            ("max_tokens", input.value(Setting::MaxOutput)),
            ("stop_sequences", stop_sequences(input)),
            ("stream", input.stream()),
            ("tools", offered_tools(input)),
        ]);

        // A model that thinks takes no samplers.
        let is_adaptive = ClaudeRules::of(input).thinking == Thinking::Adaptive;
        if let Some(budget) = thinking_budget(input) {
            let thinking = json!({ "type": "enabled", "budget_tokens": budget });
            put(&mut body, "thinking", thinking);
            if input.target.reserved <= MIN_THINKING {
                let limit = input.target.reserved + MIN_THINKING;
                put(&mut body, "max_tokens", json!(limit));
            }
        } else if is_made_adaptive(input) {
            put(&mut body, "thinking", json!({ "type": "adaptive" }));
            body.extend(samplers(input));
            body.shift_remove("top_k");
        } else if is_adaptive {
            put(&mut body, "thinking", adaptive_thinking(input));
        } else {
            body.extend(samplers(input));
        }

        if let Some(effort) = output_effort(input) {
            put(&mut body, "output_config", json!({ "effort": effort }));
        }
        body
    }

    fn limit_markers(
        &self,
        input: RequestInput,
        markers: &mut Vec<PlannedMarker>,
    ) -> Vec<Diagnostic> {
        let mut problems = caching::keep_last_four(input, markers);

        let mut follows_short = false;
        for marker in markers {
            if marker.lifetime == CachePoint::Short {
                follows_short = true;
            } else if follows_short {
                marker.lifetime = CachePoint::Short;
                let message = "its cache point is sent as 5m: Anthropic refuses 1h after 5m";
                problems.push(marker.problem(input, message));
            }
        }
        problems
    }

    fn prefill_ban(&self, input: RequestInput) -> Option<PrefillBan> {
        if !ClaudeRules::of(input).takes_prefill {
            Some(PrefillBan::Always)
        } else if thinking_budget(input).is_some() {
            Some(PrefillBan::WhileThinking)
        } else {
            None
        }
    }
}

/// With no tool on offer, SillyTavern sends the arguments and the results of earlier calls as plain text.
fn write_tool_calls_as_text(message: &mut Message) {
    for part in &mut message.parts {
        if let Some(tool) = part.tool.take()
            && !tool.is_result
            && let Some(text) = part.text_mut()
        {
            let origin = text
                .origin_at(0)
                .unwrap_or(Origin::new(Source::Placeholder));
            *text = Text::with_origin(&javascript::stringify(&tools::arguments(text)), origin);
        }
    }
}

/// Returns the indices of the system messages that keep their role inside the chat.
///
/// The API takes one only after the user's turn, and before the assistant's or the end. So between two replies the
/// system messages go behind the user's, and where the user says nothing they become the user's.
fn place_system_turns(input: RequestInput, turns: &mut [Message]) -> Vec<usize> {
    let is_taken = input.catalogue().and_then(|facts| facts.system_in_chat) == Some(true);
    if !is_taken || !input.flag(Setting::UseSystemPrompt) {
        return Vec::new();
    }
    let is_reply = |turn: &Message| turn.role == MessageRole::Assistant;
    let is_instruction = |turn: &Message| {
        turn.role == MessageRole::System && turn.name.is_none() && !turn.has_media()
    };

    // A prefill is sent as the user's turn, which no system message may come before.
    let mut end = turns.len();
    if !input.assembly.prefill.is_empty() || turns.last().is_some_and(is_reply) {
        let last_question = turns.iter().rposition(|turn| !is_reply(turn));
        let before = &turns[..last_question.unwrap_or(0)];
        end = before.iter().rposition(is_reply).unwrap_or(0);
    }

    let mut kept = Vec::new();
    let mut start = 0;
    for between in turns[..end].split_mut(is_reply) {
        between.sort_by_key(is_instruction);
        let users = between.partition_point(|turn| !is_instruction(turn));
        if users > 0 {
            kept.extend(start + users..start + between.len());
        }
        start += between.len() + 1;
    }
    kept
}

/// A turn has no name and no system role, and the API refuses an empty text.
fn make_turn(message: &mut Message, scene: &Scene) {
    reshape::label_example(message, scene);
    let name = message.name.take();
    if matches!(message.role, MessageRole::System | MessageRole::Tool) {
        message.role = MessageRole::User;
    } else if let Some(name) = name {
        reshape::prefix_name(message, &name);
    }

    let origin = message.origin().unwrap_or(Origin::new(Source::Placeholder));
    for text in message.parts.iter_mut().filter_map(MessagePart::text_mut) {
        if text.is_empty() {
            text.push(ZERO_WIDTH_SPACE, origin.derived());
        }
    }
}

/// The API takes images only from the user, so the assistant's move to the user's next turn.
fn move_images_to_user(input: RequestInput, turns: &mut Vec<Message>) {
    let mut next = 0;
    while next < turns.len() {
        let turn = &mut turns[next];
        next += 1;
        if turn.role != MessageRole::Assistant || !turn.has_media() {
            continue;
        }

        let images: Vec<MessagePart> = turn.parts.extract_if(.., |part| part.is_media()).collect();
        let mut later = turns[next..].iter_mut();
        match later.find(|turn| turn.role == MessageRole::User) {
            Some(user) => user.parts.extend(images),
            None => {
                let user = Message {
                    parts: images,
                    ..reshape::placeholder(input)
                };
                turns.insert(next, user);
            }
        }
    }
}

fn takes_prefill(input: RequestInput) -> bool {
    ClaudeRules::of(input).takes_prefill && thinking_budget(input).is_none()
}

/// The API refuses a final assistant text that ends in white space. SillyTavern sends it regardless.
fn settle_trailing_space(input: RequestInput, last: &mut Message) -> Option<Diagnostic> {
    let text = last.parts.last_mut()?.text_mut()?;
    if !text.ends_with(char::is_whitespace) {
        return None;
    }
    if !input.preset.quirks().keeps_trailing_space {
        *text = text.part(text.trim_end());
        return None;
    }

    let message = "the last assistant text ends in white space, which Anthropic refuses";
    let problem =
        Diagnostic::new(ProblemCode::TrailingSpace, message).with_severity(Severity::Warning);
    match text.origin_at(usize::MAX)?.source {
        Source::Item(index) => Some(problem.about(&input.preset.items[index].id)),
        _ => Some(problem),
    }
}

/// SillyTavern sends the field even when it is empty.
fn system_field(input: RequestInput, request: &ProviderRequest) -> Option<Value> {
    if request.system == 0
        && !(input.preset.quirks().sends_default_fields && input.flag(Setting::UseSystemPrompt))
    {
        return None;
    }

    let mut field = Vec::new();
    for (index, message) in request.messages[..request.system].iter().enumerate() {
        if request.markers_on(index).next().is_some() {
            field.extend(blocks(request, index));
        } else {
            field.push(json!({ "type": "text", "text": openai::content(input, message) }));
        }
    }
    Some(Value::Array(field))
}

fn turns(request: &ProviderRequest) -> Value {
    let mut turns = Vec::new();
    for index in request.system..request.messages.len() {
        let role = request.messages[index].role.as_str();
        turns.push(json!({ "role": role, "content": blocks(request, index) }));
    }
    Value::Array(turns)
}

/// The content blocks of one message, with its cache markers.
fn blocks(request: &ProviderRequest, message: usize) -> Vec<Value> {
    let mut blocks: Vec<Value> = request.messages[message].parts.iter().map(block).collect();
    for marker in request.markers_on(message) {
        blocks[marker.part]["cache_control"] = marker.cache_control();
    }
    blocks
}

fn tool_block(tool: &ToolLink, text: &str) -> Value {
    if tool.is_result {
        return json!({ "type": "tool_result", "tool_use_id": tool.id, "content": text });
    }
    // The API takes only an object.
    let input = match tools::arguments(text) {
        Value::Object(members) => members,
        _ => JsonObject::new(),
    };
    json!({ "type": "tool_use", "id": tool.id, "name": tool.name, "input": input })
}

fn block(part: &MessagePart) -> Value {
    if let Some((tool, text)) = part.tool_text() {
        return tool_block(tool, text);
    }
    let media = match &part.content {
        Content::Text(text) => return json!({ "type": "text", "text": **text }),
        Content::Media(media, _) => media,
    };
    let kind = match media.kind {
        MediaKind::Document => "document",
        _ => "image",
    };
    let source = match &media.text {
        Some(text) => json!({ "type": "text", "media_type": "text/plain", "data": **text }),
        None => json!({ "type": "base64", "media_type": media.mime, "data": *media.base64 }),
    };
    json!({ "type": kind, "source": source })
}

/// SillyTavern sends the list even when it is empty.
fn stop_sequences(input: RequestInput) -> Option<Value> {
    match input.stops(usize::MAX) {
        None if input.preset.quirks().sends_default_fields => Some(json!([])),
        stops => stops,
    }
}

fn offered_tools(input: RequestInput) -> Option<Value> {
    let mut offered = Vec::new();
    for tool in input.target.tools.iter() {
        offered.push(Value::Object(tools::definition(tool, "input_schema")));
    }
    if input.flag(Setting::WebSearch) {
        offered.push(json!({ "type": "web_search_20250305", "name": "web_search" }));
    }
    unless_empty(offered)
}

/// The tokens to think for, if the model takes a budget and an effort is set.
fn thinking_budget(input: RequestInput) -> Option<usize> {
    if ClaudeRules::of(input).thinking != Thinking::Budget || is_made_adaptive(input) {
        return None;
    }

    let share = THINKING_SHARES[input.effort()?];
    let budget = (input.target.reserved as f64 * share) as usize;
    let most = if input.streams() {
        usize::MAX
    } else {
        MAX_UNSTREAMED_THINKING
    };
    Some(budget.clamp(MIN_THINKING, most))
}

/// Whether `config.yaml` has a model that could take a budget think adaptively.
fn is_made_adaptive(input: RequestInput) -> bool {
    input.server().thinks_adaptively
        && input.model_is(facts::CLAUDE_THINKS_EITHER_WAY)
        && input.effort().is_some()
}

fn adaptive_thinking(input: RequestInput) -> Option<Value> {
    let shows_thoughts = input.flag(Setting::ShowThoughts);
    let thinks = input.effort().is_some() || ClaudeRules::of(input).thinks_unasked;

    if thinks && shows_thoughts {
        Some(json!({ "type": "adaptive", "display": "summarized" }))
    } else if input.effort().is_some() {
        Some(json!({ "type": "adaptive" }))
    } else {
        None
    }
}

/// Where a model takes only one of the temperature and top P, a top P below 1 wins.
fn samplers(input: RequestInput) -> JsonObject {
    let takes_one = match ClaudeRules::of(input).samplers {
        SamplerRule::All => false,
        SamplerRule::One => true,
        _ => return JsonObject::new(),
    };
    let top_p = input.value_if(Setting::TopP, |share| !takes_one || share < 1.0);
    let temperature = if takes_one && top_p.is_some() {
        None
    } else {
        input.value(Setting::Temperature)
    };

    object([
        ("temperature", temperature),
        ("top_p", top_p),
        ("top_k", input.value(Setting::TopK)),
    ])
}

/// One key carries both the reasoning effort and the verbosity, and the effort comes first.
fn output_effort(input: RequestInput) -> Option<Value> {
    let verbosity = input.choice(Setting::Verbosity).map(Value::from);
    let rules = ClaudeRules::of(input);
    if rules.thinking == Thinking::Adaptive || is_made_adaptive(input) {
        input.effort_in(facts::CLAUDE_EFFORTS).or(verbosity)
    } else if rules.takes_verbosity {
        verbosity
    } else {
        None
    }
}
