//! What models charge for pictures, sound, documents and tools, from each vendor's guides as of December 2026.

use super::facts::{ByModel, look_up};
use crate::assemble::{TokenCosts, TokensPerSecond};
use crate::tokens::ImageRule::{self, Crops, Flat, Patches, Squares, Tiles};

const ANY: usize = usize::MAX;
const GPT_4O: ImageRule = Tiles {
    base: 85,
    tile: 170,
};

/// A rule whose bounds are the same at every level of detail.
const fn even_patches(percent: usize, most: usize) -> ImageRule {
    Patches {
        percent,
        low: (2048, most),
        high: (2048, most),
        auto: (2048, most),
    }
}

/// A rule for pictures, and whether it is the vendor's current, whole rule.
type ImagePricing = (ImageRule, bool);

const fn exact(rule: ImageRule) -> ImagePricing {
    (rule, true)
}

const fn estimate(rule: ImageRule) -> ImagePricing {
    (rule, false)
}

/// The bound of 1,536 patches is from an earlier version of OpenAI's guide. The present one gives none for those models.
const IMAGES: ByModel<ImagePricing> = &[
    (
        "*gpt-4o-mini*",
        exact(Tiles {
            base: 2833,
            tile: 5667,
        }),
    ),
    ("*gpt-4.1-mini*", exact(even_patches(162, 6144))),
    ("*gpt-4.1-nano*", estimate(even_patches(246, 1536))),
    ("*o4-mini*", estimate(even_patches(172, 1536))),
    ("*gpt-4o*|*gpt-4.1*|*gpt-4.5*|*gpt-4-turbo*", exact(GPT_4O)),
    (
        "*gpt-6*",
        exact(Patches {
            percent: 120,
            low: (512, ANY),
            high: (ANY, 2500),
            auto: (ANY, ANY),
        }),
    ),
    (
        "*gpt-5.6*",
        exact(Patches {
            percent: 120,
            low: (512, ANY),
            high: (2048, 2500),
            auto: (ANY, ANY),
        }),
    ),
    (
        "*gpt-5.5*",
        exact(Patches {
            percent: 120,
            low: (512, ANY),
            high: (2048, 2500),
            auto: (6000, 10_000),
        }),
    ),
    (
        "*gpt-5.4*",
        exact(Patches {
            percent: 120,
            low: (2048, 6144),
            high: (2048, 2500),
            auto: (2048, 2500),
        }),
    ),
    ("*gpt-5.2*", exact(even_patches(120, 6144))),
    (
        "*gpt-5.3*|*gpt-5-mini*|*gpt-5*-codex-mini*",
        estimate(even_patches(120, 1536)),
    ),
    ("*gpt-5-nano*", estimate(even_patches(150, 1536))),
    (
        "*gpt-5*",
        exact(Tiles {
            base: 70,
            tile: 140,
        }),
    ),
    (
        "o1*|o3*|*/o1*|*/o3*",
        exact(Tiles {
            base: 75,
            tile: 150,
        }),
    ),
    (
        "*claude-*-4-7*|*claude-*-4-8*|*claude-*-4.7*|*claude-*-4.8*",
        exact(Squares((2576, 4784))),
    ),
    ("*claude-3*|*claude-*-4*", exact(Squares((1568, 1568)))),
    ("*claude*", exact(Squares((2576, 4784)))),
    ("*gemini-1*|*gemini-2*", estimate(Crops)),
    (
        "*gemini*",
        estimate(Flat {
            low: 280,
            high: 1120,
        }),
    ),
    (
        "*gemma-4*|*gemma4*",
        estimate(Flat {
            low: 280,
            high: 280,
        }),
    ),
    (
        "*gemma*",
        estimate(Flat {
            low: 256,
            high: 256,
        }),
    ),
];

/// The tokens for one page of a PDF.
const PAGES: ByModel<usize> = &[("*gemini-1*|*gemini-2*", 258), ("*gemini*", 560)];
/// Other models read a page as text and as a picture, for which this is a rough figure.
const PAGE: usize = 1500;

/// A second of video is one frame and its sound. No other vendor gives rates.
const RATES: ByModel<TokensPerSecond> = &[
    ("*gemini-1*|*gemini-2*", TokensPerSecond::EARLY_GEMINI),
    (
        "*gemini*",
        TokensPerSecond {
            audio: 25,
            video: 70 + 25,
        },
    ),
];

/// The instructions that Anthropic adds when there are tools, and the model may choose among them.
const TOOL_PREAMBLES: ByModel<usize> = &[
    ("*claude-opus-5*", 286),
    ("*claude-sonnet-5*", 354),
    ("*claude-*-4-8*|*claude-*-4.8*", 290),
    ("*claude-*-4-7*|*claude-*-4.7*", 675),
    ("*claude-*-4-6*|*claude-*-4.6*", 497),
    ("*claude-*-4-5*|*claude-*-4.5*", 496),
    ("*claude-opus-4*|*claude-sonnet-4*", 313),
    ("*claude-3-opus*", 530),
    ("*claude-3-sonnet*", 159),
    ("*claude-3*haiku*", 264),
    // That of Sonnet 3.5 and 3.7, which stands in for a model that is not listed.
    ("*claude*", 346),
];

pub fn token_costs(model: &str) -> TokenCosts {
    let model = &model.to_lowercase();
    let (image, image_is_exact) = look_up(IMAGES, model).unwrap_or(estimate(GPT_4O));
    TokenCosts {
        image,
        image_is_exact,
        page: look_up(PAGES, model).unwrap_or(PAGE),
        per_second: look_up(RATES, model).unwrap_or(TokensPerSecond::EARLY_GEMINI),
        tool_preamble: look_up(TOOL_PREAMBLES, model).unwrap_or(0),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_picture_costs_what_the_vendor_works_out() {
        let cases = [
            ("gpt-4o", (1024, 1024), "high", 765),
            ("gpt-4o", (2048, 4096), "auto", 1105),
            ("gpt-4o", (4096, 8192), "low", 85),
            ("gpt-4o", (100, 100), "high", 255),
            ("gpt-4o-mini", (512, 512), "high", 8500),
            ("gpt-5.1", (1024, 1024), "high", 630),
            ("o3", (1024, 1024), "high", 675),
            ("gpt-4o", (1000, 1334), "high", 765),
            ("gpt-4.1-mini", (1024, 1024), "high", 1659),
            ("gpt-4.1-nano", (1800, 2400), "high", 3572),
            ("o4-mini", (1024, 1024), "high", 1762),
            ("gpt-5.2", (2048, 2048), "low", 4916),
            ("gpt-5.4", (2048, 2048), "low", 4916),
            ("gpt-6-astra", (4096, 512), "high", 2458),
            ("gemma-3-27b-it", (960, 540), "auto", 256),
            ("gpt-5.4", (1024, 1024), "high", 1229),
            ("gpt-5.4", (2048, 2048), "high", 3000),
            ("gpt-5.5", (2048, 2048), "auto", 4916),
            ("gpt-5.5", (2048, 2048), "low", 308),
            ("claude-sonnet-4-5", (1000, 1000), "auto", 1296),
            ("claude-sonnet-4-5", (1920, 1080), "auto", 1560),
            ("claude-opus-4-7", (1920, 1080), "auto", 2691),
            ("claude-sonnet-5", (1920, 1080), "auto", 2691),
            ("gemini-2.0-flash", (384, 384), "auto", 258),
            ("gemini-2.0-flash", (960, 540), "auto", 6 * 258),
            ("gemini-3-pro", (960, 540), "low", 280),
            ("gemini-3-pro", (960, 540), "auto", 1120),
            ("gpt-5.4", (0, usize::MAX), "high", 77),
        ];
        for (model, pixels, detail, tokens) in cases {
            assert_eq!(
                super::token_costs(model).image.cost(pixels, detail),
                tokens,
                "{model} {pixels:?} {detail}"
            );
        }
    }

    #[test]
    fn each_claude_has_its_own_preamble_for_tools() {
        let cases = [
            ("claude-opus-4-7", 675),
            ("anthropic/claude-sonnet-4.6", 497),
            ("claude-haiku-4-5-20251001", 496),
            ("claude-sonnet-4-20250514", 313),
            ("claude-3-5-haiku-latest", 264),
            ("claude-3-7-sonnet-latest", 346),
            ("gpt-4o", 0),
        ];
        for (model, tokens) in cases {
            assert_eq!(super::token_costs(model).tool_preamble, tokens, "{model}");
        }
    }
}
