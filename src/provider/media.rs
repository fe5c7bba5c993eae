//! Finds the media that a provider would refuse, for its size or for the role that carries it.

use super::{ProviderRequest, RequestInput};
use crate::assemble::{Content, MessageRole};
use crate::model::{Diagnostic, Origin, ProblemCode, Source};

const MEGABYTE: usize = 1 << 20;

pub fn problems(input: RequestInput, request: &ProviderRequest) -> Vec<Diagnostic> {
    let Some(rules) = input.spec().rules else {
        return Vec::new();
    };
    let provider = &input.target.provider;
    let mut problems = Vec::new();
    let mut request_size = 0;
    let mut largest_size = 0;
    let mut largest = None;

    for message in &request.messages {
        for part in &message.parts {
            let (media, origin) = match &part.content {
                Content::Media(media, origin) => (media, Some(*origin)),
                Content::Text(text) => {
                    request_size += text.len();
                    continue;
                }
            };
            let size = media.base64.len();
            request_size += size;
            if size > largest_size {
                largest_size = size;
                largest = origin;
            }

            for &(mime_start, limit) in rules.max_part_sizes {
                if media.mime.starts_with(mime_start) && size > limit * MEGABYTE {
                    let words =
                        format!("{media} is over the {limit} MB that {provider} takes as base64");
                    problems.push(problem(input, ProblemCode::MediaTooLarge, words, origin));
                    break;
                }
            }

            if rules.takes_media_only_from_user
                && message.role != MessageRole::User
                && !input.preset.quirks().media_in_any_role
            {
                let words = format!(
                    "{provider} takes {media} only from the user; set media_role to \"separate\" or \"user\""
                );
                problems.push(problem(input, ProblemCode::MediaNotTaken, words, origin));
            }
        }
    }

    if request_size > rules.max_request_size * MEGABYTE {
        let words = format!(
            "the request is {} MB, and {provider} takes {} MB at most",
            request_size.div_ceil(MEGABYTE),
            rules.max_request_size
        );
        problems.push(problem(input, ProblemCode::MediaTooLarge, words, largest));
    }
    problems
}

/// A problem of the prompt that attached the media, if a prompt did.
fn problem(
    input: RequestInput,
    code: ProblemCode,
    message: String,
    origin: Option<Origin>,
) -> Diagnostic {
    let problem = Diagnostic::new(code, message);
    match origin.map(|origin| origin.source) {
        Some(Source::Item(index)) => problem.about(&input.preset.items[index].id),
        _ => problem,
    }
}
