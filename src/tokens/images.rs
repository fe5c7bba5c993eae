//! The ways in which providers charge for a picture.

/// The longest side in pixels, and the most patches.
pub type Bounds = (usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageRule {
    /// OpenAI's squares of 512 pixels.
    Tiles {
        base: usize,
        tile: usize,
    },
    /// OpenAI's squares of 32 pixels, by the detail asked for. Each costs `percent` of a token.
    Patches {
        percent: usize,
        low: Bounds,
        high: Bounds,
        auto: Bounds,
    },
    /// Claude's squares of 28 pixels.
    Squares(Bounds),
    /// Gemini's before 3.
    Crops,
    Flat {
        low: usize,
        high: usize,
    },
}

impl ImageRule {
    pub fn cost(self, (width, height): (usize, usize), detail: &str) -> usize {
        let sides = [width, height].map(|side| side.clamp(1, 1 << 24));
        match (self, detail) {
            (Self::Tiles { base, .. }, "low") => base,
            (Self::Tiles { base, tile }, _) => {
                let sides = within(sides, 2048);
                let shortest = sides[0].min(sides[1]).max(768);
                base + tile * squares(sides.map(|side| side * 768 / shortest), 512)
            }
            (
                Self::Patches {
                    percent,
                    low: bounds,
                    ..
                },
                "low",
            )
            | (
                Self::Patches {
                    percent,
                    high: bounds,
                    ..
                },
                "high",
            )
            | (
                Self::Patches {
                    percent,
                    auto: bounds,
                    ..
                },
                _,
            ) => (patches(sides, bounds) * percent).div_ceil(100),
            (Self::Squares((edge, most)), _) => {
                let mut costs = (1..=edge.min(sides[0].max(sides[1])))
                    .rev()
                    .map(|edge| squares(within(sides, edge), 28));
                costs.find(|&cost| cost <= most).unwrap_or(1)
            }
            (Self::Crops, _) if width.max(height) <= 384 => 258,
            (Self::Crops, _) => 258 * squares(sides, (sides[0].min(sides[1]) * 2 / 3).max(1)),
            (Self::Flat { low, .. }, "low") => low,
            (Self::Flat { high, .. }, _) => high,
        }
    }
}

fn squares([width, height]: [usize; 2], side: usize) -> usize {
    width.div_ceil(side) * height.div_ceil(side)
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
