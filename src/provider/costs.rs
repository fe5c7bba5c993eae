//! What models charge for pictures, sound, documents and tools, from each vendor's guides.

use super::facts::{Models, look_up};
use crate::assemble::Tariff;
use crate::tokens::ImageRule::{self, Crops, Flat, Patches, Squares, Tiles};

const ANY: usize = usize::MAX;
const GPT_4O: ImageRule = Tiles { base: 85, tile: 170 };

/// The bounds of these are from an older copy of the guide.
const fn early_patches(percent: usize) -> (ImageRule, bool) {
    (Patches { percent, low: (2048, 1536), high: (2048, 1536), auto: (2048, 1536) }, false)
}

/// Each with whether it is the vendor's current, whole rule.
const IMAGES: &[(Models, (ImageRule, bool))] = &[
    ("*gpt-4o-mini*", (Tiles { base: 2833, tile: 5667 }, true)),
    ("*gpt-4.1-mini*|*gpt-4.1-nano*|*o4-mini*", early_patches(162)),
    ("*gpt-4o*|*gpt-4.1*|*gpt-4.5*|*gpt-4-turbo*", (GPT_4O, true)),
    ("*gpt-6*", (Patches { percent: 120, low: (512, ANY), high: (ANY, 2500), auto: (ANY, ANY) }, true)),
    ("*gpt-5.6*", (Patches { percent: 120, low: (512, ANY), high: (2048, 2500), auto: (ANY, ANY) }, true)),
    ("*gpt-5.5*", (Patches { percent: 120, low: (512, ANY), high: (2048, 2500), auto: (6000, 10_000) }, true)),
    ("*gpt-5.4*", (Patches { percent: 120, low: (2048, 2500), high: (2048, 2500), auto: (2048, 2500) }, true)),
    ("*gpt-5.2*|*gpt-5.3*|*gpt-5-mini*|*gpt-5-nano*", early_patches(120)),
    ("*gpt-5*", (Tiles { base: 70, tile: 140 }, true)),
    ("o1*|o3*|*/o1*|*/o3*", (Tiles { base: 75, tile: 150 }, true)),
    ("*claude-*-4-7*|*claude-*-4-8*|*claude-*-4.7*|*claude-*-4.8*", (Squares((2576, 4784)), true)),
    ("*claude-3*|*claude-*-4*", (Squares((1568, 1568)), true)),
    ("*claude*", (Squares((2576, 4784)), true)),
    ("*gemini-1*|*gemini-2*", (Crops, false)),
    ("*gemini*", (Flat { low: 280, high: 1120 }, false)),
    ("*gemma*", (Flat { low: 280, high: 280 }, false)),
];

/// Others read a page as text and as a picture, for which this is a rough figure.
const PAGES: &[(Models, usize)] = &[("*gemini-1*|*gemini-2*", 258), ("*gemini*", 560)];
const PAGE: usize = 1500;

/// The instructions that Anthropic adds when there are tools. The last figure is a typical one.
const TOOL_PREAMBLES: &[(Models, usize)] =
    &[("*claude-3-opus*", 530), ("*claude-3-sonnet*", 159), ("*claude-3-haiku*", 264), ("*claude*", 346)];

pub fn tariff(model: &str) -> Tariff {
    let model = &model.to_lowercase();
    let (image, image_is_exact) = look_up(IMAGES, model).unwrap_or((GPT_4O, false));
    Tariff {
        image,
        image_is_exact,
        page: look_up(PAGES, model).unwrap_or(PAGE),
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
            ("gpt-4.1-mini", (1800, 2400), "high", 2353),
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
            assert_eq!(super::tariff(model).image.cost(pixels, detail), tokens, "{model} {pixels:?} {detail}");
        }
    }
}
