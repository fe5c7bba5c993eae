//! Every provider, one row each. `spec` explains the columns.
//!
//! A row for an API that copies OpenAI's starts from `OPENAI_LIKE`, and states only what differs. Limits and defaults
//! are those of SillyTavern 1.19.0.

use super::anthropic::AnthropicMessages;
use super::facts;
use super::gemini::GenerateContent;
use super::novelai::NovelAiText;
use super::openai::{BodyKey, ChatCompletions, ReasoningKeys, ToolCallRules};
use super::reshape::PostProcessing;
use super::spec::{ApiRules, ProviderSpec, TavernSource, ToolNameRule};
use crate::model::MediaKind::{Audio, Image, Video};
use crate::model::{Caching, Provider, Setting};

/// In the order in which they are offered.
pub const PROVIDERS: &[ProviderSpec] = &[
    OPENAI, ANTHROPIC, GEMINI, DEEPSEEK, MISTRAL, NOVELAI, CUSTOM, OPENROUTER,
];

/// A provider that has no row is taken to copy OpenAI's API.
pub fn spec_of(provider: &Provider) -> &'static ProviderSpec {
    PROVIDERS
        .iter()
        .find(|spec| spec.name == provider.as_str())
        .unwrap_or(&UNVERIFIED)
}

/// The providers whose request bodies we know.
pub fn verified_names() -> Vec<&'static str> {
    PROVIDERS
        .iter()
        .filter(|spec| spec.is_verified)
        .map(|spec| spec.name)
        .collect()
}

const OPENAI_LIKE: ProviderSpec = ProviderSpec {
    name: "",
    title: "the provider",
    shape: &ChatCompletions::STANDARD,
    is_verified: true,
    tavern: ANY_SOURCE,
    chat_media: &[("*", &[Image])],
    // Nothing is known of the server, so it is given whatever has a shape.
    attachable: &[(
        "*",
        &[
            "image/",
            "audio/wav",
            "audio/mpeg",
            "video/",
            "application/",
        ],
    )],
    takes_tool_calls: true,
    caching: None,
    has_secret_tokenizer: false,
    rules: None,
};

const ANY_SOURCE: TavernSource = TavernSource {
    default_model: None,
    windows: &[],
    max_temperature: &[],
    tokenizers: facts::TAVERN_TOKENIZERS,
    falls_back_to_cl100k: false,
};

const UNVERIFIED: ProviderSpec = ProviderSpec {
    is_verified: false,
    ..OPENAI_LIKE
};

const OPENAI: ProviderSpec = ProviderSpec {
    name: "openai",
    title: "OpenAI",
    shape: &ChatCompletions {
        has_system_role: &[("o1*", false)],
        refused_keys: facts::OPENAI_REFUSED_KEYS,
        reasoning: ReasoningKeys::Effort(facts::OPENAI_EFFORTS),
        ..ChatCompletions::STANDARD
    },
    is_verified: true,
    tavern: TavernSource {
        default_model: Some("gpt-4-turbo"),
        windows: &[
            ("gpt-4|gpt-4-0613", 8191),
            ("gpt-3.5-turbo-1106", 16_383),
            ("gpt-3*", 4095),
            ("o3*|o4*", 200_000),
            ("gpt-4.1*|gpt-5.4*|gpt-5.5*", 1_000_000),
            ("gpt-5.6*|gpt-6-astra*", 1_050_000),
            ("gpt-5*", 400_000),
            ("*", 128_000),
        ],
        falls_back_to_cl100k: true,
        ..ANY_SOURCE
    },
    chat_media: &[
        ("*gpt-4-turbo-preview*|*o1-mini*|*o3-mini*", &[]),
        (
            "*gpt-4o*|*gpt-4-turbo*|*gpt-4.1*|*gpt-4.5*|*gpt-5*|*gpt-6-astra*|*o1*|*o3*|*o4-mini*",
            &[Image],
        ),
    ],
    attachable: &[
        ("*audio*", &["audio/wav", "audio/mpeg"]),
        (
            "gpt-3*|gpt-4|gpt-4-0*|gpt-4-32k*|gpt-4-turbo-preview|o1-mini*|o1-preview*|o3-mini*",
            &[],
        ),
        (
            "*",
            &[
                "image/png",
                "image/jpeg",
                "image/webp",
                "image/gif",
                "application/pdf",
            ],
        ),
    ],
    takes_tool_calls: true,
    caching: Some(Caching::Automatic),
    has_secret_tokenizer: false,
    rules: Some(ApiRules {
        extra_roles: &["developer"],
        max_temperature: 2.0,
        tool_names: ToolNameRule {
            longest: 64,
            marks: "_-",
            is_identifier: false,
        },
        max_request_size: 512,
        max_part_sizes: &[],
        takes_media_only_from_user: true,
        refuses_white_space: false,
        needs_room_after_thinking: false,
    }),
};

const ANTHROPIC: ProviderSpec = ProviderSpec {
    name: "anthropic",
    title: "Anthropic",
    shape: &AnthropicMessages,
    is_verified: true,
    tavern: TavernSource {
        default_model: Some("claude-sonnet-5"),
        windows: &[
            (
                "claude-sonnet-4-5*|claude-sonnet-4-6*|claude-sonnet-5*|claude-fable*",
                1_000_000,
            ),
            (
                "claude-opus-4-6*|claude-opus-4-7*|claude-opus-4-8*|claude-opus-5*",
                1_000_000,
            ),
            ("*", 200_000),
        ],
        max_temperature: &[("*", 1.0)],
        tokenizers: &[("*", "claude")],
        ..ANY_SOURCE
    },
    chat_media: &[("*", &[Image])],
    attachable: &[(
        "*",
        &[
            "image/png",
            "image/jpeg",
            "image/webp",
            "image/gif",
            "application/pdf",
            "text/",
        ],
    )],
    takes_tool_calls: true,
    caching: Some(Caching::Marked),
    has_secret_tokenizer: true,
    rules: Some(ApiRules {
        extra_roles: &[],
        max_temperature: 1.0,
        tool_names: ToolNameRule {
            longest: 128,
            marks: "_-",
            is_identifier: false,
        },
        max_request_size: 32,
        max_part_sizes: &[("image/", 10)],
        takes_media_only_from_user: false,
        refuses_white_space: true,
        needs_room_after_thinking: true,
    }),
};

const GEMINI: ProviderSpec = ProviderSpec {
    name: "gemini",
    title: "Gemini",
    shape: &GenerateContent,
    is_verified: true,
    tavern: TavernSource {
        default_model: Some("gemini-3.7-flash"),
        windows: &[("*gemini*", 1_000_000)],
        max_temperature: &[("*gemma*", 1.0)],
        tokenizers: &[("*", "gemma")],
        ..ANY_SOURCE
    },
    chat_media: &[
        (
            "*gemini-2.0*|*gemini-2.5*|*gemini-3*|*gemini-exp-1206*",
            &[Image, Video, Audio],
        ),
        ("*gemma-4*", &[Image, Video]),
        (
            "*gemma-3-4b*|*gemma-3-12b*|*gemma-3-27b*|*learnlm*|*gemini-robotics*",
            &[Image],
        ),
    ],
    attachable: &[
        ("*gemma*", &["image/png", "image/jpeg", "image/webp"]),
        (
            "*",
            &[
                "image/png",
                "image/jpeg",
                "image/webp",
                "image/hei",
                "audio/",
                "video/",
                "application/pdf",
                "text/",
            ],
        ),
    ],
    takes_tool_calls: true,
    caching: Some(Caching::Automatic),
    has_secret_tokenizer: true,
    rules: Some(ApiRules {
        extra_roles: &["model"],
        max_temperature: 2.0,
        tool_names: ToolNameRule {
            longest: 128,
            marks: "_-.:",
            is_identifier: true,
        },
        max_request_size: 100,
        max_part_sizes: &[("application/pdf", 50)],
        takes_media_only_from_user: false,
        refuses_white_space: false,
        needs_room_after_thinking: false,
    }),
};

const DEEPSEEK: ProviderSpec = ProviderSpec {
    name: "deepseek",
    title: "DeepSeek",
    shape: &ChatCompletions {
        post_processing: Some(PostProcessing::Semi),
        marks_prefill: true,
        tool_calls: ToolCallRules {
            needs_reasoning: true,
            ..ToolCallRules::STANDARD
        },
        takes_media_in_any_role: false,
        keys: &[
            BodyKey::Plain("temperature", Setting::Temperature),
            BodyKey::NonZero("top_p", Setting::TopP),
            BodyKey::Plain("frequency_penalty", Setting::FrequencyPenalty),
            BodyKey::Plain("presence_penalty", Setting::PresencePenalty),
            BodyKey::Plain("max_tokens", Setting::MaxOutput),
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::Logprobs,
            BodyKey::Stop { at_most: 4 },
        ],
        reasoning: ReasoningKeys::ThinkingSwitch(["low", "low", "high", "high", "max"]),
        takes_verbosity: &[],
        ..ChatCompletions::STANDARD
    },
    tavern: TavernSource {
        default_model: Some("deepseek-v4-flash"),
        windows: &[("*", 1_000_000)],
        tokenizers: &[("*", "deepseek")],
        ..ANY_SOURCE
    },
    chat_media: &[("*deepseek-v4-flash-vision-exp*", &[Image])],
    attachable: &[],
    ..OPENAI_LIKE
};

const MISTRAL: ProviderSpec = ProviderSpec {
    name: "mistral",
    title: "Mistral",
    shape: &ChatCompletions {
        puts_names_in_content: true,
        takes_system_after_assistant: false,
        tool_calls: ToolCallRules {
            shortens_ids: true,
            takes_user_after_result: false,
            ..ToolCallRules::STANDARD
        },
        keys: &[
            BodyKey::Plain("temperature", Setting::Temperature),
            BodyKey::Plain("top_p", Setting::TopP),
            BodyKey::Plain("frequency_penalty", Setting::FrequencyPenalty),
            BodyKey::Plain("presence_penalty", Setting::PresencePenalty),
            BodyKey::Plain("max_tokens", Setting::MaxOutput),
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::TavernFlag("safe_prompt", false),
            BodyKey::Seed("random_seed"),
            BodyKey::Stop {
                at_most: usize::MAX,
            },
        ],
        reasoning: ReasoningKeys::None,
        takes_verbosity: &[],
        ..ChatCompletions::STANDARD
    },
    tavern: TavernSource {
        default_model: Some("mistral-large-latest"),
        windows: &[("*", 32_767)],
        max_temperature: &[("*", 1.5)],
        tokenizers: &[("*nemo*|*pixtral*", "nemo"), ("*", "mistral")],
        ..ANY_SOURCE
    },
    attachable: &[("*", &["image/png", "image/jpeg", "image/webp", "image/gif"])],
    ..OPENAI_LIKE
};

/// Its windows depend on the subscription, and are in `novelai::models`.
const NOVELAI: ProviderSpec = ProviderSpec {
    name: "novelai",
    title: "NovelAI",
    shape: &NovelAiText,
    is_verified: true,
    tavern: ANY_SOURCE,
    chat_media: &[],
    attachable: &[],
    takes_tool_calls: false,
    caching: None,
    has_secret_tokenizer: false,
    rules: None,
};

const CUSTOM: ProviderSpec = ProviderSpec {
    name: "custom",
    shape: &ChatCompletions {
        takes_body_edits: true,
        ..ChatCompletions::STANDARD
    },
    tavern: TavernSource {
        falls_back_to_cl100k: true,
        ..ANY_SOURCE
    },
    chat_media: &[("*", &[Image, Audio])],
    ..OPENAI_LIKE
};

const OPENROUTER: ProviderSpec = ProviderSpec {
    name: "openrouter",
    title: "OpenRouter",
    tavern: TavernSource {
        default_model: Some("OR_Website"),
        ..ANY_SOURCE
    },
    ..UNVERIFIED
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_found_by_its_name() {
        for (index, spec) in PROVIDERS.iter().enumerate() {
            assert_ne!(spec.name, "", "row {index} has no name");
            assert_eq!(Provider::from(spec.name).as_str(), spec.name);

            let first = PROVIDERS.iter().position(|other| other.name == spec.name);
            assert_eq!(first, Some(index), "{} has two rows", spec.name);
        }
    }
}
