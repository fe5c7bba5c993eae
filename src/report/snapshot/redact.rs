//! Hides media and credentials in a snapshot.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::api_keys;
use crate::assemble::Content;
use crate::provider::ProviderRequest;

pub const HIDDEN_MEDIA: &str = "[BASE64_HIDDEN]";
const HIDDEN: &str = "[HIDDEN]";

static DATA_URL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r";base64,[A-Za-z0-9+/]{64,}=*").expect("a valid pattern"));
static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)pass|secret|auth|proxy|header|(?:key|token|pin)$").expect("a valid pattern")
});

/// Hides the API keys and the data URLs in a text.
pub fn hide_secrets(text: &str) -> String {
    let mut masked = String::new();
    let mut done = 0;
    for key in api_keys::find(text) {
        masked.extend([&text[done..key.start], HIDDEN]);
        done = key.end;
    }
    masked.push_str(&text[done..]);

    DATA_URL
        .replace_all(&masked, format!(";base64,{HIDDEN_MEDIA}"))
        .into_owned()
}

pub fn without_media(request: &ProviderRequest) -> ProviderRequest {
    let mut request = request.clone();
    for message in &mut request.messages {
        for part in &mut message.parts {
            if let Some(signature) = &mut part.signature {
                *signature = HIDDEN_MEDIA.to_owned();
            }
            if let Content::Media(media, _) = &mut part.content {
                media.base64 = HIDDEN_MEDIA.into();
                if let Some(text) = &mut media.text {
                    *text = Arc::from(HIDDEN_MEDIA);
                }
            }
        }
    }
    request
}

/// Hides every string in a value. Numbers and booleans stay, unless their key calls them a secret.
pub fn hide_strings(key: &str, value: &mut Value) {
    if value.is_string() || SECRET_KEY.is_match(key) {
        *value = HIDDEN.into();
    } else if let Value::Array(items) = value {
        for item in items {
            hide_strings("", item);
        }
    } else if let Value::Object(members) = value {
        for (key, member) in members {
            hide_strings(key, member);
        }
    }
}
