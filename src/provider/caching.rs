//! How a provider caches a prompt's prefix, and where a preset's cache points become its markers.

use std::ops::Range;

use serde_json::{Value, json};

use super::table::spec_of;
use super::{ProviderRequest, RequestInput};
use crate::assemble::{Content, MessagePart, Target};
use crate::model::{CachePoint, Caching, Diagnostic, Origin, ProblemCode, Severity};

/// How one model's cache works.
#[derive(Clone, Copy)]
pub struct CachePolicy {
    pub caching: Caching,
    /// A prefix of fewer tokens is not cached.
    pub minimum: Option<usize>,
}

/// `None` if we know nothing of this model's cache.
pub fn policy(target: &Target) -> Option<CachePolicy> {
    let usual = spec_of(&target.provider).caching?;
    match target.facts.caching.unwrap_or(usual) {
        Caching::None => None,
        caching => Some(CachePolicy {
            caching,
            minimum: target.facts.cache_minimum,
        }),
    }
}

/// The cached prefix ends with this part of this message.
#[derive(Clone, Copy)]
pub struct CacheMarker {
    pub message: usize,
    pub part: usize,
    /// `None` if SillyTavern's `config.yaml` set it.
    pub item: Option<usize>,
    pub lifetime: CachePoint,
}

/// A cache point whose place is known, before the part there is split to end with it.
pub(super) struct PlannedMarker {
    end: PrefixEnd,
    pub item: usize,
    pub lifetime: CachePoint,
}

impl PlannedMarker {
    pub fn problem(&self, input: RequestInput, message: &str) -> Diagnostic {
        let item = &input.preset.items[self.item];
        Diagnostic::new(ProblemCode::CachePoint, message).about(&item.id)
    }
}

/// Anthropic and OpenAI both take four markers at most.
pub(super) fn keep_last_four(
    input: RequestInput,
    markers: &mut Vec<PlannedMarker>,
) -> Vec<Diagnostic> {
    let message = format!(
        "its cache point is not sent: {} takes four, so only the last four are",
        input.spec().title
    );
    let surplus = markers.len().saturating_sub(4);
    markers
        .drain(..surplus)
        .map(|marker| marker.problem(input, &message))
        .collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PrefixEnd {
    message: usize,
    part: usize,
    byte: usize,
}

impl CacheMarker {
    /// Its value in Anthropic's form. SillyTavern names even the default lifetime.
    pub(super) fn cache_control(&self) -> Value {
        if self.lifetime == CachePoint::Short && self.item.is_some() {
            json!({ "type": "ephemeral" })
        } else {
            json!({ "type": "ephemeral", "ttl": self.lifetime.to_string() })
        }
    }
}

impl ProviderRequest {
    pub(super) fn markers_on(&self, message: usize) -> impl Iterator<Item = &CacheMarker> {
        self.markers
            .iter()
            .filter(move |marker| marker.message == message)
    }
}

pub(super) fn place_markers(input: RequestInput, request: &mut ProviderRequest) {
    let mut planned = plan_markers(input, request);

    // Of several that end at one place, the one with the longest life stays.
    planned.sort_by_key(|marker| (marker.end, marker.lifetime == CachePoint::Short));
    planned.dedup_by_key(|marker| marker.end);

    let problems = input.spec().shape.limit_markers(input, &mut planned);
    request.diagnostics.extend(problems);

    // From the end, so that a part that is split moves only markers that are already placed.
    for marker in planned.into_iter().rev() {
        split_part(request, marker.end);
        request.messages[marker.end.message].is_list = true;
        let placed = CacheMarker {
            message: marker.end.message,
            part: marker.end.part,
            item: Some(marker.item),
            lifetime: marker.lifetime,
        };
        request.markers.insert(0, placed);
    }
}

/// A marker for each item that has a cache point and sends something, or a hint if the model takes none.
fn plan_markers(input: RequestInput, request: &mut ProviderRequest) -> Vec<PlannedMarker> {
    let takes_markers =
        policy(input.target).is_some_and(|policy| policy.caching != Caching::Automatic);

    let mut planned = Vec::new();
    for (index, item) in input.preset.items.iter().enumerate() {
        let Some(lifetime) = item.cache else {
            continue;
        };
        let Some(end) = end_of_rows(request, &input.preset.subtree(index)) else {
            continue;
        };

        if takes_markers {
            planned.push(PlannedMarker {
                end,
                item: index,
                lifetime,
            });
        } else {
            let message = format!(
                "its cache point is not sent: {} has no marker for this model",
                input.target.provider
            );
            let hint = Diagnostic::new(ProblemCode::CachePoint, message)
                .with_severity(Severity::Hint)
                .about(&item.id);
            request.diagnostics.push(hint);
        }
    }
    planned
}

/// Makes a text part end at `end`, since only a whole part can be marked.
fn split_part(request: &mut ProviderRequest, end: PrefixEnd) {
    let parts = &mut request.messages[end.message].parts;
    let Some(text) = parts[end.part].text_mut() else {
        return;
    };
    if end.byte >= text.len() {
        return;
    }

    let rest = text.slice(end.byte..text.len());
    *text = text.slice(0..end.byte);
    parts.insert(end.part + 1, Content::Text(rest).into());
    for later in &mut request.markers {
        if later.message == end.message {
            later.part += 1;
        }
    }
}

/// Where the last text or media ends that these rows of the tree pay for.
fn end_of_rows(request: &ProviderRequest, rows: &Range<usize>) -> Option<PrefixEnd> {
    for (message, sent) in request.messages.iter().enumerate().rev() {
        for (part, content) in sent.parts.iter().enumerate().rev() {
            if let Some(byte) = end_in_part(content, rows) {
                return Some(PrefixEnd {
                    message,
                    part,
                    byte,
                });
            }
        }
    }
    None
}

/// The white space after the rows' text goes with it, because no block may be blank.
fn end_in_part(part: &MessagePart, rows: &Range<usize>) -> Option<usize> {
    let is_theirs = |origin: &Origin| origin.item.is_some_and(|row| rows.contains(&row));
    match &part.content {
        Content::Media(_, origin) if is_theirs(origin) => Some(0),
        Content::Media(..) => None,
        Content::Text(text) => {
            let (last, _) = text
                .spans()
                .filter(|(range, origin)| {
                    is_theirs(origin) && !text[range.clone()].trim().is_empty()
                })
                .last()?;
            Some(text.len() - text[last.end..].trim_start().len())
        }
    }
}
