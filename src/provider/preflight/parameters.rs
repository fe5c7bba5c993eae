//! Holds a body's keys against what the catalogue says that the model accepts.
//!
//! Our own bodies follow the catalogue, so these problems arise in SillyTavern's and in a custom server's.

use serde_json::Value;

use super::settings::{EFFORTS, member};
use crate::model::{
    Diagnostic, Effort, ModelListing, Parameter, ProblemCode, SamplerRule, Severity, Thinking,
};
use crate::provider::RequestInput;

/// Each parameter, where a body may hold it, and the value at which it does nothing.
const PARAMETERS: [(Parameter, &[&str], Option<f64>); 10] = [
    (
        Parameter::Temperature,
        &["/temperature", "/generationConfig/temperature"],
        Some(1.0),
    ),
    (
        Parameter::TopP,
        &["/top_p", "/generationConfig/topP"],
        Some(1.0),
    ),
    (
        Parameter::TopK,
        &["/top_k", "/generationConfig/topK"],
        Some(0.0),
    ),
    (
        Parameter::FrequencyPenalty,
        &["/frequency_penalty"],
        Some(0.0),
    ),
    (
        Parameter::PresencePenalty,
        &["/presence_penalty"],
        Some(0.0),
    ),
    (Parameter::Stop, &["/stop"], None),
    (Parameter::LogitBias, &["/logit_bias"], None),
    (Parameter::Seed, &["/seed"], None),
    (Parameter::N, &["/n"], Some(1.0)),
    (Parameter::MaxTokens, &["/max_tokens"], None),
];

pub fn problems(input: RequestInput, body: &Value) -> Vec<Diagnostic> {
    if input.target.api.is_text_completion {
        return Vec::new();
    }

    let mut problems = refused_keys(input, body);
    problems.extend(both_samplers(input, body));
    problems.extend(refused_effort(input, body));
    problems.extend(refused_budget(input, body));
    problems.extend(tools_while_thinking(input, body));
    if input.target.listing != ModelListing::Own {
        // The rules are a guess, or the server may mend the request on its way.
        for problem in &mut problems {
            problem.severity = Severity::Warning;
        }
    }

    problems.extend(blank_stop(input, body));
    problems
}

fn effort_in(body: &Value) -> Option<&str> {
    member(body, &EFFORTS)?.as_str()
}

fn refused_keys(input: RequestInput, body: &Value) -> Vec<Diagnostic> {
    let facts = &input.target.facts;
    let effort = match effort_in(body) {
        Some(name) => Some(name.parse().unwrap_or(Effort::Minimal)),
        None => input.listed_effort(),
    };
    let are_ignored = facts.samplers == Some(SamplerRule::Ignored);
    let goes_to_maker = input.target.listing == ModelListing::Own || input.spec().rules.is_some();

    let mut samplers = Vec::new();
    let mut others = Vec::new();
    for (parameter, pointers, neutral) in PARAMETERS {
        let Some(value) = member(body, pointers) else {
            continue;
        };
        // Whoever relays a request can leave out what does nothing, and rename the reply limit.
        let does_nothing = neutral.is_some() && value.as_f64() == neutral;
        let is_harmless = match parameter {
            Parameter::Temperature => does_nothing,
            Parameter::MaxTokens => !goes_to_maker,
            _ => does_nothing && (are_ignored || !goes_to_maker),
        };
        if is_harmless || facts.takes(parameter, effort) {
            continue;
        }

        let name: &str = parameter.into();
        if parameter.is_sampler() {
            samplers.push(name);
        } else {
            others.push(name);
        }
    }

    let mut problems = Vec::new();
    if !samplers.is_empty() {
        let mut problem = refusal(input, ProblemCode::SamplerRefused, &samplers.join(", "));
        if are_ignored {
            problem.message = format!(
                "{} takes no {}: they are ignored today, and are due to be refused",
                input.target.model,
                samplers.join(", ")
            );
            problem.severity = Severity::Warning;
        }
        problems.push(problem);
    }
    if !others.is_empty() {
        problems.push(refusal(
            input,
            ProblemCode::ParameterRefused,
            &others.join(", "),
        ));
    }
    problems
}

fn refusal(input: RequestInput, code: ProblemCode, what: &str) -> Diagnostic {
    let model = &input.target.model;
    let advice = if input.catalogue().is_some() || input.target.api.takes_body_edits {
        "take that out of the settings, or list it in exclude_body"
    } else {
        "SillyTavern 1.19.0 sends that, so choose a model that it lists"
    };
    Diagnostic::new(code, format!("{model} refuses {what}; {advice}"))
}

fn both_samplers(input: RequestInput, body: &Value) -> Option<Diagnostic> {
    let has_both = body.get("temperature").is_some() && body.get("top_p").is_some();
    // Routers choose one of the two by themselves.
    let goes_to_maker = input.spec().rules.is_some();
    if !has_both || !goes_to_maker || input.target.facts.samplers != Some(SamplerRule::One) {
        return None;
    }
    Some(refusal(
        input,
        ProblemCode::SamplerRefused,
        "temperature and top_p together",
    ))
}

fn refused_effort(input: RequestInput, body: &Value) -> Option<Diagnostic> {
    // A router turns its own names for efforts into the model's.
    if body.get("reasoning").is_some() {
        return None;
    }
    let sent = effort_in(body)?;
    let efforts = input.target.facts.efforts().iter();
    let taken: Vec<&str> = efforts.map(|&effort| effort.into()).collect();
    if taken.is_empty() || taken.contains(&sent) {
        return None;
    }

    let message = format!(
        "the reasoning effort is sent as \"{sent}\", which {} refuses; it takes {}",
        input.target.model,
        taken.join(", ")
    );
    Some(Diagnostic::new(ProblemCode::ParameterRefused, message))
}

fn refused_budget(input: RequestInput, body: &Value) -> Option<Diagnostic> {
    body.pointer("/thinking/budget_tokens")?;
    if input.target.facts.thinking != Some(Thinking::Adaptive) {
        return None;
    }
    Some(refusal(
        input,
        ProblemCode::ParameterRefused,
        "a thinking budget",
    ))
}

fn tools_while_thinking(input: RequestInput, body: &Value) -> Option<Diagnostic> {
    let facts = &input.target.facts;
    body.get("tools")?;
    if facts.tools_while_thinking != Some(false) || input.target.listing == ModelListing::Relayed {
        return None;
    }
    let severity = match effort_in(body) {
        Some("none") => return None,
        Some(_) => Severity::Error,
        None if facts.default_effort == Some(Effort::None) => return None,
        // Its default effort is not known for certain.
        None => Severity::Warning,
    };

    let advice = if facts.efforts().contains(&Effort::None) {
        "set the reasoning effort to min"
    } else {
        "choose a model that can stop reasoning"
    };
    let message = format!(
        "{} takes tools through Chat Completions only while it does not reason; {advice}",
        input.target.model
    );
    Some(Diagnostic::new(ProblemCode::ParameterRefused, message).with_severity(severity))
}

fn blank_stop(input: RequestInput, body: &Value) -> Option<Diagnostic> {
    if !input.spec().rules?.refuses_white_space {
        return None;
    }
    let stops = body.get("stop_sequences")?.as_array()?;
    let mut stops = stops.iter().filter_map(Value::as_str);
    let blank = stops.find(|stop| stop.trim().is_empty())?;

    let message = format!(
        "the stop string {blank:?} is only white space, which {} refuses; remove it from SillyTavern's custom stopping strings",
        input.spec().title
    );
    Some(Diagnostic::new(ProblemCode::ParameterRefused, message))
}
