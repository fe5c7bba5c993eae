//! How the APIs that copy OpenAI's are told what to cache.

use serde_json::{Value, json};

use crate::assemble::{Message, MessageRole};
use crate::model::CachePoint;
use crate::provider::caching::CacheMarker;
use crate::provider::facts::Models;
use crate::provider::{RequestInput, server_cache};

/// The models that a variant names are those to which SillyTavern's `config.yaml` applies.
#[derive(Clone, Copy)]
pub enum CacheKey {
    /// OpenAI's `prompt_cache_breakpoint`, on a part.
    Breakpoint,
    /// Anthropic's `cache_control`, on a part.
    ControlOnPart(Models),
    /// One `cache_control` for the whole body.
    ControlOnBody(Models),
}

impl CacheKey {
    /// The markers that `config.yaml` asks for. Their messages become lists of parts.
    pub(super) fn server_markers(
        self,
        input: RequestInput,
        messages: &mut [Message],
    ) -> Vec<CacheMarker> {
        match self {
            Self::ControlOnPart(models) if input.model_is(models) => {}
            _ => return Vec::new(),
        }

        let markers = server_cache::markers(input, messages, first_system_text(messages));
        for marker in &markers {
            messages[marker.message].is_list = true;
        }
        markers
    }

    pub(super) fn mark(self, part: &mut Value, marker: &CacheMarker) {
        match self {
            Self::ControlOnPart(_) | Self::ControlOnBody(_) => {
                part["cache_control"] = marker.cache_control()
            }
            Self::Breakpoint => {
                part["prompt_cache_breakpoint"] = match marker.lifetime {
                    CachePoint::Short => json!({ "mode": "explicit" }),
                    // The lifetimes are 30 minutes, which is the default, and 12 hours.
                    CachePoint::Long => json!({ "mode": "explicit", "ttl": "12h" }),
                };
            }
        }
    }

    pub(super) fn body_control(self, input: RequestInput) -> Option<Value> {
        let server = input.server();
        match self {
            Self::ControlOnBody(models)
                if server.caches_system_prompt && input.model_is(models) =>
            {
                Some(json!({ "enabled": true, "ttl": server.cache_lifetime.to_string() }))
            }
            _ => None,
        }
    }
}

/// The first system message, and the last of its parts that is text.
fn first_system_text(messages: &[Message]) -> Option<(usize, usize)> {
    let message = messages
        .iter()
        .position(|message| message.role == MessageRole::System)?;
    let part = messages[message]
        .parts
        .iter()
        .rposition(|part| !part.is_media())?;
    Some((message, part))
}
