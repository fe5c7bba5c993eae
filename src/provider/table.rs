//! Every provider, one row each. `spec` explains the columns.
//!
//! A row for an API that copies OpenAI's starts from `OPENAI_LIKE`, and states only what differs. Limits and defaults
//! are those of SillyTavern 1.19.0.

use super::anthropic::AnthropicMessages;
use super::call::{ApiAccess, ApiRoute, Vendor};
use super::facts;
use super::gemini::GenerateContent;
use super::novelai::NovelAiText;
use super::openai::{
    BodyKey, CacheKey, CallText, ChatCompletions, ModelKey, NameRule, Needs, PrefillMark,
    ReasoningKeys, ToolCallRules,
};
use super::reshape::PostProcessing;
use super::spec::{ApiRules, Listed, ProviderSpec, SchemaRule, TavernSource, ToolNameRule};
use crate::model::MediaKind::{Audio, Image, Video};
use crate::model::{ApiCall, Caching, KeyHeader, Provider, Setting, StreamFormat};
use crate::tokens::Encoding;

/// In the order in which they are offered.
pub const PROVIDERS: &[ProviderSpec] = &[
    OPENAI,
    ANTHROPIC,
    GEMINI,
    OPENROUTER,
    DEEPSEEK,
    MISTRAL,
    NOVELAI,
    CUSTOM,
    AI21,
    AIMLAPI,
    AZURE_OPENAI,
    CHUTES,
    COHERE,
    COMETAPI,
    ELECTRON_HUB,
    FIREWORKS,
    GROQ,
    MINIMAX,
    MOONSHOT,
    NANOGPT,
    PERPLEXITY,
    POLLINATIONS,
    SILICONFLOW,
    VERTEX_AI,
    WORKERS_AI,
    XAI,
    ZAI,
];

/// A provider that has no row is taken to copy OpenAI's API.
pub fn spec_of(provider: &Provider) -> &'static ProviderSpec {
    PROVIDERS
        .iter()
        .find(|spec| spec.name == provider.as_str())
        .unwrap_or(&UNVERIFIED)
}

/// The provider to use in place of this call's, if local servers do not speak its API.
pub fn local_stand_in(call: &ApiCall) -> Option<&'static str> {
    if call.path.ends_with("chat/completions") {
        None
    } else {
        Some(CUSTOM.name)
    }
}

/// What a provider calls itself.
pub fn title_of(provider: &Provider) -> Option<&'static str> {
    Some(spec_of(provider).title).filter(|title| *title != OPENAI_LIKE.title)
}

/// The providers whose request bodies we know.
pub fn verified_names() -> Vec<&'static str> {
    PROVIDERS
        .iter()
        .filter(|spec| spec.is_verified)
        .map(|spec| spec.name)
        .collect()
}

const TEMPERATURE: BodyKey = BodyKey::Plain("temperature", Setting::Temperature);
const TOP_P: BodyKey = BodyKey::Plain("top_p", Setting::TopP);
const TOP_K: BodyKey = BodyKey::Plain("top_k", Setting::TopK);
const MIN_P: BodyKey = BodyKey::Plain("min_p", Setting::MinP);
const TOP_A: BodyKey = BodyKey::Plain("top_a", Setting::TopA);
const REPETITION_PENALTY: BodyKey =
    BodyKey::Plain("repetition_penalty", Setting::RepetitionPenalty);
const FREQUENCY_PENALTY: BodyKey = BodyKey::Plain("frequency_penalty", Setting::FrequencyPenalty);
const PRESENCE_PENALTY: BodyKey = BodyKey::Plain("presence_penalty", Setting::PresencePenalty);
const MAX_TOKENS: BodyKey = BodyKey::Plain("max_tokens", Setting::MaxOutput);
const STOP: BodyKey = BodyKey::Stop { at_most: 4 };
const SEED: BodyKey = BodyKey::Seed("seed");

const COMMON_KEYS: &[BodyKey] = &[
    TEMPERATURE,
    TOP_P,
    FREQUENCY_PENALTY,
    PRESENCE_PENALTY,
    MAX_TOKENS,
    BodyKey::Stream,
    BodyKey::Tools,
    STOP,
];
const PLAIN_EFFORT: ReasoningKeys = ReasoningKeys::EffortFor(&[("*", facts::PLAIN_EFFORTS)]);

const OPENAI_LIKE: ProviderSpec = ProviderSpec {
    name: "",
    title: "the provider",
    access: ApiAccess::STANDARD,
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
    rules: None,
};

const ANY_SOURCE: TavernSource = TavernSource {
    default_model: None,
    windows: &[],
    max_temperature: &[],
    tokenizers: facts::TAVERN_TOKENIZERS,
    falls_back_to_cl100k: false,
    encodings: facts::ENCODINGS,
    media: None,
    listed: &[],
    is_switched_off: false,
    can_draw_user_id: false,
};

/// A source whose history SillyTavern cuts with cl100k, unless the row names another tokenizer.
const CL100K_SOURCE: TavernSource = TavernSource {
    tokenizers: &[],
    falls_back_to_cl100k: true,
    encodings: &[],
    ..ANY_SOURCE
};

const UNVERIFIED: ProviderSpec = ProviderSpec {
    is_verified: false,
    ..OPENAI_LIKE
};

/// The rules for OpenAI's own models, which hold on Azure and OpenRouter too.
const OPENAI_API: ChatCompletions = ChatCompletions {
    has_system_role: &[("o1*|openai/o1*", false)],
    dropped_keys: &[(
        "*gpt*vision*|*vision*gpt*",
        &["stop", "logit_bias", "logprobs", "top_logprobs"],
    )],
    refused_keys: facts::OPENAI_REFUSED_KEYS,
    reasoning: ReasoningKeys::Effort(facts::OPENAI_EFFORTS),
    ..ChatCompletions::STANDARD
};

const OPENAI: ProviderSpec = ProviderSpec {
    name: "openai",
    title: "OpenAI",
    access: ApiAccess::at("https://api.openai.com/v1", &["OPENAI_API_KEY"]).asking_for_usage(),
    shape: &OPENAI_API,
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
        can_draw_user_id: true,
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
    rules: Some(ApiRules {
        extra_roles: &["developer"],
        max_temperature: 2.0,
        tool_names: ToolNameRule {
            longest: 64,
            marks: "_-",
            is_identifier: false,
        },
        tool_schemas: Some(SchemaRule::ArraysHaveItems),
        max_request_size: 512,
        max_part_sizes: &[],
        takes_media_only_from_user: true,
        refuses_white_space: false,
        refuses_half_characters: false,
        needs_room_after_thinking: false,
    }),
};

const ANTHROPIC: ProviderSpec = ProviderSpec {
    name: "anthropic",
    title: "Anthropic",
    access: ApiAccess {
        route: ApiRoute {
            path: "/messages",
            stream: StreamFormat::Anthropic,
        },
        key_header: KeyHeader::Named("x-api-key"),
        headers: &[("anthropic-version", "2023-06-01")],
        ..ApiAccess::at("https://api.anthropic.com/v1", &["ANTHROPIC_API_KEY"])
    },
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
    rules: Some(ApiRules {
        extra_roles: &[],
        max_temperature: 1.0,
        tool_names: ToolNameRule {
            longest: 128,
            marks: "_-",
            is_identifier: false,
        },
        tool_schemas: Some(SchemaRule::NoAlternativesAtRoot),
        max_request_size: 32,
        max_part_sizes: &[("image/", 10)],
        takes_media_only_from_user: false,
        refuses_white_space: true,
        refuses_half_characters: true,
        needs_room_after_thinking: true,
    }),
};

const GEMINI: ProviderSpec = ProviderSpec {
    name: "gemini",
    title: "Gemini",
    access: ApiAccess {
        route: ApiRoute {
            path: "/models/{model}:streamGenerateContent?alt=sse",
            stream: StreamFormat::Gemini,
        },
        key_header: KeyHeader::Named("x-goog-api-key"),
        ..ApiAccess::at(
            "https://generativelanguage.googleapis.com/v1beta",
            &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        )
    },
    shape: &GenerateContent::GEMINI_API,
    is_verified: true,
    tavern: TavernSource {
        default_model: Some("gemini-3.7-flash"),
        windows: &[
            ("*gemini-2.5-flash-image*", 32_767),
            ("*gemini-3-pro-image*", 65_535),
            ("*gemini-3.1-flash-image*", 128_000),
            ("*gemini*", 1_000_000),
        ],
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
    rules: Some(ApiRules {
        extra_roles: &["model"],
        max_temperature: 2.0,
        tool_names: ToolNameRule {
            longest: 128,
            marks: "_-.:",
            is_identifier: true,
        },
        tool_schemas: None,
        max_request_size: 100,
        max_part_sizes: &[("application/pdf", 50)],
        takes_media_only_from_user: false,
        refuses_white_space: false,
        refuses_half_characters: false,
        needs_room_after_thinking: false,
    }),
};

const DEEPSEEK: ProviderSpec = ProviderSpec {
    name: "deepseek",
    title: "DeepSeek",
    // Only this address takes a prefill.
    access: ApiAccess::at("https://api.deepseek.com/beta", &["DEEPSEEK_API_KEY"])
        .asking_for_usage(),
    shape: &ChatCompletions {
        post_processing: Some(PostProcessing::Semi),
        prefill_mark: PrefillMark::Always("prefix"),
        tool_calls: ToolCallRules {
            needs_reasoning: true,
            ..ToolCallRules::STANDARD
        },
        takes_media_in_any_role: false,
        keys: &[
            TEMPERATURE,
            BodyKey::NonZero("top_p", Setting::TopP, f64::EPSILON),
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::Logprobs,
            STOP,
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
    access: ApiAccess::at("https://api.mistral.ai/v1", &["MISTRAL_API_KEY"]),
    shape: &ChatCompletions {
        names: NameRule::InContent,
        prefill_mark: PrefillMark::Required,
        takes_system_after_assistant: false,
        tool_calls: ToolCallRules {
            shortens_ids: true,
            takes_user_after_result: false,
            ..ToolCallRules::STANDARD
        },
        keys: &[
            TEMPERATURE,
            TOP_P,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::TavernFlag("safe_prompt", false),
            BodyKey::BeyondTavern(&BodyKey::Plain("top_k", Setting::TopK)),
            BodyKey::BeyondTavern(&BodyKey::Replies),
            BodyKey::Seed("random_seed"),
            BodyKey::Stop {
                at_most: usize::MAX,
            },
        ],
        reasoning: ReasoningKeys::ListedEffort,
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
    access: ApiAccess::at("https://text.novelai.net", &["NOVELAI_API_KEY"]),
    shape: &NovelAiText,
    is_verified: true,
    tavern: ANY_SOURCE,
    chat_media: &[],
    attachable: &[],
    takes_tool_calls: false,
    caching: None,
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

const VERTEX_AI: ProviderSpec = ProviderSpec {
    name: "vertexai",
    title: "Vertex AI",
    // Express mode, the one that takes a plain key.
    access: ApiAccess {
        vendor: Some(Vendor {
            address: "https://aiplatform.googleapis.com/v1/publishers/google",
            key_variables: &["GOOGLE_API_KEY"],
        }),
        ..GEMINI.access
    },
    shape: &GenerateContent {
        extra_harm_categories: &[
            "IMAGE_HATE",
            "IMAGE_DANGEROUS_CONTENT",
            "IMAGE_HARASSMENT",
            "IMAGE_SEXUALLY_EXPLICIT",
            "JAILBREAK",
        ],
        shows_thoughts_only_with_budget: true,
    },
    ..GEMINI
};

const AZURE_OPENAI: ProviderSpec = ProviderSpec {
    name: "azure_openai",
    title: "Azure OpenAI",
    // The address names the user's resource and deployment.
    access: ApiAccess {
        route: ApiRoute {
            path: "/chat/completions?api-version=2025-02-01-preview",
            stream: StreamFormat::OpenAi,
        },
        key_header: KeyHeader::Named("api-key"),
        ..ApiAccess::STANDARD
    },
    shape: &ChatCompletions {
        model: ModelKey::InUrl,
        takes_verbosity: &[],
        ..OPENAI_API
    },
    tavern: TavernSource {
        default_model: None,
        can_draw_user_id: false,
        ..OPENAI.tavern
    },
    ..OPENAI
};

const OPENROUTER: ProviderSpec = ProviderSpec {
    name: "openrouter",
    title: "OpenRouter",
    access: ApiAccess::at("https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"]),
    shape: &ChatCompletions {
        model: ModelKey::Unless("OR_Website"),
        takes_signatures: Some(facts::OPENROUTER_GEMINI),
        cache: CacheKey::ControlOnPart("anthropic/claude*"),
        keys: &[
            TEMPERATURE,
            TOP_P,
            TOP_K,
            MIN_P,
            TOP_A,
            REPETITION_PENALTY,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::Logprobs,
            STOP,
            SEED,
            BodyKey::LogitBias,
            BodyKey::OpenRouter,
        ],
        reasoning: ReasoningKeys::OpenRouter,
        takes_verbosity: &[("*", true)],
        ..OPENAI_API
    },
    tavern: TavernSource {
        default_model: Some("OR_Website"),
        max_temperature: &[("*claude*|*palm-2*", 1.0)],
        tokenizers: &[
            ("*claude*", "claude"),
            ("*deepseek*", "deepseek"),
            ("*jamba*", "jamba"),
        ],
        encodings: &[("*gpt-4o*", Encoding::O200k)],
        listed: &[Listed::ToolCalls, Listed::Tokenizer],
        ..CL100K_SOURCE
    },
    caching: Some(Caching::Automatic),
    ..OPENAI_LIKE
};

const AI21: ProviderSpec = ProviderSpec {
    name: "ai21",
    title: "AI21",
    access: ApiAccess::at("https://api.ai21.com/studio/v1", &["AI21_API_KEY"]),
    shape: &ChatCompletions {
        names: NameRule::LabelledAfterSystemPrompt,
        post_processing: Some(PostProcessing::Merge),
        needs: Needs::Turn,
        tool_calls: ToolCallRules {
            are_joined_as_text: true,
            text: CallText::Unset,
            ..ToolCallRules::STANDARD
        },
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            TOP_P,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            STOP,
        ])
    },
    tavern: TavernSource {
        default_model: Some("jamba-large"),
        windows: &[("*", 256_000)],
        tokenizers: &[("*", "jamba")],
        ..ANY_SOURCE
    },
    chat_media: &[],
    ..OPENAI_LIKE
};

const AIMLAPI: ProviderSpec = ProviderSpec {
    name: "aimlapi",
    title: "AI/ML API",
    access: ApiAccess::at(
        "https://api.aimlapi.com/v1",
        &["AIML_API_KEY", "AIMLAPI_KEY"],
    ),
    shape: &ChatCompletions {
        reasoning: PLAIN_EFFORT,
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            TOP_P,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::Logprobs,
            STOP,
            SEED,
            BodyKey::Replies,
        ])
    },
    tavern: TavernSource {
        default_model: Some("chatgpt-4o-latest"),
        listed: &[Listed::Images, Listed::ToolCalls],
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const CHUTES: ProviderSpec = ProviderSpec {
    name: "chutes",
    title: "Chutes",
    access: ApiAccess::at("https://llm.chutes.ai/v1", &["CHUTES_API_KEY"]),
    shape: &ChatCompletions {
        reasoning: PLAIN_EFFORT,
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            TOP_P,
            BodyKey::Positive("top_k", Setting::TopK, f64::MAX),
            MIN_P,
            REPETITION_PENALTY,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::Logprobs,
            BodyKey::StopList("stop", usize::MAX),
            SEED,
            BodyKey::LogitBias,
        ])
    },
    tavern: TavernSource {
        default_model: Some("deepseek-ai/DeepSeek-V3-0324"),
        tokenizers: &[
            ("*deepseek*", "deepseek"),
            ("*qwen*|*qwq*|*kimi*", "qwen2"),
            ("*llama*", "llama3"),
            ("*gemma*", "gemma"),
            ("*nemo*", "nemo"),
            ("*mistral*", "mistral"),
        ],
        listed: &[Listed::Images, Listed::ToolCalls],
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const COHERE: ProviderSpec = ProviderSpec {
    name: "cohere",
    title: "Cohere",
    access: ApiAccess {
        route: ApiRoute {
            path: "/chat",
            stream: StreamFormat::Cohere,
        },
        ..ApiAccess::at(
            "https://api.cohere.com/v2",
            &["CO_API_KEY", "COHERE_API_KEY"],
        )
    },
    shape: &ChatCompletions {
        names: NameRule::Labelled,
        needs: Needs::Message,
        tool_calls: ToolCallRules {
            text: CallText::Announced,
            ..ToolCallRules::STANDARD
        },
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            BodyKey::Clamped("p", Setting::TopP, 0.01, 0.99),
            BodyKey::Plain("k", Setting::TopK),
            BodyKey::Clamped("frequency_penalty", Setting::FrequencyPenalty, 0.0, 1.0),
            BodyKey::Clamped("presence_penalty", Setting::PresencePenalty, 0.0, 1.0),
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::TavernEmptyList("documents"),
            BodyKey::TavernEmptyList("tools"),
            BodyKey::Tools,
            BodyKey::StopList("stop_sequences", 5),
            SEED,
            BodyKey::TavernText("safety_mode", "OFF", "*08-2024"),
        ])
    },
    tavern: TavernSource {
        default_model: Some("command-r-plus"),
        windows: &[
            ("command|command-light*", 4095),
            ("c4ai-aya-23-8b|c4ai-aya-expanse-8b", 8191),
            ("c4ai-aya-vision*", 16_383),
            ("command-a-03-2025", 256_000),
            ("*", 128_000),
        ],
        max_temperature: &[("*", 1.0)],
        tokenizers: &[("*command-a*", "command-a"), ("*", "command-r")],
        ..ANY_SOURCE
    },
    chat_media: &[("*vision*", &[Image])],
    ..OPENAI_LIKE
};

/// SillyTavern 1.19.0 has this source switched off, so there is no recording of it.
const COMETAPI: ProviderSpec = ProviderSpec {
    name: "cometapi",
    title: "CometAPI",
    access: ApiAccess::at(
        "https://api.cometapi.com/v1",
        &["COMETAPI_KEY", "COMETAPI_API_KEY"],
    ),
    tavern: TavernSource {
        default_model: Some("gpt-4o"),
        is_switched_off: true,
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const ELECTRON_HUB: ProviderSpec = ProviderSpec {
    name: "electronhub",
    title: "Electron Hub",
    access: ApiAccess::at("https://api.electronhub.ai/v1", &["ELECTRONHUB_API_KEY"]),
    shape: &ChatCompletions {
        cache: CacheKey::ControlOnPart("claude-*"),
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            TOP_P,
            TOP_K,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            SEED,
            BodyKey::LogitBias,
            BodyKey::WebSearch,
        ])
    },
    tavern: TavernSource {
        default_model: Some("gpt-4o-mini"),
        tokenizers: &[
            ("*claude*", "claude"),
            ("*jamba*", "jamba"),
            ("*deepseek*", "deepseek"),
            ("*qwen*", "qwen2"),
            ("*gemma*", "gemma"),
            ("*mistral*", "mistral"),
            ("*yi*", "yi"),
            ("*llama3*|*llama-3*", "llama3"),
            ("*llama*", "llama"),
            ("*command-a*", "command-a"),
            ("*command-r*", "command-r"),
        ],
        encodings: &[("*gpt-4o*|*gpt-4.1*|*gpt-4.5*|*gpt-5*", Encoding::O200k)],
        listed: &[Listed::Images, Listed::Effort],
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const FIREWORKS: ProviderSpec = ProviderSpec {
    name: "fireworks",
    title: "Fireworks AI",
    access: ApiAccess::at(
        "https://api.fireworks.ai/inference/v1",
        &["FIREWORKS_API_KEY"],
    )
    .asking_for_usage(),
    shape: &ChatCompletions {
        reasoning: ReasoningKeys::EffortFor(&[("*", ["low", "low", "medium", "high", "max"])]),
        ..ChatCompletions::with_keys(COMMON_KEYS)
    },
    tavern: TavernSource {
        default_model: Some("accounts/fireworks/models/kimi-k2-instruct"),
        listed: &[Listed::Images],
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const GROQ: ProviderSpec = ProviderSpec {
    name: "groq",
    title: "Groq",
    access: ApiAccess::at("https://api.groq.com/openai/v1", &["GROQ_API_KEY"]),
    shape: &ChatCompletions::with_keys(&[
        TEMPERATURE,
        TOP_P,
        FREQUENCY_PENALTY,
        PRESENCE_PENALTY,
        MAX_TOKENS,
        BodyKey::Stream,
        BodyKey::Tools,
        STOP,
        SEED,
    ]),
    tavern: TavernSource {
        default_model: Some("llama-3.3-70b-versatile"),
        tokenizers: &[
            ("*qwen*", "qwen2"),
            ("*llama3*|*llama-3*", "llama3"),
            ("*mistral*|*mixtral*", "mistral"),
            ("*gemma*", "gemma"),
        ],
        media: Some(&[]),
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const MINIMAX: ProviderSpec = ProviderSpec {
    name: "minimax",
    title: "MiniMax",
    access: ApiAccess::at("https://api.minimax.io/v1", &["MINIMAX_API_KEY"]),
    shape: &ChatCompletions {
        post_processing: Some(PostProcessing::Merge),
        ..ChatCompletions::with_keys(&[
            BodyKey::Clamped("temperature", Setting::Temperature, f64::EPSILON, 1.0),
            TOP_P,
            BodyKey::ReplyLimit(&[("M2-her", 2048.0)]),
            BodyKey::Stream,
            BodyKey::Tools,
            STOP,
        ])
    },
    tavern: TavernSource {
        default_model: Some("MiniMax-M2.7"),
        windows: &[("M2-her", 65_536), ("*", 204_800)],
        max_temperature: &[("*", 1.0)],
        media: Some(&[]),
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const MOONSHOT: ProviderSpec = ProviderSpec {
    name: "moonshot",
    title: "Moonshot AI",
    access: ApiAccess::at("https://api.moonshot.ai/v1", &["MOONSHOT_API_KEY"]),
    shape: &ChatCompletions {
        prefill_mark: PrefillMark::Always("partial"),
        dropped_keys: &[("*kimi-k2.5*", facts::SAMPLERS)],
        reasoning: ReasoningKeys::Thinking,
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            TOP_P,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            STOP,
            BodyKey::Replies,
        ])
    },
    tavern: TavernSource {
        default_model: Some("kimi-latest"),
        max_temperature: &[("*", 1.0)],
        listed: &[Listed::Images],
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const NANOGPT: ProviderSpec = ProviderSpec {
    name: "nanogpt",
    title: "NanoGPT",
    access: ApiAccess::at("https://nano-gpt.com/api/v1", &["NANOGPT_API_KEY"]),
    shape: &ChatCompletions {
        model: ModelKey::WithSearchSuffix(":online"),
        cache: CacheKey::ControlOnBody("claude-*|*/claude-*"),
        reasoning: ReasoningKeys::Nested(["none", "minimal", "low", "medium", "high"]),
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            TOP_P,
            TOP_K,
            MIN_P,
            TOP_A,
            REPETITION_PENALTY,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            STOP,
            SEED,
            BodyKey::BillingMode,
        ])
    },
    tavern: TavernSource {
        default_model: Some("gpt-4o-mini"),
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const PERPLEXITY: ProviderSpec = ProviderSpec {
    name: "perplexity",
    title: "Perplexity",
    access: ApiAccess::at("https://api.perplexity.ai", &["PERPLEXITY_API_KEY"]),
    shape: &ChatCompletions {
        post_processing: Some(PostProcessing::Strict),
        reasoning: PLAIN_EFFORT,
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            TOP_P,
            TOP_K,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
        ])
    },
    tavern: TavernSource {
        default_model: Some("sonar-pro"),
        windows: &[
            ("sonar|sonar-reasoning*|r1-1776", 127_000),
            ("sonar-pro", 200_000),
            ("llama*-online", 127_072),
            ("llama*-chat", 131_072),
            ("*", 128_000),
        ],
        tokenizers: &[
            ("*sonar-reasoning*|*r1-1776*", "deepseek"),
            ("*llama-3*", "llama3"),
        ],
        media: Some(&[]),
        ..CL100K_SOURCE
    },
    takes_tool_calls: false,
    ..OPENAI_LIKE
};

const POLLINATIONS: ProviderSpec = ProviderSpec {
    name: "pollinations",
    title: "Pollinations",
    access: ApiAccess::at("https://gen.pollinations.ai/v1", &["POLLINATIONS_API_KEY"]),
    shape: &ChatCompletions {
        reasoning: ReasoningKeys::EffortUnlessAnonymous(facts::PLAIN_EFFORTS),
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            TOP_P,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            STOP,
            BodyKey::SeedOrDrawn,
        ])
    },
    tavern: TavernSource {
        default_model: Some("openai"),
        listed: &[Listed::Images, Listed::ToolCalls],
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const SILICONFLOW: ProviderSpec = ProviderSpec {
    name: "siliconflow",
    title: "SiliconFlow",
    access: ApiAccess::at("https://api.siliconflow.com/v1", &["SILICONFLOW_API_KEY"]),
    shape: &ChatCompletions::with_keys(COMMON_KEYS),
    tavern: TavernSource {
        default_model: Some("deepseek-ai/DeepSeek-V3"),
        windows: &[
            ("*/deepseek-vl2", 4095),
            ("*/Qwen3-VL-*|*/Qwen3-*-2507|*/Kimi-K2-Thinking", 256_000),
            ("*/GLM-4.6*", 200_000),
            (
                "*/DeepSeek-R1|*/DeepSeek-V3*|*/Kimi-K2-Instruct*|*/GLM-4.5*|*/MiniMax-M2|*/gpt-oss*",
                128_000,
            ),
            ("*", 32_767),
        ],
        media: Some(&[("*/Qwen3-VL-*-Instruct|*/GLM-4.5V", &[Image])]),
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const WORKERS_AI: ProviderSpec = ProviderSpec {
    name: "workers_ai",
    title: "Workers AI",
    // The address names the user's account.
    access: ApiAccess {
        asks_for_usage: false,
        ..ApiAccess::STANDARD
    },
    shape: &ChatCompletions::with_keys(&[
        TEMPERATURE,
        BodyKey::Clamped("top_p", Setting::TopP, 0.001, f64::MAX),
        BodyKey::Positive("top_k", Setting::TopK, 50.0),
        REPETITION_PENALTY,
        FREQUENCY_PENALTY,
        PRESENCE_PENALTY,
        MAX_TOKENS,
        BodyKey::Stream,
        BodyKey::Tools,
        STOP,
        BodyKey::Positive("seed", Setting::Seed, f64::MAX),
    ]),
    tavern: TavernSource {
        default_model: Some("@cf/meta/llama-3.3-70b-instruct-fp8-fast"),
        max_temperature: &[("*", 5.0)],
        tokenizers: &[
            ("*deepseek*", "deepseek"),
            ("*qwen*|*qwq*|*kimi*", "qwen2"),
            ("*llama-3*|*llama-4*", "llama3"),
            ("*llama*", "llama"),
            ("*gemma*", "gemma"),
            ("*mistral*", "mistral"),
        ],
        listed: &[Listed::Images, Listed::ToolCalls],
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const XAI: ProviderSpec = ProviderSpec {
    name: "xai",
    title: "xAI",
    access: ApiAccess::at("https://api.x.ai/v1", &["XAI_API_KEY"]).asking_for_usage(),
    shape: &ChatCompletions {
        names: NameRule::OnlyUsers,
        dropped_keys: &[
            (
                "*grok-4-fast-non-reasoning*",
                &["frequency_penalty", "presence_penalty"],
            ),
            (
                "*grok-3-mini*|*grok-4*|*grok-code*",
                &["frequency_penalty", "presence_penalty", "stop"],
            ),
        ],
        reasoning: ReasoningKeys::EffortFor(&[(
            "*grok-3-mini*",
            ["low", "low", "low", "high", "high"],
        )]),
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            TOP_P,
            FREQUENCY_PENALTY,
            PRESENCE_PENALTY,
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::Logprobs,
            STOP,
            SEED,
            BodyKey::Replies,
        ])
    },
    tavern: TavernSource {
        default_model: Some("grok-3-beta"),
        windows: &[
            ("*grok-2-vision*", 32_767),
            ("*grok-4-fast*", 2_000_000),
            ("*grok-4*|*grok-code*", 256_000),
            ("*", 128_000),
        ],
        media: Some(&[("*grok-4*|*grok-2-vision*", &[Image])]),
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

const ZAI: ProviderSpec = ProviderSpec {
    name: "zai",
    title: "Z.AI",
    access: ApiAccess::at("https://api.z.ai/api/paas/v4", &["ZAI_API_KEY"]),
    shape: &ChatCompletions {
        reasoning: ReasoningKeys::Thinking,
        ..ChatCompletions::with_keys(&[
            TEMPERATURE,
            BodyKey::NonZero("top_p", Setting::TopP, 0.01),
            MAX_TOKENS,
            BodyKey::Stream,
            BodyKey::Tools,
            BodyKey::StopList("stop", 1),
        ])
    },
    tavern: TavernSource {
        default_model: Some("glm-4.6"),
        windows: &[
            ("glm-5.2", 1_000_000),
            ("glm-5*|glm-4.7*|glm-4.6", 200_000),
            ("autoglm*", 65_535),
            ("*", 128_000),
        ],
        max_temperature: &[("*", 1.0)],
        media: Some(&[
            ("*glm-4.5v*|*glm-4.6v*|*glm-5v*", &[Image, Video]),
            ("*autoglm-phone*", &[Image]),
        ]),
        ..CL100K_SOURCE
    },
    ..OPENAI_LIKE
};

#[cfg(test)]
mod tests {
    use super::*;

    /// A row that starts from another's would otherwise inherit its address and its key.
    #[test]
    fn each_vendor_has_an_encrypted_address_of_its_own() {
        let mut addresses = Vec::new();
        for vendor in PROVIDERS.iter().filter_map(|spec| spec.access.vendor) {
            assert!(vendor.address.starts_with("https://"), "{vendor:?}");
            assert!(!vendor.key_variables.is_empty(), "{vendor:?}");
            assert!(!addresses.contains(&vendor.address), "{vendor:?}");
            addresses.push(vendor.address);
        }
        assert_eq!(UNVERIFIED.access.vendor, None);
    }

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
