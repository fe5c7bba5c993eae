//! Facts about families of models, as SillyTavern 1.19.0 holds them, and the look-up of a fact by a model's name.

use crate::tokens::Encoding;

/// Model names separated by `|`, in which `*` stands for any text.
pub type Models = &'static str;

/// A fact that differs by model. The first row that matches applies.
pub type ByModel<T> = &'static [(Models, T)];

pub fn look_up<T: Copy>(table: &[(Models, T)], model: &str) -> Option<T> {
    table
        .iter()
        .find(|(models, _)| is_among(model, models))
        .map(|&(_, fact)| fact)
}

pub fn is_among(model: &str, models: &str) -> bool {
    models.split('|').any(|pattern| fits(model, pattern))
}

fn fits(model: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split('*');
    let first = pieces.next().unwrap_or("");
    let Some(mut rest) = model.strip_prefix(first) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };

    for piece in pieces {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

pub const ENCODINGS: ByModel<Encoding> = &[
    (
        "*gpt-4o*|*gpt-4.1*|*gpt-4.5*|*gpt-5*|*gpt-6-astra*|*o3*|*o4-mini*|*o1-mini*|*o1-preview*|o1",
        Encoding::O200k,
    ),
    ("*gpt-4*|*gpt-3.5*", Encoding::Cl100k),
];

/// The tokenizer file that SillyTavern takes for a model's name.
pub const TAVERN_TOKENIZERS: ByModel<&str> = &[
    ("*claude*", "claude"),
    ("*llama3*|*llama-3*", "llama3"),
    ("*llama*", "llama"),
    ("*mistral*", "mistral"),
    ("*yi*", "yi"),
    ("*deepseek*", "deepseek"),
    ("*gemma*|*gemini*|*learnlm*", "gemma"),
    ("*jamba*", "jamba"),
    ("*qwen2*", "qwen2"),
    ("*command-r*", "command-r"),
    ("*command-a*", "command-a"),
    ("*nemo*", "nemo"),
    ("kayra*", "nerdstash_v2"),
    ("clio*", "nerdstash"),
];

/// SillyTavern sends these no `SAMPLERS` and no `reasoning_effort`, whichever source serves them.
pub const TAKES_NO_SAMPLERS_ANYWHERE: Models = "*claude-sonnet-5*|*claude-opus-5*|*claude-fable*";
pub const SAMPLERS: &[&str] = &[
    "temperature",
    "top_p",
    "top_k",
    "frequency_penalty",
    "presence_penalty",
];

const SAMPLERS_AND_STOP: &[&str] = &[
    "temperature",
    "top_p",
    "frequency_penalty",
    "presence_penalty",
    "stop",
    "logit_bias",
];
const SAMPLERS_STOP_AND_N: &[&str] = &[
    "temperature",
    "top_p",
    "frequency_penalty",
    "presence_penalty",
    "stop",
    "logit_bias",
    "n",
];
const PENALTIES_AND_STOP: &[&str] = &[
    "frequency_penalty",
    "presence_penalty",
    "stop",
    "logit_bias",
];

/// The keys that a reasoning model refuses, which may depend on whether a reasoning effort is sent.
#[derive(Clone, Copy)]
pub struct RefusedKeys {
    pub without_effort: &'static [&'static str],
    pub with_effort: &'static [&'static str],
}

impl RefusedKeys {
    const fn always(keys: &'static [&'static str]) -> Self {
        Self {
            without_effort: keys,
            with_effort: keys,
        }
    }
}

pub const OPENAI_REFUSED_KEYS: ByModel<RefusedKeys> = &[
    ("o1*|openai/o1*", RefusedKeys::always(SAMPLERS_STOP_AND_N)),
    (
        "o3*|o4*|openai/o3*|openai/o4*",
        RefusedKeys::always(SAMPLERS_AND_STOP),
    ),
    ("*gpt-5-chat-latest*", RefusedKeys::always(&[])),
    (
        "*gpt-5*chat-latest*",
        RefusedKeys::always(SAMPLERS_AND_STOP),
    ),
    (
        "*gpt-5.1*|*gpt-5.2*|*gpt-5.3*|*gpt-5.4*",
        RefusedKeys {
            without_effort: PENALTIES_AND_STOP,
            with_effort: SAMPLERS_AND_STOP,
        },
    ),
    ("*gpt-5*", RefusedKeys::always(SAMPLERS_AND_STOP)),
    (
        "*gpt-6-astra*",
        RefusedKeys::always(&["temperature", "top_p"]),
    ),
];

/// What the efforts min, low, medium, high and max are called.
pub type Efforts = [&'static str; 5];

pub const PLAIN_EFFORTS: Efforts = ["low", "low", "medium", "high", "high"];
pub const CLAUDE_EFFORTS: Efforts = ["low", "low", "medium", "high", "max"];

pub const OPENAI_EFFORTS: ByModel<Option<Efforts>> = &[
    ("gpt-5-chat-latest", None),
    ("gpt-5.3-chat-latest", Some(["medium"; 5])),
    ("gpt-5.6*", Some(["none", "low", "medium", "high", "xhigh"])),
    (
        "gpt-5.4*|gpt-5.5*",
        Some(["none", "low", "medium", "high", "high"]),
    ),
    ("gpt-5*", Some(["minimal", "low", "medium", "high", "high"])),
    (
        "gpt-6-astra*",
        Some(["low", "low", "medium", "high", "max"]),
    ),
    (
        "o1|o3|o3-2*|o3-mini*|o4-mini*|koboldcpp/*",
        Some(PLAIN_EFFORTS),
    ),
];

pub const CUSTOM_SERVER_EFFORTS: ByModel<Efforts> = &[
    ("gpt-5.3-chat-latest", ["medium"; 5]),
    ("koboldcpp/*", ["minimal", "low", "medium", "high", "xhigh"]),
    ("*", PLAIN_EFFORTS),
];

/// The only names for which SillyTavern sends an effort to OpenAI or to a custom server.
pub const TAVERN_SENDS_EFFORT: Models = "o1|o3|o3-2025-04-16|o3-mini|o3-mini-2025-01-31|o4-mini|o4-mini-2025-04-16|\
    gpt-5|gpt-5-2025-08-07|gpt-5-mini|gpt-5-mini-2025-08-07|gpt-5-nano|gpt-5-nano-2025-08-07|\
    gpt-5.1|gpt-5.1-2025-11-13|gpt-5.1-chat-latest|gpt-5.2|gpt-5.2-2025-12-11|gpt-5.2-chat-latest|gpt-5.3-chat-latest|\
    gpt-5.4|gpt-5.4-2026-03-05|gpt-5.4-mini|gpt-5.4-mini-2026-03-17|gpt-5.4-nano|gpt-5.4-nano-2026-03-17|\
    gpt-5.5|gpt-5.5-2026-04-23|gpt-5.6|gpt-5.6-luna|gpt-5.6-sol|gpt-5.6-terra|gpt-6-astra|koboldcpp/*";

pub const OPENAI_COMPLETES_TEXT: Models = "gpt-3.5-turbo-instruct*|davinci-002|babbage-002";

pub const CLAUDE_TAKES_ONE_SAMPLER: Models = "claude-*-4-5*|claude-*-4-6*";
pub const CLAUDE_THINKS_ADAPTIVELY: Models =
    "claude-*-4-7*|claude-*-4-8*|claude-opus-5*|claude-sonnet-5*|claude-fable*";
pub const CLAUDE_THINKS_ON_A_BUDGET: Models =
    "claude-3-7*|claude-opus-4*|claude-sonnet-4*|claude-haiku-4*";
pub const CLAUDE_THINKS_EITHER_WAY: Models = "claude-opus-4-6*|claude-sonnet-4-6*";
pub const CLAUDE_THINKS_UNASKED: Models = "claude-opus-5*|claude-sonnet-5*|claude-fable*";
/// The models that think adaptively belong to this list and the next as well.
pub const CLAUDE_TAKES_NO_PREFILL: Models = "claude-*-4-6*";
pub const CLAUDE_TAKES_VERBOSITY: Models = "claude-opus-4-5*|claude-*-4-6*";

/// How a Gemini model is told how long to think.
#[derive(Clone, Copy)]
pub enum GeminiThinking {
    /// It takes a number of tokens: `for_min_effort` for the effort `min`, and one from `min` to `max` for the others.
    Budget {
        for_min_effort: usize,
        min: usize,
        max: usize,
    },
    /// It takes the name of a level.
    Levels(Efforts),
    /// It thinks, with no control over how much.
    Fixed,
    None,
}

pub const GEMINI_THINKING: ByModel<GeminiThinking> = &[
    ("gemini-2.5*image*", GeminiThinking::None),
    (
        "gemini-2.5-flash-lite*",
        GeminiThinking::Budget {
            for_min_effort: 0,
            min: 512,
            max: 24_576,
        },
    ),
    (
        "gemini-2.5-flash*",
        GeminiThinking::Budget {
            for_min_effort: 0,
            min: 0,
            max: 24_576,
        },
    ),
    (
        "gemini-2.5-pro*",
        GeminiThinking::Budget {
            for_min_effort: 128,
            min: 128,
            max: 32_768,
        },
    ),
    (
        "gemini-3*-pro*",
        GeminiThinking::Levels(["low", "low", "low", "high", "high"]),
    ),
    ("gemini-3.7-flash*", GeminiThinking::Levels(PLAIN_EFFORTS)),
    (
        "gemini-3*-flash*",
        GeminiThinking::Levels(["minimal", "low", "medium", "high", "high"]),
    ),
    ("gemini-3*", GeminiThinking::Fixed),
    ("*", GeminiThinking::None),
];

pub const OPENROUTER_GEMINI: Models = "*google/gemini*";
pub const GEMINI_3: Models = "*gemini-3*";
pub const GEMINI_TAKES_SIGNATURES: Models = "*gemini-2.5*|*gemini-3*";
pub const GEMINI_DEMANDS_SIGNATURES: Models = "*gemini-3*-image*";
pub const GEMINI_TAKES_NO_SAMPLERS_OR_PREFILL: Models =
    "gemini-3.6-flash*|gemini-3.7-flash*|gemini-3.5-flash-lite*";
pub const GEMINI_CANNOT_SEARCH: Models =
    "*gemma-3*|*learnlm*|gemini-2.0-flash-lite*|gemini-robotics*";
pub const GEMINI_HAS_NO_SYSTEM_FIELD: Models = "*gemma-3*";
pub const GEMINI_DRAWS: Models =
    "gemini-2.0-flash-exp*|gemini-2.5-flash-image*|gemini-3-pro-image*|gemini-3.1-flash-image*";
pub const GEMINI_HARM_CATEGORIES: [&str; 5] = [
    "HARASSMENT",
    "HATE_SPEECH",
    "SEXUALLY_EXPLICIT",
    "DANGEROUS_CONTENT",
    "CIVIC_INTEGRITY",
];

#[cfg(test)]
mod tests {
    use super::is_among;

    #[test]
    fn patterns_match_whole_names() {
        let cases = [
            ("o1", "o1", true),
            ("o1-mini", "o1|o3", false),
            ("my-gpt-4o-mini", "*gpt-4o*", true),
            ("gemini-3.1-pro-preview", "gemini-3*-pro*", true),
            ("gemini-3-flash", "gemini-3*-pro*", false),
            ("gpt-5.2-chat-latest", "gpt-5*chat-latest", true),
            ("", "*", true),
        ];
        for (model, models, expected) in cases {
            assert_eq!(is_among(model, models), expected, "{model} in {models}");
        }
    }
}
