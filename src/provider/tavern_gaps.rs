//! What SillyTavern would send to a source that cannot be known here, above all from the provider's list of models.

use super::RequestInput;
use super::facts::look_up;
use super::spec::{Listed, ProviderSpec};
use crate::model::{Diagnostic, MediaKind, Preset, ProblemCode, Setting, compat};

/// Whether this is left out of a preset's request for want of the provider's answer.
pub fn withholds(spec: &ProviderSpec, preset: &Preset, listed: Listed) -> bool {
    preset.quirks().reports_differences && spec.tavern.listed.contains(&listed)
}

/// Whether SillyTavern may cut the history with a tokenizer that only the provider's list names.
pub fn hides_tokenizer(spec: &ProviderSpec, preset: &Preset, model: &str) -> bool {
    withholds(spec, preset, Listed::Tokenizer)
        && !model.starts_with("openai/")
        && look_up(spec.tavern.tokenizers, &model.to_lowercase()).is_none()
}

pub fn problems(input: RequestInput) -> Vec<Diagnostic> {
    let spec = input.spec();
    let mut messages = Vec::new();
    if spec.tavern.is_switched_off && input.preset.quirks().reports_differences {
        messages.push(format!(
            "SillyTavern {} has {} switched off, and would send nothing; this is OpenAI's shape, which that API takes",
            compat::VERSION,
            spec.title
        ));
    }

    if spec.tavern.can_draw_user_id && input.server().draws_user_id {
        messages.push("config.yaml has SillyTavern add a random \"user\" to each request; it is left out here".to_owned());
    }

    for &listed in spec.tavern.listed {
        if withholds(spec, input.preset, listed)
            && let Some(what) = asked_for(input, listed)
        {
            messages.push(format!(
                "SillyTavern sends {what} only if {}'s list of models says that this one takes that; this is the request without",
                spec.title
            ));
        }
    }

    let problems = messages
        .into_iter()
        .map(|message| Diagnostic::new(ProblemCode::NotImitated, message));
    problems.collect()
}

/// What to call it, if the scene and the settings would send it.
fn asked_for(input: RequestInput, listed: Listed) -> Option<&'static str> {
    let chat = &input.scene.chat.messages;
    let mut media = chat.iter().flat_map(|message| &message.media);
    match listed {
        Listed::Images
            if input.flag(Setting::SendMedia)
                && media.any(|media| media.kind == MediaKind::Image) =>
        {
            Some("the chat's images")
        }
        Listed::ToolCalls
            if input.flag(Setting::FunctionCalling)
                && chat.iter().any(|message| !message.tool_calls.is_empty()) =>
        {
            Some("the chat's tool calls")
        }
        Listed::Effort if input.effort().is_some() => Some("the reasoning effort"),
        _ => None,
    }
}
