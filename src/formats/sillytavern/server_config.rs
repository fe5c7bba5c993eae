//! An install's `config.yaml`. What it lacks is as in a fresh install.

use serde_json::Value;

use crate::formats::json::LooseJson;
use crate::formats::{Fault, parse_yaml};
use crate::model::{CachePoint, ServerConfig};

pub fn read_server_config(text: &str) -> Result<ServerConfig, Fault> {
    let file = parse_yaml(text, "this is not valid YAML")?;

    let shipped = ServerConfig::default();
    let (claude, gemini) = (&file["claude"], &file["gemini"]);
    let depth = claude["cachingAtDepth"]
        .text()
        .and_then(|depth| depth.parse().ok());
    let lifetime = if is_on(&claude["extendedTTL"]) {
        CachePoint::Long
    } else {
        CachePoint::Short
    };

    Ok(ServerConfig {
        placeholder: file["promptPlaceholder"]
            .text()
            .unwrap_or(shipped.placeholder),
        marks_mistral_prefix: is_on(&file["mistral"]["enablePrefix"]),
        caches_system_prompt: is_on(&claude["enableSystemPromptCache"]),
        cache_depth: depth,
        cache_lifetime: lifetime,
        thinks_adaptively: is_on(&claude["enableAdaptiveThinking"]),
        sends_signatures: gemini.get("thoughtSignatures").is_none_or(is_on),
        caches_gemini_system_prompt: is_on(&gemini["enableSystemPromptCache"]),
        draws_user_id: is_on(&file["openai"]["randomizeUserId"]),
    })
}

/// Any text but `false` switches an option on, even `no`.
fn is_on(value: &Value) -> bool {
    match value.as_str() {
        Some(text) if text.trim().eq_ignore_ascii_case("false") => false,
        _ => value.is_truthy(),
    }
}
