//! A short stand-in for a preset's texts, by which a baseline knows it again after a rename and some edits.
//!
//! It is a MinHash of the pairs of neighbouring words. No text can be read back from it.

use std::fmt;

use crate::memo::Fingerprint;
use crate::model::Preset;

const SLOTS: usize = 32;
/// A slot that no pair of words fell into.
const EMPTY: u16 = 0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sketch([u16; SLOTS]);

impl Sketch {
    pub fn of(preset: &Preset) -> Self {
        let mut least = [u64::MAX; SLOTS];
        for item in &preset.items {
            let mut before = "";
            for word in item.text_in_force().split_whitespace() {
                let hash = Fingerprint::of(before).and(word).short();
                let slot = &mut least[(hash >> 16) as usize % SLOTS];
                *slot = hash.min(*slot);
                before = word;
            }
        }

        Self(least.map(|hash| match hash {
            u64::MAX => EMPTY,
            _ => (hash as u16).max(1),
        }))
    }

    /// Reads what `Display` wrote.
    pub fn parse(written: &str) -> Option<Self> {
        let mut slots = [EMPTY; SLOTS];
        for (index, slot) in slots.iter_mut().enumerate() {
            *slot = u16::from_str_radix(written.get(4 * index..4 * index + 4)?, 16).ok()?;
        }
        Some(Self(slots))
    }

    /// The slots that are filled, each with its index. Two similar sketches have some of these in common.
    pub fn marks(&self) -> impl Iterator<Item = (usize, u16)> {
        let slots = self.0.into_iter().enumerate();
        slots.filter(|(_, value)| *value != EMPTY)
    }

    /// About how many percent of their pairs of words the two texts share.
    pub fn likeness(&self, other: &Self) -> usize {
        let mut filled = 0;
        let mut shared = 0;
        for (own, others) in self.0.into_iter().zip(other.0) {
            if own != EMPTY || others != EMPTY {
                filled += 1;
                shared += usize::from(own == others);
            }
        }
        100 * shared / usize::max(filled, 1)
    }
}

impl fmt::Display for Sketch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|slot| write!(f, "{slot:04x}"))
    }
}
