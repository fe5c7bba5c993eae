//! The difference between two states of the work, so that the undo history keeps only what changed.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use crate::model::{Item, Preset};
use crate::store::fields::{FieldChanges, Fields, changes_between, with_changes};

/// Everything that undo takes back.
#[derive(Clone, PartialEq)]
pub struct WorkState {
    pub preset: Preset,
    /// The cards, groups and chats that are open for editing, in the order in which they were opened.
    pub scene_files: Vec<Fields>,
}

/// What makes one state out of another.
pub struct WorkDelta {
    /// The preset without its rows, if that differs.
    frame: Option<Box<Preset>>,
    rows: Vec<RowsDelta>,
    scene_files: Vec<FieldChanges>,
    /// An estimate of the memory that only this delta holds.
    pub bytes: usize,
}

enum RowsDelta {
    Kept(Range<usize>),
    New(Arc<Item>),
    Edited(Box<EditedRow>),
}

struct EditedRow {
    /// Where the row is in the other state.
    index: usize,
    /// The row with empty texts.
    shell: Item,
    text: TextDelta,
    override_text: Option<TextDelta>,
}

/// A text as the start and the end that it shares with another, and what is between them.
struct TextDelta {
    shared_start: usize,
    middle: Box<str>,
    shared_end: usize,
}

impl TextDelta {
    fn between(from: &str, to: &str) -> Self {
        let same = |pair: &(u8, u8)| pair.0 == pair.1;
        let start = from.bytes().zip(to.bytes()).take_while(same).count();
        let start = to.floor_char_boundary(start);

        let (from_rest, to_rest) = (&from[start..], &to[start..]);
        let end = from_rest
            .bytes()
            .rev()
            .zip(to_rest.bytes().rev())
            .take_while(same)
            .count();
        let middle = &to_rest[..to_rest.ceil_char_boundary(to_rest.len() - end)];

        Self {
            shared_start: start,
            middle: middle.into(),
            shared_end: to_rest.len() - middle.len(),
        }
    }

    fn applied_to(&self, from: &Arc<str>) -> Arc<str> {
        if self.middle.is_empty() && self.shared_start + self.shared_end == from.len() {
            return from.clone();
        }

        let (start, end) = (
            &from[..self.shared_start],
            &from[from.len() - self.shared_end..],
        );
        [start, &self.middle, end].concat().into()
    }
}

impl EditedRow {
    fn between(index: usize, from: &Item, to: &Item) -> Self {
        let old_override = from.override_text.as_ref().unwrap_or(&from.text);
        Self {
            index,
            shell: Item {
                text: "".into(),
                override_text: None,
                ..to.clone()
            },
            text: TextDelta::between(&from.text, &to.text),
            override_text: to
                .override_text
                .as_ref()
                .map(|text| TextDelta::between(old_override, text)),
        }
    }

    fn applied_to(&self, from: &Item) -> Item {
        let old_override = from.override_text.as_ref().unwrap_or(&from.text);
        Item {
            text: self.text.applied_to(&from.text),
            override_text: self
                .override_text
                .as_ref()
                .map(|delta| delta.applied_to(old_override)),
            ..self.shell.clone()
        }
    }

    fn bytes(&self, from: &Item) -> usize {
        let texts = self.override_text.iter().chain([&self.text]);
        let changed: usize = texts.map(|delta| delta.middle.len()).sum();

        let is_own = |(name, text): &(&String, &Arc<str>)| from.variants.get(*name) != Some(text);
        let variants: usize = self
            .shell
            .variants
            .iter()
            .filter(is_own)
            .map(|(_, text)| text.len())
            .sum();
        size_of::<Self>() + changed + variants
    }
}

/// A value's debug text is about as long as the value is large, whatever fields it has.
fn rough_size(value: &impl Debug) -> usize {
    format!("{value:?}").len()
}

fn size_unless_shared<T: Debug>(part: &Arc<T>, other: &Arc<T>) -> usize {
    if Arc::ptr_eq(part, other) {
        0
    } else {
        rough_size(part)
    }
}

fn without_rows(preset: &Preset) -> Preset {
    Preset {
        items: Vec::new(),
        ..preset.clone()
    }
}

impl WorkDelta {
    pub fn between(from: &WorkState, to: &WorkState) -> Self {
        let mut delta = Self {
            frame: None,
            rows: Vec::new(),
            scene_files: Vec::new(),
            bytes: size_of::<Self>(),
        };

        delta.compare_frames(&from.preset, &to.preset);
        delta.compare_rows(&from.preset, &to.preset);
        for (index, fields) in to.scene_files.iter().enumerate() {
            let changes = changes_between(
                from.scene_files.get(index).unwrap_or(&Fields::new()),
                fields,
            );
            delta.bytes += rough_size(&changes);
            delta.scene_files.push(changes);
        }
        delta
    }

    fn compare_frames(&mut self, from: &Preset, to: &Preset) {
        let frame = without_rows(to);
        if frame == without_rows(from) {
            return;
        }

        self.frame = Some(Box::new(frame));
        self.bytes += size_of::<Preset>()
            + size_unless_shared(&to.settings, &from.settings)
            + size_unless_shared(&to.scripts, &from.scripts)
            + size_unless_shared(&to.states, &from.states)
            + size_unless_shared(&to.tools, &from.tools);
    }

    fn compare_rows(&mut self, from: &Preset, to: &Preset) {
        let indices = from.indices();

        for item in &to.items {
            let Some(&index) = indices.get(&*item.id) else {
                self.bytes += rough_size(item);
                self.rows.push(RowsDelta::New(item.clone()));
                continue;
            };

            let old = &from.items[index];
            if !Arc::ptr_eq(old, item) && old != item {
                let edited = EditedRow::between(index, old, item);
                self.bytes += edited.bytes(old);
                self.rows.push(RowsDelta::Edited(Box::new(edited)));
                continue;
            }

            match self.rows.last_mut() {
                Some(RowsDelta::Kept(range)) if range.end == index => range.end += 1,
                _ => self.rows.push(RowsDelta::Kept(index..index + 1)),
            }
        }
        self.bytes += self.rows.len() * size_of::<RowsDelta>();
    }

    /// `from` is the state that the delta was made from.
    pub fn applied_to(&self, from: &WorkState) -> WorkState {
        let mut preset = without_rows(self.frame.as_deref().unwrap_or(&from.preset));
        let old_rows = &from.preset.items;
        for rows in &self.rows {
            match rows {
                RowsDelta::Kept(range) => preset.items.extend_from_slice(&old_rows[range.clone()]),
                RowsDelta::New(item) => preset.items.push(item.clone()),
                RowsDelta::Edited(row) => preset
                    .items
                    .push(Arc::new(row.applied_to(&old_rows[row.index]))),
            }
        }

        let mut scene_files = Vec::new();
        for (index, changes) in self.scene_files.iter().enumerate() {
            scene_files.push(with_changes(
                from.scene_files.get(index).unwrap_or(&Fields::new()),
                changes,
            ));
        }
        WorkState {
            preset,
            scene_files,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn a_delta_gives_back_the_text_whatever_bytes_the_two_share(from in "[aéèǩ語誤]{0,6}", to in "[aéèǩ語誤]{0,6}") {
            let restored = TextDelta::between(&from, &to).applied_to(&from.as_str().into());
            prop_assert_eq!(&*restored, to);
        }
    }
}
