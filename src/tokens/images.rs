//! The formulas by which providers charge tokens for an image.

/// The limits to which an image is scaled down: its longest side in pixels, and the most patches.
pub type Bounds = (usize, usize);

/// A formula for the tokens that an image costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageRule {
    /// OpenAI's squares of 512 pixels.
    Tiles { base: usize, tile: usize },
    /// OpenAI's squares of 32 pixels, by the detail asked for. Each costs `percent` of a token.
    Patches {
        percent: usize,
        low: Bounds,
        high: Bounds,
        auto: Bounds,
    },
    /// Claude's squares of 28 pixels.
    Squares(Bounds),
    /// Gemini's crops of 258 tokens each, before version 3.
    Crops,
    /// A fixed cost, whatever the size.
    Flat { low: usize, high: usize },
}

impl ImageRule {
    pub fn cost(self, (width, height): (usize, usize), detail: &str) -> usize {
        let sides = [width, height].map(|side| side.clamp(1, 1 << 24));
        let is_low = detail == "low";
        match self {
            Self::Tiles { base, .. } if is_low => base,
            Self::Tiles { base, tile } => base + tile * tiles(sides),
            Self::Patches {
                percent,
                low,
                high,
                auto,
            } => {
                let bounds = match detail {
                    "low" => low,
                    "high" => high,
                    _ => auto,
                };
                (patches(sides, bounds) * percent).div_ceil(100)
            }
            Self::Squares(bounds) => claude_squares(sides, bounds),
            Self::Crops if width.max(height) <= 384 => 258,
            Self::Crops => {
                let crop = (sides[0].min(sides[1]) * 2 / 3).max(1);
                258 * squares(sides, crop)
            }
            Self::Flat { low, .. } if is_low => low,
            Self::Flat { high, .. } => high,
        }
    }
}

/// How many squares of this size cover the image.
fn squares([width, height]: [usize; 2], side: usize) -> usize {
    width.div_ceil(side) * height.div_ceil(side)
}

/// The image is fitted in 2048 pixels, and then its shorter side in 768.
fn tiles(sides: [usize; 2]) -> usize {
    let sides = within(sides, 2048);
    let shortest = sides[0].min(sides[1]).max(768);
    squares(sides.map(|side| side * 768 / shortest), 512)
}

/// The image is scaled to the largest size that is within both bounds.
fn claude_squares(sides: [usize; 2], (edge, most): Bounds) -> usize {
    let longest = edge.min(sides[0].max(sides[1]));
    for edge in (1..=longest).rev() {
        let cost = squares(within(sides, edge), 28);
        if cost <= most {
            return cost;
        }
    }
    1
}

/// Scaled down to fit in a square, and never enlarged.
fn within(sides: [usize; 2], edge: usize) -> [usize; 2] {
    let longest = sides[0].max(sides[1]);
    if edge < longest {
        sides.map(|side| ((side * edge + longest / 2) / longest).max(1))
    } else {
        sides
    }
}

fn patches(sides: [usize; 2], (edge, most): Bounds) -> usize {
    let sides = within(sides, edge);
    if squares(sides, 32) <= most {
        return squares(sides, 32);
    }

    // Shrink it to the area of `most` patches, and then until one side is a whole number of them.
    let [width, height] = sides.map(|side| side as f64);
    let scale = (1024.0 * most as f64 / (width * height)).sqrt();
    let [across, down] = [width, height]
        .map(|side| side * scale / 32.0)
        .map(|count| count.floor().max(1.0) / count);

    // The margin keeps a side that comes to a whole number of pixels from falling just below it.
    let scaled =
        [width, height].map(|side| (side * scale * across.min(down) + 1e-6).max(1.0) as usize);
    squares(scaled, 32).min(most)
}
