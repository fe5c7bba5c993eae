//! What the chosen model's API would refuse, and what is changed on the way so that it does not.

use serde_json::Value;

use super::facts::{self, Models, is_among};
use super::{ProviderRequest, RequestInput};
use crate::assemble::{Message, MessagePart, MessageRole};
use crate::model::{
    Diagnostic, Generation, Origin, ProblemCode, Provider, Role, Setting, Severity, Source,
};

/// Models that answer 400 to a request that ends on their own turn, whoever serves them.
const REFUSE_PREFILL: [Models; 2] = [
    "claude-*-4-6*|claude-*-4-7*|claude-*-4-8*|claude-opus-5*|claude-sonnet-5*|claude-fable*",
    "gemini-3-5-flash-lite*|gemini-3-6-flash*|gemini-3-7-flash*|gemini-3-8-flash*",
];

struct Sampler {
    setting: Setting,
    /// Where a body may hold it.
    pointers: &'static [&'static str],
    /// At this value it does nothing, so that leaving it out changes nothing.
    neutral: f64,
    range: [f64; 2],
}

#[rustfmt::skip]
const SAMPLERS: [Sampler; 5] = [
    Sampler { setting: Setting::Temperature, pointers: &["/temperature", "/generationConfig/temperature", "/parameters/temperature"], neutral: 1.0, range: [0.0, 2.0] },
    Sampler { setting: Setting::TopP, pointers: &["/top_p", "/generationConfig/topP", "/parameters/top_p"], neutral: 1.0, range: [0.0, 1.0] },
    Sampler { setting: Setting::TopK, pointers: &["/top_k", "/generationConfig/topK", "/parameters/top_k"], neutral: 0.0, range: [0.0, f64::MAX] },
    Sampler { setting: Setting::FrequencyPenalty, pointers: &["/frequency_penalty", "/parameters/repetition_penalty_frequency"], neutral: 0.0, range: [-2.0, 2.0] },
    Sampler { setting: Setting::PresencePenalty, pointers: &["/presence_penalty", "/parameters/repetition_penalty_presence"], neutral: 0.0, range: [-2.0, 2.0] },
];
const CLAUDE_TEMPERATURES: [f64; 2] = [0.0, 1.0];

/// Where a body holds the reasoning effort, a budget for thinking, and the reply limit that this counts against.
const EFFORTS: [&str; 3] = [
    "/reasoning_effort",
    "/output_config/effort",
    "/generationConfig/thinkingConfig/thinkingLevel",
];
const BUDGETS: [&str; 2] = [
    "/thinking/budget_tokens",
    "/generationConfig/thinkingConfig/thinkingBudget",
];
const LIMITS: [&str; 2] = ["/max_tokens", "/generationConfig/maxOutputTokens"];

/// The roles that an API takes beside system, user and assistant. `None` if we do not know the API.
fn further_roles(provider: &Provider) -> Option<&'static [&'static str]> {
    match provider {
        Provider::OpenAi => Some(&["developer"]),
        Provider::Anthropic => Some(&[]),
        Provider::Gemini => Some(&["model"]),
        _ => None,
    }
}

pub fn problems(order: RequestInput, request: &ProviderRequest) -> Vec<Diagnostic> {
    // Without messages, it costs next to nothing, and shows what becomes of each setting.
    let body = super::body(order, &ProviderRequest::default());
    let mut found = samplers(order, &body);
    found.extend(thinking(order, &body));
    if let Some(last) = request.messages[request.system..].last() {
        found.extend(
            prefill(order, last, &body)
                .into_iter()
                .chain(trailing_space(order, last)),
        );
    }
    for message in &request.messages {
        found.extend(
            unknown_role(order, message)
                .into_iter()
                .chain(blank_blocks(order, message)),
        );
    }
    found
}

/// The samplers that the body does not hold.
pub fn unsent(order: RequestInput) -> Vec<Setting> {
    let body = super::body(order, &ProviderRequest::default());
    SAMPLERS
        .iter()
        .filter(|sampler| member(&body, sampler.pointers).is_none())
        .map(|sampler| sampler.setting)
        .collect()
}

fn member<'a>(body: &'a Value, pointers: &[&str]) -> Option<&'a Value> {
    pointers.iter().find_map(|pointer| body.pointer(pointer))
}

fn model(order: RequestInput) -> String {
    if order.target.model.is_empty() {
        order.target.provider.to_string()
    } else {
        order.target.model.clone()
    }
}

/// Puts a problem at the prompt that wrote a text, or says what else did.
fn from(order: RequestInput, origin: Option<Origin>, problem: Diagnostic) -> Diagnostic {
    match origin.map(|origin| origin.source) {
        Some(Source::Item(index)) => problem.about(&order.preset.items[index].id),
        Some(source) => {
            let place = order
                .assembly
                .ledger
                .describe(source, order.preset, order.scene);
            Diagnostic {
                message: format!("{place}: {}", problem.message),
                ..problem
            }
        }
        None => problem,
    }
}

fn samplers(order: RequestInput, body: &Value) -> Vec<Diagnostic> {
    let (provider, model) = (&order.target.provider, model(order));
    let (mut found, mut dropped) = (Vec::new(), Vec::new());
    for &Sampler {
        setting,
        pointers,
        neutral,
        range,
    } in &SAMPLERS
    {
        let is_narrow = *provider == Provider::Anthropic && setting == Setting::Temperature;
        let ([min, max], label) = (
            if is_narrow {
                CLAUDE_TEMPERATURES
            } else {
                range
            },
            setting.label(),
        );
        match (
            order.preset.settings.number(setting),
            member(body, pointers).and_then(Value::as_f64),
        ) {
            (_, Some(sent))
                if !(min..=max).contains(&sent) && further_roles(provider).is_some() =>
            {
                let message = format!(
                    "{label} is {sent}, which {model} refuses; set it between {min} and {max}"
                );
                found.push(Diagnostic::new(ProblemCode::SamplerRefused, message));
            }
            (Some(asked), Some(sent)) if (asked - sent).abs() > 0.01 => {
                found.push(Diagnostic::new(
                    ProblemCode::SettingNotSent,
                    format!("{label} is {asked}, but is sent as {sent}"),
                ));
            }
            (Some(asked), None) if asked != neutral => dropped.push(label),
            _ => {}
        }
    }
    let has_no_effort = member(body, &EFFORTS).or(member(body, &BUDGETS)).is_none();
    dropped.extend(
        (order.effort().is_some() && has_no_effort && !order.target.is_flat())
            .then(|| Setting::ReasoningEffort.label()),
    );
    let has_prefill = !order
        .preset
        .settings
        .text(Setting::Prefill)
        .trim()
        .is_empty();
    dropped
        .extend((has_prefill && !order.target.takes_prefill()).then(|| Setting::Prefill.label()));
    if !dropped.is_empty() {
        let message = format!(
            "set, but left out of this request for {model}: {}",
            dropped.join(", ")
        );
        found.push(Diagnostic::new(ProblemCode::SettingNotSent, message));
    }
    found
}

fn thinking(order: RequestInput, body: &Value) -> Option<Diagnostic> {
    let (budget, limit) = (
        member(body, &BUDGETS)?.as_u64()?,
        member(body, &LIMITS)?.as_u64()?,
    );
    let (model, asked) = (model(order), order.target.reserved as u64);
    let no_room = format!(
        "the thinking budget of {budget} leaves none of the reply limit of {limit}; raise the limit"
    );
    Some(match order.target.provider {
        Provider::Anthropic if budget >= limit => Diagnostic::new(ProblemCode::ThinkingBudget, no_room),
        _ if budget >= limit => Diagnostic::new(
            ProblemCode::ThinkingBudget,
            no_room + ", or lower the reasoning effort",
        ).with_severity(Severity::Hint),
        _ if limit > asked => Diagnostic::new(
            ProblemCode::ThinkingBudget,
            format!(
                "{model} thinks for {budget} tokens at least, so the reply limit of {asked} is sent as {limit}"
            ),
        ).with_severity(Severity::Hint),
        _ => return None,
    })
}

/// Whether this text was written to start the model's reply.
fn is_prefill(order: RequestInput, origin: &Origin) -> bool {
    match origin.source {
        Source::Item(index) => {
            order.preset.role(&order.preset.items[index].role) == Some(Role::Assistant)
        }
        Source::Setting(Setting::Prefill | Setting::ImpersonationPrefill) | Source::ReplyPrefix => {
            true
        }
        Source::Chat(index) => {
            order.assembly.generation == Generation::Continue
                && order.flag(Setting::ContinuePrefill)
                && order.scene.chat.messages[index].role == Role::Assistant
        }
        _ => false,
    }
}

fn prefill(order: RequestInput, last: &Message, body: &Value) -> Option<Diagnostic> {
    let (provider, model) = (&order.target.provider, model(order));
    let text = last.parts.iter().rev().find_map(MessagePart::text)?;
    // Gemini joins a turn to the one before it, so only its end is surely the prefill's.
    let from_byte = if *provider == Provider::Gemini {
        text.len().saturating_sub(1)
    } else {
        0
    };
    let origin = text
        .spans_in(from_byte..text.len())
        .map(|(_, origin)| origin)
        .filter(|o| is_prefill(order, o))
        .last()?;
    // Routers write `anthropic/claude-opus-4.6`.
    let plain_name = model
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .replace('.', "-");
    let refuses = REFUSE_PREFILL
        .iter()
        .any(|models| is_among(&plain_name, models));
    let problem = match last.role.as_str() {
        "user" if order.target.settings.text(Setting::PostProcessing) == "single" => return None,
        "user" => {
            let when = match provider {
                Provider::Anthropic if refuses => "",
                Provider::Anthropic if member(body, &BUDGETS).is_some() => " while it thinks",
                Provider::Gemini if order.model_is(facts::GEMINI_TAKES_NO_SAMPLERS_OR_PREFILL) => {
                    ""
                }
                _ => return None,
            };
            let message = format!(
                "{model} takes no prefill{when}, so this is sent as the user's; reword or remove it"
            );
            Diagnostic::new(ProblemCode::PrefillAsUser, message)
        }
        "assistant" | "model" if refuses => {
            let message = format!(
                "{model} refuses a request that ends on a prefill; remove it, or make it the user's"
            );
            // Someone else's server may mend the request on its way.
            let severity = if further_roles(provider).is_some() {
                Severity::Error
            } else {
                Severity::Warning
            };
            Diagnostic::new(ProblemCode::PrefillRefused, message).with_severity(severity)
        }
        _ => return None,
    };
    Some(from(order, Some(origin), problem))
}

fn trailing_space(order: RequestInput, last: &Message) -> Option<Diagnostic> {
    let is_prefill =
        order.target.provider == Provider::Anthropic && last.role == MessageRole::Assistant;
    let text = last
        .parts
        .last()?
        .text()
        .filter(|text| is_prefill && !text.trim().is_empty())?;
    let origin = text.origin_at(usize::MAX)?;
    let written = match origin.source {
        Source::Item(index) => Some(order.preset.items[index].text_in_force()),
        _ => None,
    };
    // The space, if the prompt's own text ends in it and the request's text ends there.
    let space = written.map(|text| text.trim_end().len()..text.len());
    let space = space
        .filter(|space| origin.verbatim && !space.is_empty() && origin.offset + 1 >= space.start);
    let problem = if text.ends_with(char::is_whitespace) {
        Diagnostic::new(
            ProblemCode::TrailingSpace,
            "the prefill ends in white space, which Anthropic refuses; remove that",
        )
    } else if space.is_some() && !order.preset.quirks().keeps_trailing_space {
        Diagnostic::new(
            ProblemCode::TrailingSpace,
            "the white space at the prefill's end is left out, since Anthropic refuses it",
        )
        .with_severity(Severity::Hint)
    } else {
        return None;
    };
    let problem = from(order, Some(origin), problem);
    Some(if let Some(space) = space {
        problem.at(space).fixed_by_text("")
    } else {
        problem
    })
}

fn unknown_role(order: RequestInput, message: &Message) -> Option<Diagnostic> {
    let (MessageRole::Other(role), Some(known)) =
        (&message.role, further_roles(&order.target.provider))
    else {
        return None;
    };
    let advice = format!(
        "{} has no role \"{role}\"; make it system, user or assistant",
        order.target.provider
    );
    (!known.contains(&role.as_str())).then(|| {
        from(
            order,
            message.origin(),
            Diagnostic::new(ProblemCode::RoleRefused, advice),
        )
    })
}

fn blank_blocks(order: RequestInput, message: &Message) -> impl Iterator<Item = Diagnostic> {
    let texts = message
        .parts
        .iter()
        .filter_map(MessagePart::text)
        .filter(move |_| order.target.provider == Provider::Anthropic);
    texts
        .filter(|text| text.trim().is_empty())
        .map(move |text| {
            let message =
                "it is sent as white space alone, which Anthropic refuses; remove that white space";
            from(
                order,
                text.origin_at(0),
                Diagnostic::new(ProblemCode::EmptyBlock, message),
            )
        })
}
