//! Compares the settings with what the body makes of them: samplers, the reasoning effort and the thinking budget.

use serde_json::Value;

use crate::model::{Diagnostic, ProblemCode, Setting, Severity};
use crate::provider::RequestInput;

struct Sampler {
    setting: Setting,
    /// Where a body may hold it.
    pointers: &'static [&'static str],
    /// At this value it does nothing, so that leaving it out changes nothing.
    neutral: f64,
    min: f64,
    /// `None` if it is the provider's highest temperature.
    max: Option<f64>,
}

const SAMPLERS: [Sampler; 8] = [
    Sampler {
        setting: Setting::Temperature,
        pointers: &[
            "/temperature",
            "/generationConfig/temperature",
            "/parameters/temperature",
        ],
        neutral: 1.0,
        min: 0.0,
        max: None,
    },
    Sampler {
        setting: Setting::TopP,
        pointers: &[
            "/top_p",
            "/p",
            "/generationConfig/topP",
            "/parameters/top_p",
        ],
        neutral: 1.0,
        min: 0.0,
        max: Some(1.0),
    },
    Sampler {
        setting: Setting::TopK,
        pointers: &[
            "/top_k",
            "/k",
            "/generationConfig/topK",
            "/parameters/top_k",
        ],
        neutral: 0.0,
        min: 0.0,
        max: Some(f64::MAX),
    },
    Sampler {
        setting: Setting::MinP,
        pointers: &["/min_p"],
        neutral: 0.0,
        min: 0.0,
        max: Some(1.0),
    },
    Sampler {
        setting: Setting::TopA,
        pointers: &["/top_a"],
        neutral: 0.0,
        min: 0.0,
        max: Some(1.0),
    },
    Sampler {
        setting: Setting::RepetitionPenalty,
        pointers: &["/repetition_penalty"],
        neutral: 1.0,
        min: 0.0,
        max: Some(2.0),
    },
    Sampler {
        setting: Setting::FrequencyPenalty,
        pointers: &[
            "/frequency_penalty",
            "/parameters/repetition_penalty_frequency",
        ],
        neutral: 0.0,
        min: -2.0,
        max: Some(2.0),
    },
    Sampler {
        setting: Setting::PresencePenalty,
        pointers: &[
            "/presence_penalty",
            "/parameters/repetition_penalty_presence",
        ],
        neutral: 0.0,
        min: -2.0,
        max: Some(2.0),
    },
];

/// Where a body holds the reasoning effort.
pub const EFFORTS: [&str; 4] = [
    "/reasoning_effort",
    "/reasoning/effort",
    "/output_config/effort",
    "/generationConfig/thinkingConfig/thinkingLevel",
];
/// Where it holds a budget for thinking.
const BUDGETS: [&str; 2] = [
    "/thinking/budget_tokens",
    "/generationConfig/thinkingConfig/thinkingBudget",
];
/// Where it holds the reply limit that the budget counts against.
const LIMITS: [&str; 2] = ["/max_tokens", "/generationConfig/maxOutputTokens"];

pub fn problems(input: RequestInput, body: &Value) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for sampler in &SAMPLERS {
        problems.extend(refused_or_changed(input, sampler, body));
    }
    problems.extend(left_out(input, body));
    problems.extend(thinking_budget(input, body));
    problems
}

pub fn unsent_samplers(body: &Value) -> Vec<Setting> {
    SAMPLERS
        .iter()
        .filter(|sampler| member(body, sampler.pointers).is_none())
        .map(|sampler| sampler.setting)
        .collect()
}

pub fn member<'a>(body: &'a Value, pointers: &[&str]) -> Option<&'a Value> {
    pointers.iter().find_map(|pointer| body.pointer(pointer))
}

impl Sampler {
    fn value_in(&self, body: &Value) -> Option<f64> {
        member(body, self.pointers)?.as_f64()
    }
}

fn refused_or_changed(input: RequestInput, sampler: &Sampler, body: &Value) -> Option<Diagnostic> {
    let sent = sampler.value_in(body)?;
    let label = sampler.setting.label();

    if let Some(rules) = input.spec().rules {
        let min = sampler.min;
        let max = sampler.max.unwrap_or(rules.max_temperature);
        if !(min..=max).contains(&sent) {
            let model = input.target.model_or_provider();
            let message =
                format!("{label} is {sent}, which {model} refuses; set it between {min} and {max}");
            return Some(Diagnostic::new(ProblemCode::SamplerRefused, message));
        }
    }

    let asked = input.preset.settings.number(sampler.setting)?;
    if (asked - sent).abs() > 0.01 {
        let message = format!("{label} is {asked}, but is sent as {sent}");
        return Some(Diagnostic::new(ProblemCode::SettingNotSent, message));
    }
    None
}

/// One problem that names every setting which would have an effect, and is not sent.
fn left_out(input: RequestInput, body: &Value) -> Option<Diagnostic> {
    let settings = &input.preset.settings;
    let api = input.target.api;
    let mut labels = Vec::new();

    for sampler in &SAMPLERS {
        let asked = settings.number(sampler.setting).unwrap_or(sampler.neutral);
        if asked != sampler.neutral && sampler.value_in(body).is_none() {
            labels.push(sampler.setting.label());
        }
    }

    // A text completion carries the effort in its prompt.
    let sends_effort = api.is_text_completion
        || member(body, &EFFORTS).is_some()
        || member(body, &BUDGETS).is_some();
    if input.effort().is_some() && !sends_effort {
        labels.push(Setting::ReasoningEffort.label());
    }

    let has_prefill = !settings.text(Setting::Prefill).trim().is_empty();
    if has_prefill && !api.takes_prefill {
        labels.push(Setting::Prefill.label());
    }

    if labels.is_empty() {
        return None;
    }
    let message = format!(
        "set, but left out of this request for {}: {}",
        input.target.model_or_provider(),
        labels.join(", ")
    );
    Some(Diagnostic::new(ProblemCode::SettingNotSent, message))
}

fn thinking_budget(input: RequestInput, body: &Value) -> Option<Diagnostic> {
    let budget = member(body, &BUDGETS)?.as_u64()?;
    let limit = member(body, &LIMITS)?.as_u64()?;
    let asked = input.target.reserved as u64;

    let hint = if budget >= limit {
        let message = format!(
            "the thinking budget of {budget} leaves none of the reply limit of {limit}; raise the limit"
        );
        let rules = input.spec().rules;
        if rules.is_some_and(|rules| rules.needs_room_after_thinking) {
            return Some(Diagnostic::new(ProblemCode::ThinkingBudget, message));
        }
        message + ", or lower the reasoning effort"
    } else if limit > asked {
        let model = input.target.model_or_provider();
        format!(
            "{model} thinks for {budget} tokens at least, so the reply limit of {asked} is sent as {limit}"
        )
    } else {
        return None;
    };
    Some(Diagnostic::new(ProblemCode::ThinkingBudget, hint).with_severity(Severity::Hint))
}
