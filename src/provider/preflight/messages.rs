//! Finds what an API would refuse in the messages: a prefill, an unknown role, white space, or half a character.

use std::ops::Range;

use crate::assemble::{Message, MessagePart, MessageRole};
use crate::javascript;
use crate::model::{Diagnostic, Generation, Origin, ProblemCode, Role, Setting, Severity, Source};
use crate::provider::shape::PrefillBan;
use crate::provider::spec::ApiRules;
use crate::provider::{ProviderRequest, RequestInput};

pub fn problems(input: RequestInput, request: &ProviderRequest) -> Vec<Diagnostic> {
    let last_turn = request.messages[request.system..].last();
    let mut problems = Vec::new();
    if let Some(last) = last_turn {
        problems.extend(prefill(input, last));
        problems.extend(missing_prefix(input, request, last));
    }
    for message in &request.messages {
        problems.extend(half_character(input, message));
    }

    let Some(rules) = input.spec().rules else {
        return problems;
    };
    if let Some(last) = last_turn
        && last.role == MessageRole::Assistant
        && rules.refuses_white_space
    {
        problems.extend(trailing_space(input, last));
    }
    for message in &request.messages {
        problems.extend(unknown_role(input, rules, message));
        if rules.refuses_white_space {
            problems.extend(blank_blocks(input, message));
        }
    }
    problems
}

/// Puts a problem at the prompt that wrote a text, or says what else did.
fn attribute(input: RequestInput, origin: Option<Origin>, mut problem: Diagnostic) -> Diagnostic {
    let Some(Origin { source, .. }) = origin else {
        return problem;
    };
    if let Source::Item(index) = source {
        return problem.about(&input.preset.items[index].id);
    }

    let ledger = &input.assembly.ledger;
    let place = ledger.describe(source, input.preset, input.scene);
    problem.message = format!("{place}: {}", problem.message);
    problem
}

fn prefill(input: RequestInput, last: &Message) -> Option<Diagnostic> {
    let origin = prefill_origin(input, last)?;
    let problem = match last.role.as_str() {
        "user" => prefill_sent_as_user(input)?,
        "assistant" | "model" => prefill_refused(input)?,
        _ => return None,
    };
    Some(attribute(input, Some(origin), problem))
}

/// Where the text comes from that was written to start the model's reply, if the last turn holds any.
fn prefill_origin(input: RequestInput, last: &Message) -> Option<Origin> {
    let text = last.parts.iter().rev().find_map(MessagePart::text)?;
    // Where a turn is joined to the one before it, only its end is surely the prefill's.
    let start = if input.spec().shape.joins_turns() {
        text.len().saturating_sub(1)
    } else {
        0
    };
    text.spans_in(start..text.len())
        .map(|(_, origin)| origin)
        .filter(|origin| is_prefill(input, origin.source))
        .last()
}

fn is_prefill(input: RequestInput, source: Source) -> bool {
    match source {
        Source::Item(index) => {
            input.preset.role(&input.preset.items[index].role) == Some(Role::Assistant)
        }
        Source::Setting(Setting::Prefill | Setting::ImpersonationPrefill) => true,
        Source::ReplyPrefix => true,
        Source::Chat(index) => {
            input.assembly.generation == Generation::Continue
                && input.flag(Setting::ContinuePrefill)
                && input.scene.chat.messages[index].role == Role::Assistant
        }
        _ => false,
    }
}

fn prefill_sent_as_user(input: RequestInput) -> Option<Diagnostic> {
    // In that mode the preset asks for everything to be the user's.
    if input.target.settings.text(Setting::PostProcessing) == "single" {
        return None;
    }

    let when = match input.spec().shape.prefill_ban(input)? {
        PrefillBan::Always => "",
        PrefillBan::WhileThinking => " while it thinks",
    };
    let model = input.target.model_or_provider();
    let message = format!(
        "{model} takes no prefill{when}, so this is sent as the user's; reword or remove it"
    );
    Some(Diagnostic::new(ProblemCode::PrefillAsUser, message))
}

fn prefill_refused(input: RequestInput) -> Option<Diagnostic> {
    let model = input.target.model_or_provider();
    if input.target.facts.prefill != Some(false) {
        return None;
    }

    // Someone else's server may mend the request on its way.
    let severity = match input.spec().rules {
        Some(_) => Severity::Error,
        None => Severity::Warning,
    };
    let message = format!(
        "{model} refuses a request that ends on a prefill; remove it, or make it the user's"
    );
    Some(Diagnostic::new(ProblemCode::PrefillRefused, message).with_severity(severity))
}

fn missing_prefix(
    input: RequestInput,
    request: &ProviderRequest,
    last: &Message,
) -> Option<Diagnostic> {
    if last.role != MessageRole::Assistant || !input.spec().shape.lacks_prefix(input, request) {
        return None;
    }
    let message = format!(
        "{} refuses a request that ends on the assistant's turn without \"prefix\": true; \
         end on the user's, or set mistral.enablePrefix in SillyTavern's config.yaml",
        input.spec().title
    );
    let problem = Diagnostic::new(ProblemCode::PrefillRefused, message);

    match prefill_origin(input, last) {
        Some(origin) => Some(attribute(input, Some(origin), problem)),
        // A chat that ends on a reply will usually have the user's next message before it is sent.
        None => Some(problem.with_severity(Severity::Warning)),
    }
}

/// A regex without the `u` flag, or a cut by length, can part the two halves of an emoji.
fn half_character(input: RequestInput, message: &Message) -> Option<Diagnostic> {
    let mut texts = message.parts.iter().filter_map(MessagePart::text);
    let (origin, half) = texts.find_map(|text| {
        if !javascript::has_stand_in(text) {
            return None;
        }
        text.char_indices()
            .find_map(|(at, c)| Some((text.origin_at(at), javascript::half_of(c)?)))
    })?;

    let spec = input.spec();
    let (verb, severity) = match spec.rules {
        Some(rules) if rules.refuses_half_characters => ("refuses", Severity::Error),
        _ => ("may refuse", Severity::Warning),
    };
    let words = format!(
        "it holds \\u{half:04x}, half of a surrogate pair, which {} {verb}; \
         remove it, or give the regex that split the character the u flag",
        spec.title
    );
    let problem = Diagnostic::new(ProblemCode::HalfCharacter, words).with_severity(severity);
    Some(attribute(input, origin, problem))
}

fn trailing_space(input: RequestInput, prefill: &Message) -> Option<Diagnostic> {
    let text = prefill.parts.last()?.text()?;
    if text.trim().is_empty() {
        return None;
    }
    let origin = text.origin_at(usize::MAX)?;
    let written_space = space_after(input, origin);

    let vendor = input.spec().title;
    let problem = if text.ends_with(char::is_whitespace) {
        let message =
            format!("the prefill ends in white space, which {vendor} refuses; remove that");
        Diagnostic::new(ProblemCode::TrailingSpace, message)
    } else if written_space.is_some() && !input.preset.quirks().keeps_trailing_space {
        let message =
            format!("the white space at the prefill's end is left out, since {vendor} refuses it");
        Diagnostic::new(ProblemCode::TrailingSpace, message).with_severity(Severity::Hint)
    } else {
        return None;
    };

    let problem = attribute(input, Some(origin), problem);
    match written_space {
        Some(space) => Some(problem.at(space).fixed_by_text("")),
        None => Some(problem),
    }
}

/// The white space that ends a prompt's own text, if the request's last byte is in it or just before it.
fn space_after(input: RequestInput, last_byte: Origin) -> Option<Range<usize>> {
    let Source::Item(index) = last_byte.source else {
        return None;
    };
    let written = input.preset.items[index].text_in_force();
    let space = written.trim_end().len()..written.len();

    if last_byte.verbatim && !space.is_empty() && last_byte.offset + 1 >= space.start {
        Some(space)
    } else {
        None
    }
}

fn unknown_role(input: RequestInput, rules: ApiRules, message: &Message) -> Option<Diagnostic> {
    let MessageRole::Other(role) = &message.role else {
        return None;
    };
    if rules.extra_roles.contains(&role.as_str()) {
        return None;
    }

    let advice = format!(
        "{} has no role \"{role}\"; make it system, user or assistant",
        input.target.provider
    );
    let problem = Diagnostic::new(ProblemCode::RoleRefused, advice);
    Some(attribute(input, message.origin(), problem))
}

fn blank_blocks(input: RequestInput, message: &Message) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for text in message.parts.iter().filter_map(MessagePart::text) {
        if text.trim().is_empty() {
            let advice = format!(
                "it is sent as white space alone, which {} refuses; remove that white space",
                input.spec().title
            );
            let problem = Diagnostic::new(ProblemCode::EmptyBlock, advice);
            problems.push(attribute(input, text.origin_at(0), problem));
        }
    }
    problems
}
