//! The room that is kept free where a cut or a limit rests on an estimate.

/// By how many percent the true count may be above the estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Margin {
    pub percent: usize,
}

impl Margin {
    pub const NONE: Self = Self { percent: 0 };
    /// For a reconstruction of the model's own tokenizer.
    pub const NARROW: Self = Self { percent: 5 };
    /// For another model's tokenizer.
    pub const WIDE: Self = Self { percent: 10 };

    /// An estimate with the margin on top.
    pub fn added_to(self, tokens: usize) -> usize {
        tokens + (tokens * self.percent).div_ceil(100)
    }

    /// The greatest estimate that is within the limit once the margin is added.
    pub fn room_in(self, limit: usize) -> usize {
        (limit as u128 * 100 / (100 + self.percent) as u128) as usize
    }
}
