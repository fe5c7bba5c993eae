//! What media a provider takes, on which role and how much of it.

use super::facts::{self, SizeLimits, look_up};
use super::{ProviderRequest, RequestInput};
use crate::assemble::{Content, MessageRole};
use crate::model::{Diagnostic, Origin, ProblemCode, Provider, Source};

pub fn attachable(provider: &Provider, model: &str) -> &'static [&'static str] {
    let table = match provider {
        Provider::OpenAi => facts::OPENAI_ATTACHABLE,
        Provider::Anthropic => facts::ANTHROPIC_ATTACHABLE,
        Provider::Gemini => facts::GEMINI_ATTACHABLE,
        Provider::Mistral => facts::MISTRAL_ATTACHABLE,
        Provider::DeepSeek | Provider::NovelAi => &[],
        Provider::Custom | Provider::Other(_) => facts::ANY_ATTACHABLE,
    };
    look_up(table, model).unwrap_or(&[])
}

pub fn problems(order: RequestInput, request: &ProviderRequest) -> Vec<Diagnostic> {
    let provider = &order.target.provider;
    let SizeLimits {
        request: most,
        parts: limits,
    } = match provider {
        Provider::OpenAi => facts::OPENAI_SIZES,
        Provider::Anthropic => facts::ANTHROPIC_SIZES,
        Provider::Gemini => facts::GEMINI_SIZES,
        _ => return Vec::new(),
    };
    let warn = |code: ProblemCode, message: String, origin: Option<Origin>| match origin
        .map(|origin| origin.source)
    {
        Some(Source::Item(index)) => {
            Diagnostic::new(code, message).about(&order.preset.items[index].id)
        }
        _ => Diagnostic::new(code, message),
    };
    let (mut problems, mut total, mut largest) = (Vec::new(), 0, (0, None));
    for (message, part) in request
        .messages
        .iter()
        .flat_map(|message| message.parts.iter().map(move |part| (message, part)))
    {
        let Content::Media(media, origin) = &part.content else {
            total += part.text().map_or(0, |text| text.len());
            continue;
        };
        let size = media.base64.len();
        total += size;
        largest = if size > largest.0 {
            (size, Some(*origin))
        } else {
            largest
        };
        if let Some((_, limit)) = limits
            .iter()
            .find(|(start, limit)| media.mime.starts_with(start) && size > limit << 20)
        {
            problems.push(warn(
                ProblemCode::MediaTooLarge,
                format!("{media} is over the {limit} MB that {provider} takes as base64"),
                Some(*origin),
            ));
        }
        if *provider == Provider::OpenAi
            && message.role != MessageRole::User
            && !order.preset.quirks().media_in_any_role
        {
            let message = format!(
                "{provider} takes {media} only from the user; set media_role to \"separate\" or \"user\""
            );
            problems.push(warn(ProblemCode::MediaNotTaken, message, Some(*origin)));
        }
    }
    if total > most << 20 {
        let message = format!(
            "the request is {} MB, and {provider} takes {most} MB at most",
            total.div_ceil(1 << 20)
        );
        problems.push(warn(ProblemCode::MediaTooLarge, message, largest.1));
    }
    problems
}
