//! Lines and columns for bytes in items' texts, at a cost that does not grow with the text.

use rustc_hash::FxHashMap;

use crate::model::{Item, ItemId};

/// How many bytes lie between the places that are remembered.
const STRIDE: usize = 1024;

/// Both count from 1, and columns are in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub line: usize,
    pub column: usize,
}

impl LineColumn {
    fn after(mut self, bytes: &[u8]) -> Self {
        for byte in bytes {
            match byte {
                b'\n' => {
                    self.line += 1;
                    self.column = 1;
                }
                // This byte continues a character.
                0x80..0xC0 => {}
                _ => self.column += 1,
            }
        }
        self
    }
}

/// The position at every `STRIDE` bytes of each item's text. It is valid only until the preset is edited.
#[derive(Default)]
pub struct Positions(FxHashMap<ItemId, Vec<LineColumn>>);

impl Positions {
    /// `None` past the end of the text in force.
    pub fn of(&mut self, item: &Item, byte: usize) -> Option<LineColumn> {
        let mut strides = item
            .text_in_force()
            .as_bytes()
            .get(..byte)?
            .chunks_exact(STRIDE);
        let known = self
            .0
            .entry(item.id.clone())
            .or_insert_with(|| vec![LineColumn { line: 1, column: 1 }]);
        for stride in strides.by_ref().skip(known.len() - 1) {
            known.push(known[known.len() - 1].after(stride));
        }
        Some(known[byte / STRIDE].after(strides.remainder()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Kind;

    #[test]
    fn a_position_is_the_same_in_any_order_of_asking() {
        let item = Item {
            text: "語 ab\n".repeat(1000).into(),
            ..Item::new("a", Kind::Prompt)
        };
        let mut positions = Positions::default();
        for line in [900, 1, 147, 1000, 148] {
            assert_eq!(
                positions.of(&item, (line - 1) * 7 + 4),
                Some(LineColumn { line, column: 3 })
            );
        }
        assert_eq!(positions.of(&item, 7001), None);
    }
}
