//! How each provider caches a prompt's prefix, and where a preset's cache points become its markers.

use serde_json::{Value, json};

use super::facts::{Models, look_up};
use super::{ProviderRequest, RequestInput};
use crate::assemble::{Content, MessagePart, Target};
use crate::model::{CachePoint, Diagnostic, ProblemCode, Provider, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Caching {
    /// It finds a repeated prefix by itself, and has no marker.
    Automatic,
    /// It does that, and takes markers too.
    Both,
    /// It caches only up to a marker.
    Marked,
}

#[derive(Clone, Copy)]
pub struct Policy {
    pub caching: Caching,
    /// A shorter prefix is not cached.
    pub minimum: Option<usize>,
}

type Policies = &'static [(Models, (Caching, Option<usize>))];

/// From each vendor's guide to caching, as of December 2026.
const OPENAI: Policies = &[
    (
        "gpt-5.6*|gpt-5.7*|gpt-5.8*|gpt-5.9*|gpt-6*",
        (Caching::Both, Some(1024)),
    ),
    ("*", (Caching::Automatic, Some(1024))),
];
const ANTHROPIC: Policies = &[
    (
        "claude-opus-5*|claude-fable-5-1*",
        (Caching::Marked, Some(512)),
    ),
    (
        "claude-opus-4-5*|claude-opus-4-6*|claude-haiku-4-5*",
        (Caching::Marked, Some(4096)),
    ),
    (
        "claude-opus-4-7*|claude-3-5-haiku*",
        (Caching::Marked, Some(2048)),
    ),
    (
        "claude-opus-4*|claude-sonnet-4*|claude-sonnet-5*",
        (Caching::Marked, Some(1024)),
    ),
    ("*", (Caching::Marked, None)),
];
const GEMINI: Policies = &[
    ("gemini-2.5*", (Caching::Automatic, Some(2048))),
    (
        "gemini-3.1-pro*|gemini-3.5*|gemini-3.6*|gemini-3.7*|gemini-3.8*",
        (Caching::Automatic, Some(4096)),
    ),
    ("gemini-3*", (Caching::Automatic, None)),
];
const ANTHROPIC_MARKERS: usize = 4;

/// `None` if we know nothing of this model's cache.
pub fn policy(target: &Target) -> Option<Policy> {
    let table = match target.provider {
        Provider::OpenAi => OPENAI,
        Provider::Anthropic => ANTHROPIC,
        Provider::Gemini => GEMINI,
        _ => return None,
    };
    look_up(table, &target.model).map(|(caching, minimum)| Policy { caching, minimum })
}

/// The cached prefix ends with this part of this message.
#[derive(Clone, Copy)]
pub struct CacheMarker {
    pub message: usize,
    pub part: usize,
    pub item: usize,
    pub lifetime: CachePoint,
}

/// A message, a part of it, and a byte of that.
type Place = (usize, usize, usize);

pub(super) fn place_markers(order: RequestInput, request: &mut ProviderRequest) {
    let preset = order.preset;
    let takes_markers =
        policy(order.target).is_some_and(|policy| policy.caching != Caching::Automatic);
    let mut points: Vec<(Place, usize, CachePoint)> = Vec::new();
    for (index, item) in preset.items.iter().enumerate() {
        let Some((lifetime, end)) = item
            .cache
            .and_then(|lifetime| Some((lifetime, end_of(order, request, index)?)))
        else {
            continue;
        };
        if takes_markers {
            points.push((end, index, lifetime));
        } else {
            let message = format!(
                "its cache point is not sent: {} has no marker for this model",
                order.target.provider
            );
            request.diagnostics.push(
                Diagnostic::new(ProblemCode::CachePoint, message)
                    .with_severity(Severity::Hint)
                    .about(&item.id),
            );
        }
    }
    points.sort_by_key(|&(end, _, lifetime)| (end, lifetime == CachePoint::Short));
    points.dedup_by_key(|(end, ..)| *end);
    if order.target.provider == Provider::Anthropic {
        let mut warn = |item: usize, message: &str| {
            request.diagnostics.push(
                Diagnostic::new(ProblemCode::CachePoint, message).about(&preset.items[item].id),
            );
        };
        for (_, item, _) in points.drain(..points.len().saturating_sub(ANTHROPIC_MARKERS)) {
            warn(
                item,
                "its cache point is not sent: Anthropic takes four, so only the last four are",
            );
        }
        for (_, item, lifetime) in points
            .iter_mut()
            .skip_while(|(.., lifetime)| *lifetime == CachePoint::Long)
        {
            if std::mem::replace(lifetime, CachePoint::Short) == CachePoint::Long {
                warn(
                    *item,
                    "its cache point is sent as 5m: Anthropic refuses 1h after 5m",
                );
            }
        }
    }
    // From the end, so that a part that is cut in two moves only markers that are already placed.
    for ((message, part, byte), item, lifetime) in points.into_iter().rev() {
        let parts = &mut request.messages[message].parts;
        if let Some(text) = parts[part].text_mut().filter(|text| byte < text.len()) {
            let rest = text.slice(byte..text.len());
            *text = text.slice(0..byte);
            parts.insert(part + 1, MessagePart::from(Content::Text(rest)));
            request
                .markers
                .iter_mut()
                .filter(|later| later.message == message)
                .for_each(|later| later.part += 1);
        }
        request.messages[message].is_list = true;
        request.markers.insert(
            0,
            CacheMarker {
                message,
                part,
                item,
                lifetime,
            },
        );
    }
}

/// Where the last text of an item, or of what is in it, ends. White space after it goes with it: no block may be blank.
fn end_of(order: RequestInput, request: &ProviderRequest, item: usize) -> Option<Place> {
    let rows = order.preset.subtree(item);
    let is_inside = |payer: Option<usize>| payer.is_some_and(|row| rows.contains(&row));
    let end_in = |part: &MessagePart| match &part.content {
        Content::Media(_, origin) => is_inside(origin.item).then_some(0),
        Content::Text(text) => {
            let own = text.spans().filter(|(range, origin)| {
                is_inside(origin.item) && !text[range.clone()].trim().is_empty()
            });
            own.last()
                .map(|(range, _)| text.len() - text[range.end..].trim_start().len())
        }
    };
    request
        .messages
        .iter()
        .enumerate()
        .rev()
        .find_map(|(index, message)| {
            message
                .parts
                .iter()
                .enumerate()
                .rev()
                .find_map(|(at, part)| Some((index, at, end_in(part)?)))
        })
}

/// Puts the markers of one message on its blocks.
pub(super) fn marked(
    order: RequestInput,
    request: &ProviderRequest,
    message: usize,
    mut blocks: Value,
) -> Value {
    for marker in request
        .markers
        .iter()
        .filter(|marker| marker.message == message)
    {
        let (key, value) = match (&order.target.provider, marker.lifetime) {
            (Provider::Anthropic, CachePoint::Short) => {
                ("cache_control", json!({ "type": "ephemeral" }))
            }
            (Provider::Anthropic, CachePoint::Long) => {
                ("cache_control", json!({ "type": "ephemeral", "ttl": "1h" }))
            }
            _ => ("prompt_cache_breakpoint", json!({ "mode": "explicit" })),
        };
        blocks[marker.part][key] = value;
    }
    blocks
}
