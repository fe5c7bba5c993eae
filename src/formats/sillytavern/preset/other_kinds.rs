//! Tells SillyTavern's other kinds of preset from a Chat Completion preset. All are JSON, and several share samplers.

use serde_json::Value;

use super::lists::OLD_TEXTS;
use super::settings::is_setting_key;

/// Each kind with the keys that give it away. The first that matches applies, so a kind comes before any whose keys it
/// shares.
const OTHER_KINDS: [(&str, &[&str]); 13] = [
    ("settings file", &["oai_settings", "power_user"]),
    (
        "Advanced Formatting export",
        &["instruct", "context", "sysprompt"],
    ),
    (
        "instruct template",
        &[
            "input_sequence",
            "output_sequence",
            "system_sequence",
            "stop_sequence",
        ],
    ),
    (
        "context template",
        &["story_string", "example_separator", "chat_start"],
    ),
    (
        "NovelAI preset",
        &[
            "tail_free_sampling",
            "repetition_penalty_range",
            "repetition_penalty_slope",
            "repetition_penalty_frequency",
            "repetition_penalty_presence",
            "phrase_rep_pen",
            "presetVersion",
        ],
    ),
    ("KoboldAI preset", &["typical", "use_default_badwordsids"]),
    (
        "Text Completion preset",
        &[
            "temp",
            "rep_pen",
            "rep_pen_range",
            "freq_pen",
            "presence_pen",
            "genamt",
            "max_length",
            "tfs",
            "typical_p",
            "dynatemp",
            "smoothing_factor",
            "dry_multiplier",
            "xtc_probability",
            "mirostat_mode",
            "temperature_last",
            "sampler_order",
            "sampler_priority",
            "samplers",
        ],
    ),
    ("reasoning template", &["prefix", "suffix"]),
    (
        "system prompt for Text Completion",
        &["content", "post_history"],
    ),
    ("Quick Reply set", &["qrList", "quickReplySlots"]),
    ("regex script", &["findRegex"]),
    ("theme", &["main_text_color", "blur_strength"]),
    ("MovingUI preset", &["movingUIState"]),
];

/// The settings of a Chat Completion preset that another kind has under the same key.
const SHARED_KEYS: [&str; 14] = [
    "temperature",
    "top_p",
    "top_k",
    "top_a",
    "min_p",
    "repetition_penalty",
    "frequency_penalty",
    "presence_penalty",
    "seed",
    "n",
    "names_behavior",
    "openrouter_providers",
    "openrouter_quantizations",
    "openrouter_allow_fallbacks",
];

/// What the file is, unless it may be a Chat Completion preset. One key that only those have outweighs all the rest.
pub fn other_kind(file: &Value) -> Option<&'static str> {
    let members = file.as_object()?;
    if file["data"]["prompts"].is_array() || members.keys().any(|key| is_chat_completions(key)) {
        return None;
    }

    for (kind, keys) in OTHER_KINDS {
        if keys.iter().any(|key| members.contains_key(*key)) {
            return Some(kind);
        }
    }
    None
}

fn is_chat_completions(key: &str) -> bool {
    matches!(
        key,
        "prompts" | "prompt_order" | "openai_model" | "claude_model" | "google_model"
    ) || OLD_TEXTS.iter().any(|&(_, old)| old == key)
        || is_setting_key(key) && !SHARED_KEYS.contains(&key)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::other_kind;

    #[test]
    fn each_kind_is_named() {
        let cases = [
            (
                json!({"temp": 0.7, "top_p": 0.9, "rep_pen": 1.1, "genamt": 300}),
                "Text Completion preset",
            ),
            (
                json!({"temp": 1, "n": 1, "openrouter_model": "a/b", "extensions": {}}),
                "Text Completion preset",
            ),
            (
                json!({"temp": 0.7, "top_k": 0, "typical": 1}),
                "KoboldAI preset",
            ),
            (
                json!({"temperature": 1, "max_length": 150, "prefix": "vanilla", "phrase_rep_pen": "off"}),
                "NovelAI preset",
            ),
            (
                json!({"input_sequence": "<user>", "names_behavior": "force"}),
                "instruct template",
            ),
            (json!({"story_string": "{{system}}"}), "context template"),
            (
                json!({"name": "Plain", "content": "Be plain."}),
                "system prompt for Text Completion",
            ),
            (
                json!({"name": "Think", "prefix": "<think>", "suffix": "</think>"}),
                "reasoning template",
            ),
            (
                json!({"instruct": {}, "preset": {"temp": 1}}),
                "Advanced Formatting export",
            ),
        ];
        for (file, kind) in cases {
            assert_eq!(other_kind(&file), Some(kind), "{file}");
        }
    }

    #[test]
    fn a_sparse_or_mixed_chat_completion_preset_is_no_other_kind() {
        let files = [
            json!({}),
            json!({"temperature": 0.7, "top_p": 0.9, "repetition_penalty": 1.1}),
            json!({"openrouter_model": "a/b"}),
            json!({"temp": 0.7, "prompt_order": []}),
            json!({"rep_pen": 1.1, "openai_max_tokens": 300}),
            json!({"max_length": 300, "main_prompt": "Be plain."}),
            json!({"genamt": 300, "claude_use_sysprompt": true}),
        ];
        for file in files {
            assert_eq!(other_kind(&file), None, "{file}");
        }
    }
}
