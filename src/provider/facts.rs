//! Facts about models, as SillyTavern 1.19.0 holds them. In each table the first row that matches applies.

use crate::model::MediaKind::{self, Audio, Image, Video};
use crate::tokens::Encoding;

/// Model names separated by `|`, in which `*` stands for any text.
pub type Models = &'static str;

pub fn is_among(model: &str, models: &str) -> bool {
    models.split('|').any(|pattern| {
        let mut pieces = pattern.split('*');
        let (first, last) = (pieces.next().unwrap_or(""), pieces.next_back());
        let rest = model
            .strip_prefix(first)
            .and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)));
        rest.is_some_and(|rest| last.map_or(rest.is_empty(), |last| rest.ends_with(last)))
    })
}

pub fn look_up<T: Copy>(table: &[(Models, T)], model: &str) -> Option<T> {
    table
        .iter()
        .find(|(models, _)| is_among(model, models))
        .map(|&(_, fact)| fact)
}

pub const UNLOCKED_WINDOW: usize = 2_000_000;
pub const SMALLEST_WINDOW: usize = 512;

/// What a provider offers, by model.
pub struct Catalogue {
    pub windows: &'static [(Models, usize)],
    pub media: &'static [(Models, &'static [MediaKind])],
    pub max_temperature: &'static [(Models, f64)],
}

pub const OPENAI: Catalogue = Catalogue {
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
    media: &[
        ("*gpt-4-turbo-preview*|*o1-mini*|*o3-mini*", &[]),
        (
            "*gpt-4o*|*gpt-4-turbo*|*gpt-4.1*|*gpt-4.5*|*gpt-5*|*gpt-6-astra*|*o1*|*o3*|*o4-mini*",
            &[Image],
        ),
    ],
    max_temperature: &[],
};

pub const ANTHROPIC: Catalogue = Catalogue {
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
    media: &[("*", &[Image])],
    max_temperature: &[("*", 1.0)],
};

pub const GEMINI: Catalogue = Catalogue {
    windows: &[("*gemini*", 1_000_000)],
    media: &[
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
    max_temperature: &[("*gemma*", 1.0)],
};

pub const DEEPSEEK: Catalogue = Catalogue {
    windows: &[("*", 1_000_000)],
    media: &[],
    max_temperature: &[],
};
pub const MISTRAL: Catalogue = Catalogue {
    windows: &[("*", 32_767)],
    media: &[("*", &[Image])],
    max_temperature: &[("*", 1.5)],
};
pub const CUSTOM: Catalogue = Catalogue {
    windows: &[],
    media: &[("*", &[Image, Audio])],
    max_temperature: &[],
};
pub const NOVELAI: Catalogue = Catalogue {
    windows: &[],
    media: &[],
    max_temperature: &[],
};
pub const UNVERIFIED: Catalogue = Catalogue {
    windows: &[],
    media: &[("*", &[Image])],
    max_temperature: &[],
};

const PICTURES_AND_PDF: &[&str] = &[
    "image/png",
    "image/jpeg",
    "image/webp",
    "image/gif",
    "application/pdf",
];

/// From each vendor's documents: how the MIME types start that its API takes as parts of their own.
pub const OPENAI_ATTACHABLE: &[(Models, &[&str])] = &[
    ("*audio*", &["audio/wav", "audio/mpeg"]),
    (
        "gpt-3*|gpt-4|gpt-4-0*|gpt-4-32k*|gpt-4-turbo-preview|o1-mini*|o1-preview*|o3-mini*",
        &[],
    ),
    ("*", PICTURES_AND_PDF),
];
pub const ANTHROPIC_ATTACHABLE: &[(Models, &[&str])] = &[(
    "*",
    &[
        "image/png",
        "image/jpeg",
        "image/webp",
        "image/gif",
        "application/pdf",
        "text/",
    ],
)];
pub const GEMINI_ATTACHABLE: &[(Models, &[&str])] = &[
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
];
pub const MISTRAL_ATTACHABLE: &[(Models, &[&str])] =
    &[("*", &["image/png", "image/jpeg", "image/webp", "image/gif"])];
/// Nothing is known of a custom server, so it is given whatever has a shape.
pub const ANY_ATTACHABLE: &[(Models, &[&str])] = &[(
    "*",
    &[
        "image/",
        "audio/wav",
        "audio/mpeg",
        "video/",
        "application/",
    ],
)];

/// In megabytes of base64.
pub struct SizeLimits {
    pub request: usize,
    /// By how the MIME type starts.
    pub parts: &'static [(&'static str, usize)],
}

pub const OPENAI_SIZES: SizeLimits = SizeLimits {
    request: 512,
    parts: &[],
};
pub const ANTHROPIC_SIZES: SizeLimits = SizeLimits {
    request: 32,
    parts: &[("image/", 10)],
};
pub const GEMINI_SIZES: SizeLimits = SizeLimits {
    request: 100,
    parts: &[("application/pdf", 50)],
};

pub const ENCODINGS: &[(Models, Encoding)] = &[
    (
        "*gpt-4o*|*gpt-4.1*|*gpt-4.5*|*gpt-5*|*gpt-6-astra*|*o3*|*o4-mini*|*o1-mini*|*o1-preview*|o1",
        Encoding::O200k,
    ),
    ("*gpt-4*|*gpt-3.5*", Encoding::Cl100k),
];

const SAMPLERS_AND_STOP: &[&str] = &[
    "temperature",
    "top_p",
    "frequency_penalty",
    "presence_penalty",
    "stop",
    "logit_bias",
];
const PENALTIES_AND_STOP: &[&str] = &[
    "frequency_penalty",
    "presence_penalty",
    "stop",
    "logit_bias",
];

/// OpenAI's models that take `max_completion_tokens`, and the keys they refuse: without a reasoning effort, and with.
pub const OPENAI_REFUSED_KEYS: &[(Models, [&[&str]; 2])] = &[
    (
        "o1*",
        [&[
            "temperature",
            "top_p",
            "frequency_penalty",
            "presence_penalty",
            "stop",
            "logit_bias",
            "n",
        ]; 2],
    ),
    ("o3*|o4*", [SAMPLERS_AND_STOP; 2]),
    ("gpt-5-chat-latest", [&[]; 2]),
    ("gpt-5*chat-latest", [SAMPLERS_AND_STOP; 2]),
    (
        "gpt-5.1*|gpt-5.2*|gpt-5.3*|gpt-5.4*",
        [PENALTIES_AND_STOP, SAMPLERS_AND_STOP],
    ),
    ("gpt-5*", [SAMPLERS_AND_STOP; 2]),
    ("gpt-6-astra*", [&["temperature", "top_p"]; 2]),
];

/// What the efforts min, low, medium, high and max are called.
pub type Efforts = [&'static str; 5];

pub const PLAIN_EFFORTS: Efforts = ["low", "low", "medium", "high", "high"];
pub const DEEPSEEK_EFFORTS: Efforts = ["low", "low", "high", "high", "max"];
pub const CLAUDE_EFFORTS: Efforts = ["low", "low", "medium", "high", "max"];

pub const OPENAI_EFFORTS: &[(Models, Option<Efforts>)] = &[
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

pub const OPENAI_TAKES_VERBOSITY: Models = "gpt-5*|gpt-6-astra*";
pub const OPENAI_COMPLETES_TEXT: Models = "gpt-3.5-turbo-instruct*|davinci-002|babbage-002";
pub const OPENAI_HAS_NO_SYSTEM_ROLE: Models = "o1*";

pub const CLAUDE_TAKES_ONE_SAMPLER: Models = "claude-*-4-5*|claude-*-4-6*";
pub const CLAUDE_THINKS_ADAPTIVELY: Models =
    "claude-*-4-7*|claude-*-4-8*|claude-opus-5*|claude-sonnet-5*|claude-fable*";
pub const CLAUDE_THINKS_ON_A_BUDGET: Models =
    "claude-3-7*|claude-opus-4*|claude-sonnet-4*|claude-haiku-4*";
pub const CLAUDE_THINKS_UNASKED: Models = "claude-opus-5*|claude-sonnet-5*|claude-fable*";
/// These two add to the models that think adaptively.
pub const CLAUDE_TAKES_NO_PREFILL: Models = "claude-*-4-6*";
pub const CLAUDE_TAKES_VERBOSITY: Models = "claude-opus-4-5*|claude-*-4-6*";

#[derive(Clone, Copy)]
pub enum GeminiThinking {
    /// The budget for the effort `min`, and the bounds for the others.
    Budget(usize, [usize; 2]),
    Levels(Efforts),
    /// It thinks, with no control over how much.
    Fixed,
    None,
}

pub const GEMINI_THINKING: &[(Models, GeminiThinking)] = &[
    ("gemini-2.5*image*", GeminiThinking::None),
    (
        "gemini-2.5-flash-lite*",
        GeminiThinking::Budget(0, [512, 24_576]),
    ),
    ("gemini-2.5-flash*", GeminiThinking::Budget(0, [0, 24_576])),
    (
        "gemini-2.5-pro*",
        GeminiThinking::Budget(128, [128, 32_768]),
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
